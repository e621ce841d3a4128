//! The product of a narrow band with a vector. Its rows are too short to share, so a block copies a stretch of the
//! band's storage to shared memory, in the order that it lies, and each thread then sums one row from there.

use super::stretch::{Stretch, finish_staging};
use super::{Product, differ, other_half};
use crate::number::*;
use crate::radix::Radix;
use crate::strided::Strided;
use crate::threads::*;
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Fill, Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The shared memory that the blocks on a multiprocessor of sm_90 take in all, and that each needs beside its own. The
/// rest is a cache, which holds what is on its way.
const SHARED_KIB: u32 = 196;
const RESERVED_KIB: u32 = 1;
/// A block's rows are a multiple of this, so that no lane idles.
const ROW_GROUP: u32 = 32;
/// A block's worth of steps between lines, in bytes, fits in 32 bits.
const MAX_STRIDE: usize = 1 << 18;
/// With fewer rows than this for each multiprocessor, it is quicker to share them among more threads.
const LEAST_ROWS: u32 = 64;
/// The most terms that a thread adds at once. Each shorter trip has half as many.
const LONGEST_TRIP: u32 = 8;
/// What a thread loads at once of the band and of x, as sums.
const LINES_TRIP_BYTES: u32 = 64;
const VECTOR_TRIP_BYTES: u32 = 16;

arguments! {
    /// The storage of a band is a matrix of lines, each of which is a column of the band, or else a row.
    pub struct Lines {
        /// Where line 0 would start if all of it were inside the matrix, and the step between lines.
        origin: u64,
        line_stride: i32,
        /// The lines, the positions that cross them, and how far before its own position a line starts.
        count: u32,
        positions: u32,
        before: u32,
        width: Radix,
        /// Whether a row of the product lies along a line, across the lines, or both.
        along: u32,
        across: u32,
        /// The rows of a block, and the lines that it stages: how many, and how many of them precede its first row.
        rows: u32,
        staged: u32,
        early: u32,
        /// The lines that a block's threads span.
        pass: Radix,
        /// The step between lines in shared memory, which spreads them over the banks.
        pitch: u32,
        /// In place, the copies of the elements of x that lie within a width of each block's rows. Otherwise 0.
        edges: u64,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Band {
    scalar: ScalarType,
    /// The blocks that share a multiprocessor.
    resident: u32,
}

impl Band {
    /// The variant for the narrowest bands, and one with more room.
    pub fn all(scalar: ScalarType) -> [Self; 2] {
        [6, 4].map(|resident| Self { scalar, resident })
    }

    fn room(self, target: &Target) -> u32 {
        ((SHARED_KIB / self.resident - RESERVED_KIB) << 10).min(target.shared_bytes) / bytes(self.scalar.sum())
    }
}

impl Lines {
    /// The plan for a narrow band with many rows, if shared memory is enough for it.
    fn new(gpu: &Gpu, a: &Matrix, kernel: Band) -> Option<Self> {
        let (multiprocessors, room) = (multiprocessors(gpu), kernel.room(gpu.target()));
        let (by_rows, mirrored) = (a.layout.row_stride != 1, a.layout.fill != Fill::Zero);
        let stored = if by_rows { a.layout.transpose() } else { a.layout };
        let (width, each) = (stored.highest - stored.lowest + 1, a.layout.rows as u32 / multiprocessors);
        let dense = stored.is_linear() && stored.row_stride == 1 && stored.column_stride.unsigned_abs() <= MAX_STRIDE;
        if width > THREADS as isize || each < LEAST_ROWS || !dense {
            return None;
        }
        let (width, across, size) = (width as u32, mirrored || !by_rows, a.scalar.size());
        let (overlap, pitch) = (if across { width - 1 } else { 0 }, width | 1);
        let fitting = (room.saturating_sub(2 * width + overlap * pitch) / (pitch + 1)).min(each.max(THREADS));
        let rows = fitting - fitting % ROW_GROUP;
        // Lines that reach in from other blocks' rows are read again.
        (rows >= overlap.max(1)).then(|| Self {
            origin: a.address.wrapping_sub((stored.highest as usize * size) as u64),
            line_stride: (stored.column_stride + 1) as i32 * size as i32,
            count: stored.columns as u32,
            positions: stored.rows as u32,
            before: stored.highest as u32,
            width: Radix::new(width),
            along: (mirrored || by_rows).into(),
            across: across.into(),
            rows,
            staged: rows + overlap,
            early: if across { -stored.lowest as u32 } else { 0 },
            pass: Radix::new(THREADS / width),
            pitch,
            edges: 0,
        })
    }
}

/// Returns `None` for a job that is not a narrow band with many rows.
///
/// # Safety
/// The terms of the job.
pub unsafe fn run(gpu: &Gpu, job: &Matvec) -> Result<Option<Strategy>> {
    let a = if job.a.layout.fill != Fill::Zero && job.a.layout.row_stride != 1 { other_half(&job.a) } else { job.a };
    let [small, large] = Band::all(a.scalar).map(|kernel| Some((kernel, Lines::new(gpu, &a, kernel)?)));
    let busy = small.filter(|(_, lines)| lines.rows > THREADS / 2);
    let Some((kernel, mut lines)) = busy.or(large) else { return Ok(None) };
    let product = Product::new(&Matvec { a, ..*job })?;
    let blocks = product.a.rows.div_ceil(lines.rows);
    let edges = u64::from(blocks) * u64::from(2 * lines.width.value);
    let workspace = (job.x == job.y).then(|| gpu.workspace(edges * a.scalar.size() as u64)).transpose()?;
    // SAFETY: the kernels touch only what the operands store, and the workspace. In place, a block reads its own rows
    // of x before it writes them, and only copies of the others.
    unsafe {
        if let Some(workspace) = &workspace {
            lines.edges = workspace.address();
            let grid = grid(gpu, blocks.div_ceil(lines.pass.value), 2);
            gpu.launch(&SaveEdges(a.scalar), grid, &(product.x, lines, blocks))?;
        }
        gpu.launch(&kernel, grid(gpu, blocks, 1), &(product, lines)).map(|()| Some("staged band"))
    }
}

impl Kernel for Band {
    type Arguments = (Product, Lines);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: self.resident, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, lines): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        multiply_band::expand(scope, &product, &lines, *self);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SaveEdges(pub ScalarType);

impl Kernel for SaveEdges {
    /// The number is the blocks of the product.
    type Arguments = (Strided, Lines, u32);

    fn block(&self, target: &Target) -> Block {
        overlapping(THREADS, target)
    }

    fn define(&self, scope: &Scope, (x, lines, blocks): Expand<Self::Arguments>) {
        compute_in(scope, self.0);
        save_edges::expand(scope, &x, &lines, blocks, self.0);
    }
}

/// The grid's second axis is the edge before a block's rows, and then the one after them.
#[cube]
fn save_edges(x: &Strided, lines: &Lines, blocks: u32, #[comptime] scalar: ScalarType) {
    wait_for_previous_kernel();
    let ((line, place), width) = (lines.width.split(UNIT_POS), lines.width.value);
    let block = block_index() * lines.pass.value + line;
    let column = block * lines.rows + place + CUBE_POS_Y * (lines.rows + width) - width;
    if (line < lines.pass.value) & (block < blocks) & (column < lines.count) {
        store(lines.edge(block, CUBE_POS_Y * width + place, scalar), load(x.at(column), scalar), scalar);
    }
}

#[cube]
impl Lines {
    /// Where the elements of x start in shared memory. No row reaches the first.
    fn vector(&self) -> u32 {
        self.staged * self.pitch
    }

    /// The address of one of a block's saved elements of x.
    fn edge(&self, block: u32, index: u32, #[comptime] scalar: ScalarType) -> u64 {
        let place = u64::cast_from(block) * u64::cast_from(2 * self.width.value) + u64::cast_from(index);
        self.edges + place * comptime!(u64::from(bytes(scalar)))
    }

    /// Starts to copy the elements of x from a width before the block's rows to a width after them.
    fn stage_vector(&self, product: &Product, shared: &mut [Number], #[comptime] scalar: ScalarType) {
        let (x, width, len, top) = (&product.x, self.width.value, product.a.columns, block_index() * self.rows);
        let own = Stretch {
            first: UNIT_POS,
            spacing: THREADS.runtime(),
            start: 0u32,
            end: min(self.rows, len - min(top, len)),
            address: x.at(top + UNIT_POS),
            stride: x.stride,
            place: self.vector() + width + UNIT_POS,
            pitch: 1u32,
            spare: self.vector(),
        };
        own.stage(shared, VECTOR_TRIP_BYTES, scalar);
        for at in range_stepped(UNIT_POS, 2 * width, THREADS) {
            let place = select(at < width, at, at + self.rows);
            let (column, saved) = (top + place - width, self.edge(block_index(), at, scalar));
            if column < len {
                shared[(self.vector() + place) as usize] = load(select(self.edges != 0, saved, x.at(column)), scalar);
            }
        }
    }

    /// This thread's part of the staged lines, but for a `unit` diagonal: one place in every few of them.
    fn stretch(&self, unit: bool, #[comptime] scalar: ScalarType) -> Stretch {
        let ((line, place), top) = (self.width.split(UNIT_POS), i32::cast_from(block_index() * self.rows));
        // How far an element's line is past its position.
        let lead = i32::cast_from(self.before) - i32::cast_from(place);
        let earliest = top - i32::cast_from(self.early);
        let end = min(i32::cast_from(self.positions) + lead, i32::cast_from(self.count)) - earliest;
        let end = u32::cast_from(clamp(end, 0i32, i32::cast_from(self.staged)));
        let stride = i64::cast_from(self.line_stride);
        Stretch {
            first: line,
            spacing: self.pass.value,
            start: u32::cast_from(max(max(lead, 0i32) - earliest, 0i32)),
            end: select((line < self.pass.value) & !(unit & (lead == 0)), end, 0u32),
            address: self.origin
                + u64::cast_from(i64::cast_from(earliest + i32::cast_from(line)) * stride)
                + u64::cast_from(place * comptime!(bytes(scalar))),
            stride,
            place: line * self.pitch + place,
            pitch: self.pitch,
            spare: self.vector(),
        }
    }
}

/// `sum` plus the products of `len` elements, `step` apart from `first`, with the consecutive ones from `x`. It takes the
/// longest trips that fit, since a loop that the compiler unrolls spends most of its instructions on addresses.
#[cube]
fn add_products(sum: Number, shared: &[Number], first: u32, step: u32, x: u32, len: u32, conjugate: bool) -> Number {
    let mut total = sum;
    let mut done = 0u32;
    #[unroll]
    for tier in 0..comptime!(LONGEST_TRIP.ilog2() + 1) {
        let trip = comptime!(LONGEST_TRIP >> tier);
        while done + trip <= len {
            let (first, x) = (unwrapped(first + done * step), unwrapped(x + done));
            #[unroll]
            for i in 0..trip {
                let element = conjugate_if(conjugate, shared[(first + unwrapped(step) * i) as usize]);
                total = multiply_add(element, shared[(x + i) as usize], total);
            }
            // The unknown step keeps the compilers from unrolling the loop.
            done += trip + CUBE_POS_Y;
        }
    }
    total
}

#[cube]
fn multiply_band(product: &Product, lines: &Lines, #[comptime] variant: Band) {
    wait_for_previous_kernel();
    let (scalar, room) = comptime!((variant.scalar, variant.room(&Target::current())));
    let (a, top, width, pitch) = (&product.a, block_index() * lines.rows, lines.width.value, lines.pitch);
    if top >= a.rows {
        terminate!();
    }
    let mut shared = Shared::<[Number]>::new_slice(comptime!(room as usize));
    // What lies outside the matrix or x counts as zero.
    if (top < width) | (top + lines.rows + width > min(lines.count, lines.positions)) {
        for place in range_stepped(UNIT_POS, lines.vector() + lines.rows + 2 * width, THREADS) {
            shared[place as usize] = zero();
        }
        sync_cube();
    }
    let has_terms = product.has_terms(scalar);
    if has_terms {
        lines.stretch(a.is_unit(), scalar).stage(&mut shared, LINES_TRIP_BYTES, scalar);
        lines.stage_vector(product, &mut shared, scalar);
    }
    finish_staging();
    let (before, after) = (lines.before, width - 1 - lines.before);
    // A and the sum are conjugated in place of x.
    let conjugate = differ(a.is_conjugated(), product.x.is_conjugated());
    for local in range_stepped(UNIT_POS, min(lines.rows, a.rows - top), THREADS) {
        let (centre, x) = ((local + lines.early) * pitch + before, lines.vector() + width + local);
        let mut sum = zero();
        if has_terms {
            let element = conjugate_if(conjugate, shared[centre as usize]);
            let own = select(
                a.is_hermitian(),
                scale(real_part(element), shared[x as usize]),
                multiply(element, shared[x as usize]),
            );
            sum = select(a.is_unit(), shared[x as usize], own);
            if lines.across != 0 {
                let step = pitch - 1;
                sum = add_products(sum, &shared, centre - after * step, step, x - after, after, conjugate);
                sum = add_products(sum, &shared, centre + step, step, x + 1, before, conjugate);
            }
            if lines.along != 0 {
                let conjugate = differ(conjugate, a.is_hermitian());
                sum = add_products(sum, &shared, centre - before, 1u32, x - before, before, conjugate);
                sum = add_products(sum, &shared, centre + 1, 1u32, x + 1, after, conjugate);
            }
        }
        product.finish(top + local, conjugate_if(product.x.is_conjugated(), sum), scalar);
    }
}
