//! The calls of the extensions that write an array.

use super::{Caller, operands};
use crate::array::Array;
use crate::routines::slot::{A, A_SCALES, ADDEND, B, B_SCALES, BIAS, C, X, Y, Z};
use crate::routines::{Argument, Case, Formula, Operand, Product, View};
use anyblas::{
    Address, AnyFactor, Epilogue, Factor, Field, Group, Matrix, MatrixMut, Result, Scalar, ScalarType, Storable,
    Storage, VectorMut, Window, bf16, e4m3, e5m2, f16, with_mix, with_scalar,
};

/// A type that α and β can have.
trait Sum: Storable<Sum = Self> {}

impl<S: Storable<Sum = S>> Sum for S {}

impl<'a> Caller<'a> {
    pub(super) fn extension(&self) -> Result {
        let routine = self.case.routine;
        match routine.formula() {
            _ if routine.has(Argument::Bias) => self.fuse(),
            _ if routine.has(Argument::Groups) && routine.output == routine.input => {
                with_scalar!(routine.input, T => self.groups::<T, T>())
            }
            _ if routine.has(Argument::Groups) && routine.input == ScalarType::F16 => self.groups::<f16, f32>(),
            _ if routine.has(Argument::Groups) => self.groups::<bf16, f32>(),
            Formula::Matmul | Formula::Matvec => {
                with_mix!([routine.input, routine.second, routine.output], [T, U, V] => self.mixed::<T, U, V>())
            }
            _ => with_scalar!(routine.input, T => self.of_one_type::<T>()),
        }
    }

    /// α and β, in the place that the case asks for.
    fn factors<S: Sum>(&self) -> Result<[AnyFactor<'a, S>; 2]> {
        let values = [self.case.alpha, self.case.beta];
        if self.case.scalars_on_device {
            return Ok(self.upload::<S, 2>(values)?.map(AnyFactor::new));
        }
        let values: [S; 2] = bytemuck::pod_read_unaligned(&Array::of(S::TYPE, values.into_iter()).bytes);
        Ok(values.map(AnyFactor::new))
    }

    fn inputs<T: Storable, U: Storable>(&self) -> Result<(Matrix<'a, T>, Matrix<'a, U>)> {
        let Product { left, right, .. } = self.case.product();
        Ok((self.input_matrix(left)?, self.input_matrix(right)?))
    }

    fn mixed<T: Storable<Sum: Sum>, U: Storable, V: Storable>(&self) -> Result {
        let ([alpha, beta], (a, b)) = (self.factors::<T::Sum>()?, self.inputs::<T, U>()?);
        let mut c: MatrixMut<V> = self.matrix(C)?;
        self.repeat(|device| device.matmul(alpha, a, b, beta, c.as_mut()))
    }

    fn fuse(&self) -> Result {
        match [self.case.routine.input, self.case.routine.second] {
            [ScalarType::E4M3, ScalarType::E4M3] => self.fuse_narrow::<e4m3, e4m3>(),
            [ScalarType::E4M3, _] => self.fuse_narrow::<e4m3, e5m2>(),
            [_, ScalarType::E4M3] => self.fuse_narrow::<e5m2, e4m3>(),
            [_, ScalarType::E5M2] => self.fuse_narrow::<e5m2, e5m2>(),
            [ScalarType::F16, _] => self.fuse_narrow::<f16, f16>(),
            [ScalarType::BF16, _] => self.fuse_narrow::<bf16, bf16>(),
            [scalar, _] => with_scalar!(scalar, T => self.fused::<T, T, T>()),
        }
    }

    fn fuse_narrow<T: Storable<Sum = f32>, U: Storable>(&self) -> Result {
        match self.case.routine.output {
            ScalarType::F16 => self.fused::<T, U, f16>(),
            ScalarType::BF16 => self.fused::<T, U, bf16>(),
            _ => self.fused::<T, U, f32>(),
        }
    }

    fn fused<T: Storable<Sum: Sum>, U: Storable, V: Scalar>(&self) -> Result {
        let ([alpha, beta], (a, b)) = (self.factors::<T::Sum>()?, self.inputs::<T, U>()?);
        let matrix = |slot| self.case.uses(slot).then(|| self.matrix(slot)).transpose();
        let vector = |slot| self.case.uses(slot).then(|| self.vector(slot)).transpose();
        let epilogue = Epilogue::<V> {
            addend: matrix(ADDEND)?,
            bias: matrix(BIAS)?,
            a_scales: vector(A_SCALES)?,
            b_scales: vector(B_SCALES)?,
            activation: self.case.epilogue.activation,
        };
        let mut c: MatrixMut<V> = self.matrix(C)?;
        self.repeat(|device| device.matmul_fused(alpha, a, b, beta, c.as_mut(), epilogue))
    }

    fn groups<T: Scalar, V: Scalar>(&self) -> Result {
        let (parts, mut tables, mut groups) = (self.case.parts(), self.tables, vec![]);
        for case in &parts {
            let part = Caller { case, operands: operands(case), tables, ..*self };
            let c: MatrixMut<V> = part.matrix(C)?;
            groups.push((part.factors::<T::Sum>()?, part.inputs::<T, T>()?, c));
            tables = tables.map(|table| table + (case.batch * size_of::<Address>()) as Address);
        }
        self.repeat(|device| {
            device.matmul_groups(
                groups.iter_mut().map(|([alpha, beta], (a, b), c)| Group::new(*alpha, *a, *b, *beta, c.as_mut())),
            )
        })
    }

    fn of_one_type<T: Scalar>(&self) -> Result {
        let (Case { transposes, right, .. }, [alpha, beta]) = (*self.case, self.factors::<T::Sum>()?);
        let input = |slot: usize| self.input_matrix::<T>(View::of(slot, transposes[slot]));
        let (a, b, window) = (input(A)?, input(B)?, self.window());
        let mut to: MatrixMut<T> = self.matrix(self.case.outputs()[0])?;
        match self.case.routine.formula() {
            Formula::SolveMatrix => self.matmul_in_place::<T>(alpha),
            Formula::Add | Formula::CopyMatrix | Formula::AddMatrices | Formula::Rearrange => match self.case {
                Case { scalars_on_device: true, .. } => self.combine([alpha, beta], [a, b], to),
                // Plain numbers are what programs pass, and cost a tiny call less.
                case => self.combine([case.alpha, case.beta].map(T::Sum::from_c64), [a, b], to),
            },
            Formula::Convert => self.repeat(|device| device.copy_matrix(a, to.as_mut())),
            Formula::Unfold => self.repeat(|device| device.unfold(&window, a, to.as_mut())),
            Formula::Fold => self.repeat(|device| device.fold(&window, a, to.as_mut())),
            Formula::Convolve => self.repeat(|device| device.convolve(&window, alpha, a, b, beta, to.as_mut())),
            Formula::ScaleLines => {
                let (x, (a, mut to)) = (self.vector(X)?, if right { (a.transpose(), to.transpose()) } else { (a, to) });
                self.repeat(|device| device.scale_rows(x, a, to.as_mut()))
            }
            _ => {
                let (x, y, mut z): (_, _, VectorMut<T>) = (self.vector(X)?, self.vector(Y)?, self.vector(Z)?);
                self.repeat(|device| device.multiply_elements(alpha, x, y, beta, z.as_mut()))
            }
        }
    }

    fn combine<T: Scalar>(
        &self,
        [alpha, beta]: [impl Factor<T::Sum>; 2],
        [a, b]: [Matrix<T>; 2],
        mut to: MatrixMut<T>,
    ) -> Result {
        match self.case.routine.formula() {
            Formula::AddMatrices => self.repeat(|device| device.add_matrices(alpha, a, beta, b, to.as_mut())),
            Formula::Rearrange => self.rearrange::<T>(alpha),
            formula => {
                let from = if formula == Formula::Add { b } else { a };
                self.repeat(|device| device.add_matrix(alpha, from, beta, to.as_mut()))
            }
        }
    }

    fn window(&self) -> Window {
        let axes = self.case.window.axes;
        Window {
            channels: self.case.k,
            image: axes.map(|axis| axis.pixels),
            kernel: axes.map(|axis| axis.taps),
            padding: axes.map(|axis| axis.padding),
            stride: axes.map(|axis| axis.stride),
            dilation: axes.map(|axis| axis.dilation),
            flipped: self.case.window.flipped,
        }
    }

    fn rearrange<T: Scalar>(&self, alpha: impl Factor<T::Sum>) -> Result {
        let (from, view) = (self.case.source(A), View::of(A, self.case.transposes[0]));
        let to = if view.transposed { self.operands[A].transpose() } else { self.operands[A] };
        let storages = [from, to].map(|operand @ Operand { rows, columns, row_major, .. }| {
            let leading = operand.leading() as isize;
            let (down, across) = if row_major { (leading, 1) } else { (1, leading) };
            Storage::strided(rows, columns, down, across).at(operand.placing.offset)
        });
        // SAFETY: the terms of `Subject::call`.
        let mut elements =
            unsafe { VectorMut::<T>::from_raw(self.device.name(), self.arrays[A], self.case.lengths()[A], 1) }?;
        self.repeat(|device| device.rearrange(alpha, elements.as_mut(), storages, view.conjugated))
    }
}
