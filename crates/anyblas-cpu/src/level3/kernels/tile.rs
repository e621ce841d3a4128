//! The inner product: one tile of C, and the kernels that compute it.

use super::sums::{Steps, Sums, UNROLL};
use crate::level3::pack::Panels;
use crate::simd::{Isa, LINE, Lanes, first_bits, opaque, vectorize};
use anyblas_core::Field;

/// C = αAB + βC for at most one whole tile. The columns of A and C are dense. Steps and strides are in elements.
#[derive(Clone, Copy)]
pub struct Tile<T> {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub a: *const T,
    /// From one column of A to the next.
    pub a_step: isize,
    pub b: *const T,
    /// From one row of B to the next.
    pub b_step: isize,
    /// From one column of B to the next.
    pub b_stride: isize,
    pub c: *mut T,
    pub c_stride: isize,
    pub alpha: T,
    pub beta: T,
    /// Whether A and B are conjugated.
    pub conjugate: [bool; 2],
    pub mode: Mode,
    /// Two runs of `depth` elements that a later tile will need, or a column if the rows of B are apart. Any addresses will do.
    pub upcoming: [*const T; 2],
}

/// What a tile does with its sums.
#[derive(Clone, Copy)]
pub enum Mode {
    /// Stores them all.
    Plain,
    /// The same, but gives up if one is NaN, because that may have come from the padding of a triangular A.
    Guarded(Stairs),
    /// Stores them all, and reads only a triangle of the transpose of B. A lower one's diagonal is in the last steps of the
    /// depth, one for each column, and an upper one's in the first.
    Wedge { is_lower: bool, diagonal: Diagonal },
    /// Touches only the rows from this one on in the first column, and from one further down in each that follows.
    From(isize),
    /// Touches only the other rows.
    Before(isize),
}

impl Mode {
    /// For a C that stores one triangle, whose diagonal is at this row of the first column.
    #[inline(always)]
    pub fn of_triangle(is_lower: bool, diagonal: isize) -> Self {
        if is_lower { Self::From(diagonal) } else { Self::Before(diagonal + 1) }
    }

    /// The same, with the diagonal so many rows further down.
    #[inline(always)]
    pub fn moved(self, rows: isize) -> Self {
        match self {
            Self::From(edge) => Self::From(edge + rows),
            Self::Before(edge) => Self::Before(edge + rows),
            _ => self,
        }
    }

    /// A bit for each word that may be touched in column `j`. Those past the first `rows` mean nothing.
    #[inline(always)]
    pub fn stored_words(self, j: usize, rows: usize, words: usize) -> u64 {
        let (Self::From(edge) | Self::Before(edge)) = self else { return !0 };
        let before = first_bits(((edge + j as isize).max(0) as usize).min(rows) * words);
        before ^ if matches!(self, Self::From(_)) { !0 } else { 0 }
    }
}

/// What counts as a wedge's diagonal.
#[derive(Clone, Copy, PartialEq)]
pub enum Diagonal {
    Stored,
    RealParts,
    Ones,
    Nothing,
}

/// Where A has a square on a triangle's diagonal. Registers that hold only its padding may be left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Stairs {
    /// It is upper, and starts the depth.
    First,
    /// It is lower, and ends the depth.
    Last,
}

impl Stairs {
    #[inline(always)]
    pub fn of(is_lower: bool) -> Self {
        if is_lower { Self::Last } else { Self::First }
    }
}

/// Equal whole tiles along a line. Each is so many elements of A, B and C from the one before.
pub struct Line<T> {
    pub count: usize,
    pub strides: [isize; 3],
    pub fetch: Fetch<T>,
}

/// Columns that come from memory. Each tile of a line fetches its own height of them. Any addresses will do.
#[derive(Clone, Copy)]
pub struct Fetch<T> {
    pub start: *const T,
    pub stride: isize,
    pub columns: usize,
}

impl<T> Fetch<T> {
    pub const NOTHING: Self = Self { start: std::ptr::null(), stride: 0, columns: 0 };
}

impl<T: Field> Tile<T> {
    /// An empty tile at the start of the panels. Its size and its C are still to be set.
    #[inline(always)]
    pub fn new(alpha: T, a: &Panels<T>, b: &Panels<T>, beta: T, c_stride: isize, depth: usize) -> Self {
        Self {
            rows: 0,
            columns: 0,
            depth,
            a: a.start,
            a_step: a.step,
            b: b.start,
            b_step: b.step,
            b_stride: b.row_stride,
            c: std::ptr::null_mut(),
            c_stride,
            alpha,
            beta,
            conjugate: [a.conjugate, b.conjugate],
            mode: Mode::Plain,
            upcoming: [b.start; 2],
        }
    }
}

/// Any tile that is `HEIGHT` registers high and `WIDTH` columns wide.
pub unsafe fn any<S: Isa, T: Field, const HEIGHT: usize, const WIDTH: usize>(tile: &Tile<T>) -> bool {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let (mut sums, steps) = (Sums::<S, T, HEIGHT, WIDTH>::new(isa, tile), Steps::of(tile));
            let last = Sums::<S, T, HEIGHT, WIDTH>::last_rows(isa, tile);
            let depth = sums.start(tile, steps, last);
            sums.advance_any(depth, steps, last);
            sums.last_stairs(tile, steps, last);
            sums.totals(tile).finish(tile, last)
        })
    }
}

/// A line of plain tiles. Shallow ones would spend most of their time on starting.
pub unsafe fn line<S: Isa, T: Field, const HEIGHT: usize, const WIDTH: usize>(first: &Tile<T>, line: &Line<T>) {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let (mut tile, &Line { count, strides: [a, b, c], mut fetch }) =
                (Tile { mode: Mode::Plain, ..*first }, line);
            let (steps, last) = (Steps::of(&tile), Sums::<S, T, HEIGHT, WIDTH>::last_rows(isa, &tile));
            for _ in 0..count {
                let mut column = fetch.start;
                for _ in 0..fetch.columns {
                    for line in 0..(HEIGHT * S::BYTES).div_ceil(LINE) {
                        isa.prefetch(column.wrapping_byte_add(line * LINE));
                    }
                    column = column.wrapping_offset(fetch.stride).map_addr(opaque);
                }
                fetch.start = fetch.start.wrapping_byte_add(HEIGHT * S::BYTES);
                let mut sums = Sums::<S, T, HEIGHT, WIDTH>::new(isa, &tile);
                sums.advance_any(tile.depth, steps, last);
                sums.totals(&tile).finish(&tile, last);
                (tile.a, tile.b, tile.c) =
                    (tile.a.wrapping_offset(a), tile.b.wrapping_offset(b), tile.c.wrapping_offset(c));
            }
        })
    }
}

/// A whole tile whose A is packed, and whose B has dense columns or rows. It fetches ahead.
pub unsafe fn packed<S: Isa, T: Field, const HEIGHT: usize, const WIDTH: usize>(tile: &Tile<T>) -> bool {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let mut sums = Sums::<S, T, HEIGHT, WIDTH>::new(isa, tile);
            let steps = Steps { a: (HEIGHT * Lanes::<S, T>::LEN) as isize, ..Steps::of(tile) };
            let columns = std::array::from_fn(|j| (j * size_of::<T>()) as isize);
            let depth = sums.start(tile, steps, None);
            match tile.b_step {
                1 => sums.advance_in_rounds::<false>(tile, depth, Steps { b: 1, ..steps }),
                b if b == WIDTH as isize => sums.advance_in_rounds::<false>(tile, depth, Steps { b, columns, ..steps }),
                _ => sums.advance_in_rounds::<true>(tile, depth, Steps { columns, ..steps }),
            }
            sums.advance::<false>(depth % UNROLL, 0..HEIGHT, steps, None);
            sums.last_stairs(tile, steps, None);
            sums.totals(tile).finish(tile, None)
        })
    }
}
