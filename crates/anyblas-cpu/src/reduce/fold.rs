//! The loops of `reduce`, on one thread. Each function is unsafe on one term: the elements of its vectors may be read.

use crate::Cpu;
use crate::host::pointer;
use crate::simd::{Isa, Lanes, Mask, Parts, Product, inlined, opaque, vectorize, with_isa};
use crate::strided::{Pair, Strided};
use anyblas_core::{Field, Scalar, Vector, c64, with_scalar};
use num_traits::{AsPrimitive, Zero};
use std::ops::Add;

/// Independent sums, which hide the latency of a multiply-add.
const SUMS: usize = 4;

/// Σ x·y.
pub unsafe fn dot(cpu: Cpu, x: &Vector, y: &Vector) -> c64 {
    #[inline(always)]
    unsafe fn typed<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, pair: Pair<E>) -> c64 {
        let step = inlined!(|sum: &mut Product<S, T>, x, y| sum.accumulate(x, Parts::of(y)));
        // SAFETY: the caller's term.
        let sum = unsafe { fold(isa, pair, Product::zero(isa), step, Add::add) };
        let sum = sum.value(isa, pair.x.conjugate != pair.y.conjugate).conj_if(pair.y.conjugate);
        // A product that underflows to −0 may or may not have met the +0 of an empty lane.
        (sum.sum() + T::zero()).to_c64()
    }
    // SAFETY: the caller's term.
    with_isa!(cpu, isa => with_scalar!(x.scalar, E => vectorize!(isa, unsafe { typed(isa, Pair::<E>::of(x, y)) })))
}

/// Σ x·y for f32, in f64.
pub unsafe fn wide_dot(cpu: Cpu, x: &Vector, y: &Vector) -> c64 {
    #[inline(always)]
    unsafe fn typed<S: Isa>(isa: S, pair: Pair<f32>) -> c64 {
        let step = inlined!(|sums: &mut [Lanes<S, f64>; 2], x: Lanes<S, f32>, y: Lanes<S, f32>| {
            let (x, y) = (x.to_f64(), y.to_f64());
            *sums = [x[0].mul_add_parts(y[0], sums[0]), x[1].mul_add_parts(y[1], sums[1])];
        });
        let merge = inlined!(|a: [Lanes<S, f64>; 2], b: [Lanes<S, f64>; 2]| [a[0] + b[0], a[1] + b[1]]);
        // SAFETY: the caller's term.
        let sums = unsafe { fold(isa, pair, [Lanes::zero(isa); 2], step, merge) };
        (sums[0] + sums[1]).sum().into()
    }
    // SAFETY: the caller's term.
    with_isa!(cpu, isa => vectorize!(isa, unsafe { typed(isa, Pair::of(x, y)) }))
}

/// Σ |x|².
pub unsafe fn squares(cpu: Cpu, x: &Vector, _: &Vector) -> c64 {
    // SAFETY: the caller's term.
    with_isa!(cpu, isa => with_scalar!(x.scalar, E => unsafe {
        sum_parts::<_, _, E>(isa, x, #[inline(always)] |sum, x| x.mul_add_parts(x, sum))
    }))
}

/// Σ |re(x)| + |im(x)|.
pub unsafe fn absolute_sum(cpu: Cpu, x: &Vector, _: &Vector) -> c64 {
    // SAFETY: the caller's term.
    with_isa!(cpu, isa => with_scalar!(x.scalar, E => unsafe {
        sum_parts::<_, _, E>(isa, x, #[inline(always)] |sum, x| sum + x.abs_parts())
    }))
}

/// Sums a function of each part of x, which `add_term` adds to a sum.
#[inline(always)]
unsafe fn sum_parts<S: Isa, T: Field, E: Scalar<Sum = T>>(
    isa: S,
    x: &Vector,
    add_term: impl Fn(Lanes<S, T>, Lanes<S, T>) -> Lanes<S, T>,
) -> c64 {
    vectorize!(isa, {
        let step = inlined!(|sum: &mut Lanes<S, T>, x, _| *sum = add_term(*sum, x));
        // SAFETY: the caller's term.
        let sum = unsafe { fold(isa, Pair::<E>::of(x, x), Lanes::zero(isa), step, Add::add) }.sum();
        if const { T::TYPE.is_complex() } { sum.re() + sum.im() } else { sum.re() }.to_c64()
    })
}

/// The largest |re(x)| + |im(x)| that is not NaN, or else 0. With `locate`, also the first index that has it, or else 0.
#[inline(always)]
pub unsafe fn peak(cpu: Cpu, x: &Vector, locate: bool) -> (f64, usize) {
    /// The bytes that are scanned in the time that it takes to find a register's largest lane and then its place.
    const FEW: usize = 128;

    // SAFETY: the caller's term.
    unsafe {
        if x.stride != 1 || x.len * x.scalar.size().max(8) <= FEW {
            peak_by_elements(x)
        } else {
            peak_by_registers(cpu, x, locate)
        }
    }
}

unsafe fn peak_by_elements(x: &Vector) -> (f64, usize) {
    with_scalar!(x.scalar, E => {
        let (len, x, mut peak, mut index) = (x.len, Strided::<E>::of(x), <E as Scalar>::Real::zero(), 0);
        for i in 0..len {
            // SAFETY: the caller's term.
            let element = unsafe { *x.at(i) }.widen();
            let magnitude = if E::TYPE.is_complex() { element.re().abs() + element.im().abs() } else { element.re().abs() };
            if magnitude > peak {
                // A new peak is rare, so a branch is quicker than a chain of selections.
                std::hint::cold_path();
                (peak, index) = (magnitude, opaque(i));
            }
        }
        (peak.as_(), index)
    })
}

unsafe fn peak_by_registers(cpu: Cpu, x: &Vector, locate: bool) -> (f64, usize) {
    #[inline(always)]
    unsafe fn typed<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, x: &Vector, locate: bool) -> (f64, usize) {
        let (len, x) = (x.len, Strided::<E>::array(pointer(x.address)));
        let step = inlined!(|peak: &mut Lanes<S, T>, x, _| *peak = peak.max_parts(magnitude(x)));
        // SAFETY: the caller's term.
        unsafe {
            let peak = fold(isa, Pair { len, x, y: x }, Lanes::zero(isa), step, Lanes::max_parts).largest_part();
            (peak.as_(), if locate { position(isa, x.start, len, Lanes::splat_part(isa, peak)) } else { 0 })
        }
    }
    // SAFETY: the caller's term.
    with_isa!(cpu, isa => with_scalar!(x.scalar, E => vectorize!(isa, unsafe { typed::<_, _, E>(isa, x, locate) })))
}

/// The index of the first element of x whose magnitude is `peak`, or else 0. An empty lane matches only a peak of 0.
#[inline(always)]
unsafe fn position<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, x: *const E, len: usize, peak: Lanes<S, T>) -> usize {
    let (lanes, mut i) = (Lanes::<S, T>::LEN, 0);
    // SAFETY: the caller's term, and every register or mask lies within `len`.
    unsafe {
        while i + lanes < len {
            if let Some(lane) = magnitude(Lanes::load(isa, x.add(i))).first_equal(peak) {
                return i + lane;
            }
            i += lanes;
        }
        magnitude(Lanes::load_masked(isa, Mask::first(isa, len - i), x.add(i)))
            .first_equal(peak)
            .map_or(0, |lane| i + lane)
    }
}

/// |re| + |im|, in each part.
#[inline(always)]
fn magnitude<S: Isa, T: Field>(x: Lanes<S, T>) -> Lanes<S, T> {
    let parts = x.abs_parts();
    if const { T::TYPE.is_complex() } { parts + parts.swap_parts() } else { parts }
}

/// Takes a `step` for each register of x and y, whose empty lanes are zero, and merges the sums.
///
/// Loads are aligned, and yet the bits do not depend on the address. Each lane of each sum takes the elements of one
/// residue class in order, so another alignment only rotates the lanes. Merging by halves, here and then in
/// [`Lanes::sum`], pairs the same classes under any rotation.
#[inline(always)]
unsafe fn fold<S: Isa, T: Field, E: Scalar<Sum = T>, A: Copy>(
    isa: S,
    pair: Pair<E>,
    empty: A,
    step: impl Fn(&mut A, Lanes<S, T>, Lanes<S, T>),
    merge: impl Fn(A, A) -> A,
) -> A {
    let (Pair { len, x, y }, lanes) = (pair, Lanes::<S, T>::LEN);
    let (mut sums, mut i) = ([empty; SUMS], 0);
    // SAFETY: the caller's term, and every register or mask lies within `len`.
    unsafe {
        if let Some(pair) = pair.as_arrays() {
            let (x, y, before) = (pair.x.start, pair.y.start, pair.misalignment::<S>());
            if len <= lanes {
                let mask = Mask::first(isa, len);
                step(&mut sums[0], Lanes::load_masked(isa, mask, x), Lanes::load_masked(isa, mask, y));
                return sums[0];
            }
            if before > 0 {
                let (mask, x, y) = (Mask::between(isa, before..lanes), x.wrapping_sub(before), y.wrapping_sub(before));
                step(&mut sums[SUMS - 1], Lanes::load_masked(isa, mask, x), Lanes::load_masked(isa, mask, y));
                i = lanes - before;
            }
            while i + SUMS * lanes <= len {
                for sum in 0..SUMS {
                    step(&mut sums[sum], Lanes::load(isa, x.add(i)), Lanes::load(isa, y.add(i)));
                    i += lanes;
                }
            }
            for sum in 0..SUMS {
                if i < len {
                    let mask = Mask::first(isa, lanes.min(len - i));
                    step(
                        &mut sums[sum],
                        Lanes::load_masked(isa, mask, x.add(i)),
                        Lanes::load_masked(isa, mask, y.add(i)),
                    );
                    i += lanes;
                }
            }
        } else {
            while i + SUMS <= len {
                for sum in 0..SUMS {
                    step(&mut sums[sum], Lanes::load_first(isa, x.at(i)), Lanes::load_first(isa, y.at(i)));
                    i += 1;
                }
            }
            for i in i..len {
                step(&mut sums[0], Lanes::load_first(isa, x.at(i)), Lanes::load_first(isa, y.at(i)));
            }
        }
    }
    merge(merge(sums[0], sums[2]), merge(sums[1], sums[3]))
}
