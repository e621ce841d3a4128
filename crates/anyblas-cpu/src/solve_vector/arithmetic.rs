//! The scalar steps of a substitution. Each unknown waits for the one before, so what counts is the time from that one.

use crate::host::{is_real, realize};
use crate::simd::{Isa, inlined};
use anyblas_core::{Field, Real};
use num_traits::Float;
use std::hint::cold_path;

/// `rest − a·x`, fused where the instruction set fuses.
#[inline(always)]
pub fn less_product<S: Isa, T: Field>(rest: T, a: T, x: T) -> T {
    let less =
        inlined!(|rest: T::Real, a: T::Real, x: T::Real| if S::FUSES { (-a).mul_add(x, rest) } else { rest - a * x });
    if const { !T::TYPE.is_complex() } {
        return T::from_parts(less(rest.re(), a.re(), x.re()), rest.im());
    }
    T::from_parts(
        less(less(rest.re(), a.re(), x.re()), -a.im(), x.im()),
        less(less(rest.im(), a.im(), x.re()), a.re(), x.im()),
    )
}

/// `(rest − a·x) / diagonal`, where an absent diagonal is 1.
#[inline(always)]
pub fn unknown<S: Isa, T: Field>(rest: T, [a, x]: [T; 2], diagonal: Option<T>) -> T {
    let rest = less_product::<S, T>(rest, a, x);
    match diagonal {
        None => rest,
        Some(diagonal) if T::TYPE.is_complex() && !is_real(diagonal) => divide_by_complex::<S, T>(rest, diagonal),
        Some(diagonal) => divide::<S, T>(rest, diagonal.re()),
    }
}

#[inline(always)]
fn divide<S: Isa, T: Field>(x: T, divisor: T::Real) -> T {
    if const { S::FUSES } {
        let reciprocal @ Reciprocal { low, .. } = Reciprocal::of(divisor);
        // If the low half or its product underflows, it is rounded too coarsely, or is flushed. One test covers both.
        let is_safe = inlined!(|part: T::Real| (part * low * low).is_normal());
        if is_safe(x.re()) && (!T::TYPE.is_complex() || is_safe(x.im())) {
            return reciprocal.times(x);
        }
        cold_path();
    }
    T::from_parts(x.re() / divisor, x.im() / divisor)
}

/// It is x·d̄ / |d|² if neither d nor the quotient is near an end of the range, and otherwise takes Smith's method.
#[inline(always)]
fn divide_by_complex<S: Isa, T: Field>(x: T, divisor: T) -> T {
    let times = inlined!(|factor: T| less_product::<S, T>(-T::zero(), -factor, x));
    if const { S::FUSES } {
        let square = inlined!(|value: T| value.re().mul_add(value.re(), value.im() * value.im()));
        let (size, reciprocal) = (square(divisor), Reciprocal::of(square(divisor)));
        let quotient = reciprocal.times(times(divisor.conj()));
        // These keep x·d̄ within three quarters of the range of exponents.
        if size + reciprocal.high < T::Real::max_value().sqrt().sqrt() && (square(quotient).is_normal() || x.is_zero())
        {
            return quotient;
        }
        cold_path();
    }
    let (factor, divisor) = realize(divisor);
    T::from_parts(times(factor).re() / divisor, times(factor).im() / divisor)
}

/// A reciprocal in twice the working precision. A product with it takes half as long as a division once x is known.
#[derive(Clone, Copy)]
struct Reciprocal<R> {
    high: R,
    low: R,
}

impl<R: Real> Reciprocal<R> {
    #[inline(always)]
    fn of(divisor: R) -> Self {
        let (one, epsilon, rounded) = (R::one(), R::epsilon(), divisor.recip());
        // It falls short, so that both halves have one sign and an infinite x stays infinite.
        let high = rounded * (one - epsilon - epsilon);
        Self { high, low: (-divisor).mul_add(high, one) * rounded }
    }

    /// The one rounding that matters is the last, so a quotient that the type holds is exact.
    #[inline(always)]
    fn times<T: Field<Real = R>>(self, x: T) -> T {
        T::from_parts(x.re().mul_add(self.high, x.re() * self.low), x.im().mul_add(self.high, x.im() * self.low))
    }
}
