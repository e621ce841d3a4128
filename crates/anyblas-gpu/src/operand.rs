//! The layout descriptor as a kernel's argument.

use crate::number::{Number, conjugate_if, load_if, number, real, real_part};
use anyblas_core::{Batch, ErrorKind, Fill, Layout, Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// Kernels index rows, columns and diagonals in 32 bits, with room to round up to whole tiles.
const MAX_SIDE: usize = 1 << 30;

const CONJUGATE: u32 = 1;
const MIRRORED: u32 = 2;
const HERMITIAN: u32 = 4;
const UNIT: u32 = 8;
/// In a [`Placed`] batch, says that the other bits are a table's address.
const TABLED: i64 = 2;

/// Refuses a matrix that kernels cannot index.
#[inline]
pub fn check_sides(matrix: &Matrix) -> Result {
    match matrix.layout.rows.max(matrix.layout.columns) {
        ..=MAX_SIDE => Ok(()),
        side => Err(ErrorKind::Unsupported.error(format_args!("a side of {side} is past a GPU's limit of 2^30"))),
    }
}

/// What a kernel knows of an operand when it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// The type of the elements.
    pub scalar: ScalarType,
    /// Whether the layout may be other than general. If not, the kernel tests no diagonal.
    pub structured: bool,
    /// Whether the strides may grow, as in packed storage.
    pub packed: bool,
}

impl Form {
    /// The least that describes `matrix`.
    pub fn of(matrix: &Matrix) -> Self {
        Self { scalar: matrix.scalar, structured: !matrix.layout.is_general(), packed: !matrix.layout.is_linear() }
    }

    /// That of general matrices alone.
    pub fn general(scalar: ScalarType) -> Self {
        Self { scalar, structured: false, packed: false }
    }

    /// The one that describes every layout.
    pub fn any(scalar: ScalarType) -> Self {
        Self { scalar, structured: true, packed: true }
    }

    /// A word for the name of a kernel.
    pub fn structure(self) -> &'static str {
        match (self.packed, self.structured) {
            (true, _) => "packed",
            (_, true) => "structured",
            _ => "general",
        }
    }
}

arguments! {
    /// A [`Matrix`], or a window onto one. Rows and columns count from the window's corner, and strides are in bytes.
    pub struct Operand {
        pub address: u64,
        /// The table of a batch's addresses, or 0.
        pub table: u64,
        pub batch_stride: i64,
        pub row_stride: i64,
        pub column_stride: i64,
        /// The step from the window's corner to the corner's mirror image.
        pub mirror: i64,
        pub row_growth: i32,
        pub column_growth: i32,
        pub rows: u32,
        pub columns: u32,
        /// The column less the row, on the matrix's main diagonal.
        pub main_diagonal: i32,
        /// The stored diagonals, counted from the main one.
        pub lowest: i32,
        pub highest: i32,
        flags: u32,
    }

    /// A general matrix without its shape, for tables whose size counts.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Placed {
        address: u64,
        /// The table of a batch's addresses, or else its stride, with [`TABLED`] and [`CONJUGATE`] in the low bits.
        batch: i64,
        row_stride: i32,
        column_stride: i32,
    }
}

impl Placed {
    /// Whether a matrix's strides are short enough.
    #[inline(always)]
    pub fn holds(matrix: &Matrix) -> bool {
        i32::try_from(matrix.layout.row_stride).is_ok() && i32::try_from(matrix.layout.column_stride).is_ok()
    }

    /// A matrix that it [holds](Self::holds). Strides stay in elements.
    #[inline(always)]
    pub fn new(matrix: &Matrix) -> Self {
        let Layout { row_stride, column_stride, conjugate, .. } = matrix.layout;
        let batch = match matrix.batch {
            Batch::Stride(stride) => (stride as i64) << 2,
            Batch::Table(table) => table as i64 | TABLED,
        };
        let (row_stride, column_stride) = (row_stride as i32, column_stride as i32);
        Self { address: matrix.address, batch: batch | i64::from(conjugate), row_stride, column_stride }
    }
}

#[cube]
impl Placed {
    pub fn with_shape(&self, rows: u32, columns: u32, #[comptime] scalar: ScalarType) -> Operand {
        let (size, tabled) = (comptime!(scalar.size() as i64), self.batch & TABLED != 0);
        Operand::general(
            self.address,
            (
                select(tabled, u64::cast_from(self.batch >> 2 << 2), 0u64),
                select(tabled, 0i64, (self.batch >> 2) * size),
            ),
            (i64::cast_from(self.row_stride) * size, i64::cast_from(self.column_stride) * size),
            (rows, columns),
            u32::cast_from(self.batch) & CONJUGATE,
        )
    }
}

impl Operand {
    /// The whole of a matrix.
    #[inline]
    pub fn new(matrix: &Matrix) -> Result<Self> {
        Self::window(matrix, 0..matrix.layout.rows, 0..matrix.layout.columns)
    }

    /// Some rows and columns of a matrix, whatever its structure. Only a linear layout has windows other than the whole.
    #[inline]
    pub fn window(matrix: &Matrix, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        let Layout { lowest, highest, fill, conjugate, unit, .. } = matrix.layout;
        check_sides(matrix)?;
        let size = matrix.scalar.size() as i64;
        let address = matrix.at(rows.start, columns.start);
        let mirrored = fill != Fill::Zero;
        let (table, batch_stride) = match matrix.batch {
            Batch::Stride(stride) => (0, stride as i64 * size),
            Batch::Table(table) => (table, 0),
        };
        let flags =
            [(conjugate, CONJUGATE), (mirrored, MIRRORED), (fill == Fill::ConjugateMirror, HERMITIAN), (unit, UNIT)];
        Ok(Self {
            address,
            table,
            batch_stride,
            row_stride: matrix.layout.row_stride as i64 * size,
            column_stride: matrix.layout.column_stride as i64 * size,
            mirror: if mirrored { matrix.at(columns.start, rows.start).wrapping_sub(address) as i64 } else { 0 },
            row_growth: matrix.layout.row_growth as i32 * size as i32,
            column_growth: matrix.layout.column_growth as i32 * size as i32,
            rows: rows.len() as u32,
            columns: columns.len() as u32,
            main_diagonal: rows.start as i32 - columns.start as i32,
            lowest: lowest as i32,
            highest: highest as i32,
            flags: flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag).sum(),
        })
    }

    /// The same batch without its first `members` matrices.
    pub fn skip(self, members: usize) -> Self {
        let table = if self.table == 0 { 0 } else { self.table + 8 * members as u64 };
        Self { address: self.address.wrapping_add_signed(members as i64 * self.batch_stride), table, ..self }
    }

    /// Whether one matrix serves the whole batch.
    pub fn is_shared(&self) -> bool {
        self.table == 0 && self.batch_stride == 0
    }
}

#[cube]
impl Operand {
    /// The address of the corner of one matrix of the batch, which the other methods take as `base`.
    pub fn member(&self, index: u32) -> u64 {
        let mut base = self.address + u64::cast_from(i64::cast_from(index) * self.batch_stride);
        if self.table != 0 {
            base += Pointer::<u64>::new(self.table).offset(i64::cast_from(index)).load();
        }
        base
    }

    /// This general matrix, or if `swap` is set another of its shape.
    pub fn or(&self, other: &Operand, swap: bool) -> Operand {
        Operand::general(
            select(swap, other.address, self.address),
            (select(swap, other.table, self.table), select(swap, other.batch_stride, self.batch_stride)),
            (select(swap, other.row_stride, self.row_stride), select(swap, other.column_stride, self.column_stride)),
            (self.rows, self.columns),
            select(swap, other.flags, self.flags),
        )
    }

    /// A general matrix. `batch` is its table and its stride.
    fn general(address: u64, batch: (u64, i64), strides: (i64, i64), shape: (u32, u32), flags: u32) -> Operand {
        Operand {
            address,
            table: batch.0,
            batch_stride: batch.1,
            row_stride: strides.0,
            column_stride: strides.1,
            mirror: 0i64,
            row_growth: 0i32,
            column_growth: 0i32,
            rows: shape.0,
            columns: shape.1,
            main_diagonal: 0i32,
            lowest: -i32::cast_from(shape.0),
            highest: i32::cast_from(shape.1),
            flags,
        }
    }

    /// A general matrix with this one's stored elements, or if `swap` is set with their mirror images.
    pub fn or_mirror(&self, swap: bool) -> Operand {
        Operand::general(
            self.address + select(swap, u64::cast_from(self.mirror), 0u64),
            (self.table, self.batch_stride),
            (select(swap, self.column_stride, self.row_stride), select(swap, self.row_stride, self.column_stride)),
            (self.rows, self.columns),
            self.flags ^ select(swap & self.is_hermitian(), CONJUGATE, 0u32),
        )
    }

    /// The address of a stored element.
    pub fn at(&self, base: u64, row: u32, column: u32, #[comptime] form: Form) -> u64 {
        let (i, j) = (i64::cast_from(row), i64::cast_from(column));
        let mut offset = i * self.row_stride + j * self.column_stride;
        if comptime!(form.packed) {
            offset +=
                (i64::cast_from(self.row_growth) * i * (i - 1) + i64::cast_from(self.column_growth) * j * (j - 1)) >> 1;
        }
        base + u64::cast_from(offset)
    }

    /// One row of a single matrix, in any storage.
    pub fn row(&self, row: u32) -> Line {
        let start = Line { start: self.address, stride: self.row_stride, growth: self.row_growth }.at(row);
        Line { start, stride: self.column_stride, growth: self.column_growth }
    }

    /// The start and end of the columns in which `rows` rows from `row` store elements, in a whole matrix. The sums are
    /// ordered so that none passes 2^31.
    pub fn stored_columns(&self, row: u32, rows: u32) -> (u32, u32) {
        let (row, columns) = (i32::cast_from(row), i32::cast_from(self.columns));
        let start = clamp(row + self.lowest, 0i32, columns);
        let end = row + min(self.highest + i32::cast_from(rows), columns - row);
        (u32::cast_from(start), u32::cast_from(max(start, end)))
    }

    /// Which diagonal an element is on, counted from the main one.
    pub fn diagonal(&self, row: u32, column: u32) -> i32 {
        i32::cast_from(column) - i32::cast_from(row) - self.main_diagonal
    }

    /// Whether neighbouring columns are no further apart in memory than neighbouring rows.
    pub fn is_along_columns(&self) -> bool {
        self.column_stride.abs() <= self.row_stride.abs()
    }

    /// Whether the elements are conjugated when read.
    pub fn is_conjugated(&self) -> bool {
        self.flags & CONJUGATE != 0
    }

    /// Whether the matrix is symmetric or Hermitian.
    pub fn is_mirrored(&self) -> bool {
        self.flags & MIRRORED != 0
    }

    /// Whether the matrix is Hermitian.
    pub fn is_hermitian(&self) -> bool {
        self.flags & HERMITIAN != 0
    }

    /// Whether the main diagonal is all ones, and not read.
    pub fn is_unit(&self) -> bool {
        self.flags & UNIT != 0
    }

    /// Whether every diagonal from `first` to `last` is stored.
    pub fn stores_diagonals(&self, first: i32, last: i32) -> bool {
        self.lowest <= first && last <= self.highest
    }

    /// Whether an element is inside the window and stored.
    pub fn stores(&self, row: u32, column: u32, #[comptime] form: Form) -> bool {
        let mut stored = row < self.rows && column < self.columns;
        if comptime!(form.structured) {
            let diagonal = self.diagonal(row, column);
            stored = stored && self.stores_diagonals(diagonal, diagonal);
        }
        stored
    }

    /// The rows and the columns from a place to the window's edges. Testing an offset against them takes no addition.
    pub fn room(&self, row: u32, column: u32) -> (i32, i32) {
        (i32::cast_from(self.rows) - i32::cast_from(row), i32::cast_from(self.columns) - i32::cast_from(column))
    }

    /// The start and end of the columns in which `rows` rows from `row` have elements that are not absent.
    pub fn columns_of(&self, row: u32, rows: u32) -> (u32, u32) {
        let width = max(self.highest, -self.lowest);
        let lowest = select(self.is_mirrored(), -width, self.lowest);
        let highest = select(self.is_mirrored(), width, self.highest);
        let on_diagonal = i64::cast_from(i32::cast_from(row) + self.main_diagonal);
        let columns = i64::cast_from(self.columns);
        let start = clamp(on_diagonal + i64::cast_from(lowest), 0i64, columns);
        let end = clamp(on_diagonal + i64::cast_from(highest) + i64::cast_from(rows), start, columns);
        (u32::cast_from(start), u32::cast_from(end))
    }

    /// The value of an element, with the structure resolved. One that is absent or outside the window is zero.
    pub fn read(&self, base: u64, row: u32, column: u32, #[comptime] form: Form) -> Number {
        if comptime!(form.structured) {
            let inside = row < self.rows && column < self.columns;
            let diagonal = self.diagonal(row, column);
            let stored = self.stores_diagonals(diagonal, diagonal);
            let mirrored = !stored && self.is_mirrored() && self.stores_diagonals(-diagonal, -diagonal);
            let one = diagonal == 0 && self.is_unit();
            let origin = select(mirrored, base + u64::cast_from(self.mirror), base);
            let address = self.at(origin, select(mirrored, column, row), select(mirrored, row, column), form);
            let mut value = load_if(inside && (stored || mirrored) && !one, address, 0i64, comptime!(form.scalar));
            value = conjugate_if(self.is_conjugated(), conjugate_if(mirrored && self.is_hermitian(), value));
            value = select(diagonal == 0 && self.is_hermitian(), real_part(value), value);
            select(inside && one, number(real(1.0f32), real(0.0f32)), value)
        } else {
            let (stored, address) = (self.stores(row, column, form), self.at(base, row, column, form));
            let value = load_if(stored, address, 0i64, comptime!(form.scalar));
            conjugate_if(self.is_conjugated(), value)
        }
    }
}

/// The addresses of a row or a vector. The first step is `stride` bytes, and each is `growth` longer than the last.
#[derive(CubeType)]
pub struct Line {
    pub start: u64,
    pub stride: i64,
    pub growth: i32,
}

#[cube]
impl Line {
    pub fn at(&self, index: u32) -> u64 {
        let mean = self.stride + i64::cast_from(self.growth >> 1) * i64::cast_from(i32::cast_from(index) - 1);
        self.start + u64::cast_from(index) * u64::cast_from(mean)
    }
}
