//! How blocks cover a batch of matrices whose inputs may lie across the output.
//!
//! If none does, one [`Spread`] serves them all. Otherwise each block has a tile, and two spreads of it: one in the
//! order of the output, and one across that. It turns such an input from the second to the first in shared memory.

use crate::number::*;
use crate::operand::Operand;
use crate::spread::{COLUMNS, LINE, Order, ROWS, Share, Spread, goes_by_rows, lies_by_rows};
use crate::threads::{THREADS, block_index, grid};
use anyblas_core::{Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The blocks that must fit on a multiprocessor, which leaves a thread room for two shares.
pub const RESIDENT: u32 = 4;
/// Square tiles take half the instructions of others, so they are quicker even when only this full.
const LEAST_FILLED: f64 = 0.42;

/// The side of a square tile, whose rows are 256 bytes or more in all but the half types.
fn tile_side(scalar: ScalarType) -> u32 {
    if scalar.sum().size() <= 4 { 64 } else { 32 }
}

/// The elements that a thread has.
pub fn share(scalar: ScalarType) -> u32 {
    tile_side(scalar).pow(2) / THREADS
}

/// The elements of a [`turntable`]. The padding spreads a line over the banks.
fn room(scalar: ScalarType) -> u32 {
    tile_side(scalar) * (tile_side(scalar) + 1)
}

/// The length of the fewest equal pieces of `len` that have at most `most` each.
fn evenly(len: u32, most: u32) -> u32 {
    len.div_ceil(len.div_ceil(most))
}

/// The tile for `count` matrices with a `short` and a `long` side: its lengths along those, and its members.
fn fit_tile([short, long, count]: [u32; 3], scalar: ScalarType) -> [u32; 3] {
    let (side, share) = (tile_side(scalar), share(scalar));
    let filled = |len: u32| f64::from(len) / f64::from(len.next_multiple_of(side));
    if filled(short) * filled(long) >= LEAST_FILLED {
        return [side, side, 1];
    }
    let narrow = evenly(short, side);
    // Threads that are neighbours along the long side step across it, unless enough of them fit on each line.
    let (lines, steps) = (THREADS / narrow, narrow.div_ceil(share));
    let most = if lines >= LINE { lines * share } else { (lines * share).min(THREADS / steps) };
    let most = most.min(room(scalar) / (narrow | 1));
    if long > 4 * most {
        return [narrow, most - most % 8, 1];
    }
    let wide = evenly(long, most);
    let threads = (narrow * wide.div_ceil(share)).max(if wide > THREADS / steps { 0 } else { wide * steps });
    [narrow, wide, (THREADS / threads).min(room(scalar) / ((narrow | 1) * wide)).min(count)]
}

/// What a kernel knows of its cover when it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    pub scalar: ScalarType,
    /// Whether each block has the largest square tile. That halves the instructions, which limit the half types.
    pub square: bool,
}

arguments! {
    pub struct Cover {
        tiles: Order,
        /// The extents of a tile, and the members in all.
        rows: u32,
        columns: u32,
        members: u32,
        count: u32,
        /// The steps in the turntable.
        row_pitch: u32,
        column_pitch: u32,
        member_pitch: u32,
        own: Spread,
        across: Spread,
        /// A bit for each input that is turned. If none is, all the blocks share one tile.
        turned: u32,
    }
}

impl Cover {
    /// The best way to fill `count` matrices from some inputs, in a kernel that computes in `scalar`.
    pub fn new(to: &Operand, inputs: &[Operand], count: u32, scalar: ScalarType) -> Result<Self> {
        let (extents, by_rows) = ([to.rows, to.columns, count], goes_by_rows(to));
        let across = inputs.iter().enumerate().filter(|(_, input)| lies_by_rows(input) == Some(!by_rows));
        let turned = across.map(|(index, _)| 1 << index).sum();
        let (short, long) = (to.rows.min(to.columns), to.rows.max(to.columns));
        // The cache turns matrices so small that a wave touches only a few of its lines.
        if turned == 0 || long <= tile_side(scalar) / 3 {
            let own = Spread::new(extents, by_rows, share(scalar))?;
            return Self::of(extents, extents, [own; 2], by_rows, 0);
        }
        let [narrow, wide, members] = fit_tile([short, long, count], scalar);
        let tile = if to.rows == short { [narrow, wide, members] } else { [wide, narrow, members] };
        Self::tiled(extents, tile, by_rows, turned, scalar)
    }

    /// Square tiles of one square matrix, which turn the first input.
    pub fn of_squares(to: &Operand, scalar: ScalarType) -> Result<Self> {
        let side = tile_side(scalar);
        Self::tiled([to.rows, to.columns, 1], [side, side, 1], goes_by_rows(to), 1, scalar)
    }

    fn tiled(extents: [u32; 3], tile: [u32; 3], by_rows: bool, turned: u32, scalar: ScalarType) -> Result<Self> {
        let spread = |by_rows| {
            let (near, far) = if by_rows { (COLUMNS, ROWS) } else { (ROWS, COLUMNS) };
            let spread = Spread::along(far, tile, by_rows, share(scalar))?;
            if spread.threads.len <= THREADS { Ok(spread) } else { Spread::along(near, tile, by_rows, share(scalar)) }
        };
        Self::of(extents, tile, [spread(by_rows)?, spread(!by_rows)?], by_rows, turned)
    }

    fn of(extents: [u32; 3], tile: [u32; 3], [own, across]: [Spread; 2], by_rows: bool, turned: u32) -> Result<Self> {
        let tiles = Order::new([0, 1, 2].map(|axis| extents[axis].div_ceil(tile[axis].max(1))), by_rows)?;
        let ([rows, columns, members], count) = (tile, extents[2]);
        let (row_pitch, column_pitch) = if rows <= columns { (1, rows | 1) } else { (columns | 1, 1) };
        let member_pitch = if turned == 0 { 0 } else { (rows.min(columns) | 1) * rows.max(columns) };
        Ok(Self { tiles, rows, columns, members, count, row_pitch, column_pitch, member_pitch, own, across, turned })
    }

    /// The most that a kernel can know of it.
    pub fn tiling(&self, scalar: ScalarType) -> Tiling {
        Tiling { scalar, square: self.turned != 0 && [self.rows, self.columns] == [tile_side(scalar); 2] }
    }

    pub fn grid(&self, gpu: &Gpu) -> [u32; 3] {
        grid(gpu, if self.turned == 0 { self.own.threads.len.div_ceil(THREADS) } else { self.tiles.len }, 1)
    }

    pub fn strategy(&self) -> &'static str {
        if self.turned == 0 { "spread" } else { "turned tiles" }
    }
}

#[cube]
impl Cover {
    /// The row and the column of the block's tile, counted in tiles.
    pub fn tile(&self) -> (u32, u32) {
        let place = self.tiles.place(block_index());
        (place.0, place.1)
    }

    /// Whether the block must [turn](Self::turn) what it reads of an input.
    pub fn turns(&self, #[comptime] input: u32) -> bool {
        self.turned & comptime!(1u32 << input) != 0
    }

    /// This thread's elements of a tile at the origin, in the order of the output or `across` it.
    fn local(&self, #[comptime] across: bool, #[comptime] tiling: Tiling) -> Share {
        let thread = select(self.turned != 0, UNIT_POS, block_index() * THREADS + UNIT_POS);
        if comptime!(tiling.square) {
            let (side, by_rows) =
                (comptime!(tile_side(tiling.scalar)), self.tiles.by_rows != comptime!(u32::from(across)));
            let (lane, line) = (UNIT_POS % side, UNIT_POS / side);
            Share {
                row: select(by_rows, line, lane),
                column: select(by_rows, lane, line),
                member: 0u32,
                axis: select(by_rows, ROWS, COLUMNS),
                spacing: comptime!(THREADS / side).runtime(),
                len: side - line,
            }
        } else if comptime!(across) {
            self.across.share(thread)
        } else {
            self.own.share(thread)
        }
    }

    /// The same elements of the block's tile, or of its mirror image.
    pub fn mine(&self, #[comptime] across: bool, #[comptime] mirrored: bool, #[comptime] tiling: Tiling) -> Share {
        let ((down, along, deep), local) = (self.tiles.place(block_index()), self.local(across, tiling));
        let member = deep * self.members + local.member;
        let exists = (member < self.count) & ((self.turned == 0) | (block_index() < self.tiles.len));
        Share {
            row: select(mirrored.runtime(), along, down) * self.rows + local.row,
            column: select(mirrored.runtime(), down, along) * self.columns + local.column,
            member: min(member, self.count - 1),
            axis: local.axis,
            spacing: local.spacing,
            len: select(exists, local.len, 0u32),
        }
    }

    /// This thread's elements of an input.
    pub fn of_input(&self, #[comptime] input: u32, #[comptime] tiling: Tiling) -> Share {
        let (turns, across, own) = (self.turns(input), self.mine(true, false, tiling), self.mine(false, false, tiling));
        Share {
            row: select(turns, across.row, own.row),
            column: select(turns, across.column, own.column),
            member: select(turns, across.member, own.member),
            axis: select(turns, across.axis, own.axis),
            spacing: select(turns, across.spacing, own.spacing),
            len: select(turns, across.len, own.len),
        }
    }

    /// Where one of this thread's elements goes in the turntable. The last place is for those that do not exist.
    fn seat(&self, #[comptime] index: u32, #[comptime] across: bool, #[comptime] tiling: Tiling) -> usize {
        if comptime!(tiling.square) {
            let (side, pitch) = comptime!((tile_side(tiling.scalar), tile_side(tiling.scalar) + 1));
            let (lane_pitch, line_pitch) = comptime!(if across { (1, pitch) } else { (pitch, 1) });
            let first = UNIT_POS % side * lane_pitch + UNIT_POS / side * line_pitch;
            first as usize + comptime!((index * THREADS / side * line_pitch) as usize)
        } else {
            let mine = self.local(across, tiling);
            let first = mine.row * self.row_pitch + mine.column * self.column_pitch + mine.member * self.member_pitch;
            let pitch = select(mine.axis == ROWS, self.row_pitch, self.column_pitch);
            let place = first + mine.spacing * pitch * index;
            select(place < first + mine.len * pitch, place, comptime!(room(tiling.scalar)).runtime()) as usize
        }
    }

    /// Trades the elements that the block read across its tile for those in the order of the output.
    pub fn turn(&self, values: &mut Array<Number>, table: &mut [Number], #[comptime] tiling: Tiling) {
        #[unroll]
        for i in 0..comptime!(share(tiling.scalar)) {
            table[self.seat(i, true, tiling)] = values[i as usize];
        }
        sync_cube();
        #[unroll]
        for i in 0..comptime!(share(tiling.scalar)) {
            values[i as usize] = table[self.seat(i, false, tiling)];
        }
        sync_cube();
    }
}

/// Room to [turn](Cover::turn) a tile.
#[cube]
pub fn turntable(#[comptime] scalar: ScalarType) -> Shared<[Number]> {
    Shared::<[Number]>::new_slice(comptime!(room(scalar) as usize + 1))
}

#[test]
fn every_tile_fits_a_block_and_its_turntable() {
    let sides = || (2..300).chain([1000, 5000]);
    for (short, long, scalar) in itertools::iproduct!(sides(), sides(), [ScalarType::F32, ScalarType::C64]) {
        let extents = [short.min(long), short.max(long), 1000];
        let cover = Cover::tiled(extents, fit_tile(extents, scalar), false, 1, scalar).unwrap();
        assert!(cover.own.threads.len.max(cover.across.threads.len) <= THREADS, "{extents:?}");
        assert!(cover.members * cover.member_pitch <= room(scalar), "{extents:?}");
    }
}
