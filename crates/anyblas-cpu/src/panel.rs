//! The walk over a stored matrix that level 2 shares: a few columns at a time, and a register of rows at a time.
//!
//! Full, band and packed storage differ only in where a column starts and which of its rows exist. A step in which
//! every element exists is plain vector code, and the others get a mask for each column.

use crate::host::pointer;
use crate::simd::{Isa, Lanes, Mask, Slide, opaque};
use crate::{Cpu, split};
use anyblas_core::{Batch, Field, Fill, Layout, Matrix, Scalar};
use std::ops::Range;

/// The most columns in a panel. Each is a stream for the prefetcher, and takes a way of the level-1 cache when the
/// leading dimension is a power of two.
pub const WIDEST: usize = 8;
/// The bytes that a core streams while it waits for memory, with a margin.
pub const AHEAD: usize = 6 << 10;
/// About the bytes of the caches that one core can count on.
pub const LEVEL_1: usize = 32 << 10;
pub const LEVEL_2: usize = 1 << 20;
pub const LEVEL_3: usize = 16 << 20;
/// The lines that a set of the level-1 cache holds on any recent core. The sets repeat with each page.
pub const WAYS: usize = 8;
/// The most lanes in a register.
pub const LONGEST: usize = 16;

/// The bytes of a widened column that is too short to be worth taking by itself or in a panel.
pub const SHORT_COLUMN: usize = 256;

/// Whether the rows or the columns of a matrix are contiguous.
#[inline(always)]
pub fn has_runs(layout: &Layout) -> bool {
    layout.row_stride == 1 && layout.row_growth == 0 || layout.column_stride == 1 && layout.column_growth == 0
}

/// Whether a matrix stores the whole of one triangle, and nothing else.
#[inline(always)]
pub fn is_triangle(&Layout { rows, columns, lowest, highest, .. }: &Layout) -> bool {
    rows == columns && (lowest == 0 && highest == columns as isize || highest == 0 && lowest == -(rows as isize))
}

/// Whether the longest contiguous runs of a matrix are its rows.
#[inline(always)]
pub fn lies_by_rows(layout: &Layout) -> bool {
    let has_contiguous_columns = layout.row_stride == 1 && layout.row_growth == 0;
    layout.column_stride == 1 && layout.column_growth == 0 && (!has_contiguous_columns || layout.rows < layout.columns)
}

/// The bytes from an element of a short column to the same of the one that is fetched meanwhile, given those to the next.
#[inline]
pub fn columns_ahead(pitch: isize) -> isize {
    (AHEAD / pitch.unsigned_abs().max(1)).max(2 * WIDEST) as isize * pitch
}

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
    /// Whether the job takes the columns from the last to the first, which only prefetches need to know.
    pub backwards: bool,
    /// Whether it is one of a batch, and so is probably in no cache however small it is.
    pub is_member: bool,
}

// SAFETY: using a raw pointer is unsafe in itself, and it is there that parts promise to keep out of each other's way.
unsafe impl<E> Sync for Stored<E> {}

impl<E> Stored<E> {
    #[inline(always)]
    pub fn of(matrix: &Matrix) -> Self {
        let transposed = lies_by_rows(&matrix.layout);
        let layout = if transposed { matrix.layout.transpose() } else { matrix.layout };
        Self { transposed, is_member: matrix.batch != Batch::Stride(0), ..Self::new(pointer(matrix.address), layout) }
    }

    /// A matrix as it is.
    #[inline(always)]
    pub fn new(origin: *mut E, mut layout: Layout) -> Self {
        if layout.unit {
            if layout.lowest == 0 { layout.lowest = 1 } else { layout.highest = -1 }
        }
        Self { origin, layout, transposed: false, backwards: false, is_member: false }
    }
}

impl<E: Scalar> Stored<E> {
    #[inline(always)]
    pub fn has_contiguous_columns(&self) -> bool {
        self.layout.row_stride == 1 && self.layout.row_growth == 0
    }

    /// Whether the matrix is general, with contiguous columns of at most [`SHORT_COLUMN`].
    #[inline(always)]
    pub fn has_short_columns(&self) -> bool {
        let is_short = self.layout.rows * size_of::<E::Sum>() <= SHORT_COLUMN;
        is_short && self.has_contiguous_columns() && self.layout.fill == Fill::Zero && self.layout.is_general()
    }

    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> *mut E {
        self.origin.wrapping_offset(self.layout.offset(row, column))
    }

    #[inline(always)]
    pub fn whole(&self) -> Tile {
        Tile { rows: 0..self.layout.rows, columns: 0..self.layout.columns }
    }

    /// The rows that some of these columns have. The range may run backwards if there are none.
    #[inline(always)]
    pub fn rows_of(&self, columns: Range<usize>) -> Range<usize> {
        let (start, end) = (columns.start as isize - self.layout.highest, columns.end as isize - self.layout.lowest);
        start.max(0) as usize..(end as usize).min(self.layout.rows)
    }

    /// The columns that some of these rows have, likewise.
    #[inline(always)]
    pub fn columns_of(&self, rows: Range<usize>) -> Range<usize> {
        let (start, end) = (rows.start as isize + self.layout.lowest, rows.end as isize + self.layout.highest);
        start.max(0) as usize..(end as usize).min(self.layout.columns)
    }

    /// The least tile that holds the elements of `tile`.
    #[inline(always)]
    pub fn trim(&self, Tile { rows, columns }: Tile) -> Tile {
        let within = |bounds: &Range<usize>, range: Range<usize>| {
            let end = range.end.min(bounds.end).max(bounds.start);
            range.start.max(bounds.start).min(end)..end
        };
        Tile {
            rows: within(&rows, self.rows_of(columns.clone())),
            columns: within(&columns, self.columns_of(rows.clone())),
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
    fn bound(&self) -> usize {
        let Layout { rows, columns, lowest, highest, .. } = self.layout;
        rows.min(columns).saturating_mul(((highest - lowest + 1) as usize).min(rows.max(columns)))
    }

    /// How many parts pay for a job that moves each element this many times.
    #[inline(always)]
    pub fn parts(&self, cpu: Cpu, times: usize) -> usize {
        match split::parts(cpu, self.bound().saturating_mul(times * size_of::<E>())) {
            1 => 1,
            _ => split::parts(cpu, self.count(&self.whole()) * times * size_of::<E>()),
        }
    }

    /// Whether the elements may take more than this many bytes.
    #[inline(always)]
    pub fn exceeds(&self, bytes: usize) -> bool {
        self.bound() > bytes / size_of::<E>()
    }

    /// Steps start at the rows for which `row + phase` is a multiple of the number of lanes. That aligns their loads
    /// where all columns are aligned alike, and are long enough to repay an extra step.
    #[inline(always)]
    pub fn phase(&self) -> usize {
        let Layout { rows, column_stride, column_growth, .. } = self.layout;
        let pays = column_growth == 0 && column_stride % 4 == 0 && rows * size_of::<E::Sum>() >= 512;
        if pays { self.origin.addr() / size_of::<E>() % LONGEST } else { 0 }
    }

    /// Goes along a row from an element. The columns are contiguous.
    #[inline(always)]
    pub fn cursor(&self, row: usize, column: usize) -> Cursor<E> {
        Cursor::new(self.origin, self.layout.column_stride, self.layout.column_growth).skip(column).down(row)
    }

    /// The masks of the elements that exist in a register of rows, for this column and those after it. Unless the
    /// matrix may be `HUGE`, its diagonals and that column's distance from them fit in 30 bits.
    #[inline(always)]
    pub fn masks<S: Isa, const HUGE: bool>(
        &self,
        isa: S,
        row: isize,
        column: usize,
        rows: Mask<S, E::Sum>,
        diagonal: Diagonal,
    ) -> Slide<S, E::Sum> {
        /// No slide goes this far, so a run may be cut here.
        const FAR: isize = 1 << 24;

        let (Layout { lowest, highest, fill, .. }, lane) = (self.layout, column as isize - row);
        let run = |apart: bool| {
            let (above, below) = (isize::from(apart && lowest != 0), isize::from(apart && lowest == 0));
            let (start, end) = (lane - highest + above, lane - lowest + 1 - below);
            if HUGE { start.max(-FAR)..end.min(FAR) } else { start..end }
        };
        let is_apart = diagonal == Diagonal::Apart && fill != Fill::Zero;
        Slide::new(isa, [run(is_apart), run(is_apart || fill == Fill::ConjugateMirror)], rows)
    }

    /// What to fetch while a panel is walked, given its first column, its rows, and the elements in a step.
    #[inline(always)]
    fn lookahead(
        &self,
        tile: &Tile,
        first: usize,
        width: usize,
        rows: &Range<isize>,
        lanes: isize,
    ) -> Option<Lookahead<E>> {
        /// A run of fewer bytes shares its pages with others, or ends before the processor has taken it for a stream.
        const SHORT: usize = 8 << 10;

        let (layout, run, ahead) = (&self.layout, rows.len() * size_of::<E>(), (AHEAD / size_of::<E>()) as isize);
        let (top, width) = (self.cursor(0, first), width as isize);
        // From the level-3 cache only the shortest runs need help.
        let (columns, cache) = if run < AHEAD / WIDEST { (3 * WIDEST, LEVEL_2) } else { (WIDEST, LEVEL_3) };
        if run > SHORT || !(self.is_member || self.exceeds(cache)) {
            return None;
        }
        let pitch = top.step + isize::from(layout.highest - layout.lowest < layout.rows as isize - 1);
        let direction = if self.backwards && first + columns >= tile.columns.end { -1 } else { 1 };
        if !(0..=rows.len() as isize + 2 * lanes).contains(&pitch) {
            let start = top.place.wrapping_offset(direction * pitch * columns as isize);
            return Some(Lookahead { start, pace: 1, spacing: top.step });
        }
        // Columns that follow one another are fetched in the order of their addresses, which the processor then follows.
        let (distance, pace) = (if direction < 0 { -ahead } else { ahead / 2 + width * pitch }, direction * width);
        let start = top.place.wrapping_offset(rows.start + distance - rows.start * pace);
        Some(Lookahead { start, pace, spacing: direction * lanes })
    }

    /// The panel of up to `width` columns of a tile that starts at column `first`. The columns are contiguous.
    #[inline(always)]
    pub fn panel<S: Isa>(&self, isa: S, tile: &Tile, first: usize, width: usize) -> Panel<S, E> {
        let Layout { lowest, highest, .. } = self.layout;
        let (count, first) = (width.min(tile.columns.end - first), first as isize);
        let (mut cursor, mut columns) = (self.cursor(0, first as usize), [self.origin; WIDEST]);
        for column in 0..width {
            columns[column] = cursor.advance();
        }
        let (top, bottom, last) = (tile.rows.start as isize, tile.rows.end as isize, first + count as isize - 1);
        // A symmetric matrix's diagonal is treated apart, so it belongs to the edge.
        let apart = |diagonal: isize| isize::from(diagonal == 0 && self.layout.fill != Fill::Zero);
        let common = top.max(last - highest + apart(highest))..bottom.min(first - lowest + 1 - apart(lowest));
        let rows = top.max(first - highest)..bottom.min(last - lowest + 1);
        let lookahead = self.lookahead(tile, first as usize, width, &rows, Panel::<S, E>::LANES);
        Panel { columns, width, lookahead, count, rows, common, isa }
    }
}

/// What the masks of a symmetric or Hermitian matrix pick of its diagonal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diagonal {
    /// What counts when it is read: not a Hermitian one's imaginary parts.
    Read,
    /// None of it.
    Apart,
}

/// A place in a row.
#[derive(Clone, Copy)]
pub struct Cursor<E> {
    place: *mut E,
    step: isize,
    growth: isize,
}

impl<E> Cursor<E> {
    #[inline(always)]
    pub fn new(place: *mut E, step: isize, growth: isize) -> Self {
        Self { place, step, growth }
    }

    /// The same place, some columns further on.
    #[inline(always)]
    pub fn skip(self, columns: usize) -> Self {
        let (Self { place, step, growth }, j) = (self, columns as isize);
        Self { place: place.wrapping_offset(j * step + ((growth * j * (j - 1)) >> 1)), step: step + growth * j, growth }
    }

    /// The same place, going back along the row.
    #[inline(always)]
    pub fn reverse(self) -> Self {
        Self { step: self.growth - self.step, ..self }
    }

    /// The same place, some rows further down.
    #[inline(always)]
    pub fn down(self, rows: usize) -> Self {
        Self { place: self.place.wrapping_add(rows), ..self }
    }

    /// The place, which then moves to the next column. It is [`opaque`], as the indices of the outer loops are: the
    /// optimiser would otherwise step every column's address by itself, on the stack.
    #[inline(always)]
    pub fn advance(&mut self) -> *mut E {
        let place = self.place.map_addr(opaque);
        (self.place, self.step) = (place.wrapping_offset(self.step), opaque(self.step + self.growth));
        place
    }
}

/// The step at a row fetches a line for each column of the panel, `spacing` apart from `start + row · pace`.
#[derive(Clone, Copy)]
struct Lookahead<E> {
    start: *mut E,
    pace: isize,
    spacing: isize,
}

/// A few neighbouring columns of a tile.
pub struct Panel<S, E> {
    /// Where row 0 of each column would be.
    columns: [*mut E; WIDEST],
    width: usize,
    /// How many of the `width` columns exist.
    pub count: usize,
    lookahead: Option<Lookahead<E>>,
    /// The rows that some column has.
    rows: Range<isize>,
    /// The rows that need no mask.
    common: Range<isize>,
    isa: S,
}

impl<S: Isa, T: Field, E: Scalar<Sum = T>> Panel<S, E> {
    const LANES: isize = Lanes::<S, T>::LEN as isize;

    #[inline(always)]
    pub fn at(&self, row: isize, column: usize) -> *mut E {
        self.columns[column].wrapping_offset(row)
    }

    #[inline(always)]
    fn prefetch(&self, row: isize) {
        if let Some(Lookahead { start, pace, spacing }) = self.lookahead {
            let mut place = start.wrapping_offset(row * pace);
            for _ in 0..self.width {
                self.isa.prefetch(place);
                place = place.wrapping_offset(spacing).map_addr(opaque);
            }
        }
    }

    /// Takes a step for each register of rows, from the top. Steps get their first row, which may lie above the tile.
    /// A plain one also gets the number of columns, which is a constant for a whole panel in the cache. A masked one gets
    /// the rows that some column has.
    #[inline(always)]
    pub fn walk<V>(
        &self,
        phase: usize,
        state: &mut V,
        plain: impl Fn(&mut V, isize, usize),
        masked: impl Fn(&mut V, isize, Mask<S, T>),
    ) {
        let mut row = self.rows.start - ((self.rows.start + phase as isize) & (Self::LANES - 1));
        loop {
            if row >= self.common.start {
                while self.count == self.width && self.lookahead.is_none() && row + Self::LANES <= self.common.end {
                    plain(state, row, self.width);
                    row += Self::LANES;
                }
                while row + Self::LANES <= self.common.end {
                    self.prefetch(row);
                    plain(state, row, self.count);
                    row += Self::LANES;
                }
            }
            if row >= self.rows.end {
                return;
            }
            let lanes = (self.rows.start - row).max(0) as usize..(self.rows.end - row).min(Self::LANES) as usize;
            self.prefetch(row);
            masked(state, row, Mask::between(self.isa, lanes));
            row = opaque(row + Self::LANES);
        }
    }
}
