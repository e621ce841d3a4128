//! The solve of a small triangle with many right-hand sides.
//!
//! A block takes some columns of B, and gives each team of threads a few of their rows. The teams solve for their rows
//! in turn, and pass the unknowns on through shared memory. Each later team takes their products with one panel of the
//! triangle's columns from sums in its registers.

use super::substitution::Diagonal;
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::radix::Radix;
use crate::threads::*;
use anyblas_core::primitives::{SolveBlock, Strategy};
use anyblas_core::{Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The turns that shared memory holds: one that late teams still read, the present one, and one that is being written.
const RING: u32 = 3;
/// Shared memory, not arithmetic, limits this kernel. It is read least by small teams of threads with several columns.
const LEAST_LANES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SolveColumns {
    pub scalar: ScalarType,
    pub teams: u32,
    /// The columns that a thread has.
    pub systems: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Shape {
    scalar: ScalarType,
    teams: u32,
    /// The threads in a team.
    lanes: u32,
    /// The rows of a team, and so the columns of a panel.
    panel: u32,
    systems: u32,
}

impl Shape {
    fn threads(self) -> u32 {
        self.teams * self.lanes
    }

    fn rows(self) -> u32 {
        self.teams * self.panel
    }

    fn columns(self) -> u32 {
        self.lanes * self.systems
    }

    /// The step between lines of `len` elements in shared memory. It keeps them aligned, and spreads them over the
    /// banks.
    fn pitch(self, len: u32) -> u32 {
        len + 16 / bytes(self.scalar)
    }

    /// A turn in shared memory is a panel, and then its rows of B.
    fn panel_elements(self) -> u32 {
        self.panel * self.pitch(self.rows())
    }

    fn turn_elements(self) -> u32 {
        self.panel_elements() + self.panel * self.pitch(self.columns())
    }

    fn shared_bytes(self) -> u32 {
        (RING * self.turn_elements() + 3 * self.rows()) * bytes(self.scalar)
    }
}

impl SolveColumns {
    /// The variants for a type: those for few rows, and then the others by the columns that they take.
    pub fn all(scalar: ScalarType) -> impl Iterator<Item = Self> {
        let wider: &[_] = match scalar.size() {
            4 => &[(64, 2), (32, 4)],
            8 => &[(32, 2)],
            _ => &[],
        };
        [(8, 1), (16, 1), (32, 1)].iter().chain(wider).map(move |&(teams, systems)| Self { scalar, teams, systems })
    }

    /// The first variant that takes all the rows, or all the columns with a block on each multiprocessor, or else the
    /// last. So the variant for a diagonal block of a solve always takes that block's rows.
    pub fn new(gpu: &Gpu, job: &SolveBlock) -> Self {
        let columns = job.count.saturating_mul(job.b.layout.columns);
        let suits = |kernel: &Self| match kernel.shape(gpu.target()) {
            shape if shape.lanes > LEAST_LANES => job.a.layout.rows <= shape.rows() as usize,
            shape => columns <= (multiprocessors(gpu) * shape.columns()) as usize,
        };
        let chosen = Self::all(job.a.scalar).reduce(|kernel, next| if suits(&kernel) { kernel } else { next });
        chosen.expect("each type has variants")
    }

    fn shape(self, target: &Target) -> Shape {
        let Self { scalar, teams, systems } = self;
        let (lanes, panel) = (LEAST_LANES.max(THREADS / teams), if scalar.size() <= 8 { 8 } else { 4 });
        let mut shape = Shape { scalar, teams, lanes, panel, systems };
        while shape.shared_bytes() > target.shared_bytes {
            shape.teams /= 2;
        }
        shape
    }

    /// The largest triangle.
    pub fn side(self, target: &Target) -> usize {
        self.shape(target).rows() as usize
    }

    /// # Safety
    /// The terms of a [`SolveBlock`] with a lower triangle of at most
    /// [`Self::side`] rows, and at most 2^30 systems.
    pub unsafe fn run(self, gpu: &Gpu, alpha: Coefficient, a: Operand, b: Operand, count: u32) -> Result<Strategy> {
        let blocks = b.columns.div_ceil(self.shape(gpu.target()).columns());
        // SAFETY: the kernel touches only what the operands store, and one block has each column.
        unsafe { gpu.launch(&self, grid(gpu, blocks * count, 1), &(alpha, a, b, Radix::new(blocks), count)) }?;
        Ok("substitution")
    }
}

impl Kernel for SolveColumns {
    /// After α, A and B come the blocks of each member, and the members.
    type Arguments = (Coefficient, Operand, Operand, Radix, u32);

    fn block(&self, target: &Target) -> Block {
        let threads = self.shape(target).threads();
        let min_resident = if self.scalar.size() > 8 { 3 } else { (2 * THREADS / threads).min(2) };
        Block { min_resident, ..overlapping(threads, target) }
    }

    fn define(&self, scope: &Scope, (alpha, mut a, mut b, blocks, count): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        let block;
        (a.address, b.address, block) = find_member::expand(scope, &a, &b, &blocks, count);
        solve_columns::expand(scope, &alpha, &a, &b, block, self.shape(&Target::current()));
    }
}

/// The addresses of this block's A and B, and which of their blocks it is.
#[cube]
fn find_member(a: &Operand, b: &Operand, blocks: &Radix, count: u32) -> (u64, u64, u32) {
    wait_for_previous_kernel();
    let (member, block) = blocks.split(block_index());
    if member >= count {
        terminate!();
    }
    (a.member(member), b.member(member), block)
}

/// The row and the column of element `index` of a box, in the order in which `operand` stores them.
#[cube]
fn in_order(operand: &Operand, index: u32, #[comptime] rows: u32, #[comptime] columns: u32) -> (u32, u32) {
    let down = operand.row_stride.abs() <= operand.column_stride.abs();
    (select(down, index % rows, index / columns), select(down, index / rows, index % columns))
}

/// One thread's part in moving each turn between memory and shared memory. Of the panel, which starts at the diagonal,
/// it has one column and evenly spaced rows.
#[derive(CubeType)]
struct Stager {
    row: u32,
    column: u32,
    /// The block's first column of B.
    left: u32,
    elements: Array<Number>,
    sides: Array<Number>,
    #[cube(comptime)]
    shape: Shape,
}

/// The rows between a thread's elements of a panel, how many those are, and how many it has of B.
fn staging(shape: Shape) -> (u32, u32, u32) {
    let spacing = shape.threads() / shape.panel;
    (spacing, shape.rows().div_ceil(spacing), (shape.panel * shape.columns()).div_ceil(shape.threads()))
}

#[cube]
impl Stager {
    fn new(a: &Operand, left: u32, #[comptime] shape: Shape) -> Stager {
        let (spacing, share, sides) = comptime!(staging(shape));
        let (row, column) = in_order(a, UNIT_POS, spacing, shape.panel);
        Stager { row, column, left, elements: negative_zeros(share), sides: negative_zeros(sides), shape }
    }

    /// One of this thread's elements of B in the turn from row `top`: its address, its place in the turn, and whether
    /// it exists.
    fn side(&self, b: &Operand, top: u32, #[comptime] round: u32) -> (u64, u32, bool) {
        let (shape, form) = comptime!((self.shape, Form::general(self.shape.scalar)));
        let index = UNIT_POS + comptime!(round * shape.threads());
        let (row, column) = in_order(b, index, shape.panel, comptime!(shape.columns()));
        (
            b.at(b.address, row, self.left + column, form) + u64::cast_from(top) * u64::cast_from(b.row_stride),
            comptime!(shape.panel_elements()) + row * comptime!(shape.pitch(shape.columns())) + column,
            (index < comptime!(shape.panel * shape.columns()))
                & (top + row < b.rows)
                & (self.left + column < b.columns),
        )
    }

    /// Starts the loads of the turn from row `top`.
    fn fetch(&mut self, a: &Operand, b: &Operand, top: u32) {
        let ((spacing, share, sides), form) = comptime!((staging(self.shape), Form::general(self.shape.scalar)));
        let along_diagonal = u64::cast_from(top) * u64::cast_from(a.row_stride + a.column_stride);
        let mut address = a.at(a.address, self.row, self.column, form) + along_diagonal;
        let remaining = i32::cast_from(a.rows) - i32::cast_from(top + self.row);
        #[unroll]
        for i in 0..share {
            let under = comptime!(i * spacing >= self.shape.panel).runtime() | (self.row + i * spacing > self.column);
            if under & (remaining > comptime!((i * spacing) as i32)) {
                self.elements[i as usize] = load(address, form.scalar);
            }
            address += u64::cast_from(a.row_stride * comptime!(i64::from(spacing)));
        }
        #[unroll]
        for round in 0..sides {
            let side = self.side(b, top, round);
            if side.2 {
                self.sides[round as usize] = load(side.0, form.scalar);
            }
        }
    }

    /// Writes what `fetch` loaded to the ring.
    fn deposit(&self, alpha: Number, a: &Operand, b: &Operand, top: u32, ring: &mut [Number]) {
        let ((spacing, share, sides), corner) = (comptime!(staging(self.shape)), corner(top, self.shape));
        let start = (corner + self.column * comptime!(self.shape.pitch(self.shape.rows())) + self.row) as usize;
        #[unroll]
        for i in 0..share {
            if comptime!(spacing <= self.shape.rows()).runtime() | (self.row < comptime!(self.shape.rows())) {
                ring[start + comptime!((i * spacing) as usize)] =
                    conjugate_if(a.is_conjugated(), self.elements[i as usize]);
            }
        }
        #[unroll]
        for round in 0..sides {
            let side = self.side(b, top, round);
            if side.2 {
                ring[(corner + side.1) as usize] = scale(alpha, self.sides[round as usize]);
            }
        }
    }

    /// Copies a turn's unknowns from the ring to B.
    fn write(&self, b: &Operand, top: u32, ring: &[Number]) {
        #[unroll]
        for round in 0..comptime!(staging(self.shape).2) {
            let side = self.side(b, top, round);
            if side.2 {
                store(side.0, ring[(corner(top, self.shape) + side.1) as usize], comptime!(self.shape.scalar));
            }
        }
    }
}

/// Where the turn from row `top` starts in the ring.
#[cube]
fn corner(top: u32, #[comptime] shape: Shape) -> u32 {
    top / shape.panel % RING * comptime!(shape.turn_elements())
}

/// Zeros that change nothing that they are added to, not even a negative zero.
#[cube]
fn negative_zeros(#[comptime] len: u32) -> Array<Number> {
    let mut values = Array::<Number>::new(comptime!(len as usize));
    #[unroll]
    for i in 0..len {
        values[i as usize] = Number::cast_from(f32::reinterpret(comptime!((-0f32).to_bits()).runtime()));
    }
    values
}

/// What the unknowns so far take from each of one thread's rows. Rows and columns past the end of B hold anything, but
/// no others depend on them.
#[derive(CubeType)]
struct Sums {
    values: Array<Number>,
    /// The team's first row.
    top: u32,
    #[cube(comptime)]
    shape: Shape,
}

#[cube]
impl Sums {
    fn new(#[comptime] shape: Shape) -> Sums {
        Sums {
            values: negative_zeros(comptime!(shape.panel * shape.systems)),
            top: UNIT_POS / shape.lanes * shape.panel,
            shape,
        }
    }

    /// Where this thread's element `at` of a turn's rows of B is, in the turn that starts at `corner`.
    fn side(&self, corner: u32, #[comptime] at: u32) -> usize {
        let shape = comptime!(self.shape);
        let ahead =
            comptime!(shape.panel_elements() + at / shape.systems * shape.pitch(shape.columns()) + at % shape.systems);
        (corner + UNIT_POS % shape.lanes * shape.systems) as usize + comptime!(ahead as usize)
    }

    fn read_sides(&self, ring: &[Number], corner: u32) -> Array<Number> {
        let len = comptime!(self.shape.panel * self.shape.systems);
        let mut sides = Array::<Number>::new(comptime!(len as usize));
        #[unroll]
        for at in 0..len {
            sides[at as usize] = ring[self.side(corner, at)];
        }
        sides
    }

    /// Takes row `k` of `unknowns` out of this thread's rows from `first` on. Their part of the panel is at `start`.
    fn subtract(
        &mut self,
        unknowns: &Array<Number>,
        ring: &[Number],
        start: u32,
        #[comptime] k: u32,
        #[comptime] first: u32,
    ) {
        let shape = comptime!(self.shape);
        #[unroll]
        for row in first..shape.panel {
            let ahead = comptime!(k * shape.pitch(shape.rows()) + row);
            let element = ring[start as usize + comptime!(ahead as usize)];
            #[unroll]
            for system in 0..shape.systems {
                let at = comptime!((row * shape.systems + system) as usize);
                self.values[at] =
                    multiply_add(-element, unknowns[(k * shape.systems + system) as usize], self.values[at]);
            }
        }
    }

    /// Takes the team's turn, which replaces its rows of B in the ring with the unknowns.
    fn solve(&mut self, diagonal: &Diagonal, ring: &mut [Number], #[comptime] unit: bool) {
        let (shape, corner) = (comptime!(self.shape), corner(self.top, self.shape));
        let mut sides = self.read_sides(&*ring, corner);
        #[unroll]
        for at in 0..comptime!((shape.panel * shape.systems) as usize) {
            self.values[at] += sides[at];
        }
        #[unroll]
        for k in 0..shape.panel {
            let divisor = diagonal.divisor(self.top + k);
            #[unroll]
            for at in comptime!(k * shape.systems)..comptime!((k + 1) * shape.systems) {
                sides[at as usize] =
                    if comptime!(unit) { self.values[at as usize] } else { divisor.divide(self.values[at as usize]) };
            }
            self.subtract(&sides, &*ring, corner, k, comptime!(k + 1));
        }
        #[unroll]
        for at in 0..comptime!(shape.panel * shape.systems) {
            ring[self.side(corner, at)] = sides[at as usize];
        }
    }

    /// Takes the unknowns of the turn from row `top` out of this thread's rows.
    fn eliminate(&mut self, ring: &[Number], top: u32) {
        let (shape, corner) = (comptime!(self.shape), corner(top, self.shape));
        // The division tells the compiler that the panel's elements can be read 16 bytes at a time.
        let (unknowns, start) = (self.read_sides(ring, corner), corner + (self.top - top) / shape.panel * shape.panel);
        #[unroll]
        for k in 0..shape.panel {
            self.subtract(&unknowns, ring, start, k, 0u32);
        }
    }
}

#[cube]
fn solve_columns(alpha: &Coefficient, a: &Operand, b: &Operand, block: u32, #[comptime] shape: Shape) {
    let mut ring = Shared::<[Number]>::new_aligned_slice(comptime!((RING * shape.turn_elements()) as usize), 16usize);
    let (alpha, left) = (alpha.read(shape.scalar), block * comptime!(shape.columns()));
    let (mut stager, mut sums) = (Stager::new(a, left, shape), Sums::new(shape));
    stager.fetch(a, b, 0u32);
    let diagonal = Diagonal::new(a, 0u32, comptime!(shape.rows()), comptime!(shape.threads()), shape.scalar);
    stager.deposit(alpha, a, b, 0u32, &mut ring);
    stager.fetch(a, b, comptime!(shape.panel).runtime());
    sync_cube();
    for top in range_stepped(0u32, a.rows, shape.panel) {
        if (sums.top == top) & diagonal.unit {
            sums.solve(&diagonal, &mut ring, true);
        } else if sums.top == top {
            sums.solve(&diagonal, &mut ring, false);
        }
        stager.deposit(alpha, a, b, top + shape.panel, &mut ring);
        stager.fetch(a, b, top + comptime!(2 * shape.panel));
        sync_cube();
        stager.write(b, top, &ring);
        if (top < sums.top) & (sums.top < a.rows) {
            sums.eliminate(&ring, top);
        }
    }
}
