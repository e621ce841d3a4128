//! The HIP and CUDA back ends against `stand_in.c`, which can also fail on demand.
#![cfg(target_os = "linux")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the stand-in checks every address")]

use crate::kernels::Step;
use crate::process::{build_library, finish, is_child, start};
use crate::running::{check_queued_writes, run_steps};
use anyblas_kernel::{Backend, DeviceName, ErrorKind, Gpu, Pointer};
use libloading::os::unix::Library;
use std::ffi::c_void;
use std::time::Duration;

/// Runs `body` for HIP and for CUDA, in a process where the stand-in is both drivers.
fn with_stand_in(test: &str, settings: &[(&str, &str)], body: impl Fn(Backend)) {
    if is_child() {
        return [Backend::Hip, Backend::Cuda].into_iter().for_each(body);
    }
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libcuda.so");
    build_library(include_str!("stand_in.c"), &library, &["-Wl,-Bsymbolic-functions,-soname,libamdhip64.so.7"]);
    finish(start(&format!("stand_in::{test}"), |command| {
        command.env("LD_PRELOAD", &library).env("LD_LIBRARY_PATH", folder.path()).env_remove("CUDA_VISIBLE_DEVICES");
        command.envs(settings.iter().copied());
    }));
}

/// One of the stand-in's variables or functions.
fn symbol<T: Copy>(name: &str) -> T {
    unsafe { *Library::this().get::<T>(name).unwrap() }
}

fn open(backend: Backend, index: u32) -> Gpu {
    Gpu::open(DeviceName { backend, index }).unwrap()
}

#[test]
fn each_device_gets_its_own_calls_and_code() {
    with_stand_in("each_device_gets_its_own_calls_and_code", &[], |backend| {
        let targets = if backend == Backend::Hip { ["gfx90a", "gfx1100"] } else { ["sm_80", "sm_86"] };
        let listed = Gpu::list(backend).unwrap();
        assert_eq!(listed.iter().map(|device| device.target.to_string()).collect::<Vec<_>>(), targets);
        assert_eq!(
            (&*listed[1].model, listed[1].memory_bytes, listed[1].multiprocessors),
            ("Stand-in 1", 64 << 20, Some(104))
        );

        for index in [1, 0, 1] {
            let default = open(backend, index);
            let live = unsafe { *symbol::<*const i32>("live_objects") };
            let gpu = default.new_stream().unwrap();
            let (state, start) = (gpu.upload(&[9u32, 9]).unwrap(), gpu.record().unwrap());
            unsafe { gpu.zero(state.address(), 4).unwrap() };
            let expected =
                std::thread::scope(|scope| scope.spawn(|| run_steps(&gpu, state.address(), 5)).join().unwrap());
            unsafe { gpu.copy(state.address() + 4, state.address(), 4).unwrap() };
            assert_eq!(gpu.download::<u32>(&state).unwrap(), [expected; 2]);
            assert_eq!(gpu.record().unwrap().since(&start).unwrap(), Duration::from_millis(5));
            assert_eq!(open(backend, 1 - index).download::<u32>(&state).unwrap_err().kind(), ErrorKind::Invalid);
            drop((gpu.temporary(10).unwrap(), gpu.workspace(10).unwrap(), gpu.allocate(0).unwrap(), state, start));
            drop((gpu.host_memory(0).unwrap(), gpu));
            assert_eq!(unsafe { *symbol::<*const i32>("live_objects") }, live, "something leaked");

            let mut current = -1;
            symbol::<extern "C" fn(&mut i32) -> i32>("hipGetDevice")(&mut current);
            assert_eq!(current, 0, "the caller's device was changed");
        }
    });
}

#[test]
fn queued_writes_arrive_whole() {
    with_stand_in("queued_writes_arrive_whole", &[], |backend| check_queued_writes(&open(backend, 1)));
}

#[test]
fn a_graph_owns_the_words_of_a_captured_write() {
    with_stand_in("a_graph_owns_the_words_of_a_captured_write", &[], |backend| {
        let gpu = open(backend, 0);
        let (memory, mut words) = (gpu.upload(&[0u32; 2]).unwrap(), [7, 8]);
        unsafe { *symbol::<*mut i32>("capturing") = 1 };
        unsafe { gpu.queue_write(memory.address(), &words).unwrap() };
        std::hint::black_box(&mut words).fill(0);
        assert_eq!(symbol::<extern "C" fn() -> i32>("finish_graph")(), 1, "the words leaked");
        assert_eq!(gpu.download::<u32>(&memory).unwrap(), [7, 8]);
    });
}

#[test]
fn an_adopted_stream_gets_the_work_and_is_not_destroyed() {
    with_stand_in("an_adopted_stream_gets_the_work_and_is_not_destroyed", &[], |backend| {
        let mut stream = std::ptr::null_mut();
        symbol::<extern "C" fn(&mut *mut c_void, u32) -> i32>("hipStreamCreateWithFlags")(&mut stream, 0);
        let state = open(backend, 0).upload(&[0u32]).unwrap();
        let live = unsafe { *symbol::<*const i32>("live_objects") };
        run_steps(&unsafe { open(backend, 0).adopt_stream(stream) }.unwrap(), state.address(), 1);
        assert_eq!(
            unsafe { (*symbol::<*const *mut c_void>("last_stream"), *symbol::<*const i32>("live_objects")) },
            (stream, live)
        );
    });
}

#[test]
fn a_fault_surfaces_at_the_next_wait_even_if_a_drop_saw_it_first() {
    with_stand_in("a_fault_surfaces_at_the_next_wait_even_if_a_drop_saw_it_first", &[], |backend| {
        let gpu = open(backend, 0);
        for drops in [false, true] {
            let mut memory = Some(gpu.allocate(4).unwrap());
            unsafe { gpu.launch(&Step, [1, 1, 1], &(Pointer::new(0), 0)).unwrap() };
            memory.take_if(|_| drops);
            let error = gpu.synchronize().unwrap_err();
            let told = [&format!("{backend}:0"), "illegal address", "new process"]
                .iter()
                .all(|it| error.to_string().contains(it));
            assert!(told && error.kind() == ErrorKind::Device, "{error:?}");
        }
    });
}

#[test]
fn every_call_on_a_lost_device_says_what_to_do() {
    with_stand_in("every_call_on_a_lost_device_says_what_to_do", &[], |backend| {
        let (gpu, lost) = (open(backend, 0), symbol::<*mut i32>("lost"));
        let memory = gpu.upload(&[0u32]).unwrap();
        unsafe { *lost = 1 };
        let outcomes = [
            unsafe { gpu.launch(&Step, [1, 1, 1], &(Pointer::new(memory.address()), 0)) },
            gpu.workspace(1).map(drop),
            gpu.download::<u32>(&memory).map(drop),
            gpu.answer(&mut [0], |_| Ok(())),
            unsafe { gpu.queue_write(memory.address(), &[1]) },
            gpu.synchronize(),
        ];
        for error in outcomes.map(Result::unwrap_err) {
            assert!(error.kind() == ErrorKind::Device && error.to_string().contains("new process"), "{error:?}");
        }
        unsafe { *lost = 0 };
    });
}

#[test]
fn scratch_memory_gives_way_when_the_device_is_nearly_full() {
    with_stand_in("scratch_memory_gives_way_when_the_device_is_nearly_full", &[], |backend| {
        let gpu = open(backend, 0);
        let _ballast = gpu.allocate(45 << 20).unwrap();
        let error = gpu.workspace(20 << 20).unwrap_err();
        assert!(error.kind() == ErrorKind::OutOfMemory && error.to_string().contains("20971520 bytes"), "{error:?}");
        drop(gpu.workspace(19 << 20).unwrap());
        drop(gpu.temporary(19 << 20).unwrap());
        drop(gpu.allocate(19 << 20).unwrap());
        gpu.synchronize().unwrap();
        if backend == Backend::Hip {
            assert_eq!(symbol::<extern "C" fn() -> i32>("hipGetLastError")(), 0, "the caller's own checks would fail");
        }
    });
}

#[test]
fn faulty_matrix_cores_are_refused_every_time() {
    with_stand_in("faulty_matrix_cores_are_refused_every_time", &[("STAND_IN_SKIPPED_SUMS", "3")], |backend| {
        for _ in 0..2 {
            let error = Gpu::open(DeviceName { backend, index: 0 }).unwrap_err();
            assert!(error.kind() == ErrorKind::Device && error.to_string().contains("known-answer test"), "{error:?}");
        }
    });
}

#[test]
fn a_hidden_gpu_names_the_variable_that_hides_it() {
    with_stand_in("a_hidden_gpu_names_the_variable_that_hides_it", &[("CUDA_VISIBLE_DEVICES", "-1")], |backend| {
        let error = Gpu::open(DeviceName { backend, index: 0 }).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unavailable && error.to_string().contains(r#"CUDA_VISIBLE_DEVICES is "-1""#),
            "{error:?}"
        );
    });
}

#[test]
fn an_old_nvidia_driver_is_told_to_upgrade() {
    with_stand_in("an_old_nvidia_driver_is_told_to_upgrade", &[("STAND_IN_VERSION", "11080")], |_| {
        let error = Gpu::list(Backend::Cuda).unwrap_err().to_string();
        assert!(error.contains("CUDA 11.8") && error.contains("525 or later"), "{error}");
    });
}

#[test]
fn a_driver_that_another_library_started_before_a_fork_says_so() {
    with_stand_in(
        "a_driver_that_another_library_started_before_a_fork_says_so",
        &[("STAND_IN_INIT", "3")],
        |backend| {
            let error = Gpu::list(backend).unwrap_err().to_string();
            assert!(error.contains("fork first"), "{error}");
        },
    );
}
