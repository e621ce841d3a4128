//! AVX2 and AVX-512.
#![allow(clippy::undocumented_unsafe_blocks, reason = "`self` proves the instructions, and callers the memory")]

use super::{Bits, Dot, Isa, Words, cast, step};
use anyblas_core::bf16;
use pulp::Simd;
use pulp::x86::{V3, V4};
use std::arch::asm;
use std::arch::x86_64::*;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub struct Avx2(V3);

#[derive(Clone, Copy)]
pub struct Avx512(V4);

impl Isa for Avx2 {
    type Pulp = V3;
    type Mask = __m256i;
    type Halves = __m128i;
    const REGISTERS: usize = 16;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Self(unsafe { V3::new_unchecked() })
    }

    #[inline(always)]
    fn pulp(self) -> V3 {
        self.0
    }

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        super::compiled_for! { Avx2,
            #[inline]
            fn avx2<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
        }
        unsafe { avx2(kernel) }
    }

    #[inline(always)]
    fn mask(self, words: u32) -> __m256i {
        // Only the sign of each word counts.
        unsafe { _mm256_sllv_epi32(_mm256_set1_epi32(words as i32), cast([31, 30, 29, 28, 27, 26, 25, 24])) }
    }

    #[inline(always)]
    fn picked(self, mask: __m256i) -> u32 {
        unsafe { _mm256_movemask_ps(cast(mask)) as u32 }
    }

    #[inline(always)]
    fn less_words(self, a: Bits<Self>, b: Bits<Self>) -> __m256i {
        unsafe { _mm256_cmpgt_epi32(cast(b), cast(a)) }
    }

    #[inline(always)]
    fn select(self, mask: __m256i, chosen: Bits<Self>, others: Bits<Self>) -> Bits<Self> {
        cast(unsafe { _mm256_blendv_ps(cast(others), cast(chosen), cast(mask)) })
    }

    #[inline(always)]
    fn equal_words(self, a: Bits<Self>, b: Bits<Self>) -> u32 {
        self.picked(unsafe { _mm256_cmpeq_epi32(cast(a), cast(b)) })
    }

    #[inline(always)]
    unsafe fn load_masked(self, mask: __m256i, from: *const f32) -> Bits<Self> {
        cast(unsafe { _mm256_maskload_ps(from, mask) })
    }

    #[inline(always)]
    unsafe fn store_masked(self, mask: __m256i, to: *mut f32, bits: Bits<Self>) {
        unsafe { _mm256_maskstore_ps(to, mask, cast(bits)) }
    }

    /// AMD's cores take a masked store lane by lane, so wider lanes halve its time.
    #[inline(always)]
    unsafe fn store_masked_pairs(self, mask: __m256i, to: *mut f32, bits: Bits<Self>) {
        unsafe { _mm256_maskstore_pd(to.cast(), mask, cast(bits)) }
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut f32, bits: Bits<Self>) {
        unsafe { _mm256_stream_ps(to, cast(bits)) }
    }

    #[inline(always)]
    fn end_streams(self) {
        unsafe { _mm_sfence() }
    }

    #[inline(always)]
    fn exchange(self, words: usize, a: Bits<Self>, b: Bits<Self>) -> [Bits<Self>; 2] {
        let (a, b) = (cast(a), cast(b));
        cast(unsafe {
            match words {
                1 => step!(self, {
                    let (even, odd) = (_mm256_moveldup_ps(b), _mm256_movehdup_ps(a));
                    [_mm256_blend_ps::<0xaa>(a, even), _mm256_blend_ps::<0xaa>(odd, b)]
                }),
                2 => step!(self, [_mm256_shuffle_ps::<0x44>(a, b), _mm256_shuffle_ps::<0xee>(a, b)]),
                _ => step!(self, [_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b)]),
            }
        })
    }

    #[inline(always)]
    fn dot_shorts(self, a: Bits<Self>, b: Bits<Self>) -> Bits<Self> {
        cast(unsafe { _mm256_madd_epi16(cast(a), cast(b)) })
    }

    #[inline(always)]
    fn widen_f16(self, halves: __m128i) -> Bits<Self> {
        cast(unsafe { _mm256_cvtph_ps(halves) })
    }

    #[inline(always)]
    fn narrow_f16(self, bits: Bits<Self>) -> __m128i {
        unsafe { _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(bits)) }
    }

    #[inline(always)]
    fn widen_bf16(self, halves: __m128i) -> Bits<Self> {
        cast(unsafe { _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(halves)) })
    }

    #[inline(always)]
    fn narrow_bf16(self, bits: Bits<Self>) -> __m128i {
        unsafe {
            let words = _mm256_srli_epi32::<16>(cast(round_to_bf16(self, bits)));
            _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words))
        }
    }

    #[inline(always)]
    fn pin(self, bits: &Bits<Self>) {
        #[inline]
        #[target_feature(enable = "avx")]
        fn pin(register: __m256) {
            unsafe { asm!("/* {} */", in(ymm_reg) register, options(nostack, preserves_flags)) }
        }
        unsafe { pin(cast(*bits)) }
    }

    #[inline(always)]
    fn prefetch<T>(self, line: *const T) {
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line.cast()) }
    }

    #[inline(always)]
    fn prefetch_far<T>(self, line: *const T) {
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.cast()) }
    }
}

impl Isa for Avx512 {
    type Pulp = V4;
    type Mask = __mmask16;
    type Halves = __m256i;
    const REGISTERS: usize = 32;
    const HAS_QUICK_MASKED_STORES: bool = true;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Self(unsafe { V4::new_unchecked() })
    }

    #[inline(always)]
    fn pulp(self) -> V4 {
        self.0
    }

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        super::compiled_for! { Avx512,
            #[inline]
            fn avx512<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
        }
        unsafe { avx512(kernel) }
    }

    #[inline(always)]
    fn mask(self, words: u32) -> __mmask16 {
        words as __mmask16
    }

    #[inline(always)]
    fn picked(self, mask: __mmask16) -> u32 {
        mask.into()
    }

    #[inline(always)]
    fn less_words(self, a: Bits<Self>, b: Bits<Self>) -> __mmask16 {
        unsafe { _mm512_cmplt_epi32_mask(cast(a), cast(b)) }
    }

    #[inline(always)]
    fn select(self, mask: __mmask16, chosen: Bits<Self>, others: Bits<Self>) -> Bits<Self> {
        cast(unsafe { _mm512_mask_blend_ps(mask, cast(others), cast(chosen)) })
    }

    #[inline(always)]
    fn equal_words(self, a: Bits<Self>, b: Bits<Self>) -> u32 {
        unsafe { _mm512_cmpeq_epi32_mask(cast(a), cast(b)).into() }
    }

    #[inline(always)]
    unsafe fn load_masked(self, mask: __mmask16, from: *const f32) -> Bits<Self> {
        cast(unsafe { opaque(_mm512_maskz_loadu_ps(mask, from)) })
    }

    #[inline(always)]
    unsafe fn store_masked(self, mask: __mmask16, to: *mut f32, bits: Bits<Self>) {
        unsafe { _mm512_mask_storeu_ps(to, mask, cast(bits)) }
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut f32, bits: Bits<Self>) {
        unsafe { _mm512_stream_ps(to, cast(bits)) }
    }

    #[inline(always)]
    fn end_streams(self) {
        unsafe { _mm_sfence() }
    }

    #[inline(always)]
    fn exchange(self, words: usize, a: Bits<Self>, b: Bits<Self>) -> [Bits<Self>; 2] {
        let (a, b) = (cast(a), cast(b));
        cast(unsafe {
            match words {
                1 => step!(self, [_mm512_mask_moveldup_ps(a, 0xaaaa, b), _mm512_mask_movehdup_ps(b, 0x5555, a)]),
                2 => step!(self, [_mm512_shuffle_ps::<0x44>(a, b), _mm512_shuffle_ps::<0xee>(a, b)]),
                4 => step!(self, {
                    let even = _mm512_mask_shuffle_f32x4::<0x80>(a, 0xf0f0, b, b);
                    [even, _mm512_mask_shuffle_f32x4::<0x31>(b, 0x0f0f, a, a)]
                }),
                _ => step!(self, [_mm512_shuffle_f32x4::<0x44>(a, b), _mm512_shuffle_f32x4::<0xee>(a, b)]),
            }
        })
    }

    #[inline(always)]
    unsafe fn load_halves(self, lanes: u32, from: *const u16) -> __m256i {
        unsafe { _mm256_maskz_loadu_epi16(self.mask(lanes), from.cast()) }
    }

    #[inline(always)]
    unsafe fn store_halves(self, lanes: u32, to: *mut u16, halves: __m256i) {
        unsafe { _mm256_mask_storeu_epi16(to.cast(), self.mask(lanes), halves) }
    }

    #[inline(always)]
    unsafe fn load_bytes(self, len: usize, from: *const u8) -> Bits<Self> {
        cast(unsafe { opaque(cast(_mm512_maskz_loadu_epi8((1 << len) - 1, from.cast()))) })
    }

    #[inline(always)]
    fn dot_shorts(self, a: Bits<Self>, b: Bits<Self>) -> Bits<Self> {
        cast(unsafe { _mm512_madd_epi16(cast(a), cast(b)) })
    }

    #[inline(always)]
    fn widen_f16(self, halves: __m256i) -> Bits<Self> {
        cast(unsafe { _mm512_cvtph_ps(halves) })
    }

    #[inline(always)]
    fn narrow_f16(self, bits: Bits<Self>) -> __m256i {
        unsafe { _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(bits)) }
    }

    #[inline(always)]
    fn widen_bf16(self, halves: __m256i) -> Bits<Self> {
        cast(unsafe { _mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(halves)) })
    }

    #[inline(always)]
    fn narrow_bf16(self, bits: Bits<Self>) -> __m256i {
        unsafe { _mm512_cvtepi32_epi16(_mm512_srli_epi32::<16>(cast(round_to_bf16(self, bits)))) }
    }

    #[inline(always)]
    fn pin(self, bits: &Bits<Self>) {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn pin(register: __m512) {
            unsafe { asm!("/* {} */", in(zmm_reg) register, options(nostack, preserves_flags)) }
        }
        unsafe { pin(cast(*bits)) }
    }

    #[inline(always)]
    fn prefetch<T>(self, line: *const T) {
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line.cast()) }
    }

    #[inline(always)]
    fn prefetch_far<T>(self, line: *const T) {
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.cast()) }
    }
}

/// Puts the nearest bf16 in the high half of each word. A tie goes to the even one, and a NaN becomes a quiet one.
#[inline(always)]
fn round_to_bf16<S: Isa>(isa: S, bits: Bits<S>) -> Bits<S> {
    step!(isa, {
        let (pulp, words) = (isa.pulp(), cast(bits));
        let odd = pulp.and_u32s(pulp.wrapping_dyn_shr_u32s(words, pulp.splat_u32s(16)), pulp.splat_u32s(1));
        let rounded = pulp.add_u32s(pulp.add_u32s(words, pulp.splat_u32s(0x7fff)), odd);
        let size = pulp.and_u32s(words, pulp.splat_u32s(u32::MAX >> 1));
        let is_nan = isa.less_words(pulp.splat_f32s(f32::INFINITY), cast(size));
        isa.select(is_nan, cast(pulp.or_u32s(words, pulp.splat_u32s(1 << 22))), cast(rounded))
    })
}

/// Signed bytes of A by unsigned bytes of B, with VNNI.
pub struct ByteQuads;

/// Pairs of bf16, with an instruction that flushes subnormal inputs and sums.
pub struct Bf16Pairs;

impl Bf16Pairs {
    /// Whether the machine has the instruction and gains by it. Intel's cores issue it too slowly to beat widening.
    pub fn is_faster() -> bool {
        // Asking the processor is slow in a virtual machine, and a fork could leave a `OnceLock` locked.
        static ANSWER: AtomicU8 = AtomicU8::new(u8::MAX);
        if ANSWER.load(Relaxed) == u8::MAX {
            let is_amd = raw_cpuid::CpuId::new().get_vendor_info().is_some_and(|name| name.as_str() == "AuthenticAMD");
            ANSWER.store((is_amd && is_x86_feature_detected!("avx512bf16")).into(), Relaxed);
        }
        ANSWER.load(Relaxed) == 1
    }
}

/// An intrinsic would be inlined only into a kernel that is compiled for its extension.
macro_rules! dot {
    ($dot:ty, $isa:ty, $input:ty, $feature:literal, $class:ident: $register:ty, $instruction:literal) => {
        impl Dot<$isa> for $dot {
            type Input = $input;
            const GROUP: usize = 4 / size_of::<$input>();

            #[inline(always)]
            unsafe fn add(sum: Words<$isa>, a: Words<$isa>, b: Words<$isa>) -> Words<$isa> {
                #[inline]
                #[target_feature(enable = $feature)]
                unsafe fn add(mut sum: $register, a: $register, b: $register) -> $register {
                    unsafe {
                        asm!($instruction, inout($class) sum, in($class) b, in($class) a, options(nomem, nostack, preserves_flags))
                    };
                    sum
                }
                sum.with(cast(unsafe { add(cast(sum.bits), cast(a.bits), cast(b.bits)) }))
            }
        }
    };
}
dot!(ByteQuads, Avx2, i8, "avx", ymm_reg: __m256, "{{vex}} vpdpbusd {}, {}, {}");
dot!(ByteQuads, Avx512, i8, "avx512f", zmm_reg: __m512, "vpdpbusd {}, {}, {}");
dot!(Bf16Pairs, Avx512, bf16, "avx512f", zmm_reg: __m512, "vdpbf16ps {}, {}, {}");

/// Hides where a value came from. LLVM 22 folds a masked load into an instruction that has the same mask, and may then
/// unfold it as a load with no mask, which reads past the end of an operand.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut bits: __m512) -> __m512 {
    unsafe { std::arch::asm!("/* {0} */", inout(zmm_reg) bits, options(pure, nomem, nostack, preserves_flags)) };
    bits
}
