//! NEON, which every 64-bit Arm target enables from the start.

use super::{Bits, Isa, cast, read_masked, select_words, write_masked};
use std::arch::aarch64::*;
use std::arch::asm;

#[derive(Clone, Copy)]
pub struct Neon(pulp::aarch64::Neon);

#[allow(clippy::undocumented_unsafe_blocks, reason = "`self` proves the instructions, and callers the memory")]
impl Isa for Neon {
    type Pulp = pulp::aarch64::Neon;
    type Mask = u32;
    type Halves = [u16; 4];
    const REGISTERS: usize = 32;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Self(unsafe { Self::Pulp::new_unchecked() })
    }

    #[inline(always)]
    fn pulp(self) -> Self::Pulp {
        self.0
    }

    #[inline]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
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
        unsafe { read_masked(words, from) }
    }

    #[inline(always)]
    unsafe fn store_masked(self, words: u32, to: *mut f32, bits: Bits<Self>) {
        unsafe { write_masked(words, to, bits) }
    }

    #[inline(always)]
    fn exchange(self, words: usize, a: Bits<Self>, b: Bits<Self>) -> [Bits<Self>; 2] {
        unsafe {
            match words {
                1 => [cast(vtrn1q_f32(cast(a), cast(b))), cast(vtrn2q_f32(cast(a), cast(b)))],
                _ => [cast(vtrn1q_f64(cast(a), cast(b))), cast(vtrn2q_f64(cast(a), cast(b)))],
            }
        }
    }

    #[inline(always)]
    fn widen_f16(self, halves: [u16; 4]) -> Bits<Self> {
        unsafe { cast(vcvt_f32_f16(vreinterpret_f16_u16(cast(halves)))) }
    }

    #[inline(always)]
    fn narrow_f16(self, bits: Bits<Self>) -> [u16; 4] {
        unsafe { cast(vreinterpret_u16_f16(vcvt_f16_f32(cast(bits)))) }
    }

    #[inline(always)]
    fn pin(self, bits: &Bits<Self>) {
        unsafe { asm!("/* {:v} */", in(vreg) cast::<_, float32x4_t>(*bits), options(nostack, preserves_flags)) }
    }

    #[inline(always)]
    fn prefetch<T>(self, line: *const T) {
        unsafe { asm!("prfm pldl1keep, [{}]", in(reg) line, options(readonly, nostack, preserves_flags)) }
    }

    #[inline(always)]
    fn prefetch_far<T>(self, line: *const T) {
        unsafe { asm!("prfm pldl2keep, [{}]", in(reg) line, options(readonly, nostack, preserves_flags)) }
    }
}
