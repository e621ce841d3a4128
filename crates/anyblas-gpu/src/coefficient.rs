//! α or β as a kernel's argument.

use crate::number::*;
use anyblas_core::{Factor, Resident, ScalarType};
use anyblas_kernel::prelude::*;
use bytemuck::{Pod, Zeroable, cast};

arguments! {
    /// A [`Factor`], in the type of the sums.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Coefficient {
        /// Where the value is, or 0 if it is in the words.
        address: u64,
        /// A value from the host. A value on the device uses three to say if it is complex, conjugated, or only
        /// tested for 0.
        word0: u32,
        word1: u32,
        word2: u32,
        word3: u32,
    }
}

impl Coefficient {
    /// The factor for an operation on elements of type `scalar`.
    #[inline(always)]
    pub fn new(factor: Factor, scalar: ScalarType) -> Self {
        let (address, [word0, word1, word2, word3]) = match factor {
            Factor::Host(value) => match scalar {
                ScalarType::I8 | ScalarType::I32 => (0, [value.re as i32 as u32, 0, 0, 0]),
                ScalarType::F64 | ScalarType::C64 => (0, cast(value)),
                _ => (0, [(value.re as f32).to_bits(), (value.im as f32).to_bits(), 0, 0]),
            },
            Factor::Device(Resident { address, scalar, conjugate, .. }) => {
                (address, [scalar.is_complex().into(), conjugate.into(), 0, 0])
            }
            Factor::NonZero(Resident { address, scalar, .. }) => (address, [scalar.is_complex().into(), 0, 1, 0]),
        };
        Self { address, word0, word1, word2, word3 }
    }
}

#[cube]
impl Coefficient {
    /// The value, for an operation on elements of type `scalar`.
    pub fn read(&self, #[comptime] scalar: ScalarType) -> Number {
        let sum = comptime!(scalar.sum());
        let mut words = Words::new(self.word0);
        words.insert(1usize, self.word1);
        words.insert(2usize, self.word2);
        words.insert(3usize, self.word3);
        let mut value = decode(words, 0usize, sum);
        if self.address != 0 {
            value = real_part(load(self.address, comptime!(sum.part())));
            if comptime!(sum.is_complex()) {
                if self.word0 != 0 {
                    value = conjugate_if(self.word1 != 0, load(self.address, sum));
                }
            }
            value = select(
                self.word2 != 0,
                number(Real::cast_from(u32::cast_from(!equals(value, 0i64))), real(0.0f32)),
                value,
            );
        }
        value
    }

    /// The value of a factor for f32 elements, whatever type the kernel computes in.
    pub fn read_single(&self) -> f32 {
        if self.address == 0 { f32::reinterpret(self.word0) } else { Pointer::<f32>::new(self.address).load() }
    }
}
