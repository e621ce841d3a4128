//! The product of any matrix with a vector, as a [`Sweep`] of its rows.

use super::sums::Partials;
use super::{Product, other_half};
use crate::number::*;
use crate::operand::Operand;
use crate::stepper::Stepper;
use crate::strided::Strided;
use crate::sweep::{SHORT_TRIP, Sweep, TRIP, Walk};
use crate::threads::*;
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Fill, Layout, Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rows {
    pub scalar: ScalarType,
    pub reading: Reading,
}

/// How a row is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    Stored,
    /// In the matrix's mirror image too.
    Mirrored,
    /// 16 bytes at a time, because single elements of a half type are too small to keep memory busy.
    Pieces,
    /// By one cluster, whose blocks meet before they write. In place, that saves a small matrix a second launch.
    Together,
}

impl Reading {
    pub fn of(job: &Matvec, &Product { a, x, members, .. }: &Product) -> Self {
        let Matvec { a: Matrix { layout, scalar, .. }, x: vector, .. } = job;
        let steps = [a.row_stride, a.batch_stride, members.x.batch_stride, (layout.columns * scalar.size()) as i64];
        let aligned = steps.iter().all(|step| step % 16 == 0) && (a.address | x.address) % 16 == 0;
        let contiguous = (layout.column_stride, vector.stride, a.table, members.x.table) == (1, 1, 0, 0);
        if layout.fill != Fill::Zero {
            Self::Mirrored
        } else if scalar.is_half() && layout.is_general() && contiguous && aligned {
            Self::Pieces
        } else {
            Self::Stored
        }
    }
}

/// The elements in a long trip. With every thread resident they cover the latency of memory.
fn long_trip(scalar: ScalarType) -> u32 {
    (128 / bytes(scalar)).min(32)
}

/// One side of a square matrix, with no main diagonal.
fn without_diagonal(a: Operand) -> Operand {
    let mut strict = a;
    (strict.lowest, strict.highest) = if a.highest == 0 { (a.lowest, -1) } else { (1, a.highest) };
    strict
}

/// # Safety
/// The terms of the job, for each member of the product.
pub unsafe fn run(gpu: &Gpu, job: &Matvec, mut product: Product) -> Result<Strategy> {
    let (scalar, layout) = (job.a.scalar, &job.a.layout);
    let mut kernel = Rows { scalar, reading: Reading::of(job, &product) };
    let mirror = without_diagonal(Operand::new(&other_half(&job.a))?);
    if kernel.reading == Reading::Mirrored || layout.unit {
        product.a = without_diagonal(product.a);
    }
    let run = if kernel.reading == Reading::Pieces { 16 / scalar.size() } else { 1 };
    product.a.columns /= run as u32;
    let swept = Layout { columns: layout.columns / run, ..*layout };
    let mut sweep = Sweep::new(gpu, &swept, product.a.rows, run * scalar.size());
    let mut grid = sweep.grid(gpu, product.a.rows);
    // In place, y must wait until every block has read x.
    let mut waits = job.x == job.y && !layout.is_general() && grid != [1; 3];
    let blocks = cluster_blocks(gpu.target());
    if waits && let Some(few) = Sweep::within(blocks, layout) {
        (sweep, grid, waits, kernel.reading) = (few, [blocks, 1, 1], false, Reading::Together);
    }
    let direct = sweep.slices == 1 && !waits;
    // SAFETY: the kernel touches only what the operands store, and the partial sums, which lie in the workspace.
    unsafe {
        let launch = |partials| gpu.launch(&kernel, grid, &(product, mirror, sweep, partials));
        Partials::of_slices(if direct { 0 } else { sweep.slices }).launch(gpu, &product, scalar, launch)?;
    }
    Ok(if run > 1 {
        "rows in pieces"
    } else if direct {
        "rows"
    } else {
        "sliced rows"
    })
}

impl Kernel for Rows {
    type Arguments = (Product, Operand, Sweep, Partials);

    fn block(&self, target: &Target) -> Block {
        let cluster = if self.reading == Reading::Together { cluster_blocks(target) } else { 1 };
        // Left to itself, NVIDIA's compiler saves registers by putting off loads.
        Block { cluster, min_resident: 3, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, mirror, sweep, partials): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        wait_for_previous_kernel::expand(scope);
        multiply_rows::expand(scope, &product.unstacked(scope, &sweep), &mirror, &sweep, &partials, *self);
    }
}

/// `sum` plus the products of a trip that may wrap round or run past the row's end.
#[cube]
fn add_trip(
    sum: Number,
    a: &Operand,
    x: &Strided,
    walk: &Walk,
    step: u32,
    #[comptime] trip: u32,
    #[comptime] scalar: ScalarType,
) -> Number {
    let mut elements = Array::<Number>::new(comptime!(trip as usize));
    #[unroll]
    for i in 0..trip {
        elements[i as usize] = load(a.row(walk.row).at(walk.column(step, i, false).0), scalar);
    }
    let mut total = sum;
    #[unroll]
    for i in 0..trip {
        let (column, counts) = walk.column(step, i, false);
        let more = multiply_add(conjugate_if(a.is_conjugated(), elements[i as usize]), x.read(column, scalar), total);
        total = select(counts, more, total);
    }
    total
}

/// `sum` plus the products of the straight trips from `step`, of which there is at least one, and the step after them.
#[cube]
fn add_straight_trips(
    sum: Number,
    a: &Operand,
    x: &Strided,
    walk: &Walk,
    step: u32,
    #[comptime] trip: u32,
    #[comptime] scalar: ScalarType,
) -> (Number, u32) {
    let (column, end) = (walk.column(step, 0u32, true).0, walk.straight_end(step, trip));
    let mut in_a = Stepper::new(&a.row(walk.row), column, walk.members);
    let mut in_x = Stepper::new(&x.line(), column, walk.members);
    let mut total = sum;
    let mut next = step;
    while plane_all(next < end) {
        let mut elements = Array::<Number>::new(comptime!(trip as usize));
        #[unroll]
        for i in 0..trip {
            elements[i as usize] = load(in_a.at(i), scalar);
        }
        #[unroll]
        for i in 0..trip {
            total = multiply_add(
                conjugate_if(a.is_conjugated(), elements[i as usize]),
                x.read_at(in_x.at(i), scalar),
                total,
            );
        }
        in_a.advance(trip);
        in_x.advance(trip);
        next += walk.members * trip;
    }
    (total, next)
}

/// This thread's share of the product of its row with x, in the longest trips that fit.
#[cube]
fn row_sum(a: &Operand, x: &Strided, sweep: &Sweep, #[comptime] scalar: ScalarType) -> Number {
    let walk = sweep.walk(a);
    let steps =
        Stepper::suits(&a.row(0u32), a.columns, walk.members) & Stepper::suits(&x.line(), a.columns, walk.members);
    let mut sum = zero();
    let mut step = walk.first;
    while step < walk.end {
        #[unroll]
        for tier in 0..comptime!(1 + u32::from(long_trip(scalar) > TRIP)) {
            let trip = comptime!([long_trip(scalar), TRIP][tier as usize]);
            if steps & (step < walk.end) & walk.is_straight(step, trip) {
                let (total, next) = add_straight_trips(sum, a, x, &walk, step, trip, scalar);
                sum = total;
                step = next;
            }
        }
        if plane_any(step + walk.members * SHORT_TRIP < walk.end) {
            sum = add_trip(sum, a, x, &walk, step, TRIP, scalar);
        } else if step < walk.end {
            sum = add_trip(sum, a, x, &walk, step, SHORT_TRIP, scalar);
        }
        step += walk.members * TRIP;
    }
    sum
}

/// The same share, of a general matrix whose columns are counted in [pieces](Reading::Pieces).
#[cube]
fn sum_of_pieces(a: &Operand, x: &Strided, sweep: &Sweep, #[comptime] scalar: ScalarType) -> Number {
    let walk = sweep.walk(a);
    let (row, vector) = (Pointer::<Words>::new(a.row(walk.row).start), Pointer::<Words>::new(x.address));
    let mut sum = zero();
    for step in range_stepped(walk.first, walk.end, walk.members * TRIP) {
        let mut pieces = Array::<Words>::new(comptime!(TRIP as usize));
        #[unroll]
        for i in 0..TRIP {
            pieces[i as usize] = row.offset(i64::cast_from(min(step + i * walk.members, walk.end - 1))).load();
        }
        #[unroll]
        for i in 0..TRIP {
            let factors = vector.offset(i64::cast_from(min(step + i * walk.members, walk.end - 1))).load();
            let mut more = sum;
            #[unroll]
            for at in 0..comptime!(16 / scalar.size()) {
                more = multiply_add(decode(pieces[i as usize], at, scalar), decode(factors, at, scalar), more);
            }
            sum = select(step + i * walk.members < walk.end, more, sum);
        }
    }
    sum
}

#[cube]
fn multiply_rows(product: &Product, mirror: &Operand, sweep: &Sweep, partials: &Partials, #[comptime] variant: Rows) {
    let (a, x, row, scalar) = (&product.a, &product.x, sweep.row(), comptime!(variant.scalar));
    let leads = sweep.member() == 0 && row < a.rows;
    let mut sum = zero();
    if product.has_terms(scalar) {
        sum = if comptime!(variant.reading == Reading::Pieces) {
            sum_of_pieces(a, x, sweep, scalar)
        } else {
            row_sum(a, x, sweep, scalar)
        };
        if comptime!(variant.reading == Reading::Mirrored) {
            sum += row_sum(mirror, x, sweep, scalar);
        }
        if leads && CUBE_POS_Y == 0 {
            if comptime!(variant.reading == Reading::Mirrored) {
                sum += product.diagonal_term(row, scalar);
            } else if a.is_unit() {
                sum += x.read(row, scalar);
            }
        }
    }
    let total = sum_over_block(sum, sweep.group_mask());
    if comptime!(variant.reading == Reading::Together) {
        sync_cluster();
    } else if product.members.x.address == product.members.y.address {
        sync_cube();
    }
    if leads {
        partials.deliver(product, row, CUBE_POS_Y, total, scalar);
    }
}
