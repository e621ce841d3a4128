//! The kernel: a ring of steps in shared memory, from which each warp loads its fragments an element at a time.

use super::stage::Stager;
use super::triangle;
use super::variant::{GROUP_COLUMNS, Lines, STAGES, STRIP_ROWS, THREADS};
use crate::matmul::instructions::*;
use crate::matmul::product::{Product, Run};
use crate::matmul::schedule::{Schedule, Unit};
use crate::number::*;
use crate::operand::Operand;
use crate::threads::{MAX_CLUSTER, overlapping, sync_cluster, wait_for_previous_kernel};
use anyblas_kernel::prelude::*;
use cubecl_cpp::cuda::ptx::generic_to_shared;

impl Kernel for Lines {
    type Arguments = (Product, Schedule);

    fn block(&self, target: &Target) -> Block {
        Block { cluster_is_y: true, min_resident: self.resident(), ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, schedule): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        let expand = if self.types.input.is_half() { lines::expand::<u32, f32> } else { lines::expand::<f64, f64> };
        expand(scope, &product, &schedule, *self);
    }
}

/// The four sums that a lane has of one instruction: two neighbouring real columns, in two rows that are 8 apart.
type Quad<Sum> = Vector<Sum, Const<4>>;

/// `Factor` is what a register of a fragment holds: an f64, or two elements of 16 bits.
#[cube]
fn lines<Factor: Numeric, Sum: Float>(product: &Product, schedule: &Schedule, #[comptime] kernel: Lines) {
    let len = comptime!((kernel.shared_bytes() / bytes(kernel.types.input.sum())) as usize);
    let mut shared = Shared::<[Number]>::new_aligned_slice(len, 128usize);
    wait_for_previous_kernel();
    let index = (CUBE_POS_X * CUBE_COUNT_Y + CUBE_POS_Y) / comptime!(kernel.terms());
    let unit = schedule.unit(product, index, comptime!(kernel.tile()), comptime!(kernel.types));
    if unit.wanted {
        let sums = sum_tile::<Factor, Sum>(product, &unit, generic_to_shared::<Number>(shared.as_ptr()), kernel);
        sync_cube();
        spill::<Sum>(&sums, &mut shared, kernel);
        if comptime!(kernel.triangle.is_some()) {
            if is_spoilt::<Sum>(product, &sums, kernel) {
                repair(product, &unit, &mut shared, kernel);
                sync_cube();
            }
        } else {
            sync_cube();
        }
        if CUBE_COUNT_Y == 1 && comptime!(!kernel.symmetrize) {
            store_sums(product, &unit, &mut shared, false, kernel);
        } else {
            add_shares_in_place(product, &mut shared, kernel);
            sync_cluster();
            store_sums(product, &unit, &mut shared, true, kernel);
            // A block's shared memory ends with it. This barrier orders nothing, so it need not wait for the stores.
            gpu_asm!("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
        }
    }
}

/// Whether this block takes the mirror image, whose inputs are the product's own, swapped. If the output is Hermitian,
/// they and α are conjugated too.
#[cube]
fn is_mirror(#[comptime] kernel: Lines) -> bool {
    CUBE_POS_Y % comptime!(kernel.terms()) == 1
}

/// The first row and column of this warp's sums, and which share of each step's slices it takes.
#[cube]
fn warp_corner(#[comptime] kernel: Lines) -> (u32, u32, u32) {
    let (warp, (down, across)) = (UNIT_POS / 32, comptime!((kernel.shape.warps[0], kernel.shape.warps[1])));
    let columns = comptime!(kernel.tile().columns / across);
    (warp % down * kernel.shape.rows, warp / down % across * columns, warp / comptime!(down * across))
}

/// Where this lane's first register of each input is in a stage. A pair of 16-bit elements has two places.
#[derive(CubeType)]
struct Reader {
    left: (u32, u32),
    right: (u32, u32),
    /// What the lane's parts of the right input are multiplied by.
    sign: Real,
    #[cube(comptime)]
    kernel: Lines,
}

#[cube]
impl Reader {
    fn new(left: &Stager, right: &Stager, sign: Real, #[comptime] kernel: Lines) -> Reader {
        let input = comptime!(kernel.types.input);
        let (parts, part_bytes) = comptime!((parts(input), bytes(input.part())));
        let ((row, column, share), group, member) = (warp_corner(kernel), UNIT_POS % 32 / 4, UNIT_POS % 4);
        let (row, column) = (row + group, column + group / parts);
        let depth = share * comptime!(kernel.slice()) + member * comptime!(1 + u32::from(input.is_half())) / parts;
        let (left_part, right_part) = complex_parts(input);
        let right_start = comptime!(kernel.staging(0).bytes()) + right_part * part_bytes;
        Reader {
            left: (left.locate(row, depth) + left_part * part_bytes, left.locate(row, depth + 1)),
            right: (right.locate(column, depth) + right_start, right.locate(column, depth + 1) + right_start),
            sign,
            kernel,
        }
    }

    /// The register that is `rows` further down an input than the lane's first, in one half of a slice.
    fn load<Factor: Numeric>(
        &self,
        stage: u32,
        slice: u32,
        #[comptime] side: usize,
        #[comptime] rows: u32,
        #[comptime] half: u32,
    ) -> Factor {
        let kernel = comptime!(self.kernel);
        let (staging, input) = comptime!((kernel.staging(side), kernel.types.input));
        let start = stage + slice * comptime!(staging.offset(0, kernel.slice() * kernel.shape.warps[2]));
        let offset = comptime!(staging.offset(rows, half * kernel.slice() / 2));
        let first = start + select(side == 0, self.left.0, self.right.0);
        if comptime!(input.is_half()) {
            Factor::cast_from(load_shared_halves(first, start + select(side == 0, self.left.1, self.right.1), offset))
        } else {
            let part = load_shared(first, offset, comptime!(is_double(input)));
            Factor::cast_from(if comptime!(side == 1 && input.is_complex()) { part * self.sign } else { part })
        }
    }

    /// Adds the product of one of this warp's slices of the step at the shared address `stage`.
    fn multiply<Factor: Numeric, Sum: Float>(&self, sums: &mut Array<Quad<Sum>>, stage: u32, slice: u32) {
        let ((strips, groups), input) = comptime!((self.kernel.fragments(), self.kernel.types.input));
        let mut left = Array::<Vector<Factor, Const<4>>>::new(comptime!(strips as usize));
        #[unroll]
        for strip in 0..strips {
            let mut fragment = Vector::new(Factor::from_int(0));
            #[unroll]
            for i in 0..4u32 {
                let rows = comptime!(strip * STRIP_ROWS + i % 2 * 8);
                fragment
                    .insert(comptime!(i as usize), self.load::<Factor>(stage, slice, 0usize, rows, comptime!(i / 2)));
            }
            left[strip as usize] = fragment;
        }
        #[unroll]
        for group in 0..groups {
            let columns = comptime!(group * GROUP_COLUMNS / parts(input));
            let mut right = Vector::new(self.load::<Factor>(stage, slice, 1usize, columns, 0u32));
            right.insert(1usize, self.load::<Factor>(stage, slice, 1usize, columns, 1u32));
            #[unroll]
            for strip in 0..strips {
                let at = comptime!((strip * groups + group) as usize);
                sums[at] = multiply_fragments::<Factor, Sum>(left[strip as usize], right, sums[at], input);
            }
        }
    }
}

/// This warp's share of its sums. The ring of stages starts at the shared address `ring`.
#[cube]
fn sum_tile<Factor: Numeric, Sum: Float>(
    product: &Product,
    unit: &Unit,
    ring: u32,
    #[comptime] kernel: Lines,
) -> Array<Quad<Sum>> {
    let len = comptime!((kernel.fragments().0 * kernel.fragments().1) as usize);
    let mut sums = Array::<Quad<Sum>>::new(len);
    #[unroll]
    for i in 0..len {
        sums[i] = Vector::new(Sum::from_int(0));
    }
    #[unroll]
    for pass in 0..comptime!(kernel.passes().len()) {
        if comptime!(pass > 0) {
            sync_cube();
        }
        add_pass::<Factor, Sum>(&mut sums, product, unit, ring, comptime!(kernel.passes()[pass]));
    }
    sums
}

/// The general matrix that has a pass's lines of one input.
#[cube]
fn lines_of(input: &Operand, other: &Operand, #[comptime] side: usize, #[comptime] kernel: Lines) -> Operand {
    if comptime!(kernel.triangle == Some(side)) {
        triangle::lines_of(input, comptime!(kernel.staging(side)))
    } else {
        input.or(other, is_mirror(kernel))
    }
}

/// The first and the end of the steps that a pass takes.
#[cube]
fn steps_of(product: &Product, unit: &Unit, #[comptime] kernel: Lines) -> (u32, u32) {
    if comptime!(kernel.triangle == Some(0)) {
        triangle::steps_of(&product.left, unit.row, unit, comptime!(kernel.staging(0)))
    } else if comptime!(kernel.triangle == Some(1)) {
        triangle::steps_of(&product.right, unit.column, unit, comptime!(kernel.staging(1)))
    } else {
        (unit.first_step, unit.end_step)
    }
}

#[cube]
fn add_pass<Factor: Numeric, Sum: Float>(
    sums: &mut Array<Quad<Sum>>,
    product: &Product,
    unit: &Unit,
    ring: u32,
    #[comptime] kernel: Lines,
) {
    let (stages, stage_bytes, depth) = comptime!((STAGES, kernel.stage_bytes(), kernel.tile().depth));
    let (first_step, end_step) = steps_of(product, unit, kernel);
    let first = lines_of(&product.left, &product.right, 0usize, kernel);
    let second = lines_of(&product.right, &product.left, 1usize, kernel);
    let bases = (first.member(unit.member), second.member(unit.member));
    let mut left = Stager::new(&first, bases.0, unit.row, first_step, comptime!(kernel.staging(0)));
    let mut right = Stager::new(&second, bases.1, unit.column, first_step, comptime!(kernel.staging(1)));
    let flip = is_mirror(kernel) & product.output.is_hermitian();
    let flips = (
        u32::cast_from(first.is_conjugated()) ^ u32::cast_from(flip),
        u32::cast_from(second.is_conjugated()) ^ u32::cast_from(flip),
    );
    let sign = complex_sign(flips.0, flips.1);
    let reader = Reader::new(&left, &right, sign, kernel);
    // Each turn asks for one step and multiplies an earlier one, so that the code for copying is there once.
    let ahead = comptime!(stages - 1);
    let mut stage = 0u32;
    for next in first_step..select(first_step < end_step, end_step + ahead, end_step) {
        let multiplies = next >= first_step + ahead;
        if multiplies {
            let pending = comptime!(ahead - 1);
            gpu_asm!("cp.async.wait_group {pending};");
            sync_cube();
        }
        if next < end_step {
            let tiles = (ring + stage, ring + stage + comptime!(kernel.staging(0).bytes()));
            // A triangle goes last, since its elements are waited for.
            if comptime!(kernel.triangle == Some(0)) {
                right.copy_step(tiles.1);
                let staging = comptime!(kernel.staging(0));
                triangle::copy_step(&mut left, &product.left, unit, unit.row, next, tiles.0, staging);
            } else if comptime!(kernel.triangle == Some(1)) {
                left.copy_step(tiles.0);
                let staging = comptime!(kernel.staging(1));
                triangle::copy_step(&mut right, &product.right, unit, unit.column, next, tiles.1, staging);
            } else {
                left.copy_step(tiles.0);
                right.copy_step(tiles.1);
            }
        }
        gpu_asm!("cp.async.commit_group;");
        stage = select(stage == comptime!(ahead * stage_bytes), 0u32, stage + stage_bytes);
        if multiplies {
            let rest = product.left.columns - (next - ahead) * depth;
            if rest >= depth {
                #[unroll]
                for slice in 0..comptime!(kernel.slices()) {
                    reader.multiply::<Factor, Sum>(sums, ring + stage, slice);
                }
            } else {
                let together = comptime!(depth / kernel.slices());
                for slice in 0..(rest + comptime!(together - 1)) / together {
                    reader.multiply::<Factor, Sum>(sums, ring + stage, slice);
                }
            }
        }
    }
}

/// Writes a warp's sums to shared memory, where each share of the depth has a tile.
#[cube]
fn spill<Sum: Float>(sums: &Array<Quad<Sum>>, shared: &mut [Number], #[comptime] kernel: Lines) {
    let ((strips, groups), pitch, parts) =
        comptime!((kernel.fragments(), kernel.sums_pitch(), parts(kernel.types.input)));
    let (row, column, share) = warp_corner(kernel);
    let first =
        (share * comptime!(kernel.tile().rows) + row + UNIT_POS % 32 / 4) * pitch + column + UNIT_POS % 4 * 2 / parts;
    #[unroll]
    for index in 0..comptime!(2 * strips * groups) {
        let (quad, half) = (sums[comptime!(index as usize / 2)], comptime!(index as usize % 2));
        let pair = (
            Real::cast_from(quad.extract(comptime!(2 * half))),
            Real::cast_from(quad.extract(comptime!(2 * half + 1))),
        );
        let rows = comptime!(index / 2 / groups * STRIP_ROWS + index % 2 * 8);
        let at = first + comptime!(rows * pitch + index / 2 % groups * GROUP_COLUMNS / parts);
        shared[at as usize] = number(pair.0, pair.1);
        if comptime!(parts == 1) {
            shared[(at + 1) as usize] = Number::new(pair.1);
        }
    }
}

/// The sum of the warps' shares of one element.
#[cube]
fn block_total(shared: &[Number], at: u32, #[comptime] kernel: Lines) -> Number {
    let mut total = shared[at as usize];
    #[unroll]
    for share in 1..comptime!(kernel.shape.warps[2]) {
        total += shared[(at + comptime!(share * kernel.tile().rows * kernel.sums_pitch())) as usize];
    }
    total
}

/// Leaves the block's totals in the first share's place. The terms of a symmetrized product get their α here.
#[cube]
fn add_shares_in_place(product: &Product, shared: &mut [Number], #[comptime] kernel: Lines) {
    let needed = comptime!(kernel.shape.warps[2] > 1 || kernel.symmetrize);
    let len = comptime!(if needed { kernel.tile().rows * kernel.sums_pitch() } else { 0 });
    let alpha =
        conjugate_if(is_mirror(kernel) & product.output.is_hermitian(), product.factors(comptime!(kernel.types)).0);
    #[unroll]
    for round in 0..comptime!(len.div_ceil(THREADS)) {
        let at = UNIT_POS + comptime!(round * THREADS);
        if at < len {
            let total = block_total(&*shared, at, kernel);
            shared[at as usize] = if comptime!(kernel.symmetrize) { scale(alpha, total) } else { total };
        }
    }
}

/// Whether a triangle's padding may have spoilt any of the block's sums. It waits for every thread.
#[cube]
fn is_spoilt<Sum: Float>(product: &Product, sums: &Array<Quad<Sum>>, #[comptime] kernel: Lines) -> bool {
    let mut total = sums[0];
    #[unroll]
    for i in 1..comptime!((kernel.fragments().0 * kernel.fragments().1) as usize) {
        total += sums[i];
    }
    let total = total.extract(0usize) + total.extract(1usize) + total.extract(2usize) + total.extract(3usize);
    any_of(is_nan(Real::cast_from(total)) & !product.left.is_mirrored() & !product.right.is_mirrored(), THREADS)
}

/// Computes again the block's totals that are NaN, over its own steps. So all is read before anything is written.
#[cube]
fn repair(product: &Product, unit: &Unit, shared: &mut [Number], #[comptime] kernel: Lines) {
    let (tile, pitch, types) = comptime!((kernel.tile(), kernel.sums_pitch(), kernel.types));
    let depth = (unit.first_step * tile.depth, unit.end_step * tile.depth);
    for at in range_stepped(UNIT_POS, comptime!(tile.rows * pitch), THREADS + CUBE_POS_Z) {
        let (total, row, column) = (block_total(&*shared, at, kernel), unit.row + at / pitch, unit.column + at % pitch);
        let inside = (at % pitch < tile.columns) & product.output.stores(row, column, comptime!(types.output_form()));
        if inside & (is_nan(re(total)) | is_nan(im(total))) {
            shared[at as usize] = product.sum_exactly(unit.member, row, column, depth, types);
            #[unroll]
            for share in 1..comptime!(kernel.shape.warps[2]) {
                shared[(at + comptime!(share * tile.rows * pitch)) as usize] = zero();
            }
        }
    }
}

/// The sum of the totals that a cluster's blocks have of one element.
#[cube]
fn cluster_total(shared: &mut [Number], at: u32, #[comptime] kernel: Lines) -> Number {
    let sum = comptime!(kernel.types.input.sum());
    let address = generic_to_shared::<Number>(shared.as_ptr()) + at * comptime!(bytes(sum));
    let mut shares = zeros(MAX_CLUSTER);
    #[unroll]
    for block in 0..MAX_CLUSTER {
        if block < CUBE_COUNT_Y {
            let first = load_cluster(address, block, comptime!(is_double(sum)));
            shares[block as usize] = if comptime!(sum.is_complex()) {
                number(first, load_cluster(address + comptime!(bytes(sum.part())), block, comptime!(is_double(sum))))
            } else {
                Number::new(first)
            };
        }
    }
    let mut total = shares[0];
    #[unroll]
    for block in 1..MAX_CLUSTER {
        total += shares[block as usize];
    }
    // No other thread reads this place. Writing it makes the loads end before the barrier that lets their blocks exit.
    shared[at as usize] = total;
    total
}

/// Stores the tile's totals. The blocks of a cluster take its rows in turns.
#[cube]
fn store_sums(
    product: &Product,
    unit: &Unit,
    shared: &mut [Number],
    #[comptime] clustered: bool,
    #[comptime] kernel: Lines,
) {
    let (tile, pitch, size) = comptime!((kernel.tile(), kernel.sums_pitch(), bytes(kernel.types.input.sum())));
    let (row_step, across) = comptime!((kernel.storing_rows(), THREADS / kernel.storing_rows()));
    let len = comptime!(match clustered {
        true => (tile.rows / row_step / MAX_CLUSTER).clamp(1, 32 / size),
        false => (tile.rows / row_step).clamp(1, 64 / size),
    });
    // Neighbouring threads go the way that C is contiguous.
    let along_rows = product.output.is_along_columns();
    let first = select(along_rows, UNIT_POS / across, UNIT_POS % row_step);
    let (column, turn) = (select(along_rows, UNIT_POS % across, UNIT_POS / row_step), comptime!(len * row_step));
    let end = select(column < tile.columns, min(product.output.rows - unit.row, tile.rows), 0u32);
    for row in range_stepped(CUBE_POS_Y * turn + first, end, CUBE_COUNT_Y * turn) {
        let mut totals = zeros(len);
        #[unroll]
        for i in 0..len {
            let at = row * pitch + column + comptime!(i * row_step * pitch);
            totals[i as usize] =
                if clustered { cluster_total(shared, at, kernel) } else { block_total(&*shared, at, kernel) };
        }
        let len = comptime!(len as usize);
        if clustered {
            let run = Run { member: unit.member, row: unit.row + row, column: unit.column + column, row_step, len };
            let (alpha, beta) = product.factors(comptime!(kernel.types));
            let alpha = if comptime!(kernel.symmetrize) { number(real(1.0f32), real(0.0f32)) } else { alpha };
            product.write(&mut totals, &run, (alpha, beta), comptime!(kernel.types));
        } else {
            let run = Run { member: unit.member, row, column, row_step, len };
            unit.deliver(product, &mut totals, &run, tile, comptime!(kernel.types.with_general_inputs()));
        }
    }
}
