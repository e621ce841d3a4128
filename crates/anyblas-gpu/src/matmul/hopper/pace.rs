//! Keeps the blocks of a long product in step. Those of one wave share their inputs through the L2 cache only while they
//! are at about the same depth, and multiprocessors' clocks differ a little. No result depends on this.

use anyblas_kernel::prelude::*;

/// The loads of the count after which a block gives up, since other work may keep some of the blocks from starting.
const PATIENCE: u32 = 200;

arguments! {
    pub struct Pace {
        /// Counts the units that have been fetched, from 0.
        pub count: Pointer<u32>,
        /// The units before this one are in waves that start together.
        pub end: u32,
    }
}

#[cube]
impl Pace {
    /// Counts this block's unit `index`, and waits for the rest of its wave. Returns whether it came.
    pub fn meet(&self, index: u32, waits: bool) -> bool {
        let wave_end = index - CUBE_POS_X + CUBE_COUNT_X;
        let mut tries = select(waits, PATIENCE, 0u32);
        if wave_end < self.end {
            let first: u32;
            gpu_asm!("atom.relaxed.gpu.global.add.u32 {}, [{}], 1;", out(_) first, in(_) self.count.address());
            let mut count = first + 1;
            while (count < wave_end) & (tries > 0) {
                let latest: u32;
                gpu_asm!("ld.relaxed.gpu.global.u32 {}, [{}];", out(_) latest, in(_) self.count.address());
                count = latest;
                tries -= 1;
            }
        }
        tries > 0
    }
}
