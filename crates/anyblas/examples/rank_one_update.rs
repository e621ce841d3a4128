//! A += α·x·yᴴ on a 4 x 4 row-major complex matrix, on the best device, checked against the host.

use anyblas::{Device, Memory, Storage, c32};
use std::process::ExitCode;

const SIDE: usize = 4;
const TOLERANCE: f32 = 1e-3;

fn main() -> anyblas::Result<ExitCode> {
    let alpha = c32::new(1.0, 0.0);
    let x: Vec<_> = (0..SIDE).map(|i| c32::new(i as f32 + 1.0, i as f32 + 0.5)).collect();
    let y: Vec<_> = (0..SIDE).map(|i| c32::new(i as f32 + 2.0, i as f32 + 1.5)).collect();
    let a: Vec<_> = (0..SIDE * SIDE).map(|i| c32::new(0.1 * i as f32, 0.2 * i as f32)).collect();

    let device = Device::best()?;
    let (device_x, device_y, mut device_a) = (device.upload(&x)?, device.upload(&y)?, device.upload(&a)?);
    let matrix = device_a.view_mut(Storage::row_major(SIDE, SIDE))?;
    device.rank_update(alpha, device_x.vector(), device_y.vector().conj(), matrix)?;
    let results = device_a.to_vec()?;

    let expected: Vec<_> = (0..SIDE * SIDE).map(|i| a[i] + alpha * x[i / SIDE] * y[i % SIDE].conj()).collect();
    println!("On {}:", device.name());
    for (column, (result, expected)) in results.iter().zip(&expected).take(SIDE).enumerate() {
        println!("A[0][{column}] = {result:.2}, expected {expected:.2}");
    }
    let errors = results.iter().zip(&expected).map(|(result, expected)| (result - expected).norm());
    let largest = errors.max_by(f32::total_cmp).unwrap_or(0.0);
    println!("Largest error: {largest:.1e}");
    Ok(if largest <= TOLERANCE { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
