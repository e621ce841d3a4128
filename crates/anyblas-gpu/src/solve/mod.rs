//! The `solve_vector` and `solve_block` primitives. Both reverse an upper triangle into a lower one.

mod batch;
mod block;
mod mailbox;
mod substitution;
mod system;
mod tile;
mod vector;

use crate::catalogue::Catalogue;
use crate::coefficient::Coefficient;
use crate::operand::Operand;
use crate::threads::in_batches;
use anyblas_core::primitives::{SolveBlock, SolveVector, Strategy};
use anyblas_core::{Factor, Matrix, Result, ScalarType};
use anyblas_kernel::Gpu;
use batch::SolveBatch;
use block::SolveColumns;
use vector::SolveRows;

/// A and B, with their rows in the order that makes A lower triangular.
fn lower_triangle(&SolveBlock { a, b, .. }: &SolveBlock) -> (Matrix, Matrix) {
    if a.layout.highest == 0 { (a, b) } else { (a.reverse(), b.reverse_rows()) }
}

/// # Safety
/// The terms of [`Primitives::solve_vector`](anyblas_core::primitives::Primitives::solve_vector).
pub unsafe fn solve_vector(gpu: &Gpu, &SolveVector { a, x }: &SolveVector) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe { SolveRows(a.scalar).run(gpu, &SolveBlock { alpha: Factor::ONE, a, b: x.as_column(), count: 1 }) }
}

/// The side of the diagonal blocks that a larger solve is cut into.
pub fn block_side(gpu: &Gpu, job: &SolveBlock) -> usize {
    let target = gpu.target();
    if SolveRows(job.a.scalar).suits(gpu, job) {
        return job.a.layout.rows;
    }
    SolveBatch::choose(job, target)
        .map_or_else(|| SolveColumns::new(gpu, job).side(target), |kernel| kernel.side as usize)
}

/// # Safety
/// The terms of [`Primitives::solve_block`](anyblas_core::primitives::Primitives::solve_block).
pub unsafe fn solve_block(gpu: &Gpu, job: &SolveBlock) -> Result<Strategy> {
    let (SolveBlock { alpha, count, .. }, scalar, (a, b)) = (*job, job.a.scalar, lower_triangle(job));
    if SolveRows(scalar).suits(gpu, job) {
        // SAFETY: the caller's terms.
        return unsafe { SolveRows(scalar).run(gpu, job) };
    }
    let (alpha, a, b) = (Coefficient::new(alpha, scalar), Operand::new(&a)?, Operand::new(&b)?);
    // SAFETY: the caller's terms, and `block_side` has chosen the same kernel.
    in_batches(count, b.columns as usize, |first, count| unsafe {
        let (a, b) = (a.skip(first), b.skip(first));
        match SolveBatch::choose(job, gpu.target()) {
            Some(kernel) => kernel.run(gpu, alpha, a, b, count),
            None => SolveColumns::new(gpu, job).run(gpu, alpha, a, b, count),
        }
    })
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for scalar in ScalarType::COMMON {
        catalogue.add(format!("solve_vector-{scalar}"), SolveRows(scalar));
        for kernel in SolveColumns::all(scalar.sum()) {
            catalogue.add(format!("solve_block-{}-{}x{}", kernel.scalar, kernel.teams, kernel.systems), kernel);
        }
        for kernel in SolveBatch::all(scalar.sum(), catalogue.target) {
            catalogue.add(format!("solve_batch-{}-{}", scalar.sum(), kernel.side), kernel);
        }
    }
}
