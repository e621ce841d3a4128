//! Takes the sums to memory. Those of a block's warps meet in shared memory, and so do those of a cluster's blocks.

use super::kernel::{is_mirror, warp_corner};
use super::variant::{Lines, THREADS};
use crate::matmul::instructions::{GROUP_COLUMNS, Quad, STRIP_ROWS, any_of, load_cluster};
use crate::matmul::product::{Product, Run};
use crate::matmul::schedule::Unit;
use crate::number::*;
use crate::threads::{MAX_CLUSTER, sync_cluster};
use anyblas_kernel::prelude::*;
use cubecl_cpp::cuda::ptx::generic_to_shared;

/// The sums take the place of the ring of stages in `shared`.
#[cube]
pub fn store<Sum: Float>(
    product: &Product,
    unit: &Unit,
    sums: &Array<Quad<Sum>>,
    shared: &mut [Number],
    #[comptime] kernel: Lines,
) {
    sync_cube();
    spill::<Sum>(sums, shared, kernel);
    if comptime!(kernel.triangle.is_some()) {
        if is_spoilt::<Sum>(product, sums, kernel) {
            repair(product, unit, shared, kernel);
            sync_cube();
        }
    } else {
        sync_cube();
    }
    if CUBE_COUNT_Y == 1 && comptime!(!kernel.symmetrize) {
        store_sums(product, unit, shared, false, kernel);
    } else {
        add_shares_in_place(product, shared, kernel);
        sync_cluster();
        store_sums(product, unit, shared, true, kernel);
        // A block's shared memory ends with it. This barrier orders nothing, so it need not wait for the stores.
        gpu_asm!("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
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
    let is_row_major = product.output.is_along_columns();
    let first = select(is_row_major, UNIT_POS / across, UNIT_POS % row_step);
    let (column, turn) = (select(is_row_major, UNIT_POS % across, UNIT_POS / row_step), comptime!(len * row_step));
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
