//! Moving bytes to, from and within a device.

use super::{Device, Gpu, Memory, lock};
use anyblas_core::{Address, ErrorKind, Result, ensure};
use bytemuck::{Pod, Zeroable};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{Ordering, fence};
use std::time::{Duration, Instant};

/// The most bytes in an [answer](Gpu::answer).
const TRAY_BYTES: usize = 64;

/// What a tray is filled with. An answer with a word of these is only slower.
const UNANSWERED: u8 = 0xfe;
/// Watching a tray shows an answer 2 µs before the driver does, which counts for little after this long.
const PATIENCE: Duration = Duration::from_micros(500);

/// Drivers pin whole pages, and refuse to pin one twice.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4096))]
struct Page([u8; 4096]);

/// Bytes on the host that CUDA and HIP copy at the full speed of the bus. On Vulkan they are ordinary memory.
pub struct HostMemory {
    device: &'static Device,
    pages: Box<[Page]>,
    bytes: usize,
}

impl Deref for HostMemory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.pages)[..self.bytes]
    }
}

impl DerefMut for HostMemory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.pages)[..self.bytes]
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: this driver pinned the pages, and every copy has ended before it returns.
        self.device.release(|driver| unsafe { driver.unpin(bytemuck::cast_slice_mut(&mut self.pages)) });
    }
}

/// Drivers differ on empty transfers, so they see none.
fn unless_empty(bytes: u64, transfer: impl FnOnce() -> Result) -> Result {
    if bytes == 0 { Ok(()) } else { transfer() }
}

/// Whether a kernel soon writes every word of `tray`.
fn arrives(tray: &[u8]) -> bool {
    let Ok(words @ [_, ..]) = bytemuck::try_cast_slice::<u8, u32>(tray) else { return false };
    // SAFETY: a reference is valid to read.
    let is_written = |word: &u32| unsafe { std::ptr::read_volatile(word) } != u32::from_ne_bytes([UNANSWERED; 4]);
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if words.iter().all(is_written) {
            fence(Ordering::Acquire);
            return true;
        }
        std::hint::spin_loop();
    }
    false
}

impl Gpu {
    /// Zeroed, page-aligned host memory for [`write`](Self::write) and [`read`](Self::read).
    pub fn host_memory(&self, bytes: usize) -> Result<HostMemory> {
        let (device, pages) = (self.0.device, bytes.div_ceil(size_of::<Page>()).max(1));
        let refusal = |()| ErrorKind::OutOfMemory.error(format_args!("cannot allocate {bytes} bytes on the host"));
        let mut pages = bytemuck::try_zeroed_slice_box(pages).map_err(refusal)?;
        // SAFETY: the result unpins the pages when it is dropped.
        device.call(|driver| unsafe { driver.pin(bytemuck::cast_slice_mut(&mut pages)) })?;
        Ok(HostMemory { device, pages, bytes })
    }

    /// New memory that holds a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Memory> {
        let memory = self.allocate(size_of_val(values) as u64)?;
        // SAFETY: the memory is as large as the values.
        unsafe { self.write(memory.address(), bytemuck::cast_slice(values)) }.map(|()| memory)
    }

    /// Waits for the stream, and returns the whole elements that `memory` holds.
    pub fn download<T: Pod>(&self, memory: &Memory) -> Result<Vec<T>> {
        let (ours, theirs) = (self.properties().name, memory.device());
        ensure!(ours == theirs, "{ours} cannot read memory that belongs to {theirs}");
        let mut values = vec![T::zeroed(); (memory.bytes() as usize).checked_div(size_of::<T>()).unwrap_or(0)];
        // SAFETY: the memory is at least as large as the values.
        unsafe { self.read(memory.address(), bytemuck::cast_slice_mut(&mut values)) }.map(|()| values)
    }

    /// Fills `to`, of at most 64 bytes, with what the kernels that `queue` launches write at the address that it gets.
    /// That is in the host's memory, so this waits for no copy as [`read`](Self::read) does, and may return before the
    /// last kernel has ended. That one must write each word of the answer once and whole, when all else is done.
    pub fn answer(&self, to: &mut [u8], queue: impl FnOnce(Address) -> Result) -> Result {
        ensure!(to.len() <= TRAY_BYTES, "an answer of {} bytes is past the limit of {TRAY_BYTES}", to.len());
        let device = self.0.device;
        let idle = device.lock(&device.idle_trays)?.pop();
        let (address, tray) = idle.map_or_else(|| device.call(|driver| driver.allocate_visible(TRAY_BYTES)), Ok)?;
        // After a failure a kernel may yet write the tray, so it is not used again.
        tray.fill(UNANSWERED);
        queue(address)?;
        // SAFETY: the stream lives as long as `self`.
        if !(device.wait(|driver| unsafe { driver.flush(self.0.handle) })? || arrives(&tray[..to.len()])) {
            self.wait()?;
        }
        to.copy_from_slice(&tray[..to.len()]);
        lock(&device.idle_trays).push((address, tray));
        Ok(())
    }

    /// Queues the zeroing of some bytes.
    ///
    /// # Safety
    /// The bytes lie in one live allocation of this device.
    pub unsafe fn zero(&self, address: Address, bytes: u64) -> Result {
        // SAFETY: the caller vouches for the bytes.
        self.0.device.call(|driver| unless_empty(bytes, || unsafe { driver.zero(self.0.handle, address, bytes) }))
    }

    /// Queues a copy within the device.
    ///
    /// # Safety
    /// Each range lies in one live allocation of this device, and they do not overlap.
    pub unsafe fn copy(&self, to: Address, from: Address, bytes: u64) -> Result {
        // SAFETY: the caller vouches for the bytes.
        self.0.device.call(|driver| unless_empty(bytes, || unsafe { driver.copy(self.0.handle, to, from, bytes) }))
    }

    /// Copies from the host after the queued work, and waits for that.
    ///
    /// # Safety
    /// The bytes written lie in one live allocation of this device.
    pub unsafe fn write(&self, to: Address, from: &[u8]) -> Result {
        // SAFETY: the caller vouches for the bytes.
        self.0
            .device
            .wait(|driver| unless_empty(from.len() as u64, || unsafe { driver.write(self.0.handle, to, from) }))
    }

    /// Queues a copy of some words from the host, and waits for nothing unless several megabytes are queued already.
    /// The caller may change `from` at once. For bulk data [`write`](Self::write) is quicker. A graph that
    /// captures the copy keeps the words: on HIP 6, until the process ends.
    ///
    /// # Safety
    /// The bytes written lie in one live allocation of this device, and `to` is a multiple of 4. `from` is not pinned,
    /// as [`HostMemory`] is.
    pub unsafe fn queue_write(&self, to: Address, from: &[u32]) -> Result {
        let (stream, bytes) = (self.0.handle, size_of_val(from) as u64);
        // SAFETY: the caller vouches for the bytes.
        self.0.device.call(|driver| unless_empty(bytes, || unsafe { driver.queue_write(stream, to, from) }))
    }

    /// Copies to the host after the queued work, and waits for that.
    ///
    /// # Safety
    /// The bytes read lie in one live allocation of this device.
    pub unsafe fn read(&self, from: Address, to: &mut [u8]) -> Result {
        // SAFETY: the caller vouches for the bytes.
        self.0.device.wait(|driver| unless_empty(to.len() as u64, || unsafe { driver.read(self.0.handle, from, to) }))
    }
}
