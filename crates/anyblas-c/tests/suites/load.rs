//! Runs the scenarios of `load.c` and `reload.c`: many callers, forks, exits, limits and huge operands.

use crate::package::{command, gpu, stdout};
use crate::programs::{SHARED, test_program};
use crate::{slow, trial};
use libtest_mimic::Trial;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// Where a scenario's calls go.
#[derive(Clone, Copy, Debug)]
enum Target {
    Cpu,
    Gpu,
    DropIn,
    /// The drop-in, with a line on standard error for each call.
    Logging,
    /// The drop-in, with every call on the GPU.
    Offloaded,
    /// The drop-in with a GPU, which takes only the large calls.
    Offloading,
}
use Target::*;

impl Target {
    /// Sets a program up, and returns its name for the device. The CPU's team has threads whatever the machine is.
    fn apply(self, program: &mut Command) -> String {
        program.env("ANYBLAS_NUM_THREADS", "4");
        match self {
            Cpu => return "cpu".into(),
            Gpu => return gpu(),
            DropIn => program,
            Logging => program.env("ANYBLAS_LOG", "1"),
            Offloaded => program.env("ANYBLAS_DEVICE", gpu()).env("ANYBLAS_OFFLOAD", "always"),
            Offloading => program.env("ANYBLAS_DEVICE", gpu()),
        };
        "drop-in".into()
    }
}

/// A trial that runs a scenario once with each count.
fn scenario(name: &'static str, target: Target, counts: &'static [u32]) -> Trial {
    static PROGRAM: LazyLock<PathBuf> =
        LazyLock::new(|| test_program("load", "load", &format!("-O2 -fopenmp {SHARED}")));
    trial(format!("load::{name}::{target:?}_{}", counts[0]).to_lowercase(), move || {
        for count in counts {
            let mut program = command(&*PROGRAM);
            let device = target.apply(&mut program);
            // Only a kernel that no cache has keeps a compiler at work.
            let cache = tempfile::tempdir().unwrap();
            if name == "exits" {
                program.env("ANYBLAS_CACHE_DIR", cache.path()).env("MESA_SHADER_CACHE_DISABLE", "true");
            }
            stdout(program.args([&device, name, &count.to_string()]));
        }
    })
}

fn reloading(target: Target) -> Trial {
    trial(format!("load::reloading::{target:?}").to_lowercase(), move || {
        let mut program = command(test_program("reload", &format!("reload-{target:?}"), "-O2"));
        target.apply(&mut program);
        stdout(&mut program);
    })
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        scenario("many_handles", Cpu, &[4]),
        scenario("many_handles", Gpu, &[1]),
        scenario("openmp", DropIn, &[40]),
        scenario("flat_memory", Gpu, &[20_000]),
        slow(scenario("flat_memory", Gpu, &[1_000_000])),
        slow(scenario("flat_memory", Offloaded, &[100_000])),
        scenario("forks_from_a_gpu", Gpu, &[40]),
        scenario("thread_limit", DropIn, &[0, 1]),
        scenario("address_space_limit", DropIn, &[0]),
        scenario("huge_operands", Cpu, &[0]),
        reloading(DropIn),
        reloading(Offloaded),
    ];
    for target in [Cpu, DropIn] {
        trials.extend([scenario("one_handle", target, &[4]), scenario("flat_memory", target, &[1_000_000])]);
        trials.push(scenario("small_stacks", target, &[700]));
    }
    for target in [Gpu, Offloaded] {
        trials.extend([scenario("one_handle", target, &[1]), scenario("small_stacks", target, &[200])]);
    }
    trials.extend([Cpu, DropIn, Logging, Offloading].map(|target| scenario("forks", target, &[50, 1, 1, 1, 1])));
    trials.extend([Cpu, DropIn].map(|target| scenario("exits", target, &[0, 1, 3, 10, 30])));
    trials.extend([Gpu, Offloaded].map(|target| scenario("exits", target, &[0, 0, 1, 3])));
    trials.extend([Cpu, Gpu, Offloaded].map(|target| scenario("exit_handler", target, &[0, 1])));
    trials.extend([Cpu, Gpu].map(|target| scenario("impossible_sizes", target, &[0])));
    // Lavapipe's memory is the host's, and it cannot allocate 16 GiB at once.
    let needs_a_card = [scenario("full_gpu", Gpu, &[256, 32]), scenario("huge_operands", Gpu, &[0])];
    trials.extend(needs_a_card.map(|trial| trial.with_ignored_flag(gpu().starts_with("vulkan"))));
    trials
}
