//! The loops of `reduce`, on one thread. Each function is unsafe on one term: the pair's elements may be read. Those
//! that name only x want y to be x.

use crate::simd::{Isa, Lanes, Mask, Parts, Product, inlined};
use crate::strided::Pair;
use anyblas_core::{Field, Scalar};

/// Independent sums, which hide the latency of a multiply-add.
const SUMS: usize = 4;

/// Σ x·y.
#[inline(always)]
pub unsafe fn dot<S: Isa, E: Scalar>(isa: S, pair: Pair<E>) -> E::Sum {
    isa.run(
        #[inline(always)]
        move || {
            let step = inlined!(|sum: &mut Product<S, E::Sum>, x, y| sum.accumulate(x, Parts::of(y)));
            // SAFETY: the caller's term.
            let sum = unsafe { fold(isa, pair, Product::zero(isa), step, std::ops::Add::add) };
            let sum = sum.value(isa, pair.x.conjugate != pair.y.conjugate).conj_if(pair.y.conjugate);
            // A product that underflows to −0 may or may not have met the +0 of an empty lane.
            (sum + Lanes::zero(isa)).sum()
        },
    )
}

/// Σ x·y, in f64.
#[inline(always)]
pub unsafe fn wide_dot<S: Isa>(isa: S, pair: Pair<f32>) -> f64 {
    isa.run(
        #[inline(always)]
        move || {
            let step = inlined!(|sums: &mut [Lanes<S, f64>; 2], x: Lanes<S, f32>, y: Lanes<S, f32>| {
                let (x, y) = (x.to_f64(), y.to_f64());
                *sums = [x[0].mul_add_parts(y[0], sums[0]), x[1].mul_add_parts(y[1], sums[1])];
            });
            let merge = inlined!(|a: [Lanes<S, f64>; 2], b: [Lanes<S, f64>; 2]| [a[0] + b[0], a[1] + b[1]]);
            // SAFETY: the caller's term.
            let sums = unsafe { fold(isa, pair, [Lanes::zero(isa); 2], step, merge) };
            (sums[0] + sums[1]).sum()
        },
    )
}

/// Σ |scale·x|².
#[inline(always)]
pub unsafe fn squares<S: Isa, E: Scalar>(isa: S, pair: Pair<E>, scale: Option<E::Real>) -> E::Real {
    // SAFETY: the caller's term.
    unsafe {
        sum_parts(
            isa,
            pair,
            #[inline(always)]
            move |sum, mut x| {
                if let Some(scale) = scale {
                    x = x.mul_parts(Lanes::splat_part(isa, scale));
                }
                x.mul_add_parts(x, sum)
            },
        )
    }
}

/// Σ |re(x)| + |im(x)|.
#[inline(always)]
pub unsafe fn absolute_sum<S: Isa, E: Scalar>(isa: S, pair: Pair<E>) -> E::Real {
    // SAFETY: the caller's term.
    unsafe {
        sum_parts(
            isa,
            pair,
            #[inline(always)]
            |sum, x| sum + x.abs_parts(),
        )
    }
}

/// Sums a function of each part of x, which `add_term` adds to a sum.
#[inline(always)]
unsafe fn sum_parts<S: Isa, T: Field, E: Scalar<Sum = T>>(
    isa: S,
    pair: Pair<E>,
    add_term: impl Fn(Lanes<S, T>, Lanes<S, T>) -> Lanes<S, T>,
) -> T::Real {
    let (len, x) = (pair.len, pair.x);
    isa.run(
        #[inline(always)]
        move || {
            let step = inlined!(|sum: &mut Lanes<S, T>, x, _| *sum = add_term(*sum, x));
            // SAFETY: the caller's term.
            let sum = unsafe { fold(isa, Pair { len, x, y: x }, Lanes::zero(isa), step, std::ops::Add::add) }.sum();
            if const { T::TYPE.is_complex() } { sum.re() + sum.im() } else { sum.re() }
        },
    )
}

/// The largest |re(x)| + |im(x)| that is not NaN, or else 0.
#[inline(always)]
pub unsafe fn peak<S: Isa, E: Scalar>(isa: S, pair: Pair<E>) -> E::Real {
    let (len, x) = (pair.len, pair.x);
    isa.run(
        #[inline(always)]
        move || {
            let step = inlined!(|peak: &mut Lanes<S, E::Sum>, x, _| *peak = peak.max_parts(magnitude(x)));
            // SAFETY: the caller's term.
            unsafe { fold(isa, Pair { len, x, y: x }, Lanes::zero(isa), step, Lanes::max_parts) }.largest_part()
        },
    )
}

/// The index of the first element of x that reaches the [`peak`], or else 0.
#[inline(always)]
pub unsafe fn position_of_peak<S: Isa, E: Scalar>(isa: S, pair: Pair<E>) -> usize {
    let (len, x, lanes) = (pair.len, pair.x, Lanes::<S, E::Sum>::LEN);
    isa.run(
        #[inline(always)]
        // SAFETY: the caller's term, and every register or mask lies within `len`.
        move || unsafe {
            let (peak, mut i) = (Lanes::splat_part(isa, peak(isa, pair)), 0);
            while i < len {
                let (elements, count) = match len - i {
                    _ if x.stride != 1 => (Lanes::load_first(isa, x.at(i)), 1),
                    left if left < lanes => (Lanes::load_prefix(isa, Mask::new(isa, left), x.start.add(i)), left),
                    _ => (Lanes::load(isa, x.start.add(i)), lanes),
                };
                // An empty lane matches only a peak of 0, which the vector's first element has already matched.
                if let Some(lane) = magnitude(elements).first_equal(peak) {
                    return i + lane;
                }
                i += count;
            }
            0
        },
    )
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
        if pair.is_contiguous() {
            let (x, y, before) = (x.start, y.start, pair.misalignment::<S>());
            if before > 0 {
                let (mask, x, y) = (Mask::between(isa, before..lanes), x.wrapping_sub(before), y.wrapping_sub(before));
                step(&mut sums[SUMS - 1], Lanes::load_prefix(isa, mask, x), Lanes::load_prefix(isa, mask, y));
                i = lanes - before;
            }
            while i + SUMS * lanes <= len {
                for sum in 0..SUMS {
                    step(&mut sums[sum], Lanes::load(isa, x.add(i)), Lanes::load(isa, y.add(i)));
                    i += lanes;
                }
            }
            for sum in 0..SUMS {
                if i >= len {
                    break;
                }
                let mask = Mask::new(isa, lanes.min(len - i));
                step(&mut sums[sum], Lanes::load_prefix(isa, mask, x.add(i)), Lanes::load_prefix(isa, mask, y.add(i)));
                i += lanes;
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
