//! The options that choose a triangle, a diagonal, a side or a transpose, with their spelling in each interface.

use crate::arguments::{Integer, Kind, Passed};
use crate::call::Call;
use crate::failure::{Label, Outcome};
use anyblas::{Field, Matrix, Triangle};
use std::ffi::c_int;
use std::marker::PhantomData;

pub trait Choice: Copy + 'static {
    /// Each value with its Fortran letter, its CBLAS number and its number in the handle API.
    const SPELLINGS: &[(Self, u8, c_int, c_int)];
    const EXPECTED: &str;
}

/// A [`Choice`] as it was passed, which may be none of them.
pub struct Chosen<C>(Option<C>);

impl<C: Choice> Chosen<C> {
    #[inline(always)]
    fn find(matches: impl Fn(&(C, u8, c_int, c_int)) -> bool) -> Self {
        Self(C::SPELLINGS.iter().find(|spelling| matches(spelling)).map(|spelling| spelling.0))
    }
}

impl<C: Choice> Passed for Chosen<C> {
    type Fortran<I> = *const u8;
    type Cblas<I> = c_int;
    type Handle<I> = c_int;

    /// Reads only the first character, since C callers often leave out the length that gfortran appends.
    #[inline(always)]
    unsafe fn from_fortran<I: Integer>(raw: *const u8) -> Self {
        // SAFETY: the caller's terms.
        let letter = unsafe { raw.read() } & !(b'a' - b'A');
        Self::find(|spelling| spelling.1 == letter)
    }

    #[inline(always)]
    fn from_cblas<I: Integer>(raw: &c_int) -> Self {
        Self::find(|spelling| spelling.2 == *raw)
    }

    #[inline(always)]
    fn from_handle<I: Integer>(raw: c_int) -> Self {
        Self::find(|spelling| spelling.3 == raw)
    }
}

impl<C: Choice> Kind for C {
    type Passed = Chosen<C>;
    type Checked = C;

    #[inline(always)]
    unsafe fn check(Chosen(choice): Chosen<C>, label: Label, _: Call) -> Outcome<C> {
        choice.ok_or_else(|| label.refuse("an unknown option", C::EXPECTED))
    }
}

pub type Uplo = Triangle;

impl Choice for Uplo {
    const SPELLINGS: &[(Self, u8, c_int, c_int)] = &[(Self::Upper, b'U', 121, 1), (Self::Lower, b'L', 122, 0)];
    const EXPECTED: &str = "upper or lower";
}

#[derive(Clone, Copy, PartialEq)]
pub enum Diag {
    NonUnit,
    Unit,
}

impl Choice for Diag {
    const SPELLINGS: &[(Self, u8, c_int, c_int)] = &[(Self::NonUnit, b'N', 131, 0), (Self::Unit, b'U', 132, 1)];
    const EXPECTED: &str = "non-unit or unit";
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Choice for Side {
    const SPELLINGS: &[(Self, u8, c_int, c_int)] = &[(Self::Left, b'L', 141, 0), (Self::Right, b'R', 142, 1)];
    const EXPECTED: &str = "left or right";
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Plain,
    Transpose,
    Adjoint,
}

impl Choice for Op {
    const SPELLINGS: &[(Self, u8, c_int, c_int)] =
        &[(Self::Plain, b'N', 111, 0), (Self::Transpose, b'T', 112, 1), (Self::Adjoint, b'C', 113, 2)];
    const EXPECTED: &str = "N, T or C";
}

/// The [`Op`] of a rank-k update. A complex symmetric one cannot conjugate, and a Hermitian one must.
pub struct UpdateOp<T, const HERMITIAN: bool>(PhantomData<T>);

pub type SymmetricOp<T> = UpdateOp<T, false>;
pub type HermitianOp<T> = UpdateOp<T, true>;

impl<T: Field, const HERMITIAN: bool> Kind for UpdateOp<T, HERMITIAN> {
    type Passed = Chosen<Op>;
    type Checked = Op;

    #[inline(always)]
    unsafe fn check(chosen: Chosen<Op>, label: Label, call: Call) -> Outcome<Op> {
        // SAFETY: nothing is read.
        match unsafe { Op::check(chosen, label, call) }? {
            Op::Transpose if HERMITIAN => Err(label.refuse("T", "N or C")),
            Op::Adjoint if !HERMITIAN && T::TYPE.is_complex() => Err(label.refuse("C", "N or T")),
            op => Ok(op),
        }
    }
}

impl Op {
    #[inline(always)]
    pub fn of<T: Field>(self, a: Matrix<T>) -> Matrix<T> {
        let a = if self == Self::Plain { a } else { a.transpose() };
        if self == Self::Adjoint { a.conj() } else { a }
    }
}

impl Diag {
    #[inline(always)]
    pub fn of<T: Field>(self, a: Matrix<T>) -> Matrix<T> {
        if self == Self::Unit { a.unit() } else { a }
    }
}

pub const ROW_MAJOR: c_int = 101;
pub const COLUMN_MAJOR: c_int = 102;

/// Reads a layout in CBLAS's numbers, which the handle API has too.
#[inline(always)]
pub fn is_row_major(layout: c_int) -> Outcome<bool> {
    match layout {
        ROW_MAJOR | COLUMN_MAJOR => Ok(layout == ROW_MAJOR),
        _ => Err(Label { name: "layout", position: 0 }.refuse(layout, "101 for row-major or 102 for column-major")),
    }
}
