//! Plain Rust on 16-byte arrays, which the compiler turns into whatever vectors the target always has.

use super::{Bits, Isa, Span, read_span, write_span};

#[derive(Clone, Copy)]
pub struct Portable;

impl Isa for Portable {
    type Pulp = pulp::Scalar128b;
    type Mask = Span;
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

    #[inline]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn mask(self, words: Span) -> Span {
        words
    }

    #[inline(always)]
    unsafe fn load_masked(self, words: Span, from: *const f32) -> Bits<Self> {
        // SAFETY: the caller's promise.
        unsafe { read_span(words, from) }
    }

    #[inline(always)]
    unsafe fn store_masked(self, words: Span, to: *mut f32, bits: Bits<Self>) {
        // SAFETY: the caller's promise.
        unsafe { write_span(words, to, bits) }
    }
}
