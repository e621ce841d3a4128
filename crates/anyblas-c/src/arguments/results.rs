//! The results of functions, such as `sdot` and `isamax`.

use super::{Found, Integer, Kind};
use crate::call::Call;
use crate::failure::{Label, Outcome};
use anyblas::{Address, ElementView, Extreme, Field, Result, Vector};

/// The place for an index that counts from 1, in the interface's integer.
pub struct Index {
    address: Address,
    wide: bool,
}

impl Index {
    #[inline(always)]
    pub fn find<T: Field>(self, call: Call, extreme: Extreme, x: Vector<T>) -> Result {
        let (Self { address, wide }, device) = (self, call.device);
        // SAFETY: the caller of the C symbol vouches for the place.
        unsafe {
            if call.device_pointers {
                return match wide {
                    true => device.find_into::<T, i64>(extreme, x, ElementView::from_raw(device.name(), address)),
                    false => device.find_into::<T, i32>(extreme, x, ElementView::from_raw(device.name(), address)),
                };
            }
            let index = if x.is_empty() { 0 } else { device.find(extreme, x)? + 1 };
            let place = std::ptr::with_exposed_provenance_mut::<i32>(address as usize);
            if wide { place.cast::<i64>().write(index as i64) } else { place.write(index as i32) }
        }
        Ok(())
    }
}

impl Kind for Index {
    type Passed = (Address, bool);
    type Checked = Self;

    #[inline(always)]
    unsafe fn check((address, wide): (Address, bool), label: Label, call: Call) -> Outcome<Self> {
        // SAFETY: nothing is read.
        unsafe { Found::<u8>::check(address, label, call) }.map(|_| Self { address, wide })
    }
}

/// The kind of a function's result. Fortran and CBLAS return the value that the handle API leaves at an address.
pub trait Returned: Kind {
    type Value<I: Integer>: Default;
    type Cblas;

    fn at<I: Integer>(place: *mut Self::Value<I>) -> Self::Passed;
    fn for_cblas<I: Integer>(value: Self::Value<I>) -> Self::Cblas;
}

impl<T: Field + Default> Returned for Found<T> {
    type Value<I: Integer> = T;
    type Cblas = T;

    #[inline(always)]
    fn at<I: Integer>(place: *mut T) -> Address {
        place.expose_provenance() as Address
    }

    #[inline(always)]
    fn for_cblas<I: Integer>(value: T) -> T {
        value
    }
}

impl Returned for Index {
    type Value<I: Integer> = I;
    type Cblas = usize;

    #[inline(always)]
    fn at<I: Integer>(place: *mut I) -> (Address, bool) {
        (place.expose_provenance() as Address, size_of::<I>() == size_of::<i64>())
    }

    #[inline(always)]
    fn for_cblas<I: Integer>(value: I) -> usize {
        (value.into() as usize).saturating_sub(1)
    }
}
