//! One function of paired f16 arithmetic, run on a GPU and on the host, with the same bits from both.

use anyblas::kernel::prelude::*;
use anyblas::{Device, Result};
use std::process::ExitCode;

const THREADS: u32 = 64;

/// x² − 3x + 1 where that is below x, and else x, clamped to [0, 1].
#[cube]
fn curve(x: F16x2) -> F16x2 {
    let (one, three) = (half::narrow_pair::<F16>(1.0, 1.0), half::narrow_pair::<F16>(3.0, 3.0));
    half::saturate::<F16x2>(half::min::<F16x2>(half::fma::<F16x2>(x - three, x, one), x))
}

#[cube]
fn apply(values: &mut [F16x2]) {
    if ABSOLUTE_POS < values.len() {
        values[ABSOLUTE_POS] = curve(values[ABSOLUTE_POS]);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Apply;

impl Kernel for Apply {
    type Arguments = Span<F16x2>;

    fn block(&self, _: &Target) -> Block {
        Block::of(THREADS)
    }

    fn define(&self, scope: &Scope, mut values: Expand<Self::Arguments>) {
        apply::expand(scope, &mut values);
    }
}

pub(crate) fn run(device: &Device) -> Result<ExitCode> {
    let pair = |bits: u16| half::pack(F16::from_bits(bits), -F16::from_bits(bits));
    let inputs: Vec<_> = (0..0x8000).map(pair).collect();
    let buffer = device.upload(&inputs)?;
    // SAFETY: each thread touches its own pair, inside the buffer.
    unsafe { device.launch(&Apply, [inputs.len() as u32 / THREADS, 1, 1], &device.span(&buffer)?)? };
    let results = buffer.to_vec()?;

    println!("{:>13} {:>13}", "x", "curve(x)");
    for x in [6e-8, 0.125, 0.3, 1.0, 2.75, f32::INFINITY, f32::NAN].map(F16::narrow) {
        println!("{:>13e} {:>13e}", x.widen(), half::widen_pair(results[usize::from(x.to_bits())]).0);
    }
    let same = 2 * inputs.iter().zip(&results).filter(|&(&x, &found)| curve(x).to_bits() == found.to_bits()).count();
    println!("{same} of 65536 results on {} have the host's bits", device.name());
    Ok(if same == 65536 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn main() -> Result<ExitCode> {
    run(&Device::best_gpu()?)
}
