//! Copies small inputs into a form in which one product of general matrices does the whole job.

use super::panels::{Limits, Method, Panel};
use super::schedule::Tile;
use super::{Machine, has_two_alphas, suits_matrix_cores};
use crate::convert::convert;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Address, Batch, Fill, Layout, Matrix, Result};
use anyblas_kernel::Gpu;

/// The most bytes of the copy. They fit in the workspace beside the planes and the slices.
const MAX_BYTES: u64 = 32 << 20;
/// The copy's lines start at multiples of this many elements, and what follows it at a multiple of this many bytes.
const ALIGNMENT: (usize, u64) = (8, 1024);

fn is_mirrored(input: &Matrix) -> bool {
    !input.layout.is_general() && input.layout.fill != Fill::Zero
}

fn first_part(job: &Matmul) -> Matrix {
    if is_mirrored(&job.b) { job.b } else { job.a }
}

/// The matrices that stand side by side in the copy. A mirrored input is written out in full. ABᵀ + BAᵀ is [A B][B A]ᵀ,
/// which passes over C once, and whose factors are both windows onto [A B A].
fn parts(job: &Matmul) -> impl ExactSizeIterator<Item = Matrix> {
    let first = first_part(job);
    [first, job.mirror_image().a, first].into_iter().take(if job.symmetrize { 3 } else { 1 })
}

/// The general matrix at `address` that has room for the parts.
fn copy_at(job: &Matmul, address: Address) -> Matrix {
    let Layout { rows, columns, .. } = first_part(job).layout;
    let (pitch, columns) = (rows.next_multiple_of(ALIGNMENT.0), parts(job).len() * columns);
    let is_shared = parts(job).all(|part| part.batch == Batch::Stride(0));
    let batch = Batch::Stride(if is_shared { 0 } else { (pitch * columns) as isize });
    Matrix { batch, ..Matrix::new(address, job.a.scalar, Layout::strided(rows, columns, 1, pitch as isize)) }
}

/// The job on a copy at `address`.
fn on_copy(job: &Matmul, address: Address) -> Matmul {
    let (copy, (rows, _, depth)) = (copy_at(job, address), job.shape());
    if !job.symmetrize {
        return if is_mirrored(&job.b) { Matmul { b: copy, ..*job } } else { Matmul { a: copy, ..*job } };
    }
    let [a, b] = [0, depth].map(|first| copy.block(0..rows, first..first + 2 * depth));
    let b = if job.c.layout.fill == Fill::ConjugateMirror { b.conj() } else { b };
    Matmul { a, b: b.transpose(), symmetrize: false, ..*job }
}

#[derive(Debug)]
pub struct Plan {
    /// The method for the job on the copy.
    general: Box<dyn Method>,
    parts: usize,
    bytes: u64,
}

impl Plan {
    /// The plan for a job with a mirrored input, or with a mirror image that has the same α, if the copy is small and
    /// `quickest` has a method for the job on it. Twice the depth must not let matrix cores take too short a sum.
    pub fn new(job: &Matmul, quickest: impl FnOnce(&Matmul) -> Option<Box<dyn Method>>) -> Option<Self> {
        let suits = match job.symmetrize {
            true => !has_two_alphas(job) && suits_matrix_cores(job),
            false => is_mirrored(&job.a) || is_mirrored(&job.b),
        };
        let (copy, rewritten) = suits.then(|| (copy_at(job, 0), on_copy(job, 0)))?;
        let sizes = [Panel::whole(job).members_of(&copy), copy.layout.columns, copy.layout.column_stride as usize];
        let bytes = sizes.into_iter().fold(job.a.scalar.size() as u64, |bytes, len| bytes.saturating_mul(len as u64));
        let general = (1..=MAX_BYTES).contains(&bytes).then(|| quickest(&rewritten))??;
        let is_whole = rewritten.shape().2 <= general.limits().depth;
        is_whole.then(|| Self { general, parts: parts(job).len(), bytes: bytes.next_multiple_of(ALIGNMENT.1) })
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        if self.parts == 1 { "unfolded" } else { "joined" }
    }

    fn time(&self) -> f64 {
        let copying = 1.5 * self.bytes as f64 / Machine::MEMORY_BANDWIDTH;
        self.general.time() + (1 + self.parts) as f64 * Machine::LAUNCH + copying
    }

    fn tile(&self) -> Tile {
        self.general.tile()
    }

    fn limits(&self) -> Limits {
        self.general.limits()
    }

    fn packed_bytes(&self, job: &Matmul, panel: &Panel) -> [u64; 2] {
        self.general.packed_bytes(&on_copy(job, 0), &deepened(job, panel))
    }

    fn workspace_bytes(&self, job: &Matmul, panel: &Panel) -> u64 {
        self.bytes + self.general.workspace_bytes(&on_copy(job, 0), &deepened(job, panel))
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: Address) -> Result {
        let copy = copy_at(job, workspace);
        // SAFETY: the copy is at the start of the workspace, and the general method has the rest.
        unsafe {
            for (index, part) in parts(job).enumerate() {
                let Layout { rows, columns, .. } = part.layout;
                let to = copy.block(0..rows, index * columns..(index + 1) * columns);
                convert(gpu, &part, &to, Panel::whole(job).members_of(&copy))?;
            }
            self.general.run_panel(gpu, &on_copy(job, workspace), &deepened(job, panel), workspace + self.bytes)
        }
    }
}

/// The same share of the job on the copy.
fn deepened(job: &Matmul, panel: &Panel) -> Panel {
    let terms = 1 + usize::from(job.symmetrize);
    Panel { depth: terms * panel.depth.start..terms * panel.depth.end, ..panel.clone() }
}
