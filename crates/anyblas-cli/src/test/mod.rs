//! `anyblas test`: the conformance tester.
//!
//! Routines are tested side by side. On the CPU each has a process of its own, so that a crash, at a guard page or
//! anywhere else, is that routine's failure. On a GPU each is spread over a few threads, which share the device and its
//! kernels.

mod examples;
#[cfg(test)]
mod faults;
mod inputs;
mod judge;
mod memory;
mod options;
mod pattern;
mod plan;
mod report;
mod survey;

pub use options::{Options, complete_arguments};

use crate::output::Progress;
use crate::routines::Routine;
use crate::sizes::Class;
use crate::subject::{Fortran, Native, search};
use crate::worker::{self, Worker};
use anyblas::{Backend, Device, Result};
use judge::{Judge, Verdict};
use memory::Stage;
use plan::{Reach, Trial};
use report::{Record, Report, Tally};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::ffi::OsStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

/// The threads that share a routine of level 3 on a GPU. One would compile its many kernels one after another.
const SHARES: usize = 4;
/// The elements of the trials that go to a GPU together, which stay in the host's cache meanwhile.
const ELEMENTS_TOGETHER: usize = 1 << 17;

/// Every so many of a routine's trials, from one of the first.
#[derive(Clone, Copy)]
struct Share {
    routine: Routine,
    first: usize,
    step: usize,
}

#[derive(Serialize, Deserialize)]
enum Event {
    Started { number: usize, case: String },
    Judged(Verdict),
    Finished,
}

/// Stops glibc from returning each trial's arrays to the system, which would spend a third of a run on page faults.
/// A thread's heaps, of 64 MiB each, are kept only if the padding is larger.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in
        [(libc::M_MMAP_THRESHOLD, 32 << 20), (libc::M_TRIM_THRESHOLD, 1 << 30), (libc::M_TOP_PAD, 128 << 20)]
    {
        // SAFETY: the call only tunes the allocator.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

fn open_device(options: &Options) -> Result<Device> {
    if options.library.is_some() { Device::cpu() } else { crate::open_device(options.device.as_deref()) }
}

fn open_judge(options: &Options, device: &Device) -> Result<Judge> {
    let foreign = |path| Result::<_>::Ok(Stage::new(Fortran::open(&search::resolve(path)?.1)?, Device::cpu()?));
    let (properties, fortran) = (device.properties(), options.library.is_some());
    let precision = if fortran { Default::default() } else { device.precision() };
    Ok(Judge {
        stage: options
            .library
            .as_deref()
            .map_or_else(|| Native::new(device).map(|native| Stage::new(native, device.clone())), foreign)?,
        reference: options.reference().map(foreign).transpose()?,
        reach: Reach { class: Class::of(&properties), full: options.full, fortran, precision },
        device: properties,
    })
}

/// The first trial, and those after it while their arrays have fewer than `room` elements in all.
fn first_few(trials: &[Trial], room: usize) -> &[Trial] {
    let mut total = 0;
    let fitting = trials.iter().take_while(|trial| {
        total += trial.case.lengths().iter().sum::<usize>();
        total < room
    });
    &trials[..fitting.count().max(1)]
}

fn test_here(options: &Options, device: &Device, share: Share, mut tell: impl FnMut(Event) -> Result) -> Result {
    keep_freed_memory();
    let mut judge = open_judge(options, device)?;
    let all = plan::plan(share.routine, judge.reach, options.seed).into_iter().enumerate();
    let wanted = |(number, _): &(usize, Trial)| options.case.is_none_or(|wanted| wanted == *number);
    let (numbers, trials): (Vec<_>, Vec<_>) = all.skip(share.first).step_by(share.step).filter(wanted).unzip();
    let started = |index: usize| Event::Started { number: numbers[index], case: trials[index].to_string() };
    // On the CPU a crash must be blamed on the right trial.
    let (room, mut next) = (if device.name().backend == Backend::Cpu { 0 } else { ELEMENTS_TOGETHER }, 0);
    while next < trials.len() {
        let together = first_few(&trials[next..], room);
        tell(started(next))?;
        for (index, verdict) in judge.judge(together).into_iter().enumerate() {
            if index > 0 {
                tell(started(next + index))?;
            }
            tell(Event::Judged(verdict))?;
        }
        next += together.len();
    }
    tell(Event::Finished)
}

fn test_apart(routine: Routine, mut tell: impl FnMut(Event) -> Result) -> Result {
    let mut worker = Worker::start(routine.to_string(), &[])?;
    loop {
        match worker.receive(std::time::Duration::MAX)? {
            Ok(Event::Finished) => return Ok(()),
            Ok(event) => tell(event)?,
            Err(status) => {
                let reason = format!("it crashed ({status}), and its later cases were not run");
                return tell(Event::Judged(Verdict::Failed { reason, mismatches: vec![] }));
            }
        }
    }
}

/// The life of a routine's process.
pub fn serve(options: &Options, routine: &OsStr) -> Result {
    let device = Device::cpu()?;
    Routine::select(&routine.to_string_lossy())?.into_iter().try_for_each(|routine| {
        test_here(options, &device, Share { routine, first: 0, step: 1 }, |event| {
            worker::reply(&event);
            Ok(())
        })
    })
}

fn test(options: &Options, device: &Device, share: Share, tally: &Mutex<Tally>, progress: &Progress) -> Result {
    let (routine, mut current) = (share.routine, (0, share.routine.to_string()));
    let listen = |event| {
        match event {
            Event::Started { number, case } => current = (number, case),
            Event::Judged(verdict) => {
                let (number, case) = current.clone();
                let failed = matches!(verdict, Verdict::Failed { .. });
                let reproduce = failed.then(|| options.reproduction(device.name(), routine, number));
                let record = Record { number, case, verdict, reproduce };
                if options.verbose {
                    progress.show(record.describe(true))?;
                }
                lock(tally).add(record, options.verbose);
            }
            Event::Finished => {}
        }
        Ok(())
    };
    if device.name().backend == Backend::Cpu {
        test_apart(routine, listen)
    } else {
        // A stream compiles one product's kernels at a time, so each share has its own.
        // SAFETY: all of a share's buffers are made and used on this stream.
        test_here(options, &unsafe { device.new_stream() }?, share, listen)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}

/// The shares of all the routines, with the index of each one's routine. On a GPU the longest go first, so that no
/// thread is left with one at the end.
fn divide(routines: &[Routine], on_gpu: bool) -> Vec<(usize, Share)> {
    let shares = |(index, &routine): (usize, &Routine)| {
        let step = if on_gpu && routine.level() == 3 { SHARES } else { 1 };
        (0..step).map(move |first| (index, Share { routine, first, step }))
    };
    let mut all: Vec<_> = routines.iter().enumerate().flat_map(shares).collect();
    if on_gpu {
        all.sort_by_key(|(_, Share { routine, .. })| Reverse((routine.level(), !routine.extension)));
    }
    all
}

/// Whether something was tested, and nothing failed.
pub fn run(options: &Options) -> Result<bool> {
    let (routines, device) = (options.routines()?, open_device(options)?);
    // A file that is no BLAS is refused once, not by every routine.
    open_judge(options, &device)?;
    let progress = Progress::new(routines.len(), options.json);
    let mut report = Report::new(options, &device);
    progress.show(report.heading())?;

    let on_gpu = device.name().backend != Backend::Cpu;
    let queue = Mutex::new(divide(&routines, on_gpu).into_iter());
    let tallies: Vec<_> = routines.iter().map(|&routine| Mutex::new(Tally::new(routine))).collect();
    let finished: Vec<_> = routines.iter().map(|_| AtomicUsize::new(0)).collect();
    let work = || {
        std::iter::from_fn(|| lock(&queue).next()).try_for_each(|(index, share)| {
            test(options, &device, share, &tallies[index], &progress)?;
            if finished[index].fetch_add(1, Ordering::AcqRel) + 1 == share.step {
                progress.show(lock(&tallies[index]).describe(options.verbose))?;
                progress.bar.inc(1);
            }
            Result::<()>::Ok(())
        })
    };
    // A GPU's threads often wait for a kernel that another is compiling.
    let jobs = options.jobs.map_or(crate::cores() + if on_gpu { crate::cores() / 2 } else { 0 }, usize::from);
    crate::side_by_side(jobs.min(SHARES * routines.len()), work).into_iter().collect::<Result>()?;
    report.finish(tallies.iter().map(|tally| std::mem::take(&mut *lock(tally))).collect());
    progress.finish(report.summary(), &report)?;
    Ok(report.success)
}
