//! Turning vectors into one value: dot products, norms and the search for an extreme element.

mod fold;
mod search;

use crate::blocks::Blocks;
use crate::host::{Shared, number, pointer};
use crate::loops::NO_FACTORS;
use crate::panel::LEVEL_2;
use crate::simd::{Isa, LINE};
use crate::strided::{Strided, footprint, joint_footprint};
use crate::{Cpu, map, split};
use anyblas_core::primitives::{Destination, IndexFormat, Reduce, Reduction, Strategy};
use anyblas_core::{Field, Real, Scalar, ScalarType, Vector, c64, with_scalar};
use fold::Sums;
use num_traits::Zero;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The most elements that are summed in their own precision. The sums of such runs are added in f64, so a long f32
/// sum does not stall.
const RUN: usize = 1 << 14;

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives). Where the caller knows what kind
/// of job it is, this folds to one call of a loop.
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &Reduce) -> Strategy {
    let Reduce { reduction, x, result } = *job;
    let place = match result {
        Destination::Host(place) => place,
        Destination::Device(address) => pointer(address),
    };
    // SAFETY: the caller's terms.
    unsafe {
        let (scalar, (value, parts)) = match reduction {
            Reduction::Dot(y) => (x.scalar.sum(), sum(cpu, reduction, &fold::DOT, &x, &y)),
            Reduction::WideDot { y, start, result } => {
                let (dot, parts) = sum(cpu, reduction, &fold::WIDE_DOT, &x, &y);
                (result, (number(start) + dot, parts))
            }
            Reduction::Norm => (x.scalar.sum().part(), norm(cpu, &x)),
            Reduction::AbsoluteSum => (x.scalar.sum().part(), sum(cpu, reduction, &fold::ABSOLUTE_SUM, &x, &x)),
            Reduction::Sum => (x.scalar.sum(), sum(cpu, reduction, &fold::TOTAL, &x, &x)),
            Reduction::Find(extreme, format) => {
                let (index, parts) = if x.len == 0 { (0, 1) } else { search::find(cpu, extreme, &x) };
                let index = index + usize::from(x.len > 0 && format != IndexFormat::FromZero);
                match format {
                    IndexFormat::NarrowFromOne => *place.cast() = index as u32,
                    _ => *place.cast() = index as u64,
                }
                return split::strategy(parts);
            }
        };
        with_scalar!(scalar, E => *place.cast() = E::narrow(Field::from_c64(value)));
        split::strategy(parts)
    }
}

/// Adds up the terms of a reduction, which a loop does for each run of two vectors, and says in how many parts.
#[inline(always)]
unsafe fn sum(cpu: Cpu, reduction: Reduction, loops: &Sums, x: &Vector, y: &Vector) -> (c64, usize) {
    // SAFETY: the caller's terms.
    unsafe {
        if is_few(x) && matches!(reduction, Reduction::WideDot { .. }) {
            let read = |vector, i| f64::from(Strided::<f32>::of(vector).read(i));
            ((0..x.len).fold(0.0, |sum, i| sum + read(x, i) * read(y, i)).into(), 1)
        } else if is_few(x) {
            (with_scalar!(x.scalar, E => sum_few::<<E as Scalar>::Sum>(reduction, x, y).to_c64()), 1)
        } else if x.len <= split::SHORT {
            (loops.run(cpu, x, y, NO_FACTORS, false), 1)
        } else {
            sum_long(cpu, loops, &{ *x }, &{ *y })
        }
    }
}

/// Whether plain code in the caller adds up a vector in less time than it takes to add up a register's lanes.
#[inline(always)]
fn is_few(x: &Vector) -> bool {
    !x.scalar.is_half() && x.len <= if x.scalar.is_complex() { 4 } else { 8 }
}

#[inline(always)]
unsafe fn sum_few<T: Field>(reduction: Reduction, x: &Vector, y: &Vector) -> T {
    let (mut sum, real) = (T::zero(), |value| T::from_parts(value, Zero::zero()));
    for i in 0..x.len {
        // SAFETY: the caller's terms.
        let [x, y] = unsafe { [Strided::<T>::of(x).read(i), Strided::<T>::of(y).read(i)] };
        sum += match reduction {
            Reduction::Norm => real((x * x.conj()).re()),
            Reduction::AbsoluteSum => real(search::magnitude(x)),
            Reduction::Sum => x,
            _ => x * y,
        };
    }
    sum
}

unsafe fn sum_long(cpu: Cpu, loops: &Sums, x: &Vector, y: &Vector) -> (c64, usize) {
    let (blocks, is_cold) = blocks(cpu, x.len, joint_footprint(x, y));
    if blocks.count == 1 && x.len <= RUN {
        // SAFETY: the caller's terms.
        return (unsafe { loops.run(cpu, x, y, NO_FACTORS, is_cold) }, 1);
    }
    // SAFETY: the caller's terms.
    let of_run =
        |run: Range<usize>| unsafe { loops.run(cpu, &x.block(run.clone()), &y.block(run), NO_FACTORS, is_cold) };
    (merge_runs(blocks, RUN, of_run, |a, b| a + b), blocks.count)
}

/// The blocks of elements that take this many bytes, and whether each is too long for the level-2 cache.
fn blocks(cpu: Cpu, len: usize, bytes: usize) -> (Blocks, bool) {
    let blocks = Blocks::new(cpu, len, bytes);
    (blocks, bytes > blocks.count * LEVEL_2)
}

/// Starts to fetch as many elements from further on. The processor's own prefetcher does not keep enough lines in flight.
#[inline(always)]
fn prefetch<S: Isa, E>(isa: S, elements: *const E, len: usize) {
    const AHEAD: usize = 4 << 10;

    for line in 0..(len * size_of::<E>()).div_ceil(LINE) {
        isa.prefetch(elements.wrapping_byte_add(AHEAD + line * LINE));
    }
}

/// Merges the values of the runs of some blocks, in order. No block is empty.
fn merge_runs<V: Copy + Default + Send>(
    blocks: Blocks,
    run: usize,
    of_run: impl Fn(Range<usize>) -> V + Sync,
    merge: impl Fn(V, V) -> V + Sync,
) -> V {
    let merged = |range| split::chunks(range, run).map(&of_run).reduce(&merge).unwrap_or_default();
    if blocks.count == 1 {
        return merged(0..blocks.len);
    }
    let mut values = [MaybeUninit::<V>::uninit(); Cpu::MAX_THREADS];
    let slots = Shared(values.as_mut_ptr().cast::<V>());
    // SAFETY: there are no more blocks than threads, and each writes a slot of its own before any is read.
    unsafe {
        blocks.run(|block, elements| slots.get().add(block).write(merged(elements)));
        (0..blocks.count).map(|block| slots.get().add(block).read()).reduce(&merge).unwrap_or_default()
    }
}

/// Sums the squares as they are, and only if that overflowed or underflow may have mattered, again with a scale.
#[inline(always)]
unsafe fn norm(cpu: Cpu, x: &Vector) -> (c64, usize) {
    // SAFETY: the caller's terms.
    unsafe {
        if is_few(x) {
            (with_scalar!(x.scalar, E => root(cpu, sum_few::<<E as Scalar>::Sum>(Reduction::Norm, x, x).re(), x)), 1)
        } else if x.len <= split::SHORT {
            (fold::NORM.run(cpu, x, x, NO_FACTORS, cpu), 1)
        } else {
            let x = &{ *x };
            let (squares, parts) = sum_long(cpu, &fold::SQUARES, x, x);
            (root(cpu, squares.re, x), parts)
        }
    }
}

/// The norm of x, given its sum of plain squares.
#[inline(always)]
unsafe fn root<R: Real>(cpu: Cpu, squares: R, x: &Vector) -> c64 {
    // A scale lifts the square of the least subnormal number into the normal range, and its reciprocal leaves room for
    // a sum of squares of the largest number.
    let (least, exponent) =
        if x.scalar.part() == ScalarType::F64 { (f64::MIN_POSITIVE, 600) } else { (f32::MIN_POSITIVE.into(), 90) };
    // A square that underflows is off by at most the unit roundoff times the least normal number.
    let is_small = squares < R::from_f64(x.len.max(split::SHORT) as f64 * least);
    if is_small || squares == R::infinity() {
        // SAFETY: the caller's terms.
        return unsafe { scaled_norm(cpu, &{ *x }, if is_small { exponent } else { -exponent }) }.into();
    }
    squares.sqrt().to_c64()
}

#[cold]
unsafe fn scaled_norm(cpu: Cpu, x: &Vector, exponent: i32) -> f64 {
    /// Room for a run on the stack.
    type Buffer = [c64; 512];

    let (scale, scalar) = (2f64.powi(exponent), x.scalar.sum());
    let of_run = |run: Range<usize>| {
        let mut buffer = MaybeUninit::<Buffer>::uninit();
        let address = buffer.as_mut_ptr().expose_provenance() as u64;
        let scaled = Vector { address, scalar, len: run.len(), stride: 1, conjugate: false };
        // SAFETY: the caller's terms, and the buffer holds a run.
        unsafe {
            map::add(split::alone(cpu), scale.into(), x.block(run), c64::ZERO, scaled);
            fold::SQUARES.run(cpu, &scaled, &scaled, NO_FACTORS, false).re
        }
    };
    let blocks = Blocks::new(cpu, x.len, footprint(x));
    merge_runs(blocks, size_of::<Buffer>() / scalar.size(), of_run, |a, b| a + b).sqrt() / scale
}
