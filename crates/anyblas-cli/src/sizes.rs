//! What the tester and the benchmark share in choosing sizes.

use anyblas::{Backend, Properties};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The kind of device, which decides what counts as large.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Class {
    Cpu,
    Gpu,
    SoftwareGpu,
}

impl Class {
    pub fn of(device: &Properties) -> Self {
        match (device.name.backend, device.software) {
            (Backend::Cpu, _) => Self::Cpu,
            (_, false) => Self::Gpu,
            (_, true) => Self::SoftwareGpu,
        }
    }
}

/// A side drawn log-uniformly.
pub fn draw_side(random: &mut fastrand::Rng, range: &RangeInclusive<usize>) -> usize {
    let (least, past) = (*range.start() as f64, *range.end() as f64 + 1.0);
    ((least * (past / least).powf(random.f64())) as usize).clamp(*range.start(), *range.end())
}
