//! Takes a warp's sums to memory, a patch of 16 rows by 128 bytes at a time through shared memory, so that whole lines
//! are written.

use super::fused::Terms;
use super::multiply::warp_corner;
use super::scheme::{ROW_BYTES, swizzle};
use super::skewed;
use super::variant::Pipeline;
use crate::matmul::instructions::*;
use crate::matmul::product::{Product, Run};
use crate::matmul::schedule::Unit;
use crate::number::*;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

pub const PATCH_ROWS: u32 = 16;
const PATCH_BYTES: u32 = PATCH_ROWS * ROW_BYTES;
/// Each warp has two patches, so that it fills one while the copy engine drains the other.
pub const STAGING_BYTES: u32 = 2 * PATCH_BYTES;

#[cube]
#[allow(clippy::too_many_arguments, reason = "a place in C, and the means to get there")]
pub fn store(
    product: &Product,
    unit: &Unit,
    output: &TensorMap,
    sums: &Array<Real>,
    terms: &mut Terms,
    warp: u32,
    staging: u32,
    #[comptime] variant: Pipeline,
) {
    let (row, column) = warp_corner(warp, variant);
    if unit.partial != 0 {
        store_partial(unit, sums, row, column, variant);
    } else if comptime!(variant.bulk_store) {
        store_in_bulk(
            product,
            unit.member,
            unit.row + row,
            unit.column * comptime!(parts(variant.types.input)) + column,
            output,
            sums,
            terms,
            staging,
            variant,
        );
    } else {
        let mut by_element = true;
        if comptime!(variant.types.may_only_scale()) {
            if product.only_scales(unit.row, unit.column, comptime!(variant.tile()), comptime!(variant.types)) {
                skewed::store(product, unit, (row, column), sums, staging, variant);
                by_element = false;
            }
        }
        if by_element {
            let column = unit.column + column / comptime!(parts(variant.types.input));
            store_by_element(product, unit.member, unit.row + row, column, sums, staging, variant);
        }
    }
}

/// The strip's first row, and the first real column, of the sums from `register` on.
pub fn place_of(variant: Pipeline, register: u32) -> (u32, u32) {
    let in_strip = variant.strip_width() / 2;
    (register / in_strip * PATCH_ROWS, register % in_strip / 4 * 8)
}

#[cube]
fn store_partial(unit: &Unit, sums: &Array<Real>, row: u32, column: u32, #[comptime] variant: Pipeline) {
    let (row, column) = (row + UNIT_POS % 32 / 4, column + UNIT_POS % 4 * 2);
    let corner =
        Pointer::<Vector<Real, Const<2>>>::new(unit.partial).offset(i64::cast_from((row * variant.width + column) / 2));
    #[unroll]
    for index in 0..comptime!(variant.sums() / 2) {
        let (down, across) = comptime!(place_of(variant, 2 * index));
        let mut pair = Vector::new(sums[comptime!(2 * index as usize)]);
        pair.insert(1usize, sums[comptime!(2 * index as usize + 1)]);
        corner.offset(comptime!(i64::from(((down + index % 2 * 8) * variant.width + across) / 2))).store(pair);
    }
}

/// The registers that fill one patch with parts of type `part`.
pub fn patch_registers(part: ScalarType) -> u32 {
    ROW_BYTES / bytes(part) / 2
}

/// The sums from `first` on that fill a patch, each as a real part.
#[cube]
pub fn patch_of(sums: &Array<Real>, #[comptime] first: u32, #[comptime] part: ScalarType) -> Array<Number> {
    let mut values = Array::<Number>::new(comptime!(patch_registers(part) as usize));
    #[unroll]
    for i in 0..comptime!(patch_registers(part)) {
        values[i as usize] = Number::new(sums[comptime!((first + i) as usize)]);
    }
    values
}

/// Multiplies the elements of type `scalar` whose parts a patch has.
#[cube]
pub fn scale_patch(values: &mut Array<Number>, alpha: Number, #[comptime] scalar: ScalarType) {
    let parts = comptime!(parts(scalar) as usize);
    #[unroll]
    for i in 0..comptime!(patch_registers(scalar.part()) as usize / parts) {
        let (first, last) = comptime!((i * parts, (i + 1) * parts - 1));
        let scaled = scale(alpha, number(re(values[first]), re(values[last])));
        values[last] = Number::new(im(scaled));
        values[first] = Number::new(re(scaled));
    }
}

/// Writes the real parts of `values` to a patch, as numbers of type `part`.
#[cube]
fn fill_patch(patch: u32, values: &Array<Number>, #[comptime] part: ScalarType) {
    #[unroll]
    for index in 0..comptime!(patch_registers(part) / 2) {
        let byte = (comptime!(index / 2 * 8) + UNIT_POS % 4 * 2) * comptime!(bytes(part));
        let address = swizzle(patch, UNIT_POS % 32 / 4, byte) + comptime!(index % 2 * 8 * ROW_BYTES);
        let (low, high) = (re(values[comptime!(2 * index as usize)]), re(values[comptime!(2 * index as usize + 1)]));
        if comptime!(part.is_half()) {
            store_shared_word(address, narrow_pair(f32::cast_from(low), f32::cast_from(high), part));
        } else {
            store_shared_pair(address, low, high, comptime!(part == ScalarType::F64));
        }
    }
}

#[cube]
#[allow(clippy::too_many_arguments, reason = "a place in C, and the means to get there")]
fn store_in_bulk(
    product: &Product,
    member: u32,
    row: u32,
    column: u32,
    output: &TensorMap,
    sums: &Array<Real>,
    terms: &mut Terms,
    staging: u32,
    #[comptime] variant: Pipeline,
) {
    let part = comptime!(variant.types.output.part());
    let patches = comptime!(variant.sums() / patch_registers(part));
    let alpha = product.alpha.read(comptime!(variant.types.input));
    if comptime!(variant.is_fused_in_bulk()) {
        terms.prepare(product);
    }
    #[unroll]
    for index in 0..patches {
        let first = comptime!(index * patch_registers(part));
        let (down, across) = comptime!(place_of(variant, first));
        let patch = staging + comptime!(index % 2 * PATCH_BYTES);
        let values = if comptime!(variant.is_fused_in_bulk()) {
            terms.apply(product, sums, first)
        } else {
            let mut values = patch_of(sums, first, part);
            scale_patch(&mut values, alpha, comptime!(variant.types.output));
            values
        };
        wait_for_stores(comptime!(u32::from(patches % 2 == 0)));
        sync_plane();
        fill_patch(patch, &values, part);
        fence_copy_engine();
        sync_plane();
        if elect() {
            store_box(output.address(), (column + across, row + down, member), patch);
        }
    }
}

/// The loop over the patches is not unrolled, so that `finish` is compiled once.
#[cube]
fn store_by_element(
    product: &Product,
    member: u32,
    row: u32,
    column: u32,
    sums: &Array<Real>,
    staging: u32,
    #[comptime] variant: Pipeline,
) {
    let sum = comptime!(variant.types.input.sum());
    let (part, double) = comptime!((sum.part(), variant.scheme.is_double()));
    let patches = comptime!(variant.sums() / patch_registers(part));
    let columns = comptime!(ROW_BYTES / bytes(sum));
    let (row_step, len) = comptime!((32 / columns, (PATCH_ROWS * columns / 32) as usize));
    let (lane_row, lane_column) = (UNIT_POS % 32 / columns, UNIT_POS % columns);
    let factors = product.factors(comptime!(variant.types));
    for index in 0..patches.runtime() {
        sync_plane();
        #[unroll]
        for candidate in 0..patches {
            if index == candidate {
                fill_patch(staging, &patch_of(sums, comptime!(candidate * patch_registers(part)), part), part);
            }
        }
        sync_plane();
        let mut values = Array::<Number>::new(len);
        #[unroll]
        for i in 0..len {
            let address =
                swizzle(staging, lane_row + comptime!(i as u32 * row_step), lane_column * comptime!(bytes(sum)));
            let first = load_shared(address, 0u32, double);
            values[i] = if comptime!(sum.is_complex()) {
                number(first, load_shared(address, comptime!(bytes(part)), double))
            } else {
                Number::new(first)
            };
        }
        let in_strip = comptime!(patches / variant.strips());
        let row = row + index / in_strip * PATCH_ROWS + lane_row;
        let run = Run { member, row, column: column + index % in_strip * columns + lane_column, row_step, len };
        product.finish(&mut values, &run, factors, comptime!(variant.types));
    }
}
