//! The floats that kernels carry as bits, as CubeCL types.

use super::format::{self, Format};
use super::{Element, ElementType, encoded_type};
use crate::emit;
use bytemuck::{Pod, Zeroable};
use cubecl::ir::dialect::general::CastOp;
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::{OneResultInterface, Op, TypeHandle, Value, visit_all_ops_of_type};
use cubecl::ir::{ConstantValue, ExpandValue};
use cubecl::prelude::*;
use pliron::builtin::types::IntegerType;
use std::fmt::{self, Debug};

/// One narrow float, or two side by side, in the bits of `B`. Use it through its aliases, such as [`F16`].
///
/// In a kernel, convert with [`Element::widen`] and [`Element::narrow`]: a kernel that uses `cast_from` is refused.
/// `==` and `!=` are those of Rust's floats, and pairs are equal if both values are.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Encoded<B, const TYPE: usize>(B);

/// IEEE's half precision, laid out like [`half::f16`](::half::f16).
pub type F16 = Encoded<u16, { ElementType::Fp16 as usize }>;
/// The top half of an f32, laid out like [`half::bf16`](::half::bf16).
pub type BF16 = Encoded<u16, { ElementType::Bf16 as usize }>;
/// Two [`F16`], the first in the low bits.
pub type F16x2 = Encoded<u32, { ElementType::Fp16 as usize }>;
/// Two [`BF16`], the first in the low bits.
pub type BF16x2 = Encoded<u32, { ElementType::Bf16 as usize }>;
/// An f32 whose last 13 bits are ignored.
pub type TF32 = Encoded<u32, { ElementType::Tf32 as usize }>;
/// OCP's fp8 with four exponent bits. It reaches 448, and has no infinity.
pub type E4M3 = Encoded<u8, { ElementType::E4m3 as usize }>;
/// OCP's fp8 with five exponent bits. It reaches 57344.
pub type E5M2 = Encoded<u8, { ElementType::E5m2 as usize }>;
/// gfx942's fp8 with four exponent bits. It reaches 240, and has neither infinity nor −0.
pub type E4M3Fnuz = Encoded<u8, { ElementType::E4m3Fnuz as usize }>;
/// gfx942's fp8 with five exponent bits. It reaches 57344, and has neither infinity nor −0.
pub type E5M2Fnuz = Encoded<u8, { ElementType::E5m2Fnuz as usize }>;

/// `u8`, `u16` or `u32`.
pub trait Bits: Int + Pod + Into<u32> + std::fmt::LowerHex {}
impl<B: Int + Pod + Into<u32> + std::fmt::LowerHex> Bits for B {}

impl<B: Bits, const TYPE: usize> Encoded<B, TYPE> {
    pub(crate) const KIND: ElementType = ElementType::ALL[TYPE];
    const FORMAT: Format = Self::KIND.format().unwrap();
    const COUNT: u32 = (size_of::<B>() / Self::KIND.size()) as u32;

    /// The value with these bits. In a kernel, use `reinterpret`.
    pub const fn from_bits(bits: B) -> Self {
        Self(bits)
    }

    /// The value's bits. In a kernel, use `reinterpret`.
    pub const fn to_bits(self) -> B {
        self.0
    }

    pub(crate) fn from_word(word: u32) -> Self {
        Self(B::from_int(word.into()))
    }
}

/// Marks the aliases that hold one value.
pub trait Unpaired {}
impl<const TYPE: usize> Unpaired for Encoded<u8, TYPE> {}
impl<const TYPE: usize> Unpaired for Encoded<u16, TYPE> {}
impl Unpaired for TF32 {}

impl<B: Bits, const TYPE: usize> Element for Encoded<B, TYPE>
where
    Self: Unpaired,
{
    const TYPE: ElementType = Self::KIND;
    type Sum = f32;

    fn widen(self) -> f32 {
        format::widen(self.0.into(), Self::FORMAT)
    }

    fn narrow(sum: f32) -> Self {
        Self::from_word(format::narrow(sum.to_bits(), Self::FORMAT))
    }
}

impl<B: Bits, const TYPE: usize> Debug for Encoded<B, TYPE> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({:#x})", Self::KIND, self.0)
    }
}

impl<B: Bits, const TYPE: usize> CubeType for Encoded<B, TYPE> {
    type ExpandType = NativeExpand<Self>;
}

impl<B: Bits, const TYPE: usize> CubeDebug for Encoded<B, TYPE> {}
impl<B: Bits, const TYPE: usize> NativeAssign for Encoded<B, TYPE> {}

impl<B: Bits, const TYPE: usize> CubePrimitive for Encoded<B, TYPE> {
    type Scalar = Self;
    type Size = Const<1>;
    type WithScalar<S: Scalar> = S;

    fn __expand_as_type(scope: &Scope) -> TypeHandle {
        encoded_type(scope, size_of::<B>())
    }

    fn from_const_value(value: ConstantValue) -> Self {
        Self(B::from_const_value(value))
    }
}

impl<B: Bits, const TYPE: usize> Scalar for Encoded<B, TYPE> {
    fn elem_type_native() -> ElemType {
        B::elem_type_native()
    }
}

impl<B: Bits, const TYPE: usize> From<Encoded<B, TYPE>> for ExpandValue {
    fn from(value: Encoded<B, TYPE>) -> Self {
        value.0.into()
    }
}

impl<B: Bits, const TYPE: usize> IntoExpand for Encoded<B, TYPE> {
    type Expand = NativeExpand<Self>;

    fn into_expand(self, scope: &Scope) -> Self::Expand {
        let word: u32 = self.0.into();
        emit::from_word(scope, word.into(), Self::__expand_as_type(scope)).into()
    }
}

impl<B: Bits, const TYPE: usize> IntoRuntime for Encoded<B, TYPE> {
    fn __expand_runtime_method(self, scope: &Scope) -> NativeExpand<Self> {
        self.into_expand(scope)
    }
}

impl<B: Bits, const TYPE: usize> PartialEq for Encoded<B, TYPE> {
    fn eq(&self, other: &Self) -> bool {
        format::equal(self.0.into(), other.0.into(), Self::COUNT, Self::FORMAT)
    }
}

impl<B: Bits, const TYPE: usize> PartialEqNativeExpand for Encoded<B, TYPE> {
    fn __expand_native_eq(scope: &Scope, left: ExpandValue, right: ExpandValue) -> ExpandValue {
        let [left, right] = [left, right].map(|side| emit::to_word(scope, scalar(scope, side)));
        format::equal::expand(scope, left, right, Self::COUNT, Self::FORMAT).expand
    }

    fn __expand_native_ne(scope: &Scope, left: ExpandValue, right: ExpandValue) -> ExpandValue {
        NativeExpand::<bool>::from(Self::__expand_native_eq(scope, left, right)).__expand_not_method(scope).expand
    }
}

/// An operator's operand. CubeCL would also pass a whole `Vector` to its element's operators.
pub fn scalar(scope: &Scope, operand: ExpandValue) -> Value {
    let value = operand.read_value(scope);
    if !value.is_vector(scope.ctx()) {
        return value;
    }
    scope.push_error("operators on the narrow floats take single values or pairs, not a Vector");
    emit::split(scope, value)[0]
}

/// Refuses a kernel that calls `cast_from` on an [`Encoded`] float, which would convert its bits as an integer.
pub fn reject_casts(scope: &Scope) {
    let mut found = false;
    let kernel = scope.state().entry_func.get_operation();
    visit_all_ops_of_type::<CastOp, _>(scope.ctx(), &mut found, kernel, |ctx, found, cast| {
        *found |= [cast.input(ctx), cast.get_result(ctx)].iter().any(|value| {
            value.scalar_ty(ctx).deref(ctx).downcast_ref::<IntegerType>().is_some_and(IntegerType::is_signless)
        });
    });
    if found {
        scope.push_error("cast_from cannot convert F16, BF16, TF32 or fp8 values: use widen and narrow");
    }
}
