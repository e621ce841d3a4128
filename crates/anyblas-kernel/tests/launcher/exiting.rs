//! `exit` while other threads are in a compiler.
#![cfg(target_os = "linux")]

use crate::caching::Noisy;
use crate::process::{await_library, build_library, finish, is_child, start};
use anyblas_kernel::{Gpu, Pointer, Result, compile};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

static WAS_REFUSED: AtomicBool = AtomicBool::new(false);

/// Runs after the compiler's own handlers, and lasts until the other thread has been turned away.
extern "C" fn linger() {
    let start = Instant::now();
    while !WAS_REFUSED.load(Ordering::SeqCst) && start.elapsed() < Duration::from_secs(10) {
        sleep(Duration::from_millis(10));
    }
    println!("refused: {WAS_REFUSED:?}");
}

/// Leaves a thread repeating `work` with no cache, and exits at several moments after `library` starts to load.
fn exit_during(test: &str, library: &str, work: fn(Noisy) -> Result) {
    if !is_child() {
        for milliseconds in ["0", "20", "50", "100", "400"] {
            let printed = finish(start(&format!("exiting::{test}"), |command| {
                command.env("ANYBLAS_CACHE_DIR", "/dev/null/cache").env("MESA_SHADER_CACHE_DISABLE", "true");
                command.env("DELAY", milliseconds);
            }));
            assert!(printed.contains("the process is exiting") && printed.contains("refused: true"), "{printed}");
        }
        return;
    }
    // SAFETY: the program is never unloaded.
    unsafe { libc::atexit(linger) };
    let worker = spawn(move || {
        println!("{:?}", (0..).map(Noisy).try_for_each(work));
        WAS_REFUSED.store(true, Ordering::SeqCst);
    });
    await_library(library, || worker.is_finished());
    sleep(Duration::from_millis(std::env::var("DELAY").unwrap().parse().unwrap()));
}

#[test]
fn exit_waits_for_nvrtc() {
    exit_during("exit_waits_for_nvrtc", "libnvrtc", |kernel| compile(&kernel, &"sm_90".parse()?).map(drop));
}

#[test]
fn exit_waits_for_hiprtc() {
    exit_during("exit_waits_for_hiprtc", "libhiprtc", |kernel| compile(&kernel, &"gfx90a".parse()?).map(drop));
}

#[test]
fn exit_waits_for_a_vulkan_driver() {
    exit_during("exit_waits_for_a_vulkan_driver", "libvulkan", |kernel| {
        let gpu = Gpu::open("vulkan".parse()?)?;
        let state = gpu.temporary(4)?;
        // SAFETY: the kernel touches one word, and the stream keeps the memory.
        unsafe { gpu.launch(&kernel, [1, 1, 1], &(Pointer::new(state.address()), 0)) }
    });
}

#[test]
fn exit_from_any_thread_waits_for_a_first_compile() {
    if is_child() {
        _ = compile(&Noisy(0), &"sm_90".parse().unwrap());
        loop {
            std::thread::park();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    build_library(include_str!("exiting.c"), &folder.path().join("libnvrtc.so.12"), &["-pthread"]);
    let child = start("exiting::exit_from_any_thread_waits_for_a_first_compile", |command| {
        command.env("ANYBLAS_CACHE_DIR", "/dev/null/cache").env("CUDA_PATH", folder.path());
    });
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(7), "{output:?}");
}
