//! The product on Hopper's warp-wide matrix instructions, from inputs of any alignment where they lie. It needs no pass
//! to pack them, and its tiles are as narrow as 8 columns, so it suits skinny and middling products.
//!
//! f32 is multiplied and summed in f64. The matrix cores do that as fast as the other units do f32, and every value fits.

mod cost;
mod kernel;
mod stage;
mod variant;

use super::gather::Gather;
use super::panels::{Method, Panel, inputs};
use super::product::{Product, Types};
use super::schedule::{Schedule, Slicing, Tile};
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Matrix, Precision, Result, ScalarType};
use anyblas_kernel::Gpu;
use cost::Costs;
pub use variant::Lines;
use variant::MAX_CLUSTER;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Lines,
    /// Whether the job is transposed, to give its few rows to a narrow tile's columns.
    turned: bool,
    /// The blocks that share each tile's depth: a cluster, or more whose sums a second launch adds up.
    pub slices: u32,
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
            let job = if turned { job.transpose() } else { *job };
            let kernels = Lines::variants(Types::of(&job), inputs(&job).map(|input| input.layout.column_stride == 1));
            kernels.filter(move |kernel| !turned || kernel.tile().columns < kernel.tile().rows).map(move |kernel| {
                let (slices, time) = Costs::new(&job, kernel, turned, multiprocessors).best();
                Self { kernel, turned, slices, time }
            })
        })
    }

    fn slicing(&self, panel: &Panel) -> Slicing {
        Slicing { tiles: panel.tiles(self.tile()) as u32, slices: self.slices }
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
        if self.slices > MAX_CLUSTER { self.slicing(panel).bytes(self.tile(), self.kernel.types) } else { 0 }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result {
        let product = Product::turned_if(self.turned, job, panel)?;
        let (tile, types) = (self.kernel.tile(), self.kernel.types);
        let slicing = if self.slices > 1 { self.slicing(panel) } else { Slicing::NONE };
        let schedule = Schedule::new(&product, tile, slicing, workspace);
        // SAFETY: the kernels touch only what the operands store, and the workspace.
        unsafe {
            if self.slices <= MAX_CLUSTER {
                return gpu.launch(&self.kernel, [schedule.units / self.slices, self.slices, 1], &(product, schedule));
            }
            gpu.launch(&self.kernel, [schedule.units, 1, 1], &(product, schedule))?;
            Gather { tile, types }.launch(gpu, &product, &schedule)
        }
    }
}
