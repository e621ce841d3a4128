//! Products at the extremes of depth: past what a software driver allows in one launch, and too short for matrix cores.

use crate::devices;
use anyblas::{Memory, Result, Storage, f16};

#[test]
fn a_deep_batch_has_every_term() -> Result {
    let (depth, count) = (70_000, 130);
    let each = Storage::column_major(1, 1).batch(count, 1);
    for device in devices() {
        let (ones, mut sums) = (device.upload(&vec![1.0f32; depth])?, device.zeros::<f32>(count)?);
        device.matmul(1.0, ones.matrix(1, depth)?, ones.matrix(depth, 1)?, 0.0, sums.view_mut(each)?)?;
        assert_eq!(sums.to_vec()?, vec![depth as f32; count], "{device:?}");
    }
    Ok(())
}

#[test]
fn a_long_triangle_carries_nan_to_every_row_and_rounds_once() -> Result {
    let side = 2100;
    for device in devices() {
        let a = device.upload(&vec![f16::ONE; side * side])?;
        let mut b = device.upload(&[vec![f16::NAN; side], vec![f16::from_f32(1.0 + 1.0 / 1024.0); side]].concat())?;
        device.matmul_in_place(1.0, a.matrix(side, side)?.lower(), b.matrix_mut(side, 2)?)?;
        let b = b.to_vec()?;
        assert!(b[..side].iter().all(|value| value.is_nan()), "{device:?}");
        let expected: Vec<_> = (1..=side).map(|terms| f16::from_f32(terms as f32 * (1.0 + 1.0 / 1024.0))).collect();
        assert_eq!(b[side..], expected, "{device:?}");
    }
    Ok(())
}

#[test]
fn a_short_sum_keeps_a_small_term_beside_a_subnormal_input() -> Result {
    let (side, least) = (700, f16::from_bits(1));
    let (row, column) = ([least, least], [32768.0, 1.0 + 1.0 / 1024.0].map(f16::from_f32));
    let exact = (least.to_f64() * (column[0].to_f64() + column[1].to_f64())) as f32;
    for device in devices() {
        let (a, b) = (device.upload(&row.repeat(side))?, device.upload(&column.repeat(side))?);
        let mut c = device.zeros::<f32>(side * side)?;
        device.matmul(1.0, a.matrix(2, side)?.transpose(), b.matrix(2, side)?, 0.0, c.matrix_mut(side, side)?)?;
        assert!(c.to_vec()?.iter().all(|&sum| sum == exact), "{device:?}");
    }
    Ok(())
}
