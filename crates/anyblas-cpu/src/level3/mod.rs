//! Products and solves with many right-hand sides.
//!
//! Only `kernels` is compiled for each instruction set. The rest drives it through a table of functions, and shares
//! the terms of [`Primitives`](anyblas_core::primitives::Primitives): operands are in memory, and outputs overlap
//! nothing.

mod batch;
mod cooperative;
mod cost;
mod countdown;
mod fold;
mod independent;
mod kernels;
mod matmul;
mod pack;
mod plan;
mod planner;
mod product;
mod rewrite;
mod solve;
mod sweep;
mod thin;
mod tiny;

pub use matmul::{matmul, matmul_groups};
pub use solve::{solve_block, solve_block_side};

use anyblas_core::{Fill, Layout};
use std::ops::Range;

/// The part of `range` that is within `bounds`.
#[inline(always)]
fn within(range: &Range<usize>, bounds: &Range<usize>) -> Range<usize> {
    let clamp = |index: usize| index.max(bounds.start).min(bounds.end);
    clamp(range.start)..clamp(range.end)
}

/// Whether every element of a linear layout is stored and has no rule of its own.
#[inline(always)]
fn is_plain(layout: &Layout) -> bool {
    // In this form, the test folds away for a layout that was made strided.
    let is_whole = (layout.lowest + layout.rows as isize <= 1) & (layout.highest - layout.columns as isize >= -1);
    is_whole & (layout.fill == Fill::Zero) & !layout.unit
}

/// Whether a register can be loaded straight from a column.
#[inline(always)]
fn has_dense_columns(layout: &Layout) -> bool {
    layout.row_stride == 1 || layout.rows == 1
}
