//! The `reduce` primitive. Each block of one launch leaves a tally, and one block of a second merges those in order.

use crate::Accelerator;
use crate::catalogue::Catalogue;
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::scaling::{absolute_parts, add_square, larger_part, range_of, range_scale};
use crate::strided::{Chunk, ChunkShape, Strided};
use crate::threads::*;
use anyblas_core::primitives::{Destination, Extreme, IndexFormat, Reduce, Reduction, Strategy};
use anyblas_core::{Factor, Result, ScalarType};
use anyblas_kernel::prelude::*;
use itertools::iproduct;

/// The 16-byte pieces that a thread has in flight, over all of its vectors.
const PIECES: usize = 4;
/// The blocks for each multiprocessor. They all fit at once, and have 64 KiB in flight.
const RESIDENT: u32 = 4;
/// One block takes this many chunks in less time than a second launch adds.
const CHUNKS_FOR_ONE_BLOCK: usize = 4;
/// The tallies that a thread has in flight.
const TALLY_TRIP: u32 = 3;
/// The room for one tally in the workspace: its key, and its value from the middle on.
const TALLY_BYTES: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Dot,
    /// With the type of its result.
    WideDot(ScalarType),
    Norm,
    AbsoluteSum,
    Sum,
    Find,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Fold {
    kind: Kind,
    scalar: ScalarType,
}

impl Fold {
    fn has_y(self) -> bool {
        matches!(self.kind, Kind::Dot | Kind::WideDot(_))
    }

    fn shape(self) -> ChunkShape {
        ChunkShape { scalar: self.scalar, pieces: if self.has_y() { PIECES / 2 } else { PIECES } }
    }

    fn sum(self) -> ScalarType {
        if let Kind::WideDot(_) = self.kind { ScalarType::F64 } else { self.scalar.sum() }
    }

    fn result_bytes(self, search: Search) -> usize {
        match self.kind {
            Kind::Dot | Kind::Sum => self.sum().size(),
            Kind::WideDot(result) => result.size(),
            Kind::Norm | Kind::AbsoluteSum => self.sum().part().size(),
            Kind::Find => search.index_bytes as usize,
        }
    }
}

arguments! {
    /// An [`Extreme`] and an [`IndexFormat`].
    struct Search {
        by_size: u32,
        lowest: u32,
        first_index: i64,
        index_bytes: u32,
    }

    struct Operands {
        x: Strided,
        y: Strided,
        len: u64,
        /// What a wide dot product starts from, in f32.
        start: Coefficient,
        search: Search,
        tallies: u64,
        /// The tallies to merge in place of the vectors, or 0.
        merged: u32,
        result: u64,
    }
}

impl Search {
    fn new(&Reduce { reduction, x, .. }: &Reduce) -> Self {
        let Reduction::Find(extreme, format) = reduction else {
            return Self { by_size: 1, lowest: 0, first_index: 0, index_bytes: 0 };
        };
        Self {
            by_size: matches!(extreme, Extreme::Largest | Extreme::Smallest).into(),
            lowest: matches!(extreme, Extreme::Smallest | Extreme::Minimum).into(),
            first_index: (format != IndexFormat::FromZero && x.len > 0).into(),
            index_bytes: if format == IndexFormat::NarrowFromOne { 4 } else { 8 },
        }
    }
}

#[cube]
impl Search {
    /// The element with the highest score is the one that is sought.
    fn score(&self, element: Number) -> Number {
        let measure = select(self.by_size != 0, absolute_parts(element), re(element));
        Number::new(select(self.lowest != 0, -measure, measure))
    }
}

/// # Safety
/// The terms of [`Primitives::reduce`](anyblas_core::primitives::Primitives::reduce).
pub unsafe fn reduce(device: &Accelerator, job: &Reduce) -> Result<Strategy> {
    let Reduce { reduction, x, result } = *job;
    let (kind, y, start) = match reduction {
        Reduction::Dot(y) => (Kind::Dot, y, Factor::ZERO),
        Reduction::WideDot { y, start, result } => (Kind::WideDot(result), y, start),
        Reduction::Norm => (Kind::Norm, x, Factor::ZERO),
        Reduction::AbsoluteSum => (Kind::AbsoluteSum, x, Factor::ZERO),
        Reduction::Sum => (Kind::Sum, x, Factor::ZERO),
        Reduction::Find(..) => (Kind::Find, x, Factor::ZERO),
    };
    let fold = Fold { kind, scalar: x.scalar };
    let gpu = device.supporting(fold.sum())?;
    let chunks = x.len.div_ceil(fold.shape().elements() as usize);
    let blocks =
        if chunks <= CHUNKS_FOR_ONE_BLOCK { 1 } else { chunks.min((RESIDENT * multiprocessors(gpu)) as usize) as u32 };
    let search = Search::new(job);
    let queue = |result| {
        let workspace = gpu.workspace(u64::from(blocks) * TALLY_BYTES)?;
        let (len, start, tallies) = (x.len as u64, Coefficient::new(start, ScalarType::F32), workspace.address());
        let operands =
            Operands { x: Strided::new(&x), y: Strided::new(&y), len, start, search, tallies, merged: 0, result };
        // SAFETY: the kernel reads the vectors, and writes only the workspace and the result.
        unsafe {
            gpu.launch(&fold, [blocks, 1, 1], &operands)?;
            gpu.launch(&fold, [(blocks > 1).into(), 1, 1], &Operands { merged: blocks, ..operands })
        }
    };
    match result {
        Destination::Device(address) => queue(address)?,
        Destination::Host(place) => {
            // SAFETY: the caller's place has the size of the result.
            gpu.answer(unsafe { std::slice::from_raw_parts_mut(place, fold.result_bytes(search)) }, queue)?;
        }
    }
    Ok(if blocks > 1 { "split" } else { "one block" })
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for (kind, scalar) in
        iproduct!([Kind::Dot, Kind::Norm, Kind::AbsoluteSum, Kind::Sum, Kind::Find], ScalarType::COMMON)
    {
        catalogue.add(format!("reduce-{scalar}-{kind:?}").to_lowercase(), Fold { kind, scalar });
    }
    for result in [ScalarType::F32, ScalarType::F64] {
        catalogue
            .add(format!("reduce-f32-widedot_{result}"), Fold { kind: Kind::WideDot(result), scalar: ScalarType::F32 });
    }
}

impl Kernel for Fold {
    type Arguments = Operands;

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: RESIDENT, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, operands: Expand<Operands>) {
        compute_in(scope, self.sum());
        fold_block::expand(scope, &operands, *self);
    }
}

/// What is known of some elements. The key of a norm is the third of the range by which its squares were scaled, and
/// the key of a search is the index of its best score.
#[derive(CubeType)]
struct Tally {
    value: Number,
    key: i64,
}

#[cube]
impl Tally {
    #[allow(unused_mut, reason = "only a mutable variable makes a field that a kernel can assign to")]
    fn empty(#[comptime] kind: Kind) -> Tally {
        let mut value = nothing(kind);
        let mut key = comptime!(-i64::from(kind == Kind::Norm)).runtime();
        Tally { value, key }
    }

    fn merge(&mut self, value: Number, key: i64, #[comptime] kind: Kind) {
        if comptime!(kind == Kind::Find) {
            let wins = re(value) > re(self.value) || re(value) == re(self.value) && key < self.key;
            self.value = select(wins, value, self.value);
            self.key = select(wins, key, self.key);
        } else if comptime!(kind == Kind::Norm) {
            let range = max(key, self.key);
            self.value = lower(self.value, range - self.key) + lower(value, range - key);
            self.key = range;
        } else {
            self.value += value;
        }
    }

    /// Gives every thread the tally of the whole block.
    fn merge_block(&mut self, #[comptime] kind: Kind) {
        let wave = comptime!(Target::current().wave_size);
        sync_plane();
        #[unroll]
        for bit in 0..comptime!(THREADS.ilog2()) {
            let distance = comptime!(1u32 << (bit % wave.ilog2()));
            if comptime!(bit > 0 && distance == 1) {
                self.turn_to_lanes(wave);
            }
            self.merge(shuffle_xor(self.value, distance), shuffle::<i64>(self.key, distance.runtime(), true), kind);
        }
    }

    /// Gives neighbouring lanes the tallies of neighbouring waves.
    fn turn_to_lanes(&mut self, #[comptime] wave: u32) {
        let waves = comptime!(THREADS / wave);
        let mut values = Shared::<[Number]>::new_slice(comptime!(waves as usize));
        let mut keys = Shared::<[i64]>::new_slice(comptime!(waves as usize));
        if UNIT_POS % wave == 0 {
            values[(UNIT_POS / wave) as usize] = self.value;
            keys[(UNIT_POS / wave) as usize] = self.key;
        }
        sync_cube();
        self.value = values[(UNIT_POS % waves) as usize];
        self.key = keys[(UNIT_POS % waves) as usize];
    }

    /// Takes in this thread's part of a chunk. Zeros past the end change no sum, and a repeated element wins no search.
    fn add_chunk(&mut self, chunk: &Chunk, operands: &Operands, #[comptime] fold: Fold) {
        let (shape, run) = comptime!((fold.shape(), fold.shape().run()));
        let slots = comptime!(shape.pieces * run);
        let mut xs = Array::<Words>::new(shape.pieces);
        let mut ys = Array::<Words>::new(shape.pieces);
        chunk.fetch_padded(&operands.x, &mut xs, comptime!(fold.kind == Kind::Find));
        if comptime!(fold.has_y()) {
            chunk.fetch(&operands.y, &mut ys);
        }
        let mut value = nothing(fold.kind);
        let mut key = 0i64;
        if comptime!(fold.has_y()) {
            #[unroll]
            for slot in 0..slots {
                value =
                    multiply_add(element(&operands.x, &xs, slot, fold), element(&operands.y, &ys, slot, fold), value);
            }
        } else if comptime!(fold.kind == Kind::Norm) {
            let mut largest = real(0.0f32);
            #[unroll]
            for slot in 0..slots {
                largest = max(largest, larger_part(element(&operands.x, &xs, slot, fold)));
            }
            let factor = Number::new(range_scale(range_of(largest)));
            #[unroll]
            for slot in 0..slots {
                value = Number::new(add_square(re(value), element(&operands.x, &xs, slot, fold) * factor));
            }
            key = i64::cast_from(range_of(largest));
        } else if comptime!(fold.kind == Kind::Find) {
            // A NaN loses every comparison, but wins in first place.
            let first_is_nan = is_nan(absolute_parts(element(&operands.x, &xs, 0usize, fold)));
            value = select(first_is_nan & (chunk.index(0u32) == 0), -value, value);
            let mut best = 0u32;
            #[unroll]
            for slot in 0..slots {
                let score = operands.search.score(element(&operands.x, &xs, slot, fold));
                let wins = re(score) > re(value);
                best = select(wins, comptime!(slot as u32).runtime(), best);
                value = select(wins, score, value);
            }
            key = i64::cast_from(chunk.index(best));
        } else {
            #[unroll]
            for slot in 0..slots {
                let term = element(&operands.x, &xs, slot, fold);
                value += if comptime!(fold.kind == Kind::Sum) { term } else { Number::new(absolute_parts(term)) };
            }
        }
        self.merge(value, key, fold.kind);
    }

    /// Writes the result for the tally of the whole vector.
    fn write_result(&self, operands: &Operands, #[comptime] fold: Fold) {
        let address = operands.result;
        if comptime!(fold.kind == Kind::Find) {
            let index = self.key + operands.search.first_index;
            if operands.search.index_bytes == 4 {
                Pointer::<i32>::new(address).store(i32::cast_from(index));
            } else {
                Pointer::<i64>::new(address).store(index);
            }
        } else if comptime!(matches!(fold.kind, Kind::Dot | Kind::Sum)) {
            store(address, self.value, comptime!(fold.sum()));
        } else if comptime!(fold.kind == Kind::Norm) {
            Pointer::<Real>::new(address).store(re(self.value).sqrt() * range_scale(-i32::cast_from(self.key)));
        } else if comptime!(fold.kind == Kind::WideDot(ScalarType::F32)) {
            Pointer::<f32>::new(address).store(f32::cast_from(re(self.value)));
        } else {
            Pointer::<Real>::new(address).store(re(self.value));
        }
    }

    /// Takes in this thread's share of the tallies that `blocks` blocks left.
    fn add_tallies(&mut self, operands: &Operands, blocks: u32, #[comptime] kind: Kind) {
        for first in range_stepped(UNIT_POS, blocks, comptime!(TALLY_TRIP * THREADS)) {
            #[unroll]
            for ahead in 0..TALLY_TRIP {
                let index = first + ahead * THREADS;
                let (value, key) = tally_at(operands, min(index, blocks - 1));
                let empty = Tally::empty(kind);
                self.merge(
                    select(index < blocks, value.load(), empty.value),
                    select(index < blocks, key.load(), empty.key),
                    kind,
                );
            }
        }
    }
}

/// The value of a tally of no elements.
#[cube]
fn nothing(#[comptime] kind: Kind) -> Number {
    Number::cast_from(f32::reinterpret(
        comptime!(if kind == Kind::Find { f32::NEG_INFINITY.to_bits() } else { 0 }).runtime(),
    ))
}

/// A sum of squares, at the scale of a range that is `steps` thirds higher. It stays NaN if it was.
#[cube]
fn lower(squares: Number, steps: i64) -> Number {
    let once = Number::new(range_scale(i32::cast_from(steps > 0)));
    let twice = Number::new(range_scale(i32::cast_from(steps > 1)));
    squares * once * once * twice
}

#[cube]
fn element(vector: &Strided, pieces: &Array<Words>, #[comptime] slot: usize, #[comptime] fold: Fold) -> Number {
    let (piece, index) = comptime!((slot / fold.shape().run(), slot % fold.shape().run()));
    if comptime!(matches!(fold.kind, Kind::WideDot(_))) {
        Number::cast_from(f32::reinterpret(pieces[piece].extract(index)))
    } else if comptime!(matches!(fold.kind, Kind::Dot | Kind::Sum)) {
        vector.decode(pieces[piece], index, fold.scalar)
    } else {
        decode(pieces[piece], index, fold.scalar)
    }
}

#[cube]
fn tally_at(operands: &Operands, index: u32) -> (Pointer<Number>, Pointer<i64>) {
    let address = operands.tallies + u64::cast_from(index) * TALLY_BYTES;
    (Pointer::<Number>::new(address + comptime!(TALLY_BYTES / 2)), Pointer::<i64>::new(address))
}

#[cube]
fn fold_block(operands: &Operands, #[comptime] fold: Fold) {
    wait_for_previous_kernel();
    let mut tally = Tally::empty(fold.kind);
    tally.add_tallies(operands, operands.merged, fold.kind);
    let wide = operands.x.is_wide(0u64, fold.scalar) && operands.y.is_wide(0u64, fold.scalar);
    let elements = comptime!(fold.shape().elements()).runtime();
    let mut first = u64::cast_from(CUBE_POS_X * elements);
    while first < operands.len && operands.merged == 0 {
        tally.add_chunk(&Chunk::new(first, operands.len, elements, wide, comptime!(fold.shape())), operands, fold);
        first += u64::cast_from(CUBE_COUNT_X * elements);
    }
    if comptime!(matches!(fold.kind, Kind::WideDot(_))) {
        let start = Number::cast_from(operands.start.read_single());
        tally.value += select((CUBE_COUNT_X == 1) & (UNIT_POS == 0), start, zero());
    }
    // The host may return as soon as it sees the result, so every read comes before the barrier in this merge.
    tally.merge_block(fold.kind);
    if UNIT_POS == 0 {
        if CUBE_COUNT_X == 1 {
            tally.write_result(operands, fold);
        } else {
            let (value, key) = tally_at(operands, CUBE_POS_X);
            value.store(tally.value);
            key.store(tally.key);
        }
    }
}
