//! A device's memory: plain allocations, and the scratch memory that each stream reuses.

use super::{Device, Gpu, Properties, Stream, lock};
use anyblas_core::{Address, DeviceName, ErrorKind, Result};
use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// Scratch memory comes in multiples of this, so that small requests all fit the same block.
const SCRATCH_STEP: u64 = 1 << 20;
/// The idle temporaries that a stream keeps when it is waited for.
const KEPT_BYTES: u64 = 256 << 20;

/// Memory from another library's allocator.
pub struct Loan {
    /// Where it starts: a multiple of 256.
    pub address: Address,
    /// Dropping this gives the memory back, perhaps while work that uses it is still queued.
    pub owner: Box<dyn Send + Sync>,
}

type Lender = Box<dyn Fn(u64) -> Result<Loan> + Send + Sync>;

/// Unless it is a loan, dropping it first waits for all of the device's queued work.
struct Allocation {
    device: &'static Device,
    address: Address,
    bytes: u64,
    owner: Option<Box<dyn Send + Sync>>,
}

impl Allocation {
    fn new(device: &'static Device, bytes: u64) -> Result<Self> {
        let Properties { name, max_allocation_bytes: limit, .. } = device.properties;
        let refusal =
            |cause| ErrorKind::OutOfMemory.error(format_args!("{name}: cannot allocate {bytes} bytes: {cause}"));
        if bytes > *limit {
            return Err(refusal(format!("the limit of one allocation is {limit} bytes")));
        }
        match device.call(|driver| driver.allocate(bytes.max(1))) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(refusal("out of memory".into())),
            outcome => Ok(Self { device, address: outcome?, bytes, owner: None }),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.owner.is_none() {
            // SAFETY: this driver allocated the memory, and nothing else frees it.
            self.device.release(|driver| unsafe { driver.free(self.address) });
        }
    }
}

/// Memory that a stream keeps. The stream's order makes it safe to reuse at once, though its last user is still queued.
#[derive(Default)]
pub(super) struct Scratch {
    workspace: Mutex<Option<Allocation>>,
    idle: Mutex<Vec<Allocation>>,
    lender: Option<Lender>,
}

impl Scratch {
    /// Frees all that is not in use.
    fn release(&self) {
        lock(&self.idle).clear();
        if let Ok(mut workspace) = self.workspace.try_lock() {
            *workspace = None;
        }
    }
}

impl Gpu {
    /// The same stream, with its workspace and temporaries from `lender`, which is given a size in bytes. They go back
    /// when they are outgrown, or when the result and its clones are dropped.
    ///
    /// # Safety
    /// The stream outlives the result. Each loan is that much of this device's memory, and after it goes back it is
    /// used only by work that follows on this stream.
    pub unsafe fn with_lender(&self, lender: impl Fn(u64) -> Result<Loan> + Send + Sync + 'static) -> Self {
        let scratch = Scratch { lender: Some(Box::new(lender)), ..Scratch::default() };
        Self(Arc::new(Stream { device: self.0.device, handle: self.0.handle, owned: false, scratch }))
    }

    /// Memory with unspecified contents, at a multiple of 256 bytes. Dropping it waits for the device.
    pub fn allocate(&self, bytes: u64) -> Result<Memory> {
        Ok(Memory { allocation: Some(self.allocate_exactly(bytes)?), bytes, home: Weak::new() })
    }

    /// Like [`allocate`](Self::allocate), for memory that only this stream will use. Dropping it does not wait: the
    /// stream keeps it for a later request.
    pub fn temporary(&self, bytes: u64) -> Result<Memory> {
        let mut idle = self.0.device.lock(&self.0.scratch.idle)?;
        let fitting = (0..idle.len()).filter(|&at| idle[at].bytes >= bytes).min_by_key(|&at| idle[at].bytes);
        let reused = fitting.map(|at| idle.swap_remove(at));
        if reused.is_none() {
            idle.clear();
        }
        drop(idle);
        let allocation = reused.map_or_else(|| self.allocate_roomily(bytes), Ok)?;
        Ok(Memory { allocation: Some(allocation), bytes, home: Arc::downgrade(&self.0) })
    }

    /// At least `bytes` of the stream's one workspace, with unspecified contents. Hold it while queueing the work that
    /// uses it: until it is dropped, any other request on this stream waits, even one from the same thread.
    ///
    /// After an [`ErrorKind::OutOfMemory`] error, a smaller request may succeed.
    pub fn workspace(&self, bytes: u64) -> Result<Workspace<'_>> {
        let mut held = self.0.device.lock(&self.0.scratch.workspace)?;
        if held.as_ref().is_none_or(|allocation| allocation.bytes < bytes) {
            *held = None;
            *held = Some(self.allocate_roomily(bytes)?);
        }
        Ok(Workspace(held))
    }

    pub(super) fn trim_scratch(&self) -> Result {
        let mut idle = self.0.device.lock(&self.0.scratch.idle)?;
        if idle.iter().map(|allocation| allocation.bytes).sum::<u64>() > KEPT_BYTES {
            idle.clear();
        }
        Ok(())
    }

    fn allocate_exactly(&self, bytes: u64) -> Result<Allocation> {
        if_short(Allocation::new(self.0.device, bytes), || {
            self.0.scratch.release();
            Allocation::new(self.0.device, bytes)
        })
    }

    /// Outgrowing scratch memory waits for the device, so take up to a quarter more, but never cross a power of two.
    fn allocate_roomily(&self, bytes: u64) -> Result<Allocation> {
        if let Some(lender) = &self.0.scratch.lender {
            let Loan { address, owner } = lender(bytes.max(1))?;
            return Ok(Allocation { device: self.0.device, address, bytes, owner: Some(owner) });
        }
        let step = (bytes.checked_next_power_of_two().unwrap_or(0) / 8).max(SCRATCH_STEP);
        let roomy = bytes.checked_next_multiple_of(step).unwrap_or(bytes);
        if_short(Allocation::new(self.0.device, roomy), || self.allocate_exactly(bytes))
    }
}

/// Tries again only after a lack of memory. Any other error may be the one report of a kernel's fault.
fn if_short(first: Result<Allocation>, again: impl FnOnce() -> Result<Allocation>) -> Result<Allocation> {
    first.or_else(|error| if error.kind() == ErrorKind::OutOfMemory { again() } else { Err(error) })
}

/// Memory on a GPU. It may be dropped while work that uses it is still queued.
pub struct Memory {
    /// Taken only by `drop`.
    allocation: Option<Allocation>,
    bytes: u64,
    /// The stream that takes a temporary back.
    home: Weak<Stream>,
}

impl Memory {
    fn allocation(&self) -> &Allocation {
        self.allocation.as_ref().expect("the memory is not being dropped")
    }

    /// Where it starts.
    pub fn address(&self) -> Address {
        self.allocation().address
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The device that holds it.
    pub fn device(&self) -> DeviceName {
        self.allocation().device.properties.name
    }
}

impl Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} bytes at {:#x} on {}", self.bytes, self.address(), self.device())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(stream) = self.home.upgrade()
            && let Ok(mut idle) = stream.device.lock(&stream.scratch.idle)
        {
            idle.extend(self.allocation.take());
        }
    }
}

/// A stream's workspace, held for the length of one operation.
pub struct Workspace<'a>(MutexGuard<'a, Option<Allocation>>);

impl Workspace<'_> {
    /// Where it starts: a multiple of 256.
    pub fn address(&self) -> Address {
        self.0.as_ref().expect("a workspace is allocated before it is handed out").address
    }
}

impl Debug for Workspace<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Workspace({:#x})", self.address())
    }
}
