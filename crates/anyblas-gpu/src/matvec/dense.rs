//! The product of a large matrix with a vector, in any storage that has wide rows. It is a [`Sweep`] in which each
//! thread has several rows, which share its elements of x and the cost of starting it. A block takes one slice of a
//! strip of rows.

use super::Product;
use super::rows::Reading;
use super::sums::Partials;
use crate::hint::{Eviction, Policy};
use crate::number::*;
use crate::operand::{Line, Operand};
use crate::sweep::{Sweep, has_near_rows, width};
use crate::threads::*;
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Fill, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The blocks that must fit on a multiprocessor.
const RESIDENT: u32 = 3;
/// The blocks to give each multiprocessor. The briefer they are, the less memory idles while the last ones end.
const WANTED_BLOCKS: u32 = 8 * RESIDENT;
/// The same for a triangle or a band. Half of a triangle's blocks have nothing to do, but each slice adds partial sums.
const TRIANGLE_BLOCKS: u32 = 32;
/// A general matrix of up to this many bytes gains more from starting only the blocks that fit.
const ONE_WAVE_BYTES: usize = 96 << 20;
/// Neighbouring threads that read this many elements move whole lines of the cache.
const RUN: u32 = 32;
/// With fewer elements than this for each multiprocessor, it is quicker to share them among more threads.
const LEAST_ELEMENTS: usize = 8 << 10;
/// The least share of what its strips span that a matrix must store: if its rows are contiguous, and if not.
const LEAST_STORED: [f64; 2] = [0.7, 0.85];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    scalar: ScalarType,
    /// The rows of a thread.
    pub height: u32,
}

impl Dense {
    /// The variants for a type. The last has the fewest columns in a trip.
    pub fn all(scalar: ScalarType) -> impl Iterator<Item = Self> {
        let heights: &[_] = if scalar.sum().size() == 4 { &[4, 8] } else { &[4] };
        heights.iter().map(move |&height| Self { scalar, height })
    }

    /// The tallest variant whose trip takes a whole row, since short rows leave the others too little in flight.
    fn new(scalar: ScalarType, width: usize) -> Self {
        let chosen = Self::all(scalar).reduce(|kernel, next| if width <= next.trip() as usize { next } else { kernel });
        chosen.expect("each type has variants")
    }

    /// The columns that a thread loads at once, which fill 32 registers.
    fn trip(self) -> u32 {
        128 / self.height / bytes(self.scalar.sum())
    }
}

/// Returns `None` for a job that the sweep of single rows does better.
///
/// # Safety
/// The terms of the job.
pub unsafe fn run(gpu: &Gpu, job: &Matvec) -> Result<Option<Strategy>> {
    let (layout, multiprocessors) = (&job.a.layout, multiprocessors(gpu));
    let kernel = Dense::new(job.a.scalar, width(layout));
    let elements = layout.rows.saturating_mul(width(layout));
    if layout.fill != Fill::Zero || elements < LEAST_ELEMENTS * multiprocessors as usize {
        return Ok(None);
    }
    let (product, along, in_place) = (Product::new(job)?, has_near_rows(layout), job.x == job.y);
    let each = match layout.is_general() {
        true if elements <= ONE_WAVE_BYTES / job.a.scalar.size() => RESIDENT,
        true => WANTED_BLOCKS,
        false => TRIANGLE_BLOCKS,
    };
    let (a, wanted) = (product.a, each * multiprocessors);
    // More threads to a row spare it slices, which in place it has anyway.
    let (least, most) = if along { (RUN, if in_place { RUN } else { THREADS }) } else { (1, THREADS / RUN) };
    let members = (wanted * THREADS * kernel.height / 2 / a.rows).clamp(least, most);
    let useful = (width(layout) as u32).div_ceil(kernel.trip());
    let sweep = Sweep::of_groups(members.min(useful).next_power_of_two(), along);
    let strip = sweep.rows * kernel.height;
    let (strips, span) = (a.rows.div_ceil(strip), a.columns.min(a.highest.abs_diff(a.lowest) + strip));
    let stored = elements as f64 / (f64::from(strips * strip) * f64::from(span));
    if stored < LEAST_STORED[usize::from(!along)] || Reading::of(job, &product) == Reading::Pieces {
        return Ok(None);
    }
    // Whole rows need no second launch, which makes up for fewer blocks as long as they half fill the device.
    let whole = strips >= (wanted / 4).max(RESIDENT * multiprocessors / 2) && !in_place;
    let slice = if whole { span } else { span / (wanted / strips).max(1) };
    let slice = slice.max(sweep.members * kernel.trip()).next_power_of_two();
    let slices = span.div_ceil(slice);
    let partials =
        if slices > 1 || in_place { Partials::of_strips(&a, strip, span, slice) } else { Partials::of_slices(0) };
    let eviction = Eviction::of(gpu, &job.a);
    let launch = |partials| {
        // SAFETY: the kernel touches only what the operands store, and the partial sums, which lie in the workspace.
        unsafe { gpu.launch(&kernel, grid(gpu, strips, slices), &(product, sweep, slice, partials, eviction)) }
    };
    // SAFETY: the kernel delivers the sum of each slice that a strip has.
    unsafe { partials.launch(gpu, &product, kernel.scalar, launch) }.map(|()| Some("dense strips"))
}

impl Kernel for Dense {
    /// The number is the columns in a slice.
    type Arguments = (Product, Sweep, u32, Partials, Eviction);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: RESIDENT, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, sweep, slice, partials, eviction): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        multiply_slice::expand(scope, &product, &sweep, slice, &partials, &eviction, *self);
    }
}

/// One thread's rows, which are `spacing` apart from `first`. That is a power of two.
#[derive(CubeType)]
struct Rows {
    first: u32,
    spacing: u32,
    /// Where each starts. One that is past the end is a copy of the last, whose sum nobody takes.
    starts: Array<u64>,
    sums: Array<Number>,
    #[cube(comptime)]
    variant: Dense,
}

#[cube]
impl Rows {
    fn new(product: &Product, first: u32, spacing: u32, #[comptime] variant: Dense) -> Rows {
        let (starts, sums) =
            (Array::new(comptime!(variant.height as usize)), Array::new(comptime!(variant.height as usize)));
        let mut rows = Rows { first, spacing, starts, sums, variant };
        #[unroll]
        for down in 0..variant.height {
            rows.starts[down as usize] = product.a.row(min(first + spacing * down, product.a.rows - 1)).start;
            rows.sums[down as usize] = zero();
        }
        rows
    }

    /// A bit for each of the rows that comes before row `end`.
    fn before(&self, end: i32) -> u32 {
        let span = i32::cast_from(self.spacing * self.variant.height);
        let ahead = u32::cast_from(clamp(end - i32::cast_from(self.first), 0i32, span));
        (1u32 << ((ahead + self.spacing - 1) >> self.spacing.trailing_zeros())) - 1
    }

    /// A bit for each of the rows that has an element in `column`, other than one of a unit diagonal.
    fn stored_in(&self, a: &Operand, column: u32) -> u32 {
        let lowest = a.lowest + i32::cast_from(a.is_unit() & (a.lowest == 0));
        let highest = a.highest - i32::cast_from(a.is_unit() & (a.highest == 0));
        let column = i32::cast_from(column);
        self.before(min(column - lowest + 1, i32::cast_from(a.rows))) & !self.before(column - highest)
    }

    /// Adds the products of a trip of columns, `step` apart from `left` and before `end`. Unless they are `tested`,
    /// each is stored in every row. x is conjugated in place of A.
    fn add_trip(
        &mut self,
        product: &Product,
        policy: &Policy,
        left: u32,
        step: u32,
        end: u32,
        #[comptime] tested: bool,
    ) {
        let (a, scalar, trip) = (&product.a, comptime!(self.variant.scalar), comptime!(self.variant.trip()));
        let line = Line { start: 0u64, stride: a.column_stride, growth: a.column_growth };
        let mut elements = Array::<Number>::new(comptime!((trip * self.variant.height) as usize));
        let mut xs = Array::<Number>::new(comptime!(trip as usize));
        let mut stored = Array::<u32>::new(comptime!(trip as usize));
        #[unroll]
        for across in 0..trip {
            let (column, at) = (min(left + across * step, end - 1), comptime!(across as usize));
            let rows = select(tested.runtime(), self.stored_in(a, column), u32::MAX);
            stored[at] = select(left + across * step < end, rows, 0u32);
            #[unroll]
            for down in 0..self.variant.height {
                // Loading something else in place of an absent element needs no branch.
                let address = self.starts[down as usize] + line.at(column);
                let address = select(rows & comptime!(1u32 << down) != 0, address, product.x.address);
                elements[(across * self.variant.height + down) as usize] = policy.load(address, 0u32, true, scalar);
            }
        }
        // This keeps NVIDIA's compiler from waiting for some of those loads before it issues the others.
        sync_plane();
        #[unroll]
        for across in 0..trip {
            xs[across as usize] = product.x.read(min(left + across * step, end - 1), scalar);
        }
        #[unroll]
        for at in 0..comptime!(trip * self.variant.height) {
            let (across, down) = comptime!(((at / self.variant.height) as usize, (at % self.variant.height) as usize));
            let more =
                multiply_add(elements[at as usize], conjugate_if(a.is_conjugated(), xs[across]), self.sums[down]);
            self.sums[down] = select(stored[across] & comptime!(1u32 << down) != 0, more, self.sums[down]);
        }
    }
}

#[cube]
fn multiply_slice(
    product: &Product,
    sweep: &Sweep,
    slice: u32,
    partials: &Partials,
    eviction: &Eviction,
    #[comptime] variant: Dense,
) {
    wait_for_previous_kernel();
    let (a, scalar, trip) = (&product.a, comptime!(variant.scalar), comptime!(variant.trip()));
    let (strip, members) = (sweep.rows * variant.height, sweep.members);
    let top = min(block_index() * strip, a.rows);
    let columns = a.stored_columns(top, strip);
    let start = columns.0 + CUBE_POS_Y * slice;
    let end = min(start + slice, columns.1);
    if start >= end && partials.are_kept() {
        terminate!();
    }
    let policy = Policy::new(eviction);
    let mut rows = Rows::new(product, top + sweep.group(), sweep.rows, variant);
    for left in range_stepped(start, select(product.has_terms(scalar), end, 0u32), members * trip) {
        let (last_row, right) = (min(top + strip, a.rows) - 1, min(left + members * trip, end) - 1);
        let (least, most) = (a.diagonal(last_row, left), a.diagonal(top, right));
        if a.stores_diagonals(least, most) & (!a.is_unit() | (least > 0) | (most < 0)) {
            rows.add_trip(product, &policy, left + sweep.member(), members, end, false);
        } else {
            rows.add_trip(product, &policy, left + sweep.member(), members, end, true);
        }
    }
    if (members == 1) & !partials.are_kept() & !a.is_unit() {
        #[unroll]
        for down in 0..comptime!(variant.height as usize) {
            rows.sums[down] = conjugate_if(a.is_conjugated(), rows.sums[down]);
        }
        if rows.first < a.rows {
            product.finish_rows(rows.first, rows.spacing, &rows.sums, variant.height, scalar);
        }
    } else {
        deliver(product, sweep, partials, top, &rows.sums, variant);
    }
}

/// Adds up the threads' parts of each row of the strip from row `top`, and delivers the sums.
#[cube]
fn deliver(
    product: &Product,
    sweep: &Sweep,
    partials: &Partials,
    top: u32,
    parts: &Array<Number>,
    #[comptime] variant: Dense,
) {
    let scalar = comptime!(variant.scalar);
    let (a, strip, members) = (&product.a, sweep.rows * variant.height, sweep.members);
    let mut shared = Shared::<[Number]>::new_slice(comptime!((THREADS * (variant.height + 1)) as usize));
    #[unroll]
    for down in 0..variant.height {
        shared[(sweep.member() * (strip + 1) + down * sweep.rows + sweep.group()) as usize] = parts[down as usize];
    }
    sync_cube();
    // Each thread adds up at most `height` of a row's parts, with as many helpers as that takes.
    let (share, helpers) = (min(members, comptime!(variant.height).runtime()), max(members / variant.height, 1u32));
    for first in range_stepped(0u32, strip * helpers, THREADS) {
        let (row, helper) = ((first + UNIT_POS) >> helpers.trailing_zeros(), UNIT_POS & (helpers - 1));
        let mut sum = zero();
        #[unroll]
        for part in 0..variant.height {
            if part < share {
                sum += shared[((part * helpers + helper) * (strip + 1) + row) as usize];
            }
        }
        sum = conjugate_if(a.is_conjugated(), sum_over_block(sum, helpers - 1));
        if (helper == 0) & (top + row < a.rows) {
            if a.is_unit() & (CUBE_POS_Y == 0) & product.has_terms(scalar) {
                sum += product.x.read(top + row, scalar);
            }
            partials.deliver(product, top + row, CUBE_POS_Y, sum, scalar);
        }
    }
}
