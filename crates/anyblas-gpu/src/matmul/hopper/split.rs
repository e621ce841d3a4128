//! Splits f32 tiles into planes on their way to shared memory, in place of packing and the copy engine.
//!
//! That repeats the work for each tile of C, but moves a third of the bytes, in one launch. It wins wherever an input is
//! used only a few times. A step with a value that the planes cannot carry is staged as it is, and multiplied in f32.

use super::multiply::warp_corner;
use super::pack::{is_exact, magnitudes, peel_plane};
use super::scheme::{ROW_BYTES, Scheme, swizzle};
use super::variant::{BLOCK_ROWS, BOX_ROWS, Fetch, Pipeline};
use crate::matmul::instructions::*;
use crate::matmul::product::Product;
use crate::matmul::schedule::Unit;
use crate::number::{Real, real};
use crate::operand::Operand;
use crate::threads::prefetch;
use anyblas_kernel::prelude::*;

/// The threads that split.
pub const THREADS: u32 = 256;
/// A tile is boxes of 64 lines of 64 elements. The threads take this many lines of one at a time, 4 elements each.
const LINES: u32 = THREADS / 16;
/// The depth of a step, which makes a box square.
const DEPTH: u32 = ROW_BYTES / 2;
const ROUNDS: u32 = BOX_ROWS / LINES;
const BOX_VALUES: u32 = 4 * ROUNDS;
/// The bytes from line to line of a box that is staged as it is. The padding spares the banks.
const RAW_PITCH: u32 = 4 * BOX_ROWS + 16;

fn boxes(variant: Pipeline) -> u32 {
    (BLOCK_ROWS + variant.width) / BOX_ROWS
}

/// An input as lines of contiguous elements, seen from the corner of a tile.
#[derive(CubeType)]
struct Lines {
    corner: u64,
    stride: i64,
    /// The lines, and the elements of each, from the corner to the edges.
    count: i32,
    len: i32,
}

#[cube]
impl Lines {
    fn new(input: &Operand, base: u64, row: u32, step: u32, #[comptime] transposed: bool) -> Lines {
        let depth = step * DEPTH;
        let (rows, columns) = (i32::cast_from(input.rows - row), i32::cast_from(input.columns - depth));
        let stride = select(transposed, input.column_stride, input.row_stride);
        let offset = i64::cast_from(select(transposed, depth, row)) * stride
            + 4 * i64::cast_from(select(transposed, row, depth));
        Lines {
            corner: base + u64::cast_from(offset),
            stride,
            count: select(transposed, columns, rows),
            len: select(transposed, rows, columns),
        }
    }

    fn at(&self, line: u32, along: u32) -> u64 {
        self.corner + u64::cast_from(i64::cast_from(line) * self.stride) + u64::cast_from(4 * along)
    }

    /// Starts the loads of this thread's part of a box. What is past an edge is zero.
    fn load(&self, values: &mut Array<Real>, #[comptime] first: u32, #[comptime] aligned: bool) {
        let (line, along) = (UNIT_POS % THREADS / 16, UNIT_POS % 16 * 4);
        let (lines, len) = (self.count - i32::cast_from(line), self.len - i32::cast_from(along));
        let mut address = self.at(line, along);
        #[unroll]
        for round in 0..ROUNDS {
            let (inside, at) = (comptime!((LINES * round) as i32) < lines, comptime!((first + 4 * round) as usize));
            let mut four = Four::new(real(0.0f32));
            if aligned {
                if inside & (len > 0) {
                    four = Pointer::<Four>::new(address).load();
                }
            }
            #[unroll]
            for i in 0..4usize {
                values[at + i] = four.extract(i);
                if comptime!(!aligned) {
                    if inside & (len > comptime!(i as i32)) {
                        values[at + i] = Pointer::<Real>::new(address).offset(comptime!(i as i64)).load();
                    }
                }
            }
            address += u64::cast_from(comptime!(i64::from(LINES)) * self.stride);
        }
    }

    fn prefetch(&self) {
        let (line, along) = (UNIT_POS % THREADS / 4, UNIT_POS % 4 * 16);
        if (i32::cast_from(line) < self.count) & (i32::cast_from(along) < self.len) {
            prefetch(self.at(line, along));
        }
    }
}

#[cube]
fn lines_of_box(
    product: &Product,
    unit: &Unit,
    bases: (u64, u64),
    step: u32,
    #[comptime] index: u32,
    #[comptime] variant: Pipeline,
) -> Lines {
    let row = comptime!(index * BOX_ROWS);
    if comptime!(row < BLOCK_ROWS) {
        Lines::new(&product.left, bases.0, unit.row + row, step, comptime!(variant.transposed[0]))
    } else {
        Lines::new(
            &product.right,
            bases.1,
            unit.column + comptime!(row - BLOCK_ROWS),
            step,
            comptime!(variant.transposed[1]),
        )
    }
}

/// This thread's values of one step, box by box. The next step sets out for the L2 cache behind them.
#[cube]
pub fn load_step(
    product: &Product,
    unit: &Unit,
    bases: (u64, u64),
    step: u32,
    #[comptime] variant: Pipeline,
) -> Array<Real> {
    let mut values = Array::<Real>::new(comptime!((boxes(variant) * BOX_VALUES) as usize));
    #[unroll]
    for index in 0..comptime!(boxes(variant)) {
        let aligned = comptime!(variant.fetch == Fetch::Split { aligned: true });
        lines_of_box(product, unit, bases, step, index, variant).load(
            &mut values,
            comptime!(index * BOX_VALUES),
            aligned,
        );
    }
    if step + 1 < unit.end_step {
        #[unroll]
        for index in 0..comptime!(boxes(variant)) {
            lines_of_box(product, unit, bases, step + 1, index, variant).prefetch();
        }
    }
    values
}

/// Whether any of the threads has a value that the planes cannot carry.
#[cube]
pub fn needs_f32(values: &Array<Real>, #[comptime] variant: Pipeline) -> bool {
    let mut exact = true;
    #[unroll]
    for index in 0..comptime!(boxes(variant)) {
        let (least, most) = magnitudes(values, comptime!(index * BOX_VALUES), BOX_VALUES);
        exact &= is_exact(least, most);
    }
    any_of(!exact, THREADS)
}

/// Writes the planes of a step to its stage, swizzled as the copy engine would.
#[cube]
pub fn deposit_planes(values: &mut Array<Real>, stage: u32, #[comptime] variant: Pipeline) {
    let first = swizzle(stage, UNIT_POS % THREADS / 16, UNIT_POS % 16 * 8);
    #[unroll]
    for pair in 0..comptime!(boxes(variant) * ROUNDS / 2) {
        #[unroll]
        for plane in 0..comptime!(Scheme::Exact.planes()) {
            let words = peel_plane(values, comptime!(8 * pair), comptime!(Scheme::Exact));
            #[unroll]
            for half in 0..2usize {
                let offset = comptime!(plane * variant.plane_bytes() + (2 * pair + half as u32) * LINES * ROW_BYTES);
                store_shared_words(
                    first,
                    offset,
                    words.extract(comptime!(2 * half)),
                    words.extract(comptime!(2 * half + 1)),
                );
            }
        }
    }
}

/// Writes a step to its stage as it is.
#[cube]
pub fn deposit_f32(values: &Array<Real>, stage: u32, #[comptime] variant: Pipeline) {
    let first = stage + UNIT_POS % THREADS / 16 * RAW_PITCH + UNIT_POS % 16 * 16;
    #[unroll]
    for pair in 0..comptime!(boxes(variant) * BOX_VALUES / 2) {
        let (offset, at) = comptime!((pair / 2 * LINES * RAW_PITCH + pair % 2 * 8, 2 * pair as usize));
        store_shared_words(first, offset, u32::reinterpret(values[at]), u32::reinterpret(values[at + 1]));
    }
}

/// The bytes from row to row, and from depth to depth, in a box that is staged as it is.
fn raw_steps(transposed: bool) -> (u32, u32) {
    if transposed { (4, RAW_PITCH) } else { (RAW_PITCH, 4) }
}

/// Adds the product of such a step to a warp's sums.
#[cube]
pub fn multiply_f32(sums: &mut Array<Real>, stage: u32, warp: u32, #[comptime] variant: Pipeline) {
    let (left_steps, right_steps) = comptime!((raw_steps(variant.transposed[0]), raw_steps(variant.transposed[1])));
    let (row, box_bytes) = (warp_corner(warp, variant).0 + UNIT_POS % 32 / 4, comptime!(BOX_ROWS * RAW_PITCH));
    let left = stage + row / BOX_ROWS * box_bytes + row % BOX_ROWS * comptime!(left_steps.0);
    let right = stage + comptime!(BLOCK_ROWS / BOX_ROWS * box_bytes) + UNIT_POS % 4 * comptime!(2 * right_steps.0);
    // CubeCL cannot ask for a loop to be kept, so its length is hidden from the compilers behind a 0.
    for depth in 0..DEPTH + CUBE_POS_Y {
        let (left, right) = (left + depth * comptime!(left_steps.1), right + depth * comptime!(right_steps.1));
        let (upper, lower) = (load_shared(left, 0u32, false), load_shared(left, comptime!(8 * left_steps.0), false));
        #[unroll]
        for index in 0..comptime!(variant.width / 4) {
            let (column, at) = comptime!((index / 2 * 8 + index % 2, (index / 2 * 4 + index % 2) as usize));
            let factor =
                load_shared(right, comptime!(column / BOX_ROWS * box_bytes + column % BOX_ROWS * right_steps.0), false);
            sums[at] = fma(upper, factor, sums[at]);
            sums[at + 2] = fma(lower, factor, sums[at + 2]);
        }
    }
}
