//! The product on Hopper's warp-wide matrix instructions, from inputs of any alignment where they lie. It needs no pass
//! to pack them, and its tiles are as narrow as 8 columns, so it suits skinny and middling products.
//!
//! A warp multiplies and sums f32 in f64. The matrix cores do that as fast as the other units do f32, and every value fits.

mod cost;
mod kernel;
mod stage;
mod variant;

use super::gather::Gather;
use super::panels::{Method, Panel, has_lines, inputs};
use super::product::{Product, Structure, Types};
use super::schedule::{Schedule, Slicing, Tile, triangle_tiles};
use crate::threads::MAX_CLUSTER;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Precision, Result, ScalarType};
use anyblas_kernel::Gpu;
use cost::Costs;
pub use variant::Lines;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Lines,
    /// The blocks that share each term's depth. Those of a tile are one cluster, or if there is one term may be more,
    /// whose sums a second launch adds up.
    pub slices: u32,
    time: f64,
}

impl Plan {
    /// A plan for each variant of the kernel, if both inputs have contiguous lines.
    pub fn candidates(job: &Matmul, multiprocessors: u32) -> impl Iterator<Item = Self> {
        let forbidden = job.a.scalar.part() == ScalarType::F32 && job.precision == Precision::Native;
        let takes = inputs(job).iter().all(has_lines) && !forbidden;
        let kernels = Lines::variants(Types::of(job), inputs(job).map(|input| input.layout.column_stride == 1));
        kernels.filter(move |kernel| takes && kernel.symmetrize == job.symmetrize).map(move |kernel| {
            let (slices, time) = Costs::new(job, kernel, multiprocessors).best();
            Self { kernel, slices, time }
        })
    }

    fn slicing(&self, panel: &Panel) -> Slicing {
        Slicing { tiles: tiles(self.kernel, panel).0 as u32, slices: self.slices }
    }
}

/// The tiles that get blocks, and how many of each member do if they are only a triangle's.
fn tiles(kernel: Lines, panel: &Panel) -> (u64, Option<u32>) {
    let tile = kernel.tile();
    let triangle = triangle_tiles(panel, tile).filter(|_| kernel.types.structure == Structure::Output);
    (triangle.map_or(panel.tiles(tile), |each| u64::from(each) * panel.members.len() as u64), triangle)
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "lines"
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn tile(&self) -> Tile {
        self.kernel.tile()
    }

    fn workspace_bytes(&self, _: &Matmul, panel: &Panel) -> u64 {
        if self.slices > MAX_CLUSTER { self.slicing(panel).bytes(self.tile(), self.kernel.types) } else { 0 }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result {
        let product = Product::new(job, panel)?;
        let (tile, types) = (self.kernel.tile(), self.kernel.types);
        let slicing = if self.slices > 1 { self.slicing(panel) } else { Slicing::NONE };
        let mut schedule = Schedule::new(&product, tile, slicing, workspace);
        if let Some(each) = tiles(self.kernel, panel).1 {
            schedule = schedule.triangular(each, product.count);
        }
        // SAFETY: the kernels touch only what the operands store, and the workspace.
        unsafe {
            if self.slices <= MAX_CLUSTER {
                return gpu.launch(
                    &self.kernel,
                    [schedule.units / self.slices, self.slices * self.kernel.terms(), 1],
                    &(product, schedule),
                );
            }
            gpu.launch(&self.kernel, [schedule.units, 1, 1], &(product, schedule))?;
            Gather { tile, types }.launch(gpu, &product, &schedule)
        }
    }
}
