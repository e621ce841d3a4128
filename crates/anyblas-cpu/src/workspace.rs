//! Scratch memory. The calling thread takes all that a job needs before anything is written, lends it to the team,
//! and keeps it for its next call.

use anyblas_core::{ErrorKind, Result};
use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

const PAGE: usize = 4 << 10;
/// A packed block in one huge page is spread evenly over the level-2 cache, and takes one TLB entry.
const HUGE_PAGE: usize = 2 << 20;

thread_local! {
    /// A stack, so that nested workspaces each find the allocation that they had last time.
    static SPARE: RefCell<Vec<Allocation>> = const { RefCell::new(Vec::new()) };
}

/// Uninitialised memory that starts on a page boundary.
pub struct Workspace(Option<Allocation>);

impl Workspace {
    /// Room for `len` elements of `T`. Room for none costs nothing.
    #[inline]
    pub fn new<T>(len: usize) -> Result<Self> {
        if len == 0 { Ok(Self(None)) } else { Self::take(len.saturating_mul(size_of::<T>())) }
    }

    fn take(bytes: usize) -> Result<Self> {
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        match spare.filter(|spare| spare.layout.size() >= bytes).or_else(|| Allocation::new(bytes)) {
            None => Err(ErrorKind::OutOfMemory.error(format_args!("cannot allocate {bytes} bytes of CPU workspace"))),
            allocation => Ok(Self(allocation)),
        }
    }

    /// The first element.
    #[inline]
    pub fn start<T>(&self) -> *mut T {
        self.0.as_ref().map_or(NonNull::dangling(), |allocation| allocation.start.cast()).as_ptr()
    }
}

impl Drop for Workspace {
    #[inline]
    fn drop(&mut self) {
        if let Some(allocation) = self.0.take() {
            // A thread that is ending has no spares any more, and frees the allocation instead.
            let _ = SPARE.try_with(|spare| spare.borrow_mut().push(allocation));
        }
    }
}

/// Uninitialised bytes on a cache line's boundary.
#[repr(align(64))]
pub struct OnStack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> OnStack<BYTES> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// The first element.
    #[inline(always)]
    pub fn start<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

/// Lends `task` room for `len` elements, on a cache line's boundary. A little comes from the stack.
#[inline]
pub fn with_scratch<T, R>(len: usize, task: impl FnOnce(*mut T) -> R) -> Result<R> {
    /// Enough for products with sides of 24, and little beside the smallest stacks in use.
    const BYTES: usize = 28 << 10;

    let mut on_stack = OnStack::<BYTES>::new();
    let fits = len <= BYTES / size_of::<T>();
    let workspace = Workspace::new::<T>(if fits { 0 } else { len })?;
    Ok(task(if fits { on_stack.start() } else { workspace.start() }))
}

struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

impl Allocation {
    fn new(bytes: usize) -> Option<Self> {
        let page = if bytes > HUGE_PAGE / 8 { HUGE_PAGE } else { PAGE };
        let layout = Layout::from_size_align(bytes, page).ok()?.pad_to_align();
        // SAFETY: `Workspace::new` never asks for 0 bytes.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        #[cfg(target_os = "linux")]
        if page == HUGE_PAGE {
            // SAFETY: the range is ours, and the advice changes no contents.
            unsafe { libc::madvise(start.as_ptr().cast(), layout.size(), libc::MADV_HUGEPAGE) };
        }
        Some(Self { start, layout })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_workspaces_are_apart_and_are_reused() {
        let starts = || {
            let (outer, inner) = (Workspace::new::<u8>(100).unwrap(), Workspace::new::<u8>(9000).unwrap());
            let starts = (outer.start::<u8>(), inner.start::<u8>());
            drop(inner);
            starts
        };
        let first = starts();
        assert_ne!(first.0, first.1);
        assert_eq!(starts(), first);
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for len in [usize::MAX, usize::MAX / 64] {
            assert_eq!(Workspace::new::<f64>(len).err().map(|error| error.kind()), Some(ErrorKind::OutOfMemory));
        }
    }
}
