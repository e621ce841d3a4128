//! The text of NVIDIA's and AMD's matrix instructions.

use crate::ElementType::{self, *};
use crate::matrix::{Instruction, Kind};
use crate::{Combination, Family, emit};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::{Typed, Value};
use cubecl::prelude::*;

/// Issues one instruction on the registers of A, B and C, and returns those of D.
pub fn issue(scope: &Scope, instruction: Instruction, operands: &[Vec<Value>; 3]) -> Vec<Value> {
    let sums = &operands[2];
    let ty = emit::vector_type(scope, sums[0].get_type(scope.ctx()), sums.len());
    let result = match instruction.kind {
        Kind::Amd(family) => {
            let operands = operands.each_ref().map(|registers| emit::join(scope, registers));
            let bytes = operands.map(|operand| operand.size(scope.ctx()));
            emit::hip(scope, ty, builtin(instruction.tile, family, bytes), &operands)
        }
        _ => emit::wave_ptx(
            scope,
            ty,
            mma(instruction.tile, operands.each_ref().map(Vec::len)),
            &operands.concat(),
            false,
        ),
    };
    emit::split(scope, result)
}

fn mma(tile: Combination, registers: [usize; 3]) -> String {
    let [a, b, c, d] = tile.types().map(|kind| match kind {
        Sint8 => "s8".into(),
        Uint8 => "u8".into(),
        Sint32 => "s32".into(),
        _ => kind.to_string().replace("fp", "f"),
    });
    let mut inputs = (1..).map(|input| format!("${input}"));
    let lists = registers.map(|count| format!("{{{}}}", inputs.by_ref().take(count).collect::<Vec<_>>().join(", ")));
    let [m, n, k] = tile.sides();
    format!("mma.sync.aligned.m{m}n{n}k{k}.row.col.{d}.{a}.{b}.{c} $0, {};", lists.join(", "))
}

/// A call of Clang's builtin on operands of these sizes.
fn builtin(tile: Combination, family: Family, bytes: [usize; 3]) -> String {
    let is_wmma = matches!(family, Family::Rdna3 | Family::Rdna4);
    let [a, b, c] = [0, 1, 2].map(|i| {
        let (scalar, size) = match tile.types()[i] {
            Fp16 => ("_Float16", 2),
            Bf16 => ("short", 2),
            Fp32 | Tf32 => ("float", 4),
            Fp64 => ("double", 8),
            _ if bytes[i] == 8 && !is_wmma => ("long", 8),
            _ => ("int", 4),
        };
        let vector = if bytes[i] == size {
            String::new()
        } else {
            format!(" __attribute__((ext_vector_type({})))", bytes[i] / size)
        };
        format!("__builtin_bit_cast({scalar}{vector}, ${})", i + 1)
    });
    let ([m, n, k], input, sum) = (tile.sides(), amd_name(tile.atype), amd_name(tile.ctype));
    if is_wmma {
        let (generation, signed) = (if family == Family::Rdna4 { "_gfx12" } else { "" }, tile.atype == Sint8);
        let (input, arguments) = match tile.atype {
            Sint8 | Uint8 => ("iu8", format!("{signed}, {a}, {signed}, {b}, {c}, false")),
            _ => (input, format!("{a}, {b}, {c}")),
        };
        return format!("__builtin_amdgcn_wmma_{sum}_{m}x{n}x{k}_{input}_w32{generation}({arguments})");
    }
    // The builtins keep the spelling of the family that brought each instruction in.
    let (before, after) = match tile.atype {
        Bf16 if family != Family::Cdna1 => ("", "_1k"),
        Tf32 => ("_", ""),
        kind if kind.size() == 1 && bytes[0] == 8 => ("_", ""),
        _ => ("", ""),
    };
    format!("__builtin_amdgcn_mfma_{sum}_{m}x{n}x{k}{before}{input}{after}({a}, {b}, {c}, 0, 0, 0)")
}

fn amd_name(kind: ElementType) -> &'static str {
    match kind {
        Fp16 => "f16",
        Bf16 => "bf16",
        Tf32 => "xf32",
        Fp32 => "f32",
        Fp64 => "f64",
        Sint8 | Uint8 => "i8",
        Sint32 | Uint32 => "i32",
        E4m3 | E4m3Fnuz => "fp8_fp8",
        E5m2 | E5m2Fnuz => "bf8_bf8",
    }
}
