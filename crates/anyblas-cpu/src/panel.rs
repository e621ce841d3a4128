//! The walk over a stored matrix that level 2 shares: a few columns at a time, and a register of rows at a time.
//!
//! Full, band and packed storage differ only in where a column starts and which of its rows exist. A step in which
//! every element exists is plain vector code, and the others get a mask for each column.

use crate::host::pointer;
use crate::simd::{Isa, Lanes, Mask, first_bits, inlined};
use anyblas_core::{Field, Layout, Matrix, Scalar};
use std::marker::PhantomData;
use std::ops::Range;

/// The most columns in a panel. Each is a stream for the prefetcher, and takes a way of the level-1 cache when the
/// leading dimension is a power of two.
pub const WIDEST: usize = 8;
/// The most lanes in a register.
pub const LONGEST: usize = 16;

/// A rectangle of a matrix.
#[derive(Clone)]
pub struct Tile {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// The elements that a matrix has in memory, seen so that columns are contiguous if rows or columns are.
#[derive(Clone, Copy)]
pub struct Stored<E> {
    origin: *mut E,
    /// A unit diagonal is not among its diagonals.
    pub layout: Layout,
    /// Whether this is the transpose of the operand.
    pub transposed: bool,
}

// SAFETY: using a raw pointer is unsafe in itself, and it is there that parts promise to keep out of each other's way.
unsafe impl<E> Sync for Stored<E> {}

impl<E: Scalar> Stored<E> {
    #[inline(always)]
    pub fn of(matrix: &Matrix) -> Self {
        let given = &matrix.layout;
        let run = |stride, growth, len| if stride == 1 && growth == 0 { len } else { 0 };
        let transposed = run(given.column_stride, given.column_growth, given.columns)
            > run(given.row_stride, given.row_growth, given.rows);
        let mut layout = if transposed { given.transpose() } else { *given };
        if layout.unit {
            if layout.lowest == 0 { layout.lowest = 1 } else { layout.highest = -1 }
        }
        Self { origin: pointer(matrix.address), layout, transposed }
    }

    #[inline(always)]
    pub fn has_contiguous_columns(&self) -> bool {
        self.layout.row_stride == 1 && self.layout.row_growth == 0
    }

    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> *mut E {
        self.origin.wrapping_offset(self.layout.offset(row, column))
    }

    #[inline(always)]
    pub fn whole(&self) -> Tile {
        Tile { rows: 0..self.layout.rows, columns: 0..self.layout.columns }
    }

    /// The least tile that holds the elements of `tile`.
    #[inline(always)]
    pub fn trim(&self, Tile { rows, columns }: Tile) -> Tile {
        let Layout { lowest, highest, .. } = self.layout;
        let within = |bounds: &Range<usize>, start: isize, end: isize| {
            let end = end.min(bounds.end as isize).max(bounds.start as isize);
            start.max(bounds.start as isize).min(end) as usize..end as usize
        };
        Tile {
            rows: within(&rows, columns.start as isize - highest, columns.end as isize - lowest),
            columns: within(&columns, rows.start as isize + lowest, rows.end as isize + highest),
        }
    }

    /// The number of elements in a tile.
    pub fn count(&self, tile: &Tile) -> usize {
        let (rows, columns) = (tile.rows.len() as i128, tile.columns.len() as i128);
        let triangle = |side: i128| side.max(0) * (side + 1);
        let from_diagonal = |diagonal: isize| {
            let d = (diagonal + tile.rows.start as isize - tile.columns.start as isize) as i128;
            triangle(columns - d) - triangle(columns - d - rows) - triangle(-d) + triangle(-d - rows)
        };
        ((from_diagonal(self.layout.lowest) - from_diagonal(self.layout.highest + 1)) >> 1) as usize
    }

    /// An upper bound on the number of elements, at most about twice too large, and quicker than [`Self::count`].
    #[inline(always)]
    pub fn bound(&self) -> usize {
        let Layout { rows, columns, lowest, highest, .. } = self.layout;
        rows.min(columns).saturating_mul(((highest - lowest + 1) as usize).min(rows.max(columns)))
    }

    /// Steps start at the rows for which `row + phase` is a multiple of the number of lanes. That aligns their loads
    /// where all columns are aligned alike, and are long enough to repay an extra step.
    #[inline(always)]
    pub fn phase(&self) -> usize {
        let Layout { rows, column_stride, column_growth, .. } = self.layout;
        let pays = column_growth == 0 && column_stride % 4 == 0 && rows * size_of::<E::Sum>() >= 512;
        if pays { self.origin.addr() / size_of::<E>() % LONGEST } else { 0 }
    }

    /// The panel of up to `width` columns of a tile that starts at column `first`. The columns are contiguous.
    #[inline(always)]
    pub fn panel<S: Isa>(&self, tile: &Tile, first: usize, width: usize) -> Panel<S, E> {
        let Layout { column_stride, column_growth, lowest, highest, .. } = self.layout;
        let (count, first) = (width.min(tile.columns.end - first), first as isize);
        let offset = first * column_stride + column_growth * (first * (first - 1) >> 1);
        let mut columns = [self.origin.wrapping_offset(offset); WIDEST];
        let mut step = column_stride + column_growth * first;
        for column in 1..width {
            columns[column] = columns[column - 1].wrapping_offset(step);
            step += column_growth;
        }
        let (top, bottom, last) = (tile.rows.start as isize, tile.rows.end as isize, first + count as isize - 1);
        // A symmetric matrix's diagonal is treated apart, so it belongs to the edge.
        let apart = |diagonal: isize| isize::from(diagonal == 0 && self.layout.fill != anyblas_core::Fill::Zero);
        let common = top.max(last - highest + apart(highest))..bottom.min(first - lowest + 1 - apart(lowest));
        let rows = top.max(first - highest)..bottom.min(last - lowest + 1);
        let common = if count == width { common } else { rows.end..rows.end };
        Panel { columns, count, first, rows, common, lowest, highest, isa: PhantomData }
    }
}

/// A few neighbouring columns of a tile.
pub struct Panel<S, E> {
    /// Where row 0 of each column would be.
    columns: [*mut E; WIDEST],
    pub count: usize,
    first: isize,
    /// The rows that some column has.
    rows: Range<isize>,
    /// The rows that need no mask. A panel that lacks columns has none.
    common: Range<isize>,
    lowest: isize,
    highest: isize,
    isa: PhantomData<S>,
}

impl<S: Isa, T: Field, E: Scalar<Sum = T>> Panel<S, E> {
    const LANES: isize = Lanes::<S, T>::LEN as isize;

    #[inline(always)]
    pub fn at(&self, row: isize, column: usize) -> *mut E {
        self.columns[column].wrapping_offset(row)
    }

    /// Takes a step for each register of rows, from the top. Steps get their first row, which may lie above the tile.
    #[inline(always)]
    pub fn walk<V>(
        &self,
        phase: usize,
        state: &mut V,
        plain: impl Fn(&mut V, isize),
        masked: impl Fn(&mut V, isize, Edge<S, T>),
    ) {
        let mut row = self.rows.start - ((self.rows.start + phase as isize) & (Self::LANES - 1));
        loop {
            if row >= self.common.start {
                while row + Self::LANES <= self.common.end {
                    plain(state, row);
                    row += Self::LANES;
                }
            }
            if row >= self.rows.end {
                return;
            }
            masked(state, row, self.edge(row));
            row += Self::LANES;
        }
    }

    #[inline(always)]
    fn edge(&self, row: isize) -> Edge<S, T> {
        let words = Mask::<S, T>::WORDS;
        let below = inlined!(|place: isize| first_bits(place.clamp(0, Self::LANES + WIDEST as isize) as usize * words));
        let diagonal = self.first - row + WIDEST as isize;
        Edge {
            rows: below(self.rows.end - row) & !below(self.rows.start - row),
            stored: below(diagonal - self.lowest + 1) & !below(diagonal - self.highest),
            diagonal: below(diagonal + 1) & !below(diagonal),
            register: PhantomData,
        }
    }
}

/// Which elements of a step exist, with a bit for each 32-bit word. Moving a column to the right moves the band a row
/// down, so one pattern serves all columns: lane `l` of column `c` is at place `l + WIDEST − c` in it.
#[derive(Clone, Copy)]
pub struct Edge<S, T> {
    rows: u64,
    stored: u64,
    diagonal: u64,
    register: PhantomData<(S, T)>,
}

impl<S: Isa, T: Field> Edge<S, T> {
    /// The rows that some column has.
    #[inline(always)]
    pub fn rows(self, isa: S) -> Mask<S, T> {
        Mask::of_words(isa, self.rows)
    }

    /// The elements that a column has.
    #[inline(always)]
    pub fn column(self, isa: S, column: usize) -> Mask<S, T> {
        Mask::of_words(isa, self.stored >> ((WIDEST - column) * Mask::<S, T>::WORDS) & self.rows)
    }

    #[inline(always)]
    pub fn without_diagonal(self) -> Self {
        Self { stored: self.stored & !self.diagonal, ..self }
    }

    /// Without the imaginary parts of the diagonal, if `hermitian` is set.
    #[inline(always)]
    pub fn with_real_diagonal(self, hermitian: bool) -> Self {
        let real_parts = self.diagonal >> (Mask::<S, T>::WORDS / 2);
        if T::TYPE.is_complex() && hermitian {
            Self { stored: self.stored & (!self.diagonal | real_parts), ..self }
        } else {
            self
        }
    }
}
