//! The solve of a triangle in any storage with one vector, in square tiles.
//!
//! A block owns one row of tiles. It takes each earlier tile's unknowns out of its rows, and then one team substitutes
//! in the tile on the diagonal. On CUDA and HIP that is one launch: blocks take their rows from a ticket, so a block
//! only ever waits for ones that have started. Vulkan promises no progress between blocks, and has a launch a column.

use super::substitution::{Diagonal, Residuals, Shape, lanes};
use crate::number::*;
use crate::operand::Operand;
use crate::strided::Strided;
use crate::threads::*;
use anyblas_core::primitives::{SolveVector, Strategy};
use anyblas_core::{Backend, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The threads that share a row. They take its columns in turn, which suits either direction of storage.
const GROUP: u32 = 4;

arguments! {
    pub struct System {
        a: Operand,
        x: Strided,
        /// Each row's residual between launches, and then its unknown, before that is rounded to a half type.
        unknowns: Strided,
        /// The ticket, and then a flag for each lane of each tile, which is set once its unknowns are there.
        flags: Pointer<u32>,
        /// The first row of tiles, and the columns of tiles to take out.
        first_row: u32,
        first_column: u32,
        end_column: u32,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SolveRows(pub ScalarType);

fn is_chained(target: &Target) -> bool {
    target.backend() != Backend::Vulkan
}

/// The tile on the diagonal. Its last column has room for the slots that have moved past its end.
fn tile_elements(shape: Shape) -> u32 {
    (shape.rows() + 1) * shape.pitch()
}

impl SolveRows {
    /// The largest tile that fits in registers, and in shared memory beside its divisors and two vectors.
    fn shape(self, target: &Target) -> Shape {
        let (lanes, size) = (lanes(target), bytes(self.0.sum()));
        let shape = |slots| Shape { lanes, slots, systems: 1, panel: lanes.min(8), banded: true };
        let fits = |shape: &Shape| {
            shape.rows() * size <= 1024 && (tile_elements(*shape) + 5 * shape.rows() + 1) * size <= target.shared_bytes
        };
        [4, 2].map(shape).into_iter().find(fits).unwrap_or(shape(1))
    }

    /// # Safety
    /// The terms of [`Primitives::solve_vector`](anyblas_core::primitives::Primitives::solve_vector).
    pub unsafe fn run(self, gpu: &Gpu, &SolveVector { a, x }: &SolveVector) -> Result<Strategy> {
        let (a, x) = if a.layout.highest == 0 { (a, x) } else { (a.reverse(), x.reverse()) };
        let (a, shape) = (Operand::new(&a)?, self.shape(gpu.target()));
        let tiles = a.rows.div_ceil(shape.rows());
        let flag_bytes = (4 + 4 * u64::from(tiles * shape.lanes)).next_multiple_of(16);
        let workspace = gpu.workspace(flag_bytes + (x.len * self.0.sum().size()) as u64)?;
        let (flags, unknowns) =
            (Pointer::new(workspace.address()), Strided::of_sums(workspace.address() + flag_bytes, self.0));
        let system =
            System { a, x: Strided::new(&x), unknowns, flags, first_row: 0, first_column: 0, end_column: tiles };
        // SAFETY: the kernel touches only what the operands store, and the workspace.
        unsafe {
            if is_chained(gpu.target()) {
                gpu.zero(workspace.address(), if tiles > 1 { flag_bytes } else { 0 })?;
                return gpu.launch(&self, [tiles, 1, 1], &system).map(|()| "chained tiles");
            }
            let tiles_below = a.lowest.unsigned_abs().div_ceil(shape.rows());
            for tile in 0..tiles {
                let blocks = if tile == 0 { 1 } else { tiles_below.clamp(1, tiles - tile) };
                let step = System { first_row: tile, first_column: tile.saturating_sub(1), end_column: tile, ..system };
                gpu.launch(&self, [blocks, 1, 1], &step)?;
            }
        }
        Ok("a launch a tile")
    }
}

impl Kernel for SolveRows {
    type Arguments = System;

    fn block(&self, target: &Target) -> Block {
        overlapping(GROUP * self.shape(target).rows(), target)
    }

    fn define(&self, scope: &Scope, system: Expand<System>) {
        compute_in(scope, self.0);
        solve_rows::expand(scope, &system, self.shape(&Target::current()), self.0);
    }
}

#[cube]
impl System {
    /// The diagonals under the main one.
    fn reach(&self) -> u32 {
        u32::cast_from(-self.a.lowest)
    }

    /// Whether blocks wait for each other.
    fn is_chain(&self) -> bool {
        comptime!(is_chained(&Target::current())).runtime() & (CUBE_COUNT_X > 1)
    }

    fn flag(&self, tile: u32, #[comptime] shape: Shape) -> Pointer<u32> {
        self.flags.offset(i64::cast_from(1 + tile * shape.lanes + UNIT_POS % shape.lanes))
    }

    /// This block's row of tiles.
    fn take_row(&self) -> u32 {
        let mut ticket = Shared::<[u32]>::new_slice(1usize);
        if UNIT_POS == 0 {
            ticket[0] = self.first_row + CUBE_POS_X;
            if comptime!(is_chained(&Target::current())) {
                if self.is_chain() {
                    ticket[0] = self.flags.atomic_add(1u32);
                }
            }
        }
        sync_cube();
        ticket[0]
    }

    /// This thread's elements of `row`, in the tile from column `left`. Any that is not stored under the diagonal has
    /// the value of one that is, so no load needs a branch of its own.
    fn fetch(
        &self,
        row: u32,
        left: u32,
        held: &mut Array<Number>,
        #[comptime] shape: Shape,
        #[comptime] scalar: ScalarType,
    ) {
        let (a, start) = (&self.a, row - min(row, self.reach()));
        if row < a.rows && start < row {
            let line = a.row(row);
            #[unroll]
            for i in 0..comptime!(shape.rows() / GROUP) {
                let column = clamp(left + i * GROUP + UNIT_POS % GROUP, start, row - 1);
                held[i as usize] = conjugate_if(a.is_conjugated(), load(line.at(column), scalar));
            }
        }
    }

    /// Brings the unknowns of one tile to shared memory, as soon as they are there.
    fn await_unknowns(&self, tile: u32, known: &mut [Number], #[comptime] shape: Shape) {
        sync_cube();
        if UNIT_POS < comptime!(shape.rows()) {
            if comptime!(is_chained(&Target::current())) {
                while self.flag(tile, shape).load_acquire() == 0 {}
            }
            known[UNIT_POS as usize] = self.unknown(tile * comptime!(shape.rows()) + UNIT_POS).load();
        }
        sync_cube();
    }

    fn unknown(&self, row: u32) -> Pointer<Number> {
        Pointer::<Number>::new(self.unknowns.at(row))
    }

    /// Solves the tile on the diagonal, as one team, and passes its unknowns on.
    fn substitute(
        &self,
        tile: u32,
        triangle: &[Number],
        diagonal: &Diagonal,
        sides: &[Number],
        #[comptime] shape: Shape,
        #[comptime] scalar: ScalarType,
    ) {
        let (mut residuals, top) = (Residuals::new(self.reach(), shape), tile * comptime!(shape.rows()));
        #[unroll]
        for slot in 0..shape.slots {
            residuals.set(slot, 0u32, sides[(slot * shape.lanes + UNIT_POS) as usize]);
        }
        for done in range_stepped(0u32, min(self.a.rows - top, comptime!(shape.rows())), shape.lanes) {
            let (divisor, row) = (diagonal.divisor(done + UNIT_POS), top + done + UNIT_POS);
            for first in range_stepped(0u32, shape.lanes, shape.panel) {
                residuals.eliminate(
                    triangle,
                    (done + first) * comptime!(shape.pitch()) + done,
                    first,
                    &divisor,
                    shape.slots,
                );
            }
            if row < self.a.rows {
                let unknown = divisor.divide(residuals.get(0u32, 0u32));
                self.unknown(row).store(unknown);
                store(self.x.at(row), unknown, scalar);
            }
            residuals.move_up();
        }
        if comptime!(is_chained(&Target::current())) {
            self.flag(tile, shape).store_release(1u32);
        }
    }
}

#[cube]
fn solve_rows(system: &System, #[comptime] shape: Shape, #[comptime] scalar: ScalarType) {
    follow_previous_kernel();
    let (side, share) = comptime!((shape.rows(), shape.rows() / GROUP));
    let (tile, local_row, member) = (system.take_row(), UNIT_POS / GROUP, UNIT_POS % GROUP);
    let (top, row) = (tile * side, tile * side + local_row);
    let leftmost = (top - min(top, system.reach())) / side;
    let (first, end) = (max(leftmost, system.first_column), min(tile, system.end_column));
    let mut held = Array::<Number>::new(comptime!(share as usize));
    #[unroll]
    for i in 0..share {
        held[i as usize] = zero();
    }

    let mut triangle = Shared::<[Number]>::new_slice(comptime!(tile_elements(shape) as usize));
    let diagonal = Diagonal::new(&system.a, top, shape, comptime!(GROUP * side), scalar);
    if end == tile {
        system.fetch(row, top, &mut held, shape, scalar);
        #[unroll]
        for i in 0..share {
            triangle[((i * GROUP + member) * comptime!(shape.pitch()) + local_row) as usize] = held[i as usize];
        }
    }

    let leads = member == 0 && row < system.a.rows;
    let mut residual = zero();
    if leads {
        residual = if first == leftmost { system.x.read(row, scalar) } else { system.unknown(row).load() };
    }
    let mut known = Shared::<[Number]>::new_slice(comptime!(side as usize));
    for other in first..end {
        system.fetch(row, other * side, &mut held, shape, scalar);
        system.await_unknowns(other, &mut known, shape);
        #[unroll]
        for i in 0..share {
            let column = i * GROUP + member;
            let reduced = multiply_add(-held[i as usize], known[column as usize], residual);
            residual = select(row - other * side - column <= system.reach(), reduced, residual);
        }
    }

    let mut sides = Shared::<[Number]>::new_slice(comptime!(side as usize));
    sync_plane();
    let total = sum_over_lanes(residual, GROUP);
    if member == 0 {
        sides[local_row as usize] = total;
    }
    sync_cube();
    if end < tile {
        if leads {
            system.unknown(row).store(total);
        }
    } else if UNIT_POS < shape.lanes {
        system.substitute(tile, &triangle, &diagonal, &sides, shape, scalar);
    }
}
