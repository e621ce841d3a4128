//! Narrow floats to and from f32 on the bits alone, so that no driver's rounding or flushing shows. These `#[cube]`
//! functions are also the host's.

use cubecl::prelude::*;

/// How a float that is narrower than f32 is encoded. The sign is above the exponent, which is above the fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub sign_bit: u32,
    pub fraction_bits: u32,
    /// Unused bits below the fraction.
    pub padding: u32,
    pub bias: u32,
    /// The bits of the largest finite value.
    pub largest: u32,
    pub has_infinity: bool,
    /// The bits of a NaN.
    pub nan: u32,
}

impl Format {
    pub const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        let sign_bit = exponent_bits + fraction_bits;
        let nan = (1 << sign_bit) - 1;
        let (bias, largest) = ((1 << (exponent_bits - 1)) - 1, nan - (1 << fraction_bits));
        Self { sign_bit, fraction_bits, padding: 0, bias, largest, has_infinity: true, nan }
    }

    /// The top exponent holds finite values, and one NaN of each sign.
    pub const fn finite(exponent_bits: u32, fraction_bits: u32) -> Self {
        let ieee = Self::ieee(exponent_bits, fraction_bits);
        Self { largest: ieee.nan - 1, has_infinity: false, ..ieee }
    }

    /// The only NaN takes the place of −0.
    pub const fn fnuz(exponent_bits: u32, fraction_bits: u32) -> Self {
        let ieee = Self::ieee(exponent_bits, fraction_bits);
        Self { bias: ieee.bias + 1, largest: ieee.nan, has_infinity: false, nan: ieee.sign(), ..ieee }
    }

    pub const fn sign(self) -> u32 {
        1 << self.sign_bit
    }

    pub const fn one(self) -> u32 {
        self.bias << self.fraction_bits
    }

    pub const fn infinity(self) -> u32 {
        self.largest + 1
    }
}

pub const F32_FRACTION_BITS: u32 = 23;
pub const F32_BIAS: u32 = 127;
pub const F32_INFINITY: u32 = 0x7f80_0000;
pub const F32_NAN: u32 = 0x7fff_ffff;

/// The f32 with the same value.
#[cube]
pub fn widen(padded: u32, #[comptime] format: Format) -> f32 {
    let bits = padded >> format.padding;
    let extra_bits = comptime!(F32_FRACTION_BITS - format.fraction_bits);
    if comptime!(format.bias == F32_BIAS) {
        f32::from_bits(bits << extra_bits)
    } else {
        let magnitude = bits & comptime!(format.sign() - 1);
        let normal = (magnitude << extra_bits) + comptime!((F32_BIAS - format.bias) << F32_FRACTION_BITS);
        let subnormal = magnitude as f32 * comptime!(0.5f32.powi((format.bias + format.fraction_bits - 1) as i32));
        let finite = select(magnitude >> format.fraction_bits == 0, subnormal.to_bits(), normal);
        let wide = select(magnitude > format.largest, normal | F32_INFINITY, finite);
        f32::from_bits(select(bits == format.nan, F32_NAN, (bits >> format.sign_bit << 31) | wide))
    }
}

/// The nearest value to the f32 with these bits, ties to even.
#[cube]
pub fn narrow(bits: u32, #[comptime] format: Format) -> u32 {
    let magnitude = bits & F32_NAN;
    let extra_bits = comptime!(F32_FRACTION_BITS - format.fraction_bits);
    let rounded = if comptime!(format.bias == F32_BIAS) {
        shift_to_even(magnitude, extra_bits)
    } else {
        // Below the least normal exponent, the leading one becomes a fraction bit and moves right.
        let least = comptime!(F32_BIAS - format.bias + 1);
        let exponent = min(magnitude >> F32_FRACTION_BITS, least);
        let rebiased = magnitude + (1u32 << F32_FRACTION_BITS) - (exponent << F32_FRACTION_BITS);
        shift_to_even(rebiased, min(extra_bits + least - exponent, 31u32))
    };
    let limited = min(rounded, comptime!(format.largest + u32::from(format.has_infinity)));
    let mut signed = (bits >> 31 << format.sign_bit) | limited;
    if comptime!(format.nan == format.sign()) {
        signed = select(limited == 0, limited, signed);
    }
    let is_nan = magnitude >= comptime!(F32_INFINITY + u32::from(format.has_infinity));
    select(is_nan, format.nan, signed) << format.padding
}

#[cube]
fn shift_to_even(value: u32, shift: u32) -> u32 {
    (value + (1u32 << (shift - 1)) - 1 + ((value >> shift) & 1)) >> shift
}

/// Whether the values in two words are equal, one by one. NaN equals nothing, and −0 equals +0.
#[cube]
pub fn equal(a: u32, b: u32, #[comptime] count: u32, #[comptime] format: Format) -> bool {
    let mut all = true;
    #[unroll]
    for i in 0..count {
        let (shift, mask) = comptime!((16 * i, u32::MAX >> (31 - format.sign_bit - format.padding)));
        let (x, y) = (widen((a >> shift) & mask, format).to_bits(), widen((b >> shift) & mask, format).to_bits());
        all = all && ((x == y && x & F32_NAN <= F32_INFINITY) || (x | y) & F32_NAN == 0);
    }
    all
}

/// An f32 that rounds to any narrower float as `value` does. It keeps 13 fraction bits, of which the last is sticky.
/// That is few enough to be exact even where f32 is subnormal and bf16 is not yet zero.
#[cube]
pub fn round_to_odd(value: f64) -> f32 {
    let (lost, sign) = comptime!(((1u64 << (52 - 13)) - 1, 1u64 << 63));
    let magnitude = value.to_bits() & comptime!(!sign);
    let is_finite = magnitude < comptime!(f64::INFINITY.to_bits());
    let limited = select(is_finite, min(magnitude, comptime!(f64::from(f32::MAX).to_bits())), magnitude);
    let odd = (limited | ((limited & lost) + lost)) & comptime!(!lost);
    f64::from_bits((value.to_bits() & sign) | odd) as f32
}
