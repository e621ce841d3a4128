//! Chooses how a kernel computes a half operation: by an instruction, through f32, or on the bits.

use super::{Operation, join, soft, split};
use crate::ElementType::{self, Bf16, Fp16, Fp32};
use crate::element::convert;
use crate::{Architecture::*, Target, emit};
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
        Vulkan => None,
    };
    instruction.unwrap_or_else(|| {
        let words = operands.map(|operand| emit::to_word(scope, operand));
        let result = if paired {
            let halves = words.map(|word| split::expand(scope, word));
            let low = emulate(scope, operation, kind, halves.map(|half| half.0), &target);
            join::expand(scope, low, emulate(scope, operation, kind, halves.map(|half| half.1), &target))
        } else {
            emulate(scope, operation, kind, words, &target)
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

/// An f32 has more than twice a half's digits, so a sum or a product that is rounded to it first still ends up right.
/// f16's results are never subnormal in f32, but bf16's can be.
fn emulate(
    scope: &Scope,
    operation: Operation,
    kind: ElementType,
    [a, b, c]: [emit::Word; 3],
    target: &Target,
) -> emit::Word {
    let format = kind.format().expect("a half type");
    let widen =
        |word| NativeExpand::<f32>::from(convert(scope, emit::from_word(scope, word, kind.ir(scope)), kind, Fp32));
    let wide = match operation {
        _ if kind == Bf16 && !target.keeps_f32_subnormals => None,
        Operation::Add => Some(widen(a).__expand_add_method(scope, widen(b))),
        // CubeCL would fold x − x to 0, even for an infinite x.
        Operation::Sub => {
            Some(widen(a).__expand_add_method(scope, widen(b.__expand_bitxor_method(scope, format.sign().into()))))
        }
        Operation::Mul => Some(widen(a).__expand_mul_method(scope, widen(b))),
        _ => None,
    };
    match wide {
        Some(wide) => emit::to_word(scope, convert(scope, wide.read_value(scope), Fp32, kind)),
        None => soft::evaluate::expand(scope, a, b, c, operation, format),
    }
}
