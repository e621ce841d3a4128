//! The way to the GPU: a stream to compute on, memory to compute in, and threads that copy while it computes.

use super::image::Image;
use crate::Device;
use crate::device::Engine;
use anyblas_core::{Address, DeviceName, ErrorKind, Result, settings};
use anyblas_gpu::Accelerator;
use anyblas_kernel::{Gpu, HostMemory, Memory};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// What a lane copies at a time: enough to hide the driver's latency, and little enough to stay in a core's cache.
const WINDOW: u64 = 2 << 20;
/// One thread gathers about 5 GB/s from main memory, and PCIe 5 carries 55.
const MAX_LANES: usize = 12;
/// Tiles gain nothing from more than this, and it stays allocated between calls.
const MAX_BUDGET: u64 = 8 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

/// A copy to make, between an image's original and `address` on the GPU.
pub struct Transfer {
    pub direction: Direction,
    pub image: Image,
    pub address: Address,
}

/// What one copying thread has: a stream, and page-locked memory, which the GPU reaches at full speed.
struct Lane {
    stream: Gpu,
    staging: HostMemory,
}

impl Lane {
    /// # Safety
    /// The terms of [`Link::transfer`].
    unsafe fn carry(&mut self, Transfer { direction, image, address }: &Transfer, window: Range<u64>) -> Result {
        let (staging, address) = (&mut self.staging[..(window.end - window.start) as usize], address + window.start);
        // SAFETY: the caller vouches for both ends, and each run lies inside the window.
        unsafe {
            if *direction == Direction::Up {
                image.runs(window, |host, place, len| host.copy_to(staging[place..][..len].as_mut_ptr(), len));
                self.stream.write(address, staging)
            } else {
                self.stream.read(address, staging)?;
                image.runs(window, |host, place, len| host.copy_from(staging[place..][..len].as_ptr(), len));
                Ok(())
            }
        }
    }
}

pub struct Link {
    /// The GPU on a stream of its own, since the default one would wait for the lanes.
    pub device: Device,
    pub backend: Accelerator,
    /// The most bytes that tiles may take.
    pub budget: u64,
    /// Whether the current job has changed the host's memory, after which it cannot start again elsewhere.
    pub wrote: bool,
    lanes: Vec<Lane>,
    max_lanes: usize,
    memory: Option<Memory>,
}

impl Link {
    pub fn open(name: DeviceName, threads: usize) -> Result<Self> {
        // SAFETY: the stream touches only this link's memory, and is synchronized before a lane reads what it wrote.
        let device = unsafe { Device::named(name)?.new_stream() }?;
        let Engine::Gpu(backend) = device.engine.clone() else { unreachable!("the name is a GPU's") };
        let properties = backend.gpu().properties();
        let budget = settings::from_environment("ANYBLAS_OFFLOAD_MEMORY", size)?;
        let budget = budget.unwrap_or(MAX_BUDGET.min(properties.memory_bytes / 2)).min(properties.max_allocation_bytes);
        Ok(Self {
            device,
            backend,
            budget,
            wrote: false,
            lanes: vec![],
            max_lanes: threads.min(MAX_LANES),
            memory: None,
        })
    }

    /// The address of at least `bytes`, which replace those of the job before.
    pub fn reserve(&mut self, bytes: u64) -> Result<Address> {
        let memory = self.memory.take().filter(|memory| memory.bytes() >= bytes);
        let memory = memory.map_or_else(|| self.backend.gpu().allocate(bytes), Ok)?;
        Ok(self.memory.insert(memory).address())
    }

    /// Makes the copies on several threads, and waits for them but not for the computing stream.
    ///
    /// # Safety
    /// Each original is an operand of the current job, and a writable one if it is copied down. Each copy lies in
    /// reserved memory that no running kernel writes, or reads if it is copied up.
    pub unsafe fn transfer(&mut self, transfers: &[Transfer]) -> Result {
        let windows = Vec::from_iter(transfers.iter().flat_map(|transfer| {
            let bytes = transfer.image.bytes();
            (0..bytes).step_by(WINDOW as usize).map(move |start| (transfer, start..bytes.min(start + WINDOW)))
        }));
        let bytes: u64 = transfers.iter().map(|transfer| transfer.image.bytes()).sum();
        let count = (bytes.div_ceil(WINDOW) as usize).clamp(1, self.max_lanes);
        while self.lanes.len() < count {
            let gpu = self.backend.gpu();
            self.lanes.push(Lane { stream: gpu.new_stream()?, staging: gpu.host_memory(WINDOW as usize)? });
        }
        self.wrote |= transfers.iter().any(|transfer| transfer.direction == Direction::Down);

        let next = AtomicUsize::new(0);
        let work = |lane: &mut Lane| {
            let mut share = std::iter::from_fn(|| windows.get(next.fetch_add(1, Ordering::Relaxed)));
            // SAFETY: the caller's terms, and no two lanes take one window.
            share.try_for_each(|(transfer, window)| unsafe { lane.carry(transfer, window.clone()) })
        };
        let (own, others) = self.lanes[..count].split_first_mut().expect("there is a lane");
        thread::scope(|scope| {
            // The windows of a thread that cannot start are left to the others.
            let start = |lane| thread::Builder::new().spawn_scoped(scope, move || work(lane)).ok();
            let threads = Vec::from_iter(others.iter_mut().filter_map(start));
            threads.into_iter().fold(work(own), |outcome, thread| outcome.and(thread.join().expect("no lane panics")))
        })
    }
}

/// Reads a number of bytes, such as `4096`, `512M` or `1.5 GiB`.
fn size(text: &str) -> Result<u64> {
    let lower = text.to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power =
        ["", "k", "m", "g", "t"].iter().position(|prefix| matches!(unit.strip_prefix(prefix), Some("" | "b" | "ib")));
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * 1024f64.powi(power as i32)) as u64),
        _ => Err(ErrorKind::Invalid.error(format_args!("expected a size such as 512M or 2G, not {text:?}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for (text, bytes) in [("4096", 4096), ("64k", 64 << 10), ("512 MB", 512 << 20), ("1.5GiB", 3 << 29)] {
            assert_eq!(size(text), Ok(bytes));
        }
        for text in ["0", "-1G", "G", "lots", "2X", "1e3"] {
            assert!(size(text).unwrap_err().to_string().ends_with(&format!("not {text:?}")));
        }
    }
}
