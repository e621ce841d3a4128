//! The types that fragments hold, and the conversions between them.
//!
//! Floats narrower than f32 travel as their bits. CubeCL's own need a vendor's header, which slows NVRTC down and which
//! hipRTC lacks, or a SPIR-V type that most drivers lack.

mod convert;
mod encoded;
pub(crate) mod format;

pub(crate) use convert::{convert, narrow_pair};
pub use encoded::{BF16, BF16x2, E4M3, E4M3Fnuz, E5M2, E5M2Fnuz, Encoded, F16, F16x2, TF32};
pub(crate) use encoded::{reject_casts, scalar};

use bytemuck::Pod;
use cubecl::ir::prelude::TypeHandle;
use cubecl::prelude::*;
use format::Format;
use pliron::builtin::types::{IntegerType, Signedness};
use std::fmt::{self, Display};

/// An element type, at run time. The names are SYCL's where it has the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    /// [`F16`].
    Fp16,
    /// [`BF16`].
    Bf16,
    /// [`TF32`].
    Tf32,
    /// `f32`.
    Fp32,
    /// `f64`.
    Fp64,
    /// `i8`.
    Sint8,
    /// `u8`.
    Uint8,
    /// `i32`.
    Sint32,
    /// `u32`.
    Uint32,
    /// [`E4M3`].
    E4m3,
    /// [`E5M2`].
    E5m2,
    /// [`E4M3Fnuz`].
    E4m3Fnuz,
    /// [`E5M2Fnuz`].
    E5m2Fnuz,
}

impl ElementType {
    /// Every element type, in the order of declaration.
    pub const ALL: [Self; 13] = {
        use ElementType::*;
        [Fp16, Bf16, Tf32, Fp32, Fp64, Sint8, Uint8, Sint32, Uint32, E4m3, E5m2, E4m3Fnuz, E5m2Fnuz]
    };

    /// Bytes in an element.
    pub const fn size(self) -> usize {
        match self {
            Self::Fp64 => 8,
            Self::Tf32 | Self::Fp32 | Self::Sint32 | Self::Uint32 => 4,
            Self::Fp16 | Self::Bf16 => 2,
            _ => 1,
        }
    }

    /// The type in which sums of this type are usually kept.
    pub const fn sum(self) -> Self {
        match self {
            Self::Sint8 | Self::Uint8 | Self::Sint32 => Self::Sint32,
            Self::Fp64 | Self::Uint32 => self,
            _ => Self::Fp32,
        }
    }

    /// Whether this is one of the four integer types.
    pub const fn is_integer(self) -> bool {
        matches!(self.sum(), Self::Sint32 | Self::Uint32)
    }

    /// The encoding of a float that is narrower than f32.
    pub(crate) const fn format(self) -> Option<Format> {
        Some(match self {
            Self::Fp16 => Format::ieee(5, 10),
            Self::Bf16 => Format::ieee(8, 7),
            Self::Tf32 => Format { padding: 13, ..Format::ieee(8, 10) },
            Self::E5m2 => Format::ieee(5, 2),
            Self::E4m3 => Format::finite(4, 3),
            Self::E4m3Fnuz => Format::fnuz(4, 3),
            Self::E5m2Fnuz => Format::fnuz(5, 2),
            _ => return None,
        })
    }

    /// The type that values have in CubeCL's IR.
    pub(crate) fn ir(self, scope: &Scope) -> TypeHandle {
        match self {
            Self::Fp32 => f32::__expand_as_type(scope),
            Self::Fp64 => f64::__expand_as_type(scope),
            Self::Sint8 => i8::__expand_as_type(scope),
            Self::Uint8 => u8::__expand_as_type(scope),
            Self::Sint32 => i32::__expand_as_type(scope),
            Self::Uint32 => u32::__expand_as_type(scope),
            _ => encoded_type(scope, self.size()),
        }
    }
}

/// CubeCL makes no signless integers of its own, so they mark our floats for [`reject_casts`].
fn encoded_type(scope: &Scope, bytes: usize) -> TypeHandle {
    IntegerType::get(scope.ctx(), 8 * bytes as u32, Signedness::Signless).into()
}

impl Display for ElementType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Calls generic code with the Rust type that an [`ElementType`] names: `with_element!(kind, E => run::<E>())`.
#[macro_export]
macro_rules! with_element {
    ($kind:expr, $E:ident => $body:expr) => {
        $crate::with_element!(@ $kind, $E, $body, Fp16 $crate::F16, Bf16 $crate::BF16, Tf32 $crate::TF32, Fp32 f32, Fp64 f64,
            Sint8 i8, Uint8 u8, Sint32 i32, Uint32 u32, E4m3 $crate::E4M3, E5m2 $crate::E5M2, E4m3Fnuz $crate::E4M3Fnuz,
            E5m2Fnuz $crate::E5M2Fnuz)
    };
    (@ $kind:expr, $E:ident, $body:expr, $($variant:ident $type:ty),+) => {
        match $kind {
            $($crate::ElementType::$variant => {
                type $E = $type;
                $body
            })+
        }
    };
}

/// A type that a fragment can hold. Its conversions give the same bits in a kernel and on the host.
pub trait Element: Scalar + Pod {
    /// The same type, at run time.
    const TYPE: ElementType;
    /// The type in which sums are usually kept: `f32` for the narrow floats, `i32` for the bytes.
    type Sum: Element<Sum = Self::Sum> + Numeric;

    /// The same value in the type of sums.
    fn widen(self) -> Self::Sum;

    /// The nearest value of this type, ties to even. The fp8 types that have no infinity saturate, and turn an
    /// infinity into NaN. Integers wrap.
    fn narrow(sum: Self::Sum) -> Self;

    #[doc(hidden)]
    fn __expand_widen(scope: &Scope, value: NativeExpand<Self>) -> NativeExpand<Self::Sum> {
        convert(scope, value.read_value(scope), Self::TYPE, Self::Sum::TYPE).into()
    }

    #[doc(hidden)]
    fn __expand_narrow(scope: &Scope, sum: NativeExpand<Self::Sum>) -> NativeExpand<Self> {
        convert(scope, sum.read_value(scope), Self::Sum::TYPE, Self::TYPE).into()
    }
}

/// Lets a kernel call [`Element::widen`] as a method.
#[doc(hidden)]
pub trait ElementExpand<E: Element> {
    fn __expand_widen_method(self, scope: &Scope) -> NativeExpand<E::Sum>;
}

impl<E: Element> ElementExpand<E> for NativeExpand<E> {
    fn __expand_widen_method(self, scope: &Scope) -> NativeExpand<E::Sum> {
        E::__expand_widen(scope, self)
    }
}

macro_rules! primitive_elements {
    ($($type:ty: $variant:ident, $sum:ty);+) => {$(
        impl Element for $type {
            const TYPE: ElementType = ElementType::$variant;
            type Sum = $sum;

            fn widen(self) -> $sum {
                self.into()
            }

            fn narrow(sum: $sum) -> Self {
                sum as Self
            }
        }
    )+};
}
primitive_elements!(f32: Fp32, f32; f64: Fp64, f64; i8: Sint8, i32; u8: Uint8, i32; i32: Sint32, i32; u32: Uint32, u32);
