//! The devices that calls run on, and what they can do.

use crate::library::Object;
use crate::option::convert;
use anyblas::kernel::{self, ElementType, Gpu};
use anyblas::{Backend, DeviceName, Inventory, Properties, Result, settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use std::collections::HashMap;
use std::sync::{LazyLock, RwLock};

pub fn cpu() -> Result<&'static anyblas::Device> {
    static CPU: LazyLock<Result<anyblas::Device>> = LazyLock::new(anyblas::Device::cpu);
    CPU.as_ref().map_err(Clone::clone)
}

/// Opens a GPU at its first use. That compiles a kernel, so the caller does not hold the GIL.
pub fn gpu(name: DeviceName) -> Result<anyblas::Device> {
    static OPEN: LazyLock<RwLock<HashMap<DeviceName, anyblas::Device>>> = LazyLock::new(RwLock::default);
    // A forked child may find the lock held for ever, so nothing waits for it.
    if let Some(device) = OPEN.try_read().ok().and_then(|open| open.get(&name).cloned()) {
        return Ok(device);
    }
    let device = anyblas::Device::named(name)?;
    Ok(match OPEN.try_write() {
        Ok(mut open) => open.entry(name).or_insert(device).clone(),
        Err(_) => device,
    })
}

/// An argument that is a string, as `parse` reads it.
fn parsed<T>(function: &str, name: &str, given: &Object, parse: impl Fn(&str) -> Result<T>) -> PyResult<T> {
    parse(&convert::<PyBackedStr>(function, name, given)?)
        .map_err(|error| PyValueError::new_err(format!("{function}: {name}: {error}")))
}

/// A product D = A B + C that takes one instruction, where A is `msize` x `ksize` and B is `ksize` x `nsize`.
#[pyclass(frozen, get_all, module = "anyblas")]
pub struct Combination {
    msize: u32,
    nsize: u32,
    ksize: u32,
    atype: String,
    btype: String,
    ctype: String,
    dtype: String,
}

#[pymethods]
impl Combination {
    fn __repr__(&self) -> String {
        let Self { msize, nsize, ksize, atype, btype, ctype, dtype } = self;
        format!("<Combination {msize}x{nsize}x{ksize}: {dtype} = {atype} * {btype} + {ctype}>")
    }
}

/// A GPU's architecture, which answers for its matrix cores. `Target("gfx90a")` or `Target("sm_90")` needs no GPU.
#[pyclass(frozen, module = "anyblas")]
#[derive(Clone)]
pub struct Target(kernel::Target);

#[pymethods]
impl Target {
    #[new]
    fn new(name: &Object) -> PyResult<Self> {
        parsed("Target", "name", name, str::parse).map(Self)
    }

    /// The lanes in a wave, which is also called a warp or a subgroup.
    #[getter]
    fn wave_size(&self) -> u32 {
        self.0.wave_size
    }

    /// Whether the matrix cores multiply IEEE float32. TF32 does not count.
    #[getter]
    fn has_f32_matrices(&self) -> bool {
        self.0.has_f32_matrices()
    }

    /// Whether the matrix cores multiply float64.
    #[getter]
    fn has_f64_matrices(&self) -> bool {
        self.0.has_f64_matrices()
    }

    /// The products that take one instruction. As in SYCL, those of IEEE float32 inputs are left out.
    fn matrix_combinations(&self) -> Vec<Combination> {
        let describe = |kernel::Combination { msize, nsize, ksize, atype, btype, ctype, dtype, .. }| {
            let [atype, btype, ctype, dtype] = [atype, btype, ctype, dtype].map(|kind| kind.to_string());
            Combination { msize, nsize, ksize, atype, btype, ctype, dtype }
        };
        self.0.matrix_combinations().into_iter().map(describe).collect()
    }

    /// How a tile is multiplied: "native", "composed", "software" or "unsupported". Types are named as in "fp16".
    fn matrix_support(
        &self,
        input: &Object,
        sum: &Object,
        msize: &Object,
        nsize: &Object,
        ksize: &Object,
    ) -> PyResult<String> {
        let kind = |name, given: &Object| {
            parsed("matrix_support", name, given, |text| settings::choose("type", text, &ElementType::ALL))
        };
        let side = |name, given: &Object| convert("matrix_support", name, given);
        let (m, n, k) = (side("msize", msize)?, side("nsize", nsize)?, side("ksize", ksize)?);
        Ok(self
            .0
            .matrix_support(kernel::Combination::new(kind("input", input)?, kind("sum", sum)?, m, n, k))
            .to_string())
    }

    fn __repr__(&self) -> String {
        format!("<Target {}>", self.0)
    }
}

/// What a device is and what it can do.
#[pyclass(frozen, get_all, module = "anyblas")]
pub struct Device {
    /// As in "cpu" or "cuda:0".
    name: String,
    /// The maker's name for it.
    model: String,
    /// The instruction set in use, such as "avx512", "sm_90" or "gfx90a".
    architecture: String,
    /// The threads of a CPU or the multiprocessors of a GPU, where the driver tells.
    processors: Option<usize>,
    /// The bytes of a GPU's memory.
    memory: Option<u64>,
    /// Whether it is a GPU emulated in software.
    software: bool,
    /// Whether it computes in float64 and complex128.
    has_f64: bool,
    /// What a GPU's matrix cores can do.
    target: Option<Target>,
}

impl Device {
    fn new(properties: Properties) -> Result<Self> {
        let Properties { name, model, architecture, processors, memory, software, has_f64, .. } = properties;
        let gpus = if name.backend == Backend::Cpu { vec![] } else { Gpu::list(name.backend)? };
        let target = gpus.into_iter().find(|gpu| gpu.name == name).map(|gpu| Target(gpu.target));
        Ok(Self { name: name.to_string(), model, architecture, processors, memory, software, has_f64, target })
    }
}

#[pymethods]
impl Device {
    fn __repr__(&self) -> String {
        format!("<Device {}: {} ({})>", self.name, self.model, self.architecture)
    }
}

/// Each usable device, the CPU first. The command `anyblas devices` also says why a back end has none.
#[pyfunction]
pub fn devices(py: Python) -> PyResult<Vec<Device>> {
    py.detach(|| Inventory::take()?.devices.into_iter().map(Device::new).collect::<Result<_>>())
        .map_err(|error| PyValueError::new_err(format!("devices: {error}")))
}
