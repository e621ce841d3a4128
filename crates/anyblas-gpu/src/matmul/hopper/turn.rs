//! Has the two warpgroups start their products in turn, so that one adds up its sums while the other multiplies.
//!
//! Left alone they may fall in step, and the matrix cores then idle through the adding. That shows only with scaled
//! planes, which have the most adding for each product.

use anyblas_kernel::prelude::*;

/// Warpgroup g waits at barrier g + 1.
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
        gpu_asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p bar.sync {}, 256; }}",
            in(_) u32::cast_from(self.is_shared), in(_) 1 + self.group
        );
    }

    pub fn pass(&self) {
        gpu_asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p bar.arrive {}, 256; }}",
            in(_) u32::cast_from(self.is_shared), in(_) 2 - self.group
        );
    }
}
