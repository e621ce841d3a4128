//! im2col and col2im. Both gather, so each element of the output has one writer.

use crate::number::*;
use crate::operand::{Form, Operand};
use crate::patches::Patching;
use crate::spread::{Spread, goes_by_rows};
use crate::threads::{THREADS, block_index, grid, in_batches, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::Strategy;
use anyblas_core::{Matrix, Result, ScalarType, Window};
use anyblas_kernel::prelude::*;

/// The elements of the output that a thread has, and so the loads that it has in flight.
const SHARE: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slide {
    pub scalar: ScalarType,
    /// Whether it goes from patches to images.
    pub folds: bool,
}

impl Slide {
    /// # Safety
    /// The terms of the map.
    pub unsafe fn run(self, gpu: &Gpu, window: &Window, from: &Matrix, to: &Matrix, count: usize) -> Result<Strategy> {
        let (patching, from, to) = (Patching::new(window), Operand::new(from)?, Operand::new(to)?);
        in_batches(count, to.rows as usize * to.columns as usize, |first, count| {
            let spread = Spread::new([to.rows, to.columns, count], goes_by_rows(&to), SHARE)?;
            let grid = grid(gpu, spread.threads.len.div_ceil(THREADS), 1);
            // SAFETY: the kernel touches only what the operands store.
            unsafe { gpu.launch(&self, grid, &(patching, from.skip(first), to.skip(first), spread)) }?;
            Ok("gathered")
        })
    }
}

impl Kernel for Slide {
    type Arguments = (Patching, Operand, Operand, Spread);

    fn block(&self, target: &Target) -> Block {
        overlapping(THREADS, target)
    }

    fn define(&self, scope: &Scope, (patching, from, to, spread): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        let kernel = if self.folds { fold::expand } else { unfold::expand };
        kernel(scope, &patching, &from, &to, &spread, Form::general(self.scalar));
    }
}

#[cube]
fn unfold(patching: &Patching, images: &Operand, patches: &Operand, spread: &Spread, #[comptime] form: Form) {
    wait_for_previous_kernel();
    let mine = spread.share(block_index() * THREADS + UNIT_POS);
    let mut values = Array::<Number>::new(comptime!(SHARE as usize));
    #[unroll]
    for i in 0..SHARE {
        let (tap, position, member) = mine.place(i);
        let (channel, spot) = patching.tap(tap);
        let (pixel, inside) = patching.pixel(&spot, &patching.position(position));
        values[i as usize] = images.read(images.member(member), channel, select(inside, pixel, images.columns), form);
    }
    mine.of(patches, form).put(&values, SHARE);
}

#[cube]
fn fold(patching: &Patching, patches: &Operand, images: &Operand, spread: &Spread, #[comptime] form: Form) {
    wait_for_previous_kernel();
    let (mine, lines, columns) = (spread.share(block_index() * THREADS + UNIT_POS), &patching.lines, &patching.columns);
    let pixels = mine.of(images, form);
    let mut sums = Array::<Number>::new(comptime!(SHARE as usize));
    pixels.fetch(true, &mut sums, false, SHARE);
    for tap_line in 0..lines.kernel.value {
        for tap_column in 0..columns.kernel.value {
            #[unroll]
            for i in 0..SHARE {
                let (channel, pixel, member) = mine.place(i);
                let (line, column) = columns.image.split(pixel);
                let (down, on_line) = lines.position_of(line, tap_line);
                let (along, on_column) = columns.position_of(column, tap_column);
                let tap = (channel * lines.kernel.value + tap_line) * columns.kernel.value + tap_column;
                let met = pixels.has(i) & on_line & on_column;
                let position = select(met, down * columns.output.value + along, patches.columns);
                sums[i as usize] += patches.read(patches.member(member), tap, position, form);
            }
        }
    }
    pixels.put(&sums, SHARE);
}
