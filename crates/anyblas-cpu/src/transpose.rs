//! Transposition in registers, a square at a time.

use crate::host::pointer;
use crate::loops::flag;
use crate::simd::{Isa, Lanes, MAX_LANES, Mask, inlined, opaque, vectorize};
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

impl<T> Strip<T> {
    /// A run of some of the lines, whose elements are of type `E`.
    #[inline(always)]
    fn part<E>(&self, lines: Range<usize>, run: Range<usize>) -> Self {
        let from = pointer::<E>(self.from).wrapping_offset(lines.start as isize * self.stride).wrapping_add(run.start);
        let to = self.to.wrapping_offset(run.start as isize * self.to_stride).wrapping_add(lines.start);
        let (from, conjugate, may_spill) =
            (from.expose_provenance() as u64, flag(&self.conjugate), flag(&self.may_spill));
        Self { from, lines: lines.end - lines.start, len: run.end - run.start, conjugate, to, may_spill, ..*self }
    }
}

/// The longest lines that are woven. The shuffles grow with the square of the length.
const WOVEN: usize = 4;

/// Whether [`transpose_or_weave`] takes lines of this length and stride a whole register at a time, on either side.
#[inline(always)]
pub fn weaves(lanes: usize, len: usize, stride: isize) -> bool {
    stride == len as isize && (2..=WOVEN.min(lanes / 2)).contains(&len)
}

/// Like [`transpose`], for one type, and quicker where short lines have no gaps between them.
pub unsafe fn transpose_or_weave<S: Isa, T: Field>(strip: &Strip<T>) {
    let (&Strip { lines, len, stride, to_stride, .. }, lanes) = (strip, Lanes::<S, T>::LEN);
    // SAFETY: the caller's terms, for parts of the strip.
    unsafe {
        let isa = S::assume();
        let rest = if lines >= lanes && weaves(lanes, len, stride) {
            vectorize!(isa, weave::<S, T, false>(isa, strip, len, lines));
            strip.part::<T>(lines / lanes * lanes..lines, 0..len)
        } else if len >= lanes && weaves(lanes, lines, to_stride) {
            vectorize!(isa, weave::<S, T, true>(isa, strip, lines, len));
            strip.part::<T>(0..lines, len / lanes * lanes..len)
        } else {
            return transpose::<S, T, T>(strip);
        };
        if rest.lines > 0 && rest.len > 0 {
            transpose::<S, T, T>(&rest);
        }
    }
}

/// Takes the whole registers of a strip's long side. The short lines are the output's if it `JOINS`, or else the input's.
#[inline(always)]
unsafe fn weave<S: Isa, T: Field, const JOINS: bool>(isa: S, strip: &Strip<T>, short: usize, long: usize) {
    // SAFETY: the caller's terms.
    unsafe {
        match short {
            2 if const { Lanes::<S, T>::LEN >= 4 } => weave_registers::<S, T, JOINS, 2>(isa, strip, long),
            3 if const { Lanes::<S, T>::LEN >= 8 } => weave_registers::<S, T, JOINS, 3>(isa, strip, long),
            _ if const { Lanes::<S, T>::LEN >= 8 } => weave_registers::<S, T, JOINS, WOVEN>(isa, strip, long),
            _ => unreachable!("no such lines are woven"),
        }
    }
}

#[inline(always)]
unsafe fn weave_registers<S: Isa, T: Field, const JOINS: bool, const N: usize>(isa: S, strip: &Strip<T>, long: usize) {
    let (&Strip { from, stride, to, to_stride, .. }, lanes) = (strip, Lanes::<S, T>::LEN);
    let conjugate = flag(&strip.conjugate);
    let place = inlined!(|is_short: bool, stride: isize, first: usize, register: usize| match is_short {
        true => (first * N + register * lanes) as isize,
        false => first as isize + register as isize * stride,
    });
    let (mut registers, mut first) = (Lanes::zeros::<N>(isa), 0);
    while first + lanes <= long {
        // SAFETY: these registers lie within the strip and its places.
        unsafe {
            for i in 0..N {
                registers[i] = Lanes::load(isa, pointer::<T>(from).offset(place(!JOINS, stride, first, i)));
                registers[i].pin();
            }
            for i in 0..N {
                let woven = if JOINS { Lanes::in_turns(&registers, i) } else { Lanes::every_nth(&registers, i) };
                woven.conj_if(conjugate).store(to.offset(place(JOINS, to_stride, first, i)));
            }
        }
        first = opaque(first + lanes);
    }
}

/// Reads elements of type `E` and writes them as `O`. The machine must run the instruction set.
pub unsafe fn transpose<S: Isa, E: Storable<Sum = O::Sum>, O: Scalar>(strip: &Strip<O>) {
    // SAFETY: the caller's promise that the strip may be read and its places written, for parts of the strip.
    unsafe {
        let isa = S::assume();
        let (&Strip { lines, len, .. }, lanes) = (strip, Lanes::<S, O::Sum>::LEN);
        // The inner loop runs along the longer side, so that it reads or writes a few long streams.
        if lines <= lanes.max(len) {
            vectorize!(
                isa,
                for lines in chunks(0..strip.lines, Lanes::<S, O::Sum>::LEN) {
                    transpose_few::<S, E, O>(isa, &strip.part::<E>(lines, 0..strip.len));
                }
            );
        } else if lanes >= 8 && len <= lanes / 2 {
            vectorize!(
                isa,
                transpose_short::<S, E, O>(
                    isa,
                    &strip.part::<E>(0..strip.lines, 0..strip.len),
                    Lanes::<S, O::Sum>::LEN / 2
                )
            );
        } else {
            vectorize!(
                isa,
                for run in chunks(0..strip.len, Lanes::<S, O::Sum>::LEN) {
                    transpose_short::<S, E, O>(isa, &strip.part::<E>(0..strip.lines, run), Lanes::<S, O::Sum>::LEN);
                }
            );
        }
    }
}

/// For at most a register's lanes of lines.
#[inline(always)]
unsafe fn transpose_few<S: Isa, E: Storable<Sum = O::Sum>, O: Scalar>(isa: S, strip: &Strip<O>) {
    let (lanes, &Strip { lines, mut len, mut to, .. }) = (Lanes::<S, O::Sum>::LEN, strip);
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
    let (lanes, &Strip { mut lines, len, mut to, .. }) = (Lanes::<S, O::Sum>::LEN, strip);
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
        let is_cut = lines < lanes && !strip.may_spill;
        for line in 0..longest {
            if line < len {
                let values = square[line].conj_if(strip.conjugate);
                if is_cut {
                    Lanes::store_first([values], lines, inlined!(|_| to))
                } else {
                    values.store(to)
                }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::with_isa;
    use crate::{Cpu, InstructionSet};
    use anyblas_core::{c32, c64};

    fn check_lines_with_no_gaps<S: Isa, T: Field>(_: S) {
        let shapes = (1..=WOVEN + 1).flat_map(|short| (1..40).flat_map(move |long| [[short, long], [long, short]]));
        for [lines, len] in shapes {
            let from: Vec<T> = (0..lines * len).map(|i| T::from_c64(c64::new(i as f64 + 1.0, 2.0))).collect();
            let (mut to, conjugate) = (vec![T::zero(); lines * len + MAX_LANES], (lines + len) % 2 == 0);
            let (address, stride, to_stride) = (from.as_ptr().expose_provenance() as u64, len as isize, lines as isize);
            let strip = Strip {
                from: address,
                lines,
                len,
                stride,
                conjugate,
                to: to.as_mut_ptr(),
                to_stride,
                may_spill: false,
            };
            // SAFETY: both arrays hold the strip.
            unsafe { transpose_or_weave::<S, T>(&strip) };
            let expected =
                (0..to.len()).map(|i| if i < from.len() { from[i % lines * len + i / lines] } else { T::zero() });
            assert_eq!(
                to,
                expected.map(|x| if conjugate { x.conj() } else { x }).collect::<Vec<_>>(),
                "{lines} x {len}"
            );
        }
    }

    #[test]
    fn short_lines_with_no_gaps_are_transposed_both_ways() {
        for set in InstructionSet::available() {
            with_isa!(Cpu::default().with_instruction_set(set), isa => {
                check_lines_with_no_gaps::<_, f32>(isa);
                check_lines_with_no_gaps::<_, f64>(isa);
                check_lines_with_no_gaps::<_, c32>(isa);
                check_lines_with_no_gaps::<_, c64>(isa);
            });
        }
    }
}
