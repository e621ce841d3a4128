//! An [`Epilogue`] as a kernel's argument, and its steps.

use super::panels::Panel;
use super::product::Run;
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::threads::is_sm_from;
use anyblas_core::primitives::{Activation, Epilogue, Matmul};
use anyblas_core::{Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, SQRT_2};
use std::ops::Range;

const ACTIVE: u32 = 1;
const BIASED: u32 = 2;
const RELU: u32 = 4;
const GELU: u32 = 8;

/// GELU is x / (1 + 2^(x·(LINEAR + CUBIC·x²))).
const LINEAR: f64 = -SQRT_2 * FRAC_2_SQRT_PI * LOG2_E;
const CUBIC: f64 = LINEAR * 0.044715;
/// Below this, GELU is −0 in every type.
const GELU_FLOOR: f32 = -32.0;

arguments! {
    /// A factor for each row or for each column. There are none if the address is 0.
    pub struct Scales {
        address: u64,
        stride: i64,
    }

    pub struct Fusion {
        pub addend: Operand,
        pub bias: Operand,
        pub row_scales: Scales,
        pub column_scales: Scales,
        flags: u32,
    }
}

impl Scales {
    fn new(scales: Option<anyblas_core::Vector>, range: &Range<usize>) -> Self {
        scales.map_or(Self { address: 0, stride: 0 }, |scales| Self {
            address: scales.block(range.clone()).address,
            stride: (scales.stride * scales.scalar.size() as isize) as i64,
        })
    }
}

impl Fusion {
    /// What one panel does of a job's epilogue. The first in depth adds the addend, and the last finishes the rest.
    pub fn new(job: &Matmul, panel: &Panel, output: Operand) -> Result<Self> {
        let Epilogue { addend, bias, scales: [rows, columns], activation } = job.epilogue.unwrap_or(Epilogue {
            addend: job.c,
            bias: None,
            scales: [None; 2],
            activation: Activation::Identity,
        });
        let window = |matrix: Option<Matrix>| {
            let window = matrix.map(|matrix| Operand::window(&matrix, panel.rows.clone(), panel.columns.clone()));
            window.map_or(Ok(output), |window| Ok(window?.skip(panel.members.start))) as Result<_>
        };
        let (first, last) = (panel.depth.start == 0, panel.depth.end == job.shape().2);
        let flags = [
            (job.epilogue.is_some(), ACTIVE),
            (last && bias.is_some(), BIASED),
            (last && activation == Activation::Relu, RELU),
            (last && activation == Activation::Gelu, GELU),
        ];
        Ok(Self {
            addend: window((first && job.epilogue.is_some()).then_some(addend))?,
            bias: window(bias)?,
            row_scales: Scales::new(rows, &panel.rows),
            column_scales: Scales::new(columns, &panel.columns),
            flags: flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag).sum(),
        })
    }

    /// Only the scales, for sums that are added to what this one wrote. An activation rules that out.
    pub fn adding_to(&self, output: Operand) -> Option<Self> {
        (self.flags & (RELU | GELU) == 0).then_some(Self { addend: output, flags: self.flags & ACTIVE, ..*self })
    }
}

#[cube]
impl Scales {
    pub fn exist(&self) -> bool {
        self.address != 0
    }

    /// Factor `index` if there is one and it is `wanted`, else 1.
    pub fn get(&self, index: u32, wanted: bool) -> Real {
        let mut factor = real(1.0f32);
        if wanted && self.exist() {
            factor = Pointer::<Real>::new(self.address + u64::cast_from(i64::cast_from(index) * self.stride)).load();
        }
        factor
    }
}

#[cube]
impl Fusion {
    /// Whether the job has an epilogue.
    pub fn is_active(&self) -> bool {
        self.flags & ACTIVE != 0
    }

    pub fn is_biased(&self) -> bool {
        self.flags & BIASED != 0
    }

    /// Whether there are no scales, and any bias repeats one row or one column.
    pub fn has_only_a_line_of_bias(&self) -> bool {
        let repeats = (self.bias.row_stride == 0) | (self.bias.column_stride == 0);
        !self.row_scales.exist() & !self.column_scales.exist() & (repeats | !self.is_biased())
    }

    /// Multiplies a run of the sums of `output` by their scales and by α.
    pub fn scale(&self, sums: &mut Array<Number>, alpha: Number, run: &Run, output: &Operand) {
        let wanted = !equals(alpha, 0i64) && run.column < output.columns;
        let across = self.column_scales.get(run.column, wanted);
        if self.row_scales.exist() {
            #[unroll]
            for i in 0..comptime!(run.len) {
                let down = self.row_scales.get(run.row_of(i), wanted && run.row_of(i) < output.rows);
                sums[i] = scale(alpha * Number::new(down), sums[i] * Number::new(across));
            }
        } else {
            #[unroll]
            for i in 0..comptime!(run.len) {
                sums[i] = scale(alpha, sums[i] * Number::new(across));
            }
        }
    }

    pub fn add_bias(&self, sums: &mut Array<Number>, run: &Run, #[comptime] form: Form) {
        if self.is_biased() && self.bias.row_stride == 0 {
            let bias = run.first().read(&self.bias, form);
            #[unroll]
            for i in 0..comptime!(run.len) {
                sums[i] += bias[0];
            }
        } else if self.is_biased() {
            let bias = run.read(&self.bias, form);
            #[unroll]
            for i in 0..comptime!(run.len) {
                sums[i] += bias[i];
            }
        }
    }

    /// Applies the activation to `len` values, for an output of type `scalar`.
    pub fn activate(&self, values: &mut Array<Number>, #[comptime] len: usize, #[comptime] scalar: ScalarType) {
        if comptime!(!scalar.is_complex() && !scalar.is_integer()) {
            if self.flags & RELU != 0 {
                #[unroll]
                for i in 0..len {
                    values[i] = Number::new(at_least(re(values[i]), 0.0f32, comptime!(is_double(scalar))));
                }
            } else if self.flags & GELU != 0 {
                #[unroll]
                for i in 0..len {
                    values[i] = Number::new(gelu(re(values[i]), comptime!(is_double(scalar))));
                }
            }
        }
    }
}

/// Unlike `max`, it keeps NaN.
#[cube]
fn at_least(value: Real, #[comptime] floor: f32, #[comptime] double: bool) -> Real {
    if comptime!(!double && is_sm_from(80)) {
        let greater: Real;
        gpu_asm!("max.NaN.f32 {}, {}, {};", out(_) greater, in(_) value, in(_) real(floor), options(pure, nomem));
        greater
    } else {
        select(value < real(floor), real(floor), value)
    }
}

/// A constant with all the bits that [`Real`] has.
#[cube]
fn precise(#[comptime] value: f64, #[comptime] double: bool) -> Real {
    if double { Real::cast_from(value.runtime()) } else { real(comptime!(value as f32)) }
}

/// The form with tanh would cancel for a negative x.
#[cube]
fn gelu(value: Real, #[comptime] double: bool) -> Real {
    let x = at_least(value, GELU_FLOOR, double);
    let exponent = x * fma(x * x, precise(CUBIC, double), precise(LINEAR, double));
    if double {
        x / (real(1.0f32) + Real::cast_from(power_of_two(f64::cast_from(exponent))))
    } else if comptime!(is_sm_from(0)) {
        let share: Real;
        gpu_asm!(
            "{{ .reg .f32 t; ex2.approx.ftz.f32 t, {1}; add.f32 t, t, 1.0; rcp.approx.ftz.f32 {0}, t; }}",
            out(_) share, in(_) exponent, options(pure, nomem)
        );
        x * share
    } else {
        x / (real(1.0f32) + Real::cast_from((f32::cast_from(exponent) * comptime!(LN_2 as f32)).exp()))
    }
}

/// 2^`exponent`, but no less than 2^−1000. Vulkan has no exponential in f64.
#[cube]
fn power_of_two(exponent: f64) -> f64 {
    let exponent = select(exponent > -1000.0, exponent, -1000.0f64);
    let whole = i32::cast_from(f32::cast_from(select(exponent < 1024.0, exponent, 1024.0f64)).round());
    let fraction = (exponent - f64::cast_from(whole)) * LN_2;
    let mut series = 1.0f64;
    #[unroll]
    for term in 0..13u32 {
        series = fma(series, fraction * comptime!(f64::from(13 - term).recip()), 1.0f64);
    }
    series * f64::reinterpret(u64::cast_from(whole + 1023) << 52)
}
