//! The sum of a large transposed matrix and, unless β is 0, one that lies like the output.
//!
//! A write of part of a sector of the cache makes the cache read the rest from memory. So each column of a block's tile
//! is moved up until it starts on a sector of the output, and the block reads as many rows more as that can take.

use crate::coefficient::Coefficient;
use crate::hint::load_ahead;
use crate::number::*;
use crate::operand::Operand;
use crate::spread::Order;
use crate::threads::{SECTOR_BYTES, THREADS, block_index, grid, in_batches, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::{Combine, Strategy};
use anyblas_core::{Layout, Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// What a block moves, and what it writes to each column.
const TILE_BYTES: u32 = 16 << 10;
const RUN_BYTES: u32 = 512;
/// The threads that are neighbours in a column.
const LANES: u32 = 32;
/// Tiles that would be emptier than this give way to ones that fit the matrix.
const LEAST_FILLED: f64 = 0.7;
/// With fewer tiles than this to a row of `a`, too many of its sectors would be read twice.
const LEAST_TILES: usize = 4;
/// Blocks go down a column of tiles first, unless it is so long that the lines which it shares with the next would leave
/// the cache.
const MOST_ROWS_FIRST: usize = 20_000;

arguments! {
    /// The rows of `a` are contiguous, and the columns of the others.
    pub struct Terms {
        alpha: Coefficient,
        a: Operand,
        beta: Coefficient,
        b: Operand,
        to: Operand,
        /// Whether `b` is `to`.
        accumulates: u32,
        tiles: Order,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transpose(pub ScalarType);

impl Transpose {
    /// The rows and the columns of a tile, and the rows in a sector.
    fn tile(self, target: &Target) -> (u32, u32, u32) {
        let (size, mut height) = (bytes(self.0), (RUN_BYTES / bytes(self.0)).max(2 * LANES));
        let (width, sector) = (TILE_BYTES / size / height, SECTOR_BYTES / size);
        while table_elements((height, width, sector)) * bytes(self.0.sum()) > target.shared_bytes {
            height /= 2;
        }
        (height, width, sector)
    }
}

/// The room for a tile in shared memory. The padding spreads a column over the banks.
fn table_elements((height, width, sector): (u32, u32, u32)) -> u32 {
    (height + sector).next_multiple_of(THREADS / width) * (width + 1)
}

/// Returns `None` for a job of any other kind.
///
/// # Safety
/// The terms of the job.
pub unsafe fn run(gpu: &Gpu, job: &Combine) -> Result<Option<Strategy>> {
    let by_columns = |matrix: Matrix| if job.to.layout.row_stride == 1 { matrix } else { matrix.transpose() };
    let (to, mut terms) = (by_columns(job.to), [(job.alpha, by_columns(job.a)), (job.beta, by_columns(job.b))]);
    terms.sort_by_key(|(_, matrix)| matrix.layout.row_stride == 1);
    let ([(alpha, a), (beta, b)], kernel) = (terms, Transpose(to.scalar));
    let (Layout { rows, columns, .. }, (height, width, sector)) = (to.layout, kernel.tile(gpu.target()));
    let tiles = [(rows + sector as usize - 1).div_ceil(height as usize), columns.div_ceil(width as usize)];
    let strides = [a.layout.column_stride, b.layout.row_stride, to.layout.row_stride];
    let filled = (rows * columns) as f64 / (tiles[0] * tiles[1]) as f64 / f64::from(height * width);
    let large = filled >= LEAST_FILLED && columns >= LEAST_TILES * width as usize;
    if !large || job.times.is_some() || strides != [1; 3] || (a.address, a.batch) == (to.address, to.batch) {
        return Ok(None);
    }
    let [alpha, beta] = [alpha, beta].map(|factor| Coefficient::new(factor, to.scalar));
    let accumulates = (b == to).into();
    let (a, b, to) = (Operand::new(&a)?, Operand::new(&b)?, Operand::new(&to)?);
    let launch = |first, count| {
        let tiles = Order::new([tiles[0] as u32, tiles[1] as u32, count], rows > MOST_ROWS_FIRST)?;
        let terms = Terms { alpha, a: a.skip(first), beta, b: b.skip(first), to: to.skip(first), accumulates, tiles };
        // SAFETY: the kernel touches only what the operands store, and one thread has each element of `b` and `to`.
        unsafe { gpu.launch(&kernel, grid(gpu, tiles.len, 1), &terms) }.map(|()| "skewed tiles")
    };
    in_batches(job.count, rows * columns, launch).map(Some)
}

impl Kernel for Transpose {
    type Arguments = Terms;

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: if self.0.is_half() { 3 } else { 4 }, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, terms: Expand<Terms>) {
        compute_in(scope, self.0);
        transpose_tile::expand(scope, &terms, *self);
    }
}

/// Puts α times the rows of `a` from `top` in the table. Unless they are `whole`, the nearest stand in for any outside
/// it.
#[cube]
fn stage(
    terms: &Terms,
    corner: (i32, u32, u32),
    table: &mut [Number],
    #[comptime] whole: bool,
    #[comptime] kernel: Transpose,
) {
    let (a, scalar, (height, width, sector)) =
        (&terms.a, comptime!(kernel.0), comptime!(kernel.tile(&Target::current())));
    let ((top, left, member), (line, lane)) = (corner, (UNIT_POS / width, UNIT_POS % width));
    let (spacing, share) = comptime!((THREADS / width, (height + sector).div_ceil(THREADS / width)));
    let start =
        a.member(member) + u64::cast_from(min(left + lane, a.columns - 1)) * comptime!(u64::from(bytes(scalar)));
    let (alpha, first) = (terms.alpha.read(scalar), top + i32::cast_from(line));
    let mut values = Array::<Number>::new(comptime!(share as usize));
    #[unroll]
    for i in 0..share {
        let last = comptime!(height + sector - 1) - line;
        let ahead = i32::cast_from(if comptime!((i + 1) * spacing <= height + sector) {
            comptime!(i * spacing).runtime()
        } else {
            min(i * spacing, last)
        });
        let row = if comptime!(whole) {
            i64::cast_from(first) + i64::cast_from(ahead)
        } else {
            i64::cast_from(clamp(first + ahead, 0i32, i32::cast_from(a.rows - 1)))
        };
        values[i as usize] = load_ahead(start + u64::cast_from(row * a.row_stride), scalar);
    }
    #[unroll]
    for i in 0..share {
        let value = scale(alpha, conjugate_if(a.is_conjugated(), values[i as usize]));
        table[(line * comptime!(width + 1) + lane) as usize + comptime!((i * spacing * (width + 1)) as usize)] = value;
    }
}

/// The part of the output that a block writes. The table starts at row `top` and column `left` of the matrix at `base`.
#[derive(CubeType)]
struct Window {
    top: i32,
    left: u32,
    base: u64,
    #[cube(comptime)]
    kernel: Transpose,
}

/// One of a thread's elements of the output, and its place in the table.
#[derive(CubeType)]
struct Cell {
    column: u32,
    /// The bytes from the top of the column.
    offset: u64,
    place: usize,
    exists: bool,
}

#[cube]
impl Window {
    /// A wave takes whole columns, so that its writes follow each other.
    fn cell(&self, to: &Operand, #[comptime] index: u32) -> Cell {
        let ((height, width, sector), size) = comptime!((self.kernel.tile(&Target::current()), bytes(self.kernel.0)));
        let (runs, across) = (comptime!(height / LANES), UNIT_POS / LANES);
        let (across, ahead) = (across + comptime!(index / runs * THREADS / LANES), comptime!(index % runs * LANES));
        let start = self.base + u64::cast_from(self.left + across) * u64::cast_from(to.column_stride);
        let first = sector - u32::cast_from(start) / size % sector + UNIT_POS % LANES;
        let row = self.top + i32::cast_from(first);
        Cell {
            column: self.left + across,
            offset: u64::cast_from(i64::cast_from(row) * comptime!(i64::from(size)))
                + comptime!(u64::from(ahead * size)),
            place: (first * comptime!(width + 1) + across) as usize + comptime!((ahead * (width + 1)) as usize),
            exists: u32::cast_from(row) + ahead < select(self.left + across < to.columns, to.rows, 0u32),
        }
    }
}

#[cube]
impl Cell {
    fn address(&self, operand: &Operand, base: u64) -> u64 {
        base + u64::cast_from(self.column) * u64::cast_from(operand.column_stride) + self.offset
    }
}

#[cube]
fn transpose_tile(terms: &Terms, #[comptime] kernel: Transpose) {
    wait_for_previous_kernel();
    let (b, to, scalar, (height, width, sector)) =
        (&terms.b, &terms.to, comptime!(kernel.0), comptime!(kernel.tile(&Target::current())));
    let (down, along, member) = terms.tiles.place(block_index());
    let (top, left) = (i32::cast_from(down * height) - comptime!(sector as i32), along * width);
    let (has_a, beta) = (!equals(terms.alpha.read(scalar), 0i64), terms.beta.read(scalar));
    if block_index() >= terms.tiles.len || !has_a && equals(beta, 1i64) && terms.accumulates != 0 {
        terminate!();
    }
    let mut table = Shared::<[Number]>::new_slice(comptime!(table_elements((height, width, sector)) as usize));
    if has_a & (down > 0) & ((down + 1) * height <= to.rows) {
        stage(terms, (top, left, member), &mut table, true, kernel);
    } else if has_a {
        stage(terms, (top, left, member), &mut table, false, kernel);
    }
    sync_cube();

    let (window, share) =
        (Window { top, left, base: terms.to.member(member), kernel }, comptime!(height * width / THREADS));
    let mut sums = Array::<Number>::new(comptime!(share as usize));
    #[unroll]
    for i in 0..share {
        sums[i as usize] = select(has_a, table[window.cell(to, i).place], zero());
    }
    if !equals(beta, 0i64) {
        let base = b.member(member);
        #[unroll]
        for i in 0..share {
            let cell = window.cell(to, i);
            let value = load(select(cell.exists, cell.address(b, base), base), scalar);
            sums[i as usize] += scale(beta, conjugate_if(b.is_conjugated(), value));
        }
    }
    #[unroll]
    for i in 0..share {
        let cell = window.cell(to, i);
        if cell.exists {
            store(cell.address(to, window.base), sums[i as usize], scalar);
        }
    }
}
