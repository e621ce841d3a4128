//! How threads share out the elements of a batch of matrices, so that neighbours touch neighbouring addresses.
//!
//! Each thread has a few elements, evenly spaced along one axis: the rows, the columns or the members. So all but the
//! first of their addresses are cheap, and matrices of any size fill a block.

use crate::hint::load_ahead;
use crate::number::*;
use crate::operand::{Form, Line, Operand};
use crate::radix::Radix;
use anyblas_core::{ErrorKind, Result, ScalarType};
use anyblas_kernel::prelude::*;

pub const ROWS: u32 = 0;
pub const COLUMNS: u32 = 1;
const MEMBERS: u32 = 2;

/// Neighbouring threads that touch this many elements move whole lines of the cache.
pub const LINE: u32 = 32;
/// What [`Radix`] can divide, less room for the last blocks of a grid.
const MAX_THREADS: u64 = (1 << 31) - (1 << 20);

/// The step between a thread's elements. A long one is rounded, so that all of a wave's accesses are aligned alike.
fn spacing(extent: u32, share: u32) -> u32 {
    let spacing = extent.div_ceil(share).max(1);
    if spacing >= 8 * LINE { spacing.next_multiple_of(LINE) } else { spacing }
}

/// Whether the elements of a row are nearer each other than those of a column, unless either order is as good.
pub fn lies_by_rows(operand: &Operand) -> Option<bool> {
    let Operand { rows, columns, row_stride, column_stride, row_growth, column_growth, .. } = *operand;
    if row_growth != 0 || column_growth != 0 {
        return Some(row_growth != 0);
    }
    (rows.min(columns) > 1 && row_stride != 0 && column_stride != 0).then(|| column_stride.abs() < row_stride.abs())
}

/// Whether neighbouring threads should take neighbours in a row.
pub fn goes_by_rows(operand: &Operand) -> bool {
    lies_by_rows(operand).unwrap_or(operand.rows == 1)
}

arguments! {
    /// A numbering of the cells of a box of rows, columns and members.
    pub struct Order {
        /// The cells along the side that neighbours share, along the other, and in all.
        near: Radix,
        far: Radix,
        pub len: u32,
        pub by_rows: u32,
    }

    pub struct Spread {
        pub threads: Order,
        /// The axis of a thread's elements, their spacing, and the length of that axis.
        axis: u32,
        spacing: u32,
        extent: u32,
    }
}

impl Order {
    pub fn new([rows, columns, members]: [u32; 3], by_rows: bool) -> Result<Self> {
        let len = (u64::from(rows) * u64::from(columns)).saturating_mul(members.into());
        if len > MAX_THREADS {
            let message = format!("the matrices need {len} threads, and a GPU's limit is {MAX_THREADS}");
            return Err(ErrorKind::Unsupported.error(message));
        }
        let [near, far] = if by_rows { [columns, rows] } else { [rows, columns] }.map(Radix::new);
        Ok(Self { near, far, len: len as u32, by_rows: by_rows.into() })
    }
}

#[cube]
impl Order {
    /// The row, the column and the member of a cell. Past the end, they are those of the last.
    pub fn place(&self, index: u32) -> (u32, u32, u32) {
        let (rest, near) = self.near.split(min(index, self.len - 1));
        let (member, far) = self.far.split(rest);
        (select(self.by_rows != 0, far, near), select(self.by_rows != 0, near, far), member)
    }
}

impl Spread {
    /// Gives each thread `share` elements of a box of rows, columns and members, along the axis that idles fewest.
    pub fn new(extents: [u32; 3], by_rows: bool, share: u32) -> Result<Self> {
        let (near, far) = if by_rows { (COLUMNS, ROWS) } else { (ROWS, COLUMNS) };
        let usefulness = |axis: u32| {
            let spacing = spacing(extents[axis as usize], share);
            let busy = f64::from(extents[axis as usize]) / f64::from(spacing * share);
            if axis == near { busy * f64::from(spacing.min(LINE)) / f64::from(LINE) } else { busy }
        };
        let better = |best, other| if usefulness(other) > 1.2 * usefulness(best) { other } else { best };
        Self::along([far, near].into_iter().fold(MEMBERS, better), extents, by_rows, share)
    }

    pub fn along(axis: u32, extents: [u32; 3], by_rows: bool, share: u32) -> Result<Self> {
        let (extent, mut threads) = (extents[axis as usize], extents);
        threads[axis as usize] = spacing(extent, share);
        Ok(Self { threads: Order::new(threads, by_rows)?, axis, spacing: threads[axis as usize], extent })
    }
}

#[cube]
impl Spread {
    /// The elements of one thread.
    pub fn share(&self, thread: u32) -> Share {
        let (row, column, member) = self.threads.place(thread);
        let first = select(self.axis == ROWS, row, select(self.axis == COLUMNS, column, member));
        let len = select(thread < self.threads.len, self.extent - first, 0u32);
        Share { row, column, member, axis: self.axis, spacing: self.spacing, len }
    }
}

/// One thread's elements: every `spacing`-th of the `len` that follow the first along `axis`.
#[derive(CubeType)]
pub struct Share {
    pub row: u32,
    pub column: u32,
    pub member: u32,
    pub axis: u32,
    pub spacing: u32,
    pub len: u32,
}

#[cube]
impl Share {
    pub fn has(&self, #[comptime] index: u32) -> bool {
        self.spacing * index < self.len
    }

    /// The row, the column and the member of an element. The member exists even if the element does not.
    pub fn place(&self, #[comptime] index: u32) -> (u32, u32, u32) {
        let ahead = self.spacing * index;
        (
            self.row + select(self.axis == ROWS, ahead, 0u32),
            self.column + select(self.axis == COLUMNS, ahead, 0u32),
            self.member + select((self.axis == MEMBERS) & self.has(index), ahead, 0u32),
        )
    }

    /// Those of the elements that an operand stores.
    pub fn of(&self, operand: &Operand, #[comptime] form: Form) -> Run {
        let (down, along, hops) = (self.axis == ROWS, self.axis == COLUMNS, self.axis == MEMBERS);
        let room = select(down, operand.rows - self.row, select(along, operand.columns - self.column, self.len));
        let mut first = 0u32;
        let mut end = select((self.row < operand.rows) & (self.column < operand.columns), min(room, self.len), 0u32);
        if comptime!(form.structured) {
            let diagonal = i64::cast_from(operand.diagonal(self.row, self.column));
            let (above, below) =
                (i64::cast_from(operand.highest) - diagonal, diagonal - i64::cast_from(operand.lowest));
            let (before, after, len) = (select(down, above, below), select(down, below, above), i64::cast_from(end));
            first = u32::cast_from(clamp(select(hops & (before < 0), len, -before), 0i64, len));
            end = u32::cast_from(clamp(select(hops & (after >= 0), len, after + 1), 0i64, len));
        }
        let listed = hops & (operand.table != 0);
        let base = select(listed, operand.address, operand.member(self.member));
        let mut stride = select(down, operand.row_stride, select(along, operand.column_stride, operand.batch_stride));
        let growth = if comptime!(form.packed) {
            select(down, operand.row_growth, select(along, operand.column_growth, 0i32))
        } else {
            0i32.runtime()
        };
        stride += i64::cast_from(growth) * i64::cast_from(select(down, self.row, self.column));
        Run {
            line: Line { start: operand.at(base, self.row, self.column, form), stride, growth },
            table: select(listed, operand.table + u64::cast_from(self.member) * 8, 0u64),
            spacing: self.spacing,
            first,
            end,
            conjugated: operand.is_conjugated(),
            scalar: comptime!(form.scalar),
        }
    }
}

/// The elements of a [`Share`] that are from `first` to `end` along its axis, with their addresses.
#[derive(CubeType)]
pub struct Run {
    line: Line,
    /// The addresses to add, if each element is in another member of a batch that has a table. Otherwise 0.
    table: u64,
    spacing: u32,
    first: u32,
    end: u32,
    conjugated: bool,
    #[cube(comptime)]
    scalar: ScalarType,
}

#[cube]
impl Run {
    pub fn has(&self, #[comptime] index: u32) -> bool {
        (self.first <= self.spacing * index) & (self.spacing * index < self.end)
    }

    /// Whether all of a wave's elements are stored, and need no table. Then no address needs a test.
    fn is_whole(&self, #[comptime] share: u32) -> bool {
        plane_all((self.first == 0) & (self.spacing * comptime!(share - 1) < self.end) & (self.table == 0))
    }

    /// The address of an element, or else of the nearest that is stored, so that no load needs a branch.
    fn address(&self, #[comptime] index: u32, #[comptime] listed: bool) -> u64 {
        let step = clamp(self.spacing * index, self.first, self.end - 1);
        if comptime!(listed) {
            self.line.start + Pointer::<u64>::new(self.table).offset(i64::cast_from(step)).load()
        } else {
            self.line.at(step)
        }
    }

    fn load(&self, address: u64, #[comptime] ahead: bool) -> Number {
        if comptime!(ahead) { load_ahead(address, self.scalar) } else { load(address, self.scalar) }
    }

    /// Reads the elements if they are `wanted`, perhaps [`ahead`](load_ahead). Those that are not, or are not stored, are
    /// zero.
    pub fn fetch(&self, wanted: bool, values: &mut Array<Number>, #[comptime] ahead: bool, #[comptime] share: u32) {
        if wanted & self.is_whole(share) {
            #[unroll]
            for i in 0..share {
                values[i as usize] = conjugate_if(self.conjugated, self.load(self.line.at(self.spacing * i), ahead));
            }
        } else {
            #[unroll]
            for i in 0..share {
                values[i as usize] = zero();
            }
            #[unroll]
            for listed in 0..2u32 {
                if wanted & (self.first < self.end) & (u32::cast_from(self.table != 0) == listed) {
                    #[unroll]
                    for i in 0..share {
                        let value = self.load(self.address(i, comptime!(listed == 1)), ahead);
                        values[i as usize] = select(self.has(i), conjugate_if(self.conjugated, value), zero());
                    }
                }
            }
        }
    }

    /// Writes the elements that are stored.
    pub fn put(&self, values: &Array<Number>, #[comptime] share: u32) {
        if self.is_whole(share) {
            #[unroll]
            for i in 0..share {
                store(self.line.at(self.spacing * i), values[i as usize], self.scalar);
            }
        } else {
            #[unroll]
            for listed in 0..2u32 {
                if (self.first < self.end) & (u32::cast_from(self.table != 0) == listed) {
                    #[unroll]
                    for i in 0..share {
                        if self.has(i) {
                            store(self.address(i, comptime!(listed == 1)), values[i as usize], self.scalar);
                        }
                    }
                }
            }
        }
    }
}
