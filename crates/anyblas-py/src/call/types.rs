//! The type in which a call works, by the rules of the caller's library.

use super::{Call, blame};
use crate::library::{Argument, Object};
use anyblas::ScalarType;
use pyo3::prelude::*;

impl<'py> Call<'py> {
    /// The type that one of the library's stands for.
    pub fn scalar_of(&self, dtype: &Object<'py>) -> PyResult<ScalarType> {
        let mut probe =
            self.library.empty(&self.like, &[0], dtype).map_err(|error| blame(self.py(), self.name, "dtype", error))?;
        probe.array.name = "dtype";
        probe.array.scalar.ok_or_else(|| self.unknown_type(&[probe]))
    }

    /// The type in which these arguments are combined, by the rules of their library.
    pub fn promote(&self, arguments: &[Argument<'py>]) -> PyResult<ScalarType> {
        let first = arguments[0].array.scalar;
        let scalar = if arguments.iter().all(|argument| argument.array.scalar == first) && first.is_some() {
            first
        } else if let Some(dtype) = self.library.promote(arguments).map_err(|_| self.unknown_type(arguments))? {
            self.library.empty(&self.like, &[0], &dtype)?.array.scalar
        } else {
            return Err(self.unsupported(format_args!("{}, but they must have one type", types(arguments))));
        };
        scalar.ok_or_else(|| self.unknown_type(arguments))
    }

    /// Like [`Self::promote`], for an operation that takes no quantized type.
    pub fn common_type(&self, arguments: &[Argument<'py>]) -> PyResult<ScalarType> {
        Some(self.promote(arguments)?)
            .filter(|scalar| ScalarType::COMMON.contains(scalar))
            .ok_or_else(|| self.unknown_type(arguments))
    }

    fn unknown_type(&self, arguments: &[Argument<'py>]) -> PyErr {
        self.unsupported(format_args!(
            "{}. The supported types are float16, bfloat16, float32, float64, complex64 and complex128, and in matmul \
             also int8, float8_e4m3fn and float8_e5m2",
            types(arguments)
        ))
    }
}

/// As in "a is float32 and b is int64".
pub fn types(arguments: &[Argument]) -> String {
    let one = |argument: &Argument| {
        let dtype = argument.object.getattr("dtype").map(|dtype| dtype.to_string()).unwrap_or_default();
        format!("{} is {dtype}", argument.array.name)
    };
    arguments.iter().map(one).collect::<Vec<_>>().join(" and ")
}
