//! One call of a routine: a value for each argument.

use super::slot::{self, A, B, C, X, Y, Z};
use super::{Argument, Epilogue, Form, Formula, Members, Placing, Routine, Slots, Window};
use crate::array::round;
use anyblas::{Precision, c64};
use fastrand::Rng;
use std::fmt;

/// What is done to a matrix before it is used, under BLAS's letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transpose {
    N,
    T,
    C,
    /// The conjugate alone, which only the copies of a matrix take.
    R,
}

impl Transpose {
    pub fn transposes(self) -> bool {
        matches!(self, Self::T | Self::C)
    }
}

/// The groups of a grouped product. Each has from half to all of the case's sides.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    pub count: usize,
    pub seed: u64,
    /// Whether they differ in their transposes, factors and numbers of members too, and may have any smaller sides.
    pub wild: bool,
    /// Each starts at a multiple of this many elements.
    pub alignment: usize,
}

/// A call of a routine, apart from the contents of its arrays. Fields that the routine lacks keep their first values.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub routine: Routine,
    pub row_major: bool,
    pub right: bool,
    pub lower: bool,
    pub unit: bool,
    pub transposes: [Transpose; 2],
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub kl: usize,
    pub ku: usize,
    pub batch: usize,
    pub alpha: c64,
    pub beta: c64,
    /// A modified rotation's flag, h11, h21, h12 and h22.
    pub rotation: [f64; 5],
    pub epilogue: Epilogue,
    pub window: Window,
    pub groups: Option<Groups>,
    pub placings: Slots<Placing>,
    /// Whether α, β and a reduction's result are in the device's memory.
    pub scalars_on_device: bool,
    pub precision: Precision,
    /// The argument to spoil: an array is a row short, a batch's first input is a member long, and anything else has a value that Netlib refuses.
    pub invalid: Option<Argument>,
}

impl Case {
    /// The plainest call. `sizes` are those that the routine takes, and the last is repeated if they are too few.
    pub fn new(routine: Routine, sizes: &[usize]) -> Self {
        let size = |name| {
            let index = routine.sizes().iter().position(|&size| size == name)?;
            sizes.get(index).or(sizes.last()).copied()
        };
        let n = size(Argument::N).unwrap_or(1);
        let accumulates = matches!(routine.formula(), Formula::Add | Formula::Outer | Formula::ConjugateOuter);
        Self {
            routine,
            row_major: false,
            right: false,
            lower: false,
            unit: false,
            transposes: [Transpose::N; 2],
            m: size(Argument::M).unwrap_or(n),
            n,
            k: size(Argument::K).unwrap_or(0),
            kl: 0,
            ku: 0,
            batch: 1,
            alpha: c64::ONE,
            beta: if accumulates { c64::ONE } else { c64::ZERO },
            rotation: [-1.0, 0.6, -0.8, 0.8, 0.6],
            epilogue: Epilogue::default(),
            window: Window::plain([n; 2]),
            groups: routine.has(Argument::Groups).then_some(Groups { count: 3, seed: 0, wild: false, alignment: 1 }),
            placings: Default::default(),
            scalars_on_device: false,
            precision: Precision::default(),
            invalid: None,
        }
    }

    /// Sets those of α and β that the routine takes, rounded to their types.
    pub fn with_factors(self, alpha: c64, beta: c64) -> Self {
        let sum = self.routine.input.sum();
        let choose = |full, real, new, old| match (self.routine.has(full), self.routine.has(real)) {
            (true, _) => round(sum, new),
            (_, true) => round(sum.part(), new),
            _ => old,
        };
        Self {
            alpha: choose(Argument::Alpha, Argument::RealAlpha, alpha, self.alpha),
            beta: choose(Argument::Beta, Argument::RealBeta, beta, self.beta),
            ..self
        }
    }

    /// The case with each combination of the side, triangle, transposes and diagonal that its routine takes.
    pub fn with_each_option(self) -> Vec<Self> {
        let transposes: &[_] = match (self.routine.formula(), self.routine.family.form) {
            (Formula::RankK, Form::Hermitian) => &[Transpose::N, Transpose::C],
            (Formula::RankK, _) if self.routine.input.is_complex() => &[Transpose::N, Transpose::T],
            (Formula::CopyMatrix | Formula::Rearrange, _) if self.routine.input.is_complex() => {
                &[Transpose::N, Transpose::T, Transpose::C, Transpose::R]
            }
            _ if self.routine.extension && !self.routine.input.is_complex() => &[Transpose::N, Transpose::T],
            _ => &[Transpose::N, Transpose::T, Transpose::C],
        };
        let choices = |case: Self, argument: Argument| match argument {
            Argument::Side => vec![case, Self { right: true, ..case }],
            Argument::Uplo => vec![case, Self { lower: true, ..case }],
            Argument::Diag => vec![case, Self { unit: true, ..case }],
            Argument::TransA => transposes.iter().map(|&a| Self { transposes: [a, Transpose::N], ..case }).collect(),
            Argument::TransB => {
                transposes.iter().map(|&b| Self { transposes: [case.transposes[0], b], ..case }).collect()
            }
            _ => vec![case],
        };
        self.routine
            .family
            .arguments
            .iter()
            .fold(vec![self], |cases, &argument| cases.into_iter().flat_map(|case| choices(case, argument)).collect())
    }

    /// The calls that this one stands for: one for each group, following one another in the arrays, or else itself.
    pub fn parts(&self) -> Vec<Self> {
        let Some(Groups { count, seed, wild, alignment }) = self.groups else { return vec![*self] };
        let (mut random, mut placings) = (Rng::with_seed(seed), self.placings);
        let draw = |index| {
            let [m, n, k] =
                [self.m, self.n, self.k].map(|side| random.usize(if wild { 0 } else { side.div_ceil(2) }..=side));
            let invalid = self.invalid.filter(|_| index == count - 1);
            let mut part = Self { m, n, k, groups: None, placings, invalid, ..*self };
            if wild {
                part.transposes = self.transposes.map(|option| if random.bool() { option } else { Transpose::T });
                [part.alpha, part.beta] = [self.alpha, self.beta].map(|it| [it, it, -it, c64::ZERO][random.usize(..4)]);
                part.batch = random.usize(..=2 * self.batch);
            }
            for slot in [A, B, C] {
                let end = part.operand(slot).len() + placings[slot].gap.unwrap_or(0);
                placings[slot].offset = end.next_multiple_of(alignment);
            }
            part
        };
        (0..count).map(draw).collect()
    }

    /// The letter of an option, or `None` for any other argument.
    pub fn letter(&self, argument: Argument) -> Option<u8> {
        Some(match argument {
            Argument::Side => b"LR"[usize::from(self.right)],
            Argument::Uplo => b"UL"[usize::from(self.lower)],
            Argument::Diag => b"NU"[usize::from(self.unit)],
            Argument::TransA => b"NTCR"[self.transposes[0] as usize],
            Argument::TransB => b"NTCR"[self.transposes[1] as usize],
            _ => return None,
        })
    }

    /// The letters of all the options, in the order of the arguments.
    pub fn letters(&self) -> String {
        self.routine.family.arguments.iter().filter_map(|&argument| self.letter(argument)).map(char::from).collect()
    }

    /// The value of a size, a leading dimension or an increment, or `None` for any other argument.
    pub fn integer(&self, argument: Argument) -> Option<isize> {
        let leading = |slot: usize| self.operand(slot).leading() as isize;
        Some(match argument {
            Argument::M => self.m as isize,
            Argument::N => self.n as isize,
            Argument::K => self.k as isize,
            Argument::Kl => self.kl as isize,
            Argument::Ku => self.ku as isize,
            Argument::Lda => self.source(A).leading() as isize,
            Argument::Ldb if self.routine.formula() == Formula::Rearrange => leading(A),
            Argument::Ldb => leading(B),
            Argument::Ldc => leading(C),
            Argument::IncX => self.placings[X].increment,
            Argument::IncY => self.placings[Y].increment,
            Argument::IncZ => self.placings[Z].increment,
            Argument::Stride(slot) => self.operand(slot).batch_stride() as isize,
            Argument::Count => self.batch as isize,
            _ => return None,
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.routine)?;
        let factor = |value: c64| if value.im == 0.0 { format!("{:.3}", value.re) } else { format!("{value:.3}") };
        for &argument in self.routine.family.arguments {
            let value = match argument {
                Argument::Alpha | Argument::RealAlpha => Some(factor(self.alpha)),
                Argument::Beta | Argument::RealBeta => Some(factor(self.beta)),
                Argument::N if self.routine.has(Argument::Window) => continue,
                Argument::Stride(_) | Argument::Count => continue,
                Argument::Rotation => Some(format!("{:.3?}", self.rotation)),
                _ => self.letter(argument).map(|letter| char::from(letter).to_string()),
            };
            if let Some(value) = value.or_else(|| self.integer(argument).map(|integer| integer.to_string())) {
                write!(formatter, " {}={value}", format!("{argument:?}").to_lowercase().trim_start_matches("real"))?;
            }
        }
        let used = slot::ALL.into_iter().filter(|&slot| self.uses(slot));
        let operands: Vec<_> = used.map(|slot| self.operand(slot)).collect();
        let list = |name: &str, shown: bool, describe: &dyn Fn(&super::Operand) -> String| {
            shown.then(|| format!("{name}=[{}]", operands.iter().map(describe).collect::<Vec<_>>().join(", ")))
        };
        let any = |test: fn(Placing) -> bool| operands.iter().any(|operand| test(operand.placing));
        let remarks = [
            self.routine.has(Argument::Window).then(|| self.window.to_string()),
            self.routine.has(Argument::Bias).then(|| format!("{:?}", self.epilogue).to_lowercase()),
            self.groups.map(|groups| format!("groups={}{}", groups.count, if groups.wild { " (wild)" } else { "" })),
            list("offsets", any(|it| it.offset != 0), &|it| it.placing.offset.to_string()),
            list("by-rows", any(|it| it.crosswise), &|it| it.row_major.to_string()),
            (self.batch != 1).then(|| format!("batch={}", self.batch)),
            list(
                "strides",
                self.batch != 1 || any(|it| it.members == Members::Table),
                &|it| match it.placing.members {
                    Members::Forward => it.batch_stride().to_string(),
                    Members::Backward => format!("-{}", it.batch_stride()),
                    Members::Table => format!("table of {}", it.batch_stride()),
                },
            ),
            (self.precision != Precision::default()).then(|| format!("precision={}", self.precision)),
            self.row_major.then(|| "row-major".into()),
            self.scalars_on_device.then(|| "scalars-on-device".into()),
            self.invalid.map(|argument| format!("invalid={argument:?}").to_lowercase()),
        ];
        remarks.into_iter().flatten().try_for_each(|remark| write!(formatter, " {remark}"))
    }
}
