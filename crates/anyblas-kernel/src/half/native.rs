//! Chooses how a kernel computes a half operation: by an instruction, through f32, or on the bits.

use super::{Operation, join, soft, split};
use crate::ElementType::{self, Bf16, Fp16, Fp32};
use crate::element::convert;
use crate::{Architecture::*, Target, emit};
use cubecl::ir::dialect::math::{FAddOp, FMulOp, FNegOp};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::{Typed, Value};
use cubecl::prelude::*;

/// `operation` on single or paired values of type `kind`. It ignores the operands that it does not need.
pub fn apply(scope: &Scope, operation: Operation, kind: ElementType, operands: [Value; 3]) -> Value {
    let (ty, paired) = (operands[0].get_type(scope.ctx()), operands[0].size(scope.ctx()) == 4);
    let target = Target::current();
    let instruction = match target.architecture {
        Sm(version) => nvidia(operation, kind, paired, version)
            .map(|(text, inputs)| emit::ptx(scope, ty, text, &operands[..inputs])),
        Gfx(_) => amd(operation, kind, paired).map(|text| emit::hip(scope, ty, text, &operands)),
        Vulkan if kind == Fp16 && target.float_controls.is_ieee(16) => {
            vulkan(scope, operation, operands[0], operands[1])
        }
        Vulkan => None,
    };
    instruction.unwrap_or_else(|| {
        let words = operands.map(|operand| emit::to_word(scope, operand));
        let result = if paired {
            let halves = words.map(|word| split::expand(scope, word));
            let low = emulate(scope, operation, kind, halves.map(|half| half.0));
            join::expand(scope, low, emulate(scope, operation, kind, halves.map(|half| half.1)))
        } else {
            emulate(scope, operation, kind, words)
        };
        emit::from_word(scope, result, ty)
    })
}

/// The PTX, and how many operands it takes. The explicit `.rn` keeps ptxas from fusing a product into a sum.
fn nvidia(operation: Operation, kind: ElementType, paired: bool, version: u32) -> Option<(String, usize)> {
    let ty = format!("{}{}", if kind == Fp16 { "f16" } else { "bf16" }, if paired { "x2" } else { "" });
    let binary = |name: &str| Some((format!("{name}.{ty} $0, $1, $2;"), 2));
    // Before sm_90, fma is the only arithmetic on bf16.
    let by_fma = |constant: u32, operands: &str| {
        let (width, constant) = if paired { (32, constant * 0x1_0001) } else { (16, constant) };
        Some((format!("{{ .reg .b{width} k; mov.b{width} k, {constant:#x}; fma.rn.{ty} $0, {operands}; }}"), 2))
    };
    let format = kind.format()?;
    match (operation, kind, version) {
        (_, _, ..53) | (_, Bf16, ..80) => None,
        (Operation::Add, Bf16, ..90) => by_fma(format.one(), "$1, k, $2"),
        (Operation::Sub, Bf16, ..90) => by_fma(format.one() | format.sign(), "$2, k, $1"),
        (Operation::Mul, Bf16, ..90) => by_fma(format.sign(), "$1, $2, k"),
        (Operation::Add, ..) => binary("add.rn"),
        (Operation::Sub, ..) => binary("sub.rn"),
        (Operation::Mul, ..) => binary("mul.rn"),
        (Operation::Fma, ..) => Some((format!("fma.rn.{ty} $0, $1, $2, $3;"), 3)),
        (Operation::Min, _, 80..) => binary("min"),
        (Operation::Max, _, 80..) => binary("max"),
        _ => None,
    }
}

fn amd(operation: Operation, kind: ElementType, paired: bool) -> Option<String> {
    let ty = if paired { "_Float16 __attribute__((ext_vector_type(2)))" } else { "_Float16" };
    let [a, b, c] = ["$1", "$2", "$3"].map(|operand| format!("__builtin_bit_cast({ty}, {operand})"));
    let unfused = |symbol| Some(format!("([&] {{ _Pragma(\"clang fp contract(off)\") return {a} {symbol} {b}; }}())"));
    match (operation, kind) {
        (Operation::Add, Fp16) => unfused('+'),
        (Operation::Sub, Fp16) => unfused('-'),
        (Operation::Mul, Fp16) => unfused('*'),
        (Operation::Fma, Fp16) => Some(format!("__builtin_elementwise_fma({a}, {b}, {c})")),
        _ => None,
    }
}

/// Vulkan's sums and products are exact where the driver takes all three float controls. Its fma need not be fused.
fn vulkan(scope: &Scope, operation: Operation, a: Value, b: Value) -> Option<Value> {
    let (ty, len) = (a.get_type(scope.ctx()), a.size(scope.ctx()) / 2);
    let floats = emit::vector_type(scope, ::half::f16::__expand_as_type(scope), len);
    let [a, b] = [a, b].map(|bits| reinterpret_value(scope, bits, floats));
    Some(reinterpret_value(scope, float_operation(scope, operation, a, b)?, ty))
}

/// An f32 has more than twice a half's digits, so a sum or a product that is rounded to it first still ends up right.
/// A Vulkan driver need not keep f32's subnormals, nor 0 × ∞.
fn emulate(scope: &Scope, operation: Operation, kind: ElementType, [a, b, c]: [emit::Word; 3]) -> emit::Word {
    let widen = |word| convert(scope, emit::from_word(scope, word, kind.ir(scope)), kind, Fp32);
    let has_exact_f32 = Target::current().architecture != Vulkan;
    match has_exact_f32.then(|| float_operation(scope, operation, widen(a), widen(b))).flatten() {
        Some(wide) => emit::to_word(scope, convert(scope, wide, Fp32, kind)),
        None => soft::evaluate::expand(scope, a, b, c, operation, kind.format().expect("a half type")),
    }
}

fn float_operation(scope: &Scope, operation: Operation, a: Value, b: Value) -> Option<Value> {
    Some(match operation {
        Operation::Add => scope.register_with_result(&FAddOp::new(scope.ctx_mut(), a, b)),
        // CubeCL would fold x − x to 0, even for an infinite x.
        Operation::Sub => {
            let negated = scope.register_with_result(&FNegOp::new(scope.ctx_mut(), b));
            scope.register_with_result(&FAddOp::new(scope.ctx_mut(), a, negated))
        }
        Operation::Mul => scope.register_with_result(&FMulOp::new(scope.ctx_mut(), a, b)),
        _ => return None,
    })
}
