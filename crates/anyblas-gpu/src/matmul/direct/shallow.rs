//! The product of little depth, whose cost is that of writing C. A thread's sums are stored from where they are made.
//!
//! A block reads all its inputs before it writes, and can add a mirror image as it goes. So a small triangle's product
//! in place, and a rank-2k update, take one launch too.

use super::{Slab, block_time, deposit, fetch};
use crate::coefficient::Coefficient;
use crate::matmul::fusion::Fusion;
use crate::matmul::panels::{Limits, Method, Panel};
use crate::matmul::product::{Product, Run, Structure, Types};
use crate::matmul::schedule::{Schedule, Slicing, Tile, Unit};
use crate::matmul::{Machine, SECTOR_BYTES, moving_time, overwrites_input, work_share};
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::threads::{THREADS, block_index, grid, multiprocessors, overlapping, prefetch, wait_for_previous_kernel};
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Factor, Result};
use anyblas_kernel::prelude::*;

/// The threads that take neighbouring columns.
const ACROSS: u32 = 32;
/// The threads that take neighbouring rows. A thread's rows are this far apart, so they start alike within a sector.
const DOWN: u32 = THREADS / ACROSS;
const STEP: u32 = 16;
/// The depth of the innermost loop. A step is padded with zeros to a multiple of it.
const UNROLLED: u32 = 4;
/// Past this, a kernel that loads while it multiplies is quicker. Past twice this, it is even with a second launch.
const MAX_DEPTH: usize = 32;
/// What storing one sum costs, in instructions: as a rule, and where α is all that it needs.
const STORING: [u32; 2] = [8, 5];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shallow {
    pub types: Types,
    /// Whether it adds the mirror image.
    pub symmetrize: bool,
    /// Whether a thread has twice the columns, over which to spread the cost of starting.
    pub broad: bool,
}

impl Shallow {
    pub fn variants(types: Types) -> impl Iterator<Item = Self> {
        let kinds: &[(bool, bool)] = match types.structure {
            Structure::Patches(_) => &[],
            Structure::Input => &[(false, false)],
            Structure::Output => &[(false, false), (false, true), (true, false)],
            _ => &[(false, false), (false, true)],
        };
        kinds.iter().map(move |&(symmetrize, broad)| Self { types, symmetrize, broad })
    }

    /// The rows and columns that a thread sums, in 32 registers or twice that.
    fn patch(self) -> (u32, u32) {
        let (rows, columns) = match bytes(self.types.input.sum()) {
            4 => (8, 4),
            8 => (8, 2),
            _ => (4, 2),
        };
        (rows, columns << u32::from(self.broad))
    }

    fn tile(self) -> Tile {
        Tile { rows: DOWN * self.patch().0, columns: ACROSS * self.patch().1, depth: STEP }
    }

    fn slab(self, side: usize) -> Slab {
        let form = Form { scalar: [self.types.input, self.types.right][side], ..self.types.input_form() };
        Slab { form, rows: [self.tile().rows, self.tile().columns][side], depth: STEP, spacing: [DOWN, 1][side] }
    }

    /// The blocks that a multiprocessor's registers hold.
    fn resident(self) -> u32 {
        if self.broad || self.symmetrize || self.types.structure == Structure::Input { 2 } else { 3 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    kernel: Shallow,
    limits: Limits,
    time: f64,
}

impl Plan {
    /// A plan for each variant of the kernel, if the job is shallow.
    pub fn candidates<'a>(gpu: &'a Gpu, job: &'a Matmul) -> impl Iterator<Item = Self> + 'a {
        let kernels = Shallow::variants(Types::of(job)).filter(|kernel| kernel.symmetrize == job.symmetrize);
        kernels.filter_map(|kernel| Self::new(gpu, job, kernel))
    }

    fn new(gpu: &Gpu, job: &Matmul, kernel: Shallow) -> Option<Self> {
        let (types, depth) = (kernel.types, job.shape().2);
        let (tile, whole, slabs) = (kernel.tile(), Panel::whole(job), [kernel.slab(0), kernel.slab(1)]);
        let shared_bytes = (slabs[0].len() + slabs[1].len()) * bytes(types.input.sum());
        let in_place = overwrites_input(job);
        let deepest = if in_place { tile.rows as usize } else { MAX_DEPTH << u32::from(job.symmetrize) };
        if depth > deepest || shared_bytes > gpu.target().shared_bytes {
            return None;
        }
        let (sums, steps) = (kernel.patch().0 * kernel.patch().1, whole.steps(tile));
        let terms = sums * (depth as u32).next_multiple_of(UNROLLED);
        let storing = STORING[usize::from(types.may_only_scale() && job.beta == Factor::ZERO)];
        let mut others = 100 + storing * sums + terms / 5 + 16 * steps * (slabs[0].share() + slabs[1].share());
        if types.structure == Structure::Input {
            others *= 2;
        }
        let turns = (whole.tiles(tile) as f64 * work_share(job) / f64::from(multiprocessors(gpu))).ceil();
        let waiting = 0.7 * f64::from(steps) * Machine::LATENCY / f64::from(kernel.resident());
        let busy =
            turns * f64::from(1 + u32::from(kernel.symmetrize)) * (block_time(types.input, terms, others) + waiting);
        let time =
            Machine::LAUNCH + (1.0 + 0.6 * f64::from(steps)) * Machine::LATENCY + moving_time(job, 1.0).max(busy);
        Some(Self { kernel, limits: Limits::of(gpu, types), time })
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        "shallow"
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

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, _: u64) -> Result {
        let product = Product::new(job, panel)?;
        let Product { left, right, alpha, .. } =
            if self.kernel.symmetrize { Product::new(&job.mirror_image(), panel)? } else { product };
        let schedule = Schedule::new(&product, self.kernel.tile(), Slicing::NONE, 0);
        let arguments = (product, schedule, Term { left, right, alpha });
        // SAFETY: the kernel touches only what the operands store. In place, a tile reads only what it writes.
        unsafe { gpu.launch(&self.kernel, grid(gpu, schedule.units, 1), &arguments) }
    }
}

arguments! {
    /// α·left·rightᵀ.
    pub struct Term {
        left: Operand,
        right: Operand,
        alpha: Coefficient,
    }
}

impl Kernel for Shallow {
    /// The last is the mirror image.
    type Arguments = (Product, Schedule, Term);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: self.resident(), ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, schedule, mirror): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        shallow::expand(scope, &product, &schedule, &mirror, *self);
    }
}

#[cube]
fn shallow(product: &Product, schedule: &Schedule, mirror: &Term, #[comptime] kernel: Shallow) {
    let (types, (run, width)) = comptime!((kernel.types, kernel.patch()));
    let len = comptime!((kernel.slab(0).len() + kernel.slab(1).len()) as usize);
    let mut shared = Shared::<[Number]>::new_aligned_slice(len, 16usize);
    wait_for_previous_kernel();
    let unit = schedule.unit(product, min(block_index(), schedule.units - 1), comptime!(kernel.tile()), types);
    if unit.wanted && block_index() < schedule.units {
        let (mut alpha, beta) = product.factors(types);
        if !equals(beta, 0i64) {
            prefetch_addend(product, &unit, kernel);
        }
        let shift = shift(&product.output, &unit, kernel);
        let mut sums = sum_patch(&product.left, &product.right, &unit, shift, &mut shared, kernel);
        if comptime!(kernel.symmetrize) {
            let more = sum_patch(&mirror.left, &mirror.right, &unit, shift, &mut shared, kernel);
            let factor = mirror.alpha.read(comptime!(types.input));
            #[unroll]
            for i in 0..comptime!((run * width) as usize) {
                sums[i] = scale(alpha, sums[i]) + scale(factor, more[i]);
            }
            alpha = number(real(1.0f32), real(0.0f32));
        }
        let mut is_stored = false;
        let tile = comptime!(kernel.tile());
        let is_plain =
            is_whole(&product.output, &unit, kernel) & product.only_scales(unit.row, unit.column, tile, types);
        if comptime!(types.may_only_scale()) {
            if is_plain {
                store_scaled(&product.output, &unit, shift, &sums, alpha, kernel);
                is_stored = true;
            }
        } else if comptime!(types.structure == Structure::Fused) {
            if is_plain & product.fusion.has_only_a_line_of_bias() {
                fuse(&product.fusion, &unit, shift, &mut sums, alpha, kernel);
                store_scaled(&product.output, &unit, shift, &sums, number(real(1.0f32), real(0.0f32)), kernel);
                is_stored = true;
            }
        }
        if !is_stored {
            finish(product, &unit, shift, &sums, (alpha, beta), kernel);
        }
    }
}

/// Whether C has all of a tile, and a complex element's parts can be stored together.
#[cube]
fn is_whole(output: &Operand, unit: &Unit, #[comptime] kernel: Shallow) -> bool {
    let (tile, room) = (comptime!(kernel.tile()), output.room(unit.row, unit.column));
    let is_aligned = u32::cast_from(output.member(unit.member)) % comptime!(bytes(kernel.types.output)) == 0;
    (room.0 >= comptime!(tile.rows as i32)) & (room.1 >= comptime!(tile.columns as i32)) & is_aligned
}

/// Applies α, a line of bias and the activation to the sums of a [whole](is_whole) tile. It waits for loads only once,
/// where [`finish`] would for each column.
#[cube]
fn fuse(
    fusion: &Fusion,
    unit: &Unit,
    shift: u32,
    sums: &mut Array<Number>,
    alpha: Number,
    #[comptime] kernel: Shallow,
) {
    let (form, (run, width)) = comptime!((kernel.types.output_form(), kernel.patch()));
    #[unroll]
    for i in 0..comptime!((run * width) as usize) {
        sums[i] = scale(alpha, sums[i]);
    }
    if fusion.is_biased() && fusion.bias.row_stride == 0 {
        #[unroll]
        for j in 0..width {
            let bias = run_of(unit, shift, j, kernel).first().read(&fusion.bias, form);
            #[unroll]
            for i in 0..run {
                sums[comptime!((j * run + i) as usize)] += bias[0];
            }
        }
    } else if fusion.is_biased() {
        let bias = run_of(unit, shift, 0u32, kernel).read(&fusion.bias, form);
        #[unroll]
        for i in 0..comptime!(run * width) {
            sums[i as usize] += bias[comptime!((i % run) as usize)];
        }
    }
    fusion.activate(sums, comptime!((run * width) as usize), comptime!(form.scalar));
}

/// Stores α times the sums of a [whole](is_whole) tile, in a quarter of the instructions that [`finish`] takes.
#[cube]
fn store_scaled(
    output: &Operand,
    unit: &Unit,
    shift: u32,
    sums: &Array<Number>,
    alpha: Number,
    #[comptime] kernel: Shallow,
) {
    let (form, (run, width)) = comptime!((kernel.types.output_form(), kernel.patch()));
    let (size, step) =
        (comptime!(u64::from(bytes(form.scalar))), u64::cast_from(output.row_stride) * comptime!(u64::from(DOWN)));
    let edge = output.at(output.member(unit.member), unit.row + UNIT_POS / ACROSS, unit.column, form);
    // Only the last of a thread's columns can wrap round.
    let mut first = edge + u64::cast_from(column_of(shift, 0u32, kernel)) * size;
    let mut last = edge + u64::cast_from(column_of(shift, comptime!(width - 1), kernel)) * size;
    #[unroll]
    for i in 0..run {
        #[unroll]
        for j in 0..width {
            let address = select(j + 1 < width, first + comptime!(u64::from(j * ACROSS) * size), last);
            let value = scale(alpha, sums[comptime!((j * run + i) as usize)]);
            if comptime!(form.scalar.is_complex()) {
                Pointer::<Number>::new(address).store(value);
            } else {
                store(address, value, form.scalar);
            }
        }
        first += step;
        last += step;
    }
}

#[cube]
fn finish(
    product: &Product,
    unit: &Unit,
    shift: u32,
    sums: &Array<Number>,
    factors: (Number, Number),
    #[comptime] kernel: Shallow,
) {
    let (types, (run, width)) = comptime!((kernel.types, kernel.patch()));
    let mut columns = Sequence::<Array<Number>>::new();
    #[unroll]
    for j in 0..width {
        let mut values = part(sums, comptime!(j * run), run);
        product.repair(&mut values, &run_of(unit, shift, j, kernel), types);
        columns.push(values);
    }
    if comptime!(types.structure == Structure::Input) {
        // In place, nothing may be written until every repair has read its terms.
        sync_cube();
    }
    #[unroll]
    for j in 0..width {
        let run = run_of(unit, shift, j, kernel);
        if run.column < product.output.columns {
            product.write(columns.index_mut(comptime!(j as usize)), &run, factors, types);
        }
    }
}

/// The columns from the tile's edge to the start of a sector, in this thread's rows of C.
#[cube]
fn shift(output: &Operand, unit: &Unit, #[comptime] kernel: Shallow) -> u32 {
    let form = comptime!(kernel.types.output_form());
    let edge = output.at(output.member(unit.member), unit.row + UNIT_POS / ACROSS, unit.column, form);
    (SECTOR_BYTES - u32::cast_from(edge) % SECTOR_BYTES) % SECTOR_BYTES / comptime!(bytes(form.scalar))
}

/// One of this thread's columns of the tile. They are rotated, so that the threads of a row store whole sectors.
#[cube]
fn column_of(shift: u32, #[comptime] index: u32, #[comptime] kernel: Shallow) -> u32 {
    (UNIT_POS % ACROSS + shift + comptime!(index * ACROSS)) % comptime!(kernel.tile().columns)
}

/// This thread's elements of C in that column.
#[cube]
fn run_of(unit: &Unit, shift: u32, #[comptime] index: u32, #[comptime] kernel: Shallow) -> Run {
    let (row, column) = (unit.row + UNIT_POS / ACROSS, unit.column + column_of(shift, index, kernel));
    Run { member: unit.member, row, column, row_step: DOWN, len: comptime!(kernel.patch().0 as usize) }
}

/// Starts to bring the tile of what β multiplies into the L2 cache, 64 bytes at a time.
#[cube]
fn prefetch_addend(product: &Product, unit: &Unit, #[comptime] kernel: Shallow) {
    let (addend, form, tile) =
        (&product.fusion.addend, comptime!(kernel.types.output_form()), comptime!(kernel.tile()));
    let run = comptime!(64 / bytes(form.scalar));
    let (base, runs) = (addend.member(unit.member), comptime!(tile.columns / run));
    for index in range_stepped(UNIT_POS, comptime!(tile.rows * runs), THREADS) {
        let (row, column) = (unit.row + index / runs, unit.column + index % runs * run);
        if addend.stores(row, column, form) {
            prefetch(addend.at(base, row, column, form));
        }
    }
}

/// This thread's sums, a column at a time.
#[cube]
fn sum_patch(
    left: &Operand,
    right: &Operand,
    unit: &Unit,
    shift: u32,
    shared: &mut [Number],
    #[comptime] kernel: Shallow,
) -> Array<Number> {
    let (slabs, (run, width)) = comptime!(([kernel.slab(0), kernel.slab(1)], kernel.patch()));
    let row = UNIT_POS / ACROSS;
    let mut sums = zeros(comptime!(run * width));
    for step in unit.first_step..unit.end_step {
        let depth = step * STEP;
        let down = fetch(left, left.member(unit.member), unit.row, depth, comptime!(slabs[0]));
        let across = fetch(right, right.member(unit.member), unit.column, depth, comptime!(slabs[1]));
        sync_cube();
        deposit(left, &down, shared, 0u32, comptime!(slabs[0]));
        deposit(right, &across, shared, comptime!(slabs[0].len()).runtime(), comptime!(slabs[1]));
        sync_cube();
        let end = select(unit.row + row < left.rows, min(left.columns - depth, STEP), 0u32);
        for round in 0..(end + comptime!(UNROLLED - 1)) / UNROLLED {
            // The mask changes nothing, but shows that places cannot wrap, so that their offsets join the instructions.
            let first = (round & 0xf) * UNROLLED;
            #[unroll]
            for index in 0..comptime!(UNROLLED * run * width) {
                let (k, i, j) = comptime!((index / (run * width), index % run, index / run % width));
                let a = shared[((first + k) * comptime!(slabs[0].pitch()) + row * run + i) as usize];
                let column = column_of(shift, j, kernel);
                let b =
                    shared[((first + k) * comptime!(slabs[1].pitch()) + column + comptime!(slabs[0].len())) as usize];
                let at = comptime!((j * run + i) as usize);
                sums[at] = add_term(a, b, sums[at], comptime!(kernel.types.input));
            }
        }
    }
    sums
}
