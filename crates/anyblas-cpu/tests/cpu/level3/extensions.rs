//! Mixed types, epilogues, patches, groups and batches of solves.

use super::operand::Structure::General;
use super::operand::{NAN, Operand, Structure, integer, product};
use super::{FIELDS, cases, job, multiply, side};
use crate::support::cpus;
use anyblas_core::ScalarType::{self, BF16, E4M3, E5M2, F32, F64, I8, I32};
use anyblas_core::primitives::{Activation, Epilogue, Matmul, Patches, Primitives, SolveBlock};
use anyblas_core::{Batch, Factor, Fill, Layout, Matrix, Resident, Storable, Window, c64, check_mix, e4m3, e5m2};
use fastrand::Rng;
use std::collections::BTreeSet;

/// Mostly small, and sometimes one that reaches the other strategies.
fn shape(rng: &mut Rng) -> [usize; 3] {
    let mut most = match rng.u8(..16) {
        0 => rng.choice([[250, 250, 600], [700, 700, 20], [20000, 12, 12], [3000, 100, 30]]).unwrap(),
        _ => return [(); 3].map(|()| side(rng, 100)),
    };
    rng.shuffle(&mut most);
    most.map(|most| rng.usize(if most > 50 { most / 2 } else { 1 }..=most))
}

fn operands(rng: &mut Rng, [a, b, c]: [ScalarType; 3], [rows, columns, depth]: [usize; 3]) -> [Operand; 3] {
    [(a, rows, depth), (b, depth, columns), (c, rows, columns)]
        .map(|(scalar, rows, columns)| Operand::random(rng, scalar, rows, columns, General))
}

/// A matrix as a batch of its blocks of so many columns.
fn in_blocks(x: &Operand, columns: usize) -> Matrix {
    let Layout { rows, column_stride, .. } = x.matrix.layout;
    Matrix { batch: Batch::Stride(column_stride * columns as isize), ..x.matrix.block(0..rows, 0..columns) }
}

#[test]
fn every_floating_mix_takes_any_epilogue() {
    let types = [&ScalarType::COMMON[..], &[E4M3, E5M2]].concat();
    let mixes = (0..512).map(|index| [1, 8, 64].map(|place| types[index / place % 8]));
    let mixes: Vec<_> = mixes.filter(|&mix| check_mix("matmul", mix).is_ok()).collect();
    let mut strategies = BTreeSet::new();
    for (cpu, mut rng) in cases(1200) {
        let rng = &mut rng;
        let mix = if rng.u8(..3) == 0 { [rng.choice(FIELDS).unwrap(); 3] } else { *rng.choice(&mixes).unwrap() };
        let ([rows, columns, depth], scalar) = (shape(rng), mix[2]);
        let count = if rows * columns * depth < 1 << 16 { side(rng, 4) } else { 1 };
        let [a, b, mut d] = operands(rng, mix, [rows, columns * count, depth]);
        let [addend, mut bias] = [(); 2].map(|()| Operand::random(rng, scalar, rows, columns * count, General));
        let Layout { row_stride, column_stride, .. } = &mut bias.matrix.layout;
        [row_stride, column_stride].into_iter().for_each(|stride| *stride *= isize::from(rng.bool()));
        let (addend, bias) = (addend.maybe_conjugated(rng), bias.maybe_conjugated(rng));
        let scales = [rows, columns].map(|len| {
            let mut scales = Operand::random(rng, scalar.sum().part(), len, 1, General);
            scales.matrix.layout.row_stride *= isize::from(rng.bool());
            rng.bool().then_some(scales)
        });
        let (is_fused, is_apart, has_bias) = (rng.u8(..4) > 0, rng.bool(), rng.bool());
        let is_relu = rng.bool() && !scalar.is_complex();
        let (alpha, beta) = (integer(rng, scalar), integer(rng, scalar) * f64::from(rng.bool()));

        let (sums, old) = (product(&a, &b), if is_fused && is_apart { &addend } else { &d }.snapshot());
        if beta == c64::ZERO || is_fused && is_apart {
            d.fill(|_, _| NAN);
        }
        let epilogue = is_fused.then(|| Epilogue {
            addend: in_blocks(if is_apart { &addend } else { &d }, columns),
            bias: has_bias.then(|| in_blocks(&bias, columns)),
            scales: scales.each_ref().map(|scales| scales.as_ref().map(|scales| scales.matrix.column(0))),
            activation: if is_relu { Activation::Relu } else { Activation::Identity },
        });
        let (b_blocks, c) = (in_blocks(&b, columns), in_blocks(&d, columns));
        let job = Matmul { b: b_blocks, c, count, epilogue, ..job(alpha, &a, &b, beta, &d) };
        strategies.insert(multiply(cpu, &job));
        let expected = |i: usize, j: usize| {
            if !is_fused {
                return alpha * sums(i, j) + beta * old(i, j);
            }
            let scale = |axis: usize, at| scales[axis].as_ref().map_or(1.0, |scales| scales.get(at, 0).re);
            let bias = if has_bias { bias.value(i, j) } else { c64::ZERO };
            let x = alpha * sums(i, j) * scale(0, i) * scale(1, j % columns) + beta * old(i, j) + bias;
            if is_relu { x.re.max(0.0).into() } else { x }
        };
        d.assert_holds(expected, &(cpu, job));
    }
    let wanted = ["scale", "matvec", "small", "blocked", "large", "skinny", "dots", "deep"];
    assert!(strategies.is_superset(&wanted.into()), "{strategies:?}");
}

#[test]
fn integers_are_exact_and_wrap() {
    for (cpu, mut rng) in cases(400) {
        let rng = &mut rng;
        let shape = shape(rng);
        let [mut a, mut b, mut c] = operands(rng, [I8, I8, I32], shape);
        // The extremes are where an instruction that saturates would.
        let is_extreme = rng.bool();
        for x in [&mut a, &mut b] {
            x.fill(|_, _| {
                f64::from(if is_extreme { rng.choice([-128, -128, 127]).unwrap() } else { rng.i8(..) }).into()
            });
        }
        c.fill(|_, _| f64::from(rng.i32(..)).into());
        let [alpha, beta] = [(); 2].map(|()| {
            let any = rng.i32(..);
            rng.choice([0, 1, 1, -1, i32::MIN, any]).unwrap()
        });
        let mut job = job(f64::from(alpha).into(), &a, &b, f64::from(beta).into(), &c);
        if rng.bool() {
            let at = |x: &i32| Factor::Device(Resident::new(std::ptr::from_ref(x) as u64, I32));
            (job.alpha, job.beta) = (at(&alpha), at(&beta));
        }
        let (sums, old) = (product(&a, &b), c.snapshot());
        multiply(cpu, &job);
        let times = |factor: i32, x: c64| factor.wrapping_mul(x.re as i64 as i32);
        c.assert_holds(
            |i, j| f64::from(times(alpha, sums(i, j)).wrapping_add(times(beta, old(i, j)))).into(),
            &(cpu, job),
        );
    }
}

#[test]
fn every_fp8_number_is_read_as_itself() {
    for ((cpu, mut rng), scalar) in cases(24).zip([E4M3, E5M2].into_iter().cycle()) {
        let value = |bits: usize| match scalar {
            E4M3 => e4m3::from_bits(bits as u8).value(),
            _ => e5m2::from_bits(bits as u8).value(),
        };
        let [a, mut b, c] = operands(&mut rng, [scalar, scalar, F32], [259, 2, 2]);
        // SAFETY: the elements are in the operand.
        a.cells().for_each(|(i, j)| unsafe { *(a.matrix.at(i, j) as *mut u8) = (i * (1 - j)) as u8 });
        b.fill(|_, _| 1.0.into());
        multiply(cpu, &job(1.0.into(), &a, &b, 0.0.into(), &c));
        for (i, j) in c.cells() {
            let (actual, expected) = (c.get(i, j).re, value(i).re);
            assert!(actual == expected || actual.is_nan() && expected.is_nan(), "{cpu:?} {scalar} {i}: {actual}");
        }
    }
}

#[test]
fn bf16_flushes_no_subnormal_input_or_sum() {
    for (cpu, mut rng) in cases(60) {
        let shape @ [rows, columns, depth] = [150, 150, 600].map(|most| rng.usize(16..most));
        let [mut a, mut b, c] = operands(&mut rng, [BF16, BF16, F32], shape);
        let (row, column) = (rng.usize(..rows), rng.usize(..columns));
        let [down, across] = rng.choice([[-130, 0], [0, -130], [-130, 100], [-64, -64], [-56, -56]]).unwrap();
        let [old_a, old_b] = [&a, &b].map(Operand::snapshot);
        a.fill(|i, j| old_a(i, j) * 2f64.powi(if i == row { down } else { 0 }));
        // The small numbers of B start part of the way through the sums.
        let start = rng.usize(..depth);
        b.fill(|i, j| old_b(i, j) * if j == column { f64::from(i >= start) * 2f64.powi(across) } else { 1.0 });
        let job = job(1.0.into(), &a, &b, 0.0.into(), &c);
        multiply(cpu, &job);
        c.assert_holds(product(&a, &b), &(cpu, job));
    }
}

#[test]
fn gelu_is_accurate_relative_to_its_value() {
    let special = [0.0, 1e-30, -1e-30, 1e30, -1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let inputs: Vec<_> = (-3000..3000).map(|step| f64::from(step as f32 / 127.0)).chain(special).collect();
    for (cpu, (scalar, epsilon, tiniest)) in cpus()
        .flat_map(|cpu| [(F32, f32::EPSILON.into(), 1.5e-45), (F64, f64::EPSILON, 5e-324)].map(|case| (cpu, case)))
    {
        let [mut a, mut b, c] = operands(&mut Rng::with_seed(1), [scalar; 3], [inputs.len(), 1, 1]);
        a.fill(|i, _| inputs[i].into());
        b.fill(|_, _| 1.0.into());
        let epilogue = Epilogue { addend: c.matrix, bias: None, scales: [None; 2], activation: Activation::Gelu };
        multiply(cpu, &Matmul { epilogue: Some(epilogue), ..job(1.0.into(), &a, &b, 0.0.into(), &c) });
        for (x, actual) in c.cells().map(|(i, _)| (a.get(i, 0).re, c.get(i, 0).re)) {
            let u = (2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3));
            let expected = if x < -1e9 {
                -0.0
            } else if x > 1e9 {
                x
            } else {
                x * u.min(0.0).exp() / (1.0 + (-2.0 * u.abs()).exp()) * u.min(0.0).exp()
            };
            // Rounding u costs as much as rounding x would.
            let bound = (3.0 + 6.0 * u.clamp(-400.0, 0.0).abs()) * epsilon * expected.abs() + tiniest;
            let is_same = actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan();
            assert!(
                is_same || x.abs() < 1e9 && (actual - expected).abs() <= bound,
                "{cpu:?} {scalar} {x}: {actual}, not {expected}"
            );
        }
    }
}

#[test]
fn patches_multiply_like_their_matrix() {
    for (cpu, mut rng) in cases(300) {
        let rng = &mut rng;
        let mut pair = |most| [(); 2].map(|()| side(rng, most));
        let (image, kernel, stride, dilation, padding) = (pair(50), pair(4), pair(2), pair(2), pair(3).map(|x| x - 1));
        let window = Window { channels: side(rng, 90), image, kernel, padding, stride, dilation, flipped: rng.bool() };
        if window.check("convolve").is_err() {
            continue;
        }
        let (scalar, kernels) = (rng.choice(ScalarType::COMMON).unwrap(), side(rng, 70));
        let images = Operand::random(rng, scalar, window.channels, window.pixels(), General).maybe_conjugated(rng);
        let [a, mut patches, c] = operands(rng, [scalar; 3], [kernels, window.positions(), window.taps()]);
        patches.fill(|tap, position| {
            let across = window.output()[1];
            let at = [[tap / kernel[1] % kernel[0], position / across], [tap % kernel[1], position % across]];
            let [y, x] = [0, 1].map(|axis| {
                let tap = if window.flipped { kernel[axis] - 1 - at[axis][0] } else { at[axis][0] };
                (tap * dilation[axis] + at[axis][1] * stride[axis]).wrapping_sub(padding[axis])
            });
            let is_inside = y < image[0] && x < image[1];
            if is_inside { images.value(tap / (kernel[0] * kernel[1]), y * image[1] + x) } else { c64::ZERO }
        });
        let Layout { row_stride, column_stride, conjugate, .. } = images.matrix.layout;
        let layout = Layout::strided(window.taps(), window.positions(), row_stride, column_stride);
        let b = Matrix { layout: Layout { conjugate, ..layout }, ..images.matrix };
        let job = Matmul {
            b,
            patches: Some(Patches { window, in_a: false }),
            ..job(2.0.into(), &a, &patches, 1.0.into(), &c)
        };
        let (job, sums, old) = (if rng.bool() { job } else { job.transpose() }, product(&a, &patches), c.snapshot());
        multiply(cpu, &job);
        c.assert_holds(|i, j| 2.0 * sums(i, j) + old(i, j), &(cpu, job));
    }
}

#[test]
fn each_group_is_multiplied_once() {
    for (cpu, mut rng) in cases(12) {
        let (rng, scalar) = (&mut rng, FIELDS[cpu.threads() % 4]);
        let shapes: Vec<_> = (0..side(rng, 60)).map(|_| shape(rng)).collect();
        let groups: Vec<_> = shapes.into_iter().map(|shape| operands(rng, [scalar; 3], shape)).collect();
        let jobs: Vec<_> = groups.iter().map(|[a, b, c]| job(1.0.into(), a, b, 1.0.into(), c)).collect();
        let olds: Vec<_> = groups.iter().map(|[_, _, c]| c.snapshot()).collect();
        // SAFETY: the operands are alive and apart.
        unsafe { cpu.matmul_groups(&jobs.iter().map(anyblas_core::primitives::Group::new).collect::<Vec<_>>()) }
            .unwrap();
        for (([a, b, c], old), job) in groups.iter().zip(olds).zip(jobs) {
            let sums = product(a, b);
            c.assert_holds(|i, j| sums(i, j) + old(i, j), &(cpu, job));
        }
    }
}

#[test]
fn each_member_of_a_batch_is_solved_with_its_own_triangle() {
    for (cpu, mut rng) in cases(100) {
        let rng = &mut rng;
        let ([rows, columns, count], scalar) = ([40, 40, 300].map(|most| side(rng, most)), rng.choice(FIELDS).unwrap());
        let (structure, seed) =
            (Structure::Triangle { is_lower: rng.bool(), fill: Fill::Zero, unit: true }, rng.u64(..));
        // One seed gives them one layout.
        let mut triangles = [(); 2].map(|()| Operand::random(&mut Rng::with_seed(seed), scalar, rows, rows, structure));
        triangles[1].fill(|_, _| integer(rng, scalar));
        let [x, mut b] = [(); 2].map(|()| Operand::random(rng, scalar, rows, columns * count, General));
        let sums = triangles.each_ref().map(|a| product(a, &x));
        b.fill(|i, j| sums[j / columns % 2](i, j));
        let table: Vec<_> = (0..count).map(|index| triangles[index % 2].matrix.address).collect();
        let a = Matrix { address: 0, batch: Batch::Table(table.as_ptr() as u64), ..triangles[0].matrix };
        let job = SolveBlock { alpha: Factor::MINUS_ONE, a, b: in_blocks(&b, columns), count };
        // SAFETY: the operands are alive and apart.
        unsafe { cpu.solve_block(&job) }.unwrap();
        b.assert_holds(|i, j| -x.get(i, j), &(cpu, job));
    }
}
