//! How Fortran, CBLAS and the handle API each pass an integer, a number or an address.

use super::Void;
use anyblas::{Address, c32, c64, f16};

/// An interface's integer: `i32` or `i64`.
pub trait Integer: Copy + Default + Into<i64> {}
impl Integer for i32 {}
impl Integer for i64 {}

/// How CBLAS passes α: a real number by value, and a complex one by address.
pub trait Number: 'static {
    type Cblas;
    fn locate(raw: &Self::Cblas) -> *const Self;
}

macro_rules! numbers {
    ($($number:ty: $cblas:ty = |$raw:ident| $address:expr;)+) => {$(
        impl Number for $number {
            type Cblas = $cblas;

            #[inline(always)]
            fn locate($raw: &$cblas) -> *const Self {
                $address
            }
        }
    )+};
}
numbers! {
    Void: *const Void = |address| *address;
    f16: f16 = |value| value;
    f32: f32 = |value| value;
    f64: f64 = |value| value;
    c32: *const c32 = |address| *address;
    c64: *const c64 = |address| *address;
}

/// One way to pass an argument. The type itself is the neutral form, which a routine's function takes.
pub trait Passed: Sized {
    type Fortran<I>;
    type Cblas<I>;
    type Handle<I>;

    /// # Safety
    /// An argument that is passed by reference can be read.
    unsafe fn from_fortran<I: Integer>(raw: Self::Fortran<I>) -> Self;
    /// The result may point at `raw`.
    fn from_cblas<I: Integer>(raw: &Self::Cblas<I>) -> Self;
    fn from_handle<I: Integer>(raw: Self::Handle<I>) -> Self;
}

impl Passed for i64 {
    type Fortran<I> = *const I;
    type Cblas<I> = I;
    type Handle<I> = I;

    #[inline(always)]
    unsafe fn from_fortran<I: Integer>(raw: *const I) -> Self {
        // SAFETY: the caller's terms.
        unsafe { raw.read() }.into()
    }

    #[inline(always)]
    fn from_cblas<I: Integer>(raw: &I) -> Self {
        (*raw).into()
    }

    #[inline(always)]
    fn from_handle<I: Integer>(raw: I) -> Self {
        raw.into()
    }
}

impl Passed for Address {
    type Fortran<I> = *const u8;
    type Cblas<I> = *const u8;
    type Handle<I> = *const u8;

    #[inline(always)]
    unsafe fn from_fortran<I: Integer>(raw: *const u8) -> Self {
        Self::from_handle::<I>(raw)
    }

    #[inline(always)]
    fn from_cblas<I: Integer>(raw: &*const u8) -> Self {
        Self::from_handle::<I>(*raw)
    }

    #[inline(always)]
    fn from_handle<I: Integer>(raw: *const u8) -> Self {
        raw.expose_provenance() as Address
    }
}
