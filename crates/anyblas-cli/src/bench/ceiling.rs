//! The most that the machine can do in a second, as a few large calls and a bare loop show it.

use super::row::{Row, rounded};
use super::shapes::PAST_THE_CACHES;
use super::work::bytes;
use crate::routines::{Case, Routine, Transpose};
use crate::sizes::Class;
use anyblas::{Backend, Properties, ScalarType};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::hint::black_box;
use std::time::Instant;

/// The calls that measure the ceiling: a long copy, and a large product in each real type that the routines multiply.
pub fn probes(class: Class, routines: &[Routine]) -> Vec<Case> {
    let (bytes, side) = match class {
        Class::Cpu => (2 * PAST_THE_CACHES, 1024),
        Class::Gpu => (8 * PAST_THE_CACHES, 8192),
        Class::SoftwareGpu => (1 << 20, 256),
    };
    let mut probes: Vec<Case> = vec![];
    for routine in Routine::all() {
        let is_wanted = routines.iter().any(|other| other.level() == 3 && other.input.part() == routine.input);
        let is_new = probes.iter().skip(1).all(|probe| probe.routine.input != routine.input);
        match (routine.family.name, routine.input) {
            ("copy", ScalarType::F32) => probes.push(Case::new(routine, &[bytes / 4])),
            ("gemm", _) if is_wanted && is_new => {
                probes.push(Case { transposes: [Transpose::T, Transpose::N], ..Case::new(routine, &[side]) })
            }
            _ => {}
        }
    }
    probes
}

/// Independent multiply-adds, enough to fill any processor's pipelines. It gives the f32 operations that it did.
struct MultiplyAdds;

impl pulp::WithSimd for MultiplyAdds {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> f64 {
        const TURNS: usize = 1 << 22;
        let half = simd.splat_f32s(black_box(0.5));
        let mut sums: [_; 12] = std::array::from_fn(|index| simd.splat_f32s(black_box(index as f32)));
        for _ in 0..TURNS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, half, half);
            }
        }
        (2 * TURNS * size_of_val(&black_box(sums)) / size_of::<f32>()) as f64
    }
}

/// The f32 TFLOP/s of a CPU's threads when they touch no memory, at best in a few tries.
fn multiply_add_rate(threads: usize) -> f64 {
    let attempt = |_| {
        let start = Instant::now();
        let done: f64 = crate::side_by_side(threads, || pulp::Arch::new().dispatch(MultiplyAdds)).iter().sum();
        done / start.elapsed().as_secs_f64() / 1e12
    };
    (0..9).map(attempt).fold(0.0, f64::max)
}

/// The best rates that any library, or a bare loop on a CPU, was seen to reach.
#[derive(Default, Serialize)]
pub struct Ceiling {
    gbps: f64,
    /// By the type of the inputs' parts.
    tflops: BTreeMap<String, f64>,
}

impl Ceiling {
    pub fn new(device: &Properties) -> Self {
        let rate = (device.name.backend == Backend::Cpu).then(|| multiply_add_rate(device.processors.unwrap_or(1)));
        let rates = rate.into_iter().flat_map(|rate| [(ScalarType::F32, rate), (ScalarType::F64, rate / 2.0)]);
        Self { gbps: 0.0, tflops: rates.map(|(scalar, rate)| (scalar.to_string(), rate)).collect() }
    }

    /// Takes in the results of a probe.
    pub fn raise(&mut self, probe: &Row) {
        for (_, measurement) in probe.right_results() {
            let (best, rate) = match probe.case.routine {
                routine if routine.level() == 3 => {
                    (self.tflops.entry(routine.input.to_string()).or_default(), measurement.tflops)
                }
                _ => (&mut self.gbps, measurement.gbps),
            };
            *best = best.max(rate);
        }
    }

    /// The share that anyblas reached of the rate that limits a case. Arrays that fit a cache can pass the memory's.
    pub fn share(&self, row: &Row) -> Option<f64> {
        let (ours, routine) = (row.ours().filter(|_| self.gbps > 0.0)?, row.case.routine);
        let tflops = self.tflops.get(&routine.input.part().to_string()).filter(|_| routine.level() == 3);
        let of_memory = ours.gbps / self.gbps;
        Some(match tflops {
            Some(tflops) if bytes(&row.case) < PAST_THE_CACHES as f64 => ours.tflops / tflops,
            Some(tflops) => of_memory.max(ours.tflops / tflops),
            None => of_memory,
        })
    }
}

impl fmt::Display for Ceiling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Ceiling: {} GB/s", rounded(self.gbps))?;
        self.tflops.iter().try_for_each(|(scalar, rate)| write!(formatter, ", {scalar} {} TFLOP/s", rounded(*rate)))
    }
}
