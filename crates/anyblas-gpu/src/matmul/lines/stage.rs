//! Brings one step of an input to shared memory, as the lines that it has in memory.
//!
//! A line is copied in aligned pieces of 16 bytes, so its first element is as far into its first piece as it is in memory.
//! Whoever reads the line adds that skew. So odd strides and offsets cost one more piece a line. A piece is fetched whole
//! however little of it is kept, so one that has bytes which are not the input's goes by words.

use super::variant::THREADS;
use crate::matmul::instructions::{copy_bytes, store_shared_half, store_shared_word, store_shared_words};
use crate::number::{bytes, load_bits, parts};
use crate::operand::{Form, Operand};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

const PIECE: u32 = 16;

/// How one input's tile lies in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Staging {
    pub scalar: ScalarType,
    pub rows: u32,
    pub depth: u32,
    /// Whether a line is one row's depth. Otherwise it is all the rows at one depth.
    pub along_depth: bool,
}

impl Staging {
    /// The line and the place in it of the element at a row and a depth.
    fn place(self, row: u32, depth: u32) -> (u32, u32) {
        if self.along_depth { (row, depth) } else { (depth, row) }
    }

    /// The lines, and the elements of each.
    fn size(self) -> (u32, u32) {
        self.place(self.rows, self.depth)
    }

    pub fn line_bytes(self) -> u32 {
        self.size().1 * bytes(self.scalar)
    }

    /// The bytes from line to line: an odd number of the runs that lanes read together, which spares the banks.
    fn pitch(self) -> u32 {
        let part = bytes(self.scalar.part()).max(4);
        let run = if self.along_depth { 4 * part } else { 32 * parts(self.scalar) };
        (self.line_bytes() + PIECE).next_multiple_of(run) | run
    }

    pub fn bytes(self) -> u32 {
        self.size().0 * self.pitch()
    }

    /// The bytes to the element so many rows and so much depth on, if its line has the same skew.
    pub fn offset(self, rows: u32, depth: u32) -> u32 {
        let (lines, along) = self.place(rows, depth);
        assert!((lines * bytes(self.scalar)).is_multiple_of(PIECE));
        lines * self.pitch() + along * bytes(self.scalar)
    }

    /// The threads that share a line. A thread's lines are then a multiple of 16 bytes apart, and have one skew.
    fn sharers(self) -> u32 {
        assert!(self.size().0.max(self.size().1) <= THREADS);
        (self.line_bytes() / PIECE).next_power_of_two()
    }
}

/// One thread's part in staging an input's tile, step after step. It copies the same piece of several lines, and the ends
/// of one line.
#[derive(CubeType)]
pub struct Stager {
    /// The first step's corner. Every step has the same skews.
    corner: u64,
    stride: i64,
    /// The bytes from there to the next step's.
    moved: u64,
    /// The rows and the depth from that corner to the input's edges.
    rows: u32,
    depth: u32,
    /// Whether there may be bytes between the lines that are not the input's, and whether the step has the lines' starts.
    has_gaps: bool,
    at_start: bool,
    #[cube(comptime)]
    staging: Staging,
}

#[cube]
impl Stager {
    pub fn new(input: &Operand, base: u64, row: u32, step: u32, #[comptime] staging: Staging) -> Stager {
        let (along_depth, depth) = (comptime!(staging.along_depth), step * staging.depth);
        let form = comptime!(Form { scalar: staging.scalar, structured: false, packed: false });
        let (stride, len) = (
            select(along_depth, input.row_stride, input.column_stride),
            select(along_depth, input.columns, input.rows),
        );
        let has_gaps = (stride != i64::cast_from(len) * comptime!(i64::from(bytes(staging.scalar))))
            | (u32::cast_from(base) % PIECE != 0);
        Stager {
            corner: input.at(base, row, depth, form),
            stride,
            moved: 0u64,
            rows: input.rows - row,
            depth: input.columns - depth,
            has_gaps,
            at_start: select(along_depth, depth, row) == 0,
            staging,
        }
    }

    /// The aligned address at or before a line's start in the first step, and the line's skew.
    fn line(&self, line: u32) -> (u64, u32) {
        let start = self.corner + u64::cast_from(i64::cast_from(line) * self.stride);
        (start & comptime!(!u64::from(PIECE - 1)), u32::cast_from(start) % PIECE)
    }

    /// Where an element is in the staged tile.
    pub fn locate(&self, row: u32, depth: u32) -> u32 {
        let staging = comptime!(self.staging);
        let (line, along) = (select(staging.along_depth, row, depth), select(staging.along_depth, depth, row));
        line * comptime!(staging.pitch()) + self.line(line).1 + along * comptime!(bytes(staging.scalar))
    }

    /// Starts the copies of the next step to the shared address `tile`. What is past the depth becomes zero. Rows past the
    /// edge may hold anything, since their sums are not stored. `at_diagonal` says that the bytes beside the lines may
    /// be outside a triangle.
    pub fn copy_step(&mut self, tile: u32, at_diagonal: bool) {
        let staging = comptime!(self.staging);
        let (along_depth, size) = comptime!((staging.along_depth, staging.size()));
        let (lines, len) = (select(along_depth, self.rows, self.depth), select(along_depth, self.depth, self.rows));
        let reach = comptime!(PIECE / bytes(staging.scalar));
        let (near_last, near_end) = (lines < comptime!(size.0 + reach), len < comptime!(size.1 + reach));
        let edges = Edges {
            before: at_diagonal | (self.has_gaps & self.at_start),
            after: at_diagonal | ((self.has_gaps | near_last) & near_end),
        };
        let (lines, len) =
            (min(lines, comptime!(size.0)), min(len, comptime!(size.1)) * comptime!(bytes(staging.scalar)));
        self.copy_pieces(tile, lines, len, &edges);
        if ((self.line(UNIT_POS).1 != 0) | edges.after) & (UNIT_POS < lines) {
            self.copy_ends(tile + UNIT_POS * comptime!(staging.pitch()), len, &edges);
        }
        if comptime!(!along_depth) {
            if lines < staging.depth {
                clear(tile + lines * comptime!(staging.pitch()), tile + comptime!(staging.bytes()));
            }
        }
        self.advance();
    }

    pub fn advance(&mut self) {
        let staging = comptime!(self.staging);
        if comptime!(staging.along_depth) {
            self.moved += comptime!(u64::from(staging.line_bytes()));
            self.at_start = false;
        } else {
            self.moved += u64::cast_from(self.stride * comptime!(i64::from(staging.depth)));
        }
        self.depth -= staging.depth;
    }

    /// Copies all but the ends of `lines` lines of `len` bytes.
    fn copy_pieces(&self, tile: u32, lines: u32, len: u32, edges: &Edges) {
        let staging = comptime!(self.staging);
        let (sharers, together) = comptime!((staging.sharers(), THREADS / staging.sharers()));
        let (first, offset) = (UNIT_POS / sharers, UNIT_POS % sharers * PIECE);
        let (start, skew) = self.line(first);
        let is_idle = edges.cut(offset, skew, len + skew) | (offset >= comptime!(staging.line_bytes()));
        let (own, len) = (select(is_idle, 0i32, i32::cast_from(lines - first)), i32::cast_from(len + skew - offset));
        let to = tile + (first * comptime!(staging.pitch()) + offset);
        let mut from = start + u64::cast_from(offset) + self.moved;
        #[unroll]
        for round in 0..comptime!(staging.size().0.div_ceil(together)) {
            let line = comptime!(round * together);
            copy_bytes(own > comptime!(line as i32), to + comptime!(line * staging.pitch()), from, len, PIECE);
            from += u64::cast_from(self.stride * comptime!(i64::from(together)));
        }
    }

    /// Copies the piece that its skew adds to this thread's line, and those that an edge cuts.
    fn copy_ends(&self, to: u32, len: u32, edges: &Edges) {
        let (scalar, added) = comptime!((self.staging.scalar, self.staging.line_bytes()));
        let (start, skew) = self.line(UNIT_POS);
        let (from, end) = (start + self.moved, len + skew);
        let wanted = (skew != 0) & ((end > added) | comptime!(self.staging.along_depth)) & !edges.cut(added, skew, end);
        copy_bytes(wanted, to + added, from + comptime!(u64::from(added)), i32::cast_from(end - added), PIECE);
        if edges.cut(0u32, skew, end) {
            copy_words(to, from, skew, end, scalar);
        }
        let last = end - end % PIECE;
        if (last != 0) & edges.cut(last, skew, end) {
            copy_words(to + last, from + u64::cast_from(last), 0u32, end % PIECE, scalar);
        }
    }
}

/// Whether the bytes before a step's lines, and those after them, may not be the input's.
#[derive(CubeType)]
struct Edges {
    before: bool,
    after: bool,
}

#[cube]
impl Edges {
    /// Whether the piece at `offset` has such bytes as well as some of a line that lies from `skew` to `end`.
    fn cut(&self, offset: u32, skew: u32, end: u32) -> bool {
        (self.before & (offset == 0) & (skew != 0)) | (self.after & (offset < end) & (end < offset + PIECE))
    }
}

/// Copies one piece from byte `start` on, in words that have nothing but bytes before `end`. The rest becomes zero.
#[cube]
fn copy_words(to: u32, from: u64, start: u32, end: u32, #[comptime] scalar: ScalarType) {
    let size = comptime!(bytes(scalar.part()).max(4));
    #[unroll]
    for word in 0..comptime!(PIECE / size) {
        let at = comptime!(size * word);
        let is_halved = comptime!(scalar.is_half()) & (end == at + 2);
        copy_bytes(
            (start <= at) & !is_halved,
            to + at,
            from + comptime!(u64::from(at)),
            i32::cast_from(end - at),
            size,
        );
    }
    if comptime!(scalar.is_half()) {
        if start % 4 != 0 {
            store_shared_half(to + start, load_bits(from + u64::cast_from(start), 0i64, scalar));
        }
        if (end % 4 != 0) & (end < PIECE) {
            store_shared_word(to + end - 2, load_bits(from + u64::cast_from(end - 2), 0i64, scalar));
        }
    }
}

/// Zeroes shared memory between two addresses.
#[cube]
fn clear(start: u32, end: u32) {
    // The unknown step keeps the compilers from unrolling the loop.
    for address in range_stepped(start + 8 * UNIT_POS, end, 8 * THREADS + CUBE_POS_Z) {
        store_shared_words(address, 0u32, 0u32, 0u32);
    }
}
