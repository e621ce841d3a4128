//! Applies β and a [`Fusion`](crate::matmul::fusion::Fusion) to a warp's sums where they lie, ahead of a bulk store.
//!
//! The matrix cores stand idle meanwhile, so the warp hardly waits for memory: all that its rows and columns need is
//! loaded before the unit's first step, and the addend a patch ahead.

use super::multiply::warp_corner;
use super::results::{PATCH_ROWS, patch_registers, place_of};
use super::scheme::ROW_BYTES;
use super::variant::Pipeline;
use crate::matmul::product::Product;
use crate::matmul::schedule::Unit;
use crate::number::*;
use crate::threads::prefetch;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// The addend sets out for the L2 cache this many steps before a unit ends.
const LEAD: u32 = 6;

/// Called in each step of a unit.
#[cube]
pub fn prefetch_addend(product: &Product, unit: &Unit, step: u32, warp: u32, #[comptime] variant: Pipeline) {
    if comptime!(variant.is_fused_in_bulk()) {
        if step == max(unit.first_step + LEAD, unit.end_step) - LEAD {
            prefetch_patches(product, unit, warp, variant);
        }
    }
}

#[cube]
fn prefetch_patches(product: &Product, unit: &Unit, warp: u32, #[comptime] variant: Pipeline) {
    let (addend, form) = (&product.fusion.addend, comptime!(variant.types.output_form()));
    let line = comptime!(ROW_BYTES / bytes(form.scalar));
    let (rows, lines) = comptime!((PATCH_ROWS * variant.strips(), variant.strip_width() / line));
    let (row, column) = warp_corner(warp, variant);
    if !equals(product.beta.read(comptime!(variant.types.input)), 0i64) && unit.partial == 0 {
        for index in range_stepped(UNIT_POS % 32, comptime!(rows * lines), 32u32) {
            let (row, column) = (unit.row + row + index / lines, unit.column + column + index % lines * line);
            if addend.stores(row, column, form) {
                prefetch(addend.at(addend.member(unit.member), row, column, form));
            }
        }
    }
}

/// A factor and a term.
type Affine = Vector<Real, Const<2>>;

#[cube]
fn affine(factor: Real, term: Real) -> Affine {
    let mut pair = Affine::new(factor);
    pair.insert(1usize, term);
    pair
}

/// The value of a term as it was loaded.
#[cube]
fn term_of(pair: Affine, #[comptime] scalar: ScalarType) -> Real {
    let term = pair.extract(1usize);
    if comptime!(scalar.is_half()) { Real::cast_from(widen(u32::reinterpret(term), scalar)) } else { term }
}

/// What one lane holds of the terms of its warp's sums.
#[derive(CubeType)]
pub struct Terms {
    member: u32,
    /// The place of this lane's first sum.
    row: u32,
    column: u32,
    /// α times the scale, and the bias, of every eighth row from this lane's first.
    rows: Array<Affine>,
    /// The scale and the bias of every 32nd column from the lane's number on. Lanes pass them to each other.
    columns: Array<Affine>,
    beta: Real,
    /// The addend's elements for the next patch, as they are stored.
    addend: Array<u32>,
    #[cube(comptime)]
    variant: Pipeline,
}

#[cube]
impl Terms {
    /// Starts the loads, of which a kernel that is not fused has none. `row` and `column` are the warp's corner.
    pub fn new(product: &Product, member: u32, row: u32, column: u32, #[comptime] variant: Pipeline) -> Terms {
        let (rows, columns) = comptime!((2 * variant.strips(), variant.strip_width().div_ceil(32)));
        let mut terms = Terms {
            member,
            row: row + UNIT_POS % 32 / 4,
            column: column + UNIT_POS % 4 * 2,
            rows: Array::new(comptime!(rows as usize)),
            columns: Array::new(comptime!(columns as usize)),
            beta: re(product.beta.read(comptime!(variant.types.input))),
            addend: Array::new(16usize),
            variant,
        };
        if comptime!(variant.is_fused_in_bulk()) {
            let (fusion, output) = (&product.fusion, &product.output);
            let scaled = !equals(product.alpha.read(comptime!(variant.types.input)), 0i64);
            let by_rows = fusion.bias.column_stride == 0;
            #[unroll]
            for i in 0..rows {
                let row = terms.row + comptime!(8 * i);
                let factor = fusion.row_scales.get(row, scaled && row < output.rows);
                terms.rows[i as usize] = affine(factor, terms.bias(product, row, 0u32, by_rows));
            }
            #[unroll]
            for i in 0..columns {
                let column = column + UNIT_POS % 32 + comptime!(32 * i);
                let factor = fusion.column_scales.get(column, scaled && column < output.columns);
                terms.columns[i as usize] = affine(factor, terms.bias(product, 0u32, column, !by_rows));
            }
        }
        terms
    }

    /// An element of the bias if it is `wanted`, else −0, which changes no sum. A half type is left as its bits, since
    /// widening it would wait for the load.
    fn bias(&self, product: &Product, row: u32, column: u32, wanted: bool) -> Real {
        let (bias, form) = (&product.fusion.bias, comptime!(self.variant.types.output_form()));
        let (half, address) = (comptime!(form.scalar.is_half()), bias.at(bias.member(self.member), row, column, form));
        let nothing = comptime!(if form.scalar.is_integer() {
            0.0
        } else if half {
            f32::from_bits(0x8000)
        } else {
            -0.0
        });
        let mut value = real(nothing);
        if wanted && product.fusion.is_biased() && bias.stores(row, column, form) {
            value = if half {
                Real::reinterpret(load_bits(address, 0i64, comptime!(form.scalar)))
            } else {
                re(load(address, comptime!(form.scalar)))
            };
        }
        value
    }

    /// Makes what was loaded ready for [`Self::apply`].
    pub fn prepare(&mut self, product: &Product) {
        let (variant, scalar) = comptime!((self.variant, self.variant.types.output));
        let alpha = re(product.alpha.read(comptime!(variant.types.input)));
        self.load_addend(product, 0u32);
        #[unroll]
        for i in 0..comptime!(2 * variant.strips() as usize) {
            self.rows[i] = affine(alpha * self.rows[i].extract(0usize), term_of(self.rows[i], scalar));
        }
        #[unroll]
        for i in 0..comptime!(variant.strip_width().div_ceil(32) as usize) {
            self.columns[i] = affine(self.columns[i].extract(0usize), term_of(self.columns[i], scalar));
        }
    }

    /// Starts the loads for the patch of the sums from `first` on. Lines are whole, so a pair never straddles an edge.
    fn load_addend(&mut self, product: &Product, #[comptime] first: u32) {
        let (addend, form) = (&product.fusion.addend, comptime!(self.variant.types.output_form()));
        let (size, (down, across)) = comptime!((bytes(form.scalar), place_of(self.variant, first)));
        if self.beta != real(0.0f32) {
            #[unroll]
            for half in 0..2u32 {
                let (row, column) = (self.row + comptime!(down + 8 * half), self.column + across);
                let line = addend.at(addend.member(self.member), row, column, form);
                #[unroll]
                for group in 0..comptime!(patch_registers(form.scalar) / 4) {
                    let (address, at) =
                        (line + comptime!(u64::from(8 * group * size)), comptime!((2 * group + half) * size / 2));
                    let size!(N) = comptime!(size as usize / 2);
                    let mut words = Vector::<u32, N>::new(0u32);
                    if addend.stores(row, column + comptime!(8 * group), form) {
                        words = Pointer::<Vector<u32, N>>::new(address).load();
                    }
                    #[unroll]
                    for i in 0..comptime!(size / 2) {
                        self.addend[comptime!((at + i) as usize)] = words.extract(comptime!(i as usize));
                    }
                }
            }
        }
    }

    /// The factor or the term of each sum's column, in the patch that starts `across` columns from the warp's corner.
    fn of_columns(&self, #[comptime] across: u32, #[comptime] part: usize) -> Array<Real> {
        let len = comptime!(patch_registers(self.variant.types.output));
        let mut values = Array::<Real>::new(comptime!(len as usize));
        #[unroll]
        for index in 0..comptime!(len / 2) {
            let (column, at) = comptime!((across + index / 2 * 8 + index % 2, (index / 2 * 4 + index % 2) as usize));
            let held = self.columns[comptime!(column as usize / 32)].extract(part);
            values[at] = plane_shuffle(held, UNIT_POS % 4 * 2 + comptime!(column % 32));
            values[at + 2] = values[at];
        }
        values
    }

    /// The finished values of the patch of the sums from `first` on. Patches are taken in order.
    pub fn apply(&mut self, product: &Product, sums: &Array<Real>, #[comptime] first: u32) -> Array<Number> {
        let (variant, scalar) = comptime!((self.variant, self.variant.types.output));
        let (len, (down, across)) = comptime!((patch_registers(scalar), place_of(variant, first)));
        let mut values = Array::<Number>::new(comptime!(len as usize));
        #[unroll]
        for i in 0..len {
            values[i as usize] = Number::new(sums[comptime!((first + i) as usize)]);
        }
        // Each case has its own code, since passing values between lanes costs more than all the arithmetic.
        if product.fusion.column_scales.exist() {
            let factors = self.of_columns(across, 0usize);
            #[unroll]
            for i in 0..comptime!(len as usize) {
                values[i] *= Number::new(factors[i]);
            }
        }
        if product.fusion.is_biased() && product.fusion.bias.column_stride != 0 {
            let terms = self.of_columns(across, 1usize);
            #[unroll]
            for i in 0..comptime!(len as usize) {
                let row = self.rows[comptime!(down as usize / 8 + i / 2 % 2)];
                values[i] = add_term(values[i], Number::new(row.extract(0usize)), Number::new(terms[i]), scalar);
            }
        } else {
            #[unroll]
            for i in 0..comptime!(len as usize) {
                let row = self.rows[comptime!(down as usize / 8 + i / 2 % 2)];
                values[i] =
                    add_term(values[i], Number::new(row.extract(0usize)), Number::new(row.extract(1usize)), scalar);
            }
        }
        if self.beta != real(0.0f32) {
            #[unroll]
            for i in 0..comptime!(len as usize) {
                let (per_words, mut words) = (comptime!(16 / scalar.size()), Words::new(0u32));
                #[unroll]
                for word in 0..4usize {
                    words.insert(word, self.addend[comptime!(i / per_words * 4 + word)]);
                }
                let old = decode(words, comptime!(i % per_words), scalar);
                values[i] = add_term(Number::new(self.beta), old, values[i], scalar);
            }
        }
        if comptime!(first + len < variant.sums()) {
            self.load_addend(product, comptime!(first + len));
        }
        product.fusion.activate(&mut values, comptime!(len as usize), scalar);
        values
    }
}
