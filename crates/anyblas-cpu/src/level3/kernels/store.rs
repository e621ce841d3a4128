//! Writes sums from workspace to a C that a tile cannot write: one that is narrower, triangular or not dense.

use super::{MAX_LANES, Square, transpose};
use crate::host::{pointer, scale};
use crate::level3::{has_dense_columns, is_plain, runs, within};
use crate::simd::{Isa, Lanes, Multiplier, Prefix};
use anyblas_core::{Field, Fill, Matrix, Scalar};
use num_traits::Zero;
use std::ops::Range;

/// C = sums + βC, on the stored elements of a block of C. A Hermitian diagonal is left real.
pub struct Storing<'a, T> {
    /// The block's sums, in dense columns `stride` apart. Without them C is only scaled.
    pub sums: Option<*const T>,
    pub stride: usize,
    pub beta: T,
    pub c: &'a Matrix,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

pub unsafe fn store<S: Isa, E: Scalar>(job: &Storing<E::Sum>) {
    let layout = &job.c.layout;
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        isa.run(
            #[inline(always)]
            move || match job.sums {
                _ if has_dense_columns(layout) => store_columns::<S, E>(isa, job),
                Some(sums) if layout.column_stride == 1 && is_plain(layout) => store_rows::<S, E>(isa, job, sums),
                _ => scatter::<E>(job),
            },
        );
        if const { E::TYPE.is_complex() } && layout.fill == Fill::ConjugateMirror {
            for index in within(&job.rows, &job.columns) {
                *pointer::<E::Real>(job.c.at(index, index)).add(1) = Zero::zero();
            }
        }
    }
}

#[inline(always)]
unsafe fn store_columns<S: Isa, E: Scalar>(isa: S, job: &Storing<E::Sum>) {
    let layout = &job.c.layout;
    for j in job.columns.clone() {
        let column = pointer::<E>(job.c.address).wrapping_offset(j as isize * layout.column_stride);
        for rows in runs(within(&layout.stored_rows(j), &job.rows), Lanes::<S, E::Sum>::LEN) {
            // SAFETY: these rows are stored, and are in the block.
            unsafe {
                let sums = match job.sums {
                    Some(sums) => Some(load(isa, rows.len(), sums.add(job.position(rows.start, j)))),
                    None => None,
                };
                update(isa, rows.len(), sums, job.beta, column.wrapping_add(rows.start));
            }
        }
    }
}

#[inline(always)]
unsafe fn store_rows<S: Isa, E: Scalar>(isa: S, job: &Storing<E::Sum>, sums: *const E::Sum) {
    let (lanes, stride) = (Lanes::<S, E::Sum>::LEN, job.c.layout.row_stride);
    for rows in runs(job.rows.clone(), lanes) {
        for columns in runs(job.columns.clone(), lanes) {
            let corner =
                pointer::<E>(job.c.address).wrapping_offset(rows.start as isize * stride + columns.start as isize);
            let prefix = Prefix::new(isa, rows.len());
            let mut square: Square<S, E::Sum> = [Lanes::zero(isa); MAX_LANES];
            // SAFETY: these rows and columns are in the block.
            unsafe {
                let first = sums.add(job.position(rows.start, columns.start));
                for (line, register) in square[..lanes].iter_mut().enumerate() {
                    if line < columns.len() {
                        *register = Lanes::load_prefix(isa, prefix, first.add(line * job.stride));
                    }
                }
                transpose(&mut square);
                let lines = square;
                for (line, &register) in lines[..rows.len()].iter().enumerate() {
                    update(isa, columns.len(), Some(register), job.beta, corner.offset(line as isize * stride));
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn load<S: Isa, E: Scalar>(isa: S, len: usize, from: *const E) -> Lanes<S, E::Sum> {
    // SAFETY: the caller's terms cover `len` elements.
    unsafe {
        if len == Lanes::<S, E::Sum>::LEN {
            Lanes::load(isa, from)
        } else {
            Lanes::load_prefix(isa, Prefix::new(isa, len), from)
        }
    }
}

/// `to = sums + β·to` on `len` elements.
#[inline(always)]
unsafe fn update<S: Isa, E: Scalar>(isa: S, len: usize, sums: Option<Lanes<S, E::Sum>>, beta: E::Sum, to: *mut E) {
    // SAFETY: the caller's terms cover `len` elements.
    unsafe {
        let new = match sums {
            _ if beta.is_zero() => sums.unwrap_or(Lanes::zero(isa)),
            Some(sums) => Multiplier::factor(isa, beta).mul_add(load(isa, len, to), sums),
            None => Multiplier::factor(isa, beta).mul(load(isa, len, to)),
        };
        if len == Lanes::<S, E::Sum>::LEN { new.store(to) } else { new.store_prefix(Prefix::new(isa, len), to) }
    }
}

#[inline(never)]
unsafe fn scatter<E: Scalar>(job: &Storing<E::Sum>) {
    for j in job.columns.clone() {
        for i in within(&job.c.layout.stored_rows(j), &job.rows) {
            let to = pointer::<E>(job.c.at(i, j));
            // SAFETY: the element is stored, and is in the block.
            unsafe {
                let sum = job.sums.map(|sums| *sums.add(job.position(i, j)));
                let old = (!job.beta.is_zero()).then(|| scale(job.beta, to.read().widen()));
                *to = E::narrow(sum.into_iter().chain(old).reduce(|sum, old| sum + old).unwrap_or(Zero::zero()));
            }
        }
    }
}

impl<T: Field> Storing<'_, T> {
    /// Where the sum for an element of C is.
    #[inline(always)]
    fn position(&self, row: usize, column: usize) -> usize {
        row - self.rows.start + (column - self.columns.start) * self.stride
    }
}
