//! One step of the product, from a stage in shared memory to a warp's sums.
//!
//! A warp's sums are strips of 16 rows. In each 8 columns of a strip, lane l has columns 2·(l mod 4) and the next, of
//! rows l / 4 and l / 4 + 8.

use super::scheme::{ROW_BYTES, Scheme};
use super::turn::Turn;
use super::variant::Pipeline;
use crate::matmul::instructions::*;
use crate::number::{Real, parts, real};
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
        Wgmma { elements, width: self.width / self.passes(), transposed: self.transposed }
    }
}

/// The first row and real column of a warp's sums within its block.
#[cube]
pub fn warp_corner(warp: u32, #[comptime] variant: Pipeline) -> (u32, u32) {
    let across = comptime!(variant.width / variant.strip_width());
    (warp / across * comptime!(16 * variant.strips()), warp % across * comptime!(variant.strip_width()))
}

/// Multiplies one pass of a stage. f64 adds to `sums`. The others leave the result in the accumulator, for [`collect`].
#[cube]
pub fn multiply_step(
    sums: &mut Array<Real>,
    stage: u32,
    warp: u32,
    turn: &Turn,
    sign: Real,
    #[comptime] pass: u32,
    #[comptime] variant: Pipeline,
) {
    if comptime!(variant.scheme.is_double()) {
        multiply_doubles_step(sums, stage, warp, sign, variant);
    } else {
        multiply_planes(stage, warp, turn, pass, variant);
    }
}

/// The accumulator register where the product of two planes starts. Scaled low planes have sums of their own.
fn accumulator_of(variant: Pipeline, (left, right): (u32, u32)) -> u32 {
    if variant.scheme.is_scaled() && left + right > 0 { variant.width / 2 } else { 0 }
}

#[cube]
fn multiply_planes(stage: u32, warp: u32, turn: &Turn, #[comptime] pass: u32, #[comptime] variant: Pipeline) {
    let shape = comptime!(variant.wgmma());
    // A descriptor holds bits 4 to 17 of an address.
    let start = (stage & 0x3ffff) >> 4;
    let left = start + warp / 4 * comptime!(64 * ROW_BYTES / 16);
    let right = start + comptime!((variant.height + pass * shape.width) * ROW_BYTES / 16);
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
    finish_products();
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

/// The part at byte `part` of the element at one row and depth of a tile, which is boxes of 128-byte lines. The swizzle
/// permutes each line's 16-byte chunks by the line's number.
#[cube]
fn load_double(
    tile: u32,
    place: (u32, u32),
    #[comptime] rows_below: u32,
    depth: u32,
    #[comptime] side: usize,
    #[comptime] variant: Pipeline,
) -> Real {
    let (transposed, size) = comptime!((variant.transposed[side], variant.types.input.size() as u32));
    let (row, part) = place;
    let near = comptime!(rows_below % if transposed { ROW_BYTES / size } else { 8 });
    let (line, along) = (select(transposed, depth, row + near), select(transposed, row + near, depth));
    let byte = (along * size + 8 * part) ^ (line % 8 * 16);
    load_shared(tile + (line * ROW_BYTES + byte), comptime!((rows_below - near) * ROW_BYTES), true)
}

#[cube]
fn multiply_doubles_step(sums: &mut Array<Real>, stage: u32, warp: u32, sign: Real, #[comptime] variant: Pipeline) {
    let ((row, column), input) = (warp_corner(warp, variant), comptime!(variant.types.input));
    let (parts, own) = (comptime!(parts(input)), complex_parts(input));
    let (left, right) = (stage + row * ROW_BYTES, stage + (variant.height + column / parts) * ROW_BYTES);
    let (left_place, right_place) = ((UNIT_POS % 32 / 4, own.0), (UNIT_POS % 32 / 4 / parts, own.1));
    // Any order of depth will do if both inputs use it. From these, no two lanes meet in a bank either way round.
    let lane_depth = (comptime!(if parts == 1 { 0xda70u32 } else { 0x4400 }) >> (UNIT_POS % 4 * 4)) & 15;
    #[unroll]
    for slice in 0..2u32 {
        let mut a = Array::<Four>::new(comptime!(variant.strips() as usize));
        #[unroll]
        for strip in 0..comptime!(variant.strips()) {
            let mut fragment = Four::new(real(0.0f32));
            #[unroll]
            for i in 0..4u32 {
                let (rows, depth) = (comptime!(16 * strip + i % 2 * 8), lane_depth ^ comptime!(slice * 2 + i / 2));
                fragment.insert(comptime!(i as usize), load_double(left, left_place, rows, depth, 0usize, variant));
            }
            a[strip as usize] = fragment;
        }
        #[unroll]
        for group in 0..comptime!(variant.strip_width() / 8) {
            let mut b = Two::new(real(0.0f32));
            #[unroll]
            for i in 0..2u32 {
                let (rows, depth) = (comptime!(8 * group / parts), lane_depth ^ comptime!(slice * 2 + i));
                let part = load_double(right, right_place, rows, depth, 1usize, variant);
                b.insert(comptime!(i as usize), if comptime!(parts == 2) { flip_sign(part, sign) } else { part });
            }
            #[unroll]
            for strip in 0..comptime!(variant.strips()) {
                let first = comptime!((strip * variant.strip_width() / 2 + 4 * group) as usize);
                let mut c = Four::new(real(0.0f32));
                #[unroll]
                for i in 0..4usize {
                    c.insert(i, sums[first + i]);
                }
                let c = multiply_fragments::<Real, Real>(a[strip as usize], b, c, input);
                #[unroll]
                for i in 0..4usize {
                    sums[first + i] = c.extract(i);
                }
            }
        }
    }
}

/// value·sign for an f64 and ±1, without the floating-point unit.
#[cube]
fn flip_sign(value: Real, sign: Real) -> Real {
    Real::reinterpret(u64::reinterpret(value) ^ (u64::reinterpret(sign) & comptime!(1u64 << 63)))
}
