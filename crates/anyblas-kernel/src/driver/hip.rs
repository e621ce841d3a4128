//! What only AMD's runtime has. It is tested against a stand-in library, and has not run on a card.

use super::native::{Runtime, Status, Vendor, text};
use super::{Adapter, Handle};
use crate::rtc::Rtc;
use crate::{Target, toolkit};
use anyblas_core::{Backend, ErrorKind, Result};
use libloading::Library;
use std::ffi::c_int;
use std::path::Path;

/// `hipDeviceProp_tR0600`, whose layout is frozen since ROCm 6.0. Only it has the architecture's name.
#[repr(C, align(8))]
struct DeviceProperties {
    before: [u8; 1160],
    architecture: [u8; 256],
    after: [u8; 56],
}

struct Hip {
    major: u32,
    get_device: unsafe extern "C" fn(*mut c_int) -> Status,
    set_device: unsafe extern "C" fn(c_int) -> Status,
    take_last_error: unsafe extern "C" fn() -> Status,
    properties: unsafe extern "C" fn(*mut DeviceProperties, c_int) -> Status,
}

/// The runtime and its major version. If the process has one already, such as PyTorch's own, it owns the pointers and
/// streams that callers will pass, so it comes first.
fn find_runtime() -> Result<(&'static Library, u32)> {
    let loaded = |major| Some((toolkit::already_open(&format!("libamdhip64.so.{major}"))?, major));
    if let Some(runtime) = (6..=9).find_map(loaded) {
        return Ok(runtime);
    }
    // Loading the runtime is slow, and may bring in an LLVM that breaks a Vulkan driver's.
    if !["/dev/kfd", "/dev/dxg"].iter().any(|device| Path::new(device).exists()) {
        let cause = "there is no /dev/kfd: an AMD GPU needs the amdgpu kernel driver and ROCm 6 or later";
        return Err(ErrorKind::Unavailable.error(cause));
    }
    let missing = "AMD's runtime (libamdhip64) was not found: install ROCm 6 or later, or set ROCM_PATH";
    let found = toolkit::libraries(toolkit::roots(Backend::Hip), "libamdhip64").find(|found| found.major >= 6);
    let found = found.ok_or_else(|| ErrorKind::Unavailable.error(missing))?;
    Ok((toolkit::open(&found.path)?, found.major))
}

pub(super) fn adapters() -> Result<Vec<Adapter>> {
    let (library, major) = find_runtime()?;
    // SAFETY: the fields have the signatures in `hip_runtime_api.h`.
    let hip = unsafe {
        Hip {
            major,
            get_device: toolkit::function(library, "hipGetDevice")?,
            set_device: toolkit::function(library, "hipSetDevice")?,
            take_last_error: toolkit::function(library, "hipGetLastError")?,
            properties: toolkit::function(library, "hipGetDevicePropertiesR0600")?,
        }
    };
    let adapters = Runtime::adapters(hip, library, format!("HIP {major}"))?;
    Rtc::find(Backend::Hip).map(|_| adapters)
}

impl Vendor for Hip {
    const BACKEND: Backend = Backend::Hip;
    const MULTIPROCESSORS: c_int = 63;
    /// HIP counts a grid's threads, not its blocks, in 32 bits.
    const MAX_GRID: [u32; 3] = [u32::MAX / 1024, 65535, 65535];
    const VISIBILITY: &[&str] = &["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];

    fn target(runtime: &Runtime<Self>, device: c_int) -> Result<Target> {
        let mut properties = DeviceProperties { before: [0; _], architecture: [0; _], after: [0; _] };
        // SAFETY: `properties` has the size of what the runtime writes.
        runtime.check("query the device", unsafe { (runtime.vendor.properties)(&mut properties, device) })?;
        text(&properties.architecture).parse()
    }

    fn context(_: &Runtime<Self>, device: c_int) -> Result<Handle> {
        Ok(device as Handle)
    }

    fn current(&self) -> Option<Handle> {
        let mut device = 0;
        // SAFETY: `device` is a place for the answer.
        (unsafe { (self.get_device)(&mut device) } == 0).then_some(device as Handle)
    }

    fn bind(&self, context: Handle) -> Status {
        // SAFETY: the runtime checks the number.
        unsafe { (self.set_device)(context as c_int) }
    }

    /// Not every release of HIP 6 does.
    fn hands_objects_on(&self) -> bool {
        self.major >= 7
    }

    /// From HIP 7 on, a thread's last error outlasts later calls that succeed.
    fn forget_failure(&self) {
        // SAFETY: the function has no terms.
        unsafe { (self.take_last_error)() };
    }
}
