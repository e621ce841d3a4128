//! Operations that turn vectors into one value, which stays on their device.

use crate::array::Array;
use crate::call::{Call, Output};
use crate::factor::{Number, ZERO};
use crate::library::Object;
use anyblas::{Device, Extreme, Result, ScalarType, with_scalar};
use pyo3::prelude::*;
use pyo3::types::PyString;

/// A reduction of one vector, whose result has the type that `result` gives for the vector's sums.
fn reduce<'py>(
    name: &'static str,
    (x, out): (&Object<'py>, Option<&Object<'py>>),
    result: fn(ScalarType) -> ScalarType,
    run: fn(&Device, ScalarType, &Array, &Array) -> Result,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [x]) = Call::begin_typed(name, [("x", x)])?;
    let (x, result) = (call.read(x, scalar)?, call.output(call.out(out)?, Output::new(&[], result(scalar.sum())))?);
    call.run(&|device| run(device, scalar, &x, &result))
}

/// A search for an extreme element, which is the largest unless another is named.
fn search<'py>(
    name: &'static str,
    (x, out): (&Object<'py>, Option<&Object<'py>>),
    extreme: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let int64 = PyString::new(x.py(), "int64");
    let (mut call, scalar, [x]) = Call::begin_typed(name, [("x", x)])?;
    let extreme = extreme.map_or(Ok(Extreme::Largest), |word| call.word("extreme", word))?;
    let (x, index) = (call.read(x, scalar)?, call.foreign_output(call.out(out)?, &int64)?);
    call.run(&|device| with_scalar!(scalar, T => device.find_into::<T, u64>(extreme, x.vector()?, index.element()?)))
}

/// The sum of x * y. For the complex inner product, pass `conj(x)`. Sums of half types are float32.
#[pyfunction]
#[pyo3(signature = (x, y, out=None))]
pub fn dot<'py>(x: &Object<'py>, y: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    let (mut call, scalar, [x, y]) = Call::begin_typed("dot", [("x", x), ("y", y)])?;
    let (x, y) = (call.read(x, scalar)?, call.read(y, scalar)?);
    let result = call.output(call.out(out)?, Output::new(&[], scalar.sum()))?;
    call.run(&|device| with_scalar!(scalar, T => device.dot_into::<T>(x.vector()?, y.vector()?, result.element()?)))
}

/// `start` plus the sum of x * y, for float32 vectors, summed and returned in float64.
#[pyfunction]
#[pyo3(signature = (x, y, out=None, start=ZERO), text_signature = "(x, y, out=None, start=0)")]
pub fn wide_dot<'py>(
    x: &Object<'py>,
    y: &Object<'py>,
    out: Option<&Object<'py>>,
    start: Number<'py>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [x, y]) = Call::begin_typed("wide_dot", [("x", x), ("y", y)])?;
    if scalar != ScalarType::F32 {
        return Err(call.unsupported(format_args!("x and y are {scalar}, but must be f32")));
    }
    let (start, x, y) = (call.factor("start", start, scalar)?, call.read(x, scalar)?, call.read(y, scalar)?);
    let result = call.output(call.out(out)?, Output::new(&[], ScalarType::F64))?;
    call.run(&|device| device.wide_dot_into::<f64>(start.get(), x.vector()?, y.vector()?, result.element()?))
}

/// The Euclidean norm of a vector, which overflows or underflows only if the result does.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
pub fn norm<'py>(x: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    reduce(
        "norm",
        (x, out),
        ScalarType::part,
        |device, scalar, x, result| with_scalar!(scalar, T => device.norm_into::<T>(x.vector()?, result.element()?)),
    )
}

/// The sum of abs(x.real) + abs(x.imag) over a vector.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
pub fn absolute_sum<'py>(x: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    reduce(
        "absolute_sum",
        (x, out),
        ScalarType::part,
        |device, scalar, x, sum| with_scalar!(scalar, T => device.absolute_sum_into::<T>(x.vector()?, sum.element()?)),
    )
}

/// The sum of a vector. Sums of half types are float32.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
pub fn sum<'py>(x: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    reduce(
        "sum",
        (x, out),
        ScalarType::sum,
        |device, scalar, x, result| with_scalar!(scalar, T => device.sum_into::<T>(x.vector()?, result.element()?)),
    )
}

/// The index of a vector's first extreme element, or 0 if it is empty. A NaN wins only in first place.
///
/// "largest" and "smallest" compare abs(x.real) + abs(x.imag). "maximum" and "minimum" compare real values.
#[pyfunction]
#[pyo3(signature = (x, extreme, out=None))]
pub fn find<'py>(x: &Object<'py>, extreme: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    search("find", (x, out), Some(extreme))
}

/// The index of a vector's first largest abs(x.real) + abs(x.imag): `find(x, "largest")`.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
pub fn largest<'py>(x: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Object<'py>> {
    search("largest", (x, out), None)
}
