//! The loops of `reduce`, on one thread. Each function is unsafe on one term: the elements of its vectors may be read.

use crate::Cpu;
use crate::loops::{Loops, Operands, loops};
use crate::simd::{Isa, Lanes, Mask, Parts, Product, first_bits, inlined, opaque};
use crate::split::SHORT;
use crate::strided::{Pair, Strided};
use anyblas_core::{Field, Scalar, ScalarType, c64};
use num_traits::Zero;
use std::hint::cold_path;

/// Their option is whether to prefetch.
pub type Sums = Loops<c64, bool>;

/// Σ x·y.
pub static DOT: Sums = loops!(dot, c64, bool);
/// Σ x·y for f32, in f64.
pub static WIDE_DOT: Sums = loops!(wide_dot, c64, bool);
/// Σ |x|².
pub static SQUARES: Sums = loops!(squares, c64, bool);
/// √Σ |x|², for a vector that is too short to share.
pub static NORM: Loops<c64, Cpu> = loops!(norm, c64, Cpu);
/// Σ |re(x)| + |im(x)|.
pub static ABSOLUTE_SUM: Sums = loops!(absolute_sum, c64, bool);
/// Σ x.
pub static TOTAL: Sums = loops!(total, c64, bool);

/// Independent sums, which hide the latency of a multiply-add. It takes twice as many where a step has only one load.
const SUMS: usize = 4;

#[inline(always)]
unsafe fn dot<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(
    isa: S,
    Operands { pair, options: is_cold, .. }: Operands<X, Y, bool>,
) -> c64 {
    let step = inlined!(|sum: &mut Product<S, X::Sum>, x, y| sum.accumulate(x, Parts::of(y)));
    // SAFETY: the caller's term.
    let sum = unsafe { fold(isa, pair, is_cold, Product::zeros::<SUMS>(isa), step, inlined!(|a, b| a + b)) };
    let sum = sum.value(isa, pair.x.conjugate != pair.y.conjugate).conj_if(pair.y.conjugate);
    // A product that underflows to −0 may or may not have met the +0 of an empty lane.
    (sum.sum() + X::Sum::zero()).to_c64()
}

#[inline(always)]
unsafe fn wide_dot<S: Isa, X: Scalar, Y: Scalar>(
    isa: S,
    Operands { pair, options: is_cold, .. }: Operands<X, Y, bool>,
) -> c64 {
    if const { !matches!(X::TYPE, ScalarType::F32) } {
        unreachable!("only f32 has a wide dot product");
    }
    let step = inlined!(|sums: &mut [Lanes<S, f64>; 2], x: Lanes<S, f32>, y: Lanes<S, f32>| {
        let (x, y) = (x.to_f64(), y.to_f64());
        *sums = [x[0].mul_add_parts(y[0], sums[0]), x[1].mul_add_parts(y[1], sums[1])];
    });
    let merge = inlined!(|a: [Lanes<S, f64>; 2], b: [Lanes<S, f64>; 2]| [a[0] + b[0], a[1] + b[1]]);
    let pair = Pair::<f32>::of(&pair.x.block(0..pair.len), &pair.y.block(0..pair.len));
    if pair.x.stride.abs() > 1 {
        cold_path();
        let mut sums = [0.0; SUMS];
        // SAFETY: the caller's term.
        let read = inlined!(|place: *mut f32| f64::from(unsafe { *place }));
        pair.for_each::<S>(inlined!(|sum: usize, x, y| sums[sum] += read(x) * read(y)));
        return ((sums[0] + sums[2]) + (sums[1] + sums[3])).into();
    }
    // SAFETY: the caller's term.
    let sums = unsafe { fold(isa, pair, is_cold, [Lanes::zeros::<2>(isa); SUMS], step, merge) };
    (sums[0] + sums[1]).sum().into()
}

#[inline(always)]
unsafe fn squares<S: Isa, X: Scalar, Y>(isa: S, Operands { pair, options: is_cold, .. }: Operands<X, Y, bool>) -> c64 {
    // SAFETY: the caller's term.
    unsafe { sum_squares(isa, pair.len, pair.x, is_cold) }.to_c64()
}

#[inline(always)]
unsafe fn norm<S: Isa, X: Scalar, Y>(isa: S, Operands { pair, options: cpu, .. }: Operands<X, Y, Cpu>) -> c64 {
    // SAFETY: the caller's term.
    unsafe { super::root(cpu, sum_squares(isa, pair.len, pair.x, false), &pair.x.block(0..pair.len.min(SHORT))) }
}

#[inline(always)]
unsafe fn sum_squares<S: Isa, E: Scalar>(isa: S, len: usize, x: Strided<E>, is_cold: bool) -> E::Real {
    // SAFETY: the caller's term.
    unsafe { sum_terms(isa, len, x, is_cold, inlined!(|sum, x| Lanes::mul_add_parts(x, x, sum))) }.sum_parts()
}

#[inline(always)]
unsafe fn absolute_sum<S: Isa, X: Scalar, Y>(
    isa: S,
    Operands { pair, options: is_cold, .. }: Operands<X, Y, bool>,
) -> c64 {
    // SAFETY: the caller's term.
    unsafe { sum_terms(isa, pair.len, pair.x, is_cold, inlined!(|sum, x| sum + Lanes::abs_parts(x))) }
        .sum_parts()
        .to_c64()
}

#[inline(always)]
unsafe fn total<S: Isa, X: Scalar, Y>(isa: S, Operands { pair, options: is_cold, .. }: Operands<X, Y, bool>) -> c64 {
    // SAFETY: the caller's term.
    let sum = unsafe { sum_terms(isa, pair.len, pair.x, is_cold, inlined!(|a, b| a + b)) }.sum();
    if pair.x.conjugate { sum.conj() } else { sum }.to_c64()
}

/// Sums a function of each element of x, which `add_term` adds to a sum.
#[inline(always)]
unsafe fn sum_terms<S: Isa, T: Field, E: Scalar<Sum = T>>(
    isa: S,
    len: usize,
    x: Strided<E>,
    is_cold: bool,
    add_term: impl Fn(Lanes<S, T>, Lanes<S, T>) -> Lanes<S, T>,
) -> Lanes<S, T> {
    let step = inlined!(|sum: &mut Lanes<S, T>, x, _| *sum = add_term(*sum, x));
    // SAFETY: the caller's term.
    unsafe { fold(isa, Pair { len, x, y: x }, is_cold, [Lanes::zero(isa); 2 * SUMS], step, inlined!(|a, b| a + b)) }
}

/// Takes a `step` for each register of x and y, whose empty lanes are zero, and merges the sums, which start empty.
///
/// Loads are aligned, and yet the bits do not depend on the address. Each lane of each sum takes the elements of one
/// residue class in order, so another alignment only rotates the lanes. Merging by halves, here and then in
/// [`Lanes::sum`], pairs the same classes under any rotation.
#[inline(always)]
unsafe fn fold<S: Isa, T: Field, X: Scalar<Sum = T>, Y: Scalar<Sum = T>, A: Copy, const N: usize>(
    isa: S,
    pair: Pair<X, Y>,
    is_cold: bool,
    mut sums: [A; N],
    step: impl Fn(&mut A, Lanes<S, T>, Lanes<S, T>),
    merge: impl Fn(A, A) -> A,
) -> A {
    let (len, lanes, mut i) = (pair.len, Lanes::<S, T>::LEN, 0);
    let merged = inlined!(|sums: &[A; N]| merge(merge(sums[0], sums[2]), merge(sums[1], sums[3])));
    // SAFETY: the caller's term, and every register or mask lies within `len`.
    unsafe {
        if let Some(pair) = pair.as_arrays() {
            let (x, y) = (pair.x.start, pair.y.start);
            let whole =
                inlined!(|sum: &mut A, i: usize| step(sum, Lanes::load(isa, x.add(i)), Lanes::load(isa, y.add(i))));
            let part = inlined!(|sum: &mut A, i: isize, mask: Mask<S, T>| {
                let (x, y) = (x.wrapping_offset(i), y.wrapping_offset(i));
                step(sum, Lanes::load_masked(isa, mask, x), Lanes::load_masked(isa, mask, y))
            });
            let turn = inlined!(|sums: &mut [A; N], i: usize, count: usize| {
                for sum in 0..count {
                    whole(&mut sums[sum], i + sum * lanes);
                }
                i + count * lanes
            });
            if len <= 2 * N * lanes {
                let (mut sum, last) = (sums[0], len.saturating_sub(lanes));
                if N > SUMS && len > N * lanes {
                    i = turn(&mut sums, i, SUMS);
                    i = turn(&mut sums, i, SUMS);
                    sum = merged(&sums);
                }
                while i < last {
                    whole(&mut sum, i);
                    i = opaque(i + lanes);
                }
                part(&mut sum, i as isize, Mask::first(isa, len - i));
                return sum;
            }
            cold_path();
            let before = pair.misalignment::<S>();
            if before > 0 {
                part(&mut sums[N - 1], -(before as isize), Mask::between(isa, before..lanes));
                i = lanes - before;
            }
            while i + N * lanes <= len {
                if is_cold {
                    cold_path();
                    super::prefetch(isa, x.add(i), N * lanes);
                    if x.addr() != y.addr() {
                        super::prefetch(isa, y.add(i), N * lanes);
                    }
                }
                i = turn(&mut sums, i, N);
            }
            if N > SUMS && i + SUMS * lanes <= len {
                i = turn(&mut sums, i, SUMS);
                sums = rotated(sums, SUMS);
            }
            let mut words = first_bits((len - i) * Mask::<S, T>::WORDS);
            for _ in 0..SUMS {
                if words != 0 {
                    part(&mut sums[0], i as isize, Mask::of_words(isa, words));
                }
                (sums, i, words) = (rotated(sums, 1), i + lanes, words >> (S::BYTES / 4));
            }
            for sum in SUMS..N {
                sums[sum - SUMS] = merge(sums[sum - SUMS], sums[sum]);
            }
        } else {
            cold_path();
            pair.for_each::<S>(inlined!(|sum: usize, x: *mut X, y: *mut Y| step(
                &mut sums[sum],
                Lanes::load_first(isa, x),
                Lanes::load_first(isa, y)
            )));
        }
    }
    merged(&sums)
}

/// The sums take turns in first place. Indexed, they would leave the registers if a loop were not unrolled.
#[inline(always)]
fn rotated<A: Copy, const N: usize>(sums: [A; N], by: usize) -> [A; N] {
    let mut rotated = sums;
    for sum in 0..N {
        rotated[sum] = sums[(sum + by) % N];
    }
    rotated
}
