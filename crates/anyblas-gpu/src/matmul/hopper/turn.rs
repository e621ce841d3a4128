//! Has the two warpgroups start their products in turn, so that one adds up its sums while the other multiplies.
//!
//! Left alone they may fall in step, and the matrix cores then idle through the adding. That shows only with scaled
//! planes, which have the most adding for each product.

use super::variant::MULTIPLYING_WARPS;
use anyblas_kernel::prelude::*;

/// Warpgroup g waits at barrier g + 2, since the first two have other uses.
#[derive(CubeType)]
pub struct Turn {
    pub group: u32,
    /// Whether both warpgroups multiply.
    pub is_shared: bool,
}

#[cube]
impl Turn {
    /// Gives the first warpgroup its first turn.
    pub fn open(group: u32) {
        Turn { group, is_shared: group == 1 }.pass();
    }

    pub fn wait(&self) {
        let threads = comptime!(32 * MULTIPLYING_WARPS);
        gpu_asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p bar.sync {}, {threads}; }}",
            in(_) u32::cast_from(self.is_shared), in(_) 2 + self.group
        );
    }

    pub fn pass(&self) {
        let threads = comptime!(32 * MULTIPLYING_WARPS);
        gpu_asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p bar.arrive {}, {threads}; }}",
            in(_) u32::cast_from(self.is_shared), in(_) 3 - self.group
        );
    }
}
