//! Scratch memory. The calling thread takes all that a job needs before anything is written, lends it to the team,
//! and keeps it for its next call.

use anyblas_core::{Error, ErrorKind, Result};
use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// Workspace up to this size is on the stack. It is little beside the smallest stacks in use.
const STACK_BYTES: usize = 28 << 10;
pub const PAGE: usize = 4 << 10;
/// A packed block in one huge page is spread evenly over the level-2 cache, and takes one TLB entry.
const HUGE_PAGE: usize = 2 << 20;

thread_local! {
    /// A stack, so that nested workspaces each find the allocation that they had last time. It never needs to grow.
    static SPARE: RefCell<[Option<Allocation>; 3]> = const { RefCell::new([None, None, None]) };
}

/// Uninitialised memory that starts on a page boundary.
struct Workspace(Option<Allocation>);

impl Workspace {
    /// `bytes` is not 0.
    fn take(bytes: usize) -> Option<Self> {
        let spare = SPARE.try_with(|spare| spare.borrow_mut().iter_mut().rev().find_map(Option::take)).ok().flatten();
        spare.filter(|spare| spare.layout.size() >= bytes).or_else(|| Allocation::new(bytes)).map(Some).map(Self)
    }

    #[inline]
    fn start<T>(&self) -> *mut T {
        self.0.as_ref().map_or(NonNull::dangling(), |allocation| allocation.start.cast()).as_ptr()
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // A thread that is ending has no spares any more, and frees the allocation instead.
        let _ = SPARE.try_with(|spare| {
            if let Some(place) = spare.borrow_mut().iter_mut().find(|place| place.is_none()) {
                *place = self.0.take();
            }
        });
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

/// Lends `task` room for `len` elements, on a cache line's boundary, unless there is none. A little comes from the stack.
#[inline]
pub fn try_with_scratch<T, R>(len: usize, task: impl FnOnce(*mut T) -> R) -> Option<R> {
    let mut on_stack = OnStack::<STACK_BYTES>::new();
    let fits = len <= STACK_BYTES / size_of::<T>();
    let workspace = if fits { None } else { Some(Workspace::take(len.saturating_mul(size_of::<T>()))?) };
    Some(task(workspace.as_ref().map_or(on_stack.start(), Workspace::start)))
}

/// The same, for a job that cannot do with less.
#[inline]
pub fn with_scratch<T, R>(len: usize, task: impl FnOnce(*mut T) -> R) -> Result<R> {
    try_with_scratch(len, task).ok_or_else(out_of_memory)
}

/// How far apart the shares of some threads should be, if each writes `len` elements again and again. A prefetcher that
/// has learnt one thread's strides runs on by more than the whole share, and would take the next one's cache lines.
#[inline]
pub fn share_stride<T>(len: usize, threads: usize) -> usize {
    const WIDEST_GAP: usize = 512 << 10;
    if threads == 1 { len } else { len + len.saturating_mul(3).min(WIDEST_GAP / size_of::<T>()) }
}

#[cold]
pub fn out_of_memory() -> Error {
    ErrorKind::OutOfMemory.error("cannot allocate CPU workspace")
}

struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

impl Allocation {
    fn new(bytes: usize) -> Option<Self> {
        let page = if bytes > HUGE_PAGE / 8 { HUGE_PAGE } else { PAGE };
        let layout = Layout::from_size_align(bytes, page).ok()?.pad_to_align();
        // SAFETY: `Workspace::take` never asks for 0 bytes.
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
            let (outer, inner) = (Workspace::take(100).unwrap(), Workspace::take(9000).unwrap());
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
            assert_eq!(
                with_scratch::<f64, _>(len, |_| ()).err().map(|error| error.kind()),
                Some(ErrorKind::OutOfMemory)
            );
        }
    }
}
