//! A view of evenly spaced elements.

use crate::ElementView;
use crate::memory::Region;
use crate::storage::{SURELY_IN_RANGE, check_axis};
use anyblas_core::{self as raw, Address, DeviceName, Result, Storable, ensure};
use std::marker::PhantomData;
use std::ops::Deref;

/// A vector in a device's memory. Use it as [`Vector`] or [`VectorMut`].
#[derive(Clone, Copy, Debug)]
pub struct VectorView<R> {
    raw: raw::Vector,
    pub(crate) owner: DeviceName,
    borrow: PhantomData<R>,
}

/// A readable vector.
pub type Vector<'a, T> = VectorView<&'a T>;
/// A writable vector.
pub type VectorMut<'a, T> = VectorView<&'a mut T>;

impl<T: Storable, R: Deref<Target = T>> VectorView<R> {
    #[inline(always)]
    pub(crate) fn wrap(raw: raw::Vector, owner: DeviceName) -> Self {
        Self { raw, owner, borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn whole(Region { owner, address, len }: Region) -> Self {
        Self::wrap(raw::Vector { address, scalar: T::TYPE, len, stride: 1, conjugate: false }, owner)
    }

    #[inline(always)]
    pub(crate) fn new(region: Region, offset: usize, len: usize, stride: isize) -> Result<Self> {
        let (axis, offset) = (check_axis(len, stride)?, offset as u128);
        let address = region.locate::<T>(offset + axis.first, offset + axis.span + u128::from(len > 0))?;
        Ok(Self::wrap(raw::Vector { address, scalar: T::TYPE, len, stride, conjugate: false }, region.owner))
    }

    /// A view of memory that anyblas did not allocate. `address` is that of the lowest element, as in BLAS.
    ///
    /// # Safety
    /// The terms of [`MatrixView::from_raw`](crate::MatrixView::from_raw).
    #[inline(always)]
    pub unsafe fn from_raw(owner: DeviceName, address: Address, len: usize, stride: isize) -> Result<Self> {
        // Most vectors are too short to pass any limit, and one comparison spares a tiny call the exact checks.
        if (len | stride as usize) < SURELY_IN_RANGE {
            return Ok(Self::wrap(raw::Vector { address, scalar: T::TYPE, len, stride, conjugate: false }, owner));
        }
        std::hint::cold_path();
        Self::new(Region::unbounded::<T>(owner, address), 0, len, stride)
    }

    /// The operand, with constants for what its type decides, so that a back end's dispatch folds away.
    #[inline(always)]
    pub(crate) fn raw(&self) -> raw::Vector {
        raw::Vector { scalar: T::TYPE, conjugate: T::TYPE.is_complex() && self.raw.conjugate, ..self.raw }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.raw.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.raw.len == 0
    }

    /// The memory of a vector with stride 1.
    #[inline(always)]
    pub(crate) fn region(&self) -> Region {
        Region { owner: self.owner, address: self.raw.address, len: self.raw.len }
    }

    /// The elements before `index`, and the rest.
    pub fn split(self, index: usize) -> Result<(Self, Self)> {
        let len = self.len();
        ensure!(index <= len, "split: the index {index} is past the length {len}");
        ensure!(self.raw.stride != 0 || len <= 1, "split: the halves of a vector with stride 0 would overlap");
        Ok((Self::wrap(self.raw.block(0..index), self.owner), Self::wrap(self.raw.block(index..len), self.owner)))
    }

    /// One element, as it is stored.
    pub fn element(self, index: usize) -> Result<ElementView<R>> {
        ensure!(index < self.len(), "element: the index {index} is not below the length {}", self.len());
        ensure!(!self.raw.conjugate, "element: the vector is conjugated, which a single element cannot be");
        // SAFETY: the element is one of this view's, and takes over its borrow.
        Ok(unsafe { ElementView::from_raw(self.owner, self.raw.block(index..index + 1).address) })
    }
}

impl<T: Storable> Vector<'_, T> {
    /// The complex conjugate, in the same memory.
    #[inline]
    pub fn conj(mut self) -> Self {
        self.raw.conjugate ^= T::TYPE.is_complex();
        self
    }
}

impl<T: Storable> VectorMut<'_, T> {
    /// A readable view of the same elements.
    #[inline]
    pub fn as_ref(&self) -> Vector<'_, T> {
        Vector::wrap(self.raw, self.owner)
    }

    /// A writable view of the same elements, which leaves this one usable afterwards.
    #[inline]
    pub fn as_mut(&mut self) -> VectorMut<'_, T> {
        VectorMut::wrap(self.raw, self.owner)
    }
}
