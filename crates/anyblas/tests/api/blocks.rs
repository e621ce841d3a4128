//! Safe code can use the blocks of one matrix in one call, and can keep results on the device.

use crate::devices;
use anyblas::{Device, MatrixMut, Memory, Result};

/// Factors the lower triangle as LLᵀ, by halves.
fn cholesky(device: &Device, a: MatrixMut<f64>) -> Result {
    let half = a.rows() / 2;
    if half == 0 {
        let mut pivot = a.column(0)?;
        let root = device.norm(pivot.as_ref())?.sqrt();
        return device.scale(root.recip(), pivot.as_mut());
    }
    let (left, right) = a.split_columns(half)?;
    let ((mut first, mut below), (_, mut rest)) = (left.split_rows(half)?, right.split_rows(half)?);
    cholesky(device, first.as_mut())?;
    device.solve_matrix(1.0, first.as_ref().lower(), below.as_mut().transpose())?;
    device.matmul(-1.0, below.as_ref(), below.as_ref().transpose(), 1.0, rest.as_mut().lower().symmetric())?;
    cholesky(device, rest)
}

#[test]
fn a_blocked_cholesky_needs_no_unsafe_code() -> Result {
    const SIDE: usize = 13;
    let cells = || (0..SIDE).flat_map(|column| (0..SIDE).map(move |row| (row, column)));
    let factor = |row: usize, column: usize| if row == column { 4.0 } else { ((row * 5 + column) % 7) as f64 - 3.0 };
    let product = |row, column: usize| (0..=column).map(|k| factor(row, k) * factor(column, k)).sum();
    let lower = |value: &dyn Fn(usize, usize) -> f64| -> Vec<f64> {
        cells().map(|(row, column)| if row < column { -99.0 } else { value(row, column) }).collect()
    };
    for device in devices() {
        let mut a = device.upload(&lower(&product))?;
        cholesky(&device, a.matrix_mut(SIDE, SIDE)?)?;
        assert_eq!(a.to_vec()?, lower(&factor), "{device:?}");
    }
    Ok(())
}

#[test]
fn a_result_on_the_device_is_the_next_call_s_factor() -> Result {
    for device in devices() {
        let (mut x, mut norm) = (device.upload(&[3.0f32, 4.0])?, device.zeros::<f32>(1)?);
        device.norm_into(x.vector(), norm.element_mut(0)?)?;
        device.scale(norm.element(0)?, x.vector_mut())?;
        assert_eq!(x.to_vec()?, [15.0, 20.0], "{device:?}");
    }
    Ok(())
}

#[test]
fn a_factor_on_the_device_scales_before_the_solve() -> Result {
    let (small, large) = (2f32.powi(-100), 2f32.powi(100));
    let cases = [(small, small, large, large), (large, large, small, small), (0.0, f32::NAN, f32::NAN, 0.0)];
    for device in devices() {
        for (alpha, a, b, expected) in cases {
            let (alpha, a, mut b) = (device.upload(&[alpha])?, device.upload(&[a])?, device.upload(&[b])?);
            device.solve_matrix(alpha.element(0)?, a.matrix(1, 1)?.lower(), b.matrix_mut(1, 1)?)?;
            assert_eq!(b.to_vec()?, [expected], "{device:?}");
        }
    }
    Ok(())
}
