//! The operations. Each checks its arguments, deals with empty sizes, and lowers to the back end's primitives.

mod matrix_vector;
mod product;
mod reduction;
mod solve;
mod vector;

use crate::{Call, Device, ElementView, Factor, MatrixView, VectorView};
use anyblas_core::primitives::Strategy;
use anyblas_core::{self as raw, Address, DeviceName, Fill, Result, Scalar, ScalarType, ensure};
use std::ops::Deref;

/// Hands a job to one of the back end's primitives, and reports it with the given shape.
///
/// Each back end borrows a copy of its own, so that the CPU's can stay in registers.
macro_rules! run {
    ($operation:expr, $primitive:ident($job:expr), $shape:expr) => {{
        let job = $job;
        // SAFETY: the views vouch for their memory, and the operation has checked the primitive's terms.
        let strategy = $crate::device::with_backend!($operation.device, backend => unsafe {
            anyblas_core::primitives::Primitives::$primitive(backend, &{ job })
        });
        $operation.report($shape, strategy?);
        Result::<()>::Ok(())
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
    fn operation<T: Scalar>(&self, name: &'static str) -> Operation<'_> {
        Operation { device: self, name, scalar: T::TYPE }
    }
}

impl Operation<'_> {
    #[inline(always)]
    fn report<const N: usize>(self, shape: [usize; N], strategy: Strategy) {
        if let Some(observer) = &self.device.observer {
            let (operation, scalar, device) = (self.name, self.scalar, self.device.name());
            observer(&Call { operation, scalar, shape: &shape, device, strategy });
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
    fn vector<T: Scalar, R: Deref<Target = T>>(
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
    fn pair<T: Scalar, R: Deref<Target = T>, S: Deref<Target = T>>(
        self,
        x: VectorView<R>,
        y: VectorView<S>,
    ) -> Result<(raw::Vector, raw::Vector)> {
        self.owns("x", x.owner)?;
        Ok((x.raw(), self.vector("y", &y, (x.len(), "the length of x"))?))
    }

    /// A matrix or a batch, whose structure makes sense.
    #[inline(always)]
    fn matrices<T: Scalar, R: Deref<Target = T>>(self, argument: &str, view: &MatrixView<R>) -> Result<raw::Matrix> {
        let (name, matrix) = (self.name, view.raw());
        let raw::Layout { rows, columns, lowest, highest, fill, unit, .. } = matrix.layout;
        self.owns(argument, view.owner)?;
        if view.triangular || unit || fill != Fill::Zero {
            ensure!(rows == columns, "{name}: {argument} is {rows} x {columns}, but a triangle must be square");
            ensure!(
                lowest == 0 || highest == 0,
                "{name}: {argument} needs `lower()` or `upper()` to say which half it stores"
            );
            ensure!(!unit || fill == Fill::Zero, "{name}: {argument} is symmetric, so it cannot have a unit diagonal");
        }
        Ok(matrix)
    }

    /// One matrix, whose structure makes sense.
    #[inline(always)]
    fn matrix<T: Scalar, R: Deref<Target = T>>(self, argument: &str, view: &MatrixView<R>) -> Result<raw::Matrix> {
        let name = self.name;
        ensure!(view.is_single(), "{name}: {argument} is a batch, but only `matmul` takes one");
        self.matrices(argument, view)
    }

    /// The argument `a`, which must be one triangular matrix.
    #[inline(always)]
    fn triangle<T: Scalar, R: Deref<Target = T>>(self, view: &MatrixView<R>) -> Result<raw::Matrix> {
        let (name, a) = (self.name, self.matrix("a", view)?);
        let raw::Layout { rows, columns, lowest, highest, fill, .. } = a.layout;
        ensure!(rows == columns, "{name}: a is {rows} x {columns}, but a triangle must be square");
        ensure!(
            fill == Fill::Zero && (lowest == 0 || highest == 0),
            "{name}: a must be triangular: use `lower()` or `upper()`"
        );
        Ok(a)
    }
}
