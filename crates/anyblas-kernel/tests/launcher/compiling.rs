//! Compiling and disassembling for targets that are not present.

use crate::kernels::*;
use anyblas_kernel::prelude::*;
use anyblas_kernel::{Binary, ErrorKind, compile};
use std::process::Command;

fn build(kernel: &impl Kernel, target: &str) -> Binary {
    compile(kernel, &target.parse().unwrap()).unwrap()
}

fn build_all(target: &str) -> [Binary; 6] {
    let reverse = Reverse(64, Block::of(THREADS));
    let copy = CopyVectors::<16, 8>;
    [
        build(&Echo, target),
        build(&Follow, target),
        build(&Meet, target),
        build(&Reread, target),
        build(&reverse, target),
        build(&copy, target),
    ]
}

#[test]
fn every_operation_compiles_for_nvidia_and_amd_without_spilling() {
    for binary in ["sm_75", "sm_90", "gfx90a", "gfx1100"].into_iter().flat_map(build_all) {
        assert!(binary.registers().is_some_and(|registers| (1..64).contains(&registers)), "{}", binary.log);
        assert_eq!(binary.spill_bytes(), Some(0), "{}", binary.log);
    }
}

#[test]
fn spirv_is_valid() {
    for binary in build_all("vulkan") {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &binary.code).unwrap();
        let output = Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(file.path()).output();
        let output = output.expect("spirv-val, from SPIRV-Tools");
        let text = binary.disassemble().unwrap();
        assert!(
            output.status.success() && text.contains("OpEntryPoint"),
            "{}\n{text}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn a_vector_of_16_bytes_takes_one_global_load_and_store() {
    for (target, load, store, any) in [
        ("sm_90", "LDG.E.128", "STG.E.128", "G.E"),
        ("gfx90a", "global_load_dwordx4", "global_store_dwordx4", "global_"),
    ] {
        let halves = build(&CopyVectors::<16, 8>, target);
        for binary in [
            build(&CopyVectors::<8, 16>, target),
            halves,
            build(&CopyVectors::<32, 4>, target),
            build(&CopyVectors::<64, 2>, target),
        ] {
            let text = binary.disassemble().unwrap();
            assert_eq!([load, store, any].map(|word| text.matches(word).count()), [1, 1, 2], "{text}");
        }
    }
}

#[test]
fn a_vector_of_16_bytes_takes_one_store_on_vulkan() {
    for binary in [build(&CopyVectors::<8, 16>, "vulkan"), build(&CopyVectors::<16, 8>, "vulkan")] {
        assert_eq!(binary.disassemble().unwrap().matches("OpStore").count(), 1);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Faulty {
    Panics,
    HasBadAssembly,
    Spills,
}

#[cube]
fn bad_assembly() {
    gpu_asm!("no_such_instruction;");
}

#[cube]
fn index_registers(words: Pointer<u32>) {
    let mut copy = Array::<u32>::new(500usize);
    for at in 0..words.load() {
        copy[at as usize] = words.offset(i64::cast_from(at)).load();
    }
    words.store(copy[UNIT_POS as usize]);
}

impl Kernel for Faulty {
    type Arguments = Pointer<u32>;

    fn block(&self, _: &Target) -> Block {
        Block::of(THREADS)
    }

    fn define(&self, scope: &Scope, words: Expand<Self::Arguments>) {
        match self {
            Self::Panics => panic!("no such shape"),
            Self::HasBadAssembly => bad_assembly::expand(scope),
            Self::Spills => index_registers::expand(scope, words),
        }
    }
}

#[test]
fn spills_are_reported() {
    for target in ["sm_90", "gfx90a"] {
        assert!(build(&Faulty::Spills, target).spill_bytes() >= Some(2000));
    }
}

#[test]
fn a_failure_names_the_kernel_the_target_and_the_cause() {
    fn check(kernel: impl Kernel, target: Target, kind: ErrorKind, cause: &str) {
        let error = compile(&kernel, &target).unwrap_err();
        let named =
            [&format!("{kernel:?}"), &target.to_string(), cause].iter().all(|it| error.to_string().contains(it));
        assert!(named && error.kind() == kind, "{error:?}");
    }
    let target = |name: &str| name.parse::<Target>().unwrap();
    check(Faulty::Panics, target("gfx90a"), ErrorKind::Compile, "no such shape");
    check(Faulty::HasBadAssembly, target("sm_80"), ErrorKind::Compile, "no_such_instruction");
    check(Step, target("gfx9900"), ErrorKind::Unsupported, "newer ROCm");
    check(Step, target("sm_999"), ErrorKind::Compile, "architecture");
    check(Echo, Target { has_f64: false, ..target("vulkan") }, ErrorKind::Unsupported, "f64");
    check(Reverse(20_000, Block::of(64)), target("sm_75"), ErrorKind::Unsupported, "limit is 65536");
    check(Reverse(64, Block::of(0)), target("vulkan"), ErrorKind::Invalid, "0 threads");
}
