//! α and β: a value on the host, or an element that stays on the device.

use crate::Element;
use anyblas_core::{self as raw, DeviceName, Field, Resident, Storable, c32, c64};
use std::marker::PhantomData;

mod sealed {
    pub trait Sealed<S> {
        /// The operand, and the device whose memory holds it, if any.
        fn parts(self) -> (super::raw::Factor, Option<super::DeviceName>);
    }
}

/// Something that can multiply sums of type `S`: an `S`, a real number if `S` is complex, or an [`Element`] of either.
///
/// The device reads an element when it reaches the operation, so a result can feed the next call without a wait.
pub trait Factor<S>: sealed::Sealed<S> + Copy {}

impl<S, F: sealed::Sealed<S> + Copy> Factor<S> for F {}

impl<S: Storable<Sum = S>> sealed::Sealed<S> for S {
    #[inline(always)]
    fn parts(self) -> (raw::Factor, Option<DeviceName>) {
        (raw::Factor::Host(self.value()), None)
    }
}

impl<S: Storable<Sum = S>> sealed::Sealed<S> for Element<'_, S> {
    #[inline(always)]
    fn parts(self) -> (raw::Factor, Option<DeviceName>) {
        (raw::Factor::Device(Resident::new(self.address, S::TYPE)), Some(self.owner))
    }
}

macro_rules! real_factor {
    ($($factor:ty: $real:ty => $complex:ty),+) => {$(
        impl sealed::Sealed<$complex> for $factor {
            #[inline(always)]
            fn parts(self) -> (raw::Factor, Option<DeviceName>) {
                sealed::Sealed::<$real>::parts(self)
            }
        }
    )+};
}
real_factor!(f32: f32 => c32, f64: f64 => c64, Element<'_, f32>: f32 => c32, Element<'_, f64>: f64 => c64);

/// Any [`Factor`] of sums of type `S`, for callers that learn only at run time whether it is a value or an element.
#[derive(Clone, Copy, Debug)]
pub struct AnyFactor<'a, S> {
    factor: raw::Factor,
    /// It counts only for an element. An `Option` would leave bytes unset, which the compiler may test before the tag.
    owner: DeviceName,
    borrow: PhantomData<&'a S>,
}

impl<'a, S> AnyFactor<'a, S> {
    /// The same factor.
    #[inline(always)]
    pub fn new(factor: impl Factor<S> + 'a) -> Self {
        let (factor, owner) = factor.parts();
        Self { factor, owner: owner.unwrap_or(DeviceName::CPU), borrow: PhantomData }
    }

    /// Whether this is a zero on the host, so that what it multiplies is surely not read.
    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.factor.is(0.0)
    }

    /// A real factor, for the sums of any type with such parts.
    #[inline(always)]
    pub fn as_complex<T: Field<Real = S>>(self) -> AnyFactor<'a, T> {
        AnyFactor { factor: self.factor, owner: self.owner, borrow: PhantomData }
    }
}

impl<S> sealed::Sealed<S> for AnyFactor<'_, S> {
    #[inline(always)]
    fn parts(self) -> (raw::Factor, Option<DeviceName>) {
        (self.factor, (!matches!(self.factor, raw::Factor::Host(_))).then_some(self.owner))
    }
}
