//! What only NVIDIA's driver has: the primary context, large shared memory, overlapping launches and tensor maps.

use super::native::{Parameters, Runtime, Status, Vendor};
use super::{Adapter, Handle, Loaded};
use crate::rtc::Rtc;
use crate::{Architecture, Target, TensorMap, Tiling};
use anyblas_core::{Backend, ErrorKind, Result, ensure};
use cudarc::driver::sys::{self, CUdevice_attribute::*};
use std::ffi::c_int;
use std::ptr::{from_mut, null_mut};
use std::sync::LazyLock;

/// The CUDA version that the driver supports, such as 12040 for 12.4.
static VERSION: LazyLock<Option<u32>> = LazyLock::new(|| {
    let mut version = 0;
    // SAFETY: `cudarc` finds the library again once it has found it, and every driver has this function.
    let found = unsafe { sys::is_culib_present() && sys::cuDriverGetVersion(&mut version).result().is_ok() };
    found.then_some(version as u32)
});

pub(crate) fn major_version() -> Option<u32> {
    VERSION.map(|version| version / 1000)
}

pub(super) fn adapters() -> Result<Vec<Adapter>> {
    let unavailable = |cause: &str| Err(ErrorKind::Unavailable.error(cause));
    let Some((major, minor)) = VERSION.map(|version| (version / 1000, version % 1000 / 10)) else {
        return unavailable("NVIDIA's driver (libcuda) was not found: install version 525 or later");
    };
    // `cudarc` panics on a missing function, and these drivers have all that this module calls.
    if major < 12 {
        return unavailable(&format!(
            "NVIDIA's driver supports only CUDA {major}.{minor}: install version 525 or later"
        ));
    }
    // SAFETY: the library was found above.
    let adapters = Runtime::adapters(Cuda, unsafe { sys::culib() }, format!("CUDA {major}.{minor}"))?;
    Rtc::find(Backend::Cuda)?.check_cuda_driver(major).map(|()| adapters)
}

struct Cuda;

/// The driver's name for one of the sizes that a tensor map allows.
fn choose<T: Copy>(what: &str, bytes: u32, choices: [(u32, T); 4]) -> Result<T> {
    let chosen = choices.iter().find(|(size, _)| *size == bytes).map(|(_, name)| *name);
    let sizes = choices.map(|(size, _)| size);
    chosen.ok_or_else(|| {
        ErrorKind::Invalid.error(format_args!("a tensor map's {what} is {bytes}: expected one of {sizes:?}"))
    })
}

impl Vendor for Cuda {
    const BACKEND: Backend = Backend::Cuda;
    const MULTIPROCESSORS: c_int = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT as c_int;
    const CACHE_BYTES: Option<c_int> = Some(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE as c_int);
    const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
    const VISIBILITY: &[&str] = &["CUDA_VISIBLE_DEVICES"];
    const INLINE_BYTES: usize = 64_000;

    fn target(runtime: &Runtime<Self>, device: c_int) -> Result<Target> {
        let attribute = |attribute| runtime.attribute(device, attribute as c_int);
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        Ok(Target { shared_bytes, ..Target::new(Architecture::Sm(10 * major + minor)) })
    }

    /// The primary context is the one that CUDA's runtime uses, so its pointers and streams work here.
    fn context(runtime: &Runtime<Self>, device: c_int) -> Result<Handle> {
        let mut context = null_mut();
        // SAFETY: `context` is a place for the answer.
        runtime.check("open the device", unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, device) } as Status)?;
        Ok(context as Handle)
    }

    fn current(&self) -> Option<Handle> {
        let mut context = null_mut();
        // SAFETY: `context` is a place for the answer.
        unsafe { sys::cuCtxGetCurrent(&mut context) };
        (!context.is_null()).then_some(context as Handle)
    }

    fn bind(&self, context: Handle) -> Status {
        // SAFETY: the context is our own, which is never released, or the one that this thread has just been using.
        unsafe { sys::cuCtxSetCurrent(context as _) as Status }
    }

    fn prepare(runtime: &Runtime<Self>, kernel: &Loaded) -> Result {
        let shared = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function has just been loaded.
        let status = unsafe { sys::cuFuncSetAttribute(kernel.function as _, shared, kernel.shared_bytes as c_int) };
        runtime.check("reserve shared memory", status as Status)
    }

    unsafe fn launch_with_attributes(
        stream: Handle,
        kernel: &Loaded,
        grid: [u32; 3],
        parameters: Parameters,
    ) -> Status {
        use sys::{CUlaunchAttributeID::*, CUlaunchAttributeValue as Value};
        let overlap = Value { programmaticStreamSerializationAllowed: kernel.block.overlaps_previous.into() };
        let cluster = Value { clusterDim: sys::CUlaunchAttributeValue_union__bindgen_ty_1 { x: 1, y: grid[1], z: 1 } };
        let mut attributes = [
            (CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, overlap),
            (CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, cluster),
        ]
        .map(|(id, value)| sys::CUlaunchAttribute { id, pad: [0; 4], value });
        let config = sys::CUlaunchConfig {
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: kernel.block.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: kernel.shared_bytes,
            hStream: stream as _,
            attrs: attributes.as_mut_ptr(),
            numAttrs: 1 + u32::from(kernel.block.cluster_is_y && grid[1] > 1),
        };
        // SAFETY: the caller vouches for the handles and parameters, and the attributes outlive the call.
        unsafe { sys::cuLaunchKernelEx(&config, kernel.function as _, parameters, null_mut()) as Status }
    }

    fn tensor_map(runtime: &Runtime<Self>, tiling: &Tiling<'_>) -> Result<TensorMap> {
        use sys::{CUtensorMapDataType::*, CUtensorMapL2promotion::*, CUtensorMapSwizzle::*};
        let rank = tiling.extents.len();
        ensure!(
            (1..=5).contains(&rank) && tiling.tile.len() == rank && tiling.strides.len() == rank - 1,
            "a tensor map has 1 to 5 extents, as many tile sizes, and one stride fewer: got {tiling:?}"
        );
        let elements = [
            (1, CU_TENSOR_MAP_DATA_TYPE_UINT8),
            (2, CU_TENSOR_MAP_DATA_TYPE_UINT16),
            (4, CU_TENSOR_MAP_DATA_TYPE_UINT32),
            (8, CU_TENSOR_MAP_DATA_TYPE_UINT64),
        ];
        let swizzles = [
            (0, CU_TENSOR_MAP_SWIZZLE_NONE),
            (32, CU_TENSOR_MAP_SWIZZLE_32B),
            (64, CU_TENSOR_MAP_SWIZZLE_64B),
            (128, CU_TENSOR_MAP_SWIZZLE_128B),
        ];
        let promotions = [
            (0, CU_TENSOR_MAP_L2_PROMOTION_NONE),
            (64, CU_TENSOR_MAP_L2_PROMOTION_L2_64B),
            (128, CU_TENSOR_MAP_L2_PROMOTION_L2_128B),
            (256, CU_TENSOR_MAP_L2_PROMOTION_L2_256B),
        ];
        let mut map = TensorMap::default();
        // SAFETY: the lists have the lengths that `rank` implies, and `map` has the size and alignment of the driver's.
        let status = unsafe {
            sys::cuTensorMapEncodeTiled(
                from_mut(&mut map).cast(),
                choose("element_bytes", tiling.element_bytes, elements)?,
                rank as u32,
                tiling.address as _,
                tiling.extents.as_ptr(),
                tiling.strides.as_ptr(),
                tiling.tile.as_ptr(),
                [1; 5].as_ptr(),
                sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
                choose("swizzle_bytes", tiling.swizzle_bytes, swizzles)?,
                choose("l2_promotion_bytes", tiling.l2_promotion_bytes, promotions)?,
                sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        };
        ensure!(status != sys::CUresult::CUDA_ERROR_INVALID_VALUE, "the driver refuses the tensor map {tiling:?}");
        runtime.check("encode a tensor map", status as Status).map(|()| map)
    }
}
