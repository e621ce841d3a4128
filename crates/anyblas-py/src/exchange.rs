//! The two ways in which libraries describe an array: DLPack's tensor, and the structures of NumPy's C interface.
//!
//! NumPy's can also describe what DLPack cannot, such as a foreign byte order.

use crate::array::{Array, Axes, Axis, Structure};
use anyblas::{Address, Backend, DeviceName, ScalarType};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi::PyObject;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyType};
use std::ffi::{CStr, c_int, c_long, c_void};

/// `DLTensor`, with which the `DLManagedTensor` in a capsule begins.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    dimensions: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null means row-major.
    strides: *const i64,
    byte_offset: u64,
}

/// The start of `DLPackExchangeAPI`, through which a class describes its arrays and allocates nothing.
#[repr(C)]
struct Exchange {
    major_version: u32,
    minor_version: u32,
    unused: [*const c_void; 4],
    describe: Option<unsafe extern "C" fn(*mut PyObject, *mut Tensor) -> c_int>,
}

/// The start of `PyArrayObject`. NumPy's headers inline these places into every extension, so they are fixed.
#[repr(C)]
struct NumPyArray {
    object: PyObject,
    data: *mut c_void,
    dimensions: c_int,
    shape: *const isize,
    /// In bytes.
    strides: *const isize,
    base: *mut PyObject,
    dtype: *const NumPyType,
    flags: u32,
}

/// The part of `PyArray_Descr` that NumPy 1 and 2 share.
#[repr(C)]
struct NumPyType {
    object: PyObject,
    class: *mut PyObject,
    kind: u8,
    letter: u8,
    byte_order: u8,
    unused: u8,
    number: c_int,
}

const SWAPPED: u8 = if cfg!(target_endian = "little") { b'>' } else { b'<' };
const WRITEABLE: u32 = 0x400;
/// Marks a result of `broadcast_arrays`, which is not to be written.
const WARN_ON_WRITE: u32 = 1 << 31;

pub fn is_plain_numpy(object: &Bound<PyAny>) -> PyResult<bool> {
    static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    Ok(object.is_exact_instance(NDARRAY.import(object.py(), "numpy", "ndarray")?))
}

/// Reads a plain array of NumPy, a DLPack capsule, which stays the owner of what it holds, or an array of a library
/// that has an `exchange` table, or failing that makes a `capsule`.
pub fn read(name: &'static str, object: &Bound<PyAny>, library: &Bound<PyAny>) -> PyResult<Array> {
    let py = object.py();
    // SAFETY: the class, or a capsule's name, fixes the contents, and each object outlives what is borrowed from it.
    unsafe {
        if is_plain_numpy(object)? {
            return (*object.as_ptr().cast::<NumPyArray>()).array(name, object);
        }
        if object.is_exact_instance_of::<PyCapsule>() {
            return contents::<Tensor>(object, c"dltensor")?.array(name);
        }
        let exchange = library.getattr(intern!(py, "exchange"))?;
        if !exchange.is_none()
            && let Ok(Exchange { major_version: 1, describe: Some(describe), .. }) =
                contents(&exchange, c"dlpack_exchange_api")
        {
            let mut tensor = std::mem::zeroed();
            return if describe(object.as_ptr(), &mut tensor) == 0 {
                tensor.array(name)
            } else {
                Err(PyErr::fetch(py))
            };
        }
    }
    read(name, library.call_method1(intern!(py, "capsule"), (object,))?.cast::<PyCapsule>()?, library)
}

/// # Safety
/// A capsule with this name holds a `T`.
unsafe fn contents<'a, T>(capsule: &'a Bound<PyAny>, name: &CStr) -> PyResult<&'a T> {
    // SAFETY: the caller's terms.
    Ok(unsafe { capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.cast().as_ref() })
}

impl NumPyType {
    /// By the numbers of `NPY_TYPES`.
    fn scalar(&self) -> Option<ScalarType> {
        use ScalarType::*;
        Some(match self.number {
            1 => I8,
            5 => I32,
            7 if size_of::<c_long>() == 4 => I32,
            11 => F32,
            12 => F64,
            14 => C32,
            15 => C64,
            23 => F16,
            _ => return None,
        })
    }
}

impl NumPyArray {
    /// # Safety
    /// This is the start of `object`.
    unsafe fn array(&self, name: &'static str, object: &Bound<PyAny>) -> PyResult<Array> {
        // SAFETY: every array has a type.
        let (scalar, mut regular) = unsafe { ((*self.dtype).scalar(), (*self.dtype).byte_order != SWAPPED) };
        let bytes: usize = match scalar {
            Some(scalar) => scalar.size(),
            None => object.getattr(intern!(object.py(), "itemsize"))?.extract()?,
        };
        let mut axes = Axes::new();
        for index in 0..self.dimensions as usize {
            // SAFETY: there is a length and a stride for each dimension.
            let (len, stride) = unsafe { (*self.shape.add(index) as usize, *self.strides.add(index)) };
            regular &= len <= 1 || stride.checked_rem(bytes as isize) == Some(0);
            axes.push(Axis::new(len, stride / bytes.max(1) as isize));
        }
        Ok(Array {
            name,
            device: DeviceName::CPU,
            address: self.data.expose_provenance() as Address,
            scalar,
            element_bytes: bytes,
            axes,
            structure: Structure::default(),
            conjugate: false,
            writable: self.flags & (WRITEABLE | WARN_ON_WRITE) == WRITEABLE,
            regular,
        })
    }
}

impl Tensor {
    /// # Safety
    /// A DLPack producer filled it in.
    unsafe fn array(&self, name: &'static str) -> PyResult<Array> {
        let bytes = (i64::from(self.bits / 8) * i64::from(self.lanes)).max(1);
        let (mut axes, mut dense) = (Axes::from_elem(Axis::SINGLE, self.dimensions as usize), 1);
        for (index, axis) in axes.iter_mut().enumerate().rev() {
            // SAFETY: there is a length for each dimension, and a stride unless there are none.
            let (len, stride) = unsafe {
                (*self.shape.add(index), if self.strides.is_null() { dense } else { *self.strides.add(index) })
            };
            // CuPy divides a stride in bytes as if it were unsigned, which this undoes.
            let stride = stride.wrapping_mul(bytes) / bytes;
            (*axis, dense) = (Axis::new(len as usize, stride as isize), dense.saturating_mul(len));
        }
        if self.data.is_null() && dense > 0 {
            return Err(PyBufferError::new_err(format!("{name} has no memory")));
        }
        Ok(Array {
            name,
            device: self.device(name)?,
            address: self.data.expose_provenance() as Address + self.byte_offset,
            scalar: self.scalar(),
            element_bytes: bytes as usize,
            axes,
            structure: Structure::default(),
            conjugate: false,
            writable: true,
            regular: true,
        })
    }

    /// By the numbers of `DLDeviceType`. Pinned memory is the host's, and managed memory its GPU's.
    fn device(&self, name: &str) -> PyResult<DeviceName> {
        let index = self.device_id as u32;
        match self.device_type {
            1 | 3 | 11 => Ok(DeviceName::CPU),
            2 | 13 => Ok(DeviceName { backend: Backend::Cuda, index }),
            10 => Ok(DeviceName { backend: Backend::Hip, index }),
            _ => Err(PyBufferError::new_err(format!("{name} is not in the memory of the CPU, of CUDA or of ROCm"))),
        }
    }

    /// By the numbers of `DLDataTypeCode`.
    fn scalar(&self) -> Option<ScalarType> {
        use ScalarType::*;
        Some(match (self.code, self.bits, self.lanes) {
            (0, 8, 1) => I8,
            (0, 32, 1) => I32,
            (2, 16, 1) => F16,
            (2, 32, 1) => F32,
            (2, 64, 1) => F64,
            (4, 16, 1) => BF16,
            (5, 64, 1) => C32,
            (5, 128, 1) => C64,
            (10, 8, 1) => E4M3,
            (12, 8, 1) => E5M2,
            _ => return None,
        })
    }
}
