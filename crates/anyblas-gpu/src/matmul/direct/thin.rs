//! The product with a few columns, whose cost is that of reading A. Each element of A goes to one thread's registers,
//! and meets a row of B from shared memory there. The threads that share a row add up their sums at the end.

use super::{Slab, block_time, deposit, fetch};
use crate::matmul::gather::gather;
use crate::matmul::panels::{Limits, Method, Panel, has_lines};
use crate::matmul::product::{Product, Run, Structure, Types};
use crate::matmul::schedule::{Schedule, Slicing, Tile, Unit};
use crate::matmul::{Machine, moving_time};
use crate::number::*;
use crate::operand::Operand;
use crate::threads::{THREADS, block_index, grid, multiprocessors, overlapping, wait_for_previous_kernel};
use anyblas_core::Result;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_kernel::prelude::*;

/// Each tile of columns reads A again, so past this many the tiled kernels are quicker.
const MAX_COLUMNS: usize = 128;
/// The bytes of a thread's sums, and of its elements of one step of A: a half and a quarter of its registers.
const SUM_BYTES: u32 = 256;
const STEP_BYTES: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thin {
    pub types: Types,
    pub columns: u32,
    /// Whether A is contiguous along the depth, not across it.
    pub along_depth: bool,
}

impl Thin {
    /// Every variant that fits on a target. Single bytes are too small to keep memory busy.
    pub fn variants(target: &Target, types: Types, along_depth: bool) -> impl Iterator<Item = Self> {
        let takes = types.input.size() > 1 && !matches!(types.structure, Structure::Input | Structure::Patches(_));
        let size = bytes(types.input.sum());
        [4, 8, 16].into_iter().map(move |columns| Self { types, columns, along_depth }).filter(move |kernel| {
            let fits = kernel.run() * kernel.columns * size <= SUM_BYTES;
            takes && fits && kernel.shared_len() * size <= target.shared_bytes
        })
    }

    /// The rows that a thread takes.
    fn run(self) -> u32 {
        (32 / bytes(self.types.input.sum())).min(4)
    }

    /// The elements of each that it takes in a step.
    fn trip(self) -> u32 {
        STEP_BYTES / bytes(self.types.input.sum()) / self.run()
    }

    /// The threads that take neighbouring rows, and those that share a row.
    fn threads(self) -> (u32, u32) {
        let down = if self.along_depth { (128 / self.columns).min(16) } else { 32 };
        (down, THREADS / down)
    }

    pub fn tile(self) -> Tile {
        Tile { rows: self.threads().0 * self.run(), columns: self.columns, depth: self.threads().1 * self.trip() }
    }

    fn slab(self) -> Slab {
        Slab { form: self.types.input_form(), rows: self.columns, depth: self.tile().depth, spacing: 1 }
    }

    /// Two slabs of B, whose place one row of each thread's sums takes afterwards.
    fn shared_len(self) -> u32 {
        (2 * self.slab().len()).max(self.columns * (THREADS + self.threads().1))
    }

    /// The blocks that a multiprocessor's registers hold.
    fn resident(self) -> u32 {
        if self.run() * self.columns * bytes(self.types.input.sum()) <= SUM_BYTES / 4 { 3 } else { 2 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Thin,
    multiprocessors: u32,
    limits: Limits,
    time: f64,
}

impl Plan {
    /// A plan for each variant of the kernel, if the job is thin and its large input has contiguous lines.
    pub fn candidates<'a>(gpu: &'a Gpu, job: &'a Matmul) -> impl Iterator<Item = Self> + 'a {
        let (types, large) = (Types::of(job), &job.a);
        let takes = job.shape().1 <= MAX_COLUMNS && has_lines(large);
        Thin::variants(gpu.target(), types, large.layout.column_stride == 1).filter(move |_| takes).map(move |kernel| {
            let limits = Limits::of(gpu, types);
            let plan = Self { kernel, multiprocessors: multiprocessors(gpu), limits, time: 0.0 };
            Self { time: Machine::LAUNCH + moving_time(job, 1.0).max(plan.slicing(&Panel::whole(job)).1), ..plan }
        })
    }

    /// The slicing of a panel, and the time of its product.
    fn slicing(&self, panel: &Panel) -> (Slicing, f64) {
        let (kernel, tile) = (self.kernel, self.tile());
        let loads = kernel.run() * kernel.trip();
        let others = 40 + 4 * loads + loads * kernel.columns / 12 + 2 * kernel.slab().share();
        let busy = block_time(kernel.types.input, loads * kernel.columns, others);
        let (tiles, steps, resident) = (panel.tiles(tile), panel.steps(tile), kernel.resident());
        // Few blocks do not fill the multiprocessors, even if each takes one step.
        let crowd = (tiles * u64::from(steps)).div_ceil(self.multiprocessors.into()).min(resident.into()) as f64;
        let waiting = Machine::LATENCY * f64::from(loads * bytes(kernel.types.input)) / f64::from(STEP_BYTES);
        let step_time = crowd * (busy + waiting);
        let adding = block_time(kernel.types.input, 0, 3 * kernel.run() * (kernel.columns + kernel.threads().1));
        let blocks = resident * self.multiprocessors;
        Slicing::best(
            tiles,
            steps,
            blocks,
            [f64::from(steps) * step_time, 0.8 * Slicing::UNIT_TIME + crowd * adding],
            tile.sum_bytes(kernel.types),
            |time| time,
        )
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "thin"
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn tile(&self) -> Tile {
        self.kernel.tile()
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn workspace_bytes(&self, _: &Matmul, panel: &Panel) -> u64 {
        self.slicing(panel).0.bytes(self.tile(), self.kernel.types)
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result {
        let product = Product::new(job, panel)?;
        let (tile, types) = (self.kernel.tile(), self.kernel.types);
        let schedule = Schedule::new(&product, tile, self.slicing(panel).0, workspace);
        // SAFETY: the kernels touch only what the operands store, and the workspace.
        unsafe {
            gpu.launch(&self.kernel, grid(gpu, schedule.units, 1), &(product, schedule))?;
            gather(gpu, tile, types, &product, &schedule)
        }
    }
}

impl Kernel for Thin {
    type Arguments = (Product, Schedule);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: self.resident(), ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, schedule): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        thin::expand(scope, &product, &schedule, *self);
    }
}

/// The row and the depth of this thread's first element in a step's tile.
#[cube]
fn corner(#[comptime] kernel: Thin) -> (u32, u32) {
    let (down, across) = comptime!(kernel.threads());
    (
        select(kernel.along_depth, UNIT_POS / across, UNIT_POS % down),
        select(kernel.along_depth, UNIT_POS % across, UNIT_POS / down),
    )
}

/// The address so many rows and columns on from `from`. One stride is a constant.
#[cube]
fn beyond(a: &Operand, from: u64, rows: u32, columns: u32, #[comptime] kernel: Thin) -> u64 {
    let size = comptime!(i64::from(bytes(kernel.types.input)));
    let strides = (select(kernel.along_depth, a.row_stride, size), select(kernel.along_depth, size, a.column_stride));
    from + u64::cast_from(i64::cast_from(rows) * strides.0 + i64::cast_from(columns) * strides.1)
}

#[cube]
fn thin(product: &Product, schedule: &Schedule, #[comptime] kernel: Thin) {
    let mut shared = Shared::<[Number]>::new_aligned_slice(comptime!(kernel.shared_len() as usize), 16usize);
    wait_for_previous_kernel();
    let index = min(block_index(), schedule.units - 1);
    let unit = schedule.unit(product, index, comptime!(kernel.tile()), comptime!(kernel.types));
    if unit.wanted && block_index() < schedule.units {
        let sums = sum_rows(&product.left, &product.right, &unit, &mut shared, kernel);
        store_sums(product, &unit, &sums, &mut shared, kernel);
    }
}

/// This thread's share of the sums of its rows.
#[cube]
fn sum_rows(a: &Operand, b: &Operand, unit: &Unit, shared: &mut [Number], #[comptime] kernel: Thin) -> Array<Number> {
    let (run, trip, (down, across)) = comptime!((kernel.run(), kernel.trip(), kernel.threads()));
    let (slab, own) = (comptime!(kernel.slab()), corner(kernel));
    let bases = (a.member(unit.member), b.member(unit.member));
    let mut sums = zeros(comptime!(run * kernel.columns));
    for step in unit.first_step..unit.end_step {
        let (depth, start) = (step * slab.depth, step % 2 * comptime!(slab.len()));
        let factors = fetch(b, bases.1, unit.column, depth, slab);
        let first = beyond(a, bases.0, unit.row + own.0, depth + own.1, kernel);
        let room = a.room(unit.row + own.0, depth + own.1);
        let mut elements = zeros(comptime!(run * trip));
        #[unroll]
        for index in 0..comptime!(run * trip) {
            let (row, column) = comptime!((index % run * down, index / run * across));
            let inside = (room.0 > comptime!(row as i32)) & (room.1 > comptime!(column as i32));
            let (line, along) = comptime!(if kernel.along_depth { ((row, 0), column) } else { ((0, column), row) });
            let address = beyond(a, first, comptime!(line.0), comptime!(line.1), kernel);
            elements[index as usize] = load_if(inside, address, comptime!(i64::from(along)), slab.form.scalar);
        }
        deposit(b, &factors, shared, start, slab);
        sync_cube();
        // The mask changes nothing, but shows that places cannot wrap, so that their offsets join the instructions.
        let line = (start + own.1 * comptime!(slab.pitch())) & comptime!(0x1_0000 - 16 / bytes(slab.form.scalar.sum()));
        #[unroll]
        for index in 0..comptime!(run * trip) {
            let element = conjugate_if(a.is_conjugated(), elements[index as usize]);
            #[unroll]
            for j in 0..kernel.columns {
                let factor = shared[(line + comptime!(index / run * across * slab.pitch() + j)) as usize];
                let at = comptime!((index % run * kernel.columns + j) as usize);
                sums[at] = multiply_add(element, factor, sums[at]);
            }
        }
    }
    sums
}

/// Adds up the shares of each sum through shared memory, and stores the totals.
#[cube]
fn store_sums(product: &Product, unit: &Unit, sums: &Array<Number>, shared: &mut [Number], #[comptime] kernel: Thin) {
    let (run, (down, across), own) = (comptime!(kernel.run()), comptime!(kernel.threads()), corner(kernel));
    let (rounds, plane) = comptime!(((down * kernel.columns).div_ceil(THREADS), THREADS + across));
    let row = UNIT_POS % down;
    let mut totals = zeros(comptime!(rounds * run));
    #[unroll]
    for i in 0..run {
        sync_cube();
        #[unroll]
        for j in 0..kernel.columns {
            shared[(own.1 * comptime!(down + 1) + own.0 + comptime!(j * plane)) as usize] =
                sums[comptime!((i * kernel.columns + j) as usize)];
        }
        sync_cube();
        #[unroll]
        for round in 0..rounds {
            let first = (UNIT_POS / down + comptime!(round * across)) % kernel.columns * plane + row;
            #[unroll]
            for share in 0..across {
                totals[comptime!((round * run + i) as usize)] +=
                    shared[(first + comptime!(share * (down + 1))) as usize];
            }
        }
    }
    #[unroll]
    for round in 0..rounds {
        let column = UNIT_POS / down + comptime!(round * across);
        let mut values = part(&totals, comptime!(round * run), run);
        if column < kernel.columns {
            let run = Run { member: unit.member, row, column, row_step: down, len: comptime!(run as usize) };
            unit.deliver(product, &mut values, &run, comptime!(kernel.tile()), comptime!(kernel.types));
        }
    }
}
