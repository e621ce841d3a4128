//! The reference for the construction of rotations. Their scalars are the elements of x, in the order of the arguments.

use super::wide::{Number, Wide, modulus};
use super::{Expected, Place, Tolerance};
use crate::array::Contents;
use crate::routines::slot::X;
use anyblas::c64;

fn cells<const N: usize>(tolerance: &Tolerance, before: &impl Contents) -> [c64; N] {
    std::array::from_fn(|index| before.get(X, tolerance.case.operands()[X].position(0, index, 0)))
}

fn near(tolerance: &Tolerance, value: impl Into<Number>) -> Expected {
    let value = value.into();
    tolerance.store(value, tolerance.of_sum(2, modulus(value.high())))
}

/// `rotg`: a, b, c and s.
pub fn givens(tolerance: &Tolerance, before: &impl Contents, places: &[Place]) -> Vec<Expected> {
    let [given_a, given_b, c] = cells(tolerance, before);
    // Double-double has no more bits than f64 near the bottom of the range.
    let lift = if given_a.l1_norm().max(given_b.l1_norm()) < 2f64.powi(-500) { 2f64.powi(600) } else { 1.0 };
    let (a, b) = (given_a * lift, given_b * lift);
    let (length, one) = (Wide::norm(&[a.re, a.im, b.re, b.im]), Wide::from(1.0));
    let over = |value: Number, divisor: Wide| Number { re: value.re / divisor, im: value.im / divisor };
    let mut cells: [Number; 4] = if b == c64::ZERO {
        [a, b, c64::ONE, c64::ZERO].map(Number::from)
    } else if tolerance.case.routine.input.is_complex() {
        let size = Wide::norm(&[a.re, a.im]);
        let direction = if a == c64::ZERO { one.into() } else { over(a.into(), size) };
        [direction.scale(length), given_b.into(), (size / length).into(), over(direction * b.conj(), length)]
    } else {
        let a_is_larger = a.re.abs() > b.re.abs();
        let r = if (if a_is_larger { a } else { b }).re < 0.0 { -length } else { length };
        let (cosine, sine) = (Wide::from(a.re) / r, Wide::from(b.re) / r);
        let z = match a_is_larger {
            true => sine,
            false if a == c64::ZERO => one,
            false => one / cosine,
        };
        [r, z, cosine, sine].map(Number::from)
    };
    cells[0] = cells[0].scale(lift.recip().into());
    // The others are quotients by r, and so share what r loses if it is subnormal.
    let lost = (tolerance.underflow * lift / length.high).min(1.0);
    let mut expected = cells.map(|cell| near(tolerance, cell));
    expected.iter_mut().for_each(|cell| cell.bound += lost * modulus(cell.value()));
    // The cosine is real, and fills only the first part of a complex cell.
    expected[2].value.im = c.im.into();
    places.iter().map(|place| expected[place.row]).collect()
}

/// `rotmg`: d1, d2, x1, y1, the flag, h11, h21, h12 and h22.
pub fn modified_givens(tolerance: &Tolerance, before: &impl Contents, places: &[Place]) -> Vec<Expected> {
    let [d1, d2, x1, y1] = cells(tolerance, before).map(|cell| Wide::from(cell.re));
    let Modified { flag, d, x1, h } = Modified::new([d1, d2], x1, y1).rescaled();
    let entry =
        |value: Wide, implied_by: f64| Expected { free: flag == -2.0 || flag == implied_by, ..near(tolerance, value) };
    let [d1, d2, x1] = [d[0], d[1], x1].map(|value| near(tolerance, value));
    let [y1, flag] = [y1.high, flag].map(|value| Expected::exactly(value.into()));
    let expected =
        [d1, d2, x1, y1, flag, entry(h[0][0], 0.0), entry(h[1][0], 1.0), entry(h[0][1], 1.0), entry(h[1][1], 0.0)];
    places.iter().map(|place| expected[place.row]).collect()
}

/// A modified rotation H, with the scales and the first part that it leaves.
struct Modified {
    flag: f64,
    d: [Wide; 2],
    x1: Wide,
    h: [[Wide; 2]; 2],
}

impl Modified {
    fn new([d1, d2]: [Wide; 2], x1: Wide, y1: Wide) -> Self {
        let (zero, one) = (Wide::default(), Wide::from(1.0));
        let (p1, p2) = (d1 * x1, d2 * y1);
        let (q1, q2) = (p1 * x1, p2 * y1);
        let impossible = Self { flag: -1.0, d: [zero; 2], x1: zero, h: [[zero; 2]; 2] };
        if d1.high < 0.0 {
            impossible
        } else if p2.high == 0.0 {
            Self { flag: -2.0, d: [d1, d2], x1, ..impossible }
        } else if q1.abs().high > q2.abs().high {
            let u = one + q2 / q1;
            Self { flag: 0.0, d: [d1 / u, d2 / u], x1: x1 * u, h: [[one, p2 / p1], [-y1 / x1, one]] }
        } else if q2.high < 0.0 {
            impossible
        } else {
            let u = one + q1 / q2;
            Self { flag: 1.0, d: [d2 / u, d1 / u], x1: y1 * u, h: [[p1 / p2, one], [-one, x1 / y1]] }
        }
    }

    /// Moves powers of γ from each scale into its row of H, until the scale is between γ⁻² and γ².
    fn rescaled(mut self) -> Self {
        const GAMMA: f64 = 4096.0;
        for row in 0..2 {
            while self.flag != -2.0 && self.d[row].high != 0.0 && self.d[row].high.is_finite() {
                let factor = Wide::from(match self.d[row].high.abs() {
                    size if size <= GAMMA.powi(-2) => GAMMA.recip(),
                    size if size >= GAMMA.powi(2) => GAMMA,
                    _ => break,
                });
                self.flag = -1.0;
                self.d[row] = self.d[row] / (factor * factor);
                self.h[row] = self.h[row].map(|entry| entry * factor);
                if row == 0 {
                    self.x1 = self.x1 * factor;
                }
            }
        }
        self
    }
}
