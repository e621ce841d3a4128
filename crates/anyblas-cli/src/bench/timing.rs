//! Checks and times every library on one case, in turns.

use super::Options;
use super::contender::Contender;
use super::row::{Entry, Measurement};
use super::workbench::Accuracy;
use crate::routines::Case;
use crate::sizes::Class;
use anyblas::Result;
use std::time::{Duration, Instant};

/// The fewest and the most turns that a library gets in a case.
const ROUNDS: (f64, f64) = (3.0, 9.0);
/// A run this many seconds long is well above the noise of the clock and of setting up a call.
const MEASURABLE: f64 = 5e-4;

/// No delay in waking threads explains a call of this many seconds.
const LONG_CALL: f64 = 0.2;
/// One long call is enough to show a peer that is this many times slower than both anyblas and the best peer.
const HOPELESS: f64 = 3.0;

/// A peer is stopped if a step overruns its turn by these seconds plus this many times the length of anyblas's check.
const PATIENCE: (f64, f64) = (10.0, 100.0);

/// The seconds that a GPU's clock takes to follow a change in the power that it draws.
const SETTLING: f64 = 0.1;
/// A GPU idles too much between shorter calls than this to reach its power limit.
const HEAVY_CALL: f64 = 2e-5;

/// About how long a call takes.
fn estimate(contender: &mut Contender, number: usize, case: &Case) -> Result<f64> {
    let mut repeats = 1;
    loop {
        let seconds = contender.time(number, case, repeats)?;
        if seconds * repeats as f64 >= MEASURABLE || repeats > 1 << 20 {
            // A library's threads may have been asleep.
            let again = if seconds < LONG_CALL { contender.time(number, case, repeats)? } else { seconds };
            return Ok(seconds.min(again).max(1e-9));
        }
        repeats *= 8;
    }
}

/// Checks one call of each library. The first is anyblas, whose time sets the others' limit.
fn check(
    options: &Options,
    class: Class,
    contenders: &mut [Contender],
    number: usize,
    case: &Case,
) -> Vec<Result<Option<Accuracy>>> {
    let (start, mut limit) = (Instant::now(), None);
    let check = |contender: &mut Contender| {
        let prepared = contender.prepare(options, class, limit.unwrap_or(Duration::MAX));
        let outcome = prepared.and_then(|()| contender.check(number, case));
        let seconds = PATIENCE.0 + PATIENCE.1 * start.elapsed().as_secs_f64() + 2.0 * options.time();
        limit.get_or_insert(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        outcome
    };
    contenders.iter_mut().map(check).collect()
}

/// Checks and times one case. The order of turns rotates.
pub fn measure(
    options: &Options,
    class: Class,
    contenders: &mut [Contender],
    number: usize,
    case: &Case,
) -> Vec<Entry> {
    let mut checks = check(options, class, contenders, number, case);
    let roles: Vec<_> = contenders.iter().map(|contender| contender.role).collect();
    let mut estimates = vec![0.0; contenders.len()];
    let mut times = vec![vec![]; contenders.len()];
    let mut each_running = |first: usize, step: &mut dyn FnMut(usize, &mut Contender) -> Result| {
        for index in (0..contenders.len()).cycle().skip(first).take(contenders.len()) {
            if let (Ok(Some(_)), contender) = (&checks[index], &mut contenders[index])
                && let Err(error) = step(index, contender)
            {
                checks[index] = Err(error);
            }
        }
    };
    each_running(0, &mut |index, contender| {
        estimate(contender, number, case).map(|seconds| estimates[index] = seconds)
    });
    let peers = estimates.iter().zip(&roles).filter(|&(&seconds, role)| seconds > 0.0 && role.is_peer());
    let best_peer = peers.map(|(&seconds, _)| seconds).fold(f64::INFINITY, f64::min);
    let limit = LONG_CALL.max(HOPELESS * best_peer.max(estimates[0]));
    let slowest = estimates.iter().copied().filter(|&seconds| seconds <= limit).fold(0.0, f64::max);
    // Products take a GPU to its power limit. In short turns each library would run at the clock that the other left,
    // which favours the hungrier one by up to a third. So each first runs untimed, until the clock is its own.
    let settles = matches!(class, Class::Gpu) && case.routine.level() == 3 && slowest >= HEAVY_CALL;
    let affordable = if settles { 1.0 } else { (options.time() / slowest).clamp(ROUNDS.0, ROUNDS.1).floor() };
    let rounds = options.rounds.map_or(affordable, f64::from);
    for round in 0..rounds as usize {
        each_running(round, &mut |index, contender| {
            if estimates[index] > limit {
                times[index].push(estimates[index]);
                return Ok(());
            }
            if settles {
                contender.time(number, case, (SETTLING / estimates[index]).ceil() as usize)?;
            }
            let best = times[index].iter().copied().fold(estimates[index], f64::min).max(1e-9);
            let repeats = (options.time() / rounds / best).round().max(1.0) as usize;
            contender.time(number, case, repeats).map(|seconds| times[index].push(seconds))
        });
    }
    let entries = contenders.iter().zip(checks).zip(times).filter_map(|((contender, check), mut times)| {
        times.sort_by(f64::total_cmp);
        // Other processes only ever add to a CPU's time. A GPU's best turn is the one before it throttles.
        let rank = if matches!(class, Class::Gpu) { times.len() / 2 } else { 0 };
        let result = check.transpose()?.map(|accuracy| Measurement::new(case, times[rank], accuracy));
        Some(Entry::new(contender, result))
    });
    entries.collect()
}

/// Checks one case, which fills the caches on disk, and takes the median of its first calls in new processes.
pub fn measure_first(
    options: &Options,
    class: Class,
    contenders: &mut [Contender],
    number: usize,
    case: &Case,
) -> Vec<Entry> {
    let checks = check(options, class, contenders, number, case);
    let entries = contenders.iter().zip(checks).filter_map(|(contender, check)| {
        let result = check.transpose()?.and_then(|accuracy| {
            let rounds = 0..options.rounds.unwrap_or(ROUNDS.0 as u32);
            let mut times = rounds.map(|_| contender.time_first(options, class, number)).collect::<Result<Vec<_>>>()?;
            times.sort_by(f64::total_cmp);
            Ok(Measurement::new(case, times[times.len() / 2], accuracy))
        });
        Some(Entry::new(contender, result))
    });
    entries.collect()
}
