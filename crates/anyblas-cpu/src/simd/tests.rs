use super::*;
use crate::{Cpu, InstructionSet};
use anyblas_core::{Field, ScalarType, c64, with_scalar};

fn cpus() -> impl Iterator<Item = Cpu> {
    InstructionSet::available().into_iter().map(|set| Cpu::from_environment().unwrap().with_instruction_set(set))
}

fn number<E: Scalar>(index: usize) -> E {
    E::narrow(Field::from_c64(c64::new(index as f64 + 1.0, 3.0 - index as f64)))
}

fn check_arithmetic<S: Isa, E: Scalar>(isa: S) {
    let (lanes, factor) = (lane_count::<S, E>(), number::<E>(1).widen());
    let x: Vec<E> = (0..lanes).map(number).collect();
    for len in 0..=lanes {
        let (mask, mut y) = (Mask::first(isa, len), vec![number::<E>(40); lanes]);
        // SAFETY: both vectors fill a register.
        let sum = unsafe {
            let head = Lanes::load_masked(isa, mask, x.as_ptr());
            let result = Multiplier::new(isa, factor).mul_add(head, Lanes::load(isa, x.as_ptr()));
            result.store_masked(mask, y.as_mut_ptr());
            if len < lanes {
                let mut again = vec![number::<E>(40); lanes];
                let to = again.as_mut_ptr();
                Lanes::store_first([result], len, |_| to);
                assert_eq!(again, y);
            }
            head.sum()
        };
        let expected = |i: usize| if i < len { E::narrow(factor * x[i].widen() + x[i].widen()) } else { number(40) };
        assert_eq!(y, (0..lanes).map(expected).collect::<Vec<_>>());
        assert_eq!(sum, x[..len].iter().fold(Zeroable::zeroed(), |sum: E::Sum, x| sum + x.widen()));
    }
}

#[test]
fn a_prefix_computes_like_scalars_and_leaves_the_rest_alone() {
    for (cpu, scalar) in cpus().flat_map(|cpu| ScalarType::COMMON.map(|scalar| (cpu, scalar))) {
        with_isa!(cpu, isa => with_scalar!(scalar, E => check_arithmetic::<_, E>(isa)));
    }
}

fn check_rounding<S: Isa, E: Scalar<Sum = f32>>(isa: S) {
    let lanes = lane_count::<S, E>();
    // Every sign, exponent and leading fraction, just below, at and just above the ties of both types.
    let tails = [0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001];
    let values: Vec<_> = (0..1 << 16).flat_map(|high| tails.map(|low| f32::from_bits(high << 16 | low))).collect();
    let (mut halves, mut back) = (vec![E::zeroed(); lanes], vec![0f32; lanes]);
    for values in values.chunks_exact(lanes) {
        // SAFETY: all three fill a register.
        unsafe {
            Lanes::load(isa, values.as_ptr()).store(halves.as_mut_ptr());
            Lanes::load(isa, halves.as_ptr()).store(back.as_mut_ptr());
        }
        for (&value, back) in values.iter().zip(&back) {
            let expected = E::narrow(value).widen();
            assert!(back.to_bits() == expected.to_bits() || back.is_nan() && value.is_nan(), "{value:e}: {back:e}");
        }
    }
}

#[test]
fn halves_round_to_nearest_even() {
    for cpu in cpus() {
        with_isa!(cpu, isa => (check_rounding::<_, f16>(isa), check_rounding::<_, bf16>(isa)));
    }
}
