//! One step of the product on warpgroup instructions, from a stage in shared memory to a warp's sums.
//!
//! A warp's sums are strips of 16 rows. In each 8 columns of a strip, lane l has columns 2·(l mod 4) and the next, of
//! rows l / 4 and l / 4 + 8.

use super::scheme::{ROW_BYTES, Scheme};
use super::turn::Turn;
use super::variant::Pipeline;
use crate::matmul::instructions::*;
use crate::number::{Real, real};
use anyblas_kernel::prelude::*;

impl Pipeline {
    /// The strips of one warp. Warpgroup products fix it at one; f64 takes a squarer patch, which needs fewer loads.
    pub fn strips(self) -> u32 {
        if self.scheme.is_double() && self.sums() > 16 { 2 } else { 1 }
    }

    /// The real columns of one strip.
    pub fn strip_width(self) -> u32 {
        2 * self.sums() / self.strips()
    }

    /// The parts of the width that take turns in the accumulator. Sums outside it leave room for 128 columns only.
    pub fn passes(self) -> u32 {
        if self.scheme.sums_outside() { self.width.div_ceil(128) } else { 1 }
    }

    /// Whether the left input's high plane is read into registers once, for both its products. Two planes would
    /// otherwise ask more of shared memory than it can deliver.
    fn holds_high_plane(self) -> bool {
        self.scheme == Scheme::Scaled { planes: 2 }
    }

    fn wgmma(self) -> Wgmma {
        let elements =
            if self.scheme.is_split() { [self.scheme.element(); 2] } else { [self.types.input, self.types.right] };
        Wgmma { elements, width: self.strip_width() / self.passes(), transposed: self.transposed }
    }
}

/// The first row and real column of a warp's sums within its block.
#[cube]
pub fn warp_corner(warp: u32, #[comptime] variant: Pipeline) -> (u32, u32) {
    let across = comptime!(variant.width / variant.strip_width());
    let abreast = comptime!(variant.is_abreast());
    let (row, column) = (select(abreast, warp % 4, warp / across), select(abreast, warp / 4, warp % across));
    (row * comptime!(16 * variant.strips()), column * comptime!(variant.strip_width()))
}

/// The accumulator register where the product of two planes starts. Scaled low planes have sums of their own.
fn accumulator_of(variant: Pipeline, (left, right): (u32, u32)) -> u32 {
    if variant.scheme.is_scaled() && left + right > 0 { variant.width / 2 } else { 0 }
}

/// Starts the products of one pass of a stage. They leave the result in the accumulator, for [`collect`].
#[cube]
pub fn multiply_planes(stage: u32, warp: u32, turn: &Turn, #[comptime] pass: u32, #[comptime] variant: Pipeline) {
    let shape = comptime!(variant.wgmma());
    // A descriptor holds bits 4 to 17 of an address.
    let start = (stage & 0x3ffff) >> 4;
    let (down, across) = comptime!(if variant.is_abreast() { (0, shape.width) } else { (64, 0) });
    let left = start + warp / 4 * comptime!(down * ROW_BYTES / 16);
    let right = start
        + warp / 4 * comptime!(across * ROW_BYTES / 16)
        + comptime!((variant.height + pass * shape.width) * ROW_BYTES / 16);
    if comptime!(variant.holds_high_plane()) {
        let lane = UNIT_POS % 32;
        #[unroll]
        for slice in 0..4u32 {
            let piece = (2 * slice + lane / 16) ^ (lane % 8);
            load_fragment(stage + (16 * warp + lane % 16) * ROW_BYTES + 16 * piece, slice);
        }
    }
    if comptime!(variant.scheme.is_scaled()) {
        turn.wait();
    }
    begin_products();
    #[unroll]
    for index in 0..comptime!(variant.scheme.pairs().len()) {
        let pair = comptime!(variant.scheme.pairs()[index]);
        let first = comptime!(accumulator_of(variant, pair));
        let opens = comptime!(index == 0 || first != accumulator_of(variant, variant.scheme.pairs()[index - 1]));
        #[unroll]
        for slice in 0..4u32 {
            let left = left + comptime!((pair.0 * variant.plane_bytes() + slice * shape.slice_bytes()[0]) / 16);
            let right = right + comptime!((pair.1 * variant.plane_bytes() + slice * shape.slice_bytes()[1]) / 16);
            let keep = comptime!(!variant.scheme.sums_outside() || !opens || slice > 0);
            // The other warpgroup wakes while the last two products run.
            if comptime!(variant.scheme.is_scaled() && pair == (0, 0) && slice == 2) {
                turn.pass();
            }
            if comptime!(pair.0 == 0 && variant.holds_high_plane()) {
                multiply_held(slice, right, keep, first, shape);
            } else {
                multiply(left, right, keep, first, shape);
            }
        }
    }
    end_products();
}

/// Moves the accumulator into `sums`, adding if the scheme sums outside it.
#[cube]
pub fn collect(sums: &mut Array<Real>, scale: Real, #[comptime] pass: u32, #[comptime] variant: Pipeline) {
    let registers = comptime!(variant.wgmma().width / 2);
    #[unroll]
    for i in 0..registers {
        let at = comptime!((pass * registers + i) as usize);
        let mut sum = accumulator(i);
        if comptime!(variant.scheme == Scheme::Scaled { planes: 2 }) {
            sum = fma(accumulator(comptime!(registers + i)), real(comptime!(Scheme::LOW_PLANE_GAIN.recip())), sum);
        }
        if comptime!(variant.scheme.is_scaled()) {
            sum = fma(sum, scale, sums[at]);
        } else if comptime!(variant.scheme.sums_outside()) {
            sum += sums[at];
        }
        sums[at] = sum;
    }
}
