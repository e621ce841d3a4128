//! Finishes sums on their way to C: scales, the addend, the bias and the activation, with one rounding to its type.

use super::Storing;
use crate::host::pointer;
use crate::simd::{Isa, Lanes, MAX_LANES, Mask, Multiplier, inlined, vectorize};
use crate::split::chunks;
use crate::strided::Strided;
use anyblas_core::primitives::{Activation, Epilogue};
use anyblas_core::{Field, Matrix, Real, Scalar};
use num_traits::Zero;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// The registers that are finished together. They share the branches, and hide one another's latency.
const GROUP: usize = 4;

/// β multiplies the epilogue's addend. C is general, and the sums may be C itself, so they need no padding.
pub unsafe fn finish<S: Isa, E: Scalar>(job: &Storing<E::Sum>, epilogue: &Epilogue) {
    // SAFETY: the terms of the kernels' table. Only the block is touched, in C and in the epilogue's operands.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let &Epilogue { addend, bias, scales: [row_scales, column_scales], activation } = epilogue;
            let (addend, lanes) = ((!job.beta.is_zero()).then_some(addend), Lanes::<S, E::Sum>::LEN);
            let is_dense = !E::TYPE.is_complex()
                && job.c.layout.row_stride == 1
                && [addend, bias].iter().flatten().all(|x| matches!(x.layout.row_stride, 0 | 1))
                && row_scales.is_none_or(|scales| matches!(scales.stride, 0 | 1));
            for j in job.columns.clone() {
                let of = |x: &Matrix| Strided {
                    start: pointer::<E>(x.address).wrapping_offset(j as isize * x.layout.column_stride),
                    stride: x.layout.row_stride,
                    conjugate: x.layout.conjugate,
                };
                let column = Column {
                    isa,
                    sums: job
                        .sums
                        .map(|sums| sums.offset(job.position(job.rows.start, j)).wrapping_sub(job.rows.start)),
                    row_scales: row_scales.as_ref().map(Strided::of),
                    scale: column_scales.as_ref().map(|scales| *Strided::<E::Real>::of(scales).at(j)),
                    beta: job.beta,
                    addend: addend.as_ref().map(of),
                    bias: bias.as_ref().map(of),
                    activation,
                    c: of(job.c),
                };
                let mut row = job.rows.start;
                while is_dense && row + GROUP * lanes <= job.rows.end {
                    column.finish::<GROUP>(row, lanes);
                    row += GROUP * lanes;
                }
                for rows in chunks(row..job.rows.end, lanes) {
                    column.finish::<1>(rows.start, rows.len());
                }
            }
        });
    }
}

/// One column of everything that an epilogue reads and writes.
struct Column<S, E: Scalar> {
    isa: S,
    sums: Option<*const E::Sum>,
    row_scales: Option<Strided<E::Real>>,
    scale: Option<E::Real>,
    beta: E::Sum,
    addend: Option<Strided<E>>,
    bias: Option<Strided<E>>,
    activation: Activation,
    c: Strided<E>,
}

impl<S: Isa, T: Field, E: Scalar<Sum = T, Real = T::Real>> Column<S, E> {
    /// Finishes `N` registers of `len` rows. If there are several they are whole, and every stride is 0 or 1.
    #[inline(always)]
    unsafe fn finish<const N: usize>(&self, row: usize, len: usize) {
        let (isa, lanes) = (self.isa, Lanes::<S, T>::LEN);
        let (mask, zero) = ((len < lanes).then_some(Mask::first(isa, len)), Lanes::zero(isa));
        // SAFETY: the caller's promise that the rows exist.
        unsafe {
            let read = inlined!(|column: Strided<E>| match column.stride {
                0 => [Lanes::splat(isa, column.get(isa, 0)); N],
                stride if stride == 1 || N > 1 => {
                    let from = column.start.add(row);
                    each(
                        zero,
                        inlined!(|i: usize| Lanes::load_some(isa, mask, from.add(i * lanes)).conj_if(column.conjugate)),
                    )
                }
                _ => [column.load(isa, row, len); N],
            });
            let mut x = [zero; N];
            if let Some(sums) = self.sums {
                x = each(zero, inlined!(|i: usize| Lanes::load_some(isa, mask, sums.wrapping_add(row + i * lanes))));
                if let Some(scales) = self.row_scales {
                    x = each(
                        zero,
                        inlined!(|i: usize| x[i].mul_parts(read_scales::<S, T, N>(
                            isa,
                            scales,
                            row + i * lanes,
                            len,
                            mask
                        ))),
                    );
                }
                if let Some(scale) = self.scale {
                    x = each(zero, inlined!(|i: usize| x[i].mul_parts(Lanes::splat_part(isa, scale))));
                }
            }
            if let Some(addend) = self.addend {
                let (beta, addend) = (Multiplier::factor(isa, self.beta), read(addend));
                x = each(zero, inlined!(|i: usize| beta.mul_add(addend[i], x[i])));
            }
            if let Some(bias) = self.bias {
                let bias = read(bias);
                x = each(zero, inlined!(|i: usize| x[i] + bias[i]));
            }
            match self.activation {
                _ if const { T::TYPE.is_complex() } => {}
                Activation::Identity => {}
                Activation::Relu => x = each(zero, inlined!(|i: usize| x[i].if_less(zero, zero, x[i]))),
                Activation::Gelu => x = gelu(isa, x),
            }
            for i in 0..N {
                if N > 1 { x[i].store(self.c.start.add(row + i * lanes)) } else { self.c.store(row, len, x[i]) }
            }
        }
    }
}

/// `array::from_fn`, always inlined.
#[inline(always)]
fn each<V: Copy, const N: usize>(any: V, element: impl Fn(usize) -> V) -> [V; N] {
    let mut array = [any; N];
    for i in 0..N {
        array[i] = element(i);
    }
    array
}

/// The real scales of some rows, in every part of their lanes.
#[inline(always)]
unsafe fn read_scales<S: Isa, T: Field, const N: usize>(
    isa: S,
    scales: Strided<T::Real>,
    row: usize,
    len: usize,
    mask: Option<Mask<S, T>>,
) -> Lanes<S, T> {
    // SAFETY: the caller's promise that the rows exist.
    unsafe {
        if scales.stride == 0 {
            return Lanes::splat_part(isa, *scales.start);
        } else if N > 1 || scales.stride == 1 && !T::TYPE.is_complex() {
            return Lanes::load_some(isa, mask, scales.start.add(row).cast::<T>());
        }
        let mut gathered = [T::zero(); MAX_LANES];
        (row..row + len).zip(&mut gathered).for_each(|(row, to)| *to = T::from_parts(*scales.at(row), *scales.at(row)));
        Lanes::load(isa, gathered.as_ptr())
    }
}

#[inline(always)]
fn constant<S: Isa, T: Field>(isa: S, value: f64) -> Lanes<S, T> {
    Lanes::splat_part(isa, Real::from_f64(value))
}

/// With r = exp(−|u|), ½x(1 + tanh u) is x / (1 + r²) for a positive x and x·r·r / (1 + r²) for a negative one. Nothing
/// cancels, and nothing underflows before the result does.
#[inline(always)]
fn gelu<S: Isa, T: Field, const N: usize>(isa: S, x: [Lanes<S, T>; N]) -> [Lanes<S, T>; N] {
    const SLOPE: f64 = -FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * LOG2_E;
    // Past this size, the result is x or −0.
    let limit = constant(isa, if size_of::<T>() == 4 { 10.9 } else { 21.6 });
    let (zero, one) = (Lanes::zero(isa), constant(isa, 1.0));
    let exponent = inlined!(|i: usize| {
        let size = x[i].abs_parts().if_less(limit, x[i].abs_parts(), limit);
        size.mul_parts(size).mul_add_parts(constant(isa, 0.044715 * SLOPE), constant(isa, SLOPE)).mul_parts(size)
    });
    let r: [_; N] = exp2(isa, each(zero, exponent));
    let value = inlined!(|i: usize| {
        let (x, factor) = (x[i].if_less(zero - limit, constant(isa, -0.0), x[i]), x[i].if_less(zero, r[i], one));
        x.mul_parts(factor).div_parts(r[i].mul_add_parts(r[i], one)).mul_parts(factor)
    });
    each(zero, value)
}

/// 2ˣ, for an x that gives a normal number: the nearest whole power, times the Taylor series of the rest.
#[inline(always)]
fn exp2<S: Isa, T: Field, const N: usize>(isa: S, x: [Lanes<S, T>; N]) -> [Lanes<S, T>; N] {
    const SERIES: [f64; 14] = {
        let (mut series, mut power) = ([1.0; 14], 1);
        while power < series.len() {
            series[power] = series[power - 1] * LN_2 / power as f64;
            power += 1;
        }
        series
    };
    let is_single = size_of::<T>() == 4;
    // Adding this rounds x, and leaves the biased exponent of its power in the lowest bits.
    let shifter = constant(isa, if is_single { (1u64 << 23) + 127 } else { (1 << 52) + 1023 } as f64);
    let degree = if is_single { 7 } else { 13 };
    let rest: [_; N] = each(shifter, inlined!(|i: usize| x[i] - (x[i] + shifter - shifter)));
    let mut sums = [constant(isa, SERIES[degree]); N];
    for power in (0..degree).rev() {
        for i in 0..N {
            sums[i] = sums[i].mul_add_parts(rest[i], constant(isa, SERIES[power]));
            // Otherwise the compiler takes the registers one by one.
            sums[i].pin();
        }
    }
    let power = inlined!(|whole: Lanes<S, T>| match is_single {
        true => whole.map_bits(|bits: u32| bits << 23),
        false => whole.map_bits(|bits: u64| bits << 52),
    });
    each(shifter, inlined!(|i: usize| sums[i].mul_parts(power(x[i] + shifter))))
}
