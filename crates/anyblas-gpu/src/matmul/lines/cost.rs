//! How long a variant takes over a job, and among how many blocks to share each tile.

use super::variant::Lines;
use crate::matmul::panels::{Panel, inputs};
use crate::matmul::schedule::Slicing;
use crate::matmul::{Machine, is_by_columns, is_triangular, moving_time, overlap, writes_of};
use crate::number::{bytes, parts};
use crate::threads::MAX_CLUSTER;
use anyblas_core::primitives::Matmul;

/// The nanoseconds of a multiprocessor that these take: starting a block, a byte that is copied, the extra piece of a
/// skewed line, a warp's load from shared memory, a byte of sums, and a store to a sector of its own.
const BLOCK_TIME: f64 = 430.0;
const COPY_TIME: f64 = 0.0033;
const SKEW_TIME: f64 = 1.2;
const LOAD_TIME: f64 = 0.9;
const SUM_TIME: f64 = 0.024;
const SCATTER_TIME: f64 = 0.8;
/// What a byte of sums adds for each further warp that shares its depth.
const SHARE_TIME: f64 = 0.008;
/// Memory is quicker in long runs: the share of the usual time that they take, and the bytes that starting one costs.
const LONG_RUNS: f64 = 0.82;
const RUN_BYTES: f64 = 19.0;
/// What each step adds where no other block hides it, and what the blocks of a cluster take to meet.
const STEP_LATENCY: f64 = 280.0;
const CLUSTER_LATENCY: f64 = 600.0;
/// What a thread's element of a triangle's diagonal takes, and the wait for several of them.
const ELEMENT_TIME: f64 = 55.0;
const ELEMENT_LATENCY: f64 = 400.0;
/// How many times longer any step takes in a kernel for triangles, and in a [wide](Lines::is_wide) one.
const TRIANGLE_STEP: f64 = 1.2;
const WIDE_STEP: f64 = 1.08;

/// The steps of a tile that cross a triangle's diagonal, and what each adds to a multiprocessor's work and in waits.
#[derive(Default)]
struct Crossing {
    steps: f64,
    time: f64,
    latency: f64,
}

pub struct Costs {
    kernel: Lines,
    multiprocessors: u64,
    tiles: u64,
    /// The steps, of which the last may be a part.
    steps: f64,
    step_time: f64,
    scatter_time: f64,
    crossing: Crossing,
    /// The share of the steps that a tile has, in the mean.
    share: f64,
    moving_time: f64,
}

impl Costs {
    pub fn new(job: &Matmul, kernel: Lines, multiprocessors: u32) -> Self {
        let (tile, input, whole) = (kernel.tile(), kernel.types.input, Panel::whole(job));
        let copying = inputs(job).into_iter().enumerate().map(|(side, input)| {
            let (staging, layout) = (kernel.staging(side), input.layout);
            let rows = staging.rows.min(layout.rows as u32);
            let lines = if staging.along_depth { rows } else { tile.depth };
            let stride = if layout.column_stride == 1 { layout.row_stride } else { layout.column_stride };
            let skewed = (input.address | (stride * input.scalar.size() as isize) as u64) % 16 != 0;
            f64::from(rows * tile.depth * bytes(input.scalar)) * COPY_TIME
                + if skewed { f64::from(lines) * SKEW_TIME } else { 0.0 }
        });
        let (strips, groups) = kernel.fragments();
        let loads = 4 * kernel.slices() * (4 * strips + 2 * groups) * (1 + u32::from(input.is_half()));
        let rate = if input.is_half() { Machine::HALF_RATE / 2.0 } else { Machine::PLAIN_RATE };
        // About half of the multiplying hides behind the rest.
        let multiplying = f64::from(tile.rows * tile.columns * tile.depth * parts(input).pow(2)) / rate / 2.0;
        // A matrix of one tile is read whole.
        let run = if whole.grid(tile) == [1; 2] { 256 } else { kernel.staging(0).line_bytes() };
        let step_time = (copying.sum::<f64>() + f64::from(loads) * LOAD_TIME + multiplying)
            * if kernel.triangle.is_some() { TRIANGLE_STEP } else { 1.0 }
            * if kernel.is_wide() { WIDE_STEP } else { 1.0 };
        let crossing = kernel.triangle.map_or_else(Crossing::default, |side| {
            let ((each, in_flight), rows) = (kernel.staging(side).elements(), kernel.staging(side).rows);
            let steps = rows.min(whole.depth.len() as u32).div_ceil(tile.depth);
            let latency = f64::from(each.div_ceil(in_flight)) * ELEMENT_LATENCY;
            Crossing { steps: steps.into(), time: f64::from(each) * ELEMENT_TIME, latency }
        });
        let triangular = kernel.triangle.filter(|&side| is_triangular(&inputs(job)[side]));
        let share = triangular.map_or(1.0, |side| 0.5 + 0.5 / whole.grid(tile)[side] as f64);
        let scattered = if is_by_columns(&job.c) { tile.rows * tile.columns / kernel.storing_rows().min(4) } else { 0 };
        Self {
            crossing,
            share,
            kernel,
            multiprocessors: multiprocessors.into(),
            tiles: super::tiles(kernel, &whole).0,
            steps: whole.depth.len().next_multiple_of(kernel.slice() as usize) as f64 / f64::from(tile.depth),
            step_time,
            scatter_time: f64::from(scattered) * SCATTER_TIME,
            moving_time: moving_time(job, writes_of(job)) * (LONG_RUNS + RUN_BYTES / f64::from(run)),
        }
    }

    /// The quickest number of slices, and its time. Slices are worth trying for a few waves of blocks.
    pub fn best(&self) -> (u32, f64) {
        let wave = self.multiprocessors * u64::from(self.kernel.resident());
        let gathered =
            [1, 2, 4, 8].map(|quarters| (quarters * wave / 4 / self.tiles.max(1)).min(self.steps.ceil() as u64) as u32);
        let slices = [2, 3, 4, 5, 6, 8].into_iter().chain(gathered.into_iter().filter(|&slices| slices > MAX_CLUSTER));
        let slices = slices
            .filter(|&slices| f64::from(slices) <= self.steps.ceil() && self.tiles * u64::from(slices) <= 4 * wave);
        let slices = slices.filter(|&slices| self.kernel.may_gather() || self.kernel.terms() * slices <= MAX_CLUSTER);
        slices.map(|slices| (slices, self.time(slices))).fold((1, self.time(1)), |a, b| if b.1 < a.1 { b } else { a })
    }

    fn time(&self, slices: u32) -> f64 {
        let sharers = slices * self.kernel.terms();
        let (clustered, gathered) = ((2..=MAX_CLUSTER).contains(&sharers), sharers > MAX_CLUSTER);
        let blocks = self.tiles as f64 * f64::from(sharers);
        // A cluster lies within one group of multiprocessors, so some are left over.
        let usable = self.multiprocessors as f64 * if clustered && sharers > 2 { 0.875 } else { 1.0 };
        let (turns, steps) = (
            (blocks / usable).ceil(),
            if slices == 1 { (self.steps + self.steps.ceil()) / 2.0 } else { (self.steps / f64::from(slices)).ceil() },
        );
        let sum_bytes = self.kernel.tile().sum_bytes(self.kernel.types) as f64;
        let storing = sum_bytes * SUM_TIME * if clustered { 2.0 } else { 1.0 } + self.scatter_time / f64::from(slices);
        let sharing = sum_bytes * SHARE_TIME * f64::from(self.kernel.shape.warps[2] - 1);
        let (fixed, crossing) = (BLOCK_TIME + sharing + storing, &self.crossing);
        let block = fixed + self.share * steps * self.step_time + crossing.steps * crossing.time / f64::from(slices);
        let longest = fixed
            + steps * (self.step_time + STEP_LATENCY)
            + crossing.steps.min(steps) * (crossing.time + crossing.latency);
        let waiting = ((turns / f64::from(self.kernel.resident())).ceil() * self.share).max(1.0) * longest;
        let adding = match (clustered, gathered) {
            (true, _) => CLUSTER_LATENCY,
            (_, true) => Slicing { tiles: self.tiles as u32, slices }.gathering_time(sum_bytes as u64),
            _ => 0.0,
        };
        Machine::LAUNCH + overlap(overlap(turns * block, waiting), self.moving_time) + adding
    }
}
