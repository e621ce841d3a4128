//! The product kernel. Some threads fetch tiles into a ring of stages in shared memory, and two warpgroups multiply
//! them. Blocks are persistent, so one unit's results are stored while the next one's tiles arrive.

use super::boxes::{self, Source};
use super::fused::Terms;
use super::multiply::{collect, multiply_planes, warp_corner};
use super::pace::Pace;
use super::ring::{Ring, STAGE_STATE};
use super::turn::Turn;
use super::variant::{Fetch, MULTIPLYING_WARPS, Pipeline};
use super::{doubles, elements, fused, results, split};
use crate::matmul::instructions::*;
use crate::matmul::product::Product;
use crate::matmul::schedule::{Schedule, Unit};
use crate::number::{Real, compute_in, parts, real};
use crate::threads::{overlapping, sync_cluster, wait_for_previous_kernel};
use anyblas_kernel::prelude::*;
use cubecl_cpp::cuda::ptx::generic_to_shared;

arguments! {
    pub struct Maps {
        pub left: Source,
        pub right: Source,
        /// Used only for a bulk store.
        pub output: TensorMap,
        pub pace: Pace,
        /// 2 if each unit takes its steps again with the inputs [swapped](Pipeline::may_swap), else 1.
        pub terms: u32,
    }
}

#[cube]
impl Maps {
    fn swaps(&self, #[comptime] variant: Pipeline) -> bool {
        comptime!(variant.may_swap()) && self.terms == 2
    }

    /// What undoes the scaling of each input in a step, if the unit has that step. They are loaded a step ahead.
    fn scales(&self, unit: &Unit, step: u32, #[comptime] variant: Pipeline) -> Vector<f32, Const<2>> {
        let mut scales = Vector::new(1.0f32);
        if comptime!(variant.scheme.is_scaled()) {
            if step < unit.end_step {
                scales.insert(0usize, self.left.scales.get(unit.member, unit.row, step));
                scales.insert(
                    1usize,
                    self.right.scales.get(unit.member, unit.column * comptime!(parts(variant.types.input)), step),
                );
            }
        }
        scales
    }
}

impl Kernel for Pipeline {
    type Arguments = (Product, Schedule, Maps);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: 1, cluster_is_y: self.paired, ..overlapping(self.threads(), target) }
    }

    fn define(&self, scope: &Scope, (product, schedule, maps): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        pipeline::expand(scope, &product, &schedule, &maps, *self);
    }
}

#[cube]
fn pipeline(product: &Product, schedule: &Schedule, maps: &Maps, #[comptime] variant: Pipeline) {
    let ring_bytes = comptime!(variant.stages() * variant.stage_bytes());
    let staging_bytes = comptime!(MULTIPLYING_WARPS * results::STAGING_BYTES);
    let words = comptime!(((ring_bytes + staging_bytes + STAGE_STATE * variant.stages()) / 4) as usize);
    let shared = Shared::<[u32]>::new_aligned_slice(words, 1024usize);
    let tiles = generic_to_shared::<u32>(shared.as_ptr());
    let mut ring = Ring { tiles, barriers: tiles + ring_bytes + staging_bytes, stage: 0u32, phase: 0u32, variant };
    let splits = comptime!(matches!(variant.fetch, Fetch::Split { .. }));
    declare_registers();

    if UNIT_POS < comptime!(variant.stages()) {
        barrier_init(
            ring.filled() + STAGE_STATE * UNIT_POS,
            comptime!(variant.fetchers() / if splits { 32 } else { 1 }),
        );
        barrier_init(ring.emptied() + STAGE_STATE * UNIT_POS, comptime!(MULTIPLYING_WARPS * variant.cluster()));
        fence_copy_engine();
    }
    if comptime!(variant.paired) {
        sync_cluster();
    } else {
        sync_cube();
    }
    wait_for_previous_kernel();

    // The same in all lanes, and the compiler knows it, so addresses stay in uniform registers.
    let warp = plane_broadcast(UNIT_POS / 32, 0u32);
    if warp >= MULTIPLYING_WARPS {
        set_registers("dec", comptime!(variant.registers().0));
        if splits {
            split_units(product, schedule, &mut ring, variant);
        } else if comptime!(variant.fetch == Fetch::Elements) {
            copy_units(product, schedule, maps.swaps(variant), &mut ring, variant);
        } else {
            if warp == MULTIPLYING_WARPS {
                if elect() {
                    fetch_units(product, schedule, maps, &mut ring, variant);
                }
            }
        }
    } else {
        set_registers("inc", comptime!(variant.registers().1));
        multiply_units(
            product,
            schedule,
            maps,
            &mut ring,
            warp,
            tiles + ring_bytes + warp * results::STAGING_BYTES,
            variant,
        );
    }
}

/// This block's part of a unit, with its steps `twice` over or once.
#[cube]
fn own_unit(product: &Product, schedule: &Schedule, index: u32, twice: bool, #[comptime] variant: Pipeline) -> Unit {
    let unit = schedule.unit(product, index, comptime!(variant.tile()), comptime!(variant.types));
    let (rank, bytes) =
        (CUBE_POS_Y % comptime!(variant.cluster()), comptime!(variant.tile().sum_bytes(variant.types) / 2));
    Unit {
        wanted: unit.wanted,
        member: unit.member,
        row: unit.row + rank * variant.height,
        column: unit.column,
        first_step: unit.first_step,
        end_step: unit.end_step + select(twice, unit.end_step - unit.first_step, 0u32),
        partial: unit.partial + select(unit.partial != 0, u64::cast_from(rank) * bytes, 0u64),
    }
}

/// Whether one warpgroup covers all the rows. The two then take alternate units, and one stores while the other multiplies.
#[cube]
fn is_short(product: &Product, #[comptime] variant: Pipeline) -> bool {
    product.output.rows <= comptime!(variant.short_rows())
}

#[cube]
fn fetch_units(product: &Product, schedule: &Schedule, maps: &Maps, ring: &mut Ring, #[comptime] variant: Pipeline) {
    let mut in_step = true;
    for index in range_stepped(CUBE_POS_X, schedule.units, CUBE_COUNT_X) {
        let unit = own_unit(product, schedule, index, false, variant);
        if unit.wanted {
            boxes::fetch_steps(&maps.left, &maps.right, &product.output, &unit, ring, variant);
            if maps.swaps(variant) {
                boxes::fetch_steps(&maps.right, &maps.left, &product.output, &unit, ring, variant);
            }
        }
        if CUBE_POS_Y == 0 {
            in_step = maps.pace.meet(index, in_step);
        }
    }
    // A block must last until its partner has released every stage.
    for _ in 0..comptime!(if variant.paired { variant.stages() } else { 0 }) {
        barrier_wait(ring.emptied(), ring.phase ^ 1);
        ring.advance();
    }
}

#[cube]
fn copy_units(product: &Product, schedule: &Schedule, swaps: bool, ring: &mut Ring, #[comptime] variant: Pipeline) {
    for index in range_stepped(CUBE_POS_X, schedule.units, CUBE_COUNT_X) {
        let unit = own_unit(product, schedule, index, false, variant);
        if unit.wanted {
            elements::copy_steps(&product.left, &product.right, &unit, ring, variant);
            if swaps {
                elements::copy_steps(&product.right, &product.left, &unit, ring, variant);
            }
        }
    }
    gpu_asm!("cp.async.wait_all;");
}

#[cube]
fn split_units(product: &Product, schedule: &Schedule, ring: &mut Ring, #[comptime] variant: Pipeline) {
    for index in range_stepped(CUBE_POS_X, schedule.units, CUBE_COUNT_X) {
        let unit = own_unit(product, schedule, index, false, variant);
        if unit.wanted && unit.first_step < unit.end_step {
            let bases = (product.left.member(unit.member), product.right.member(unit.member));
            for step in unit.first_step..unit.end_step {
                let mut values = split::load_step(product, &unit, bases, step, variant);
                let unsplit = split::needs_f32(&values, variant);
                barrier_wait(ring.emptied(), ring.phase ^ 1);
                if unsplit {
                    split::deposit_f32(&values, ring.tile(), variant);
                } else {
                    split::deposit_planes(&mut values, ring.tile(), variant);
                }
                store_shared_word(ring.unsplit(), u32::cast_from(unsplit));
                fence_copy_engine();
                sync_plane();
                if UNIT_POS % 32 == 0 {
                    barrier_arrive(ring.filled());
                }
                ring.advance();
            }
        }
    }
}

/// Multiplies the ring's next stage, which is filled, releases it, and adds the product to sums outside the accumulator.
/// `scale` undoes the scaling of planes.
#[cube]
fn multiply_stage(
    sums: &mut Array<Real>,
    ring: &mut Ring,
    warp: u32,
    turn: &Turn,
    scale: Real,
    #[comptime] variant: Pipeline,
) {
    #[unroll]
    for pass in 0..comptime!(variant.passes()) {
        multiply_planes(ring.tile(), warp, turn, pass, variant);
        wait_for_products(0u32);
        if comptime!(pass + 1 == variant.passes()) {
            ring.release();
        }
        collect(sums, scale, pass, variant);
    }
}

/// The same for a stage that may hold f32 in place of planes.
#[cube]
fn multiply_split_stage(
    sums: &mut Array<Real>,
    ring: &mut Ring,
    warp: u32,
    turn: &Turn,
    #[comptime] variant: Pipeline,
) {
    if plane_broadcast(u32::reinterpret(load_shared(ring.unsplit(), 0u32, false)), 0u32) == 0 {
        multiply_stage(sums, ring, warp, turn, real(1.0f32), variant);
    } else {
        split::multiply_f32(sums, ring.tile(), warp, variant);
        ring.release();
    }
}

#[cube]
fn multiply_units(
    product: &Product,
    schedule: &Schedule,
    maps: &Maps,
    ring: &mut Ring,
    warp: u32,
    staging: u32,
    #[comptime] variant: Pipeline,
) {
    let registers = comptime!(variant.sums() as usize);
    let in_accumulator = comptime!(variant.scheme.sums_inside());
    let (group, alternate) = (warp / 4, is_short(product, variant));
    let warp = select(alternate, warp % 4, warp);
    if comptime!(variant.scheme.is_scaled()) {
        Turn::open(group);
    }
    let mut owner = 1u32;
    for index in range_stepped(CUBE_POS_X, schedule.units, CUBE_COUNT_X) {
        let unit = own_unit(product, schedule, index, maps.swaps(variant), variant);
        owner ^= 1;
        let is_shared = unit.row + comptime!(variant.short_rows()) < product.output.rows;
        let rests = (unit.row >= product.output.rows) | select(alternate, owner != group, (group == 1) & !is_shared);
        if unit.wanted && rests {
            for _ in unit.first_step..unit.end_step {
                barrier_wait(ring.filled(), ring.phase);
                ring.release();
            }
        } else if unit.wanted {
            let turn = Turn { group, is_shared };
            let mut sums = Array::<Real>::new(registers);
            #[unroll]
            for i in 0..registers {
                sums[i] = real(0.0f32);
                if in_accumulator {
                    clear_accumulator(comptime!(i as u32));
                }
            }
            let (row, column) = warp_corner(warp, variant);
            let mut terms = Terms::new(product, unit.member, unit.row + row, unit.column + column, variant);
            if comptime!(variant.scheme.is_double()) {
                let sign = complex_sign(maps.left.conjugate, maps.right.conjugate);
                doubles::multiply_steps(&mut sums, product, &unit, ring, warp, sign, variant);
            } else {
                let mut scales = maps.scales(&unit, unit.first_step, variant);
                for step in unit.first_step..unit.end_step {
                    let scale = Real::cast_from(scales.extract(0usize) * scales.extract(1usize));
                    scales = maps.scales(&unit, step + 1, variant);
                    fused::prefetch_addend(product, &unit, step, warp, variant);
                    barrier_wait(ring.filled(), ring.phase);
                    if in_accumulator {
                        // With the next products queued, the matrix cores do not idle while the warps change stages.
                        multiply_planes(ring.tile(), warp, &turn, 0u32, variant);
                        wait_for_products(1u32);
                        ring.release_previous(step != unit.first_step);
                        ring.advance();
                    } else if comptime!(variant.fetch == Fetch::Boxes) {
                        multiply_stage(&mut sums, ring, warp, &turn, scale, variant);
                    } else {
                        multiply_split_stage(&mut sums, ring, warp, &turn, variant);
                    }
                }
            }
            if in_accumulator {
                wait_for_products(0u32);
                ring.release_previous(unit.first_step < unit.end_step);
                collect(&mut sums, real(1.0f32), 0u32, variant);
            }
            results::store(product, &unit, &maps.output, &sums, &mut terms, warp, staging, variant);
        }
    }
    if comptime!(variant.bulk_store) {
        wait_for_stores(0u32);
    }
}
