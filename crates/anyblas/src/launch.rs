//! Users' own kernels, on the buffers and the stream that the BLAS calls use.

use crate::device::Engine;
use crate::{Buffer, Device, Inventory};
use anyblas_core::{DeviceName, ErrorKind, Result, ensure, settings};
use anyblas_kernel::prelude::{CubePrimitive, Size};
use anyblas_kernel::{Gpu, Kernel, Span};
use bytemuck::Pod;

impl Device {
    /// As [`Device::best`], but where that would be the CPU, software Vulkan. The error says what to install.
    pub fn best_gpu() -> Result<Self> {
        let named = settings::from_environment("ANYBLAS_DEVICE", str::parse)?;
        let device = match named.unwrap_or_else(Inventory::best) {
            DeviceName::CPU if named.is_none() => Self::open("vulkan")?,
            name => Self::named(name)?,
        };
        device.gpu()?;
        Ok(device)
    }

    /// The GPU and the stream behind this device. Its [`target`](Gpu::target) answers the matrix queries.
    pub fn gpu(&self) -> Result<&Gpu> {
        match &self.engine {
            Engine::Gpu(device) => Ok(device.gpu()),
            Engine::Cpu(_) => Err(ErrorKind::Unsupported.error("kernels run on a GPU, and this device is the cpu")),
        }
    }

    /// A buffer as a kernel's slice. An item is the buffer's element, its twin in kernels (`F16` for `f16`), or a `Vector`
    /// of either.
    pub fn span<T: Pod, Item: CubePrimitive<Scalar: From<T>>>(&self, buffer: &Buffer<T>) -> Result<Span<Item>> {
        const { assert!(size_of::<T>() == size_of::<Item::Scalar>(), "the kernel and the buffer differ in type") };
        let (name, owner, per_item) = (self.name(), buffer.device_name(), <Item::Size as Size>::value());
        ensure!(owner == name, "span: the buffer is on {owner}, and the device is {name}");
        let items = u32::try_from(buffer.len() / per_item).ok().filter(|_| buffer.len().is_multiple_of(per_item));
        let items = items.ok_or_else(|| {
            let len = buffer.len();
            ErrorKind::Invalid.error(format_args!("span: {len} elements are not under 2^32 whole items of {per_item}"))
        })?;
        Ok(Span::new(buffer.address(), items))
    }

    /// Queues a kernel on a grid of blocks, in order with this device's other work. Its first launch compiles it.
    ///
    /// # Safety
    /// The kernel stays inside buffers of this device that are alive at this call, and is free of data races.
    pub unsafe fn launch<K: Kernel>(&self, kernel: &K, grid: [u32; 3], arguments: &K::Arguments) -> Result {
        // SAFETY: the caller vouches for the kernel. Dropping a buffer waits for the device.
        unsafe { self.gpu()?.launch(kernel, grid, arguments) }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/kernels.md")]
struct Manual;
