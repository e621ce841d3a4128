//! The cases that the benchmark's options ask for.

use super::options::{Options, Shape, Types};
use super::shapes::{self, Regime, default_batch, default_sides};
use super::{ceiling, first};
use crate::routines::{
    Argument, Axis, Case, Epilogue, Formula, Groups, Members, Placing, Routine, Scales, Transpose, Window,
};
use crate::sizes::{Class, draw_side};
use anyblas::{ErrorKind, Result, c64};
use clap::ValueEnum;
use fastrand::Rng;

/// Each group is a case of its own in memory.
const MOST_GROUPS: usize = 1 << 16;
/// The elements in 16 bytes of a half type, to which cuBLAS needs its groups aligned.
const GROUP_ALIGNMENT: usize = 8;

/// Why a case is run.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Asked,
    Drawn(Regime),
    /// To measure the machine's ceiling.
    Probe,
    /// To measure the first product in a process.
    First,
}

impl Options {
    fn routines(&self) -> Result<Vec<Routine>> {
        let mut routines = vec![];
        for word in &self.routines {
            let named = Routine::select(word)?;
            let wanted = |routine: &Routine| match self.types.as_slice() {
                [] if named.len() == 1 || self.ranks() => true,
                [] => {
                    let has_real =
                        named.iter().any(|other| other.family.name == routine.family.name && !other.input.is_complex());
                    routine.input.size() >= 4 && routine.input.is_complex() != has_real
                }
                types => types.iter().any(|Types(pair)| {
                    pair.is_none_or(|pair| pair == (routine.input, routine.output) && routine.second == routine.input)
                }),
            };
            routines.extend(named.iter().copied().filter(wanted));
        }
        Ok(routines)
    }

    /// Whether the case's options are among those asked for. Options that were not mentioned are free for a `random`
    /// case, and otherwise plain.
    fn allows(&self, case: &Case, random: bool) -> bool {
        let mut plain = Case::new(case.routine, &[1]);
        // Matrix units take bytes only along the depth, and a plain copy is no test of `omatcopy`.
        if case.routine.input.size() == 1 || matches!(case.routine.formula(), Formula::CopyMatrix | Formula::Rearrange)
        {
            plain.transposes[0] = Transpose::T;
        }
        let matches = |asked: &[String], arguments: &[Argument]| {
            let arguments: Vec<_> = arguments.iter().filter(|&&argument| case.routine.has(argument)).collect();
            let letters =
                |case: &Case| arguments.iter().filter_map(|&&argument| case.letter(argument)).collect::<Vec<_>>();
            // A real matrix's conjugate transpose is only another spelling.
            let distinct = case.routine.input.is_complex() || !case.transposes.contains(&Transpose::C);
            let spells = |text: &String| match text.as_str() {
                "ALL" => distinct,
                text => text.bytes().cycle().take(arguments.len()).eq(letters(case)),
            };
            match asked {
                [] if random && !(case.routine.input.size() == 1 && self.ranks()) => distinct,
                [] => letters(case) == letters(&plain),
                _ => asked.iter().any(spells),
            }
        };
        matches(&self.trans, &[Argument::TransA, Argument::TransB])
            && matches(&self.side, &[Argument::Side])
            && matches(&self.uplo, &[Argument::Uplo])
            && matches(&self.diag, &[Argument::Diag])
    }

    fn with_epilogues(&self, case: Case) -> Vec<Case> {
        let input = case.routine.input;
        let scales = [self.scales.unwrap_or(if input.is_fp8() { Scales::One } else { Scales::None }); 2];
        let epilogue = Epilogue { addend: self.beta != 0.0, bias: self.bias, scales, ..case.epilogue };
        match case.routine.has(Argument::Bias) {
            false => vec![case],
            true if input.is_complex() => vec![Case { epilogue, ..case }],
            true => self
                .activation
                .iter()
                .map(|&activation| Case { epilogue: Epilogue { activation, ..epilogue }, ..case })
                .collect(),
        }
    }

    /// Each allowed call of one shape. Its factors leave work to do, and keep the values in range however often it is
    /// repeated.
    fn calls(&self, class: Class, routine: Routine, sides: &[usize], random: bool) -> Result<Vec<Case>> {
        let (alpha, beta) = match routine.formula() {
            Formula::Scale if routine.input.is_complex() && routine.has(Argument::Alpha) => (c64::new(0.6, 0.8), 0.0),
            Formula::Scale | Formula::Rearrange => (-c64::ONE, 0.0),
            Formula::Add | Formula::Rotate | Formula::AddMatrices => (0.6.into(), 0.8),
            _ => (c64::ONE, self.beta),
        };
        let increment = if routine.has(Argument::IncX) { self.increment as isize } else { 1 };
        let members = if self.table && routine.takes_batches() { Members::Table } else { Members::Forward };
        let mut case = Case {
            placings: [Placing { padding: self.pad as usize, increment, members, ..Placing::default() }; _],
            row_major: self.row_major && routine.level() > 1,
            ..Case::new(routine, sides).with_factors(alpha, beta.into())
        };
        if routine.has(Argument::Window) {
            let (taps, stride) = (self.kernel.into(), self.stride.into());
            case.window =
                Window { axes: [Axis { taps, padding: taps / 2, stride, ..Axis::plain(case.n) }; 2], flipped: false };
        }
        let count = self
            .batch
            .filter(|_| routine.takes_batches())
            .map_or_else(|| default_batch(class, &case), |count| count as usize);
        match &mut case.groups {
            Some(_) if count > MOST_GROUPS => {
                return Err(
                    ErrorKind::Invalid.error(format_args!("{routine} takes a --batch of at most {MOST_GROUPS}"))
                );
            }
            Some(groups) => *groups = Groups { count, seed: self.seed, wild: false, alignment: GROUP_ALIGNMENT },
            None => case.batch = count,
        }
        let bands = if routine.has(Argument::Ku) { &self.band[..] } else { &[0] };
        let banded = bands.iter().map(|&band| Case { kl: band as usize, ku: band as usize, ..case });
        let calls: Vec<_> = banded
            .flat_map(|case| self.with_epilogues(case))
            .flat_map(Case::with_each_option)
            .filter(|case| self.allows(case, random))
            .collect();
        if calls.is_empty() {
            let message =
                format_args!("{routine} has no such options: see --trans, --side, --uplo and --diag in --help");
            return Err(ErrorKind::Invalid.error(message));
        }
        Ok(calls)
    }

    /// One shape with one of its allowed options.
    fn draw(&self, class: Class, routine: Routine, sides: [usize; 3], random: &mut Rng) -> Result<Option<Case>> {
        Ok(random.choice(self.calls(class, routine, &sides, true)?))
    }

    fn by_class(&self, class: Class, routine: Routine, random: &mut Rng) -> Result<Vec<(Case, Purpose)>> {
        let regimes = if self.regimes.is_empty() { Regime::value_variants() } else { &self.regimes };
        let large = self.range.first().cloned().unwrap_or(shapes::large_sides(class));
        let (band, mut cases) = (1 + self.band[0] as usize * (1 + usize::from(routine.has(Argument::Kl))), vec![]);
        for &regime in regimes.iter().cycle().take(regimes.len() * usize::from(self.draws)) {
            if let Some(sides) = regime.draw(routine, class, &large, band, random) {
                cases.extend(self.draw(class, routine, sides, random)?.map(|case| (case, Purpose::Drawn(regime))));
            }
        }
        Ok(cases)
    }

    /// Each call in turn takes all the sizes.
    fn swept(&self, class: Class, routine: Routine, sizes: Vec<usize>) -> Result<Vec<Case>> {
        let sizes = sizes.into_iter().take(if routine.sizes().is_empty() { 1 } else { usize::MAX });
        let calls = sizes.map(|size| self.calls(class, routine, &[size], false)).collect::<Result<Vec<_>>>()?;
        Ok((0..calls[0].len()).flat_map(|call| calls.iter().map(move |of_size| of_size[call])).collect())
    }

    fn by_shape(&self, class: Class, routine: Routine, random: &mut Rng) -> Result<Vec<Case>> {
        let (mut shapes, mut cases) = (self.shapes.clone(), vec![]);
        if shapes.is_empty() && self.random == 0 {
            shapes.extend(default_sides(class, routine).iter().map(|&side| Shape(vec![side])));
        }
        shapes.truncate(if routine.sizes().is_empty() { 1 } else { usize::MAX });
        for Shape(sides) in shapes {
            cases.extend(self.calls(class, routine, &sides, false)?);
        }
        for _ in 0..self.random {
            let sides = [0, 1, 2]
                .map(|side| draw_side(random, self.range.get(side).or(self.range.last()).unwrap_or(&(500..=4000))))
                .map(|side| side.next_multiple_of(self.multiple.into()));
            cases.extend(self.draw(class, routine, sides, random)?);
        }
        Ok(cases)
    }

    /// Every case in the order of the run. A peer's process makes the same list.
    pub fn cases(&self, class: Class) -> Result<Vec<(Case, Purpose)>> {
        let (routines, mut cases, mut random) = (self.routines()?, vec![], Rng::with_seed(self.seed));
        let asked = |cases: Vec<Case>| cases.into_iter().map(|case| (case, Purpose::Asked)).collect();
        for &routine in &routines {
            cases.extend(match &self.sweep {
                Some(range) => asked(self.swept(class, routine, shapes::sweep(range))?),
                None if self.ranks() => self.by_class(class, routine, &mut random)?,
                None => asked(self.by_shape(class, routine, &mut random)?),
            });
        }
        if cases.is_empty() {
            let lacked = if routines.is_empty() { "types" } else { "classes of shape" };
            return Err(ErrorKind::Invalid.error(format_args!("none of those routines has one of those {lacked}")));
        }
        if self.ranks() {
            random.shuffle(&mut cases);
            cases.splice(..0, ceiling::probes(class, &routines).into_iter().map(|case| (case, Purpose::Probe)));
        }
        if self.ranks_everything() && self.interface.is_none() {
            cases.insert(0, (first::product(class)?, Purpose::First));
        }
        let precision = self.precision()?;
        Ok(cases.into_iter().map(|(case, purpose)| (Case { precision, ..case }, purpose)).collect())
    }
}
