//! The operations. Each checks its arguments, deals with empty sizes, and lowers to the back end's primitives.

mod convolution;
mod fused;
mod groups;
mod matrix;
mod matrix_vector;
mod product;
mod reduction;
mod solve;
mod vector;

pub use fused::Epilogue;
pub use groups::Group;
pub use reduction::Index;

use crate::{Call, Device, ElementView, Factor, MatrixMut, MatrixView, VectorView};
use anyblas_core::primitives::Strategy;
use anyblas_core::{self as raw, Address, DeviceName, Fill, Result, ScalarType, Storable, ensure};
use std::ops::Deref;

/// Hands a job to one of the back end's primitives, and reports it with the given shape.
///
/// A plain CPU has nothing to report. Any other device borrows a copy of the job, so that the CPU's can stay in registers.
macro_rules! run {
    ($operation:expr, $primitive:ident($job:expr), $shape:expr) => {{
        let (job, device) = ($job, $operation.device);
        // SAFETY: the views vouch for their memory, and the operation has checked the primitive's terms.
        unsafe {
            match device.plain_cpu() {
                Some(cpu) => anyblas_core::primitives::Primitives::$primitive(&cpu, &{ job }).map(drop),
                None => {
                    std::hint::cold_path();
                    let (job, shape) = (&{ job }, $shape);
                    $operation.report(shape, device.backend().$primitive(job)?);
                    Result::<()>::Ok(())
                }
            }
        }
    }};
}
use run;

/// One call of an operation: turns its views into operands, and names it and the argument in every error.
#[derive(Clone, Copy)]
struct Operation<'a> {
    device: &'a Device,
    name: &'static str,
    scalar: ScalarType,
}

impl Device {
    #[inline(always)]
    fn operation<T: Storable>(&self, name: &'static str) -> Operation<'_> {
        Operation { device: self, name, scalar: T::TYPE }
    }
}

impl Operation<'_> {
    #[inline(always)]
    fn report<const N: usize>(self, shape: [usize; N], strategy: Strategy) {
        if let Some(observer) = &self.device.observer {
            let (operation, scalar, device) = (self.name, self.scalar, self.device.name());
            observer(&Call { operation, scalar, shape: &{ shape }, device, strategy });
        }
    }

    #[inline(always)]
    fn owns(self, argument: &str, owner: DeviceName) -> Result {
        let (name, device) = (self.name, self.device.name());
        ensure!(owner == device, "{name}: {argument} is in the memory of {owner}, but the call is on {device}");
        Ok(())
    }

    #[inline(always)]
    fn factor<S>(self, argument: &str, factor: impl Factor<S>) -> Result<raw::Factor> {
        let (factor, owner) = factor.parts();
        owner.map_or(Ok(()), |owner| self.owns(argument, owner)).map(|()| factor)
    }

    #[inline(always)]
    fn element<R>(self, argument: &str, element: ElementView<R>) -> Result<Address> {
        self.owns(argument, element.owner).map(|()| element.address)
    }

    /// A vector that must have `len` elements, because `reason` does.
    #[inline(always)]
    fn vector<T: Storable, R: Deref<Target = T>>(
        self,
        argument: &str,
        view: &VectorView<R>,
        (len, reason): (usize, &str),
    ) -> Result<raw::Vector> {
        let (name, actual) = (self.name, view.len());
        self.owns(argument, view.owner)?;
        ensure!(actual == len, "{name}: {argument} has {actual} elements, but {reason} is {len}");
        Ok(view.raw())
    }

    /// Two vectors of one length.
    #[inline(always)]
    fn pair<T: Storable, R: Deref<Target = T>, S: Deref<Target = T>>(
        self,
        x: VectorView<R>,
        y: VectorView<S>,
    ) -> Result<(raw::Vector, raw::Vector)> {
        self.owns("x", x.owner)?;
        Ok((x.raw(), self.vector("y", &y, (x.len(), "the length of x"))?))
    }

    /// A matrix or a batch, whose structure makes sense.
    #[inline(always)]
    fn matrices<T: Storable, R: Deref<Target = T>>(self, argument: &str, view: &MatrixView<R>) -> Result<raw::Matrix> {
        let (name, matrix) = (self.name, view.raw());
        let raw::Layout { rows, columns, lowest, highest, fill, unit, .. } = matrix.layout;
        self.owns(argument, view.owner)?;
        if !view.is_plain() && (view.triangular || unit || fill != Fill::Zero) {
            ensure!(rows == columns, "{name}: {argument} is {rows} x {columns}, but a triangle must be square");
            ensure!(
                lowest == 0 || highest == 0,
                "{name}: {argument} needs `lower()` or `upper()` to say which half it stores"
            );
            ensure!(!unit || fill == Fill::Zero, "{name}: {argument} is symmetric, so it cannot have a unit diagonal");
        }
        Ok(matrix)
    }

    /// A batch of `count`, which the output is too, or one matrix that serves all of it.
    #[inline(always)]
    fn batch<T: Storable, R: Deref<Target = T>>(
        self,
        argument: &str,
        view: &MatrixView<R>,
        count: usize,
    ) -> Result<raw::Matrix> {
        let (name, actual) = (self.name, view.count());
        if actual != count {
            ensure!(actual == 1, "{name}: {argument} is a batch of {actual}, but the output is a batch of {count}");
            ensure!(
                view.is_single(),
                "{name}: {argument} is a table of one matrix, which cannot serve a batch of {count}"
            );
        }
        self.matrices(argument, view)
    }

    /// Like [`Self::batch`], for full matrices with no structure, which must have a shape because `reason` does.
    #[inline(always)]
    fn plain<T: Storable, R: Deref<Target = T>>(
        self,
        argument: &str,
        view: &MatrixView<R>,
        count: usize,
        ([rows, columns], reason): ([usize; 2], &str),
    ) -> Result<raw::Matrix> {
        let (name, [m, n]) = (self.name, [view.rows(), view.columns()]);
        ensure!(view.is_plain(), "{name}: {argument} must be a full matrix with no structure");
        ensure!([m, n] == [rows, columns], "{name}: {argument} is {m} x {n}, but {reason} is {rows} x {columns}");
        let matrix = self.batch(argument, view, count)?;
        Ok(raw::Matrix { layout: matrix.layout.restated([rows, columns]), ..matrix })
    }

    /// An output of any shape and any number of full matrices with no structure.
    #[inline(always)]
    fn plain_output<T: Storable>(self, argument: &str, view: &MatrixMut<T>) -> Result<raw::Matrix> {
        self.plain(argument, view, view.count(), ([view.rows(), view.columns()], "itself"))
    }

    /// A vector whose elements are distinct.
    #[inline(always)]
    fn distinct(self, argument: &str, vector: raw::Vector) -> Result<raw::Vector> {
        let name = self.name;
        ensure!(vector.stride != 0 || vector.len <= 1, "{name}: {argument} has stride 0, so its elements overlap");
        Ok(vector)
    }

    /// One matrix, whose structure makes sense.
    #[inline(always)]
    fn matrix<T: Storable, R: Deref<Target = T>>(self, argument: &str, view: &MatrixView<R>) -> Result<raw::Matrix> {
        let name = self.name;
        ensure!(view.is_single(), "{name}: {argument} is a batch, but must be one matrix");
        self.matrices(argument, view)
    }

    /// The argument `a`, which must be triangular.
    #[inline(always)]
    fn triangle(self, a: raw::Matrix) -> Result<raw::Matrix> {
        let name = self.name;
        let raw::Layout { rows, columns, lowest, highest, fill, .. } = a.layout;
        ensure!(rows == columns, "{name}: a is {rows} x {columns}, but a triangle must be square");
        ensure!(
            fill == Fill::Zero && (lowest == 0 || highest == 0),
            "{name}: a must be triangular: use `lower()` or `upper()`"
        );
        Ok(a)
    }
}
