//! What the conformance tester does not reach: layouts that only Rust can state, jobs of many rounds and threads, and
//! the same bits at every alignment.

use crate::case::{Case, Operand, fraction, integer};
use anyblas_core::primitives::{Destination, Map, Matvec, Primitives, RankUpdate, Reduce, Reduction, SolveVector};
use anyblas_core::{Factor, Field, Fill, Layout, Matrix, Scalar, ScalarType, Vector, c32, c64};
use anyblas_cpu::{Cpu, InstructionSet};
use std::num::NonZeroUsize;

#[test]
fn products_of_integers_are_exact_in_every_layout() {
    for mut case in Case::all(700) {
        let layout = Layout { conjugate: case.flag(), ..case.structured() };
        let (a, x, y) =
            (case.matrix(layout), case.numbers(layout.columns, integer), case.numbers(layout.rows, integer));
        let (input, output, alpha, beta) =
            (case.input(&x), case.vector(&y), case.number(integer), case.number(integer));
        let (factor, product) = (Factor::Host, a.times(&x));
        let job =
            Matvec { alpha: factor(alpha), a: a.matrix, x: input.column(), beta: factor(beta), y: output.column() };
        // SAFETY: the operands are alive, and their shapes agree.
        unsafe { case.cpu.matvec(&job) }.unwrap();
        output.check(&format!("{job:?} on {:?}", case.cpu), |i, _| alpha * product[i] + beta * y[i]);
    }
}

#[test]
fn a_solve_undoes_a_product_in_place() {
    for mut case in Case::all(700) {
        let layout = Layout { conjugate: case.flag(), unit: case.rng.bool(), ..case.layout(true) };
        // With few elements that are not zero, even bf16 holds the product exactly.
        let (reach, diagonal) =
            (layout.highest.abs_diff(layout.lowest), c64::new(3.0, if case.flag() { 3.0 } else { 0.0 }));
        let a = Operand::new(case.scalar, layout, case.rng.usize(..16), |i, j| match case.rng.usize(..=reach) {
            _ if i == j => diagonal,
            0..12 => case.number(integer),
            _ => c64::ZERO,
        });
        let values = case.numbers(layout.rows, integer);
        let (vector, product) = (case.vector(&values), a.times(&values));
        let (a, x) = (a.matrix, vector.column());
        let name = format!("{a:?} and {x:?} on {:?}", case.cpu);
        // SAFETY: the operands are alive, and their shapes agree.
        unsafe { case.cpu.matvec(&Matvec { alpha: Factor::ONE, a, x, beta: Factor::ZERO, y: x }) }.unwrap();
        vector.check(&format!("the product of {name}"), |i, _| product[i]);
        // SAFETY: as above.
        unsafe { case.cpu.solve_vector(&SolveVector { a, x }) }.unwrap();
        vector.check(&format!("the solve of {name}"), |i, _| values[i]);
    }
}

/// The solve of a lower triangle, given by columns, on each instruction set.
fn solutions<T: Scalar, const N: usize>(a: [[T; N]; N], b: [T; N]) -> impl Iterator<Item = [T; N]> {
    let (cpu, scalar) = (Cpu::default(), T::TYPE);
    InstructionSet::available().into_iter().map(move |set| {
        let (mut x, layout) = (b, Layout { highest: 0, ..Layout::strided(N, N, 1, N as isize) });
        let a = Matrix::new(a.as_ptr().expose_provenance() as u64, scalar, layout);
        let address = x.as_mut_ptr().expose_provenance() as u64;
        let job = SolveVector { a, x: Vector { address, scalar, len: N, stride: 1, conjugate: false } };
        // SAFETY: both arrays are alive.
        unsafe { cpu.with_instruction_set(set).solve_vector(&job) }.unwrap();
        x
    })
}

#[test]
fn a_solve_gives_the_quotient_of_a_division() {
    let sizes = [0.0, 1e-44, 1e-39, 2e-38, 1e-33, 1.0, 3.0, 41.0, 3977.0, 1e31, f32::MAX, f32::INFINITY, f32::NAN];
    let values = sizes.into_iter().flat_map(|size| [size, -size]);
    for (x, divisor) in values.clone().flat_map(|x| values.clone().map(move |divisor| (x, divisor))) {
        let expected = x / divisor;
        for [actual] in solutions([[divisor]], [x]) {
            let is_same = actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan();
            assert!(is_same, "{x:e} / {divisor:e} gave {actual:e}");
        }
    }
}

#[test]
fn a_huge_complex_element_may_meet_a_tiny_unknown() {
    let (huge, tiny) = (1.5 * 2f32.powi(127), 2f32.powi(-100));
    let a = [[c32::ONE, c32::new(huge, huge)], [c32::ZERO, c32::new(1.0, 1.0)]];
    for x in solutions(a, [tiny.into(), c32::ZERO]) {
        assert_eq!(x, [tiny.into(), c32::from(-huge * tiny)]);
    }
}

#[test]
fn a_complex_quotient_is_accurate_over_the_whole_range() {
    let sizes = (-125..=125).step_by(5).map(|exponent| 2f64.powi(exponent));
    for (size, divisor_size) in sizes.clone().flat_map(|size| sizes.clone().map(move |other| (size, other))) {
        for direction in [c64::new(1.3, -0.7), c64::new(-1e-3, 1.1), c64::new(1.7, 0.0)] {
            let [x, divisor] = [c64::new(1.9, 1.2) * size, direction * divisor_size].map(c32::from_c64);
            let expected = x.to_c64() / divisor.to_c64();
            for [actual] in solutions([[divisor]], [x]).filter(|_| (1e-37..1e38).contains(&expected.norm())) {
                let error = (actual.to_c64() / expected - 1.0).norm();
                assert!(error < 2.0 * f64::from(f32::EPSILON), "{x:e} / {divisor:e} gave {actual:e}");
            }
        }
    }
}

#[test]
fn updates_with_integers_are_exact_in_every_layout() {
    for mut case in Case::all(500) {
        let layout = case.structured();
        let (x, y) = (case.numbers(layout.rows, integer), case.numbers(layout.columns, integer));
        let (old, left, right, alpha) =
            (case.matrix(layout), case.input(&x), case.input(&y), case.number(integer) + 3.0);
        let a = Operand::new(case.scalar, layout, case.rng.usize(..16), |i, j| old.element(i, j).unwrap());
        let (symmetrize, hermitian) =
            (layout.fill != Fill::Zero && case.rng.bool(), layout.fill == Fill::ConjugateMirror);
        let job =
            RankUpdate { alpha: Factor::Host(alpha), x: left.column(), y: right.column(), a: a.matrix, symmetrize };
        // SAFETY: the operands are alive, and their shapes agree.
        unsafe { case.cpu.rank_update(&job) }.unwrap();
        a.check(&format!("{job:?} on {:?}", case.cpu), |i, j| {
            let mirror = if symmetrize { alpha * x[j] * y[i] } else { c64::ZERO };
            let sum = old.element(i, j).unwrap() + alpha * x[i] * y[j] + if hermitian { mirror.conj() } else { mirror };
            if hermitian && i == j { sum.re.into() } else { sum }
        });
    }
}

#[test]
fn alignment_changes_no_bit() {
    for mut case in Case::all(300) {
        let (layout, scalar, cpu, seed) = (case.structured(), case.scalar, case.cpu, case.rng.u64(..));
        let (x, y) = (case.numbers(layout.columns, fraction), case.numbers(layout.rows, fraction));
        let mut results = |shift: usize| {
            case.rng.seed(seed);
            let a = Operand::new(scalar, layout, shift, |_, _| case.number(fraction));
            let (input, output) =
                (Operand::vector(scalar, 1, shift * 3, &x), Operand::vector(scalar, 1, shift * 5, &y));
            let (copy, alpha) = (Operand::vector(scalar, 1, shift * 7, &y), Factor::Host(0.375.into()));
            let (x, y, mut values) = (input.column(), output.column(), [[0u64; 2]; 3]);
            // SAFETY: the operands are alive, their shapes agree, and each value has room for any result.
            unsafe {
                cpu.matvec(&Matvec { alpha, a: a.matrix, x, beta: alpha, y }).unwrap();
                cpu.map(&Map::Add { alpha, x: copy.column(), beta: alpha, y }).unwrap();
                let reductions = [Reduction::Dot(copy.column()), Reduction::Norm, Reduction::AbsoluteSum];
                for (reduction, value) in reductions.into_iter().zip(&mut values) {
                    cpu.reduce(&Reduce { reduction, x: y, result: Destination::Host(value.as_mut_ptr().cast()) })
                        .unwrap();
                }
            }
            (values, output.bits())
        };
        assert!(results(0) == results(1 + seed as usize % 15), "{scalar} {layout:?} on {cpu:?}");
    }
}

#[test]
fn a_vector_longer_than_the_caches_has_each_element_updated_once() {
    const LEN: usize = (4 << 20) + 77;

    let x: Vec<_> = (0..LEN).map(|i| i as f32).collect();
    for set in InstructionSet::available() {
        let (cpu, mut y) = (Cpu::default().with_instruction_set(set).with_threads(NonZeroUsize::MIN), x.clone());
        let vector = |start: *const f32| {
            let address = start.wrapping_add(3).expose_provenance() as u64;
            Vector { address, scalar: ScalarType::F32, len: LEN - 6, stride: 1, conjugate: false }
        };
        let job = Map::Add { alpha: Factor::ONE, x: vector(x.as_ptr()), beta: Factor::ONE, y: vector(y.as_mut_ptr()) };
        // SAFETY: both vectors lie within their arrays.
        unsafe { cpu.map(&job) }.unwrap();
        let wrong = (0..LEN).find(|&i| y[i] != x[i] * if (3..LEN - 3).contains(&i) { 2.0 } else { 1.0 });
        assert_eq!(wrong, None, "on {set}");
    }
}

#[test]
fn a_copy_longer_than_the_caches_keeps_every_bit_and_stays_in_its_output() {
    const LEN: usize = (16 << 20) + 77;

    // The halves take every pattern of bits, and their addresses split a word.
    let x: Vec<_> = (0..LEN).map(|i| (i + i / 65521) as u16).collect();
    for (index, set) in InstructionSet::available().into_iter().enumerate() {
        let (cpu, mut y) = (Cpu::default().with_instruction_set(set), vec![1u16; LEN + 6]);
        let vector = |start: *const u16| {
            let address = start.expose_provenance() as u64;
            Vector { address, scalar: ScalarType::F16, len: LEN, stride: 1, conjugate: false }
        };
        let job = Map::Copy { x: vector(x.as_ptr()), y: vector(y[3..].as_mut_ptr()) };
        // SAFETY: both vectors lie within their arrays.
        unsafe { cpu.with_threads(NonZeroUsize::MIN.saturating_add(index)).map(&job) }.unwrap();
        assert!(y[3..LEN + 3] == x && y[..3] == [1; 3] && y[LEN + 3..] == [1; 3], "on {set}");
    }
}
