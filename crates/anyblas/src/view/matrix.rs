//! A view of a matrix or of a batch of matrices, with its structure.

use crate::memory::Region;
use crate::{Storage, Triangle, VectorView};
use anyblas_core::{self as raw, Address, Batch, DeviceName, ErrorKind, Fill, Layout, Result, Storable, ensure};
use std::marker::PhantomData;
use std::ops::{Deref, Range};

/// A matrix in a device's memory. Use it as [`Matrix`] or [`MatrixMut`].
///
/// The methods that give it a structure cannot fail. An operation refuses a structure that makes no sense, such as a
/// triangle that is not square, and names the argument.
#[derive(Clone, Copy, Debug)]
pub struct MatrixView<R> {
    raw: raw::Matrix,
    count: usize,
    /// Whether a triangle was asked for, which a band with nothing on one side is not.
    pub(crate) triangular: bool,
    /// See [`Self::is_plain`] and [`Self::is_simple`]. A tiny call has no time to work them out from the other fields.
    plain: bool,
    simple: bool,
    pub(crate) owner: DeviceName,
    borrow: PhantomData<R>,
}

/// A readable matrix.
pub type Matrix<'a, T> = MatrixView<&'a T>;
/// A writable matrix.
pub type MatrixMut<'a, T> = MatrixView<&'a mut T>;

impl<T: Storable, R: Deref<Target = T>> MatrixView<R> {
    #[inline(always)]
    pub(crate) fn new(region: Region, storage: Storage) -> Result<Self> {
        let place = storage.place()?;
        let address = region.locate::<T>(place.first, place.end)?;
        let batch = Batch::Stride(storage.batch_stride);
        let raw = raw::Matrix { address, scalar: T::TYPE, layout: place.layout, batch };
        let plain = storage.is_strided() || place.layout.is_general();
        let (count, owner) = (storage.count, region.owner);
        let simple = plain && count == 1 && owner == DeviceName::CPU;
        Ok(Self { raw, count, triangular: false, plain, simple, owner, borrow: PhantomData })
    }

    /// A view of memory that anyblas did not allocate, such as a C array or a PyTorch tensor.
    ///
    /// # Safety
    /// Every element that the view stores is in the memory of `owner` and is aligned like its parts. It stays there,
    /// and is written by nothing else, until the work that uses the view has ended. The elements of a writable view
    /// are distinct, and are used by nothing else meanwhile.
    #[inline(always)]
    pub unsafe fn from_raw(owner: DeviceName, address: Address, storage: Storage) -> Result<Self> {
        Self::new(Region::unbounded::<T>(owner, address), storage)
    }

    /// A batch of `count` matrices whose addresses stand in a table at `table`, in the memory of `owner`.
    ///
    /// # Safety
    /// The terms of [`Self::from_raw`], for the table and for the matrices taken together. So in a writable view no two
    /// matrices share an element. Nothing checks that, and threads or blocks write the matrices at the same time.
    #[inline(always)]
    pub unsafe fn from_table(owner: DeviceName, table: Address, count: usize, storage: Storage) -> Result<Self> {
        let mut view = Self::new(Region::unbounded::<T>(owner, 0), storage.batch(count, 0))?;
        (view.raw.batch, view.simple) = (Batch::Table(table), false);
        Ok(view)
    }

    /// The operand, with constants for what its type decides, so that a back end's dispatch folds away.
    #[inline(always)]
    pub(crate) fn raw(&self) -> raw::Matrix {
        let layout = Layout { conjugate: T::TYPE.is_complex() && self.raw.layout.conjugate, ..self.raw.layout };
        raw::Matrix { scalar: T::TYPE, layout, ..self.raw }
    }

    #[inline(always)]
    fn with<S>(&self, raw: raw::Matrix) -> MatrixView<S> {
        let Self { count, triangular, plain, simple, owner, .. } = *self;
        MatrixView { raw, count, triangular, plain, simple, owner, borrow: PhantomData }
    }

    #[inline(always)]
    fn structured(self) -> Self {
        Self { plain: false, simple: false, ..self }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.raw.layout.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.raw.layout.columns
    }

    /// The number of matrices in the batch: 1 for a single matrix.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The transpose, in the same memory.
    #[inline(always)]
    pub fn transpose(self) -> Self {
        self.with(self.raw.transpose())
    }

    /// One triangle. The other is neither read nor written, and counts as zero unless the matrix is made symmetric or
    /// Hermitian.
    #[inline(always)]
    pub fn triangle(mut self, triangle: Triangle) -> Self {
        match triangle {
            Triangle::Lower => self.raw.layout.highest = 0,
            Triangle::Upper => self.raw.layout.lowest = 0,
        }
        Self { triangular: true, ..self.structured() }
    }

    /// The lower [`triangle`](Self::triangle).
    #[inline(always)]
    pub fn lower(self) -> Self {
        self.triangle(Triangle::Lower)
    }

    /// The upper [`triangle`](Self::triangle).
    #[inline(always)]
    pub fn upper(self) -> Self {
        self.triangle(Triangle::Upper)
    }

    /// The symmetric matrix of which this triangle is one half.
    #[inline(always)]
    pub fn symmetric(mut self) -> Self {
        self.raw.layout.fill = Fill::Mirror;
        self.structured()
    }

    /// The Hermitian matrix of which this triangle is one half. The imaginary parts of its diagonal are not read.
    #[inline(always)]
    pub fn hermitian(mut self) -> Self {
        self.raw.layout.fill = if T::TYPE.is_complex() { Fill::ConjugateMirror } else { Fill::Mirror };
        self.structured()
    }

    /// Whether the matrix is in full storage and has been given no structure.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.plain
    }

    /// Whether this is known to be one plain matrix in the host's memory.
    #[inline(always)]
    pub(crate) fn is_simple(&self) -> bool {
        self.simple
    }

    /// The same [simple](Self::is_simple) matrix, with constants for all that this implies.
    #[inline(always)]
    pub(crate) fn simple(self) -> Self {
        let raw =
            raw::Matrix::new(self.raw.address, T::TYPE, self.raw().layout.restated([self.rows(), self.columns()]));
        Self {
            raw,
            count: 1,
            triangular: false,
            plain: true,
            simple: true,
            owner: DeviceName::CPU,
            borrow: PhantomData,
        }
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        ensure!(
            self.is_plain(),
            "only a full matrix with no structure can be cut: take the block first, then its triangle"
        );
        let inside = |range: &Range<usize>, len| range.start <= range.end && range.end <= len;
        ensure!(
            inside(&rows, self.rows()) && inside(&columns, self.columns()),
            "rows {rows:?} and columns {columns:?} are not inside a {} x {} matrix",
            self.rows(),
            self.columns()
        );
        Ok(self.with(self.raw.block(rows, columns)))
    }

    /// Some rows and columns of a full matrix with no structure.
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        self.part(rows, columns)
    }

    /// The rows before `row`, and the rest. The halves of a writable matrix can be used in one call.
    pub fn split_rows(self, row: usize) -> Result<(Self, Self)> {
        Ok((self.part(0..row, 0..self.columns())?, self.part(row..self.rows(), 0..self.columns())?))
    }

    /// The columns before `column`, and the rest. The halves of a writable matrix can be used in one call.
    pub fn split_columns(self, column: usize) -> Result<(Self, Self)> {
        Ok((self.part(0..self.rows(), 0..column)?, self.part(0..self.rows(), column..self.columns())?))
    }

    /// Whether this is one matrix at a known address.
    #[inline(always)]
    pub(crate) fn is_single(&self) -> bool {
        self.count == 1 && self.raw.batch == Batch::Stride(0)
    }

    /// One matrix of a strided batch.
    pub fn member(mut self, index: usize) -> Result<Self> {
        let count = self.count;
        ensure!(index < count, "member: the index {index} is not below the batch's {count} matrices");
        let Batch::Stride(stride) = self.raw.batch else {
            return Err(ErrorKind::Invalid.error("member: the batch's addresses are in a table"));
        };
        self.raw.address = self.raw.address.wrapping_add_signed(index as i64 * stride as i64 * size_of::<T>() as i64);
        (self.raw.batch, self.count) = (Batch::Stride(0), 1);
        Ok(self)
    }

    /// One column of a full matrix with no structure.
    pub fn column(self, column: usize) -> Result<VectorView<R>> {
        ensure!(self.is_single(), "a column cannot be taken from a batch");
        let block = self.part(0..self.rows(), column..column.saturating_add(1))?;
        Ok(VectorView::wrap(block.raw.column(0), self.owner))
    }

    /// One row of a full matrix with no structure.
    pub fn row(self, row: usize) -> Result<VectorView<R>> {
        self.part(row..row.saturating_add(1), 0..self.columns())?.transpose().column(0)
    }
}

impl<T: Storable> Matrix<'_, T> {
    /// The complex conjugate, in the same memory.
    #[inline(always)]
    pub fn conj(self) -> Self {
        self.with(self.raw().conj())
    }

    /// The conjugate transpose, in the same memory.
    #[inline(always)]
    pub fn adjoint(self) -> Self {
        self.transpose().conj()
    }

    /// This triangle with ones on its diagonal, which is then not read.
    #[inline(always)]
    pub fn unit(mut self) -> Self {
        self.raw.layout.unit = true;
        self.structured()
    }
}

impl<T: Storable> MatrixMut<'_, T> {
    /// A readable view of the same elements.
    #[inline]
    pub fn as_ref(&self) -> Matrix<'_, T> {
        self.with(self.raw)
    }

    /// A writable view of the same elements, which leaves this one usable afterwards.
    #[inline]
    pub fn as_mut(&mut self) -> MatrixMut<'_, T> {
        self.with(self.raw)
    }
}
