use super::*;
use std::hint::black_box;

fn each_part_runs_once(threads: usize, parts: usize) -> bool {
    let counts: Vec<_> = (0..parts).map(|_| AtomicUsize::new(0)).collect();
    run(threads, parts, |part| _ = counts[part].fetch_add(1, Relaxed));
    counts.iter().all(|count| count.load(Relaxed) == 1)
}

/// Repeats a job until a worker joins in, since other tests may have the team, and returns what the worker saw.
fn seen_by_a_worker<T: Send + Sync>(look: impl Fn() -> T + Sync) -> Option<T> {
    let (caller, seen, start) = (thread::current().id(), OnceLock::new(), Instant::now());
    while seen.get().is_none() && start.elapsed() < Duration::from_secs(100) {
        run(2, 2, |_| match thread::current().id() == caller {
            true => thread::sleep(Duration::from_millis(1)),
            false => _ = seen.set(look()),
        });
    }
    seen.into_inner()
}

/// Whether `check` holds in a forked child, which is killed if it hangs.
#[cfg(unix)]
fn holds_in_a_child(check: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child ends without returning to the test harness.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(120);
            libc::_exit(i32::from(!check()));
        }
        libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

#[test]
fn shares_tile_the_range_at_multiples_of_the_grain() {
    for (len, grain, parts) in [(0, 4, 3), (5, 8, 3), (100, 8, 3), (1000, 1, 7)] {
        let shares: Vec<_> = (0..parts).map(|part| share(len, grain, parts, part)).collect();
        assert!(shares.iter().cloned().flatten().eq(0..len));
        assert!(shares.iter().all(|share| share.is_empty() || share.start % grain == 0));
        assert!(shares.iter().all(|share| share.len() <= len.div_ceil(parts).next_multiple_of(grain)));
    }
}

#[test]
fn many_callers_each_get_every_part_run_once() {
    thread::scope(|scope| {
        for caller in 0..32 {
            scope.spawn(move || assert!((0..200).all(|parts| each_part_runs_once(1 + caller % 7, parts % 23))));
        }
    });
}

#[test]
fn a_part_may_start_a_job_of_its_own() {
    let good = AtomicUsize::new(0);
    run(4, 9, |_| _ = good.fetch_add(each_part_runs_once(4, 9).into(), Relaxed));
    assert_eq!(good.into_inner(), 9);
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn workers_round_like_the_caller() {
    let third = || (black_box(1f32) / black_box(3.0)).to_bits();
    let (usual, nearest) = (FloatMode::current(), third());
    FloatMode::TOWARD_ZERO.adopt();
    let truncated = seen_by_a_worker(third);
    usual.adopt();
    assert_eq!((truncated, seen_by_a_worker(third)), (Some(nearest - 1), Some(nearest)));
}

#[test]
#[cfg(unix)]
fn a_child_forked_in_the_middle_of_a_job_gets_a_team_of_its_own() {
    let stop = AtomicBool::new(false);
    let all_hold = thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                run(3, 3, |_| thread::sleep(Duration::from_millis(1)));
            }
        });
        let is_fresh = || Team::get().unwrap().roll.0.try_lock().is_ok_and(|roll| roll.size == 1);
        let all_hold = (0..10).all(|_| holds_in_a_child(|| is_fresh() && each_part_runs_once(3, 50)));
        stop.store(true, Relaxed);
        all_hold
    });
    assert!(all_hold);
}

#[test]
#[cfg(unix)]
fn an_idle_team_burns_no_time() {
    assert!(holds_in_a_child(|| {
        let burnt = || {
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: it writes to `time`.
            unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        };
        run(4, 4, |_| {});
        // A worker that only yielded would never let this come true.
        (0..100).any(|_| {
            let before = burnt();
            thread::sleep(Duration::from_millis(200));
            burnt() - before < Duration::from_micros(200)
        })
    }));
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_on_address_space_leaves_fewer_workers() {
    for spare in (0..12 << 20).step_by(700 << 10) {
        assert!(holds_in_a_child(|| {
            let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
            let (pages, parts) = (pages.split(' ').next().unwrap().parse::<u64>().unwrap(), AtomicUsize::new(0));
            // SAFETY: the calls change only this child's limit.
            unsafe {
                let limit = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + spare;
                libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
            }
            for _ in 0..3 {
                run(64, 64, |_| _ = parts.fetch_add(1, Relaxed));
                thread::sleep(Duration::from_millis(3));
            }
            parts.into_inner() == 3 * 64 && Team::get().is_none_or(|team| team.roll.0.lock().unwrap().size < 64)
        }));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_thread_that_leaves_its_core_keeps_its_affinity() {
    let affinity = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap().to_owned()
    };
    let before = affinity();
    (0..10).for_each(|_| process::leave_cores(process::core().into_iter()));
    assert_eq!(affinity(), before);
}
