//! The reference for level 1, apart from dot products and the construction of rotations.

use super::wide::{Number, Wide, modulus};
use super::{Expected, Place, Tolerance};
use crate::array::{Contents, round};
use crate::routines::slot::{X, Y};
use crate::routines::{Argument, Case, Formula};
use anyblas::{Extreme, c64};

/// The weights that take (x, y) to the new x and the new y. An element without a weight is not read.
type Weights = [[Option<c64>; 2]; 2];

fn weights(case: &Case) -> Weights {
    let Case { alpha, beta, .. } = *case;
    let (one, unless_zero) = (Some(c64::ONE), |factor: c64| (factor != c64::ZERO).then_some(factor));
    let [flag, ..] = case.rotation;
    let [_, h11, h21, h12, h22] = case.rotation.map(|entry| Some(c64::from(entry)));
    match case.routine.formula() {
        Formula::Swap => [[None, one], [one, None]],
        Formula::Scale => [[Some(alpha), None], [None, None]],
        Formula::Assign => [[one, None], [one, None]],
        Formula::Add => [[one, None], [unless_zero(alpha), unless_zero(beta)]],
        Formula::Rotate => [[Some(alpha), Some(beta)], [Some(-beta), Some(alpha)]],
        _ if flag == -2.0 => [[one, None], [None, one]],
        _ if flag < 0.0 => [[h11, h12], [h21, h22]],
        _ if flag == 0.0 => [[one, h12], [h21, one]],
        _ => [[h11, one], [Some(-c64::ONE), h22]],
    }
}

/// One new element, whose bound carries on those of the old ones.
fn combine(tolerance: &Tolerance, weights: [Option<c64>; 2], old: [Expected; 2]) -> Expected {
    match weights {
        [Some(c64::ONE), None] => return old[0],
        [None, Some(c64::ONE)] => return old[1],
        _ => {}
    }
    let (mut value, mut magnitude, mut inherited) = (Number::default(), 0.0, 0.0);
    for (weight, old) in weights.into_iter().zip(old).filter_map(|(weight, old)| Some((weight?, old))) {
        value = value + old.value * weight;
        magnitude += modulus(weight) * (modulus(old.value()) + old.bound);
        inherited += modulus(weight) * old.bound;
    }
    let new = tolerance.store(value, inherited + tolerance.of_sum(1, magnitude));
    let routine = tolerance.case.routine;
    let by_parts = new.by_parts || routine.formula() == Formula::Scale && routine.has(Argument::RealAlpha);
    Expected { by_parts, free: new.free || old.iter().any(|old| old.free || old.may_overflow), ..new }
}

/// The routines that update each element by itself.
pub fn map(tolerance: &Tolerance, before: &impl Contents, places: &[Place]) -> Vec<Expected> {
    let case = &tolerance.case;
    let (operands, weights) = (case.operands(), weights(case));
    let load = |slot: usize, item, index| match &operands[slot] {
        operand if index < operand.rows => Expected::exactly(before.get(slot, operand.position(item, index, 0))),
        _ => Expected::default(),
    };
    let step = |old| weights.map(|weights| combine(tolerance, weights, old));
    let stays = [X, Y].map(|slot| operands[slot].placing.increment == 0);
    if stays == [false; 2] {
        let old = |place: &Place| [X, Y].map(|slot| load(slot, place.item, place.row));
        return places.iter().map(|place| combine(tolerance, weights[place.slot - X], old(place))).collect();
    }
    // With an increment of zero, each step starts from the one before.
    let mut steps: Vec<[Expected; 2]> = Vec::with_capacity(case.n);
    for index in 0..case.n {
        let old =
            |slot| steps.last().filter(|_| stays[slot - X]).map_or_else(|| load(slot, 0, index), |last| last[slot - X]);
        steps.push(step([X, Y].map(old)));
    }
    places
        .iter()
        .map(|place| steps[if stays[place.slot - X] { case.n - 1 } else { place.row }][place.slot - X])
        .collect()
}

/// The reductions of one vector.
pub fn reduce(tolerance: &Tolerance, before: &impl Contents) -> Expected {
    let (routine, x) = (tolerance.case.routine, tolerance.case.operand(X));
    let values = (0..x.rows).map(|index| before.get(X, x.position(0, index, 0)));
    let parts =
        values.clone().flat_map(|value| [value.re, value.im].into_iter().take(1 + usize::from(x.scalar.is_complex())));
    match routine.formula() {
        Formula::Norm => {
            let norm = Wide::norm(&parts.collect::<Vec<_>>());
            // A root is not exact, even of an exact sum.
            tolerance.store(norm.into(), Tolerance { exact_below: 0.0, ..*tolerance }.of_sum(x.rows, norm.high))
        }
        Formula::AbsoluteSum => {
            let sum = parts.fold(Wide::default(), |sum, part| sum + part.abs().into());
            tolerance.store(sum.into(), tolerance.of_sum(x.rows, sum.high))
        }
        Formula::Find(extreme) => {
            let size = |value: c64| {
                if x.scalar.is_complex() { round(x.scalar.part(), value.l1_norm().into()).re } else { value.re.abs() }
            };
            let scores = values.map(|value| match extreme {
                Extreme::Largest => size(value),
                Extreme::Smallest => -size(value),
                Extreme::Maximum => value.re,
                Extreme::Minimum => -value.re,
            });
            let first_best = scores.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
            Expected::exactly((first_best.map_or(0, |(index, _)| index) as f64).into())
        }
        _ => {
            let sum = values.clone().fold(Number::default(), |sum, value| sum + value.into());
            tolerance.store(sum, tolerance.of_sum(x.rows, values.map(modulus).sum()))
        }
    }
}
