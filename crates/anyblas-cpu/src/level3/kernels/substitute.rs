//! Forward substitution through a triangle as wide as a tile, with a right-hand side in each lane.

use super::table::tile_shape;
use crate::host::{realize, scale};
use crate::simd::{Isa, Lanes, Mask, Multiplier, inlined, vectorize};
use anyblas_core::Field;
use num_traits::{Float, Zero};

/// X = αA⁻¹X for a lower triangle A. Negative strides make it an upper one.
pub struct Substitution<T> {
    /// The columns of X.
    pub count: usize,
    pub alpha: T,
    pub a: *const T,
    pub a_row_stride: isize,
    pub a_column_stride: isize,
    pub conjugate: bool,
    pub unit: bool,
    /// Whether to multiply by those reciprocals of the diagonal that neither overflow nor underflow.
    pub may_invert: bool,
    /// Its rows are dense within each panel, which has as many columns as a tile has rows.
    pub x: *mut T,
    pub x_panel_stride: isize,
    pub x_row_stride: isize,
}

/// For a triangle with this `SIDE`, and panels of `HEIGHT` registers.
pub unsafe fn substitute<S: Isa, T: Field, const HEIGHT: usize, const SIDE: usize>(job: &Substitution<T>) {
    // SAFETY: the terms of the kernels' table. Of A only its triangle is read.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let &Substitution { a, a_row_stride, a_column_stride, conjugate, x, count, unit, .. } = job;
            let (x_row_stride, x_panel_stride) = (job.x_row_stride, job.x_panel_stride);
            let element = move |i: usize, j: usize| *a.offset(i as isize * a_row_stride + j as isize * a_column_stride);
            let mut pivots = [Pivot { factor: T::one(), divisor: None }; SIDE];
            for i in 0..if unit { 0 } else { SIDE } {
                pivots[i] = Pivot::new(if conjugate { element(i, i).conj() } else { element(i, i) }, job.may_invert);
            }
            let (alpha, lanes) = (Multiplier::factor(isa, job.alpha), Lanes::<S, T>::LEN);
            let solve = inlined!(|register: usize, len: Option<usize>, may_divide: bool| {
                let x = x.offset((register / HEIGHT) as isize * x_panel_stride).add(register % HEIGHT * lanes);
                let row = |i: usize| x.offset(i as isize * x_row_stride);
                // All loads come first: one that followed a short store to a nearby row would wait for it.
                let (mut rows, mask) = (Lanes::zeros::<SIDE>(isa), len.map(inlined!(|len| Mask::first(isa, len))));
                for i in 0..SIDE {
                    rows[i] = alpha.mul(Lanes::load_some(isa, mask, row(i)));
                }
                for i in 0..SIDE {
                    if !unit {
                        rows[i] = pivots[i].divide(isa, rows[i], may_divide);
                    }
                    if len.is_none() {
                        rows[i].store(row(i));
                    }
                    // What the parts of an element of A multiply: −x, and −x times the imaginary unit.
                    let negated = rows[i].flip_signs(Lanes::splat_part(isa, Float::neg_zero()));
                    let turned = rows[i].swap_parts().flip_signs(Lanes::signs(isa, conjugate, !conjugate));
                    for k in 0..SIDE {
                        if i < k {
                            rows[k] = negated.mul_add_parts(Lanes::splat_part(isa, element(k, i).re()), rows[k]);
                            if const { T::TYPE.is_complex() } {
                                rows[k] = turned.mul_add_parts(Lanes::splat_part(isa, element(k, i).im()), rows[k]);
                            }
                        }
                    }
                }
                if let Some(len) = len {
                    Lanes::store_first(rows, len, row);
                }
            });
            // The usual case has a loop of its own, without masks or branches.
            let is_usual =
                const { SIDE == tile_shape::<S, T>()[1] } && pivots.iter().all(|pivot| pivot.divisor.is_none());
            let usual = if is_usual { count / lanes } else { 0 };
            for register in 0..usual {
                solve(register, None, false);
            }
            for register in usual..count.div_ceil(lanes) {
                let len = count - register * lanes;
                match len < lanes {
                    true => solve(register, Some(len), true),
                    false => solve(register, None, true),
                }
            }
        });
    }
}

/// Division by an element of the diagonal, as a multiplication and then perhaps a real division.
#[derive(Clone, Copy)]
struct Pivot<T: Field> {
    factor: T,
    divisor: Option<T::Real>,
}

impl<T: Field> Pivot<T> {
    #[inline(always)]
    fn new(value: T, may_invert: bool) -> Self {
        let (factor, divisor) = if const { T::TYPE.is_complex() } { realize(value) } else { (T::one(), value.re()) };
        if may_invert && divisor.recip().is_normal() {
            return Self { factor: scale(T::from_parts(divisor.recip(), Zero::zero()), factor), divisor: None };
        }
        Self { factor, divisor: Some(divisor) }
    }

    #[inline(always)]
    fn divide<S: Isa>(&self, isa: S, x: Lanes<S, T>, may_divide: bool) -> Lanes<S, T> {
        let scaled = Multiplier::factor(isa, self.factor).mul(x);
        match self.divisor {
            Some(divisor) if may_divide => {
                (if T::TYPE.is_complex() { scaled } else { x }).div_parts(Lanes::splat_part(isa, divisor))
            }
            _ => scaled,
        }
    }
}
