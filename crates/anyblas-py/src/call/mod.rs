//! One call from Python: its arguments, its errors, and the running of its operation.

mod arrays;
mod types;

pub use arrays::Output;

use crate::array::{Array, Few, common_batch, describe};
use crate::devices;
use crate::library::{Argument, Library, Object, have_one_class};
use crate::structure::View;
use anyblas::{Address, Device, DeviceName, ErrorKind, Precision, Result, ScalarType};
use arrays::Delivery;
use arrayvec::ArrayVec;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::fmt::Display;
use std::ops::Range;

/// A call on the CPU with fewer elements than this ends sooner than another thread could take the GIL and give it back.
const BRIEF: usize = 4096;

pub struct Call<'py> {
    pub name: &'static str,
    library: Library<'py>,
    /// The first array, beside which new ones are made, with its name and its device.
    like: Object<'py>,
    first: &'static str,
    device: DeviceName,
    precision: Option<Precision>,
    /// What the caller passed first, which decides the class of a new result.
    inputs: Few<Object<'py>>,
    /// The memory that is read, and that which is written. The objects keep it alive.
    read: Few<(Object<'py>, Range<Address>)>,
    written: Few<Range<Address>>,
    deliveries: Few<Delivery<'py>>,
    elements: usize,
}

impl<'py> Call<'py> {
    /// Starts a call with its inputs, of which the first decides the library and the device.
    pub fn begin<const N: usize>(
        name: &'static str,
        inputs: [(&'static str, &Object<'py>); N],
    ) -> PyResult<(Self, [Argument<'py>; N])> {
        let (key, given) = inputs[0];
        let library = Library::of(given)?;
        let first = library.look_at(key, given, false).map_err(|error| blame(given.py(), name, key, error))?;
        let call = Self {
            name,
            library,
            like: first.object.clone(),
            first: key,
            device: first.array.device,
            precision: None,
            inputs: inputs.iter().map(|(_, input)| (*input).clone()).collect(),
            read: Few::new(),
            written: Few::new(),
            deliveries: Few::new(),
            elements: 0,
        };
        let mut arguments = ArrayVec::<_, N>::new();
        arguments.push(first);
        for (name, input) in &inputs[1..] {
            arguments.push(call.argument(name, input, false)?);
        }
        Ok((call, arguments.into_inner().unwrap_or_else(|_| unreachable!("there is one for each input"))))
    }

    /// Like [`Self::begin`], for an operation that combines its inputs in one type, which is not a quantized one.
    pub fn begin_typed<const N: usize>(
        name: &'static str,
        inputs: [(&'static str, &Object<'py>); N],
    ) -> PyResult<(Self, ScalarType, [Argument<'py>; N])> {
        let (call, arguments) = Self::begin(name, inputs)?;
        let scalar = call.common_type(&arguments)?;
        Ok((call, scalar, arguments))
    }

    pub fn py(&self) -> Python<'py> {
        self.like.py()
    }

    /// An error of a kind, as the caller's library would raise it.
    pub fn error(&self, kind: ErrorKind, cause: impl Display) -> PyErr {
        let (name, cause) = (self.name, cause.to_string());
        let cause = cause.strip_prefix(name).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(&cause);
        self.library.exception(&kind.error(format_args!("{name}: {cause}")))
    }

    pub fn invalid(&self, cause: impl Display) -> PyErr {
        self.error(ErrorKind::Invalid, cause)
    }

    pub fn unsupported(&self, cause: impl Display) -> PyErr {
        self.error(ErrorKind::Unsupported, cause)
    }

    pub fn check<T>(&self, outcome: Result<T>) -> PyResult<T> {
        outcome.map_err(|error| self.error(error.kind(), error))
    }

    pub fn set_precision(&mut self, precision: Option<&Object<'py>>) -> PyResult<()> {
        self.precision = precision.map(|word| self.word("precision", word)).transpose()?;
        Ok(())
    }

    fn look_at(&self, name: &'static str, object: &Object<'py>, writes: bool) -> PyResult<Argument<'py>> {
        self.library.look_at(name, object, writes).map_err(|error| blame(self.py(), self.name, name, error))
    }

    /// Whether an object belongs to this call's library.
    fn is_own(&self, object: &Object<'py>) -> PyResult<bool> {
        Ok(have_one_class(object, &self.like) || Library::of(object)?.is(&self.library))
    }

    /// Whether an object is an array of this library, on a GPU.
    pub fn is_on_gpu(&self, name: &'static str, object: &Object<'py>) -> PyResult<bool> {
        Ok(!object.is_exact_instance_of::<View>()
            && self.is_own(object)?
            && self.look_at(name, object, false)?.array.device != DeviceName::CPU)
    }

    /// Looks at a further argument.
    pub fn argument(&self, name: &'static str, object: &Object<'py>, writes: bool) -> PyResult<Argument<'py>> {
        let (call, first) = (self.name, self.first);
        if !self.is_own(object)? {
            let (class, expected) = (object.get_type().fully_qualified_name()?, self.library.name()?);
            return Err(PyTypeError::new_err(format!(
                "{call}: {name} is a {class}, but {first} is taken as {expected}'s"
            )));
        }
        let argument = self.look_at(name, object, writes)?;
        let (device, expected) = (argument.array.device, self.device);
        if device != expected {
            return Err(self.invalid(format_args!("{name} is on {device}, but {first} is on {expected}")));
        }
        if writes && !argument.array.writable {
            return Err(PyValueError::new_err(format!("{call}: {name} is read-only")));
        }
        Ok(argument)
    }

    /// Looks at the argument `out`.
    pub fn out(&self, out: Option<&Object<'py>>) -> PyResult<Option<Argument<'py>>> {
        out.map(|out| self.argument("out", out, true)).transpose()
    }

    /// The shape to which the batches of these arrays broadcast.
    pub fn batch(&self, arrays: &[&Array]) -> PyResult<Few<usize>> {
        common_batch(arrays.iter().copied()).ok_or_else(|| {
            let shapes: Vec<_> = arrays.iter().map(|it| format!("{} is {}", it.name, describe(&it.shape()))).collect();
            self.invalid(format_args!("{}, and their batches cannot be broadcast together", shapes.join(" and ")))
        })
    }

    /// Runs the operation, on a GPU in the order of the library's current stream, and returns its outputs.
    ///
    /// Arrays may be dropped while that work is queued, as their library reuses memory only in the order of its stream.
    pub fn run_all(self, operation: &(dyn Fn(&Device) -> Result + Sync)) -> PyResult<Few<Object<'py>>> {
        let (py, name, precision) = (self.py(), self.device, self.precision);
        let run = |device: &Device| match precision {
            Some(precision) => operation(&device.clone().with_precision(precision)),
            None => operation(device),
        };
        self.check(if name != DeviceName::CPU {
            let (stream, lender) = (self.library.stream(&self.like)?, self.library.lender(&self.like));
            // SAFETY: the stream is the library's current one, on which its allocator orders the use of what it lends.
            py.detach(|| run(&unsafe { devices::gpu(name)?.adopt_stream(stream as *mut _)?.with_lender(lender) }))
        } else if self.elements < BRIEF {
            devices::cpu().and_then(run)
        } else {
            py.detach(|| devices::cpu().and_then(run))
        })?;
        let deliver = |delivery| match delivery {
            Delivery::New { object, is_number } => self.library.wrap(object, is_number, &self.inputs),
            Delivery::Itself(out) => Ok(out),
            Delivery::Copied(pair) => self.library.assign(&pair.0, &pair.1).map(|()| pair.0.given),
        };
        self.deliveries.into_iter().map(deliver).collect()
    }

    /// Like [`Self::run_all`], returning the one output or a tuple of several.
    pub fn run(self, operation: &(dyn Fn(&Device) -> Result + Sync)) -> PyResult<Object<'py>> {
        let py = self.py();
        match &self.run_all(operation)?[..] {
            [output] => Ok(output.clone()),
            outputs => Ok(PyTuple::new(py, outputs)?.into_any()),
        }
    }
}

/// A library's own exception about an argument, with the names put before its message. It keeps its class.
#[cold]
fn blame(py: Python, function: &str, name: &str, error: PyErr) -> PyErr {
    let exception = error.value(py);
    if let Ok((cause,)) = exception.getattr("args").and_then(|arguments| arguments.extract::<(String,)>()) {
        let subject =
            if cause.starts_with(&format!("{name} ")) { String::new() } else { format!("{name} cannot be used: ") };
        _ = exception.setattr("args", (format!("{function}: {subject}{cause}"),));
    }
    error
}
