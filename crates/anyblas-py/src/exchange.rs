//! The two capsules in which libraries describe an array: DLPack's, and that of NumPy's array interface.
//!
//! NumPy's costs a tiny call less, and can also describe what DLPack cannot, such as a foreign byte order.

use crate::array::{Array, Axis, Few, Structure};
use anyblas::{Address, Backend, DeviceName, ScalarType};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::{c_int, c_void};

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

/// `PyArrayInterface`.
#[repr(C)]
struct Interface {
    two: c_int,
    dimensions: c_int,
    kind: u8,
    item_size: c_int,
    flags: c_int,
    shape: *const isize,
    /// In bytes.
    strides: *const isize,
    data: *mut c_void,
}

const NOT_SWAPPED: c_int = 0x200;
const WRITEABLE: c_int = 0x400;

/// Reads either capsule. It stays the owner of what it holds.
pub fn read(name: &'static str, capsule: &Bound<PyAny>) -> PyResult<Array> {
    let capsule = capsule.cast::<PyCapsule>()?;
    // SAFETY: each protocol fixes its capsule's name and contents, and the capsule outlives these borrows.
    unsafe {
        if capsule.is_valid_checked(None) {
            Ok(capsule.pointer_checked(None)?.cast::<Interface>().as_ref().array(name))
        } else {
            capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ref().array(name)
        }
    }
}

impl Interface {
    /// # Safety
    /// NumPy filled it in.
    unsafe fn array(&self, name: &'static str) -> Array {
        use ScalarType::*;
        let (bytes, mut regular) = (self.item_size as isize, self.flags & NOT_SWAPPED != 0);
        let axes = (0..self.dimensions as usize).map(|index| {
            // SAFETY: there is a length and a stride for each dimension.
            let (len, stride) = unsafe { (*self.shape.add(index) as usize, *self.strides.add(index)) };
            regular &= len <= 1 || stride.checked_rem(bytes) == Some(0);
            Axis::new(len, stride / bytes.max(1))
        });
        Array {
            name,
            device: DeviceName::CPU,
            address: self.data.expose_provenance() as Address,
            scalar: match (self.kind, bytes) {
                (b'f', 2) => Some(F16),
                (b'f', 4) => Some(F32),
                (b'f', 8) => Some(F64),
                (b'c', 8) => Some(C32),
                (b'c', 16) => Some(C64),
                (b'i', 1) => Some(I8),
                (b'i', 4) => Some(I32),
                _ => None,
            },
            element_bytes: bytes as usize,
            axes: axes.collect(),
            structure: Structure::default(),
            conjugate: false,
            writable: self.flags & WRITEABLE != 0,
            regular,
        }
    }
}

impl Tensor {
    /// # Safety
    /// A DLPack producer filled it in.
    unsafe fn array(&self, name: &'static str) -> PyResult<Array> {
        let bytes = (i64::from(self.bits / 8) * i64::from(self.lanes)).max(1);
        let (mut axes, mut dense) = (Few::from_elem(Axis::SINGLE, self.dimensions as usize), 1);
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
