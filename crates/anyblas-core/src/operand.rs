//! The arguments of a primitive: raw addresses with a type and a layout. They own nothing and check nothing.

use crate::{Layout, ScalarType, c64};
use std::ops::Range;

/// A byte address in a device's memory. On the CPU it is a pointer whose provenance was exposed.
pub type Address = u64;

#[inline]
fn advance(address: Address, elements: isize, scalar: ScalarType) -> Address {
    address.wrapping_add_signed(elements as i64 * scalar.size() as i64)
}

/// α or β. A kernel reads one that is on the device, so the kernel applies the rules for 0 and 1.
///
/// Except in [`Map::Scale`](crate::primitives::Map::Scale), a factor with no imaginary part scales each part of a
/// complex number, so that it cannot turn an infinity into NaN.
///
/// Every variant sets every byte. The compiler may test a value ahead of the tag, and valgrind would report padding there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u64)]
pub enum Factor {
    /// A value that the type of the sums holds exactly.
    Host(c64),
    /// A value in the device's memory.
    Device(Resident),
    /// 0 if a value in the device's memory is 0, else 1.
    NonZero(Resident),
}

/// A [`Factor`]'s value in the device's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resident {
    /// Where it is.
    pub address: Address,
    /// The type of the sums, or that type's real part.
    pub scalar: ScalarType,
    /// Whether it is conjugated when read.
    pub conjugate: bool,
    filler: [u8; 6],
}

const _: () = assert!(size_of::<Resident>() == size_of::<c64>());

impl Resident {
    /// The value as it is stored.
    #[inline(always)]
    pub fn new(address: Address, scalar: ScalarType) -> Self {
        Self { address, scalar, conjugate: false, filler: [0; 6] }
    }
}

impl Factor {
    /// Zero, on the host.
    pub const ZERO: Self = Self::Host(c64::new(0.0, 0.0));
    /// One, on the host.
    pub const ONE: Self = Self::Host(c64::new(1.0, 0.0));
    /// Minus one, on the host.
    pub const MINUS_ONE: Self = Self::Host(c64::new(-1.0, 0.0));

    /// Whether this is a real `value` on the host. Unlike `==`, it is always inlined.
    #[inline(always)]
    pub fn is(self, value: f64) -> bool {
        matches!(self, Self::Host(host) if host.re == value && host.im == 0.0)
    }

    /// The complex conjugate.
    #[inline(always)]
    pub fn conj(self) -> Self {
        match self {
            Self::Host(value) => Self::Host(value.conj()),
            Self::Device(value) => Self::Device(Resident { conjugate: !value.conjugate, ..value }),
            Self::NonZero(_) => self,
        }
    }
}

/// Evenly spaced elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    /// Where element 0 is. With a negative stride that is the highest address.
    pub address: Address,
    /// The type of the elements.
    pub scalar: ScalarType,
    /// The number of elements.
    pub len: usize,
    /// The step between elements, in elements.
    pub stride: isize,
    /// Whether every element is conjugated when read. Never set on an output or on a real type.
    pub conjugate: bool,
}

impl Vector {
    /// Some of the elements.
    #[inline]
    pub fn block(&self, range: Range<usize>) -> Self {
        let address = advance(self.address, range.start as isize * self.stride, self.scalar);
        Self { address, len: range.len(), ..*self }
    }

    /// The elements in reverse order.
    #[inline]
    pub fn reverse(&self) -> Self {
        let address = advance(self.address, self.len.saturating_sub(1) as isize * self.stride, self.scalar);
        Self { address, stride: -self.stride, ..*self }
    }

    /// The same elements as a matrix of one column.
    #[inline]
    pub fn as_column(&self) -> Matrix {
        let layout = Layout { conjugate: self.conjugate, ..Layout::strided(self.len, 1, self.stride, 0) };
        Matrix::new(self.address, self.scalar, layout)
    }
}

/// Where the matrices of a batch are. They share a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Batch {
    /// Each is this many elements after the one before. With 0, one matrix serves the whole batch.
    Stride(isize),
    /// The device holds a table of addresses here, one a matrix. The operand's own address is added to each, wrapping.
    Table(Address),
}

/// A matrix, or a batch of them. The job says how many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// Where element (0, 0) is.
    pub address: Address,
    /// The type of the elements.
    pub scalar: ScalarType,
    /// How the elements are stored.
    pub layout: Layout,
    /// Where the other matrices of a batch are.
    pub batch: Batch,
}

impl Matrix {
    /// One matrix.
    #[inline(always)]
    pub fn new(address: Address, scalar: ScalarType, layout: Layout) -> Self {
        Self { address, scalar, layout, batch: Batch::Stride(0) }
    }

    /// A dense copy of a batch, at `address` and with elements of type `scalar`.
    #[inline]
    pub fn dense_at(&self, address: Address, scalar: ScalarType) -> Self {
        let layout = Layout { unit: false, conjugate: false, ..self.layout.dense() };
        let stride = if self.batch == Batch::Stride(0) { 0 } else { layout.rows * layout.columns };
        Self { address, scalar, layout, batch: Batch::Stride(stride as isize) }
    }

    /// The address of element (`row`, `column`).
    #[inline]
    pub fn at(&self, row: usize, column: usize) -> Address {
        advance(self.address, self.layout.offset(row, column), self.scalar)
    }

    /// The transpose, in the same memory.
    #[inline(always)]
    pub fn transpose(&self) -> Self {
        Self { layout: self.layout.transpose(), ..*self }
    }

    /// The complex conjugate, in the same memory.
    #[inline(always)]
    pub fn conj(&self) -> Self {
        let conjugate = self.scalar.is_complex() && !self.layout.conjugate;
        Self { layout: Layout { conjugate, ..self.layout }, ..*self }
    }

    /// A block, on the terms of [`Layout::block`].
    #[inline]
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { address: self.at(rows.start, columns.start), layout: self.layout.block(rows, columns), ..*self }
    }

    /// One column of a general matrix.
    #[inline]
    pub fn column(&self, column: usize) -> Vector {
        let Layout { rows: len, row_stride: stride, conjugate, .. } = self.layout;
        Vector { address: self.at(0, column), scalar: self.scalar, len, stride, conjugate }
    }

    /// A square matrix that is not empty, with its rows and its columns in reverse order.
    #[inline]
    pub fn reverse(&self) -> Self {
        let last = self.layout.rows - 1;
        Self { address: self.at(last, last), layout: self.layout.reverse(), ..*self }
    }

    /// A general matrix that is not empty, with its rows in reverse order.
    #[inline]
    pub fn reverse_rows(&self) -> Self {
        let layout = Layout { row_stride: -self.layout.row_stride, ..self.layout };
        Self { address: self.at(self.layout.rows - 1, 0), layout, ..*self }
    }
}
