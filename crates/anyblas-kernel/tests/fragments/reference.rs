//! Exact values and rounding, by a search among a type's values. It shares nothing with the library's bit arithmetic.

use anyblas_kernel::ElementType::{self, *};

/// The exponent bits, the fraction bits and the bias.
fn fields(kind: ElementType) -> (u32, u32, i32) {
    match kind {
        Fp16 => (5, 10, 15),
        Bf16 => (8, 7, 127),
        Tf32 => (8, 10, 127),
        E4m3 => (4, 3, 7),
        E5m2 => (5, 2, 15),
        E4m3Fnuz => (4, 3, 8),
        E5m2Fnuz => (5, 2, 16),
        _ => panic!("{kind} is not a narrow float"),
    }
}

fn padding(kind: ElementType) -> u32 {
    if kind == Tf32 { 13 } else { 0 }
}

/// What a code without its sign would be worth if no code were special.
fn magnitude(kind: ElementType, code: u32) -> f64 {
    let (_, fraction_bits, bias) = fields(kind);
    let (exponent, fraction) =
        (code >> fraction_bits, f64::from(code % (1 << fraction_bits)) / f64::from(1 << fraction_bits));
    if exponent == 0 { fraction * 2f64.powi(1 - bias) } else { (1.0 + fraction) * 2f64.powi(exponent as i32 - bias) }
}

/// The sign's bit, and the first code that is not finite.
fn limits(kind: ElementType) -> (u32, u32) {
    let (exponent_bits, fraction_bits, _) = fields(kind);
    let sign = 1 << (exponent_bits + fraction_bits);
    (
        sign,
        sign - if kind == E4m3 {
            1
        } else if is_fnuz(kind) {
            0
        } else {
            1 << fraction_bits
        },
    )
}

fn is_fnuz(kind: ElementType) -> bool {
    matches!(kind, E4m3Fnuz | E5m2Fnuz)
}

fn has_infinity(kind: ElementType) -> bool {
    kind != E4m3 && !is_fnuz(kind)
}

pub fn decode(kind: ElementType, bits: u64) -> f64 {
    match kind {
        Fp64 => f64::from_bits(bits),
        Fp32 => f32::from_bits(bits as u32).into(),
        Sint8 => (bits as i8).into(),
        Sint32 => (bits as i32).into(),
        Uint8 | Uint32 => bits as f64,
        _ => {
            let (code, (sign, end)) = (bits as u32 >> padding(kind), limits(kind));
            let size = match code % sign {
                0 if code == sign && is_fnuz(kind) => f64::NAN,
                finite if finite < end => magnitude(kind, finite),
                infinite if infinite == end && has_infinity(kind) => f64::INFINITY,
                _ => f64::NAN,
            };
            if code >= sign { -size } else { size }
        }
    }
}

/// The bits of the nearest value.
pub fn encode(kind: ElementType, value: f64) -> u64 {
    match kind {
        Fp64 => value.to_bits(),
        Fp32 => (value as f32).to_bits().into(),
        Sint8 | Uint8 => (value as i64 as u8).into(),
        Sint32 | Uint32 => (value as i64 as u32).into(),
        _ => round(kind, value, 0.0).into(),
    }
}

/// The bits of the narrow float nearest to `value + tail`, where `tail` is too small to change the f64.
pub fn round(kind: ElementType, value: f64, tail: f64) -> u32 {
    let (sign, end) = limits(kind);
    if value.is_nan() || (value.is_infinite() && !has_infinity(kind)) {
        return (if is_fnuz(kind) { sign } else { sign - 1 }) << padding(kind);
    }
    let (mut low, mut high) = (0, end - u32::from(!has_infinity(kind)));
    while low < high {
        let code = (low + high) / 2;
        let midpoint = (magnitude(kind, code) + magnitude(kind, code + 1)) / 2.0;
        let beyond = if value.abs() == midpoint { tail * value.signum() } else { value.abs() - midpoint };
        if beyond > 0.0 || (beyond == 0.0 && code % 2 == 1) { low = code + 1 } else { high = code }
    }
    let negative = value.is_sign_negative() && !(low == 0 && is_fnuz(kind));
    (if negative { sign + low } else { low }) << padding(kind)
}

/// The same bits, or both NaN.
pub fn same(kind: ElementType, found: u64, expected: u64) -> bool {
    found == expected || (decode(kind, found).is_nan() && decode(kind, expected).is_nan())
}

#[test]
fn the_reference_has_the_published_values() {
    let halves =
        [(f64::INFINITY, 0x7c00), (65504.0, 0x7bff), (-32752.0, 0xf7ff), (27.0, 0x4ec0), (0.5, 0x3800), (-1.0, 0xbc00)];
    let others = [
        (Bf16, 1.0, 0x3f80),
        (E4m3, 448.0, 0x7e),
        (E5m2, 57344.0, 0x7b),
        (E4m3Fnuz, 240.0, 0x7f),
        (E5m2Fnuz, 57344.0, 0x7f),
    ];
    for (kind, value, bits) in halves.map(|(value, bits)| (Fp16, value, bits)).into_iter().chain(others) {
        assert_eq!((decode(kind, bits), encode(kind, value)), (value, bits), "{kind}");
    }
    assert_eq!([65519.9, 65520.0, 2049.0, 2051.0].map(|value| encode(Fp16, value)), [0x7bff, 0x7c00, 0x6800, 0x6802]);
}
