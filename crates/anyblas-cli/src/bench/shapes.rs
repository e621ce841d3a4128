//! The sizes that the benchmark chooses by itself.

use crate::routines::{Argument, Case, Format, Routine};
use crate::sizes::{Class, draw_side};
use fastrand::Rng;
use serde::Serialize;
use std::ops::RangeInclusive;

/// The bytes of an operand that no cache holds.
pub const PAST_THE_CACHES: usize = 100_000_000;
/// The short sides of a skinny shape.
pub const SHORT: RangeInclusive<usize> = 2..=32;
/// A sweep takes every size up to this, and this many sizes in each doubling above it.
const SWEEP_STEPS: [usize; 2] = [40, 8];

/// A class of shapes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Regime {
    /// Sides of 2 to 24
    Tiny,
    /// Between tiny and large
    Middling,
    /// Sides of 500 to 4000 on a CPU and 4000 to 16000 on a GPU, or 100 MB and more in levels 1 and 2, in multiples of 64
    Large,
    /// Large, with odd sides
    Odd,
    /// One or two sides of 2 to 32, and the rest large
    Skinny,
}

/// The sides of a large product.
pub fn large_sides(class: Class) -> RangeInclusive<usize> {
    match class {
        Class::Cpu => 500..=4000,
        Class::Gpu => 4000..=16000,
        Class::SoftwareGpu => 128..=256,
    }
}

impl Regime {
    /// Sides for a routine, if it has such shapes. `large` are those of a large product, and `band` is a band's width.
    pub fn draw(
        self,
        routine: Routine,
        class: Class,
        large: &RangeInclusive<usize>,
        band: usize,
        random: &mut Rng,
    ) -> Option<[usize; 3]> {
        let (count, level) = (routine.sizes().len(), routine.level());
        let bytes = if matches!(class, Class::SoftwareGpu) { 1 << 18 } else { PAST_THE_CACHES };
        let elements = draw_side(random, &(bytes..=3 * bytes)) / routine.input.size();
        let side_for = |elements: usize| match (level, routine.family.format) {
            (1, _) => elements,
            (_, Format::Band) => elements.div_ceil(band),
            _ if count == 1 => (2 * elements).isqrt(),
            _ => elements.isqrt(),
        };
        let has_members = routine.has(Argument::Count) || routine.has(Argument::Groups);
        let range = match self {
            Self::Skinny if count < 2 || has_members || routine.has(Argument::Window) || routine.has(Argument::Ku) => {
                return None;
            }
            Self::Tiny if has_members => 2..=16,
            Self::Tiny => 2..=24,
            _ if count == 0 => return None,
            Self::Middling if has_members || routine.has(Argument::Window) => 17..=64,
            _ if has_members || routine.has(Argument::Window) => 64..=(*large.start()).clamp(64, 128),
            Self::Middling if level == 3 && *large.start() > 25 => 25..=*large.start(),
            Self::Middling if level == 3 => 25..=(*large.end()).max(25),
            Self::Middling => 25..=side_for(elements / 64).max(25),
            _ if level == 3 => large.clone(),
            _ => side_for(elements)..=side_for(elements),
        };
        let mut sides = [(); 3].map(|()| draw_side(random, &range));
        match self {
            Self::Tiny if random.bool() => sides = [sides[0]; 3],
            Self::Tiny | Self::Middling => {}
            Self::Large => sides = sides.map(|side| side.next_multiple_of(64)),
            Self::Odd => sides = sides.map(|side| side | 1),
            Self::Skinny => {
                let short = random.usize(..count);
                sides[short] = draw_side(random, &SHORT);
                if level == 2 {
                    sides[1 - short] = elements / sides[short];
                } else if count == 3 && random.bool() {
                    sides[(short + 1) % 3] = draw_side(random, &SHORT);
                }
            }
        }
        Some(sides)
    }
}

/// Every small size, evenly spread larger ones, and both sides of each power of two and of the points between them.
pub fn sweep(range: &RangeInclusive<usize>) -> Vec<usize> {
    let [every, steps] = SWEEP_STEPS;
    let spread = (0..40 * steps).map(|step| (step as f64 / steps as f64).exp2().round() as usize);
    let edges = (1..40).flat_map(|power| [2 << power, 3 << power]).flat_map(|edge: usize| edge - 1..=edge + 1);
    let mut sizes: Vec<_> = (1..=every)
        .chain(spread)
        .chain(edges)
        .chain([*range.start(), *range.end()])
        .filter(|size| range.contains(size))
        .collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

/// A middling size, and one past the caches.
pub fn default_sides(class: Class, routine: Routine) -> &'static [usize] {
    match (class, routine.level(), routine.family.format) {
        _ if routine.has(Argument::Window) => &[28, 56],
        _ if routine.has(Argument::Count) || routine.has(Argument::Groups) => &[4, 8, 16, 32, 128],
        (Class::SoftwareGpu, 1, _) => &[1 << 16],
        (Class::SoftwareGpu, ..) => &[256],
        (_, 1, _) => &[4096, 1 << 25],
        (_, 2, Format::Band) => &[1000, 1 << 18],
        (Class::Cpu, 2, _) => &[256, 6000],
        (Class::Cpu, ..) => &[13, 200, 1000, 2048],
        (Class::Gpu, 2, _) => &[1024, 12288],
        (Class::Gpu, ..) => &[1024, 4096, 8192],
    }
}

/// The members that make a batch outgrow a GPU's caches, or keep a CPU's threads busy.
pub fn default_batch(class: Class, case: &Case) -> usize {
    let routine = case.routine;
    let bytes: usize = match class {
        Class::Gpu => 1 << 29,
        Class::Cpu => 1 << 22,
        Class::SoftwareGpu => 1 << 18,
    };
    let each = || {
        case.operands()
            .iter()
            .map(|it| it.rows.saturating_mul(it.columns).saturating_mul(it.scalar.size()))
            .fold(1, usize::saturating_add)
    };
    match () {
        _ if routine.has(Argument::Count) => (bytes / each()).max(2),
        _ if routine.has(Argument::Groups) => (bytes / each()).clamp(2, 256),
        _ if routine.has(Argument::Window) => (bytes / each()).clamp(1, 32),
        _ => 1,
    }
}
