//! Memory, launches, streams and events on real devices.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each test sizes its memory for its kernel")]

use crate::gpus;
use crate::kernels::*;
use anyblas_kernel::prelude::*;
use anyblas_kernel::{Backend, DeviceName, ErrorKind, Loan, Memory};
use std::sync::Arc;
use std::time::{Duration, Instant};

const ONE_BLOCK: [u32; 3] = [1, 1, 1];

fn pointer<T: CubePrimitive>(memory: &Memory) -> Pointer<T> {
    Pointer::new(memory.address())
}

#[test]
fn every_kind_of_argument_arrives_bit_for_bit() {
    for gpu in gpus() {
        let out = gpu.allocate(64).unwrap();
        let integers = Integers { unsigned: u32::MAX - 1, signed: -5, wide: u64::MAX - 2, wide_signed: i64::MIN + 3 };
        let numbers = Numbers { single: -1.5, integers, double: 0.1, out: pointer(&out) };
        unsafe { gpu.launch(&Echo, ONE_BLOCK, &numbers).unwrap() };
        let wave = gpu.target().wave_size.into();
        let integers = [0xffff_fffe, -5i64 as u64, u64::MAX - 2, (i64::MIN + 3) as u64];
        let expected = [&[0xbfc0_0000], &integers[..], &[0.1f64.to_bits(), wave, wave]].concat();
        assert_eq!(gpu.download::<u64>(&out).unwrap(), expected, "{gpu:?}");
    }
}

#[test]
fn pointers_come_from_a_table_and_walk_backwards_on_a_3d_grid() {
    for gpu in gpus() {
        let digits: Vec<_> = (0..12u32).map(|block| gpu.upload(&[1, 0, 2, 0, block]).unwrap()).collect();
        let table = gpu.upload(&digits.iter().map(|memory| memory.address() + 16).collect::<Vec<_>>()).unwrap();
        let out = gpu.allocate(48).unwrap();
        let gather = Gather { table: pointer(&table), stride: -2, count: 3, out: pointer(&out) };
        unsafe { gpu.launch(&Follow, [2, 3, 2], &gather).unwrap() };
        assert_eq!(gpu.download::<u32>(&out).unwrap(), (0..12).map(|block| 100 * block + 21).collect::<Vec<_>>());
    }
}

#[test]
fn offsets_have_64_bits_and_a_pointer_keeps_its_value() {
    for gpu in gpus() {
        for offset in [5 << 32, -5 << 32] {
            let words = gpu.upload(&[0u32; 3]).unwrap();
            let far = Pointer::new(words.address().wrapping_add_signed(-4 * offset));
            unsafe { gpu.launch(&Remember, ONE_BLOCK, &(far, offset)).unwrap() };
            assert_eq!(gpu.download::<u32>(&words).unwrap(), [1, 2, 3], "{gpu:?}");
        }
    }
}

#[test]
fn a_process_may_exit_with_work_in_flight() {
    let leave_work = || {
        for gpu in gpus() {
            let state = std::mem::ManuallyDrop::new(gpu.allocate(4).unwrap());
            run_steps(&gpu, state.address(), 1000);
        }
    };
    crate::process::alone("running::a_process_may_exit_with_work_in_flight", |_| (), leave_work);
}

#[test]
fn an_answer_may_have_any_bytes() {
    for gpu in gpus() {
        for byte in 0..=u8::MAX {
            let (word, mut answer) = (gpu.upload(&[byte; 4]).unwrap(), [0; 4]);
            let copy = |to| unsafe { gpu.launch(&CopyWord, ONE_BLOCK, &(Pointer::new(to), pointer(&word))) };
            gpu.answer(&mut answer, copy).unwrap();
            assert_eq!(answer, [byte; 4], "{gpu:?}");
        }
    }
}

#[test]
fn threads_on_one_stream_each_get_their_own_answer() {
    for gpu in gpus() {
        let ask = |steps| {
            let (state, mut answer) = (gpu.upload(&[0u32]).unwrap(), [0; 4]);
            let expected = run_steps(&gpu, state.address(), steps);
            let copy = |to| unsafe { gpu.launch(&CopyWord, ONE_BLOCK, &(Pointer::new(to), pointer(&state))) };
            gpu.answer(&mut answer, copy).unwrap();
            assert_eq!(u32::from_ne_bytes(answer), expected, "{gpu:?}");
        };
        std::thread::scope(|scope| (2..10).for_each(|steps| _ = scope.spawn(move || (0..5).for_each(|_| ask(steps)))));
        assert_eq!(gpu.answer(&mut [0; 65], |_| Ok(())).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

#[test]
fn pointers_may_overlap() {
    for gpu in gpus() {
        let words = gpu.upload(&[7u32, 0]).unwrap();
        unsafe { gpu.launch(&Reread, ONE_BLOCK, &(pointer(&words), pointer(&words))).unwrap() };
        assert_eq!(gpu.download::<u32>(&words).unwrap(), [8, 8], "{gpu:?}");
    }
}

#[test]
fn vectors_are_copied_whole_and_no_further() {
    fn check<const BITS: usize, const LANES: usize>(gpu: &Gpu) {
        let bytes = THREADS as usize * LANES * BITS / 8;
        let source: Vec<u8> = (0..bytes + 16).map(|at| (at % 61 + 1) as u8).collect();
        let (from, to) = (gpu.upload(&source).unwrap(), gpu.upload(&vec![0u8; bytes + 16]).unwrap());
        unsafe { gpu.launch(&CopyVectors::<BITS, LANES>, ONE_BLOCK, &(to.address(), from.address())).unwrap() };
        assert_eq!(gpu.download::<u8>(&to).unwrap(), [&source[..bytes], &[0; 16]].concat(), "{gpu:?} {LANES} x {BITS}");
    }
    for gpu in gpus() {
        [check::<8, 1>, check::<8, 16>, check::<16, 2>, check::<16, 8>, check::<32, 4>, check::<64, 2>]
            .iter()
            .for_each(|it| it(&gpu));
    }
}

#[test]
fn slices_and_all_of_shared_memory_work_in_place() {
    for gpu in gpus() {
        let words = gpu.upload(&(0..50u32).collect::<Vec<_>>()).unwrap();
        let span = Span::new(words.address(), 49);
        let kernel = Reverse(gpu.target().shared_bytes as usize / 4, Block::of(THREADS));
        unsafe { gpu.launch(&kernel, ONE_BLOCK, &(span, span)).unwrap() };
        assert_eq!(gpu.download::<u32>(&words).unwrap(), (0..49).rev().chain([49]).collect::<Vec<_>>(), "{gpu:?}");
    }
}

#[test]
fn blocks_meet_through_atomics_and_fences() {
    const BLOCKS: u32 = 1000;
    for gpu in gpus() {
        let (flags, parts) = (gpu.upload(&[0u32; 5]).unwrap(), gpu.upload(&[u32::MAX; BLOCKS as usize]).unwrap());
        unsafe { gpu.launch(&Meet, [BLOCKS, 1, 1], &(pointer(&flags), pointer(&parts))).unwrap() };
        let flags = gpu.download::<u32>(&flags).unwrap();
        let expected = [BLOCKS * THREADS, u32::MAX >> 1, BLOCKS, BLOCKS * (BLOCKS + 1) / 2];
        assert_eq!([0, 1, 3, 4].map(|at| flags[at]), expected, "{gpu:?}");
    }
}

#[test]
fn arithmetic_keeps_special_values_and_its_order() {
    for gpu in gpus() {
        let x = gpu.upload(&[f32::INFINITY, 0.0, f32::from_bits(1), 2f32.powi(30), f32::NAN]).unwrap();
        unsafe { gpu.launch(&SpecialValues, ONE_BLOCK, &pointer(&x)).unwrap() };
        let x = gpu.download::<f32>(&x).unwrap();
        assert!(x[0].is_nan() && x[1].to_bits() == 1 << 31 && x[3..] == [0.0, 1.0], "{gpu:?}: {x:?}");
        assert!(x[2] == 2f32.powi(-119) || !gpu.target().keeps_f32_subnormals, "{gpu:?}: {x:?}");
    }
}

pub fn run_steps(gpu: &Gpu, state: u64, steps: u32) -> u32 {
    (0..steps).for_each(|input| unsafe { gpu.launch(&Step, ONE_BLOCK, &(Pointer::new(state), input)).unwrap() });
    (0..steps).fold(0u32, |state, input| state.wrapping_mul(31).wrapping_add(input))
}

#[test]
fn launches_run_in_order_each_with_its_own_arguments() {
    for gpu in gpus() {
        let state = gpu.upload(&[0u32]).unwrap();
        let expected = run_steps(&gpu, state.address(), 3000);
        assert_eq!(gpu.download::<u32>(&state).unwrap(), [expected], "{gpu:?}");
    }
}

#[test]
fn threads_with_small_stacks_share_a_stream_and_its_workspace() {
    for gpu in gpus() {
        let operation = |thread: u32| {
            let (result, workspace) = (gpu.allocate(4).unwrap(), gpu.workspace(u64::from(thread) << 18).unwrap());
            unsafe { gpu.zero(workspace.address(), 4).unwrap() };
            let expected = run_steps(&gpu, workspace.address(), 20 + thread);
            unsafe { gpu.copy(result.address(), workspace.address(), 4).unwrap() };
            drop(workspace);
            assert_eq!(gpu.download::<u32>(&result).unwrap(), [expected], "{gpu:?}");
        };
        std::thread::scope(|scope| {
            for thread in 1..=32 {
                std::thread::Builder::new()
                    .stack_size(128 << 10)
                    .spawn_scoped(scope, move || operation(thread))
                    .unwrap();
            }
        });
    }
}

#[test]
fn a_workspace_belongs_to_one_stream_and_survives_a_refusal() {
    for gpu in gpus() {
        let other = gpu.new_stream().unwrap();
        assert_ne!(gpu.workspace(1).unwrap().address(), other.workspace(1).unwrap().address());
        assert_eq!(gpu.workspace(u64::MAX).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(gpu.workspace(100).unwrap().address() % 256, 0);

        let name = gpu.properties().name;
        let [first, second] = [(); 2].map(|()| Gpu::open(name).unwrap().workspace(1).unwrap().address());
        assert_eq!(first, second);
    }
}

#[test]
fn borrowed_scratch_memory_goes_back_when_it_is_outgrown_or_dropped() {
    for gpu in gpus() {
        let pool = Arc::new(gpu.allocate(4096).unwrap());
        let (start, loans) = (pool.address(), Arc::downgrade(&pool));
        let lend = move |bytes| match bytes {
            ..=4096 => Ok(Loan { address: start, owner: Box::new(loans.upgrade()) }),
            _ => Err(ErrorKind::OutOfMemory.error("the pool is too small")),
        };
        let (borrower, lent) = (unsafe { gpu.with_lender(lend) }, || Arc::strong_count(&pool) - 1);
        assert_eq!([100, 4096].map(|bytes| (borrower.workspace(bytes).unwrap().address(), lent())), [(start, 1); 2]);
        assert_eq!((borrower.workspace(4097).unwrap_err().kind(), lent()), (ErrorKind::OutOfMemory, 0));
        assert_eq!((borrower.temporary(8).unwrap().address(), lent()), (start, 1));
        drop(borrower);
        assert_eq!(lent(), 0);
    }
}

#[test]
fn a_temporary_is_reused_by_its_own_stream_once_it_is_dropped() {
    for gpu in gpus() {
        let (first, result) = (gpu.temporary(1000).unwrap(), gpu.allocate(4).unwrap());
        let address = first.address();
        assert_ne!(gpu.temporary(1000).unwrap().address(), address);
        unsafe { gpu.zero(address, 4).unwrap() };
        let expected = run_steps(&gpu, address, 100);
        unsafe { gpu.copy(result.address(), address, 4).unwrap() };
        drop(first);
        assert_ne!(gpu.new_stream().unwrap().temporary(1000).unwrap().address(), address);

        let reused = [(); 2].map(|()| gpu.temporary(900).unwrap());
        assert!(reused.iter().any(|memory| memory.address() == address && memory.bytes() == 900));
        unsafe { gpu.zero(address, 4).unwrap() };
        assert_eq!(gpu.download::<u32>(&result).unwrap(), [expected], "{gpu:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn many_launches_leave_the_hosts_memory_flat() {
    let resident_kib = || -> u64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let full = anyblas_core::settings::is_on("ANYBLAS_FULL").unwrap();
    crate::process::alone(
        "running::many_launches_leave_the_hosts_memory_flat",
        |_| (),
        || {
            for gpu in gpus() {
                let round = || {
                    let (state, _event) = (gpu.temporary(4).unwrap(), gpu.record().unwrap());
                    run_steps(&gpu, state.address(), 1000);
                };
                (0..5).for_each(|_| round());
                let before = resident_kib();
                (0..if full { 1000 } else { 50 }).for_each(|_| round());
                // The allocator may take a huge page at any time.
                assert!(resident_kib() < before + 2 * 2048, "{gpu:?}: from {before} to {} KiB", resident_kib());
            }
        },
    );
}

#[test]
fn memory_may_be_dropped_with_work_in_flight() {
    for gpu in gpus() {
        let doomed = gpu.upload(&[0u32]).unwrap();
        run_steps(&gpu, doomed.address(), 300);
        drop(doomed);
        let successor = gpu.upload(&[5u32]).unwrap();
        assert_eq!(gpu.download::<u32>(&successor).unwrap(), [5], "{gpu:?}");
    }
}

#[test]
fn transfers_touch_exactly_their_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    for gpu in gpus() {
        let mut model: Vec<u8> = (0..64).map(|_| random.u8(1..)).collect();
        let memory = gpu.upload(&model).unwrap();
        let at = |offset: usize| memory.address() + offset as u64;
        for round in 0..150 {
            let (start, other, len) = (random.usize(..16), random.usize(32..48), random.usize(..=16));
            let fresh: Vec<u8> = (0..len).map(|_| random.u8(1..)).collect();
            let (written, outcome) = match round % 3 {
                0 => (vec![0; len], unsafe { gpu.zero(at(start), len as u64) }),
                1 => (model[other..][..len].to_vec(), unsafe { gpu.copy(at(start), at(other), len as u64) }),
                _ => (fresh.clone(), unsafe { gpu.write(at(start), &fresh) }),
            };
            outcome.unwrap();
            model[start..][..len].copy_from_slice(&written);
            assert_eq!(gpu.download::<u8>(&memory).unwrap(), model, "{gpu:?}, round {round}");
        }
    }
}

#[test]
fn empty_and_large_transfers_round_trip() {
    for gpu in gpus() {
        for len in [0, 9_000_001] {
            let values: Vec<u32> = (0..len).collect();
            assert!(gpu.download::<u32>(&gpu.upload(&values).unwrap()).unwrap() == values, "{gpu:?}, {len} words");
        }
    }
}

#[test]
fn pinned_memory_is_free_to_change_once_a_copy_returns() {
    for gpu in gpus() {
        let (mut host, memory) = (gpu.host_memory(5_000_001).unwrap(), gpu.allocate(5_000_001).unwrap());
        assert!(host.len() == 5_000_001 && host.iter().all(|&byte| byte == 0));
        host.fill(7);
        unsafe { gpu.write(memory.address(), &host).unwrap() };
        host.iter_mut().rev().for_each(|byte| *byte = 0);
        unsafe { gpu.read(memory.address(), &mut host).unwrap() };
        assert!(host.iter().rev().all(|&byte| byte == 7), "{gpu:?}");
        assert_eq!(gpu.host_memory(usize::MAX).err().unwrap().kind(), ErrorKind::OutOfMemory);
    }
}

/// Queues writes from one host buffer, which changes at once, between launches that depend on them.
pub fn check_queued_writes(gpu: &Gpu) {
    let (words, results) = (gpu.allocate(12 << 20).unwrap(), gpu.allocate(12).unwrap());
    let mut table = Vec::new();
    for (round, len) in [(0, 1), (1, 3 << 20), (2, 70_000)] {
        table.splice(.., round..round + len);
        unsafe { gpu.queue_write(words.address(), &table).unwrap() };
        let last = words.address() + 4 * u64::from(len - 1);
        run_steps(gpu, last, 1);
        unsafe { gpu.copy(results.address() + 4 * u64::from(round), last, 4).unwrap() };
    }
    table.fill(0);
    assert_eq!(gpu.download::<u32>(&results).unwrap(), [0, 31 * (3 << 20), 31 * 70_001], "{gpu:?}");
    let expected = (2..70_001).chain([31 * 70_001]).chain(70_001..3 << 20);
    assert!(expected.zip(gpu.download::<u32>(&words).unwrap()).all(|(expected, word)| expected == word), "{gpu:?}");
}

#[test]
fn queued_writes_keep_their_place_in_the_stream() {
    gpus().iter().for_each(check_queued_writes);
}

#[test]
fn events_time_the_work_between_them() {
    for gpu in gpus() {
        let state = gpu.upload(&[0u32]).unwrap();
        let (clock, start) = (Instant::now(), gpu.record().unwrap());
        run_steps(&gpu, state.address(), 100);
        let end = gpu.record().unwrap();
        let (inside, outside) = (end.since(&start).unwrap(), clock.elapsed());
        assert!(Duration::ZERO < inside && inside <= 2 * outside, "{gpu:?}: {inside:?} of {outside:?}");
        assert_eq!(start.since(&end).unwrap(), Duration::ZERO);
    }
}

#[test]
fn what_a_device_cannot_do_is_refused_with_its_limit() {
    for gpu in gpus() {
        let properties = gpu.properties();
        let error = gpu.allocate(u64::MAX).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!(error.to_string().contains(&properties.max_allocation_bytes.to_string()), "{error}");

        let nowhere = (Pointer::new(0), 0);
        unsafe { gpu.launch(&Step, [5, 0, 1], &nowhere).unwrap() };
        let error = unsafe { gpu.launch(&Step, [1, 1, u32::MAX], &nowhere).unwrap_err() };
        assert!(error.to_string().contains(&format!("{:?}", properties.max_grid)), "{error}");

        let error = Gpu::open(DeviceName { index: 99, ..properties.name }).unwrap_err().to_string();
        assert!(error.contains(":99") && error.contains(&properties.model), "{error}");
        gpu.synchronize().unwrap();
    }
    assert_eq!(Gpu::list(Backend::Cpu).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_missing_vulkan_driver_says_what_to_install() {
    let hide_drivers = |command: &mut std::process::Command| _ = command.env("VK_DRIVER_FILES", "/dev/null");
    crate::process::alone("running::a_missing_vulkan_driver_says_what_to_install", hide_drivers, || {
        let error = Gpu::list(Backend::Vulkan).unwrap_err();
        assert!(error.kind() == ErrorKind::Unavailable && error.to_string().contains("lavapipe"), "{error:?}");
    });
}
