//! D = αAB + βC from 16x16x16 f32 fragments, on any GPU. Given a target such as `gfx90a`, it prints the code instead.

use anyblas::kernel::{compile, prelude::*};
use anyblas::{Device, Result};
use std::process::ExitCode;

const SIDE: usize = 256;
const TILE: usize = 16;
const ALPHA: f32 = 2.1;
const BETA: f32 = 2.1;

/// Each block is one wave, and computes one tile of D. B is column-major, and the others are row-major.
#[cube]
fn gemm(a: &[f32], b: &[f32], c: &[f32], d: &mut [f32], alpha: f32, beta: f32) {
    let product = comptime!(Combination::of::<f32, f32>(TILE as u32, TILE as u32, TILE as u32));
    let (row, column, stride) = (CUBE_POS_Y as usize * TILE, CUBE_POS_X as usize * TILE, SIDE as u32);
    let mut left = Fragment::<f32>::a(product);
    let mut right = Fragment::<f32>::b(product);
    let mut sums = Fragment::<f32>::accumulator(product);
    for depth in range_stepped(0usize, SIDE, TILE) {
        left.load(&a[row * SIDE + depth..], stride, Order::RowMajor);
        right.load(&b[column * SIDE + depth..], stride, Order::ColumnMajor);
        sums.add_product(&left, &right);
    }
    let mut result = Fragment::<f32>::accumulator(product);
    result.load(&c[row * SIDE + column..], stride, Order::RowMajor);
    for place in result.places() {
        let value = alpha * sums.get(place) + beta * result.get(place);
        result.set(place, value);
    }
    result.store(&mut d[row * SIDE + column..], stride, Order::RowMajor);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Gemm;

impl Kernel for Gemm {
    type Arguments = (Span<f32>, Span<f32>, Span<f32>, Span<f32>, f32, f32);

    fn block(&self, target: &Target) -> Block {
        Block::of(target.wave_size)
    }

    fn define(&self, scope: &Scope, (a, b, c, mut d, alpha, beta): Expand<Self::Arguments>) {
        gemm::expand(scope, &a, &b, &c, &mut d, alpha, beta);
    }
}

pub(crate) fn run(device: &Device) -> Result<ExitCode> {
    let entry = |i: usize, seed: usize| ((i * seed + i / SIDE * i) % 1009 % 9) as f32 - 4.0;
    let [a, b, c] = [31, 57, 83].map(|seed| (0..SIDE * SIDE).map(|i| entry(i, seed)).collect::<Vec<_>>());
    let buffers = [device.upload(&a)?, device.upload(&b)?, device.upload(&c)?, device.zeros(SIDE * SIDE)?];
    let span = |i: usize| device.span(&buffers[i]);
    let (arguments, tiles) = ((span(0)?, span(1)?, span(2)?, span(3)?, ALPHA, BETA), (SIDE / TILE) as u32);
    // SAFETY: every tile lies inside its matrix, and each block writes its own.
    let launch = || unsafe { device.launch(&Gemm, [tiles, tiles, 1], &arguments) };
    launch()?;
    let seconds = device.time(launch)?.as_secs_f64();
    let teraflops = 2.0 * (SIDE as f64).powi(3) / seconds / 1e12;
    println!("device     tile        m    n    k  alpha  beta  elapsed ms  TFLOP/s");
    print!("{:<10} {TILE}x{TILE}x{TILE} {SIDE:>4} {SIDE:>4} {SIDE:>4} {ALPHA:>6} {BETA:>5}", device.name().to_string());
    println!(" {:>11.4} {teraflops:>8.4}", seconds * 1e3);

    let is_right = |&(at, found): &(usize, f32)| {
        let sum: f32 = (0..SIDE).map(|l| a[at / SIDE * SIDE + l] * b[at % SIDE * SIDE + l]).sum();
        let expected = ALPHA * sum + BETA * c[at];
        (found - expected).abs() / (found.abs() + expected.abs() + 1.0) <= 10.0 * f32::EPSILON
    };
    let right = buffers[3].to_vec()?.into_iter().enumerate().filter(is_right).count();
    println!("{right} of {} elements agree with the CPU", SIDE * SIDE);
    Ok(if right == SIDE * SIDE { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn main() -> Result<ExitCode> {
    if let Some(target) = std::env::args().nth(1) {
        print!("{}", compile(&Gemm, &target.parse()?)?.disassemble()?);
        return Ok(ExitCode::SUCCESS);
    }
    run(&Device::best_gpu()?)
}
