//! Runs every variant of the kernels, which the cost model alone would never let the conformance tester reach.
//! Inputs are small integers, so every result is exact.

use super::direct::{dots, shallow, thin};
use super::list::all_types;
use super::panels::{Method, Methods, Panel, boxed};
use super::product::{Structure, Types};
use super::turned::Turned;
use super::{choice, copied, hopper, lines, portable, small};
use crate::testing::{in_parallel, is_full_run};
use anyblas_core::primitives::{Activation, Epilogue, Matmul, Patches};
use anyblas_core::{
    Batch, Factor, Field, Fill, Layout, Matrix, Precision, Scalar, ScalarType, Source, Storable, Window, c64, e4m3,
    e5m2, with_scalar,
};
use anyblas_kernel::{Architecture, Gpu, Memory};
use itertools::iproduct;

const COUNT: usize = 2;

fn gpu() -> Gpu {
    let named = anyblas_core::settings::from_environment("ANYBLAS_DEVICE", str::parse).unwrap();
    Gpu::open(named.unwrap_or("vulkan".parse().unwrap())).unwrap()
}

/// Integers have no NaN, and take a value that no test expects in its place.
fn to_bytes(values: &[c64], scalar: ScalarType) -> Vec<u8> {
    fn cast<T: bytemuck::Pod>(values: &[c64], convert: impl Fn(c64) -> T) -> Vec<u8> {
        bytemuck::cast_slice(&values.iter().map(|value| convert(*value)).collect::<Vec<_>>()).to_vec()
    }
    let integer = |value: c64| if value.is_nan() { -99 } else { value.re as i32 };
    match scalar {
        ScalarType::E4M3 => cast(values, |value| e4m3::from_f64(value.re)),
        ScalarType::E5M2 => cast(values, |value| e5m2::from_f64(value.re)),
        ScalarType::I8 => cast(values, |value| integer(value) as i8),
        ScalarType::I32 => cast(values, integer),
        _ => with_scalar!(scalar, T => cast(values, |value| T::narrow(Field::from_c64(value)))),
    }
}

fn from_bytes(bytes: &[u8], scalar: ScalarType) -> Vec<c64> {
    fn values<T: Storable>(bytes: &[u8]) -> Vec<c64> {
        bytemuck::pod_collect_to_vec::<u8, T>(bytes).into_iter().map(T::value).collect()
    }
    if scalar == ScalarType::I32 { values::<i32>(bytes) } else { with_scalar!(scalar, T => values::<T>(bytes)) }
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
        // The second member is as misaligned as the lines are.
        let skew = layout.row_stride.max(layout.column_stride) as usize % 8;
        let stride = (layout.offset(layout.rows - 1, layout.columns - 1) as usize + 9).next_multiple_of(16) + skew;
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

/// The operands of an epilogue: the addend, the bias, and the scales of the rows and of the columns.
struct Fused([Batched; 4]);

impl Fused {
    fn new(gpu: &Gpu, c: &Matrix, random: &mut fastrand::Rng) -> Self {
        let Layout { rows, columns, .. } = c.layout;
        let by_rows = isize::from(random.bool());
        let (bias, scales) =
            (Layout::strided(rows, columns, by_rows, 1 - by_rows), |len| Layout::strided(len, 1, 2, 0));
        let real = c.scalar.sum().part();
        let operands = [(c.scalar, c.layout), (c.scalar, bias), (real, scales(rows)), (real, scales(columns))];
        Self(operands.map(|(scalar, layout)| Batched::new(gpu, scalar, layout, random)))
    }

    fn epilogue(&self) -> Epilogue {
        let [addend, bias, rows, columns] = self.0.each_ref().map(|operand| operand.matrix);
        let activation = if addend.scalar.is_complex() { Activation::Identity } else { Activation::Relu };
        Epilogue { addend, bias: Some(bias), scales: [rows, columns].map(|scales| Some(scales.column(0))), activation }
    }

    fn apply(&self, product: c64, beta: c64, [member, row, column]: [usize; 3]) -> c64 {
        let [addend, bias, rows, columns] = &self.0;
        let value = product * rows.get(0, row, 0) * columns.get(0, column, 0)
            + beta * addend.get(member, row, column)
            + bias.get(member, row, column);
        if addend.matrix.scalar.is_complex() { value } else { value.re.max(0.0).into() }
    }
}

/// The channel and the pixel of an element of the patches, unless it is padding.
fn pixel_of(window: &Window, tap: usize, position: usize) -> Option<(usize, usize)> {
    let ([height, width], across) = (window.kernel, window.output()[1]);
    let along = |axis: usize, tap: usize, position: usize| {
        let tap = if window.flipped { window.kernel[axis] - 1 - tap } else { tap };
        let padded = tap * window.dilation[axis] + position * window.stride[axis];
        padded.checked_sub(window.padding[axis]).filter(|&index| index < window.image[axis])
    };
    let (line, column) =
        (along(0, tap / width % height, position / across)?, along(1, tap % width, position % across)?);
    Some((tap / (height * width), line * window.image[1] + column))
}

/// A job with its operands, and what C must become.
struct Case {
    job: Matmul,
    operands: [Batched; 3],
    _fusion: Option<Fused>,
    expected: Vec<c64>,
}

impl Case {
    /// A seeded choice of orientations, alignment, structure and β, at about `side` in each direction.
    fn new(gpu: &Gpu, types: Types, side: usize, seed: u64) -> Self {
        Self::symmetrized_if(false, gpu, types, side, seed)
    }

    fn symmetrized_if(symmetrize: bool, gpu: &Gpu, types: Types, side: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let aligned = !seed.is_multiple_of(3);
        let mut sides =
            [(); 3].map(|()| random.usize(side..side * 3 / 2).next_multiple_of(if aligned { 16 } else { 1 }));
        let structured = match types.structure {
            Structure::Input => Some(random.usize(0..2)),
            Structure::Output => Some(2),
            _ => None,
        };
        let patches = if let Structure::Patches(side) = types.structure { Some(side) } else { None };
        let window = Window {
            padding: [2, 1],
            stride: [1, 2],
            dilation: [2, 1],
            flipped: random.bool(),
            ..Window::new(sides[2] / 6 + 1, [sides[0] / 5 + 1, 9], [3, 2])
        };
        if let Some(side) = patches {
            (sides[side], sides[2]) = (window.positions(), window.taps());
        }
        let axes = [[0, 2], [2, 1], [0, 1]];
        if let Some(operand) = structured {
            sides[axes[operand][1]] = sides[axes[operand][0]];
        }
        let operands = [0, 1, 2].map(|operand| {
            let sides =
                if patches == Some(operand) { [window.pixels(), window.pixels(), window.channels] } else { sides };
            let ([rows, columns], gap) =
                (axes[operand].map(|axis| sides[axis]), if aligned { 16 } else { 3 * (seed as usize % 2) });
            let (input, scalar) = (operand < 2, [types.input, types.right, types.output][operand]);
            let mut layout = match input && seed >> operand & 1 == 1 {
                true => Layout::strided(rows, columns, 1, (rows + gap) as isize),
                false => Layout::strided(rows, columns, (columns + gap) as isize, 1),
            };
            layout.conjugate = input && scalar.is_complex() && random.bool();
            if structured == Some(operand) {
                *(if random.bool() { &mut layout.lowest } else { &mut layout.highest }) = 0;
                layout.fill = [Fill::Zero, Fill::Mirror, Fill::ConjugateMirror]
                    [random.usize(usize::from(symmetrize)..2 + usize::from(scalar.is_complex()))];
                layout.unit = input && layout.fill == Fill::Zero && random.bool();
            }
            Batched::new(gpu, scalar, layout, &mut random)
        });
        let alpha = c64::new(2.0, if types.input.is_complex() && seed % 4 != 2 { -1.0 } else { 0.0 });
        let beta = c64::from(if random.bool() { -3.0 } else { 0.0 });
        let [a, b, c] = &operands;
        let has_epilogue = types.structure == Structure::Fused && !types.input.is_integer();
        let fusion = has_epilogue.then(|| Fused::new(gpu, &c.matrix, &mut random));
        let input = |side: usize, member: usize, row: usize, k: usize| {
            let place = if patches == Some(side) { pixel_of(&window, k, row) } else { Some((k, row)) };
            place.map_or(c64::ZERO, |(k, row)| if side == 0 { a.get(member, row, k) } else { b.get(member, k, row) })
        };
        let mut expected = c.values.clone();
        for member in 0..COUNT {
            let left: Vec<_> = iproduct!(0..sides[0], 0..sides[2]).map(|(row, k)| input(0, member, row, k)).collect();
            let right: Vec<_> =
                iproduct!(0..sides[1], 0..sides[2]).map(|(column, k)| input(1, member, column, k)).collect();
            let product = |row: usize, column: usize| {
                let terms = left[row * sides[2]..].iter().zip(&right[column * sides[2]..][..sides[2]]);
                alpha * terms.map(|(a, b)| a * b).sum::<c64>()
            };
            let hermitian = c.matrix.layout.fill == Fill::ConjugateMirror;
            for column in 0..sides[1] {
                for row in c.matrix.layout.stored_rows(column) {
                    let mirror = if symmetrize { product(column, row) } else { c64::ZERO };
                    let sum = product(row, column) + if hermitian { mirror.conj() } else { mirror };
                    let value = match &fusion {
                        Some(fusion) => fusion.apply(sum, beta, [member, row, column]),
                        None => sum + beta * c.get(member, row, column),
                    };
                    let real = row == column && hermitian;
                    expected[member * c.stride + c.matrix.layout.offset(row, column) as usize] =
                        if real { value.re.into() } else { value };
                }
            }
        }
        let mut inputs = [a.matrix, b.matrix.transpose()];
        if let Some(side) = patches {
            let Layout { row_stride, column_stride, conjugate, .. } = inputs[side].layout;
            inputs[side].layout =
                Layout { conjugate, ..Layout::strided(sides[side], sides[2], row_stride, column_stride) };
        }
        let job = Matmul {
            count: COUNT,
            symmetrize,
            epilogue: fusion.as_ref().map(Fused::epilogue),
            patches: patches.map(|side| Patches { window, in_a: side == 0 }),
            ..Matmul::new(Factor::Host(alpha), inputs[0], inputs[1].transpose(), Factor::Host(beta), c.matrix)
        };
        Self { job, expected: from_bytes(&to_bytes(&expected, types.output), types.output), operands, _fusion: fusion }
    }

    /// Checks a plan in one panel, and in the least budget from `least` up that it can work in.
    fn check_with_budgets(&self, gpu: &Gpu, job: &Matmul, plan: &dyn Method, least: u64) {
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

/// A software driver compiles slowly, so there each combination takes one variant in turn.
fn sample<'a, P>(gpu: &Gpu, plans: &'a [P], seed: u64) -> &'a [P] {
    assert!(!plans.is_empty());
    if gpu.properties().software && !is_full_run() { &plans[seed as usize % plans.len()..][..1] } else { plans }
}

#[test]
fn every_portable_variant_is_exact_in_panels_and_slices() {
    for_all_types(|gpu, types, seed| {
        let software = gpu.properties().software;
        let case = Case::new(gpu, types, if software { 40 } else { 150 }, seed);
        let plans: Vec<_> = portable::Plan::candidates(gpu, &case.job, &Panel::whole(&case.job)).collect();
        for plan in sample(gpu, &plans, seed) {
            case.check_with_budgets(gpu, &case.job, plan, if software { 24 << 10 } else { 256 << 10 });
        }
    });
}

#[test]
fn every_small_variant_is_exact() {
    for_all_types(|gpu, types, seed| {
        if small::Small::takes(types) {
            let case = Case::new(gpu, types, 7, seed);
            let plans = small::Small::PATCHES.map(|patch| small::Plan::new(gpu, &case.job, patch).unwrap());
            for plan in sample(gpu, &plans, seed) {
                case.check_with_budgets(gpu, &case.job, plan, 0);
            }
        }
    });
}

#[test]
fn every_direct_variant_is_exact() {
    for_all_types(|gpu, types, seed| {
        let has_thin = thin::Thin::variants(gpu.target(), types, true).next().is_some();
        if !has_thin && shallow::Shallow::variants(types).next().is_none() {
            return;
        }
        let case = Case::new(gpu, types, if has_thin && seed % 2 == 1 { 70 } else { 20 }, seed);
        let mut plans: Methods = shallow::Plan::candidates(gpu, &case.job).map(boxed).collect();
        plans.extend(thin::Plan::candidates(gpu, &case.job).map(boxed));
        plans.extend(thin::Plan::candidates(gpu, &case.job.transpose()).map(Turned).map(boxed));
        for plan in sample(gpu, &plans, seed) {
            case.check_with_budgets(gpu, &case.job, &**plan, 0);
        }
    });
}

#[test]
fn a_product_on_an_unfolded_input_is_exact() {
    let device = crate::Accelerator::open(gpu().properties().name).unwrap();
    let plans = iproduct!([ScalarType::F16, ScalarType::C32], 0..8).filter_map(|(scalar, seed)| {
        let types = Types { input: scalar, right: scalar, output: scalar, structure: Structure::Input };
        let case = Case::new(&device.gpu, types, 30, seed);
        let plan = copied::Plan::new(&case.job, |general| choice::methods(&device, general).into_iter().next())?;
        case.check_with_budgets(&device.gpu, &case.job, &plan, 1 << 20);
        Some(plan)
    });
    assert!((4..16).contains(&plans.count()), "mirrored inputs are unfolded, and triangles are not");
}

#[test]
fn a_product_on_joined_inputs_is_exact() {
    let device = crate::Accelerator::open(gpu().properties().name).unwrap();
    let plans = iproduct!([ScalarType::F16, ScalarType::C32], 0..8).filter_map(|(scalar, seed)| {
        let types = Types { input: scalar, right: scalar, output: scalar, structure: Structure::Output };
        let case = Case::symmetrized_if(true, &device.gpu, types, 30, seed);
        let plan = copied::Plan::new(&case.job, |general| choice::methods(&device, general).into_iter().next())?;
        case.check_with_budgets(&device.gpu, &case.job, &plan, 1 << 20);
        Some(plan)
    });
    assert!((9..16).contains(&plans.count()), "only a Hermitian job with a complex α is not joined");
}

#[test]
fn dot_products_are_exact_with_any_number_of_lanes() {
    for_all_types(|gpu, types, seed| {
        for kernel in dots::Dots::variants(types) {
            let case = Case::symmetrized_if(kernel.symmetrize, gpu, types, 21, seed);
            let plans = dots::Plan::candidates(gpu, &case.job);
            assert_eq!(plans.len(), 6);
            plans.iter().for_each(|plan| case.check_with_budgets(gpu, &case.job, &**plan, 0));
        }
    });
}

/// Checks each of the plans for B = AB with a triangular A, and for its transpose. B has an infinity, which must reach
/// only the rows that have its term.
fn check_in_place(gpu: &Gpu, scalar: ScalarType, side: usize, plans: impl Fn(&Matmul) -> Methods) {
    let random = &mut fastrand::Rng::with_seed(0);
    for transposed in [false, true] {
        let a = Batched::new(gpu, scalar, Layout { highest: 0, ..Layout::strided(side, side, 1, 81) }, random);
        let mut b = Batched::new(gpu, scalar, Layout::strided(side, 37, 1, 81), random);
        b.values[side / 2 + 81] = f64::INFINITY.into();
        let job = Matmul::new(Factor::ONE, a.matrix, b.matrix, Factor::ZERO, b.matrix);
        let job = if transposed { job.transpose() } else { job };
        let plans = plans(&job);
        assert!(plans.len() >= 2);
        for plan in plans {
            // SAFETY: `a` and `b` own the job's memory, and the bytes are as many as that of `b` was made from.
            unsafe {
                gpu.write(b.memory.address(), &to_bytes(&b.values, scalar)).unwrap();
                assert!(plan.run(gpu, &job, 0).unwrap());
            }
            let actual = from_bytes(&gpu.download(&b.memory).unwrap(), scalar);
            for (row, column) in iproduct!(0..side, 0..37) {
                let expected: f64 = (0..=row).map(|k| a.get(0, row, k).re * b.get(0, k, column).re).sum();
                let actual = actual[row + 81 * column].re;
                assert!(actual == expected || actual.is_nan() && expected.is_nan(), "{actual} {expected} {plan:?}");
            }
        }
    }
}

#[test]
fn dot_products_in_place_read_only_old_values() {
    let gpu = &gpu();
    for side in [5, 24, 70] {
        check_in_place(gpu, ScalarType::F32, side, |job| dots::Plan::candidates(gpu, job));
    }
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn products_on_lines_in_place_read_only_old_values() {
    in_parallel(iproduct!([ScalarType::F16, ScalarType::F32, ScalarType::F64], [5, 24, 47]), |(scalar, side)| {
        check_in_place(&gpu().new_stream().unwrap(), scalar, side, |job| {
            let sliced = |plan: lines::Plan| [1, 3].map(|slices| plan.sliced(slices));
            lines::Plan::candidates(job, 132).flat_map(sliced).map(boxed).collect()
        })
    });
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn every_hopper_variant_is_exact_in_panels_and_slices() {
    assert_eq!(gpu().target().architecture, Architecture::Sm(90));
    for_all_types(|gpu, types, seed| {
        let precisions = &[Precision::Full, Precision::Fast, Precision::Tf32]
            [..if types.input.part() == ScalarType::F32 { 3 } else { 1 }];
        for ((&precision, seed), side) in precisions.iter().cycle().zip(5 * seed..).zip([400, 400, 400, 400, 32]) {
            let case = Case::new(gpu, types, side, seed);
            let job = Matmul { precision, ..case.job };
            // With few multiprocessors, each block takes several units.
            for multiprocessors in [crate::threads::multiprocessors(gpu), side as u32 / 32] {
                for plan in hopper::Plan::candidates(&job, multiprocessors) {
                    case.check_with_budgets(gpu, &job, &plan, 1 << 20);
                }
            }
            let turned = hopper::Plan::candidates(&job.transpose(), 132).last().map(Turned);
            turned.into_iter().for_each(|plan| case.check_with_budgets(gpu, &job, &plan, 1 << 20));
        }
    });
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn every_variant_on_lines_is_exact() {
    for_all_types(|gpu, types, seed| {
        for (seed, side) in (3 * seed..).zip([20, 150, 150, 70]) {
            let symmetrize = types.structure == Structure::Output && matches!(seed % 4, 1 | 2);
            let case = Case::symmetrized_if(symmetrize, gpu, types, side, seed);
            let plans: Vec<_> = lines::Plan::candidates(&case.job, crate::threads::multiprocessors(gpu)).collect();
            assert_eq!(plans.is_empty(), lines::Lines::variants(types, [true; 2]).next().is_none());
            for plan in plans {
                for slices in if symmetrize || types.structure == Structure::Input {
                    [1, 3, 4]
                } else {
                    [1, 2 + seed as u32 % 7, 11]
                } {
                    case.check_with_budgets(gpu, &case.job, &plan.sliced(slices), 0);
                }
            }
        }
    });
}

#[test]
fn a_job_has_the_methods_of_its_likeness() {
    let device = crate::Accelerator::open(gpu().properties().name).unwrap();
    let methods = |job: &Matmul| {
        format!("{:?} {:?}", choice::methods(&device, job), hopper::Plan::candidates(job, 132).collect::<Vec<_>>())
    };
    for (types, seed) in all_types().zip(0..) {
        let job = Case::new(&device.gpu, types, 16, seed).job;
        let listed = |matrix: Matrix, table| Matrix { address: 0, batch: Batch::Table(table), ..matrix };
        let (square, side) = (job.a.transpose(), job.a.layout.rows);
        let c = Matrix { layout: Layout::strided(side, side, side as isize, 1), ..job.c };
        let tables = Matmul::new(job.alpha, listed(job.a, 64), listed(square, 128), job.beta, c);
        assert_eq!(methods(&tables), methods(&choice::likeness(&tables)));
        let moved = |matrix: Matrix| Matrix { address: matrix.address + matrix.scalar.size() as u64, ..matrix };
        for job in [
            job,
            Matmul { a: moved(job.a), ..job },
            Matmul { b: moved(job.b), ..job },
            Matmul { c: moved(job.c), ..job },
        ] {
            assert_eq!(methods(&job), methods(&choice::likeness(&job)));
        }
    }
}

#[test]
fn the_workspace_stays_under_a_gibibyte_and_the_panels_cover_the_job() {
    let shapes = [[32768; 3], [100_000, 3000, 70_000], [3000, 3000, 4_000_000], [1_000_000, 5000, 300]];
    for ([m, n, k], scalar) in iproduct!(shapes, [ScalarType::F32, ScalarType::C32, ScalarType::C64]) {
        let [a, b, c] = [(m, k), (k, n), (m, n)]
            .map(|(rows, columns)| Matrix::new(0, scalar, Layout::strided(rows, columns, columns as isize, 1)));
        let job = Matmul::new(Factor::ONE, a, b, Factor::ZERO, c);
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
        let job = |alpha| Matmul { count: COUNT, ..Matmul::new(alpha, a, b, Factor::ONE, c) };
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
