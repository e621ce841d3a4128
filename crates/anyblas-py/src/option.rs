//! Arguments that are words, flags and sizes. They are converted here, since PyO3's own errors name neither the
//! function nor the argument.

use crate::call::Call;
use crate::library::Object;
use anyblas::Error;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use std::str::FromStr;

/// What an option can be converted to.
pub trait Value<'py>: FromPyObjectOwned<'py> {
    /// As in "it must be ...".
    const EXPECTED: &'static str;
}

impl Value<'_> for bool {
    const EXPECTED: &'static str = "True or False";
}

impl Value<'_> for u32 {
    const EXPECTED: &'static str = "a whole number that is not negative";
}

impl Value<'_> for [isize; 2] {
    const EXPECTED: &'static str = "two whole numbers";
}

impl Value<'_> for [usize; 2] {
    const EXPECTED: &'static str = "two whole numbers that are not negative";
}

impl Value<'_> for PyBackedStr {
    const EXPECTED: &'static str = "a string";
}

impl<'py> Value<'py> for Vec<Object<'py>> {
    const EXPECTED: &'static str = "a list of arrays";
}

/// An option whose default is not `None`.
pub enum Optional<'py, T> {
    Default(T),
    Given(Object<'py>),
}

pub const FALSE: Optional<bool> = Optional::Default(false);

impl<'py, T> FromPyObject<'_, 'py> for Optional<'py, T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self::Given(object.to_owned()))
    }
}

impl<'py, T: Value<'py>> Optional<'py, T> {
    pub fn convert(self, function: &str, name: &str) -> PyResult<T> {
        match self {
            Self::Default(value) => Ok(value),
            Self::Given(object) => convert(function, name, &object),
        }
    }
}

pub fn convert<'py, T: Value<'py>>(function: &str, name: &str, given: &Object<'py>) -> PyResult<T> {
    given.extract::<T>().map_err(|cause| refuse(function, name, given, T::EXPECTED, cause.into()))
}

/// The error for an argument that could not be converted: a `TypeError` if its cause is one, else a `ValueError`.
#[cold]
pub fn refuse(function: &str, name: &str, given: &Object, expected: &str, cause: PyErr) -> PyErr {
    let py = given.py();
    let brief = py.import("reprlib").and_then(|reprlib| reprlib.call_method1("repr", (given,)));
    let message =
        format!("{function}: {name} is {}, but must be {expected}", brief.as_ref().unwrap_or(&given.get_type()));
    let error =
        if cause.is_instance_of::<PyTypeError>(py) { PyTypeError::new_err } else { PyValueError::new_err }(message);
    error.set_cause(py, Some(cause));
    error
}

impl<'py> Call<'py> {
    /// A refusal, with a wrong value raised as the caller's library would raise it.
    pub fn in_own_class(&self, refusal: PyErr) -> PyErr {
        let py = self.py();
        if refusal.is_instance_of::<PyValueError>(py) { self.invalid(refusal.value(py)) } else { refusal }
    }

    pub fn option<T: Value<'py>>(&self, name: &str, option: Optional<'py, T>) -> PyResult<T> {
        option.convert(self.name, name).map_err(|refusal| self.in_own_class(refusal))
    }

    /// An option that is one of a few words.
    pub fn word<T: FromStr<Err = Error>>(&self, name: &str, given: &Object<'py>) -> PyResult<T> {
        self.check(convert::<PyBackedStr>(self.name, name, given)?.parse())
    }
}
