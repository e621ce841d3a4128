//! The built-in reference: what each element of a result should be, and how far from that rounding can take it.
//!
//! It is plain loops in double-double, and shares no arithmetic on values or indices with the library.

mod product;
mod rotation;
mod vector;
mod wide;

pub use wide::modulus;

use crate::array::{Contents, Limits, round};
use crate::routines::{Case, Formula, Operand, Routine};
use anyblas::{Precision, Properties, ScalarType, c64};
use wide::Number;

/// The c in the bound (k + c)·u. It covers α, β, complex arithmetic and a final division or root.
const EXTRA_ROUNDINGS: f64 = 8.0;

/// One element of a result. A reduction has one, at the default place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub slot: usize,
    pub item: usize,
    pub row: usize,
    pub column: usize,
}

impl Place {
    pub fn position(self, operands: &[Operand; 3]) -> usize {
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
        if self.free || self.real && actual.im != 0.0 && value.is_finite() {
            verdict(self.free)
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
}

impl Terms {
    /// The terms for values of no special kind on a device.
    pub fn on(device: &Properties, routine: Routine) -> Self {
        let in_f64 = routine.input.part() == ScalarType::F64;
        Self {
            exact_below: 0.0,
            flushes: !if in_f64 { device.keeps_f64_subnormals } else { device.keeps_f32_subnormals },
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
    /// The relative error that a reduced precision allows in each product of two inputs.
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

        Self {
            case: *case,
            roundoff: sum.roundoff(),
            underflow: if terms.flushes { sum.least_normal() } else { sum.least_subnormal() },
            input,
            exact_below: if input == 0.0 { terms.exact_below } else { 0.0 },
            narrower: (result.digits < sum.digits).then_some(result),
        }
    }

    /// The bound on a sum of `terms` products, whose moduli add up to `magnitude`.
    fn of_sum(&self, terms: usize, magnitude: f64) -> f64 {
        if magnitude < self.exact_below {
            return 0.0;
        }
        let roundings = terms as f64 + EXTRA_ROUNDINGS;
        (roundings * self.roundoff + self.input) * magnitude
            + roundings * self.underflow * (1.0 + self.case.alpha.l1_norm())
    }

    /// What to expect once a sum is rounded to the result's type.
    fn store(&self, value: Number, bound: f64) -> Expected {
        let result = self.case.routine.result();
        let expected = Expected { value, bound, by_parts: !result.is_complex(), ..Expected::default() };
        let Some(limits) = self.narrower else { return expected };
        let size = modulus(value.high());
        if bound == 0.0 || size - bound > limits.largest() * (1.0 + limits.roundoff()) {
            return Expected { value: round(result, value.high()).into(), ..expected };
        }
        let bound = bound + limits.roundoff() * (size + bound) + limits.least_subnormal() / 2.0;
        // So near the end of the range, the sum may round to infinity or not.
        Expected {
            bound,
            free: size.is_finite() && size + bound > limits.largest() * (1.0 + limits.roundoff()),
            ..expected
        }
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
        Formula::Norm | Formula::AbsoluteSum | Formula::Largest => vec![vector::reduce(&tolerance, before)],
        formula if formula.is_solve() => product::solve(&tolerance, before, after, places),
        formula if case.routine.level() == 1 && !formula.is_reduction() => vector::map(&tolerance, before, places),
        _ => product::multiply(&tolerance, before, places),
    }
}
