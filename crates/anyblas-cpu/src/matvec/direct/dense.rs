//! The dot products of columns that fill at most half a register and have no gaps between them, so that one load takes
//! several. Each function is unsafe on the terms of its job.

use super::Job;
use super::output::Output;
use crate::host::pointer;
use crate::panel::WIDEST;
use crate::simd::{Isa, LINE, Lanes, Mask, Parts, Product, first_bits, inlined, opaque, vectorize};
use anyblas_core::Field;

/// Finds whole registers of outputs from the first, and says how many.
#[inline(never)]
pub unsafe fn run<S: Isa, T: Field>(isa: S, job: &Job) -> usize {
    // SAFETY: the job's terms.
    vectorize!(isa, unsafe {
        match job.columns {
            2 if const { Lanes::<S, T>::LEN >= 4 } => by_rows::<S, T, 2>(isa, job),
            3 if const { Lanes::<S, T>::LEN >= 8 } => by_rows::<S, T, 3>(isa, job),
            4 if const { Lanes::<S, T>::LEN >= 8 } => by_rows::<S, T, 4>(isa, job),
            5.. if const { Lanes::<S, T>::LEN == 2 * WIDEST } => by_halves::<S, T>(isa, job),
            _ => 0,
        }
    })
}

/// Picks each row out of the `ROWS` registers that the columns fill.
#[inline(always)]
unsafe fn by_rows<S: Isa, T: Field, const ROWS: usize>(isa: S, job: &Job) -> usize {
    let (lanes, conjugate, mut x) = (Lanes::<S, T>::LEN, job.conjugate, [Parts::of(Lanes::zero(isa)); ROWS]);
    // SAFETY: the job's terms.
    unsafe {
        for row in 0..ROWS {
            x[row] = Parts::splat(isa, *pointer::<T>(job.x).add(row));
        }
        let dots = inlined!(|top: *mut T| {
            let (mut registers, mut sum) = ([Lanes::zero(isa); ROWS], Product::zero(isa));
            for register in 0..ROWS {
                registers[register] = Lanes::load(isa, top.add(register * lanes));
                registers[register].pin();
            }
            for row in 0..ROWS {
                sum.accumulate(Lanes::every_nth(&registers, row), x[row]);
            }
            sum.value(isa, conjugate)
        });
        walk(isa, job, job.outputs.len() / lanes, dots)
    }
}

/// Gives each column half of a register. Its load runs on into the next column, so the last is left out.
#[inline(always)]
unsafe fn by_halves<S: Isa, T: Field>(isa: S, job: &Job) -> usize {
    let (rows, both) = (job.columns, inlined!(|low: Lanes<S, T>, high| low.exchange(WIDEST, high)[0]));
    let column = Mask::<S, T>::first(isa, rows);
    let columns = Mask::of_words(isa, first_bits(rows) * (1 << WIDEST | 1));
    // SAFETY: the job's terms, and no load passes the last column.
    unsafe {
        let x = Lanes::load_masked(isa, column, pointer::<T>(job.x));
        let x = Parts::of(both(x, x));
        let dots = inlined!(|mut top: *mut T| {
            let mut dots = [Product::zero(isa); WIDEST];
            for dot in &mut dots {
                let [low, high] =
                    [Lanes::load_few(isa, top, WIDEST), Lanes::load_few(isa, top.add(WIDEST * rows), WIDEST)];
                dot.accumulate(both(low, high).keep(columns), x);
                top = top.add(rows).map_addr(opaque);
            }
            Product::interleave(isa, &dots, WIDEST, WIDEST, false)
        });
        walk(isa, job, job.outputs.len().saturating_sub(1) / Lanes::<S, T>::LEN, dots)
    }
}

/// Writes so many registers of outputs. `dots` finds one from the top of its first column.
#[inline(always)]
unsafe fn walk<S: Isa, T: Field>(isa: S, job: &Job, registers: usize, dots: impl Fn(*mut T) -> Lanes<S, T>) -> usize {
    let (output, lanes, &Job { columns: rows, ahead, .. }) = (Output::<S, T>::of(isa, job), Lanes::<S, T>::LEN, job);
    let (mut first, mut top) = (job.outputs.start, pointer::<T>(job.a).wrapping_add(job.outputs.start * rows));
    for _ in 0..registers {
        for line in (0..if ahead == 0 { 0 } else { (rows * S::BYTES).div_ceil(LINE) }).map(opaque) {
            isa.prefetch(top.wrapping_byte_offset(ahead).wrapping_byte_add(line * LINE));
        }
        // SAFETY: the job's terms.
        unsafe { output.store(first, None, [dots(top)]) };
        (first, top) = (opaque(first + lanes), top.wrapping_add(lanes * rows));
    }
    registers
}
