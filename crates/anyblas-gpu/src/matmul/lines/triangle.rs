//! Reads an input that is stored as a triangle where it lies.
//!
//! On one side of a tile's part of the diagonal its lines are the stored ones. On the other side they are absent, or
//! are those of the mirror image, which run the other way. So the kernel makes a pass over the depth for each direction
//! of lines, and only the steps that cross the diagonal go an element at a time.

use super::stage::{Stager, Staging};
use super::variant::THREADS;
use crate::matmul::instructions::write_shared;
use crate::matmul::schedule::Unit;
use crate::number::*;
use crate::operand::{Form, Operand};
use anyblas_core::Matrix;
use anyblas_kernel::prelude::*;

/// Whether an input is stored as a triangle, mirrored or not, with contiguous lines.
pub fn has_triangle_of_lines(input: &Matrix) -> bool {
    !input.layout.is_general() && (input.layout.row_stride == 1 || input.layout.column_stride == 1)
}

impl Staging {
    /// The elements of a step that a thread moves, and those whose loads it has in flight.
    pub fn elements(self) -> (u32, u32) {
        let each = (self.rows * self.depth).div_ceil(THREADS);
        (each, each.min(8).min(64 / bytes(self.scalar)))
    }
}

/// Whether the lines of a pass are the stored ones.
#[cube]
fn is_stored(input: &Operand, #[comptime] staging: Staging) -> bool {
    let along_depth = input.column_stride == comptime!(i64::from(bytes(staging.scalar)));
    if comptime!(staging.along_depth) { along_depth } else { !along_depth }
}

/// The general matrix that has the lines of a pass.
#[cube]
pub fn lines_of(input: &Operand, #[comptime] staging: Staging) -> Operand {
    input.or_mirror(!is_stored(input, staging))
}

/// The first and the end of the steps in which the tile from `row` meets the diagonal.
#[cube]
fn crossing(input: &Operand, row: u32, #[comptime] staging: Staging) -> (u32, u32) {
    let first = i32::cast_from(row) + input.main_diagonal;
    let end = first + comptime!((staging.rows + staging.depth - 1) as i32);
    (u32::cast_from(max(first, 0i32)) / staging.depth, u32::cast_from(max(end, 0i32)) / staging.depth)
}

/// The first and the end of a unit's steps that a pass takes.
#[cube]
pub fn steps_of(input: &Operand, row: u32, unit: &Unit, #[comptime] staging: Staging) -> (u32, u32) {
    let (is_lower, crossing) = (input.highest == 0, crossing(input, row, staging));
    let cut = clamp(select(is_lower, crossing.1, crossing.0), unit.first_step, unit.end_step);
    let is_later = select(is_stored(input, staging), !is_lower, is_lower);
    (select(is_later, cut, unit.first_step), select(is_later, unit.end_step, cut))
}

/// Brings the stager's next step, which is `step` of the tile from `row`, to the shared address `tile`.
#[cube]
pub fn copy_step(
    stager: &mut Stager,
    input: &Operand,
    unit: &Unit,
    row: u32,
    step: u32,
    tile: u32,
    #[comptime] staging: Staging,
) {
    let crossing = crossing(input, row, staging);
    if (crossing.0 <= step) & (step < crossing.1) {
        copy_elements(&*stager, input, input.member(unit.member), (row, step * staging.depth), tile, staging);
        stager.advance();
    } else {
        stager.copy_step(tile, (step + 1 == crossing.0) | (step == crossing.1));
    }
}

#[cube]
fn copy_elements(
    stager: &Stager,
    input: &Operand,
    base: u64,
    corner: (u32, u32),
    tile: u32,
    #[comptime] staging: Staging,
) {
    let ((each, in_flight), scalar) = comptime!((staging.elements(), staging.scalar));
    let form = comptime!(Form { scalar, structured: true, packed: false });
    // The unknown step keeps the compilers from unrolling the loop.
    for first in range_stepped(UNIT_POS, comptime!(each * THREADS), comptime!(in_flight * THREADS) + CUBE_POS_Z) {
        let mut values = zeros(in_flight);
        #[unroll]
        for i in 0..in_flight {
            let (row, depth) = place(first + comptime!(i * THREADS), staging);
            values[i as usize] = input.read(base, corner.0 + row, corner.1 + depth, form);
        }
        #[unroll]
        for i in 0..in_flight {
            let (row, depth) = place(first + comptime!(i * THREADS), staging);
            // Lines are conjugated as they are multiplied.
            let value = conjugate_if(input.is_conjugated(), values[i as usize]);
            write_shared(tile + stager.locate(row, depth), value, scalar);
        }
    }
}

/// The row and the depth of a step's element `index`, in the order of its lines. Those past the last stand for it.
#[cube]
fn place(index: u32, #[comptime] staging: Staging) -> (u32, u32) {
    let index = min(index, comptime!(staging.rows * staging.depth - 1));
    let along_depth = comptime!(staging.along_depth);
    (
        select(along_depth, index / staging.depth, index % staging.rows),
        select(along_depth, index % staging.depth, index / staging.rows),
    )
}
