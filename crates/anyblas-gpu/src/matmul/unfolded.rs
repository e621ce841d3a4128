//! Writes out a small symmetric or Hermitian input in full, so that the kernels for general matrices can take the product.

use super::Machine;
use super::panels::{Limits, Method, Panel};
use super::schedule::Tile;
use crate::convert::convert;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Address, Batch, Fill, Layout, Matrix, Result};
use anyblas_kernel::Gpu;

/// The most bytes of the copy. They fit in the workspace beside the planes and the slices.
const MAX_BYTES: u64 = 32 << 20;
/// The copy's lines start at multiples of this many elements, and what follows it at a multiple of this many bytes.
const ALIGNMENT: (usize, u64) = (8, 1024);

#[derive(Debug)]
pub struct Plan {
    /// The method for the job on the copy.
    general: Box<dyn Method>,
    bytes: u64,
}

/// The mirrored input of a job that has one.
fn mirrored(job: &mut Matmul) -> Option<&mut Matrix> {
    [&mut job.a, &mut job.b].into_iter().find(|input| !input.layout.is_general() && input.layout.fill != Fill::Zero)
}

/// A job on a copy of its mirrored input at `address`, that input, and the copy.
fn unfold(job: &Matmul, address: Address) -> Option<(Matmul, Matrix, Matrix)> {
    let mut general = *job;
    let input = mirrored(&mut general)?;
    let (side, pitch) = (input.layout.rows, input.layout.rows.next_multiple_of(ALIGNMENT.0));
    let batch = Batch::Stride(if input.batch == Batch::Stride(0) { 0 } else { (side * pitch) as isize });
    let copy = Matrix { batch, ..Matrix::new(address, input.scalar, Layout::strided(side, side, pitch as isize, 1)) };
    let input = std::mem::replace(input, copy);
    Some((general, input, copy))
}

impl Plan {
    /// The plan for a job with a small mirrored input, if `quickest` has a method for the general job.
    pub fn new(job: &Matmul, quickest: impl FnOnce(&Matmul) -> Option<Box<dyn Method>>) -> Option<Self> {
        let (general, _, copy) = unfold(job, 0)?;
        let sizes = [Panel::whole(job).members_of(&copy), copy.layout.rows, copy.layout.row_stride as usize];
        let bytes = sizes.into_iter().fold(copy.scalar.size() as u64, |bytes, len| bytes.saturating_mul(len as u64));
        let general = (bytes <= MAX_BYTES).then(|| quickest(&general))??;
        Some(Self { general, bytes: bytes.next_multiple_of(ALIGNMENT.1) })
    }
}

fn general(job: &Matmul) -> Matmul {
    unfold(job, 0).map_or(*job, |unfolded| unfolded.0)
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "unfolded"
    }

    fn time(&self) -> f64 {
        self.general.time() + 2.0 * Machine::LAUNCH + 1.5 * self.bytes as f64 / Machine::MEMORY_BANDWIDTH
    }

    fn tile(&self) -> Tile {
        self.general.tile()
    }

    fn limits(&self) -> Limits {
        self.general.limits()
    }

    fn packed_bytes(&self, job: &Matmul, panel: &Panel) -> [u64; 2] {
        self.general.packed_bytes(&general(job), panel)
    }

    fn workspace_bytes(&self, job: &Matmul, panel: &Panel) -> u64 {
        self.bytes + self.general.workspace_bytes(&general(job), panel)
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: Address) -> Result {
        let (general, input, copy) = unfold(job, workspace).expect("the method is the job's");
        // SAFETY: the copy is at the start of the workspace, and the general method has the rest.
        unsafe {
            convert(gpu, &input, &copy, Panel::whole(job).members_of(&copy))?;
            self.general.run_panel(gpu, &general, panel, workspace + self.bytes)
        }
    }
}
