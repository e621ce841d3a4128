//! The walk over y. Each function is unsafe on the terms of its job.

use super::Job;
use super::dots;
use super::output::Output;
use super::pass::Pass;
use crate::host::pointer;
use crate::loops::{Kernel, afresh};
use crate::matvec::runs_backwards;
use crate::panel::Stored;
use crate::simd::{Isa, Lanes, inlined, opaque, vectorize};
use crate::strided::Strided;
use anyblas_core::{Field, Fill, Layout, Scalar};

/// The most registers of a general matrix's rows that one load of an element of x serves.
const BLOCK: usize = 4;
/// The registers of y that do not repay setting up a loop for whole ones.
const FEW: usize = 2;

/// The kernel for a [`Form`](super::Form). Unless the matrix is `BANDED` it is general, and needs no mask by columns.
pub struct Multiply<const AXPY: bool, const DOT: bool, const BANDED: bool>;

impl<const AXPY: bool, const DOT: bool, const BANDED: bool> Kernel<Job> for Multiply<AXPY, DOT, BANDED> {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Job) {
        // SAFETY: the job's terms.
        unsafe {
            // Most of what is not arithmetic folds away where one register would hold all of x or of y.
            if job.rows.max(job.columns) <= Lanes::<S, E::Sum>::LEN {
                let sum = Self::products(inlined!(|| Self::pass::<S, E, true>(isa, afresh(job))), 0, job.rows);
                return Output::<S, E>::of(isa, job).store(0, Some(job.rows), [sum]);
            }
            Self::walk::<S, _, E>(isa, job)
        }
    }
}

impl<const AXPY: bool, const DOT: bool, const BANDED: bool> Multiply<AXPY, DOT, BANDED> {
    /// Only such a matrix can have a unit diagonal, or be multiplied in place.
    const MAY_BE_TRIANGULAR: bool = BANDED && AXPY != DOT;

    /// It is a function of its own, so that the shortest jobs save none of the registers that it needs.
    #[inline(never)]
    unsafe fn walk<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, job: &Job) {
        // SAFETY: the job's terms.
        vectorize!(isa, unsafe {
            if const { DOT || BANDED } {
                Self::by_registers::<S, T, E>(isa, job)
            } else {
                Self::by_blocks::<S, T, E>(isa, job)
            }
        })
    }

    #[inline(always)]
    unsafe fn by_registers<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, mut job: &Job) {
        let lanes = Lanes::<S, T>::LEN;
        let (mut first, mut left, mut step) = (job.outputs.start, job.outputs.len().div_ceil(lanes), lanes);
        if const { DOT && !BANDED } && left > FEW {
            // SAFETY: the job's terms.
            let done = unsafe { dots::run::<S, T, E>(isa, job) };
            (first, left) = (first + done, left - done / lanes);
        }
        if Self::MAY_BE_TRIANGULAR && runs_backwards([job.x, job.y], job.lowest) {
            (first, step) = (first + left.saturating_sub(1) * lanes, lanes.wrapping_neg());
        }
        while left > 0 {
            let len = lanes.min(job.outputs.end - first);
            // SAFETY: the job's terms.
            let done = unsafe {
                if const { BANDED && !E::TYPE.is_half() } && left > 2 * FEW && job.inner(lanes).contains(&first) {
                    Self::along_band::<S, T, E>(isa, job, first, step)
                } else {
                    let sum = Self::products(inlined!(|| Self::pass::<S, E, false>(isa, afresh(job))), first, len);
                    job = afresh(job);
                    Output::<S, E>::of(isa, job).store(first, Some(len), [sum]);
                    1
                }
            };
            (first, left) = (opaque(first.wrapping_add(step.wrapping_mul(done))), left - done);
        }
    }

    /// Takes registers from the `first` for as long as they are [inner](Job::inner) ones, and says how many. All of them
    /// have the same masks and choices.
    #[inline(never)]
    unsafe fn along_band<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, job: &Job, first: usize, step: usize) -> usize {
        // SAFETY: the job's terms.
        vectorize!(isa, unsafe {
            let (lanes, output) = (Lanes::<S, T>::LEN, Output::<S, E>::of(isa, job));
            let (mut pass, inner, mut first, mut done) =
                (Self::pass::<S, E, false>(isa, job), job.inner(lanes), first, 0);
            (pass.is_inner, pass.a.layout.column_growth) = (true, 0);
            while inner.contains(&first) {
                output.store(first, None, [Self::products(inlined!(|| pass), first, lanes)]);
                (first, done) = (opaque(first.wrapping_add(step)), done + 1);
            }
            done
        })
    }

    /// For the rows of a general matrix.
    #[inline(always)]
    unsafe fn by_blocks<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, mut job: &Job) {
        let (lanes, mut first) = (Lanes::<S, T>::LEN, job.outputs.start);
        // SAFETY: the job's terms.
        unsafe {
            while job.ahead == 0 && job.outputs.end - first >= BLOCK * lanes {
                Self::block::<S, T, E, BLOCK>(isa, job, first, None);
                first = opaque(first + BLOCK * lanes);
            }
            while first < job.outputs.end {
                job = afresh(job);
                let len = (job.outputs.end - first).min(BLOCK * lanes);
                let last = Some((len - 1) % lanes + 1);
                match len.div_ceil(lanes) {
                    1 => Self::block::<S, T, E, 1>(isa, job, first, last),
                    2 => Self::block::<S, T, E, 2>(isa, job, first, last),
                    3 => Self::block::<S, T, E, 3>(isa, job, first, last),
                    _ => Self::block::<S, T, E, BLOCK>(isa, job, first, last),
                }
                first = opaque(first + len);
            }
        }
    }

    #[inline(always)]
    unsafe fn block<S: Isa, T: Field, E: Scalar<Sum = T>, const N: usize>(
        isa: S,
        job: &Job,
        first: usize,
        last: Option<usize>,
    ) {
        // SAFETY: the job's terms.
        unsafe {
            let sums = Self::pass::<S, E, false>(isa, job).along_rows::<N>(first, last);
            Output::<S, E>::of(isa, job).store(first, last, sums)
        }
    }

    /// A register of Ax. Each reading of the matrix asks for a `pass` of its own.
    #[inline(always)]
    unsafe fn products<S: Isa, T: Field, E: Scalar<Sum = T>, const ONLY: bool>(
        pass: impl Fn() -> Pass<S, E, BANDED, ONLY>,
        first: usize,
        len: usize,
    ) -> Lanes<S, T> {
        let one = pass();
        // SAFETY: the job's terms.
        unsafe {
            let sum = if const { DOT } { one.columns(first, len) } else { one.rows(first, len) };
            if const { AXPY && DOT } {
                pass().rows(first, len) + sum
            } else if one.a.layout.unit {
                sum + one.x.load(one.isa, first, len)
            } else {
                sum
            }
        }
    }

    /// The job's operands, with constants for what this kernel knows of them.
    #[inline(always)]
    fn pass<S: Isa, E: Scalar, const ONLY: bool>(isa: S, job: &Job) -> Pass<S, E, BANDED, ONLY> {
        let (&Job { rows, columns, lowest, highest, .. }, is_complex) = (job, E::TYPE.is_complex());
        let (full, unit) = (Layout::strided(rows, columns, 0, 0), Self::MAY_BE_TRIANGULAR && job.unit);
        let shape = if BANDED { Layout { lowest, highest, unit, ..full } } else { full };
        let layout = Layout {
            row_stride: 1,
            column_stride: job.step,
            column_growth: if BANDED { job.growth } else { 0 },
            conjugate: is_complex && job.conjugate,
            fill: match AXPY && DOT {
                false => Fill::Zero,
                true if is_complex && job.is_hermitian => Fill::ConjugateMirror,
                true => Fill::Mirror,
            },
            ..if AXPY { shape } else { shape.transpose() }
        };
        let x = Strided { stride: if ONLY { job.x_stride } else { 1 }, ..Strided::array(pointer(job.x)) };
        Pass { isa, a: Stored::new(pointer(job.a), layout), x, ahead: job.ahead, is_inner: false }
    }
}
