//! The kinds of argument in the table of routines, and what makes each valid.

mod passing;
mod results;

pub use passing::{Integer, Number, Passed};
pub use results::{Index, Returned};

use crate::call::Call;
use crate::failure::{AtLeast, Label, Outcome};
use anyblas::{Address, AnyFactor, Field, Scalar};
use std::convert::Infallible;
use std::marker::PhantomData;

/// The real type that goes with `T`.
pub type Re<T> = <T as Scalar>::Real;

/// An element whose type another argument gives.
pub type Void = std::ffi::c_void;

/// A kind of argument.
pub trait Kind {
    /// The neutral form. It is [`Passed`], except for a result.
    type Passed;
    /// What the routine's body gets.
    type Checked;

    /// # Safety
    /// A factor that is not null can be read, in the memory that the call's pointer mode names.
    unsafe fn check(passed: Self::Passed, label: Label, call: Call) -> Outcome<Self::Checked>;

    /// Whether a tiny call would pass this. Checks of range fold away in code that knows it.
    #[inline(always)]
    fn is_tiny(_: &Self::Passed) -> bool {
        true
    }
}

/// The longest side or vector of a tiny call. Past it, the cost of a call hardly shows beside the work.
const TINY: i64 = 2048;

/// A side of a matrix or a count of diagonals, which must not be negative.
pub struct Size;

impl Kind for Size {
    type Passed = i64;
    type Checked = usize;

    #[inline(always)]
    unsafe fn check(value: i64, label: Label, _: Call) -> Outcome<usize> {
        usize::try_from(value).map_err(|_| label.refuse(value, AtLeast(0)))
    }

    #[inline(always)]
    fn is_tiny(value: &i64) -> bool {
        (1..=TINY).contains(value)
    }
}

/// The length of a level 1 vector, where a negative one means 0.
pub struct Length;

impl Kind for Length {
    type Passed = i64;
    type Checked = usize;

    #[inline(always)]
    unsafe fn check(value: i64, _: Label, _: Call) -> Outcome<usize> {
        Ok(value.max(0) as usize)
    }

    #[inline(always)]
    fn is_tiny(value: &i64) -> bool {
        (1..=TINY).contains(value)
    }
}

/// An increment or a leading dimension. It is checked when its view is made.
#[derive(Clone, Copy)]
pub struct Step {
    pub value: isize,
    pub label: Label,
}

impl Kind for Step {
    type Passed = i64;
    type Checked = Self;

    #[inline(always)]
    unsafe fn check(value: i64, label: Label, _: Call) -> Outcome<Self> {
        Ok(Self { value: value as isize, label })
    }

    #[inline(always)]
    fn is_tiny(value: &i64) -> bool {
        (1..=TINY * TINY).contains(value)
    }
}

/// The step between the members of a batch, which is a `long long` in the handle API.
pub struct Stride(i64);

impl Passed for Stride {
    type Fortran<I> = Infallible;
    type Cblas<I> = I;
    type Handle<I> = i64;

    unsafe fn from_fortran<I: Integer>(raw: Infallible) -> Self {
        match raw {}
    }

    fn from_cblas<I: Integer>(raw: &I) -> Self {
        Self((*raw).into())
    }

    fn from_handle<I: Integer>(raw: i64) -> Self {
        Self(raw)
    }
}

impl Kind for Stride {
    type Passed = Self;
    type Checked = Step;

    unsafe fn check(Self(value): Self, label: Label, _: Call) -> Outcome<Step> {
        Ok(Step { value: value as isize, label })
    }

    fn is_tiny(_: &Self) -> bool {
        false
    }
}

/// The address of a vector or a matrix, as the reference `R` that its view stands for.
pub struct Operand<R> {
    pub address: Address,
    pub label: Label,
    access: PhantomData<R>,
}

pub type In<T> = Operand<&'static T>;
pub type Out<T> = Operand<&'static mut T>;
/// Tables of addresses, in the device's memory. Only the headers tell them apart.
pub type InTable<T> = In<T>;
pub type OutTable<T> = In<T>;

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<R> Operand<R> {
    #[inline(always)]
    pub fn required(self) -> Outcome<Self> {
        if self.address == 0 { Err(self.label.refuse("null", "an address")) } else { Ok(self) }
    }

    /// The same address, whatever lies there.
    pub fn untyped(self) -> In<()> {
        Operand { address: self.address, label: self.label, access: PhantomData }
    }

    /// What lies some bytes further on.
    #[inline(always)]
    pub fn after(self, bytes: usize) -> Self {
        Self { address: self.address.wrapping_add(bytes as Address), ..self }
    }
}

impl<R> Kind for Operand<R> {
    type Passed = Address;
    type Checked = Self;

    #[inline(always)]
    unsafe fn check(address: Address, label: Label, _: Call) -> Outcome<Self> {
        Ok(Self { address, label, access: PhantomData })
    }
}

/// Like an [`Operand`], for the few numbers that the pointer mode places: results and the parameters of rotations.
pub struct Placed<R>(PhantomData<R>);

pub type Given<T> = Placed<&'static T>;
pub type Found<T> = Placed<&'static mut T>;

impl<T, R: std::ops::Deref<Target = T>> Kind for Placed<R> {
    type Passed = Address;
    type Checked = Operand<R>;

    #[inline(always)]
    unsafe fn check(address: Address, label: Label, _: Call) -> Outcome<Operand<R>> {
        Operand { address, label, access: PhantomData }.required()
    }
}

/// α or β.
pub struct Factor<T>(*const T);

impl<T: Number> Passed for Factor<T> {
    type Fortran<I> = *const T;
    type Cblas<I> = T::Cblas;
    type Handle<I> = *const T;

    #[inline(always)]
    unsafe fn from_fortran<I: Integer>(raw: *const T) -> Self {
        Self(raw)
    }

    #[inline(always)]
    fn from_cblas<I: Integer>(raw: &T::Cblas) -> Self {
        Self(T::locate(raw))
    }

    #[inline(always)]
    fn from_handle<I: Integer>(raw: *const T) -> Self {
        Self(raw)
    }
}

impl<T: Field> Kind for Factor<T> {
    type Passed = Self;
    type Checked = AnyFactor<'static, T>;

    #[inline(always)]
    unsafe fn check(Self(pointer): Self, label: Label, call: Call) -> Outcome<Self::Checked> {
        // SAFETY: the caller's terms.
        unsafe { Ok(call.factor(Unread::check(Self(pointer), label, call)?.address)) }
    }

    #[inline(always)]
    fn is_tiny(Self(pointer): &Self) -> bool {
        !pointer.is_null()
    }
}

/// A number that is passed like a factor but used like a [`Given`].
pub struct Unread<T>(PhantomData<T>);

impl<T: 'static> Kind for Unread<T> {
    type Passed = Factor<T>;
    type Checked = In<T>;

    #[inline(always)]
    unsafe fn check(Factor(pointer): Factor<T>, label: Label, call: Call) -> Outcome<In<T>> {
        // SAFETY: nothing is read.
        unsafe { Given::<T>::check(pointer.expose_provenance() as Address, label, call) }
    }
}

/// The five parameters of `rotm`, each used like a factor.
pub struct Rotation<T>(PhantomData<T>);

impl<T: Field> Kind for Rotation<T> {
    type Passed = Address;
    type Checked = [AnyFactor<'static, T>; 5];

    #[inline(always)]
    unsafe fn check(address: Address, label: Label, call: Call) -> Outcome<Self::Checked> {
        let first = std::ptr::with_exposed_provenance::<T>(address as usize);
        // SAFETY: the caller's terms.
        let parameter = |index| unsafe { Factor::check(Factor(first.wrapping_add(index)), label, call) };
        Ok([parameter(0)?, parameter(1)?, parameter(2)?, parameter(3)?, parameter(4)?])
    }
}

/// An array on the host with an argument of kind `K` for each group.
pub struct Each<K: Kind> {
    array: Array<K::Passed>,
    label: Label,
    call: Call,
}

/// An array, with the way to read an element in its interface.
pub struct Array<P> {
    first: *const u8,
    read: unsafe fn(*const u8, usize) -> P,
}

impl<P: Passed> Passed for Array<P> {
    type Fortran<I> = Infallible;
    type Cblas<I> = *const u8;
    type Handle<I> = *const u8;

    unsafe fn from_fortran<I: Integer>(raw: Infallible) -> Self {
        match raw {}
    }

    fn from_cblas<I: Integer>(&first: &*const u8) -> Self {
        // SAFETY: `read` is unsafe on the term that the element is there.
        Self { first, read: |first, index| P::from_cblas::<I>(unsafe { &*first.cast::<P::Cblas<I>>().add(index) }) }
    }

    fn from_handle<I: Integer>(first: *const u8) -> Self {
        // SAFETY: likewise.
        let read =
            |first: *const u8, index| P::from_handle::<I>(unsafe { first.cast::<P::Handle<I>>().add(index).read() });
        Self { first, read }
    }
}

impl<K: Kind> Kind for Each<K> {
    type Passed = Array<K::Passed>;
    type Checked = Self;

    unsafe fn check(array: Self::Passed, label: Label, call: Call) -> Outcome<Self> {
        Ok(Self { array, label, call })
    }

    fn is_tiny(_: &Self::Passed) -> bool {
        false
    }
}

impl<K: Kind> Each<K> {
    /// The argument of a group that the caller of the C symbol counted.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Outcome<K::Checked> {
        let Array { first, read } = self.array;
        if first.is_null() {
            return Err(self.label.refuse("null", "an address"));
        }
        // SAFETY: that caller vouches for the array.
        unsafe { K::check(read(first, index), self.label, self.call) }
    }
}
