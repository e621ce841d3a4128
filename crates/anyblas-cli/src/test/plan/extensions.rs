//! The trials of the extensions: their epilogues, windows, groups and batches, and a thinner sweep of sizes.

use super::{MODEST, Planner, Style};
use crate::routines::{Argument, Axis, Bias, Case, Epilogue, Formula, Groups, Members, Scales, Window, slot};
use crate::sizes::Class;
use anyblas::Activation;

/// The members of the longest batch, which is past the 65,535 blocks of a grid.
const LONGEST_BATCH: usize = 100_000;
/// Batches take every side up to this, since small matrices share a block or a vector in ways that depend on the side.
const TINY: usize = 33;

impl Planner {
    /// One round of an extension's trials. There are many extensions and they share their kernels, so each takes a
    /// share of the standard sweeps.
    pub(super) fn extension(&mut self) {
        let (routine, on_gpu) = (self.routine, matches!(self.reach.class, Class::Gpu));
        let cheap = routine.level() == 1 && !routine.takes_batches();
        // A GPU in software is slow both to compile and to run.
        let sparing = if matches!(self.reach.class, Class::SoftwareGpu) && !self.reach.full { 2 } else { 1 };
        let share = |share| sparing * if cheap { 1 } else { share };
        self.thinned(share(2), Self::small_sizes);
        self.thinned(share(2 * routine.sizes().len()), Self::thresholds);
        self.thinned(share(4), Self::patterns);
        self.thinned(share(if on_gpu { 2 } else { 5 }), Self::skinny_shapes);
        self.thinned(sparing, Self::large_in_each_style);
        if routine.takes_batches() && (!self.reach.fortran || routine.has(Argument::Count)) {
            self.batches();
        }
        if routine.has(Argument::Count) {
            self.thinned(sparing, Self::tiny_batches);
        }
        if routine.formula() == Formula::Rearrange {
            self.squares();
        }
    }

    /// Keeps one in every `share` of a sweep's trials.
    fn thinned(&mut self, share: usize, sweep: fn(&mut Self)) {
        let first = self.trials.len();
        sweep(self);
        let mut added = self.trials.split_off(first);
        self.random.shuffle(&mut added);
        self.trials.extend(added.into_iter().step_by(share));
    }

    /// Whole tiles, ragged tiles on aligned lines, and no alignment at all.
    fn large_in_each_style(&mut self) {
        let large = self.large();
        for style in [Style::Tight, Style::Aligned, Style::Loose] {
            let sides = if style == Style::Tight { [large; 3] } else { self.sides(large, large + large / 2) };
            let pattern = self.ordinary();
            self.add_in_style(sides, pattern, style);
        }
    }

    /// A square that keeps its leading dimension is transposed with no copy.
    fn squares(&mut self) {
        for most in [4, 16, 40, 70, 150, 2 * self.large()].repeat(2) {
            let side = self.sides(most / 2, most)[0];
            let placings = &mut self.add_ordinary([side; 3]).case.placings;
            placings[slot::B] = placings[slot::A];
        }
    }

    fn add_batch(&mut self, sides: [usize; 3], count: usize, style: Style) {
        let pattern = self.ordinary();
        let mut case = self.add_in_style(sides, pattern, style).case;
        let mut members = count;
        if let Some(groups) = &mut case.groups {
            groups.count = count.min(1000);
            members = count.div_ceil(1000);
        }
        if count == LONGEST_BATCH {
            case.window = Window::plain([1, sides[0]]);
        }
        self.choose_batch(&mut case, members, style);
        self.trials.last_mut().expect("one was just added").case = case;
    }

    fn batches(&mut self) {
        let longest = self.pick(&[1_usize, 2, 2]);
        for (count, most) in
            [(0, 9), (1, 9), (2, 3), (3, 17), (7, 40), (33, 16), (257, 9), (3, 100), (LONGEST_BATCH, longest)]
        {
            let (sides, style) =
                (self.sides(most.div_ceil(2), most), self.pick(&[Style::Tight, Style::Aligned, Style::Loose]));
            self.add_batch(
                sides,
                count,
                if count == LONGEST_BATCH && style == Style::Aligned { Style::Tight } else { style },
            );
        }
    }

    /// Square members with no gaps, and members of any shape and layout, in numbers that leave a block part empty.
    fn tiny_batches(&mut self) {
        for side in 1..=TINY {
            let count = |planner: &mut Self| planner.random.usize(3..=(MODEST / (side * side)).min(600));
            let (squares, others, mut sides) = (count(self), count(self), self.sides(1, side));
            self.add_batch([side; 3], squares, Style::Tight);
            sides[self.random.usize(..self.routine.sizes().len())] = side;
            let style = self.pick(&[Style::Tight, Style::Aligned, Style::Loose, Style::Loose]);
            self.add_batch(sides, others, style);
        }
    }

    /// Makes a case a batch. Its arrays are all strided, all in tables, or in a loose style each as it likes.
    pub(super) fn choose_batch(&mut self, case: &mut Case, count: usize, style: Style) {
        let ways = if self.reach.fortran {
            &[Members::Forward][..]
        } else {
            &[Members::Forward, Members::Forward, Members::Table, Members::Backward]
        };
        let common = self.pick(&ways[..ways.len().min(3)]);
        case.batch = count;
        for slot in slot::ALL {
            let shared = !case.outputs().contains(&slot)
                && !self.reach.fortran
                && self.random.u8(..if style == Style::Loose { 4 } else { 8 }) == 0;
            let gap = match style {
                Style::Tight => 0,
                Style::Aligned => case.operand(slot).span().wrapping_neg() % 16,
                Style::Loose => self.pick(&[0, 1, 3, 16]),
            };
            // Other libraries want room for whole columns and increments.
            let placing = case.placings[slot];
            let least = if self.reach.fortran { placing.padding + placing.increment.unsigned_abs() } else { 0 };
            case.placings[slot].gap = (!shared).then_some(gap + least);
            case.placings[slot].members = if style == Style::Loose { self.pick(ways) } else { common };
        }
    }

    /// Gives some arrays the other layout, where a routine has no option that does so.
    pub(super) fn choose_crossings(&mut self, case: &mut Case, style: Style) {
        if !self.reach.fortran
            && (self.routine.has(Argument::Window) || style == Style::Loose && self.routine.has(Argument::Bias))
        {
            case.placings.iter_mut().for_each(|placing| placing.crosswise = self.random.u8(..4) == 0);
        }
    }

    /// Draws the epilogue, the window or the groups, if the routine has them.
    pub(super) fn choose_extras(&mut self, case: &mut Case) {
        let routine = self.routine;
        if routine.has(Argument::Bias) {
            let scaled = routine.input.is_fp8() || self.random.u8(..3) == 0;
            let scales = if scaled { &[Scales::None, Scales::One, Scales::Each][..] } else { &[Scales::None] };
            let activations = [Activation::Identity, Activation::Relu, Activation::Gelu];
            case.epilogue = Epilogue {
                addend: self.random.bool(),
                bias: self.pick(&[Bias::None, Bias::Column, Bias::Column, Bias::Row, Bias::Row, Bias::Whole]),
                scales: [self.pick(scales), self.pick(scales)],
                activation: self.pick(&activations[..if routine.input.is_complex() { 1 } else { 3 }]),
            };
        }
        if routine.has(Argument::Groups) {
            let large = case.m.max(case.n).max(case.k) > 150;
            let count = self.random.usize(1..=if large { 2 } else { 9 });
            case.groups =
                Some(Groups { count, seed: self.random.u64(..), wild: !large && self.random.bool(), alignment: 1 });
        }
        if routine.has(Argument::Window) {
            // The image has about n pixels, and the patches about k rows.
            let height = self.sides(1, case.n.max(1))[0];
            let axes = [height, case.n.div_ceil(height)].map(|pixels| self.choose_axis(pixels));
            case.window = Window { axes, flipped: self.random.bool() };
            case.k = case.k.div_ceil(case.window.taps());
        }
    }

    fn choose_axis(&mut self, pixels: usize) -> Axis {
        let (taps, dilation): (usize, usize) = (self.pick(&[1, 2, 3, 3, 3, 5]), self.pick(&[1, 1, 1, 2, 3]));
        let least = ((taps - 1) * dilation + 1).saturating_sub(pixels).div_ceil(2);
        let padding = self.pick(&[0, 0, taps / 2, taps / 2, 1, taps + 1]).max(least);
        Axis { pixels, taps, padding, stride: self.pick(&[1, 1, 1, 2, 2, 3]), dilation }
    }
}
