//! The caller's array library, as `anyblas._libraries` presents it: its memory, casts, streams and exceptions.

use crate::array::Array;
use crate::exchange::{self, is_plain_numpy};
use crate::structure::View;
use anyblas::kernel::Loan;
use anyblas::{Error, ErrorKind, Result, ScalarType};
use pyo3::exceptions::PyRuntimeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyTuple};

pub type Object<'py> = Bound<'py, PyAny>;

/// The name that the libraries have for a type.
pub fn dtype(py: Python<'_>, scalar: ScalarType) -> &Bound<'_, PyString> {
    match scalar {
        ScalarType::F16 => intern!(py, "float16"),
        ScalarType::BF16 => intern!(py, "bfloat16"),
        ScalarType::F32 => intern!(py, "float32"),
        ScalarType::F64 => intern!(py, "float64"),
        ScalarType::C32 => intern!(py, "complex64"),
        ScalarType::C64 => intern!(py, "complex128"),
        ScalarType::E4M3 => intern!(py, "float8_e4m3fn"),
        ScalarType::E5M2 => intern!(py, "float8_e5m2"),
        ScalarType::I8 => intern!(py, "int8"),
        ScalarType::I32 => intern!(py, "int32"),
    }
}

pub fn have_one_class(one: &Object, other: &Object) -> bool {
    one.get_type_ptr() == other.get_type_ptr()
}

/// An argument, or a temporary array that stands in for one.
#[derive(Clone)]
pub struct Argument<'py> {
    /// What the caller passed.
    pub given: Object<'py>,
    /// The library's own array, which keeps the memory alive.
    pub object: Object<'py>,
    pub array: Array,
}

#[derive(Clone)]
pub struct Library<'py>(Object<'py>);

impl<'py> Library<'py> {
    /// The library that an argument belongs to. Whatever is neither PyTorch's nor CuPy's is NumPy's.
    pub fn of(object: &Object<'py>) -> PyResult<Self> {
        static NUMPY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static FIND: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if is_plain_numpy(object)? {
            Ok(Self(NUMPY.import(py, "anyblas._libraries", "NUMPY")?.clone()))
        } else if let Ok(view) = object.cast_exact::<View>() {
            Self::of(view.get().array.bind(py))
        } else {
            FIND.import(py, "anyblas._libraries", "library_of")?.call1((object.get_type(),)).map(Self)
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }

    pub fn name(&self) -> PyResult<String> {
        self.0.getattr("name")?.extract()
    }

    pub fn look_at(&self, name: &'static str, given: &Object<'py>, writes: bool) -> PyResult<Argument<'py>> {
        let py = given.py();
        let (object, array) = if is_plain_numpy(given)? {
            (given.clone(), exchange::read(name, given, &self.0)?)
        } else if let Ok(view) = given.cast_exact::<View>().map(Bound::get) {
            let Argument { object, array, .. } = self.look_at(name, view.array.bind(py), writes)?;
            (object, Array { structure: view.structure(), conjugate: array.conjugate != view.is_conjugate, ..array })
        } else {
            let (object, capsule, conjugate, regular): (Object, Object, bool, bool) =
                self.0.call_method1(intern!(py, "export"), (name, given, writes))?.extract()?;
            let array = exchange::read(name, &capsule, &self.0)?;
            (object, Array { conjugate, regular: regular && array.regular, ..array })
        };
        Ok(Argument { given: given.clone(), object, array })
    }

    /// A new row-major array on the device of `like`. `dtype` is the library's own, or a name.
    pub fn empty(&self, like: &Object<'py>, shape: &[usize], dtype: &Object<'py>) -> PyResult<Argument<'py>> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = like.py();
        let shape = PyTuple::new(py, shape)?;
        let (object, capsule): (Object, Object) = if is_plain_numpy(like)? {
            let object = EMPTY.import(py, "numpy", "empty")?.call1((shape, dtype))?;
            (object.clone(), object)
        } else {
            self.0.call_method1(intern!(py, "empty"), (like, shape, dtype))?.extract()?
        };
        Ok(Argument { given: object.clone(), object, array: exchange::read("the result", &capsule, &self.0)? })
    }

    /// Copies one array to another, with a cast and by NumPy's rules for shapes. What a view adds is left out.
    pub fn assign(&self, to: &Argument<'py>, from: &Argument<'py>) -> PyResult<()> {
        let py = self.0.py();
        if to.array.scalar.is_some() && to.array.scalar == from.array.scalar && is_plain_numpy(&to.object)? {
            return to.object.set_item(py.Ellipsis(), &from.object);
        }
        self.0.call_method1(intern!(py, "assign"), (&to.object, &from.object)).map(drop)
    }

    /// Whether a copy of an argument's array must still be conjugated when it is read.
    pub fn copy_is_conjugate(argument: &Argument<'py>) -> bool {
        argument.given.cast_exact::<View>().is_ok_and(|view| view.get().is_conjugate)
    }

    /// The type that the library gives to a result of these arrays, if it mixes types at all.
    pub fn promote(&self, arguments: &[Argument<'py>]) -> PyResult<Option<Object<'py>>> {
        let objects = PyTuple::new(self.0.py(), arguments.iter().map(|argument| &argument.object))?;
        self.0.call_method1("promote", objects)?.extract().map_err(PyErr::from)
    }

    /// Whether the library would store a result of this type in `out`.
    pub fn can_store(&self, dtype: &Object<'py>, out: &Argument<'py>) -> PyResult<bool> {
        self.0.call_method1("can_store", (dtype, &out.object))?.extract()
    }

    /// A new array as the library would return it for these inputs: perhaps of a subclass, or as a scalar.
    pub fn wrap(&self, result: Object<'py>, is_number: bool, inputs: &[Object<'py>]) -> PyResult<Object<'py>> {
        let py = self.0.py();
        let has_its_class = |input: &Object| match input.cast_exact::<View>() {
            Ok(view) => have_one_class(view.get().array.bind(py), &result),
            Err(_) => have_one_class(input, &result),
        };
        if !inputs.iter().all(has_its_class) {
            self.0.call_method1(intern!(py, "wrap"), (result, PyTuple::new(py, inputs)?))
        } else if is_number && is_plain_numpy(&result)? {
            result.get_item(())
        } else {
            Ok(result)
        }
    }

    /// The current stream of the GPU that holds `like`.
    pub fn stream(&self, like: &Object<'py>) -> PyResult<usize> {
        self.0.call_method1(intern!(self.0.py(), "stream"), (like,))?.extract()
    }

    /// Takes workspace from the library's allocator, as arrays on the current stream.
    pub fn lender(&self, like: &Object<'py>) -> impl Fn(u64) -> Result<Loan> + Send + Sync + 'static {
        let (library, like) = (self.0.clone().unbind(), like.clone().unbind());
        move |bytes| {
            Python::attach(|py| {
                let library = Library(library.bind(py).clone());
                match library.empty(like.bind(py), &[bytes as usize], dtype(py, ScalarType::I8)) {
                    Ok(loan) => Ok(Loan { address: loan.array.address, owner: Box::new(loan.object.unbind()) }),
                    Err(error)
                        if library.0.getattr("memory_error").is_ok_and(|class| error.is_instance(py, &class)) =>
                    {
                        Err(ErrorKind::OutOfMemory.error(error))
                    }
                    Err(error) => Err(ErrorKind::Device.error(error)),
                }
            })
        }
    }

    /// The exception that the library raises for this kind of failure.
    pub fn exception(&self, error: &Error) -> PyErr {
        let class = match error.kind() {
            ErrorKind::Invalid => "value_error",
            ErrorKind::Unsupported => "type_error",
            ErrorKind::OutOfMemory => "memory_error",
            _ => return PyRuntimeError::new_err(error.to_string()),
        };
        self.0
            .getattr(class)
            .and_then(|class| class.call1((error.to_string(),)))
            .map_or_else(|error| error, PyErr::from_value)
    }
}
