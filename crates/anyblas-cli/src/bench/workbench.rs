//! A case's arrays in a device's memory, on which a library is checked and then timed.
//!
//! The inputs repeat one pool of random values, so the host holds no copy of them and draws few numbers, and only
//! sampled parts of a result are fetched. Setting up thus costs little more than one upload.

use crate::array::{Array, Contents, Limits};
use crate::oracle::{self, Expected, Place, Terms, modulus};
use crate::routines::{Case, Form, Formula, Operand, Slots, slot};
use crate::subject::{Run, Subject};
use anyblas::{Address, Buffer, Device, ErrorKind, Result, ScalarType, c64};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// The length of a pool. It is prime, so no two columns of a matrix are alike, and its upload runs at full speed.
const PERIOD: usize = 524_309;
/// The rows and the columns that are sampled. Their 1024 crossings give the root-mean-square error to a few percent.
const SAMPLES: usize = 32;
/// The elements that are fetched at a time.
const PAGE: usize = 1024;

/// How right a library's result was.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Accuracy {
    /// The root-mean-square error over the root-mean-square value.
    pub error: f64,
    /// The worst error as a share of its bound.
    pub share_of_bound: f64,
    pub strategy: Option<String>,
}

/// What decides the values of one array.
#[derive(Clone, Copy, PartialEq)]
struct Recipe {
    scalar: ScalarType,
    scale: f64,
    /// The values before the random ones.
    first: &'static [f64],
}

/// One array, and the values that it was given.
struct Slot {
    buffer: Buffer<u8>,
    recipe: Option<Recipe>,
    pool: Array,
    /// The ascending positions of a triangle's diagonal, which holds −1 so that repeated calls stay in range.
    diagonal: Vec<usize>,
    /// How many of the buffer's first elements still hold their values.
    intact: usize,
}

impl Slot {
    fn upload(&mut self, len: usize) -> Result {
        let size = self.pool.scalar.size();
        for start in (0..len).step_by(PERIOD) {
            let end = len.min(start + PERIOD);
            let mut diagonal = self.diagonal[self.diagonal.partition_point(|&at| at < start)..]
                .iter()
                .take_while(|&&at| at < end)
                .peekable();
            let patched = diagonal.peek().is_some().then(|| {
                let mut patched = self.pool.clone();
                diagonal.for_each(|position| patched.set(position - start, -c64::ONE));
                patched
            });
            self.buffer.write(start * size, &patched.as_ref().unwrap_or(&self.pool).bytes[..(end - start) * size])?;
        }
        self.intact = len;
        Ok(())
    }
}

impl Contents for Slots<Slot> {
    #[inline(always)]
    fn get(&self, slot: usize, position: usize) -> c64 {
        let Slot { pool, diagonal, .. } = &self[slot];
        if diagonal.binary_search(&position).is_ok() { -c64::ONE } else { pool.get(position % PERIOD) }
    }
}

/// What the arrays hold now. A page that cannot be fetched reads as NaN.
struct Fetched<'a> {
    slots: &'a Slots<Slot>,
    pages: RefCell<HashMap<(usize, usize), Array>>,
}

impl Contents for Fetched<'_> {
    fn get(&self, slot: usize, position: usize) -> c64 {
        let fetch = || {
            let (Slot { buffer, pool, .. }, start) = (&self.slots[slot], position / PAGE * PAGE);
            let mut page = Array::poisoned(pool.scalar, PAGE.min(buffer.len() / pool.scalar.size() - start));
            _ = buffer.read(start * pool.scalar.size(), &mut page.bytes);
            page
        };
        self.pages.borrow_mut().entry((slot, position / PAGE)).or_insert_with(fetch).get(position % PAGE)
    }
}

pub struct Workbench {
    pub device: Device,
    seed: u64,
    positive: bool,
    slots: Slots<Slot>,
    /// The reference values of the latest call, by its description.
    expected: Option<(String, Vec<Expected>)>,
    /// How many more calls a triangle's operand can take before it might leave the range of its type.
    calls_left: usize,
}

impl Workbench {
    pub fn new(device: Device, seed: u64, positive: bool) -> Result<Self> {
        let empty = || -> Result<_> {
            let pool = Array::zeros(ScalarType::F32, 0);
            Ok(Slot { buffer: device.zeros(0)?, recipe: None, pool, diagonal: vec![], intact: 0 })
        };
        let slots = [empty()?, empty()?, empty()?, empty()?, empty()?, empty()?, empty()?];
        Ok(Self { slots, device, seed, positive, expected: None, calls_left: 0 })
    }

    /// Makes room for one array, and if it is read gives it its values. A triangle's are small enough for `calls` calls.
    fn load(&mut self, index: usize, case: &Case, len: usize, calls: usize) -> Result {
        let (slot, operand @ Operand { scalar, .. }) = (&mut self.slots[index], case.operand(index));
        if slot.buffer.len() < len * scalar.size() {
            // The old buffer goes first, since both may not fit.
            slot.buffer = self.device.zeros(0)?;
            (slot.buffer, slot.intact) = (self.device.zeros(len * scalar.size())?, 0);
        }
        let triangle = index == slot::A && is_compounding(case);
        let width = (operand.below + operand.above + 1) as f64;
        let damping = if operand.rows as f64 > width || self.positive { width } else { width.sqrt() };
        let range = if scalar.is_integer() { Limits::of(scalar).largest() } else { 1.0 };
        let scale = if triangle { 0.5 / damping / calls as f64 } else { range };
        let recipe = Recipe { scalar, scale, first: steady_inputs(case) };
        if slot.recipe != Some(recipe) || slot.pool.len() < len.min(PERIOD) {
            let mut random = fastrand::Rng::with_seed(self.seed.wrapping_add(index as u64));
            // MKL's product of bytes takes B as unsigned.
            let positive = self.positive || scalar.is_integer() && index == slot::B;
            let mut part = || recipe.scale * if positive { random.f64() } else { 2.0 * random.f64() - 1.0 };
            let value = |index| recipe.first.get(index).map_or_else(|| c64::new(part(), part()), c64::from);
            slot.pool = Array::of(scalar, (0..len.min(PERIOD)).map(value));
            (slot.recipe, slot.intact) = (Some(recipe), 0);
        }
        if triangle || !slot.diagonal.is_empty() {
            let diagonal = |item| (0..operand.rows).map(move |i| operand.position(item, i, i));
            slot.diagonal = (0..if triangle { operand.count } else { 0 }).flat_map(diagonal).collect();
            slot.diagonal.sort_unstable();
            slot.intact = 0;
        }
        if !case.reads(index) || slot.intact >= len { Ok(()) } else { slot.upload(len) }
    }

    fn load_all(&mut self, case: &Case, calls: usize) -> Result {
        if !case.fits() {
            return Err(ErrorKind::OutOfMemory.error("the arrays are larger than any memory"));
        }
        for (index, len) in case.lengths().into_iter().enumerate().filter(|&(index, _)| case.uses(index)) {
            self.load(index, case, len, calls)?;
        }
        case.outputs().iter().for_each(|&index| self.slots[index].intact = 0);
        Ok(())
    }

    fn addresses(&self) -> Slots<Address> {
        self.slots.each_ref().map(|slot| slot.buffer.address())
    }

    /// Runs a case once from fresh inputs, and compares samples of the result with the reference.
    pub fn check(&mut self, subject: &dyn Subject, case: &Case) -> Result<Accuracy> {
        self.load_all(case, 1)?;
        self.calls_left = 0;
        // The last group stands for all of them.
        let (part, key) = (&case.parts().pop().unwrap_or(*case), case.to_string());
        let (operands, places) = (part.operands(), sample(part, self.seed));
        // An output that is not read may still hold another library's right answer.
        for place in places.iter().filter(|place| case.outputs().contains(&place.slot) && !case.reads(place.slot)) {
            let nan = Array::poisoned(operands[place.slot].scalar, 1).bytes;
            self.slots[place.slot].buffer.write(place.position(&operands) * nan.len(), &nan)?;
        }
        // SAFETY: each buffer is on the subject's device and as long as its operand.
        let outcome = unsafe { subject.call(case, self.addresses(), &Run::once()) }?;
        self.device.synchronize()?;

        let after = Fetched { slots: &self.slots, pages: RefCell::default() };
        let terms = Terms::on(&self.device.properties(), case.routine);
        let known = self.expected.take().filter(|(known, _)| *known == key && !case.routine.formula().is_solve());
        let expected =
            known.map_or_else(|| oracle::expect(part, terms, &self.slots, &after, &places), |(_, values)| values);
        let (mut errors, mut values, mut worst) = (0.0, f64::MIN_POSITIVE, 0.0_f64);
        for (place, expected) in places.iter().zip(&expected) {
            let actual = outcome.value.unwrap_or_else(|| after.get(place.slot, place.position(&operands)));
            let share = expected.share(actual);
            worst = worst.max(share);
            errors += if share == 0.0 { 0.0 } else { modulus(expected.error(actual)).powi(2) };
            values += modulus(expected.value()).powi(2);
        }
        self.expected = Some((key, expected));
        // JSON has no infinity or NaN.
        let [error, share_of_bound] = [(errors / values).sqrt(), worst].map(|figure| figure.min(f64::MAX));
        Ok(Accuracy { error, share_of_bound, strategy: outcome.strategy.map(String::from) })
    }

    /// The seconds that each of `repeats` calls takes, for the case that was last checked.
    pub fn time(&mut self, subject: &dyn Subject, case: &Case, repeats: usize) -> Result<f64> {
        let warm_up = Run::warm_up(repeats);
        if is_compounding(case) {
            if self.calls_left < warm_up + repeats {
                self.calls_left = 256 * repeats;
                self.load_all(case, self.calls_left / 4)?;
            }
            self.calls_left -= warm_up + repeats;
        }
        let run = Run::timed(&self.device, repeats);
        // SAFETY: checking the case gave each operand a buffer of its length on the subject's device.
        unsafe { subject.call(case, self.addresses(), &run) }?;
        Ok(run.elapsed.get().as_secs_f64() / repeats as f64)
    }

    /// How long the host waits for a library to start and to finish one call, on arrays that are already in place.
    pub fn time_first(&mut self, open: impl FnOnce() -> Result<Box<dyn Subject>>, case: &Case) -> Result<Duration> {
        self.load_all(case, 1)?;
        self.device.synchronize()?;
        let start = Instant::now();
        let subject = open()?;
        // SAFETY: each buffer is on the subject's device and as long as its operand.
        unsafe { subject.call(case, self.addresses(), &Run::once()) }?;
        self.device.synchronize().map(|()| start.elapsed())
    }
}

/// Whether each call applies a triangle to what the last one left.
fn is_compounding(case: &Case) -> bool {
    case.operand(slot::A).form == Form::Triangular && !case.routine.formula().is_elementwise()
}

/// The inputs of a routine that makes a rotation, and writes over them. From random ones, repeated calls would soon be
/// quick returns. These take the general path and stay as they are, since the small one's square is lost in rounding.
fn steady_inputs(case: &Case) -> &'static [f64] {
    match case.routine.formula() {
        Formula::Givens => &[1.0, 1e-9],
        Formula::ModifiedGivens => &[1.0, 1.0, 1.0, 1e-9],
        _ => &[],
    }
}

/// The crossings of some rows and columns of each output, the first and last among them.
fn sample(case: &Case, seed: u64) -> Vec<Place> {
    let (operands, mut random) = (case.operands(), fastrand::Rng::with_seed(seed));
    let mut pick = |range: std::ops::Range<usize>, count: usize| -> Vec<usize> {
        if range.len() <= count {
            return range.collect();
        }
        let mut picked: Vec<_> =
            (2..count).map(|_| random.usize(range.clone())).chain([range.start, range.end - 1]).collect();
        picked.sort_unstable();
        picked.dedup();
        picked
    };
    let mut places = if case.outputs().is_empty() { vec![Place::default()] } else { vec![] };
    for &slot in case.outputs() {
        let operand = &operands[slot];
        // A solve from the right needs whole rows of its result, and the first ones share their pages.
        let rows =
            if case.right && case.routine.formula().is_solve() { operand.rows.min(PAGE / 8) } else { operand.rows };
        let rows = pick(0..rows, if operand.columns == 1 { 8 * SAMPLES } else { SAMPLES });
        let columns = pick(0..operand.columns, SAMPLES);
        for item in pick(0..operand.count, 3) {
            for &column in &columns {
                let stored = rows.iter().filter(|row| operand.stored_rows(column).contains(row));
                places.extend(stored.map(|&row| Place { slot, item, row, column }));
            }
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sizes::Class;
    use crate::subject::Native;
    use clap::Parser;

    /// Checks each case of a command line, times it over `repeats` calls, and shows its arrays before and after.
    fn for_each_case(words: &str, repeats: usize, look: impl Fn(&Case, &Slots<Slot>, &Fetched)) {
        let arguments = crate::Arguments::parse_from(words.split(' '));
        let crate::Command::Bench(options) = arguments.command else { panic!("{words} is no benchmark") };
        let device = Device::cpu().unwrap();
        let (subject, mut workbench) = (Native::new(&device).unwrap(), Workbench::new(device, 0, false).unwrap());
        for (case, _) in options.cases(Class::Cpu).unwrap() {
            workbench.check(&subject, &case).unwrap();
            if repeats > 0 {
                workbench.time(&subject, &case, repeats).unwrap();
            }
            look(&case, &workbench.slots, &Fetched { slots: &workbench.slots, pages: RefCell::default() });
        }
    }

    #[test]
    fn no_case_leaves_what_it_updates_as_it_was() {
        for_each_case(
            "anyblas bench all --type f32,c64 --shape 5x4x3 --trans all --diag all",
            0,
            |case, before, after| {
                let mut updated = sample(case, 0);
                updated.retain(|place| case.outputs().contains(&place.slot) && case.reads(place.slot));
                let has_changed = |place: &Place| {
                    let position = place.position(&case.operands());
                    before.get(place.slot, position) != after.get(place.slot, position)
                };
                assert!(updated.is_empty() || updated.iter().any(has_changed), "{case}");
            },
        );
    }

    #[test]
    fn rotations_are_made_from_the_same_inputs_in_every_call() {
        for_each_case("anyblas bench rotg rotmg --type all", 1000, |case, before, after| {
            for cell in 0..if case.routine.formula() == Formula::Givens { 2 } else { 4 } {
                let value = after.get(slot::X, cell);
                assert!(value == before.get(slot::X, cell) && value.re > 0.0, "{case}: cell {cell} is {value}");
            }
        });
    }
}
