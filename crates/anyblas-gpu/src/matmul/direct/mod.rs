//! Products with a side so short that memory or latency bounds them. They use plain multiply-adds, and the large matrix
//! goes directly between memory and registers, an element at a time, so its alignment does not matter.

pub mod dots;
pub mod shallow;
pub mod thin;

use super::Machine;
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::threads::THREADS;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// The nanoseconds that a multiprocessor takes over so many multiply-adds and other instructions of a block's threads.
fn block_time(scalar: ScalarType, terms: u32, others: u32) -> f64 {
    let multiplying = terms * parts(scalar).pow(2) * (1 + u32::from(is_double(scalar)));
    f64::from(THREADS * (multiplying + others)) / Machine::ISSUE_RATE
}

/// A tile of a small input in shared memory, where the rows of each depth lie together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Slab {
    form: Form,
    /// Both are powers of two.
    rows: u32,
    depth: u32,
    /// Rows that are this far apart are neighbours in the slab.
    spacing: u32,
}

impl Slab {
    /// The numbers from one depth to the next: an odd number of 16-byte pieces, which spares the banks.
    fn pitch(self) -> u32 {
        self.rows | (16 / bytes(self.form.scalar.sum()))
    }

    fn len(self) -> u32 {
        self.depth * self.pitch()
    }

    /// The elements that a thread moves.
    fn share(self) -> u32 {
        (self.rows * self.depth).div_ceil(THREADS)
    }
}

/// The row and the depth of element `index`, in the order of the source's memory. A thread's elements are a block apart,
/// and so evenly spaced.
#[cube]
fn place(source: &Operand, index: u32, #[comptime] slab: Slab) -> (u32, u32) {
    let along_depth = source.is_along_columns();
    let index = index % comptime!(slab.rows * slab.depth);
    (
        select(along_depth, index / slab.depth, index % slab.rows),
        select(along_depth, index % slab.depth, index / slab.rows),
    )
}

#[cube]
fn slot(row: u32, depth: u32, #[comptime] slab: Slab) -> u32 {
    depth * comptime!(slab.pitch()) + row % slab.spacing * comptime!(slab.rows / slab.spacing) + row / slab.spacing
}

/// Starts the loads of this thread's share of the slab whose corner is at `row` and `depth`.
#[cube]
fn fetch(source: &Operand, base: u64, row: u32, depth: u32, #[comptime] slab: Slab) -> Array<Number> {
    let (own, form) = (place(source, UNIT_POS, slab), comptime!(slab.form));
    let (row, depth) = (row + own.0, depth + own.1);
    let (room, step) = (source.room(row, depth), place(source, THREADS.runtime(), slab));
    let (stride, mut address) = (source.at(0u64, step.0, step.1, form), source.at(base, row, depth, form));
    let mut values = zeros(comptime!(slab.share()));
    #[unroll]
    for i in 0..comptime!(slab.share()) {
        if comptime!(form.structured) {
            let value = source.read(base, row + i * step.0, depth + i * step.1, form);
            values[i as usize] = conjugate_if(source.is_conjugated(), value);
        } else {
            let inside = (i32::cast_from(i * step.0) < room.0) & (i32::cast_from(i * step.1) < room.1);
            values[i as usize] = load_if(inside, address, 0i64, form.scalar);
        }
        address += stride;
    }
    values
}

/// Writes what [`fetch`] loaded to the slab that starts at `start`.
#[cube]
fn deposit(source: &Operand, values: &Array<Number>, shared: &mut [Number], start: u32, #[comptime] slab: Slab) {
    let (own, step) = (place(source, UNIT_POS, slab), place(source, THREADS.runtime(), slab));
    let (first, stride) = (start + slot(own.0, own.1, slab), slot(step.0, step.1, slab));
    if UNIT_POS < comptime!(slab.rows * slab.depth) {
        #[unroll]
        for i in 0..comptime!(slab.share()) {
            shared[(first + i * stride) as usize] = conjugate_if(source.is_conjugated(), values[i as usize]);
        }
    }
}
