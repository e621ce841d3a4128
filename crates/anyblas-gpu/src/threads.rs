//! How the threads of a block trade values, and how a kernel follows the one before it.

use crate::number::{Number, Real, im, number, re};
use anyblas_core::Result;
use anyblas_core::primitives::Strategy;
use anyblas_kernel::Architecture;
use anyblas_kernel::prelude::*;
use cubecl::intrinsic;

/// The threads in a block of a kernel that memory limits.
pub const THREADS: u32 = 256;
/// The bytes in a line of the cache.
pub const LINE_BYTES: u64 = 128;
/// A store that covers only part of an aligned piece of memory this long has to read it first.
pub const SECTOR_BYTES: u32 = 32;

/// Vulkan need not tell how many there are.
pub fn multiprocessors(gpu: &Gpu) -> u32 {
    gpu.properties().multiprocessors.unwrap_or(32)
}

/// Whether the kernel that is being compiled is for an NVIDIA architecture of at least this number.
pub fn is_sm_from(least: u32) -> bool {
    matches!(Target::current().architecture, Architecture::Sm(number) if number >= least)
}

fn can_overlap(target: &Target) -> bool {
    matches!(target.architecture, Architecture::Sm(90..))
}

/// Blocks that may start while the kernel before theirs ends. They begin with [`wait_for_previous_kernel`].
pub fn overlapping(threads: u32, target: &Target) -> Block {
    Block { overlaps_previous: can_overlap(target), ..Block::of(threads) }
}

/// Waits for the kernel before this one, whose end this one's start may overlap. It does not let the next one start
/// sooner, because that one's blocks would crowd onto the multiprocessors that this one leaves free.
#[cube]
pub fn wait_for_previous_kernel() {
    if comptime!(can_overlap(&Target::current())) {
        gpu_asm!("griddepcontrol.wait;");
    }
}

/// The most blocks that every GPU with clusters allows in one.
pub const MAX_CLUSTER: u32 = 8;

/// `gpu_asm!` would take a variable's address for its value.
#[cube]
pub fn read<T: CubePrimitive>(variable: T) -> T {
    intrinsic!(|scope| variable.read_value(scope).into())
}

/// The blocks of a cluster, which can [meet](sync_cluster).
pub fn cluster_blocks(target: &Target) -> u32 {
    if can_overlap(target) { MAX_CLUSTER } else { 1 }
}

/// A barrier for all the threads of a cluster.
#[cube]
pub fn sync_cluster() {
    if comptime!(cluster_blocks(&Target::current()) > 1) {
        gpu_asm!("barrier.cluster.arrive; barrier.cluster.wait;");
    } else {
        sync_cube();
    }
}

/// Starts to bring the line at an address into the L2 cache, on the GPUs that can.
#[cube]
pub fn prefetch(address: u64) {
    if comptime!(is_sm_from(0)) {
        gpu_asm!("prefetch.global.L2 [{}];", in(_) address);
    }
}

/// A grid of at least `blocks` by `slices`. Vulkan's first axis may be too short, so the blocks wrap into the third.
pub fn grid(gpu: &Gpu, blocks: u32, slices: u32) -> [u32; 3] {
    let layers = blocks.div_ceil(gpu.properties().max_grid[0]).max(1);
    [blocks.div_ceil(layers), slices, layers]
}

/// Launches for `count` members of `size` things each, in runs whose things a kernel can count in 30 bits.
/// `launch` gets a run's first member and its length.
pub fn in_batches(count: usize, size: usize, launch: impl Fn(usize, u32) -> Result<Strategy>) -> Result<Strategy> {
    let most = ((1 << 30) / size.max(1)).max(1);
    (0..count).step_by(most).try_fold("", |_, first| launch(first, (count - first).min(most) as u32))
}

/// Which of the blocks of a [`grid`] this is.
#[cube]
pub fn block_index() -> u32 {
    CUBE_POS_Z * CUBE_COUNT_X + CUBE_POS_X
}

/// The `value` of a lane of the wave, all of which must take part. It is `lane` itself, or if that is `relative`, the
/// one whose index differs from this one's in those bits.
#[cube]
pub fn shuffle<T: CubePrimitive>(value: T, lane: u32, #[comptime] relative: bool) -> T {
    let size = T::size().comptime();
    if comptime!(size == 8) {
        let bits = u64::reinterpret(value);
        let (low, high) = (u32::cast_from(bits), u32::cast_from(bits >> 32));
        T::reinterpret(
            u64::cast_from(shuffle_word(low, lane, relative))
                | u64::cast_from(shuffle_word(high, lane, relative)) << 32,
        )
    } else {
        T::reinterpret(shuffle_word(u32::reinterpret(value), lane, relative))
    }
}

/// On NVIDIA, CubeCL's shuffles first ask which lanes are active, which takes longer than the shuffle.
#[cube]
fn shuffle_word(word: u32, lane: u32, #[comptime] relative: bool) -> u32 {
    if comptime!(is_sm_from(0)) {
        let mode = comptime!(if relative { "bfly" } else { "idx" });
        let other: u32;
        gpu_asm!("shfl.sync.{mode}.b32 {}, {}, {}, 31, -1;", out(_) other, in(_) read::<u32>(word), in(_) read::<u32>(lane));
        other
    } else if comptime!(relative) {
        plane_shuffle_xor(word, lane)
    } else {
        plane_shuffle(word, lane)
    }
}

#[cube]
fn shuffle_number(value: Number, lane: u32, #[comptime] relative: bool) -> Number {
    let (parts, first) = (value.vector_size(), shuffle::<Real>(re(value), lane, relative));
    number(first, if comptime!(parts == 2) { shuffle::<Real>(im(value), lane, relative) } else { first })
}

/// The `value` of the lane whose index differs from this one's in the bit `distance`.
#[cube]
pub fn shuffle_xor(value: Number, #[comptime] distance: u32) -> Number {
    shuffle_number(value, distance.runtime(), true)
}

/// The sum over the threads whose indices differ only in the bits of `mask`, which is the same for all [`THREADS`].
#[cube]
pub fn sum_over_block(value: Number, mask: u32) -> Number {
    let mut scratch = Shared::<[Number]>::new_slice(comptime!(THREADS as usize));
    let mut sum = value;
    sync_plane();
    #[unroll]
    for bit in 0..comptime!(THREADS.ilog2()) {
        let distance = comptime!(1u32 << bit);
        if mask & distance != 0 {
            if comptime!(distance < Target::current().wave_size) {
                sum += shuffle_xor(sum, distance);
            } else {
                sync_cube();
                scratch[UNIT_POS as usize] = sum;
                sync_cube();
                sum += scratch[(UNIT_POS ^ distance) as usize];
            }
        }
    }
    sum
}

/// The sum over each aligned group of `lanes` lanes of a wave.
#[cube]
pub fn sum_over_lanes(value: Number, #[comptime] lanes: u32) -> Number {
    let mut sum = value;
    #[unroll]
    for bit in 0..comptime!(lanes.ilog2()) {
        sum += shuffle_xor(sum, comptime!(1u32 << bit));
    }
    sum
}

/// The `value` of lane `source` in this thread's aligned group of `lanes` lanes.
#[cube]
pub fn broadcast(value: Number, source: u32, #[comptime] lanes: u32) -> Number {
    let lane = UNIT_POS % comptime!(Target::current().wave_size) / lanes * lanes + source;
    shuffle_number(value, lane, false)
}

/// An index into shared memory, with the proof that sums of a few such cannot wrap. Compilers then step its address, or
/// keep an offset in the instruction, where they would otherwise work each address out anew.
#[cube]
pub fn unwrapped(index: u32) -> u32 {
    index & 0xffff
}
