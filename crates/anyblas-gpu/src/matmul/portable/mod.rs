//! The product for every GPU: one tiled kernel on fragments, and the choice of its tile.

mod kernel;
mod stage;

use super::gather::Gather;
use super::product::{Panel, Product, Types};
use super::schedule::{Guard, Schedule, Slicing, Tile};
use super::{Machine, work_share};
use crate::number::{bytes, is_double, parts};
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{ErrorKind, Result, ScalarType};
use anyblas_kernel::{BF16, Combination, F16, Gpu, Support, Target};
pub use kernel::Tiled;

/// The waves of a block, down and across, and the tile of each. A wave's tile shrinks until its sums fit in registers.
const SHAPES: [([u32; 2], [u32; 2]); 6] = [
    ([2, 2], [64, 64]),
    ([2, 4], [64, 64]),
    ([2, 2], [32, 32]),
    ([4, 1], [32, 16]),
    ([1, 4], [16, 32]),
    ([2, 2], [16, 16]),
];

/// The registers that a lane's sums may take, which is half of all that it can have.
const MAX_SUM_REGISTERS: u32 = 128;

/// Units are numbered in 32 bits.
const MAX_UNITS: usize = 1 << 30;

/// A kernel for a job, with the slicing that suits it and the nanoseconds that it should take.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub kernel: Tiled,
    slicing: Slicing,
    pub time: f64,
}

/// Every variant of the kernel that fits on a target.
pub fn variants(target: &Target, types: Types, along_depth: [bool; 2]) -> impl Iterator<Item = Tiled> {
    let cores = |combination| matches!(target.matrix_support(combination), Support::Native | Support::Composed);
    let matrix_cores = match types.input.part() {
        ScalarType::F16 => cores(Combination::of::<F16, f32>(16, 16, 16)),
        ScalarType::BF16 => cores(Combination::of::<BF16, f32>(16, 16, 16)),
        ScalarType::F64 => cores(Combination::of::<f64, f64>(16, 16, 8)),
        _ => false,
    };
    // Only the 16-bit types can be read from shared memory either way round at no cost.
    let along_depth = along_depth.map(|along| along && types.input.is_half());
    let (wave_size, shared_bytes) = (target.wave_size, target.shared_bytes);
    let least_depth = if types.input.is_half() { 16 } else { 8 };
    SHAPES.into_iter().filter_map(move |(waves, [rows, columns])| {
        let depth = (64 / bytes(types.input)).max(least_depth) * if rows * columns <= 32 * 32 { 2 } else { 1 };
        let tile = Tile { rows: waves[0] * rows, columns: waves[1] * columns, depth };
        let mut kernel = Tiled { types, tile, waves, wave_size, along_depth, matrix_cores };
        while kernel.sum_registers() > MAX_SUM_REGISTERS.min(4 * wave_size) {
            match kernel.wave_tile() {
                [16, 16] => break,
                [rows, columns] if rows >= columns => kernel.tile.rows /= 2,
                _ => kernel.tile.columns /= 2,
            }
        }
        while 16 * kernel.shared_pieces() > shared_bytes && kernel.tile.depth > least_depth {
            kernel.tile.depth /= 2;
        }
        (16 * kernel.shared_pieces() <= shared_bytes).then_some(kernel)
    })
}

/// The nanoseconds that one multiprocessor takes over one step of each of its resident blocks.
fn step_time(kernel: Tiled) -> f64 {
    let (Tile { rows, columns, depth }, input) = (kernel.tile, kernel.types.input);
    let [wave_rows, wave_columns] = kernel.wave_tile();
    let rate = match (kernel.matrix_cores, input.is_half()) {
        (true, true) => Machine::HALF_RATE * 0.6,
        (false, _) if is_double(input) => Machine::PLAIN_RATE / 2.0,
        _ => Machine::PLAIN_RATE,
    };
    let multiplying = f64::from(rows * columns * depth * parts(input).pow(2)) / rate;
    let shared = kernel.waves[0] * kernel.waves[1] * (wave_rows + wave_columns) + 2 * (rows + columns);
    let staging = f64::from(shared * depth * bytes(input)) / Machine::SHARED_BANDWIDTH;
    let fetching = f64::from((rows + columns) * depth * bytes(input)) / Machine::CACHE_BANDWIDTH;
    (f64::from(kernel.resident()) * (multiplying + staging / 2.0).max(staging).max(fetching)).max(Machine::LATENCY)
}

impl Plan {
    /// The quickest plan whose tile `fits`.
    pub fn best(gpu: &Gpu, job: &Matmul, panel: &Panel, fits: impl Fn(Tile) -> bool) -> Result<Self> {
        let types = Types::of(job);
        let (a, b) = (&job.a.layout, &job.b.layout);
        let along_depth = [a.column_stride.abs() <= a.row_stride.abs(), b.row_stride.abs() <= b.column_stride.abs()];
        let plans = variants(gpu.target(), types, along_depth).filter(|kernel| fits(kernel.tile)).map(|kernel| {
            let steps = panel.depth.len().div_ceil(kernel.tile.depth as usize) as u32;
            let (tiles, blocks) = (panel.tiles(kernel.tile), Machine::multiprocessors(gpu) * kernel.resident());
            // A wave that leaves places free runs faster, down to the speed that latency allows.
            let crowding = (tiles as f64 / f64::from(blocks)).clamp(1.0 / f64::from(kernel.resident()), 1.0);
            let tile_time = f64::from(steps) * step_time(kernel) * work_share(types);
            let (slicing, time) = Slicing::best(tiles, steps, blocks, tile_time);
            let alone = (tile_time * crowding).max(f64::from(steps) * Machine::LATENCY) + Slicing::UNIT_TIME;
            let (slicing, time) =
                if tiles < u64::from(blocks) && alone < time { (Slicing::NONE, alone) } else { (slicing, time) };
            Self { kernel, slicing, time: time + Machine::LAUNCH }
        });
        plans.min_by(|a, b| a.time.total_cmp(&b.time)).ok_or_else(|| {
            let (name, bytes) = (gpu.properties().name, gpu.target().shared_bytes);
            ErrorKind::Unsupported.error(format_args!("matmul: {name} has too little shared memory: {bytes} bytes"))
        })
    }

    /// Runs a whole job. Without memory for the slices' sums it leaves the tiles uncut.
    ///
    /// # Safety
    /// The terms of [`Primitives::matmul`](anyblas_core::primitives::Primitives::matmul), and the plan is the job's.
    pub unsafe fn run(&self, gpu: &Gpu, job: &Matmul) -> Result<Strategy> {
        let (Tiled { tile, types, .. }, whole) = (self.kernel, Panel::whole(job));
        let members = (MAX_UNITS / (whole.tiles(tile) as usize / job.count)).max(1);
        let workspace = match self.slicing.bytes(tile, types) {
            bytes if bytes > 0 && members >= job.count => crate::workspace_if_any(gpu, bytes)?,
            _ => None,
        };
        let (slicing, partials) =
            workspace.as_ref().map_or((Slicing::NONE, 0), |memory| (self.slicing, memory.address()));
        for first in (0..job.count).step_by(members) {
            let product =
                Product::new(job, &Panel { members: first..job.count.min(first + members), ..whole.clone() })?;
            let schedule = Schedule::new(&product, tile, slicing, partials, Guard::none());
            let blocks = schedule.units.min(gpu.properties().max_grid[0]);
            // SAFETY: the kernels touch only what the operands store, and the workspace.
            unsafe {
                gpu.launch(&self.kernel, [blocks, 1, 1], &(product, schedule))?;
                Gather { tile, types }.launch(gpu, &product, &schedule)?;
            }
        }
        Ok(if slicing == Slicing::NONE { "tiled" } else { "tiled, sliced" })
    }

    /// Computes the tiles of a panel that a guard has flagged. There are usually none, so few blocks are started.
    ///
    /// # Safety
    /// The product's operands and the guard's words are live, and each tile lies within one word of each input.
    pub unsafe fn run_flagged(&self, gpu: &Gpu, product: &Product, guard: Guard) -> Result {
        let schedule =
            Schedule::new(product, self.kernel.tile, Slicing::NONE, 0, Guard { takes: Guard::FLAGGED, ..guard });
        // An odd number of blocks spreads the tiles of one flagged row over all of them.
        let blocks = schedule.units.min((Machine::multiprocessors(gpu) * self.kernel.resident() - 1) | 1);
        // SAFETY: the caller's terms.
        unsafe { gpu.launch(&self.kernel, [blocks, 1, 1], &(*product, schedule)) }
    }
}
