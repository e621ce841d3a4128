//! The machine code for every NVIDIA and AMD target, with no GPU present.

use crate::products::Product;
use crate::{check_all, is_full_run};
use anyblas_kernel::ElementType::*;
use anyblas_kernel::prelude::*;
use anyblas_kernel::{Architecture, Sample, compile};

const TARGETS: [&str; 11] =
    ["sm_75", "sm_80", "sm_89", "sm_90", "sm_100", "sm_120", "gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1200"];

fn targets() -> impl Iterator<Item = Target> {
    TARGETS.into_iter().map(|name| name.parse().unwrap())
}

/// The kernel's instructions without their operands. It must keep everything in registers.
fn opcodes(kernel: &impl Kernel, target: &Target) -> Vec<String> {
    let binary = compile(kernel, target).unwrap();
    assert_eq!(binary.spill_bytes(), Some(0), "{kernel:?} on {target}");
    let is_opcode = |word: &&str| word.starts_with(|letter: char| letter.is_ascii_alphabetic());
    let text = binary.disassemble().unwrap();
    let lines = text.lines().filter(|line| line.starts_with(char::is_whitespace));
    lines.filter_map(|line| line.split_whitespace().find(is_opcode)).map(str::to_owned).collect()
}

fn count(opcodes: &[String], prefixes: &[&str]) -> usize {
    opcodes.iter().filter(|opcode| prefixes.iter().any(|prefix| opcode.starts_with(prefix))).count()
}

#[test]
fn paired_arithmetic_is_one_packed_instruction() {
    let cases = targets().flat_map(|target| {
        let kinds = if matches!(target.architecture, Architecture::Sm(80..)) { &[Fp16, Bf16][..] } else { &[Fp16] };
        kinds.iter().flat_map(move |&kind| ["add", "mul", "fma"].map(|function| (target.clone(), kind, function)))
    });
    check_all(cases, |(target, kind, function)| {
        let code = opcodes(&format!("{function}-{kind}x2").parse::<Sample>().unwrap(), target);
        if let Architecture::Gfx(_) = target.architecture {
            return assert_eq!(count(&code, &[&format!("v_pk_{function}_f16")]), 1, "{function} on {target}: {code:?}");
        }
        // ptxas may also use a packed instruction to make a constant.
        let packed =
            code.iter().filter(|opcode| ["HADD2", "HMUL2", "HFMA2"].iter().any(|name| opcode.starts_with(name)));
        let of_kind = packed.filter(|opcode| opcode.contains("BF16") == (*kind == Bf16)).count();
        assert!(
            of_kind > 0 && count(&code, &["F2F", "FADD", "FMUL", "FFMA", "PRMT"]) == 0,
            "{function} of {kind} on {target}: {code:?}"
        );
    });
}

/// The start of the instruction's name in a disassembly.
fn matrix_opcode(tile: Combination, target: &Target) -> String {
    let Combination { msize: m, nsize: n, ksize: k, .. } = tile;
    match (target.architecture, tile.atype) {
        (Architecture::Gfx(number), input) => {
            let (family, bytes) = if target.wave_size == 64 { ("mfma", "i8") } else { ("wmma", "iu8") };
            let [sum, input] = [tile.ctype, input].map(|kind| match kind {
                Sint32 => "i32".into(),
                Sint8 | Uint8 => bytes.into(),
                Tf32 => "xf32".into(),
                E4m3 | E4m3Fnuz => "fp8_fp8".into(),
                E5m2 | E5m2Fnuz => "bf8_bf8".into(),
                _ => kind.to_string().replace("fp", "f"),
            });
            format!("v_{family}_{sum}_{m}x{n}x{k}{}{input}", if number > 0x90a { "_" } else { "" })
        }
        // Later hardware builds the larger f64 shapes from its own.
        (_, Fp64) => "DMMA".into(),
        (_, Sint8 | Uint8) => "IMMA".into(),
        (Architecture::Sm(89 | 120), E4m3 | E5m2) => format!("QMMA.{m}{n}{k}"),
        (_, E4m3 | E5m2) => "HMMA".into(),
        _ => format!("HMMA.{m}{n}{k}"),
    }
}

#[test]
fn each_listed_combination_issues_its_instruction() {
    let cases = targets().flat_map(|target| {
        let f32 = [Combination::of::<f32, f32>(16, 16, 4), Combination::of::<f32, f32>(32, 32, 2)]
            .into_iter()
            .filter(|_| target.has_f32_matrices());
        target.matrix_combinations().into_iter().chain(f32).map(|tile| (target.clone(), tile)).collect::<Vec<_>>()
    });
    check_all(cases, |(target, tile)| {
        let code = opcodes(&Sample::product(*tile), target);
        assert!(count(&code, &[&matrix_opcode(*tile, target)]) > 0, "{tile} on {target}: {code:?}");
    });
}

#[test]
fn wmma_is_told_whether_bytes_are_signed() {
    for (name, input) in ["gfx1100", "gfx1200"].into_iter().flat_map(|name| [(name, Sint8), (name, Uint8)]) {
        let sample = Sample::product(Combination::new(input, Sint32, 16, 16, 16));
        let code = compile(&sample, &name.parse().unwrap()).unwrap().disassemble().unwrap();
        assert_eq!(code.contains("neg_lo:[1,1,0]"), input == Sint8, "{input} on {name}");
    }
}

#[test]
fn a_warp_tile_loads_shared_memory_in_its_widest_way() {
    let hopper = "sm_90".parse().unwrap();
    let half = opcodes(&Product::new(Combination::of::<F16, f32>(64, 64, 16), 0), &hopper);
    assert_eq!([["HMMA.16816"], ["LDSM.16.M88.4"], ["LDSM.16.MT88.4"]].map(|name| count(&half, &name)), [32, 4, 4]);
    let single = opcodes(&Product::new(Combination::of::<f32, f32>(32, 64, 8), 0), &hopper);
    assert_eq!(
        [["FFMA"], ["LDS"], ["LDS.128"], ["SHFL"], ["HMMA"]].map(|name| count(&single, &name)),
        [512, 32, 32, 0, 0]
    );
}

#[test]
fn every_operation_compiles_for_nvidia_and_amd() {
    let usual = |target: &Target| is_full_run() || ["sm_90", "gfx90a"].contains(&&*target.to_string());
    check_all(targets().filter(usual), |target| {
        let is_chosen = |name: &str| {
            is_full_run()
                || ["add-", "sub-", "div-", "min-", "geu-", "widen", "narrow"]
                    .iter()
                    .any(|start| name.starts_with(start))
        };
        for sample in Sample::all(target).iter().filter(|sample| is_chosen(&sample.to_string())) {
            assert_eq!(compile(sample, target).unwrap().spill_bytes(), Some(0), "{sample} on {target}");
        }
        for case in crate::copies::moves() {
            compile(&case, target).unwrap();
        }
    });
}

#[test]
fn amd_does_not_fuse_a_product_into_a_sum() {
    let code = opcodes(&crate::halves::Tempting(Fp16), &"gfx90a".parse().unwrap());
    assert_eq!(
        [["v_fma_f16", "v_fmac_f16"], ["v_pk_fma_f16"; 2], ["v_pk_mul_f16"; 2]].map(|names| count(&code, &names)),
        [1, 0, 1],
        "{code:?}"
    );
}

#[test]
fn a_target_with_no_table_gets_software_fragments() {
    let code = opcodes(&Sample::product(Combination::of::<F16, f32>(16, 16, 16)), &"gfx1030".parse().unwrap());
    assert!(count(&code, &["v_fma"]) > 0 && count(&code, &["v_wmma", "v_mfma"]) == 0, "{code:?}");
}
