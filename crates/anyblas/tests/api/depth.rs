//! Products that take each thread more turns of its loops than a software driver allows in one launch.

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
