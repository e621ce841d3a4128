//! Copies evenly spaced elements to shared memory. From sm_80 on they pass through no register, so any number can be
//! in flight.

use crate::number::*;
use crate::threads::{is_sm_from, unwrapped};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;
use cubecl_cpp::cuda::ptx::generic_to_shared;

/// The asynchronous copies in a turn of their loop.
const COPIES: u32 = 4;

/// One thread's elements: every `spacing`-th from `first`, of those from `start` to `end`.
#[derive(CubeType)]
pub struct Stretch {
    pub first: u32,
    pub spacing: u32,
    pub start: u32,
    pub end: u32,
    /// Where element `first` is, and the bytes between consecutive elements.
    pub address: u64,
    pub stride: i64,
    /// The same in shared memory, counted in elements.
    pub place: u32,
    pub pitch: u32,
    /// A place that nobody reads. Storing there in place of an absent element needs no branch.
    pub spare: u32,
}

#[cube]
impl Stretch {
    /// Starts the copy, which [`finish_staging`] ends. If it passes through registers, it takes `trip_bytes` at once.
    pub fn stage(&self, shared: &mut [Number], #[comptime] trip_bytes: u32, #[comptime] scalar: ScalarType) {
        if comptime!(is_sm_from(80) && !scalar.is_half()) {
            self.copy(generic_to_shared::<Number>(shared.as_ptr()), scalar);
        } else {
            self.load_and_store(shared, comptime!(trip_bytes / bytes(scalar.sum())), scalar);
        }
    }

    fn has(&self, index: u32) -> bool {
        index - self.start < self.end - min(self.start, self.end)
    }

    fn copy(&self, shared: u32, #[comptime] scalar: ScalarType) {
        let (size, part) = comptime!((bytes(scalar), bytes(scalar.part())));
        // A complex number need only be aligned like its parts.
        if comptime!(!scalar.is_complex()).runtime() | (self.address % comptime!(u64::from(size)) == 0) {
            self.copy_bytes(shared, 0u32, size, size);
        } else {
            #[unroll]
            for index in 0..comptime!(size / part) {
                self.copy_bytes(shared, comptime!(index * part), part, size);
            }
        }
    }

    /// Copies `len` bytes from `offset` of each element, which has `size`.
    fn copy_bytes(&self, shared: u32, #[comptime] offset: u32, #[comptime] len: u32, #[comptime] size: u32) {
        let (gap, step) =
            (u64::cast_from(self.stride * i64::cast_from(self.spacing)), self.spacing * self.pitch * size);
        let mut from = self.address + comptime!(u64::from(offset));
        let mut to = shared + self.place * size + offset;
        for index in range_stepped(self.first, self.end, self.spacing * COPIES) {
            #[unroll]
            for i in 0..COPIES {
                let wanted = u32::cast_from(self.has(index + self.spacing * i));
                gpu_asm!(
                    "{{ .reg .pred p; setp.ne.u32 p, {2}, 0; @p cp.async.ca.shared.global.L2::256B [{0}], [{1}], {len}; }}",
                    in(_) to + step * i, in(_) from + gap * comptime!(u64::from(i)), in(_) wanted
                );
            }
            from += gap * comptime!(u64::from(COPIES));
            to += step * COPIES;
        }
    }

    fn load_and_store(&self, shared: &mut [Number], #[comptime] trip: u32, #[comptime] scalar: ScalarType) {
        for index in range_stepped(self.first, self.end, self.spacing * trip) {
            if self.has(index) & self.has(index + self.spacing * comptime!(trip - 1)) {
                self.move_trip(index, shared, false, trip, scalar);
            } else {
                self.move_trip(index, shared, true, trip, scalar);
            }
        }
    }

    /// Moves `trip` elements from `index` on. Unless they are `tested`, it has them all.
    fn move_trip(
        &self,
        index: u32,
        shared: &mut [Number],
        #[comptime] tested: bool,
        #[comptime] trip: u32,
        #[comptime] scalar: ScalarType,
    ) {
        let (ahead, gap) = (index - self.first, self.stride * i64::cast_from(self.spacing));
        let mut from = self.address + u64::cast_from(self.stride * i64::cast_from(ahead));
        let mut values = Array::<Number>::new(comptime!(trip as usize));
        #[unroll]
        for i in 0..trip {
            values[i as usize] = load_if(!tested.runtime() | self.has(index + self.spacing * i), from, 0i64, scalar);
            from += u64::cast_from(gap);
        }
        let (place, step) = (unwrapped(self.place + ahead * self.pitch), unwrapped(self.spacing * self.pitch));
        #[unroll]
        for i in 0..trip {
            let wanted = !tested.runtime() | self.has(index + self.spacing * i);
            shared[select(wanted, place + step * i, self.spare) as usize] = values[i as usize];
        }
    }
}

/// Waits until all that the block has [staged](Stretch::stage) is in shared memory.
#[cube]
pub fn finish_staging() {
    if comptime!(is_sm_from(80)) {
        gpu_asm!("cp.async.wait_all;");
    }
    sync_cube();
}
