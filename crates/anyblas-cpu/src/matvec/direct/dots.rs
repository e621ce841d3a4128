//! Whole registers of the dot products of a general matrix's stored columns. Each function is unsafe on the terms of its
//! job, finds outputs from the first on, and says how many.

use super::Job;
use super::output::Output;
use crate::host::pointer;
use crate::panel::WIDEST;
use crate::simd::{
    Isa, LINE, Lanes, MAX_LANES, Mask, Parts, Product, first_bits, inlined, opaque, unrolled, vectorize,
};
use crate::strided::Strided;
use anyblas_core::{Field, Scalar};

/// The most rows that are quicker to gather element by element than to load by columns.
const GATHERED: usize = 3;
/// The independent sums that keep the multiply-add units busy.
const SUMS: usize = 8;

#[inline(never)]
pub unsafe fn run<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, job: &Job) -> usize {
    // SAFETY: the job's terms.
    vectorize!(isa, unsafe {
        let is_dense = !E::TYPE.is_half() && job.step == job.columns as isize;
        match job.columns {
            2 if const { Lanes::<S, T>::LEN >= 4 } && is_dense => by_dense_rows::<S, T, 2>(isa, job),
            3 if const { Lanes::<S, T>::LEN >= 8 } && is_dense => by_dense_rows::<S, T, 3>(isa, job),
            4 if const { Lanes::<S, T>::LEN >= 8 } && is_dense => by_dense_rows::<S, T, 4>(isa, job),
            5..=WIDEST if const { Lanes::<S, T>::LEN == 2 * WIDEST } && is_dense => by_halves::<S, T>(isa, job),
            ..=GATHERED if const { Lanes::<S, T>::LEN >= 8 } => by_rows::<S, T, E>(isa, job),
            _ if const { Lanes::<S, T>::LEN * Product::<S, T>::REGISTERS < SUMS } => by_columns::<S, T, E, 2>(isa, job),
            _ => by_columns::<S, T, E, 1>(isa, job),
        }
    })
}

/// Goes down the columns of `N` registers of outputs together.
#[inline(always)]
unsafe fn by_columns<S: Isa, T: Field, E: Scalar<Sum = T>, const N: usize>(isa: S, job: &Job) -> usize {
    let (lanes, &Job { columns: rows, step, ahead, conjugate, .. }) = (Lanes::<S, T>::LEN, job);
    let (x, whole) = (pointer::<E>(job.x), (rows - 1) / lanes * lanes);
    let last = Mask::first(isa, rows - whole);
    // SAFETY: the job's terms, and the mask picks only elements that exist.
    let dots = inlined!(|top: *mut E| unsafe {
        let (mut dots, mut totals, mut row) = ([Product::zeros::<MAX_LANES>(isa); N], Lanes::zeros::<N>(isa), 0);
        let mut add = inlined!(|row: usize, mask: Option<Mask<S, T>>| {
            let (x, mut place) = (Parts::of(Lanes::load_some(isa, mask, x.add(row))), top.add(row));
            if ahead != 0 {
                prefetch(isa, place.wrapping_byte_offset(ahead), step * size_of::<E>() as isize, N * lanes);
            }
            for register in 0..N {
                unrolled::<S, T>(inlined!(|column: usize| {
                    dots[register][column].accumulate(Lanes::load_some(isa, mask, place), x);
                    place = place.wrapping_offset(step).map_addr(opaque);
                    true
                }));
            }
        });
        while row < whole {
            add(row, None);
            row = opaque(row + lanes);
        }
        add(row, Some(last));
        for register in 0..N {
            totals[register] = Product::interleave(isa, &dots[register], lanes, lanes, conjugate);
        }
        totals
    });
    // SAFETY: the job's terms.
    unsafe { walk(isa, job, job.outputs.len(), dots) }
}

/// Gathers each row.
#[inline(always)]
unsafe fn by_rows<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, job: &Job) -> usize {
    let (&Job { columns: rows, step, ahead, conjugate, .. }, x) = (job, Strided::<E>::array(pointer(job.x)));
    // SAFETY: the job's terms.
    unsafe {
        let dots = inlined!(|top: *mut E| {
            let mut sum = Product::zero(isa);
            if ahead != 0 {
                prefetch(isa, top.wrapping_byte_offset(ahead), step * size_of::<E>() as isize, Lanes::<S, T>::LEN);
            }
            for row in (0..rows).map(opaque) {
                sum.accumulate(Lanes::gather(isa, top.add(row), step), Parts::splat(isa, x.get(isa, row)));
            }
            [sum.value(isa, conjugate)]
        });
        walk(isa, job, job.outputs.len(), dots)
    }
}

/// For columns with no gaps between them: picks each row out of the `ROWS` registers that they fill.
#[inline(always)]
unsafe fn by_dense_rows<S: Isa, T: Field, const ROWS: usize>(isa: S, job: &Job) -> usize {
    let (&Job { ahead, conjugate, .. }, mut x) = (job, [Parts::of(Lanes::zero(isa)); ROWS]);
    // SAFETY: the job's terms.
    unsafe {
        for row in 0..ROWS {
            x[row] = Parts::splat(isa, *pointer::<T>(job.x).add(row));
        }
        let dots = inlined!(|top: *mut T| {
            let (mut registers, mut sum) = (Lanes::zeros::<ROWS>(isa), Product::zero(isa));
            if ahead != 0 {
                prefetch(isa, top.wrapping_byte_offset(ahead), LINE as isize, (ROWS * S::BYTES).div_ceil(LINE));
            }
            for register in 0..ROWS {
                registers[register] = Lanes::load(isa, top.add(register * Lanes::<S, T>::LEN));
                registers[register].pin();
            }
            for row in 0..ROWS {
                sum.accumulate(Lanes::every_nth(&registers, row), x[row]);
            }
            [sum.value(isa, conjugate)]
        });
        walk(isa, job, job.outputs.len(), dots)
    }
}

/// For columns with no gaps between them: gives each half of a register. Its load runs on into the next column, so the
/// last is left out.
#[inline(always)]
unsafe fn by_halves<S: Isa, T: Field>(isa: S, job: &Job) -> usize {
    let (&Job { columns: rows, ahead, .. }, both) =
        (job, inlined!(|low: Lanes<S, T>, high| low.exchange(WIDEST, high)[0]));
    let columns = Mask::of_words(isa, first_bits(rows) * (1 << WIDEST | 1));
    // SAFETY: the job's terms, and no load passes the last column.
    unsafe {
        let x = Lanes::load_masked(isa, Mask::first(isa, rows), pointer::<T>(job.x));
        let (x, half) = (Parts::of(both(x, x)), inlined!(|column: *mut T| Lanes::load_few(isa, column, WIDEST)));
        let dots = inlined!(|mut top: *mut T| {
            let mut dots = Product::zeros::<WIDEST>(isa);
            if ahead != 0 {
                prefetch(isa, top.wrapping_byte_offset(ahead), LINE as isize, rows);
            }
            for dot in &mut dots {
                dot.accumulate(both(half(top), half(top.add(WIDEST * rows))).keep(columns), x);
                top = top.add(rows).map_addr(opaque);
            }
            [Product::interleave(isa, &dots, WIDEST, WIDEST, false)]
        });
        walk(isa, job, job.outputs.len().saturating_sub(1), dots)
    }
}

/// Starts to fetch lines that lie so many bytes apart.
#[inline(always)]
fn prefetch<S: Isa, E>(isa: S, mut line: *mut E, spacing: isize, count: usize) {
    for _ in 0..count {
        isa.prefetch(line);
        line = line.wrapping_byte_offset(spacing).map_addr(opaque);
    }
}

/// Writes at most so many outputs, `N` registers at a time. `dots` finds those from the top of their first column.
#[inline(always)]
unsafe fn walk<S: Isa, T: Field, E: Scalar<Sum = T>, const N: usize>(
    isa: S,
    job: &Job,
    most: usize,
    dots: impl Fn(*mut E) -> [Lanes<S, T>; N],
) -> usize {
    let (output, width, step, start) =
        (Output::<S, E>::of(isa, job), N * Lanes::<S, T>::LEN, job.step, job.outputs.start);
    let (len, mut first) = (most / width * width, start);
    while first < start + len {
        // SAFETY: the job's terms.
        unsafe { output.store(first, None, dots(pointer::<E>(job.a).offset(first as isize * step))) };
        first = opaque(first + width);
    }
    len
}
