//! How the elements of long vectors are shared among threads.
//!
//! A fork and a join take several times as long between some cores as between others, so no one length suits all. Just
//! below the length that always pays, a job is cut in two regardless, and the clock says whether a second thread helps.
//! The cuts never depend on the clock, and so neither does a result.

use crate::split::{self, BYTES_PER_PART, GRAIN};
use crate::{Cpu, team};
use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

/// The least bytes that repay a second thread on a core that is near. Each multiple of it has a [`Trial`] of its own.
const LEAST_BYTES: usize = BYTES_PER_PART / 2;
/// What the caller streams in the time that a near thread takes to start and to report.
const HEAD_START_BYTES: usize = 32 << 10;
/// The calls of a trial. Only the last is timed, when the worker is awake and its cache holds its block.
const TRIAL_CALLS: u16 = 8;
/// The calls that one thread takes after a trial that lost. They make its cost a few percent.
const RESTING_CALLS: u16 = 256;

thread_local! {
    static TRIALS: [Trial; 2 * BYTES_PER_PART / LEAST_BYTES] = const { [const { Trial::new() }; _] };
}

/// The blocks of some elements, which take so many bytes.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub len: usize,
    bytes: usize,
    pub count: usize,
}

impl Blocks {
    #[inline(always)]
    pub fn new(cpu: Cpu, len: usize, bytes: usize) -> Self {
        let least = if bytes < LEAST_BYTES { 1 } else { cpu.threads().min(2) };
        Self { len, bytes, count: split::parts(cpu, bytes).max(least) }
    }

    /// Calls `task(block, elements)` for each block, on the terms of [`team::run`].
    #[inline]
    pub fn run(self, task: impl Fn(usize, Range<usize>) + Sync) {
        let Self { len, bytes, count } = self;
        if count == 1 || bytes >= 2 * BYTES_PER_PART {
            return team::run(count, count, |block| task(block, team::share(len, GRAIN, count, block)));
        }
        let cut = (len + HEAD_START_BYTES / (bytes / len)) / 2 / GRAIN * GRAIN;
        let task = move |block| task(block, if block == 0 { 0..cut } else { cut..len });
        TRIALS.with(|trials| trials[bytes / LEAST_BYTES].run([cut, len], &task));
    }
}

/// Whether a second thread has lately helped a caller with jobs of about one size.
struct Trial {
    /// Until the next call that is timed.
    calls_left: Cell<u16>,
}

impl Trial {
    const fn new() -> Self {
        Self { calls_left: Cell::new(TRIAL_CALLS) }
    }

    /// Runs two blocks, of which the first has `own` of the `len` elements.
    fn run(&self, [own, len]: [usize; 2], task: &(dyn Fn(usize) + Sync)) {
        let left = self.calls_left.get();
        if left > 1 {
            self.calls_left.set(left - 1);
            return team::run(if left > TRIAL_CALLS { 1 } else { 2 }, 2, task);
        }
        let (own_time, start) = (OnceLock::new(), Instant::now());
        team::run(2, 2, |block| match block {
            0 => {
                let start = Instant::now();
                task(0);
                own_time.get_or_init(|| start.elapsed());
            }
            _ => task(block),
        });
        let time = start.elapsed().as_secs_f32();
        let helps = own_time.get().is_some_and(|own_time| time * (own as f32) < own_time.as_secs_f32() * len as f32);
        self.calls_left.set(if helps { TRIAL_CALLS } else { RESTING_CALLS + TRIAL_CALLS });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Mutex;
    use std::thread;
    use std::time::Duration;

    #[test]
    fn the_cuts_cover_the_elements_and_are_the_same_in_every_call() {
        let cpu = Cpu::default().with_threads(3.try_into().unwrap());
        for (bytes, count) in [(LEAST_BYTES - 64, 1), (LEAST_BYTES, 2), (2 * BYTES_PER_PART - 64, 2), (1 << 20, 3)] {
            for len in [2, 16, 128].map(|size| bytes / size) {
                let cuts = || {
                    let cuts = Mutex::new(vec![0..0; count]);
                    Blocks::new(cpu, len, bytes).run(|block, elements| cuts.lock().unwrap()[block] = elements);
                    cuts.into_inner().unwrap()
                };
                let first = cuts();
                let end = first.iter().try_fold(0, |end, cut| (cut.start == end && cut.end > end).then_some(cut.end));
                assert_eq!(end, Some(len), "{first:?}");
                (0..RESTING_CALLS + 2 * TRIAL_CALLS).for_each(|_| assert_eq!(cuts(), first));
            }
        }
    }

    #[test]
    fn a_caller_works_alone_for_a_while_after_a_slow_second_block() {
        let (trial, caller) = (Trial::new(), thread::current().id());
        (1..TRIAL_CALLS).for_each(|_| trial.run([1, 2], &|_| {}));
        trial.run([1, 2], &|block| thread::sleep(Duration::from_millis(200 * block as u64)));
        (0..RESTING_CALLS).for_each(|_| trial.run([1, 2], &|_| assert_eq!(thread::current().id(), caller)));
        assert_eq!(trial.calls_left.get(), TRIAL_CALLS);
    }
}
