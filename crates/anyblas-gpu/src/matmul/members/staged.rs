//! How a matrix lies in shared memory, and how it gets there and back.
//!
//! It moves in runs: all of it if it has no gaps, or else each line. A run is as far into a piece of 16 bytes in shared
//! memory as it is in memory. The copy engine moves its whole pieces, and one thread moves what is left at its ends.

use super::{BANK_TIME, RUN_TIME};
use crate::matmul::instructions::{load_bytes, read_shared, store_bytes, write_shared};
use crate::number::*;
use crate::operand::Operand;
use crate::radix::Radix;
use anyblas_core::{Matrix, ScalarType};
use anyblas_kernel::prelude::*;
use itertools::iproduct;

pub const PIECE: u32 = 16;

arguments! {
    /// Which rows of a tile a warp takes in each of its turns: the place in the warp counts `lane`, and the turn `turn`.
    /// Any order gives the same sums, and at odd strides rows that are further apart spare the banks.
    pub struct Order {
        pub lane: u32,
        pub turn: u32,
    }

    pub struct Staged {
        /// Where its room starts and ends in a member's.
        start: u32,
        pub end: u32,
        /// The runs, the bytes of each, and the bytes from one to the next in memory.
        pub runs: Radix,
        len: u32,
        stride: i64,
        /// The bytes from run to run, row to row and column to column in shared memory.
        pitch: u32,
        pub row_step: u32,
        pub column_step: u32,
        pub order: Order,
    }
}

/// How warps use a matrix.
pub struct Access {
    /// The turns in which a warp takes a tile's rows, if their order is free, and else that order.
    turns: Result<u32, Order>,
    /// Whether a complex matrix's parts are on neighbouring rows of an instruction.
    is_right: bool,
    /// The columns from one lane to the next, for the output.
    column_lane: Option<u32>,
    /// The accesses by a warp, for each member.
    count: f64,
}

impl Access {
    /// `each` counts the loads for one of the turns.
    pub fn of_input(is_right: bool, turns: u32, each: f64) -> Self {
        Self { turns: Ok(turns), is_right, column_lane: None, count: each * f64::from(turns) }
    }

    pub fn of_output(left: &Staged, right: &Staged, count: f64) -> Self {
        Self { turns: Err(left.order), is_right: false, column_lane: Some(right.order.lane), count }
    }

    fn orders(&self, scalar: ScalarType) -> [Order; 2] {
        let rows = if self.is_right { 8 / parts(scalar) } else { 8 };
        match self.turns {
            Ok(turns) => [Order { lane: 1, turn: rows }, Order { lane: turns, turn: 1 }],
            Err(order) => [order; 2],
        }
    }

    /// The passes through the banks that one access takes. A lane with 8 bytes shares a pass with half of the warp.
    fn passes(&self, staged: &Staged, scalar: ScalarType) -> u32 {
        let (parts, size) = (parts(scalar), bytes(scalar.part()));
        let place = |lane: u32| {
            let row = lane / 4 / if self.is_right { parts } else { 1 };
            let along = match self.column_lane {
                Some(columns) => lane % 4 * 2 / parts * columns * staged.column_step,
                None => lane % 4 / parts * staged.column_step + lane % parts * size,
            };
            (row * staged.order.lane * staged.row_step + along) / size.max(4)
        };
        let banks = 128 / size.max(4);
        let busiest = |first: u32| {
            let (mut last, mut counts) = ([u32::MAX; 32], [0; 32]);
            for word in (first..first + banks).map(place) {
                let bank = (word % banks) as usize;
                counts[bank] += u32::from(std::mem::replace(&mut last[bank], word) != word);
            }
            counts.into_iter().fold(1, u32::max)
        };
        busiest(0) * 32 / banks
    }
}

impl Staged {
    /// The quickest arrangement of a matrix that has lines, from byte `start` of a member's room, and the time
    /// of its accesses.
    pub fn new(matrix: &Matrix, start: u32, access: Access) -> (Self, f64) {
        let (size, by_rows) = (bytes(matrix.scalar), matrix.layout.column_stride == 1);
        let lines = if by_rows { matrix.layout } else { matrix.layout.transpose() };
        let (count, len, stride) =
            (lines.rows as u32, lines.columns as u32 * size, lines.row_stride as i64 * i64::from(size));
        let least = len + (stride - i64::from(len)).rem_euclid(PIECE.into()) as u32;
        let whole = (stride == i64::from(len)).then_some((1, len));
        let shapes = whole.into_iter().chain((0..3).map(|pieces| (count, least + pieces * PIECE)));
        let all = iproduct!(shapes, access.orders(matrix.scalar)).map(|((runs, pitch), order)| {
            let (row_step, column_step) = if by_rows { (pitch, size) } else { (size, pitch) };
            let end = start + (count * pitch).next_multiple_of(PIECE) + PIECE;
            let (runs, len) = (Radix::new(runs), len * (count / runs));
            let staged = Self { start, end, runs, len, stride, pitch, row_step, column_step, order };
            let passes = f64::from(access.passes(&staged, matrix.scalar));
            (staged, access.count * passes * BANK_TIME)
        });
        let time = |(staged, accesses): &(Self, f64)| f64::from(staged.runs.value) * RUN_TIME + accesses;
        all.min_by(|a, b| time(a).total_cmp(&time(b))).expect("a matrix can always move by lines")
    }
}

/// The members that a block takes.
#[derive(CubeType)]
pub struct Set {
    pub first: u32,
    pub count: u32,
    /// The shared address of the first one's room, and the bytes of each one's.
    pub room: u32,
    pub member_bytes: u32,
}

/// Bytes that are consecutive in memory and in shared memory.
#[derive(CubeType)]
struct Run {
    address: u64,
    shared: u32,
    len: u32,
    /// Where its whole pieces start and end.
    body: u32,
    tail: u32,
}

#[cube]
impl Run {
    /// Where one of the parts at the ends is, and whether the run has it.
    fn end_part(&self, #[comptime] index: u32, #[comptime] part: ScalarType) -> (u32, bool) {
        let ahead = comptime!(index / 2 * bytes(part));
        if comptime!(index % 2 == 0) {
            (ahead.runtime(), ahead < self.body)
        } else {
            (self.tail + ahead, self.tail + ahead < self.len)
        }
    }
}

/// The most parts that the two ends of a run have.
fn end_parts(part: ScalarType) -> u32 {
    2 * (PIECE / bytes(part) - 1)
}

#[cube]
impl Staged {
    /// The shared address of the corner of one of a set's matrices.
    pub fn corner(&self, matrix: &Operand, set: &Set, member: u32) -> u32 {
        set.room + member * set.member_bytes + self.start + u32::cast_from(matrix.member(set.first + member)) % PIECE
    }

    fn run(&self, matrix: &Operand, set: &Set, index: u32) -> Run {
        let (member, line) = self.runs.split(index);
        let address = matrix.member(set.first + member) + u64::cast_from(i64::cast_from(line) * self.stride);
        let shared = self.corner(matrix, set, member) + line * self.pitch;
        let body = min((PIECE - shared % PIECE) % PIECE, self.len);
        Run { address, shared, len: self.len, body, tail: self.len - (self.len - body) % PIECE }
    }

    /// Brings a set's matrices to shared memory, as the thread with this number. Returns the bytes that `barrier` must
    /// expect for it.
    pub fn fetch(&self, matrix: &Operand, set: &Set, thread: u32, barrier: u32, #[comptime] part: ScalarType) -> u32 {
        let mut expected = 0u32;
        for index in range_stepped(thread, set.count * self.runs.value, CUBE_DIM_X) {
            let run = self.run(matrix, set, index);
            let whole = run.tail - run.body;
            if whole > 0 {
                load_bytes(run.shared + run.body, run.address + u64::cast_from(run.body), whole, barrier);
            }
            expected += whole;
            if whole < run.len {
                let mut values = zeros(comptime!(end_parts(part)));
                #[unroll]
                for i in 0..comptime!(end_parts(part)) {
                    let (at, wanted) = run.end_part(i, part);
                    values[i as usize] = load_if(wanted, run.address + u64::cast_from(at), 0i64, part);
                }
                #[unroll]
                for i in 0..comptime!(end_parts(part)) {
                    let (at, wanted) = run.end_part(i, part);
                    if wanted {
                        write_shared(run.shared + at, values[i as usize], part);
                    }
                }
            }
        }
        expected
    }

    /// Starts to take a set's matrices to memory.
    pub fn deliver(&self, matrix: &Operand, set: &Set, #[comptime] part: ScalarType) {
        for index in range_stepped(UNIT_POS, set.count * self.runs.value, CUBE_DIM_X) {
            let run = self.run(matrix, set, index);
            let whole = run.tail - run.body;
            if whole > 0 {
                store_bytes(run.address + u64::cast_from(run.body), run.shared + run.body, whole);
            }
            if whole < run.len {
                #[unroll]
                for i in 0..comptime!(end_parts(part)) {
                    let (at, wanted) = run.end_part(i, part);
                    if wanted {
                        store(run.address + u64::cast_from(at), read_shared(run.shared + at, part), part);
                    }
                }
            }
        }
    }
}
