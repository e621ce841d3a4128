//! A thread's rounding and flushing mode. Workers adopt the caller's, so that who computes a part changes no bit.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use std::arch::asm;

/// The contents of the floating-point control register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode(u64);

#[cfg(target_arch = "x86_64")]
impl FloatMode {
    /// The low bits of MXCSR record past exceptions, and control nothing.
    const FLAGS: u64 = 0x3f;
    #[cfg(test)]
    pub const TOWARD_ZERO: Self = Self(0x7f80);

    pub fn current() -> Self {
        let mut bits = 0;
        // SAFETY: it writes the low four bytes of `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        Self(bits & !Self::FLAGS)
    }

    pub fn adopt(self) {
        // SAFETY: the bits came from this register.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const self.0, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
impl FloatMode {
    #[cfg(test)]
    pub const TOWARD_ZERO: Self = Self(3 << 22);

    pub fn current() -> Self {
        let bits;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nomem, nostack, preserves_flags)) };
        Self(bits)
    }

    pub fn adopt(self) {
        // SAFETY: the bits came from this register.
        unsafe { asm!("msr fpcr, {}", in(reg) self.0, options(nostack)) };
    }
}

/// Elsewhere a worker keeps the mode of the thread that started it.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
impl FloatMode {
    pub fn current() -> Self {
        Self(0)
    }

    pub fn adopt(self) {}
}
