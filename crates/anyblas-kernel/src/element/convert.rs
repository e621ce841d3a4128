//! Conversions in kernels: the target's instruction where it is exact, and bit arithmetic elsewhere.

use super::ElementType::{self, Bf16, Fp16, Fp32, Fp64};
use super::format;
use crate::emit::{self, Word};
use crate::{Architecture::*, Target};
use cubecl::ir::prelude::Value;
use cubecl::prelude::*;

/// `value` as another element type. Integers reach the narrow floats through f32.
pub fn convert(scope: &Scope, value: Value, from: ElementType, to: ElementType) -> Value {
    if from == to {
        return value;
    }
    let (value, from) = if from.format().is_some() { (widen(scope, value, from), Fp32) } else { (value, from) };
    let Some(format) = to.format() else {
        return cast_value(scope, value, to.ir(scope));
    };
    let wide = match from {
        Fp64 => format::round_to_odd::expand(scope, value.into()).read_value(scope),
        _ => cast_value(scope, value, Fp32.ir(scope)),
    };
    let ty = to.ir(scope);
    match (Target::current().architecture, to) {
        (Sm(_), Fp16) => emit::ptx(scope, ty, "cvt.rn.f16.f32 $0, $1;".into(), &[wide]),
        (Sm(80..), Bf16) => emit::ptx(scope, ty, "cvt.rn.bf16.f32 $0, $1;".into(), &[wide]),
        // The empty assembly keeps Clang from merging the conversion into the operation that made the f32.
        (Gfx(_), Fp16) => {
            let text = r#"([&] { float wide = $1; asm("" : "+v"(wide)); return (_Float16)wide; }())"#;
            emit::hip(scope, ty, text.into(), &[wide])
        }
        _ => emit::from_word(scope, format::narrow::expand(scope, emit::to_word(scope, wide), format), ty),
    }
}

fn widen(scope: &Scope, value: Value, from: ElementType) -> Value {
    let (ty, format) = (Fp32.ir(scope), from.format().expect("a narrow float"));
    let Target { architecture, float_controls: controls, .. } = Target::current();
    match (architecture, from) {
        // Narrowing stays on the bits, since a driver may drop a conversion there and back.
        (Vulkan, Fp16) if controls.is_ieee(16) => {
            cast_value(scope, reinterpret_value(scope, value, half::f16::__expand_as_type(scope)), ty)
        }
        (Sm(_), Fp16) => emit::ptx(scope, ty, "cvt.f32.f16 $0, $1;".into(), &[value]),
        (Gfx(_), Fp16) => emit::hip(scope, ty, "(float)__builtin_bit_cast(_Float16, $1)".into(), &[value]),
        _ => format::widen::expand(scope, emit::to_word(scope, value), format).read_value(scope),
    }
}

/// Two f32 as a word of two f16 or bf16.
pub fn narrow_pair(scope: &Scope, low: Value, high: Value, to: ElementType) -> Word {
    if let Sm(80..) = Target::current().architecture {
        let name = if to == Fp16 { "f16" } else { "bf16" };
        let text = format!("cvt.rn.{name}x2.f32 $0, $2, $1;");
        return emit::ptx(scope, emit::unsigned(scope, 4), text, &[low, high]).into();
    }
    let [low, high] = [low, high].map(|wide| emit::to_word(scope, convert(scope, wide, Fp32, to)));
    crate::half::join::expand(scope, low, high)
}
