//! One call of a routine: a value for each argument, and the arrays and the product that follow from them.

use super::slot::{A, B, C, X, Y};
use super::{Argument, Form, Format, Formula, Operand, Placing, Routine};
use crate::array::round;
use anyblas::{Precision, c64};
use std::fmt;

/// What is done to a matrix before it is used, under BLAS's letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transpose {
    N,
    T,
    C,
}

/// An array as it enters a product.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub slot: usize,
    pub transposed: bool,
    pub conjugated: bool,
}

impl View {
    fn of(slot: usize, option: Transpose) -> Self {
        Self { slot, transposed: option != Transpose::N, conjugated: option == Transpose::C }
    }

    /// The transpose, or with `conjugate` the adjoint.
    pub fn flip(self, conjugate: bool) -> Self {
        Self { transposed: !self.transposed, conjugated: self.conjugated ^ conjugate, ..self }
    }
}

/// The product in a routine's formula. In a solve it is the one that the solution must satisfy.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub left: View,
    pub right: View,
    /// Whether the product's mirror image is added too.
    pub mirrored: bool,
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
    pub placings: [Placing; 3],
    /// Whether α, β and a reduction's result are in the device's memory.
    pub scalars_on_device: bool,
    pub precision: Precision,
    /// The argument to spoil: an array is a row short, and anything else has a value that Netlib refuses.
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

    /// The rows and columns of each array, whether the routine has it or not.
    fn shapes(&self) -> [(usize, usize); 3] {
        let Self { m, n, k, transposes: [a, b], .. } = *self;
        let stored = |option, (rows, columns)| if option == Transpose::N { (rows, columns) } else { (columns, rows) };
        match self.routine.formula() {
            Formula::Matmul => [stored(a, (m, k)), stored(b, (k, n)), (m, n)],
            Formula::RankK => [stored(a, (n, k)), stored(a, (n, k)), (n, n)],
            Formula::SideMatmul | Formula::SolveMatrix => [if self.right { (n, n) } else { (m, m) }, (m, n), (m, n)],
            Formula::Matvec if a == Transpose::N => [(m, n), (n, 1), (m, 1)],
            Formula::Givens => [(4, 1); 3],
            Formula::ModifiedGivens => [(9, 1); 3],
            _ => [(m, n), (m, 1), (n, 1)],
        }
    }

    /// Whether the routine has an array in this slot.
    pub fn uses(&self, slot: usize) -> bool {
        self.routine.family.arguments.iter().any(|argument| argument.array() == Some(slot))
    }

    /// The three arrays. One that the routine lacks is empty.
    pub fn operands(&self) -> [Operand; 3] {
        let (routine, shapes) = (self.routine, self.shapes());
        let structured = if matches!(routine.formula(), Formula::Matmul | Formula::RankK) { C } else { A };
        [A, B, C].map(|slot| {
            let (rows, columns) = if self.uses(slot) { shapes[slot] } else { (0, 0) };
            let (form, format) = match slot {
                _ if slot == structured => (routine.family.form, routine.family.format),
                _ if routine.level() == 3 => (Form::General, Format::Full),
                _ => (Form::General, Format::Vector),
            };
            let beside = if format == Format::Band { self.ku } else { rows };
            let (below, above) = match (form, format) {
                (Form::General, Format::Band) => (self.kl, self.ku),
                (Form::General, _) => (rows, columns),
                _ if self.lower => (beside, 0),
                _ => (0, beside),
            };
            let placing = self.placings[slot];
            Operand {
                scalar: if slot == C && routine.level() == 3 { routine.output } else { routine.input },
                rows,
                columns,
                below,
                above,
                form,
                format,
                unit: self.unit && slot == structured,
                row_major: self.row_major && format != Format::Vector,
                count: if placing.gap.is_some() { self.batch } else { 1 },
                placing,
            }
        })
    }

    /// The arrays that the routine writes.
    pub fn outputs(&self) -> &'static [usize] {
        match self.routine.formula() {
            formula if formula.is_reduction() => &[],
            Formula::Swap | Formula::Rotate | Formula::RotateModified => &[X, Y],
            Formula::Outer | Formula::ConjugateOuter => &[A],
            _ if self.uses(C) => &[C],
            _ => &[B],
        }
    }

    /// Whether the array's contents count. With α = 0 the inputs' do not, and with β = 0 the output's do not.
    pub fn reads(&self, slot: usize) -> bool {
        match self.routine.formula() {
            Formula::Swap | Formula::Scale | Formula::Rotate | Formula::RotateModified | Formula::WideDot => true,
            _ if self.outputs() == [slot] && slot != B => self.beta != c64::ZERO,
            _ => self.alpha != c64::ZERO,
        }
    }

    /// The routine's product. Routines on vectors alone get xᵀy.
    pub fn product(&self) -> Product {
        let (formula, form) = (self.routine.formula(), self.routine.family.form);
        let plain = |slot| View::of(slot, Transpose::N);
        let a = View::of(A, self.transposes[0]);
        let (left, right, mirrored) = match formula {
            Formula::Matmul => (a, View::of(B, self.transposes[1]), false),
            Formula::RankK => {
                let other = View { slot: if self.uses(B) { B } else { A }, ..a };
                (a, other.flip(form == Form::Hermitian), self.uses(B))
            }
            Formula::SideMatmul | Formula::SolveMatrix if self.right => (plain(B), a, false),
            Formula::SideMatmul | Formula::SolveMatrix | Formula::Matvec | Formula::SolveVector => (a, plain(B), false),
            Formula::Outer | Formula::ConjugateOuter => {
                let other = plain(if self.uses(Y) { Y } else { X });
                (plain(X), other.flip(formula == Formula::ConjugateOuter), self.uses(Y) && form != Form::General)
            }
            _ => (plain(X).flip(formula == Formula::ConjugateDot), plain(Y), false),
        };
        Product { left, right, mirrored }
    }

    /// The rows, columns and depth of the product.
    pub fn extent(&self) -> [usize; 3] {
        let (shapes, Product { left, right, .. }) = (self.shapes(), self.product());
        let shape = |view: View| match shapes[view.slot] {
            (rows, columns) if view.transposed => (columns, rows),
            shape => shape,
        };
        [shape(left).0, shape(right).1, shape(left).1]
    }

    /// The letter of an option, or `None` for any other argument.
    pub fn letter(&self, argument: Argument) -> Option<u8> {
        Some(match argument {
            Argument::Side => b"LR"[usize::from(self.right)],
            Argument::Uplo => b"UL"[usize::from(self.lower)],
            Argument::Diag => b"NU"[usize::from(self.unit)],
            Argument::TransA => b"NTC"[self.transposes[0] as usize],
            Argument::TransB => b"NTC"[self.transposes[1] as usize],
            _ => return None,
        })
    }

    /// The letters of all the options, in the order of the arguments.
    pub fn letters(&self) -> String {
        self.routine.family.arguments.iter().filter_map(|&argument| self.letter(argument)).map(char::from).collect()
    }

    /// The value of a size, a leading dimension or an increment, or `None` for any other argument.
    pub fn integer(&self, argument: Argument) -> Option<isize> {
        let leading = |slot: usize| self.operands()[slot].leading() as isize;
        Some(match argument {
            Argument::M => self.m as isize,
            Argument::N => self.n as isize,
            Argument::K => self.k as isize,
            Argument::Kl => self.kl as isize,
            Argument::Ku => self.ku as isize,
            Argument::Lda => leading(A),
            Argument::Ldb => leading(B),
            Argument::Ldc => leading(C),
            Argument::IncX => self.placings[X].increment,
            Argument::IncY => self.placings[Y].increment,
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
                Argument::Rotation => Some(format!("{:.3?}", self.rotation)),
                _ => self.letter(argument).map(|letter| char::from(letter).to_string()),
            };
            if let Some(value) = value.or_else(|| self.integer(argument).map(|integer| integer.to_string())) {
                write!(formatter, " {}={value}", format!("{argument:?}").to_lowercase().trim_start_matches("real"))?;
            }
        }
        let offsets = self.placings.map(|placing| placing.offset);
        let remarks = [
            (offsets != [0; 3]).then(|| format!("offsets={offsets:?}")),
            (self.batch != 1).then(|| format!("batch={}", self.batch)),
            (self.batch != 1).then(|| format!("strides={:?}", self.operands().map(|operand| operand.batch_stride()))),
            (self.precision != Precision::default()).then(|| format!("precision={}", self.precision)),
            self.row_major.then(|| "row-major".into()),
            self.scalars_on_device.then(|| "scalars-on-device".into()),
            self.invalid.map(|argument| format!("invalid={argument:?}").to_lowercase()),
        ];
        remarks.into_iter().flatten().try_for_each(|remark| write!(formatter, " {remark}"))
    }
}
