//! The one descriptor of how a matrix is stored: full, band or packed; general, triangular or symmetric.

use std::ops::Range;

/// What the elements outside the stored diagonals are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    /// They are absent, and contribute nothing: not even NaN when they meet an infinity.
    Zero,
    /// Element (i, j) is element (j, i), where that is stored.
    Mirror,
    /// Element (i, j) is the conjugate of element (j, i), where that is stored. The diagonal is real.
    ConjugateMirror,
}

/// Where the value of one element comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The element contributes nothing.
    Absent,
    /// The element is on a unit diagonal.
    One,
    /// The element is in memory, this many elements after element (0, 0).
    Memory {
        /// Its distance from element (0, 0).
        offset: isize,
        /// Whether it is conjugated when read.
        conjugate: bool,
        /// Whether only its real part counts.
        real: bool,
    },
}

/// How a tile lies relative to the stored diagonals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Every element is stored, and read as it is.
    Stored,
    /// Every element is the mirror image of a stored one.
    Mirrored,
    /// Every element is absent.
    Empty,
    /// The elements differ, or one is on a unit or real diagonal: ask [`Layout::source`] for each.
    Boundary,
}

/// Element (i, j) lies `i·row_stride + j·column_stride + row_growth·i(i−1)/2 + column_growth·j(j−1)/2` elements after
/// element (0, 0), and is stored where `lowest ≤ j − i ≤ highest`.
///
/// A layout that is mirrored or has a unit diagonal is square, and stores one side of the main diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The step from row 0 to row 1.
    pub row_stride: isize,
    /// The step from column 0 to column 1.
    pub column_stride: isize,
    /// How much longer each step between rows is than the one before. It is 0 except in packed storage.
    pub row_growth: isize,
    /// How much longer each step between columns is than the one before. It is 0 except in packed storage.
    pub column_growth: isize,
    /// The lowest stored diagonal, between `−rows` and 0.
    pub lowest: isize,
    /// The highest stored diagonal, between 0 and `columns`.
    pub highest: isize,
    /// What the other diagonals hold.
    pub fill: Fill,
    /// Whether every element is conjugated when read. Never set on an output or on a real type.
    pub conjugate: bool,
    /// Whether the main diagonal is all ones, and not read. Never set on an output.
    pub unit: bool,
}

impl Layout {
    /// A matrix with every element stored.
    #[inline(always)]
    pub const fn strided(rows: usize, columns: usize, row_stride: isize, column_stride: isize) -> Self {
        Self {
            rows,
            columns,
            row_stride,
            column_stride,
            row_growth: 0,
            column_growth: 0,
            lowest: -(rows as isize),
            highest: columns as isize,
            fill: Fill::Zero,
            conjugate: false,
            unit: false,
        }
    }

    /// The transpose, in the same memory.
    #[inline(always)]
    pub const fn transpose(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
            row_growth: self.column_growth,
            column_growth: self.row_growth,
            lowest: -self.highest,
            highest: -self.lowest,
            ..self
        }
    }

    /// A general layout of this shape, with constants for all that they imply. That leaves a tiny call less to keep.
    #[inline(always)]
    pub fn restated(&self, [rows, columns]: [usize; 2]) -> Self {
        Self { conjugate: self.conjugate, ..Self::strided(rows, columns, self.row_stride, self.column_stride) }
    }

    /// The layout of a copy of a linear one, contiguous in the same direction and with no gaps.
    #[inline]
    pub fn dense(self) -> Self {
        let by_columns = self.row_stride.abs() <= self.column_stride.abs();
        let (row_stride, column_stride) = if by_columns { (1, self.rows as isize) } else { (self.columns as isize, 1) };
        Self { row_stride, column_stride, ..self }
    }

    /// How many elements after element (0, 0) element (`row`, `column`) lies.
    #[inline]
    pub const fn offset(&self, row: usize, column: usize) -> isize {
        let (i, j) = (row as isize, column as isize);
        i * self.row_stride
            + j * self.column_stride
            + (self.row_growth * i * (i - 1) + self.column_growth * j * (j - 1)) / 2
    }

    /// Whether the strides are constant, as in all but packed storage.
    #[inline(always)]
    pub const fn is_linear(&self) -> bool {
        self.row_growth == 0 && self.column_growth == 0
    }

    /// Whether the strides are constant and every element is stored and read as it is, conjugation aside.
    #[inline(always)]
    pub fn is_general(&self) -> bool {
        self.is_linear() && self.coverage(0..self.rows, 0..self.columns) == Coverage::Stored
    }

    /// The rows of a column that are stored, a unit diagonal's among them.
    #[inline]
    pub fn stored_rows(&self, column: usize) -> Range<usize> {
        let row = |diagonal: isize| (column as isize - diagonal).clamp(0, self.rows as isize) as usize;
        row(self.highest)..row(self.lowest - 1)
    }

    /// The lowest and highest diagonals that are not absent, mirror images included.
    #[inline(always)]
    pub fn diagonals(&self) -> (isize, isize) {
        let width = self.highest.max(-self.lowest);
        if self.fill == Fill::Zero { (self.lowest, self.highest) } else { (-width, width) }
    }

    /// Where the value of element (`row`, `column`) comes from.
    #[inline]
    pub fn source(&self, row: usize, column: usize) -> Source {
        let diagonal = column as isize - row as isize;
        let stored = self.lowest..=self.highest;
        let hermitian = self.fill == Fill::ConjugateMirror;
        if self.unit && diagonal == 0 {
            Source::One
        } else if stored.contains(&diagonal) {
            let real = hermitian && diagonal == 0;
            Source::Memory { offset: self.offset(row, column), conjugate: self.conjugate, real }
        } else if self.fill != Fill::Zero && stored.contains(&-diagonal) {
            Source::Memory { offset: self.offset(column, row), conjugate: self.conjugate != hermitian, real: false }
        } else {
            Source::Absent
        }
    }

    /// Classifies a tile that is not empty.
    #[inline(always)]
    pub fn coverage(&self, rows: Range<usize>, columns: Range<usize>) -> Coverage {
        let first = columns.start as isize - rows.end as isize + 1;
        let last = columns.end as isize - rows.start as isize - 1;
        let (lowest, highest) = self.diagonals();
        if (self.unit || self.fill == Fill::ConjugateMirror) && first <= 0 && 0 <= last {
            Coverage::Boundary
        } else if self.lowest <= first && last <= self.highest {
            Coverage::Stored
        } else if last < lowest || highest < first {
            Coverage::Empty
        } else if self.fill != Fill::Zero && self.lowest <= -last && -first <= self.highest {
            Coverage::Mirrored
        } else {
            Coverage::Boundary
        }
    }

    /// The layout of a block, which starts at `self.offset(rows.start, columns.start)`.
    ///
    /// The block starts on the main diagonal, and then keeps the structure, or else is [`Coverage::Stored`].
    #[inline]
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let row_stride = self.row_stride + self.row_growth * rows.start as isize;
        let column_stride = self.column_stride + self.column_growth * columns.start as isize;
        let whole = Self {
            row_growth: self.row_growth,
            column_growth: self.column_growth,
            conjugate: self.conjugate,
            ..Self::strided(rows.len(), columns.len(), row_stride, column_stride)
        };
        if rows.start != columns.start {
            return whole;
        }
        let (lowest, highest) = (self.lowest.max(whole.lowest), self.highest.min(whole.highest));
        Self { lowest, highest, fill: self.fill, unit: self.unit, ..whole }
    }

    /// A square matrix with its rows and its columns in reverse order, which starts at the last diagonal element.
    /// It turns an upper triangle into a lower one.
    #[inline]
    pub fn reverse(self) -> Self {
        let last = self.rows as isize - 1;
        Self {
            row_stride: -self.row_stride - self.row_growth * (last - 1),
            column_stride: -self.column_stride - self.column_growth * (last - 1),
            lowest: -self.highest,
            highest: -self.lowest,
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const SIDE: usize = 9;

    fn layouts() -> impl Strategy<Value = Layout> {
        let fill = prop::sample::select(vec![Fill::Zero, Fill::Mirror, Fill::ConjugateMirror]);
        (-20..20isize, -20..20isize, -1..=1isize, 0..=SIDE as isize, fill, any::<[bool; 3]>()).prop_map(
            |(row_stride, column_stride, column_growth, highest, fill, [conjugate, unit, transposed])| {
                let full = Layout::strided(SIDE, SIDE, row_stride, column_stride);
                let upper = Layout { column_growth, lowest: 0, highest, fill, conjugate, unit, ..full };
                if transposed { upper.transpose() } else { upper }
            },
        )
    }

    fn ranges() -> impl Strategy<Value = Range<usize>> {
        (0..SIDE, 0..SIDE).prop_map(|(a, b)| a.min(b)..a.max(b) + 1)
    }

    fn shifted(source: Source, by: isize) -> Source {
        match source {
            Source::Memory { offset, conjugate, real } => Source::Memory { offset: offset + by, conjugate, real },
            other => other,
        }
    }

    fn cells(rows: Range<usize>, columns: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        rows.flat_map(move |i| columns.clone().map(move |j| (i, j)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn transposing_and_reversing_keep_every_element(layout in layouts()) {
            let last = SIDE - 1;
            for (i, j) in cells(0..SIDE, 0..SIDE) {
                prop_assert_eq!(layout.transpose().source(j, i), layout.source(i, j));
                let reversed = layout.reverse().source(last - i, last - j);
                prop_assert_eq!(shifted(reversed, layout.offset(last, last)), layout.source(i, j));
            }
        }

        #[test]
        fn a_diagonal_block_keeps_every_element(layout in layouts(), range in ranges()) {
            let (block, start) = (layout.block(range.clone(), range.clone()), range.start);
            for (i, j) in cells(range.clone(), range) {
                let source = shifted(block.source(i - start, j - start), layout.offset(start, start));
                prop_assert_eq!(source, layout.source(i, j));
            }
        }

        #[test]
        fn a_tile_is_classified_like_its_elements(layout in layouts(), rows in ranges(), columns in ranges()) {
            let coverage = layout.coverage(rows.clone(), columns.clone());
            let flipped = layout.conjugate != (layout.fill == Fill::ConjugateMirror);
            for (i, j) in cells(rows, columns) {
                let expected = match coverage {
                    Coverage::Stored => Source::Memory { offset: layout.offset(i, j), conjugate: layout.conjugate, real: false },
                    Coverage::Mirrored => Source::Memory { offset: layout.offset(j, i), conjugate: flipped, real: false },
                    Coverage::Empty => Source::Absent,
                    Coverage::Boundary => continue,
                };
                prop_assert_eq!(layout.source(i, j), expected);
            }
        }

        #[test]
        fn stored_rows_are_those_between_the_diagonals(layout in layouts()) {
            for (i, j) in cells(0..SIDE, 0..SIDE) {
                let stored = (layout.lowest..=layout.highest).contains(&(j as isize - i as isize));
                prop_assert_eq!(layout.stored_rows(j).contains(&i), stored);
            }
        }
    }
}
