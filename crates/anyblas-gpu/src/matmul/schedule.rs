//! Cuts a product into units of work, for the kernels that work in tiles.
//!
//! A unit is a tile of C with all of its depth. If the tiles would leave the last wave of blocks part empty, the last
//! ones are cut into slices of depth instead. Each slice stores its sums, and [`gather`](super::gather) adds them in
//! a fixed order.

use super::Machine;
use super::gather::in_flight;
use super::panels::Panel;
use super::product::{Product, Run, Structure, Types};
use crate::number::{Number, equals};
use crate::radix::Radix;
use anyblas_core::Layout;
use anyblas_kernel::prelude::*;
use itertools::iproduct;
use std::ops::Range;

/// The size of a tile of C, and the depth of one step, in elements of the job's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub rows: u32,
    pub columns: u32,
    pub depth: u32,
}

impl Tile {
    /// The rows of tiles in a band.
    fn band(self) -> u32 {
        BAND_ROWS / self.rows
    }

    /// The bytes of a tile of sums.
    pub fn sum_bytes(self, types: Types) -> u64 {
        u64::from(self.rows * self.columns) * types.input.sum().size() as u64
    }
}

/// Tiles are visited in bands of about this many rows of C, so that those in flight together share operands in L2.
const BAND_ROWS: u32 = 2048;

arguments! {
    /// One word for each tile of rows of the two inputs, in which packing counts what it cannot carry. There are none
    /// if the addresses are 0.
    pub struct Guard {
        pub left: Pointer<u32>,
        pub right: Pointer<u32>,
        /// The rows that one word stands for.
        pub left_rows: u32,
        pub right_rows: u32,
        /// The words of one matrix of the batch, or 0 if one matrix serves all.
        pub left_stride: u32,
        pub right_stride: u32,
        /// A tile with a greater count is left to another kernel.
        pub limit: u32,
    }
}

impl Guard {
    fn none() -> Self {
        let nowhere = Pointer::new(0);
        Self { left: nowhere, right: nowhere, left_rows: 1, right_rows: 1, left_stride: 0, right_stride: 0, limit: 0 }
    }
}

#[cube]
impl Guard {
    pub fn count(&self, member: u32, row: u32, column: u32) -> u32 {
        let mut count = 0u32;
        if self.left.address() != 0 {
            let left = self.left.offset(i64::cast_from(member * self.left_stride + row / self.left_rows)).load();
            let right = self.right.offset(i64::cast_from(member * self.right_stride + column / self.right_rows)).load();
            count = left + right;
        }
        count
    }
}

/// How many of the tiles are cut, and into how many slices each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slicing {
    pub tiles: u32,
    pub slices: u32,
}

impl Slicing {
    pub const NONE: Self = Self { tiles: 0, slices: 1 };

    /// The waves of slices to try, in eighths. The most bounds the memory for their sums.
    const WAVES: [u64; 6] = [1, 2, 4, 8, 16, 24];
    /// The nanoseconds that starting a block and storing its sums take.
    pub const UNIT_TIME: f64 = 2500.0;

    /// The quickest slicing of `tiles` tiles over `blocks` resident blocks, and its time in nanoseconds. A tile's
    /// steps take `tile_time`, and the rest of a unit `unit_time`. `launch_time` gives the time of the first launch from
    /// that of its units.
    pub fn best(
        tiles: u64,
        steps: u32,
        blocks: u32,
        [tile_time, unit_time]: [f64; 2],
        tile_bytes: u64,
        launch_time: impl Fn(f64) -> f64,
    ) -> (Self, f64) {
        let (waves, tail) = (tiles / u64::from(blocks), tiles % u64::from(blocks));
        let whole = waves as f64 * (tile_time + unit_time);
        let mut best = (Self::NONE, launch_time(whole + if tail > 0 { tile_time + unit_time } else { 0.0 }));
        for eighths in Self::WAVES.into_iter().take_while(|_| tail > 0) {
            let slices = ((eighths * u64::from(blocks) / 8 / tail) as u32).min(steps);
            let slice_time = tile_time / f64::from(slices) + unit_time;
            let gathering = Self { tiles: tail as u32, slices }.gathering_time(tile_bytes);
            let time = launch_time(whole + eighths.div_ceil(8) as f64 * slice_time) + gathering;
            if slices > 1 && time < best.1 {
                best = (Self { tiles: tail as u32, slices }, time);
            }
        }
        best
    }

    /// The nanoseconds that adding up the slices takes.
    pub fn gathering_time(self, tile_bytes: u64) -> f64 {
        // The sums are written and read in the L2 cache, which is twice as quick as memory.
        let traffic = (u64::from(self.tiles * self.slices) * tile_bytes) as f64 / Machine::MEMORY_BANDWIDTH;
        Machine::LAUNCH + traffic + f64::from(self.slices.div_ceil(in_flight(self.slices))) * Machine::LATENCY / 2.0
    }

    /// The bytes that the slices' sums take.
    pub fn bytes(self, tile: Tile, types: Types) -> u64 {
        u64::from(self.tiles * self.slices) * tile.sum_bytes(types)
    }
}

arguments! {
    /// The tiles of one matrix of C.
    struct Grid {
        rows: u32,
        columns: u32,
        /// The tiles that are visited, those of a whole band, and the rows of the last band.
        tiles: Radix,
        band: Radix,
        last_band: Radix,
    }

    pub struct Schedule {
        pub guard: Guard,
        grid: Grid,
        /// A [`tiles_of_triangle`] list, or 0 if every tile is visited.
        list: Pointer<u32>,
        /// 1 if [only a whole triangle's tiles](Self::triangular) are visited, else 0.
        triangular: u32,
        /// 1 if the grid is that of [C's transpose](Self::by_columns), else 0.
        by_columns: u32,
        /// The sums of each slice in turn, as a row-major tile of [`Number`]s.
        partials: u64,
        /// The number of tiles that are not cut.
        pub whole: u32,
        pub slices: Radix,
        pub units: u32,
    }
}

impl Grid {
    fn new(rows: u32, columns: u32, tile: Tile) -> Self {
        let [tiles, band, last_band] =
            [rows * columns, tile.band().min(rows) * columns, (rows - 1) % tile.band() + 1].map(Radix::new);
        Self { rows, columns, tiles, band, last_band }
    }
}

impl Schedule {
    /// `partials` has [`Slicing::bytes`] bytes.
    pub fn new(product: &Product, tile: Tile, slicing: Slicing, partials: u64) -> Self {
        let (output, Slicing { tiles, slices }) = (&product.output, slicing);
        let grid = Grid::new(output.rows.div_ceil(tile.rows), output.columns.div_ceil(tile.columns), tile);
        let whole = grid.tiles.value * product.count - tiles;
        Self {
            guard: Guard::none(),
            grid,
            list: Pointer::new(0),
            triangular: 0,
            by_columns: 0,
            partials,
            whole,
            slices: Radix::new(slices),
            units: whole + tiles * slices,
        }
    }

    /// The same schedule in bands of columns, for a left input that is triangular. The tiles in flight together then
    /// have about the same depth, so they stay in step and share their inputs in L2.
    pub fn by_columns(self, tile: Tile) -> Self {
        Self { by_columns: 1, grid: Grid::new(self.grid.columns, self.grid.rows, tile), ..self }
    }

    /// The same schedule for `count` members, over only the `tiles` tiles of each that stand in a list.
    pub fn listing(self, list: Pointer<u32>, tiles: u32, count: u32) -> Self {
        let (skipped, grid) = ((self.grid.tiles.value - tiles) * count, Grid { tiles: Radix::new(tiles), ..self.grid });
        Self { list, grid, whole: self.whole - skipped, units: self.units - skipped, ..self }
    }

    /// The same with no list, for an output that is a whole triangle, and a tile for which it has [`triangle_tiles`].
    pub fn triangular(self, tiles: u32, count: u32) -> Self {
        Self { triangular: 1, ..self.listing(Pointer::new(0), tiles, count) }
    }
}

/// The tiles in the squares that cover a triangle, if a square is a row of whole tiles and they are fewer than all.
pub fn triangle_tiles(panel: &Panel, tile: Tile) -> Option<u32> {
    let [down, across] = panel.grid(tile);
    let tiles = down * (down + 1) / 2 * (tile.rows / tile.columns) as usize;
    (tile.rows.is_multiple_of(tile.columns) && tiles < (down * across).min(1 << 30)).then_some(tiles as u32)
}

/// The row and the column of one of those tiles, counted in tiles.
#[cube]
fn tile_of_triangle(index: u32, lower: bool, #[comptime] tile: Tile) -> (u32, u32) {
    let ratio = comptime!((tile.rows / tile.columns).max(1));
    let square = index / ratio;
    let guess = u32::cast_from(f32::cast_from(2 * square).sqrt());
    let long = guess - u32::cast_from(guess * (guess + 1) / 2 > square);
    let short = square - long * (long + 1) / 2;
    (select(lower, long, short), select(lower, short, long) * ratio + index % ratio)
}

/// The row tiles of one column of tiles in which a triangular output stores elements.
pub fn stored_tiles(output: &Layout, panel: &Panel, tile: Tile, column_tile: usize) -> Range<usize> {
    let first = panel.columns.start + column_tile * tile.columns as usize;
    let last = (first + tile.columns as usize).min(panel.columns.end) - 1;
    let within = |row: usize| row.clamp(panel.rows.start, panel.rows.end) - panel.rows.start;
    let rows = within(output.stored_rows(first).start)..within(output.stored_rows(last).end);
    if rows.is_empty() { 0..0 } else { rows.start / tile.rows as usize..rows.end.div_ceil(tile.rows as usize) }
}

/// The places, in the order of a visit to every tile, of those in which a triangular output stores elements.
pub fn tiles_of_triangle(output: &Layout, panel: &Panel, tile: Tile) -> Vec<u32> {
    let ([down, across], band) = (panel.grid(tile), tile.band() as usize);
    let order = iproduct!((0..down).step_by(band), 0..across).flat_map(|(first, column)| {
        let stored = stored_tiles(output, panel, tile, column);
        (first..down.min(first + band)).map(move |row| stored.contains(&row))
    });
    order.zip(0..).filter_map(|(stored, place)| stored.then_some(place)).collect()
}

/// One unit of work.
#[derive(CubeType)]
pub struct Unit {
    /// Whether this kernel has anything to do for it.
    pub wanted: bool,
    pub member: u32,
    pub row: u32,
    pub column: u32,
    /// The steps of depth to multiply.
    pub first_step: u32,
    pub end_step: u32,
    /// Where its sums go if it is a slice, else 0. The slices of a cluster have no use for it.
    pub partial: u64,
}

#[cube]
impl Schedule {
    pub fn unit(&self, product: &Product, index: u32, #[comptime] tile: Tile, #[comptime] types: Types) -> Unit {
        let (grid, band) = (&self.grid, comptime!(tile.band()));
        let sliced = index >= self.whole;
        let slice = select(sliced, index - self.whole, 0u32);
        let (cut_tile, part) = self.slices.split(slice);
        let (member, visited) = grid.tiles.split(select(sliced, self.whole + cut_tile, index));
        let mut within = visited;
        if comptime!(types.structure == Structure::Output) {
            if self.list.address() != 0 {
                within = self.list.offset(i64::cast_from(visited)).load();
            }
        }
        let (bands, in_band) = grid.band.split(within);
        let (is_last, in_last) = (bands * band + band >= grid.rows, grid.last_band.split(in_band));
        let mut row_tile = bands * band + select(is_last, in_last.1, in_band % band);
        let mut column_tile = select(is_last, in_last.0, in_band / band);
        if comptime!(types.structure == Structure::Input) {
            let by_columns = self.by_columns != 0;
            let (row, rows) = (select(by_columns, column_tile, row_tile), select(by_columns, grid.columns, grid.rows));
            let (column, columns) =
                (select(by_columns, row_tile, column_tile), select(by_columns, grid.rows, grid.columns));
            // The last rows of a lower triangle are its longest, and long units should start first.
            row_tile = select(product.left.highest == 0, rows - 1 - row, row);
            column_tile = select(product.right.highest == 0, columns - 1 - column, column);
        }
        if comptime!(types.structure == Structure::Output) {
            if self.triangular != 0 {
                let place = tile_of_triangle(visited, product.output.highest == 0, tile);
                row_tile = place.0;
                column_tile = place.1;
            }
        }
        let (row, column) = (row_tile * tile.rows, column_tile * tile.columns);

        let mut wanted = !product.is_idle(types);
        if comptime!(types.structure == Structure::Output) {
            let (first, last) = product.diagonals_of(row, column, tile);
            wanted = wanted
                && column < product.output.columns
                && first <= product.output.highest
                && product.output.lowest <= last;
        }
        if wanted {
            wanted = self.guard.count(member, row, column) <= self.guard.limit;
        }

        let (start, end) = product.depth_of(row, tile.rows, column, tile.columns, types);
        if comptime!(types.structure == Structure::Input) {
            // In later panels of the depth, many tiles have nothing to add.
            wanted = wanted && (start < end || !equals(product.factors(types).1, 1i64));
        }
        let (first, last) = (start / tile.depth, (end + comptime!(tile.depth - 1)) / tile.depth);
        let shares = self.slices.split(last - first);
        let (share, longer) = (select(sliced, shares.0, last - first), select(sliced, shares.1, 0u32));
        let first_step = first + part * share + min(part, longer);
        let bytes = comptime!(tile.sum_bytes(types));
        let partial = select(sliced, self.partials + u64::cast_from(slice) * bytes, 0u64);
        Unit {
            wanted,
            member,
            row,
            column,
            first_step,
            end_step: first_step + share + u32::cast_from(part < longer),
            partial,
        }
    }
}

#[cube]
impl Unit {
    /// Where a slice keeps its sum for one element of the tile.
    pub fn partial_at(&self, row: u32, column: u32, #[comptime] tile: Tile) -> Pointer<Number> {
        Pointer::<Number>::new(self.partial).offset(i64::cast_from(row * tile.columns + column))
    }

    /// Keeps a slice's sums, or finishes a whole unit's. The run's place counts from the tile's corner.
    pub fn deliver(
        &self,
        product: &Product,
        sums: &mut Array<Number>,
        run: &Run,
        #[comptime] tile: Tile,
        #[comptime] types: Types,
    ) {
        let (row_step, len) = comptime!((run.row_step, run.len));
        if self.partial != 0 {
            #[unroll]
            for i in 0..len {
                self.partial_at(run.row_of(i), run.column, tile).store(sums[i]);
            }
        } else {
            let run =
                Run { member: run.member, row: self.row + run.row, column: self.column + run.column, row_step, len };
            product.finish(sums, &run, product.factors(types), types);
        }
    }
}
