//! A lower triangle and its right-hand sides, as a block that owns one row of tiles reads and writes them.

use super::mailbox::{Mailbox, readers};
use super::substitution::{Diagonal, Shape};
use super::tile::{GROUP, Tile, TileVector};
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::Operand;
use crate::radix::Radix;
use crate::stepper::Stepper;
use crate::strided::Strided;
use crate::threads::prefetch;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// What one prefetch brings from memory.
const BURST_BYTES: u32 = 64;

arguments! {
    pub struct System {
        pub alpha: Coefficient,
        pub a: Operand,
        pub x: Strided,
        /// The right-hand sides, the step between them, and that between their places in a mailbox.
        pub sides: Radix,
        pub side_stride: i64,
        pub places: u64,
        /// Whether the elements of a row are neighbours.
        pub by_rows: u32,
        /// Each row's residual between launches, and then its unknown, before that is rounded to a half type.
        pub mailbox: Mailbox,
        pub ticket: Pointer<u32>,
        /// In a step, the first row of tiles.
        pub first_row: u32,
    }
}

#[cube]
impl System {
    /// The diagonals under the main one.
    pub fn reach(&self) -> u32 {
        u32::cast_from(-self.a.lowest)
    }

    pub fn right_side(&self, row: u32, #[comptime] scalar: ScalarType) -> Number {
        scale(self.alpha.read(scalar), self.x.read(row, scalar))
    }

    /// This thread's elements of `row`, from column `left` on. Unless the tile is `whole`, any that is not stored under
    /// the diagonal has the value of one that is, so no load needs a branch of its own.
    pub fn fetch(
        &self,
        row: u32,
        left: u32,
        whole: bool,
        held: &mut Array<Number>,
        #[comptime] shape: Shape,
        #[comptime] scalar: ScalarType,
    ) {
        let (a, start) = (&self.a, row - min(row, self.reach()));
        let line = a.row(min(row, a.rows - 1));
        if whole & Stepper::suits(&line, a.columns, GROUP.runtime()) {
            let along = Stepper::new(&line, left, GROUP.runtime());
            #[unroll]
            for i in 0..comptime!(shape.rows() / GROUP) {
                held[i as usize] = load(along.at(i), scalar);
            }
        } else if row < a.rows && start < row {
            #[unroll]
            for i in 0..comptime!(shape.rows() / GROUP) {
                held[i as usize] = load(line.at(clamp(left + i * GROUP, start, row - 1)), scalar);
            }
        }
    }

    /// Starts a whole tile on its way to the cache, so that [`Self::fetch`] does not wait for memory.
    fn prefetch(&self, top: u32, left: u32, #[comptime] shape: Shape, #[comptime] scalar: ScalarType) {
        let burst = comptime!(BURST_BYTES / bytes(scalar));
        let (line, by_rows) = (UNIT_POS / GROUP, self.by_rows != 0);
        #[unroll]
        for i in 0..comptime!(shape.rows().div_ceil(GROUP * burst)) {
            let along = min((i * GROUP + UNIT_POS % GROUP) * burst, comptime!(shape.rows() - 1));
            let row = min(top + select(by_rows, line, along), self.a.rows - 1);
            prefetch(self.a.row(row).at(left + select(by_rows, along, line)));
        }
    }

    /// This thread's row of a tile and its place in that row's group, such that neighbours read neighbouring elements.
    fn seat(&self, #[comptime] shape: Shape) -> (u32, u32) {
        let (side, along) = (comptime!(shape.rows()), self.by_rows != 0);
        (select(along, UNIT_POS / GROUP, UNIT_POS % side), select(along, UNIT_POS % GROUP, UNIT_POS / side))
    }

    /// Whether row `index` of tiles stores all of the tile in column `other`.
    pub fn is_whole(&self, index: u32, other: u32, #[comptime] shape: Shape) -> bool {
        min((index + 1) * comptime!(shape.rows()), self.a.rows) - other * comptime!(shape.rows()) <= self.reach() + 1
    }

    /// Brings the unknowns of the tile in column `other` to shared memory, conjugated if A is.
    pub fn await_unknowns(
        &self,
        other: u32,
        unknowns: &mut TileVector,
        #[comptime] shape: Shape,
        #[comptime] scalar: ScalarType,
    ) {
        let (row, reader) = (UNIT_POS / comptime!(readers(scalar)), UNIT_POS % comptime!(readers(scalar)));
        if row < comptime!(shape.rows()) {
            let unknown = self.mailbox.collect(other * comptime!(shape.rows()) + row, scalar);
            if reader == 0 {
                unknowns.set(row, conjugate_if(self.a.is_conjugated(), unknown));
            }
        }
        sync_cube();
    }

    /// The products of the elements that a thread has [fetched](Self::fetch) with their unknowns. The first of them is
    /// `under` the diagonal by so much.
    pub fn products(
        &self,
        held: &Array<Number>,
        unknowns: &TileVector,
        member: u32,
        under: u32,
        whole: bool,
        #[comptime] shape: Shape,
    ) -> Number {
        let mut sum = zero();
        if whole {
            sum = unknowns.dot(held, member);
        } else {
            #[unroll]
            for i in 0..comptime!(shape.rows() / GROUP) {
                let more = multiply_add(held[i as usize], unknowns.of_member(member, i), sum);
                sum = select(under <= self.reach() + i * GROUP, more, sum);
            }
        }
        conjugate_if(self.a.is_conjugated(), sum)
    }

    /// The products of row `index` of tiles with the unknowns of the tiles from `first` to `end`. The members of each
    /// row's group get parts of its sum.
    pub fn known_terms(
        &self,
        index: u32,
        first: u32,
        end: u32,
        #[comptime] shape: Shape,
        #[comptime] scalar: ScalarType,
    ) -> Number {
        let (side, (row, member)) = (comptime!(shape.rows()), self.seat(shape));
        let (top, mut held, mut unknowns) = (index * side, zeros(comptime!(side / GROUP)), TileVector::new(shape));
        let mut sum = zero();
        for other in first..end {
            let (left, whole) = (other * side, self.is_whole(index, other, shape));
            self.fetch(top + row, left + member, whole, &mut held, shape, scalar);
            if whole && other + 1 < end {
                self.prefetch(top, left + side, shape, scalar);
            }
            sync_cube();
            self.await_unknowns(other, &mut unknowns, shape, scalar);
            sum += self.products(&held, &unknowns, member, top + row - left - member, whole, shape);
        }
        let mut parts = Shared::<[Number]>::new_slice(comptime!((side * (GROUP + 1)) as usize));
        parts[(row * comptime!(GROUP + 1) + member) as usize] = sum;
        sync_cube();
        parts[(UNIT_POS / GROUP * comptime!(GROUP + 1) + UNIT_POS % GROUP) as usize]
    }

    /// The tile on the diagonal from row `top`. It is ready after the next barrier.
    pub fn diagonal_tile(&self, top: u32, #[comptime] shape: Shape, #[comptime] scalar: ScalarType) -> Tile {
        let (a, side, seat) = (&self.a, comptime!(shape.rows()), self.seat(shape));
        let mut held = zeros(comptime!(side / GROUP));
        self.fetch(top + seat.0, top + seat.1, false, &mut held, shape, scalar);
        #[unroll]
        for i in 0..comptime!(side / GROUP) {
            held[i as usize] = conjugate_if(a.is_conjugated(), held[i as usize]);
        }
        let diagonal = Diagonal::new(a, top, side, comptime!(GROUP * side), scalar);
        Tile::new(&held, &seat, diagonal, min(a.rows - top, side), self.reach(), shape)
    }

    /// Writes the unknown of a group's row, and passes it on if a later tile needs it.
    pub fn conclude(&self, row: u32, unknown: Number, #[comptime] shape: Shape, #[comptime] scalar: ScalarType) {
        if (row | comptime!(shape.rows() - 1)) + 1 < self.a.rows {
            self.mailbox.post(row, UNIT_POS % GROUP, unknown, scalar);
        }
        if UNIT_POS % GROUP == 0 && row < self.a.rows {
            store(self.x.at(row), unknown, scalar);
        }
    }
}
