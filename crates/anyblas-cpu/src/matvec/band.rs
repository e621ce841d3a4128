//! `matvec` for narrow bands, whose columns are too short to fill registers.

use super::direct;
use crate::host::pointer;
use crate::simd::{Isa, Lanes, Mask, Parts, Product, inlined, vectorize, with_isa};
use crate::strided::Strided;
use crate::workspace::with_scratch;
use crate::{Cpu, map, split, team};
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Field, Result, Scalar, Source, Vector, with_scalar};
use std::ops::Range;

/// The most diagonals, mirror images included, that are quicker to gather element by element than to mask.
const DIAGONALS: usize = 9;
/// The most diagonals that are quicker with every load masked than in panels, which mask only the edges.
const NARROW: usize = 20;

pub fn is_narrow(job: &Matvec) -> bool {
    let (lowest, highest) = job.a.layout.diagonals();
    job.a.layout.is_linear() && ((highest - lowest) as usize) < NARROW
}

/// Shares out the outputs, on the terms of the job.
pub unsafe fn run(cpu: Cpu, job: &Matvec) -> Result<Strategy> {
    let ((lowest, highest), len, size) = (job.a.layout.diagonals(), job.y.len, job.y.scalar.size());
    let reach = (highest - lowest) as usize;
    let parts = split::parts(cpu, len * (reach + 3) * size);
    // SAFETY: the job's terms, and the parts write different outputs.
    unsafe {
        if parts == 1 {
            run_part(cpu, job, 0..len);
            return Ok("narrow band");
        }
        // In place, the outputs that read another part's elements are found before any is written, and written last.
        let held = if job.x.address == job.y.address { reach } else { 0 };
        let cut = |part: usize| {
            let Range { start, end } = team::share(len, split::GRAIN, parts, part);
            if lowest < 0 { (start..start + held, start + held..end) } else { (end - held..end, start..end - held) }
        };
        with_scratch(parts * held * size, |scratch: *mut u8| {
            let array = Vector { address: scratch.expose_provenance() as u64, stride: 1, ..job.y };
            let hold = |part: usize| array.block(part * held..(part + 1) * held);
            let holders = 0..if held > 0 { parts } else { 0 };
            for (part, outputs) in holders.clone().map(|part| (part, cut(part).0)) {
                let y = Vector { address: hold(part).address.wrapping_sub((outputs.start * size) as u64), ..array };
                direct::run(cpu, &Matvec { y, ..*job }, &outputs);
            }
            team::run(parts, parts, |part| run_part(cpu, job, cut(part).1));
            holders.for_each(|part| _ = map::copy(cpu, hold(part), job.y.block(cut(part).0)));
            "threaded narrow band"
        })
    }
}

/// Goes by diagonals through the rows that have them all, if they are few.
unsafe fn run_part(cpu: Cpu, job: &Matvec, outputs: Range<usize>) {
    let (lowest, highest) = job.a.layout.diagonals();
    let start = lowest.unsigned_abs().clamp(outputs.start, outputs.end);
    let whole_rows = job.x.len.saturating_sub(highest as usize).clamp(start, outputs.end) - start;
    let inner = start..start + whole_rows / split::GRAIN * split::GRAIN;
    // SAFETY: the job's terms.
    unsafe {
        if (highest - lowest) as usize >= DIAGONALS || inner.is_empty() {
            return direct::run(cpu, job, &outputs);
        }
        let (head, tail) = (outputs.start..inner.start, inner.end..outputs.end);
        let (before, after) = if super::runs_backwards(job) { (tail, head) } else { (head, tail) };
        direct::run(cpu, job, &before);
        with_isa!(cpu, isa => with_scalar!(job.y.scalar, E => by_diagonals::<_, _, E>(isa, job, &inner)));
        direct::run(cpu, job, &after);
    }
}

/// For whole registers of rows that have every diagonal.
#[inline(always)]
unsafe fn by_diagonals<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, job: &Matvec, outputs: &Range<usize>) {
    let (layout, row) = (&job.a.layout, outputs.start);
    let ((lowest, highest), stride) = (layout.diagonals(), layout.row_stride + layout.column_stride);
    // For each diagonal: how far x is ahead of y, its elements by row, and whether only their real parts count.
    let (mut diagonals, mut count) = ([(0, Strided::<E>::array(std::ptr::null_mut()), false); DIAGONALS], 0);
    for ahead in lowest..=highest {
        if let Source::Memory { offset, conjugate, real } = layout.source(row, row.wrapping_add_signed(ahead)) {
            let start = pointer::<E>(job.a.address).wrapping_offset(offset - row as isize * stride);
            (diagonals[count], count) = ((ahead, Strided { start, stride, conjugate }, real), count + 1);
        }
    }
    let diagonals = &diagonals[..count];
    // SAFETY: the job's terms.
    vectorize!(isa, unsafe {
        direct::each_register::<S, T, E>(
            isa,
            job,
            outputs,
            inlined!(|x: Strided<E>, first: usize, _| {
                let mut sum = Product::zero(isa);
                for &(ahead, diagonal, real) in diagonals {
                    let (a, first) = (Lanes::gather(isa, diagonal.at(first), stride), first.wrapping_add_signed(ahead));
                    let x = if x.stride == 1 {
                        Lanes::load(isa, x.start.add(first))
                    } else {
                        Lanes::gather(isa, x.at(first), x.stride)
                    };
                    if T::TYPE.is_complex() && real {
                        sum.accumulate(a.keep(Mask::real_parts(isa)), Parts::of(x).keep(Mask::real_parts(isa)));
                    } else {
                        sum.accumulate(a.conj_if(diagonal.conjugate), Parts::of(x));
                    }
                }
                sum.value(isa, false)
            }),
        )
    })
}
