//! Turning vectors into one value: dot products, norms and the search for the largest element.

mod fold;

use crate::host::{Shared, pointer, value};
use crate::simd::with_isa;
use crate::strided::{Pair, Strided};
use crate::{Cpu, split, team};
use anyblas_core::primitives::{Destination, Reduce, Reduction, Strategy};
use anyblas_core::{Field, Real, Scalar, ScalarType, c64, with_scalar};
use num_traits::{AsPrimitive, Float};
use std::ops::Range;

/// The most elements that are summed in their own precision. The sums of such runs are added in f64, so a long f32
/// sum does not stall.
const RUN: usize = 1 << 14;
/// Of the runs of this many elements, only the one that holds the largest is read twice.
const SEARCH_RUN: usize = 1 << 10;

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives).
pub unsafe fn run(cpu: Cpu, job: &Reduce) -> Strategy {
    // SAFETY: the caller's terms.
    with_scalar!(job.x.scalar, E => unsafe { reduce::<E>(cpu, job) })
}

#[inline(never)]
unsafe fn reduce<E: Scalar>(cpu: Cpu, job: &Reduce) -> Strategy {
    let x = &job.x;
    // SAFETY: the caller's terms.
    unsafe {
        match &job.reduction {
            Reduction::Dot(y) => {
                let pair = Pair::<E>::of(x, y);
                let parts = split::parts(cpu, pair.len * (pair.x.footprint() + pair.y.footprint()));
                let dot = sum(parts, pair, move |run| with_isa!(cpu, isa => fold::dot(isa, run)));
                deliver(job.result, dot, parts)
            }
            Reduction::WideDot { y, start, result } => {
                let pair = Pair::<f32>::of(x, y);
                let parts = split::parts(cpu, pair.len * (pair.x.footprint() + pair.y.footprint()));
                let dot = f64::from(value::<f32>(start)) + wide_dot(cpu, parts, pair);
                match result {
                    ScalarType::F32 => deliver(job.result, dot as f32, parts),
                    _ => deliver(job.result, dot, parts),
                }
            }
            Reduction::Norm => {
                let pair = Pair::<E>::of(x, x);
                let parts = split::parts(cpu, pair.len * pair.x.footprint());
                deliver(job.result, norm(cpu, parts, pair), parts)
            }
            Reduction::AbsoluteSum => {
                let pair = Pair::<E>::of(x, x);
                let parts = split::parts(cpu, pair.len * pair.x.footprint());
                let total = sum(parts, pair, move |run| with_isa!(cpu, isa => fold::absolute_sum(isa, run)));
                deliver(job.result, total, parts)
            }
            Reduction::Largest => {
                let pair = Pair::<E> { len: x.len, x: Strided::of(x), y: Strided::of(x) };
                let parts = split::parts(cpu, pair.len * pair.x.footprint());
                deliver(job.result, largest(cpu, parts, pair) as u64, parts)
            }
        }
    }
}

#[inline(always)]
unsafe fn deliver<V>(destination: Destination, value: V, parts: usize) -> Strategy {
    let place = match destination {
        Destination::Host(place) => place.cast::<V>(),
        Destination::Device(address) => pointer(address),
    };
    // SAFETY: the caller's terms.
    unsafe { place.write(value) };
    split::strategy(parts)
}

/// Adds up what `kernel` makes of each run of a pair.
#[inline(always)]
fn sum<E: Scalar, T: Field>(parts: usize, pair: Pair<E>, kernel: impl Fn(Pair<E>) -> T + Copy + Sync) -> T {
    #[inline(never)]
    fn by_runs(parts: usize, len: usize, kernel: &(dyn Fn(Range<usize>) -> c64 + Sync)) -> c64 {
        merge_runs(parts, len, RUN, kernel, |a, b| a + b)
    }

    if parts == 1 && pair.len <= RUN {
        return kernel(pair);
    }
    T::from_c64(by_runs(parts, pair.len, &move |run| kernel(pair.block(run)).to_c64()))
}

/// Merges the values of the runs of `0..len` in order, on as many threads as there are parts.
fn merge_runs<V: Copy + Default + Send>(
    parts: usize,
    len: usize,
    run: usize,
    kernel: &(dyn Fn(Range<usize>) -> V + Sync),
    merge: impl Fn(V, V) -> V + Sync,
) -> V {
    let merged = |range| split::chunks(range, run).map(kernel).fold(V::default(), &merge);
    if parts == 1 {
        return merged(0..len);
    }
    let mut values = [V::default(); Cpu::MAX_THREADS];
    let slots = Shared(values.as_mut_ptr());
    // SAFETY: there are no more parts than threads, and each writes a slot of its own.
    team::run(parts, parts, |part| unsafe {
        *slots.get().add(part) = merged(team::share(len, split::GRAIN, parts, part))
    });
    values[..parts].iter().copied().fold(V::default(), &merge)
}

#[inline(never)]
unsafe fn wide_dot(cpu: Cpu, parts: usize, pair: Pair<f32>) -> f64 {
    // SAFETY: the caller's terms.
    sum(parts, pair, move |run| with_isa!(cpu, isa => unsafe { fold::wide_dot(isa, run) }))
}

/// Sums the squares as they are, and only if that overflowed or underflow may have mattered, again with a scale.
#[inline(always)]
unsafe fn norm<E: Scalar>(cpu: Cpu, parts: usize, pair: Pair<E>) -> E::Real {
    // SAFETY: the caller's terms.
    let squares = sum(parts, pair, move |run| with_isa!(cpu, isa => unsafe { fold::squares(isa, run, None) }));
    // A square that underflows is off by at most the unit roundoff times the least normal number.
    let is_small = squares < E::Real::from_f64(pair.len as i64 as f64) * E::Real::min_positive_value();
    // SAFETY: the caller's terms.
    if is_small || squares.is_infinite() { unsafe { scaled_norm(cpu, parts, pair, is_small) } } else { squares.sqrt() }
}

#[cold]
unsafe fn scaled_norm<E: Scalar>(cpu: Cpu, parts: usize, pair: Pair<E>, is_small: bool) -> E::Real {
    // It lifts the square of the least subnormal number into the normal range, and its reciprocal leaves room for a
    // sum of 2^48 squares of the largest number.
    let exponent = if size_of::<E::Real>() == 4 { 90 } else { 600 };
    let scale = E::Real::from_f64(2f64.powi(if is_small { exponent } else { -exponent }));
    // SAFETY: the caller's terms.
    let squares = sum(parts, pair, move |run| with_isa!(cpu, isa => unsafe { fold::squares(isa, run, Some(scale)) }));
    squares.sqrt() / scale
}

/// The index of the first largest element of x. A NaN wins only in first place.
#[inline(always)]
unsafe fn largest<E: Scalar>(cpu: Cpu, parts: usize, pair: Pair<E>) -> usize {
    // SAFETY: the caller's terms.
    unsafe {
        #[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
        if pair.len == 0 || *pair.x.start != *pair.x.start {
            return 0;
        }
        let mut run = 0..pair.len;
        if pair.len > SEARCH_RUN {
            let peak =
                |run: Range<usize>| (with_isa!(cpu, isa => fold::peak(isa, pair.block(run.clone()))).as_(), run.start);
            let (_, start) =
                merge_runs::<(f64, usize)>(parts, pair.len, SEARCH_RUN, &peak, |a, b| if b.0 > a.0 { b } else { a });
            run = start..pair.len.min(start + SEARCH_RUN);
        }
        run.start + with_isa!(cpu, isa => fold::position_of_peak(isa, pair.block(run)))
    }
}
