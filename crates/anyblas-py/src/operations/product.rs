//! Products of two matrices, with NumPy's rules for vectors and batches.

use crate::array::{Array, Axis, Few};
use crate::call::{Call, Output};
use crate::factor::{Factor, Number, ONE, ZERO};
use crate::library::{Argument, Object};
use crate::option::convert;
use crate::views::{Matrices, for_each_batch};
use anyblas::{Device, Group, Result, Scalar, ScalarType, check_mix, with_mix, with_scalar};
use pyo3::prelude::*;

/// C = αAB + βC, with every array made a batch of matrices.
pub struct Product {
    pub a: Array,
    pub b: Array,
    pub c: Array,
    pub factors: [Factor; 2],
    pub mix: [ScalarType; 3],
}

impl<'py> Call<'py> {
    /// The types of A, B and C. A mix that anyblas has is taken as it is, and any other is left to the library's rules.
    pub fn mix(
        &self,
        inputs: &[Argument<'py>; 2],
        out: &Option<Argument<'py>>,
        dtype: Option<&Object<'py>>,
    ) -> PyResult<[ScalarType; 3]> {
        let asked = dtype.map(|dtype| self.scalar_of(dtype)).transpose()?;
        let stored = asked.or(out.as_ref().and_then(|out| out.array.scalar));
        if let (Some(a), Some(b), Some(c)) = (inputs[0].array.scalar, inputs[1].array.scalar, stored)
            && check_mix(self.name, [a, b, c]).is_ok()
        {
            return Ok([a, b, c]);
        }
        let mix = [asked.map_or_else(|| self.promote(inputs), Ok)?; 3];
        self.check(check_mix(self.name, mix)).map(|()| mix)
    }

    /// The shape of the product of two batches of matrices.
    fn product_shape(&self, a: &Array, b: &Array) -> PyResult<Few<usize>> {
        let ([m, k], [depth, n]) = (a.sides(), b.sides());
        if k != depth {
            let (a, b) = (a.name, b.name);
            return Err(self.invalid(format_args!(
                "{a} is {m} x {k} and {b} is {depth} x {n}, but {a} needs as many columns as {b} has rows"
            )));
        }
        let mut shape = self.batch(&[a, b])?;
        shape.extend([m, n]);
        Ok(shape)
    }

    /// As in NumPy, a vector on the left is a row, one on the right is a column, and the result lacks the added axis.
    pub fn product(
        &mut self,
        [a, b]: [Argument<'py>; 2],
        out: Option<Argument<'py>>,
        factors: [Factor; 2],
        mix: [ScalarType; 3],
        kind: Kind,
    ) -> PyResult<Product> {
        let (mut a, mut b) = (self.read(a, mix[0])?, self.read(b, mix[1])?);
        if let Some(number) = [&a, &b].iter().find(|array| array.axes.is_empty()) {
            return Err(self.invalid(format_args!("{} has no dimensions, but needs at least one", number.name)));
        }
        let (is_row, is_column) = (a.axes.len() == 1, b.axes.len() == 1 || kind == Kind::WithVectors);
        if is_row {
            a.axes.insert(0, Axis::SINGLE);
        }
        if is_column {
            b.axes.push(Axis::SINGLE);
        }
        let mut shape = self.product_shape(&a, &b)?;
        let kept = usize::from(!is_column);
        shape.truncate(shape.len() - 1 + kept);
        if is_row {
            shape.remove(shape.len() - 1 - kept);
        }
        let is_read = kind != Kind::WithAddend && factors[1].reads();
        let mut c = self.output(out, Output { is_read, ..Output::new(&shape, mix[2]) })?;
        if is_column {
            c.axes.push(Axis::SINGLE);
        }
        if is_row {
            c.axes.insert(c.axes.len().saturating_sub(1), Axis::SINGLE);
        }
        Ok(Product { a, b, c, factors, mix })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// The last axis of B holds vectors, however many others there are.
    WithVectors,
    /// β multiplies another matrix than the output.
    WithAddend,
}

impl Product {
    fn run(&self, device: &Device) -> Result {
        for_each_batch([&self.a, &self.b, &self.c], &mut |[a, b, c]| {
            // A batch that shares one input is a single product, if its rows or its columns are evenly spaced.
            let tall = || Some([a.stacked(0)?, b.repeated()?, c.stacked(0)?]);
            let wide = || Some([a.repeated()?, b.stacked(1)?, c.stacked(1)?]);
            self.multiply(device, tall().or_else(wide).unwrap_or([a, b, c]))
        })
    }

    fn symmetrize<T: Scalar, C: Scalar<Sum = T::Sum>>(&self, device: &Device) -> Result {
        let [alpha, beta] = &self.factors;
        for_each_batch([&self.a, &self.b, &self.c], &mut |[a, b, c]| {
            device.matmul_symmetrized::<T, C>(alpha.get(), a.read()?, b.read()?, beta.get(), c.write()?)
        })
    }

    fn multiply(&self, device: &Device, [a, b, c]: [Matrices; 3]) -> Result {
        let [alpha, beta] = &self.factors;
        // `matvec` takes a matrix in any storage, but with no depth it would leave the result alone.
        let (is_column, is_row) = (b.is_line(1) && c.is_line(1), a.is_line(0) && c.is_line(0));
        if (is_column || is_row) && self.mix[0] == self.mix[2] && self.a.sides()[1] > 0 {
            return with_scalar!(self.mix[0], T => {
                let (a, b, c) = (a.read::<T>()?, b.read()?, c.write()?);
                let (a, b, c) = if is_column { (a, b, c) } else { (b.transpose(), a.transpose(), c.transpose()) };
                device.matvec(alpha.get(), a, b.column(0)?, beta.get(), c.column(0)?)
            });
        }
        with_mix!(self.mix, [A, B, C] => {
            device.matmul(alpha.get(), a.read::<A>()?, b.read::<B>()?, beta.get(), c.write::<C>()?)
        })
    }
}

/// alpha * (a @ b) + beta * out, with the rules of `numpy.matmul` for vectors, batches and types.
///
/// `precision` is "full", "fast", "tf32" or "native", and says how float32 and complex64 may use matrix cores.
/// `dtype`, or else the type of `out`, picks a mixed product: float16 or bfloat16 to float32, float8 to any of those,
/// or int8 to int32. One of `a`, `b` and `out` may be a `View` with a structure. With beta = 0, `out` is not read.
#[pyfunction]
#[pyo3(signature = (a, b, out=None, alpha=ONE, beta=ZERO, precision=None, *, dtype=None))]
#[pyo3(text_signature = "(a, b, out=None, alpha=1, beta=0, precision=None, *, dtype=None)")]
pub fn matmul<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
    precision: Option<&Object<'py>>,
    dtype: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let (mut call, inputs) = Call::begin("matmul", [("a", a), ("b", b)])?;
    call.set_precision(precision)?;
    let out = call.out(out)?;
    let mix = call.mix(&inputs, &out, dtype)?;
    let factors = call.factors(alpha, beta, mix[0])?;
    let product = call.product(inputs, out, factors, mix, Kind::Plain)?;
    call.run(&|device| product.run(device))
}

/// alpha * (a @ x) + beta * out for each vector along the last axis of `x`, as in `numpy.matvec`.
///
/// With one vector, `a` may be a `View` in any storage.
#[pyfunction]
#[pyo3(signature = (a, x, out=None, alpha=ONE, beta=ZERO), text_signature = "(a, x, out=None, alpha=1, beta=0)")]
pub fn matvec<'py>(
    a: &Object<'py>,
    x: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, inputs) = Call::begin_typed("matvec", [("a", a), ("x", x)])?;
    if inputs[0].array.axes.len() < 2 || !inputs[1].array.structure.is_plain() {
        return Err(call.invalid("a must hold matrices, and x vectors"));
    }
    let factors = call.factors(alpha, beta, scalar)?;
    let product = call.product(inputs, call.out(out)?, factors, [scalar; 3], Kind::WithVectors)?;
    call.run(&|device| product.run(device))
}

/// p + p.T + beta * out with p = alpha * (a @ b), or with p.conj().T, on the triangle that `out` stores.
///
/// `out` is a symmetric or a Hermitian `View`, and is returned. It may be float32 for inputs of a half type.
#[pyfunction]
#[pyo3(signature = (a, b, out, alpha=ONE, beta=ZERO, precision=None))]
#[pyo3(text_signature = "(a, b, out, alpha=1, beta=0, precision=None)")]
pub fn matmul_symmetrized<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    out: &Object<'py>,
    alpha: Number<'py>,
    beta: Number<'py>,
    precision: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, inputs) = Call::begin_typed("matmul_symmetrized", [("a", a), ("b", b)])?;
    call.set_precision(precision)?;
    let (factors, out) = (call.factors(alpha, beta, scalar)?, call.argument("out", out, true)?);
    let stored = if out.array.scalar == Some(scalar.sum()) { scalar.sum() } else { scalar };
    let product = call.product(inputs, Some(out), factors, [scalar, scalar, stored], Kind::Plain)?;
    call.run(&|device| {
        with_scalar!(scalar, T => match stored == scalar {
            true => product.symmetrize::<T, T>(device),
            false => product.symmetrize::<T, <T as Scalar>::Sum>(device),
        })
    })
}

/// The list of alpha * (a[i] @ b[i]) + beta * out[i], where each product may have its own shape.
///
/// Small products share one launch on a GPU, and are spread over the threads of the CPU. All have one type.
#[pyfunction]
#[pyo3(signature = (a, b, out=None, alpha=ONE, beta=ZERO, precision=None))]
#[pyo3(text_signature = "(a, b, out=None, alpha=1, beta=0, precision=None)")]
pub fn matmul_groups<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
    precision: Option<&Object<'py>>,
) -> PyResult<Vec<Object<'py>>> {
    let list = |name, given| convert::<Vec<Object>>("matmul_groups", name, given);
    let (a, b, out) = (list("a", a)?, list("b", b)?, out.map(|out| list("out", out)).transpose()?);
    let lengths = [a.len(), b.len(), out.as_ref().map_or(a.len(), Vec::len)];
    if lengths != [a.len(); 3] {
        let message = format!("matmul_groups: a, b and out must be equally long, but have the lengths {lengths:?}");
        return Err(pyo3::exceptions::PyValueError::new_err(message));
    }
    let Some(first) = a.first() else { return Ok(vec![]) };
    let (mut call, _) = Call::begin("matmul_groups", [("a", first)])?;
    call.set_precision(precision)?;
    let pairs = a.iter().zip(&b).flat_map(|(a, b)| [call.argument("a", a, false), call.argument("b", b, false)]);
    let inputs = pairs.collect::<PyResult<Vec<_>>>()?;
    let scalar = call.common_type(&inputs)?;
    let factors = call.factors(alpha, beta, scalar)?;
    let mut products = Vec::new();
    for (index, pair) in inputs.as_chunks().0.iter().enumerate() {
        let out = call.out(out.as_ref().map(|out| &out[index]))?;
        products.push(call.product(Clone::clone(pair), out, factors.clone(), [scalar; 3], Kind::Plain)?);
    }
    call.run_all(&|device| with_scalar!(scalar, T => run_groups::<T>(device, &products))).map(Few::into_vec)
}

fn run_groups<T: Scalar>(device: &Device, products: &[Product]) -> Result {
    let mut groups = Vec::<Group<T>>::new();
    for Product { a, b, c, factors: [alpha, beta], .. } in products {
        for_each_batch([a, b, c], &mut |[a, b, c]| {
            groups.push(Group::new(alpha.get(), a.read()?, b.read()?, beta.get(), c.write()?));
            Ok(())
        })?;
    }
    device.matmul_groups(groups)
}
