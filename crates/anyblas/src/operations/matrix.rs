//! Operations on each element of matrices: sums, products, copies and transposes.

use super::{Operation, run};
use crate::{Buffer, Device, Factor, Matrix, MatrixMut, Storage, Vector, VectorMut};
use anyblas_core::primitives::{Combine, Map};
use anyblas_core::{self as raw, Fill, Layout, Result, Scalar, c64, ensure};
use std::mem::MaybeUninit;

impl Device {
    /// B = αA + βB. With α = 0, A is not read, and with β = 0, B is not, so a transposed A makes this a transposing copy.
    ///
    /// If B is a batch, A is a batch as long, or a single matrix.
    #[inline(always)]
    pub fn add_matrix<T: Scalar>(
        &self,
        alpha: impl Factor<T::Sum>,
        a: Matrix<T>,
        beta: impl Factor<T::Sum>,
        b: MatrixMut<T>,
    ) -> Result {
        let operation = self.operation::<T>("add_matrix");
        let (alpha, beta) = (operation.factor("alpha", alpha)?, operation.factor("beta", beta)?);
        let (to, count) = (operation.plain_output("b", &b)?, b.count());
        let a = operation.plain("a", &a, count, ([b.rows(), b.columns()], "b"))?;
        operation.combine(Combine { alpha, a, times: None, beta, b: to, to, count })
    }

    /// C = αA + βB, on the terms of [`Self::add_matrix`].
    #[inline(always)]
    pub fn add_matrices<T: Scalar>(
        &self,
        alpha: impl Factor<T::Sum>,
        a: Matrix<T>,
        beta: impl Factor<T::Sum>,
        b: Matrix<T>,
        c: MatrixMut<T>,
    ) -> Result {
        let operation = self.operation::<T>("add_matrices");
        let (alpha, beta) = (operation.factor("alpha", alpha)?, operation.factor("beta", beta)?);
        let (to, count, shape) = (operation.plain_output("c", &c)?, c.count(), ([c.rows(), c.columns()], "c"));
        let (a, b) = (operation.plain("a", &a, count, shape)?, operation.plain("b", &b, count, shape)?);
        operation.combine(Combine { alpha, a, times: None, beta, b, to, count })
    }

    /// z = α·x∘y + βz, element by element. With α = 0, x and y are not read, and with β = 0, z is not.
    #[inline(always)]
    pub fn multiply_elements<T: Scalar>(
        &self,
        alpha: impl Factor<T::Sum>,
        x: Vector<T>,
        y: Vector<T>,
        beta: impl Factor<T::Sum>,
        z: VectorMut<T>,
    ) -> Result {
        let operation = self.operation::<T>("multiply_elements");
        let (alpha, beta) = (operation.factor("alpha", alpha)?, operation.factor("beta", beta)?);
        let (x, y) = operation.pair(x, y)?;
        let to = operation.distinct("z", operation.vector("z", &z, (x.len, "the length of x"))?)?.as_column();
        operation.combine(Combine { alpha, a: x.as_column(), times: Some(y.as_column()), beta, b: to, to, count: 1 })
    }

    /// C = diag(x)·A. For A·diag(x), pass both matrices transposed. If C is a batch, A is one as long, or a single matrix.
    #[inline(always)]
    pub fn scale_rows<T: Scalar>(&self, x: Vector<T>, a: Matrix<T>, c: MatrixMut<T>) -> Result {
        let operation = self.operation::<T>("scale_rows");
        let (to, count, [rows, columns]) = (operation.plain_output("c", &c)?, c.count(), [c.rows(), c.columns()]);
        let a = operation.plain("a", &a, count, ([rows, columns], "c"))?;
        let x = operation.vector("x", &x, (rows, "the number of rows of a"))?.as_column();
        let times = Some(raw::Matrix { layout: Layout { columns, highest: columns as isize, ..x.layout }, ..x });
        operation.combine(Combine { alpha: raw::Factor::ONE, a, times, beta: raw::Factor::ZERO, b: to, to, count })
    }

    /// Copies the elements that `to` stores. Both store the same ones, in any storage, so this packs and unpacks
    /// triangles. If `to` is a batch, `from` is one as long, or a single matrix.
    #[inline(always)]
    pub fn copy_matrix<T: Scalar>(&self, from: Matrix<T>, to: MatrixMut<T>) -> Result {
        let (operation, count) = (self.operation::<T>("copy_matrix"), to.count());
        let stored =
            |matrix: raw::Matrix| raw::Matrix { layout: Layout { fill: Fill::Zero, ..matrix.layout }, ..matrix };
        let (from, to) = (stored(operation.batch("from", &from, count)?), stored(operation.matrices("to", &to)?));
        let (Layout { rows: m, columns: n, .. }, Layout { rows, columns, .. }) = (from.layout, to.layout);
        ensure!([m, n] == [rows, columns], "copy_matrix: from is {m} x {n}, but to is {rows} x {columns}");
        if rows == 0 || columns == 0 || count == 0 {
            return Ok(());
        }
        let diagonals = |layout: Layout| layout.lowest.max(1 - m as isize)..=layout.highest.min(n as isize - 1);
        let (source, target) = (diagonals(from.layout), diagonals(to.layout));
        ensure!(source == target, "copy_matrix: from stores the diagonals {source:?}, but to stores {target:?}");
        run!(operation, map(Map::Convert { from, to, count }), [rows, columns])
    }

    /// Reads the full matrix that lies in `elements` as `from` says, and leaves α times it, or α times its conjugate,
    /// there as `to` says. Going from column-major to row-major storage transposes a matrix in place.
    ///
    /// That takes a temporary copy, unless the two storages are the same or each other's transpose.
    #[inline(always)]
    pub fn rearrange<T: Scalar>(
        &self,
        alpha: impl Factor<T::Sum>,
        elements: VectorMut<T>,
        [from, to]: [Storage; 2],
        conjugate: bool,
    ) -> Result {
        let operation = self.operation::<T>("rearrange");
        let (factor, stride) = (operation.factor("alpha", alpha)?, elements.raw().stride);
        ensure!(stride == 1, "rearrange: elements has stride {stride}, but must have stride 1");
        ensure!(to.is_strided(), "rearrange: to must be a full matrix with no structure");
        ensure!(from.is_strided(), "rearrange: from must be a full matrix with no structure");
        let target = MatrixMut::<T>::new(elements.region(), to)?;
        operation.matrix("to", &target)?;
        to.check_distinct()?;
        let (to, shape) = (operation.plain_output("to", &target)?, ([target.rows(), target.columns()], "to"));
        let from = operation.plain("from", &Matrix::<T>::new(elements.region(), from)?, 1, shape)?;
        let a = if conjugate { from.conj() } else { from };
        if a == to && factor.is(1.0) {
            Ok(())
        } else if from == to || from == to.transpose() || factor.is(0.0) {
            operation.combine(scaled_copy(factor, a, to))
        } else {
            Operation::copy_through_temporary::<T>(&{ operation }, alpha, &{ a }, &{ to })
        }
    }
}

#[inline(always)]
fn scaled_copy(alpha: raw::Factor, a: raw::Matrix, to: raw::Matrix) -> Combine {
    Combine { alpha, a, times: None, beta: raw::Factor::ZERO, b: to, to, count: 1 }
}

impl Operation<'_> {
    #[inline(always)]
    fn combine(self, job: Combine) -> Result {
        let Layout { rows, columns, .. } = job.to.layout;
        if rows == 0 || columns == 0 || job.count == 0 {
            Ok(())
        } else if job.alpha.is(0.0) {
            Self::combine_without_a(&{ self }, &{ job })
        } else {
            run!(self, map(Map::Combine(job)), [rows, columns])
        }
    }

    #[cold]
    fn combine_without_a(&self, job: &Combine) -> Result {
        if job.beta.is(1.0) && job.b == job.to {
            return Ok(());
        }
        let Layout { rows, columns, .. } = job.to.layout;
        run!(self, map(Map::Combine(Combine { a: job.to, times: None, ..*job })), [rows, columns])
    }

    /// Runs a scaled copy whose input overlaps its output.
    #[inline(never)]
    fn copy_through_temporary<T: Scalar>(
        &self,
        alpha: impl Factor<T::Sum>,
        a: &raw::Matrix,
        to: &raw::Matrix,
    ) -> Result {
        /// Room for a matrix that the CPU copies in less time than an allocation takes.
        type Small = [c64; 512];

        let Layout { rows, columns, .. } = to.layout;
        let (len, mut on_stack) = (rows * columns, MaybeUninit::<Small>::uninit());
        let is_small = self.device.plain_cpu().is_some() && len <= size_of::<Small>() / size_of::<T>();
        let temporary = if is_small { None } else { Some(self.device.allocate::<T>(len, true)?) };
        let address = temporary.as_ref().map_or(on_stack.as_mut_ptr().expose_provenance() as u64, Buffer::address);
        let restated = |x: &raw::Matrix| raw::Matrix::new(x.address, T::TYPE, x.layout.restated([rows, columns]));
        let [a, to] = [restated(a), restated(to)];
        let between = to.dense_at(address, T::TYPE);
        self.combine(scaled_copy(self.factor("alpha", alpha)?, a, between))?;
        if between.layout != to.layout {
            return self.combine(scaled_copy(raw::Factor::ONE, between, to));
        }
        let array = |address| raw::Vector { address, scalar: T::TYPE, len, stride: 1, conjugate: false };
        run!(self, map(Map::Copy { x: array(address), y: array(to.address) }), [rows, columns])
    }
}
