//! How one block of a solve passes numbers to others.

use crate::number::*;
use crate::threads::is_sm_from;
use anyblas_core::{Backend, ScalarType};
use anyblas_kernel::prelude::*;

/// Whether a block may wait for one that has started. Vulkan promises no progress between blocks.
pub fn blocks_may_wait(target: &Target) -> bool {
    target.backend() != Backend::Vulkan
}

arguments! {
    /// A place for one sum for each row.
    ///
    /// Where blocks may wait, it starts as zeros, and each 32 bits of a number travel in one word with a bit that says
    /// they have arrived. That takes one trip through the cache, where data behind a flag takes three.
    pub struct Mailbox {
        pub address: u64,
    }
}

/// The bytes of one row's place.
pub fn place_bytes(scalar: ScalarType) -> u64 {
    2 * scalar.sum().size() as u64
}

#[cube]
impl Mailbox {
    fn place(&self, row: u32, #[comptime] scalar: ScalarType) -> u64 {
        self.address + u64::cast_from(row) * comptime!(place_bytes(scalar))
    }

    pub fn post(&self, row: u32, value: Number, #[comptime] scalar: ScalarType) {
        let sum = comptime!(scalar.sum());
        if comptime!(blocks_may_wait(&Target::current())) {
            let mut copies = Array::<Number>::new(4usize);
            #[unroll]
            for copy in 0..4usize {
                copies[copy] = value;
            }
            let (words, place) = (encode(&copies, 0usize, sum), Pointer::<Atomic<u64>>::new(self.place(row, scalar)));
            #[unroll]
            for word in 0..comptime!(sum.size() / 4) {
                let letter = u64::cast_from(words.extract(word)) | comptime!(1u64 << 32);
                if comptime!(is_sm_from(70)) {
                    // CubeCL's atomic store is an exchange, which takes longer.
                    let offset = comptime!(8 * word);
                    gpu_asm!("st.relaxed.gpu.global.u64 [{}+{offset}], {};", in(_) place.address(), in(_) letter);
                } else {
                    place.slice(4usize)[word].store(letter);
                }
            }
        } else {
            store(self.place(row, scalar), value, sum);
        }
    }

    /// What was posted for a row, as soon as it is there. The longest numbers keep the cache so busy that a
    /// `patient` thread, which no other is waiting for, asks less often.
    pub fn collect(&self, row: u32, patient: bool, #[comptime] scalar: ScalarType) -> Number {
        let sum = comptime!(scalar.sum());
        if comptime!(blocks_may_wait(&Target::current())) {
            let place = Pointer::<Atomic<u64>>::new(self.place(row, scalar));
            let mut words = Words::new(0u32);
            let mut arrived = 0u64;
            while arrived == 0 {
                arrived = 1;
                #[unroll]
                for word in 0..comptime!(sum.size() / 4) {
                    let letter = place.slice(4usize)[word].load();
                    words.insert(word, u32::cast_from(letter));
                    arrived &= letter >> 32;
                }
                if comptime!(is_sm_from(70) && sum.size() > 8) {
                    if patient && arrived == 0 {
                        gpu_asm!("nanosleep.u32 300;");
                    }
                }
            }
            decode(words, 0usize, sum)
        } else {
            load(self.place(row, scalar), sum)
        }
    }
}
