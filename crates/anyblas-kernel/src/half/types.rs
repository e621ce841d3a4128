//! The four half types, and the step from a typed value to its bits, on the host and in a kernel.

use super::{Operation, join, native, soft, split};
use crate::element::scalar;
use crate::emit::{self, Word};
use crate::{BF16, Element, ElementType, Encoded, F16};
use cubecl::ir::ExpandValue;
use cubecl::prelude::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// [`F16`], [`BF16`], or a pair of either. They also have the operators `+`, `-`, `*` and `/`.
pub trait Half: Scalar + bytemuck::Pod {
    /// The type of each value.
    const KIND: ElementType;
    /// What a comparison gives: `bool`, or a pair of 1.0 and 0.0.
    type Truth: CubePrimitive;
    /// What [`is_inf`](super::is_inf()) gives: `i32`, or a pair of −1.0, 0.0 and 1.0.
    type Sign: CubePrimitive;

    #[doc(hidden)]
    const SIGNS: u32 = if size_of::<Self>() == 2 { 0x8000 } else { 0x8000_8000 };
    #[doc(hidden)]
    fn word(self) -> u32;
    #[doc(hidden)]
    fn from_word(word: u32) -> Self;
    #[doc(hidden)]
    fn truth(self) -> Self::Truth;
    #[doc(hidden)]
    fn sign(self) -> Self::Sign;

    #[doc(hidden)]
    fn __expand_word(scope: &Scope, value: NativeExpand<Self>) -> Word {
        emit::to_word(scope, value.read_value(scope))
    }

    #[doc(hidden)]
    fn __expand_from_word(scope: &Scope, word: Word) -> NativeExpand<Self> {
        emit::from_word(scope, word, Self::__expand_as_type(scope)).into()
    }

    #[doc(hidden)]
    fn __expand_truth(_: &Scope, value: NativeExpand<Self>) -> NativeExpand<Self::Truth> {
        value.expand.into()
    }

    #[doc(hidden)]
    fn __expand_sign(_: &Scope, value: NativeExpand<Self>) -> NativeExpand<Self::Sign> {
        value.expand.into()
    }
}

/// [`F16`] or [`BF16`].
pub trait Single: Half<Truth = bool, Sign = i32> + Element<Sum = f32> {
    /// Two of this type.
    type Pair: Pair<Part = Self>;
}

/// [`F16x2`](crate::F16x2) or [`BF16x2`](crate::BF16x2).
pub trait Pair: Half<Truth = Self, Sign = Self> {
    /// The type of each value.
    type Part: Single<Pair = Self>;
}

impl<const TYPE: usize> Half for Encoded<u16, TYPE> {
    const KIND: ElementType = Self::KIND;
    type Truth = bool;
    type Sign = i32;

    fn word(self) -> u32 {
        self.to_bits().into()
    }

    fn from_word(word: u32) -> Self {
        Self::from_word(word)
    }

    fn truth(self) -> bool {
        self.to_bits() != 0
    }

    fn sign(self) -> i32 {
        self.widen() as i32
    }

    fn __expand_truth(scope: &Scope, value: NativeExpand<Self>) -> NativeExpand<bool> {
        Self::__expand_word(scope, value).__expand_ne_method(scope, &0u32.into())
    }

    fn __expand_sign(scope: &Scope, value: NativeExpand<Self>) -> NativeExpand<i32> {
        i32::__expand_cast_from(scope, Self::__expand_widen(scope, value))
    }
}

impl<const TYPE: usize> Half for Encoded<u32, TYPE>
where
    Encoded<u16, TYPE>: Host,
{
    const KIND: ElementType = Self::KIND;
    type Truth = Self;
    type Sign = Self;

    fn word(self) -> u32 {
        self.to_bits()
    }

    fn from_word(word: u32) -> Self {
        Self::from_bits(word)
    }

    fn truth(self) -> Self {
        self
    }

    fn sign(self) -> Self {
        self
    }
}

impl<const TYPE: usize> Single for Encoded<u16, TYPE>
where
    Self: Host,
{
    type Pair = Encoded<u32, TYPE>;
}

impl<const TYPE: usize> Pair for Encoded<u32, TYPE>
where
    Encoded<u16, TYPE>: Host,
{
    type Part = Encoded<u16, TYPE>;
}

/// Marks the types that have a twin in the `half` crate.
pub trait Host {}

macro_rules! host_twins {
    ($($ours:ty: $twin:ty),+) => {$(
        impl Host for $ours {}

        impl From<$twin> for $ours {
            fn from(value: $twin) -> Self {
                bytemuck::cast(value)
            }
        }

        impl From<$ours> for $twin {
            fn from(value: $ours) -> Self {
                bytemuck::cast(value)
            }
        }
    )+};
}
host_twins!(F16: ::half::f16, BF16: ::half::bf16);

macro_rules! operators {
    ($($trait:ident $method:ident, $native:ident $expand:ident ($($right:ident)?));+) => {$(
        impl<B, const TYPE: usize> $trait for Encoded<B, TYPE> where Self: Half {
            type Output = Self;

            fn $method(self $(, $right: Self)?) -> Self {
                super::$method(self $(, $right)?)
            }
        }

        impl<B, const TYPE: usize> $native for Encoded<B, TYPE> where Self: Half {
            fn $expand(scope: &Scope, left: ExpandValue $(, $right: ExpandValue)?) -> ExpandValue {
                super::$method::expand::<Self>(scope, scalar(scope, left).into() $(, scalar(scope, $right).into())?).expand
            }
        }
    )+};
}
operators!(
    Add add, AddNativeExpand __expand_native_add (right);
    Sub sub, SubNativeExpand __expand_native_sub (right);
    Mul mul, MulNativeExpand __expand_native_mul (right);
    Div div, DivNativeExpand __expand_native_div (right);
    Neg neg, NegNativeExpand __expand_native_neg ()
);

pub(super) fn apply<H: Half>(a: H, b: H, c: H, operation: Operation) -> H {
    let format = H::KIND.format().expect("a half type");
    let [a, b, c] = [a, b, c].map(|operand| split(operand.word()));
    let low = soft::evaluate(a.0, b.0, c.0, operation, format);
    H::from_word(if size_of::<H>() == 2 { low } else { join(low, soft::evaluate(a.1, b.1, c.1, operation, format)) })
}

pub(super) mod apply {
    use super::*;

    pub fn expand<H: Half>(
        scope: &Scope,
        a: NativeExpand<H>,
        b: NativeExpand<H>,
        c: NativeExpand<H>,
        operation: Operation,
    ) -> NativeExpand<H> {
        let operands = [a, b, c].map(|operand| operand.read_value(scope));
        native::apply(scope, operation, H::KIND, operands).into()
    }
}
