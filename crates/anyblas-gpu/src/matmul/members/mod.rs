//! The product of a batch whose members fit in shared memory whole, on Hopper's warp-wide matrix instructions.
//!
//! The copy engine moves each matrix as it lies, so odd sides and any alignment cost nothing, and each element moves once.
//! Warps then take small tiles in turn, which fit a member closely. They multiply and sum f32 in f64.

mod kernel;
mod staged;

use super::instructions::{GROUP_COLUMNS, SHARED_CAPACITY, STRIP_ROWS, slice_depth};
use super::panels::{Method, Panel, has_lines, inputs};
use super::product::{Product, Structure, Types};
use super::schedule::Tile;
use super::{Machine, allows_doubles, moving_time, overlap};
use crate::number::parts;
use crate::radix::Radix;
use anyblas_core::Result;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_kernel::prelude::*;
use itertools::iproduct;
use staged::{Access, PIECE, Staged};

/// The warps that a multiprocessor's registers hold.
const WARPS: u32 = 16;
/// No longer side leaves room for a member.
const MAX_SIDE: usize = 4096;

/// The nanoseconds of a multiprocessor that these take: a run that is copied, starting a warp's tile, one pass of a warp
/// through the banks of shared memory, and finishing one of a lane's sums.
const RUN_TIME: f64 = 8.0;
const TILE_TIME: f64 = 10.0;
const BANK_TIME: f64 = 0.6;
const SUM_TIME: f64 = 0.25;
/// How many times as long a tile takes one warp as it takes a multiprocessor that is kept busy.
const WARP_SLOWNESS: f64 = 8.0;
/// The share of a tiled kernel's time to move the operands that these long copies need.
const MOVING_SHARE: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Members {
    pub types: Types,
    /// A warp's instructions for one slice of its tile, down and across.
    strips: u32,
    groups: u32,
    /// The blocks that share a multiprocessor.
    pub resident: u32,
}

impl Members {
    pub fn variants(types: Types) -> impl Iterator<Item = Self> {
        let takes = types.structure == Structure::None && types.input.size() > 1;
        let tiles: &[_] = match types.input.is_half() {
            _ if !takes => &[],
            true => &[(1, 3), (2, 3), (2, 4), (3, 3)],
            false => &[(1, 2), (1, 3), (2, 3)],
        };
        iproduct!(tiles, [2, 3, 4, 8]).map(move |(&(strips, groups), resident)| Self {
            types,
            strips,
            groups,
            resident,
        })
    }

    /// A warp's tile, and the depth of one instruction.
    pub fn tile(self) -> Tile {
        let input = self.types.input;
        Tile {
            rows: self.strips * STRIP_ROWS,
            columns: self.groups * GROUP_COLUMNS / parts(input),
            depth: slice_depth(input),
        }
    }

    fn warps(self) -> u32 {
        WARPS / self.resident
    }

    fn shared_bytes(self) -> u32 {
        ((SHARED_CAPACITY >> 10) / self.resident - 1) << 10
    }
}

arguments! {
    pub struct Shape {
        left: Staged,
        right: Staged,
        output: Staged,
        /// The members that a block takes, and the bytes of shared memory that each has. A barrier precedes them.
        members: u32,
        member_bytes: u32,
        /// A member's tiles.
        down: Radix,
        across: Radix,
    }
}

#[derive(Debug)]
pub struct Plan {
    kernel: Members,
    shape: Shape,
    time: f64,
}

impl Plan {
    /// A plan for each variant of the kernel that has room for a member, if the job is a batch of matrices with lines.
    pub fn candidates(job: &Matmul, multiprocessors: u32) -> impl Iterator<Item = Self> {
        let (rows, columns, depth) = job.shape();
        let takes = job.count > 1
            && depth > 0
            && rows.max(columns).max(depth) <= MAX_SIDE
            && [job.a, job.b, job.c].iter().all(has_lines)
            && allows_doubles(job);
        Members::variants(Types::of(job))
            .filter(move |_| takes)
            .filter_map(move |kernel| Self::new(job, kernel, multiprocessors))
    }

    fn new(job: &Matmul, kernel: Members, multiprocessors: u32) -> Option<Self> {
        let (tile, input, [a, b]) = (kernel.tile(), kernel.types.input, inputs(job));
        let [down, across] = Panel::whole(job).grid(tile).map(|tiles| tiles as u32);
        let (tiles, slices) = (f64::from(down * across), f64::from(Panel::whole(job).steps(tile)));
        let loads = if input.is_half() { 4.0 } else { 2.0 } * slices * tiles;
        let sums = f64::from(4 * kernel.strips * kernel.groups) * tiles;
        let (left, left_time) = Staged::new(&a, 0, Access::of_input(false, 2 * kernel.strips, loads));
        let (right, right_time) = Staged::new(&b, left.end, Access::of_input(true, kernel.groups, loads));
        let (output, output_time) = Staged::new(&job.c, right.end, Access::of_output(&left, &right, sums));
        let (blocks, member_bytes) = (multiprocessors * kernel.resident, output.end);
        let members = ((kernel.shared_bytes() - PIECE) / member_bytes).min(job.count.div_ceil(blocks as usize) as u32);
        if members == 0 {
            return None;
        }
        let rate = if input.is_half() { Machine::HALF_RATE / 2.0 } else { Machine::PLAIN_RATE };
        let multiplying =
            f64::from(tile.rows * tile.columns * tile.depth * parts(input).pow(2)) * slices * tiles / rate;
        let member = overlap(multiplying, left_time + right_time) + output_time + sums * SUM_TIME + tiles * TILE_TIME;
        let copying = RUN_TIME * f64::from([left, right, output].iter().map(|staged| staged.runs.value).sum::<u32>());
        // A block fetches, multiplies and delivers in turn, and only its neighbours fill the gaps.
        let rounds = f64::from((members * down * across).div_ceil(kernel.warps()));
        let moving = f64::from(members) * (f64::from(member_bytes) / Machine::CACHE_BANDWIDTH + copying);
        let alone = 3.0 * Machine::LATENCY + moving + rounds * WARP_SLOWNESS * member / tiles;
        let turns = job.count.div_ceil((members * multiprocessors) as usize) as f64;
        let busy = turns * f64::from(members) * (member + copying);
        let waiting = (turns / f64::from(kernel.resident)).max(1.0) * alone;
        let time = Machine::LAUNCH + overlap(busy.max(waiting), MOVING_SHARE * moving_time(job, 1.0));
        let [down, across] = [down, across].map(Radix::new);
        Some(Self { kernel, shape: Shape { left, right, output, members, member_bytes, down, across }, time })
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "members"
    }

    fn time(&self) -> f64 {
        self.time
    }

    /// Each matrix is one tile, so only the batch is cut.
    fn tile(&self) -> Tile {
        Tile { rows: MAX_SIDE as u32, columns: MAX_SIDE as u32, depth: MAX_SIDE as u32 }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, _: u64) -> Result {
        let product = Product::new(job, panel)?;
        // SAFETY: the kernel touches only what the operands store.
        unsafe { gpu.launch(&self.kernel, [product.count.div_ceil(self.shape.members), 1, 1], &(product, self.shape)) }
    }
}
