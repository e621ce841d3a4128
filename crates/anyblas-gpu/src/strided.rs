//! A vector as a kernel's argument, and the chunks in which level 1 streams it.

use crate::number::*;
use crate::operand::Line;
use crate::threads::THREADS;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

arguments! {
    /// A [`Vector`](anyblas_core::Vector) without its length. The stride is in bytes.
    pub struct Strided {
        pub address: u64,
        pub stride: i64,
        conjugate: u32,
    }
}

impl Strided {
    pub fn new(vector: &anyblas_core::Vector) -> Self {
        let stride = vector.stride as i64 * vector.scalar.size() as i64;
        Self { address: vector.address, stride, conjugate: vector.conjugate.into() }
    }
}

#[cube]
impl Strided {
    pub fn at(&self, index: u32) -> u64 {
        self.address + u64::cast_from(index) * u64::cast_from(self.stride)
    }

    pub fn line(&self) -> Line {
        Line { start: self.address, stride: self.stride, growth: 0i32 }
    }

    pub fn is_conjugated(&self) -> bool {
        self.conjugate != 0
    }

    /// An element, conjugated if the vector is.
    pub fn read(&self, index: u32, #[comptime] scalar: ScalarType) -> Number {
        self.read_at(self.at(index), scalar)
    }

    pub fn read_at(&self, address: u64, #[comptime] scalar: ScalarType) -> Number {
        conjugate_if(self.is_conjugated(), load(address, scalar))
    }

    /// An element of a piece that was [fetched](Chunk::fetch), conjugated if the vector is.
    pub fn decode(&self, piece: Words, #[comptime] element: usize, #[comptime] scalar: ScalarType) -> Number {
        conjugate_if(self.is_conjugated(), decode(piece, element, scalar))
    }

    /// Whether whole pieces can be moved from element `first` on.
    pub fn is_wide(&self, first: u64, #[comptime] scalar: ScalarType) -> bool {
        let size = comptime!(u64::from(bytes(scalar)));
        (self.address + first * size) % 16 == 0 && self.stride == comptime!(size as i64)
    }
}

/// What a block takes of a vector at a time. Each thread has `pieces` pieces of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkShape {
    pub scalar: ScalarType,
    pub pieces: usize,
}

impl ChunkShape {
    /// The elements in a piece.
    pub fn run(self) -> usize {
        16 / self.scalar.size()
    }

    pub fn elements(self) -> u32 {
        THREADS * (self.pieces * self.run()) as u32
    }
}

/// One block's elements. They travel as bits, so a copy changes none.
#[derive(CubeType)]
pub struct Chunk {
    first: u64,
    len: u32,
    /// Whether a piece is consecutive elements. Otherwise neighbouring threads take neighbouring elements.
    wide: bool,
    #[cube(comptime)]
    shape: ChunkShape,
}

#[cube]
impl Chunk {
    /// At most `most` of the elements from `first` to `end`, of vectors that may all be [wide](Strided::is_wide).
    pub fn new(first: u64, end: u64, most: u32, wide: bool, #[comptime] shape: ChunkShape) -> Chunk {
        let len = u32::cast_from(min(end - first, u64::cast_from(most)));
        Chunk { first, len, wide: wide && len == comptime!(shape.elements()), shape }
    }

    /// Whether this thread has any element.
    pub fn is_mine(&self) -> bool {
        UNIT_POS < self.len
    }

    /// The index in the vector of this thread's element `slot`. It rises with the slot.
    pub fn index(&self, slot: u32) -> u64 {
        let run = comptime!(self.shape.run() as u32);
        let in_piece = (slot / run * THREADS + UNIT_POS) * run + slot % run;
        self.first + u64::cast_from(select(self.wide, in_piece, slot * THREADS + UNIT_POS))
    }

    /// This thread's pieces of a vector, with zeros past its end.
    pub fn fetch(&self, vector: &Strided, pieces: &mut Array<Words>) {
        self.fetch_padded(vector, pieces, false);
    }

    /// The same, but if it `repeats`, the last element takes the place of the zeros.
    pub fn fetch_padded(&self, vector: &Strided, pieces: &mut Array<Words>, #[comptime] repeats: bool) {
        let shape = comptime!(self.shape);
        let start = vector.address + self.first * u64::cast_from(vector.stride);
        if self.wide {
            #[unroll]
            for piece in 0..shape.pieces {
                pieces[piece] = whole_piece(start, piece).load();
            }
        } else {
            #[unroll]
            for piece in 0..shape.pieces {
                let mut words = Words::new(0u32);
                #[unroll]
                for element in 0..comptime!(shape.run()) {
                    // A load that is not under a branch can be issued before the last one has ended.
                    let place = UNIT_POS + comptime!((piece * shape.run() + element) as u32 * THREADS);
                    let address = start + u64::cast_from(min(place, self.len - 1)) * u64::cast_from(vector.stride);
                    let kept = repeats.runtime() | (place < self.len);
                    words |= select(kept, load_element(address, element, shape.scalar), Words::new(0u32));
                }
                pieces[piece] = words;
            }
        }
    }

    /// Writes this thread's pieces of a vector.
    pub fn put(&self, vector: &Strided, pieces: &Array<Words>) {
        let shape = comptime!(self.shape);
        let start = vector.address + self.first * u64::cast_from(vector.stride);
        if self.wide {
            #[unroll]
            for piece in 0..shape.pieces {
                whole_piece(start, piece).store(pieces[piece]);
            }
        } else {
            #[unroll]
            for slot in 0..comptime!(shape.pieces * shape.run()) {
                let place = UNIT_POS + comptime!(slot as u32 * THREADS);
                if place < self.len {
                    let address = start + u64::cast_from(place) * u64::cast_from(vector.stride);
                    store_element(
                        address,
                        pieces[comptime!(slot / shape.run())],
                        comptime!(slot % shape.run()),
                        shape.scalar,
                    );
                }
            }
        }
    }
}

#[cube]
fn whole_piece(start: u64, #[comptime] piece: usize) -> Pointer<Words> {
    Pointer::<Words>::new(start).offset(i64::cast_from(UNIT_POS)).offset(comptime!(piece as i64 * i64::from(THREADS)))
}

/// A piece that is zero but for one element, which comes from `address`.
#[cube]
pub fn load_element(address: u64, #[comptime] element: usize, #[comptime] scalar: ScalarType) -> Words {
    let mut words = Words::new(0u32);
    if comptime!(scalar.is_half()) {
        let bits = u32::cast_from(Pointer::<u16>::new(address).load());
        words.insert(comptime!(element / 2), bits << comptime!(element as u32 % 2 * 16));
    } else {
        #[unroll]
        for word in 0..comptime!(scalar.size() / 4) {
            let bits = Pointer::<u32>::new(address).offset(comptime!(word as i64)).load();
            words.insert(comptime!(element * scalar.size() / 4 + word), bits);
        }
    }
    words
}

/// Writes one element of a piece to `address`.
#[cube]
pub fn store_element(address: u64, words: Words, #[comptime] element: usize, #[comptime] scalar: ScalarType) {
    if comptime!(scalar.is_half()) {
        let bits = words.extract(comptime!(element / 2)) >> comptime!(element as u32 % 2 * 16);
        Pointer::<u16>::new(address).store(u16::cast_from(bits));
    } else {
        store(address, decode(words, element, scalar), scalar);
    }
}
