//! y = αAx + βy, for every storage and structure.
//!
//! Products are summed in arrays of the type of the sums, and y is written once, from them. The outputs are taken in
//! rounds, which bounds those arrays, and the threads share out each round.

mod band;
mod direct;
mod sweep;

pub use sweep::{Form, Operator};

use crate::host::{Shared, number};
use crate::panel::{LEVEL_2, LONGEST, Tile, WIDEST};
use crate::strided::Strided;
use crate::workspace::with_scratch;
use crate::{Cpu, map, split, team};
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Address, Batch, Factor, Field, Layout, Matrix, Result, Scalar, c64, with_scalar};
use std::ops::Range;

/// The bytes of sums that a lone thread takes in a round, and of x in a sweep: the level-1 cache holds them.
const BLOCK: usize = 16 << 10;
/// The bytes of sums that each of several threads takes in a round, which ends with a join.
const THREADED_BLOCK: usize = 128 << 10;
/// The most bytes of sums in a round, since one thread may be given nearly all of them.
const LONGEST_ROUND: usize = 2 << 20;
/// The prefetcher needs runs of about this many bytes of a column.
const STREAM: usize = 8 << 10;

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives).
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &Matvec) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe {
        if direct::is_quickest(cpu, job) && direct::can_run(job) && number(job.alpha) != c64::ZERO {
            direct::run(cpu, job, 0..job.y.len, job.a.batch != Batch::Stride(0));
            return Ok("small");
        }
        // Only this copy is in memory.
        std::hint::cold_path();
        run_large(cpu, &{ *job })
    }
}

/// In place, an output is written after those that read it, so a lower triangle is taken from its last row up.
#[inline(always)]
fn runs_backwards([x, y]: [Address; 2], lowest: isize) -> bool {
    x == y && lowest < 0
}

unsafe fn run_large(cpu: Cpu, job: &Matvec) -> Result<Strategy> {
    #[inline(never)]
    unsafe fn typed<E: Scalar>(cpu: Cpu, job: &Matvec, alpha: c64, beta: c64) -> Result<Strategy> {
        let (a, x, y) = (Operator::<E>::of(&job.a), Strided::of(&job.x), Strided::of(&job.y));
        let product =
            Product { cpu: split::alone(cpu), a, alpha, beta, x, y, inputs: job.x.len, outputs: job.y.len, job };
        // SAFETY: the caller's terms.
        split::or_alone(cpu, |cpu| unsafe { product.run(cpu) })
    }

    // The rows below the end of a band are only scaled.
    let reached = job.x.len + job.a.layout.lowest.unsigned_abs();
    // SAFETY: the caller's terms.
    unsafe {
        match (number(job.alpha), number(job.beta)) {
            (c64::ZERO, beta) => Ok(map::add(cpu, c64::ZERO, job.y, beta, job.y)),
            (_, beta) if reached < job.y.len => {
                let a = Matrix { layout: Layout { rows: reached, ..job.a.layout }, ..job.a };
                let (strategy, rest) = (
                    run_large(cpu, &Matvec { a, y: job.y.block(0..reached), ..*job })?,
                    job.y.block(reached..job.y.len),
                );
                map::add(cpu, c64::ZERO, rest, beta, rest);
                Ok(strategy)
            }
            _ if direct::can_run(job) && direct::is_narrow(cpu, &job.a.layout) => band::run(cpu, job),
            _ if direct::can_run(job) && direct::is_tall(cpu, job) => Ok(direct::run_tall(cpu, job)),
            (alpha, beta) => with_scalar!(job.y.scalar, E => typed::<E>(cpu, job, alpha, beta)),
        }
    }
}

/// A job with its operands read. Its functions are unsafe on the terms of that job.
struct Product<'a, E: Scalar> {
    job: &'a Matvec,
    /// For the work inside a part.
    cpu: Cpu,
    a: Operator<E>,
    alpha: c64,
    beta: c64,
    x: Strided<E>,
    y: Strided<E>,
    inputs: usize,
    outputs: usize,
}

impl<T: Field, E: Scalar<Sum = T>> Product<'_, E> {
    unsafe fn run(&self, cpu: Cpu) -> Result<Strategy> {
        let parts = self.a.stored.parts(cpu, 1);
        let by_inputs = parts > 1 && self.splits_inputs(parts);
        let block = if parts == 1 { BLOCK } else { LONGEST_ROUND.min(parts * THREADED_BLOCK) } / size_of::<T>();
        let round = if by_inputs { self.outputs } else { block.max(16 * self.reach()).min(self.outputs) };
        let span = self.outputs.min(round + 2 * self.reach());
        let staged = match self.a.form {
            _ if self.x.as_array().is_some() => 0,
            Form::Both => span,
            _ => self.inputs.min(BLOCK / size_of::<T>()),
        };
        let (room, staged) = (Operator::<E>::room(span), staged.next_multiple_of(LONGEST));
        with_scratch(parts * (room + staged), |scratch: *mut T| {
            let scratch = Shared(scratch);
            let buffers = |part: usize| {
                let sums = scratch.get().wrapping_add(part * (room + staged));
                Buffers { sums, staged: sums.wrapping_add(room) }
            };
            // SAFETY: the job's terms, and each part has buffers of its own.
            unsafe {
                if parts == 1 && round == self.outputs {
                    self.sum(0..round, 0..self.inputs, buffers(0));
                    self.store(0..round, self.a.sums(buffers(0).sums, 0));
                    split::strategy(1)
                } else if by_inputs {
                    self.share_inputs(parts, buffers)
                } else {
                    self.share_outputs(parts, round, buffers)
                }
            }
        })
    }

    /// How far a symmetric matrix's band reaches from the diagonal. Other forms give 0.
    fn reach(&self) -> usize {
        let layout = &self.a.stored.layout;
        if self.a.form == Form::Both { layout.highest.max(-layout.lowest) as usize } else { 0 }
    }

    /// Whether a part should take some of the inputs and sum into all of the outputs, rather than the other way round.
    fn splits_inputs(&self, parts: usize) -> bool {
        let (outputs, inputs) = (self.outputs / parts, self.inputs / parts);
        match self.a.form {
            Form::Axpy if inputs >= 16 * WIDEST => outputs * size_of::<E>() < STREAM,
            Form::Axpy | Form::Dot => outputs < 4 * WIDEST && inputs > outputs,
            Form::Both => outputs < 8 * self.reach(),
        }
    }

    #[inline(never)]
    unsafe fn share_outputs(
        &self,
        parts: usize,
        round: usize,
        buffers: impl Fn(usize) -> Buffers<T> + Sync,
    ) -> Strategy {
        // In place, an output is written only after all the parts of its round have read x.
        let waits = self.x.start == self.y.start && parts > 1;
        let work = |outputs| match self.a.form {
            Form::Both => Range::len(&outputs),
            _ => self.a.stored.count(&self.a.tile(outputs, 0..self.inputs)),
        };
        let backwards = runs_backwards([self.job.x.address, self.job.y.address], self.job.a.layout.lowest);
        for round in split::chunks(0..self.outputs, round).backwards_if(backwards) {
            let pass = |sum: bool, store: bool| {
                team::run(parts, parts, |part| {
                    let own = split::balance(round.clone(), WIDEST, parts, part, &work);
                    // Outputs near those of another part need mirror images from its columns.
                    let span = own.start.saturating_sub(self.reach())..self.outputs.min(own.end + self.reach());
                    let inputs = if self.a.form == Form::Both { span.clone() } else { 0..self.inputs };
                    // SAFETY: the job's terms, and the parts own different outputs.
                    unsafe {
                        if sum {
                            self.sum(span.clone(), inputs, buffers(part));
                        }
                        if store {
                            self.store(own, self.a.sums(buffers(part).sums, span.start));
                        }
                    }
                });
            };
            pass(true, !waits);
            if waits {
                pass(false, true);
            }
        }
        split::strategy(parts)
    }

    #[inline(never)]
    unsafe fn share_inputs(&self, parts: usize, buffers: impl Fn(usize) -> Buffers<T> + Sync) -> Strategy {
        let work = |inputs| self.a.stored.count(&self.a.tile(0..self.outputs, inputs));
        let inputs = |part| split::balance(0..self.inputs, WIDEST, parts, part, &work);
        // SAFETY: the job's terms.
        team::run(parts, parts, |part| unsafe { self.sum(0..self.outputs, inputs(part), buffers(part)) });
        // A few sums cross between the caches in less time than another fork and join take.
        let finishers = parts.min((self.outputs * parts * size_of::<T>()).div_ceil(BLOCK));
        team::run(finishers, finishers, |part| {
            let (own, sums) =
                (team::share(self.outputs, split::GRAIN, finishers, part), |part| self.a.sums(buffers(part).sums, 0));
            // SAFETY: the job's terms, and the parts own different outputs in all the arrays.
            unsafe {
                for other in (0..parts).filter(|&other| other != part) {
                    let (x, y) =
                        (Strided::array(sums(other)).block(own.clone()), Strided::array(sums(part)).block(own.clone()));
                    map::add(self.cpu, c64::ONE, x, c64::ONE, y);
                }
                self.store(own, sums(part));
            }
        });
        "threaded by inputs"
    }

    /// Sums what these inputs give to these outputs. A symmetric matrix's inputs are among the outputs, and stand for
    /// its stored columns.
    unsafe fn sum(&self, outputs: Range<usize>, inputs: Range<usize>, buffers: Buffers<T>) {
        // SAFETY: the job's terms, and the buffers were sized for this.
        unsafe {
            let sums = self.a.clear(buffers.sums, outputs.clone());
            if !E::TYPE.is_half() && self.a.stored.has_short_columns() && direct::has_quick_masks(self.cpu, E::TYPE) {
                return self.sum_directly(outputs, inputs, sums, buffers.staged);
            }
            let tile = self.a.tile(outputs.clone(), inputs);
            let Tile { rows, columns } = tile.clone();
            let (inputs, most) = match self.a.form {
                Form::Axpy => (columns, BLOCK / size_of::<T>()),
                Form::Dot => (rows, BLOCK / size_of::<T>()),
                Form::Both => (outputs.clone(), usize::MAX),
            };
            for inputs in split::chunks(inputs, most) {
                let x = self.x.stage(self.cpu, inputs.clone(), buffers.staged);
                let tile = if self.a.form == Form::Both { tile.clone() } else { self.a.tile(outputs.clone(), inputs) };
                self.a.sweep(self.cpu, &tile, x, sums);
            }
        }
    }

    /// For short columns. Where each register of sums has to pass over them, the level-1 cache holds a block of them.
    #[inline(never)]
    unsafe fn sum_directly(&self, outputs: Range<usize>, inputs: Range<usize>, sums: *mut T, staged: *mut T) {
        let (y, len) = (Strided::array(sums).block(outputs.clone()), outputs.len());
        for inputs in split::chunks(inputs, (BLOCK / size_of::<T>() / len.max(1)).max(64)) {
            // SAFETY: the job's terms, and the buffer was sized for this.
            let x = Strided::array(unsafe { self.x.stage(self.cpu, inputs.clone(), staged) }).block(inputs.clone());
            let a = self.job.a.block(outputs.clone(), inputs);
            let job = Matvec { alpha: Factor::ONE, a, x, beta: Factor::ONE, y };
            // SAFETY: the job's terms, and the sums have the type of the elements.
            unsafe { direct::run(self.cpu, &job, 0..len, self.a.stored.is_member || self.a.stored.exceeds(LEVEL_2)) };
        }
    }

    /// Adds a unit diagonal's share to finished sums, and writes y.
    unsafe fn store(&self, outputs: Range<usize>, sums: *mut T) {
        let sums = Strided::array(sums).block(outputs.clone());
        // SAFETY: the job's terms.
        unsafe {
            if self.a.stored.layout.unit {
                map::add(self.cpu, c64::ONE, self.x.block(outputs.clone()), c64::ONE, sums);
            }
            map::add(self.cpu, self.alpha, sums, self.beta, self.y.block(outputs));
        }
    }
}

/// One part's scratch memory.
#[derive(Clone, Copy)]
struct Buffers<T> {
    sums: *mut T,
    /// For a copy of some of x.
    staged: *mut T,
}
