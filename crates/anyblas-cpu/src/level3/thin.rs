//! Blocks for which no plan was made, and whose columns of A are short or not dense: a tiny product, or the last rows of
//! another. Registers run along the depth instead, or along the rows of B.

use super::kernels::{Kernels, TILE_BYTES, Tile};
use super::tiny::{Room, fits};
use crate::split::chunks;
use crate::workspace::OnStack;
use anyblas_core::Field;

/// Whether [`multiply`] beats the tiles on a block whose B is in place. The costs are in half cycles.
#[inline(always)]
pub fn is_faster<T: Field>(kernels: &Kernels<T>, tile: &Tile<T>, a_row_stride: isize) -> bool {
    /// Starting the other way, starting a copy, and summing across a register and storing that.
    const START: usize = 32;
    const COPY_START: usize = 32;
    const DOT_END: usize = 5;
    let &Tile { rows, columns, depth, .. } = tile;
    let is_short = rows <= kernels.lanes / 2;
    if !(is_short | (tile.a_step == 1)) || columns * depth < START {
        return false;
    }
    let (term, registers) = (if T::TYPE.is_complex() { 2 } else { 1 }, kernels.registers(rows));
    // Transposing a register.
    let crossing = (kernels.lanes / 2).max(6);
    let transposing = if a_row_stride == 1 { 0 } else { COPY_START + crossing * registers * depth };
    let in_tiles = registers * columns * (term * depth + 2) + transposing;
    if turns(kernels, tile) {
        let terms = term * depth * (rows * kernels.registers(columns)).max(4);
        let crossings = if tile.beta.is_zero() { columns } else { 3 * columns / 2 };
        return 2 * START + crossings * (3 + size_of::<T>() / 2) + terms < in_tiles;
    }
    let (dots, length) = (rows.next_multiple_of(2) * columns.next_multiple_of(2), kernels.registers(depth));
    let (copied, copying) = match (tile.a_step, tile.b_step) {
        (1, 1) => (0, 0),
        (_, 1) => (rows, COPY_START + 2 * depth),
        (1, _) => (columns, COPY_START + crossing * kernels.registers(columns) * depth),
        _ => return false,
    };
    START + copying + dots * (term * length + DOT_END) < in_tiles && fits::<T>(depth, copied)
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

/// Copies the operand that is not dense along the depth.
#[inline(never)]
unsafe fn copy_for_dots<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, mut a_row_stride: isize) {
    let (mut room, depth) = (Room::new(), tile.depth);
    let (start, step, stride, lines) = match tile.a_step {
        1 => (&mut tile.b, tile.b_step, &mut tile.b_stride, tile.columns),
        step => (&mut tile.a, step, &mut a_row_stride, tile.rows),
    };
    let (room, width) = (room.start(), kernels.whole_registers(depth));
    // SAFETY: the caller's terms, and the room holds the operand.
    unsafe {
        kernels.copy_dense(*start, [step, *stride], [depth, lines], room, width);
        (*start, *stride) = (room, width as isize);
        (kernels.dots)(tile, a_row_stride);
    }
}

/// Computes the transpose of C on the stack.
#[inline(never)]
unsafe fn turned<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a_row_stride: isize) {
    let Tile { rows, columns, a, a_step, b, b_step, c, c_stride, .. } = *tile;
    let (mut room, height) = (OnStack::<TILE_BYTES>::new(), kernels.rows);
    (tile.a_step, tile.b, tile.b_step, tile.b_stride) = (b_step, a, a_step, a_row_stride);
    (tile.columns, tile.c, tile.c_stride) = (rows, room.start(), height as isize);
    tile.conjugate.reverse();
    for columns in chunks(0..columns, height) {
        (tile.a, tile.rows) = (b.wrapping_add(columns.start), columns.len());
        let c = c.wrapping_offset(columns.start as isize * c_stride);
        // SAFETY: the caller's terms, and the room holds a tile.
        unsafe {
            if !tile.beta.is_zero() {
                kernels.transpose(c, c_stride, [tile.rows, rows], tile.c, tile.c_stride, true);
            }
            kernels.any_tile(tile.rows, rows)(tile);
            kernels.transpose(tile.c, tile.c_stride, [rows, tile.rows], c, c_stride, false);
        }
    }
}
