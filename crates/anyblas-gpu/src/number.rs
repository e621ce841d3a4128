//! The numbers that kernels compute with, and how they are read from and written to memory.
//!
//! A kernel is not generic over its element type. It calls [`compute_in`] while it is being compiled, which fixes what
//! [`Real`] and [`Number`] mean, so Rust compiles each kernel once for all types.

use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;
use anyblas_kernel::{E4M3, E5M2};
use cubecl::ir::{ElemType, FloatKind, UIntKind};

define_scalar!(pub Real);
define_size!(pub Parts);

/// A value in the type of the sums: one [`Real`], or a real and an imaginary part.
pub type Number = Vector<Real, Parts>;

/// The widest access to memory: 16 bytes, aligned to 16.
pub type Words = Vector<u32, Const<4>>;

/// Makes [`Number`] the type in which sums of `scalar` are kept. Integers are kept unsigned, so that they wrap.
pub fn compute_in(scope: &Scope, scalar: ScalarType) {
    let real: ElemType = match scalar.sum().part() {
        ScalarType::I32 => UIntKind::U32.into(),
        ScalarType::F64 => FloatKind::F64.into(),
        _ => FloatKind::F32.into(),
    };
    scope.register_type::<Real>(real);
    scope.register_size::<Parts>(parts(scalar) as usize);
}

/// Whether the parts of `scalar` are f64.
pub fn is_double(scalar: ScalarType) -> bool {
    scalar.part() == ScalarType::F64
}

/// The number of parts in `scalar`: 2 if it is complex, else 1.
pub fn parts(scalar: ScalarType) -> u32 {
    1 + u32::from(scalar.is_complex())
}

/// The bytes in one element of `scalar`.
pub fn bytes(scalar: ScalarType) -> u32 {
    scalar.size() as u32
}

/// A constant.
#[cube]
pub fn real(#[comptime] value: f32) -> Real {
    Real::cast_from(value.runtime())
}

/// The number with these parts. A real one drops `im`.
#[cube]
pub fn number(re: Real, im: Real) -> Number {
    let mut value = Number::new(re);
    let parts = value.vector_size();
    if comptime!(parts == 2) {
        value.insert(1usize, im);
    }
    value
}

/// Zero.
#[cube]
pub fn zero() -> Number {
    Number::new(real(0.0f32))
}

/// `len` sums of 0.
#[cube]
pub fn zeros(#[comptime] len: u32) -> Array<Number> {
    let mut sums = Array::<Number>::new(comptime!(len as usize));
    #[unroll]
    for i in 0..comptime!(len as usize) {
        sums[i] = zero();
    }
    sums
}

/// `len` of the sums, from `first` on.
#[cube]
pub fn part(sums: &Array<Number>, #[comptime] first: u32, #[comptime] len: u32) -> Array<Number> {
    let mut part = zeros(len);
    #[unroll]
    for i in 0..len {
        part[i as usize] = sums[comptime!((first + i) as usize)];
    }
    part
}

/// The real part.
#[cube]
pub fn re(value: Number) -> Real {
    value.extract(0usize)
}

/// The imaginary part, which is 0 for a real number.
#[cube]
pub fn im(value: Number) -> Real {
    let parts = value.vector_size();
    if comptime!(parts == 2) { value.extract(1usize) } else { real(0.0f32) }
}

/// The real part alone.
#[cube]
pub fn real_part(value: Number) -> Number {
    number(re(value), real(0.0f32))
}

/// The conjugate if `conjugate` is set, else the value itself.
#[cube]
pub fn conjugate_if(conjugate: bool, value: Number) -> Number {
    let parts = value.vector_size();
    if comptime!(parts == 2) { number(re(value), select(conjugate, -im(value), im(value))) } else { value }
}

/// a·b, with every part multiplied.
#[cube]
pub fn multiply(a: Number, b: Number) -> Number {
    let parts = a.vector_size();
    if comptime!(parts == 2) {
        number(fma(re(a), re(b), -im(a) * im(b)), fma(re(a), im(b), im(a) * re(b)))
    } else {
        a * b
    }
}

/// a·b + c.
#[cube]
pub fn multiply_add(a: Number, b: Number, c: Number) -> Number {
    let parts = a.vector_size();
    if comptime!(parts == 2) {
        number(fma(re(a), re(b), fma(-im(a), im(b), re(c))), fma(re(a), im(b), fma(im(a), re(b), im(c))))
    } else {
        fma(a, b, c)
    }
}

/// [`multiply_add`] for the sums of `scalar`, which may be integers.
#[cube]
pub fn add_term(a: Number, b: Number, c: Number, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(scalar.is_integer()) { a * b + c } else { multiply_add(a, b, c) }
}

/// factor·value. A factor with no imaginary part scales each part, so that it cannot turn an infinity into NaN.
#[cube]
pub fn scale(factor: Number, value: Number) -> Number {
    let parts = value.vector_size();
    let mut scaled = Number::new(re(factor)) * value;
    if comptime!(parts == 2) {
        let full = number(fma(-im(factor), im(value), re(scaled)), fma(im(factor), re(value), im(scaled)));
        scaled = select(im(factor) == real(0.0f32), scaled, full);
    }
    scaled
}

/// Whether `value` is the real number `real`.
#[cube]
pub fn equals(value: Number, #[comptime] integer: i64) -> bool {
    re(value) == Real::from_int(integer) && im(value) == real(0.0f32)
}

/// Tests the bits, because CubeCL folds `x == x`.
#[cube]
pub fn is_nan(value: Real) -> bool {
    u32::reinterpret(f32::cast_from(value)) & 0x7fff_ffff > 0x7f80_0000
}

/// The f32 value of the f16 or bf16 in the low bits of `bits`.
#[cube]
pub fn widen(bits: u32, #[comptime] scalar: ScalarType) -> f32 {
    let bits = u16::cast_from(bits);
    if comptime!(scalar == ScalarType::F16) {
        F16::widen(F16::reinterpret(bits))
    } else {
        BF16::widen(BF16::reinterpret(bits))
    }
}

/// The nearest f16 or bf16 values to `low` and `high`, in one word.
#[cube]
pub fn narrow_pair(low: f32, high: f32, #[comptime] scalar: ScalarType) -> u32 {
    if comptime!(scalar == ScalarType::F16) {
        u32::reinterpret(half::narrow_pair::<F16>(low, high))
    } else {
        u32::reinterpret(half::narrow_pair::<BF16>(low, high))
    }
}

/// The low bytes of four integers, in one word.
#[cube]
pub fn join_bytes(a: Real, b: Real, c: Real, d: Real) -> u32 {
    let low = (u32::cast_from(a) & 0xff) | ((u32::cast_from(b) & 0xff) << 8);
    low | ((u32::cast_from(c) & 0xff) << 16) | (u32::cast_from(d) << 24)
}

/// Reads one element of type `scalar`, which is aligned like its parts.
#[cube]
pub fn load(address: u64, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(scalar.size() < 4) {
        from_bits(load_bits(address, 0i64, scalar), scalar)
    } else {
        load_parts(address, 0i64, scalar)
    }
}

/// Reads the element `index` places on if it is `wanted`, else gives zero. Widening stays outside the test, or each load
/// would wait for the one before. Compilers keep the offset in the instruction, as they do not that of a sum.
#[cube]
pub fn load_if(wanted: bool, address: u64, #[comptime] index: i64, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(scalar.size() < 4) {
        let mut bits = 0u32;
        if wanted {
            bits = load_bits(address, index, scalar);
        }
        from_bits(bits, scalar)
    } else {
        let mut value = zero();
        if wanted {
            value = load_parts(address, index, scalar);
        }
        value
    }
}

/// Reads an element of 4 bytes or more.
#[cube]
fn load_parts(address: u64, #[comptime] index: i64, #[comptime] scalar: ScalarType) -> Number {
    let first = Pointer::<Real>::new(address).offset(comptime!(index * i64::from(parts(scalar))));
    if comptime!(scalar.is_complex()) {
        number(first.load(), first.offset(1i64).load())
    } else {
        real_part(Number::new(first.load()))
    }
}

/// Reads the bits of a smaller one.
#[cube]
pub fn load_bits(address: u64, #[comptime] index: i64, #[comptime] scalar: ScalarType) -> u32 {
    if comptime!(scalar.is_half()) {
        u32::cast_from(Pointer::<u16>::new(address).offset(index).load())
    } else {
        u32::cast_from(Pointer::<u8>::new(address).offset(index).load())
    }
}

#[cube]
fn from_bits(bits: u32, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(scalar.is_half()) {
        Number::cast_from(widen(bits, scalar))
    } else if comptime!(scalar == ScalarType::E4M3) {
        Number::cast_from(E4M3::widen(E4M3::reinterpret(u8::cast_from(bits))))
    } else if comptime!(scalar == ScalarType::E5M2) {
        Number::cast_from(E5M2::widen(E5M2::reinterpret(u8::cast_from(bits))))
    } else {
        Number::cast_from(i32::reinterpret(bits << 24) >> 24)
    }
}

/// Writes one element of type `scalar`, which is aligned like its parts.
#[cube]
pub fn store(address: u64, value: Number, #[comptime] scalar: ScalarType) {
    if comptime!(scalar.is_half()) {
        Pointer::<u16>::new(address).store(u16::cast_from(narrow_pair(f32::cast_from(re(value)), 0.0f32, scalar)));
    } else {
        let first = Pointer::<Real>::new(address);
        first.store(re(value));
        if comptime!(scalar.is_complex()) {
            first.offset(1i64).store(im(value));
        }
    }
}

/// Element `index` of the elements of type `scalar` that `words` holds.
#[cube]
pub fn decode(words: Words, #[comptime] index: usize, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(scalar.is_complex()) {
        let part = comptime!(scalar.part());
        number(decode_part(words, comptime!(2 * index), part), decode_part(words, comptime!(2 * index + 1), part))
    } else {
        real_part(Number::new(decode_part(words, index, scalar)))
    }
}

#[cube]
fn decode_part(words: Words, #[comptime] index: usize, #[comptime] part: ScalarType) -> Real {
    if comptime!(part.is_half()) {
        Real::cast_from(widen(words.extract(comptime!(index / 2)) >> comptime!(index as u32 % 2 * 16), part))
    } else if comptime!(is_double(part)) {
        let (low, high) = (words.extract(comptime!(2 * index)), words.extract(comptime!(2 * index + 1)));
        Real::reinterpret(u64::cast_from(low) | (u64::cast_from(high) << 32))
    } else {
        Real::reinterpret(words.extract(index))
    }
}

/// The 16 bytes that hold `values[first..]` as elements of type `scalar`.
#[cube]
pub fn encode(values: &Array<Number>, #[comptime] first: usize, #[comptime] scalar: ScalarType) -> Words {
    let parts = comptime!(parts(scalar) as usize);
    let mut words = Words::new(0u32);
    #[unroll]
    for word in 0..4usize {
        if comptime!(scalar.is_half()) {
            let (low, high) = (re(values[first + 2 * word]), re(values[first + 2 * word + 1]));
            words.insert(word, narrow_pair(f32::cast_from(low), f32::cast_from(high), scalar));
        } else if comptime!(scalar == ScalarType::I8) {
            let at = comptime!(first + 4 * word);
            words.insert(word, join_bytes(re(values[at]), re(values[at + 1]), re(values[at + 2]), re(values[at + 3])));
        } else if comptime!(is_double(scalar)) {
            let part = values[first + word / 2 / parts].extract(comptime!(word / 2 % parts));
            words.insert(word, u32::cast_from(u64::reinterpret(part) >> comptime!(word as u64 % 2 * 32)));
        } else {
            words.insert(word, u32::reinterpret(values[first + word / parts].extract(comptime!(word % parts))));
        }
    }
    words
}
