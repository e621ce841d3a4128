//! The construction of plane rotations, by one thread.

use crate::number::*;
use crate::scaling::{Divisor, larger_part, length, range_of, range_scale};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// `rotmg` keeps each weight between this number's square and the reciprocal of that.
const GAMMA: f32 = 4096.0;

/// `rotg`. Its arguments are the addresses of a, b, the cosine and the sine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Givens(pub ScalarType);

impl Kernel for Givens {
    type Arguments = (u64, u64, u64, u64);

    fn block(&self, _: &Target) -> Block {
        Block::of(1)
    }

    fn define(&self, scope: &Scope, (a, b, cosine, sine): Expand<Self::Arguments>) {
        compute_in(scope, self.0);
        givens::expand(scope, a, b, cosine, sine, self.0);
    }
}

/// The third of the range by which to scale a tiny number up, so that no subnormal length divides it.
#[cube]
fn lift(magnitude: Real) -> i32 {
    min(range_of(magnitude), 0i32)
}

#[cube]
fn over(value: Number, divisor: Real) -> Number {
    Divisor::new(number(divisor, real(0.0f32))).divide(value)
}

#[cube]
fn givens(a: u64, b: u64, cosine: u64, sine: u64, #[comptime] scalar: ScalarType) {
    let (f, g, one) = (load(a, scalar), load(b, scalar), number(real(1.0f32), real(0.0f32)));
    let range = lift(max(larger_part(f), larger_part(g)));
    let (adjacent, opposite) = (f * Number::new(range_scale(range)), g * Number::new(range_scale(range)));
    let hypotenuse = length(adjacent, opposite);
    let f_leads = re(f).abs() > re(g).abs();
    // The direction of r.
    let phase = if comptime!(scalar.is_complex()) {
        let lifted = f * Number::new(range_scale(lift(larger_part(f))));
        select(equals(f, 0i64), one, over(lifted, length(lifted, zero())))
    } else {
        select(re(select(f_leads, f, g)) < real(0.0f32), -one, one)
    };
    let (r, trivial) = (phase * Number::new(hypotenuse * range_scale(-range)), equals(g, 0i64));
    let c = select(trivial, one, multiply(phase, conjugate_if(true, over(adjacent, hypotenuse))));
    let s = select(trivial, zero(), multiply(phase, conjugate_if(true, over(opposite, hypotenuse))));
    store(a, select(trivial, f, r), scalar);
    Pointer::<Real>::new(cosine).store(re(c));
    store(sine, s, scalar);
    if comptime!(!scalar.is_complex()) {
        store(b, select(trivial || f_leads, s, select(equals(c, 0i64), one, over(one, re(c)))), scalar);
    }
}

/// `rotmg`. Its arguments are the addresses of d1, d2, x1, y1 and the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModifiedGivens(pub ScalarType);

impl Kernel for ModifiedGivens {
    type Arguments = (u64, u64, u64, u64, u64);

    fn block(&self, _: &Target) -> Block {
        Block::of(1)
    }

    fn define(&self, scope: &Scope, (d1, d2, x1, y1, parameters): Expand<Self::Arguments>) {
        compute_in(scope, self.0);
        modified_givens::expand(scope, d1, d2, x1, y1, parameters);
    }
}

/// Moves powers of γ out of a weight until it is in range, and returns it with the factor for its row of H.
#[cube]
fn rescale(weight: Real) -> (Real, Real) {
    let mut weight = weight;
    let mut factor = real(1.0f32);
    loop {
        let large = weight.abs() >= real(comptime!(GAMMA * GAMMA));
        let small = weight.abs() <= real(comptime!(1.0 / (GAMMA * GAMMA)));
        let step = select(large, real(comptime!(1.0 / (GAMMA * GAMMA))), real(comptime!(GAMMA * GAMMA)));
        // No step changes 0 or an infinity.
        if !(large || small) || weight * step == weight {
            break;
        }
        weight *= step;
        factor *= select(large, real(GAMMA), real(comptime!(1.0 / GAMMA)));
    }
    (weight, factor)
}

#[cube]
fn modified_givens(first_weight: u64, second_weight: u64, x: u64, y: u64, parameters: u64) {
    let (first_weight, second_weight) = (Pointer::<Real>::new(first_weight), Pointer::<Real>::new(second_weight));
    let (x, parameters) = (Pointer::<Real>::new(x), Pointer::<Real>::new(parameters));
    let (d1, d2, x1, y1) = (first_weight.load(), second_weight.load(), x.load(), Pointer::<Real>::new(y).load());
    let (nothing, one, p1, p2) = (real(0.0f32), real(1.0f32), d1 * x1, d2 * y1);
    let negative = d1 < nothing;
    if p2 == nothing && !negative {
        parameters.store(real(-2.0f32));
        terminate!();
    }
    let x_leads = (p1 * x1).abs() > (p2 * y1).abs();
    let (h11, h12) = (select(x_leads, one, p1 / p2), select(x_leads, p2 / p1, one));
    let (h21, h22) = (select(x_leads, -y1 / x1, -one), select(x_leads, one, x1 / y1));
    let determinant = h11 * h22 - h12 * h21;
    let invertible = determinant > nothing;
    let refused = negative || select(x_leads, !invertible, p2 * y1 < nothing);
    let (new_d1, first_factor) = rescale(select(refused, nothing, select(x_leads, d1, d2) / determinant));
    let (new_d2, second_factor) = rescale(select(refused, nothing, select(x_leads, d2, d1) / determinant));
    let full = refused || !(first_factor == one && second_factor == one);
    first_weight.store(new_d1);
    second_weight.store(new_d2);
    x.store(select(refused, nothing, select(x_leads, x1, y1) * determinant * first_factor));
    parameters.store(select(full, -one, select(x_leads, nothing, one)));
    // The entries that the flag implies are not written.
    if full || !x_leads {
        parameters.offset(1i64).store(select(refused, nothing, h11 * first_factor));
        parameters.offset(4i64).store(select(refused, nothing, h22 * second_factor));
    }
    if full || x_leads {
        parameters.offset(2i64).store(select(refused, nothing, h21 * second_factor));
        parameters.offset(3i64).store(select(refused, nothing, h12 * first_factor));
    }
}
