//! x = A⁻¹x, for a triangular A in every storage.
//!
//! Small diagonal blocks are solved by substitution, and `matvec`'s sweep takes the solved elements out of the rest.
//! Threads take larger blocks of x in order, and each waits only for the blocks before its own.

mod arithmetic;
mod groups;
mod singly;
mod substitute;

use crate::host::Shared;
use crate::matvec::{Form, Operator};
use crate::strided::Strided;
use crate::workspace::with_scratch;
use crate::{Cpu, map, split, team};
use anyblas_core::primitives::{SolveVector, Strategy};
use anyblas_core::{Field, Result, Scalar, c64, with_scalar};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use substitute::Lower;

/// The bytes of sums that a lone thread takes at a time: the level-1 cache holds them.
const BLOCK: usize = 16 << 10;
/// The rows in a thread's block. Shorter ones stream badly, and longer ones keep the other threads waiting.
const THREADED_BLOCK: Range<usize> = 64..512;

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives).
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &SolveVector) -> Result<Strategy> {
    let (lower, len) = (Lower::of(&job.a), job.x.len);
    // SAFETY: the caller's terms.
    unsafe {
        if !job.x.scalar.is_half() && lower.is_one_block(len) {
            lower.substitute(cpu, 0..len, job.x);
            return Ok("substitution");
        }
        // Only this copy is in memory.
        std::hint::cold_path();
        run_other(cpu, &{ *job })
    }
}

unsafe fn run_other(cpu: Cpu, job: &SolveVector) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    with_scalar!(job.x.scalar, E => unsafe { solve_as_array::<E>(cpu, job) })
}

/// Solves in an array of the type of the sums, which is a copy unless x is one.
#[inline(never)]
unsafe fn solve_as_array<E: Scalar>(cpu: Cpu, job: &SolveVector) -> Result<Strategy> {
    let (len, x, lower) = (job.x.len, Strided::<E>::of(&job.x), Lower::of(&job.a));
    // SAFETY: the caller's terms.
    with_scratch(if x.as_array().is_some() { 0 } else { len }, |buffer| unsafe {
        let array = Strided::array(x.stage(cpu, 0..len, buffer));
        let strategy = if lower.is_one_block(len) {
            lower.substitute(cpu, 0..len, array.block(0..len));
            "substitution"
        } else {
            let mut a = Operator::<E>::of(&job.a);
            a.stored.backwards = lower.is_reversed;
            split::or_alone(cpu, |cpu| Solve { cpu, a, lower: &lower, x: array, len }.run())?
        };
        if x.as_array().is_none() {
            map::copy(cpu, array.block(0..len), job.x);
        }
        Ok(strategy)
    })?
}

/// A job whose x is an array. Ranges count steps: elements in the order in which they are solved. Its functions are
/// unsafe on the terms of that job.
struct Solve<'a, E: Scalar> {
    cpu: Cpu,
    a: Operator<E>,
    lower: &'a Lower,
    x: Strided<E::Sum>,
    len: usize,
}

impl<T: Field, E: Scalar<Sum = T>> Solve<'_, E> {
    unsafe fn run(&self) -> Result<Strategy> {
        // The blocks on and next to the diagonal are done one after another, so they must be a small part of a row.
        let reach = self.lower.reach();
        let parts =
            split::parts(self.cpu, reach * reach * size_of::<E>() / 4).min(reach / (4 * THREADED_BLOCK.start)).max(1);
        let block = match parts {
            1 => self.len.min(BLOCK / size_of::<T>()),
            _ => (reach / (4 * parts)).next_multiple_of(split::GRAIN).min(THREADED_BLOCK.end),
        };
        let (room, ticket, solved) = (Operator::<E>::room(block), AtomicUsize::new(0), AtomicUsize::new(0));
        with_scratch(parts * room, |scratch: *mut T| {
            let scratch = Shared(scratch);
            team::run(parts, parts, |part| {
                let mut start = 0;
                loop {
                    start = if parts == 1 { start } else { ticket.fetch_add(block, Relaxed) };
                    if start >= self.len {
                        break;
                    }
                    let (steps, buffer) = (start..self.len.min(start + block), scratch.get().wrapping_add(part * room));
                    // SAFETY: the job's terms. A block of x is read only after `solved` has passed it.
                    unsafe {
                        let sums = self.a.clear(buffer, self.indices(steps.clone()));
                        // With so few blocks in hand at a time, all but the latest are certain to be solved.
                        let certain = start.saturating_sub((parts - 1) * block);
                        for earlier in std::iter::once(0..certain).chain(split::chunks(certain..start, block)) {
                            team::wait_until(|| solved.load(Acquire) >= earlier.end);
                            self.sweep(steps.clone(), earlier, sums);
                        }
                        self.solve_block(steps.clone(), sums);
                    }
                    solved.store(steps.end, Release);
                    start = steps.end;
                }
            });
            split::strategy(parts)
        })
    }

    /// Solves a block, given the sums of what earlier blocks give to it. Either form reads along stored columns.
    unsafe fn solve_block(&self, block: Range<usize>, sums: *mut T) {
        for steps in split::chunks(block.clone(), self.lower.side()) {
            // SAFETY: the job's terms.
            unsafe {
                if self.a.form == Form::Dot {
                    self.sweep(steps.clone(), block.start..steps.start, sums);
                }
                let [sums_of_steps, x] =
                    [Strided::array(sums), self.x].map(|array| array.block(self.indices(steps.clone())));
                map::add(split::alone(self.cpu), -c64::ONE, sums_of_steps, c64::ONE, x);
                self.lower.substitute(self.cpu, steps.clone(), self.x.block(0..self.len));
                if self.a.form == Form::Axpy {
                    self.sweep(steps.end..block.end, steps, sums);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn sweep(&self, outputs: Range<usize>, inputs: Range<usize>, sums: *mut T) {
        if !outputs.is_empty() && !inputs.is_empty() {
            let tile = self.a.tile(self.indices(outputs), self.indices(inputs));
            // SAFETY: the job's terms.
            unsafe { self.a.sweep(self.cpu, &tile, self.x.start, sums) };
        }
    }

    #[inline(always)]
    fn indices(&self, steps: Range<usize>) -> Range<usize> {
        if self.lower.is_reversed { self.len - steps.end..self.len - steps.start } else { steps }
    }
}
