//! The loops over the tiles of a block whose operands are ready. A panel of B stays near while the panels of A pass it.

mod triangles;

pub use triangles::Triangle;

use super::kernels::{Fetch, Kernels, Line, Tile};
use super::thin;
use anyblas_core::Field;
use std::ops::Range;

/// So many tiles in a row repay a line's start.
const LINE_TILES: usize = 2;
/// A C that spans more is unlikely to be in any cache.
const FAR_BYTES: usize = 16 << 20;
/// How far down its columns a line fetches such a C.
const C_LEAD_BYTES: usize = 768;
/// From this depth on, a register that is nearly idle costs enough to look for.
const THIN_DEPTH: usize = 20;

/// A block, as a tile of any size. Each sweep uses it up, and is unsafe on the terms of the kernels.
pub struct Sweep<T> {
    pub tile: Tile<T>,
    /// From one panel of A to the next, and likewise of B.
    pub panel_strides: [isize; 2],
}

impl<T: Field> Sweep<T> {
    #[inline(always)]
    pub fn is_one_tile(&self, kernels: &Kernels<T>) -> bool {
        self.tile.rows <= kernels.rows && self.tile.columns <= kernels.columns
    }

    /// For plain matrices that are not words.
    #[inline(always)]
    pub unsafe fn run(&mut self, kernels: &Kernels<T>) {
        let tile = &self.tile;
        // SAFETY: the caller's terms.
        unsafe {
            if self.is_one_tile(kernels) {
                kernels.any_tile(tile.rows, tile.columns)(tile);
            } else {
                if tile.depth >= THIN_DEPTH {
                    self.run_last_rows(kernels);
                }
                match self.tile {
                    Tile { rows, .. } if rows >= LINE_TILES * kernels.rows => self.run_down(kernels, None),
                    Tile { rows, columns, .. } if rows <= kernels.rows && columns >= LINE_TILES * kernels.columns => {
                        self.run_across(kernels)
                    }
                    _ => self.run_tiles::<false>(kernels),
                }
            }
        }
    }

    /// Takes the rows after the last whole register, if they are better done apart.
    #[inline(never)]
    unsafe fn run_last_rows(&mut self, kernels: &Kernels<T>) {
        let (Self { tile, panel_strides: [a_stride, b_stride] }, height) = (self, kernels.rows);
        let (rows, is_in_place) =
            (tile.rows & (kernels.lanes - 1), *b_stride == kernels.columns as isize * tile.b_stride);
        let (first, mut last) = (tile.rows - rows, Tile { rows, ..*tile });
        if first > 0 && rows > 0 && is_in_place && thin::is_faster(kernels, &last, 1) {
            last.a = tile.a.wrapping_offset((first / height) as isize * *a_stride).wrapping_add(first % height);
            (last.c, tile.rows) = (tile.c.wrapping_add(first), first);
            // SAFETY: the caller's terms, for rows of the block.
            unsafe { thin::multiply(kernels, &mut last, 1) };
        }
    }

    /// Takes a line of tiles across a block that is one tile high.
    #[inline(never)]
    unsafe fn run_across(&mut self, kernels: &Kernels<T>) {
        let (&mut Self { ref mut tile, panel_strides: [_, b_stride] }, width) = (self, kernels.columns);
        let (count, rest, c_stride) = (tile.columns / width, tile.columns % width, width as isize * tile.c_stride);
        tile.columns = width;
        // SAFETY: the caller's terms, for tiles of the block.
        unsafe {
            kernels.multiply_line(tile, &Line { count, strides: [0, b_stride, c_stride], fetch: Fetch::NOTHING });
            if rest > 0 {
                (tile.b, tile.c) = (tile.b.offset(count as isize * b_stride), tile.c.offset(count as isize * c_stride));
                tile.columns = rest;
                kernels.any_tile(tile.rows, rest)(tile);
            }
        }
    }

    /// Takes a line of tiles down each panel of B. If A streams from memory, the lines share the fetching of its next
    /// block.
    #[inline(never)]
    pub unsafe fn run_down(&mut self, kernels: &Kernels<T>, next_a: Option<*const T>) {
        let (&mut Self { ref mut tile, panel_strides: [a_stride, b_stride] }, height) = (self, kernels.rows);
        let Tile { rows, columns, a, b, c, c_stride, .. } = *tile;
        let (count, rest) = (rows / height, rows % height);
        let (is_c_far, mut fetched) = (is_c_far(tile), 0);
        let share = next_a.map_or(0, |_| tile.depth.div_ceil(columns.div_ceil(kernels.columns)));
        for (panel, columns) in Walk::new(columns, kernels.columns, false) {
            (tile.a, tile.b) = (a, b.wrapping_offset(panel * b_stride));
            tile.c = c.wrapping_offset(columns.start as isize * c_stride);
            (tile.rows, tile.columns) = (height, columns.len());
            let fetch = match next_a {
                Some(next) => {
                    let (start, columns) =
                        (next.wrapping_offset(fetched as isize * tile.a_step), share.min(tile.depth - fetched));
                    fetched += columns;
                    Fetch { start, stride: tile.a_step, columns }
                }
                None => fetch_c(tile, is_c_far),
            };
            // SAFETY: the caller's terms, for tiles of the block.
            unsafe {
                kernels.multiply_line(tile, &Line { count, strides: [a_stride, 0, height as isize], fetch });
                if rest > 0 {
                    (tile.a, tile.c, tile.rows) = (a.offset(count as isize * a_stride), tile.c.add(rows - rest), rest);
                    kernels.any_tile(rest, tile.columns)(tile);
                }
            }
        }
    }

    /// Takes the tiles one by one. If it `FETCHES`, the block [is packed](Kernels::is_packed) or is words.
    #[inline(never)]
    pub unsafe fn run_tiles<const FETCHES: bool>(&mut self, kernels: &Kernels<T>) {
        let (Self { tile, panel_strides: [a_stride, b_stride] }, height) = (self, kernels.rows);
        let Tile { rows, mut columns, a, mut c, .. } = *tile;
        while columns > 0 {
            (tile.a, tile.c, tile.rows, tile.columns) = (a, c, height, columns.min(kernels.columns));
            let (mut left, mut run) = (rows, 0);
            while left >= height {
                let kernel = if FETCHES && tile.columns == kernels.columns {
                    (tile.upcoming, run) = (upcoming(kernels, tile, *b_stride, run), run + 1);
                    kernels.packed_tile
                } else {
                    kernels.any_tile(height, tile.columns)
                };
                // SAFETY: the caller's terms, for a tile of the block.
                unsafe { kernel(tile) };
                (tile.a, tile.c, left) =
                    (tile.a.wrapping_offset(*a_stride), tile.c.wrapping_add(height), left - height);
            }
            if left > 0 {
                tile.rows = left;
                // SAFETY: likewise.
                unsafe { kernels.any_tile(left, tile.columns)(tile) };
            }
            (tile.b, columns) = (tile.b.wrapping_offset(*b_stride), columns - tile.columns);
            c = c.wrapping_offset(kernels.columns as isize * tile.c_stride);
        }
    }
}

/// The panels that some lines are cut into, with their numbers, in either order.
#[derive(Clone, Copy)]
pub struct Walk {
    len: usize,
    width: usize,
    panel: isize,
    direction: isize,
}

impl Walk {
    #[inline(always)]
    pub fn new(len: usize, width: usize, backwards: bool) -> Self {
        let (panel, direction) = if backwards && len > width { (((len - 1) / width) as isize, -1) } else { (0, 1) };
        Self { len, width, panel, direction }
    }
}

impl Iterator for Walk {
    type Item = (isize, Range<usize>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // The panel before the first wraps round, to beyond the last.
        let (panel, start) = (self.panel, (self.panel as usize).wrapping_mul(self.width));
        self.panel += self.direction;
        (start < self.len).then(|| (panel, start..self.len.min(start + self.width)))
    }
}

#[inline(always)]
fn is_c_far<T>(block: &Tile<T>) -> bool {
    block.c_stride.unsigned_abs() * block.columns > FAR_BYTES / size_of::<T>()
}

/// What a line that starts with this tile fetches of its own C.
#[inline(always)]
fn fetch_c<T>(&Tile { c, c_stride, columns, .. }: &Tile<T>, is_far: bool) -> Fetch<T> {
    Fetch { start: c.wrapping_byte_add(C_LEAD_BYTES), stride: c_stride, columns: if is_far { columns } else { 0 } }
}

/// The tiles of one panel of B share the fetching of the next, two runs each.
#[inline(always)]
fn upcoming<T: Field>(kernels: &Kernels<T>, tile: &Tile<T>, next_panel: isize, index: usize) -> [*const T; 2] {
    if tile.b_step != 1 && tile.b_step != kernels.columns as isize {
        // The next panel may start in the same cache lines as this one.
        return [tile.b.wrapping_offset(2 * next_panel); 2];
    }
    let stride = if tile.b_step == 1 { tile.b_stride } else { kernels.steps(tile.depth) as isize };
    let run = |run: usize| tile.b.wrapping_offset(next_panel + run.min(kernels.columns - 1) as isize * stride);
    [run(2 * index), run(2 * index + 1)]
}

/// Computes a tile with the kernel that suits it. It is tile `index` of its panel of B.
#[inline(always)]
pub unsafe fn multiply<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, next_panel: isize, index: usize) -> bool {
    let kernel = if kernels.is_packed(tile) && (tile.rows, tile.columns) == (kernels.rows, kernels.columns) {
        tile.upcoming = upcoming(kernels, tile, next_panel, index);
        kernels.packed_tile
    } else {
        kernels.any_tile(tile.rows, tile.columns)
    };
    // SAFETY: the caller's terms.
    unsafe { kernel(tile) }
}
