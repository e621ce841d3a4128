//! The tile on the diagonal of a solve with one vector, in shared memory.
//!
//! Substitution is a chain of dependent steps, so it is slow. A block that has time to spare before its right-hand side
//! arrives inverts the tile, and then only has to multiply. That is not always as accurate, so it checks each equation,
//! and substitutes after all if one is not met as closely as substitution is sure to meet it.

use super::substitution::{Diagonal, Residuals, Shape};
use crate::number::*;
use crate::scaling::{absolute_parts, larger_part, power_of_two};
use crate::threads::sum_over_lanes;
use anyblas_kernel::prelude::*;

/// The threads that share a row. They take its columns in turn.
pub const GROUP: u32 = 4;
/// A row is multiplied in this many parts, and those past the diagonal are skipped.
const ROW_PARTS: u32 = 2;

/// One value for each column of a tile, placed so that those of one member of a group are consecutive.
#[derive(CubeType)]
pub struct TileVector {
    shared: Shared<[Number]>,
    #[cube(comptime)]
    share: u32,
    #[cube(comptime)]
    pitch: u32,
}

#[cube]
impl TileVector {
    pub fn new(#[comptime] shape: Shape) -> TileVector {
        let share = comptime!(shape.rows() / GROUP);
        let pitch = comptime!(share + shape.padding.div_ceil(2));
        let shared = Shared::<[Number]>::new_aligned_slice(comptime!((GROUP * pitch) as usize), 16usize);
        TileVector { shared, share, pitch }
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

    /// The value for column `index` of one member of a group.
    pub fn of_member(&self, member: u32, #[comptime] index: u32) -> Number {
        self.shared[(member * self.pitch) as usize + comptime!(index as usize)]
    }

    /// The sum of the products of one member's values with its `elements`, in two chains that overlap.
    pub fn dot(&self, elements: &Array<Number>, member: u32) -> Number {
        let mut even = zero();
        let mut odd = zero();
        #[unroll]
        for pair in 0..comptime!(self.share / 2) {
            even = multiply_add(elements[(2 * pair) as usize], self.of_member(member, comptime!(2 * pair)), even);
            odd = multiply_add(elements[(2 * pair + 1) as usize], self.of_member(member, comptime!(2 * pair + 1)), odd);
        }
        even + odd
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
    /// The tile whose elements the threads hold, each in its `seat`. It is ready after the next barrier.
    pub fn new(
        held: &Array<Number>,
        seat: &(u32, u32),
        diagonal: Diagonal,
        rows: u32,
        reach: u32,
        #[comptime] shape: Shape,
    ) -> Tile {
        let mut square = Shared::<[Number]>::new_slice(comptime!(tile_elements(shape) as usize));
        #[unroll]
        for i in 0..comptime!(shape.rows() / GROUP) {
            square[((comptime!(i * GROUP) + seat.1) * comptime!(shape.pitch()) + seat.0) as usize] = held[i as usize];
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
        let (shape, divisor) = (comptime!(residuals.shape), self.diagonal.divisor(top + residuals.lane));
        for first in range_stepped(0u32, min(self.rows - top, shape.lanes), shape.panel) {
            let corner = (top + first) * comptime!(shape.pitch()) + top;
            if self.diagonal.unit {
                residuals.eliminate(&self.square, corner, first, &divisor, true);
            } else {
                residuals.eliminate(&self.square, corner, first, &divisor, false);
            }
        }
        residuals.divide_first_slot(&divisor);
    }

    /// Gives every thread the right-hand `side` of each group.
    pub fn set_sides(&self, sides: &mut TileVector, side: Number) {
        if UNIT_POS % GROUP == 0 {
            sides.set(UNIT_POS / GROUP, select(UNIT_POS / GROUP < self.rows, side, zero()));
        }
        sync_cube();
    }

    /// Solves by substitution, which only the first team does.
    pub fn substitute(&self, sides: &TileVector, unknowns: &mut TileVector) {
        let shape = comptime!(self.shape);
        if UNIT_POS < shape.lanes {
            let mut residuals = Residuals::new(self.reach, shape);
            #[unroll]
            for slot in 0..shape.slots {
                residuals.set(slot, sides.get(slot * shape.lanes + UNIT_POS));
            }
            for top in range_stepped(0u32, self.rows, shape.lanes) {
                self.solve_slot(&mut residuals, top);
                unknowns.set(top + UNIT_POS, residuals.get(0u32));
                residuals.move_up();
            }
        }
        sync_cube();
    }

    /// Inverts a whole triangle. Each group is a team, and solves for one column of the identity.
    pub fn invert(&mut self) {
        let shape = comptime!(Shape {
            lanes: GROUP,
            slots: self.shape.rows() / GROUP,
            panel: GROUP,
            banded: false,
            ..self.shape
        });
        let (column, mut residuals) = (UNIT_POS / GROUP, Residuals::new(self.reach, shape));
        // A wave's groups keep in step.
        let span = comptime!((Target::current().wave_size / GROUP).max(GROUP));
        let start = column / span * span;
        #[unroll]
        for slot in 0..shape.slots {
            let is_one = start + slot * GROUP + residuals.lane == column;
            residuals.set(slot, number(Real::cast_from(is_one), real(0.0f32)));
        }
        for top in range_stepped(start, self.rows, GROUP) {
            self.solve_slot(&mut residuals, top);
            if top + residuals.lane >= column {
                let place = self.place(top + residuals.lane, column, true);
                self.square[place] = residuals.get(0u32);
            }
            residuals.move_up();
        }
    }

    /// This thread's elements of its group's row of the `inverse`, or else of the triangle under the diagonal. The rest
    /// are zeros.
    pub fn row(&self, #[comptime] inverse: bool) -> Array<Number> {
        let mut elements = zeros(comptime!(self.shape.rows() / GROUP));
        #[unroll]
        for i in 0..comptime!(self.shape.rows() / GROUP) {
            let (row, column) = (UNIT_POS / GROUP, i * GROUP + UNIT_POS % GROUP);
            let exists = column < row + comptime!(u32::from(inverse));
            elements[i as usize] = select(exists, self.square[self.place(row, column, inverse)], zero());
        }
        elements
    }

    /// The product of this group's [row](Self::row) with a vector, in two chains that overlap, and this thread's part
    /// of the sum of the sizes of its terms.
    fn row_product(&self, elements: &Array<Number>, vector: &TileVector) -> (Number, Real) {
        let (row, member) = (UNIT_POS / GROUP, UNIT_POS % GROUP);
        let share = comptime!(self.shape.rows().div_ceil(GROUP * ROW_PARTS));
        let mut sums = zeros(2u32);
        let mut size = real(0.0f32);
        #[unroll]
        for part in 0..comptime!(self.shape.rows() / GROUP / share) {
            if row >= comptime!(part * share * GROUP) {
                #[unroll]
                for i in comptime!(part * share)..comptime!((part + 1) * share) {
                    let (element, factor, chain) =
                        (elements[i as usize], vector.of_member(member, i), comptime!(i as usize % 2));
                    sums[chain] = multiply_add(element, factor, sums[chain]);
                    size = fma(absolute_parts(element), absolute_parts(factor), size);
                }
            }
        }
        sync_plane();
        (sum_over_lanes(sums[0] + sums[1], GROUP), size)
    }

    /// Solves by the inverse, and returns whether the result will do. `own` and `inverse` are this group's
    /// [rows](Self::row), and `pivot` is its diagonal element.
    pub fn multiply_by_inverse(
        &self,
        own: &Array<Number>,
        inverse: &Array<Number>,
        sides: &TileVector,
        pivot: Number,
        unknowns: &mut TileVector,
    ) -> bool {
        let mut refused = Shared::<[u32]>::new_slice(1usize);
        let (row, member) = (UNIT_POS / GROUP, UNIT_POS % GROUP);
        let unknown = self.row_product(inverse, sides).0;
        if member == 0 {
            unknowns.set(row, select(row < self.rows, unknown, zero()));
        }
        if UNIT_POS == 0 {
            refused[0] = 0;
        }
        sync_cube();
        let (others, size) = self.row_product(own, &*unknowns);
        let error = larger_part(multiply_add(pivot, unknown, others) - sides.get(row));
        let size = fma(larger_part(pivot), larger_part(unknown), re(sum_over_lanes(Number::new(size), GROUP)));
        // The row has at least a tile of terms, each of which may lose one roundoff. This allows a quarter of that. The
        // size of a complex term may be twice its modulus.
        let parts = unknown.vector_size();
        let allowed =
            size * real(comptime!(self.shape.rows() as f32 / 4.0 / parts as f32)) * power_of_two(-24i32, -53i32);
        if row < self.rows && !(error <= allowed && size < power_of_two(127i32, 1023i32)) {
            refused[0] = 1;
        }
        sync_cube();
        refused[0] == 0
    }
}
