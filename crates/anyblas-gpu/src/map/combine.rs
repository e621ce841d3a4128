//! Sums and element-wise products of matrices, and the transpose of a square one in place.

use crate::coefficient::Coefficient;
use crate::cover::{Cover, RESIDENT, Tiling, share, turntable};
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::threads::{THREADS, in_batches, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::{Combine, Strategy};
use anyblas_core::{Layout, Matrix, Result};
use anyblas_kernel::prelude::*;

/// A longer column, which is a vector, is done in pieces.
const MAX_ROWS: usize = 1 << 30;

arguments! {
    pub struct Terms {
        alpha: Coefficient,
        a: Operand,
        times: Operand,
        has_times: u32,
        beta: Coefficient,
        b: Operand,
        to: Operand,
        /// Whether `b` is `to`.
        accumulates: u32,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub tiling: Tiling,
    /// Whether `a` is `to` transposed.
    pub in_place: bool,
}

fn is_transposed_in_place(&Combine { a, to, .. }: &Combine) -> bool {
    let strides = |Layout { row_stride, column_stride, .. }| [row_stride, column_stride];
    (a.address, a.batch) == (to.address, to.batch)
        && to.layout.rows == to.layout.columns
        && strides(a.layout) == strides(to.layout.transpose())
}

/// # Safety
/// The terms of the job.
pub unsafe fn combine(gpu: &Gpu, job: &Combine) -> Result<Strategy> {
    let (scalar, Layout { rows, columns, .. }) = (job.to.scalar, job.to.layout);
    let in_place = rows > 1 && is_transposed_in_place(job);
    let [alpha, beta] = [job.alpha, job.beta].map(|factor| Coefficient::new(factor, scalar));
    let (has_times, accumulates) = (job.times.is_some().into(), (job.b == job.to).into());
    let launch = |top: usize, first, count| {
        let piece = |matrix: Matrix| Operand::new(&matrix.block(top..rows.min(top + MAX_ROWS), 0..columns));
        let [a, times, b, to] =
            [job.a, job.times.unwrap_or(job.to), job.b, job.to].map(|matrix| piece(matrix).map(|it| it.skip(first)));
        let (a, times, b, to) = (a?, times?, b?, to?);
        let cover =
            if in_place { Cover::of_squares(&to, scalar)? } else { Cover::new(&to, &[a, times, b], count, scalar)? };
        let kernel = Sum { tiling: cover.tiling(scalar), in_place };
        let terms = Terms { alpha, a, times, has_times, beta, b, to, accumulates };
        // SAFETY: the kernel touches only what the operands store, and a block reads all that it will overwrite first.
        unsafe { gpu.launch(&kernel, cover.grid(gpu), &(terms, cover)) }.map(|()| cover.strategy())
    };
    (0..rows)
        .step_by(MAX_ROWS)
        .try_fold("", |_, top| in_batches(job.count, rows * columns, |first, count| launch(top, first, count)))
}

impl Kernel for Sum {
    type Arguments = (Terms, Cover);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: RESIDENT, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (terms, cover): Expand<Self::Arguments>) {
        compute_in(scope, self.tiling.scalar);
        let kernel = if self.in_place { exchange_tiles::expand } else { add_terms::expand };
        kernel(scope, &terms, &cover, self.tiling);
    }
}

/// This thread's elements of the cover's input `index`.
#[cube]
fn read(
    input: &Operand,
    cover: &Cover,
    table: &mut [Number],
    values: &mut Array<Number>,
    #[comptime] index: u32,
    #[comptime] tiling: Tiling,
) {
    let (share, form) = comptime!((share(tiling.scalar), Form::general(tiling.scalar)));
    cover.of_input(index, tiling).of(input, form).fetch(true, values, false, share);
    if cover.turns(index) {
        cover.turn(values, table, tiling);
    }
}

#[cube]
fn add_terms(terms: &Terms, cover: &Cover, #[comptime] tiling: Tiling) {
    wait_for_previous_kernel();
    let (scalar, share, form) = comptime!((tiling.scalar, share(tiling.scalar), Form::general(tiling.scalar)));
    let (alpha, beta, mut table) = (terms.alpha.read(scalar), terms.beta.read(scalar), turntable(scalar));
    let mut sums = zeros(share);
    let mut others = Array::<Number>::new(comptime!(share as usize));
    if !equals(alpha, 0i64) {
        read(&terms.a, cover, &mut table, &mut sums, 0u32, tiling);
        if terms.has_times != 0 {
            read(&terms.times, cover, &mut table, &mut others, 1u32, tiling);
            #[unroll]
            for i in 0..share {
                sums[i as usize] = multiply(sums[i as usize], others[i as usize]);
            }
        }
        #[unroll]
        for i in 0..share {
            sums[i as usize] = scale(alpha, sums[i as usize]);
        }
    } else if equals(beta, 1i64) && terms.accumulates != 0 {
        terminate!();
    }
    if !equals(beta, 0i64) {
        read(&terms.b, cover, &mut table, &mut others, 2u32, tiling);
        #[unroll]
        for i in 0..share {
            sums[i as usize] += scale(beta, others[i as usize]);
        }
    }
    cover.mine(false, false, tiling).of(&terms.to, form).put(&sums, share);
}

/// A block on or under the diagonal reads its tile and that tile's mirror image, and then writes both.
#[cube]
fn exchange_tiles(terms: &Terms, cover: &Cover, #[comptime] tiling: Tiling) {
    wait_for_previous_kernel();
    let (scalar, share, form) = comptime!((tiling.scalar, share(tiling.scalar), Form::general(tiling.scalar)));
    let (down, along) = cover.tile();
    if down < along {
        terminate!();
    }
    let (alpha, mut table) = (terms.alpha.read(scalar), turntable(scalar));
    let mut own = Array::<Number>::new(comptime!(share as usize));
    let mut image = Array::<Number>::new(comptime!(share as usize));
    cover.mine(true, false, tiling).of(&terms.a, form).fetch(!equals(alpha, 0i64), &mut own, true, share);
    cover.mine(true, true, tiling).of(&terms.a, form).fetch(!equals(alpha, 0i64), &mut image, true, share);
    #[unroll]
    for i in 0..share {
        own[i as usize] = scale(alpha, own[i as usize]);
        image[i as usize] = scale(alpha, image[i as usize]);
    }
    cover.turn(&mut own, &mut table, tiling);
    cover.turn(&mut image, &mut table, tiling);
    cover.mine(false, false, tiling).of(&terms.to, form).put(&own, share);
    if down > along {
        cover.mine(false, true, tiling).of(&terms.to, form).put(&image, share);
    }
}
