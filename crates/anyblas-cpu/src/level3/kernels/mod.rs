//! The vector code of level 3, as one table of functions for each instruction set and type of sums.

mod copy;
mod dots;
mod epilogue;
mod expand;
#[cfg(target_arch = "x86_64")]
mod squares;
mod store;
mod substitute;
mod sums;
mod table;
mod tile;
mod totals;
mod words;

pub use copy::Copying;
pub use expand::Expanding;
pub use store::Storing;
pub use substitute::Substitution;
pub use table::Sum;
pub use tile::{Diagonal, Fetch, Line, Mode, Stairs, Tile};

use super::sweep::Sweep;
use super::{has_dense_columns, is_plain};
use crate::host::pointer;
use crate::patches::{Block, Image};
use crate::simd::MAX_LANES;
use crate::split::chunks;
use crate::transpose::Strip;
use crate::workspace::OnStack;
use anyblas_core::primitives::Epilogue;
use anyblas_core::{Field, Fill, Layout, ScalarType};

/// The most registers down a tile, and the most columns across it, on any instruction set.
const MAX_HEIGHT: usize = 3;
const MAX_WIDTH: usize = 8;
/// Bytes that hold any tile.
pub const TILE_BYTES: usize = MAX_HEIGHT * MAX_WIDTH * MAX_LANES * size_of::<f32>();

/// Computes a tile that is not empty. Returns false, with nothing written, if a guarded tile met a NaN.
pub type TileKernel<T> = unsafe fn(&Tile<T>) -> bool;

type LineKernel<T> = unsafe fn(&Tile<T>, &Line<T>);
type CopyKernel<T> = unsafe fn(&Copying<T>);

/// The kernels of products whose sums are kept in `T`.
pub struct Kernels<T> {
    /// Elements in a register: a power of two.
    pub lanes: usize,
    /// The rows of a whole tile, a multiple of `lanes`.
    pub rows: usize,
    /// The columns of a whole tile.
    pub columns: usize,
    /// The steps of the depth in a packed element: more than one for [`words`].
    pub group: usize,
    /// The packed elements that a kernel takes at once: more than one for `squares`.
    pub round: usize,
    /// What a multiply-add costs a core.
    pub cycles_per_term: f32,
    /// What the sums really are, which is `T` unless they are integers.
    pub sums: ScalarType,
    /// By registers down and columns across, less one.
    any_tile: [[TileKernel<T>; MAX_WIDTH]; MAX_HEIGHT],
    /// Lines of tiles that have the whole width, by registers down, less one.
    lines_across: [LineKernel<T>; MAX_HEIGHT],
    /// For the whole height, by columns across, less one.
    tallest: [OfSize<T>; MAX_WIDTH],
    /// For a whole tile that [is packed](Self::is_packed).
    pub packed_tile: TileKernel<T>,
    /// If there is one, it takes the place of the tiles.
    pub block: Option<unsafe fn(&Sweep<T>)>,
    /// See [`dots::dots`].
    pub dots: unsafe fn(&Tile<T>, isize),
    /// By [`slot`].
    readers: [Reader<T>; 5],
    common: [Common<T>; 3],
    /// For a triangle with dense columns, and for any structure with a stride of 1.
    expand_registers: [unsafe fn(&Expanding<T>); 2],
    /// For A and for B.
    pub pack_words: Option<[CopyKernel<T>; 2]>,
    store_integers: Option<unsafe fn(&Storing<T>)>,
}

/// The kernels for one size of tile.
#[derive(Clone, Copy)]
struct OfSize<T> {
    any: TileKernel<T>,
    line: LineKernel<T>,
    substitute: unsafe fn(&Substitution<T>),
}

/// The ways to copy one type of input, by which of its strides is 1.
#[derive(Clone, Copy)]
struct Reader<T> {
    copy_columns: CopyKernel<T>,
    transpose: unsafe fn(&Strip<T>),
    gather: CopyKernel<T>,
}

/// The kernels for a type that may also have a structure, or be an output.
#[derive(Clone, Copy)]
struct Common<T> {
    expand: unsafe fn(&Expanding<T>),
    read_patches: unsafe fn(&Image, &Block<T>),
    store: unsafe fn(&Storing<T>),
    finish: unsafe fn(&Storing<T>, &Epilogue),
}

/// Where a table has the kernels of a type. Only f32 sums have more than their own.
#[inline(always)]
fn slot<T: Field>(scalar: ScalarType) -> usize {
    match scalar {
        _ if const { !matches!(T::TYPE, ScalarType::F32) } => 0,
        ScalarType::F16 => 1,
        ScalarType::BF16 => 2,
        ScalarType::E4M3 => 3,
        ScalarType::E5M2 => 4,
        _ => 0,
    }
}

/// Below this depth there is too little time for prefetches to pay.
const PREFETCH_DEPTH: usize = 32;

impl<T: Field> Kernels<T> {
    /// The β that adds to C.
    #[inline(always)]
    pub fn one(&self) -> T {
        let is_integer = T::TYPE == ScalarType::F32 && self.sums.is_integer();
        if is_integer { bytemuck::pod_read_unaligned(&1i32.to_ne_bytes()) } else { T::one() }
    }

    /// The packed elements that a row takes over some depth.
    #[inline(always)]
    pub fn steps(&self, depth: usize) -> usize {
        if self.group == 1 { depth } else { depth.div_ceil(self.group * self.round) * self.round + 1 }
    }

    /// Whether the kernel can be given words where they lie, as the transpose of B.
    #[inline(always)]
    pub fn packs_b_itself(&self, bt: &Layout) -> bool {
        self.round > 1 && bt.column_stride == 1
    }

    /// The kernel for tiles of this size, whatever their operands.
    #[inline(always)]
    pub fn any_tile(&self, rows: usize, columns: usize) -> TileKernel<T> {
        self.any_tile[self.height(rows)][(columns - 1) % MAX_WIDTH]
    }

    /// The registers down a tile, less one.
    #[inline(always)]
    fn height(&self, rows: usize) -> usize {
        usize::from(rows > self.lanes) + usize::from(rows > 2 * self.lanes)
    }

    /// Whether A is packed, B has dense columns or rows, and the depth gives time to fetch ahead.
    #[inline(always)]
    pub fn is_packed(&self, tile: &Tile<T>) -> bool {
        tile.depth >= PREFETCH_DEPTH && tile.a_step == self.rows as isize && (tile.b_step == 1 || tile.b_stride == 1)
    }

    /// The registers that hold so many elements.
    #[inline(always)]
    pub fn registers(&self, len: usize) -> usize {
        (len + self.lanes - 1) >> self.lanes.trailing_zeros()
    }

    /// Rounds up without a division.
    #[inline(always)]
    pub fn whole_registers(&self, len: usize) -> usize {
        (len + self.lanes - 1) & !(self.lanes - 1)
    }

    /// The elements from one column of a stage to the next. An odd number of registers keeps the columns of a tile out
    /// of one another's cache sets.
    #[inline(always)]
    pub fn stage_stride(&self, rows: usize) -> usize {
        self.whole_registers(rows) | self.lanes
    }
}

// SAFETY, for every call of a kernel: the caller's terms, and the table is for an instruction set that this machine runs.
#[allow(clippy::undocumented_unsafe_blocks, reason = "stated once, above")]
impl<T: Field> Kernels<T> {
    /// Computes a line of plain tiles that have the whole width or the whole height.
    #[inline(always)]
    pub unsafe fn multiply_line(&self, first: &Tile<T>, line: &Line<T>) {
        match first.columns == self.columns {
            true => unsafe { self.lines_across[self.height(first.rows)](first, line) },
            false => unsafe { (self.tallest[(first.columns - 1) % MAX_WIDTH].line)(first, line) },
        }
    }

    /// Substitutes through a triangle that is at most as wide as a tile.
    #[inline(always)]
    pub unsafe fn substitute(&self, side: usize, job: &Substitution<T>) {
        unsafe { (self.tallest[(side - 1) % MAX_WIDTH].substitute)(job) }
    }

    /// Copies a block of an input.
    #[inline(always)]
    pub unsafe fn copy(&self, job: &Copying<T>) {
        let &Copying { rows, columns: len, row_stride: stride, conjugate, width, .. } = job;
        let (reader, size) = (&self.readers[slot::<T>(job.scalar)], job.scalar.size() as isize);
        if stride == 1 || rows == 1 {
            return unsafe { (reader.copy_columns)(job) };
        } else if job.column_stride != 1 {
            return unsafe { (reader.gather)(job) };
        }
        for (panel, rows) in chunks(0..rows, width).enumerate() {
            // Where the columns are whole registers, nothing spills. Otherwise the last strip comes first, and the
            // others overwrite what it spilt.
            let whole = if width & (self.lanes - 1) == 0 { 0 } else { rows.len() & !(self.lanes - 1) };
            for lines in [whole..rows.len(), 0..whole].into_iter().filter(|lines| !lines.is_empty()) {
                let from = job.from.wrapping_add_signed(((rows.start + lines.start) as isize * stride * size) as i64);
                let (to, to_stride) = (job.to.wrapping_add(panel * job.panel_stride + lines.start), width as isize);
                let strip = Strip { from, lines: lines.len(), len, stride, conjugate, to, to_stride, may_spill: true };
                unsafe { (reader.transpose)(&strip) };
            }
        }
    }

    /// Copies a matrix of `T` with any strides into dense columns, which are a whole number of registers apart.
    #[inline(always)]
    pub unsafe fn copy_dense(&self, from: *const T, strides: [isize; 2], shape: [usize; 2], to: *mut T, width: usize) {
        let ([row_stride, column_stride], [rows, columns], conjugate) = (strides, shape, false);
        if column_stride == 1 {
            return unsafe { self.transpose(from, row_stride, shape, to, width as isize, true) };
        }
        let (from, scalar, panel_stride) = (from.expose_provenance() as u64, T::TYPE, 0);
        let job =
            Copying { from, scalar, rows, columns, row_stride, column_stride, conjugate, to, width, panel_stride };
        unsafe { (if row_stride == 1 { self.readers[0].copy_columns } else { self.readers[0].gather })(&job) }
    }

    /// Transposes so many dense lines of some length, on the terms of a [`Strip`].
    #[inline(always)]
    pub unsafe fn transpose(
        &self,
        from: *const T,
        stride: isize,
        [lines, len]: [usize; 2],
        to: *mut T,
        to_stride: isize,
        may_spill: bool,
    ) {
        let from = from.expose_provenance() as u64;
        let strip = Strip { from, lines, len, stride, conjugate: false, to, to_stride, may_spill };
        unsafe { (self.readers[0].transpose)(&strip) }
    }

    /// Writes out a square of an input that has a structure.
    #[inline(always)]
    pub unsafe fn expand(&self, scalar: ScalarType, job: &Expanding<T>) {
        /// Up to this side, transposing in registers costs more than it saves.
        const SHORT: usize = 10;
        let kernel = match (job.row_stride, job.column_stride) {
            _ if scalar != T::TYPE => self.common[slot::<T>(scalar)].expand,
            (1, _) if job.form.fill == Fill::Zero => self.expand_registers[0],
            (1, _) | (_, 1) if job.side > SHORT => self.expand_registers[1],
            _ => self.common[0].expand,
        };
        unsafe { kernel(job) }
    }

    /// See [`patches::read`](crate::patches::read).
    #[inline(always)]
    pub unsafe fn read_patches(&self, scalar: ScalarType, image: &Image, block: &Block<T>) {
        unsafe { (self.common[slot::<T>(scalar)].read_patches)(image, block) }
    }

    /// See [`epilogue::finish`].
    #[inline(always)]
    pub unsafe fn finish(&self, job: &Storing<T>, epilogue: &Epilogue) {
        unsafe { (self.common[slot::<T>(job.c.scalar)].finish)(job, epilogue) }
    }

    /// Writes sums to an output.
    #[inline(always)]
    pub unsafe fn store(&self, job: &Storing<T>) {
        let layout = &job.c.layout;
        match job.sums {
            Some(sums) if !has_dense_columns(layout) && layout.column_stride == 1 => unsafe {
                self.store_across(job, sums)
            },
            _ => unsafe { self.store_as_it_lies(job) },
        }
    }

    #[inline(always)]
    unsafe fn store_as_it_lies(&self, job: &Storing<T>) {
        match (job.c.scalar, self.store_integers) {
            (ScalarType::I32, Some(store)) => unsafe { store(job) },
            (scalar, _) => unsafe { (self.common[slot::<T>(scalar)].store)(job) },
        }
    }

    /// For an output with dense rows. Unless it only takes a copy, the sums are transposed on the stack first.
    #[inline(never)]
    unsafe fn store_across(&self, job: &Storing<T>, sums: *const T) {
        const ROOM_BYTES: usize = 8 << 10;
        let &Storing { stride, beta, c, ref rows, ref columns, .. } = job;
        if c.scalar == T::TYPE && beta.is_zero() && is_plain(&c.layout) {
            let (to, shape) = (pointer(c.at(rows.start, columns.start)), [columns.len(), rows.len()]);
            return unsafe { self.transpose(sums, stride, shape, to, c.layout.row_stride, false) };
        } else if columns.len() < self.lanes {
            // The load of each short row would wait for the masked store of the one before.
            return unsafe { self.store_as_it_lies(job) };
        }
        let (mut room, c) = (OnStack::<ROOM_BYTES>::new(), &c.transpose());
        let width = ROOM_BYTES / size_of::<T>() / self.lanes;
        for run in chunks(columns.clone(), width) {
            for lines in chunks(rows.clone(), self.lanes) {
                let (from, to) = (sums.wrapping_offset(job.position(lines.start, run.start)), room.start());
                unsafe { self.transpose(from, stride, [run.len(), lines.len()], to, width as isize, true) };
                let (sums, stride) = (Some(to.cast_const()), width as isize);
                unsafe { self.store_as_it_lies(&Storing { sums, stride, beta, c, rows: run.clone(), columns: lines }) };
            }
        }
    }
}
