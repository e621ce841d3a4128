//! Sums of real or complex products. The two halves of a complex product are summed apart and joined once, so the
//! inner loop is the same multiply-add for both, and conjugation costs nothing.

use super::{Isa, Lanes, Mask};
use anyblas_core::Field;
use std::ops::Add;

/// The real parts of a register, each filling its lane, and likewise the imaginary parts.
#[derive(Clone, Copy)]
pub struct Parts<S: Isa, T>([Lanes<S, T>; 2]);

impl<S: Isa, T: Field> Parts<S, T> {
    /// Of a register that holds `value` in every lane.
    #[inline(always)]
    pub fn splat(isa: S, value: T) -> Self {
        Self([Lanes::splat_part(isa, value.re()), Lanes::splat_part(isa, value.im())])
    }

    #[inline(always)]
    pub fn of(x: Lanes<S, T>) -> Self {
        Self(if const { T::TYPE.is_complex() } { x.repeat_parts() } else { [x; 2] })
    }

    /// Zero wherever the mask does not pick, so that an infinity cannot make NaN with the zeros of a masked load.
    #[inline(always)]
    pub fn keep(self, mask: Mask<S, T>) -> Self {
        Self([self.0[0].keep(mask), self.0[1].keep(mask)])
    }
}

/// Σ a·x in each lane, as Σ a·re(x) and Σ a·im(x).
#[derive(Clone, Copy)]
pub struct Product<S: Isa, T>([Lanes<S, T>; 2]);

impl<S: Isa, T: Field> Product<S, T> {
    /// The registers that a `Product` or a [`Parts`] takes.
    pub const REGISTERS: usize = if T::TYPE.is_complex() { 2 } else { 1 };

    #[inline(always)]
    pub fn zero(isa: S) -> Self {
        Self([Lanes::zero(isa); 2])
    }

    /// Adds a·x.
    #[inline(always)]
    pub fn accumulate(&mut self, a: Lanes<S, T>, x: Parts<S, T>) {
        self.0[0] = a.mul_add_parts(x.0[0], self.0[0]);
        if const { T::TYPE.is_complex() } {
            self.0[1] = a.mul_add_parts(x.0[1], self.0[1]);
        }
    }

    /// The sums, with every `a` conjugated if `conjugate` is set.
    #[inline(always)]
    pub fn value(self, isa: S, conjugate: bool) -> Lanes<S, T> {
        let Self([by_re, by_im]) = self;
        if const { T::TYPE.is_complex() } {
            by_re.conj_if(conjugate) + by_im.swap_parts().flip_signs(Lanes::signs(isa, !conjugate, false))
        } else {
            by_re
        }
    }
}

impl<S: Isa, T: Field> Add for Product<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}
