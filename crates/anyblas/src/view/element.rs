//! A view of one element: a factor or a result that stays on the device.

use crate::memory::Region;
use anyblas_core::{Address, DeviceName, Result};
use std::marker::PhantomData;
use std::ops::Deref;

/// One element in a device's memory. Use it as [`Element`] or [`ElementMut`].
#[derive(Clone, Copy, Debug)]
pub struct ElementView<R> {
    pub(crate) address: Address,
    pub(crate) owner: DeviceName,
    borrow: PhantomData<R>,
}

/// A readable element.
pub type Element<'a, T> = ElementView<&'a T>;
/// A writable element.
pub type ElementMut<'a, T> = ElementView<&'a mut T>;

impl<T, R: Deref<Target = T>> ElementView<R> {
    #[inline]
    pub(crate) fn new(region: Region, index: usize) -> Result<Self> {
        let address = region.locate::<T>(index as u128, index as u128 + 1)?;
        Ok(Self { address, owner: region.owner, borrow: PhantomData })
    }

    /// A view of memory that anyblas did not allocate.
    ///
    /// # Safety
    /// The terms of [`MatrixView::from_raw`](crate::MatrixView::from_raw).
    #[inline]
    pub unsafe fn from_raw(owner: DeviceName, address: Address) -> Self {
        Self { address, owner, borrow: PhantomData }
    }
}
