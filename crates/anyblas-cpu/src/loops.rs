//! Tables of code by type and instruction set, so that a tiny call reaches its own in a single jump.
//!
//! The loops of level 1 get every argument in a register. The kernels of level 2 get a job of a few words.
//!
//! An entry is a method of its loop or kernel, because the compiler shares out its work by the module of a method's type.
//! As plain functions, all of them would be compiled with this module, on one core.

use crate::host::pointer;
use crate::simd::{self, Isa};
use crate::strided::{Pair, Strided};
use crate::{Cpu, InstructionSet};
use anyblas_core::{Address, Field, Real, Scalar, ScalarType, Vector, bf16, c32, c64, f16};

/// An array with `entry!(isa)` at the index of each instruction set that this architecture has.
macro_rules! by_instruction_set {
    ($entry:ident) => {{
        #[allow(unused_mut, reason = "on other architectures")]
        let mut entries = [$entry!(Portable); InstructionSet::ALL.len()];
        #[cfg(target_arch = "x86_64")]
        {
            entries[InstructionSet::Avx2 as usize] = $entry!(Avx2);
            entries[InstructionSet::Avx512 as usize] = $entry!(Avx512);
        }
        #[cfg(target_arch = "aarch64")]
        {
            entries[InstructionSet::Neon as usize] = $entry!(Neon);
        }
        entries
    }};
}

/// For a loop that takes none.
pub const NO_FACTORS: [c64; 2] = [c64::ZERO; 2];

/// What a loop works on: two vectors of one length, and the numbers and options that it takes.
pub struct Operands<X, Y, Options = ()> {
    pub pair: Pair<X, Y>,
    pub factors: [c64; 2],
    pub options: Options,
}

/// A loop on one thread. The macro [`loops`] implements it for a generic function.
pub trait Loop<Output, Options> {
    /// Whether it also goes between a half type and f32.
    const MIXES: bool;

    /// # Safety
    ///
    /// The elements that its formula names may be read or written.
    unsafe fn run<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y, Options>) -> Output;
}

/// The address and the stride of a vector.
#[repr(C)]
struct Span(Address, isize);

/// It fits one register, as long as the options take at most six bytes.
#[repr(C)]
struct Flags<Options> {
    conjugate: [bool; 2],
    options: Options,
}

/// It cannot unwind, so a C symbol can end by jumping to it.
type Entry<Output, Options> = unsafe extern "C" fn(usize, Span, Span, Flags<Options>, c64, c64) -> Output;

/// The common types, then each half type to f32, then f32 to each half type.
const TYPES: usize = 10;

/// A [`Loop`], compiled for every type and instruction set.
pub struct Loops<Output = (), Options = ()>([[Entry<Output, Options>; InstructionSet::ALL.len()]; TYPES]);

impl<Output, Options: Copy> Loops<Output, Options> {
    pub const fn of<L: Loop<Output, Options>>() -> Self {
        let mut table = [Self::entries::<L, f32, f32>(); TYPES];
        table[ScalarType::F16 as usize] = Self::entries::<L, f16, f16>();
        table[ScalarType::BF16 as usize] = Self::entries::<L, bf16, bf16>();
        table[ScalarType::F64 as usize] = Self::entries::<L, f64, f64>();
        table[ScalarType::C32 as usize] = Self::entries::<L, c32, c32>();
        table[ScalarType::C64 as usize] = Self::entries::<L, c64, c64>();
        if L::MIXES {
            table[row(ScalarType::F16, ScalarType::F32)] = Self::entries::<L, f16, f32>();
            table[row(ScalarType::BF16, ScalarType::F32)] = Self::entries::<L, bf16, f32>();
            table[row(ScalarType::F32, ScalarType::F16)] = Self::entries::<L, f32, f16>();
            table[row(ScalarType::F32, ScalarType::BF16)] = Self::entries::<L, f32, bf16>();
        }
        Self(table)
    }

    const fn entries<L: Loop<Output, Options>, X: Scalar, Y: Scalar<Sum = X::Sum>>()
    -> [Entry<Output, Options>; InstructionSet::ALL.len()] {
        macro_rules! entry {
            ($isa:ident) => {{
                trait Compiled<R, O>: Loop<R, O> {
                    simd::compiled_for! { $isa,
                        unsafe extern "C" fn entry<X: Scalar, Y: Scalar<Sum = X::Sum>>(
                            len: usize, x: Span, y: Span, flags: Flags<O>, alpha: c64, beta: c64,
                        ) -> R {
                            let pair = Pair { len, x: strided(x, flags.conjugate[0]), y: strided(y, flags.conjugate[1]) };
                            let operands = Operands { pair, factors: [alpha, beta], options: flags.options };
                            // SAFETY: the terms of `Loops::run`, whose CPU runs this instruction set.
                            unsafe { Self::run::<_, X, Y>(simd::$isa::assume(), operands) }
                        }
                    }
                }
                impl<L: Loop<R, O>, R, O> Compiled<R, O> for L {}
                <L as Compiled<Output, Options>>::entry::<X, Y> as Entry<Output, Options>
            }};
        }
        by_instruction_set!(entry)
    }

    /// Runs the loop, on the terms of [`Loop::run`]. The vectors have types that it takes.
    #[inline(always)]
    pub unsafe fn run(&self, cpu: Cpu, x: &Vector, y: &Vector, [alpha, beta]: [c64; 2], options: Options) -> Output {
        let entry = self.0[row(x.scalar, y.scalar)][cpu.instruction_set() as usize];
        let flags = Flags { conjugate: [x.conjugate, y.conjugate], options };
        // SAFETY: the caller's terms.
        unsafe { entry(x.len, Span(x.address, x.stride), Span(y.address, y.stride), flags, alpha, beta) }
    }
}

#[inline(always)]
const fn row(x: ScalarType, y: ScalarType) -> usize {
    match (x.is_half(), y.is_half()) {
        (true, false) => ScalarType::COMMON.len() + x as usize,
        (false, true) => ScalarType::COMMON.len() + 2 + y as usize,
        _ => x as usize,
    }
}

#[inline(always)]
fn strided<E: Scalar>(Span(address, stride): Span, conjugate: bool) -> Strided<E> {
    Strided { start: pointer(address), stride, conjugate: E::TYPE.is_complex() && conjugate }
}

/// Makes the table of a function that has the signature of [`Loop::run`], and is always inlined.
macro_rules! loops {
    ($function:ident) => {
        loops!($function, (), (), mixes: false)
    };
    ($function:ident, $Output:ty, $Options:ty) => {
        loops!($function, $Output, $Options, mixes: false)
    };
    ($function:ident, $Output:ty, $Options:ty, mixes: $mixes:literal) => {{
        struct Function;

        impl $crate::loops::Loop<$Output, $Options> for Function {
            const MIXES: bool = $mixes;

            #[inline(always)]
            unsafe fn run<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y, $Options>) -> $Output {
                // SAFETY: the same term.
                unsafe { $function(isa, operands) }
            }
        }
        Loops::of::<Function>()
    }};
}
pub(crate) use loops;

/// A routine of level 2 on one thread.
pub trait Kernel<Job> {
    /// # Safety
    ///
    /// The job's operands are of type `E`, and the elements that it names may be read or written.
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Job);
}

/// A [`Kernel`], compiled for every type and instruction set.
pub struct Kernels<Job>([[unsafe fn(&Job); InstructionSet::ALL.len()]; ScalarType::COMMON.len()]);

impl<Job> Kernels<Job> {
    pub const fn of<K: Kernel<Job>>() -> Self {
        Self([
            Self::entries::<K, f16>(),
            Self::entries::<K, bf16>(),
            Self::entries::<K, f32>(),
            Self::entries::<K, f64>(),
            Self::entries::<K, c32>(),
            Self::entries::<K, c64>(),
        ])
    }

    /// Leaves to a more general kernel what is too rare to repay compiling this one: the half types on instruction sets
    /// below `halves_from`, and the portable set on an architecture that has better ones.
    pub const fn or<K: Kernel<Job>>(mut self, halves_from: Option<InstructionSet>) -> Self {
        const SETS: usize = InstructionSet::ALL.len();
        const HAS_BETTER: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

        let (general, mut index) = (Self::of::<K>(), 0);
        let least = if let Some(set) = halves_from { set as usize } else { SETS };
        while index < ScalarType::COMMON.len() * SETS {
            let (scalar, set) = (index / SETS, index % SETS);
            let is_rare = HAS_BETTER && set == InstructionSet::Portable as usize;
            if is_rare || ScalarType::COMMON[scalar].is_half() && set < least {
                self.0[scalar][set] = general.0[scalar][set];
            }
            index += 1;
        }
        self
    }

    const fn entries<K: Kernel<Job>, E: Scalar>() -> [unsafe fn(&Job); InstructionSet::ALL.len()] {
        macro_rules! entry {
            ($isa:ident) => {{
                trait Compiled<J>: Kernel<J> {
                    simd::compiled_for! { $isa,
                        unsafe fn entry<E: Scalar>(job: &J) {
                            // SAFETY: the terms of `Kernels::run`, whose CPU runs this instruction set.
                            unsafe { Self::run::<_, E>(simd::$isa::assume(), job) }
                        }
                    }
                }
                impl<K: Kernel<J>, J> Compiled<J> for K {}
                <K as Compiled<Job>>::entry::<E> as unsafe fn(&Job)
            }};
        }
        by_instruction_set!(entry)
    }

    /// Runs the kernel for a type, on the terms of [`Kernel::run`].
    #[inline(always)]
    pub unsafe fn run(&self, cpu: Cpu, scalar: ScalarType, job: &Job) {
        // SAFETY: the caller's terms.
        unsafe { self.0[scalar as usize][cpu.instruction_set() as usize](job) }
    }
}

/// The same job, which the compiler has to read again. It would otherwise copy every field to the stack before a loop
/// that a tiny call goes round only once.
#[inline(always)]
pub fn afresh<Job>(job: &Job) -> &Job {
    // SAFETY: the address is the same.
    unsafe { &*std::ptr::with_exposed_provenance(simd::opaque(std::ptr::from_ref(job).expose_provenance())) }
}

/// α or β from a job. A load of both parts, or of their neighbours, would have to wait for the stores that made the job.
#[inline(always)]
pub fn factor<T: Field>(value: &c64) -> T {
    // SAFETY: it is a reference.
    let part = |part: &f64| Real::from_f64(unsafe { std::ptr::read_volatile(part) });
    T::from_parts(part(&value.re), if T::TYPE.is_complex() { part(&value.im) } else { Real::from_f64(0.0) })
}

/// A flag from a job, likewise by itself.
#[inline(always)]
pub fn flag(value: &bool) -> bool {
    // SAFETY: it is a reference.
    unsafe { std::ptr::read_volatile(value) }
}
