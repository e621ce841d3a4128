//! The benchmark's options, and the cases that they ask for.

use crate::routines::{Argument, Case, Format, Formula, Placing, Routine, Transpose};
use crate::sizes::{Class, draw_side};
use anyblas::{ErrorKind, Precision, Result, ScalarType, c64};
use std::ffi::OsString;
use std::ops::RangeInclusive;

/// No array of two such sides fits any memory, and sizes below it cannot overflow an index.
const LONGEST_SIDE: usize = 1 << 40;

#[derive(clap::Args)]
pub struct Options {
    /// Routines (sgemm), families (gemm), levels (level2) or all
    #[arg(default_value = "gemm", value_name = "ROUTINE")]
    routines: Vec<String>,
    /// cpu, cuda[:N], hip[:N] or vulkan[:N] [default: ANYBLAS_DEVICE, else the best GPU, else the CPU]
    #[arg(long)]
    pub device: Option<String>,
    /// The types of a family: f32, f64, c32, c64, f16, bf16, f16:f32, bf16:f32 or all [default: f32 and f64, else c32 and c64]
    #[arg(long = "type", value_delimiter = ',', value_parser = parse_type, value_name = "TYPE")]
    types: Vec<Types>,
    /// The routine's m, n and k, as in 3000x4001x5000. The last number serves for any that are left out
    #[arg(long = "shape", value_delimiter = ',', value_parser = parse_shape, value_name = "SHAPE")]
    shapes: Vec<Shape>,
    /// Add this many shapes, with sides drawn log-uniformly from --range and options from those allowed
    #[arg(long, default_value_t = 0, value_name = "COUNT")]
    random: usize,
    /// The sides of random shapes, as in 500..4000, or one range a side, as in 2..32x500..4000x500..4000
    #[arg(long, value_delimiter = 'x', value_parser = parse_range, default_value = "500..4000")]
    range: Vec<RangeInclusive<usize>>,
    /// Decides the random shapes and the inputs
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Transposes, as in NN,NT or N,T, or all [default: N, and all for random shapes]
    #[arg(long, alias = "transposes", value_delimiter = ',', value_name = "LETTERS")]
    trans: Vec<String>,
    /// Sides: L, R or all
    #[arg(long, value_delimiter = ',', value_name = "LETTERS")]
    side: Vec<String>,
    /// Triangles: U, L or all
    #[arg(long, value_delimiter = ',', value_name = "LETTERS")]
    uplo: Vec<String>,
    /// Diagonals: N, U or all
    #[arg(long, value_delimiter = ',', value_name = "LETTERS")]
    diag: Vec<String>,
    /// The diagonals on each side of a band
    #[arg(long, value_delimiter = ',', default_value = "16")]
    band: Vec<u32>,
    /// Elements added to each leading dimension
    #[arg(long, default_value_t = 0)]
    pad: u32,
    /// The increment of each vector
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    increment: u16,
    /// The matrices in a strided batch of gemm
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
    /// β, for the products that take one
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    beta: f64,
    /// full, fast, tf32 or native [default: ANYBLAS_PRECISION, else full]
    #[arg(long)]
    pub precision: Option<Precision>,
    /// Draw inputs from 0 to 1, not from −1 to 1
    #[arg(long)]
    pub positive: bool,
    /// Seconds that each library is timed for in each case
    #[arg(long, default_value = "0.1", value_parser = parse_seconds, value_name = "SECONDS")]
    pub time: f64,
    /// The turns that each library gets in each case [default: 3 to 9, or 1 for a GPU's heavy products]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: Option<u32>,
    /// Also time this BLAS shared library, or one of OpenBLAS, MKL and BLIS by name
    #[arg(long = "peer", value_name = "PATH")]
    pub peers: Vec<OsString>,
    /// Look for no peers but those of --peer
    #[arg(long)]
    pub no_search: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// The types of the inputs and of the output, or `None` for any.
#[derive(Clone, Copy)]
struct Types(Option<(ScalarType, ScalarType)>);

#[derive(Clone)]
struct Shape(Vec<usize>);

fn parse_type(text: &str) -> Result<Types> {
    let (input, output) = text.split_once(':').unwrap_or((text, text));
    Ok(Types(if text.trim().eq_ignore_ascii_case("all") { None } else { Some((input.parse()?, output.parse()?)) }))
}

fn parse_side(text: &str) -> Result<usize, String> {
    let side = text.trim().parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    side.ok_or_else(|| format!("a side is a whole number from 1 to 2^40, not {text:?}"))
}

fn parse_shape(text: &str) -> Result<Shape, String> {
    let sides = text.split(['x', 'X']).map(parse_side).collect::<Result<Vec<_>, _>>()?;
    if sides.len() <= 3 { Ok(Shape(sides)) } else { Err("a shape has at most three sides".into()) }
}

fn parse_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    Some(parse_side(least)?..=parse_side(most)?).filter(|range| !range.is_empty()).ok_or("the range is empty".into())
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds)).ok_or("expected 0 to 3600 seconds")
}

/// A middling size, and one past the caches.
fn default_sides(class: Class, routine: Routine) -> &'static [usize] {
    match (class, routine.level(), routine.family.format) {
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

impl Options {
    fn routines(&self) -> Result<Vec<Routine>> {
        let mut routines = vec![];
        for word in &self.routines {
            let named = Routine::select(word)?;
            let wanted = |routine: &Routine| match self.types.as_slice() {
                [] if named.len() == 1 => true,
                [] => {
                    let has_real =
                        named.iter().any(|other| other.family.name == routine.family.name && !other.input.is_complex());
                    !routine.input.is_half() && routine.input.is_complex() != has_real
                }
                types => {
                    types.iter().any(|Types(pair)| pair.is_none_or(|pair| pair == (routine.input, routine.output)))
                }
            };
            routines.extend(named.iter().copied().filter(wanted));
        }
        Ok(routines)
    }

    /// Whether the case's options are among those asked for. Options that were not mentioned are free for a `random`
    /// case, and otherwise plain.
    fn allows(&self, case: &Case, random: bool) -> bool {
        let plain = Case::new(case.routine, &[1]);
        let matches = |asked: &[String], arguments: &[Argument]| {
            let arguments: Vec<_> = arguments.iter().filter(|&&argument| case.routine.has(argument)).collect();
            let letters =
                |case: &Case| arguments.iter().filter_map(|&&argument| case.letter(argument)).collect::<Vec<_>>();
            // A real matrix's conjugate transpose is only another spelling.
            let distinct = case.routine.input.is_complex() || !case.transposes.contains(&Transpose::C);
            let spells = |text: &String| match text.trim().to_uppercase() {
                text if text == "ALL" => distinct,
                text => text.bytes().cycle().take(arguments.len()).eq(letters(case)),
            };
            match asked {
                [] if random => distinct,
                [] => letters(case) == letters(&plain),
                _ => asked.iter().any(spells),
            }
        };
        matches(&self.trans, &[Argument::TransA, Argument::TransB])
            && matches(&self.side, &[Argument::Side])
            && matches(&self.uplo, &[Argument::Uplo])
            && matches(&self.diag, &[Argument::Diag])
    }

    /// Each allowed call of one shape. Its factors keep the values in range however often it is repeated.
    fn calls(&self, routine: Routine, sides: &[usize], random: bool) -> Result<Vec<Case>> {
        let (alpha, beta) = match routine.formula() {
            Formula::Scale if routine.input.is_complex() && routine.has(Argument::Alpha) => (c64::new(0.6, 0.8), 0.0),
            Formula::Scale => (-c64::ONE, 0.0),
            Formula::Add | Formula::Rotate => (0.6.into(), 0.8),
            _ => (c64::ONE, self.beta),
        };
        let increment = if routine.has(Argument::IncX) { self.increment as isize } else { 1 };
        let case = Case {
            placings: [Placing { padding: self.pad as usize, increment, ..Placing::default() }; 3],
            batch: if routine.is_gemm() { self.batch as usize } else { 1 },
            ..Case::new(routine, sides).with_factors(alpha, beta.into())
        };
        let bands = if routine.has(Argument::Ku) { &self.band[..] } else { &[0] };
        let banded = bands.iter().map(|&band| Case { kl: band as usize, ku: band as usize, ..case });
        let calls: Vec<_> = banded.flat_map(Case::with_each_option).filter(|case| self.allows(case, random)).collect();
        if calls.is_empty() {
            let message =
                format_args!("{routine} has no such options: see --trans, --side, --uplo and --diag in --help");
            return Err(ErrorKind::Invalid.error(message));
        }
        Ok(calls)
    }

    pub fn cases(&self, class: Class) -> Result<Vec<Case>> {
        let (mut cases, mut random) = (vec![], fastrand::Rng::with_seed(self.seed));
        for routine in self.routines()? {
            let mut shapes = self.shapes.clone();
            if shapes.is_empty() && self.random == 0 {
                shapes.extend(default_sides(class, routine).iter().map(|&side| Shape(vec![side])));
            }
            shapes.truncate(if routine.sizes().is_empty() { 1 } else { usize::MAX });
            for Shape(sides) in shapes {
                cases.extend(self.calls(routine, &sides, false)?);
            }
            for _ in 0..self.random {
                let sides = [0, 1, 2].map(|side| draw_side(&mut random, &self.range[side.min(self.range.len() - 1)]));
                let calls = self.calls(routine, &sides, true)?;
                cases.extend(random.choice(calls));
            }
        }
        if cases.is_empty() {
            return Err(ErrorKind::Invalid.error("none of those routines has one of those types"));
        }
        Ok(cases)
    }
}
