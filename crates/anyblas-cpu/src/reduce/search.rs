//! The search for an extreme element, as that for the highest key. Each function is unsafe on one term: the elements of
//! its vector may be read.

use super::merge_runs;
use crate::Cpu;
use crate::host::pointer;
use crate::loops::{Loops, NO_FACTORS, Operands, loops};
use crate::simd::{Isa, Lanes, Mask, Portable, inlined, opaque};
use crate::strided::{Pair, Strided, footprint};
use anyblas_core::primitives::Extreme;
use anyblas_core::{Field, Scalar, Vector, with_scalar};
use num_traits::{AsPrimitive, Float, Zero};
use std::ops::Range;

/// The highest key that is not NaN, or else −∞. If asked to locate it, also the first index that has it, or else 0.
static PEAK: Loops<(f64, usize), Search> = loops!(peak, (f64, usize), Search);

/// Of the runs of this many bytes, only the one that wins is read twice.
const RUN: usize = 4 << 10;
/// The elements that are scanned in the time that it takes to find a register's highest lane and then its place.
const FEW: usize = 4;

#[derive(Clone, Copy)]
struct Search {
    /// Whether the key is |re| + |im|, and not the value.
    is_absolute: bool,
    is_negated: bool,
    locates: bool,
    is_cold: bool,
}

/// The index of the first extreme element of x, which is not empty, and the number of parts that looked for it.
#[inline(always)]
pub unsafe fn find(cpu: Cpu, extreme: Extreme, x: &Vector) -> (usize, usize) {
    let is_absolute = matches!(extreme, Extreme::Largest | Extreme::Smallest);
    let search = Search {
        is_absolute,
        is_negated: matches!(extreme, Extreme::Smallest | Extreme::Minimum),
        locates: true,
        is_cold: false,
    };
    // SAFETY: the caller's term.
    unsafe {
        #[allow(clippy::eq_op, reason = "only a NaN differs from itself, and in first place it wins")]
        if with_scalar!(x.scalar, E => *pointer::<E>(x.address) != *pointer::<E>(x.address)) {
            (0, 1)
        } else if x.len <= FEW {
            (with_scalar!(x.scalar, E => by_elements(Portable, Pair::<E>::of(x, x), search).1), 1)
        } else if x.len <= RUN / x.scalar.size() {
            (PEAK.run(cpu, x, x, NO_FACTORS, search).1, 1)
        } else {
            find_among_many(cpu, search, &{ *x })
        }
    }
}

unsafe fn find_among_many(cpu: Cpu, search: Search, x: &Vector) -> (usize, usize) {
    // A scan element by element locates its peak at no cost.
    let (len, is_scanned) = (RUN / x.scalar.size(), x.stride != 1);
    let (blocks, is_cold) = super::blocks(cpu, x.len, footprint(x));
    let peak = |run: Range<usize>, locates| {
        let x = x.block(run.clone());
        // SAFETY: the caller's term.
        let (peak, index) = unsafe { PEAK.run(cpu, &x, &x, NO_FACTORS, Search { locates, is_cold, ..search }) };
        (peak, run.start + index)
    };
    let (_, start) = merge_runs(blocks, len, |run| peak(run, is_scanned), |a, b| if b.0 > a.0 { b } else { a });
    (if is_scanned { start } else { peak(start..x.len.min(start + len), true).1 }, blocks.count)
}

#[inline(always)]
unsafe fn peak<S: Isa, X: Scalar, Y>(isa: S, Operands { pair, options, .. }: Operands<X, Y, Search>) -> (f64, usize) {
    let pair = Pair { len: pair.len, x: pair.x, y: pair.x };
    // The search that BLAS has gets a copy in which the key is a constant.
    let largest = Search { is_absolute: true, is_negated: false, ..options };
    // SAFETY: the caller's term.
    unsafe {
        match (pair.x.stride == 1, options.is_absolute && !options.is_negated) {
            (true, true) => by_registers(isa, pair, largest),
            (true, false) => by_registers(isa, pair, options),
            (false, true) => by_elements(isa, pair, largest),
            (false, false) => by_elements(isa, pair, options),
        }
    }
}

#[inline(always)]
unsafe fn by_elements<S: Isa, E: Scalar>(isa: S, pair: Pair<E>, search: Search) -> (f64, usize) {
    let (mut peak, mut index, mut i) = (E::Real::neg_infinity(), 0, 0);
    pair.for_each::<S>(inlined!(|_, x: *mut E, _| {
        // SAFETY: the caller's term.
        let x = unsafe { Strided::array(x).get(isa, 0) };
        let key = if E::TYPE.is_complex() || search.is_absolute { magnitude(x) } else { x.re() };
        let key = if search.is_negated { -key } else { key };
        if key > peak {
            // A new peak is rare, so a branch is quicker than a chain of selections.
            std::hint::cold_path();
            (peak, index) = (key, opaque(i));
        }
        i += 1;
    }));
    (peak.as_(), index)
}

/// |re| + |im|.
#[inline(always)]
pub fn magnitude<T: Field>(x: T) -> T::Real {
    if const { T::TYPE.is_complex() } { x.re().abs() + x.im().abs() } else { x.re().abs() }
}

/// For adjacent elements. Registers may overlap, so only a vector that is shorter than one needs a mask.
#[inline(always)]
unsafe fn by_registers<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, pair: Pair<E>, search: Search) -> (f64, usize) {
    /// Independent peaks, which hide the latency of a comparison.
    const PEAKS: usize = 4;

    let (lanes, lowest) = (Lanes::<S, T>::LEN, Lanes::splat_part(isa, T::Real::neg_infinity()));
    let signs = Lanes::splat_part(isa, if search.is_negated { T::Real::neg_zero() } else { Zero::zero() });
    let keys_of = inlined!(|x: Lanes<S, T>| {
        let x = if T::TYPE.is_complex() || search.is_absolute { x.abs_parts() } else { x };
        if const { T::TYPE.is_complex() } { x + x.swap_parts() } else { x }.flip_signs(signs)
    });
    // The comparison is of bits, and the two zeros must be equal.
    let lane_of = inlined!(|keys: Lanes<S, T>, peak: T::Real| match !search.is_absolute && peak.is_zero() {
        true => keys.abs_parts().first_equal(Lanes::zero(isa)),
        false => keys.first_equal(Lanes::splat_part(isa, peak)),
    });
    // SAFETY: the caller's term, and every register or mask lies within `len`.
    unsafe {
        if pair.len <= lanes {
            let mut keys = keys_of(Lanes::load_masked(isa, Mask::first(isa, pair.len), pair.x.start));
            if !search.is_absolute || search.is_negated {
                keys = keys + lowest.keep(Mask::between(isa, pair.len..lanes));
            }
            let peak = lowest.max_parts(keys).largest_part();
            return (peak.as_(), lane_of(keys, peak).filter(|&lane| lane < pair.len).unwrap_or(0));
        }
        let (keys, last) = (inlined!(|i: usize| keys_of(Lanes::load(isa, pair.x.start.add(i)))), pair.len - lanes);
        let (mut peaks, mut i) = (lowest.max_parts(keys(0)).max_parts(keys(last)), lanes);
        if pair.len >= 2 * PEAKS * lanes {
            std::hint::cold_path();
            let mut each = [peaks; PEAKS];
            i -= pair.misalignment::<S>();
            while i + PEAKS * lanes <= pair.len {
                if search.is_cold {
                    super::prefetch(isa, pair.x.start.add(i), PEAKS * lanes);
                }
                for peak in 0..PEAKS {
                    each[peak] = each[peak].max_parts(keys(i));
                    i += lanes;
                }
            }
            peaks = each[0].max_parts(each[1]).max_parts(each[2].max_parts(each[3]));
        }
        while i < last {
            (peaks, i) = (peaks.max_parts(keys(i)), opaque(i + lanes));
        }
        let (peak, mut i) = (peaks.largest_part(), 0);
        if !search.locates {
            return (peak.as_(), 0);
        }
        while pair.len >= 4 * PEAKS * lanes && i + PEAKS * lanes <= pair.len {
            std::hint::cold_path();
            let mut peaks = lowest;
            for register in 0..PEAKS {
                peaks = peaks.max_parts(keys(i + register * lanes));
            }
            if lane_of(peaks, peak).is_some() {
                break;
            }
            i += PEAKS * lanes;
        }
        while i < last {
            if let Some(lane) = lane_of(keys(i), peak) {
                return (peak.as_(), i + lane);
            }
            i += lanes;
        }
        (peak.as_(), lane_of(keys(last), peak).map_or(0, |lane| last + lane))
    }
}
