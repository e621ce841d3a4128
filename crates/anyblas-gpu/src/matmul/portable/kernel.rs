//! The tiled product, on fragments. While the waves multiply one step out of shared memory, the next is on its way.

use super::multiply::{Slice, multiply_step};
use super::results::store_sums;
use super::stage::{Slide, Sources, Stager};
use super::variant::{Feed, Tiled};
use crate::matmul::groups::Table;
use crate::matmul::product::Product;
use crate::matmul::schedule::{Schedule, Unit};
use crate::number::{Words, compute_in, parts};
use crate::threads::{overlapping, wait_for_previous_kernel};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// The expansion of a kernel function for the fragments and the pieces of shared memory that an input type takes.
macro_rules! for_input {
    ($input:expr, $function:ident) => {
        match $input.part() {
            ScalarType::F16 => $function::expand::<F16, Words>,
            ScalarType::BF16 => $function::expand::<BF16, Words>,
            ScalarType::F32 => $function::expand::<f32, Words>,
            ScalarType::I8 => $function::expand::<i8, Words>,
            _ => $function::expand::<f64, Vector<f64, Const<2>>>,
        }
    };
}

impl Kernel for Tiled {
    type Arguments = (Product, Schedule, Sources);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: self.resident(), ..overlapping(self.threads(), target) }
    }

    fn define(&self, scope: &Scope, (product, schedule, sources): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        for_input!(self.types.input, tiled)(scope, &product, &schedule, &sources, *self);
    }
}

/// The kernel for any layout, on a table of products.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouped(pub Tiled);

impl Kernel for Grouped {
    /// The first two are any group's, and supply what the table leaves out.
    type Arguments = (Product, Slide, Table);

    fn block(&self, target: &Target) -> Block {
        self.0.block(target)
    }

    fn define(&self, scope: &Scope, (product, slide, table): Expand<Self::Arguments>) {
        compute_in(scope, self.0.types.input);
        for_input!(self.0.types.input, grouped)(scope, &product, slide, &table, self.0);
    }
}

/// `Piece` is 16 bytes of shared memory, as a type that fragments of `E` can load.
#[cube]
fn tiled<E: Element, Piece: CubePrimitive>(
    product: &Product,
    schedule: &Schedule,
    sources: &Sources,
    #[comptime] variant: Tiled,
) {
    let mut shared = Shared::<[Piece]>::new_slice(comptime!(variant.shared_pieces() as usize));
    wait_for_previous_kernel();
    for index in range_stepped(CUBE_POS_X, schedule.units, CUBE_COUNT_X) {
        let unit = schedule.unit(product, index, comptime!(variant.tile), comptime!(variant.types));
        multiply_unit::<E, Piece>(product, &unit, sources, &mut shared, variant);
    }
}

#[cube]
fn grouped<E: Element, Piece: CubePrimitive>(
    product: &Product,
    slide: Slide,
    table: &Table,
    #[comptime] variant: Tiled,
) {
    let mut shared = Shared::<[Piece]>::new_slice(comptime!(variant.shared_pieces() as usize));
    wait_for_previous_kernel();
    let (product, unit) = table.find(CUBE_POS_X, product, variant);
    let sources = Sources { left: product.left, right: product.right, slide };
    multiply_unit::<E, Piece>(&product, &unit, &sources, &mut shared, variant);
}

#[cube]
pub fn multiply_unit<E: Element, Piece: CubePrimitive>(
    product: &Product,
    unit: &Unit,
    sources: &Sources,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    if unit.wanted {
        let mut sums = Sequence::<Fragment<E::Sum>>::new();
        #[unroll]
        for _ in 0..comptime!(variant.fragments()[0] * variant.fragments()[1] * parts(variant.types.input)) {
            sums.push(Fragment::accumulator(comptime!(variant.combination::<E>())));
        }
        let (slide, member, step) = (sources.slide, unit.member, unit.first_step);
        let mut left = Stager::new(sources.left, slide, member, unit.row, step, comptime!(variant.staging(0)));
        let mut right = Stager::new(sources.right, slide, member, unit.column, step, comptime!(variant.staging(1)));
        let steps = unit.end_step - unit.first_step;
        if comptime!(variant.feed == Feed::General) {
            accumulate::<E, Piece>(&mut left, &mut right, steps, &mut sums, shared, variant);
        } else if steps > 0 {
            accumulate_ahead::<E, Piece>(&mut left, &mut right, steps, &mut sums, shared, variant);
        }
        store_sums::<E, Piece>(product, unit, &sums, shared, variant);
        sync_cube();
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

/// Each slice is loaded while the one before it is multiplied, even across the barrier between steps. The last step of
/// regular inputs is fetched over again, so that the loop has no branch.
#[cube]
fn accumulate_ahead<E: Element, Piece: CubePrimitive>(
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
        request::<Piece>(left, right, &*shared, comptime!(step * step_pieces).runtime(), step, steps, variant);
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
                request::<Piece>(left, right, &*shared, previous, step + ahead, steps, variant);
            }
            pair.index_mut(comptime!(slice as usize % 2)).add_to(sums);
        }
    }
    if comptime!(variant.feed != Feed::Regular) {
        gpu_asm!("cp.async.wait_all;");
    }
    sync_cube();
}

/// Starts to bring step `step` of `steps`, where the stagers are, to the buffer at piece `buffer`, and moves them on.
#[cube]
fn request<Piece: CubePrimitive>(
    left: &mut Stager,
    right: &mut Stager,
    shared: &[Piece],
    buffer: u32,
    step: u32,
    steps: u32,
    #[comptime] variant: Tiled,
) {
    if comptime!(variant.feed == Feed::Regular) {
        left.fetch();
        right.fetch();
    } else {
        if step < steps || comptime!(variant.feed.is_regular()) {
            left.copy::<Piece>(shared, buffer);
            right.copy::<Piece>(shared, buffer + comptime!(variant.staging(0).pieces()));
        }
        gpu_asm!("cp.async.commit_group;");
    }
    left.advance(step + 1 < steps);
    right.advance(step + 1 < steps);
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
