//! α and β: Python numbers, or arrays of one element that stay on a GPU.

use crate::array::{Array, Axes, describe};
use crate::call::Call;
use crate::library::Object;
use crate::option::refuse;
use anyblas::{AnyFactor, ScalarType, Storable, c32, c64};
use bytemuck::cast;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat, PyInt};

/// A factor as it was passed.
pub enum Number<'py> {
    Real(f64),
    Other(Object<'py>),
}

pub const ZERO: Number = Number::Real(0.0);
pub const ONE: Number = Number::Real(1.0);

impl<'py> FromPyObject<'_, 'py> for Number<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let is_real = object.is_instance_of::<PyFloat>() || object.is_instance_of::<PyInt>();
        Ok(is_real.then(|| object.extract().ok()).flatten().map_or_else(|| Self::Other(object.to_owned()), Self::Real))
    }
}

fn to_complex(object: &Object) -> PyResult<c64> {
    // `complex` would parse text, to which 0 cannot be added.
    let value = object.py().get_type::<PyComplex>().call1((object.add(0)?,))?.cast_into::<PyComplex>()?;
    Ok(c64::new(value.real(), value.imag()))
}

/// A factor that suits the type that it multiplies.
#[derive(Clone)]
pub enum Factor {
    Value(c64),
    Element(Box<Array>),
}

impl<'py> Call<'py> {
    /// A factor of sums of type `scalar`.
    pub fn factor(&mut self, name: &'static str, number: Number<'py>, scalar: ScalarType) -> PyResult<Factor> {
        let value = match number {
            Number::Real(value) => c64::from(value),
            Number::Other(object) if self.is_on_gpu(name, &object)? => {
                let mut argument = self.argument(name, &object, false)?;
                if argument.array.len() != 1 {
                    let shape = describe(&argument.array.shape());
                    return Err(self.invalid(format_args!("{name} has the shape {shape}, but must be one number")));
                }
                // Only a copy can resolve PyTorch's conjugate bit.
                argument.array.regular &= !argument.array.conjugate;
                return Ok(Factor::Element(Box::new(Array { axes: Axes::new(), ..self.read(argument, scalar)? })));
            }
            Number::Other(object) => to_complex(&object)
                .map_err(|cause| self.in_own_class(refuse(self.name, name, &object, "a number", cause)))?,
        };
        if value.im != 0.0 && !scalar.is_complex() {
            return Err(self.unsupported(format_args!("{name} is {value}, but must be real")));
        }
        if scalar.is_integer() && f64::from(value.re as i32) != value.re {
            return Err(self.unsupported(format_args!("{name} is {}, but must be a 32-bit integer", value.re)));
        }
        Ok(Factor::Value(value))
    }

    /// α and β, for inputs of type `scalar`.
    pub fn factors(&mut self, alpha: Number<'py>, beta: Number<'py>, scalar: ScalarType) -> PyResult<[Factor; 2]> {
        Ok([self.factor("alpha", alpha, scalar.sum())?, self.factor("beta", beta, scalar.sum())?])
    }
}

impl Factor {
    /// Whether what it multiplies may be read.
    pub fn reads(&self) -> bool {
        !matches!(self, Self::Value(c64::ZERO))
    }

    pub fn get<S: Storable<Sum = S>>(&self) -> AnyFactor<'_, S> {
        match *self {
            Self::Element(ref array) => AnyFactor::new(array.first::<S, &S>()),
            Self::Value(value) => AnyFactor::new(match S::TYPE {
                ScalarType::I32 => cast::<_, S>(value.re as i32),
                ScalarType::F32 => cast(value.re as f32),
                ScalarType::F64 => cast(value.re),
                ScalarType::C32 => cast(c32::new(value.re as f32, value.im as f32)),
                _ => cast(value),
            }),
        }
    }
}
