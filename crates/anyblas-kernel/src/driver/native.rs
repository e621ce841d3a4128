//! CUDA and HIP, whose driver calls are the same but for their names and the few in [`Vendor`].

use super::{Adapter, Driver, Handle, Loaded, RESTART};
use crate::argument::MAX_MAPS;
use crate::gpu::lock;
use crate::toolkit::functions;
use crate::{Binary, Packed, Properties, Target, TensorMap, Tiling, fork};
use anyblas_core::{Address, Backend, DeviceName, ErrorKind, Result};
use libloading::Library;
use std::collections::VecDeque;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{from_ref, null, null_mut};
use std::sync::Mutex;
use std::time::Duration;

pub(super) type Status = c_int;
pub(super) type Parameters = *mut *mut c_void;

const OUT_OF_MEMORY: Status = 2;
/// What a process gets if it was forked after another library, such as PyTorch, started the driver.
const NOT_STARTED: Status = 3;
const NO_DEVICE: Status = 100;
const NOT_READY: Status = 600;
/// Pins memory for every device.
const PORTABLE: u32 = 1;
/// Lets kernels reach pinned memory.
const MAPPED: u32 = 2;
/// Makes an event that is cheaper, and only for waiting.
const UNTIMED: u32 = 2;
/// Lets an object's destructor run at any time.
const UNORDERED: u32 = 1;
/// Gives a graph the caller's own reference to an object.
const MOVED: u32 = 1;
/// Longer queued writes leave from pinned parcels. The host waits only for a stream with this many on their way.
const PARCELS: usize = 64;
const PARCEL_BYTES: usize = 128 << 10;

// Handles are pointers, which are 64 bits wide wherever these drivers run.
functions! {
    struct Functions {
        init(u32) = "cuInit" | "hipInit";
        describe(Status, *mut *const c_char) = "cuGetErrorString" | "hipDrvGetErrorString";
        count(*mut c_int) = "cuDeviceGetCount" | "hipGetDeviceCount";
        device(*mut c_int, c_int) = "cuDeviceGet" | "hipDeviceGet";
        name(*mut u8, c_int, c_int) = "cuDeviceGetName" | "hipDeviceGetName";
        memory(*mut u64, c_int) = "cuDeviceTotalMem_v2" | "hipDeviceTotalMem";
        attribute(*mut u32, c_int, c_int) = "cuDeviceGetAttribute" | "hipDeviceGetAttribute";
        wait_for_device() = "cuCtxSynchronize" | "hipDeviceSynchronize";
        allocate(*mut Address, u64) = "cuMemAlloc_v2" | "hipMalloc";
        free(Address) = "cuMemFree_v2" | "hipFree";
        allocate_pinned(*mut usize, usize, u32) = "cuMemHostAlloc" | "hipHostMalloc";
        pin(*mut u8, usize, u32) = "cuMemHostRegister_v2" | "hipHostRegister";
        unpin(*mut u8) = "cuMemHostUnregister" | "hipHostUnregister";
        fill(Address, u8, u64, Handle) = "cuMemsetD8Async" | "hipMemsetD8Async";
        copy(Address, Address, u64, Handle) = "cuMemcpyDtoDAsync_v2" | "hipMemcpyDtoDAsync";
        write(Address, *const u8, usize, Handle) = "cuMemcpyHtoDAsync_v2" | "hipMemcpyHtoDAsync";
        read(*mut u8, Address, usize, Handle) = "cuMemcpyDtoHAsync_v2" | "hipMemcpyDtoHAsync";
        load_module(*mut Handle, *const u8) = "cuModuleLoadData" | "hipModuleLoadData";
        function(*mut Handle, Handle, *const c_char) = "cuModuleGetFunction" | "hipModuleGetFunction";
        launch(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, Parameters, Parameters)
            = "cuLaunchKernel" | "hipModuleLaunchKernel";
        create_stream(*mut Handle, u32) = "cuStreamCreate" | "hipStreamCreateWithFlags";
        destroy_stream(Handle) = "cuStreamDestroy_v2" | "hipStreamDestroy";
        is_capturing(Handle, *mut c_int) = "cuStreamIsCapturing" | "hipStreamIsCapturing";
        capture(Handle, *mut c_int, *mut u64, *mut Handle, *mut *const Handle, *mut usize)
            = "cuStreamGetCaptureInfo_v2" | "hipStreamGetCaptureInfo_v2";
        create_object(*mut Handle, *mut Vec<u32>, unsafe extern "C" fn(*mut Vec<u32>), u32, u32)
            = "cuUserObjectCreate" | "hipUserObjectCreate";
        give_object(Handle, Handle, u32, u32) = "cuGraphRetainUserObject" | "hipGraphRetainUserObject";
        wait_for_stream(Handle) = "cuStreamSynchronize" | "hipStreamSynchronize";
        query_stream(Handle) = "cuStreamQuery" | "hipStreamQuery";
        create_event(*mut Handle, u32) = "cuEventCreate" | "hipEventCreateWithFlags";
        record(Handle, Handle) = "cuEventRecord" | "hipEventRecord";
        query_event(Handle) = "cuEventQuery" | "hipEventQuery";
        wait_for_event(Handle) = "cuEventSynchronize" | "hipEventSynchronize";
        milliseconds(*mut f32, Handle, Handle) = "cuEventElapsedTime" | "hipEventElapsedTime";
        destroy_event(Handle) = "cuEventDestroy_v2" | "hipEventDestroy";
    }
}

/// What differs between the two drivers. A context says which device a thread's calls go to.
pub(super) trait Vendor: Send + Sync + Sized + 'static {
    const BACKEND: Backend;
    /// The attribute that counts a device's multiprocessors.
    const MULTIPROCESSORS: c_int;
    /// The attribute that sizes its L2 cache.
    const CACHE_BYTES: Option<c_int> = None;
    /// The most blocks in a grid.
    const MAX_GRID: [u32; 3];
    /// The variables through which a user can hide devices.
    const VISIBILITY: &[&str];
    /// A copy of up to this many bytes that are not pinned goes into the stream's commands, and waits for nothing.
    const INLINE_BYTES: usize = 0;

    fn target(runtime: &Runtime<Self>, device: c_int) -> Result<Target>;
    fn context(runtime: &Runtime<Self>, device: c_int) -> Result<Handle>;
    /// This thread's context, if it has one.
    fn current(&self) -> Option<Handle>;
    fn bind(&self, context: Handle) -> Status;

    /// Keeps the last call's failure from the caller's own checks.
    fn forget_failure(&self) {}

    /// Finishes loading a kernel.
    fn prepare(_: &Runtime<Self>, _: &Loaded) -> Result {
        Ok(())
    }

    /// Launches a kernel that [overlaps the previous one](crate::Block::overlaps_previous), or whose grid sizes its
    /// [clusters](crate::Block::cluster_is_y).
    unsafe fn launch_with_attributes(_stream: Handle, _: &Loaded, _grid: [u32; 3], _: Parameters) -> Status {
        unreachable!("such a kernel compiles only for NVIDIA")
    }

    /// Whether a graph passes the objects that it owns on to its executable form.
    fn hands_objects_on(&self) -> bool {
        true
    }

    fn tensor_map(_: &Runtime<Self>, _: &Tiling<'_>) -> Result<TensorMap> {
        Err(ErrorKind::Unsupported.error("tensor maps need sm_90 or later"))
    }
}

/// A vendor's loaded driver.
pub(super) struct Runtime<V> {
    pub vendor: V,
    functions: Functions,
}

impl<V: Vendor> Runtime<V> {
    /// Starts the driver in `library`, and lists its devices.
    pub fn adapters(vendor: V, library: &'static Library, version: String) -> Result<Vec<Adapter>> {
        let runtime: &Self = Box::leak(Box::new(Self { vendor, functions: Functions::load(library, V::BACKEND)? }));
        let adapter = |index| {
            let (device, properties) = runtime.describe_device(index, version.clone())?;
            let open = move || -> Result<Box<dyn Driver>> {
                Ok(Box::new(Native { runtime, context: V::context(runtime, device)?, outbox: Mutex::default() }))
            };
            Ok(Adapter { properties, open: Box::new(open) })
        };
        (0..runtime.start()?).map(adapter).collect()
    }

    fn start(&self) -> Result<c_int> {
        let mut count = 0;
        // SAFETY: `count` is a place for the answer.
        let [started, counted] = unsafe { [(self.functions.init)(0), (self.functions.count)(&mut count)] };
        let cause = match started {
            0 if count > 0 => return Ok(count),
            _ if started == NO_DEVICE || counted == NO_DEVICE || started == 0 && counted == 0 => {
                let set = V::VISIBILITY.iter().find_map(|name| Some((name, std::env::var_os(name)?)));
                match set {
                    Some((name, value)) => {
                        format!("the driver shows no GPU, and {name} is {value:?}: unset or correct it")
                    }
                    None => {
                        "the driver shows no GPU: check that one is installed, and passed into any container".into()
                    }
                }
            }
            NOT_STARTED => format!("the driver did not start ({}); {}", self.describe(started), fork::ADVICE),
            _ => {
                let cause = self.describe(if started == 0 { counted } else { started });
                format!("the driver did not start ({cause}): check that the machine has the GPU and its kernel driver")
            }
        };
        Err(ErrorKind::Unavailable.error(cause))
    }

    fn describe_device(&self, index: c_int, driver: String) -> Result<(c_int, Properties)> {
        let (mut device, mut model, mut memory_bytes) = (0, [0; 256], 0);
        // SAFETY: each pointer is a place for the answer, and the name's last byte stays zero.
        unsafe {
            self.check("find the device", (self.functions.device)(&mut device, index))?;
            self.check("name the device", (self.functions.name)(model.as_mut_ptr(), 255, device))?;
            self.check("size the memory", (self.functions.memory)(&mut memory_bytes, device))?;
        }
        let properties = Properties {
            name: DeviceName { backend: V::BACKEND, index: index as u32 },
            model: text(&model),
            driver,
            software: false,
            memory_bytes,
            max_allocation_bytes: memory_bytes,
            multiprocessors: Some(self.attribute(device, V::MULTIPROCESSORS)?),
            cache_bytes: V::CACHE_BYTES.map(|attribute| self.attribute(device, attribute)).transpose()?,
            max_grid: V::MAX_GRID,
            target: V::target(self, device)?,
        };
        Ok((device, properties))
    }

    pub fn attribute(&self, device: c_int, attribute: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: `value` is a place for the answer.
        self.check("query the device", unsafe { (self.functions.attribute)(&mut value, attribute, device) })?;
        Ok(value)
    }

    fn describe(&self, status: Status) -> String {
        let mut text = null();
        // SAFETY: the driver leaves `text` null, or points it at a static string.
        let text = unsafe {
            (self.functions.describe)(status, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        format!("{}, error {status}", text.to_string_lossy())
    }

    #[inline]
    pub fn check(&self, action: &str, status: Status) -> Result {
        match status {
            0 => Ok(()),
            OUT_OF_MEMORY => {
                // A smaller request may follow, and the operation succeed.
                self.vendor.forget_failure();
                Err(ErrorKind::OutOfMemory.error(format_args!("cannot {action}: out of memory")))
            }
            _ => Err(ErrorKind::Device.error(format_args!("cannot {action}: {}; {RESTART}", self.describe(status)))),
        }
    }
}

/// The text that a driver left in a buffer of zeros.
pub(super) fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into_owned()
}

struct Native<V: 'static> {
    runtime: &'static Runtime<V>,
    context: Handle,
    /// Empty until it is first needed. The parcel at the front was used longest ago.
    outbox: Mutex<VecDeque<Parcel>>,
}

/// Pinned host memory, with the stream of the last copy from it and the event that follows that copy.
struct Parcel {
    bytes: &'static mut [u8],
    stream: Handle,
    sent: Handle,
}

impl<V: Vendor> Native<V> {
    /// Runs `calls` with this thread bound to the device. A thread that was bound to another one is bound back.
    fn bound<T>(&self, calls: impl FnOnce(&Functions) -> Result<T>) -> Result<T> {
        let Runtime { vendor, functions } = self.runtime;
        let previous = vendor.current();
        if previous == Some(self.context) {
            return calls(functions);
        }
        self.runtime.check("select the device", vendor.bind(self.context))?;
        let outcome = calls(functions);
        previous.map_or(Ok(()), |previous| self.runtime.check("restore the caller's device", vendor.bind(previous)))?;
        outcome
    }

    fn call(&self, action: &str, call: impl FnOnce(&Functions) -> Status) -> Result {
        self.bound(|functions| self.runtime.check(action, call(functions)))
    }

    /// Makes a call that has one output.
    fn get<T: Default>(&self, action: &str, call: impl FnOnce(&Functions, &mut T) -> Status) -> Result<T> {
        let mut output = T::default();
        self.call(action, |functions| call(functions, &mut output)).map(|()| output)
    }

    /// Keeps `words` for as long as the graph that `stream` is being captured in may read them.
    unsafe fn give_to_graph(&self, stream: Handle, words: Vec<u32>) -> Result {
        unsafe extern "C" fn free(words: *mut Vec<u32>) {
            // SAFETY: the driver calls this once, with the box below.
            drop(unsafe { Box::from_raw(words) });
        }
        let (words, action) = (Box::into_raw(Box::new(words)), "keep a table in a graph");
        if !self.runtime.vendor.hands_objects_on() {
            return Ok(());
        }
        // SAFETY: the caller vouches for the stream, and the other pointers are places for answers or may be null.
        unsafe {
            let graph = self.get(action, |it, to| (it.capture)(stream, &mut 0, &mut 0, to, null_mut(), null_mut()))?;
            let object = self.get(action, |driver, to| (driver.create_object)(to, words, free, 1, UNORDERED))?;
            self.call(action, |driver| (driver.give_object)(graph, object, 1, MOVED))
        }
    }

    fn new_parcels(&self) -> Result<Vec<Parcel>> {
        // SAFETY: `event` is a place for the answer.
        let event = || self.get("create an event", |driver, event| unsafe { (driver.create_event)(event, UNTIMED) });
        let parcels = self.allocate_visible(PARCELS * PARCEL_BYTES)?.1.chunks_mut(PARCEL_BYTES);
        parcels.map(|bytes| Ok(Parcel { bytes, stream: 0, sent: event()? })).collect()
    }

    /// Takes a free parcel out of the outbox. It never waits for another stream, nor while it holds the lock.
    ///
    /// HIP 6 keeps "not ready" as the last error until the next call, which is the copy. HIP 7 does not keep it.
    fn take_parcel(&self, stream: Handle) -> Result<Parcel> {
        let mut outbox = lock(&self.outbox);
        for index in 0..outbox.len() {
            // SAFETY: the event is never destroyed.
            let status = self.bound(|driver| Ok(unsafe { (driver.query_event)(outbox[index].sent) }))?;
            if status != NOT_READY {
                self.runtime.check("finish the queued work", status)?;
                return Ok(outbox.remove(index).expect("the index is in range"));
            }
        }
        let is_own = |parcel: &Parcel| parcel.stream == stream;
        if outbox.iter().filter(|parcel| is_own(parcel)).count() < PARCELS {
            self.new_parcels()?.into_iter().for_each(|parcel| outbox.push_front(parcel));
            drop(outbox);
            return self.take_parcel(stream);
        }
        let oldest = outbox.iter().position(is_own).and_then(|index| outbox.remove(index)).expect("there are many");
        drop(outbox);
        // SAFETY: likewise.
        self.call("finish the queued work", |driver| unsafe { (driver.wait_for_event)(oldest.sent) }).map(|()| oldest)
    }
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "each passes on the trait's contract, or a place for an answer")]
impl<V: Vendor> Driver for Native<V> {
    fn allocate(&self, bytes: u64) -> Result<Address> {
        self.get("allocate", |driver, address| unsafe { (driver.allocate)(address, bytes) })
    }

    unsafe fn free(&self, address: Address) -> Result {
        let finished = self.call("finish the queued work", |driver| unsafe { (driver.wait_for_device)() });
        finished.and(self.call("free memory", |driver| unsafe { (driver.free)(address) }))
    }

    /// Both drivers give the host and the device one address space.
    fn allocate_visible(&self, bytes: usize) -> Result<(Address, &'static mut [u8])> {
        let allocate =
            |driver: &Functions, start: &mut _| unsafe { (driver.allocate_pinned)(start, bytes, PORTABLE | MAPPED) };
        let address = self.get("pin host memory", allocate)?;
        let start = std::ptr::with_exposed_provenance_mut::<u8>(address);
        unsafe {
            start.write_bytes(0, bytes);
            Ok((address as Address, std::slice::from_raw_parts_mut(start, bytes)))
        }
    }

    unsafe fn pin(&self, pages: &mut [u8]) -> Result {
        self.call("pin host memory", |driver| unsafe { (driver.pin)(pages.as_mut_ptr(), pages.len(), PORTABLE) })
    }

    unsafe fn unpin(&self, pages: &mut [u8]) -> Result {
        self.call("unpin host memory", |driver| unsafe { (driver.unpin)(pages.as_mut_ptr()) })
    }

    unsafe fn zero(&self, stream: Handle, address: Address, bytes: u64) -> Result {
        self.call("zero memory", |driver| unsafe { (driver.fill)(address, 0, bytes, stream) })
    }

    unsafe fn copy(&self, stream: Handle, to: Address, from: Address, bytes: u64) -> Result {
        self.call("copy memory", |driver| unsafe { (driver.copy)(to, from, bytes, stream) })
    }

    unsafe fn write(&self, stream: Handle, to: Address, from: &[u8]) -> Result {
        self.call("copy to the device", |driver| unsafe { (driver.write)(to, from.as_ptr(), from.len(), stream) })?;
        // If `from` is pinned, the copy has not even started.
        unsafe { self.synchronize(stream) }
    }

    unsafe fn queue_write(&self, stream: Handle, to: Address, from: &[u32]) -> Result {
        let capture: c_int = self.get("query a stream", |driver, it| unsafe { (driver.is_capturing)(stream, it) })?;
        let send = |to, from: *const u8, bytes| {
            self.call("copy to the device", |driver| unsafe { (driver.write)(to, from, bytes, stream) })
        };
        if capture != 0 {
            // A graph copies from the host each time that it runs.
            let words = from.to_vec();
            let start = words.as_ptr().cast();
            unsafe { self.give_to_graph(stream, words) }?;
            return send(to, start, size_of_val(from));
        }
        if size_of_val(from) <= V::INLINE_BYTES {
            return send(to, from.as_ptr().cast(), size_of_val(from));
        }
        for (to, piece) in (to..).step_by(PARCEL_BYTES).zip(bytemuck::cast_slice(from).chunks(PARCEL_BYTES)) {
            let Parcel { bytes, sent, .. } = self.take_parcel(stream)?;
            bytes[..piece.len()].copy_from_slice(piece);
            send(to, bytes.as_ptr(), piece.len())?;
            self.call("record an event", |driver| unsafe { (driver.record)(sent, stream) })?;
            lock(&self.outbox).push_back(Parcel { bytes, stream, sent });
        }
        Ok(())
    }

    unsafe fn read(&self, stream: Handle, from: Address, to: &mut [u8]) -> Result {
        self.call("copy to the host", |driver| unsafe { (driver.read)(to.as_mut_ptr(), from, to.len(), stream) })?;
        unsafe { self.synchronize(stream) }
    }

    fn load(&self, binary: &Binary) -> Result<Loaded> {
        let Binary { block, shared_bytes, .. } = *binary;
        let name = CString::new(&*binary.name).map_err(|error| ErrorKind::Invalid.error(error))?;
        let module =
            self.get("load a kernel", |driver, module| unsafe { (driver.load_module)(module, binary.code.as_ptr()) })?;
        let function =
            self.get("find a kernel", |driver, found| unsafe { (driver.function)(found, module, name.as_ptr()) })?;
        let kernel = Loaded { function, block, shared_bytes };
        self.bound(|_| V::prepare(self.runtime, &kernel)).map(|()| kernel)
    }

    unsafe fn launch(&self, stream: Handle, kernel: &Loaded, grid: [u32; 3], arguments: &Packed<'_>) -> Result {
        let global_memory: Address = 0;
        let maps = arguments.maps.iter().map(|&map| from_ref(map).cast::<c_void>());
        let all = [from_ref(&global_memory).cast()].into_iter().chain(maps).chain([arguments.words().as_ptr().cast()]);
        let mut parameters = [null_mut(); MAX_MAPS + 2];
        parameters.iter_mut().zip(all).for_each(|(parameter, value)| *parameter = value.cast_mut());
        let (&Loaded { function, block, shared_bytes }, [x, y, z]) = (kernel, grid);
        let parameters = parameters.as_mut_ptr();
        self.call("launch a kernel", |driver| unsafe {
            if block.overlaps_previous || block.cluster_is_y {
                V::launch_with_attributes(stream, kernel, grid, parameters)
            } else {
                (driver.launch)(function, x, y, z, block.threads, 1, 1, shared_bytes, stream, parameters, null_mut())
            }
        })
    }

    fn tensor_map(&self, tiling: &Tiling<'_>) -> Result<TensorMap> {
        self.bound(|_| V::tensor_map(self.runtime, tiling))
    }

    fn create_stream(&self) -> Result<Handle> {
        self.get("create a stream", |driver, stream| unsafe { (driver.create_stream)(stream, 0) })
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result {
        self.call("destroy a stream", |driver| unsafe { (driver.destroy_stream)(stream) })
    }

    unsafe fn synchronize(&self, stream: Handle) -> Result {
        self.call("finish the queued work", |driver| unsafe { (driver.wait_for_stream)(stream) })
    }

    unsafe fn flush(&self, stream: Handle) -> Result<bool> {
        // HIP 6 would keep "not ready" as the last error, for the caller's own code to find.
        if V::BACKEND == Backend::Hip {
            return unsafe { self.synchronize(stream) }.map(|()| true);
        }
        self.bound(|driver| match unsafe { (driver.query_stream)(stream) } {
            NOT_READY => Ok(false),
            status => self.runtime.check("finish the queued work", status).map(|()| true),
        })
    }

    unsafe fn record(&self, stream: Handle) -> Result<Handle> {
        let event = self.get("create an event", |driver, event| unsafe { (driver.create_event)(event, 0) })?;
        let recorded = self.call("record an event", |driver| unsafe { (driver.record)(event, stream) });
        recorded.map(|()| event).inspect_err(|_| _ = unsafe { self.destroy_event(event) })
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        for event in [start, end] {
            self.call("finish the queued work", |driver| unsafe { (driver.wait_for_event)(event) })?;
        }
        let milliseconds: f32 =
            self.get("time events", |driver, time| unsafe { (driver.milliseconds)(time, start, end) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result {
        self.call("destroy an event", |driver| unsafe { (driver.destroy_event)(event) })
    }
}
