//! Exact arithmetic on the bits of one f16 or bf16, for the host and for targets that lack an instruction.

use super::Operation;
use crate::element::format::{F32_BIAS, F32_FRACTION_BITS, F32_INFINITY, Format, narrow};
use cubecl::prelude::*;

/// How two values compare. A comparison is the set of outcomes for which it is true.
pub const LESS: u32 = 1;
pub const EQUAL: u32 = 2;
pub const GREATER: u32 = 4;
pub const UNORDERED: u32 = 8;

/// Significands are added with their leading one here, which leaves room for a carry above and eight zeros below.
const LEADING_BIT: u32 = 29;
/// The exponent of zero is below that of any product.
const ZERO_EXPONENT: i32 = -1000;

#[cube]
pub fn evaluate(a: u32, b: u32, c: u32, #[comptime] operation: Operation, #[comptime] format: Format) -> u32 {
    let (sign, one, infinity) = comptime!((format.sign(), format.one(), format.infinity()));
    match operation {
        Operation::Add => fused(a, one, b, format),
        Operation::Sub => fused(a, one, b ^ sign, format),
        Operation::Mul => fused(a, b, sign, format),
        Operation::Fma => fused(a, b, c, format),
        Operation::Div => quotient(a, b, format),
        Operation::Min => select(is_nan(b, format) | (!is_nan(a, format) & (rank(a) < rank(b))), a, b),
        Operation::Max => select(is_nan(b, format) | (!is_nan(a, format) & (rank(a) > rank(b))), a, b),
        // Read as integers, NaN and the negative numbers all lie above infinity.
        Operation::Saturate => select(a > infinity, 0u32, min(a, one)),
        Operation::Infinity => select(magnitude(a, format) == infinity, (a & sign) | one, 0u32),
        Operation::Compare(outcomes) => select(compare(a, b, format) & outcomes != 0, one, 0u32),
    }
}

#[cube]
fn magnitude(a: u32, #[comptime] format: Format) -> u32 {
    a & comptime!(format.sign() - 1)
}

#[cube]
fn is_nan(a: u32, #[comptime] format: Format) -> bool {
    magnitude(a, format) > comptime!(format.infinity())
}

/// An integer that is ordered as the value is, with −0 below +0.
#[cube]
fn rank(a: u32) -> u32 {
    a ^ select(a >= 0x8000, 0xffffu32, 0x8000u32)
}

#[cube]
fn compare(a: u32, b: u32, #[comptime] format: Format) -> u32 {
    let equal = (a == b) | (magnitude(a | b, format) == 0);
    let ordered = select(equal, EQUAL, select(rank(a) < rank(b), LESS, GREATER));
    select(is_nan(a, format) | is_nan(b, format), UNORDERED, ordered)
}

/// A finite magnitude as (significand, exponent), worth significand × 2^exponent.
#[cube]
fn decode(a: u32, #[comptime] format: Format) -> (u32, i32) {
    let field = max(magnitude(a, format) >> format.fraction_bits, 1u32);
    let significand = magnitude(a, format) - ((field - 1) << format.fraction_bits);
    (significand, field as i32 - comptime!((format.bias + format.fraction_bits) as i32))
}

/// The same value, with its leading one at `bit`, which is no lower than it was.
#[cube]
fn normalize(significand: u32, exponent: i32, #[comptime] bit: u32) -> (u32, i32) {
    let shift = u32::leading_zeros(significand | 1) - comptime!(31 - bit);
    (significand << shift, select(significand == 0, ZERO_EXPONENT, exponent - shift as i32))
}

/// Shifts right, and sets the last bit if any one was lost.
#[cube]
fn shift_sticky(value: u32, shift: i32) -> u32 {
    let shift = min(shift, 31i32) as u32;
    (value >> shift) | (value >> shift << shift != value) as u32
}

/// The nearest magnitude to significand × 2^exponent, by way of an f32 whose last bit is sticky.
#[cube]
fn encode(significand: u32, exponent: i32, #[comptime] format: Format) -> u32 {
    let (significand, exponent) = normalize(significand, exponent, 30u32);
    let field = exponent + comptime!(30 + F32_BIAS as i32);
    let kept = shift_sticky(significand, comptime!(30 - F32_FRACTION_BITS as i32) + max(1i32 - field, 0i32));
    let wide = (((clamp(field, 1i32, 255i32) - 1) as u32) << F32_FRACTION_BITS) + kept;
    narrow(min(wide, F32_INFINITY), format)
}

#[cube]
fn fused(a: u32, b: u32, c: u32, #[comptime] format: Format) -> u32 {
    let (sign, infinity) = comptime!((format.sign(), format.infinity()));
    let (product_sign, addend_sign) = ((a ^ b) & sign, c & sign);
    let (left, right, addend) = (decode(a, format), decode(b, format), decode(c, format));
    let product = normalize(left.0 * right.0, left.1 + right.1, LEADING_BIT);
    let addend = normalize(addend.0, addend.1, LEADING_BIT);
    let exponent = max(product.1, addend.1);
    let (x, y) = (shift_sticky(product.0, exponent - product.1), shift_sticky(addend.0, exponent - addend.1));
    let sum = select(product_sign == addend_sign, x + y, max(x, y) - min(x, y));
    let sum_sign = select(x == y, product_sign & addend_sign, select(x > y, product_sign, addend_sign));

    let infinite_product = max(magnitude(a, format), magnitude(b, format)) == infinity;
    let zero_factor = min(magnitude(a, format), magnitude(b, format)) == 0;
    let undefined = infinite_product & (zero_factor | (c == (product_sign ^ sign) | infinity));
    let result = select(magnitude(c, format) == infinity, c, sum_sign | encode(sum, exponent, format));
    let result = select(infinite_product, product_sign | infinity, result);
    select(undefined | is_nan(a, format) | is_nan(b, format) | is_nan(c, format), format.nan, result)
}

#[cube]
fn quotient(a: u32, b: u32, #[comptime] format: Format) -> u32 {
    let infinity = comptime!(format.infinity());
    let (dividend, divisor) = (decode(a, format), decode(b, format));
    // A divisor has at most 11 bits, so the quotient has at least 19.
    let dividend = normalize(dividend.0, dividend.1, LEADING_BIT);
    let by = max(divisor.0, 1u32);
    let whole = dividend.0 / by;
    let finite = encode(whole | (whole * by != dividend.0) as u32, dividend.1 - divisor.1, format);

    let (top, bottom) = (magnitude(a, format), magnitude(b, format));
    let result = select((top == infinity) | (bottom == 0), infinity, select(bottom == infinity, 0u32, finite));
    let undefined = (max(top, bottom) > infinity) | (max(top, bottom) == 0) | (min(top, bottom) == infinity);
    select(undefined, format.nan, ((a ^ b) & comptime!(format.sign())) | result)
}
