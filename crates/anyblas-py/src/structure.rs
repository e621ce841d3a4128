//! Light views that say which elements of an array a matrix stores, and what stands for the others.

use crate::array::{Format, Structure};
use crate::library::Object;
use crate::option::{FALSE, Optional, Value, convert};
use anyblas::Triangle;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};

/// An array with a structure, made by `lower`, `upper`, `band`, `packed` or `conj`. Nothing is copied.
///
/// The structure applies to the last two axes. An operation refuses one that makes no sense, such as a triangle that
/// is not square.
#[pyclass(frozen, get_all, module = "anyblas")]
pub struct View {
    pub array: Py<PyAny>,
    /// The rows, and the diagonals below and above the main one.
    band: Option<(usize, usize, usize)>,
    /// The side, and whether the lower triangle is the one that is stored.
    packed: Option<(usize, bool)>,
    is_lower: Option<bool>,
    is_symmetric: bool,
    is_hermitian: bool,
    is_unit: bool,
    is_transposed: bool,
    pub is_conjugate: bool,
}

impl Value<'_> for (usize, usize, usize) {
    const EXPECTED: &'static str = "a tuple of three whole numbers that are not negative";
}

impl Value<'_> for (usize, bool) {
    const EXPECTED: &'static str = "a tuple of a side and True or False";
}

impl View {
    /// A view as it is, or one of all of an array.
    fn of(a: &Object) -> Self {
        match a.cast_exact::<Self>() {
            Ok(view) => view.get().copy(a.py()),
            Err(_) => Self {
                array: a.clone().unbind(),
                band: None,
                packed: None,
                is_lower: None,
                is_symmetric: false,
                is_hermitian: false,
                is_unit: false,
                is_transposed: false,
                is_conjugate: false,
            },
        }
    }

    fn copy(&self, py: Python) -> Self {
        Self { array: self.array.clone_ref(py), ..*self }
    }

    /// Only one triangle of the array.
    fn triangle(&self, py: Python, shown: Triangle) -> PyResult<Self> {
        let is_lower = (shown == Triangle::Lower) != self.is_transposed;
        if self.is_lower == Some(!is_lower) {
            let function = if shown == Triangle::Lower { "lower" } else { "upper" };
            return Err(PyValueError::new_err(format!("{function}: the view stores only the other triangle")));
        }
        Ok(Self { is_lower: Some(is_lower), ..self.copy(py) })
    }

    pub fn structure(&self) -> Structure {
        let triangle = |lower| if lower { Triangle::Lower } else { Triangle::Upper };
        Structure {
            format: match (self.band, self.packed) {
                (Some((rows, below, above)), _) => Format::Band { rows, below, above },
                (_, Some((side, lower))) => Format::Packed { side, triangle: triangle(lower) },
                _ => Format::Full,
            },
            triangle: self.is_lower.map(triangle),
            symmetric: self.is_symmetric,
            hermitian: self.is_hermitian,
            unit: self.is_unit,
            transposed: self.is_transposed,
        }
    }
}

#[pymethods]
impl View {
    #[new]
    #[pyo3(signature = (
        array, band=None, packed=None, is_lower=None,
        is_symmetric=FALSE, is_hermitian=FALSE, is_unit=FALSE, is_transposed=FALSE, is_conjugate=FALSE
    ))]
    #[pyo3(text_signature = "(array, band=None, packed=None, is_lower=None, \
        is_symmetric=False, is_hermitian=False, is_unit=False, is_transposed=False, is_conjugate=False)")]
    #[allow(clippy::too_many_arguments, reason = "Python names them")]
    fn new(
        array: Py<PyAny>,
        band: Option<&Object>,
        packed: Option<&Object>,
        is_lower: Option<&Object>,
        is_symmetric: Optional<bool>,
        is_hermitian: Optional<bool>,
        is_unit: Optional<bool>,
        is_transposed: Optional<bool>,
        is_conjugate: Optional<bool>,
    ) -> PyResult<Self> {
        Ok(Self {
            array,
            band: band.map(|given| convert("View", "band", given)).transpose()?,
            packed: packed.map(|given| convert("View", "packed", given)).transpose()?,
            is_lower: is_lower.map(|given| convert("View", "is_lower", given)).transpose()?,
            is_symmetric: is_symmetric.convert("View", "is_symmetric")?,
            is_hermitian: is_hermitian.convert("View", "is_hermitian")?,
            is_unit: is_unit.convert("View", "is_unit")?,
            is_transposed: is_transposed.convert("View", "is_transposed")?,
            is_conjugate: is_conjugate.convert("View", "is_conjugate")?,
        })
    }

    /// The diagonal and what is below it. The rest is neither read nor written.
    fn lower(&self, py: Python) -> PyResult<Self> {
        self.triangle(py, Triangle::Lower)
    }

    /// The diagonal and what is above it. The rest is neither read nor written.
    fn upper(&self, py: Python) -> PyResult<Self> {
        self.triangle(py, Triangle::Upper)
    }

    /// The symmetric matrix of which this triangle is one half.
    fn symmetric(&self, py: Python) -> Self {
        Self { is_symmetric: true, is_hermitian: false, ..self.copy(py) }
    }

    /// The Hermitian matrix of which this triangle is one half. The imaginary parts of its diagonal are not read.
    fn hermitian(&self, py: Python) -> Self {
        Self { is_symmetric: false, is_hermitian: true, ..self.copy(py) }
    }

    /// This triangle with ones on its diagonal, which is then not read.
    fn unit(&self, py: Python) -> Self {
        Self { is_unit: true, ..self.copy(py) }
    }

    /// The complex conjugate.
    fn conj(&self, py: Python) -> Self {
        Self { is_conjugate: !self.is_conjugate, ..self.copy(py) }
    }

    /// The transpose of each matrix.
    #[getter(T)]
    fn transpose(&self, py: Python) -> Self {
        Self { is_transposed: !self.is_transposed, ..self.copy(py) }
    }

    /// Lets `pickle` and `copy` rebuild it.
    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let Self { array, band, packed, is_lower, is_symmetric, is_hermitian, is_unit, is_transposed, is_conjugate } =
            self;
        (array, band, packed, is_lower, is_symmetric, is_hermitian, is_unit, is_transposed, is_conjugate)
            .into_pyobject(py)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("View{}", self.__getnewargs__(py)?))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.array)
    }
}

/// The lower triangle of a square matrix. The rest is not read, and counts as zero.
#[pyfunction]
pub fn lower(a: &Object) -> PyResult<View> {
    View::of(a).lower(a.py())
}

/// The upper triangle of a square matrix. The rest is not read, and counts as zero.
#[pyfunction]
pub fn upper(a: &Object) -> PyResult<View> {
    View::of(a).upper(a.py())
}

/// The complex conjugate of a vector or a matrix, which is taken as it is read.
#[pyfunction]
pub fn conj(a: &Object) -> View {
    View::of(a).conj(a.py())
}
