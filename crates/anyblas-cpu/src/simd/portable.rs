//! Plain Rust on 16-byte arrays, which the compiler turns into whatever vectors the target always has.

use super::{Bits, Isa, read_masked, select_words, write_masked};

#[derive(Clone, Copy)]
pub struct Portable;

impl Isa for Portable {
    type Pulp = pulp::Scalar128b;
    type Mask = u32;
    type Halves = [u16; 4];
    const REGISTERS: usize = 16;
    const FUSES: bool = false;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Self
    }

    #[inline(always)]
    fn pulp(self) -> Self::Pulp {
        pulp::Scalar128b
    }

    /// Inlined, a kernel would be optimised again in each of its callers.
    #[inline(never)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline]
    fn step<R>(self, instructions: impl FnOnce() -> R) -> R {
        instructions()
    }

    #[inline(always)]
    fn mask(self, words: u32) -> u32 {
        words
    }

    #[inline(always)]
    fn picked(self, words: u32) -> u32 {
        words
    }

    #[inline(always)]
    fn select(self, words: u32, chosen: Bits<Self>, others: Bits<Self>) -> Bits<Self> {
        select_words(words, chosen, others)
    }

    #[inline(always)]
    unsafe fn load_masked(self, words: u32, from: *const f32) -> Bits<Self> {
        // SAFETY: the caller's promise.
        unsafe { read_masked(words, from) }
    }

    #[inline(always)]
    unsafe fn store_masked(self, words: u32, to: *mut f32, bits: Bits<Self>) {
        // SAFETY: the caller's promise.
        unsafe { write_masked(words, to, bits) }
    }
}
