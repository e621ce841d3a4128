//! What a kernel is compiled for: a live device, or a name such as `sm_90` or `gfx90a` with no hardware present.

use anyblas_core::{Backend, Error, ErrorKind, Result};
use std::cell::RefCell;
use std::fmt::{self, Display};
use std::str::FromStr;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    /// NVIDIA's, by compute capability: `sm_90` is `Sm(90)`.
    Sm(u32),
    /// AMD's, by its number read in hexadecimal: `gfx90a` is `Gfx(0x90a)`.
    Gfx(u32),
    /// SPIR-V, for any Vulkan 1.3 driver.
    Vulkan,
}

/// A generation of hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// sm_70 and sm_72.
    Volta,
    /// sm_75.
    Turing,
    /// sm_80 to sm_88.
    Ampere,
    /// sm_89.
    Ada,
    /// sm_90.
    Hopper,
    /// sm_100 to sm_129.
    Blackwell,
    /// gfx600 to gfx90c, apart from the next two.
    Gcn,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx940 to gfx942.
    Cdna3,
    /// gfx950.
    Cdna4,
    /// gfx101x.
    Rdna1,
    /// gfx103x.
    Rdna2,
    /// gfx110x and gfx115x.
    Rdna3,
    /// gfx120x.
    Rdna4,
    /// Whatever stands behind a Vulkan driver.
    Vulkan,
    /// An NVIDIA or AMD architecture that is older or newer than these.
    Unknown,
}

impl Architecture {
    /// The back end that runs this instruction set.
    pub fn backend(self) -> Backend {
        match self {
            Self::Sm(_) => Backend::Cuda,
            Self::Gfx(_) => Backend::Hip,
            Self::Vulkan => Backend::Vulkan,
        }
    }

    /// The generation that the architecture belongs to.
    pub fn family(self) -> Family {
        match self {
            Self::Sm(70..=72) => Family::Volta,
            Self::Sm(75) => Family::Turing,
            Self::Sm(80..=88) => Family::Ampere,
            Self::Sm(89) => Family::Ada,
            Self::Sm(90) => Family::Hopper,
            Self::Sm(100..=129) => Family::Blackwell,
            Self::Gfx(0x908) => Family::Cdna1,
            Self::Gfx(0x90a) => Family::Cdna2,
            Self::Gfx(0x940..=0x942) => Family::Cdna3,
            Self::Gfx(0x950) => Family::Cdna4,
            Self::Gfx(0x600..=0x90c) => Family::Gcn,
            Self::Gfx(0x1010..=0x101f) => Family::Rdna1,
            Self::Gfx(0x1030..=0x103f) => Family::Rdna2,
            Self::Gfx(0x1100..=0x115f) => Family::Rdna3,
            Self::Gfx(0x1200..=0x120f) => Family::Rdna4,
            Self::Vulkan => Family::Vulkan,
            _ => Family::Unknown,
        }
    }
}

impl Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sm(number) => formatter.pad(&format!("sm_{number}")),
            Self::Gfx(number) => formatter.pad(&format!("gfx{number:x}")),
            Self::Vulkan => formatter.pad("vulkan"),
        }
    }
}

impl Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One subgroup-wide `VkCooperativeMatrixPropertiesKHR`. The types are values of `VkComponentTypeKHR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CooperativeMatrix {
    /// The rows of A and C.
    pub m: u32,
    /// The columns of B and C.
    pub n: u32,
    /// The depth.
    pub k: u32,
    /// A's type.
    pub a: i32,
    /// B's type.
    pub b: i32,
    /// The addend's type.
    pub c: i32,
    /// The result's type.
    pub result: i32,
    /// Whether integer sums saturate, and do not wrap.
    pub saturating: bool,
}

impl CooperativeMatrix {
    /// `VK_COMPONENT_TYPE_BFLOAT16_KHR`.
    pub const BFLOAT16: i32 = 1_000_141_000;
    /// `VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT`.
    pub const FLOAT8_E4M3: i32 = 1_000_491_002;
    /// `VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT`.
    pub const FLOAT8_E5M2: i32 = 1_000_491_003;
}

/// The float widths, in bits, for which a Vulkan driver can be asked for each of IEEE's rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatControls {
    /// Keeping infinities, NaN and the sign of zero.
    pub special_values: Vec<u32>,
    /// Keeping subnormal numbers.
    pub subnormals: Vec<u32>,
    /// Rounding to nearest even.
    pub nearest_even: Vec<u32>,
}

impl FloatControls {
    /// Whether floats of this width follow all three rules.
    pub fn is_ieee(&self, bits: u32) -> bool {
        [&self.special_values, &self.subnormals, &self.nearest_even].iter().all(|widths| widths.contains(&bits))
    }
}

/// Everything about a device that shapes the code of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The instruction set.
    pub architecture: Architecture,
    /// Lanes in a wave, which is also called a warp, a subgroup or a plane.
    pub wave_size: u32,
    /// Whether kernels may compute in f64.
    pub has_f64: bool,
    /// Whether f32 arithmetic is promised to keep subnormal numbers.
    pub keeps_f32_subnormals: bool,
    /// Whether the driver may run a load that no lane asks for, if all lanes have the same address. Mesa's lavapipe does.
    pub speculates_loads: bool,
    /// The most shared memory that one block may use.
    pub shared_bytes: u32,
    /// The matrix products that a Vulkan driver offers. It is empty on other architectures.
    pub cooperative_matrices: Vec<CooperativeMatrix>,
    /// What a Vulkan driver is asked for. Other architectures always follow IEEE.
    pub float_controls: FloatControls,
}

thread_local! {
    static CURRENT: RefCell<Option<Target>> = const { RefCell::new(None) };
}

impl Target {
    /// An architecture's target. Vulkan's is a 32-lane device with f64 and without matrix instructions.
    pub fn new(architecture: Architecture) -> Self {
        use Architecture::{Gfx, Sm, Vulkan};
        let shared_kib = match architecture {
            Sm(90 | 100..=119) => 227,
            Sm(80 | 87) => 163,
            Sm(86..) => 99,
            Sm(70..=72) => 96,
            Gfx(0x950) => 160,
            Sm(75) | Gfx(_) => 64,
            Sm(_) => 48,
            Vulkan => 32,
        };
        Self {
            architecture,
            wave_size: if matches!(architecture, Gfx(..0x1000)) { 64 } else { 32 },
            has_f64: true,
            speculates_loads: false,
            keeps_f32_subnormals: architecture != Vulkan,
            shared_bytes: shared_kib << 10,
            cooperative_matrices: Vec::new(),
            float_controls: FloatControls::default(),
        }
    }

    /// The generation of the hardware.
    pub fn family(&self) -> Family {
        self.architecture.family()
    }

    /// The back end that runs this target's code.
    pub fn backend(&self) -> Backend {
        self.architecture.backend()
    }

    /// The target of the kernel being compiled: `comptime!(Target::current().wave_size)` in any `#[cube]` function.
    ///
    /// # Panics
    /// If this thread is not compiling a kernel.
    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone).expect("Target::current() has a value only while a kernel is being compiled")
    }

    /// Runs `generate` with this target as the [current](Self::current) one.
    pub fn as_current<T>(&self, generate: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(self.clone()));
        let generated = generate();
        CURRENT.set(outer);
        generated
    }
}

impl Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.architecture.fmt(formatter)
    }
}

impl FromStr for Target {
    type Err = Error;

    /// NVIDIA's suffixes (`sm_90a`) and AMD's features (`gfx90a:xnack-`) are accepted, and change nothing.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let number = |digits: &str, radix| u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        let architecture = if let Some(rest) = name.strip_prefix("sm") {
            let rest = rest.strip_prefix('_').unwrap_or(rest);
            number(rest.strip_suffix(['a', 'f']).unwrap_or(rest), 10).map(Architecture::Sm)
        } else if let Some(rest) = name.strip_prefix("gfx") {
            number(rest.split_once(':').map_or(rest, |(digits, _)| digits), 16).map(Architecture::Gfx)
        } else {
            (name == "vulkan").then_some(Architecture::Vulkan)
        };
        architecture.map(Self::new).ok_or_else(|| {
            ErrorKind::Invalid
                .error(format_args!("unknown target {text:?}: expected a name like sm_90, gfx90a or vulkan"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_vendors_write_them() {
        for (typed, name, family, wave_size) in [
            ("sm_90a", "sm_90", Family::Hopper, 32),
            (" SM75", "sm_75", Family::Turing, 32),
            ("gfx90a:sramecc+:xnack-", "gfx90a", Family::Cdna2, 64),
            ("gfx906", "gfx906", Family::Gcn, 64),
            ("gfx1100", "gfx1100", Family::Rdna3, 32),
            ("sm_200", "sm_200", Family::Unknown, 32),
            ("gfx1400", "gfx1400", Family::Unknown, 32),
        ] {
            let target: Target = typed.parse().unwrap();
            assert_eq!((&*target.to_string(), target.family(), target.wave_size), (name, family, wave_size));
        }
    }

    #[test]
    fn a_wrong_name_is_quoted() {
        for typed in ["", "sm_", "sm_+90", "gfx", "gfx90z", "h100", "sm_90 -O0"] {
            assert!(typed.parse::<Target>().unwrap_err().to_string().contains(&format!("{typed:?}")));
        }
    }
}
