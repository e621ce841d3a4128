//! Copies a block of an operand into panels, widening, conjugating and transposing on the way.

use super::{MAX_LANES, Square, transpose};
use crate::host::pointer;
use crate::level3::{has_dense_columns, runs, within};
use crate::simd::{Isa, Lanes, Prefix};
use anyblas_core::{Address, Field, Layout, Scalar};
use std::ops::Range;

/// Element (i, j) goes to `to[i / width · panel_stride + j · width + i % width]`.
///
/// Only whole registers are stored, because masked stores are slow on some processors. What spills over the end of a
/// column is overwritten by the next, and a panel needs one register of room after its last.
pub struct Copying<T> {
    pub from: Address,
    /// Elements outside its diagonals, which may be any, are taken as zeros. Its fill and unit diagonal are ignored.
    pub layout: Layout,
    pub to: *mut T,
    pub width: usize,
    pub panel_stride: usize,
    /// Adds to what is there. There is only one panel then, so only zeros spill.
    pub add: bool,
}

/// Dense columns are read this many at a time: as many streams as the processor follows well.
const STREAMS: usize = 8;

pub unsafe fn copy<S: Isa, E: Scalar>(job: &Copying<E::Sum>) {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        isa.run(
            #[inline(always)]
            move || {
                let signs = Lanes::signs(isa, false, job.layout.conjugate);
                let copier = Copier::<S, E> { isa, from: pointer(job.from), signs, add: job.add };
                if has_dense_columns(&job.layout) {
                    copier.copy_columns(job);
                } else if has_dense_columns(&job.layout.transpose()) {
                    copier.transpose_rows(job);
                } else {
                    gather::<E>(job);
                }
            },
        );
    }
}

#[derive(Clone, Copy)]
struct Copier<S: Isa, E: Scalar> {
    isa: S,
    from: *const E,
    signs: Lanes<S, E::Sum>,
    add: bool,
}

impl<S: Isa, E: Scalar> Copier<S, E> {
    const LANES: usize = Lanes::<S, E::Sum>::LEN;

    #[inline(always)]
    unsafe fn copy_columns(self, job: &Copying<E::Sum>) {
        let &Copying { layout, width, panel_stride, .. } = job;
        let (isa, stride) = (self.isa, layout.column_stride);
        for columns in runs(0..layout.columns, STREAMS) {
            let whole = layout.stored_rows(columns.end - 1).start..layout.stored_rows(columns.start).end;
            for (panel, rows) in runs(0..layout.rows, width).enumerate() {
                for part in (0..rows.len().div_ceil(Self::LANES)).rev() {
                    let i = rows.start + part * Self::LANES;
                    let from = |j: usize| self.from.wrapping_offset(i as isize + j as isize * stride);
                    let to = |j: usize| job.to.wrapping_add(panel * panel_stride + part * Self::LANES + j * width);
                    // SAFETY: only stored elements are read, and the panels have room for what spills.
                    unsafe {
                        if whole.start <= i && i + Self::LANES <= whole.end {
                            for j in columns.clone() {
                                isa.prefetch_far(from(j + STREAMS));
                                self.put(Lanes::load(isa, from(j)), to(j));
                            }
                        } else {
                            for j in columns.clone() {
                                self.put(self.load_stored(from(j), i, layout.stored_rows(j)), to(j));
                            }
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn transpose_rows(self, job: &Copying<E::Sum>) {
        let &Copying { width, panel_stride, .. } = job;
        // Each row of the block is a column of this.
        let lines = job.layout.transpose();
        let (isa, stride) = (self.isa, lines.column_stride);
        for (panel, rows) in runs(0..lines.columns, width).enumerate() {
            for part in (0..rows.len().div_ceil(Self::LANES)).rev() {
                let i = rows.start + part * Self::LANES;
                let count = Self::LANES.min(rows.end - i);
                let whole = lines.stored_rows(i + count - 1).start..lines.stored_rows(i).end;
                for columns in runs(0..lines.rows, Self::LANES) {
                    let j = columns.start;
                    let from = |line: usize| self.from.wrapping_offset((i + line) as isize * stride + j as isize);
                    let to = job.to.wrapping_add(panel * panel_stride + part * Self::LANES + j * width);
                    let mut square: Square<S, E::Sum> = [Lanes::zero(isa); MAX_LANES];
                    // SAFETY: only stored elements are read, and the panels have room for what spills.
                    unsafe {
                        if whole.start <= j && j + Self::LANES <= whole.end && count == Self::LANES {
                            for (line, register) in square[..Self::LANES].iter_mut().enumerate() {
                                isa.prefetch_far(from(line + Self::LANES));
                                *register = Lanes::load(isa, from(line));
                            }
                        } else if whole.start <= j && columns.end <= whole.end {
                            let prefix = Prefix::new(isa, columns.len());
                            for (line, register) in square[..Self::LANES].iter_mut().enumerate() {
                                if line == count {
                                    break;
                                }
                                *register = Lanes::load_prefix(isa, prefix, from(line));
                            }
                        } else {
                            // Indexing at run time pins an array to memory, so this is not done in `square` itself.
                            let mut edge = square;
                            for (line, register) in edge[..count].iter_mut().enumerate() {
                                *register = self.load_stored(from(line), j, lines.stored_rows(i + line));
                            }
                            square = edge;
                        }
                        transpose(&mut square);
                        for (line, &register) in square[..Self::LANES].iter().enumerate() {
                            if line == columns.len() { break; }
self.put(register, to.add(line * width));
                        }
                    }
                }
            }
        }
    }

    /// The register at position `first` of a line, with zeros outside the `stored` positions.
    #[inline(always)]
    unsafe fn load_stored(self, from: *const E, first: usize, stored: Range<usize>) -> Lanes<S, E::Sum> {
        let Range { start, end } = within(&stored, &(first..first + Self::LANES));
        // SAFETY: the caller's terms.
        unsafe { Lanes::load_prefix(self.isa, Prefix::between(self.isa, start - first..end - first), from) }
    }

    #[inline(always)]
    unsafe fn put(self, mut register: Lanes<S, E::Sum>, to: *mut E::Sum) {
        if const { E::TYPE.is_complex() } {
            register = register.flip_signs(self.signs);
        }
        // SAFETY: the caller's terms.
        unsafe { if self.add { register + Lanes::load(self.isa, to) } else { register }.store(to) }
    }
}

#[inline(never)]
unsafe fn gather<E: Scalar>(job: &Copying<E::Sum>) {
    let &Copying { layout, width, panel_stride, add, .. } = job;
    let zero = bytemuck::Zeroable::zeroed();
    for (panel, rows) in runs(0..layout.rows, width).enumerate() {
        for j in 0..layout.columns {
            let stored = layout.stored_rows(j);
            for i in rows.clone() {
                let from = pointer::<E>(job.from)
                    .wrapping_offset(i as isize * layout.row_stride + j as isize * layout.column_stride);
                // SAFETY: only stored elements are read, and only their places in the panels are written.
                unsafe {
                    let value = if stored.contains(&i) { from.read().widen() } else { zero };
                    let value = if layout.conjugate { value.conj() } else { value };
                    let to = job.to.add(panel * panel_stride + j * width + i - rows.start);
                    *to = if add { *to + value } else { value };
                }
            }
        }
    }
}
