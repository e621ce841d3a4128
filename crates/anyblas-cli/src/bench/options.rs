//! The benchmark's options.

use super::shapes::Regime;
use crate::routines::{Bias, Scales};
use anyblas::{Activation, Device, Precision, Result, ScalarType};
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// No array of two such sides fits any memory, and sizes below it cannot overflow an index.
const LONGEST_SIDE: usize = 1 << 40;

#[derive(clap::Args)]
pub struct Options {
    /// Routines (sgemm), families (gemm), levels (level2), extensions, or all for a ranking of every routine, type and class of shape
    #[arg(default_value = "gemm", value_name = "ROUTINE")]
    pub routines: Vec<String>,
    /// cpu, cuda[:N], hip[:N] or vulkan[:N] [default: ANYBLAS_DEVICE, else the best GPU, else the CPU]
    #[arg(long)]
    pub device: Option<String>,
    /// The types of a family: f32, f64, c32, c64, f16, bf16, i8, a pair such as e4m3:bf16, or all [default: f32 and f64, else c32 and c64]
    #[arg(long = "type", value_delimiter = ',', value_parser = parse_type, value_name = "TYPE")]
    pub types: Vec<Types>,
    /// The routine's m, n and k, as in 3000x4001x5000. The last number serves for any that are left out
    #[arg(long = "shape", value_delimiter = ',', value_parser = parse_shape, value_name = "SHAPE")]
    pub shapes: Vec<Shape>,
    /// Add this many shapes, with sides drawn log-uniformly from --range and options from those allowed
    #[arg(long, default_value_t = 0, value_name = "COUNT")]
    pub random: u16,
    /// The sides of random shapes, as in 500..4000, or one range a side, as in 2..32x500..4000x500..4000.
    /// With --class, the sides of large products [default: 500..4000, or with --class by device]
    #[arg(long, value_delimiter = 'x', value_parser = parse_range)]
    pub range: Vec<RangeInclusive<usize>>,
    /// Round the sides of --random up to a multiple of this
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), conflicts_with_all = ["regimes", "sweep"])]
    pub multiple: u16,
    /// Draw shapes of these classes with random options, in every type, and rank the cases
    #[arg(long = "class", value_enum, ignore_case = true, value_delimiter = ',', value_name = "CLASS", conflicts_with_all = ["shapes", "random", "sweep"])]
    pub regimes: Vec<Regime>,
    /// The shapes that are drawn for each routine and class
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), value_name = "COUNT")]
    pub draws: u16,
    /// The cases that a ranking lists
    #[arg(long, default_value_t = 50, value_name = "COUNT")]
    pub top: usize,
    /// Time square shapes across a range, as in 1..4096, and list the cliffs
    #[arg(long, value_parser = parse_range, value_name = "RANGE", conflicts_with_all = ["shapes", "random"])]
    pub sweep: Option<RangeInclusive<usize>>,
    /// Start no case after this long. A ranking takes its cases in a random order, so a part is a fair sample
    #[arg(long, value_parser = parse_seconds, value_name = "SECONDS")]
    pub budget: Option<f64>,
    /// Draw the comparison as a chart
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    /// Time the first call in a new process, with the kernel cache warm
    #[arg(long, conflicts_with_all = ["regimes", "sweep", "interface"])]
    pub first: bool,
    /// Time anyblas through another interface, and show the Rust API beside it
    #[arg(long, value_enum, ignore_case = true)]
    pub interface: Option<Interface>,
    /// The library of the C interfaces
    #[arg(long, default_value = "libanyblas.so", value_name = "PATH", requires = "interface")]
    pub library: PathBuf,
    /// Decides the random shapes and the inputs
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Transposes, as in NN,NT or N,T, or all [default: N, and all for random shapes]
    #[arg(long, alias = "transposes", value_delimiter = ',', value_parser = parse_transposes, value_name = "LETTERS")]
    pub trans: Vec<String>,
    /// Sides: L, R or all
    #[arg(long, value_delimiter = ',', value_parser = |text: &str| parse_letter(text, ["left", "right"]), value_name = "LETTERS")]
    pub side: Vec<String>,
    /// Triangles: U, L or all
    #[arg(long, value_delimiter = ',', value_parser = |text: &str| parse_letter(text, ["upper", "lower"]), value_name = "LETTERS")]
    pub uplo: Vec<String>,
    /// Diagonals: N, U or all
    #[arg(long, value_delimiter = ',', value_parser = |text: &str| parse_letter(text, ["nonunit", "unit"]), value_name = "LETTERS")]
    pub diag: Vec<String>,
    /// The diagonals on each side of a band
    #[arg(long, value_delimiter = ',', default_value = "16")]
    pub band: Vec<u32>,
    /// Elements added to each leading dimension
    #[arg(long, default_value_t = 0)]
    pub pad: u32,
    /// The increment of each vector
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    pub increment: u16,
    /// The members of a batch, or the groups of gemm_grouped [default: 1, or enough to fill the device for batched routines]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub batch: Option<u32>,
    /// Find the members of a batch through tables of addresses
    #[arg(long)]
    pub table: bool,
    /// Store every matrix by rows. An image is then NCHW, and otherwise NHWC
    #[arg(long)]
    pub row_major: bool,
    /// The bias of gemm_fused
    #[arg(long, value_enum, ignore_case = true, default_value = "column")]
    pub bias: Bias,
    /// The activations of gemm_fused: identity, relu or gelu
    #[arg(long, value_delimiter = ',', default_value = "relu")]
    pub activation: Vec<Activation>,
    /// The scales of gemm_fused [default: one for fp8, else none]
    #[arg(long, value_enum, ignore_case = true)]
    pub scales: Option<Scales>,
    /// The side of a convolution's kernel. The image is padded by half of it
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    pub kernel: u8,
    /// The stride of a convolution
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    pub stride: u8,
    /// β, for the products that take one. With gemm_fused it multiplies a separate matrix
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true, value_parser = parse_finite)]
    pub beta: f64,
    /// full, fast, tf32 or native [default: ANYBLAS_PRECISION, else full]
    #[arg(long)]
    precision: Option<Precision>,
    /// Draw inputs from 0 to 1, not from −1 to 1
    #[arg(long)]
    pub positive: bool,
    /// Seconds that each library is timed for in each case [default: 0.1, or 0.02 in a ranking or a sweep]
    #[arg(long, value_parser = parse_seconds, value_name = "SECONDS")]
    time: Option<f64>,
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Interface {
    /// The symbols of the drop-in, such as dgemm_, on the CPU
    Fortran,
    /// The handle API, such as anyblasDgemm, on the CPU, CUDA or HIP
    Handle,
    /// The Python package, on NumPy's arrays or on CUDA CuPy's. It needs the command that pip installs
    Python,
}

impl Options {
    /// Whether the run draws shapes by class, and ranks its cases.
    pub fn ranks(&self) -> bool {
        !self.regimes.is_empty() || self.ranks_everything()
    }

    /// Whether it is a ranking of every routine at every class of shape.
    pub fn ranks_everything(&self) -> bool {
        let has_shapes = !self.shapes.is_empty() || self.random > 0 || self.sweep.is_some() || !self.regimes.is_empty();
        self.routines.iter().any(|word| is_all(word)) && !has_shapes && !self.first
    }

    /// The precision of anyblas's products.
    pub fn precision(&self) -> Result<Precision> {
        self.precision.map_or_else(|| Ok(Device::cpu()?.precision()), Ok)
    }

    /// Whether it has too many cases to print each as it comes.
    pub fn is_long(&self) -> bool {
        self.ranks() || self.sweep.is_some()
    }

    pub fn time(&self) -> f64 {
        self.time.unwrap_or(if self.is_long() { 0.02 } else { 0.1 })
    }
}

/// The types of the inputs and of the output, or `None` for any.
#[derive(Clone, Copy)]
pub struct Types(pub Option<(ScalarType, ScalarType)>);

#[derive(Clone)]
pub struct Shape(pub Vec<usize>);

fn is_all(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("all")
}

fn parse_type(text: &str) -> Result<Types> {
    if is_all(text) {
        return Ok(Types(None));
    }
    let (input, output) = text.split_once(':').map_or((text, None), |(input, output)| (input, Some(output)));
    let input: ScalarType = input.parse()?;
    let usual = if input.is_integer() { input.sum() } else { input };
    Ok(Types(Some((input, output.map_or(Ok(usual), str::parse)?))))
}

/// A letter for both matrices, a letter for each, or `ALL`.
fn parse_transposes(text: &str) -> Result<String, &'static str> {
    let letters = text.trim().to_uppercase();
    let is_valid = matches!(letters.len(), 1 | 2) && letters.chars().all(|letter| "NTCR".contains(letter));
    if is_valid || is_all(text) { Ok(letters) } else { Err("expected one or two of N, T, C and R, or all") }
}

/// The first letter of one of two words, or `ALL`.
fn parse_letter(text: &str, words: [&str; 2]) -> Result<String, String> {
    let typed = text.trim().to_lowercase().replace('-', "");
    match words.iter().find(|word| !typed.is_empty() && word.starts_with(&typed)) {
        Some(word) => Ok(word[..1].to_uppercase()),
        None if is_all(text) => Ok("ALL".into()),
        None => Err(format!("expected {} or {}, its first letter, or all", words[0], words[1])),
    }
}

fn parse_finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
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
