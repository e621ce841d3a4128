//! The steps of a product in f64 or c64, which has no warpgroup instruction: each warp loads its own fragments.
//!
//! The two warps that share a matrix core fall in step, so neither would hide the other's wait for a stage and for its
//! loads. Each therefore loads a slice of depth while it multiplies the one before, from stage to stage too.

use super::fused;
use super::multiply::warp_corner;
use super::ring::Ring;
use super::scheme::{ROW_BYTES, swizzle};
use super::variant::Pipeline;
use crate::matmul::instructions::*;
use crate::matmul::product::Product;
use crate::matmul::schedule::Unit;
use crate::number::{Real, parts, real};
use anyblas_kernel::prelude::*;

/// The groups of columns that are loaded ahead. The widest tile has no registers for more.
fn groups_ahead(variant: Pipeline) -> u32 {
    (variant.strip_width() / GROUP_COLUMNS).min(4)
}

/// Where a lane finds its elements in a stage, which is two slices deep.
#[derive(CubeType)]
struct Reader {
    /// The bytes from the stage to the warp's rows of each input.
    starts: (u32, u32),
    /// What the lane's parts of a complex right input are multiplied by.
    sign: Real,
    #[cube(comptime)]
    variant: Pipeline,
}

#[cube]
impl Reader {
    /// The lane's part that is `rows_below` its first, at one of its four depths. A tile is boxes of 128-byte lines.
    fn load(&self, stage: u32, #[comptime] side: usize, #[comptime] rows_below: u32, #[comptime] depth: u32) -> Real {
        let (transposed, input) = comptime!((self.variant.transposed[side], self.variant.types.input));
        let (size, parts, own) = (comptime!(input.size() as u32), comptime!(parts(input)), complex_parts(input));
        // Any order of depth will do if both inputs use it. From these, no two lanes meet in a bank either way round.
        let depth = ((comptime!(if parts == 1 { 0xda70u32 } else { 0x4400 }) >> (UNIT_POS % 4 * 4)) & 15) ^ depth;
        let near = comptime!(rows_below % if transposed { ROW_BYTES / size } else { 8 });
        let row = UNIT_POS % 32 / comptime!(if side == 0 { 4 } else { 4 * parts }) + near;
        let (line, along) = (select(transposed, depth, row), select(transposed, row, depth));
        let byte = along * size + 8 * select(side == 0, own.0, own.1);
        let tile = stage + select(side == 0, self.starts.0, self.starts.1);
        let part = load_shared(tile + swizzle(0u32, line, byte), comptime!((rows_below - near) * ROW_BYTES), true);
        if comptime!(side == 1 && parts == 2) { flip_sign(part, self.sign) } else { part }
    }

    fn left(&self, stage: u32, #[comptime] slice: u32, #[comptime] strip: u32) -> Four {
        let mut fragment = Four::new(real(0.0f32));
        #[unroll]
        for i in 0..4u32 {
            let (rows, depth) = comptime!((STRIP_ROWS * strip + i % 2 * 8, 2 * slice + i / 2));
            fragment.insert(comptime!(i as usize), self.load(stage, 0usize, rows, depth));
        }
        fragment
    }

    fn right(&self, stage: u32, #[comptime] slice: u32, #[comptime] group: u32) -> Two {
        let rows = comptime!(GROUP_COLUMNS * group / parts(self.variant.types.input));
        let mut fragment = Two::new(self.load(stage, 1usize, rows, comptime!(2 * slice)));
        fragment.insert(1usize, self.load(stage, 1usize, rows, comptime!(2 * slice + 1)));
        fragment
    }
}

/// The fragments of one of a stage's slices that are loaded ahead.
#[derive(CubeType)]
struct Slice {
    left: Array<Four>,
    right: Array<Two>,
    #[cube(comptime)]
    index: u32,
}

#[cube]
impl Slice {
    fn new(#[comptime] index: u32, #[comptime] variant: Pipeline) -> Slice {
        let (strips, groups) = comptime!((variant.strips() as usize, groups_ahead(variant) as usize));
        Slice { left: Array::<Four>::new(strips), right: Array::<Two>::new(groups), index }
    }

    fn load(&mut self, reader: &Reader, stage: u32) {
        #[unroll]
        for strip in 0..comptime!(reader.variant.strips()) {
            self.left[strip as usize] = reader.left(stage, comptime!(self.index), strip);
        }
        #[unroll]
        for group in 0..comptime!(groups_ahead(reader.variant)) {
            self.right[group as usize] = reader.right(stage, comptime!(self.index), group);
        }
    }

    fn multiply(&self, sums: &mut Array<Real>, reader: &Reader, stage: u32) {
        let variant = comptime!(reader.variant);
        #[unroll]
        for group in 0..comptime!(variant.strip_width() / GROUP_COLUMNS) {
            let right = if comptime!(group < groups_ahead(variant)) {
                self.right[group as usize]
            } else {
                reader.right(stage, comptime!(self.index), group)
            };
            #[unroll]
            for strip in 0..comptime!(variant.strips()) {
                let first = comptime!((strip * variant.strip_width() / 2 + 4 * group) as usize);
                let mut quad = Four::new(real(0.0f32));
                #[unroll]
                for i in 0..4usize {
                    quad.insert(i, sums[first + i]);
                }
                let left = self.left[strip as usize];
                let quad = multiply_fragments::<Real, Real>(left, right, quad, comptime!(variant.types.input));
                #[unroll]
                for i in 0..4usize {
                    sums[first + i] = quad.extract(i);
                }
            }
        }
    }
}

/// Adds a unit's steps to a warp's sums, and releases their stages.
#[cube]
pub fn multiply_steps(
    sums: &mut Array<Real>,
    product: &Product,
    unit: &Unit,
    ring: &mut Ring,
    warp: u32,
    sign: Real,
    #[comptime] variant: Pipeline,
) {
    let ((row, column), parts) = (warp_corner(warp, variant), comptime!(parts(variant.types.input)));
    let reader = Reader { starts: (row * ROW_BYTES, (variant.height + column / parts) * ROW_BYTES), sign, variant };
    let (mut first, mut second) = (Slice::new(0u32, variant), Slice::new(1u32, variant));
    if unit.first_step < unit.end_step {
        barrier_wait(ring.filled(), ring.phase);
        first.load(&reader, ring.tile());
        for step in unit.first_step..unit.end_step {
            let (stage, is_last) = (ring.tile(), step + 1 == unit.end_step);
            fused::prefetch_addend(product, unit, step, warp, variant);
            release_previous(ring, step != unit.first_step);
            ring.advance();
            let is_filled = barrier_test(ring.filled(), ring.phase);
            second.load(&reader, stage);
            first.multiply(sums, &reader, stage);
            if !(is_filled | is_last) {
                barrier_wait(ring.filled(), ring.phase);
            }
            first.load(&reader, select(is_last, stage, ring.tile()));
            second.multiply(sums, &reader, stage);
        }
        release_previous(ring, true);
    }
}

/// The barrier alone would let the next copy overwrite the stage under loads that are still queued.
#[cube]
fn release_previous(ring: &mut Ring, wanted: bool) {
    fence_copy_engine();
    ring.release_previous(wanted);
}

/// value·sign for an f64 and ±1, without the floating-point unit.
#[cube]
fn flip_sign(value: Real, sign: Real) -> Real {
    Real::reinterpret(u64::reinterpret(value) ^ (u64::reinterpret(sign) & comptime!(1u64 << 63)))
}
