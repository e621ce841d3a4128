//! Intel's AMX: eight registers that each hold a square of words, and an instruction that multiplies two of them.
//!
//! The compiler never uses these registers, so they keep their contents from one `asm!` to the next.

use anyblas_core::Storable;
use std::arch::asm;
use std::arch::x86_64::__cpuid_count;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The side of a register's square, in words.
pub const SQUARE: usize = 16;
/// Operands and sums are two squares wide. Those of the sums take four registers, and A and B two each.
pub const WIDTH: usize = 2 * SQUARE;
const ROW_BYTES: usize = WIDTH * size_of::<f32>();

/// The calling thread's registers, set up as whole squares. Dropping it spares the system from saving them.
pub struct Amx(PhantomData<*const ()>);

/// What `ldtilecfg` reads.
#[repr(C, align(64))]
struct Configuration {
    palette: u8,
    reserved: [u8; 15],
    row_bytes: [[u16; 8]; 2],
    rows: [[u8; 8]; 2],
}

impl Amx {
    /// Whether the machine multiplies bf16 and i8 this way, and the process may. The first call asks the system.
    pub fn is_available() -> bool {
        /// AMX-BF16, AMX-TILE and AMX-INT8, in EDX of leaf 7.
        const FEATURES: u32 = 1 << 22 | 1 << 24 | 1 << 25;
        // Not a `OnceLock`, which a fork could leave locked. A child inherits the permission.
        static ANSWER: AtomicU8 = AtomicU8::new(u8::MAX);
        if ANSWER.load(Relaxed) == u8::MAX {
            ANSWER.store((__cpuid_count(7, 0).edx & FEATURES == FEATURES && is_permitted()).into(), Relaxed);
        }
        ANSWER.load(Relaxed) == 1
    }

    /// It must [be available](Self::is_available), and the thread must have no other.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        static SQUARES: Configuration = Configuration {
            palette: 1,
            reserved: [0; _],
            row_bytes: [[(SQUARE * size_of::<f32>()) as u16; _], [0; _]],
            rows: [[SQUARE as u8; _], [0; _]],
        };
        // SAFETY: the caller's promise.
        unsafe { asm!("ldtilecfg [{}]", in(reg) &SQUARES, options(readonly, nostack, preserves_flags)) };
        Self(PhantomData)
    }

    /// Adds the product of a square's depth of A and B to the sums, which start as zeros. Each operand is two squares
    /// side by side, of which the second is left out unless the tile's `sides` reach it. A row of A's is a step of the
    /// depth, and a row of B's is a column. `E` is bf16 or i8.
    #[inline(always)]
    pub unsafe fn multiply<E: Storable>(&self, a: *const f32, b: *const f32, sides: [usize; 2]) {
        macro_rules! load {
            ($load:literal, $from:expr) => {
                asm!(concat!($load, ", [{} + {}]"), in(reg) $from, in(reg) ROW_BYTES, options(readonly, nostack, preserves_flags))
            };
        }
        macro_rules! add {
            ($registers:literal) => {
                match E::TYPE.is_integer() {
                    true => asm!(concat!("tdpbssd ", $registers), options(nomem, nostack, preserves_flags)),
                    false => asm!(concat!("tdpbf16ps ", $registers), options(nomem, nostack, preserves_flags)),
                }
            };
        }
        let [is_tall, is_wide] = sides.map(|side| side > SQUARE);
        // SAFETY: the caller's promise that the squares may be read.
        unsafe {
            load!("tileloadd tmm6", b);
            // A passes by only once, so it is kept from pushing B out of the level-1 cache.
            load!("tileloaddt1 tmm4", a);
            add!("tmm0, tmm6, tmm4");
            if is_tall {
                load!("tileloaddt1 tmm5", a.add(SQUARE));
                add!("tmm1, tmm6, tmm5");
            }
            if is_wide {
                load!("tileloadd tmm7", b.add(SQUARE));
                add!("tmm2, tmm7, tmm4");
                if is_tall {
                    add!("tmm3, tmm7, tmm5");
                }
            }
        }
    }

    /// Moves the sums out into columns that are `stride` words apart, and leaves zeros.
    #[inline(always)]
    pub unsafe fn take_sums(&self, to: *mut f32, stride: isize) {
        // SAFETY: the caller's promise that there is room for them.
        unsafe {
            asm!(
                "tilestored [{left} + {stride}], tmm0",
                "tilezero tmm0",
                "tilestored [{left} + {stride} + 64], tmm1",
                "tilezero tmm1",
                "tilestored [{right} + {stride}], tmm2",
                "tilezero tmm2",
                "tilestored [{right} + {stride} + 64], tmm3",
                "tilezero tmm3",
                left = in(reg) to, right = in(reg) to.offset(SQUARE as isize * stride),
                stride = in(reg) stride * size_of::<f32>() as isize,
                options(nostack, preserves_flags),
            )
        }
    }
}

impl Drop for Amx {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `self` proves the instruction.
        unsafe { asm!("tilerelease", options(nomem, nostack, preserves_flags)) }
    }
}

/// Linux grants the registers to a whole process, unless one of its signal stacks is too small for them.
fn is_permitted() -> bool {
    #[cfg(target_os = "linux")]
    {
        const ARCH_REQ_XCOMP_PERM: libc::c_long = 0x1023;
        const XFEATURE_XTILEDATA: libc::c_long = 18;
        // SAFETY: the request touches no memory.
        unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) == 0 }
    }
    #[cfg(not(target_os = "linux"))]
    false
}
