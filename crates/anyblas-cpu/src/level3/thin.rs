//! Blocks for which no plan was made, and whose columns of A are short or not dense: a tiny product, or the last rows of
//! another. Registers run along the depth instead, or along the rows of B.

use super::kernels::{Kernels, TILE_BYTES, Tile};
use super::sweep::Sweep;
use super::tiny::{ROOM_BYTES, Room, fits};
use crate::simd::{LINE, inlined};
use crate::split::chunks;
use crate::transpose::weaves;
use crate::workspace::OnStack;
use anyblas_core::Field;

/// The least depth that repays a pass of dot products over C, if the room cannot hold a copy of it all.
const PASS_DEPTH: usize = 256;
/// The tiles of a turned block that are on the stack at a time.
const TURNED_TILES: usize = 8;

/// Whether [`multiply`] beats the tiles on a block whose B is in place. The costs are in half cycles.
#[inline(always)]
pub fn is_faster<T: Field>(kernels: &Kernels<T>, tile: &Tile<T>, a_row_stride: isize) -> bool {
    /// Starting the other way, starting a copy, and summing across a register and storing that.
    const START: usize = 32;
    const COPY_START: usize = 32;
    const DOT_END: usize = 5;
    /// Starting and ending a turned tile, for each of its registers.
    const TILE_END: usize = 8;
    let &Tile { rows, columns, depth, .. } = tile;
    let is_short = rows <= kernels.lanes / 2;
    let lines = if a_row_stride == 1 { columns } else { columns.max(rows) };
    if !(is_short | (tile.a_step == 1)) || lines * depth < START {
        return false;
    }
    let (term, registers) = (if T::TYPE.is_complex() { 2 } else { 1 }, kernels.registers(rows));
    // Transposing a register.
    let crossing = (kernels.lanes / 2).max(6);
    let transposing = if a_row_stride == 1 { 0 } else { COPY_START + crossing * registers * depth };
    let in_tiles = registers * columns * (term * depth + 2) + transposing;
    // Transposing so many lines as long as a column, at a cost for each that is not woven.
    let short_lines = inlined!(|count: usize, stride: isize, each: usize| match weaves(kernels.lanes, rows, stride) {
        true => rows * (rows + 2) * kernels.registers(count) + (count & (kernels.lanes - 1)) * each,
        false => count * each,
    });
    if turns(kernels, tile) {
        let terms = term * depth * (rows * kernels.registers(columns)).max(4) + TILE_END * kernels.registers(columns);
        let crossings = short_lines(columns, tile.c_stride, 3 + size_of::<T>() / 2);
        return 2 * START + if tile.beta.is_zero() { crossings } else { 3 * crossings / 2 } + terms < in_tiles;
    }
    let (dots, length) = (rows.next_multiple_of(2) * columns.next_multiple_of(2), kernels.registers(depth));
    let (copied, copying) = match (tile.a_step, tile.b_step) {
        (1, 1) => (0, 0),
        (step, 1) => (rows, COPY_START + short_lines(depth, step, 2)),
        (1, _) => (columns, COPY_START + crossing * kernels.registers(columns) * depth),
        _ => return false,
    };
    START + copying + dots * (term * length + DOT_END) < in_tiles && fits::<T>(depth.min(PASS_DEPTH), copied)
}

/// Whether registers can run along the rows of B.
#[inline(always)]
fn turns<T>(kernels: &Kernels<T>, tile: &Tile<T>) -> bool {
    tile.rows <= kernels.lanes / 2 && tile.b_stride == 1 && tile.b_step != 1
}

/// Computes a block for which that [is faster](is_faster), and uses the tile up.
#[inline(always)]
pub unsafe fn multiply<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a_row_stride: isize) {
    // SAFETY: the caller's terms.
    unsafe {
        match (tile.a_step, tile.b_step) {
            (1, 1) => (kernels.dots)(tile, a_row_stride),
            _ if turns(kernels, tile) => turned(kernels, tile, a_row_stride),
            _ => copy_for_dots(kernels, tile, a_row_stride),
        }
    }
}

/// Copies the operand that is not dense along the depth, as much of that at a time as the room holds.
#[inline(never)]
unsafe fn copy_for_dots<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a_row_stride: isize) {
    let (mut room, Tile { depth, a, a_step, b, b_step, b_stride, .. }) = (Room::new(), *tile);
    let (room, copies_b, line) = (room.start(), a_step == 1, LINE / size_of::<T>());
    let lines = if copies_b { tile.columns } else { tile.rows };
    let most = if fits::<T>(depth, lines) { depth } else { ROOM_BYTES / LINE / lines * line };
    for run in chunks(0..depth, most) {
        let (first, width) = (run.start as isize, kernels.whole_registers(run.len()));
        (tile.a, tile.b, tile.depth) =
            (a.wrapping_offset(first * a_step), b.wrapping_offset(first * b_step), run.len());
        let mut a_stride = a_row_stride;
        let (start, stride, strides) = match copies_b {
            true => (&mut tile.b, &mut tile.b_stride, [b_step, b_stride]),
            false => (&mut tile.a, &mut a_stride, [a_step, a_row_stride]),
        };
        // SAFETY: the caller's terms, and the room holds this much of the operand.
        unsafe {
            kernels.copy_dense(*start, strides, [run.len(), lines], room, width);
            (*start, *stride) = (room, width as isize);
            (kernels.dots)(tile, a_stride);
        }
        tile.beta = T::one();
    }
}

/// Computes the transpose of C on the stack.
#[inline(never)]
unsafe fn turned<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a_row_stride: isize) {
    let Tile { rows, columns, a, a_step, b, b_step, c, c_stride, .. } = *tile;
    let (mut room, height) = (OnStack::<{ TURNED_TILES * TILE_BYTES }>::new(), TURNED_TILES * kernels.rows);
    let (room, stride) = (room.start(), height as isize);
    (tile.a_step, tile.b, tile.b_step, tile.b_stride) = (b_step, a, a_step, a_row_stride);
    (tile.columns, tile.c, tile.c_stride) = (rows, room, stride);
    tile.conjugate.reverse();
    for columns in chunks(0..columns, height) {
        (tile.a, tile.rows) = (b.wrapping_add(columns.start), columns.len());
        let c = c.wrapping_offset(columns.start as isize * c_stride);
        // SAFETY: the caller's terms, and the room holds these tiles.
        unsafe {
            if !tile.beta.is_zero() {
                kernels.transpose(c, c_stride, [tile.rows, rows], room, stride, true);
            }
            if tile.rows <= kernels.rows {
                kernels.any_tile(tile.rows, rows)(tile);
            } else {
                Sweep { tile: *tile, panel_strides: [kernels.rows as isize, 0] }.run_down(kernels, None);
            }
            kernels.transpose(room, stride, [rows, tile.rows], c, c_stride, false);
        }
    }
}
