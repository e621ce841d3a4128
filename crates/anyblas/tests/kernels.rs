//! Users' kernels on a `Device`: the examples, and what the glue refuses.
#![allow(dead_code, reason = "each example has a `main`")]

#[path = "../examples/fragment_gemm.rs"]
mod fragment_gemm;
#[path = "../examples/half_arithmetic.rs"]
mod half_arithmetic;

use anyblas::kernel::{compile, prelude::*};
use anyblas::{Device, ErrorKind, Memory};
use fragment_gemm::Gemm;
use std::process::ExitCode;

#[test]
fn the_examples_agree_with_the_cpu() {
    let device = Device::best_gpu().unwrap();
    assert_eq!(fragment_gemm::run(&device), Ok(ExitCode::SUCCESS));
    assert_eq!(half_arithmetic::run(&device), Ok(ExitCode::SUCCESS));
}

#[test]
fn the_example_uses_f32_matrix_cores_only_where_they_are_exact() {
    let code = |target: &str| compile(&Gemm, &target.parse().unwrap()).unwrap().disassemble().unwrap();
    assert!(code("gfx90a").contains("v_mfma_f32_16x16x4f32"));
    assert!(!code("sm_90").contains("HMMA"));
}

#[test]
fn a_kernel_runs_in_order_with_blas_calls() {
    let (device, side) = (Device::best_gpu().unwrap(), 256);
    let ones = device.upload(&vec![1f32; side * side]).unwrap();
    let [mut c, d, mut e] = [(); 3].map(|()| device.zeros::<f32>(side * side).unwrap());
    let all = ones.matrix(side, side).unwrap();
    device.matmul(1.0, all, all, 0.0, c.matrix_mut(side, side).unwrap()).unwrap();
    let [a, from, to] = [&ones, &c, &d].map(|buffer| device.span(buffer).unwrap());
    // SAFETY: each buffer is a whole matrix of the example's size.
    unsafe { device.launch(&Gemm, [16, 16, 1], &(a, a, from, to, 1.0, 2.0)).unwrap() };
    device.matmul(1.0, all, d.matrix(side, side).unwrap(), 0.0, e.matrix_mut(side, side).unwrap()).unwrap();
    assert_eq!(e.to_vec().unwrap(), vec![3.0 * 256.0 * 256.0; side * side]);
}

#[test]
fn a_foreign_or_ragged_buffer_is_refused() {
    let (cpu, gpu) = (Device::cpu().unwrap(), Device::best_gpu().unwrap());
    assert_eq!(cpu.gpu().unwrap_err().kind(), ErrorKind::Unsupported);
    let foreign = gpu.span::<_, f32>(&cpu.zeros::<f32>(4).unwrap()).unwrap_err();
    assert!(foreign.to_string().contains("the buffer is on cpu"), "{foreign}");
    let ragged = gpu.span::<_, Vector<f32, Const<4>>>(&gpu.zeros::<f32>(6).unwrap()).err().unwrap();
    assert!(ragged.to_string().contains("6 elements"), "{ragged}");
}
