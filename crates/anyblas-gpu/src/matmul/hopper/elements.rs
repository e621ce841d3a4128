//! Copies tiles of f64 to shared memory an element at a time, laid out as the copy engine would. That engine reads
//! only lines that start on 16 bytes, so an odd stride would otherwise cost a pass to pack the input.

use super::ring::Ring;
use super::scheme::{ROW_BYTES, swizzle};
use super::variant::Pipeline;
use crate::matmul::instructions::{barrier_arrive_after_copies, barrier_wait, copy_piece};
use crate::matmul::schedule::Unit;
use crate::operand::{Form, Operand};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// The threads that copy.
pub const THREADS: u32 = 128;
const SIZE: u32 = 8;
/// The elements of a line of a stage, and the lines that the threads take at a time.
const LEN: u32 = ROW_BYTES / SIZE;
const LINES: u32 = THREADS / LEN;

/// One thread's part of an input's tile, step after step.
#[derive(CubeType)]
struct Copier {
    /// Its first element of the next step.
    first: u64,
    /// The bytes to the line that it takes next.
    stride: u64,
    /// The rows and the depth from that element to the input's edges.
    rows: i32,
    depth: i32,
    #[cube(comptime)]
    transposed: bool,
}

#[cube]
impl Copier {
    fn new(input: &Operand, unit: &Unit, row: u32, #[comptime] transposed: bool) -> Copier {
        let (line, along) = (UNIT_POS % THREADS / LEN, UNIT_POS % LEN);
        let row = row + select(transposed, along, line);
        let depth = unit.first_step * LEN + select(transposed, line, along);
        let stride = select(transposed, input.column_stride, input.row_stride);
        Copier {
            first: input.at(input.member(unit.member), row, depth, comptime!(Form::general(ScalarType::F64))),
            stride: u64::cast_from(stride * comptime!(i64::from(LINES))),
            rows: i32::cast_from(input.rows) - i32::cast_from(row),
            depth: i32::cast_from(input.columns) - i32::cast_from(depth),
            transposed,
        }
    }

    /// Starts the copies of the next step. What is past the depth becomes zero. Rows past the edge may hold anything,
    /// since their sums are not stored.
    fn copy_step(&mut self, to: u32, #[comptime] rows: u32) {
        let mut from = self.first;
        #[unroll]
        for round in 0..comptime!(rows / LINES) {
            let to = to + comptime!(round * LINES * ROW_BYTES);
            if comptime!(self.transposed) {
                // A box has `LEN` rows, and a line for each depth.
                let (row, depth) = comptime!((round / 2 * LEN, round % 2 * LINES));
                let from = from + self.stride * comptime!(u64::from(round % 2)) + comptime!(u64::from(row * SIZE));
                copy_piece(comptime!(row as i32) < self.rows, to, from, comptime!(depth as i32) >= self.depth, SIZE);
            } else {
                copy_piece(comptime!((round * LINES) as i32) < self.rows, to, from, self.depth <= 0, SIZE);
                from += self.stride;
            }
        }
        self.first += select(comptime!(self.transposed), 2 * self.stride, comptime!(u64::from(ROW_BYTES)));
        self.depth -= comptime!(LEN as i32);
    }
}

/// Fills a stage for each step of a unit.
#[cube]
pub fn copy_steps(left: &Operand, right: &Operand, unit: &Unit, ring: &mut Ring, #[comptime] variant: Pipeline) {
    let mut left = Copier::new(left, unit, unit.row, comptime!(variant.transposed[0]));
    let mut right = Copier::new(right, unit, unit.column, comptime!(variant.transposed[1]));
    let place = swizzle(0u32, UNIT_POS % THREADS / LEN, UNIT_POS % LEN * SIZE);
    for _ in unit.first_step..unit.end_step {
        barrier_wait(ring.emptied(), ring.phase ^ 1);
        left.copy_step(ring.tile() + place, comptime!(variant.height));
        right.copy_step(ring.tile() + place + comptime!(variant.height * ROW_BYTES), comptime!(variant.width));
        barrier_arrive_after_copies(ring.filled());
        ring.advance();
    }
}
