//! The vector code of level 3, as one table of functions for each instruction set and element type.

mod copy;
mod store;
mod substitute;
mod tile;

pub use copy::Copying;
pub use store::Storing;
pub use substitute::Substitution;
pub use tile::Tile;

use crate::Cpu;
use crate::simd::{Isa, Lanes, lane_count, with_isa};
use anyblas_core::{Field, Scalar};

/// The most registers down a tile, and the most columns across it, on any instruction set.
const MAX_HEIGHT: usize = 3;
const MAX_WIDTH: usize = 8;
/// The most lanes in a register, on any instruction set.
const MAX_LANES: usize = 16;
/// The most elements in a tile.
pub const MAX_TILE: usize = MAX_HEIGHT * MAX_LANES * MAX_WIDTH;

type TileKernel<T> = unsafe fn(&Tile<T>) -> bool;

/// The kernels for one type of input whose sums are kept in `T`.
pub struct Kernels<T> {
    /// Elements in a register: a power of two.
    pub lanes: usize,
    /// The rows of a whole tile, a multiple of `lanes`.
    pub rows: usize,
    /// The columns of a whole tile.
    pub columns: usize,
    /// By registers down and columns across, less one.
    any_tile: [[TileKernel<T>; MAX_WIDTH]; MAX_HEIGHT],
    packed_tile: TileKernel<T>,
    /// Reads the input type.
    pub copy: unsafe fn(&Copying<T>),
    store_input_type: unsafe fn(&Storing<T>),
    store_sum_type: unsafe fn(&Storing<T>),
    pub substitute: unsafe fn(&Substitution<T>),
}

/// Below this depth there is too little time for prefetches to pay.
const PREFETCH_DEPTH: usize = 32;

impl<T: Field> Kernels<T> {
    #[inline(always)]
    pub fn of<E: Scalar<Sum = T>>(cpu: Cpu) -> &'static Self {
        #[inline(always)]
        fn table<S: Isa, E: Scalar>(_: S) -> &'static Kernels<E::Sum> {
            &const { Kernels::new::<S, E>() }
        }
        with_isa!(cpu, isa => table::<_, E>(isa))
    }

    /// A tile's sums take three quarters of the registers. The rest hold a column of A and an element of B, and, where
    /// products are not fused, a product. A complex column of B counts as two.
    const fn new<S: Isa, E: Scalar<Sum = T>>() -> Self {
        match (S::REGISTERS, S::FUSES, T::TYPE.is_complex()) {
            (32, _, false) => Self::with_tile::<S, E, 3, 8>(),
            (32, _, true) => Self::with_tile::<S, E, 3, 4>(),
            (_, true, false) => Self::with_tile::<S, E, 2, 6>(),
            (_, true, true) => Self::with_tile::<S, E, 2, 3>(),
            (_, false, false) => Self::with_tile::<S, E, 2, 4>(),
            (_, false, true) => Self::with_tile::<S, E, 2, 2>(),
        }
    }

    const fn with_tile<S: Isa, E: Scalar<Sum = T>, const HEIGHT: usize, const WIDTH: usize>() -> Self {
        let mut any_tile = [Self::tiles_of_height::<S, 1>(WIDTH); MAX_HEIGHT];
        any_tile[1] = Self::tiles_of_height::<S, 2>(WIDTH);
        if HEIGHT == 3 {
            any_tile[2] = Self::tiles_of_height::<S, 3>(WIDTH);
        }
        Self {
            lanes: lane_count::<S, T>(),
            rows: HEIGHT * lane_count::<S, T>(),
            columns: WIDTH,
            any_tile,
            packed_tile: tile::packed::<S, T, HEIGHT, WIDTH>,
            copy: copy::copy::<S, E>,
            store_input_type: store::store::<S, E>,
            store_sum_type: store::store::<S, T>,
            substitute: substitute::substitute::<S, T, WIDTH>,
        }
    }

    /// Only the kernels that end up in a table are compiled, so those past `width` are replaced.
    const fn tiles_of_height<S: Isa, const HEIGHT: usize>(mut width: usize) -> [TileKernel<T>; MAX_WIDTH] {
        let mut tiles: [TileKernel<T>; MAX_WIDTH] = [
            tile::any::<S, T, HEIGHT, 1>,
            tile::any::<S, T, HEIGHT, 2>,
            tile::any::<S, T, HEIGHT, 3>,
            tile::any::<S, T, HEIGHT, 4>,
            tile::any::<S, T, HEIGHT, 5>,
            tile::any::<S, T, HEIGHT, 6>,
            tile::any::<S, T, HEIGHT, 7>,
            tile::any::<S, T, HEIGHT, 8>,
        ];
        while width < MAX_WIDTH {
            tiles[width] = tiles[0];
            width += 1;
        }
        tiles
    }

    /// Computes a tile that is not empty. Returns false, with nothing written, if a guarded tile met a NaN.
    #[inline(always)]
    pub unsafe fn multiply(&self, tile: &Tile<T>) -> bool {
        let is_packed = tile.depth >= PREFETCH_DEPTH
            && (tile.rows, tile.columns, tile.a_step) == (self.rows, self.columns, self.rows as isize)
            && (tile.b_step == 1 || (tile.b_step, tile.b_stride) == (self.columns as isize, 1));
        let height = usize::from(tile.rows > self.lanes) + usize::from(tile.rows > 2 * self.lanes);
        let kernel = if is_packed { self.packed_tile } else { self.any_tile[height][(tile.columns - 1) % MAX_WIDTH] };
        // SAFETY: the caller's terms, and the table is that of an instruction set which this machine runs.
        unsafe { kernel(tile) }
    }

    /// Writes sums to a matrix of the input type or of their own.
    #[inline]
    pub unsafe fn store(&self, job: &Storing<T>) {
        // SAFETY: as in `multiply`.
        unsafe { (if job.c.scalar == T::TYPE { self.store_sum_type } else { self.store_input_type })(job) }
    }
}

/// A square of elements, a line to a register. Only the first [`Lanes::LEN`] registers count.
type Square<S, T> = [Lanes<S, T>; MAX_LANES];

#[inline(always)]
fn transpose<S: Isa, T: Field>(square: &mut Square<S, T>) {
    #[inline(always)]
    fn step<S: Isa, T: Field, const BLOCK: usize>(square: &mut Square<S, T>) {
        if const { BLOCK < Lanes::<S, T>::LEN } {
            for pair in 0..Lanes::<S, T>::LEN / 2 {
                let line = pair / BLOCK * 2 * BLOCK + pair % BLOCK;
                [square[line], square[line + BLOCK]] = square[line].exchange(BLOCK, square[line + BLOCK]);
            }
        }
    }
    step::<S, T, 1>(square);
    step::<S, T, 2>(square);
    step::<S, T, 4>(square);
    step::<S, T, 8>(square);
}
