//! The tiled product, on fragments. While the waves multiply one step out of shared memory, the next is on its way.

use super::multiply::multiply;
use super::results::store_sums;
use super::stage::Stager;
use super::variant::{Feed, Tiled};
use crate::matmul::product::Product;
use crate::matmul::schedule::Schedule;
use crate::number::{Words, compute_in, parts};
use crate::operand::Operand;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

impl Kernel for Tiled {
    /// The pair is the inputs as the kernel reads them: the product's own, or packed copies.
    type Arguments = (Product, Schedule, (Operand, Operand));

    fn block(&self, _: &Target) -> Block {
        Block { min_resident: self.resident(), ..Block::of(self.threads()) }
    }

    fn define(&self, scope: &Scope, (product, schedule, (left, right)): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        let expand = match self.types.input.part() {
            ScalarType::F16 => tiled::expand::<F16, Words>,
            ScalarType::BF16 => tiled::expand::<BF16, Words>,
            ScalarType::F32 => tiled::expand::<f32, Words>,
            _ => tiled::expand::<f64, Vector<f64, Const<2>>>,
        };
        expand(scope, &product, &schedule, left, right, *self);
    }
}

/// `Piece` is 16 bytes of shared memory, as a type that fragments of `E` can load.
#[cube]
fn tiled<E: Element, Piece: CubePrimitive>(
    product: &Product,
    schedule: &Schedule,
    left: Operand,
    right: Operand,
    #[comptime] variant: Tiled,
) {
    let mut shared = Shared::<[Piece]>::new_slice(comptime!(variant.shared_pieces() as usize));
    let units = select(schedule.guard.admits_any(), schedule.units, 0u32);
    for index in range_stepped(CUBE_POS_X, units, CUBE_COUNT_X) {
        let unit = schedule.unit(product, index, comptime!(variant.tile), comptime!(variant.types));
        if unit.wanted {
            let mut sums = Sequence::<Fragment<E::Sum>>::new();
            #[unroll]
            for _ in 0..comptime!(variant.fragments()[0] * variant.fragments()[1] * parts(variant.types.input)) {
                sums.push(Fragment::accumulator(comptime!(variant.combination::<E>())));
            }
            let mut left = Stager::new(left, unit.member, unit.row, unit.first_step, comptime!(variant.staging(0)));
            let mut right =
                Stager::new(right, unit.member, unit.column, unit.first_step, comptime!(variant.staging(1)));
            let steps = unit.end_step - unit.first_step;
            if comptime!(variant.feed == Feed::General) {
                accumulate::<E, Piece>(&mut left, &mut right, steps, &mut sums, &mut shared, variant);
            } else if comptime!(variant.feed == Feed::Regular) {
                accumulate_regular::<E, Piece>(&mut left, &mut right, steps, &mut sums, &mut shared, variant);
            } else {
                accumulate_asynchronously::<E, Piece>(&mut left, &mut right, steps, &mut sums, &mut shared, variant);
            }
            store_sums::<E, Piece>(product, &unit, &sums, &mut shared, variant);
            sync_cube();
        }
    }
}

/// Each round fetches one step and multiplies the one before it, so that the long code for fetching is there once.
#[cube]
fn accumulate<E: Element, Piece: CubePrimitive>(
    left: &mut Stager,
    right: &mut Stager,
    steps: u32,
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    let (step_pieces, right_start) = comptime!((variant.step_pieces(), variant.staging(0).pieces()));
    for round in 0..steps + 1 {
        let buffer = round % 2 * step_pieces;
        if round < steps {
            left.fetch();
            right.fetch();
            left.advance(true);
            right.advance(true);
        }
        if round > 0 {
            multiply::<E, Piece>(sums, &*shared, step_pieces - buffer, variant);
        }
        if round < steps {
            left.deposit::<Piece>(shared, buffer);
            right.deposit::<Piece>(shared, buffer + right_start);
        }
        sync_cube();
    }
}

/// The last step is fetched twice, so that the loop has no branch and its loads can be spread among the products.
#[cube]
fn accumulate_regular<E: Element, Piece: CubePrimitive>(
    left: &mut Stager,
    right: &mut Stager,
    steps: u32,
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    let (step_pieces, right_start) = comptime!((variant.step_pieces(), variant.staging(0).pieces()));
    if steps > 0 {
        left.fetch();
        right.fetch();
        left.deposit::<Piece>(shared, 0u32);
        right.deposit::<Piece>(shared, right_start);
    }
    sync_cube();
    for step in 0..steps {
        let buffer = step % 2 * step_pieces;
        left.advance(step + 1 < steps);
        right.advance(step + 1 < steps);
        left.fetch();
        right.fetch();
        multiply::<E, Piece>(sums, &*shared, buffer, variant);
        left.deposit::<Piece>(shared, step_pieces - buffer);
        right.deposit::<Piece>(shared, step_pieces - buffer + right_start);
        sync_cube();
    }
}

/// Each round starts the copies of one step into the ring, over the step that the last round multiplied.
#[cube]
fn accumulate_asynchronously<E: Element, Piece: CubePrimitive>(
    left: &mut Stager,
    right: &mut Stager,
    steps: u32,
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    let (step_pieces, right_start) = comptime!((variant.step_pieces(), variant.staging(0).pieces()));
    let ring = comptime!(variant.buffers());
    let pending = comptime!(ring - 2);
    let mut buffer = 0u32;
    for round in 0..steps + comptime!(ring - 1) {
        gpu_asm!("cp.async.wait_group {pending};");
        sync_cube();
        if round < steps {
            left.copy::<Piece>(&*shared, buffer);
            right.copy::<Piece>(&*shared, buffer + right_start);
            left.advance(true);
            right.advance(true);
        }
        gpu_asm!("cp.async.commit_group;");
        buffer = select(buffer == comptime!((ring - 1) * step_pieces), 0u32, buffer + step_pieces);
        if round >= comptime!(ring - 1) {
            multiply::<E, Piece>(sums, &*shared, buffer, variant);
        }
    }
    sync_cube();
}
