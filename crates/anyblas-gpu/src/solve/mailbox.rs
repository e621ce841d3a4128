//! How one block of a solve passes numbers to others.

use crate::number::*;
use crate::threads::{is_sm_from, shuffle};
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

/// The threads that [collect](Mailbox::collect) one number: one for each of its words.
pub fn readers(scalar: ScalarType) -> u32 {
    bytes(scalar.sum()) / 4
}

#[cube]
impl Mailbox {
    fn place(&self, row: u32, #[comptime] scalar: ScalarType) -> u64 {
        self.address + u64::cast_from(row) * comptime!(place_bytes(scalar))
    }

    /// Posts a row's number, which each `member` of its group holds. They write a word each.
    pub fn post(&self, row: u32, member: u32, value: Number, #[comptime] scalar: ScalarType) {
        let sum = comptime!(scalar.sum());
        if comptime!(blocks_may_wait(&Target::current())) {
            let mut copies = Array::<Number>::new(4usize);
            #[unroll]
            for copy in 0..4usize {
                copies[copy] = value;
            }
            let words = encode(&copies, 0usize, sum);
            let mut own = words.extract(0usize);
            #[unroll]
            for word in 1..comptime!(readers(scalar)) {
                own = select(member == word, words.extract(comptime!(word as usize)), own);
            }
            let (place, letter) = (self.word(row, member, scalar), u64::cast_from(own) | comptime!(1u64 << 32));
            if member < comptime!(readers(scalar)) {
                if comptime!(is_sm_from(70)) {
                    // CubeCL's atomic store is an exchange, which takes longer.
                    gpu_asm!("st.relaxed.gpu.global.u64 [{}], {};", in(_) place.address(), in(_) letter);
                } else {
                    place.slice(1usize)[0].store(letter);
                }
            }
        } else if member == 0 {
            store(self.place(row, scalar), value, sum);
        }
    }

    /// What was posted for a row, as soon as it is there. Where blocks may wait, whole waves take part, with
    /// [`readers`] neighbouring lanes to a row, the first of which gets it.
    pub fn collect(&self, row: u32, #[comptime] scalar: ScalarType) -> Number {
        let (sum, readers) = comptime!((scalar.sum(), readers(scalar)));
        if comptime!(blocks_may_wait(&Target::current())) {
            let place = self.word(row, UNIT_POS % readers, scalar);
            let mut letter = 0u64;
            while letter >> 32 == 0 {
                letter = place.slice(1usize)[0].load();
            }
            let mut words = Words::new(u32::cast_from(letter));
            #[unroll]
            for word in 1..readers {
                words.insert(comptime!(word as usize), shuffle::<u32>(u32::cast_from(letter), word.runtime(), true));
            }
            decode(words, 0usize, sum)
        } else {
            load(self.place(row, scalar), sum)
        }
    }

    fn word(&self, row: u32, word: u32, #[comptime] scalar: ScalarType) -> Pointer<Atomic<u64>> {
        Pointer::<Atomic<u64>>::new(self.place(row, scalar)).offset(i64::cast_from(word))
    }
}
