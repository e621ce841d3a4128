//! The tile on the diagonal of a solve with one vector, in shared memory.
//!
//! Substitution is a chain of dependent steps, so it is slow. A block that has time to spare before its right-hand side
//! arrives inverts the tile, and then only has to multiply. That is not always as accurate, so it checks each equation,
//! and substitutes after all if one is not met as closely as substitution is sure to meet it.

use super::substitution::{Diagonal, Residuals, Shape};
use crate::number::*;
use crate::scaling::{larger_part, power_of_two};
use crate::threads::sum_over_lanes;
use anyblas_kernel::prelude::*;

/// The threads that share a row. They take its columns in turn, which suits either direction of storage.
pub const GROUP: u32 = 4;
/// A row is multiplied in this many parts, and those past the diagonal are skipped.
const ROW_PARTS: u32 = 4;

/// One value for each column of a tile, placed so that those of one member of a group are consecutive.
#[derive(CubeType)]
pub struct TileVector {
    shared: Shared<[Number]>,
    #[cube(comptime)]
    pitch: u32,
}

#[cube]
impl TileVector {
    pub fn new(#[comptime] shape: Shape) -> TileVector {
        let pitch = comptime!(shape.rows() / GROUP + 4);
        TileVector {
            shared: Shared::<[Number]>::new_aligned_slice(comptime!((GROUP * pitch) as usize), 16usize),
            pitch,
        }
    }

    fn place(&self, column: u32) -> usize {
        (column % GROUP * self.pitch + column / GROUP) as usize
    }

    pub fn get(&self, column: u32) -> Number {
        self.shared[self.place(column)]
    }

    pub fn set(&mut self, column: u32, value: Number) {
        let place = self.place(column);
        self.shared[place] = value;
    }

    /// The value for this thread's column `index`.
    pub fn mine(&self, #[comptime] index: u32) -> Number {
        self.shared[(UNIT_POS % GROUP * self.pitch + index) as usize]
    }
}

/// The elements of a [`Tile`]. Its last column has room for the slots that have moved past its end.
pub fn tile_elements(shape: Shape) -> u32 {
    (shape.rows() + 1) * shape.pitch()
}

#[derive(CubeType)]
pub struct Tile {
    /// The triangle under the diagonal, and over it the inverse, turned by half a turn.
    square: Shared<[Number]>,
    diagonal: Diagonal,
    /// The rows that are inside the matrix, and the diagonals that it has under the main one.
    rows: u32,
    reach: u32,
    #[cube(comptime)]
    shape: Shape,
}

#[cube]
impl Tile {
    /// The tile whose elements the threads hold. It is ready after the next barrier.
    pub fn new(held: &Array<Number>, diagonal: Diagonal, rows: u32, reach: u32, #[comptime] shape: Shape) -> Tile {
        let mut square = Shared::<[Number]>::new_slice(comptime!(tile_elements(shape) as usize));
        #[unroll]
        for i in 0..comptime!(shape.rows() / GROUP) {
            square[((i * GROUP + UNIT_POS % GROUP) * comptime!(shape.pitch()) + UNIT_POS / GROUP) as usize] =
                held[i as usize];
        }
        Tile { square, diagonal, rows, reach, shape }
    }

    fn place(&self, row: u32, column: u32, #[comptime] inverse: bool) -> usize {
        let (pitch, last) = comptime!((self.shape.pitch(), self.shape.rows() - 1));
        let place = column * pitch + row;
        (if comptime!(inverse) { comptime!(last * pitch + last) - place } else { place }) as usize
    }

    /// Solves for the first slot, which starts at row `top`.
    fn solve_slot(&self, residuals: &mut Residuals, top: u32) {
        let (shape, divisor) = (comptime!(self.shape), self.diagonal.divisor(top + residuals.lane));
        for first in range_stepped(0u32, shape.lanes, shape.panel) {
            residuals.eliminate(
                &self.square,
                (top + first) * comptime!(shape.pitch()) + top,
                first,
                &divisor,
                shape.slots,
            );
        }
        residuals.divide_first_slot(&divisor);
    }

    /// Solves by substitution, which only the first team does.
    pub fn substitute(&self, sides: &TileVector, unknowns: &mut TileVector) {
        let shape = comptime!(self.shape);
        if UNIT_POS < shape.lanes {
            let mut residuals = Residuals::new(self.reach, shape);
            #[unroll]
            for slot in 0..shape.slots {
                residuals.set(slot, 0u32, sides.get(slot * shape.lanes + UNIT_POS));
            }
            for top in range_stepped(0u32, self.rows, shape.lanes) {
                self.solve_slot(&mut residuals, top);
                unknowns.set(top + UNIT_POS, residuals.get(0u32, 0u32));
                residuals.move_up();
            }
        }
    }

    /// Inverts a whole triangle. Each team solves for `systems` columns of the identity at a time.
    pub fn invert(&mut self, #[comptime] systems: u32) {
        let shape = comptime!(Shape { systems, banded: false, ..self.shape });
        for first in
            range_stepped(UNIT_POS / shape.lanes * systems, self.rows, comptime!(GROUP * shape.slots * systems))
        {
            let mut residuals = Residuals::new(self.reach, shape);
            #[unroll]
            for at in 0..comptime!(shape.slots * systems) {
                let is_one = comptime!(at / systems * shape.lanes) + residuals.lane
                    == first % shape.lanes + comptime!(at % systems);
                residuals.set(
                    comptime!(at / systems),
                    comptime!(at % systems),
                    number(Real::cast_from(is_one), real(0.0f32)),
                );
            }
            for top in range_stepped(first - first % shape.lanes, self.rows, shape.lanes) {
                self.solve_slot(&mut residuals, top);
                #[unroll]
                for system in 0..systems {
                    if top + residuals.lane >= first + system {
                        let place = self.place(top + residuals.lane, first + system, true);
                        self.square[place] = residuals.get(0u32, system);
                    }
                }
                residuals.move_up();
            }
        }
    }

    /// The product of this group's row with a vector, and the sum of the sizes of its terms. The row is that of the
    /// inverse, or that of the triangle without its diagonal.
    fn row_product(&self, vector: &TileVector, #[comptime] inverse: bool) -> (Number, Real) {
        let (row, share) = (UNIT_POS / GROUP, comptime!(self.shape.rows().div_ceil(GROUP * ROW_PARTS)));
        let end = row + comptime!(u32::from(inverse));
        let mut sum = zero();
        let mut size = real(0.0f32);
        #[unroll]
        for part in 0..comptime!(self.shape.rows() / GROUP / share) {
            if end > comptime!(part * share * GROUP) {
                #[unroll]
                for i in comptime!(part * share)..comptime!((part + 1) * share) {
                    let column = i * GROUP + UNIT_POS % GROUP;
                    let (element, factor) = (self.square[self.place(row, column, inverse)], vector.mine(i));
                    sum = select(column < end, multiply_add(element, factor, sum), sum);
                    size = select(column < end, fma(larger_part(element), larger_part(factor), size), size);
                }
            }
        }
        sync_plane();
        (sum_over_lanes(sum, GROUP), re(sum_over_lanes(Number::new(size), GROUP)))
    }

    /// Solves by the inverse, and returns whether the result will do. `pivot` is this group's diagonal element.
    pub fn multiply_by_inverse(&self, sides: &TileVector, pivot: Number, unknowns: &mut TileVector) -> bool {
        let mut refused = Shared::<[u32]>::new_slice(1usize);
        let (row, member, unknown) = (UNIT_POS / GROUP, UNIT_POS % GROUP, self.row_product(sides, true).0);
        if member == 0 {
            unknowns.set(row, unknown);
        }
        if UNIT_POS == 0 {
            refused[0] = 0;
        }
        sync_cube();
        let (others, size) = self.row_product(&*unknowns, false);
        let error = larger_part(multiply_add(pivot, unknown, others) - sides.get(row));
        let size = fma(larger_part(pivot), larger_part(unknown), size);
        // The row has at least a tile of terms, each of which may lose one roundoff. This allows a quarter of that.
        let allowed = size * real(comptime!(self.shape.rows() as f32 / 4.0)) * power_of_two(-24i32, -53i32);
        if row < self.rows && !(error <= allowed && size < power_of_two(127i32, 1023i32)) {
            refused[0] = 1;
        }
        sync_cube();
        refused[0] == 0
    }
}
