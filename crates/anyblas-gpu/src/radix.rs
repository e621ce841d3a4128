//! Division by a number that the host knows, as a multiplication.

use anyblas_kernel::prelude::*;

arguments! {
    /// A divisor up to 2^31, for dividends below 2^31. With 0, a quotient means nothing.
    #[derive(Default)]
    pub struct Radix {
        pub value: u32,
        /// 2^(31 + `shift`) / `value`, rounded up. Its error times a dividend is too small to reach the next quotient.
        reciprocal: u32,
        shift: u32,
    }
}

impl Radix {
    pub fn new(value: u32) -> Self {
        let shift = value.next_power_of_two().ilog2();
        Self { value, reciprocal: (1u64 << (31 + shift)).div_ceil(value.max(1).into()) as u32, shift }
    }
}

#[cube]
impl Radix {
    /// The quotient and the remainder.
    pub fn split(&self, dividend: u32) -> (u32, u32) {
        let quotient = (dividend << 1).mul_hi(self.reciprocal) >> self.shift;
        (quotient, dividend - quotient * self.value)
    }
}

#[test]
fn the_largest_dividends_on_both_sides_of_a_multiple_divide_exactly() {
    for value in (1..5000).chain((12..31).flat_map(|bits| (1 << bits) - 1..(1 << bits) + 2)) {
        let (Radix { reciprocal, shift, .. }, multiple) = (Radix::new(value), i32::MAX as u32 / value * value);
        for dividend in [multiple - 1, multiple, i32::MAX as u32] {
            assert_eq!((u64::from(dividend) * u64::from(reciprocal)) >> (31 + shift), u64::from(dividend / value));
        }
    }
}
