//! Products by one instruction, by several, in software, and around a model of AMD's.

use crate::matrices::{Stored, load, small_integers, store};
use crate::{check_all, gpu, is_full_run, is_wide_run};
use anyblas_kernel::ElementType::{self, *};
use anyblas_kernel::prelude::*;
use anyblas_kernel::{Support, with_element};

/// D = A × B + C, then `again` times more with zero factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    combination: Combination,
    stored: [Stored; 4],
    threads: Option<u32>,
    again: u32,
}

impl Product {
    /// As `way` counts up to twelve, each operand is stored in every way.
    pub fn new(combination: Combination, way: usize) -> Self {
        let Combination { msize: m, nsize: n, ksize: k, atype, btype, ctype, .. } = combination;
        let [a, b, c] =
            [(atype, [m, k]), (btype, [k, n]), (ctype, [m, n])].map(|(kind, sides)| Stored::plain(kind, sides));
        // Large sums would not fit in shared memory.
        let sums = |way| Stored { staged: m * n <= 512 && c.way(way).staged, ..c.way(way) };
        Self {
            combination,
            stored: [a.way(way), b.way(way), sums(way + 5), sums(way + 8).writable()],
            threads: None,
            again: 0,
        }
    }

    fn modelled(combination: Combination, target: &Target, way: usize) -> Self {
        Self { threads: Some(target.wave_size), ..Self::new(combination.modelled_on(target.architecture), way) }
    }

    fn check(&self) {
        let Combination { atype, btype, ctype, .. } = self.combination;
        self.check_values(small_integers(atype, 1), small_integers(btype, 2), small_integers(ctype, 3));
    }

    fn check_values(&self, a: impl Fn(u32, u32) -> f64, b: impl Fn(u32, u32) -> f64, c: impl Fn(u32, u32) -> f64) {
        let values: [&dyn Fn(u32, u32) -> f64; 3] = [&a, &b, &c];
        let memory =
            [0, 1, 2, 3].map(|i| self.stored[i].upload(|row, column| values.get(i).map(|value| value(row, column))));
        // SAFETY: each buffer holds its tile.
        unsafe { gpu().launch(self, [1, 1, 1], &memory.each_ref().map(|memory| memory.address()).into()).unwrap() };
        let sum = |i, j| Some(c(i, j) + (0..self.combination.ksize).map(|l| a(i, l) * b(l, j)).sum::<f64>());
        self.stored[3].check(&memory[3], self, sum);
    }
}

impl Kernel for Product {
    type Arguments = (u64, u64, u64, u64);

    fn block(&self, target: &Target) -> Block {
        Block::of(self.threads.unwrap_or(target.wave_size))
    }

    fn define(&self, scope: &Scope, (a, b, c, d): Expand<Self::Arguments>) {
        use anyblas_kernel::{E4M3, E5M2};
        let expand = match [self.combination.atype, self.combination.btype, self.combination.ctype] {
            [Fp16, Fp16, Fp16] => multiply::expand::<F16, F16, F16>,
            [Bf16, Bf16, Bf16] => multiply::expand::<BF16, BF16, BF16>,
            [Uint8, Uint8, Uint32] => multiply::expand::<u8, u8, u32>,
            [Sint8, Uint8, Sint32] => multiply::expand::<i8, u8, i32>,
            [Uint8, Sint8, Sint32] => multiply::expand::<u8, i8, i32>,
            [E4m3, E5m2, Fp32] => multiply::expand::<E4M3, E5M2, f32>,
            [E4m3, E4m3, Fp16] => multiply::expand::<E4M3, E4M3, F16>,
            [E5m2, E5m2, Fp16] => multiply::expand::<E5M2, E5M2, F16>,
            [input, ..] => with_element!(input, E => multiply::expand::<E, E, <E as Element>::Sum>),
        };
        expand(scope, a, b, c, d, *self);
    }
}

#[cube]
fn multiply<A: Element, B: Element, C: Element>(a: u64, b: u64, c: u64, d: u64, #[comptime] case: Product) {
    let mut left = Fragment::<A>::a(case.combination);
    let mut right = Fragment::<B>::b(case.combination);
    let mut sums = Fragment::<C>::accumulator(case.combination);
    load::<A>(&mut left, a, comptime!(case.stored[0]));
    load::<B>(&mut right, b, comptime!(case.stored[1]));
    load::<C>(&mut sums, c, comptime!(case.stored[2]));
    for _ in 0..comptime!(1 + case.again) {
        sums.add_product(&left, &right);
        left.fill(A::narrow(<A::Sum as Numeric>::from_int(0)));
    }
    store::<C>(&sums, d, comptime!(case.stored[3]));
}

fn usual(input: ElementType, [m, n, k]: [u32; 3]) -> Combination {
    Combination::new(input, input.sum(), m, n, k)
}

#[test]
fn every_listed_combination_is_right() {
    let (target, ways) = (gpu().target(), if is_wide_run() { 12 } else { 3 });
    let listed = target.matrix_combinations().into_iter().chain([usual(Fp32, [8, 8, 4])]);
    let cases = listed.enumerate().flat_map(|(i, tile)| (0..ways).map(move |way| Product::new(tile, i * ways + way)));
    check_all(cases, Product::check);
}

#[test]
fn every_type_has_shapes_in_sixteens() {
    let shapes: &[_] = if is_wide_run() { &[[16, 16, 16], [48, 16, 32], [32, 48, 16]] } else { &[[16, 16, 16]] };
    let mut mixed = [usual(Sint8, [16; 3]), usual(E4m3, [16; 3]), Combination::new(Bf16, Bf16, 16, 16, 16)];
    (mixed[0].btype, mixed[1].btype) = (Uint8, E5m2);
    let all = shapes.iter().flat_map(|&shape| ElementType::ALL.map(|kind| usual(kind, shape))).chain(mixed);
    let supported = all.filter(|&combination| gpu().target().matrix_support(combination) != Support::Unsupported);
    check_all(supported.enumerate().map(|(way, combination)| Product::new(combination, way)), Product::check);
}

#[test]
fn large_tiles_load_in_every_way() {
    let mut tiles = vec![usual(Fp16, [32, 16, 16]), usual(Fp32, [16, 32, 4])];
    if !gpu().properties().software {
        tiles.extend([
            usual(Bf16, [64, 64, 32]),
            usual(Fp32, [32, 64, 8]),
            usual(Fp64, [32, 32, 16]),
            usual(Tf32, [32, 32, 16]),
            usual(Sint8, [32, 32, 64]),
        ]);
    }
    check_all(tiles.into_iter().flat_map(|tile| (0..12).map(move |way| Product::new(tile, way))), Product::check);
}

#[test]
fn any_shape_works_in_software() {
    let shapes = [[1, 1, 1], [3, 5, 7], [6, 20, 2], [16, 16, 16]];
    let cases =
        shapes.into_iter().enumerate().map(|(way, shape)| Product::new(usual(Fp16, shape).in_software(), 3 * way));
    check_all(cases, Product::check);
}

#[test]
fn f32_keeps_every_bit_and_ieees_special_values() {
    let (tile, tiny) = (usual(Fp32, [16; 3]), if gpu().target().keeps_f32_subnormals { 0.5f64.powi(140) } else { 0.0 });
    let diagonal = [1024.5, 16_777_215.0, f64::from(f32::MAX), f64::INFINITY, f64::NAN, tiny];
    let a = |row: u32, column| if row == column { diagonal[row as usize % 6] } else { 0.0 };
    Product::new(tile, 0).check_values(a, |row, column| f64::from((row + column) % 3) / 2.0, |_, _| 0.0);
}

#[test]
fn amd_loads_and_stores_fit_a_model_of_each_instruction() {
    let mut cases = Vec::new();
    for target in ["gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1200"].map(|name| name.parse::<Target>().unwrap()) {
        let mut tiles = target.matrix_combinations();
        tiles.extend(
            [usual(Fp16, [32, 16, 32])].into_iter().chain(target.has_f32_matrices().then_some(usual(Fp32, [16; 3]))),
        );
        tiles.retain(|&tile| gpu().target().matrix_support(tile) != Support::Unsupported);
        for tile in tiles.into_iter().flat_map(|tile| std::iter::repeat_n(tile, if is_full_run() { 12 } else { 1 })) {
            cases.push(Product::modelled(tile, &target, cases.len()));
        }
    }
    check_all(cases, Product::check);
}

#[test]
fn gfx90a_keeps_subnormals_though_its_instruction_does_not() {
    let (target, mut cases) =
        ("gfx90a".parse().unwrap(), vec![(usual(Fp16, [16; 3]), -24), (usual(Fp16, [32, 32, 8]), -17)]);
    if gpu().target().keeps_f32_subnormals {
        cases.push((usual(Bf16, [16; 3]), -133));
    }
    check_all(cases, |&(tile, exponent)| {
        let (case, integers) = (Product { again: 1, ..Product::modelled(tile, &target, 0) }, small_integers(Fp16, 4));
        let lone = |row, column| if (row, column) == (7, 5) { 2f64.powi(exponent) } else { 0.0 };
        case.check_values(lone, integers, |_, _| 0.0);
        case.check_values(integers, lone, |_, _| 0.0);
    });
}
