//! Half arithmetic and conversions, bit for bit, on the device and on the host.

use crate::reference::{decode, encode, round, same};
use crate::{check_all, gpu, is_wide_run};
use anyblas_kernel::ElementType::{self, *};
use anyblas_kernel::half::{self, Half, Single};
use anyblas_kernel::prelude::*;
use anyblas_kernel::{E4M3, E4M3Fnuz, E5M2, E5M2Fnuz, Sample};
use fastrand::Rng;

/// Runs a sample on triples of words.
fn run(name: &str, inputs: &[[u32; 3]]) -> Vec<u32> {
    let (gpu, sample) = (gpu(), name.parse::<Sample>().unwrap());
    let threads = sample.block(gpu.target()).threads as usize;
    let padded = || inputs.iter().cycle().take(inputs.len().next_multiple_of(threads));
    let [a, b, c] = [0, 1, 2].map(|i| gpu.upload(&padded().map(|triple| triple[i]).collect::<Vec<_>>()).unwrap());
    let (result, blocks) = (gpu.allocate(a.bytes()).unwrap(), inputs.len().div_ceil(threads) as u32);
    // SAFETY: each array has a word for each thread.
    unsafe { gpu.launch(&sample, [blocks, 1, 1], &(a.address(), b.address(), c.address(), result.address())).unwrap() };
    gpu.download(&result).unwrap()
}

/// Every value as the first operand, all triples of edge values, and seeded ones that cancel, tie or underflow.
fn operands(kind: ElementType) -> Vec<[u32; 3]> {
    let (one, infinity) = (encode(kind, 1.0) as u32, encode(kind, f64::INFINITY) as u32);
    let least_normal = encode(kind, 2.0) as u32 - one;
    let edges = [
        0,
        1,
        3,
        least_normal - 1,
        least_normal,
        one / 2,
        one - least_normal,
        one - 1,
        one,
        one + 1,
        infinity - 1,
        infinity,
        infinity + 1,
    ];
    let edges: Vec<_> = edges.iter().flat_map(|&edge| [edge, edge | 0x8000]).collect();
    let mut rng = Rng::with_seed(1);
    let mut triples: Vec<_> = (0..1 << 16).map(|a| [a, rng.u32(..1 << 16), rng.u32(..1 << 16)]).collect();
    for &a in &edges {
        triples.extend(edges.iter().flat_map(|&b| edges.iter().map(move |&c| [a, b, c])));
    }
    for i in 0..if is_wide_run() { 1 << 18 } else { 1 << 15 } {
        let a = rng.u32(..1 << 16);
        let mut near = |bits: u32, reach: u32| (bits + 0x1_0000 + rng.u32(..2 * reach) - reach) % 0x1_0000;
        let b = if i % 2 == 0 { near(a, 12 * least_normal) } else { near(one, 4 * least_normal) & !3 };
        let product = encode(kind, -decode(kind, a.into()) * decode(kind, b.into())) as u32;
        triples.push([a, b, [near(product, 2), near(product, 30 * least_normal), near(0, 3)][i % 3]]);
    }
    triples
}

/// The bits that the rules give. A truth or a sign is given as a half.
fn expected(kind: ElementType, function: &str, operands: [u32; 3]) -> u32 {
    let [a, b, c] = operands.map(|bits| decode(kind, bits.into()));
    let sum = |x: f64, y: f64| {
        let (large, small) = if x.abs() > y.abs() { (x, y) } else { (y, x) };
        round(kind, x + y, small - ((x + y) - large))
    };
    let (exact, unordered) = (|value| round(kind, value, 0.0), a.is_nan() || b.is_nan());
    match function {
        "add" => sum(a, b),
        "sub" => sum(a, -b),
        "mul" => exact(a * b),
        "fma" => sum(a * b, c),
        "div" => exact(a / b),
        "neg" => exact(-a),
        "abs" => exact(a.abs()),
        "saturate" => exact(if a > 0.0 { a.min(1.0) } else { 0.0 }),
        "min" | "max" if unordered => exact(if a.is_nan() { b } else { a }),
        "min" => exact(std::cmp::min_by(a, b, f64::total_cmp)),
        "max" => exact(std::cmp::max_by(a, b, f64::total_cmp)),
        "is_nan" => exact(a.is_nan().into()),
        "is_inf" => exact(if a.is_infinite() { a.signum() } else { 0.0 }),
        _ if function.ends_with("_sat") => expected(kind, "saturate", [expected(kind, &function[..3], operands); 3]),
        _ if unordered => exact(function.ends_with('u').into()),
        _ => {
            let relations =
                [("eq", a == b), ("ne", a != b), ("lt", a < b), ("le", a <= b), ("gt", a > b), ("ge", a >= b)];
            exact(relations.iter().find(|(name, _)| function.starts_with(name)).unwrap().1.into())
        }
    }
}

/// A result as a sample kernel writes it.
fn word<T: Copy>(value: T) -> u32 {
    let mut word = 0u32;
    // SAFETY: every result is plain data of at most four bytes.
    unsafe { std::ptr::from_mut(&mut word).cast::<T>().write(value) };
    word
}

macro_rules! functions {
    ($($name:ident($($operand:tt),+)),+) => {
        const FUNCTIONS: &[&str] = &[$(stringify!($name)),+];

        fn on_host<H: Half>(function: &str, words: [u32; 3]) -> u32 {
            let operands = words.map(|word| bytemuck::pod_read_unaligned::<H>(&word.to_le_bytes()[..size_of::<H>()]));
            match function {
                $(stringify!($name) => word(half::$name($(operands[$operand]),+)),)+
                _ => unreachable!(),
            }
        }
    };
}
functions! {
    add(0, 1), sub(0, 1), mul(0, 1), fma(0, 1, 2), div(0, 1), add_sat(0, 1), sub_sat(0, 1), mul_sat(0, 1), fma_sat(0, 1, 2),
    saturate(0), neg(0), abs(0), min(0, 1), max(0, 1), is_inf(0), is_nan(0), eq(0, 1), ne(0, 1), lt(0, 1), le(0, 1), gt(0, 1),
    ge(0, 1), equ(0, 1), neu(0, 1), ltu(0, 1), leu(0, 1), gtu(0, 1), geu(0, 1)
}

fn check_arithmetic<H: Single>() {
    let (kind, singles) = (H::TYPE, operands(H::TYPE));
    let pairs: Vec<_> =
        singles.iter().zip(singles.iter().rev()).map(|(low, high)| [0, 1, 2].map(|i| low[i] | high[i] << 16)).collect();
    check_all(FUNCTIONS, |&&function| {
        let expected: Vec<_> = singles.iter().map(|&operands| expected(kind, function, operands)).collect();
        let gives_integer = function.starts_with("is_")
            || ["eq", "ne", "lt", "le", "gt", "ge"].contains(&function.trim_end_matches('u'));
        let device = [run(&format!("{function}-{kind}"), &singles), run(&format!("{function}-{kind}x2"), &pairs)];
        for (i, operands) in singles.iter().enumerate() {
            let host = [on_host::<H>(function, *operands), on_host::<H::Pair>(function, pairs[i])];
            for (side, [single, pair]) in [("host", host), ("device", [device[0][i], device[1][i]])] {
                let single = if gives_integer { encode(kind, (single as i32).into()) as u32 } else { single };
                let last = singles.len() - 1;
                for (form, found, at) in
                    [("single", single, i), ("low", pair & 0xffff, i), ("high", pair >> 16, last - i)]
                {
                    let (operands, expected) = (singles[at], expected[at]);
                    assert!(
                        same(kind, found.into(), expected.into()),
                        "{side}, {form} {kind}: {function}{operands:x?} = {found:x}, not {expected:x}"
                    );
                }
            }
        }
    });
}

#[test]
fn f16_arithmetic_is_exact() {
    check_arithmetic::<F16>();
}

#[test]
fn bf16_arithmetic_is_exact() {
    check_arithmetic::<BF16>();
}

fn check_conversions<E: Element<Sum = f32>>() {
    let kind = E::TYPE;
    let codes: Vec<u32> = if kind == Tf32 {
        (0..1 << 19).step_by(7).map(|code| code << 13).collect()
    } else {
        (0..1 << (8 * kind.size())).collect()
    };
    let widened = run(&format!("widen-{kind}"), &codes.iter().map(|&code| [code; 3]).collect::<Vec<_>>());
    for (&code, &device) in codes.iter().zip(&widened) {
        let host = bytemuck::pod_read_unaligned::<E>(&code.to_le_bytes()[..kind.size()]).widen().to_bits();
        for found in [host, device] {
            assert!(
                same(Fp32, found.into(), encode(Fp32, decode(kind, code.into()))),
                "{kind} {code:x} widens to {found:x}"
            );
        }
    }

    // Each value, each midpoint, their neighbours, and every exponent.
    let step = if kind == Tf32 { 1 << 13 } else { 1 };
    let midpoint = |code: u32| {
        (decode(kind, code.into()) + decode(kind, u64::from(code.saturating_add(step)) % (1 << (8 * kind.size()))))
            / 2.0
    };
    let centres = codes
        .iter()
        .flat_map(|&code| [decode(kind, code.into()), midpoint(code)])
        .map(|value| (value as f32).to_bits());
    let centres = centres.chain((0..1 << 16).map(|top| top << 16)).chain([65520f32.to_bits(), 0x7f7f_8000]);
    let inputs: Vec<_> = centres
        .flat_map(|bits| [bits.wrapping_sub(1), bits, bits.wrapping_add(1)])
        .map(|bits| [bits, !bits, 0])
        .collect();
    let check = |input: u32, found: u32| {
        assert!(
            same(kind, found.into(), encode(kind, decode(Fp32, input.into()))),
            "{input:x} narrows to {kind} {found:x}"
        );
    };
    for (&[input, ..], device) in inputs.iter().zip(run(&format!("narrow-{kind}"), &inputs)) {
        check(input, device);
        check(input, word(E::narrow(f32::from_bits(input))));
    }
    if kind.size() == 2 {
        for (&[low, high, _], pair) in inputs.iter().zip(run(&format!("narrow-{kind}x2"), &inputs)) {
            check(low, pair & 0xffff);
            check(high, pair >> 16);
        }
    }
}

#[test]
fn conversions_round_to_nearest_even() {
    let checks: [fn(); 7] = [
        check_conversions::<F16>,
        check_conversions::<BF16>,
        check_conversions::<TF32>,
        check_conversions::<E4M3>,
        check_conversions::<E5M2>,
        check_conversions::<E4M3Fnuz>,
        check_conversions::<E5M2Fnuz>,
    ];
    check_all(checks, |check| check());
}

/// Expressions that a compiler would like to fuse or fold.
#[cube]
#[allow(clippy::eq_op, reason = "that is the temptation")]
fn tempting<H: Single + CubeAdd + CubeSub + CubeMul + CubeDiv + CubeNeg>(address: u64) {
    let pointer = Pointer::<H>::new(address);
    let x = pointer.slice_mut(11usize);
    let (a, b, infinity) = (x[0], x[1], x[2]);
    let (left, right) = (half::pack::<H>(a, b), half::narrow_pair::<H>(H::widen(a), 1.0));
    let (low, high) =
        half::unpack::<H::Pair>(half::add::<H::Pair>(half::mul::<H::Pair>(left, right), half::pack::<H>(-b, b)));
    x[3] = a * a - b;
    x[4] = half::fma::<H>(a, a, -b);
    x[5] = infinity - infinity;
    x[6] = H::narrow(0.0) * infinity;
    x[7] = infinity / infinity;
    x[8] = select((x[5] == x[5]) | (x[3] != -x[3]) | (left == right), b, low);
    x[9] = select(left != left, a, high);
    x[10] = H::narrow(half::widen_pair::<H::Pair>(left).1 - a.widen());
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tempting(pub ElementType);

impl Kernel for Tempting {
    type Arguments = u64;

    fn block(&self, _: &Target) -> Block {
        Block::of(1)
    }

    fn define(&self, scope: &Scope, address: Expand<Self::Arguments>) {
        if self.0 == Fp16 { tempting::expand::<F16>(scope, address) } else { tempting::expand::<BF16>(scope, address) }
    }
}

#[test]
#[allow(clippy::eq_op, reason = "NaN differs from itself")]
fn equality_on_the_host_is_numeric() {
    let (zero, nan) = (F16::narrow(0.0), F16::narrow(f32::NAN));
    assert!(zero == -zero && nan != nan && zero != F16::from_bits(1));
    assert!(half::pack(zero, zero) == half::pack(-zero, zero) && half::pack(zero, nan) != half::pack(zero, nan));
    assert!(E4M3Fnuz::from_bits(0x80) != E4M3Fnuz::from_bits(0) && TF32::from_bits(0x3f80_0001) == TF32::narrow(1.0));
}

#[test]
fn separate_operations_neither_fuse_nor_fold() {
    for (kind, ulp) in [(Fp16, 0.5f64.powi(10)), (Bf16, 0.5f64.powi(7))] {
        let (a, b, nan) = (1.0 + 4.0 * ulp, 1.0 + 8.0 * ulp, f64::NAN);
        let expected = [a, b, f64::INFINITY, 0.0, 16.0 * ulp * ulp, nan, nan, nan, 0.0, 2.0 * b, 4.0 * ulp];
        let mut start = [0; 11];
        start[..3].copy_from_slice(&[0, 1, 2].map(|i| encode(kind, expected[i]) as u16));
        let (gpu, x) = (gpu(), gpu().upload(&start).unwrap());
        // SAFETY: the kernel touches the 11 elements.
        unsafe { gpu.launch(&Tempting(kind), [1, 1, 1], &x.address()).unwrap() };
        for (i, found) in gpu.download::<u16>(&x).unwrap().into_iter().enumerate() {
            assert!(same(kind, found.into(), encode(kind, expected[i])), "{kind} result {i} is {found:x}");
        }
    }
}
