//! The vector layer: one register type, [`Lanes`], over every instruction set and element type.
//!
//! `pulp` does the arithmetic. [`Isa`] adds what it lacks or does slowly: masks, transposition and half precision.
//! Vector code must be inlined all the way into [`Isa::run`], closures included, or each instruction becomes a call.
//! Code that goes lane by lane is the opposite: `#[inline(always)]` would have its loop optimised afresh at each use.

#[cfg(target_arch = "x86_64")]
pub mod amx;
#[cfg(target_arch = "aarch64")]
mod arm;
mod lanes;
mod mask;
mod portable;
mod product;
#[cfg(test)]
mod tests;
mod words;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "aarch64")]
pub use arm::Neon;
pub use lanes::Lanes;
pub use mask::{Mask, Slide, first_bits};
pub use portable::Portable;
pub use product::{Multiplier, Parts, Product, sum_each};
pub use words::{Dot, ShortPairs, WidenedPairs, Words};
#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, Avx512, Bf16Pairs, ByteQuads};

use anyblas_core::{Scalar, bf16, f16};
use bytemuck::{Pod, Zeroable};
use pulp::Simd;

/// Bytes in a cache line.
pub const LINE: usize = 64;
/// The most lanes in a register, on any instruction set.
pub const MAX_LANES: usize = 16;

/// The contents of a register, whatever they mean.
pub type Bits<S> = <<S as Isa>::Pulp as Simd>::f32s;

/// An instruction set. A value of the type proves that this machine runs it.
pub trait Isa: Copy + Send + Sync + 'static {
    /// The same instruction set in `pulp`.
    type Pulp: Simd;
    /// Picks some of the 32-bit words of a register.
    type Mask: Copy;
    /// As many 16-bit numbers as a register has words.
    type Halves: Pod;
    /// The number of vector registers.
    const REGISTERS: usize;
    /// Whether it has a fused multiply-add.
    const FUSES: bool = true;
    /// Whether a masked store costs no more than a few plain ones. AVX2's takes AMD's cores 12 cycles.
    const HAS_QUICK_MASKED_STORES: bool = false;
    /// Bytes in a register.
    const BYTES: usize = size_of::<Bits<Self>>();

    /// # Safety
    ///
    /// This machine runs the instruction set.
    unsafe fn assume() -> Self;

    fn pulp(self) -> Self::Pulp;

    /// Calls an `#[inline(always)]` closure in a function that is compiled for this instruction set.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// The same for a few instructions with no branch, which the compiler simplifies once and then inlines as surely as
    /// an intrinsic. Pasted as they are, their copies and casts would take most of the time that a kernel compiles in.
    #[inline(always)]
    fn step<R>(self, instructions: impl FnOnce() -> R) -> R {
        self.run(instructions)
    }

    /// Picks word `i` if bit `i` is set.
    fn mask(self, words: u32) -> Self::Mask;

    /// Sets bit `i` if word `i` is picked.
    fn picked(self, mask: Self::Mask) -> u32;

    /// Picks the words in which `a` is less than `b`, as signed integers.
    #[inline]
    fn less_words(self, a: Bits<Self>, b: Bits<Self>) -> Self::Mask {
        self.mask(compare_words(a, b, i32::lt))
    }

    /// The chosen words of `chosen`, and the other words of `others`.
    fn select(self, mask: Self::Mask, chosen: Bits<Self>, others: Bits<Self>) -> Bits<Self>;

    /// Sets bit `i` if word `i` is the same in both registers.
    #[inline]
    fn equal_words(self, a: Bits<Self>, b: Bits<Self>) -> u32 {
        compare_words(a, b, i32::eq)
    }

    /// Reads the chosen words, and touches no others. The rest of the register is zero.
    unsafe fn load_masked(self, mask: Self::Mask, from: *const f32) -> Bits<Self>;

    /// Writes the chosen words, and touches no others.
    unsafe fn store_masked(self, mask: Self::Mask, to: *mut f32, bits: Bits<Self>);

    /// The same for a mask that picks whole pairs of words.
    #[inline(always)]
    unsafe fn store_masked_pairs(self, mask: Self::Mask, to: *mut f32, bits: Bits<Self>) {
        // SAFETY: the caller's promise.
        unsafe { self.store_masked(mask, to, bits) }
    }

    /// Writes an aligned register, past the caches if it can. [`Self::end_streams`] must come before any other use of
    /// it.
    #[inline(always)]
    unsafe fn stream(self, to: *mut f32, bits: Bits<Self>) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Bits<Self>>().write_unaligned(bits) }
    }

    /// Orders what this thread has streamed before its later stores.
    #[inline(always)]
    fn end_streams(self) {}

    /// One step of a transposition: cuts both registers into blocks of `words`, and exchanges the odd blocks of `a`
    /// with the even blocks of `b`.
    #[inline]
    fn exchange(self, words: usize, mut a: Bits<Self>, mut b: Bits<Self>) -> [Bits<Self>; 2] {
        let (first, second) = (as_slice::<_, u32>(&mut a), as_slice::<_, u32>(&mut b));
        for word in 0..first.len() {
            if word & words == 0 {
                std::mem::swap(&mut first[word + words], &mut second[word]);
            }
        }
        [a, b]
    }

    /// Reads the 16-bit numbers whose bits are set in `lanes`. The rest are zero.
    #[inline]
    unsafe fn load_halves(self, lanes: u32, from: *const u16) -> Self::Halves {
        // SAFETY: the caller's promise.
        unsafe { read_masked(lanes, from) }
    }

    /// Writes the 16-bit numbers whose bits are set in `lanes`.
    #[inline]
    unsafe fn store_halves(self, lanes: u32, to: *mut u16, halves: Self::Halves) {
        // SAFETY: the caller's promise.
        unsafe { write_masked(lanes, to, halves) }
    }

    /// Reads fewer bytes than a register holds. The rest are zero.
    #[inline(always)]
    unsafe fn load_bytes(self, len: usize, from: *const u8) -> Bits<Self> {
        let mut bits: Bits<Self> = Zeroable::zeroed();
        // SAFETY: the caller's promise.
        unsafe { (&raw mut bits).cast::<u8>().copy_from_nonoverlapping(from, len) };
        bits
    }

    /// The dot product of each pair of i16 in `a` with that in `b`, as an i32.
    #[inline(always)]
    fn dot_shorts(self, mut a: Bits<Self>, mut b: Bits<Self>) -> Bits<Self> {
        for (a, b) in as_slice::<_, i32>(&mut a).iter_mut().zip(as_slice::<_, i32>(&mut b)) {
            *a = (*a >> 16) * (*b >> 16) + i32::from(*a as i16) * i32::from(*b as i16);
        }
        a
    }

    #[inline(never)]
    fn widen_f16(self, halves: Self::Halves) -> Bits<Self> {
        convert(halves, f16::to_f32_const)
    }

    #[inline(never)]
    fn narrow_f16(self, bits: Bits<Self>) -> Self::Halves {
        convert(bits, f16::from_f32_const)
    }

    #[inline]
    fn widen_bf16(self, halves: Self::Halves) -> Bits<Self> {
        convert(halves, |half: u16| u32::from(half) << 16)
    }

    #[inline]
    fn narrow_bf16(self, bits: Bits<Self>) -> Self::Halves {
        convert(bits, bf16::from_f32)
    }

    /// Makes the compiler have a value in a register at this point. It costs no instruction.
    #[inline(always)]
    fn pin(self, _: &Bits<Self>) {}

    /// Starts to bring a line into the level-1 cache. Any address will do.
    #[inline(always)]
    fn prefetch<T>(self, _: *const T) {}

    /// Starts to bring a line into the level-2 cache. Any address will do.
    #[inline(always)]
    fn prefetch_far<T>(self, _: *const T) {}
}

/// How many elements of `T` one register holds once they are widened to the type of their sums.
pub const fn lane_count<S: Isa, T: Scalar>() -> usize {
    S::BYTES / size_of::<T::Sum>()
}

/// Calls `step` with the number of each lane as a constant, for as long as it returns true, and says whether it always did.
#[inline(always)]
pub fn unrolled<S: Isa, T: Scalar>(mut step: impl FnMut(usize) -> bool) -> bool {
    macro_rules! all {
        ($($lane:literal)+) => { $((if const { $lane < lane_count::<S, T>() } { step($lane) } else { true }))&&+ };
    }
    all!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

/// The bytes in a register of a CPU.
#[inline(always)]
pub fn register_bytes(cpu: crate::Cpu) -> usize {
    fn of<S: Isa>(_: S) -> usize {
        S::BYTES
    }
    with_isa!(cpu, isa => of(isa))
}

/// Evaluates generic code with a [`Cpu`](crate::Cpu)'s instruction set: `with_isa!(cpu, isa => sum(isa, x))`.
macro_rules! with_isa {
    ($cpu:expr, $isa:ident => $body:expr) => {
        match $crate::simd::Token::of($cpu) {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512($isa) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2($isa) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Token::Neon($isa) => $body,
            $crate::simd::Token::Portable($isa) => $body,
        }
    };
}
pub(crate) use with_isa;

/// Lets a function use the instructions of an [`Isa`].
macro_rules! compiled_for {
    (Avx2, $function:item) => {
        #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")]
        $function
    };
    (Avx512, $function:item) => {
        #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        $function
    };
    ($baseline:ident, $function:item) => {
        $function
    };
}
pub(crate) use compiled_for;

/// The same number, of which the compiler knows nothing. Unlike `black_box`, it stays in a register.
#[inline(always)]
#[allow(unused_mut, reason = "on other architectures")]
pub fn opaque<N: Pod>(number: N) -> N {
    const { assert!(size_of::<N>() == size_of::<usize>()) };
    let mut word: usize = cast(number);
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags))
    };
    cast(word)
}

/// Evaluates an expression in a function that is compiled for an instruction set: [`Isa::run`] in fewer words.
macro_rules! vectorize {
    ($isa:expr, $body:expr) => {
        $isa.run(
            #[inline(always)]
            move || $body,
        )
    };
}
pub(crate) use vectorize;

/// [`Isa::step`] in fewer words.
macro_rules! step {
    ($isa:expr, $body:expr) => {
        $isa.step(
            #[inline(always)]
            || $body,
        )
    };
}
use step;

/// A closure that is always inlined. Rust takes that attribute only on an argument of a call. It is not for
/// [`Isa::run`], which would call it through a shim that may stay out of line.
macro_rules! inlined {
    ($($closure:tt)+) => {
        std::convert::identity(#[inline(always)] $($closure)+)
    };
}
pub(crate) use inlined;

/// One of the instruction sets that this architecture has.
pub enum Token {
    Portable(Portable),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

impl Token {
    #[inline(always)]
    pub fn of(cpu: crate::Cpu) -> Self {
        // SAFETY: a `Cpu` only ever names an instruction set that this machine runs.
        unsafe {
            match cpu.instruction_set() {
                #[cfg(target_arch = "x86_64")]
                crate::InstructionSet::Avx512 => Self::Avx512(Isa::assume()),
                #[cfg(target_arch = "x86_64")]
                crate::InstructionSet::Avx2 => Self::Avx2(Isa::assume()),
                #[cfg(target_arch = "aarch64")]
                crate::InstructionSet::Neon => Self::Neon(Isa::assume()),
                _ => Self::Portable(Isa::assume()),
            }
        }
    }
}

/// The same bits as another type of the same size. It leaves the optimiser far less to remove than `bytemuck::cast`.
#[inline(always)]
fn cast<A: Pod, B: Pod>(from: A) -> B {
    union Either<A: Copy, B: Copy> {
        from: A,
        to: B,
    }
    debug_assert_eq!(size_of::<A>(), size_of::<B>());
    // SAFETY: the sizes are equal, and any bits are a valid `Pod`.
    unsafe { Either { from }.to }
}

/// An array of registers of zeros. `[zero; N]` would be a loop, which the optimiser takes long to remove.
#[inline(always)]
unsafe fn zeros<V, const N: usize>() -> [V; N] {
    // SAFETY: the caller's promise that zeros are a `V`.
    unsafe { std::mem::zeroed() }
}

#[inline(always)]
fn as_slice<V: Pod, T: Pod>(register: &mut V) -> &mut [T] {
    bytemuck::cast_slice_mut(std::slice::from_mut(register))
}

#[inline(always)]
fn convert<V: Pod, W: Pod, A: Pod, B: Pod>(mut from: V, each: impl Fn(A) -> B) -> W {
    let mut to = W::zeroed();
    for lane in 0..(size_of::<V>() / size_of::<A>()).min(size_of::<W>() / size_of::<B>()) {
        as_slice(&mut to)[lane] = each(as_slice(&mut from)[lane]);
    }
    to
}

/// A masked load for instruction sets that have none. The loop has a fixed length, so it does not become `memcpy`.
#[inline]
unsafe fn read_masked<V: Pod, T: Pod>(lanes: u32, from: *const T) -> V {
    let mut register = Zeroable::zeroed();
    for (lane, to) in as_slice(&mut register).iter_mut().enumerate() {
        // SAFETY: the caller's promise covers the chosen elements.
        *to = if lanes >> lane & 1 != 0 { unsafe { from.wrapping_add(lane).read() } } else { T::zeroed() };
    }
    register
}

#[inline(always)]
fn compare_words<V: Pod>(mut a: V, mut b: V, holds: impl Fn(&i32, &i32) -> bool) -> u32 {
    let pairs = as_slice(&mut a).iter().zip(as_slice(&mut b));
    pairs.enumerate().map(|(word, (a, b))| u32::from(holds(a, b)) << word).sum()
}

/// A selection for instruction sets that have no masks.
#[inline]
fn select_words<V: Pod>(words: u32, mut chosen: V, mut others: V) -> V {
    for (word, (to, from)) in as_slice::<_, u32>(&mut others).iter_mut().zip(as_slice(&mut chosen)).enumerate() {
        *to = if words >> word & 1 != 0 { *from } else { *to };
    }
    others
}

/// A masked store for instruction sets that have none.
#[inline]
unsafe fn write_masked<V: Pod, T: Pod>(lanes: u32, to: *mut T, mut register: V) {
    for (lane, from) in as_slice(&mut register).iter().enumerate() {
        if lanes >> lane & 1 != 0 {
            // SAFETY: the caller's promise covers the chosen elements.
            unsafe { to.wrapping_add(lane).write(*from) };
        }
    }
}
