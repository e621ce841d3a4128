//! A copy that is too long for the caches, whose stores go round them. No line of its output then has to be read.

use crate::host::pointer;
use crate::panel::LEVEL_3;
use crate::simd::{Isa, LINE, Lanes, vectorize, with_isa};
use crate::{Cpu, split, team};
use anyblas_core::Address;
use anyblas_core::primitives::Strategy;

/// The bytes of an output that the caches would not keep beside its input.
pub const LEAST: usize = 2 * LEVEL_3;

/// # Safety
///
/// So many bytes may be read at `from`, and written at `to`.
pub unsafe fn copy(cpu: Cpu, from: Address, to: Address, bytes: usize) -> Strategy {
    let parts = split::parts(cpu, 2 * bytes);
    team::run(parts, parts, |part| {
        let own = team::share(bytes, LINE, parts, part);
        let [from, to] = [from, to].map(|address| pointer::<u8>(address).wrapping_add(own.start));
        // SAFETY: the caller's terms, and the parts have no byte in common.
        with_isa!(cpu, isa => vectorize!(isa, unsafe { by_lines(isa, from, to, own.end - own.start) }))
    });
    split::strategy(parts)
}

/// Memory serves two streams faster than one, so the halves go side by side. There is at least a line.
#[inline(always)]
unsafe fn by_lines<S: Isa>(isa: S, from: *const u8, to: *mut u8, bytes: usize) {
    let first = to.addr().wrapping_neg() % LINE;
    let half = (bytes - first) / (2 * LINE) * LINE;
    let end = first + 2 * half;
    // SAFETY: the caller's terms, and each register lies within an aligned line of the output.
    unsafe {
        for line in (first..first + half).step_by(LINE) {
            for line in [line, line + half] {
                for register in 0..LINE / S::BYTES {
                    let at = line + register * S::BYTES;
                    Lanes::<S, f32>::load(isa, from.add(at).cast::<f32>()).stream(to.add(at).cast());
                }
            }
        }
        isa.end_streams();
        to.copy_from(from, first);
        to.add(end).copy_from(from.add(end), bytes - end);
    }
}
