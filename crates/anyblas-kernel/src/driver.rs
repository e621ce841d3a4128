//! The seam: the little that differs between CUDA, HIP and Vulkan once a kernel is compiled.

mod cuda;
mod hip;
mod native;
mod vulkan;

pub(crate) use cuda::major_version as cuda_major_version;

use crate::{Binary, Block, Packed, Properties, TensorMap, Tiling, exit, fork};
use anyblas_core::{Address, Backend, ErrorKind, Result};
use std::sync::OnceLock;
use std::time::Duration;

/// A driver's own name for a stream, an event or a kernel.
pub(crate) type Handle = u64;

/// A kernel on a device. It is never unloaded.
#[derive(Clone, Copy)]
pub(crate) struct Loaded {
    pub function: Handle,
    pub block: Block,
    pub shared_bytes: u32,
}

/// An open device. Work is ordered within a stream, and stream 0 always exists.
///
/// Every unsafe method needs live handles from this driver, and addresses whose bytes lie in one live allocation.
pub(crate) trait Driver: Send + Sync {
    fn allocate(&self, bytes: u64) -> Result<Address>;
    /// Waits for the work that may use the memory.
    unsafe fn free(&self, address: Address) -> Result;
    /// Host memory that kernels can write, and that is never freed: its address on the device, and its bytes.
    fn allocate_visible(&self, bytes: usize) -> Result<(Address, &'static mut [u8])>;
    /// Locks host pages for faster copies, where the driver can use that. They must be unpinned before they go.
    unsafe fn pin(&self, _: &mut [u8]) -> Result {
        Ok(())
    }
    unsafe fn unpin(&self, _: &mut [u8]) -> Result {
        Ok(())
    }
    unsafe fn zero(&self, stream: Handle, address: Address, bytes: u64) -> Result;
    unsafe fn copy(&self, stream: Handle, to: Address, from: Address, bytes: u64) -> Result;
    unsafe fn write(&self, stream: Handle, to: Address, from: &[u8]) -> Result;
    /// Takes a copy of `from`, and does not wait for the stream. `to` is a multiple of 4.
    unsafe fn queue_write(&self, stream: Handle, to: Address, from: &[u32]) -> Result;
    unsafe fn read(&self, stream: Handle, from: Address, to: &mut [u8]) -> Result;

    fn load(&self, binary: &Binary) -> Result<Loaded>;
    unsafe fn launch(&self, stream: Handle, kernel: &Loaded, grid: [u32; 3], arguments: &Packed<'_>) -> Result;
    fn tensor_map(&self, _: &Tiling<'_>) -> Result<TensorMap> {
        Err(ErrorKind::Unsupported.error("tensor maps need sm_90 or later"))
    }

    fn create_stream(&self) -> Result<Handle>;
    unsafe fn destroy_stream(&self, stream: Handle) -> Result;
    unsafe fn synchronize(&self, stream: Handle) -> Result;
    /// Sends the device any work that the driver is holding back, and returns whether the stream has finished.
    unsafe fn flush(&self, stream: Handle) -> Result<bool> {
        // SAFETY: the caller's terms.
        unsafe { self.synchronize(stream) }.map(|()| true)
    }

    unsafe fn record(&self, stream: Handle) -> Result<Handle>;
    /// Waits for both events.
    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration>;
    unsafe fn destroy_event(&self, event: Handle) -> Result;
}

/// A device that was found, and the way to open it.
pub(crate) struct Adapter {
    pub properties: Properties,
    pub open: Box<dyn Fn() -> Result<Box<dyn Driver>> + Send + Sync>,
}

/// A back end's devices, of which there is at least one. Its driver is loaded by the first call.
pub(crate) fn adapters(backend: Backend) -> Result<&'static [Adapter]> {
    static FOUND: [OnceLock<Result<Vec<Adapter>>>; 3] = [const { OnceLock::new() }; _];
    let (found, find): (_, fn() -> _) = match backend {
        Backend::Cuda => (&FOUND[0], cuda::adapters),
        Backend::Hip => (&FOUND[1], hip::adapters),
        Backend::Vulkan => (&FOUND[2], vulkan::adapters),
        Backend::Cpu => return Err(ErrorKind::Invalid.error("cpu is not a GPU: expected cuda, hip or vulkan")),
    };
    let start = || exit::starting(find).inspect(|_| fork::mark_started(backend));
    // A forked child may still read its parent's list.
    let found = found.get().map_or_else(|| fork::preparing(backend, || Ok(found.get_or_init(start))), Ok)?;
    found.as_deref().map_err(Clone::clone)
}

/// What to do about a device that has failed.
const RESTART: &str = "if the device is lost or a kernel faulted, only a new process can use the device again";
