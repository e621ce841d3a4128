//! Triangular products and solves, rank updates, and operations on each element of matrices.

use crate::array::{Array, Few};
use crate::call::{Call, Output};
use crate::factor::{Number, ONE, ZERO};
use crate::library::Object;
use crate::option::{FALSE, Optional};
use crate::views::for_each_batch;
use anyblas::{Storage, with_scalar};
use pyo3::prelude::*;

impl Call<'_> {
    /// The shape of the first array's matrices, in the batch of all the arrays.
    fn matrices_like(&self, arrays: &[&Array]) -> PyResult<Few<usize>> {
        Ok(self.batch(arrays)?.into_iter().chain(arrays[0].sides()).collect())
    }
}

/// b = alpha * (a @ b), for a triangular `View`. Returns `b`. For b @ a, pass both transposed.
#[pyfunction]
#[pyo3(signature = (a, b, alpha=ONE, precision=None), text_signature = "(a, b, alpha=1, precision=None)")]
pub fn matmul_in_place<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    alpha: Number<'py>,
    precision: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a, b]) = Call::begin_typed("matmul_in_place", [("a", a), ("b", b)])?;
    call.set_precision(precision)?;
    let (alpha, a, b) = (call.factor("alpha", alpha, scalar.sum())?, call.read(a, scalar)?, call.update(b, scalar)?);
    call.run(&|device| {
        with_scalar!(scalar, T => device.matmul_in_place::<T>(alpha.get(), a.single()?.read()?, b.single()?.write()?))
    })
}

/// x = a @ x, for a triangular `View` in any storage. Returns `x`.
#[pyfunction]
pub fn matvec_in_place<'py>(a: &Object<'py>, x: &Object<'py>) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a, x]) = Call::begin_typed("matvec_in_place", [("a", a), ("x", x)])?;
    let (a, x) = (call.read(a, scalar)?, call.update(x, scalar)?);
    call.run(&|device| with_scalar!(scalar, T => device.matvec_in_place::<T>(a.single()?.read()?, x.vector_mut()?)))
}

/// The vector x with a @ x = b, for a triangular `View` in any storage. `out=b` solves in place.
///
/// As in BLAS, a zero on the diagonal gives infinities and no error.
#[pyfunction]
#[pyo3(signature = (a, b, out=None))]
pub fn solve<'py>(a: &Object<'py>, b: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a, b]) = Call::begin_typed("solve", [("a", a), ("b", b)])?;
    let (a, x) = (call.read(a, scalar)?, call.replace(b, out, &[], scalar)?);
    call.run(&|device| with_scalar!(scalar, T => device.solve::<T>(a.single()?.read()?, x.vector_mut()?)))
}

/// The matrices x with a @ x = alpha * b, for a triangular `View` in full storage. `out=b` solves in place.
///
/// Batches are broadcast. For x @ a = alpha * b, pass both transposed.
#[pyfunction]
#[pyo3(signature = (a, b, out=None, alpha=ONE, precision=None))]
#[pyo3(text_signature = "(a, b, out=None, alpha=1, precision=None)")]
pub fn solve_matrix<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    precision: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a, b]) = Call::begin_typed("solve_matrix", [("a", a), ("b", b)])?;
    call.set_precision(precision)?;
    let (alpha, batch) = (call.factor("alpha", alpha, scalar.sum())?, call.batch(&[&a.array, &b.array])?);
    let (a, x) = (call.read(a, scalar)?, call.replace(b, out, &batch, scalar)?);
    call.run(&|device| {
        for_each_batch(
            [&a, &x],
            &mut |[a, x]| with_scalar!(scalar, T => device.solve_matrix::<T>(alpha.get(), a.read()?, x.write()?)),
        )
    })
}

fn update_rank<'py>(
    name: &'static str,
    [x, y, a]: [&Object<'py>; 3],
    alpha: Number<'py>,
    symmetrize: bool,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [x, y, a]) = Call::begin_typed(name, [("x", x), ("y", y), ("a", a)])?;
    let alpha = call.factor("alpha", alpha, scalar.sum())?;
    let (x, y, a) = (call.read(x, scalar)?, call.read(y, scalar)?, call.update(a, scalar)?);
    call.run(&|device| {
        with_scalar!(scalar, T => {
            let (x, y, a) = (x.vector::<T>()?, y.vector()?, a.single()?.write()?);
            match symmetrize {
                true => device.rank_update_symmetrized(alpha.get(), x, y, a),
                false => device.rank_update(alpha.get(), x, y, a),
            }
        })
    })
}

/// a += alpha * outer(x, y), on the elements that `a` stores. Returns `a`. For a Hermitian update, pass `conj(y)`.
#[pyfunction]
#[pyo3(signature = (x, y, a, alpha=ONE), text_signature = "(x, y, a, alpha=1)")]
pub fn rank_update<'py>(
    x: &Object<'py>,
    y: &Object<'py>,
    a: &Object<'py>,
    alpha: Number<'py>,
) -> PyResult<Object<'py>> {
    update_rank("rank_update", [x, y, a], alpha, false)
}

/// a += p + p.T for a symmetric `View`, or p + p.conj().T for a Hermitian one, with p = alpha * outer(x, y).
///
/// Returns `a`.
#[pyfunction]
#[pyo3(signature = (x, y, a, alpha=ONE), text_signature = "(x, y, a, alpha=1)")]
pub fn rank_update_symmetrized<'py>(
    x: &Object<'py>,
    y: &Object<'py>,
    a: &Object<'py>,
    alpha: Number<'py>,
) -> PyResult<Object<'py>> {
    update_rank("rank_update_symmetrized", [x, y, a], alpha, true)
}

/// alpha * a + beta * out. With beta = 0, `out` is not read, so a transposed `a` makes this a transposing copy.
#[pyfunction]
#[pyo3(signature = (a, out=None, alpha=ONE, beta=ZERO), text_signature = "(a, out=None, alpha=1, beta=0)")]
pub fn add_matrix<'py>(
    a: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a]) = Call::begin_typed("add_matrix", [("a", a)])?;
    let ([alpha, beta], a) = (call.factors(alpha, beta, scalar)?, call.read(a, scalar)?);
    let b = call
        .output(call.out(out)?, Output { is_read: beta.reads(), ..Output::new(&call.matrices_like(&[&a])?, scalar) })?;
    call.run(&|device| {
        for_each_batch([&a, &b], &mut |[a, b]| {
            with_scalar!(scalar, T => device.add_matrix::<T>(alpha.get(), a.read()?, beta.get(), b.write()?))
        })
    })
}

/// alpha * a + beta * b, for matrices of one shape. Batches are broadcast.
#[pyfunction]
#[pyo3(signature = (a, b, out=None, alpha=ONE, beta=ONE), text_signature = "(a, b, out=None, alpha=1, beta=1)")]
pub fn add_matrices<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a, b]) = Call::begin_typed("add_matrices", [("a", a), ("b", b)])?;
    let ([alpha, beta], a, b) = (call.factors(alpha, beta, scalar)?, call.read(a, scalar)?, call.read(b, scalar)?);
    let c = call.output(call.out(out)?, Output::new(&call.matrices_like(&[&a, &b])?, scalar))?;
    call.run(&|device| {
        for_each_batch([&a, &b, &c], &mut |[a, b, c]| {
            with_scalar!(scalar, T => {
                device.add_matrices::<T>(alpha.get(), a.read()?, beta.get(), b.read()?, c.write()?)
            })
        })
    })
}

/// diag(x) @ a. For a @ diag(x), pass `a` and `out` transposed.
#[pyfunction]
#[pyo3(signature = (x, a, out=None))]
pub fn scale_rows<'py>(x: &Object<'py>, a: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    let (mut call, scalar, [x, a]) = Call::begin_typed("scale_rows", [("x", x), ("a", a)])?;
    let (x, a) = (call.read(x, scalar)?, call.read(a, scalar)?);
    let c = call.output(call.out(out)?, Output::new(&call.matrices_like(&[&a])?, scalar))?;
    call.run(&|device| {
        for_each_batch(
            [&a, &c],
            &mut |[a, c]| with_scalar!(scalar, T => device.scale_rows::<T>(x.vector()?, a.read()?, c.write()?)),
        )
    })
}

/// Copies the elements that `out` stores. `a` stores the same ones, in any storage, so this packs triangles.
#[pyfunction]
#[pyo3(signature = (a, out=None))]
pub fn copy_matrix<'py>(a: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    let (mut call, scalar, [a]) = Call::begin_typed("copy_matrix", [("a", a)])?;
    let a = call.read(a, scalar)?;
    let b = call.output(call.out(out)?, Output::new(&call.matrices_like(&[&a])?, scalar))?;
    call.run(&|device| {
        for_each_batch(
            [&a, &b],
            &mut |[a, b]| with_scalar!(scalar, T => device.copy_matrix::<T>(a.read()?, b.write()?)),
        )
    })
}

/// Moves a matrix within a contiguous vector from one pair of strides to another, and returns the vector.
///
/// Strides count elements. `rearrange(x, (m, n), (n, 1), (1, m))` transposes a row-major matrix in place. The matrix
/// is multiplied by alpha, after it is conjugated if that is asked for.
#[pyfunction]
#[pyo3(signature = (elements, shape, source, target, alpha=ONE, conjugate=FALSE))]
#[pyo3(text_signature = "(elements, shape, source, target, alpha=1, conjugate=False)")]
pub fn rearrange<'py>(
    elements: &Object<'py>,
    shape: Optional<'py, [usize; 2]>,
    source: Optional<'py, [isize; 2]>,
    target: Optional<'py, [isize; 2]>,
    alpha: Number<'py>,
    conjugate: Optional<'py, bool>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [elements]) = Call::begin_typed("rearrange", [("elements", elements)])?;
    let (alpha, elements) = (call.factor("alpha", alpha, scalar.sum())?, call.update(elements, scalar)?);
    let ([rows, columns], conjugate) = (call.option("shape", shape)?, call.option("conjugate", conjugate)?);
    let strides = [call.option("source", source)?, call.option("target", target)?];
    let storages = strides.map(|[down, across]| Storage::strided(rows, columns, down, across));
    call.run(&|device| {
        with_scalar!(scalar, T => device.rearrange::<T>(alpha.get(), elements.vector_mut()?, storages, conjugate))
    })
}
