//! How a matrix lies in a buffer, as a caller states it, and the checks that turn that into a descriptor.

use anyblas_core::{Layout, Result, ensure};

/// The longest side, and the most matrices in a batch. With `MAX_STRIDE` it keeps extents within 128 bits.
const MAX_SIDE: usize = 1 << 48;
const MAX_STRIDE: usize = 1 << 56;
/// Sides and strides below this span fewer than 2^63 bytes of any type.
pub(crate) const SURELY_IN_RANGE: usize = 1 << 29;

/// One side of a square matrix, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The diagonal and what is below it.
    Lower,
    /// The diagonal and what is above it.
    Upper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Strided { row_stride: isize, column_stride: isize },
    Band { below: usize, above: usize, leading: usize },
    Packed(Triangle),
}

/// How a matrix lies in a buffer. [`Memory::view`](crate::Memory::view) checks it and makes the view.
///
/// Band and packed storage are column-major. For a row-major one, describe its transpose and transpose the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    rows: usize,
    columns: usize,
    format: Format,
    offset: usize,
    pub(crate) count: usize,
    pub(crate) batch_stride: isize,
}

/// A storage that passed its checks. Positions count elements from the start of the buffer.
pub(crate) struct Placement {
    pub layout: Layout,
    /// Where element (0, 0) of the first matrix is.
    pub first: u128,
    /// One past the last element.
    pub end: u128,
}

impl Storage {
    #[inline]
    fn new(rows: usize, columns: usize, format: Format) -> Self {
        Self { rows, columns, format, offset: 0, count: 1, batch_stride: 0 }
    }

    /// One column after another, with no gaps.
    #[inline]
    pub fn column_major(rows: usize, columns: usize) -> Self {
        Self::strided(rows, columns, 1, rows as isize)
    }

    /// One row after another, with no gaps.
    #[inline]
    pub fn row_major(rows: usize, columns: usize) -> Self {
        Self::strided(rows, columns, columns as isize, 1)
    }

    /// Any steps between rows and between columns. BLAS's leading dimension is `strided(rows, columns, 1, ld)`.
    /// As in BLAS, a negative stride walks backwards from the far end.
    #[inline]
    pub fn strided(rows: usize, columns: usize, row_stride: isize, column_stride: isize) -> Self {
        Self::new(rows, columns, Format::Strided { row_stride, column_stride })
    }

    /// BLAS's band storage, with `below` diagonals under the main one, `above` over it, and `leading` elements a column.
    #[inline]
    pub fn band(rows: usize, columns: usize, below: usize, above: usize, leading: usize) -> Self {
        Self::new(rows, columns, Format::Band { below, above, leading })
    }

    /// BLAS's packed storage: the columns of one triangle, with no gaps.
    #[inline]
    pub fn packed(side: usize, triangle: Triangle) -> Self {
        Self::new(side, side, Format::Packed(triangle))
    }

    /// The same storage, starting `offset` elements into the buffer.
    #[inline]
    pub fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// `count` such matrices, each `stride` elements after the one before.
    #[inline]
    pub fn batch(self, count: usize, stride: isize) -> Self {
        Self { count, batch_stride: if count > 1 { stride } else { 0 }, ..self }
    }

    #[inline(always)]
    pub(crate) fn is_strided(&self) -> bool {
        matches!(self.format, Format::Strided { .. })
    }

    #[inline(always)]
    pub(crate) fn place(&self) -> Result<Placement> {
        let Self { rows, columns, count, batch_stride, offset, .. } = *self;
        // Most matrices are too small to pass any limit, and one comparison spares a tiny call the exact checks.
        if let (Format::Strided { row_stride, column_stride }, 1) = (self.format, count)
            && let [down, across] = [rows.wrapping_sub(1), columns.wrapping_sub(1)]
            && (down | across | row_stride as usize | column_stride as usize | offset) < SURELY_IN_RANGE
        {
            let last = offset as u64 + down as u64 * row_stride as u64 + across as u64 * column_stride as u64;
            let layout = Layout::strided(rows, columns, row_stride, column_stride);
            return Ok(Placement { layout, first: offset as u128, end: (last + 1).into() });
        }
        check_axis(count, batch_stride)?;
        let (layout, first, extent) = match self.format {
            Format::Strided { row_stride, column_stride } => {
                std::hint::cold_path();
                let (down, across) = (check_axis(rows, row_stride)?, check_axis(columns, column_stride)?);
                let layout = Layout::strided(rows, columns, row_stride, column_stride);
                (layout, down.first + across.first, down.span + across.span + 1)
            }
            Format::Band { below, above, leading } => {
                let width = below as u128 + above as u128 + 1;
                ensure!(
                    width <= leading as u128,
                    "a band of {below} + 1 + {above} diagonals is wider than its storage: the leading dimension is {leading}"
                );
                let leading = isize::try_from(leading).unwrap_or(isize::MAX);
                let (_, across) = (check_axis(rows, 1)?, check_axis(columns, leading)?);
                let (lowest, highest) = (-(below.min(rows) as isize), above.min(columns) as isize);
                let layout = Layout { lowest, highest, ..Layout::strided(rows, columns, 1, leading - 1) };
                (layout, above as u128, across.span + width)
            }
            Format::Packed(triangle) => {
                check_axis(rows, 1)?;
                let full = |column_stride| Layout::strided(rows, rows, 1, column_stride);
                let layout = match triangle {
                    Triangle::Lower => Layout { column_growth: -1, highest: 0, ..full(rows as isize - 1) },
                    Triangle::Upper => Layout { column_growth: 1, lowest: 0, ..full(1) },
                };
                (layout, 0, rows as u128 * (rows as u128 + 1) / 2)
            }
        };
        let offset = offset as u128;
        if rows == 0 || columns == 0 || count == 0 {
            let layout = Layout { row_stride: 0, column_stride: 0, row_growth: 0, column_growth: 0, ..layout };
            return Ok(Placement { layout, first: offset, end: offset });
        }
        let batch = Axis::new(count, batch_stride);
        Ok(Placement { layout, first: offset + first + batch.first, end: offset + extent + batch.span })
    }

    /// Refuses a storage in which two elements share an address, since an output cannot have that. Only views made
    /// `from_raw` skip this check.
    #[inline(always)]
    pub fn check_distinct(&self) -> Result {
        let Self { rows, columns, count, batch_stride, .. } = *self;
        let mut axes = match self.format {
            _ if rows == 0 || columns == 0 || count == 0 => return Ok(()),
            Format::Strided { row_stride, column_stride } => {
                let [down, across] = [row_stride, column_stride].map(isize::unsigned_abs);
                let nests =
                    |inner: usize, len: usize, outer: usize| inner > 0 && outer as u128 >= len as u128 * inner as u128;
                ensure!(
                    nests(down, rows, across)
                        || nests(across, columns, down)
                        || !collide((down, rows), (across, columns)),
                    "the elements of a writable {rows} x {columns} matrix with strides {row_stride} and {column_stride} overlap"
                );
                [(down, rows), (across, columns), (0, 1)]
            }
            _ => [(1, Self { count: 1, offset: 0, ..*self }.place()?.end as usize), (0, 1), (0, 1)],
        };
        if count > 1 {
            axes[2] = (batch_stride.unsigned_abs(), count);
            ensure!(are_distinct(axes), "the {count} writable matrices of a batch with stride {batch_stride} overlap");
        }
        Ok(())
    }
}

/// Evenly spaced positions, counted from the lowest of them.
pub(crate) struct Axis {
    pub first: u128,
    pub span: u128,
}

impl Axis {
    #[inline(always)]
    fn new(len: usize, stride: isize) -> Self {
        let span = len.saturating_sub(1) as u128 * stride.unsigned_abs() as u128;
        Self { first: if stride < 0 { span } else { 0 }, span }
    }
}

#[inline(always)]
pub(crate) fn check_axis(len: usize, stride: isize) -> Result<Axis> {
    ensure!(len <= MAX_SIDE, "a length of {len} is past the limit of 2^48");
    ensure!(stride.unsigned_abs() <= MAX_STRIDE, "a stride of {stride} is past the limit of 2^56");
    Ok(Axis::new(len, stride))
}

/// Whether a grid with these two (stride, length) axes visits a position twice. The least steps that cancel each other
/// are the strides over their greatest common divisor.
fn collide((down, rows): (usize, usize), (across, columns): (usize, usize)) -> bool {
    if down == 0 || across == 0 {
        return down == 0 && rows > 1 || across == 0 && columns > 1;
    }
    let divisor = num_integer::gcd(down, across);
    across / divisor < rows && down / divisor < columns
}

/// Whether a grid with these three (stride, length) axes visits no position twice.
fn are_distinct(mut axes: [(usize, usize); 3]) -> bool {
    axes.sort_unstable();
    let mut span = 0;
    let nested = axes.into_iter().filter(|&(_, len)| len > 1).all(|(stride, len)| {
        let clear = stride as u128 > span;
        span += stride as u128 * (len as u128 - 1);
        clear
    });
    if nested {
        return true;
    }
    // Matrices may interleave and still not meet, if no steps along two axes are undone by steps along the longest.
    axes.sort_unstable_by_key(|&(_, len)| len);
    let [first, second, longest] = axes;
    let undone = |distance: u128| {
        distance.is_multiple_of(longest.0 as u128) && distance / (longest.0 as u128) < longest.1 as u128
    };
    let steps = |(stride, len): (usize, usize)| (1..len as u128).map(move |step| step * stride as u128);
    let meet = collide(first, second)
        || collide(first, longest)
        || collide(second, longest)
        || steps(first).any(|one| steps(second).any(|other| undone(one + other) || undone(one.abs_diff(other))));
    !meet
}
