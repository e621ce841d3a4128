//! The product with so few terms that latency is all of its time. Each element of C is a dot product that a few threads
//! share, so nothing is staged, and even a tiny job spreads over many multiprocessors.
//!
//! A dot product has only the terms that are not absent, so no sum needs repair. In place, a block has whole rows.

use super::block_time;
use crate::matmul::Machine;
use crate::matmul::panels::{Method, Methods, Panel, is_along_depth};
use crate::matmul::product::{Product, Run, Structure, Types};
use crate::matmul::schedule::Tile;
use crate::matmul::turned::turned_if;
use crate::number::*;
use crate::operand::Form;
use crate::radix::Radix;
use crate::threads::{THREADS, multiprocessors, overlapping, sum_over_block, wait_for_previous_kernel};
use anyblas_core::Result;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_kernel::prelude::*;

/// The terms whose loads a thread has in flight.
const IN_FLIGHT: u32 = 4;
/// The blocks that a multiprocessor's registers hold: of the largest variant, and of most.
const RESIDENT: [u32; 2] = [2, 4];
/// The share of the usual [`block_time`] that a block of this kernel takes, for real and for complex numbers.
const BUSY_SHARE: [f64; 2] = [0.75, 1.1];
/// Past these, kernels that use each load more than once are always quicker.
const MAX_THREADS: usize = 1 << 20;
const MAX_DEPTH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dots {
    pub types: Types,
    /// Whether it adds the mirror image.
    pub symmetrize: bool,
}

impl Dots {
    pub fn variants(types: Types) -> impl Iterator<Item = Self> {
        let count = match types.structure {
            Structure::Fused | Structure::Patches(_) => 0,
            Structure::None | Structure::Input => 1,
            Structure::Output => 2,
        };
        [false, true].into_iter().take(count).map(move |symmetrize| Self { types, symmetrize })
    }
}

arguments! {
    /// The order of the threads: by their share of the depth, then by column, then by row, then by member.
    pub struct Order {
        /// The threads that share an element: a power of two.
        lanes: Radix,
        /// In place, the columns are rounded up to a power of two.
        columns: Radix,
        rows: Radix,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Dots,
    order: Order,
    blocks: u32,
    time: f64,
}

impl Plan {
    /// A plan for each number of threads that may share an element. The kernel's left input has no structure, and is
    /// the one that is overwritten.
    pub fn candidates(gpu: &Gpu, job: &Matmul) -> Methods {
        let turn = !job.a.layout.is_general() || job.c == job.b;
        turned_if(turn, job, |job| (0..=5).filter_map(|bits| Self::new(gpu, job, 1 << bits)).collect())
    }

    fn new(gpu: &Gpu, job: &Matmul, lanes: usize) -> Option<Self> {
        let kernel = Dots::variants(Types::of(job)).find(|kernel| kernel.symmetrize == job.symmetrize)?;
        let ((rows, columns, depth), in_place) = (job.shape(), job.c == job.a);
        let columns = if in_place { columns.next_power_of_two() } else { columns };
        let threads = [job.count, rows, columns].into_iter().try_fold(lanes, usize::checked_mul)?;
        if threads > MAX_THREADS || depth > MAX_DEPTH || in_place && columns * lanes > THREADS as usize {
            return None;
        }
        let (blocks, rounds) = (threads.div_ceil(THREADS as usize), depth.div_ceil(lanes * IN_FLIGHT as usize));

        // The cache serves a wave one line at a time, in the time of four instructions.
        let lines = if is_along_depth(&job.a) { 1 } else { lanes }
            + if is_along_depth(&job.b.transpose()) { 32 / lanes } else { lanes };
        let addressing = if kernel.types.structure == Structure::Input { 25 + 15 * parts(job.a.scalar) } else { 20 };
        let each = addressing.max(4 * lines as u32 * parts(job.a.scalar));
        let terms = (rounds as u32 * IN_FLIGHT) << u32::from(job.symmetrize);
        let turns = blocks.div_ceil(multiprocessors(gpu) as usize);
        let share = BUSY_SHARE[usize::from(job.a.scalar.is_complex())];
        let busy = share * turns as f64 * block_time(job.a.scalar, terms, 150 + terms * each);
        let waiting = turns.div_ceil(RESIDENT[1] as usize) as f64 * 0.4 * (1 + rounds) as f64 * Machine::LATENCY;
        let time = Machine::LAUNCH + Machine::LATENCY + waiting.max(busy) + 0.4 * waiting.min(busy);
        let [lanes, columns, rows] = [lanes, columns, rows].map(|len| Radix::new(len as u32));
        Some(Self { kernel, order: Order { lanes, columns, rows }, blocks: blocks as u32, time })
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "dot products"
    }

    fn time(&self) -> f64 {
        self.time
    }

    /// No job that has this plan is ever cut.
    fn tile(&self) -> Tile {
        Tile { rows: MAX_THREADS as u32, columns: MAX_THREADS as u32, depth: MAX_DEPTH as u32 }
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, _: u64) -> Result {
        let product = Product::new(job, panel)?;
        // SAFETY: the kernel touches only what the operands store. In place, a block reads only rows that it writes.
        unsafe { gpu.launch(&self.kernel, [self.blocks, 1, 1], &(self.order, product)) }
    }
}

impl Kernel for Dots {
    type Arguments = (Order, Product);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: RESIDENT[0], ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (order, product): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        dots::expand(scope, &product, &order, *self);
    }
}

#[cube]
fn dots(product: &Product, order: &Order, #[comptime] kernel: Dots) {
    let (types, sides) = comptime!((kernel.types, 1 + u32::from(kernel.symmetrize)));
    let (element, lane) = order.lanes.split(CUBE_POS_X * THREADS + UNIT_POS);
    let (rest, column) = order.columns.split(element);
    let (member, row) = order.rows.split(rest);
    wait_for_previous_kernel();
    let stored = member < product.count && product.output.stores(row, column, comptime!(types.output_form()));
    let (start, end) = product.depth_of(row, 1u32, column, 1u32, types);

    // The second sum is that of the element's mirror image.
    let mut sums = zeros(sides);
    if stored && start < end {
        let (left, right) = (product.left.member(member), product.right.member(member));
        let forms = comptime!([Form { structured: false, ..types.input_form() }, types.input_form()]);
        for first in range_stepped(start + lane, end, order.lanes.value * IN_FLIGHT) {
            let (mut a, mut b) = (zeros(comptime!(IN_FLIGHT * sides)), zeros(comptime!(IN_FLIGHT * sides)));
            #[unroll]
            for i in 0..comptime!(IN_FLIGHT * sides) {
                let k = first + comptime!(i / sides) * order.lanes.value;
                // Both inputs are zero outside their windows.
                let k = select(k < end, k, product.left.columns);
                let mirrored = comptime!(i % sides == 1).runtime();
                a[i as usize] = product.left.read(left, select(mirrored, column, row), k, comptime!(forms[0]));
                b[i as usize] = product.right.read(right, select(mirrored, row, column), k, comptime!(forms[1]));
            }
            #[unroll]
            for i in 0..comptime!((IN_FLIGHT * sides) as usize) {
                let side = comptime!(i % sides as usize);
                sums[side] = add_term(a[i], b[i], sums[side], comptime!(types.input));
            }
        }
    }

    if comptime!(types.structure == Structure::Input) {
        // In place, nothing may be written until every term has been read.
        sync_cube();
    }
    let (mut alpha, beta) = product.factors(types);
    let mut sum = sum_over_block(sums[0], order.lanes.value - 1);
    if comptime!(kernel.symmetrize) {
        let image = scale(alpha, sum_over_block(sums[1], order.lanes.value - 1));
        sum = scale(alpha, sum) + conjugate_if(product.output.is_hermitian(), image);
        alpha = number(real(1.0f32), real(0.0f32));
    }
    if stored && lane == 0 && !product.is_idle(types) {
        let mut values = zeros(1u32);
        values[0] = sum;
        product.write(&mut values, &Run { member, row, column, row_step: 1u32, len: 1usize }, (alpha, beta), types);
    }
}
