//! Products and solves with many right-hand sides.
//!
//! Only `kernels` is compiled for each instruction set. The rest drives it through a table of functions, and shares
//! the terms of [`Primitives`](anyblas_core::primitives::Primitives): operands are in memory, and outputs overlap
//! nothing.

mod cooperative;
mod independent;
mod kernels;
mod matmul;
mod pack;
mod plan;
mod product;
mod solve;
mod tiny;

pub use matmul::matmul;
pub use solve::{solve_block, solve_block_side};

use anyblas_core::{Fill, Layout};
use std::ops::Range;

/// Cuts a range into runs of `len`. The last may be shorter.
#[inline(always)]
fn runs(range: Range<usize>, len: usize) -> Runs {
    Runs { rest: range, len, backwards: false }
}

/// Unlike `step_by`, it starts without a division, which would show in a tiny call.
struct Runs {
    rest: Range<usize>,
    len: usize,
    backwards: bool,
}

impl Runs {
    /// The same runs, from the last to the first if `backwards` is set.
    #[inline(always)]
    fn backwards_if(self, backwards: bool) -> Self {
        Self { backwards, ..self }
    }
}

impl Iterator for Runs {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let Range { start, end } = self.rest;
        if start >= end {
            None
        } else if self.backwards && end - start > self.len {
            self.rest.end = end - 1 - (end - start - 1) % self.len;
            Some(self.rest.end..end)
        } else {
            self.rest.start = end.min(start + self.len);
            Some(start..self.rest.start)
        }
    }
}

/// The part of `range` that is within `bounds`.
#[inline(always)]
fn within(range: &Range<usize>, bounds: &Range<usize>) -> Range<usize> {
    let clamp = |index: usize| index.max(bounds.start).min(bounds.end);
    clamp(range.start)..clamp(range.end)
}

/// Whether every element of a linear layout is stored and has no rule of its own.
#[inline(always)]
fn is_plain(layout: &Layout) -> bool {
    let is_whole = (layout.lowest <= 1 - layout.rows as isize) & (layout.highest >= layout.columns as isize - 1);
    is_whole & (layout.fill == Fill::Zero) & !layout.unit
}

/// Whether a register can be loaded straight from a column.
#[inline(always)]
fn has_dense_columns(layout: &Layout) -> bool {
    layout.row_stride == 1 || layout.rows == 1
}
