//! The calls of the standard routines, and of the extensions that return a value.

use super::Caller;
use crate::routines::slot::{A, B, C, X, Y};
use crate::routines::{Argument, Case, Formula, Product};
use anyblas::{
    Address, Device, Element, ElementView, Extreme, Factor, Field, Index, MatrixMut, Real, Result, Scalar, ScalarType,
    Vector, VectorMut, bf16, c32, c64, f16, with_scalar,
};
use bytemuck::Pod;
use std::ops::Deref;

impl Caller<'_> {
    /// Makes the call, and gives the result of a reduction.
    pub(super) fn dispatch(&self) -> Result<Option<c64>> {
        let routine = self.case.routine;
        match (routine.formula(), routine.input) {
            (Formula::WideDot, _) if routine.output == ScalarType::F64 => return self.wide_dot::<f64>().map(Some),
            (Formula::WideDot, _) => return self.wide_dot::<f32>().map(Some),
            (formula, scalar) if formula.is_reduction() => {
                return with_scalar!(scalar, T => self.reduce::<T>()).map(Some);
            }
            _ if routine.extension => self.extension(),
            (Formula::Givens, ScalarType::F32) => self.givens::<f32>(),
            (Formula::Givens, ScalarType::F64) => self.givens::<f64>(),
            (Formula::Givens, ScalarType::C32) => self.givens::<c32>(),
            (Formula::Givens, _) => self.givens::<c64>(),
            (Formula::ModifiedGivens, ScalarType::F32) => self.modified_givens::<f32>(),
            (Formula::ModifiedGivens, _) => self.modified_givens::<f64>(),
            (Formula::RotateModified, ScalarType::F16) => self.rotate_modified::<f16>(),
            (Formula::RotateModified, ScalarType::BF16) => self.rotate_modified::<bf16>(),
            (Formula::RotateModified, ScalarType::F32) => self.rotate_modified::<f32>(),
            (Formula::RotateModified, _) => self.rotate_modified::<f64>(),
            (_, scalar) => with_scalar!(scalar, T => self.with_factors::<T>()),
        }
        .map(|()| None)
    }

    /// Gives α and β the types and the place that the case asks for.
    fn with_factors<T: Scalar>(&self) -> Result
    where
        for<'e> Element<'e, T::Real>: Factor<T::Sum>,
    {
        let Case { routine, alpha, beta, scalars_on_device, .. } = *self.case;
        let real = routine.has(Argument::RealAlpha);
        match (scalars_on_device, real, routine.level()) {
            (false, true, 1) => self.by_parts::<T>(T::Real::from_c64(alpha), T::Real::from_c64(beta)),
            (false, ..) => self.update::<T>(T::Sum::from_c64(alpha), T::Sum::from_c64(beta)),
            (true, true, level) => {
                let [alpha, beta] = self.upload::<T::Real, 2>([alpha, beta])?;
                if level == 1 { self.by_parts_on_device::<T>(alpha, beta) } else { self.update::<T>(alpha, beta) }
            }
            (true, false, _) => self.update_on_device::<T>(self.upload([alpha, beta])?),
        }
    }

    // These two stand apart because the bound on `with_factors` hides an element's other `Factor` types there.
    fn by_parts_on_device<T: Scalar>(&self, alpha: Element<T::Real>, beta: Element<T::Real>) -> Result {
        self.by_parts::<T>(alpha, beta)
    }

    fn update_on_device<T: Scalar>(&self, [alpha, beta]: [Element<T::Sum>; 2]) -> Result {
        self.update::<T>(alpha, beta)
    }

    fn by_parts<T: Scalar>(&self, alpha: impl Factor<T::Real>, beta: impl Factor<T::Real>) -> Result {
        let (mut x, mut y): (VectorMut<T>, VectorMut<T>) = (self.vector(X)?, self.vector(Y)?);
        match self.case.routine.formula() {
            Formula::Scale => self.repeat(|device| device.scale_parts(alpha, x.as_mut())),
            _ => self.repeat(|device| device.rotate(alpha, beta, x.as_mut(), y.as_mut())),
        }
    }

    fn update<T: Scalar>(&self, alpha: impl Factor<T::Sum>, beta: impl Factor<T::Sum>) -> Result {
        let routine = self.case.routine;
        match (routine.level(), self.case.outputs()) {
            (1, _) => self.map::<T>(alpha, beta),
            (2, [A]) => self.rank_update::<T>(alpha),
            (2, _) => self.matvec::<T>(alpha, beta),
            (_, [B]) => self.matmul_in_place::<T>(alpha),
            _ if routine.output == routine.input => self.matmul::<T, T>(alpha, beta),
            _ => self.matmul::<T, T::Sum>(alpha, beta),
        }
    }

    fn map<T: Scalar>(&self, alpha: impl Factor<T::Sum>, beta: impl Factor<T::Sum>) -> Result {
        let (mut x, mut y): (VectorMut<T>, VectorMut<T>) = (self.vector(X)?, self.vector(Y)?);
        match self.case.routine.formula() {
            Formula::Swap => self.repeat(|device| device.swap(x.as_mut(), y.as_mut())),
            Formula::Scale => self.repeat(|device| device.scale(alpha, x.as_mut())),
            Formula::Assign => self.repeat(|device| device.copy(x.as_ref(), y.as_mut())),
            _ => self.repeat(|device| device.add(alpha, x.as_ref(), beta, y.as_mut())),
        }
    }

    fn matvec<T: Scalar>(&self, alpha: impl Factor<T::Sum>, beta: impl Factor<T::Sum>) -> Result {
        let a = self.input_matrix::<T>(self.case.product().left)?;
        let (mut x, mut y): (VectorMut<T>, VectorMut<T>) = (self.vector(X)?, self.vector(Y)?);
        match self.case.routine.formula() {
            Formula::SolveVector => self.repeat(|device| device.solve(a, x.as_mut())),
            _ if self.case.uses(Y) => self.repeat(|device| device.matvec(alpha, a, x.as_ref(), beta, y.as_mut())),
            _ => self.repeat(|device| device.matvec_in_place(a, x.as_mut())),
        }
    }

    fn rank_update<T: Scalar>(&self, alpha: impl Factor<T::Sum>) -> Result {
        let Product { left, right, mirrored } = self.case.product();
        let (x, y, mut a): (_, _, MatrixMut<T>) =
            (self.input_vector(left)?, self.input_vector(right)?, self.matrix(A)?);
        if mirrored {
            self.repeat(|device| device.rank_update_symmetrized(alpha, x, y, a.as_mut()))
        } else {
            self.repeat(|device| device.rank_update(alpha, x, y, a.as_mut()))
        }
    }

    fn matmul<T: Scalar, U: Scalar<Sum = T::Sum>>(
        &self,
        alpha: impl Factor<T::Sum>,
        beta: impl Factor<T::Sum>,
    ) -> Result {
        let Product { left, right, mirrored } = self.case.product();
        let (a, b) = (self.input_matrix::<T>(left)?, self.input_matrix::<T>(right)?);
        let mut c: MatrixMut<U> = self.matrix(C)?;
        if mirrored {
            self.repeat(|device| device.matmul_symmetrized(alpha, a, b, beta, c.as_mut()))
        } else {
            self.repeat(|device| device.matmul(alpha, a, b, beta, c.as_mut()))
        }
    }

    pub(super) fn matmul_in_place<T: Scalar>(&self, alpha: impl Factor<T::Sum>) -> Result {
        let (Product { left, right, .. }, b): (_, MatrixMut<T>) = (self.case.product(), self.matrix(B)?);
        let (a, mut b) = if self.case.right { (right.flip(false), b.transpose()) } else { (left, b) };
        let a = self.input_matrix::<T>(a)?;
        match self.case.routine.formula() {
            Formula::SolveMatrix => self.repeat(|device| device.solve_matrix(alpha, a, b.as_mut())),
            _ => self.repeat(|device| device.matmul_in_place(alpha, a, b.as_mut())),
        }
    }

    /// Runs the form of a reduction that returns its result, or the one that leaves it on the device.
    fn result<V: Pod>(
        &self,
        fetch: impl FnMut(&Device) -> Result<V>,
        store: impl Fn(&Device, ElementView<&mut V>) -> Result,
    ) -> Result<V> {
        if !self.case.scalars_on_device {
            return self.repeat(fetch);
        }
        self.on_device(store)
    }

    fn on_device<V: Pod>(&self, store: impl Fn(&Device, ElementView<&mut V>) -> Result) -> Result<V> {
        let (address, mut value) = (self.keep(&[0xff; 16])?, [V::zeroed()]);
        // SAFETY: no result is longer than those bytes, and nothing else takes their place during the call.
        unsafe {
            store(self.device, ElementView::from_raw(self.device.name(), address))?;
            self.device.read_raw(address, &mut value).map(|()| value[0])
        }
    }

    /// An index from 0. On the device it takes each format in turn.
    fn find<T: Scalar>(&self, extreme: Extreme, x: Vector<T>) -> Result<f64> {
        fn store<T: Scalar, I: Index>(caller: &Caller, extreme: Extreme, x: Vector<T>) -> Result<I> {
            caller.on_device(|device, to| device.find_into(extreme, x, to))
        }
        let first = f64::from(!x.is_empty());
        Ok(match self.case.n % 3 {
            _ if !self.case.scalars_on_device => self.repeat(|device| device.find(extreme, x))? as f64,
            0 => store::<T, i32>(self, extreme, x)? as f64 - first,
            1 => store::<T, i64>(self, extreme, x)? as f64 - first,
            _ => store::<T, u64>(self, extreme, x)? as f64,
        })
    }

    fn reduce<T: Scalar>(&self) -> Result<c64> {
        let Product { left, right, .. } = self.case.product();
        let (x, y) = (self.input_vector::<T>(left)?, self.input_vector::<T>(right)?);
        Ok(match self.case.routine.formula() {
            Formula::Norm => self.result(|device| device.norm(x), |device, to| device.norm_into(x, to))?.to_c64(),
            Formula::AbsoluteSum => {
                self.result(|device| device.absolute_sum(x), |device, to| device.absolute_sum_into(x, to))?.to_c64()
            }
            Formula::Sum => self.result(|device| device.sum(x), |device, to| device.sum_into(x, to))?.to_c64(),
            Formula::Find(extreme) => self.find(extreme, x)?.into(),
            _ => self.result(|device| device.dot(x, y), |device, to| device.dot_into(x, y, to))?.to_c64(),
        })
    }

    fn wide_dot<R: Real>(&self) -> Result<c64> {
        let (x, y): (Vector<f32>, Vector<f32>) = (self.vector(X)?, self.vector(Y)?);
        let start = if self.case.routine.has(Argument::Alpha) { self.case.alpha } else { c64::ZERO };
        let store = |device: &Device, to: ElementView<&mut R>| {
            device.wide_dot_into(self.upload::<f32, 1>([start])?[0], x, y, to)
        };
        self.result(|device| device.wide_dot::<R>(start.re as f32, x, y), store).map(R::to_c64)
    }

    fn rotate_modified<T: Scalar<Sum: Real>>(&self) -> Result {
        let (mut x, mut y): (VectorMut<T>, VectorMut<T>) = (self.vector(X)?, self.vector(Y)?);
        let parameters = self.case.rotation.map(c64::from);
        if self.case.scalars_on_device {
            return self.device.rotate_modified(self.upload::<T::Sum, 5>(parameters)?, x, y);
        }
        let parameters = parameters.map(T::Sum::from_c64);
        self.repeat(|device| device.rotate_modified(parameters, x.as_mut(), y.as_mut()))
    }

    fn givens<T: Field>(&self) -> Result {
        let [a, b, c, s] = self.cells();
        self.repeat(|device| device.givens::<T>(cell(device, a), cell(device, b), cell(device, c), cell(device, s)))
    }

    fn modified_givens<T: Real>(&self) -> Result {
        let ([d1, d2, x1, y1], (_, mut parameters)) = (self.cells(), self.vector::<T, &mut T>(X)?.split(4)?);
        self.repeat(|device| {
            let state = [cell(device, d1), cell(device, d2), cell(device, x1)];
            device.modified_givens(state, cell(device, y1), parameters.as_mut())
        })
    }
}

/// One of [`Caller::cells`], seen as a `V`, which may be its real part.
fn cell<V, R: Deref<Target = V>>(device: &Device, address: Address) -> ElementView<R> {
    // SAFETY: the terms of `Subject::call`.
    unsafe { ElementView::from_raw(device.name(), address) }
}
