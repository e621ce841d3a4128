//! Adds up the slices of the tiles that a [`Schedule`] cut, always in the same order, and finishes those tiles.

use super::product::{Product, Run, Types};
use super::schedule::{Schedule, Tile};
use crate::number::{Number, bytes, compute_in, zero, zeros};
use crate::threads::{overlapping, wait_for_previous_kernel};
use anyblas_core::Result;
use anyblas_kernel::prelude::*;

const THREADS: u32 = 128;
/// The slices that a thread loads at once, to hide the latency of each: where a tile has a few, and where it has many.
const IN_FLIGHT: [u32; 2] = [4, 16];
/// The bytes that those loads may take in registers.
const HELD_BYTES: u32 = 256;

/// The slices that a thread loads at once, of a tile that has so many.
pub fn in_flight(slices: u32) -> u32 {
    IN_FLIGHT[usize::from(slices > 2 * IN_FLIGHT[0])]
}

/// # Safety
/// A kernel with this tile has just been launched on the same product and schedule.
pub unsafe fn gather(gpu: &Gpu, tile: Tile, types: Types, product: &Product, schedule: &Schedule) -> Result {
    let kernel = Gather { tile, types, in_flight: in_flight(schedule.slices.value) };
    let tiles = (schedule.units - schedule.whole) / schedule.slices.value;
    let grid = [tiles, tile.rows * tile.columns / (THREADS * kernel.run()), 1];
    // SAFETY: the kernel reads the sums which that one wrote, and touches only what the output stores.
    if tiles == 0 { Ok(()) } else { unsafe { gpu.launch(&kernel, grid, &(*product, *schedule)) } }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gather {
    tile: Tile,
    types: Types,
    pub in_flight: u32,
}

impl Gather {
    pub fn variants(tile: Tile, types: Types) -> [Self; 2] {
        IN_FLIGHT.map(|in_flight| Self { tile, types, in_flight })
    }

    /// The elements that one thread finishes: a power of two, which leaves a tile some whole blocks.
    fn run(self) -> u32 {
        let each = self.tile.rows * self.tile.columns / THREADS;
        let most = HELD_BYTES / self.in_flight / bytes(self.types.input.sum());
        1 << (each / 8).clamp(1, most).ilog2().min(each.trailing_zeros())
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
        add_slices::expand(scope, &product, &schedule, *self);
    }
}

#[cube]
fn add_slices(product: &Product, schedule: &Schedule, #[comptime] variant: Gather) {
    let (tile, types, len, in_flight) = comptime!((variant.tile, variant.types, variant.run(), variant.in_flight));
    wait_for_previous_kernel();
    let unit = schedule.unit(product, schedule.whole + CUBE_POS_X * schedule.slices.value, tile, types);
    let thread = CUBE_POS_Y * THREADS + UNIT_POS;
    let (row, column) = (thread / tile.columns * len, thread % tile.columns);
    if unit.wanted && unit.row + row < product.output.rows && unit.column + column < product.output.columns {
        let mut sums = zeros(len);
        for first in range_stepped(0u32, schedule.slices.value, in_flight) {
            let mut partials = Array::<Number>::new(comptime!((in_flight * len) as usize));
            #[unroll]
            for i in 0..comptime!(in_flight * len) {
                let slice = min(first + i / len, schedule.slices.value - 1);
                let top = unit.partial_at(slice * tile.rows + row, column, tile);
                partials[i as usize] = top.offset(comptime!(i64::from(i % len * tile.columns))).load();
            }
            #[unroll]
            for i in 0..comptime!(in_flight * len) {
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
