//! Makes a Vulkan queue behave like a stream: commands run in order, and are submitted in batches from a fixed ring.

use super::check;
use super::heap::{Buffer, Heap};
use crate::argument::MAX_WORDS;
use anyblas_core::{Error, Result};
use ash::vk;
use gpu_allocator::MemoryLocation;

/// The host records one batch while the device has these, less one, to work on.
const BATCHES: usize = 4;
/// Commands in a full batch, over which the cost of a submission is spread.
const MAX_COMMANDS: usize = 64;
/// Room for the data of one command.
const DATA_BYTES: usize = MAX_WORDS * size_of::<u64>();

struct Batch {
    commands: vk::CommandBuffer,
    /// Signalled while the device is not using the batch.
    finished: vk::Fence,
    data: Buffer,
}

/// Where a command finds the data that was queued with it.
pub(super) struct Data {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: u64,
}

pub(super) struct Queue {
    device: ash::Device,
    handle: vk::Queue,
    batches: Vec<Batch>,
    /// The batch being recorded, and the commands in it.
    current: usize,
    recorded: usize,
    /// The size of the next batch. It is 1 after a wait, so that an idle device starts at once, and then doubles.
    batch_size: usize,
    /// Once commands are lost, no later result can be trusted.
    failure: Option<Error>,
}

impl Queue {
    pub fn new(device: &ash::Device, family: u32, heap: &mut Heap) -> Result<Self> {
        let reusable = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        let pool = vk::CommandPoolCreateInfo::default().flags(reusable).queue_family_index(family);
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        // SAFETY: the device was created with one queue of this family.
        unsafe {
            let pool = check("create a command pool", device.create_command_pool(&pool, None))?;
            let request =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(BATCHES as u32);
            let batch = |commands| {
                let finished = check("create a fence", device.create_fence(&signalled, None))?;
                let data = heap.create((MAX_COMMANDS * DATA_BYTES) as u64, MemoryLocation::CpuToGpu)?;
                Ok(Batch { commands, finished, data })
            };
            let commands = check("create command buffers", device.allocate_command_buffers(&request))?;
            let batches = commands.into_iter().map(batch).collect::<Result<_>>()?;
            let handle = device.get_device_queue(family, 0);
            Ok(Self { device: device.clone(), handle, batches, current: 0, recorded: 0, batch_size: 1, failure: None })
        }
    }

    fn guarded(&mut self, action: &str, step: impl FnOnce(&mut Self) -> ash::prelude::VkResult<()>) -> Result {
        if self.failure.is_none() {
            self.failure = check(action, step(self)).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Queues the one command that `record` writes, with a copy of `data`. It sees the writes of all earlier ones.
    ///
    /// # Safety
    /// The command is valid, and what it uses lives until the next [`wait`](Self::wait) ends.
    pub unsafe fn push(&mut self, data: &[u8], record: impl FnOnce(vk::CommandBuffer, Data)) -> Result {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let stages = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE;
        let reads = Access::SHADER_READ | Access::TRANSFER_READ | Access::HOST_READ;
        let barrier = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(reads | writes)];
        self.guarded("queue work", |queue| {
            let (device, batch) = (&queue.device, &mut queue.batches[queue.current]);
            // SAFETY: the batch is idle before it is rewritten, and the caller vouches for the command.
            unsafe {
                if queue.recorded == 0 {
                    device.wait_for_fences(&[batch.finished], true, u64::MAX)?;
                    let once =
                        vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
                    device.begin_command_buffer(batch.commands, &once)?;
                }
                let offset = queue.recorded * DATA_BYTES;
                batch.data.mapped()[offset..][..data.len()].copy_from_slice(data);
                let offset = offset as u64;
                record(
                    batch.commands,
                    Data { buffer: batch.data.handle, offset, address: batch.data.address + offset },
                );
                device.cmd_pipeline_barrier(
                    batch.commands,
                    stages,
                    stages | Stage::HOST,
                    Default::default(),
                    &barrier,
                    &[],
                    &[],
                );
            }
            queue.recorded += 1;
            if queue.recorded == queue.batch_size {
                queue.batch_size = (2 * queue.batch_size).min(MAX_COMMANDS);
                queue.submit()?;
            }
            Ok(())
        })
    }

    fn submit(&mut self) -> ash::prelude::VkResult<()> {
        let Batch { commands, finished, .. } = self.batches[self.current];
        (self.current, self.recorded) = ((self.current + 1) % BATCHES, 0);
        // SAFETY: the batch is being recorded, and `&mut self` is the only way to the queue.
        unsafe {
            self.device.end_command_buffer(commands)?;
            self.device.reset_fences(&[finished])?;
            self.device.queue_submit(self.handle, &[vk::SubmitInfo::default().command_buffers(&[commands])], finished)
        }
    }

    /// Runs everything that is queued.
    pub fn wait(&mut self) -> Result {
        self.guarded("finish the queued work", |queue| {
            if queue.recorded > 0 {
                queue.submit()?;
            }
            queue.batch_size = 1;
            let fences: [_; BATCHES] = std::array::from_fn(|batch| queue.batches[batch].finished);
            // SAFETY: each fence is signalled, or was submitted.
            unsafe { queue.device.wait_for_fences(&fences, true, u64::MAX) }
        })
    }
}
