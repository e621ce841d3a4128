//! The `rank_update` primitive: one sweep, along the direction in which the matrix is contiguous unless that is short.

use crate::catalogue::Catalogue;
use crate::coefficient::Coefficient;
use crate::hint::load_ahead;
use crate::number::*;
use crate::operand::Operand;
use crate::stepper::Stepper;
use crate::strided::Strided;
use crate::sweep::{Sweep, TRIP, Walk, has_near_rows};
use crate::threads::{THREADS, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::{RankUpdate, Strategy};
use anyblas_core::{Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;
use itertools::iproduct;

/// Contiguous rows that are shorter than this are too short to share, so threads go across them.
const SHORT_ROW: usize = 32;

arguments! {
    struct Operands {
        alpha: Coefficient,
        x: Strided,
        y: Strided,
        a: Operand,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Update {
    scalar: ScalarType,
    symmetrize: bool,
}

/// # Safety
/// The terms of [`Primitives::rank_update`](anyblas_core::primitives::Primitives::rank_update).
pub unsafe fn rank_update(gpu: &Gpu, &RankUpdate { alpha, x, y, a, symmetrize }: &RankUpdate) -> Result<Strategy> {
    let along = if has_near_rows(&a.layout) { (a, x, y) } else { (a.transpose(), y, x) };
    let (scalar, (a @ Matrix { layout, .. }, x, y)) = (a.scalar, along);
    let short = layout.columns < layout.rows.min(SHORT_ROW) && layout.is_general();
    let (a, x, y) = if short { (a.transpose(), y, x) } else { (a, x, y) };
    let operands = Operands {
        alpha: Coefficient::new(alpha, scalar),
        x: Strided::new(&x),
        y: Strided::new(&y),
        a: Operand::new(&a)?,
    };
    let sweep = Sweep::new(gpu, &a.layout, operands.a.rows, scalar.size(), false);
    // SAFETY: the kernel touches only what the operands store, and one thread has each element.
    unsafe { gpu.launch(&Update { scalar, symmetrize }, sweep.grid(gpu, operands.a.rows), &(operands, sweep)) }?;
    Ok("swept")
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for (scalar, symmetrize) in iproduct!(ScalarType::COMMON, [false, true]) {
        catalogue.add(format!("rank_update-{scalar}-rank_{}", 1 + u8::from(symmetrize)), Update { scalar, symmetrize });
    }
}

impl Kernel for Update {
    type Arguments = (Operands, Sweep);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: (16 / bytes(self.scalar.sum())).max(2), ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (operands, sweep): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        update_rows::expand(scope, &operands, &sweep, *self);
    }
}

/// Updates the elements of one trip. `factors` are α times this row's elements of x and of y.
#[cube]
fn update_trip(
    operands: &Operands,
    factors: &(Number, Number),
    walk: &Walk,
    step: u32,
    #[comptime] straight: bool,
    #[comptime] variant: Update,
) {
    let (x, y, scalar) = (&operands.x, &operands.y, comptime!(variant.scalar));
    let (line, hermitian) = (operands.a.row(walk.row), operands.a.is_hermitian());
    let mut values = Array::<Number>::new(comptime!(TRIP as usize));
    #[unroll]
    for i in 0..TRIP {
        values[i as usize] = load_ahead(walk.address(&line, step, i, straight), scalar);
    }
    #[unroll]
    for i in 0..TRIP {
        let other = y.read_at(walk.address(&y.line(), step, i, straight), scalar);
        let mut value = multiply_add(factors.0, other, values[i as usize]);
        if comptime!(variant.symmetrize) {
            let other = x.read_at(walk.address(&x.line(), step, i, straight), scalar);
            value = multiply_add(conjugate_if(hermitian, factors.1), conjugate_if(hermitian, other), value);
        }
        values[i as usize] =
            select(hermitian & (walk.column(step, i, straight).0 == walk.row), real_part(value), value);
    }
    #[unroll]
    for i in 0..TRIP {
        if walk.column(step, i, straight).1 {
            store(walk.address(&line, step, i, straight), values[i as usize], scalar);
        }
    }
}

#[cube]
fn update_rows(operands: &Operands, sweep: &Sweep, #[comptime] variant: Update) {
    wait_for_previous_kernel();
    let scalar = comptime!(variant.scalar);
    let (alpha, walk) = (operands.alpha.read(scalar), sweep.walk(&operands.a).aligned(&operands.a, scalar));
    if walk.first < walk.end && !equals(alpha, 0i64) {
        let mirror = if comptime!(variant.symmetrize) { operands.y.read(walk.row, scalar) } else { zero() };
        let factors = (scale(alpha, operands.x.read(walk.row, scalar)), scale(alpha, mirror));
        let (len, members) = (operands.a.columns, walk.members);
        let steps = Stepper::suits(&operands.a.row(0u32), len, members)
            & Stepper::suits(&operands.x.line(), len, members)
            & Stepper::suits(&operands.y.line(), len, members);
        for step in range_stepped(walk.first, walk.end, members * TRIP) {
            if steps & walk.is_straight(step, TRIP) {
                update_trip(operands, &factors, &walk, step, true, variant);
            } else {
                update_trip(operands, &factors, &walk, step, false, variant);
            }
        }
    }
}
