//! Brings one step of an input to shared memory, as the lines that it has in memory.
//!
//! A line is copied in aligned pieces of 16 bytes, so its first element is as far into its first piece as it is in memory.
//! Whoever reads the line adds that skew. So odd strides and offsets cost one more piece a line. A piece is fetched whole
//! however little of it is kept, so one that has bytes which are not the input's goes by words.

use super::variant::THREADS;
use crate::matmul::instructions::{copy_bytes, copy_piece, store_shared_half, store_shared_word, store_shared_words};
use crate::number::{bytes, load_bits, parts};
use crate::operand::{Form, Operand};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

const PIECE: u32 = 16;

/// A thread's duties in a step are one word. Its piece may be past the depth, and so be zeros. Of its own line it may copy
/// the piece that the skew adds, which may be zeros too, and mend the pieces that are [cut](Extent::cuts). Above those
/// bits it counts the lines from the thread's first on, or none if it is to copy no pieces.
const IS_PAST: u32 = 1;
const ADDS: u32 = 2;
const ADDS_ZEROS: u32 = 4;
const MENDS: u32 = 8;
const LINE: u32 = 16;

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

    /// A step has an edge within reach of its pieces unless this much depth is left.
    fn usual_depth(self) -> u32 {
        self.depth + PIECE / bytes(self.scalar)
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
    /// The duties in a step that is clear of both ends of the depth. Working them out takes as long as copying.
    usual: u32,
    #[cube(comptime)]
    staging: Staging,
}

#[cube]
impl Stager {
    /// The lines of a triangle have its other half between them.
    pub fn new(
        input: &Operand,
        base: u64,
        row: u32,
        step: u32,
        #[comptime] is_triangle: bool,
        #[comptime] staging: Staging,
    ) -> Stager {
        let (along_depth, depth) = (comptime!(staging.along_depth), step * staging.depth);
        let form = comptime!(Form { scalar: staging.scalar, structured: false, packed: false });
        let (stride, len) = (
            select(along_depth, input.row_stride, input.column_stride),
            select(along_depth, input.columns, input.rows),
        );
        let has_gaps = (stride != i64::cast_from(len) * comptime!(i64::from(bytes(staging.scalar))))
            | (u32::cast_from(base) % PIECE != 0)
            | is_triangle;
        let mut stager = Stager {
            corner: input.at(base, row, depth, form),
            stride,
            moved: 0u64,
            rows: input.rows - row,
            depth: input.columns - depth,
            has_gaps,
            at_start: select(along_depth, depth, row) == 0,
            usual: 0u32,
            staging,
        };
        let (depth, at_start) = (comptime!(staging.usual_depth()).runtime(), stager.at_start & !along_depth);
        stager.usual = stager.duties(&extent(stager.rows, depth, has_gaps, at_start, false, staging), UNIT_POS);
        stager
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
        let starts_depth = self.at_start & self.has_gaps & comptime!(staging.along_depth);
        let (to, from) = (tile + UNIT_POS * comptime!(staging.pitch()), self.line(UNIT_POS).0 + self.moved);
        let mut duties = self.usual;
        if at_diagonal | starts_depth | (self.depth < comptime!(staging.usual_depth())) | has(duties, MENDS) {
            // Always 0, but it keeps the compiler from doing this work before the loop, in registers that it lacks.
            let nothing = self.depth >> 31;
            let extent = extent(self.rows + nothing, self.depth, self.has_gaps, self.at_start, at_diagonal, staging);
            duties = self.duties(&extent, UNIT_POS + nothing);
            if has(duties, MENDS) {
                extent.mend(to, from, self.line(UNIT_POS + nothing).1, comptime!(staging.scalar));
            }
            if comptime!(!staging.along_depth) {
                clear(tile + extent.lines * comptime!(staging.pitch()), tile + comptime!(staging.bytes()));
            }
        }
        self.copy_pieces(tile, duties);
        let (added, is_zero) = (comptime!(staging.line_bytes()), has(duties, ADDS_ZEROS) & staging.along_depth);
        copy_piece(has(duties, ADDS), to + added, from + comptime!(u64::from(added)), is_zero, PIECE);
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

    fn duties(&self, extent: &Extent, thread: u32) -> u32 {
        let (along_depth, added) = comptime!((self.staging.along_depth, self.staging.line_bytes()));
        let (first, offset) = piece_of(thread, comptime!(self.staging));
        let skew = self.line(first).1;
        let is_past = offset >= extent.len + skew;
        let is_idle = extent.cuts(offset, skew) | (offset >= added) | (is_past & !along_depth);
        let lines = select(is_idle, 0u32, max(extent.lines, first) - first);

        let skew = self.line(thread).1;
        let end = extent.len + skew;
        let adds = (skew != 0) & ((end > added) | along_depth) & !extent.cuts(added, skew);
        let mends = extent.cuts(0u32, skew) | extent.cuts(end - end % PIECE, skew);
        let ends = select(adds, ADDS, 0u32) | select(end <= added, ADDS_ZEROS, 0u32) | select(mends, MENDS, 0u32);
        (lines * LINE) | select(is_past, IS_PAST, 0u32) | select(thread < extent.lines, ends, 0u32)
    }

    fn copy_pieces(&self, tile: u32, duties: u32) {
        let staging = comptime!(self.staging);
        let (first, offset) = piece_of(UNIT_POS, staging);
        let (together, is_zero) = (comptime!(THREADS / staging.sharers()), has(duties, IS_PAST) & staging.along_depth);
        let to = tile + (first * comptime!(staging.pitch()) + offset);
        let mut from = self.line(first).0 + u64::cast_from(offset) + self.moved;
        #[unroll]
        for round in 0..comptime!(staging.size().0.div_ceil(together)) {
            let line = comptime!(round * together);
            copy_piece(
                duties >= comptime!((line + 1) * LINE),
                to + comptime!(line * staging.pitch()),
                from,
                is_zero,
                PIECE,
            );
            from += u64::cast_from(self.stride * comptime!(i64::from(together)));
        }
    }
}

/// The first line of which a thread copies a piece, and where that is in the line.
#[cube]
fn piece_of(thread: u32, #[comptime] staging: Staging) -> (u32, u32) {
    let sharers = comptime!(staging.sharers());
    (thread / sharers, thread % sharers * PIECE)
}

#[cube]
fn has(duties: u32, #[comptime] duty: u32) -> bool {
    duties & duty != 0
}

/// A step's lines, and the bytes of each.
#[derive(CubeType)]
struct Extent {
    lines: u32,
    len: u32,
    /// Whether the bytes before the lines, and those after them, may not be the input's.
    before: bool,
    after: bool,
    /// Whether zeros must follow the lines.
    ends_depth: bool,
}

/// That of a step from whose corner the input has so many rows and so much depth.
#[cube]
fn extent(
    rows: u32,
    depth: u32,
    has_gaps: bool,
    at_start: bool,
    at_diagonal: bool,
    #[comptime] staging: Staging,
) -> Extent {
    let (along_depth, size) = comptime!((staging.along_depth, staging.size()));
    let (lines, len) = (select(along_depth, rows, depth), select(along_depth, depth, rows));
    let reach = comptime!(PIECE / bytes(staging.scalar));
    let (near_last, near_end) = (lines < comptime!(size.0 + reach), len < comptime!(size.1 + reach));
    Extent {
        lines: min(lines, comptime!(size.0)),
        len: min(len, comptime!(size.1)) * comptime!(bytes(staging.scalar)),
        before: at_diagonal | (has_gaps & at_start),
        after: at_diagonal | ((has_gaps | near_last) & near_end),
        ends_depth: (depth < staging.depth) & along_depth,
    }
}

#[cube]
impl Extent {
    /// Whether the piece at `offset` of a line has some of its bytes, and yet cannot be copied whole.
    fn cuts(&self, offset: u32, skew: u32) -> bool {
        let (end, is_first) = (self.len + skew, (offset == 0) & (skew != 0));
        (self.before & is_first) | ((self.after | self.ends_depth) & (offset < end) & (end < offset + PIECE))
    }

    /// Copies such pieces of one line.
    fn mend(&self, to: u32, from: u64, skew: u32, #[comptime] scalar: ScalarType) {
        let (end, starts_by_words) = (self.len + skew, self.before & (skew != 0));
        if starts_by_words {
            copy_words(to, from, skew, end, scalar);
        }
        let (last, rest) = (end - end % PIECE, end % PIECE);
        if self.cuts(last, skew) & ((last != 0) | !starts_by_words) {
            if self.after {
                copy_words(to + last, from + u64::cast_from(last), 0u32, rest, scalar);
            } else {
                copy_bytes(true, to + last, from + u64::cast_from(last), i32::cast_from(rest), PIECE);
            }
        }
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
