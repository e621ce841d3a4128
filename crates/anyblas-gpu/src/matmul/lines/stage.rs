//! Brings one step of an input to shared memory, as the lines that it has in memory.
//!
//! A line is copied in aligned pieces of 16 bytes, so its first element is as far into its first piece as it is in memory.
//! Whoever reads the line adds that skew. So odd strides and offsets cost one more piece a line, and nothing else.

use super::variant::THREADS;
use crate::matmul::hopper::instructions::{copy_bytes, copy_piece, store_shared_half};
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

    fn line_bytes(self) -> u32 {
        self.size().1 * bytes(self.scalar)
    }

    fn pieces(self) -> u32 {
        self.line_bytes() / PIECE + 1
    }

    /// The bytes from line to line: an odd number of the runs that lanes read together, which spares the banks.
    fn pitch(self) -> u32 {
        let part = bytes(self.scalar.part()).max(4);
        let run = if self.along_depth { 4 * part } else { 32 * parts(self.scalar) };
        (PIECE * self.pieces()).next_multiple_of(run) | run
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

    /// The lines that the threads copy at a time, and the times that takes.
    fn rounds(self) -> (u32, u32) {
        let lines = (THREADS / self.pieces()).min(self.size().0);
        (lines, self.size().0.div_ceil(lines))
    }
}

/// An input's tile, step after step.
#[derive(CubeType)]
pub struct Stager {
    corner: u64,
    stride: i64,
    /// The lines from the corner to the input's edge, and the bytes of each, which stop at a piece past the tile.
    lines: i32,
    len: i32,
    /// Whether the tile's lines start where the input's do.
    at_edge: bool,
    #[cube(comptime)]
    staging: Staging,
}

#[cube]
impl Stager {
    pub fn new(input: &Operand, base: u64, row: u32, step: u32, #[comptime] staging: Staging) -> Stager {
        let (along_depth, depth) = (comptime!(staging.along_depth), step * staging.depth);
        let (rows, columns) = input.room(row, depth);
        let len = min(
            select(along_depth, columns, rows),
            comptime!((staging.pieces() * PIECE / bytes(staging.scalar)) as i32),
        );
        Stager {
            corner: input.at(
                base,
                row,
                depth,
                comptime!(Form { scalar: staging.scalar, structured: false, packed: false }),
            ),
            stride: select(along_depth, input.row_stride, input.column_stride),
            lines: select(along_depth, rows, columns),
            len: len * comptime!(bytes(staging.scalar) as i32),
            at_edge: select(along_depth, depth, row) == 0,
            staging,
        }
    }

    fn start(&self, line: u32) -> u64 {
        self.corner + u64::cast_from(i64::cast_from(line) * self.stride)
    }

    /// Where an element is in the staged tile. It is the same in every step.
    pub fn locate(&self, row: u32, depth: u32) -> u32 {
        let staging = comptime!(self.staging);
        let (line, along) = (select(staging.along_depth, row, depth), select(staging.along_depth, depth, row));
        line * comptime!(staging.pitch()) + skew(self.start(line)) + along * comptime!(bytes(staging.scalar))
    }

    /// Starts the copies to the tile at the shared address `tile`. What is past an edge becomes zero.
    pub fn copy(&self, tile: u32) {
        let (lines, len) = comptime!((self.staging.size().0 as i32, self.staging.line_bytes() as i32));
        let skewed = skew(self.corner | u64::cast_from(self.stride)) != 0;
        let has_heads = skewed & self.at_edge;
        if (self.lines >= lines) & (self.len >= select(skewed, len + PIECE as i32, len)) & !has_heads {
            self.copy_pieces(tile, skewed, false);
        } else {
            self.copy_pieces(tile, skewed, true);
            for line in
                range_stepped(UNIT_POS, select(has_heads, u32::cast_from(min(self.lines, lines)), 0u32), THREADS)
            {
                self.copy_head(tile + line * comptime!(self.staging.pitch()), self.start(line));
            }
        }
    }

    /// Each thread takes the same piece of several lines.
    fn copy_pieces(&self, tile: u32, skewed: bool, #[comptime] meets_edge: bool) {
        let staging = comptime!(self.staging);
        let (pieces, (together, rounds), lines) = comptime!((staging.pieces(), staging.rounds(), staging.size().0));
        let (first, offset) = (UNIT_POS / pieces, UNIT_POS % pieces * PIECE);
        let to = tile + first * comptime!(staging.pitch()) + offset;
        let (inside, len) = (self.lines - i32::cast_from(first), self.len - i32::cast_from(offset));
        let (is_head, is_needed) = (self.at_edge & (offset == 0), skewed | (offset < comptime!(staging.line_bytes())));
        let mut address = self.start(first) + u64::cast_from(offset);
        #[unroll]
        for round in 0..rounds {
            let (line, skew) = (comptime!(round * together), skew(address));
            let (to, from) = (to + comptime!(line * staging.pitch()), address & comptime!(!u64::from(PIECE - 1)));
            let wanted = is_needed & (first < comptime!(together.min(lines - line)));
            if meets_edge {
                let is_inside = inside > comptime!(line as i32);
                let len = select(is_inside, len + i32::cast_from(skew), 0i32);
                copy_bytes(wanted & !(is_head & is_inside & (skew != 0)), to, from, len, PIECE);
            } else {
                copy_piece(wanted, to, from);
            }
            address += u64::cast_from(self.stride * comptime!(i64::from(together)));
        }
    }

    /// Copies the first piece of a line with a skew a word at a time, since its first bytes are not the input's.
    fn copy_head(&self, to: u32, start: u64) {
        let (skew, scalar) = (skew(start), comptime!(self.staging.scalar));
        #[unroll]
        for word in 1..comptime!(PIECE / 4) {
            let (offset, wanted) = (comptime!(4 * word), (skew != 0) & (skew <= comptime!(4 * word)));
            let from = start - u64::cast_from(skew) + comptime!(u64::from(offset));
            copy_bytes(wanted, to + offset, from, self.len + i32::cast_from(skew) - comptime!(offset as i32), 4u32);
        }
        if comptime!(scalar.is_half()) {
            if skew % 4 != 0 {
                store_shared_half(to + skew, load_bits(start, 0i64, scalar));
            }
        }
    }
}

#[cube]
fn skew(address: u64) -> u32 {
    u32::cast_from(address) % PIECE
}
