//! The product of a large symmetric or Hermitian matrix with a vector, which reads each element once and uses it twice.
//!
//! A block takes one slice of a strip of rows. Each of its waves spans the strip, and takes a few columns at a time.

use super::sums::Partials;
use super::{Product, differ, other_half};
use crate::hint::{Eviction, Policy, load_predicated};
use crate::number::*;
use crate::operand::Operand;
use crate::sweep::has_near_rows;
use crate::threads::*;
use crate::workspace_if_any;
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Fill, Result, ScalarType};
use anyblas_kernel::prelude::*;

const WAVES: u32 = 4;
/// The blocks to give each multiprocessor, before the slices grow wider.
const WANTED_BLOCKS: u32 = 16;
/// The narrowest slice. Its row sums add a sixteenth to the traffic.
const LEAST_SLICE: u32 = 32;
/// The most elements in a block. The briefer blocks are, the less memory idles while the last ones end.
const MOST_ELEMENTS: u32 = 16 << 10;
/// In a band that is fewer strips wide than this, so many lanes idle that narrow strips are quicker.
const LEAST_STRIPS: usize = 4;
/// With fewer bytes than this for each multiprocessor, reading them twice is quicker than a second launch.
const LEAST_BYTES: usize = 64 << 10;
const WORKSPACE_BUDGET: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symmetric {
    scalar: ScalarType,
    /// The rows of a strip that each lane has.
    lane_rows: u32,
}

impl Symmetric {
    /// The variant with wide strips, and the one with narrow strips.
    pub fn all(scalar: ScalarType) -> [Self; 2] {
        [if scalar.is_half() { 8 } else { 4 }, 2].map(|lane_rows| Self { scalar, lane_rows })
    }

    /// The columns that a wave loads at once, for which a lane has 64 registers. Each has a lane to keep its sum.
    fn columns(self, target: &Target) -> u32 {
        (256 / bytes(self.scalar) / self.lane_rows).min(8).min(target.wave_size)
    }

    fn strip(self, target: &Target) -> u32 {
        self.lane_rows * target.wave_size
    }
}

/// Returns `None` for a job that the sweep of rows does better, or that the workspace is too small for.
///
/// # Safety
/// The terms of the job.
pub unsafe fn run(gpu: &Gpu, job: &Matvec) -> Result<Option<Strategy>> {
    let a = if has_near_rows(&job.a.layout) { other_half(&job.a) } else { job.a };
    let (layout, [wide, narrow]) = (a.layout, Symmetric::all(a.scalar));
    let band = (layout.highest - layout.lowest) as usize;
    let kernel = if band < LEAST_STRIPS * wide.strip(gpu.target()) as usize { narrow } else { wide };
    let strip = kernel.strip(gpu.target());
    if layout.fill == Fill::Zero
        || (layout.row_stride, layout.row_growth) != (1, 0)
        || band < strip as usize / 2
        || band * layout.rows < LEAST_BYTES * multiprocessors(gpu) as usize / a.scalar.size()
    {
        return Ok(None);
    }
    let product = Product::new(&Matvec { a, ..*job })?;
    let (strips, width) = (product.a.rows.div_ceil(strip), product.a.rows.min(band as u32 + strip));
    let slice = u64::from(strips) * u64::from(width) / u64::from(WANTED_BLOCKS * multiprocessors(gpu));
    let slice =
        1 << slice.min(width.next_power_of_two().min(MOST_ELEMENTS / strip).into()).max(LEAST_SLICE.into()).ilog2();
    let partials = Partials::of_strips(&product.a, strip, width, slice);
    let bytes = partials.bytes(&product, a.scalar);
    let Some(workspace) = (if bytes < WORKSPACE_BUDGET { workspace_if_any(gpu, bytes)? } else { None }) else {
        return Ok(None);
    };
    let partials = partials.at(&workspace);
    // SAFETY: the kernel reads only what the operands store, and writes only the partial sums.
    unsafe {
        gpu.launch(&kernel, grid(gpu, strips, width.div_ceil(slice)), &(product, partials, Eviction::of(gpu, &a)))?;
        partials.finish(gpu, &product, a.scalar).map(|()| Some("symmetric strips"))
    }
}

impl Kernel for Symmetric {
    type Arguments = (Product, Partials, Eviction);

    fn block(&self, target: &Target) -> Block {
        // With any more blocks, a lane would not have the registers to load a whole trip at once.
        let trip_bytes = self.columns(target) * self.lane_rows * bytes(self.scalar.sum());
        let min_resident = if self.scalar.size() > 8 { 3 } else { 5 - u32::from(trip_bytes > 128) };
        Block { min_resident, ..overlapping(WAVES * target.wave_size, target) }
    }

    fn define(&self, scope: &Scope, (product, partials, eviction): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        multiply_slice::expand(scope, &product, &partials, &eviction, *self);
    }
}

/// What one lane holds of a strip: every wave-th row, from `row`. Its elements of x and the sums that they make are
/// conjugated in place of A.
#[derive(CubeType)]
struct Lane {
    row: u32,
    xs: Array<Number>,
    sums: Array<Number>,
    #[cube(comptime)]
    variant: Symmetric,
}

#[cube]
impl Lane {
    /// A bit for each column of the trip from `first` that is before `end`, and in which one of this lane's rows stores
    /// an element off the diagonal.
    fn stored(&self, a: &Operand, first: u32, end: u32, #[comptime] down: u32) -> u32 {
        let row = self.row + comptime!(down * Target::current().wave_size);
        let columns = i32::cast_from(select(
            row < a.rows,
            min(end - first, comptime!(self.variant.columns(&Target::current()))),
            0u32,
        ));
        let diagonal = i32::cast_from(row) - i32::cast_from(first);
        let from = clamp(diagonal + a.lowest + i32::cast_from(a.lowest == 0), 0i32, columns);
        let to = clamp(diagonal + a.highest + i32::cast_from(a.highest != 0), 0i32, columns);
        (1u32 << u32::cast_from(to)) - (1u32 << u32::cast_from(from))
    }

    /// Adds a trip of columns from `first` to this lane's row sums, and returns its parts of their own sums. Unless they
    /// are `tested`, all of those elements are stored, and off the diagonal.
    fn add_columns(
        &mut self,
        product: &Product,
        policy: &Policy,
        first: u32,
        end: u32,
        #[comptime] tested: bool,
    ) -> Array<Number> {
        let (a, wave) = (&product.a, comptime!(Target::current().wave_size));
        let (scalar, lane_rows, columns) =
            comptime!((self.variant.scalar, self.variant.lane_rows, self.variant.columns(&Target::current())));
        let mut stored = Array::<u32>::new(comptime!(lane_rows as usize));
        #[unroll]
        for down in 0..lane_rows {
            stored[down as usize] = select(tested.runtime(), self.stored(a, first, end, down), u32::MAX);
        }
        let own_x = conjugate_if(a.is_conjugated(), product.x.read(min(first + UNIT_POS % columns, end - 1), scalar));
        let mut elements = Array::<Number>::new(comptime!((columns * lane_rows) as usize));
        let mut address = a.row(self.row).at(first);
        let mut gap = a.column_stride + i64::cast_from(a.column_growth) * i64::cast_from(first);
        #[unroll]
        for across in 0..columns {
            #[unroll]
            for down in 0..lane_rows {
                let wanted = stored[down as usize] & comptime!(1u32 << across) != 0;
                elements[(across * lane_rows + down) as usize] = if comptime!(tested) {
                    load_predicated(wanted, address, comptime!(down * wave), scalar)
                } else {
                    policy.load(address, comptime!(down * wave), false, scalar)
                };
            }
            address += u64::cast_from(gap);
            gap += i64::cast_from(a.column_growth);
        }
        // This keeps NVIDIA's compiler from waiting for some of those loads before it issues the others. lavapipe would
        // take it for a barrier of the block, whose waves make different numbers of trips.
        if comptime!(is_sm_from(0)) {
            sync_plane();
        }
        let mut totals = zeros(columns);
        #[unroll]
        for across in 0..columns {
            let x = broadcast(own_x, across, columns);
            #[unroll]
            for down in 0..comptime!(lane_rows as usize) {
                let (at, wanted) = (comptime!(across as usize), stored[down] & comptime!(1u32 << across) != 0);
                let element = elements[comptime!(at * lane_rows as usize + down)];
                self.sums[down] = select(wanted, multiply_add(element, x, self.sums[down]), self.sums[down]);
                totals[at] = select(wanted, multiply_add(element, self.xs[down], totals[at]), totals[at]);
            }
        }
        totals
    }
}

/// The sum over a wave of one of each lane's `len` values: the one that the low bits of the lane's index name. Each
/// exchange halves the values that a lane keeps.
#[cube]
fn sum_each_over_wave(values: &mut Array<Number>, #[comptime] len: u32) -> Number {
    #[unroll]
    for step in 0..comptime!(len.ilog2()) {
        let half = comptime!(len >> (step + 1));
        #[unroll]
        for i in 0..comptime!(half as usize) {
            let (low, high, upper) = (values[i], values[comptime!(i + half as usize)], UNIT_POS & half != 0);
            values[i] = select(upper, high, low) + shuffle_xor(select(upper, low, high), half);
        }
    }
    let mut sum = values[0];
    #[unroll]
    for bit in comptime!(len.ilog2())..comptime!(Target::current().wave_size.ilog2()) {
        sum += shuffle_xor(sum, comptime!(1u32 << bit));
    }
    sum
}

#[cube]
fn multiply_slice(product: &Product, partials: &Partials, eviction: &Eviction, #[comptime] variant: Symmetric) {
    wait_for_previous_kernel();
    let (a, scalar, lane_rows) = (&product.a, comptime!(variant.scalar), comptime!(variant.lane_rows));
    let (wave, strip) = comptime!((Target::current().wave_size, variant.strip(&Target::current())));
    let (top, lane_index, wave_index) = (block_index() * strip, UNIT_POS % wave, UNIT_POS / wave);
    let columns = a.stored_columns(min(top, a.rows), strip);
    let start = columns.0 + CUBE_POS_Y * partials.slice_columns();
    let end = min(start + partials.slice_columns(), columns.1);
    if top >= a.rows || start >= end || !product.has_terms(scalar) {
        terminate!();
    }

    let (mirror_conjugated, trip) =
        (differ(a.is_conjugated(), a.is_hermitian()), comptime!(variant.columns(&Target::current())));
    let mut lane = Lane { row: top + lane_index, xs: zeros(lane_rows), sums: zeros(lane_rows), variant };
    #[unroll]
    for down in 0..lane_rows {
        let x = product.x.read(min(lane.row + down * wave, a.rows - 1), scalar);
        lane.xs[down as usize] = conjugate_if(mirror_conjugated, x);
    }
    let policy = Policy::new(eviction);
    for first in range_stepped(start + wave_index * trip, end, comptime!(WAVES * trip)) {
        let (least, most) =
            (a.diagonal(top + comptime!(strip - 1), first), a.diagonal(top, first + comptime!(trip - 1)));
        let inside = top + strip <= a.rows && first + trip <= end;
        let total = if inside && a.stores_diagonals(least, most) && (least > 0 || most < 0) {
            sum_each_over_wave(&mut lane.add_columns(product, &policy, first, end, false), trip)
        } else {
            sum_each_over_wave(&mut lane.add_columns(product, &policy, first, end, true), trip)
        };
        let total = conjugate_if(mirror_conjugated, total);
        if lane_index < trip && first + lane_index < end {
            partials.of_strip(a, first + lane_index, block_index()).store(total);
        }
    }

    let mut shared = Shared::<[Number]>::new_slice(comptime!((WAVES * strip) as usize));
    #[unroll]
    for down in 0..lane_rows {
        shared[(wave_index * strip + down * wave + lane_index) as usize] = lane.sums[down as usize];
    }
    sync_cube();
    for row in range_stepped(UNIT_POS, min(strip.runtime(), a.rows - top), comptime!(WAVES * wave)) {
        let mut sum = zero();
        #[unroll]
        for other in 0..WAVES {
            sum += shared[(other * strip + row) as usize];
        }
        sum = conjugate_if(a.is_conjugated(), sum);
        if (start <= top + row) & (top + row < end) {
            sum += product.diagonal_term(top + row, scalar);
        }
        partials.of_slice(a, top + row, CUBE_POS_Y).store(sum);
    }
}
