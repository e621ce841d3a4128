//! The triangular solve with many right-hand sides, as a recursion over small solves and products.

use super::Operation;
use crate::device::with_backend;
use crate::{Device, Factor, Matrix, MatrixMut};
use anyblas_core::primitives::{Map, Matmul, Primitives, SolveBlock, Strategy};
use anyblas_core::{self as raw, Batch, Layout, Result, Scalar, ScalarType};

impl Device {
    /// B = αA⁻¹B, for a triangular A in full storage. For B = αBA⁻¹, pass both transposed.
    ///
    /// As in BLAS, a zero on the diagonal gives infinities and no error. f16 and bf16 are solved in f32 copies. If B is a
    /// batch, A is a batch as long, or a single matrix.
    #[inline(always)]
    pub fn solve_matrix<T: Scalar>(&self, alpha: impl Factor<T::Sum>, a: Matrix<T>, b: MatrixMut<T>) -> Result {
        let operation = self.operation::<T>("solve_matrix");
        let (alpha, count) = (operation.factor("alpha", alpha)?, b.count());
        let (a, b) = operation.triangle_and_matrix(a, b)?;
        let Layout { rows, columns, .. } = b.layout;
        if rows == 0 || columns == 0 || count == 0 || alpha.is(0.0) {
            return operation.multiply(Matmul { count, ..operation.scaling(raw::Factor::ZERO, b) });
        }
        let job = SolveBlock { alpha, a, b, count };
        // SAFETY: the views vouch for their memory, and their shapes and structures are checked.
        let strategy = with_backend!(self, backend => unsafe {
            if T::TYPE.is_half() { operation.solve_in_f32(backend, job) } else { operation.solve(backend, job) }
        })?;
        operation.report([rows, columns], strategy);
        Ok(())
    }

    /// Runs a checked job of any size, on the terms of [`Primitives`].
    #[cfg(feature = "gpu")]
    pub(crate) unsafe fn solve_job(&self, job: SolveBlock) -> Result<Strategy> {
        let operation = Operation { device: self, name: "solve_matrix", scalar: job.b.scalar };
        // SAFETY: the caller's terms.
        with_backend!(self, backend => unsafe { operation.solve(backend, job) })
    }
}

/// Each function is unsafe on the terms of [`Primitives`], with a job of any size.
impl Operation<'_> {
    #[inline(always)]
    unsafe fn solve(self, backend: &impl Primitives, job: SolveBlock) -> Result<Strategy> {
        let side = backend.solve_block_side(&job);
        // SAFETY: the caller's terms.
        unsafe {
            match job.alpha {
                raw::Factor::Device(alpha) => self.solve_scaled(backend, job, raw::Factor::NonZero(alpha), side),
                _ if job.a.layout.rows <= side => backend.solve_block(&job),
                _ => self.recurse(backend, job, side),
            }
        }
    }

    /// An α on the device scales B first. The solve cannot know whether it was 0, and A may then have made NaN of the
    /// zeros, so `kept` clears B again.
    unsafe fn solve_scaled(
        self,
        backend: &dyn Primitives,
        job: SolveBlock,
        kept: raw::Factor,
        side: usize,
    ) -> Result<Strategy> {
        let scaling =
            |factor| Matmul { count: job.count, ..Operation { scalar: job.b.scalar, ..self }.scaling(factor, job.b) };
        // SAFETY: the caller's terms.
        unsafe {
            backend.matmul(&scaling(job.alpha))?;
            let strategy = self.recurse(backend, SolveBlock { alpha: raw::Factor::ONE, ..job }, side)?;
            backend.matmul(&scaling(kept)).map(|_| strategy)
        }
    }

    /// Solves for the rows that need no others, takes them out of the remaining rows, and solves for those.
    unsafe fn recurse(self, backend: &dyn Primitives, job: SolveBlock, side: usize) -> Result<Strategy> {
        let SolveBlock { alpha, a, b, count } = job;
        let Layout { rows, columns, .. } = b.layout;
        if rows <= side {
            // SAFETY: the caller's terms, and the triangle is small enough.
            return unsafe { backend.solve_block(&job) };
        }
        let cut = rows.div_ceil(side) / 2 * side;
        let (first, rest) = if a.layout.highest == 0 { (0..cut, cut..rows) } else { (cut..rows, 0..cut) };
        let [known, unknown] = [&first, &rest].map(|rows| b.block(rows.clone(), 0..columns));
        let coupling = a.block(rest.clone(), first.clone());
        // SAFETY: all are blocks of the caller's operands, and `known` and `unknown` share no row.
        unsafe {
            self.recurse(backend, SolveBlock { alpha, a: a.block(first.clone(), first), b: known, count }, side)?;
            backend.matmul(&Matmul { count, ..self.job(raw::Factor::MINUS_ONE, coupling, known, alpha, unknown) })?;
            self.recurse(
                backend,
                SolveBlock { alpha: raw::Factor::ONE, a: a.block(rest.clone(), rest), b: unknown, count },
                side,
            )?;
        }
        Ok("blocked")
    }

    /// The recursion stores partial sums in B, where a half type would round them.
    unsafe fn solve_in_f32(self, backend: &impl Primitives, job: SolveBlock) -> Result<Strategy> {
        let widen = |from: raw::Matrix| -> Result<_> {
            let Layout { rows, columns, .. } = from.layout;
            let count = if from.batch == Batch::Stride(0) { 1 } else { job.count };
            let copy = self.device.allocate::<f32>(rows.saturating_mul(columns).saturating_mul(count), true)?;
            let to = from.dense_at(copy.address(), ScalarType::F32);
            // SAFETY: `from` is the caller's, and `to` lies in a new buffer of its size.
            unsafe { backend.map(&Map::Convert { from, to, count }) }.map(|_| (copy, to))
        };
        let ((_a, a), (_b, b)) = (widen(job.a)?, widen(job.b)?);
        // SAFETY: the copies are alive, and a buffer outlasts the work that was given before it is dropped.
        unsafe {
            let strategy = self.solve(backend, SolveBlock { a, b, ..job })?;
            backend.map(&Map::Convert { from: b, to: job.b, count: job.count }).map(|_| strategy)
        }
    }
}
