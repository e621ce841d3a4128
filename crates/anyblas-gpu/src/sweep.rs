//! How a product with a vector shares out the stored elements of a matrix, row by row, whatever its storage, and the
//! cost model that chooses the shares.
//!
//! A block takes some rows, a group of its threads shares each row, and a long row is cut into slices among blocks.

use crate::operand::Operand;
use crate::threads::{THREADS, block_index, grid, multiprocessors};
use anyblas_core::{Fill, Layout};
use anyblas_kernel::prelude::*;

/// The elements that a thread loads at once, where its row is long enough.
pub const TRIP: u32 = 8;
/// The same at the end of a row.
pub const SHORT_TRIP: u32 = 2;

/// The threads to give each multiprocessor: about three times what it holds. More would spend their time starting.
const WANTED_THREADS: u32 = 2304;
/// A matrix of more bytes than this comes from memory and not from a cache.
const CACHED_BYTES: usize = 16 << 20;
/// The fewest consecutive bytes that a block should read: a sector of the cache, and a burst from memory.
const CACHED_RUN: usize = 32;
const STREAMED_RUN: usize = 256;
/// The fewest threads that share a row which is contiguous and long enough for them.
const LEAST_MEMBERS: u32 = 8;
/// The fewest elements that are worth a thread of their own.
const SHARE: u32 = TRIP;
/// The same where there are rows enough to fill the device, and starting a thread is not free.
const BUSY_SHARE: u32 = 2 * TRIP;
/// The trips that take as long as the launch that adds up slices.
const TRIPS_A_LAUNCH: u32 = 4;
const MOST_SLICES: u32 = 2048;

/// Whether the elements of a row are nearer each other in memory than those of a column.
pub fn has_near_rows(layout: &Layout) -> bool {
    match (layout.row_growth, layout.column_growth) {
        (0, 0) => layout.rows == 1 || layout.columns > 1 && layout.column_stride.abs() <= layout.row_stride.abs(),
        (_, column_growth) => column_growth == 0,
    }
}

/// The most elements that a row stores.
pub fn width(layout: &Layout) -> usize {
    layout.columns.min((layout.highest - layout.lowest + 1) as usize)
}

arguments! {
    pub struct Sweep {
        /// The rows of a block, and the threads of a row. Their product is [`THREADS`].
        pub rows: u32,
        pub members: u32,
        /// Where a thread's row and its place in the row's group lie in the bits of its index.
        row_shift: u32,
        member_shift: u32,
        pub slices: u32,
        /// The most elements in a slice: a whole number of trips.
        slice: u32,
    }
}

impl Sweep {
    /// The sweep of `rows` rows, of one or more matrices with elements of `size` bytes.
    pub fn new(gpu: &Gpu, layout: &Layout, rows: u32, size: usize) -> Self {
        let width = width(layout);
        let elements = rows as usize * width;
        let run = if elements * size > CACHED_BYTES { STREAMED_RUN } else { CACHED_RUN };
        let (width, neighbours) = (width as u32, (run / size).min(layout.rows.next_power_of_two()) as u32);
        let wanted = multiprocessors(gpu) * WANTED_THREADS;
        let along = has_near_rows(layout);
        // Neighbouring threads must read neighbouring elements, and each wants a whole trip.
        let (least, most) = if along { (LEAST_MEMBERS, THREADS) } else { (1, THREADS / neighbours) };
        let useful = if layout.fill != Fill::Zero && 2 * elements <= wanted as usize {
            // A symmetric row is walked twice, which in a small matrix takes longer than the launch.
            width.div_ceil(SHORT_TRIP).next_power_of_two()
        } else {
            1 << (width / if rows >= wanted { BUSY_SHARE } else { SHARE }).max(1).ilog2()
        };
        let members = wanted.div_ceil(rows).next_power_of_two().clamp(least, most).min(useful);
        let trips = width.div_ceil(members * TRIP);
        let slices =
            (wanted / rows.saturating_mul(members).max(THREADS)).min(trips / TRIPS_A_LAUNCH).clamp(1, MOST_SLICES);
        let slice = width.div_ceil(slices).next_multiple_of(members * TRIPS_A_LAUNCH * TRIP);
        Self { slices: width.div_ceil(slice), slice, ..Self::of_groups(members, along) }
    }

    /// Whole rows, of `members` threads each. Those are neighbours if `along` is set.
    pub fn of_groups(members: u32, along: bool) -> Self {
        let rows = THREADS / members;
        let (row_shift, member_shift) = if along { (members.ilog2(), 0) } else { (0, rows.ilog2()) };
        Self { rows, members, row_shift, member_shift, slices: 1, slice: u32::MAX }
    }

    /// The sweep of a square matrix by at most `blocks` blocks, if that is quicker than a second launch.
    pub fn within(blocks: u32, layout: &Layout) -> Option<Self> {
        let (width, members) = (width(layout) as u32, 1 << (blocks * THREADS / layout.rows as u32).checked_ilog2()?);
        let members = width.div_ceil(TRIP).next_power_of_two().min(members);
        (width <= members * TRIPS_A_LAUNCH * TRIP).then(|| Self::of_groups(members, has_near_rows(layout)))
    }

    pub fn grid(&self, gpu: &Gpu, rows: u32) -> [u32; 3] {
        grid(gpu, rows.div_ceil(self.rows), self.slices)
    }
}

#[cube]
impl Sweep {
    pub fn row(&self) -> u32 {
        block_index() * self.rows + self.group()
    }

    /// Which of the block's groups this thread is in.
    pub fn group(&self) -> u32 {
        (UNIT_POS >> self.row_shift) & (self.rows - 1)
    }

    /// This thread's place in the group that shares its row.
    pub fn member(&self) -> u32 {
        (UNIT_POS >> self.member_shift) & (self.members - 1)
    }

    /// The bits in which the indices of a group's threads differ.
    pub fn group_mask(&self) -> u32 {
        (self.members - 1) << self.member_shift
    }

    /// This thread's way through the stored elements of its row.
    pub fn walk(&self, a: &Operand) -> Walk {
        let (top, row) = (block_index() * self.rows, self.row());
        let (block_start, block_end) = a.stored_columns(min(top, a.rows), self.rows);
        let (start, end) = a.stored_columns(min(row, a.rows), 1u32);
        let period = min(block_end - block_start, u32::cast_from(a.highest - a.lowest) + 1);
        let first = CUBE_POS_Y * self.slice;
        Walk {
            row,
            start,
            len: end - start,
            period,
            turn: (start - block_start) % max(period, 1u32),
            first: first + self.member(),
            end: select(row < a.rows && start < end, min(first + self.slice, period), 0u32),
            members: self.members,
        }
    }
}

/// The steps of one thread along its row.
///
/// The rows of a band start in different columns. Each is walked from a point that is turned by as much, and wraps
/// round, so at each step neighbouring rows are in one column, and no thread idles.
#[derive(CubeType)]
pub struct Walk {
    pub row: u32,
    /// The row's stored columns.
    start: u32,
    len: u32,
    /// The steps in which each row of the block meets all of its columns, and the step at which this one starts.
    period: u32,
    turn: u32,
    /// This thread's first step, and the end of its slice.
    pub first: u32,
    pub end: u32,
    pub members: u32,
}

#[cube]
impl Walk {
    /// How far a step is from the row's first stored column.
    fn offset(&self, step: u32) -> u32 {
        // Before the turn, the first of these has wrapped round to be the larger.
        min(step - self.turn, step - self.turn + self.period)
    }

    /// Whether, in every lane, all of a trip of `trip` elements from `step` counts and none of it wraps round.
    pub fn is_straight(&self, step: u32, #[comptime] trip: u32) -> bool {
        let span = self.members * comptime!(trip - 1);
        plane_all((step + span < self.end) & (self.offset(step) + span < self.len))
    }

    /// The step at which the straight trips from `step` end, in this lane.
    pub fn straight_end(&self, step: u32, #[comptime] trip: u32) -> u32 {
        min(self.end, step + self.len - self.offset(step)) - self.members * comptime!(trip - 1)
    }

    /// The column of element `index` of the trip from `step`, and whether it counts. One that does not count is still
    /// stored, so no load needs a branch.
    pub fn column(&self, step: u32, #[comptime] index: u32, #[comptime] straight: bool) -> (u32, bool) {
        let ahead = index * self.members;
        if comptime!(straight) {
            (self.start + self.offset(step) + ahead, true.runtime())
        } else {
            let offset = self.offset(step + ahead);
            (self.start + min(offset, self.len - 1), (step + ahead < self.end) & (offset < self.len))
        }
    }
}
