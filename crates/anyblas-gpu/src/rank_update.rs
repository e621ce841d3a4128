//! The `rank_update` primitive. It streams the matrix in the order of its storage, as level 1 streams a vector.

use crate::catalogue::Catalogue;
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::Operand;
use crate::radix::Radix;
use crate::strided::{Strided, load_element, store_element};
use crate::sweep::{has_near_rows, width};
use crate::threads::*;
use anyblas_core::primitives::{RankUpdate, Strategy};
use anyblas_core::{Result, ScalarType};
use anyblas_kernel::prelude::*;
use itertools::iproduct;

/// The bytes that a thread has in flight.
const THREAD_BYTES: u32 = 32;
/// Rows that are shorter than this have too many pieces that they only partly fill.
const LEAST_ROW_BYTES: usize = 80;
/// Rows this long can spare the slots to start on a line of the cache, and not just on a sector.
const LINED_ROW_BYTES: usize = 4 << 10;
/// Past this the cache does not keep y from one row to the next, so the rows advance side by side.
const CACHED_ROW_BYTES: usize = 4 << 20;

arguments! {
    /// A track is a row of A, and in a triangle the row as far from the other end too, so that all are equally long.
    /// Each is cut into slots, and threads take the slots of one track after another.
    struct Operands {
        alpha: Coefficient,
        x: Strided,
        y: Strided,
        a: Operand,
        tracks: u32,
        track_slots: Radix,
        /// A row's slots start and end on a multiple of this many elements in memory. It is a power of two.
        grain: u32,
        /// This launch's first track, and its slots.
        first: u32,
        slots: u32,
        /// Blocks take turns among `streams` stretches of those, each of `stream_blocks` blocks.
        streams: Radix,
        stream_blocks: u32,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Update {
    scalar: ScalarType,
    symmetrize: bool,
    /// Whether a slot is an aligned piece of 16 bytes, and not one element.
    wide: bool,
}

impl Update {
    /// The elements in a slot.
    fn run(self) -> u32 {
        if self.wide { 16 / bytes(self.scalar) } else { 1 }
    }

    fn thread_slots(self) -> u32 {
        (THREAD_BYTES / (self.run() * bytes(self.scalar))).min(8)
    }
}

/// # Safety
/// The terms of [`Primitives::rank_update`](anyblas_core::primitives::Primitives::rank_update).
pub unsafe fn rank_update(gpu: &Gpu, &RankUpdate { alpha, x, y, a, symmetrize }: &RankUpdate) -> Result<Strategy> {
    let (a, x, y) = if has_near_rows(&a.layout) { (a, x, y) } else { (a.transpose(), y, x) };
    let (scalar, layout, size, width) = (a.scalar, a.layout, a.scalar.size(), width(&a.layout));
    let contiguous = (layout.column_stride, layout.column_growth) == (1, 0) && a.address.is_multiple_of(size as u64);
    let (kernel, grain_bytes) = match width * size {
        LINED_ROW_BYTES.. if contiguous => (Update { scalar, symmetrize, wide: true }, LINE_BYTES as u32),
        LEAST_ROW_BYTES.. if contiguous => (Update { scalar, symmetrize, wide: true }, SECTOR_BYTES),
        _ => (Update { scalar, symmetrize, wide: false }, bytes(scalar)),
    };
    let (alpha, x, y, a) = (Coefficient::new(alpha, scalar), Strided::new(&x), Strided::new(&y), Operand::new(&a)?);
    let is_triangle = a.rows == a.columns && width == layout.columns && (a.lowest == 0 || a.highest == 0);
    let (track_rows, elements) = if is_triangle { (2, a.columns + 1) } else { (1, width as u32) };
    let (tracks, grain) = (a.rows.div_ceil(track_rows), grain_bytes / bytes(scalar));
    // Each end of each row may waste all but one element of a grain.
    let track_slots = Radix::new((elements + 2 * track_rows * (grain - 1)) / grain * grain / kernel.run());
    in_batches(tracks as usize, track_slots.value as usize, |first, count| {
        let (first, slots) = (first as u32, count * track_slots.value);
        let streams = Radix::new(if width * size > CACHED_ROW_BYTES { count } else { 1 });
        let stream_blocks = slots.div_ceil(THREADS * kernel.thread_slots() * streams.value);
        let operands = Operands { alpha, x, y, a, tracks, track_slots, grain, first, slots, streams, stream_blocks };
        // SAFETY: the kernel touches only what the operands store, and one thread has each element.
        unsafe { gpu.launch(&kernel, grid(gpu, streams.value * stream_blocks, 1), &operands) }?;
        Ok(if kernel.wide { "tracks in pieces" } else { "tracks" })
    })
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for (scalar, symmetrize, wide) in iproduct!(ScalarType::COMMON, [false, true], [false, true]) {
        let (rank, slot) = (1 + u8::from(symmetrize), if wide { "pieces" } else { "elements" });
        catalogue.add(format!("rank_update-{scalar}-rank_{rank}_{slot}"), Update { scalar, symmetrize, wide });
    }
}

impl Kernel for Update {
    type Arguments = Operands;

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: 4, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, operands: Expand<Operands>) {
        compute_in(scope, self.scalar);
        update_slots::expand(scope, &operands, *self);
    }
}

/// Neighbouring elements of one row.
#[derive(CubeType)]
struct Slot {
    row: u32,
    /// Of its first element, which may be before the row's start.
    column: i32,
    address: u64,
    /// A bit for each element that is stored.
    stored: u32,
    #[cube(comptime)]
    variant: Update,
}

#[cube]
impl Slot {
    /// The launch's slot `number`. Past the last, it stores nothing.
    fn new(operands: &Operands, number: u32, #[comptime] variant: Update) -> Slot {
        let (grain, (run, size)) = (
            select(comptime!(variant.wide).runtime(), operands.grain, 1u32),
            comptime!((variant.run(), bytes(variant.scalar))),
        );
        let (track, place) = operands.track_slots.split(min(number, operands.slots - 1));
        let (a, own) = (&operands.a, operands.first + track);
        let (own_start, own_end) = a.stored_columns(own, 1u32);
        let own_span = (own_end - own_start + 2 * (grain - 1)) & !(grain - 1);
        let in_own = place * run < own_span;
        let row = select(in_own, own, a.rows - 1 - own);
        let exists = (number < operands.slots) & (in_own | (row >= operands.tracks));
        let (line, (start, end)) = (a.row(row), a.stored_columns(row, 1u32));
        let past_grain = (u32::cast_from(line.start) / size + start) & (grain - 1);
        let offset = i32::cast_from(place * run - select(in_own, 0u32, own_span) - past_grain);
        let before = clamp(-offset, 0i32, comptime!(run as i32));
        let until = clamp(i32::cast_from(end - start) - offset, before, comptime!(run as i32));
        let stored = (1u32 << u32::cast_from(until)) - (1u32 << u32::cast_from(before));
        let column = i32::cast_from(start) + offset;
        let address = if comptime!(variant.wide) {
            line.start + u64::cast_from(i64::cast_from(column) * comptime!(i64::from(size)))
        } else {
            line.at(u32::cast_from(column))
        };
        Slot { row, column, address, stored: select(exists, stored, 0u32), variant }
    }

    fn is_whole(&self) -> bool {
        comptime!(self.variant.wide).runtime() & (self.stored == comptime!((1u32 << self.variant.run()) - 1))
    }

    fn stores(&self, #[comptime] element: usize) -> bool {
        self.stored & comptime!(1u32 << element) != 0
    }

    fn at(&self, #[comptime] element: usize) -> u64 {
        self.address + comptime!((element * self.variant.scalar.size()) as u64)
    }

    fn fetch(&self) -> Words {
        let mut words = Words::new(0u32);
        if self.is_whole() {
            words = Pointer::<Words>::new(self.address).load();
        } else {
            #[unroll]
            for element in 0..comptime!(self.variant.run() as usize) {
                if self.stores(element) {
                    words |= load_element(self.at(element), element, comptime!(self.variant.scalar));
                }
            }
        }
        words
    }

    fn put(&self, words: Words) {
        if self.is_whole() {
            Pointer::<Words>::new(self.address).store(words);
        } else {
            #[unroll]
            for element in 0..comptime!(self.variant.run() as usize) {
                if self.stores(element) {
                    store_element(self.at(element), words, element, comptime!(self.variant.scalar));
                }
            }
        }
    }

    /// The elements that were [fetched](Self::fetch), with their terms added.
    fn updated(&self, words: Words, alpha: Number, operands: &Operands) -> Words {
        let (x, y, hermitian) = (&operands.x, &operands.y, operands.a.is_hermitian());
        let scalar = comptime!(self.variant.scalar);
        let mut values = zeros(comptime!(16 / bytes(scalar)));
        let factor = scale(alpha, x.read(self.row, scalar));
        let mirror = if comptime!(self.variant.symmetrize) { scale(alpha, y.read(self.row, scalar)) } else { zero() };
        #[unroll]
        for element in 0..comptime!(self.variant.run() as usize) {
            let column = min(u32::cast_from(self.column + comptime!(element as i32)), operands.a.columns - 1);
            let mut value = multiply_add(factor, y.read(column, scalar), decode(words, element, scalar));
            if comptime!(self.variant.symmetrize) {
                let other = conjugate_if(hermitian, x.read(column, scalar));
                value = multiply_add(conjugate_if(hermitian, mirror), other, value);
            }
            values[element] = select(hermitian & (column == self.row), real_part(value), value);
        }
        encode(&values, 0usize, scalar)
    }
}

#[cube]
fn update_slots(operands: &Operands, #[comptime] variant: Update) {
    let count = comptime!(variant.thread_slots() as usize);
    let (along, stream) = operands.streams.split(block_index());
    if along >= operands.stream_blocks {
        terminate!();
    }
    let first = (stream * operands.stream_blocks + along) * comptime!(count as u32 * THREADS) + UNIT_POS;
    let (mut slots, mut words) = (Sequence::<Slot>::new(), Array::<Words>::new(count));
    #[unroll]
    for index in 0..count {
        slots.push(Slot::new(operands, first + comptime!(index as u32 * THREADS), variant));
    }
    wait_for_previous_kernel();
    let alpha = operands.alpha.read(comptime!(variant.scalar));
    if !equals(alpha, 0i64) {
        #[unroll]
        for index in 0..count {
            words[index] = slots[index].fetch();
        }
        #[unroll]
        for index in 0..count {
            words[index] = slots[index].updated(words[index], alpha, operands);
        }
        #[unroll]
        for index in 0..count {
            slots[index].put(words[index]);
        }
    }
}
