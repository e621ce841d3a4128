//! Runs a job as its transpose, so that a kernel whose tiles have few columns can take one with few rows.

use super::panels::{Limits, Method, Methods, Panel, boxed};
use super::schedule::Tile;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Address, Result};
use anyblas_kernel::Gpu;

/// It holds a method for the transposed job.
#[derive(Debug)]
pub struct Turned<M>(pub M);

/// The methods that `plans` gives for a job, or if `turn` is set for its transpose.
pub fn turned_if<M: Method + 'static>(turn: bool, job: &Matmul, plans: impl FnOnce(&Matmul) -> Vec<M>) -> Methods {
    match turn {
        true => plans(&job.transpose()).into_iter().map(Turned).map(boxed).collect(),
        false => plans(job).into_iter().map(boxed).collect(),
    }
}

impl<M: Method> Method for Turned<M> {
    fn name(&self) -> Strategy {
        self.0.name()
    }

    fn time(&self) -> f64 {
        self.0.time()
    }

    fn tile(&self) -> Tile {
        let tile = self.0.tile();
        Tile { rows: tile.columns, columns: tile.rows, ..tile }
    }

    fn limits(&self) -> Limits {
        self.0.limits()
    }

    fn packed_bytes(&self, job: &Matmul, panel: &Panel) -> [u64; 2] {
        let [left, right] = self.0.packed_bytes(&job.transpose(), &panel.transpose());
        [right, left]
    }

    fn workspace_bytes(&self, job: &Matmul, panel: &Panel) -> u64 {
        self.0.workspace_bytes(&job.transpose(), &panel.transpose())
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: Address) -> Result {
        // SAFETY: the caller's terms, for the transposed job.
        unsafe { self.0.run_panel(gpu, &job.transpose(), &panel.transpose(), workspace) }
    }
}
