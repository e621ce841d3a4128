//! The tiled product, on fragments. While the waves multiply one step out of shared memory, the next is on its way.

use super::multiply::{Slice, multiply_step};
use super::results::store_sums;
use super::stage::Stager;
use super::variant::{Feed, Tiled};
use crate::matmul::product::Product;
use crate::matmul::schedule::Schedule;
use crate::number::{Words, compute_in, parts};
use crate::operand::Operand;
use crate::threads::{follow_previous_kernel, overlapping};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

impl Kernel for Tiled {
    /// The pair is the inputs as the kernel reads them: the product's own, or packed copies.
    type Arguments = (Product, Schedule, (Operand, Operand));

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: self.resident(), ..overlapping(self.threads(), target) }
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
    follow_previous_kernel();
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
            } else if steps > 0 {
                accumulate_regular::<E, Piece>(&mut left, &mut right, steps, &mut sums, &mut shared, variant);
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
            multiply_step::<E, Piece>(sums, &*shared, step_pieces - buffer, variant);
        }
        if round < steps {
            left.deposit::<Piece>(shared, buffer);
            right.deposit::<Piece>(shared, buffer + right_start);
        }
        sync_cube();
    }
}

/// Each slice is loaded while the one before it is multiplied, even across the barrier between steps. The last step is
/// fetched over again, so that the loop has no branch.
#[cube]
fn accumulate_regular<E: Element, Piece: CubePrimitive>(
    left: &mut Stager,
    right: &mut Stager,
    steps: u32,
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    let (step_pieces, ahead) = comptime!((variant.step_pieces(), variant.buffers() - 1));
    let (depth, slices) = comptime!((variant.fragment()[2], variant.tile.depth / variant.fragment()[2]));
    #[unroll]
    for step in 0..ahead {
        request::<Piece>(left, right, &*shared, comptime!(step * step_pieces).runtime(), step + 1 < steps, variant);
    }
    receive::<Piece>(&*left, &*right, shared, 0u32, variant);
    let mut pair = Sequence::<Slice<E>>::new();
    pair.push(Slice::<E>::new(variant));
    pair.push(Slice::<E>::new(variant));
    pair.index_mut(0usize).load::<Piece>(&*shared, 0u32, 0u32, 0u32);

    let mut buffer = 0u32;
    for step in 0..steps {
        let previous = select(buffer == 0, comptime!(ahead * step_pieces), buffer - step_pieces);
        #[unroll]
        for slice in 0..slices {
            if comptime!(slice == slices - 1) {
                buffer = select(buffer == comptime!(ahead * step_pieces), 0u32, buffer + step_pieces);
                receive::<Piece>(&*left, &*right, shared, buffer, variant);
            }
            let next = pair.index_mut(comptime!((slice as usize + 1) % 2));
            next.load::<Piece>(&*shared, buffer, 0u32, comptime!((slice + 1) % slices * depth));
            if comptime!(slice == 0) {
                request::<Piece>(left, right, &*shared, previous, step + ahead + 1 < steps, variant);
            }
            pair.index_mut(comptime!(slice as usize % 2)).add_to(sums);
        }
    }
    if comptime!(variant.feed != Feed::Regular) {
        gpu_asm!("cp.async.wait_all;");
    }
    sync_cube();
}

/// Starts to bring the stagers' step to the buffer at piece `buffer`, and moves them on if there is `more`.
#[cube]
fn request<Piece: CubePrimitive>(
    left: &mut Stager,
    right: &mut Stager,
    shared: &[Piece],
    buffer: u32,
    more: bool,
    #[comptime] variant: Tiled,
) {
    if comptime!(variant.feed == Feed::Regular) {
        left.fetch();
        right.fetch();
    } else {
        left.copy::<Piece>(shared, buffer);
        right.copy::<Piece>(shared, buffer + comptime!(variant.staging(0).pieces()));
        gpu_asm!("cp.async.commit_group;");
    }
    left.advance(more);
    right.advance(more);
}

/// Ends the oldest request, whose buffer starts at piece `buffer`, and waits until every thread has.
#[cube]
fn receive<Piece: CubePrimitive>(
    left: &Stager,
    right: &Stager,
    shared: &mut [Piece],
    buffer: u32,
    #[comptime] variant: Tiled,
) {
    if comptime!(variant.feed == Feed::Regular) {
        left.deposit::<Piece>(shared, buffer);
        right.deposit::<Piece>(shared, buffer + comptime!(variant.staging(0).pieces()));
    } else {
        let pending = comptime!(variant.buffers() - 2);
        gpu_asm!("cp.async.wait_group {pending};");
    }
    sync_cube();
}
