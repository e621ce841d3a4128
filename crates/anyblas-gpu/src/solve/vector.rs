//! The solve of a triangle in any storage with one vector or a few, in square tiles.
//!
//! A block owns one row of tiles for one vector. It takes each earlier tile's unknowns out of its rows, and then solves
//! the tile on the diagonal. On CUDA and HIP that is one launch: blocks take their rows from a ticket, so a block only
//! ever waits for ones that have started. Vulkan has a launch for each column of tiles.

use super::lower_triangle;
use super::mailbox::{Mailbox, blocks_may_wait, place_bytes};
use super::substitution::{Shape, lanes};
use super::system::System;
use super::tile::{GROUP, TileVector, tile_elements};
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::radix::Radix;
use crate::strided::Strided;
use crate::sweep::has_near_rows;
use crate::threads::*;
use anyblas_core::primitives::{SolveBlock, Strategy};
use anyblas_core::{Batch, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// A thread keeps its part of a tile and of an inverse in registers.
const MOST_ROWS: u32 = 64;
/// What the banks of shared memory span. Each member of a group reads its own part of that.
const BANKS_BYTES: u32 = 128;
/// Inverting a tile takes longer than substituting in this many, so only later tiles have the time for it.
const FIRST_INVERTED: u32 = 2;
/// In a chain of no more tiles than this, inverses would not make up for that wait.
const MOST_SUBSTITUTED: u32 = 5;
/// The time that a block takes to start, and that diagonal blocks and products take for each row of tiles. The unit is
/// the time that a block takes over a tile.
const START_TILES: usize = 12;
const BLOCKED_TILES: usize = 9;
/// With fewer rows of tiles than this, the chain does not make up for its start.
const LEAST_TILES: usize = 5;
/// The room for the ticket, which keeps the mailbox aligned.
const TICKET_BYTES: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SolveRows(pub ScalarType);

impl SolveRows {
    /// The largest tile that fits in shared memory, beside its divisors, three vectors and the parts of each row's sum.
    fn shape(self, target: &Target) -> Shape {
        let (lanes, size) = (lanes(target), bytes(self.0.sum()));
        let padding = BANKS_BYTES / GROUP / size;
        let shape = |slots| Shape { lanes, slots, panel: lanes.min(8), padding, banded: true };
        let elements = |shape: Shape| tile_elements(shape) + (10 + GROUP) * shape.rows();
        let fits = |shape: &Shape| shape.rows() <= MOST_ROWS && elements(*shape) * size <= target.shared_bytes;
        [4, 2].map(shape).into_iter().find(fits).unwrap_or(shape(1))
    }

    /// Whether a chain for each of a job's few columns is quicker than diagonal blocks and products.
    pub fn suits(self, gpu: &Gpu, &SolveBlock { a, b, count, .. }: &SolveBlock) -> bool {
        let tiles = b.layout.rows.div_ceil(self.shape(gpu.target()).rows() as usize);
        let work = b.layout.columns.saturating_mul(START_TILES + tiles / 2);
        let few = work <= BLOCKED_TILES * multiprocessors(gpu) as usize;
        let single = count == 1 && matches!([a.batch, b.batch], [Batch::Stride(_), Batch::Stride(_)]);
        blocks_may_wait(gpu.target()) && single && tiles >= LEAST_TILES && few
    }

    /// # Safety
    /// The terms of a [`SolveBlock`] that this [suits](Self::suits), or of one with one column and any triangle.
    pub unsafe fn run(self, gpu: &Gpu, job: &SolveBlock) -> Result<Strategy> {
        let (a, b) = lower_triangle(job);
        let by_rows = has_near_rows(&a.layout).into();
        let (a, side, sides) = (Operand::new(&a)?, self.shape(gpu.target()).rows(), b.layout.columns as u32);
        let tiles = a.rows.div_ceil(side);
        let places = u64::from(tiles * side) * place_bytes(self.0);
        let bytes = TICKET_BYTES + places * u64::from(sides);
        let workspace = gpu.workspace(bytes)?;
        let system = System {
            alpha: Coefficient::new(job.alpha, self.0),
            a,
            x: Strided::new(&b.column(0)),
            sides: Radix::new(sides),
            side_stride: b.layout.column_stride as i64 * self.0.size() as i64,
            places,
            by_rows,
            mailbox: Mailbox { address: workspace.address() + TICKET_BYTES },
            ticket: Pointer::new(workspace.address()),
            first_row: 0,
        };
        // SAFETY: the kernel touches only what the operands store, and the workspace.
        unsafe {
            if blocks_may_wait(gpu.target()) {
                gpu.zero(workspace.address(), if tiles * sides > 1 { bytes } else { 0 })?;
                return gpu.launch(&self, [tiles * sides, 1, 1], &system).map(|()| "chained tiles");
            }
            let tiles_below = a.lowest.unsigned_abs().div_ceil(side);
            for tile in 0..tiles {
                let blocks = if tile == 0 { 1 } else { tiles_below.clamp(1, tiles - tile) };
                gpu.launch(&self, [blocks, 1, 1], &System { first_row: tile, ..system })?;
            }
        }
        Ok("a launch a tile")
    }
}

impl Kernel for SolveRows {
    type Arguments = System;

    fn block(&self, target: &Target) -> Block {
        // Two blocks of wider numbers would not have the registers.
        Block {
            min_resident: if self.0.sum().size() == 4 { 2 } else { 1 },
            ..overlapping(GROUP * self.shape(target).rows(), target)
        }
    }

    fn define(&self, scope: &Scope, mut system: Expand<System>) {
        compute_in(scope, self.0);
        let target = Target::current();
        if !blocks_may_wait(&target) {
            return take_step::expand(scope, &system, self.shape(&target), self.0);
        }
        let index;
        (index, system.x.address, system.mailbox.address) = take_ticket::expand(scope, &system);
        follow_chain::expand(scope, &system, index, self.shape(&target), self.0);
    }
}

/// This block's row of tiles, and the addresses of its right-hand side and of that one's mailbox.
#[cube]
fn take_ticket(system: &System) -> (u32, u64, u64) {
    wait_for_previous_kernel();
    let mut ticket = Shared::<[u32]>::new_slice(1usize);
    if UNIT_POS == 0 {
        ticket[0] = if CUBE_COUNT_X > 1 { system.ticket.atomic_add(1u32) } else { 0u32.runtime() };
    }
    sync_cube();
    let (index, side) = system.sides.split(ticket[0]);
    let x = system.x.address + u64::cast_from(i64::cast_from(side) * system.side_stride);
    (index, x, system.mailbox.address + u64::cast_from(side) * system.places)
}

/// One launch's step: each block takes one column of tiles out of its rows, and the first then solves its tile.
#[cube]
fn take_step(system: &System, #[comptime] shape: Shape, #[comptime] scalar: ScalarType) {
    let (index, side) = (system.first_row + CUBE_POS_X, comptime!(shape.rows()));
    let (local_row, top) = (UNIT_POS / GROUP, index * side);
    let (row, leftmost) = (top + local_row, (top - min(top, system.reach())) / side);
    let (first, leads) = (max(leftmost, max(system.first_row, 1u32) - 1), UNIT_POS % GROUP == 0 && row < system.a.rows);
    let mut residual = zero();
    if leads {
        residual = if first == leftmost { system.right_side(row, scalar) } else { system.mailbox.collect(row, scalar) };
    }
    let total = sum_over_lanes(residual - system.known_terms(index, first, system.first_row, shape, scalar), GROUP);
    if CUBE_POS_X > 0 {
        if leads {
            system.mailbox.post(row, 0u32, total, scalar);
        }
        terminate!();
    }
    let (tile, mut sides, mut unknowns) =
        (system.diagonal_tile(top, shape, scalar), TileVector::new(shape), TileVector::new(shape));
    tile.set_sides(&mut sides, total);
    tile.substitute(&sides, &mut unknowns);
    system.conclude(row, unknowns.get(local_row), shape, scalar);
}

/// A block's link in the chain of one launch. All that it can do without the unknowns of the tile before its own, it
/// does first.
#[cube]
fn follow_chain(system: &System, index: u32, #[comptime] shape: Shape, #[comptime] scalar: ScalarType) {
    let (a, side, share) = (&system.a, comptime!(shape.rows()), comptime!(shape.rows() / GROUP));
    let (local_row, member, top) = (UNIT_POS / GROUP, UNIT_POS % GROUP, index * side);
    let (row, first, last) = (top + local_row, (top - min(top, system.reach())) / side, max(index, 1u32) - 1);
    let (leads, follows, whole) = (member == 0 && row < a.rows, first < index, system.is_whole(index, last, shape));
    let mut nearest = zeros(share);
    if follows {
        system.fetch(row, last * side + member, whole, &mut nearest, shape, scalar);
    }
    let mut residual = zero();
    if leads {
        residual = system.right_side(row, scalar);
    }
    let pivot = a.read(a.address, row, row, comptime!(Form::any(scalar)));
    let mut tile = system.diagonal_tile(top, shape, scalar);
    let inverts = index >= FIRST_INVERTED && system.reach() >= side && a.rows > side * MOST_SUBSTITUTED;
    sync_cube();
    if inverts {
        tile.invert();
    }
    sync_cube();

    if first < last {
        residual -= system.known_terms(index, first, last, shape, scalar);
    }
    let (mut sides, mut unknowns) = (TileVector::new(shape), TileVector::new(shape));
    let (own, inverse) = (tile.row(false), tile.row(true));
    if follows {
        system.await_unknowns(last, &mut unknowns, shape, scalar);
        residual -= system.products(&nearest, &unknowns, member, local_row + side - member, whole, shape);
    }
    tile.set_sides(&mut sides, sum_over_lanes(residual, GROUP));
    let solved =
        if inverts { tile.multiply_by_inverse(&own, &inverse, &sides, pivot, &mut unknowns) } else { false.runtime() };
    if !solved {
        tile.substitute(&sides, &mut unknowns);
    }
    system.conclude(row, unknowns.get(local_row), shape, scalar);
}
