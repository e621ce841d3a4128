//! Adds up the slices of the tiles that a [`Schedule`] cut, always in the same order, and finishes those tiles.

use super::product::{Product, Run, Types};
use super::schedule::{Schedule, Tile};
use crate::number::{Number, bytes, compute_in, zero, zeros};
use crate::threads::{overlapping, wait_for_previous_kernel};
use anyblas_core::Result;
use anyblas_kernel::prelude::*;

const THREADS: u32 = 128;
/// The slices that a thread loads at once, to hide the latency of each.
pub const IN_FLIGHT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gather {
    pub tile: Tile,
    pub types: Types,
}

impl Gather {
    /// The elements that one thread finishes: no more than 16 bytes of sums, so that its loads fit in registers.
    fn run(self) -> u32 {
        1 << (self.tile.rows * self.tile.columns / THREADS / 8).clamp(1, 16 / bytes(self.types.input.sum())).ilog2()
    }

    /// # Safety
    /// A kernel with this tile has just been launched on the same product and schedule.
    pub unsafe fn launch(self, gpu: &Gpu, product: &Product, schedule: &Schedule) -> Result {
        let grid = [
            (schedule.units - schedule.whole) / schedule.slices.value,
            self.tile.rows * self.tile.columns / (THREADS * self.run()),
            1,
        ];
        // SAFETY: the kernel reads the sums which that one wrote, and touches only what the output stores.
        if grid[0] == 0 { Ok(()) } else { unsafe { gpu.launch(&self, grid, &(*product, *schedule)) } }
    }
}

impl Kernel for Gather {
    type Arguments = (Product, Schedule);

    fn block(&self, target: &Target) -> Block {
        // Left to itself, NVIDIA's compiler saves registers by putting off loads.
        Block { min_resident: 4, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, schedule): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        gather::expand(scope, &product, &schedule, *self);
    }
}

#[cube]
fn gather(product: &Product, schedule: &Schedule, #[comptime] variant: Gather) {
    let (tile, types, len) = comptime!((variant.tile, variant.types, variant.run()));
    wait_for_previous_kernel();
    let unit = schedule.unit(product, schedule.whole + CUBE_POS_X * schedule.slices.value, tile, types);
    let thread = CUBE_POS_Y * THREADS + UNIT_POS;
    let (row, column) = (thread / tile.columns * len, thread % tile.columns);
    if unit.wanted && unit.row + row < product.output.rows && unit.column + column < product.output.columns {
        let mut sums = zeros(len);
        for first in range_stepped(0u32, schedule.slices.value, IN_FLIGHT) {
            let mut partials = Array::<Number>::new(comptime!((IN_FLIGHT * len) as usize));
            #[unroll]
            for i in 0..comptime!(IN_FLIGHT * len) {
                let slice = min(first + i / len, schedule.slices.value - 1);
                partials[i as usize] = unit.partial_at(slice * tile.rows + row + i % len, column, tile).load();
            }
            #[unroll]
            for i in 0..comptime!(IN_FLIGHT * len) {
                sums[(i % len) as usize] +=
                    select(first + i / len < schedule.slices.value, partials[i as usize], zero());
            }
        }
        let run = Run {
            member: unit.member,
            row: unit.row + row,
            column: unit.column + column,
            row_step: 1u32,
            len: comptime!(len as usize),
        };
        product.finish(&mut sums, &run, product.factors(types), types);
    }
}
