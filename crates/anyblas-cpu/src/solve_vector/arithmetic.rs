//! The scalar steps of a substitution. Each unknown waits for the one before, so what counts is the time from that one.

use crate::host::realize;
use crate::simd::{Isa, inlined};
use anyblas_core::Field;
use num_traits::{Float, One, Zero};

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
        Some(diagonal) if T::TYPE.is_complex() => {
            let (factor, divisor) = realize(diagonal);
            divide::<S, T>(less_product::<S, T>(-T::zero(), -factor, rest), divisor)
        }
        Some(diagonal) => divide::<S, T>(rest, diagonal.re()),
    }
}

/// Multiplies by the reciprocal in twice the working precision, which takes half as long as a division once x is known.
/// The one rounding that matters is the last, so a quotient that the type holds is exact.
#[inline(always)]
fn divide<S: Isa, T: Field>(x: T, divisor: T::Real) -> T {
    if const { S::FUSES } {
        let (one, epsilon, reciprocal) = (T::Real::one(), T::Real::epsilon(), divisor.recip());
        // It falls short, so that both halves have one sign and an infinite x stays infinite.
        let high = reciprocal * (one - epsilon - epsilon);
        let low = (-divisor).mul_add(high, one) * reciprocal;
        // A product with the low half that underflows is rounded too coarsely, or is flushed.
        let is_safe = inlined!(|part: T::Real| (part * low).abs() >= T::Real::min_positive_value() || part.is_zero());
        if low.is_normal() && is_safe(x.re()) && is_safe(x.im()) {
            return T::from_parts(x.re().mul_add(high, x.re() * low), x.im().mul_add(high, x.im() * low));
        }
        std::hint::cold_path();
    }
    T::from_parts(x.re() / divisor, x.im() / divisor)
}
