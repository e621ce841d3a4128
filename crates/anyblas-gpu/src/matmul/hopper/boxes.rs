//! Has the copy engine fetch tiles to shared memory, a box of a tensor map at a time.

use super::pack::BlockScales;
use super::ring::Ring;
use super::scheme::ROW_BYTES;
use super::variant::Pipeline;
use crate::matmul::instructions::{barrier_expect, barrier_wait, load_box};
use crate::matmul::schedule::Unit;
use crate::number::parts;
use crate::operand::Operand;
use anyblas_kernel::prelude::*;

arguments! {
    /// Where the copy engine finds an input. It is in the user's memory, or in [planes](super::pack::Planes).
    pub struct Source {
        pub map: TensorMap,
        /// The same with only the rows that are left for the last box, if that is [trimmed](Pipeline::trims).
        pub last: TensorMap,
        /// What one step adds to the coordinate of depth, and to the map's third coordinate.
        pub step_depth: u32,
        pub step_layers: u32,
        /// What one member of the batch adds to the third coordinate.
        pub member_layers: u32,
        pub scales: BlockScales,
        /// 1 if what is fetched is still to be conjugated, else 0.
        pub conjugate: u32,
    }
}

#[cube]
impl Source {
    /// Starts to fetch one step of `len` rows from `row`, as one input's tile of the ring's stage.
    #[allow(clippy::too_many_arguments, reason = "a place in the source, a place in the ring, and a shape")]
    fn fetch(
        &self,
        unit: &Unit,
        row: u32,
        len: u32,
        step: u32,
        ring: &Ring,
        #[comptime] side: usize,
        #[comptime] variant: Pipeline,
    ) {
        let shared = comptime!(variant.paired && side == 1);
        let rows = comptime!(variant.staged_rows(side) >> u32::from(shared));
        let (group_rows, box_rows) = comptime!((variant.group_rows(side), variant.box_rows(side)));
        let own = select(shared, CUBE_POS_Y * rows, 0u32);
        let to = ring.tile() + (own + comptime!(side as u32 * variant.height)) * ROW_BYTES;
        let (depth, layer) = (step * self.step_depth, unit.member * self.member_layers + step * self.step_layers);
        #[unroll]
        for group in 0..comptime!(rows / group_rows) {
            let start = own + comptime!(group * group_rows);
            if comptime!(group == 0 && !variant.paired) || start < len {
                let is_trimmed = comptime!(variant.trims(side)) && start + group_rows > len;
                let map = select(is_trimmed, self.last.address(), self.map.address());
                #[unroll]
                for index in 0..comptime!(variant.scheme.planes() * group_rows / box_rows) {
                    let (plane, first) =
                        comptime!((index * box_rows / group_rows, group * group_rows + index * box_rows % group_rows));
                    let (row, transposed) = (row + own + first, comptime!(variant.transposed[side]));
                    let corner = (
                        select(transposed, row * comptime!(parts(variant.types.input)), depth),
                        select(transposed, depth, row),
                        layer + plane,
                    );
                    let to = to + comptime!(plane * variant.plane_bytes() + first * ROW_BYTES);
                    load_box(to, map, corner, ring.filled(), shared);
                }
            }
        }
    }
}

/// The rows to fetch of an input that has `room` rows from a tile's first.
#[cube]
fn fetched_rows(room: i32, #[comptime] side: usize, #[comptime] variant: Pipeline) -> u32 {
    let grain = comptime!(if variant.trims(side) { 1 } else { variant.group_rows(side) });
    u32::cast_from(clamp(room, 0i32, comptime!(variant.staged_rows(side) as i32))).div_ceil(grain) * grain
}

/// Fills a stage for each step of a unit.
#[cube]
pub fn fetch_steps(
    left: &Source,
    right: &Source,
    output: &Operand,
    unit: &Unit,
    ring: &mut Ring,
    #[comptime] variant: Pipeline,
) {
    let (room, embedding) = (output.room(unit.row, unit.column), comptime!(variant.embedding()));
    let across = min(room.1, comptime!(variant.tile().columns as i32)) * comptime!(embedding as i32);
    let (rows, columns) = (fetched_rows(room.0, 0usize, variant), fetched_rows(across, 1usize, variant));
    for step in unit.first_step..unit.end_step {
        barrier_wait(ring.emptied(), ring.phase ^ 1);
        barrier_expect(ring.filled(), (rows + columns) * comptime!(variant.scheme.planes() * ROW_BYTES));
        left.fetch(unit, unit.row, rows, step, &*ring, 0usize, variant);
        right.fetch(unit, unit.column * embedding, columns, step, &*ring, 1usize, variant);
        ring.advance();
    }
}
