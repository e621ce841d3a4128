//! The ways in which a product's inputs are turned into numbers that the matrix cores multiply.

use anyblas_core::{Precision, ScalarType};
use anyblas_kernel::prelude::*;

/// The bytes of depth in one step. It is the width of the copy engine's widest swizzle.
pub const ROW_BYTES: u32 = 128;

/// Where a byte of a line is in a tile of such lines. The swizzle permutes each line's 16-byte chunks by its number.
#[cube]
pub fn swizzle(tile: u32, line: u32, byte: u32) -> u32 {
    tile + line * ROW_BYTES + (byte ^ (line % 8 * 16))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// The parts of the inputs as they are: f16, bf16, f64, i8 or fp8.
    Plain(ScalarType),
    /// Three bf16 planes whose sum is exactly the f32 input, and the six largest of their nine products.
    Exact,
    /// One or two f16 planes of 11 bits each, after scaling each tile of the input by a power of two.
    Scaled { planes: u32 },
}

impl Scheme {
    /// The second scaled plane is kept this much larger than it is, so that it has f16's whole range too.
    pub const LOW_PLANE_GAIN: f32 = 2048.0;

    /// The scheme for a job, unless the precision rules out matrix cores.
    pub fn choose(scalar: ScalarType, precision: Precision) -> Option<Self> {
        match (scalar.part(), precision) {
            (ScalarType::F32 | ScalarType::E4M3 | ScalarType::E5M2, Precision::Native) => None,
            (ScalarType::F32, Precision::Full) => Some(Self::Exact),
            (ScalarType::F32, Precision::Fast) => Some(Self::Scaled { planes: 2 }),
            (ScalarType::F32, Precision::Tf32) => Some(Self::Scaled { planes: 1 }),
            (part, _) => Some(Self::Plain(part)),
        }
    }

    /// The type that the matrix cores multiply.
    pub fn element(self) -> ScalarType {
        match self {
            Self::Plain(element) => element,
            Self::Exact => ScalarType::BF16,
            Self::Scaled { .. } => ScalarType::F16,
        }
    }

    pub fn planes(self) -> u32 {
        match self {
            Self::Plain(_) => 1,
            Self::Exact => 3,
            Self::Scaled { planes } => planes,
        }
    }

    /// Whether there are values that the planes cannot carry.
    pub fn is_split(self) -> bool {
        !matches!(self, Self::Plain(_))
    }

    /// Whether each step's sum is added up outside the matrix cores. They round toward zero, so a long sum inside them
    /// drifts by more than f32 allows, and with fp8 they keep only 14 bits.
    pub fn sums_outside(self) -> bool {
        self.is_split() || self.element().is_fp8()
    }

    /// Whether the warpgroup products' accumulator keeps the sums over the whole depth.
    pub fn sums_inside(self) -> bool {
        !self.sums_outside() && !self.is_double()
    }

    /// Whether the matrix cores can read a tile that is contiguous across the depth.
    pub fn can_transpose(self) -> bool {
        !self.is_split() && self.element().size() > 1
    }

    pub fn is_scaled(self) -> bool {
        matches!(self, Self::Scaled { .. })
    }

    /// Whether a tile of 128 columns is multiplied about as fast as the L2 cache can feed it, through only three stages.
    pub fn is_hungry(self) -> bool {
        self == Self::Scaled { planes: 2 }
    }

    pub fn is_double(self) -> bool {
        self.element() == ScalarType::F64
    }

    /// Whether a complex right input is packed as real blocks of 2 x 2. In f64 the lanes pick their parts as they load.
    pub fn embeds(self, scalar: ScalarType) -> bool {
        scalar.is_complex() && !self.is_double()
    }

    /// The real numbers of depth in one step.
    pub fn depth(self) -> u32 {
        ROW_BYTES / self.element().size() as u32
    }

    /// The pairs of planes worth multiplying, the smallest product first.
    pub fn pairs(self) -> Vec<(u32, u32)> {
        (0..self.planes()).rev().flat_map(|order| (0..=order).map(move |i| (i, order - i))).collect()
    }

    /// The name of the strategy.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain(ScalarType::F64) => "hopper f64",
            Self::Plain(ScalarType::I8) => "hopper i8",
            Self::Plain(ScalarType::E4M3 | ScalarType::E5M2) => "hopper fp8",
            Self::Plain(_) => "hopper half",
            Self::Exact => "hopper three planes",
            Self::Scaled { planes: 1 } => "hopper one plane",
            Self::Scaled { .. } => "hopper two planes",
        }
    }
}
