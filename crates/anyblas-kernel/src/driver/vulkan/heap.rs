//! Vulkan's buffers, known by their addresses as CUDA's allocations are.

use super::adapter::Card;
use super::check;
use anyblas_core::{Address, ErrorKind, Result};
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use std::collections::BTreeMap;

/// What CUDA and HIP give, so that kernels may assume the same everywhere.
const ALIGNMENT: u64 = 256;
/// Small buffers share blocks of this size, because a driver may allow as few as 4096 allocations.
const BLOCK_BYTES: u64 = 32 << 20;

pub(super) struct Buffer {
    pub handle: vk::Buffer,
    pub address: Address,
    bytes: u64,
    allocation: Allocation,
}

impl Buffer {
    /// The contents of a buffer that the host can see. The device must not be using the bytes that are touched.
    pub fn mapped(&mut self) -> &mut [u8] {
        self.allocation.mapped_slice_mut().expect("the buffer was made for the host")
    }
}

pub(super) struct Heap {
    device: ash::Device,
    allocator: Allocator,
    buffers: BTreeMap<Address, Buffer>,
}

fn allocation_error(error: AllocationError) -> anyblas_core::Error {
    let kind = if matches!(error, AllocationError::OutOfMemory) { ErrorKind::OutOfMemory } else { ErrorKind::Device };
    kind.error(format_args!("cannot allocate: {error}"))
}

impl Heap {
    pub fn new(card: &Card, device: &ash::Device) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: card.instance.clone(),
            device: device.clone(),
            physical_device: card.handle,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        Ok(Self { device: device.clone(), allocator: allocator.map_err(allocation_error)?, buffers: BTreeMap::new() })
    }

    pub fn create(&mut self, bytes: u64, location: MemoryLocation) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let request = vk::BufferCreateInfo::default().size(bytes).usage(usage);
        // SAFETY: the buffer is bound to memory that meets its requirements before it is used.
        unsafe {
            let handle = check("allocate", self.device.create_buffer(&request, None))?;
            let mut requirements = self.device.get_buffer_memory_requirements(handle);
            requirements.alignment = requirements.alignment.max(ALIGNMENT);
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            let request = AllocationCreateDesc { name: "", requirements, location, linear: true, allocation_scheme };
            let allocation = self.allocator.allocate(&request).map_err(allocation_error);
            let allocation = allocation.inspect_err(|_| self.device.destroy_buffer(handle, None))?;
            let bound = self.device.bind_buffer_memory(handle, allocation.memory(), allocation.offset());
            let mut buffer = Buffer { handle, address: 0, bytes, allocation };
            if let Err(error) = check("allocate", bound) {
                return self.destroy(buffer).and(Err(error));
            }
            buffer.address =
                self.device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
            Ok(buffer)
        }
    }

    /// # Safety
    /// No queued work uses the buffer.
    unsafe fn destroy(&mut self, buffer: Buffer) -> Result {
        // SAFETY: the caller vouches that the buffer is idle.
        unsafe { self.device.destroy_buffer(buffer.handle, None) };
        self.allocator.free(buffer.allocation).map_err(allocation_error)
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<Address> {
        let buffer = self.create(bytes, MemoryLocation::GpuOnly)?;
        Ok(self.buffers.entry(buffer.address).or_insert(buffer).address)
    }

    /// # Safety
    /// No queued work uses the allocation.
    pub unsafe fn free(&mut self, address: Address) -> Result {
        // SAFETY: the caller vouches that the buffer is idle.
        self.buffers.remove(&address).map_or(Ok(()), |buffer| unsafe { self.destroy(buffer) })
    }

    /// The buffer that holds these bytes, and their offset in it.
    pub fn locate(&self, address: Address, bytes: u64) -> Result<(vk::Buffer, u64)> {
        let holder = self.buffers.range(..=address).next_back().map(|(start, buffer)| (buffer, address - start));
        match holder {
            Some((buffer, offset)) if offset.saturating_add(bytes) <= buffer.bytes => Ok((buffer.handle, offset)),
            _ => {
                Err(ErrorKind::Invalid
                    .error(format_args!("the {bytes} bytes at {address:#x} are not in one allocation")))
            }
        }
    }
}
