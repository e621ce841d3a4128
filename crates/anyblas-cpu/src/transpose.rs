//! Transposition in registers, a square at a time.

use crate::host::pointer;
use crate::simd::{Isa, Lanes, MAX_LANES, Mask, opaque, vectorize};
use crate::split::chunks;
use anyblas_core::{Address, Field, Scalar, Storable};
use std::ops::Range;

/// Dense lines. Element `i` of line `line` goes to `to[line + i · to_stride]`.
pub struct Strip<T> {
    pub from: Address,
    pub lines: usize,
    pub len: usize,
    pub stride: isize,
    pub conjugate: bool,
    pub to: *mut T,
    pub to_stride: isize,
    /// Whether whole registers may be stored, however few the lines.
    pub may_spill: bool,
}

/// Reads elements of type `E` and writes them as `O`. The machine must run the instruction set.
pub unsafe fn transpose<S: Isa, E: Storable<Sum = O::Sum>, O: Scalar>(strip: &Strip<O>) {
    // SAFETY: the caller's promise that the strip may be read and its places written, for parts of the strip.
    unsafe {
        let isa = S::assume();
        let lanes = Lanes::<S, O::Sum>::LEN;
        let part = |lines: Range<usize>, run: Range<usize>| {
            let from = pointer::<E>(strip.from).offset(lines.start as isize * strip.stride).add(run.start);
            let to = strip.to.offset(run.start as isize * strip.to_stride).add(lines.start);
            Strip { from: from.expose_provenance() as u64, lines: lines.len(), len: run.len(), to, ..*strip }
        };
        // The inner loop runs along the longer side, so that it reads or writes a few long streams.
        if strip.lines <= lanes {
            vectorize!(isa, transpose_few::<S, E, O>(isa, strip));
        } else if lanes >= 8 && strip.len <= lanes / 2 {
            vectorize!(isa, transpose_short::<S, E, O>(isa, strip, Lanes::<S, O::Sum>::LEN / 2));
        } else if strip.len < strip.lines {
            for part in chunks(0..strip.len, lanes).map(|run| part(0..strip.lines, run)) {
                let part = &part;
                vectorize!(isa, transpose_short::<S, E, O>(isa, part, Lanes::<S, O::Sum>::LEN));
            }
        } else {
            chunks(0..strip.lines, lanes).for_each(|lines| transpose::<S, E, O>(&part(lines, 0..strip.len)));
        }
    }
}

/// For at most a register's lanes of lines.
#[inline(always)]
unsafe fn transpose_few<S: Isa, E: Storable<Sum = O::Sum>, O: Scalar>(isa: S, strip: &Strip<O>) {
    let (lanes, strip @ &Strip { lines, mut len, mut to, .. }) = (Lanes::<S, O::Sum>::LEN, &Strip { ..*strip });
    let mut from = pointer::<E>(strip.from).cast_const();
    // SAFETY: the caller's terms, for parts of the strip.
    unsafe {
        if lanes >= 8 && lines.max(len) <= lanes / 2 {
            return transpose_square::<S, E, O, false>(isa, strip, [lanes / 2; 2], from, [lines, len], to);
        }
        while len > 0 {
            if lines == lanes && len >= lanes {
                transpose_square::<S, E, O, true>(isa, strip, [lanes; 2], from, [lanes; 2], to);
            } else {
                transpose_square::<S, E, O, false>(isa, strip, [lanes; 2], from, [lines, len.min(lanes)], to);
            }
            (from, len) = (from.wrapping_add(lanes), len.saturating_sub(lanes));
            to = to.wrapping_offset(lanes as isize * strip.to_stride);
        }
    }
}

/// For lines no longer than `longest`, which is known when compiling and fits a register.
#[inline(always)]
unsafe fn transpose_short<S: Isa, E: Storable<Sum = O::Sum>, O: Scalar>(isa: S, strip: &Strip<O>, longest: usize) {
    let (lanes, strip @ &Strip { mut lines, len, mut to, .. }) = (Lanes::<S, O::Sum>::LEN, &Strip { ..*strip });
    let mut from = pointer::<E>(strip.from).cast_const();
    while lines > 0 {
        // SAFETY: the caller's terms, for parts of the strip.
        unsafe {
            if longest == lanes && len == lanes && lines >= lanes {
                transpose_square::<S, E, O, true>(isa, strip, [lanes; 2], from, [lanes; 2], to);
            } else {
                transpose_square::<S, E, O, false>(isa, strip, [lanes, longest], from, [lines.min(lanes), len], to);
            }
        }
        (to, lines) = (to.wrapping_add(lanes), lines.saturating_sub(lanes));
        from = from.wrapping_offset(lanes as isize * strip.stride);
    }
}

/// The most lines and the greatest length are known when compiling. So every loop unrolls, the square stays in registers,
/// and exchanges that only lead past that length are dropped.
#[inline(always)]
unsafe fn transpose_square<S: Isa, E: Storable<Sum = O::Sum>, O: Scalar, const IS_WHOLE: bool>(
    isa: S,
    strip: &Strip<O>,
    [side, longest]: [usize; 2],
    mut from: *const E,
    [lines, len]: [usize; 2],
    mut to: *mut O,
) {
    let &Strip { stride, to_stride, .. } = strip;
    let lanes = Lanes::<S, O::Sum>::LEN;
    let mut square = Lanes::zeros::<MAX_LANES>(isa);
    // SAFETY: only `len` elements of the strip's lines are read, and only their places are written unless it may spill.
    unsafe {
        let mask = (!IS_WHOLE).then_some(Mask::first(isa, len));
        for line in 0..side {
            if line < lines {
                if IS_WHOLE {
                    isa.prefetch_far(from.wrapping_offset(lanes as isize * stride));
                }
                square[line] = Lanes::load_some(isa, mask, from);
                from = from.wrapping_offset(stride).map_addr(opaque);
            }
        }
        transpose_registers(&mut square, side);
        let mask = (lines < lanes && !strip.may_spill).then_some(Mask::first(isa, lines));
        for line in 0..longest {
            if line < len {
                square[line].conj_if(strip.conjugate).store_some(mask, to);
                to = to.wrapping_offset(to_stride).map_addr(opaque);
            }
        }
    }
}

/// Transposes the first `side` lanes of as many registers. It is a power of two that is known when compiling.
#[inline(always)]
pub fn transpose_registers<S: Isa, T: Field>(square: &mut [Lanes<S, T>; MAX_LANES], side: usize) {
    exchange_blocks::<S, _, 8>(square, side);
    exchange_blocks::<S, _, 4>(square, side);
    exchange_blocks::<S, _, 2>(square, side);
    exchange_blocks::<S, _, 1>(square, side);
}

#[inline(always)]
fn exchange_blocks<S: Isa, T: Field, const BLOCK: usize>(square: &mut [Lanes<S, T>; MAX_LANES], side: usize) {
    if const { BLOCK < Lanes::<S, T>::LEN } && BLOCK < side {
        for pair in 0..side / 2 {
            let line = pair / BLOCK * 2 * BLOCK + pair % BLOCK;
            [square[line], square[line + BLOCK]] = square[line].exchange(BLOCK, square[line + BLOCK]);
        }
    }
}
