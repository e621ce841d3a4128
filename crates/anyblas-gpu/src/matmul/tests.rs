//! Runs every variant of the kernels, which the cost model alone would never let the conformance tester reach.
//! Inputs are small integers, so every result is exact.

use super::list::all_types;
use super::panels::{Method, Panel};
use super::product::{Structure, Types};
use super::{hopper, portable};
use crate::testing::{in_parallel, is_full_run};
use anyblas_core::primitives::Matmul;
use anyblas_core::{
    Batch, Factor, Field, Fill, Layout, Matrix, Precision, Scalar, ScalarType, Source, c64, with_scalar,
};
use anyblas_kernel::{Architecture, Gpu, Memory};
use itertools::iproduct;

const COUNT: usize = 2;

fn gpu() -> Gpu {
    let named = anyblas_core::settings::from_environment("ANYBLAS_DEVICE", str::parse).unwrap();
    Gpu::open(named.unwrap_or("vulkan".parse().unwrap())).unwrap()
}

fn to_bytes(values: &[c64], scalar: ScalarType) -> Vec<u8> {
    with_scalar!(scalar, T => {
        let values: Vec<T> = values.iter().map(|value| T::narrow(Field::from_c64(*value))).collect();
        bytemuck::cast_slice(&values).to_vec()
    })
}

fn from_bytes(bytes: &[u8], scalar: ScalarType) -> Vec<c64> {
    with_scalar!(scalar, T => bytemuck::pod_collect_to_vec::<u8, T>(bytes).into_iter().map(|value| value.widen().to_c64()).collect())
}

/// A batch on the host and on the device, with NaN wherever nothing is stored.
struct Batched {
    values: Vec<c64>,
    memory: Memory,
    matrix: Matrix,
    stride: usize,
}

impl Batched {
    fn new(gpu: &Gpu, scalar: ScalarType, layout: Layout, random: &mut fastrand::Rng) -> Self {
        let stride = (layout.offset(layout.rows - 1, layout.columns - 1) as usize + 9).next_multiple_of(8);
        let mut values = vec![c64::new(f64::NAN, f64::NAN); COUNT * stride];
        for (member, row, column) in iproduct!(0..COUNT, 0..layout.rows, 0..layout.columns) {
            if let Source::Memory { offset, .. } = layout.source(row, column) {
                let im = if scalar.is_complex() { random.i32(-4..=4) } else { 0 };
                values[member * stride + offset as usize] = c64::new(random.i32(-4..=4).into(), im.into());
            }
        }
        let memory = gpu.upload(&to_bytes(&values, scalar)).unwrap();
        let matrix = Matrix { batch: Batch::Stride(stride as isize), ..Matrix::new(memory.address(), scalar, layout) };
        Self { values, memory, matrix, stride }
    }

    fn get(&self, member: usize, row: usize, column: usize) -> c64 {
        match self.matrix.layout.source(row, column) {
            Source::Absent => c64::ZERO,
            Source::One => c64::ONE,
            Source::Memory { offset, conjugate, real } => {
                let value = self.values[member * self.stride + offset as usize];
                c64::new(
                    value.re,
                    if real {
                        0.0
                    } else if conjugate {
                        -value.im
                    } else {
                        value.im
                    },
                )
            }
        }
    }
}

/// A job with its operands, and what C must become.
struct Case {
    job: Matmul,
    operands: [Batched; 3],
    expected: Vec<c64>,
}

impl Case {
    /// A seeded choice of orientations, alignment, structure and β, at about `side` in each direction.
    fn new(gpu: &Gpu, types: Types, side: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let aligned = !seed.is_multiple_of(3);
        let mut sides =
            [(); 3].map(|()| random.usize(side..side * 3 / 2).next_multiple_of(if aligned { 8 } else { 1 }));
        let structured = match types.structure {
            Structure::None => None,
            Structure::Input => Some(random.usize(0..2)),
            Structure::Output => Some(2),
        };
        let axes = [[0, 2], [2, 1], [0, 1]];
        if let Some(operand) = structured {
            sides[axes[operand][1]] = sides[axes[operand][0]];
        }
        let operands = [0, 1, 2].map(|operand| {
            let ([rows, columns], gap) = (axes[operand].map(|axis| sides[axis]), if aligned { 8 } else { 3 });
            let (input, scalar) = (operand < 2, if operand < 2 { types.input } else { types.output });
            let mut layout = match input && seed >> operand & 1 == 1 {
                true => Layout::strided(rows, columns, 1, (rows + gap) as isize),
                false => Layout::strided(rows, columns, (columns + gap) as isize, 1),
            };
            layout.conjugate = input && scalar.is_complex() && random.bool();
            if structured == Some(operand) {
                *(if random.bool() { &mut layout.lowest } else { &mut layout.highest }) = 0;
                layout.fill = [Fill::Zero, Fill::Mirror, Fill::ConjugateMirror]
                    [random.usize(..2 + usize::from(scalar.is_complex()))];
                layout.unit = input && layout.fill == Fill::Zero && random.bool();
            }
            Batched::new(gpu, scalar, layout, &mut random)
        });
        let alpha = c64::new(2.0, if types.input.is_complex() { -1.0 } else { 0.0 });
        let beta = c64::from(if random.bool() { -3.0 } else { 0.0 });
        let [a, b, c] = &operands;
        let mut expected = c.values.clone();
        for member in 0..COUNT {
            let left: Vec<_> = iproduct!(0..sides[0], 0..sides[2]).map(|(row, k)| a.get(member, row, k)).collect();
            let right: Vec<_> =
                iproduct!(0..sides[1], 0..sides[2]).map(|(column, k)| b.get(member, k, column)).collect();
            for (column, right) in right.chunks(sides[2]).enumerate() {
                for row in c.matrix.layout.stored_rows(column) {
                    let sum: c64 = left[row * sides[2]..].iter().zip(right).map(|(a, b)| a * b).sum();
                    let value = alpha * sum + beta * c.get(member, row, column);
                    let real = row == column && c.matrix.layout.fill == Fill::ConjugateMirror;
                    expected[member * c.stride + c.matrix.layout.offset(row, column) as usize] =
                        if real { value.re.into() } else { value };
                }
            }
        }
        let (alpha, beta, precision) = (Factor::Host(alpha), Factor::Host(beta), Precision::Full);
        let job =
            Matmul { alpha, a: a.matrix, b: b.matrix, beta, c: c.matrix, symmetrize: false, count: COUNT, precision };
        Self { job, expected: from_bytes(&to_bytes(&expected, types.output), types.output), operands }
    }

    /// Checks a plan in one panel, and in the least budget from `least` up that it can work in.
    fn check_with_budgets(&self, gpu: &Gpu, job: &Matmul, plan: &(impl Method + std::fmt::Debug), least: u64) {
        for least in [1 << 40, least] {
            // SAFETY: the case owns the job's memory.
            let run = |shift| unsafe { plan.run(gpu, job, least << shift) }.unwrap();
            self.check(gpu, plan, || assert!((0..6).any(run)));
        }
    }

    /// Runs `multiply` on a fresh C, and compares all of C's memory.
    fn check(&self, gpu: &Gpu, what: impl std::fmt::Debug, multiply: impl FnOnce()) {
        let (c, scalar) = (&self.operands[2], self.job.c.scalar);
        // SAFETY: the bytes are as many as the memory was made from.
        unsafe { gpu.write(c.memory.address(), &to_bytes(&c.values, scalar)).unwrap() };
        multiply();
        let actual = from_bytes(&gpu.download(&c.memory).unwrap(), scalar);
        let wrong = |&(_, (actual, expected)): &(usize, (&c64, &c64))| {
            actual != expected && !(actual.is_nan() && expected.is_nan())
        };
        let mistakes: Vec<_> = actual.iter().zip(&self.expected).enumerate().filter(wrong).collect();
        let first = &mistakes[..mistakes.len().min(4)];
        assert!(
            mistakes.is_empty(),
            "{} are wrong, first (at, (actual, expected)) {first:?}\n{what:?}\n{:?}",
            mistakes.len(),
            self.job
        );
    }
}

/// Runs `test` with a seed for each combination of types and structure, on all cores.
fn for_all_types(test: impl Fn(&Gpu, Types, u64) + Sync) {
    in_parallel(all_types().zip(0..), |(types, seed)| test(&gpu().new_stream().unwrap(), types, seed));
}

#[test]
fn every_portable_variant_is_exact_in_panels_and_slices() {
    for_all_types(|gpu, types, seed| {
        let software = gpu.properties().software;
        let case = Case::new(gpu, types, if software { 40 } else { 150 }, seed);
        let plans: Vec<_> = portable::Plan::candidates(gpu, &case.job, &Panel::whole(&case.job)).collect();
        // A software driver compiles slowly, so there each combination takes one variant in turn.
        let sampled = software && !is_full_run();
        for plan in plans.iter().cycle().skip(seed as usize).take(if sampled { 1 } else { plans.len() }) {
            case.check_with_budgets(gpu, &case.job, plan, if software { 24 << 10 } else { 256 << 10 });
        }
    });
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn every_hopper_variant_is_exact_in_panels_and_slices() {
    assert_eq!(gpu().target().architecture, Architecture::Sm(90));
    for_all_types(|gpu, types, seed| {
        let precisions = &[Precision::Full, Precision::Fast, Precision::Tf32]
            [..if types.input.part() == ScalarType::F32 { 3 } else { 1 }];
        for (&precision, seed) in precisions.iter().cycle().zip(4 * seed..4 * seed + 4) {
            let case = Case::new(gpu, types, 400, seed);
            let job = Matmul { precision, ..case.job };
            // With few multiprocessors, each block takes several units.
            for multiprocessors in [crate::threads::multiprocessors(gpu), 10] {
                for plan in hopper::Plan::candidates(&job, multiprocessors) {
                    case.check_with_budgets(gpu, &job, &plan, 1 << 20);
                }
            }
        }
    });
}

#[test]
fn the_workspace_stays_under_a_gibibyte_and_the_panels_cover_the_job() {
    let shapes = [[32768; 3], [100_000, 3000, 70_000], [3000, 3000, 4_000_000], [1_000_000, 5000, 300]];
    for ([m, n, k], scalar) in iproduct!(shapes, [ScalarType::F32, ScalarType::C32, ScalarType::C64]) {
        let [a, b, c] = [(m, k), (k, n), (m, n)]
            .map(|(rows, columns)| Matrix::new(0, scalar, Layout::strided(rows, columns, columns as isize, 1)));
        let job = Matmul {
            alpha: Factor::ONE,
            a,
            b,
            beta: Factor::ZERO,
            c,
            symmetrize: false,
            count: 1,
            precision: Precision::Full,
        };
        for plan in hopper::Plan::candidates(&job, 132) {
            let panels = super::panels::cut(&plan, &job, super::PLANES_BUDGET).unwrap();
            assert!(panels.iter().all(|panel| plan.workspace_bytes(&job, panel) <= 1 << 30), "{plan:?}");
            let volume = |panel: &Panel| panel.rows.len() * panel.columns.len() * panel.depth.len();
            assert_eq!(panels.iter().map(volume).sum::<usize>(), m * n * k);
        }
    }
}

/// A tile's loads from shared memory queue behind other warps' loads of C, which is when releasing a stage too early shows.
#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn a_busy_f64_product_gives_the_same_bits_every_time() {
    in_parallel(0..8, |seed| {
        let (gpu, side) = (gpu().new_stream().unwrap(), 1500);
        let mut random = fastrand::Rng::with_seed(seed);
        let scalar = [ScalarType::F64, ScalarType::C64][seed as usize % 2];
        let operands =
            [(); 3].map(|()| Batched::new(&gpu, scalar, Layout::strided(side, side, side as isize, 1), &mut random));
        let [a, b, c] = operands.each_ref().map(|operand| operand.matrix);
        let job = |alpha| Matmul {
            alpha,
            a,
            b,
            beta: Factor::ONE,
            c,
            symmetrize: false,
            count: COUNT,
            precision: Precision::Full,
        };
        let plan = hopper::Plan::candidates(&job(Factor::ONE), crate::threads::multiprocessors(&gpu)).next().unwrap();
        let before = gpu.download::<u64>(&operands[2].memory).unwrap();
        for alpha in [Factor::ONE, Factor::MINUS_ONE].repeat(20) {
            // SAFETY: `operands` owns the job's memory.
            assert!(unsafe { plan.run(&gpu, &job(alpha), 1 << 30) }.unwrap());
        }
        let after = gpu.download::<u64>(&operands[2].memory).unwrap();
        assert_eq!(before.iter().zip(after).filter(|(before, after)| *before != after).count(), 0);
    });
}
