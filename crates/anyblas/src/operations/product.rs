//! Products of two matrices: BLAS level 3 without its solve.

use super::{Operation, run};
use crate::{Device, Factor, Matrix, MatrixMut};
use anyblas_core::primitives::Matmul;
use anyblas_core::{self as raw, Fill, Layout, Result, Scalar, Storable, check_mix, ensure};
use std::mem::ManuallyDrop;

impl Device {
    /// C = αAB + βC, on the elements that C stores. With α = 0, A and B are not read, and with β = 0, C is not.
    ///
    /// One of the three may be a triangle, or a symmetric or Hermitian matrix, in full storage. If C is a batch, A and B
    /// are batches as long, or single matrices.
    ///
    /// | A and B | C | α and β |
    /// | --- | --- | --- |
    /// | f32, f64, c32 or c64 | the same | the same |
    /// | both f16, or both bf16 | f16, bf16 or f32 | f32 |
    /// | each e4m3 or e5m2 | f16, bf16 or f32 | f32 |
    /// | i8 | i32, exact modulo 2³² | i32 |
    ///
    /// A structure needs inputs wider than a byte, and a C of their type or of f32.
    #[inline(always)]
    pub fn matmul<A: Storable, B: Storable, C: Storable>(
        &self,
        alpha: impl Factor<A::Sum>,
        a: Matrix<A>,
        b: Matrix<B>,
        beta: impl Factor<A::Sum>,
        c: MatrixMut<C>,
    ) -> Result {
        // Three views have more words than there are registers. In this copy of the call, most of them are constants.
        if a.is_simple() & b.is_simple() & c.is_simple()
            && let Some(cpu) = self.plain_cpu()
        {
            let device = ManuallyDrop::new(Self::from(cpu));
            let operation = device.operation::<A>("matmul");
            return operation.multiply(operation.product(alpha, a.simple(), b.simple(), beta, c.simple())?);
        }
        let operation = self.operation::<A>("matmul");
        operation.multiply(operation.product(alpha, a, b, beta, c)?)
    }

    /// C = P + Pᵀ + βC for a symmetric C, or C = P + Pᴴ + βC for a Hermitian one, where P = αAB.
    #[inline(always)]
    pub fn matmul_symmetrized<T: Scalar, C: Scalar<Sum = T::Sum>>(
        &self,
        alpha: impl Factor<T::Sum>,
        a: Matrix<T>,
        b: Matrix<T>,
        beta: impl Factor<T::Sum>,
        c: MatrixMut<C>,
    ) -> Result {
        let operation = self.operation::<T>("matmul_symmetrized");
        let job = operation.product(alpha, a, b, beta, c)?;
        ensure!(job.c.layout.fill != Fill::Zero, "matmul_symmetrized: c must be `symmetric()` or `hermitian()`");
        operation.multiply(Matmul { symmetrize: true, ..job })
    }

    /// B = αAB, for a triangular A in full storage. For B = αBA, pass both transposed.
    #[inline(always)]
    pub fn matmul_in_place<T: Scalar>(&self, alpha: impl Factor<T::Sum>, a: Matrix<T>, b: MatrixMut<T>) -> Result {
        let operation = self.operation::<T>("matmul_in_place");
        let alpha = operation.factor("alpha", alpha)?;
        operation.matrix("b", &b)?;
        let (a, b) = operation.triangle_and_matrix(a, b)?;
        operation.multiply(operation.job(alpha, a, b, raw::Factor::ZERO, b))
    }
}

/// Whether a layout is in full storage: general, or all of one triangle.
#[inline(always)]
fn is_full(layout: &Layout) -> bool {
    let Layout { rows, columns, lowest, highest, .. } = *layout;
    let is_triangle = rows == columns && (lowest == 0 || highest == 0) && highest - lowest + 1 >= rows as isize;
    layout.is_general() || layout.is_linear() && is_triangle
}

impl Operation<'_> {
    #[inline(always)]
    pub(super) fn job(
        self,
        alpha: raw::Factor,
        a: raw::Matrix,
        b: raw::Matrix,
        beta: raw::Factor,
        c: raw::Matrix,
    ) -> Matmul {
        Matmul { precision: self.device.precision(), ..Matmul::new(alpha, a, b, beta, c) }
    }

    /// The job C = βC, as a product of depth 0.
    #[inline(always)]
    pub(super) fn scaling(self, beta: raw::Factor, c: raw::Matrix) -> Matmul {
        let empty = |rows, columns| raw::Matrix::new(0, self.scalar, Layout::strided(rows, columns, 0, 0));
        self.job(raw::Factor::ZERO, empty(c.layout.rows, 0), empty(0, c.layout.columns), beta, c)
    }

    #[inline(always)]
    pub(super) fn product<A: Storable, B: Storable, C: Storable>(
        self,
        alpha: impl Factor<A::Sum>,
        a: Matrix<A>,
        b: Matrix<B>,
        beta: impl Factor<A::Sum>,
        c: MatrixMut<C>,
    ) -> Result<Matmul> {
        let (name, count) = (self.name, c.count());
        check_mix(name, [A::TYPE, B::TYPE, C::TYPE])?;
        let (alpha, beta) = (self.factor("alpha", alpha)?, self.factor("beta", beta)?);
        let is_plain = [a.is_plain(), b.is_plain(), c.is_plain()];
        let (a, b, c) = (self.batch("a", &a, count)?, self.batch("b", &b, count)?, self.matrices("c", &c)?);
        self.conform(&a, &b, &c)?;
        let are_general = [
            is_plain[0] || a.layout.is_general(),
            is_plain[1] || b.layout.is_general(),
            is_plain[2] || c.layout.is_general(),
        ];
        match are_general {
            [true, true, true] => {}
            [false, true, true] => self.full("a", &a)?,
            [true, false, true] => self.full("b", &b)?,
            [true, true, false] => self.full("c", &c)?,
            _ => ensure!(
                c.layout.rows == 0 || c.layout.columns == 0,
                "{name}: only one of a, b and c may be a triangle, symmetric or Hermitian"
            ),
        }
        let (input, output) = (A::TYPE, C::TYPE);
        ensure!(
            input.size() > 1 && (output == input || output == input.sum()) || matches!(are_general, [true, true, true]),
            "{name}: a product of {input} that is stored as {output} takes no triangle, symmetric or Hermitian matrix"
        );
        Ok(Matmul { count, ..self.job(alpha, a, b, beta, c) })
    }

    /// Checks that C has the shape of AB.
    #[inline(always)]
    pub(super) fn conform(self, a: &raw::Matrix, b: &raw::Matrix, c: &raw::Matrix) -> Result {
        let name = self.name;
        let shape = |layout: Layout| (layout.rows, layout.columns);
        let ((m, k), (depth, n), (rows, columns)) = (shape(a.layout), shape(b.layout), shape(c.layout));
        ensure!(k == depth, "{name}: a is {m} x {k} and b is {depth} x {n}, but a needs as many columns as b has rows");
        ensure!((m, n) == (rows, columns), "{name}: c is {rows} x {columns}, but the product of a and b is {m} x {n}");
        Ok(())
    }

    #[inline(always)]
    fn full(self, argument: &str, matrix: &raw::Matrix) -> Result {
        let name = self.name;
        ensure!(
            is_full(&matrix.layout),
            "{name}: {argument} is in band or packed storage, but must be in full storage"
        );
        Ok(())
    }

    /// Triangles in full storage, and general matrices that they can multiply.
    #[inline(always)]
    pub(super) fn triangle_and_matrix<T: Scalar>(
        self,
        a: Matrix<T>,
        b: MatrixMut<T>,
    ) -> Result<(raw::Matrix, raw::Matrix)> {
        let (name, side, rows) = (self.name, a.rows(), b.rows());
        let (b, a) = (self.plain_output("b", &b)?, self.triangle(self.batch("a", &a, b.count())?)?);
        self.full("a", &a)?;
        ensure!(side == rows, "{name}: a is {side} x {side}, but b has {rows} rows");
        Ok((a, b))
    }

    /// What is left of a job for a back end to do, if anything.
    #[inline(always)]
    pub(super) fn work(self, job: Matmul) -> Option<Matmul> {
        let (rows, columns, depth) = job.shape();
        let no_product = depth == 0 || job.alpha.is(0.0);
        if rows == 0 || columns == 0 || job.count == 0 || no_product && job.beta.is(1.0) && job.epilogue.is_none() {
            None
        } else if no_product {
            Some(Matmul { count: job.count, epilogue: job.epilogue, ..self.scaling(job.beta, job.c) })
        } else {
            Some(job)
        }
    }

    #[inline(always)]
    pub(super) fn multiply(self, job: Matmul) -> Result {
        let (rows, columns, depth) = job.shape();
        let Some(job) = self.work(job) else { return Ok(()) };
        run!(self, matmul(job), [rows, columns, depth])
    }
}
