//! The solve of many small systems. A team of threads, one for each row, brings a triangle and as many right-hand sides
//! to shared memory. Each thread then substitutes in one column.

use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::radix::Radix;
use crate::scaling::Divisor;
use crate::spread::goes_by_rows;
use crate::threads::{block_index, grid, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::{SolveBlock, Strategy};
use anyblas_core::{Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The rows that a thread solves for at a time. It reads that many elements of the triangle with one instruction.
const PANEL: u32 = 4;
/// The elements of each operand that a thread has in flight, and the largest side whose loops are unrolled.
const TRIP: u32 = 16;
/// Small blocks wait less at their barriers.
const MOST_THREADS: u32 = 128;
/// Several blocks with this much fit on a multiprocessor, so that one solves while another loads.
const MOST_SHARED_BYTES: u32 = 48 << 10;
/// With fewer right-hand sides than this, a large triangle is better solved by teams of lanes.
const MANY_COLUMNS: usize = 1 << 14;

arguments! {
    pub struct Systems {
        alpha: Coefficient,
        a: Operand,
        b: Operand,
        /// Whether the rows of each are contiguous.
        a_by_rows: u32,
        b_by_rows: u32,
        /// The teams of each member, and of the batch.
        per_member: Radix,
        teams: u32,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SolveBatch {
    scalar: ScalarType,
    /// The most rows, which is the size of a team.
    pub side: u32,
}

impl SolveBatch {
    /// The variants for a type, from the smallest up.
    pub fn all(scalar: ScalarType, target: &Target) -> impl Iterator<Item = Self> {
        let sides: &[_] = if scalar.size() == 4 { &[4, 8, 12, 16, 32, 64] } else { &[4, 8, 16, 32] };
        sides.iter().map(move |&side| Self { scalar, side }).filter(|variant| variant.teams(target) > 0)
    }

    /// The variant for a job, or for the diagonal blocks of a larger one, unless the other kernel is better.
    pub fn choose(job: &SolveBlock, target: &Target) -> Option<Self> {
        let fitting = Self::all(job.a.scalar, target).find(|variant| job.a.layout.rows <= variant.side as usize);
        let many = job.count.saturating_mul(job.b.layout.columns) >= MANY_COLUMNS;
        match (job.count > 1, many) {
            (true, true) => fitting.or_else(|| Self::all(job.a.scalar, target).last()),
            (false, false) => None,
            _ => fitting,
        }
    }

    /// The step between the columns of a triangle, in panels. Odd steps, here and below, spread over the banks.
    fn column_panels(self) -> u32 {
        (self.side / PANEL) | 1
    }

    /// The panels of a triangle. Three more columns hold the divisors.
    fn triangle_panels(self) -> u32 {
        (self.side + 3) * self.column_panels()
    }

    fn teams(self, target: &Target) -> u32 {
        let elements = self.triangle_panels() * PANEL + self.side * (self.side + 1);
        (MOST_THREADS / self.side).min(target.shared_bytes.min(MOST_SHARED_BYTES) / (elements * bytes(self.scalar)))
    }

    /// # Safety
    /// The terms of a [`SolveBlock`] with a lower triangle of at most `side` rows, and at most 2^30 systems.
    pub unsafe fn run(self, gpu: &Gpu, alpha: Coefficient, a: Operand, b: Operand, count: u32) -> Result<Strategy> {
        let [a_by_rows, b_by_rows] = [a, b].map(|operand| goes_by_rows(&operand).into());
        let per_member = Radix::new(b.columns.div_ceil(self.side));
        let systems = Systems { alpha, a, b, a_by_rows, b_by_rows, per_member, teams: count * per_member.value };
        // SAFETY: the kernel touches only what the operands store, and one team has each column.
        unsafe { gpu.launch(&self, grid(gpu, systems.teams.div_ceil(self.teams(gpu.target())), 1), &systems) }?;
        Ok("a thread a column")
    }
}

impl Kernel for SolveBatch {
    type Arguments = Systems;

    fn block(&self, target: &Target) -> Block {
        overlapping(self.teams(target) * self.side, target)
    }

    fn define(&self, scope: &Scope, systems: Expand<Systems>) {
        compute_in(scope, self.scalar);
        solve_systems::expand(scope, &systems, *self);
    }
}

/// What one thread moves to and from shared memory: part of a row, or of a column if the rows are contiguous.
#[derive(CubeType)]
struct Strand {
    address: u64,
    stride: i64,
    place: u32,
    step: u32,
    /// The elements that are stored: `len` of them from `first`.
    first: u32,
    len: u32,
}

#[cube]
impl Strand {
    /// Line `lane` of the square at `corner`, whose copy is at `place` with columns `pitch` apart.
    fn new(
        operand: &Operand,
        corner: u64,
        by_rows: bool,
        lane: u32,
        place: u32,
        pitch: u32,
        stored: (u32, u32),
    ) -> Strand {
        Strand {
            address: corner
                + u64::cast_from(lane) * u64::cast_from(select(by_rows, operand.column_stride, operand.row_stride)),
            stride: select(by_rows, operand.row_stride, operand.column_stride),
            place: place + lane * select(by_rows, pitch, 1u32),
            step: select(by_rows, 1u32, pitch),
            first: stored.0,
            len: stored.1,
        }
    }

    fn at(&self, index: u32) -> u64 {
        self.address + u64::cast_from(index) * u64::cast_from(self.stride)
    }

    fn slot(&self, index: u32) -> usize {
        (self.place + index * self.step) as usize
    }

    fn has(&self, index: u32) -> bool {
        index - self.first < self.len
    }

    fn read(&self, index: u32, #[comptime] scalar: ScalarType) -> Number {
        let mut value = zero();
        if self.has(index) {
            value = load(self.at(index), scalar);
        }
        value
    }
}

/// Solves for the column of `sides` that starts at `start`, with the triangle that starts at panel `corner`. Rows that
/// pad the last panel come out as anything, but no other row depends on them.
#[cube]
fn substitute(
    a: &Operand,
    triangles: &[Number],
    corner: u32,
    sides: &mut [Number],
    start: u32,
    #[comptime] variant: SolveBatch,
) {
    let (side, column_panels) = comptime!((variant.side, variant.column_panels()));
    #[unroll(side <= TRIP)]
    for panel in 0..comptime!(side / PANEL) {
        if a.rows > panel * PANEL {
            let mut residuals = Array::<Number>::new(comptime!(PANEL as usize));
            #[unroll]
            for row in 0..PANEL {
                residuals[row as usize] = sides[(start + panel * PANEL + row) as usize];
            }
            for earlier in 0..panel {
                #[unroll]
                for k in 0..PANEL {
                    let column = earlier * PANEL + k;
                    let (unknown, top) = (sides[(start + column) as usize], corner + column * column_panels + panel);
                    #[unroll]
                    for row in 0..PANEL {
                        let element = triangles[(top * PANEL + row) as usize];
                        residuals[row as usize] = multiply_add(-element, unknown, residuals[row as usize]);
                    }
                }
            }
            #[unroll]
            for k in 0..PANEL {
                let (at, pitch) = (
                    ((corner + panel + comptime!(side * column_panels)) * PANEL + k) as usize,
                    comptime!((column_panels * PANEL) as usize),
                );
                let divisor =
                    Divisor { factor: triangles[at], high: triangles[at + pitch], low: triangles[at + 2 * pitch] };
                let unknown = select(a.is_unit(), residuals[k as usize], divisor.divide(residuals[k as usize]));
                residuals[k as usize] = unknown;
                let top = corner + (panel * PANEL + k) * column_panels + panel;
                #[unroll]
                for row in comptime!(k + 1)..PANEL {
                    let element = triangles[(top * PANEL + row) as usize];
                    residuals[row as usize] = multiply_add(-element, unknown, residuals[row as usize]);
                }
            }
            #[unroll]
            for row in 0..PANEL {
                sides[(start + panel * PANEL + row) as usize] = residuals[row as usize];
            }
        }
    }
}

#[cube]
fn solve_systems(systems: &Systems, #[comptime] variant: SolveBatch) {
    wait_for_previous_kernel();
    let (a, b, scalar, side) = (&systems.a, &systems.b, comptime!(variant.scalar), comptime!(variant.side));
    let (teams, trip, pitch) =
        comptime!((variant.teams(&Target::current()), side.min(TRIP), variant.column_panels() * PANEL));
    let mut triangles =
        Shared::<[Number]>::new_aligned_slice(comptime!((teams * variant.triangle_panels() * PANEL) as usize), 16usize);
    let mut sides = Shared::<[Number]>::new_slice(comptime!((teams * side * (side + 1)) as usize));

    let (team, lane) = (UNIT_POS / side, UNIT_POS % side);
    let (index, corner) = (block_index() * teams + team, team * comptime!(variant.triangle_panels()));
    let (member, part) = systems.per_member.split(min(index, systems.teams - 1));
    let (rows, columns) = (a.rows, select(index < systems.teams, min(b.columns - part * side, side), 0u32));
    let (by_rows, inside) = (systems.a_by_rows != 0, lane < rows);
    let stored = (select(by_rows, lane + 1, 0u32), select(inside, select(by_rows, rows - lane - 1, lane), 0u32));
    let of_a = Strand::new(a, a.member(member), by_rows, lane, corner * PANEL, pitch.runtime(), stored);
    let (by_rows, form) = (systems.b_by_rows != 0, comptime!(Form::general(scalar)));
    let stored = (0u32.runtime(), select(lane < select(by_rows, columns, rows), select(by_rows, rows, columns), 0u32));
    let origin = b.at(b.member(member), 0u32, part * side, form);
    let of_b = Strand::new(
        b,
        origin,
        by_rows,
        lane,
        team * comptime!(side * (side + 1)),
        comptime!(side + 1).runtime(),
        stored,
    );

    let (mut pivot, alpha) = (number(real(1.0f32), real(0.0f32)), systems.alpha.read(scalar));
    if inside && !a.is_unit() {
        pivot = load(of_a.at(lane), scalar);
    }
    #[unroll(side <= TRIP)]
    for round in 0..comptime!(side / trip) {
        let mut held = Array::<Number>::new(comptime!(2 * trip as usize));
        #[unroll]
        for i in 0..trip {
            held[i as usize] = of_a.read(round * trip + i, scalar);
            held[(trip + i) as usize] = of_b.read(round * trip + i, scalar);
        }
        #[unroll]
        for i in 0..trip {
            triangles[of_a.slot(round * trip + i)] = conjugate_if(a.is_conjugated(), held[i as usize]);
            sides[of_b.slot(round * trip + i)] = scale(alpha, held[(trip + i) as usize]);
        }
    }
    let (divisor, at) = (Divisor::new(pivot), (corner * PANEL + comptime!(side * pitch) + lane) as usize);
    triangles[at] = divisor.factor;
    triangles[at + comptime!(pitch as usize)] = conjugate_if(a.is_conjugated(), divisor.high);
    triangles[at + comptime!(2 * pitch as usize)] = conjugate_if(a.is_conjugated(), divisor.low);
    sync_cube();
    if lane < columns {
        substitute(a, &triangles, corner, &mut sides, UNIT_POS * comptime!(side + 1), variant);
    }
    sync_cube();
    #[unroll]
    for i in 0..side {
        let unknown = sides[of_b.slot(i)];
        if of_b.has(i) {
            store(of_b.at(i), unknown, scalar);
        }
    }
}
