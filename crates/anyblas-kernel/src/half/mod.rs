//! Arithmetic on f16 and bf16, single and paired, that gives the same bits in a kernel on any GPU and on the host.
//!
//! Every result is rounded once, to nearest even, and subnormals are kept. A separate multiply and add never fuse.
//! Paired forms work lane by lane.
#![allow(missing_docs, reason = "`#[cube]` adds an undocumented module beside each function")]

mod native;
mod soft;
#[warn(missing_docs)]
mod types;

pub use types::{Half, Pair, Single};

use crate::Element;
use cubecl::prelude::*;
use soft::{EQUAL, GREATER, LESS, UNORDERED};
use types::apply;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, CubeType)]
pub(crate) enum Operation {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Min,
    Max,
    Saturate,
    /// ±1 for an infinity, else 0.
    Infinity,
    /// 1 if the comparison has one of these outcomes, else 0.
    Compare(u32),
}

/// a + b.
#[cube]
pub fn add<H: Half>(a: H, b: H) -> H {
    apply::<H>(a, b, b, Operation::Add)
}

/// a − b.
#[cube]
pub fn sub<H: Half>(a: H, b: H) -> H {
    apply::<H>(a, b, b, Operation::Sub)
}

/// a × b.
#[cube]
pub fn mul<H: Half>(a: H, b: H) -> H {
    apply::<H>(a, b, b, Operation::Mul)
}

/// a / b.
#[cube]
pub fn div<H: Half>(a: H, b: H) -> H {
    apply::<H>(a, b, b, Operation::Div)
}

/// a × b + c.
#[cube]
pub fn fma<H: Half>(a: H, b: H, c: H) -> H {
    apply::<H>(a, b, c, Operation::Fma)
}

/// a clamped to [0, 1]. NaN and −0 become +0.
#[cube]
pub fn saturate<H: Half>(a: H) -> H {
    apply::<H>(a, a, a, Operation::Saturate)
}

/// [`add()`], then [`saturate()`].
#[cube]
pub fn add_sat<H: Half>(a: H, b: H) -> H {
    saturate::<H>(add::<H>(a, b))
}

/// [`sub()`], then [`saturate()`].
#[cube]
pub fn sub_sat<H: Half>(a: H, b: H) -> H {
    saturate::<H>(sub::<H>(a, b))
}

/// [`mul()`], then [`saturate()`].
#[cube]
pub fn mul_sat<H: Half>(a: H, b: H) -> H {
    saturate::<H>(mul::<H>(a, b))
}

/// [`fma()`], then [`saturate()`].
#[cube]
pub fn fma_sat<H: Half>(a: H, b: H, c: H) -> H {
    saturate::<H>(fma::<H>(a, b, c))
}

/// −a.
#[cube]
pub fn neg<H: Half>(a: H) -> H {
    H::from_word(H::word(a) ^ H::SIGNS)
}

/// The magnitude of a.
#[cube]
pub fn abs<H: Half>(a: H) -> H {
    H::from_word(H::word(a) & comptime!(!H::SIGNS))
}

/// The lesser value, or the one that is not NaN. −0 is less than +0.
#[cube]
pub fn min<H: Half>(a: H, b: H) -> H {
    apply::<H>(a, b, b, Operation::Min)
}

/// The greater value, or the one that is not NaN. +0 is greater than −0.
#[cube]
pub fn max<H: Half>(a: H, b: H) -> H {
    apply::<H>(a, b, b, Operation::Max)
}

#[cube]
fn compare<H: Half>(a: H, b: H, #[comptime] outcomes: u32) -> H::Truth {
    H::truth(apply::<H>(a, b, b, comptime!(Operation::Compare(outcomes))))
}

/// a = b, and neither is NaN.
#[cube]
pub fn eq<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, EQUAL)
}

/// a ≠ b, and neither is NaN.
#[cube]
pub fn ne<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(LESS | GREATER))
}

/// a < b, and neither is NaN.
#[cube]
pub fn lt<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, LESS)
}

/// a ≤ b, and neither is NaN.
#[cube]
pub fn le<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(LESS | EQUAL))
}

/// a > b, and neither is NaN.
#[cube]
pub fn gt<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, GREATER)
}

/// a ≥ b, and neither is NaN.
#[cube]
pub fn ge<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(GREATER | EQUAL))
}

/// a = b, or either is NaN.
#[cube]
pub fn equ<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(EQUAL | UNORDERED))
}

/// a ≠ b, or either is NaN.
#[cube]
pub fn neu<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(LESS | GREATER | UNORDERED))
}

/// a < b, or either is NaN.
#[cube]
pub fn ltu<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(LESS | UNORDERED))
}

/// a ≤ b, or either is NaN.
#[cube]
pub fn leu<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(LESS | EQUAL | UNORDERED))
}

/// a > b, or either is NaN.
#[cube]
pub fn gtu<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(GREATER | UNORDERED))
}

/// a ≥ b, or either is NaN.
#[cube]
pub fn geu<H: Half>(a: H, b: H) -> H::Truth {
    compare::<H>(a, b, comptime!(GREATER | EQUAL | UNORDERED))
}

/// Whether a is NaN.
#[cube]
pub fn is_nan<H: Half>(a: H) -> H::Truth {
    compare::<H>(a, a, UNORDERED)
}

/// −1 for −∞, +1 for +∞, and 0 for anything else.
#[cube]
pub fn is_inf<H: Half>(a: H) -> H::Sign {
    H::sign(apply::<H>(a, a, a, Operation::Infinity))
}

/// Two values as a pair.
#[cube]
pub fn pack<H: Single>(low: H, high: H) -> H::Pair {
    <H::Pair as Half>::from_word(join(H::word(low), H::word(high)))
}

/// A pair's values, the low one first.
#[cube]
pub fn unpack<P: Pair>(pair: P) -> (P::Part, P::Part) {
    let (low, high) = split(P::word(pair));
    (<P::Part as Half>::from_word(low), <P::Part as Half>::from_word(high))
}

/// A pair's values as f32, the low one first.
#[cube]
pub fn widen_pair<P: Pair>(pair: P) -> (f32, f32) {
    let (low, high) = unpack::<P>(pair);
    (<P::Part as Element>::widen(low), <P::Part as Element>::widen(high))
}

/// The nearest pair to two f32.
pub fn narrow_pair<H: Single>(low: f32, high: f32) -> H::Pair {
    pack(H::narrow(low), H::narrow(high))
}

#[doc(hidden)]
pub mod narrow_pair {
    use super::*;

    pub fn expand<H: Single>(scope: &Scope, low: NativeExpand<f32>, high: NativeExpand<f32>) -> NativeExpand<H::Pair> {
        let word = crate::element::narrow_pair(scope, low.read_value(scope), high.read_value(scope), H::TYPE);
        H::Pair::__expand_from_word(scope, word)
    }
}

#[cube]
pub(crate) fn join(low: u32, high: u32) -> u32 {
    low | (high << 16)
}

#[cube]
fn split(word: u32) -> (u32, u32) {
    (word & 0xffff, word >> 16)
}
