//! Runs every variant of the kernels, which the cost model alone would never let the conformance tester reach.

mod case;

use super::direct::{dots, shallow, thin};
use super::list::all_types;
use super::panels::{Method, Methods, Panel, boxed};
use super::product::{Structure, Types};
use super::turned::Turned;
use super::{choice, copied, hopper, lines, members, portable, small};
use crate::testing::{in_parallel, is_full_run};
use anyblas_core::primitives::{Epilogue, Matmul};
use anyblas_core::{Batch, Factor, Layout, Matrix, Precision, ScalarType, c64};
use anyblas_kernel::{Architecture, Gpu};
use case::{Batched, COUNT, Case, from_bytes, to_bytes};
use itertools::iproduct;
use std::collections::HashSet;

fn gpu() -> Gpu {
    let named = anyblas_core::settings::from_environment("ANYBLAS_DEVICE", str::parse).unwrap();
    Gpu::open(named.unwrap_or("vulkan".parse().unwrap())).unwrap()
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
fn whole_shallow_tiles_add_a_bias_either_way_round() {
    in_parallel([ScalarType::F16, ScalarType::C32].into_iter(), |scalar| {
        let gpu = &gpu().new_stream().unwrap();
        let types = Types { input: scalar, right: scalar, output: scalar, structure: Structure::Fused };
        for row_stride in [0, 1] {
            let suits = |Case { job, .. }: &Case| {
                let Epilogue { bias, scales, .. } = job.epilogue.unwrap();
                job.beta == Factor::ZERO
                    && scales.iter().all(Option::is_none)
                    && bias.unwrap().layout.row_stride == row_stride
            };
            let case = (0..).map(|seed| Case::new(gpu, types, 130, seed)).find(suits).unwrap();
            // Only a shallow job has plans, but they can take any depth.
            let (rows, columns, _) = case.job.shape();
            let job = Matmul { a: case.job.a.block(0..rows, 0..8), b: case.job.b.block(0..8, 0..columns), ..case.job };
            let plans: Vec<_> = shallow::Plan::candidates(gpu, &job).collect();
            assert!(!plans.is_empty());
            plans.iter().for_each(|plan| case.check_with_budgets(gpu, &case.job, plan, 0));
        }
    });
}

/// Checks those of 16 jobs that have a plan on a copy, and counts them. A structured output gets a mirror image.
fn check_on_copies(structure: Structure) -> usize {
    let device = crate::Accelerator::open(gpu().properties().name).unwrap();
    let plans = iproduct!([ScalarType::F16, ScalarType::C32], 0..8).filter_map(|(scalar, seed)| {
        let types = Types { input: scalar, right: scalar, output: scalar, structure };
        let case = Case::symmetrized_if(structure == Structure::Output, &device.gpu, types, 30, seed);
        let plan = copied::Plan::new(&case.job, |general| choice::methods(&device, general).into_iter().next())?;
        case.check_with_budgets(&device.gpu, &case.job, &plan, 1 << 20);
        Some(plan)
    });
    plans.count()
}

#[test]
fn a_product_on_an_unfolded_input_is_exact() {
    assert!(
        (4..16).contains(&check_on_copies(Structure::Input)),
        "mirrored inputs are unfolded, and triangles are not"
    );
}

#[test]
fn a_product_on_joined_inputs_is_exact() {
    assert!(
        (9..16).contains(&check_on_copies(Structure::Output)),
        "only a Hermitian job with a complex α is not joined"
    );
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

/// Checks each of the plans for B = AB with a triangular A, or for its transpose. B has an infinity, which must reach
/// only the rows that have its term.
fn check_in_place(
    gpu: &Gpu,
    scalar: ScalarType,
    (side, transposed): (usize, bool),
    plans: impl Fn(&Matmul) -> Methods,
) {
    let random = &mut fastrand::Rng::with_seed(0);
    let a = Batched::new(
        gpu,
        scalar,
        Layout { highest: 0, unit: side % 2 == 1, ..Layout::strided(side, side, 1, 81) },
        random,
    );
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
            let expected: c64 = (0..=row).map(|k| a.get(0, row, k) * b.get(0, k, column)).sum();
            let actual = actual[row + 81 * column];
            assert!(actual == expected || !actual.is_finite() && !expected.is_finite(), "{actual} {plan:?}");
        }
    }
}

#[test]
fn dot_products_in_place_read_only_old_values() {
    let gpu = &gpu();
    for shape in iproduct!([5, 24, 70], [false, true]) {
        check_in_place(gpu, ScalarType::F32, shape, |job| dots::Plan::candidates(gpu, job));
    }
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn products_on_lines_in_place_read_only_old_values() {
    in_parallel(
        iproduct!([ScalarType::F16, ScalarType::F64, ScalarType::C32], iproduct!([5, 24, 31], [false, true])),
        |(scalar, shape)| {
            check_in_place(&gpu().new_stream().unwrap(), scalar, shape, |job| {
                let sliced = |plan: lines::Plan| [1, 3].map(|slices| plan.sliced(slices));
                lines::Plan::candidates(job, 132).flat_map(sliced).map(boxed).collect()
            })
        },
    );
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn every_hopper_variant_is_exact_in_panels_and_slices() {
    assert_eq!(gpu().target().architecture, Architecture::Sm(90));
    for_all_types(|gpu, types, seed| {
        let precisions = &[Precision::Full, Precision::Fast, Precision::Tf32]
            [..if types.input.part() == ScalarType::F32 { 3 } else { 1 }];
        // A seed's remainders by 2 and 3 decide a case's layouts, so they must differ from one type to the next.
        for ((&precision, seed), side) in precisions.iter().cycle().zip(7 * seed..).zip([400, 400, 400, 400, 32, 20]) {
            let case = Case::new(gpu, types, side, seed);
            let job = Matmul { precision, ..case.job };
            // With few multiprocessors, each block takes several units.
            for multiprocessors in [crate::threads::multiprocessors(gpu), side as u32 / 32] {
                for plan in hopper::Plan::candidates(&job, multiprocessors) {
                    case.check_with_budgets(gpu, &job, &plan, 1 << 20);
                }
            }
            // Only c64 turns with any tile.
            let turned: Vec<_> = hopper::Plan::candidates(&job.transpose(), 132).map(Turned).collect();
            for plan in turned.iter().rev().take(if types.input == ScalarType::C64 { usize::MAX } else { 1 }) {
                case.check_with_budgets(gpu, &job, plan, 1 << 20);
            }
        }
    });
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn every_hopper_variant_that_swaps_its_inputs_adds_the_mirror_image() {
    let scalars = [ScalarType::F16, ScalarType::BF16, ScalarType::F64, ScalarType::C64];
    in_parallel(iproduct!(scalars, [20, 270]), |(scalar, side)| {
        let (gpu, mut kinds) = (&gpu().new_stream().unwrap(), HashSet::new());
        let types = Types { input: scalar, right: scalar, output: scalar, structure: Structure::Output };
        for seed in 0..if scalar.is_complex() { 48 } else { 16 } {
            let case = Case::with_gaps(if seed < 8 { 16 } else { 1 }, true, gpu, types, side, seed);
            for plan in [132, 5].into_iter().flat_map(|blocks| hopper::Plan::candidates(&case.job, blocks)) {
                case.check_with_budgets(gpu, &case.job, &plan, 0);
                kinds.insert((plan.kernel.fetch, plan.kernel.transposed));
            }
        }
        assert_eq!(kinds.len(), if scalar == ScalarType::F64 { 4 } else { 2 }, "{scalar}: {kinds:?}");
    });
}

#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn what_the_planes_cannot_carry_is_added_once() {
    let single =
        |types: &Types| types.input.part() == ScalarType::F32 && !matches!(types.structure, Structure::Patches(_));
    let precisions = [Precision::Full, Precision::Fast, Precision::Tf32];
    in_parallel(iproduct!(all_types().filter(single), precisions).zip(0..), |((types, precision), seed)| {
        let gpu = &gpu().new_stream().unwrap();
        for (seed, count) in (3 * seed..).zip([3, 6, 20]) {
            let case = Case::new(gpu, types, 330, seed).with_specks(gpu, count, seed);
            let job = Matmul { precision, ..case.job };
            for plan in hopper::Plan::candidates(&job, 12).filter(|plan| plan.kernel.is_guarded()) {
                case.check_with_budgets(gpu, &job, &plan, 1 << 20);
                case.check_cut_at(gpu, &job, &plan, 192);
            }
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
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn every_variant_on_whole_members_is_exact() {
    for_all_types(|gpu, types, _| {
        for (seed, gap, side) in
            iproduct!(0..12, [0, 3], [3, 25]).filter(|_| members::Members::variants(types).count() > 0)
        {
            let case = Case::with_gaps(gap, false, gpu, types, side, seed);
            let plans: Vec<_> = members::Plan::candidates(&case.job, 1).collect();
            assert!(!plans.is_empty() || types.input == ScalarType::C64 && side > 3, "{:?}", case.job);
            plans.iter().for_each(|plan| case.check_with_budgets(gpu, &case.job, plan, 0));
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

/// A tile's loads from shared memory queue behind other warps' loads of C, which is when releasing a stage too early
/// shows.
#[test]
#[ignore = "needs ANYBLAS_DEVICE to name a Hopper GPU"]
fn a_busy_f64_product_gives_the_same_bits_every_time() {
    in_parallel(0..8, |seed| {
        let (gpu, side) = (gpu().new_stream().unwrap(), 1500 + seed as usize / 4);
        let mut random = fastrand::Rng::with_seed(seed);
        let scalar = [ScalarType::F64, ScalarType::C64][seed as usize % 2];
        let operands =
            [(); 3].map(|()| Batched::new(&gpu, scalar, Layout::strided(side, side, side as isize, 1), &mut random));
        let [a, b, c] = operands.each_ref().map(|operand| operand.matrix);
        let job = |alpha| Matmul { count: COUNT, ..Matmul::new(alpha, a, b, Factor::ONE, c) };
        let plan = hopper::Plan::candidates(&job(Factor::ONE), crate::threads::multiprocessors(&gpu))
            .find(|plan| plan.packs == [false; 2])
            .unwrap();
        assert_eq!(plan.kernel.fetch == hopper::Fetch::Elements, scalar == ScalarType::F64 && side % 2 == 1);
        let before = gpu.download::<u64>(&operands[2].memory).unwrap();
        for alpha in [Factor::ONE, Factor::MINUS_ONE].repeat(20) {
            // SAFETY: `operands` owns the job's memory.
            assert!(unsafe { plan.run(&gpu, &job(alpha), 1 << 30) }.unwrap());
        }
        let after = gpu.download::<u64>(&operands[2].memory).unwrap();
        assert_eq!(before.iter().zip(after).filter(|(before, after)| *before != after).count(), 0);
    });
}
