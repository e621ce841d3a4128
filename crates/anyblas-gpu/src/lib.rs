//! The primitives of anyblas on CUDA, HIP and Vulkan. Each kernel is written once, in Rust, for all three.
#![allow(clippy::collapsible_if, reason = "a kernel's `&&` evaluates both sides, and cannot mix in compile-time tests")]
#![allow(clippy::manual_is_multiple_of, reason = "kernels have `%`")]

mod catalogue;
mod coefficient;
mod convert;
mod cover;
mod hint;
mod map;
mod matmul;
mod matvec;
mod number;
mod operand;
mod patches;
mod radix;
mod rank_update;
mod reduce;
mod scaling;
mod solve;
mod spread;
mod stepper;
mod strided;
mod sweep;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod threads;

use anyblas_core::primitives::*;
use anyblas_core::{DeviceName, ErrorKind, Result, ScalarType, settings};
use anyblas_kernel::{Gpu, Workspace};
use std::sync::Arc;

pub use catalogue::{LibraryKernel, library_kernels};

/// A GPU and one of its streams, as a back end.
#[derive(Clone)]
pub struct Accelerator {
    gpu: Gpu,
    /// Whether kernels that are written for one architecture may run.
    native: bool,
    choices: Arc<matmul::Choices>,
}

impl Accelerator {
    /// Opens a device. With `ANYBLAS_GPU=portable` it runs only the kernels that every GPU gets.
    pub fn open(name: DeviceName) -> Result<Self> {
        let kernels = settings::from_environment("ANYBLAS_GPU", |text| {
            settings::choose("kernels", text, &["native", "portable"])
        })?;
        Ok(Self {
            gpu: Gpu::open(name)?,
            native: kernels != Some("portable"),
            choices: Arc::new(matmul::Choices::new()),
        })
    }

    /// The device and the stream.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The same back end on another of the device's streams.
    #[must_use]
    pub fn on_stream(&self, gpu: Gpu) -> Self {
        Self { gpu, ..self.clone() }
    }

    /// Refuses a forked child, and a type that the device cannot compute in.
    fn supporting(&self, scalar: ScalarType) -> Result<&Gpu> {
        self.gpu.check_process()?;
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

impl Primitives for Accelerator {
    unsafe fn map(&self, job: &Map) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { map::map(self, job) }
    }

    unsafe fn reduce(&self, job: &Reduce) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { reduce::reduce(self, job) }
    }

    unsafe fn matvec(&self, job: &Matvec) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { matvec::matvec(self.supporting(job.a.scalar)?, job) }
    }

    unsafe fn rank_update(&self, job: &RankUpdate) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { rank_update::rank_update(self.supporting(job.a.scalar)?, job) }
    }

    unsafe fn matmul(&self, job: &Matmul) -> Result<Strategy> {
        self.supporting(job.a.scalar)?;
        // SAFETY: the caller's terms.
        unsafe { matmul::matmul(self, job) }
    }

    unsafe fn matmul_groups(&self, groups: &[Group]) -> Result<Strategy> {
        self.supporting(groups[0].job().a.scalar)?;
        // SAFETY: the caller's terms.
        unsafe { matmul::matmul_groups(self, groups) }
    }

    unsafe fn solve_vector(&self, job: &SolveVector) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { solve::solve_vector(self.supporting(job.a.scalar)?, job) }
    }

    unsafe fn solve_block(&self, job: &SolveBlock) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { solve::solve_block(self.supporting(job.a.scalar)?, job) }
    }

    fn solve_block_side(&self, job: &SolveBlock) -> usize {
        solve::block_side(&self.gpu, job)
    }
}
