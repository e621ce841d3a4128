//! The kernel: a ring of steps in shared memory, from which each warp loads its fragments an element at a time.

use super::stage::Stager;
use super::variant::{Lines, STAGES, THREADS};
use super::{results, triangle};
use crate::matmul::instructions::*;
use crate::matmul::product::Product;
use crate::matmul::schedule::{Schedule, Unit};
use crate::number::*;
use crate::operand::Operand;
use crate::threads::{overlapping, wait_for_previous_kernel};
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

/// `Factor` is what a register of a fragment holds: an f64, or two elements of 16 bits.
#[cube]
fn lines<Factor: Numeric, Sum: Float>(product: &Product, schedule: &Schedule, #[comptime] kernel: Lines) {
    let len = comptime!((kernel.shared_bytes() / bytes(kernel.types.input.sum())) as usize);
    let mut shared = Shared::<[Number]>::new_aligned_slice(len, 128usize);
    wait_for_previous_kernel();
    let index = (CUBE_POS_X * CUBE_COUNT_Y + CUBE_POS_Y) / comptime!(kernel.terms());
    let unit = schedule.unit(product, index, comptime!(kernel.tile()), comptime!(kernel.types));
    if unit.wanted {
        // The shuffle keeps the assembler from working the address out again in each step.
        let ring = plane_broadcast(generic_to_shared::<Number>(shared.as_ptr()), 0u32);
        let sums = sum_tile::<Factor, Sum>(product, &unit, ring, kernel);
        results::store::<Sum>(product, &unit, &sums, &mut shared, kernel);
    }
}

/// Whether this block takes the mirror image, whose inputs are the product's own, swapped. If the output is Hermitian,
/// they and α are conjugated too.
#[cube]
pub fn is_mirror(#[comptime] kernel: Lines) -> bool {
    CUBE_POS_Y % comptime!(kernel.terms()) == 1
}

/// The first row and column of this warp's sums, and which share of each step's slices it takes.
#[cube]
pub fn warp_corner(#[comptime] kernel: Lines) -> (u32, u32, u32) {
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
    let mut sums = zero_quads::<Sum>(comptime!(kernel.fragments().0 * kernel.fragments().1));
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
    let triangles = comptime!((kernel.triangle == Some(0), kernel.triangle == Some(1)));
    let mut left = Stager::new(&first, bases.0, unit.row, first_step, triangles.0, comptime!(kernel.staging(0)));
    let mut right = Stager::new(&second, bases.1, unit.column, first_step, triangles.1, comptime!(kernel.staging(1)));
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
    let mut rest = product.left.columns - first_step * depth;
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
                right.copy_step(tiles.1, false);
                let staging = comptime!(kernel.staging(0));
                triangle::copy_step(&mut left, &product.left, unit, unit.row, next, tiles.0, staging);
            } else if comptime!(kernel.triangle == Some(1)) {
                left.copy_step(tiles.0, false);
                let staging = comptime!(kernel.staging(1));
                triangle::copy_step(&mut right, &product.right, unit, unit.column, next, tiles.1, staging);
            } else {
                left.copy_step(tiles.0, false);
                right.copy_step(tiles.1, false);
            }
        }
        gpu_asm!("cp.async.commit_group;");
        stage = select(stage == comptime!(ahead * stage_bytes), 0u32, stage + stage_bytes);
        if multiplies {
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
            rest -= depth;
        }
    }
}
