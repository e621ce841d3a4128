//! What each target's matrix cores can do. The tables that answer these queries also drive the code of fragments.

mod instructions;
mod layout;

pub(crate) use instructions::{Instruction, Kind};
pub use layout::Order;
pub(crate) use layout::{Axis, GROUP_LANES, Layout, QUAD_LANES, Role, lane_offset};

use crate::{Architecture, Element, ElementType, Target};
use std::fmt::{self, Display};

/// The shape and the types of a product D = A × B + C, where A is `msize` × `ksize` and B is `ksize` × `nsize`.
///
/// The fields are those of SYCL's `matrix::combination`. The maxima are for hardware that takes a range of sizes, and
/// are 0 on every target here.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Combination {
    /// The largest `msize` of a range.
    pub max_msize: u32,
    /// The largest `nsize` of a range.
    pub max_nsize: u32,
    /// The largest `ksize` of a range.
    pub max_ksize: u32,
    /// The rows of A, C and D.
    pub msize: u32,
    /// The columns of B, C and D.
    pub nsize: u32,
    /// The depth.
    pub ksize: u32,
    /// A's type.
    pub atype: ElementType,
    /// B's type.
    pub btype: ElementType,
    /// C's type, in which the products are summed.
    pub ctype: ElementType,
    /// D's type.
    pub dtype: ElementType,
    #[serde(skip)]
    pub(crate) method: Method,
}

/// Whose instructions compute a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Method {
    Own,
    Software,
    Model(Architecture),
}

impl Combination {
    /// The product of two matrices of `input`, summed in `sum`.
    pub const fn new(input: ElementType, sum: ElementType, msize: u32, nsize: u32, ksize: u32) -> Self {
        let (atype, btype, ctype, dtype, method) = (input, input, sum, sum, Method::Own);
        Self { max_msize: 0, max_nsize: 0, max_ksize: 0, msize, nsize, ksize, atype, btype, ctype, dtype, method }
    }

    /// The product of two matrices of `Input`, summed in `Sum`.
    pub const fn of<Input: Element, Sum: Element>(msize: u32, nsize: u32, ksize: u32) -> Self {
        Self::new(Input::TYPE, Sum::TYPE, msize, nsize, ksize)
    }

    /// The same product by ordinary multiply-adds, even where matrix cores could compute it.
    pub const fn in_software(self) -> Self {
        Self { method: Method::Software, ..self }
    }

    /// The same product with the lane layouts of another architecture, around a slow model of its instruction. It lets
    /// any GPU test a kernel's loads and stores for hardware that is absent. A block must be one wave of that hardware.
    pub const fn modelled_on(self, architecture: Architecture) -> Self {
        Self { method: Method::Model(architecture), ..self }
    }

    pub(crate) fn sides(self) -> [u32; 3] {
        [self.msize, self.nsize, self.ksize]
    }

    pub(crate) fn types(self) -> [ElementType; 4] {
        [self.atype, self.btype, self.ctype, self.dtype]
    }

    /// Why `target` cannot compute this product, if it cannot.
    pub(crate) fn fault(self, target: &Target) -> Option<&'static str> {
        use ElementType::*;
        if self.sides().contains(&0) {
            Some("a side is 0")
        } else if self.types().contains(&Fp64) && !target.has_f64 {
            Some("the device has no fp64")
        } else if self.types().iter().any(|kind| kind.is_integer() != self.ctype.is_integer()) {
            Some("it mixes integers with floats")
        } else if !matches!(self.ctype, Fp16 | Bf16 | Fp32 | Fp64 | Sint32 | Uint32) {
            Some("sums must be fp16, bf16, fp32, fp64, sint32 or uint32")
        } else {
            None
        }
    }

    /// The largest instruction whose shape divides this one.
    pub(crate) fn instruction(self, target: &Target) -> Option<Instruction> {
        let table = match self.method {
            Method::Own => instructions::table(target),
            Method::Software => Vec::new(),
            Method::Model(architecture) => instructions::table(&Target::new(architecture)),
        };
        let divides = |tile: Combination| self.sides().iter().zip(tile.sides()).all(|(side, tile)| side % tile == 0);
        (table.into_iter())
            .filter(|instruction| instruction.tile.types()[..3] == self.types()[..3] && divides(instruction.tile))
            .max_by_key(|instruction| instruction.tile.sides().iter().product::<u32>())
    }
}

/// As in `fp16-fp32-16x16x16`: the inputs' type, the sums' type, and m, n and k.
impl Display for Combination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let both = |first, second| if first == second { format!("{first}") } else { format!("{first}_{second}") };
        let [m, n, k] = self.sides();
        formatter.pad(&format!("{}-{}-{m}x{n}x{k}", both(self.atype, self.btype), both(self.ctype, self.dtype)))
    }
}

impl fmt::Debug for Combination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method {
            Method::Own => write!(formatter, "{self}"),
            Method::Software => write!(formatter, "{self} in software"),
            Method::Model(architecture) => write!(formatter, "{self} modelled on {architecture}"),
        }
    }
}

/// How a target computes a [`Combination`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    /// By one matrix instruction.
    Native,
    /// By several matrix instructions.
    Composed,
    /// By ordinary multiply-adds.
    Software,
    /// Not at all: a side is 0, the device lacks a type, or the types do not go together.
    Unsupported,
}

impl Display for Support {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Target {
    /// The products that take one instruction. As in SYCL, those of IEEE f32 inputs are left out.
    pub fn matrix_combinations(&self) -> Vec<Combination> {
        self.native_combinations().into_iter().filter(|tile| tile.atype != ElementType::Fp32).collect()
    }

    /// How fragments compute a product on this target. A `dtype` other than `ctype` takes a cast after the product.
    pub fn matrix_support(&self, combination: Combination) -> Support {
        match combination.instruction(self) {
            _ if combination.fault(self).is_some() => Support::Unsupported,
            Some(instruction) if instruction.tile == combination => Support::Native,
            Some(_) => Support::Composed,
            None => Support::Software,
        }
    }

    /// Whether the matrix cores multiply IEEE f32. tf32 does not count.
    pub fn has_f32_matrices(&self) -> bool {
        self.native_combinations().iter().any(|tile| tile.atype == ElementType::Fp32)
    }

    /// Whether the matrix cores multiply f64.
    pub fn has_f64_matrices(&self) -> bool {
        self.native_combinations().iter().any(|tile| tile.atype == ElementType::Fp64)
    }

    pub(crate) fn native_combinations(&self) -> Vec<Combination> {
        instructions::table(self).iter().map(|instruction| instruction.tile).collect()
    }
}
