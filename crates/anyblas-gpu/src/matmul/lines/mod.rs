//! The product on Hopper's warp-wide matrix instructions, from inputs of any alignment where they lie. It needs no pass
//! to pack them, and its tiles are as narrow as 8 columns, so it suits skinny and middling products.
//!
//! A warp multiplies and sums f32 in f64. The matrix cores do that as fast as the other units do f32, and every value fits.

mod cost;
mod kernel;
mod results;
mod stage;
mod triangle;
mod variant;

use super::allows_doubles;
use super::gather::gather;
use super::panels::{Method, Panel, has_lines, inputs};
use super::product::{Product, Structure, Types};
use super::schedule::{Schedule, Slicing, Tile, triangle_tiles};
use crate::threads::MAX_CLUSTER;
use anyblas_core::Result;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_kernel::Gpu;
use cost::Costs;
use triangle::has_triangle_of_lines;
pub use variant::Lines;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Lines,
    /// The blocks that share each term's depth. Those of a tile are one cluster, unless the kernel
    /// [may gather](Lines::may_gather).
    slices: u32,
    time: f64,
}

impl Plan {
    /// A plan for each variant of the kernel, if both inputs have contiguous lines. In place, a tile must take all the
    /// depth, so that its blocks read only what they write.
    pub fn candidates(job: &Matmul, multiprocessors: u32) -> impl Iterator<Item = Self> {
        let (inputs, depth) = (inputs(job), job.shape().2);
        let triangle = inputs.iter().position(has_triangle_of_lines);
        let takes = (0..2).all(|side| triangle == Some(side) || has_lines(&inputs[side])) && allows_doubles(job);
        let along_depth = [0, 1].map(|side| triangle == Some(side) || inputs[side].layout.column_stride == 1);
        let suits = move |kernel: &Lines| {
            let Tile { rows, columns, .. } = kernel.tile();
            let is_safe = (job.c != job.a || depth <= columns as usize) && (job.c != job.b || depth <= rows as usize);
            takes && is_safe && (kernel.symmetrize, kernel.triangle) == (job.symmetrize, triangle)
        };
        Lines::variants(Types::of(job), along_depth).filter(suits).map(move |kernel| {
            let (slices, time) = Costs::new(job, kernel, multiprocessors).best();
            Self { kernel, slices, time }
        })
    }

    #[cfg(test)]
    pub fn sliced(self, slices: u32) -> Self {
        Self { slices, ..self }
    }

    fn slicing(&self, tiles: u64) -> Slicing {
        if self.slices > 1 { Slicing { tiles: tiles as u32, slices: self.slices } } else { Slicing::NONE }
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
        match self.slices {
            ..=MAX_CLUSTER => 0,
            _ => self.slicing(tiles(self.kernel, panel).0).bytes(self.tile(), self.kernel.types),
        }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result {
        let product = Product::new(job, panel)?;
        let (tile, types, (tiles, triangle)) = (self.kernel.tile(), self.kernel.types, tiles(self.kernel, panel));
        let mut schedule = Schedule::new(&product, tile, self.slicing(tiles), workspace);
        if let Some(each) = triangle {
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
            gather(gpu, tile, types, &product, &schedule)
        }
    }
}
