//! Keeps `exit` from destroying a compiler or a driver under another thread's call.
//!
//! Those libraries register exit handlers as they load and as they work, and handlers run latest first. So ours are
//! registered after theirs. They refuse further calls, and wait for the ones under way.

use crate::gpu::lock;
use anyblas_core::{ErrorKind, Result};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

/// The milliseconds that `exit` may still wait. Compiling takes seconds, but a wait for a stream may never end.
static PATIENCE: AtomicUsize = AtomicUsize::new(20_000);
/// How long a busy library's new exit handler may stay ahead of ours. Each renewal keeps 32 bytes for good.
const RENEWAL: Duration = Duration::from_millis(2);

/// Closes before any other handler runs.
static COMPILERS: Gate = Gate::new();
/// Closes just before the drivers' handlers, so that a program's later ones can still finish its threads' work.
static DRIVERS: Gate = Gate::new();
static WAS_USED: AtomicBool = AtomicBool::new(false);
/// The wait for each software driver's queue.
static QUEUES: Mutex<Vec<Wait>> = Mutex::new(Vec::new());

type Wait = Box<dyn FnOnce() + Send>;

thread_local! {
    static RUNS_THE_HANDLERS: Cell<bool> = const { Cell::new(false) };
}

struct Gate {
    closed: AtomicBool,
    inside: AtomicUsize,
}

struct Pass(&'static Gate);

impl Gate {
    const fn new() -> Self {
        Self { closed: AtomicBool::new(false), inside: AtomicUsize::new(0) }
    }

    fn enter(&'static self) -> Result<Pass> {
        self.inside.fetch_add(1, SeqCst);
        let pass = Pass(self);
        if self.closed.load(SeqCst) { Err(ErrorKind::Unavailable.error("the process is exiting")) } else { Ok(pass) }
    }

    fn close(&self) {
        RUNS_THE_HANDLERS.set(true);
        self.closed.store(true, SeqCst);
        wait_until(|| self.inside.load(SeqCst) == 0);
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.inside.fetch_sub(1, SeqCst);
    }
}

fn wait_until(done: impl Fn() -> bool) {
    while !done() && PATIENCE.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Whether another thread is in `exit`. Calls on a GPU may then be refused.
pub fn is_exiting() -> bool {
    COMPILERS.closed.load(SeqCst) && !RUNS_THE_HANDLERS.get()
}

/// Runs work that loads or runs a vendor's compiler.
pub(crate) fn compiling<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    followed_by(close_compilers, work)
}

/// Runs work that loads a driver or opens its device.
pub(crate) fn starting<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    followed_by(close_drivers, work)
}

/// Runs a call to a driver. The thread that is in `exit` may still make one, since it is destroying nothing meanwhile.
pub(crate) fn driving<T>(software: bool, call: impl FnOnce() -> Result<T>) -> Result<T> {
    // A software driver compiles a kernel when it first runs it.
    let gate = if software { &COMPILERS } else { &DRIVERS };
    let _pass = gate.enter().map(Some).or_else(|error| if RUNS_THE_HANDLERS.get() { Ok(None) } else { Err(error) })?;
    call()
}

/// Has `exit` call `wait` before the compilers go, for a queue that a software driver runs on threads of its own.
pub(crate) fn finish_first(wait: impl FnOnce() + Send + 'static) {
    lock(&QUEUES).push(Box::new(wait));
}

fn followed_by<T>(handler: extern "C" fn(), work: impl FnOnce() -> Result<T>) -> Result<T> {
    if !(is_exiting() || WAS_USED.swap(true, SeqCst)) {
        // An exit handler may be the first user. Then there is nothing yet that could have been destroyed.
        if RUNS_THE_HANDLERS.get() {
            COMPILERS.closed.store(false, SeqCst);
        }
        register(close_compilers);
    }
    let _pass = COMPILERS.enter()?;
    let outcome = keeping_ahead(work);
    register(handler);
    outcome
}

/// A library that is still at work may register handlers at any moment, so ours is registered anew meanwhile.
fn keeping_ahead<T>(work: impl FnOnce() -> T) -> T {
    let (working, end) = mpsc::channel::<()>();
    let renew = move || {
        while end.recv_timeout(RENEWAL) == Err(mpsc::RecvTimeoutError::Timeout) && !COMPILERS.closed.load(SeqCst) {
            register(close_compilers);
        }
    };
    thread::scope(|scope| {
        let _working = working;
        _ = thread::Builder::new().spawn_scoped(scope, renew);
        work()
    })
}

fn register(handler: extern "C" fn()) {
    // SAFETY: it runs before this code is unloaded.
    unsafe { libc::atexit(handler) };
}

extern "C" fn close_compilers() {
    COMPILERS.close();
    // A forked child may find the lock held.
    let queues = QUEUES.try_lock().map(|mut queues| std::mem::take(&mut *queues));
    for wait in queues.into_iter().flatten() {
        // A driver's wait cannot be cut short, so it gets a thread that can be left behind.
        let waiter = thread::Builder::new().spawn(|| {
            RUNS_THE_HANDLERS.set(true);
            wait();
        });
        wait_until(|| waiter.iter().all(thread::JoinHandle::is_finished));
    }
}

extern "C" fn close_drivers() {
    close_compilers();
    DRIVERS.close();
}

/// `exit` starts by dropping its thread's locals, so one of those can register our handler last of all, with no moment
/// left open. The thread that loads this code, as a rule the main one, gets such a local.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    struct Lookout;
    impl Drop for Lookout {
        fn drop(&mut self) {
            register(close_compilers);
        }
    }
    thread_local!(static LOOKOUT: Lookout = const { Lookout });
    extern "C" fn forget_other_threads() {
        COMPILERS.inside.store(0, SeqCst);
        DRIVERS.inside.store(0, SeqCst);
    }
    extern "C" fn on_load() {
        LOOKOUT.with(|_| ());
        // SAFETY: the handler only stores to atomics.
        unsafe { libc::pthread_atfork(None, None, Some(forget_other_threads)) };
        crate::fork::watch();
    }
    on_load
};
