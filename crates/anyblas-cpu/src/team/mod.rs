//! The process's fork-join team of threads.
//!
//! A job is offered to workers, never forced on them: the caller works too, and then takes back every offer that is
//! still open. So a worker that is asleep, descheduled or was never started delays nobody.

mod float_mode;
mod process;
#[cfg(test)]
mod tests;

use crate::Cpu;
use float_mode::FloatMode;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a waiting thread keeps its core before it starts offering it to others. One that takes it keeps it for
/// milliseconds, so this outlasts the usual gaps between parts and between calls.
const SPIN: Duration = Duration::from_micros(200);
/// How long a worker stays awake after a job. It bridges the serial work between the calls of a factorisation.
const LINGER: Duration = Duration::from_millis(2);
/// Kernels keep only a few tiles on the stack, but thread-local storage of the whole program comes out of it too.
const STACK: usize = 1 << 20;
/// The address space that a new worker must leave. Its start makes small allocations that abort if they fail.
const MARGIN: usize = 4 << 20;
/// How long the team makes do after a worker could not be started. Each attempt costs as much as a small job.
const RETRY: Duration = Duration::from_secs(1);

/// How often workers make sure that each has a core to itself. In some sandboxes, asking takes microseconds.
const LOOK_INTERVAL: Duration = Duration::from_millis(1);

/// Calls `task(part)` once for each part in `0..parts`, on up to `threads` threads, and returns when all have ended.
///
/// Parts may run in any order, even all on the caller, so one must not wait for another to start. Part `i` goes to
/// the team's thread `i` when it can, so equal calls find their data in the same caches.
#[inline]
pub fn run(threads: usize, parts: usize, task: impl Fn(usize) + Sync) {
    run_as_members(threads, parts, |_, part| task(part));
}

/// Like [`run`], but calls `task(member, part)`. No two parts run at once as the same member, which is below `threads`.
#[inline]
pub fn run_as_members(threads: usize, parts: usize, task: impl Fn(usize, usize) + Sync) {
    match threads.min(parts) {
        0 | 1 => (0..parts).for_each(|part| task(0, part)),
        members => fork_and_join(members, parts, &task),
    }
}

/// Part `part` of `0..len` when that is cut into `parts` nearly equal runs, at multiples of `grain`.
#[inline]
pub fn share(len: usize, grain: usize, parts: usize, part: usize) -> Range<usize> {
    let grains = len.div_ceil(grain);
    let cut = |part: usize| ((grains / parts * part + (grains % parts).min(part)) * grain).min(len);
    cut(part)..cut(part + 1)
}

/// Waits for something that a running thread is about to do.
#[inline]
pub fn wait_until(ready: impl Fn() -> bool) {
    if !ready() {
        poll(&ready, Duration::MAX);
    }
}

/// Whether `ready` came true within the limit.
fn poll(ready: &dyn Fn() -> bool, limit: Duration) -> bool {
    let mut start = None;
    loop {
        for _ in 0..32 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            waited if waited > limit => return false,
            waited if waited > SPIN => thread::yield_now(),
            _ => {}
        }
    }
}

struct Job<'a> {
    task: &'a (dyn Fn(usize, usize) + Sync),
    members: usize,
    parts: usize,
    /// The next part that is nobody's own.
    next: AtomicUsize,
    mode: FloatMode,
}

impl Job<'_> {
    /// Runs a member's own part and then any that are left. A panic must not unwind past threads that still use the
    /// job, so the C calling convention turns it into an abort.
    extern "C" fn work(&self, member: usize) {
        let mut part = member;
        while part < self.parts {
            (self.task)(member, part);
            part = if self.parts > self.members { self.next.fetch_add(1, Relaxed) } else { self.parts };
        }
    }
}

/// In cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

/// What every worker that is awake watches. One store reaches them all sooner than a store for each.
#[derive(Default)]
struct Notice {
    /// The latest job's number times [`OFFER`], plus twice its members.
    offer: AtomicU64,
    job: AtomicPtr<Job<'static>>,
    /// How often workers were asked to look where they are.
    looks: AtomicUsize,
}

/// What each offer adds to the word. The members and one flag lie below it.
const OFFER: u64 = 1 << 12;
const _: () = assert!(2 * Cpu::MAX_THREADS as u64 + 1 < OFFER);

fn members_of(offer: u64) -> usize {
    (offer % OFFER / 2) as usize
}

/// The last offer that was taken for a member, by its worker or else by the caller. It is one more once that is done.
#[derive(Default)]
struct Seat(AtomicU64);

impl Seat {
    fn is_open(&self, offer: u64) -> bool {
        self.0.load(Relaxed) < offer
    }

    /// Does the work, unless another thread has taken the offer.
    fn attend(&self, offer: u64, work: impl FnOnce()) {
        if self.is_open(offer) && self.0.fetch_max(offer, Relaxed) < offer {
            work();
            self.0.store(offer + 1, Release);
        }
    }
}

/// What seldom changes of a member.
#[derive(Default)]
struct Member {
    thread: OnceLock<Thread>,
    /// One more than the core that it was last seen on, or 0 while it sleeps.
    core: AtomicUsize,
}

impl Member {
    /// Notes the calling thread's core as this member's.
    fn look(&self) -> usize {
        let core = process::core().map_or(0, |core| core + 1);
        if self.core.load(Relaxed) != core {
            self.core.store(core, Relaxed);
        }
        core
    }
}

struct Roll {
    /// How many members there are, the caller included.
    size: usize,
    /// When a worker last could not be started.
    refused: Option<Instant>,
    /// When a caller last asked the workers to look where they are.
    looked: Instant,
}

struct Team {
    /// Whoever holds the lock has the team.
    roll: Apart<Mutex<Roll>>,
    notice: Apart<Notice>,
    /// Member 0 is the caller, whose seat is not used.
    members: Vec<Member>,
    seats: Vec<Apart<Seat>>,
}

/// Null until a job needs it, and again in a forked child, which has none of its threads. A team is never freed.
static TEAM: AtomicPtr<Team> = AtomicPtr::new(ptr::null_mut());

fn fork_and_join(members: usize, parts: usize, task: &(dyn Fn(usize, usize) + Sync)) {
    let Some((team, mut roll)) = Team::get().and_then(|team| Some((team, team.roll.0.try_lock().ok()?))) else {
        return (0..parts).for_each(|part| task(0, part));
    };
    while roll.size < members && roll.refused.is_none_or(|time| time.elapsed() > RETRY) {
        match team.hire(roll.size) {
            true => roll.size += 1,
            false => roll.refused = Some(Instant::now()),
        }
    }
    let members = members.min(roll.size);
    let job = Job { task, members, parts, next: AtomicUsize::new(members), mode: FloatMode::current() };
    let Apart(notice) = &team.notice;
    if roll.looked.elapsed() > LOOK_INTERVAL {
        roll.looked = Instant::now();
        team.members[0].look();
        notice.looks.fetch_add(1, Relaxed);
    }
    let offer = (notice.offer.load(Relaxed) / OFFER + 1) * OFFER + 2 * members as u64;
    notice.job.store(ptr::from_ref(&job).cast_mut().cast(), Relaxed);
    notice.offer.store(offer, Release);
    team.wake_followers(0, members);
    job.work(0);
    let seats = &team.seats[1..members];
    seats.iter().zip(1..).for_each(|(Apart(seat), member)| seat.attend(offer, || job.work(member)));
    seats.iter().for_each(|Apart(seat)| wait_until(|| seat.0.load(Acquire) > offer));
}

impl Team {
    /// There is none while there is no room for a worker. It takes no lock, because a fork could leave one held for ever.
    fn get() -> Option<&'static Self> {
        if TEAM.load(Acquire).is_null() && process::has_room(STACK + MARGIN) {
            prepare_process();
            let team = Box::into_raw(Box::new(Self {
                roll: Apart(Mutex::new(Roll { size: 1, refused: None, looked: Instant::now() })),
                notice: Apart::default(),
                members: (0..Cpu::MAX_THREADS).map(|_| Member::default()).collect(),
                seats: (0..Cpu::MAX_THREADS).map(|_| Apart::default()).collect(),
            }));
            if TEAM.compare_exchange(ptr::null_mut(), team, AcqRel, Acquire).is_err() {
                // SAFETY: another caller's team won, and nobody has seen this one.
                drop(unsafe { Box::from_raw(team) });
            }
        }
        // SAFETY: a team is never freed.
        unsafe { TEAM.load(Acquire).as_ref() }
    }

    /// Whether a worker could be started for the seat.
    fn hire(&'static self, member: usize) -> bool {
        if !process::has_room(STACK + MARGIN) {
            return false;
        }
        let builder = thread::Builder::new().name(format!("anyblas-{member}")).stack_size(STACK);
        let worker = builder.spawn(move || self.serve(member));
        worker.is_ok_and(|worker| self.members[member].thread.set(worker.thread().clone()).is_ok())
    }

    /// Waking a sleeper is a system call, so the members share that work as a tree.
    fn wake_followers(&self, member: usize, members: usize) {
        const FOLLOWERS: usize = 4;
        let followers = self.members[..members].iter().skip(FOLLOWERS * member + 1).take(FOLLOWERS);
        followers.filter_map(|follower| follower.thread.get()).for_each(Thread::unpark);
    }

    fn serve(&self, member: usize) {
        let (Apart(notice), Apart(seat), mut looks) = (&self.notice, &self.seats[member], None);
        let is_open = |offer| member < members_of(offer) && seat.is_open(offer);
        loop {
            if !poll(&|| is_open(notice.offer.load(Relaxed)), LINGER) {
                self.members[member].core.store(0, Relaxed);
                looks = None;
                thread::park();
            }
            let asked = Some(notice.looks.load(Relaxed));
            if std::mem::replace(&mut looks, asked) != asked {
                self.find_own_core(member);
            }
            let (offer, job) = (notice.offer.load(Acquire), notice.job.load(Relaxed));
            if is_open(offer) {
                fetch_frames(job);
                seat.attend(offer, || {
                    // SAFETY: the seat was open, so the caller is still at this offer, and keeps its job until the seat is done.
                    let job = unsafe { &*job };
                    self.wake_followers(member, job.members);
                    job.mode.adopt();
                    job.work(member);
                });
            }
        }
    }

    /// Linux often wakes a thread on a core that is in use, and can take seconds to part two that never sleep.
    fn find_own_core(&self, member: usize) {
        let core = self.members[member].look();
        let cores = || self.members.iter().map(|member| member.core.load(Relaxed));
        if core > 0 && cores().enumerate().any(|(other, its)| its == core && other != member) {
            // The other thread gets this core at once, and must not find a reason to leave it too.
            self.members[member].core.store(0, Relaxed);
            process::leave_cores(cores().filter_map(|core| core.checked_sub(1)));
            self.members[member].look();
        }
    }
}

/// Starts to fetch a job and the caller's frames above it, which hold its task. Each would otherwise cross between the
/// caches only after the one that points to it.
fn fetch_frames(_job: *const Job) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..8 {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: any address will do.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(_job.wrapping_byte_add(line * crate::simd::LINE).cast()) };
    }
}

fn prepare_process() {
    static IS_PREPARED: AtomicBool = AtomicBool::new(false);

    extern "C" fn forget_team() {
        TEAM.store(ptr::null_mut(), Relaxed);
    }

    // Racing callers may each do this, which does no harm.
    if !IS_PREPARED.load(Acquire) {
        process::stay_loaded();
        // SAFETY: it only stores to an atomic.
        unsafe { process::in_each_child(forget_team) };
        IS_PREPARED.store(true, Release);
    }
}
