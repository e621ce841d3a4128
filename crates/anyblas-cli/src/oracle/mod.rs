//! The built-in reference: what each element of a result should be, and how far from that rounding can take it.
//!
//! It is plain loops in double-double, and shares no arithmetic on values or indices with the library. Only the dot
//! products of f32 and narrower types are summed in f64, which holds each of their terms exactly.

mod elementwise;
mod product;
mod rotation;
mod vector;
mod wide;

pub use wide::modulus;

use crate::array::{Contents, Limits, round};
use crate::routines::{Case, Formula, Operand, Routine, Slots};
use anyblas::{Activation, Precision, Properties, ScalarType, c64};
use wide::Number;

/// The c in the bound (k + c)·u. It covers α, β, complex arithmetic and a final division or root.
const EXTRA_ROUNDINGS: f64 = 8.0;

/// The steepest slope of GELU, rounded up.
const GELU_SLOPE: f64 = 1.13;
/// What evaluating GELU may lose, in roundings of its argument: five in the cubic, the exponential or tanh at Vulkan's
/// accuracy, the last three operations, and those of the reference, which is plain f64 here.
const GELU_ROUNDINGS: f64 = 16.0;

/// One element of a result. A reduction has one, at the default place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub slot: usize,
    pub item: usize,
    pub row: usize,
    pub column: usize,
}

impl Place {
    pub fn position(self, operands: &Slots<Operand>) -> usize {
        operands[self.slot].position(self.item, self.row, self.column)
    }
}

/// What an element should be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Expected {
    value: Number,
    /// The largest error allowed.
    pub bound: f64,
    /// Whether a complex value that is not finite must be so in the same parts. Complex products leave that open.
    by_parts: bool,
    /// Whether its imaginary part must be exactly zero.
    real: bool,
    /// Whether any value will do.
    free: bool,
    /// Whether it is so near the end of the range that it may round to infinity or not.
    may_overflow: bool,
}

impl Expected {
    pub fn exactly(value: c64) -> Self {
        Self { value: value.into(), by_parts: true, ..Self::default() }
    }

    /// Accepts anything in place of a NaN, for a library that may skip a stored zero.
    pub fn excuse_nan(&mut self) {
        self.free |= self.value().is_nan();
    }

    pub fn value(&self) -> c64 {
        self.value.high()
    }

    /// `actual` less the exact value.
    pub fn error(&self, actual: c64) -> c64 {
        actual - self.value() - c64::new(self.value.re.low, self.value.im.low)
    }

    /// The expectation with another library's result for its value. `theirs` is what was expected of that result, and
    /// differs from `self` only in a solve.
    pub fn against(self, result: c64, theirs: Self) -> Self {
        Self { value: self.value + theirs.error(result).into(), bound: self.bound + theirs.bound, ..self }
    }

    /// The error of `actual` as a share of the bound. Anything above 1 is wrong.
    pub fn share(&self, actual: c64) -> f64 {
        let (value, verdict) = (self.value(), |right: bool| if right { 0.0 } else { f64::INFINITY });
        let alike = |a: f64, b: f64| a == b || a.is_nan() && b.is_nan() || a.is_finite() && b.is_finite();
        if self.free || self.may_overflow && actual.re.is_infinite() {
            0.0
        } else if self.real && actual.im != 0.0 && value.is_finite() {
            f64::INFINITY
        } else if value.is_finite() && actual.is_finite() {
            let error = modulus(self.error(actual));
            if error == 0.0 { 0.0 } else { error / self.bound }
        } else if self.by_parts {
            verdict(alike(value.re, actual.re) && alike(value.im, actual.im))
        } else {
            verdict(!value.is_finite() && !actual.is_finite())
        }
    }
}

/// What is known of a call beyond its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    /// Sums of a smaller magnitude than this have no rounding error, because of the values in the arrays.
    pub exact_below: f64,
    /// Whether the device may flush the routine's subnormals to zero.
    pub flushes: bool,
    /// Whether it may sum fp8 products in Hopper's matrix cores, which keep 14 bits for 128 terms at a time.
    pub narrow_sums: bool,
}

impl Terms {
    /// The terms for values of no special kind on a device.
    pub fn on(device: &Properties, routine: Routine) -> Self {
        let in_f64 = routine.input.part() == ScalarType::F64;
        Self {
            exact_below: 0.0,
            flushes: !if in_f64 { device.keeps_f64_subnormals } else { device.keeps_f32_subnormals },
            narrow_sums: routine.input.is_fp8() && device.architecture.starts_with("sm_90"),
        }
    }
}

/// The rounding errors that a case allows.
#[derive(Clone, Copy)]
struct Tolerance {
    case: Case,
    /// The unit roundoff of the sums.
    roundoff: f64,
    /// The most that one operation can lose to underflow.
    underflow: f64,
    /// The relative error that a reduced precision or a narrow sum allows in each product of two inputs.
    input: f64,
    exact_below: f64,
    /// The limits of the result's type, if it is narrower than that of the sums.
    narrower: Option<Limits>,
}

impl Tolerance {
    fn new(case: &Case, terms: Terms) -> Self {
        let routine = case.routine;
        let (sum, result) = (Limits::of(routine.sum()), Limits::of(routine.result()));
        // Each of two inputs may be cut off after 22 or 11 bits.
        let input = match case.precision {
            Precision::Fast if routine.heeds_precision() => 2.0 * 2f64.powi(1 - 22),
            Precision::Tf32 if routine.heeds_precision() => 2.0 * 2f64.powi(1 - 11),
            _ => 0.0,
        };
        // The tester's integers, whose products are at most 9, stay exact in such sums.
        let narrow = terms.narrow_sums && case.precision != Precision::Native;
        let summing = if narrow { (case.k.min(128) + 4) as f64 * 2f64.powi(-13) } else { 0.0 };
        Self {
            case: *case,
            roundoff: sum.roundoff(),
            underflow: if terms.flushes { sum.least_normal() } else { sum.least_subnormal() },
            input: input + summing,
            exact_below: if input == 0.0 { terms.exact_below } else { 0.0 },
            narrower: (result.digits < sum.digits).then_some(result),
        }
    }

    /// The bound on a sum of `terms` products, whose moduli add up to `magnitude`.
    fn of_sum(&self, terms: usize, magnitude: f64) -> f64 {
        if magnitude < self.exact_below || self.case.routine.input.is_integer() {
            return 0.0;
        }
        let roundings = terms as f64 + EXTRA_ROUNDINGS;
        (roundings * self.roundoff + self.input) * magnitude
            + roundings * self.underflow * (1.0 + self.case.alpha.l1_norm())
    }

    /// The case's activation of a sum, with its bound.
    fn activate(&self, value: Number, bound: f64) -> (Number, f64) {
        let x = value.re.high;
        match self.case.epilogue.activation {
            Activation::Identity => (value, bound),
            _ if x == f64::NEG_INFINITY => (Number::default(), 0.0),
            Activation::Relu if x < 0.0 => (Number::default(), (x + bound).max(0.0)),
            Activation::Relu => (value, bound),
            Activation::Gelu => {
                // ½(1 + tanh z) is the logistic function of 2z.
                let z = std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3));
                let evaluation = GELU_ROUNDINGS * (self.roundoff * x.abs() + self.underflow);
                (c64::from(x / (1.0 + (-2.0 * z).exp())).into(), GELU_SLOPE * bound + evaluation)
            }
        }
    }

    /// What to expect once a sum is rounded to the result's type. An integer wraps.
    fn store(&self, value: Number, bound: f64) -> Expected {
        let result = self.case.routine.result();
        if result.is_integer() {
            return Expected::exactly(f64::from((value.re.high as i128 + value.re.low as i128) as i32).into());
        }
        let expected = Expected { value, bound, by_parts: !result.is_complex(), ..Expected::default() };
        let Some(limits) = self.narrower else { return expected };
        let size = modulus(value.high());
        if bound == 0.0 || size - bound > limits.largest() * (1.0 + limits.roundoff()) {
            return Expected { value: round(result, value.high()).into(), ..expected };
        }
        let bound = bound + limits.roundoff() * (size + bound) + limits.least_subnormal() / 2.0;
        let may_overflow = size.is_finite() && size + bound > limits.largest() * (1.0 + limits.roundoff());
        Expected { bound, may_overflow, ..expected }
    }
}

/// What to expect at each place. A solve is judged by its backward error, so it needs the arrays `after` the call too.
pub fn expect(
    case: &Case,
    terms: Terms,
    before: &impl Contents,
    after: &impl Contents,
    places: &[Place],
) -> Vec<Expected> {
    let tolerance = Tolerance::new(case, terms);
    match case.routine.formula() {
        Formula::Givens => rotation::givens(&tolerance, before, places),
        Formula::ModifiedGivens => rotation::modified_givens(&tolerance, before, places),
        Formula::Norm | Formula::AbsoluteSum | Formula::Sum | Formula::Find(_) => {
            vec![vector::reduce(&tolerance, before)]
        }
        formula if formula.is_elementwise() => elementwise::combine(&tolerance, before, places),
        formula if formula.is_solve() => product::solve(&tolerance, before, after, places),
        formula if case.routine.level() == 1 && !formula.is_reduction() => vector::map(&tolerance, before, places),
        _ => product::multiply(&tolerance, before, places),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_may_overflow_is_infinite_or_within_its_bound() {
        let expected = Expected { bound: 100.0, may_overflow: true, ..Expected::exactly(65500.0.into()) };
        let passes = |actual: f64| expected.share(actual.into()) <= 1.0;
        assert_eq!([65504.0, f64::INFINITY, 60000.0, f64::NAN].map(passes), [true, true, false, false]);
    }
}
