//! What named targets answer, and what a faulty kernel is told.

use anyblas_kernel::ElementType::*;
use anyblas_kernel::prelude::*;
use anyblas_kernel::{CooperativeMatrix, ErrorKind, Sample, Support, compile};

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

#[test]
fn gfx90a_lists_sycls_seven_combinations() {
    let both = |input, sum| [Combination::new(input, sum, 32, 32, 8), Combination::new(input, sum, 16, 16, 16)];
    let mut expected = [both(Fp16, Fp32), both(Bf16, Fp32), both(Sint8, Sint32)].concat();
    expected.push(Combination::new(Fp64, Fp64, 16, 16, 4));
    assert_eq!(target("gfx90a").matrix_combinations(), expected);
    assert!(expected.iter().all(|tile| [tile.max_msize, tile.max_nsize, tile.max_ksize] == [0; 3]));
}

#[test]
fn f32_and_f64_matrices_are_where_the_vendors_say() {
    let answers = [
        ("gfx906", false, false),
        ("gfx908", true, false),
        ("gfx90a", true, true),
        ("gfx942", true, true),
        ("gfx950", true, true),
    ];
    let others =
        [("gfx1100", false, false), ("gfx1201", false, false), ("sm_75", false, false), ("sm_80", false, true)];
    for (name, f32, f64) in answers.into_iter().chain(others) {
        assert_eq!((target(name).has_f32_matrices(), target(name).has_f64_matrices()), (f32, f64), "{name}");
    }
}

#[test]
fn support_is_native_composed_or_software() {
    use Support::*;
    for (name, input, [m, n, k], support) in [
        ("gfx90a", Fp32, [16, 16, 4], Native),
        ("gfx90a", Fp32, [16, 16, 16], Composed),
        ("gfx90a", Uint8, [16, 16, 16], Software),
        ("gfx942", E4m3Fnuz, [16, 16, 32], Native),
        ("gfx942", E4m3, [16, 16, 32], Software),
        ("sm_90", Fp16, [16, 8, 16], Native),
        ("sm_90", Fp16, [64, 48, 16], Composed),
        ("sm_90", Fp32, [16, 16, 16], Software),
        ("sm_90", Tf32, [16, 16, 16], Composed),
        ("sm_75", Bf16, [16, 16, 16], Software),
        ("gfx1400", Fp16, [16, 16, 16], Software),
        ("sm_90", Fp16, [16, 0, 16], Unsupported),
    ] {
        let combination = Combination::new(input, input.sum(), m, n, k);
        assert_eq!(target(name).matrix_support(combination), support, "{combination} on {name}");
    }
    assert_eq!(target("sm_90").matrix_support(Combination::of::<F16, f32>(16, 8, 16).in_software()), Software);
    assert_eq!(target("sm_90").matrix_support(Combination::of::<F16, i32>(16, 8, 16)), Unsupported);
}

#[test]
fn vulkans_list_is_the_drivers() {
    let entry = |a, c, saturating| CooperativeMatrix { m: 16, n: 8, k: 32, a, b: a, c, result: c, saturating };
    let mut vulkan = target("vulkan");
    assert_eq!(vulkan.matrix_combinations(), []);
    vulkan.cooperative_matrices =
        vec![entry(3, 5, true), entry(7, 9, false), entry(CooperativeMatrix::BFLOAT16, 1, false), entry(4, 5, false)];
    assert_eq!(
        vulkan.matrix_combinations(),
        [Combination::of::<u8, u32>(16, 8, 32), Combination::of::<BF16, f32>(16, 8, 32)]
    );
}

#[test]
fn samples_are_found_by_their_names() {
    for sample in Sample::all(&target("gfx942")) {
        assert_eq!(sample.to_string().parse::<Sample>().unwrap(), sample);
    }
    for typed in ["", "add", "add-fp32", "mma-fp16-fp32-16x16", "mma-fp16-fp32-0x16x16", "mma-fp16-fp32-16x16x99999"] {
        assert!(typed.parse::<Sample>().unwrap_err().to_string().contains(&format!("{typed:?}")));
    }
}

/// The mistake with this number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Mistake(usize);

#[cube]
fn mistake(x: &mut [f32], #[comptime] number: usize) {
    let product = comptime!(Combination::of::<F16, f32>(16, 32, 16));
    let mut a = Fragment::<F16>::a(product);
    let b = Fragment::<F16>::b(product);
    let mut sums = Fragment::<f32>::accumulator(product);
    if comptime!(number == 0) {
        sums.add_product(&b, &a);
    } else if comptime!(number == 1) {
        a.load(&x[..], 16u32, Order::RowMajor);
    } else if comptime!(number == 2) {
        a.copy_from(&sums);
    } else if comptime!(number == 3) {
        for place in a.places() {
            x[0] = sums.get(place);
        }
    } else if comptime!(number == 4) {
        x[0] = f32::cast_from(F16::narrow(x[0]));
    } else if comptime!(number == 5) {
        Fragment::<f64>::a(comptime!(Combination::of::<f64, f64>(16, 16, 16)));
    } else if comptime!(number == 6) {
        let mut empty = Fragment::<f32>::a(comptime!(Combination::of::<f32, f32>(0, 16, 16)));
        empty.load(&x[..], 16u32, Order::RowMajor);
    }
}

impl Kernel for Mistake {
    type Arguments = Span<f32>;

    fn block(&self, _: &Target) -> Block {
        Block::of(if self.0 == 7 { 48 } else { 64 })
    }

    fn define(&self, scope: &Scope, mut x: Expand<Self::Arguments>) {
        mistake::expand(scope, &mut x, self.0);
    }
}

#[test]
fn a_mistake_is_an_error_that_names_the_target_and_the_cause() {
    let causes = [
        "given the fp16 B of fp16-fp32-16x32x16 in place of the fp16 A",
        "a fragment of fp16 cannot use a slice of f32",
        "does not have the shape of",
        "a place of the fp16 A",
        "use widen and narrow",
        "the device has no fp64",
        "a side is 0",
        "it has 48 threads",
    ];
    for name in ["sm_90", "vulkan"] {
        for (number, cause) in causes.iter().enumerate() {
            let error = compile(&Mistake(number), &Target { has_f64: false, ..target(name) }).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Compile);
            assert!(error.to_string().contains(name) && error.to_string().contains(cause), "{error}");
        }
    }
}
