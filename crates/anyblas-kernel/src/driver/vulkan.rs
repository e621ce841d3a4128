//! Vulkan 1.3, with kernels that take raw addresses. All streams share one queue, which keeps each in order.

mod adapter;
mod heap;
mod queue;

pub(super) use adapter::adapters;

use super::{Driver, Handle, Loaded, RESTART};
use crate::gpu::lock;
use crate::{Binary, Packed, exit};
use adapter::Card;
use anyblas_core::{Address, ErrorKind, Result};
use ash::prelude::VkResult;
use ash::vk::{self, Handle as _};
use gpu_allocator::MemoryLocation;
use heap::{Buffer, Heap};
use queue::Queue;
use rspirv::spirv::Op;
use std::ffi::CString;
use std::sync::Mutex;
use std::time::Duration;

/// Copies to and from the host go through a buffer of this size, which is large enough to hide a wait.
const STAGING_BYTES: usize = 16 << 20;
/// The most data that Vulkan lets one command carry.
const UPDATE_BYTES: usize = 1 << 16;
/// A kernel's push constants: the null pointer that stands for global memory, and the address of its arguments.
type PushConstants = [Address; 2];

fn check<T>(action: &str, outcome: VkResult<T>) -> Result<T> {
    outcome.map_err(|error| match error {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
            ErrorKind::OutOfMemory.error(format_args!("cannot {action}: out of memory"))
        }
        _ => ErrorKind::Device.error(format_args!("cannot {action}: {error:?}; {RESTART}")),
    })
}

struct State {
    heap: Heap,
    queue: Queue,
    staging: Buffer,
}

struct Vulkan {
    card: Card,
    device: ash::Device,
    layout: vk::PipelineLayout,
    state: Mutex<State>,
}

impl Vulkan {
    fn open(card: Card) -> Result<Self> {
        let device = card.create_device()?;
        let size = size_of::<PushConstants>() as u32;
        let constants = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(size)];
        let request = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
        // SAFETY: every device has room for these constants.
        let layout = check("open the device", unsafe { device.create_pipeline_layout(&request, None) })?;
        let mut heap = Heap::new(&card, &device)?;
        let queue = Queue::new(&device, card.queue_family, &mut heap)?;
        let staging = heap.create(STAGING_BYTES as u64, MemoryLocation::GpuToCpu)?;
        Ok(Self { card, device, layout, state: Mutex::new(State { heap, queue, staging }) })
    }

    /// Drivers need not refuse what they lack: they may crash, or compute something else.
    fn check_support(&self, binary: &Binary, code: &[u32]) -> Result {
        let refusal = |cause| Err(ErrorKind::Unsupported.error(format_args!("{} needs {cause}", binary.name)));
        let (threads, limit) = (binary.block.threads, self.card.limits.threads);
        if threads > limit {
            return refusal(format!("{threads} threads in a block, and the limit is {limit}"));
        }
        // After its five-word header, a module starts with its capabilities, in instructions of two words.
        let declared = code[5..].chunks(2).take_while(|words| words[0] == 2 << 16 | Op::Capability as u32);
        match self.card.lacks.iter().find(|lacked| declared.clone().any(|words| words[1] == **lacked as u32)) {
            Some(lacked) => refusal(format!("{lacked:?}, which this device lacks")),
            None => Ok(()),
        }
    }

    /// Runs the driver's compiler.
    fn create_pipeline(&self, binary: &Binary) -> Result<vk::Pipeline> {
        let Binary { block, ref target, .. } = *binary;
        let code: Vec<u32> = bytemuck::pod_collect_to_vec(&binary.code);
        self.check_support(binary, &code)?;
        let name = CString::new(&*binary.name).map_err(|error| ErrorKind::Invalid.error(error))?;
        let request = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the code is our compiler's, and needs nothing that the device lacks.
        let module = check("load a kernel", unsafe { self.device.create_shader_module(&request, None) })?;

        let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let mut wave =
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(target.wave_size);
        if self.card.limits.can_fix_wave_size {
            stage = stage.push_next(&mut wave);
        }
        if block.threads.is_multiple_of(target.wave_size) {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        let request =
            [vk::ComputePipelineCreateInfo::default().stage(stage.module(module).name(&name)).layout(self.layout)];
        // SAFETY: the module is live until the pipeline is made, which does not need it afterwards.
        let pipelines = unsafe {
            let pipelines = self.device.create_compute_pipelines(vk::PipelineCache::null(), &request, None);
            self.device.destroy_shader_module(module, None);
            pipelines
        };
        pipelines.map(|pipelines| pipelines[0]).map_err(|(_, error)| {
            ErrorKind::Compile.error(format_args!("the driver cannot compile {} for {target}: {error:?}", binary.name))
        })
    }

    /// # Safety
    /// Both ranges lie in live buffers.
    unsafe fn queue_copy(
        &self,
        queue: &mut Queue,
        to: (vk::Buffer, u64),
        from: (vk::Buffer, u64),
        size: u64,
    ) -> Result {
        let region = [vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size }];
        // SAFETY: the caller vouches for the ranges, and freeing a buffer waits for the queue.
        unsafe { queue.push(&[], |commands, _| self.device.cmd_copy_buffer(commands, from.0, to.0, &region)) }
    }
}

#[allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes on the trait's contract, or a range that was located"
)]
impl Driver for Vulkan {
    fn allocate(&self, bytes: u64) -> Result<Address> {
        lock(&self.state).heap.allocate(bytes)
    }

    fn allocate_visible(&self, bytes: usize) -> Result<(Address, &'static mut [u8])> {
        let buffer = Box::leak(Box::new(lock(&self.state).heap.create(bytes as u64, MemoryLocation::GpuToCpu)?));
        Ok((buffer.address, &mut buffer.mapped()[..bytes]))
    }

    unsafe fn free(&self, address: Address) -> Result {
        let mut state = lock(&self.state);
        state.queue.wait()?;
        unsafe { state.heap.free(address) }
    }

    /// Vulkan fills only whole words, so the ends are copied.
    unsafe fn zero(&self, _: Handle, address: Address, bytes: u64) -> Result {
        let State { heap, queue, .. } = &mut *lock(&self.state);
        let (buffer, start) = heap.locate(address, bytes)?;
        let head = (start.next_multiple_of(4) - start).min(bytes);
        let words = (bytes - head) / 4 * 4;
        if words > 0 {
            unsafe {
                queue.push(&[], |commands, _| self.device.cmd_fill_buffer(commands, buffer, start + head, words, 0))?
            };
        }
        let ends = [(start, head), (start + head + words, bytes - head - words)];
        ends.into_iter().filter(|(_, size)| *size > 0).try_for_each(|(dst_offset, size)| unsafe {
            queue.push(&[0; 4], |commands, zeros| {
                let region = vk::BufferCopy { src_offset: zeros.offset, dst_offset, size };
                self.device.cmd_copy_buffer(commands, zeros.buffer, buffer, &[region]);
            })
        })
    }

    unsafe fn copy(&self, _: Handle, to: Address, from: Address, bytes: u64) -> Result {
        let State { heap, queue, .. } = &mut *lock(&self.state);
        unsafe { self.queue_copy(queue, heap.locate(to, bytes)?, heap.locate(from, bytes)?, bytes) }
    }

    unsafe fn write(&self, _: Handle, to: Address, from: &[u8]) -> Result {
        let State { heap, queue, staging } = &mut *lock(&self.state);
        let (buffer, start) = heap.locate(to, from.len() as u64)?;
        for (offset, piece) in (start..).step_by(STAGING_BYTES).zip(from.chunks(STAGING_BYTES)) {
            staging.mapped()[..piece.len()].copy_from_slice(piece);
            unsafe { self.queue_copy(queue, (buffer, offset), (staging.handle, 0), piece.len() as u64)? };
            queue.wait()?;
        }
        Ok(())
    }

    unsafe fn queue_write(&self, _: Handle, to: Address, from: &[u32]) -> Result {
        let (State { heap, queue, .. }, from) = (&mut *lock(&self.state), bytemuck::cast_slice(from));
        let (buffer, start) = heap.locate(to, from.len() as u64)?;
        (start..).step_by(UPDATE_BYTES).zip(from.chunks(UPDATE_BYTES)).try_for_each(|(offset, piece)| unsafe {
            queue.push(&[], |commands, _| self.device.cmd_update_buffer(commands, buffer, offset, piece))
        })
    }

    unsafe fn read(&self, _: Handle, from: Address, to: &mut [u8]) -> Result {
        let State { heap, queue, staging } = &mut *lock(&self.state);
        let (buffer, start) = heap.locate(from, to.len() as u64)?;
        for (offset, piece) in (start..).step_by(STAGING_BYTES).zip(to.chunks_mut(STAGING_BYTES)) {
            unsafe { self.queue_copy(queue, (staging.handle, 0), (buffer, offset), piece.len() as u64)? };
            queue.wait()?;
            piece.copy_from_slice(&staging.mapped()[..piece.len()]);
        }
        Ok(())
    }

    fn load(&self, binary: &Binary) -> Result<Loaded> {
        let Binary { block, shared_bytes, .. } = *binary;
        let function = exit::compiling(|| self.create_pipeline(binary))?.as_raw();
        Ok(Loaded { function, block, shared_bytes })
    }

    unsafe fn launch(&self, _: Handle, kernel: &Loaded, [x, y, z]: [u32; 3], arguments: &Packed<'_>) -> Result {
        let (device, pipeline) = (&self.device, vk::Pipeline::from_raw(kernel.function));
        unsafe {
            lock(&self.state).queue.push(bytemuck::cast_slice(arguments.words()), |commands, words| {
                let constants: PushConstants = [0, words.address];
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    bytemuck::bytes_of(&constants),
                );
                device.cmd_dispatch(commands, x, y, z);
            })
        }
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(0)
    }

    unsafe fn destroy_stream(&self, _: Handle) -> Result {
        Ok(())
    }

    unsafe fn synchronize(&self, _: Handle) -> Result {
        lock(&self.state).queue.wait()
    }

    unsafe fn record(&self, _: Handle) -> Result<Handle> {
        if self.card.limits.timestamp_bits == 0 {
            return Err(ErrorKind::Unsupported.error("the driver has no timestamps"));
        }
        let request = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
        let pool = check("create an event", unsafe { self.device.create_query_pool(&request, None) })?;
        unsafe {
            self.device.reset_query_pool(pool, 0, 1);
            let last = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            lock(&self.state)
                .queue
                .push(&[], |commands, _| self.device.cmd_write_timestamp(commands, last, pool, 0))?;
        }
        Ok(pool.as_raw())
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        lock(&self.state).queue.wait()?;
        let ticks = |event| {
            let (mut ticks, flags) = ([0u64], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
            let read =
                unsafe { self.device.get_query_pool_results(vk::QueryPool::from_raw(event), 0, &mut ticks, flags) };
            check("time events", read).map(|()| ticks[0])
        };
        // The counter wraps at its own width.
        let unused_bits = 64 - self.card.limits.timestamp_bits;
        let ticks = (ticks(end)?.wrapping_sub(ticks(start)?) << unused_bits).cast_signed() >> unused_bits;
        Ok(Duration::from_nanos((ticks as f64 * self.card.limits.nanoseconds_per_tick) as u64))
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result {
        lock(&self.state).queue.wait()?;
        unsafe { self.device.destroy_query_pool(vk::QueryPool::from_raw(event), None) };
        Ok(())
    }
}

#[test]
fn a_lost_device_is_named_with_its_remedy() {
    let error = check::<()>("finish the queued work", Err(vk::Result::ERROR_DEVICE_LOST)).unwrap_err();
    let told = ["DEVICE_LOST", "new process"].iter().all(|words| error.to_string().contains(words));
    assert!(told && error.kind() == ErrorKind::Device, "{error:?}");
}
