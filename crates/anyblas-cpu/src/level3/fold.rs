//! A symmetrized product as one plain square X = αAB, which is then folded on its diagonal: C = X + Xᵀ + βC.
//!
//! That has as many terms as two triangles, but no tile hangs over the diagonal, and each operand is packed only once.

use super::cost::{rough_cycles, threads_for};
use super::kernels::Kernels;
use super::matmul::plan_and_run;
use super::pack::Form;
use super::product::Product;
use crate::Cpu;
use crate::host::{address_in_batch, pointer, scale};
use crate::workspace::with_scratch;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Field, Fill, Layout, Matrix, Result};
use num_traits::Zero;

/// A larger square would leave the level-2 cache, and has too few tiles on its diagonal to matter.
const LONGEST_SIDE: usize = 256;

/// Whether a product is symmetrized, and deep enough to repay the folding. One thread folds the square, so the more
/// threads share the product, the deeper it must be.
pub fn suits(cpu: Cpu, job: &Matmul) -> bool {
    let ((side, _, depth), Matrix { scalar, layout, .. }) = (job.shape(), job.c);
    job.symmetrize
        && scalar == scalar.sum()
        && (layout.row_stride == 1 || layout.column_stride == 1)
        && side <= LONGEST_SIDE
        && depth >= side * threads_for(rough_cycles(job), cpu.threads()).pow(2)
}

/// Computes one member of a job that [`suits`]. After an error, C is as it was.
#[inline(never)]
pub unsafe fn multiply<T: Field>(
    cpu: Cpu,
    kernels: &'static Kernels<T>,
    job: &Matmul,
    [alpha, beta]: [T; 2],
    index: usize,
) -> Result<Strategy> {
    let job = if job.c.layout.row_stride == 1 { *job } else { job.transpose() };
    let Layout { rows: side, column_stride, highest, fill, .. } = job.c.layout;
    let stride = kernels.stage_stride(side) as isize;
    // SAFETY: the caller's terms, and the workspace holds the square.
    with_scratch(side * stride as usize, |start: *mut T| unsafe {
        let square = Matrix::new(start.expose_provenance() as u64, T::TYPE, Layout::strided(side, side, 1, stride));
        let plain = Matmul { c: square, symmetrize: false, ..job };
        plan_and_run(cpu, Product::new(kernels, &plain, alpha, T::zero()), index..index + 1)?;
        let (c, form) = (pointer(address_in_batch(&job.c, index)), Form { is_lower: highest == 0, fill, unit: false });
        Square { start, side, stride }.fold(beta, c, column_stride, form);
        Ok("folded")
    })?
}

/// X, in dense columns.
pub struct Square<T> {
    pub start: *mut T,
    pub side: usize,
    pub stride: isize,
}

impl<T: Field> Square<T> {
    /// Adds X and its mirror image to β times the stored triangle of a C with dense columns.
    #[inline(never)]
    pub unsafe fn fold(self, beta: T, c: *mut T, c_stride: isize, form: Form) {
        let (side, is_adjoint) = (self.side as isize, T::TYPE.is_complex() && form.fill == Fill::ConjugateMirror);
        for j in 0..side {
            // SAFETY: the caller's promise that X is written, and that C stores these rows.
            unsafe {
                let (column, c) = (self.start.offset(j * self.stride), c.offset(j * c_stride));
                for i in if form.is_lower { j..side } else { 0..j + 1 } {
                    // It is volatile so that the compiler does not vectorise so short a loop.
                    let mirrored = self.start.offset(j + i * self.stride).read_volatile();
                    let sum = *column.offset(i) + if is_adjoint { mirrored.conj() } else { mirrored };
                    *c.offset(i) = if beta.is_zero() { sum } else { sum + scale(beta, *c.offset(i)) };
                }
                if is_adjoint {
                    *c.offset(j).cast::<T::Real>().add(1) = Zero::zero();
                }
            }
        }
    }
}
