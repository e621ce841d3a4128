//! The primitives of anyblas on CUDA, HIP and Vulkan. Each kernel is written once, in Rust, for all three.

mod catalogue;
mod coefficient;
mod convert;
mod matmul;
mod number;
mod operand;

use anyblas_core::primitives::*;
use anyblas_core::{DeviceName, ErrorKind, Result, ScalarType, settings};
use anyblas_kernel::{Gpu, Workspace};

pub use catalogue::{LibraryKernel, library_kernels};

/// A GPU and one of its streams, as a back end.
#[derive(Clone)]
pub struct Accelerator {
    gpu: Gpu,
    /// Whether kernels that are written for one architecture may run.
    native: bool,
}

impl Accelerator {
    /// Opens a device. With `ANYBLAS_GPU=portable` it runs only the kernels that every GPU gets.
    pub fn open(name: DeviceName) -> Result<Self> {
        let kernels = settings::from_environment("ANYBLAS_GPU", |text| {
            settings::choose("kernels", text, &["native", "portable"])
        })?;
        Ok(Self { gpu: Gpu::open(name)?, native: kernels != Some("portable") })
    }

    /// The device and the stream.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Refuses a type that the device cannot compute in.
    fn supporting(&self, scalar: ScalarType) -> Result<&Gpu> {
        if number::is_double(scalar) && !self.gpu.target().has_f64 {
            let name = self.gpu.properties().name;
            return Err(
                ErrorKind::Unsupported.error(format_args!("{name} has no f64 arithmetic, which {scalar} needs"))
            );
        }
        Ok(&self.gpu)
    }
}

/// The stream's workspace, or `None` if the device's memory cannot spare that much.
fn workspace_if_any(gpu: &Gpu, bytes: u64) -> Result<Option<Workspace<'_>>> {
    match gpu.workspace(bytes) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Ok(None),
        workspace => workspace.map(Some),
    }
}

#[cfg(test)]
fn is_full_run() -> bool {
    settings::from_environment("ANYBLAS_FULL", settings::switch).unwrap() == Some(true)
}

fn unsupported(primitive: &str) -> Result<Strategy> {
    Err(ErrorKind::Unsupported.error(format_args!("GPUs do not have the primitive {primitive} yet")))
}

impl Primitives for Accelerator {
    unsafe fn map(&self, _: &Map) -> Result<Strategy> {
        unsupported("map")
    }

    unsafe fn reduce(&self, _: &Reduce) -> Result<Strategy> {
        unsupported("reduce")
    }

    unsafe fn matvec(&self, _: &Matvec) -> Result<Strategy> {
        unsupported("matvec")
    }

    unsafe fn rank_update(&self, _: &RankUpdate) -> Result<Strategy> {
        unsupported("rank_update")
    }

    unsafe fn matmul(&self, job: &Matmul) -> Result<Strategy> {
        self.supporting(job.a.scalar)?;
        // SAFETY: the caller's terms.
        unsafe { matmul::matmul(self, job) }
    }

    unsafe fn solve_vector(&self, _: &SolveVector) -> Result<Strategy> {
        unsupported("solve_vector")
    }

    unsafe fn solve_block(&self, _: &SolveBlock) -> Result<Strategy> {
        unsupported("solve_block")
    }

    fn solve_block_side(&self, _: &SolveBlock) -> usize {
        64
    }
}
