//! Keeps a forked child away from the drivers that its parent started.
//!
//! The child has none of their threads, and may find any of their locks, or ours, held for ever. So it gets an error
//! before it takes one.

use anyblas_core::{Backend, ErrorKind, Result};
use std::cell::Cell;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

/// What to do about a driver that a parent process started.
pub(crate) const ADVICE: &str =
    "a GPU's driver that was started before a fork cannot be used after it: fork first, or start a new program";

/// A bit for each back end that this process or an ancestor has started.
static STARTED: AtomicU8 = AtomicU8::new(0);
/// A bit for each back end that this process cannot use.
static INHERITED: AtomicU8 = AtomicU8::new(0);
/// The threads that are in [`preparing`].
static PREPARING: AtomicUsize = AtomicUsize::new(0);
/// The threads that are in `fork`.
static FORKING: AtomicUsize = AtomicUsize::new(0);

const TICK: Duration = Duration::from_millis(1);

thread_local! {
    static IS_PREPARING: Cell<bool> = const { Cell::new(false) };
}

fn bit(backend: Backend) -> u8 {
    1 << backend as u8
}

/// Fails if this process was forked from one that had started the back end.
#[inline]
pub(crate) fn check(backend: Backend) -> Result {
    if INHERITED.load(SeqCst) & bit(backend) == 0 { Ok(()) } else { Err(ErrorKind::Unavailable.error(ADVICE)) }
}

/// Notes that the back end now has threads or files that a child could not use.
pub(crate) fn mark_started(backend: Backend) {
    STARTED.fetch_or(bit(backend), SeqCst);
}

/// Runs work that loads a driver, opens a device or compiles, and that `fork` waits for. It holds locks of the C library
/// and of compilers, without which a child could not even exit.
pub(crate) fn preparing<T>(backend: Backend, work: impl FnOnce() -> Result<T>) -> Result<T> {
    check(backend)?;
    let _outermost = (!IS_PREPARING.get()).then(Preparation::begin);
    work()
}

struct Preparation;

impl Preparation {
    fn begin() -> Self {
        PREPARING.fetch_add(1, SeqCst);
        while FORKING.load(SeqCst) > 0 {
            PREPARING.fetch_sub(1, SeqCst);
            sleep(TICK);
            PREPARING.fetch_add(1, SeqCst);
        }
        IS_PREPARING.set(true);
        Self
    }
}

impl Drop for Preparation {
    fn drop(&mut self) {
        IS_PREPARING.set(false);
        PREPARING.fetch_sub(1, SeqCst);
    }
}

/// Starts to follow forks.
#[cfg(target_os = "linux")]
pub(crate) fn watch() {
    /// The wait has a limit, since another library's handler may already hold a lock that the work needs.
    const MAX_TICKS: u32 = 10_000;
    extern "C" fn before() {
        FORKING.fetch_add(1, SeqCst);
        // A driver may itself fork, to run a helper program.
        let is_quiet = || IS_PREPARING.get() || PREPARING.load(SeqCst) == 0;
        if !is_quiet() && !(0..MAX_TICKS).inspect(|_| sleep(TICK)).any(|_| is_quiet()) {
            // The back ends share the locks that are still held.
            STARTED.store(u8::MAX, SeqCst);
        }
    }
    extern "C" fn in_parent() {
        FORKING.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        FORKING.store(0, SeqCst);
        PREPARING.store(IS_PREPARING.get().into(), SeqCst);
        INHERITED.store(STARTED.load(SeqCst), SeqCst);
    }
    // SAFETY: the handlers only sleep and touch atomics.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// For a Vulkan driver whose exit handler, run in a child, would destroy the parent's device. The C library cannot take
/// back one handler, so such a child flushes C's streams and ends before all that are registered so far.
pub(crate) fn skip_exit_handlers_so_far() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::{c_int, c_void};
        use std::ptr::null_mut;

        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        extern "C" fn leave(status: c_int, _: *mut c_void) {
            if check(Backend::Vulkan).is_err() {
                // SAFETY: null stands for every stream.
                unsafe {
                    libc::fflush(null_mut());
                    libc::_exit(status);
                }
            }
        }
        crate::toolkit::stay_loaded();
        // SAFETY: the handler is never unloaded.
        unsafe { on_exit(leave, null_mut()) };
    }
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_child_skips_a_drivers_exit_handler_and_keeps_its_status() {
    extern "C" fn tear_down() {
        assert!(check(Backend::Vulkan).is_ok(), "the parent's device is destroyed");
    }
    let mut status = 0;
    // SAFETY: the child only exits.
    unsafe {
        libc::atexit(tear_down);
        skip_exit_handlers_so_far();
        mark_started(Backend::Vulkan);
        match libc::fork() {
            0 => libc::exit(5),
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 5 << 8);
}
