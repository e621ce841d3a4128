//! The handle through which everything on a GPU is done.

mod device;
mod memory;
mod transfer;

pub use memory::{Loan, Memory, Workspace};
pub use transfer::HostMemory;

use crate::driver::{self, Handle, Loaded};
use crate::{Argument, Kernel, Packed, Target, TensorMap, Tiling, exit, fork};
use anyblas_core::{Backend, DeviceName, ErrorKind, Result, ensure};
use device::Device;
use memory::Scratch;
use std::collections::hash_map::{Entry, HashMap};
use std::fmt::{self, Debug};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// What a GPU is, and what it can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The name that opens it.
    pub name: DeviceName,
    /// The product's name.
    pub model: String,
    /// The driver and its version.
    pub driver: String,
    /// Whether it is a program on the host's processor.
    pub software: bool,
    /// The size of its memory.
    pub memory_bytes: u64,
    /// The size of the largest single allocation.
    pub max_allocation_bytes: u64,
    /// Multiprocessors or compute units. Not every Vulkan driver says.
    pub multiprocessors: Option<u32>,
    /// The size of its L2 cache, on CUDA.
    pub cache_bytes: Option<u32>,
    /// The most blocks in each dimension of a grid.
    pub max_grid: [u32; 3],
    /// What its kernels are compiled for.
    pub target: Target,
}

/// Nothing that these locks guard is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Stream {
    device: &'static Device,
    handle: Handle,
    owned: bool,
    scratch: Scratch,
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: we created the stream, and this is its last user. Its work still finishes.
            self.device.release(|driver| unsafe { driver.destroy_stream(self.handle) });
        }
    }
}

/// A GPU and one stream on it. Work is queued, and runs in order. Clones share the stream.
#[derive(Clone)]
pub struct Gpu(Arc<Stream>);

impl Debug for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Gpu({})", self.properties().name)
    }
}

impl Gpu {
    /// A back end's devices, real ones before software. If there is none, the error says why and what to install.
    pub fn list(backend: Backend) -> Result<Vec<Properties>> {
        Ok(driver::adapters(backend)?.iter().map(|adapter| adapter.properties.clone()).collect())
    }

    /// A device with its default stream. Every call with the same name shares them, and the compiled kernels.
    /// The first checks the device's matrix cores against a known answer.
    pub fn open(name: DeviceName) -> Result<Self> {
        fork::preparing(name.backend, || Self::open_checked(name))
            .map_err(|error| error.kind().error(format_args!("cannot use {name}: {error}")))
    }

    fn open_checked(name: DeviceName) -> Result<Self> {
        /// Each device that was connected, and whether it has passed its check.
        static OPEN: LazyLock<Mutex<HashMap<DeviceName, (Gpu, bool)>>> = LazyLock::new(Mutex::default);
        let mut open = lock(&OPEN);
        let (gpu, passed) = match open.entry(name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((Self::connect(name)?, false)),
        };
        if !*passed {
            crate::self_check::check_matrix_cores(gpu)?;
            *passed = true;
        }
        Ok(gpu.clone())
    }

    fn connect(name: DeviceName) -> Result<Self> {
        let adapters = driver::adapters(name.backend)?;
        let adapter = adapters.get(name.index as usize).ok_or_else(|| {
            let all = adapters.iter().map(|it| format!("{} ({})", it.properties.name, it.properties.model));
            ErrorKind::Unavailable.error(format_args!("there is only {}", all.collect::<Vec<_>>().join(", ")))
        })?;
        let device = Device::new(&adapter.properties, exit::starting(&adapter.open)?);
        let gpu = Self::on_stream(Box::leak(Box::new(device)), 0, false);
        if adapter.properties.software {
            let gpu = gpu.clone();
            exit::finish_first(move || _ = gpu.wait());
        }
        Ok(gpu)
    }

    fn on_stream(device: &'static Device, handle: Handle, owned: bool) -> Self {
        Self(Arc::new(Stream { device, handle, owned, scratch: Scratch::default() }))
    }

    /// The same device with a new stream, which has its own workspace. Vulkan's streams share one queue.
    pub fn new_stream(&self) -> Result<Self> {
        let device = self.0.device;
        Ok(Self::on_stream(device, device.call(|driver| driver.create_stream())?, true))
    }

    /// The same device on the caller's `cudaStream_t` or `hipStream_t`, with a workspace of its own.
    ///
    /// # Safety
    /// The stream belongs to this device (on CUDA, to its primary context), and outlives the result and its clones.
    pub unsafe fn adopt_stream(&self, stream: *mut std::ffi::c_void) -> Result<Self> {
        let name = self.properties().name;
        ensure!(name.backend != Backend::Vulkan, "{name} cannot adopt a stream: only CUDA and HIP can");
        Ok(Self::on_stream(self.0.device, stream as Handle, false))
    }

    /// What the device is.
    pub fn properties(&self) -> &'static Properties {
        self.0.device.properties
    }

    /// What the device's kernels are compiled for.
    pub fn target(&self) -> &'static Target {
        &self.properties().target
    }

    /// Fails in a process that was forked after the device's driver started, as every call on the device then does.
    #[inline]
    pub fn check_process(&self) -> Result {
        self.0.device.check_process()
    }

    /// Queues a kernel on a grid of blocks. Its first launch compiles it, or takes it from the cache on disk.
    ///
    /// # Safety
    /// The kernel touches only this device's live allocations, and is free of data races.
    pub unsafe fn launch<K: Kernel>(&self, kernel: &K, grid: [u32; 3], arguments: &K::Arguments) -> Result {
        let loaded = self.0.device.kernel(kernel)?;
        let mut packed = Packed::new();
        arguments.push(&mut packed);
        // SAFETY: the caller vouches for the kernel, and the arguments have the type that it was compiled with.
        unsafe { self.launch_packed(kernel, &loaded, grid, &packed) }
    }

    unsafe fn launch_packed(&self, name: &dyn Debug, kernel: &Loaded, grid: [u32; 3], packed: &Packed<'_>) -> Result {
        let Properties { name: gpu, max_grid, .. } = self.properties();
        if grid.contains(&0) {
            return Ok(());
        }
        if grid.iter().zip(max_grid).any(|(blocks, limit)| blocks > limit) {
            let message = format!("{gpu}: the grid of {name:?} is {grid:?}, and the limit is {max_grid:?}");
            return Err(ErrorKind::Unsupported.error(message));
        }
        let cluster = kernel.block.cluster;
        ensure!(
            grid[0].is_multiple_of(cluster),
            "the grid of {name:?} is {grid:?}: expected whole clusters of {cluster}"
        );
        // SAFETY: the caller vouches for the kernel, and the stream lives as long as `self`.
        self.0.device.call(|driver| unsafe { driver.launch(self.0.handle, kernel, grid, packed) })
    }

    /// Encodes a tensor map, on sm_90 and later.
    pub fn tensor_map(&self, tiling: &Tiling<'_>) -> Result<TensorMap> {
        self.0.device.call(|driver| driver.tensor_map(tiling))
    }

    /// Marks the moment at which the work queued so far ends.
    pub fn record(&self) -> Result<Event> {
        let device = self.0.device;
        // SAFETY: the stream lives as long as `self`.
        Ok(Event { device, handle: device.call(|driver| unsafe { driver.record(self.0.handle) })? })
    }

    /// Waits for the queued work, and returns its failure if it had one.
    pub fn synchronize(&self) -> Result {
        let outcome = self.wait();
        outcome.and(self.trim_scratch())
    }

    fn wait(&self) -> Result {
        // SAFETY: the stream lives as long as `self`.
        self.0.device.wait(|driver| unsafe { driver.synchronize(self.0.handle) })
    }
}

/// A moment in a stream, by the device's clock.
pub struct Event {
    device: &'static Device,
    handle: Handle,
}

impl Event {
    /// Waits for both moments, and returns the time from `start` to this one, or zero if `start` came later.
    pub fn since(&self, start: &Event) -> Result<Duration> {
        let (ours, theirs) = (self.device.properties.name, start.device.properties.name);
        ensure!(ours == theirs, "cannot time from an event on {theirs} to one on {ours}");
        // SAFETY: both events are live, and this driver's.
        self.device.wait(|driver| unsafe { driver.elapsed(start.handle, self.handle) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this driver created the event, and nothing else destroys it.
        self.device.release(|driver| unsafe { driver.destroy_event(self.handle) });
    }
}
