//! The product on Hopper's warp-wide matrix instructions, from inputs of any alignment where they lie. It needs no pass
//! to pack them, and its tiles are as narrow as 8 columns, so it suits skinny and middling products.
//!
//! f32 is multiplied and summed in f64. The matrix cores do that as fast as the other units do f32, and every value fits.

mod kernel;
mod stage;
mod variant;

use super::gather::Gather;
use super::panels::{Method, Panel, inputs};
use super::product::{Product, Types};
use super::schedule::{Schedule, Slicing, Tile};
use super::{Machine, bounded_by_memory, work_share};
use crate::number::{bytes, parts};
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Matrix, Precision, Result, ScalarType};
use anyblas_kernel::Gpu;
pub use variant::Lines;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Lines,
    /// Whether the job is transposed, to give its few rows to a narrow tile's columns.
    turned: bool,
    /// The blocks that share each tile. With 1, the last tiles may be cut into slices instead.
    cluster: u32,
    multiprocessors: u32,
    time: f64,
}

impl Plan {
    /// A plan for each variant of the kernel, if both inputs have contiguous lines.
    pub fn candidates(job: &Matmul, multiprocessors: u32) -> impl Iterator<Item = Self> {
        let has_lines = |input: &Matrix| input.layout.column_stride == 1 || input.layout.row_stride == 1;
        let forbidden = job.a.scalar.part() == ScalarType::F32 && job.precision == Precision::Native;
        let takes = inputs(job).iter().all(has_lines) && !forbidden;
        let (rows, columns, _) = job.shape();
        [false, true].into_iter().filter(move |&turned| takes && (!turned || rows < columns)).flat_map(move |turned| {
            let mut along_depth = inputs(job).map(|input| input.layout.column_stride == 1);
            along_depth.rotate_left(turned.into());
            let plan = move |(kernel, cluster)| Self { kernel, cluster, turned, multiprocessors, time: 0.0 };
            let whole = Panel::whole(job);
            itertools::iproduct!(Lines::variants(Types::of(job), along_depth), [1, 2, 3, 4, 6, 8])
                .map(plan)
                .filter(move |plan| plan.suits(&whole))
                .map(|plan| Self {
                    time: Machine::LAUNCH + bounded_by_memory(job, plan.slicing(&Panel::whole(job)).1),
                    ..plan
                })
        })
    }

    /// Only a narrow tile gains from turning, and only a product of less than a wave from clusters.
    fn suits(&self, whole: &Panel) -> bool {
        let (cluster, tile) = (self.cluster, self.tile());
        let blocks = u64::from(self.kernel.resident() * self.multiprocessors);
        (!self.turned || tile.rows < tile.columns)
            && (cluster == 1 || whole.steps(tile) >= cluster && whole.tiles(tile) * u64::from(cluster) <= blocks)
    }

    /// The slicing of a panel, and the time of its product.
    fn slicing(&self, panel: &Panel) -> (Slicing, f64) {
        let (kernel, tile, input) = (self.kernel, self.tile(), self.kernel.types.input);
        let rate = if input.is_half() { Machine::HALF_RATE / 2.0 } else { Machine::PLAIN_RATE };
        let multiplying = f64::from(tile.rows * tile.columns * tile.depth * parts(input).pow(2)) / rate;
        let fetching = f64::from((tile.rows + tile.columns) * tile.depth * bytes(input)) / Machine::CACHE_BANDWIDTH;
        let (tiles, steps, resident) = (panel.tiles(tile), panel.steps(tile), kernel.resident());
        let crowd = (tiles * u64::from(steps)).div_ceil(self.multiprocessors.into()).min(resident.into()) as f64;
        let step_time = crowd * multiplying.max(fetching) * work_share(kernel.types);
        if self.cluster > 1 {
            let crowd2 = (tiles * u64::from(self.cluster)).div_ceil(self.multiprocessors.into()) as f64;
            let time =
                f64::from(steps.div_ceil(self.cluster)) * step_time / crowd * crowd2 + Slicing::UNIT_TIME + 500.0;
            return (Slicing { tiles: tiles as u32, slices: self.cluster }, time);
        }
        if tiles < u64::from(resident * self.multiprocessors) {
            let alone = f64::from(steps) * step_time / crowd * tiles.div_ceil(self.multiprocessors.into()) as f64
                + Slicing::UNIT_TIME;
            let best = Slicing::best(
                tiles,
                steps,
                resident * self.multiprocessors,
                [f64::from(steps) * step_time, Slicing::UNIT_TIME],
                tile.sum_bytes(kernel.types),
            );
            return if alone < best.1 + 1000.0 { (Slicing::NONE, alone) } else { (best.0, best.1 + 1000.0) };
        }
        let times = [f64::from(steps) * step_time, Slicing::UNIT_TIME];
        Slicing::best(tiles, steps, resident * self.multiprocessors, times, tile.sum_bytes(kernel.types))
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "lines"
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn tile(&self) -> Tile {
        if self.turned { self.kernel.tile().transpose() } else { self.kernel.tile() }
    }

    fn workspace_bytes(&self, _: &Matmul, panel: &Panel) -> u64 {
        if self.cluster > 1 { 0 } else { self.slicing(panel).0.bytes(self.tile(), self.kernel.types) }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result {
        let product = Product::turned_if(self.turned, job, panel)?;
        let (tile, types) = (self.kernel.tile(), self.kernel.types);
        let schedule = Schedule::new(&product, tile, self.slicing(panel).0, workspace);
        // SAFETY: the kernels touch only what the operands store, and the workspace.
        unsafe {
            gpu.launch(&self.kernel, [schedule.units / self.cluster, self.cluster, 1], &(product, schedule))?;
            if self.cluster > 1 { Ok(()) } else { Gather { tile, types }.launch(gpu, &product, &schedule) }
        }
    }
}
