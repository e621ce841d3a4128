//! The product of small matrices, many to a block.
//!
//! A block's threads read the inputs in the order in which they lie in memory, whatever their sizes, into shared memory
//! with the depth contiguous. Each thread then sums a few rows of one or two columns, while the next matrices are on their way.
//! Blocks are persistent, so a thread works out only once which elements are its own.

use super::panels::{Method, Panel, inputs};
use super::product::{Product, Run, Structure, Types};
use super::schedule::Tile;
use super::{Machine, bounded_by_memory};
use crate::number::*;
use crate::operand::Operand;
use crate::radix::Radix;
use crate::threads::{block_index, grid, multiprocessors, overlapping, prefetch, unwrapped, wait_for_previous_kernel};
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Batch, Layout, Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// Several small blocks overlap each other's barriers better than a few large ones.
const THREADS: u32 = 128;
/// The bytes of each input that a thread has in flight, once widened to the type of the sums.
const THREAD_BYTES: u32 = 32;
/// The shared memory of each input, which leaves room to pad the lines.
const SHARED_BYTES: u32 = 6 << 10;
/// The blocks that a multiprocessor's registers hold.
const RESIDENT: u32 = 4;
/// The longest side at which a thread takes a single column.
const NARROW_SIDE: usize = 12;
const MAX_SIDE: usize = 128;
const MAX_DEPTH: usize = 1024;

/// The elements of each input that a thread loads at a time.
fn loads(scalar: ScalarType) -> u32 {
    THREAD_BYTES / bytes(scalar.sum())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Small {
    pub types: Types,
    /// The rows that a thread sums at a time.
    pub run: u32,
    /// The columns in which it does so.
    pub width: u32,
}

impl Small {
    /// The rows and columns that a thread sums. Two columns halve the reads of shared memory, which bound all but the
    /// smallest products, at the price of more scattered stores.
    pub const PATCHES: [(u32, u32); 2] = [(6, 1), (5, 2)];

    pub fn takes(types: Types) -> bool {
        matches!(types.structure, Structure::None | Structure::Fused)
    }

    /// The numbers in so many bytes.
    fn numbers(self, room: u32) -> u32 {
        room / bytes(self.types.input.sum())
    }
}

arguments! {
    /// The order in which threads take the elements of an input: along a line, then by line, then by member.
    pub struct Walk {
        along: Radix,
        lines: Radix,
        /// 1 if a line runs along the depth, else 0.
        along_depth: u32,
        /// 1 if each member of a set is looked up, and 0 if they lie within 32 bits of the first.
        scattered: u32,
    }

    pub struct Shape {
        left: Walk,
        right: Walk,
        /// The threads that share a row, rounded up so that pairs of lanes read the same rows, and the runs in each.
        columns: Radix,
        runs: Radix,
        /// The members that a block takes at a time: no more than its threads.
        members: u32,
        /// The 16-byte pieces from one row of an input to the next, in shared memory. An odd number spares the banks.
        pitch: u32,
    }
}

impl Walk {
    fn new(input: &Matrix, members: usize) -> Self {
        let layout = input.layout;
        let along_depth =
            layout.rows == 1 || layout.columns > 1 && layout.column_stride.abs() <= layout.row_stride.abs();
        let sides = if along_depth { [layout.columns, layout.rows] } else { [layout.rows, layout.columns] };
        let [along, lines] = sides.map(|side| Radix::new(side.max(1) as u32));
        let scattered = matches!(input.batch, Batch::Table(_)) || !is_compact(input, members);
        Self { along, lines, along_depth: along_depth.into(), scattered: scattered.into() }
    }
}

/// Whether 32 bits hold the distance in bytes between any two elements of `members` members, tables aside.
fn is_compact(matrix: &Matrix, members: usize) -> bool {
    let Layout { rows, columns, row_stride, column_stride, .. } = matrix.layout;
    let span = |len: usize, stride: isize| len.saturating_sub(1) as u128 * stride.unsigned_abs() as u128;
    let batch = if let Batch::Stride(stride) = matrix.batch { span(members, stride) } else { 0 };
    (batch + span(rows, row_stride) + span(columns, column_stride)) * (matrix.scalar.size() as u128) < 1 << 31
}

#[derive(Debug)]
pub struct Plan {
    kernel: Small,
    shape: Shape,
    time: f64,
}

impl Plan {
    /// The plan for a job whose matrices fit in a block.
    pub fn best(gpu: &Gpu, job: &Matmul) -> Option<Self> {
        let (rows, columns, _) = job.shape();
        Self::new(gpu, job, Small::PATCHES[usize::from(rows.max(columns) > NARROW_SIDE && columns > 1)])
    }

    /// The same with a chosen one of [`Small::PATCHES`].
    pub fn new(gpu: &Gpu, job: &Matmul, (run, width): (u32, u32)) -> Option<Self> {
        let kernel = Small { types: Types::of(job), run, width };
        let (input, (rows, columns, depth)) = (job.a.scalar, job.shape());
        let compact = inputs(job).iter().all(|input| is_compact(input, 1));
        if !Small::takes(kernel.types) || rows.max(columns) > MAX_SIDE || depth > MAX_DEPTH || !compact {
            return None;
        }
        let (side, pieces) = (rows.max(columns), depth.div_ceil(kernel.numbers(16) as usize));
        let (pitch, runs, threads) = (pieces | 1, rows.div_ceil(kernel.run as usize), THREADS as usize);
        let columns = columns.div_ceil(kernel.width as usize);
        let columns = if columns > 6 { columns.next_multiple_of(2) } else { columns };
        let blocks = (RESIDENT * multiprocessors(gpu)) as usize;
        let loaded = threads * loads(input) as usize / (side * depth.max(1));
        let most = loaded.min(SHARED_BYTES as usize / (16 * side * pitch)).min(threads).min(job.count.div_ceil(blocks));

        // Instructions: those of a thread's loads, and of each pass in which it sums a run. Half of a wider type's arithmetic
        // hides behind the rest.
        let term = (parts(input).pow(2) * (1 + u32::from(is_double(input)))).div_ceil(2) * kernel.run * kernel.width;
        let pass = f64::from(40 + (30 + 8 * kernel.run) * kernel.width)
            + pieces as f64 * f64::from(kernel.numbers(16) * term + 4 * kernel.run);
        let time = |members: usize| {
            let round = f64::from(40 + 20 * loads(input)) + (members * runs * columns).div_ceil(threads) as f64 * pass;
            job.count.div_ceil(members * blocks) as f64 * round * f64::from(RESIDENT * THREADS) / Machine::ISSUE_RATE
        };
        // Fewer members may save a pass that would be mostly empty.
        let filling = most * runs * columns / threads * threads / (runs * columns);
        let members =
            [most, filling].into_iter().filter(|&members| members > 0).min_by(|a, b| time(*a).total_cmp(&time(*b)))?;
        let [left, right] = inputs(job).map(|input| Walk::new(&input, members));
        let [runs_of_column, columns] = [runs, columns].map(|len| Radix::new(len as u32));
        let shape = Shape { left, right, columns, runs: runs_of_column, members: members as u32, pitch: pitch as u32 };
        Some(Self { kernel, shape, time: Machine::LAUNCH + Machine::LATENCY + bounded_by_memory(job, time(members)) })
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "small"
    }

    fn time(&self) -> f64 {
        self.time
    }

    /// Each matrix is one tile, so only the batch is cut.
    fn tile(&self) -> Tile {
        Tile { rows: MAX_SIDE as u32, columns: MAX_SIDE as u32, depth: MAX_DEPTH as u32 }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, _: u64) -> Result {
        let product = Product::new(job, panel)?;
        // A software driver limits the turns of a thread's loops.
        let most = if gpu.properties().software { u32::MAX } else { RESIDENT * multiprocessors(gpu) };
        let grid = grid(gpu, product.count.div_ceil(self.shape.members).min(most), 1);
        // SAFETY: the kernel touches only what the operands store.
        unsafe { gpu.launch(&self.kernel, grid, &(product, self.shape)) }
    }
}

impl Kernel for Small {
    type Arguments = (Product, Shape);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: RESIDENT, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, shape): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        small::expand(scope, &product, &shape, *self);
    }
}

/// One thread's elements of an input: the same ones of each set of members that its block takes.
#[derive(CubeType)]
struct Share {
    /// Each element's bytes from the corner of its matrix, or of the set's first if they are not scattered, plus `BIAS`.
    offsets: Array<u32>,
    /// Each one's member and its place in shared memory. Spare ones have a member that no set has, and a spare place.
    members: Array<u32>,
    places: Array<u32>,
    values: Array<Number>,
    /// In the set that is fetched next, the address of the first member, or of the one with this thread's number.
    base: u64,
    /// What a table adds to that. It is kept apart so that nothing waits for it until the next round.
    entry: u64,
    scattered: bool,
    #[cube(comptime)]
    scalar: ScalarType,
}

/// Keeps offsets positive, which saves a register each.
const BIAS: u32 = 1 << 31;

#[cube]
impl Share {
    fn new(source: &Operand, shape: &Shape, walk: &Walk, #[comptime] side: u32, #[comptime] kernel: Small) -> Share {
        let (scalar, room) =
            comptime!(([kernel.types.input, kernel.types.right][side as usize], kernel.numbers(SHARED_BYTES)));
        let (len, pitch) = (comptime!(loads(scalar) as usize), shape.pitch * comptime!(kernel.numbers(16)));
        let scattered = walk.scattered != 0;
        let member_stride = select(scattered, 0u32, u32::cast_from(source.batch_stride));
        let mut share = Share {
            offsets: Array::new(len),
            members: Array::new(len),
            places: Array::new(len),
            values: zeros(comptime!(len as u32)),
            base: 0u64,
            entry: 0u64,
            scattered,
            scalar,
        };
        #[unroll]
        for i in 0..len {
            let (rest, along) = walk.along.split(UNIT_POS + comptime!(i as u32 * THREADS));
            let (member, line) = walk.lines.split(rest);
            let (row, depth) = (select(walk.along_depth != 0, line, along), select(walk.along_depth != 0, along, line));
            share.offsets[i] = member * member_stride
                + row * u32::cast_from(source.row_stride)
                + depth * u32::cast_from(source.column_stride)
                + BIAS;
            let used = member < shape.members;
            share.members[i] = select(used, member, comptime!(THREADS));
            let place = comptime!(side * room) + (member * source.rows + row) * pitch + depth;
            share.places[i] = select(used && depth < source.columns, place, comptime!(2 * room));
        }
        share
    }

    /// Looks up the set of `members` members from `first` on.
    fn aim(&mut self, source: &Operand, first: u32, members: u32) {
        let member = select(self.scattered, UNIT_POS, 0u32);
        let index = i64::cast_from(first + member);
        self.base = source.address + u64::cast_from(index * source.batch_stride) - comptime!(u64::from(BIAS));
        if source.table != 0 && member < members {
            self.entry = Pointer::<u64>::new(source.table).offset(index).load();
        }
    }

    /// Starts the loads from `members` members. The addresses of scattered ones are in `bases`.
    fn fetch(&mut self, bases: &[u64], members: u32) {
        if self.scattered {
            self.fetch_each(bases, members, true);
        } else {
            self.fetch_each(bases, members, false);
        }
    }

    fn fetch_each(&mut self, bases: &[u64], members: u32, #[comptime] scattered: bool) {
        #[unroll]
        for i in 0..comptime!(loads(self.scalar) as usize) {
            let base = if scattered { bases[self.members[i] as usize] } else { self.base };
            if self.members[i] < members {
                self.values[i] = load(base + u64::cast_from(self.offsets[i]), comptime!(self.scalar));
            }
        }
    }

    fn deposit(&self, source: &Operand, shared: &mut [Number]) {
        #[unroll]
        for i in 0..comptime!(loads(self.scalar) as usize) {
            shared[self.places[i] as usize] = conjugate_if(source.is_conjugated(), self.values[i]);
        }
    }
}

/// The size of the set that starts at `first`, in a batch of `count`.
#[cube]
fn members_from(first: u32, count: u32, shape: &Shape) -> u32 {
    min(shape.members, max(count, first) - first)
}

/// Each round fetches one set of members and multiplies the one before it.
#[cube]
fn small(product: &Product, shape: &Shape, #[comptime] kernel: Small) {
    let (types, room) = comptime!((kernel.types, kernel.numbers(SHARED_BYTES)));
    let mut shared = Shared::<[Number]>::new_aligned_slice(comptime!(2 * room as usize + 1), 16usize);
    // Nothing overwrites the ends of the lines, so whole pieces can be multiplied.
    #[unroll]
    for i in 0..comptime!(2 * room / THREADS) {
        shared[(UNIT_POS + comptime!(i * THREADS)) as usize] = zero();
    }
    sync_cube();
    let mut left_bases = Shared::<[u64]>::new_slice(comptime!(THREADS as usize + 1));
    let mut right_bases = Shared::<[u64]>::new_slice(comptime!(THREADS as usize + 1));
    let mut left = Share::new(&product.left, shape, &shape.left, 0u32, kernel);
    let mut right = Share::new(&product.right, shape, &shape.right, 1u32, kernel);
    wait_for_previous_kernel();

    let depth = product.depth_of(0u32, 1u32, 0u32, 1u32, types).1;
    let pieces = unwrapped((depth + comptime!(kernel.numbers(16) - 1)) / comptime!(kernel.numbers(16)));
    let (alpha, beta) = product.factors(types);
    let count = select(product.is_idle(types), 0u32, product.count);
    let read = select(depth > 0, count, 0u32);
    let (start, step) = (block_index() * shape.members, CUBE_COUNT_X * CUBE_COUNT_Z * shape.members);
    left.aim(&product.left, start, members_from(start, read, shape));
    right.aim(&product.right, start, members_from(start, read, shape));
    for first in range_stepped(start, count + step, step) {
        left.deposit(&product.left, &mut shared);
        right.deposit(&product.right, &mut shared);
        left_bases[UNIT_POS as usize] = left.base + left.entry;
        right_bases[UNIT_POS as usize] = right.base + right.entry;
        sync_cube();
        let fetched = members_from(first, read, shape);
        left.fetch(&left_bases, fetched);
        right.fetch(&right_bases, fetched);
        if product.output.table != 0 && UNIT_POS < fetched {
            prefetch(product.output.table + 8 * u64::cast_from(first + UNIT_POS));
        }
        left.aim(&product.left, first + step, members_from(first + step, read, shape));
        right.aim(&product.right, first + step, members_from(first + step, read, shape));
        if first > start {
            let set = Set { first: first - step, step, pieces, alpha, beta };
            multiply_set(product, shape, &shared, &set, kernel);
        }
        sync_cube();
    }
}

/// A set of members that is in shared memory.
#[derive(CubeType)]
struct Set {
    first: u32,
    /// How many members later the block's next set starts.
    step: u32,
    /// The pieces of each line.
    pieces: u32,
    alpha: Number,
    beta: Number,
}

#[cube]
fn multiply_set(product: &Product, shape: &Shape, shared: &[Number], set: &Set, #[comptime] kernel: Small) {
    let (rows, columns, len) = (product.output.rows, product.output.columns, comptime!(kernel.run as usize));
    let runs = members_from(set.first, product.count, shape) * shape.runs.value * shape.columns.value;
    for index in range_stepped(UNIT_POS, runs, THREADS) {
        let (rest, column) = shape.columns.split(index);
        let (member, run) = shape.runs.split(rest);
        let run = Run { member: set.first + member, row: run * kernel.run, column, row_step: 1u32, len };
        if !equals(set.beta, 0i64) && run.member + set.step < product.count {
            // Between them, the threads of a run's columns touch all its rows.
            let (addend, row) = (&product.fusion.addend, min(run.row + column % kernel.run, rows - 1));
            prefetch(addend.at(
                addend.member(run.member + set.step),
                row,
                min(column, columns - 1),
                comptime!(kernel.types.output_form()),
            ));
        }
        let mut left = Array::<u32>::new(len);
        let mut right = Array::<u32>::new(comptime!(kernel.width as usize));
        #[unroll]
        for i in 0..len {
            left[i] = unwrapped((member * rows + min(run.row_of(i), rows - 1)) * shape.pitch);
        }
        #[unroll]
        for j in 0..kernel.width {
            let line = member * columns + min(column + j * shape.columns.value, columns - 1);
            right[j as usize] = comptime!(SHARED_BYTES / 16) + unwrapped(line * shape.pitch);
        }
        let mut sums = zeros(comptime!(kernel.run * kernel.width));
        for at in 0..set.pieces {
            add_piece(&mut sums, shared, &left, &right, at, kernel);
        }
        #[unroll]
        for j in 0..kernel.width {
            let mut values = part(&sums, comptime!(j * kernel.run), comptime!(kernel.run));
            let run =
                Run { member: run.member, row: run.row, column: column + j * shape.columns.value, row_step: 1u32, len };
            product.finish(&mut values, &run, (set.alpha, set.beta), comptime!(kernel.types));
        }
    }
}

/// Adds the terms of piece `at` of each line. Counting in pieces shows the compiler that one can be read at once.
#[cube]
fn add_piece(
    sums: &mut Array<Number>,
    shared: &[Number],
    left: &Array<u32>,
    right: &Array<u32>,
    at: u32,
    #[comptime] kernel: Small,
) {
    let piece = comptime!(kernel.numbers(16));
    #[unroll]
    for within in 0..piece {
        #[unroll]
        for at_sum in 0..comptime!((kernel.run * kernel.width) as usize) {
            let (i, j) = comptime!((at_sum % kernel.run as usize, at_sum / kernel.run as usize));
            let (a, b) = (
                shared[((left[i] + at) * piece + within) as usize],
                shared[((right[j] + at) * piece + within) as usize],
            );
            sums[at_sum] = add_term(a, b, sums[at_sum], comptime!(kernel.types.input));
        }
    }
}
