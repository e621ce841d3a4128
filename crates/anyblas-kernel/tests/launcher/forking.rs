//! Children that are forked at every stage of a device's life, and that end by `exit`.
#![cfg(target_os = "linux")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "a child that misbehaves only fails its test")]

use crate::caching::Noisy;
use crate::gpus;
use crate::process::{alone, await_library};
use crate::running::run_steps;
use anyblas_kernel::{Backend, Gpu, Pointer, Result, compile};
use std::process::Command;

/// Checks that `holds` is true in a forked child. A hang of either process ends it.
fn in_child(holds: impl FnOnce() -> bool) {
    let (child, mut status) = (unsafe { libc::fork() }, -1);
    unsafe { libc::alarm(if child == 0 { 10 } else { 60 }) };
    if child == 0 {
        unsafe { libc::exit((!holds()).into()) };
    }
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0, "the child's wait status");
}

fn is_refused<T>(outcome: Result<T>) -> bool {
    outcome.is_err_and(|error| error.to_string().contains("fork first"))
}

fn without_caches(command: &mut Command) {
    command.env("ANYBLAS_CACHE_DIR", "/dev/null/cache").env("MESA_SHADER_CACHE_DISABLE", "true");
}

#[test]
fn a_child_is_refused_and_its_parent_goes_on() {
    alone("forking::a_child_is_refused_and_its_parent_goes_on", without_caches, || {
        for gpu in gpus() {
            let (state, name) = (gpu.upload(&[0u32]).unwrap(), gpu.properties().name);
            let expected = run_steps(&gpu, state.address(), 100);
            let held = gpu.workspace(4).unwrap();
            in_child(|| {
                let launched = unsafe { gpu.launch(&Noisy(0), [1, 1, 1], &(Pointer::new(state.address()), 0)) };
                let others = [gpu.download::<u32>(&state).map(drop), gpu.workspace(4).map(drop), gpu.synchronize()];
                let is_listed = Gpu::list(name.backend).is_ok();
                is_refused(launched) && others.into_iter().all(is_refused) && is_refused(Gpu::open(name)) && is_listed
            });
            drop(held);
            assert_eq!(gpu.download::<u32>(&state).unwrap(), [expected], "{gpu:?}");

            let state = gpu.upload(&[0u32]).unwrap();
            let expected = run_steps(&gpu, state.address(), 100);
            assert_eq!(gpu.download::<u32>(&state).unwrap(), [expected], "{gpu:?}");
        }
    });
}

#[test]
fn a_child_forked_while_a_device_is_opened_is_refused() {
    alone("forking::a_child_forked_while_a_device_is_opened_is_refused", without_caches, || {
        let open = || Gpu::open("vulkan".parse()?);
        let opener = std::thread::spawn(open);
        await_library("libvulkan", || opener.is_finished());
        in_child(|| is_refused(open()));
        opener.join().unwrap().unwrap();
    });
}

#[test]
fn a_child_keeps_what_its_parent_did_not_start() {
    alone("forking::a_child_keeps_what_its_parent_did_not_start", without_caches, || {
        let build = |number, target: &str| compile(&Noisy(number), &target.parse()?);
        build(0, "sm_90").and(build(0, "gfx90a")).unwrap();
        in_child(|| build(1, "sm_90").is_ok() && is_refused(build(1, "gfx90a")) && Gpu::list(Backend::Vulkan).is_ok());
    });
}

#[test]
fn children_forked_while_nvrtc_is_busy_can_exit() {
    alone("forking::children_forked_while_nvrtc_is_busy_can_exit", without_caches, || {
        let build = |number| compile(&Noisy(number), &"sm_90".parse()?).map(drop);
        build(0).unwrap();
        let compiler = std::thread::spawn(move || (1..20).try_for_each(build));
        while !compiler.is_finished() {
            in_child(|| true);
        }
        compiler.join().unwrap().unwrap();
    });
}
