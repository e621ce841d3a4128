//! Multiplies in plain f32 what the planes could not carry.
//!
//! A scaled block that they cannot carry is a gap: its planes and its scale are 0. A tile with few gaps is multiplied
//! on the matrix cores all the same, and only the steps of its gaps are added here. Any other tile with such a value is
//! computed here whole.

use super::pack::BlockScales;
use super::scheme::Scheme;
use crate::matmul::portable::{Sources, Tiled, multiply_unit};
use crate::matmul::product::Product;
use crate::matmul::schedule::{Guard, Schedule, Tile, Unit};
use crate::number::{Words, compute_in, parts};
use crate::threads::wait_for_previous_kernel;
use anyblas_kernel::prelude::*;

arguments! {
    pub struct Gaps {
        /// Set if any of the guard's words is.
        pub any: Pointer<u32>,
        pub guard: Guard,
        pub left: BlockScales,
        pub right: BlockScales,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Remainder {
    /// A variant that reads its inputs where they lie, with a tile that [fits](Self::fits).
    pub kernel: Tiled,
    /// The depth of a gap, if the scheme has them.
    gap_depth: Option<u32>,
}

impl Remainder {
    pub fn new(kernel: Tiled, scheme: Scheme) -> Self {
        Self { kernel, gap_depth: scheme.is_scaled().then(|| scheme.depth() / parts(kernel.types.input)) }
    }

    /// Whether a tile divides the pipeline's. Few are flagged as a rule, and small ones spread over the whole device.
    pub fn fits(small: Tile, tile: Tile) -> bool {
        (tile.rows / 2).is_multiple_of(small.rows)
            && tile.columns.is_multiple_of(small.columns)
            && tile.depth.is_multiple_of(small.depth)
    }
}

impl Kernel for Remainder {
    /// The product, and the same one [adding](Product::adding) to C.
    type Arguments = (Product, Product, Schedule, Sources, Gaps);

    fn block(&self, target: &Target) -> Block {
        self.kernel.block(target)
    }

    fn define(&self, scope: &Scope, (product, adding, schedule, sources, gaps): Expand<Self::Arguments>) {
        compute_in(scope, self.kernel.types.input);
        remainder::expand(scope, &product, &adding, &schedule, &sources, &gaps, *self);
    }
}

#[cube]
fn remainder(
    product: &Product,
    adding: &Product,
    schedule: &Schedule,
    sources: &Sources,
    gaps: &Gaps,
    #[comptime] variant: Remainder,
) {
    let kernel = comptime!(variant.kernel);
    let mut shared = Shared::<[Words]>::new_slice(comptime!(kernel.shared_pieces() as usize));
    wait_for_previous_kernel();
    for index in range_stepped(CUBE_POS_X, select(gaps.any.load() != 0, schedule.units, 0u32), CUBE_COUNT_X) {
        let unit = schedule.unit(product, index, comptime!(kernel.tile), comptime!(kernel.types));
        let count = gaps.guard.count(unit.member, unit.row, unit.column);
        if count > gaps.guard.limit {
            multiply_unit::<f32, Words>(product, &unit, sources, &mut shared, kernel);
        } else if comptime!(variant.gap_depth.is_some()) {
            if unit.wanted && count > 0 {
                fill_gaps(adding, &unit, sources, gaps, &mut shared, variant);
            }
        }
    }
}

/// Adds each run of a tile's gaps in turn. A thread writes the same elements of C each time.
#[cube]
fn fill_gaps(
    adding: &Product,
    unit: &Unit,
    sources: &Sources,
    gaps: &Gaps,
    shared: &mut [Words],
    #[comptime] variant: Remainder,
) {
    let kernel = comptime!(variant.kernel);
    let each = comptime!(variant.gap_depth.unwrap_or_default() / kernel.tile.depth);
    let (steps, column) = (unit.end_step.div_ceil(each), unit.column * comptime!(parts(kernel.types.input)));
    let mut first = 0u32;
    for step in 0..steps + 1 {
        let mut is_gap = false;
        if step < steps {
            is_gap = (gaps.left.get(unit.member, unit.row, step) == 0.0)
                | (gaps.right.get(unit.member, column, step) == 0.0);
        }
        if !is_gap {
            let run = Unit {
                wanted: first < step,
                member: unit.member,
                row: unit.row,
                column: unit.column,
                first_step: first * each,
                end_step: min(step * each, unit.end_step),
                partial: 0u64,
            };
            multiply_unit::<f32, Words>(adding, &run, sources, shared, kernel);
            first = step + 1;
        }
    }
}
