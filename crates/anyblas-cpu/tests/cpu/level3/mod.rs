//! Products and solves, against plain loops.

mod extensions;
mod limits;
mod operand;

use crate::support::cpus;
use anyblas_core::primitives::{Matmul, Primitives, SolveBlock, Strategy};
use anyblas_core::{Batch, Factor, Fill, Layout, Matrix, Precision, Resident, ScalarType, c64};
use anyblas_cpu::Cpu;
use fastrand::Rng;
use operand::Structure::{self, General};
use operand::{NAN, Operand, integer, product};
use std::collections::BTreeSet;

const FIELDS: [ScalarType; 4] = [ScalarType::F32, ScalarType::F64, ScalarType::C32, ScalarType::C64];

fn cases(usual: u64) -> impl Iterator<Item = (Cpu, Rng)> {
    let is_full = anyblas_core::settings::is_on("ANYBLAS_FULL").unwrap();
    let count = usual * if is_full { 20 } else { 1 };
    cpus().flat_map(move |cpu| {
        (0..count).map(move |seed| {
            let mut rng = Rng::with_seed(seed);
            (cpu.with_threads(rng.choice([1, 1, 2, 3, 7, 16]).unwrap().try_into().unwrap()), rng)
        })
    })
}

/// Log-uniform in `1..=most`.
fn side(rng: &mut Rng, most: usize) -> usize {
    (most as f64 + 1.0).powf(rng.f64()) as usize
}

fn job(alpha: c64, a: &Operand, b: &Operand, beta: c64, c: &Operand) -> Matmul {
    let (alpha, beta, precision) = (Factor::Host(alpha), Factor::Host(beta), Precision::Full);
    Matmul { precision, ..Matmul::new(alpha, a.matrix, b.matrix, beta, c.matrix) }
}

fn multiply(cpu: Cpu, job: &Matmul) -> Strategy {
    // SAFETY: every test builds its job from operands that are alive and apart.
    unsafe { cpu.matmul(job) }.unwrap()
}

/// A product of about this shape, with any structure, storage and factors.
fn check_product(
    cpu: Cpu,
    rng: &mut Rng,
    [mut rows, mut columns, mut depth]: [usize; 3],
    is_structured: bool,
) -> Strategy {
    let scalar = rng.choice(ScalarType::COMMON).unwrap();
    let hermitian = if scalar.is_complex() { Fill::ConjugateMirror } else { Fill::Mirror };
    let fill = rng.choice([Fill::Zero, Fill::Zero, Fill::Mirror, hermitian]).unwrap();
    let mut structures = [General; 3];
    if is_structured {
        let which = rng.usize(..3);
        structures[which] = Structure::random(rng, fill, fill == Fill::Zero && which < 2);
        match which {
            0 => depth = rows,
            1 => depth = columns,
            _ => columns = rows,
        }
        // A triangle's side must not make a long, thin product huge.
        if rows * columns * depth > 1 << 26 {
            [rows, columns, depth] = [rows, columns, depth].map(|side| side.min(300));
        }
    }
    let [a, b, c] = structures;
    let (is_hermitian, symmetrize) =
        (c != General && fill == Fill::ConjugateMirror, c != General && fill != Fill::Zero && rng.bool());
    let is_in_place = a != General && fill == Fill::Zero && rng.bool();
    let output = if is_in_place || rng.bool() { scalar } else { scalar.sum() };
    let alpha = if is_in_place { 2.0.into() } else { integer(rng, scalar) };
    let beta = if is_in_place || rng.bool() {
        0.0.into()
    } else {
        integer(rng, if is_hermitian { scalar.part() } else { scalar })
    };

    let a = Operand::random(rng, scalar, rows, depth, a).maybe_conjugated(rng);
    let b = Operand::random(rng, scalar, depth, columns, b).maybe_conjugated(rng);
    let mut c = Operand::random(rng, output, rows, columns, c);
    let old: Vec<_> = (0..rows * columns).map(|index| c.get(index % rows, index / rows)).collect();
    if beta == 0.0.into() && !is_in_place {
        c.fill(|_, _| NAN);
    }
    let b = if is_in_place { &c } else { &b };
    let (job, sums) = (Matmul { symmetrize, ..job(alpha, &a, b, beta, &c) }, product(&a, b));
    let strategy = multiply(cpu, &job);
    let expected = |i: usize, j: usize| {
        let mirror = if symmetrize { alpha * sums(j, i) } else { 0.0.into() };
        let new = alpha * sums(i, j) + if is_hermitian { mirror.conj() } else { mirror } + beta * old[i + j * rows];
        let is_quick_return = alpha == 0.0.into() && beta == 1.0.into();
        if is_hermitian && i == j && !is_quick_return { new.re.into() } else { new }
    };
    c.assert_holds(expected, &(cpu, strategy, job));
    strategy
}

#[test]
fn small_products_match_a_plain_loop() {
    let mut strategies = BTreeSet::new();
    for (cpu, mut rng) in cases(3000) {
        let (shape, is_structured) = ([(); 3].map(|()| side(&mut rng, 70)), rng.bool());
        strategies.insert(check_product(cpu, &mut rng, shape, is_structured));
    }
    assert!(strategies.is_superset(&["scale", "tiny", "small"].into()), "{strategies:?}");
}

#[test]
fn products_with_two_short_sides_match_a_plain_loop() {
    for (cpu, mut rng) in cases(300) {
        let mut shape = [rng.usize(64..1500), side(&mut rng, 12), side(&mut rng, 32)];
        rng.shuffle(&mut shape);
        check_product(cpu, &mut rng, shape, false);
    }
}

#[test]
fn a_few_rows_match_a_plain_loop_when_the_stack_holds_only_part_of_the_long_side() {
    for (cpu, mut rng) in cases(300) {
        let mut shape = [rng.usize(2..=4), rng.usize(2..=8), rng.usize(1200..4000)];
        rng.shuffle(&mut shape[1..]);
        check_product(cpu, &mut rng, shape, false);
    }
}

#[test]
fn long_and_large_products_match_a_plain_loop() {
    let mut strategies = BTreeSet::new();
    for (cpu, mut rng) in cases(200) {
        let mut shape = rng
            .choice([
                [250, 250, 250],
                [1100, 1100, 20],
                [600, 600, 70],
                [30000, 24, 24],
                [4000, 150, 40],
                [500, 500, 8],
            ])
            .unwrap();
        rng.shuffle(&mut shape);
        let (shape, is_structured) =
            (shape.map(|most| rng.usize(if most > 50 { most / 2 } else { 1 }..=most)), rng.bool());
        let shape = if is_structured { shape.map(|side| side.min(1100)) } else { shape };
        strategies.insert(check_product(cpu, &mut rng, shape, is_structured));
    }
    assert!(
        strategies.is_superset(&["blocked", "large", "skinny", "dots", "deep", "halved", "folded"].into()),
        "{strategies:?}"
    );
}

#[test]
fn threads_that_share_the_depth_of_a_tall_product_add_all_their_sums() {
    let strategies: BTreeSet<_> = cases(6)
        .map(|(cpu, mut rng)| {
            let cpu = cpu.with_threads(rng.choice([4, 6, 8]).unwrap().try_into().unwrap());
            let shape = [rng.usize(900..1200), rng.usize(12..30), rng.usize(1500..2000)];
            check_product(cpu, &mut rng, shape, false)
        })
        .collect();
    assert!(strategies.contains("deep"), "{strategies:?}");
}

#[test]
fn a_triangle_overwrites_an_operand_that_is_wider_than_a_panel() {
    for (cpu, mut rng) in cases(4) {
        let structure = Structure::random(&mut rng, Fill::Zero, true);
        let a = Operand::random(&mut rng, ScalarType::C64, 260, 260, structure);
        let b = Operand::random(&mut rng, ScalarType::C64, 260, 4000, General);
        let (job, expected) = (job(1.0.into(), &a, &b, 0.0.into(), &b), product(&a, &b));
        multiply(cpu, &job);
        b.assert_holds(expected, &(cpu, job));
    }
}

#[test]
fn an_infinity_does_not_meet_what_a_triangle_lacks() {
    for (cpu, mut rng) in cases(150) {
        let (rows, columns, scalar) =
            (side(&mut rng, 600), side(&mut rng, 60), rng.choice(&ScalarType::COMMON[..4]).unwrap());
        let structure = Structure::random(&mut rng, Fill::Zero, true);
        let mut a = Operand::random(&mut rng, *scalar, rows, rows, structure);
        let mut b = Operand::random(&mut rng, *scalar, rows, columns, General);
        a.fill(|_, _| 1.0.into());
        let (finite, row, column) = (product(&a, &b), rng.usize(..rows), rng.usize(..columns));
        b.set(row, column, f64::INFINITY.into());
        let job = job(1.0.into(), &a, &b, 0.0.into(), &b);
        multiply(cpu, &job);
        let is_reached = |i, j| j == column && (i == row || structure.stores(i, row));
        b.assert_holds(|i, j| if is_reached(i, j) { f64::INFINITY.into() } else { finite(i, j) }, &(cpu, job));
    }
}

#[test]
fn an_infinite_alpha_meets_no_empty_sum_in_a_symmetric_product() {
    for (cpu, mut rng) in cases(200) {
        let (rows, columns, scalar) = (side(&mut rng, 8), 12 + side(&mut rng, 20), FIELDS[rng.usize(..2)]);
        let structure = Structure::random(&mut rng, Fill::Mirror, false);
        let mut a = Operand::random(&mut rng, scalar, rows, columns, General);
        let mut b = Operand::random(&mut rng, scalar, columns, columns, structure);
        let c = Operand::random(&mut rng, scalar, rows, columns, General);
        a.fill(|_, _| 1.0.into());
        b.fill(|_, _| 1.0.into());
        let job = job(f64::INFINITY.into(), &a, &b, 0.0.into(), &c);
        multiply(cpu, &job);
        c.assert_holds(|_, _| f64::INFINITY.into(), &(cpu, job));
    }
}

#[test]
fn a_batch_reads_strides_tables_and_factors_from_memory() {
    for (cpu, mut rng) in cases(100) {
        let [rows, columns, depth, count] = [90, 90, 90, 40].map(|most| side(&mut rng, most));
        let scalar = rng.choice(ScalarType::COMMON).unwrap();
        // One A serves the batch, a table picks blocks of B backwards, and C is one block after another.
        let a = Operand::random(&mut rng, scalar, rows, depth, General);
        let b = Operand::random(&mut rng, scalar, depth, columns * count, General);
        let c = Operand::random(&mut rng, scalar, rows, columns * count, General);
        let alpha = Operand::random(&mut rng, scalar.sum(), 1, 1, General);
        let table: Vec<_> = (0..count).rev().map(|index| b.matrix.at(0, index * columns)).collect();
        let (table, stride) = (Batch::Table(table.as_ptr() as u64), c.matrix.layout.column_stride * columns as isize);
        let job = Matmul {
            alpha: Factor::Device(Resident::new(alpha.matrix.address, scalar.sum())).conj(),
            b: Matrix { address: 0, batch: table, ..b.matrix.block(0..depth, 0..columns) },
            c: Matrix { batch: Batch::Stride(stride), ..c.matrix.block(0..rows, 0..columns) },
            count,
            ..job(NAN, &a, &b, 0.0.into(), &c)
        };
        multiply(cpu, &job);
        let (sums, alpha) = (product(&a, &b), alpha.get(0, 0).conj());
        c.assert_holds(|i, j| alpha * sums(i, (count - 1 - j / columns) * columns + j % columns), &(cpu, job));
    }
}

#[test]
fn an_input_may_repeat_a_line() {
    for (cpu, mut rng) in cases(100) {
        let ([rows, columns, depth], scalar) =
            ([(); 3].map(|()| side(&mut rng, 200)), rng.choice(ScalarType::COMMON).unwrap());
        let [a, b, c] = [(rows, depth), (depth, columns), (rows, columns)]
            .map(|(rows, columns)| Operand::random(&mut rng, scalar, rows, columns, General));
        let [a, b] = [a, b].map(|mut x| {
            let Layout { row_stride, column_stride, .. } = &mut x.matrix.layout;
            *(if rng.bool() { row_stride } else { column_stride }) = 0;
            x
        });
        let job = job(1.0.into(), &a, &b, 0.0.into(), &c);
        multiply(cpu, &job);
        c.assert_holds(product(&a, &b), &(cpu, job));
    }
}

#[test]
fn callers_that_compete_for_the_team_get_the_same_bits() {
    let cpu = Cpu::from_environment().unwrap().with_threads(5.try_into().unwrap());
    let bits = |seed, [rows, columns, depth]: [usize; 3]| {
        let mut rng = Rng::with_seed(seed);
        let [mut a, b, c] = [(rows, depth), (depth, columns), (rows, columns)]
            .map(|(rows, columns)| Operand::random(&mut rng, ScalarType::F32, rows, columns, General));
        a.fill(|_, _| rng.f64().into());
        multiply(cpu, &job(1.0.into(), &a, &b, 1.0.into(), &c));
        c.cells().map(|(i, j)| c.get(i, j)).collect::<Vec<_>>()
    };
    for (seed, shape) in (0..12).zip([[200, 300, 1200], [9, 7, 50000], [2000, 5, 600]].into_iter().cycle()) {
        let alone = bits(seed, shape);
        std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| assert!(bits(seed, shape) == alone))));
    }
}

fn solve(cpu: Cpu, alpha: c64, a: &Operand, b: &Operand) -> SolveBlock {
    let job = SolveBlock { alpha: Factor::Host(alpha), a: a.matrix, b: b.matrix, count: 1 };
    // SAFETY: the operands are alive and apart.
    unsafe { cpu.solve_block(&job) }.unwrap();
    job
}

fn check_solve(cpu: Cpu, rng: &mut Rng, [rows, columns]: [usize; 2]) {
    let scalar = rng.choice(FIELDS).unwrap();
    let structure = Structure::random(rng, Fill::Zero, true);
    let mut a = Operand::random(rng, scalar, rows, rows, structure).maybe_conjugated(rng);
    // Division by these is exact.
    let pivots = [c64::new(2.0, 0.0), c64::new(-0.5, 0.0), c64::new(0.0, 4.0), c64::new(1.0, -1.0)];
    for i in (0..rows).filter(|&i| structure.stores(i, i)) {
        a.set(i, i, pivots[rng.usize(..if scalar.is_complex() { 4 } else { 2 })]);
    }
    let [x, mut b] = [(); 2].map(|()| Operand::random(rng, scalar, rows, columns, General));
    b.fill(product(&a, &x));
    let alpha = integer(rng, scalar) + 4.0;
    let job = solve(cpu, alpha, &a, &b);
    b.assert_holds(|i, j| alpha * x.get(i, j), &(cpu, job));
}

#[test]
fn a_solve_undoes_a_product() {
    for (cpu, mut rng) in cases(600) {
        let shape = [side(&mut rng, 260), side(&mut rng, 500)];
        check_solve(cpu, &mut rng, shape);
    }
}

#[test]
fn a_block_may_be_as_large_as_many_threads_make_it() {
    for (cpu, mut rng) in cases(6) {
        let shape = [rng.usize(400..900), rng.usize(100..500)];
        check_solve(cpu.with_threads(rng.usize(4..12).try_into().unwrap()), &mut rng, shape);
    }
}

#[test]
fn a_diagonal_at_either_end_of_the_range_divides_itself() {
    for (cpu, mut rng) in cases(100) {
        let (rows, columns, scalar) = (side(&mut rng, 100), side(&mut rng, 300), rng.choice(FIELDS).unwrap());
        let extremes = if scalar.part() == ScalarType::F32 { [1e-41, f32::MAX.into()] } else { [1e-310, f64::MAX] };
        let pivot = c64::new(1.0, rng.choice([0.0, 1.0]).unwrap()) * rng.choice(extremes).unwrap();
        let structure = Structure::random(&mut rng, Fill::Zero, false);
        let mut a = Operand::random(&mut rng, scalar, rows, rows, structure);
        let mut b = Operand::random(&mut rng, scalar, rows, columns, General);
        a.fill(|i, j| if i == j { pivot } else { 0.0.into() });
        b.fill(|_, _| pivot);
        let job = solve(cpu, 1.0.into(), &a, &b);
        b.assert_holds(|_, _| 1.0.into(), &(cpu, job));
    }
}

#[test]
fn what_an_earlier_call_left_in_the_workspace_changes_no_bit() {
    const SIDE: usize = 200;
    let matrix = |values: &mut [c64], layout| Matrix::new(values.as_mut_ptr() as u64, ScalarType::C64, layout);
    let by_rows = |rows, columns| Layout::strided(rows, columns, SIDE as isize, 1);
    let by_columns = |rows, columns| Layout::strided(rows, columns, 1, SIDE as isize);
    let mut rng = Rng::with_seed(0);
    let random: Vec<_> = (0..SIDE * SIDE).map(|_| c64::new(rng.f64(), rng.f64())).collect();
    for (cpu, side) in cpus().flat_map(|cpu| (96..108).map(move |side| (cpu.with_threads(1.try_into().unwrap()), side)))
    {
        let after = |stale: c64| {
            let (mut left, mut a, mut b) = (vec![stale; SIDE * SIDE], random.clone(), random.clone());
            let mut c = left.clone();
            let (left, c) = (matrix(&mut left, by_rows(SIDE, SIDE)), matrix(&mut c, by_columns(SIDE, SIDE)));
            multiply(cpu, &Matmul::new(Factor::ONE, left, left, Factor::ZERO, c));
            let triangle = matrix(&mut a, Layout { highest: 0, ..by_rows(side, side) });
            let overwritten = matrix(&mut b, by_columns(side, 60));
            multiply(cpu, &Matmul::new(Factor::ONE, triangle, overwritten, Factor::ZERO, overwritten));
            b
        };
        assert!(after(c64::ONE) == after(NAN), "{cpu:?} at {side}");
    }
}
