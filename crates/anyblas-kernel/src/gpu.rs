//! The handle through which everything on a GPU is done, and the memory and events that it hands out.

use crate::compile::compile_for_driver;
use crate::driver::{self, Driver, Handle, Loaded};
use crate::{Argument, Kernel, Packed, Target, TensorMap, Tiling};
use anyblas_core::{Address, Backend, DeviceName, Error, ErrorKind, Result, ensure};
use bytemuck::Pod;
use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::Duration;

/// The least by which a workspace grows.
const WORKSPACE_STEP: u64 = 1 << 20;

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
    /// The most blocks in each dimension of a grid.
    pub max_grid: [u32; 3],
    /// What its kernels are compiled for.
    pub target: Target,
}

/// Nothing that these locks guard is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A kernel that one thread compiles while the others that want it wait.
type Slot = Arc<OnceLock<Result<Loaded>>>;

/// An open device. It stays open until the process ends.
struct Device {
    properties: &'static Properties,
    driver: Box<dyn Driver>,
    /// For each type `K` of kernel, a `HashMap<K, Slot>`.
    kernels: RwLock<HashMap<TypeId, Box<dyn Any + Send + Sync>>>,
    /// A failure that was seen where it could not be returned. The next wait returns it.
    unreported: Mutex<Option<Error>>,
}

impl Device {
    fn named<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| error.kind().error(format_args!("{}: {error}", self.properties.name)))
    }

    fn report_later(&self, outcome: Result) {
        if let Err(error) = outcome {
            lock(&self.unreported).get_or_insert(error);
        }
    }

    fn after_wait<T>(&self, outcome: Result<T>) -> Result<T> {
        self.named(lock(&self.unreported).take().map_or(outcome, Err))
    }

    fn kernel<K: Kernel>(&self, kernel: &K) -> Result<Loaded> {
        let kernels = self.kernels.read().unwrap_or_else(PoisonError::into_inner);
        let slots = kernels.get(&TypeId::of::<K>()).and_then(|slots| slots.downcast_ref::<HashMap<K, Slot>>());
        if let Some(Ok(loaded)) = slots.and_then(|slots| slots.get(kernel)?.get()) {
            return Ok(*loaded);
        }
        drop(kernels);
        self.load(kernel)
    }

    #[cold]
    fn load<K: Kernel>(&self, kernel: &K) -> Result<Loaded> {
        let Properties { target, driver, .. } = self.properties;
        let slot = self.with_slots(|slots| slots.entry(kernel.clone()).or_default().clone());
        let loaded = slot.get_or_init(|| self.named(self.driver.load(&compile_for_driver(kernel, target, driver)?)));
        // A lack of memory may pass, so a failure is not remembered.
        loaded.clone().inspect_err(|_| _ = self.with_slots::<K, _>(|slots| slots.remove(kernel)))
    }

    fn with_slots<K: Kernel, T>(&self, change: impl FnOnce(&mut HashMap<K, Slot>) -> T) -> T {
        let mut kernels = self.kernels.write().unwrap_or_else(PoisonError::into_inner);
        let slots = kernels.entry(TypeId::of::<K>()).or_insert_with(|| Box::new(HashMap::<K, Slot>::new()));
        change(slots.downcast_mut().expect("the table is filed under its own type"))
    }
}

struct Stream {
    device: &'static Device,
    handle: Handle,
    owned: bool,
    workspace: Mutex<Option<Memory>>,
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: we created the stream, and this is its last user. Its work still finishes.
            self.device.report_later(unsafe { self.device.driver.destroy_stream(self.handle) });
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
    pub fn open(name: DeviceName) -> Result<Self> {
        static OPEN: Mutex<Vec<Gpu>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        if let Some(gpu) = open.iter().find(|gpu| gpu.properties().name == name) {
            return Ok(gpu.clone());
        }
        let gpu =
            Self::connect(name).map_err(|error| error.kind().error(format_args!("cannot use {name}: {error}")))?;
        open.push(gpu.clone());
        Ok(gpu)
    }

    fn connect(name: DeviceName) -> Result<Self> {
        let adapters = driver::adapters(name.backend)?;
        let adapter = adapters.get(name.index as usize).ok_or_else(|| {
            let all = adapters.iter().map(|it| format!("{} ({})", it.properties.name, it.properties.model));
            ErrorKind::Unavailable.error(format_args!("there is only {}", all.collect::<Vec<_>>().join(", ")))
        })?;
        let (properties, driver) = (&adapter.properties, (adapter.open)()?);
        let device = Device { properties, driver, kernels: RwLock::default(), unreported: Mutex::default() };
        Ok(Self::on_stream(Box::leak(Box::new(device)), 0, false))
    }

    fn on_stream(device: &'static Device, handle: Handle, owned: bool) -> Self {
        Self(Arc::new(Stream { device, handle, owned, workspace: Mutex::default() }))
    }

    /// The same device with a new stream, which has its own workspace. Vulkan's streams share one queue.
    pub fn new_stream(&self) -> Result<Self> {
        let device = self.0.device;
        Ok(Self::on_stream(device, device.named(device.driver.create_stream())?, true))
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

    /// Memory with unspecified contents, at a multiple of 256 bytes.
    pub fn allocate(&self, bytes: u64) -> Result<Memory> {
        let (device, Properties { name, max_allocation_bytes: limit, .. }) = (self.0.device, self.properties());
        let refusal =
            |cause| ErrorKind::OutOfMemory.error(format_args!("{name}: cannot allocate {bytes} bytes: {cause}"));
        if bytes > *limit {
            return Err(refusal(format!("the limit of one allocation is {limit} bytes")));
        }
        match device.driver.allocate(bytes.max(1)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(refusal("out of memory".into())),
            outcome => Ok(Memory { device, address: device.named(outcome)?, bytes }),
        }
    }

    /// New memory that holds a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Memory> {
        let memory = self.allocate(size_of_val(values) as u64)?;
        // SAFETY: the memory is as large as the values.
        unsafe { self.write(memory.address, bytemuck::cast_slice(values)) }.map(|()| memory)
    }

    /// Waits for the stream, and returns the whole elements that `memory` holds.
    pub fn download<T: Pod>(&self, memory: &Memory) -> Result<Vec<T>> {
        let (ours, theirs) = (self.properties().name, memory.device.properties.name);
        ensure!(ours == theirs, "{ours} cannot read memory that belongs to {theirs}");
        let mut values = vec![T::zeroed(); (memory.bytes as usize).checked_div(size_of::<T>()).unwrap_or(0)];
        // SAFETY: the memory is at least as large as the values.
        unsafe { self.read(memory.address, bytemuck::cast_slice_mut(&mut values)) }.map(|()| values)
    }

    /// Drivers differ on empty transfers, so they see none.
    fn transfer(&self, bytes: u64, start: impl FnOnce(&dyn Driver, Handle) -> Result) -> Result {
        if bytes == 0 { Ok(()) } else { start(&*self.0.device.driver, self.0.handle) }
    }

    /// Queues the zeroing of some bytes.
    ///
    /// # Safety
    /// The bytes lie in one live allocation of this device.
    pub unsafe fn zero(&self, address: Address, bytes: u64) -> Result {
        // SAFETY: the caller vouches for the bytes.
        self.0.device.named(self.transfer(bytes, |driver, stream| unsafe { driver.zero(stream, address, bytes) }))
    }

    /// Queues a copy within the device.
    ///
    /// # Safety
    /// Each range lies in one live allocation of this device, and they do not overlap.
    pub unsafe fn copy(&self, to: Address, from: Address, bytes: u64) -> Result {
        // SAFETY: the caller vouches for the bytes.
        self.0.device.named(self.transfer(bytes, |driver, stream| unsafe { driver.copy(stream, to, from, bytes) }))
    }

    /// Copies from the host after the queued work, and waits for that.
    ///
    /// # Safety
    /// The bytes written lie in one live allocation of this device.
    pub unsafe fn write(&self, to: Address, from: &[u8]) -> Result {
        // SAFETY: the caller vouches for the bytes.
        let outcome = self.transfer(from.len() as u64, |driver, stream| unsafe { driver.write(stream, to, from) });
        self.0.device.after_wait(outcome)
    }

    /// Copies to the host after the queued work, and waits for that.
    ///
    /// # Safety
    /// The bytes read lie in one live allocation of this device.
    pub unsafe fn read(&self, from: Address, to: &mut [u8]) -> Result {
        // SAFETY: the caller vouches for the bytes.
        let outcome = self.transfer(to.len() as u64, |driver, stream| unsafe { driver.read(stream, from, to) });
        self.0.device.after_wait(outcome)
    }

    /// At least `bytes` of the stream's scratch memory, with unspecified contents. Hold it while queueing the work that
    /// uses it: until it is dropped, any other request on this stream waits, even one from the same thread.
    ///
    /// After an [`ErrorKind::OutOfMemory`] error, a smaller request may succeed.
    pub fn workspace(&self, bytes: u64) -> Result<Workspace<'_>> {
        let mut held = lock(&self.0.workspace);
        if held.as_ref().is_none_or(|memory| memory.bytes < bytes) {
            *held = None;
            // Growing waits for the device, so it takes up to a quarter more, but never crosses a power of two.
            let step = (bytes.checked_next_power_of_two().unwrap_or(0) / 8).max(WORKSPACE_STEP);
            let roomy = bytes.checked_next_multiple_of(step).unwrap_or(bytes);
            *held = Some(self.allocate(roomy).or_else(|_| self.allocate(bytes))?);
        }
        Ok(Workspace(held))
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
        let (device, cluster) = (self.0.device, kernel.block.cluster);
        let Properties { name: gpu, max_grid, .. } = self.properties();
        if grid.contains(&0) {
            return Ok(());
        }
        if grid.iter().zip(max_grid).any(|(blocks, limit)| blocks > limit) {
            let message = format!("{gpu}: the grid of {name:?} is {grid:?}, and the limit is {max_grid:?}");
            return Err(ErrorKind::Unsupported.error(message));
        }
        ensure!(
            grid[0].is_multiple_of(cluster),
            "the grid of {name:?} is {grid:?}: expected whole clusters of {cluster}"
        );
        // SAFETY: the caller vouches for the kernel, and the stream lives as long as `self`.
        device.named(unsafe { device.driver.launch(self.0.handle, kernel, grid, packed) })
    }

    /// How many of a kernel's clusters, or blocks if it has none, run at once. Vulkan cannot say, so there it is the
    /// number of multiprocessors, or 1.
    pub fn resident_clusters<K: Kernel>(&self, kernel: &K) -> Result<u32> {
        Ok(self.0.device.kernel(kernel)?.resident_clusters)
    }

    /// Encodes a tensor map, on sm_90 and later.
    pub fn tensor_map(&self, tiling: &Tiling<'_>) -> Result<TensorMap> {
        self.0.device.named(self.0.device.driver.tensor_map(tiling))
    }

    /// Marks the moment at which the work queued so far ends.
    pub fn record(&self) -> Result<Event> {
        let device = self.0.device;
        // SAFETY: the stream lives as long as `self`.
        Ok(Event { device, handle: device.named(unsafe { device.driver.record(self.0.handle) })? })
    }

    /// Waits for the queued work, and returns its failure if it had one.
    pub fn synchronize(&self) -> Result {
        // SAFETY: the stream lives as long as `self`.
        self.0.device.after_wait(unsafe { self.0.device.driver.synchronize(self.0.handle) })
    }
}

/// An allocation on a GPU. Dropping it first waits for all of the device's queued work.
pub struct Memory {
    device: &'static Device,
    address: Address,
    bytes: u64,
}

impl Memory {
    /// Where it starts.
    pub fn address(&self) -> Address {
        self.address
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} bytes at {:#x} on {}", self.bytes, self.address, self.device.properties.name)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this driver allocated the memory, and nothing else frees it.
        self.device.report_later(unsafe { self.device.driver.free(self.address) });
    }
}

/// A stream's scratch memory, held for the length of one operation.
#[derive(Debug)]
pub struct Workspace<'a>(MutexGuard<'a, Option<Memory>>);

impl Workspace<'_> {
    /// Where it starts: a multiple of 256.
    pub fn address(&self) -> Address {
        self.0.as_ref().map_or(0, Memory::address)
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
        self.device.after_wait(unsafe { self.device.driver.elapsed(start.handle, self.handle) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this driver created the event, and nothing else destroys it.
        self.device.report_later(unsafe { self.device.driver.destroy_event(self.handle) });
    }
}
