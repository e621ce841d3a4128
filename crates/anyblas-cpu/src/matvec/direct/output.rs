//! The writing of y.

use super::Job;
use crate::host::pointer;
use crate::loops::factor;
use crate::simd::{Isa, Lanes, Multiplier, inlined};
use crate::strided::Strided;
use anyblas_core::{Field, Scalar};

/// y, and the factors of a job.
pub struct Output<S: Isa, E: Scalar> {
    isa: S,
    y: Strided<E>,
    alpha: Multiplier<S, E::Sum>,
    beta: E::Sum,
}

impl<S: Isa, T: Field, E: Scalar<Sum = T>> Output<S, E> {
    #[inline(always)]
    pub fn of(isa: S, job: &Job) -> Self {
        let y = Strided { stride: job.y_stride, ..Strided::array(pointer(job.y)) };
        Self { isa, y, alpha: Multiplier::factor(isa, factor(&job.alpha)), beta: factor(&job.beta) }
    }

    /// Writes `N` registers of y, given their products, on the terms of the job. They are whole, unless the `last` is
    /// given a number of lanes.
    #[inline(always)]
    pub unsafe fn store<const N: usize>(&self, first: usize, last: Option<usize>, mut sums: [Lanes<S, T>; N]) {
        let (&Self { isa, y, alpha, beta }, lanes) = (self, Lanes::<S, T>::LEN);
        let (at, len) =
            (inlined!(|i: usize| first + i * lanes), inlined!(|i| last.filter(|_| i == N - 1).unwrap_or(lanes)));
        // SAFETY: the job's terms.
        unsafe {
            for i in 0..N {
                sums[i] = alpha.mul(sums[i]);
            }
            if !beta.is_zero() {
                for i in 0..N {
                    sums[i] = Multiplier::factor(isa, beta).mul_add(y.load(isa, at(i), len(i)), sums[i]);
                }
            }
            for i in 0..N {
                y.store(at(i), len(i), sums[i]);
            }
        }
    }
}
