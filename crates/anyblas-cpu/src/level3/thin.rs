//! Blocks for which no plan was made, and whose columns of A are short or not dense: a tiny product, or the last rows of another.
//! Registers run along whichever lines of B are dense instead, so C is written an element at a time.

use super::kernels::{Kernels, TILE_BYTES, Tile};
use super::tiny::{ROOM_BYTES, Room};
use crate::host::scale;
use crate::simd::{MAX_LANES, opaque};
use crate::split::chunks;
use crate::workspace::OnStack;
use anyblas_core::Field;

/// Whether [`multiply`] beats the tiles on a block whose B is in place. The costs are in half cycles.
#[inline(always)]
pub fn is_faster<T: Field>(kernels: &Kernels<T>, tile: &Tile<T>, a_row_stride: isize) -> bool {
    /// Starting the other way, starting to copy A, transposing a register, and summing across one and storing that.
    const START: usize = 32;
    const COPY_START: usize = 32;
    const CROSSING: usize = 6;
    const DOT_END: usize = 5;
    let &Tile { rows, columns, depth, .. } = tile;
    let (is_short, has_dots) = (rows <= kernels.lanes / 2, (tile.a_step == 1) & (tile.b_step == 1));
    if !(is_short | has_dots) || columns * depth < START {
        return false;
    }
    let (term, registers) = (if T::TYPE.is_complex() { 2 } else { 1 }, kernels.registers(rows));
    let transposing = if a_row_stride == 1 { 0 } else { COPY_START + CROSSING * registers * depth };
    let in_tiles = registers * columns * (term * depth + 2) + transposing;
    if tile.b_step != 1 {
        let terms = term * depth * (rows * kernels.registers(columns)).max(4);
        return tile.b_stride == 1 && START / 2 + 2 * rows * columns + terms < in_tiles;
    }
    let (dots, length) = (rows.next_multiple_of(2) * columns.next_multiple_of(2), kernels.registers(depth));
    let copying = if has_dots { 0 } else { COPY_START + 2 * depth };
    START + copying + dots * (term * length + DOT_END) < in_tiles
        && (has_dots || rows * length * kernels.lanes <= ROOM_BYTES / size_of::<T>())
}

/// Computes a block for which that [is faster](is_faster), and uses the tile up.
#[inline(always)]
pub unsafe fn multiply<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a_row_stride: isize) {
    // SAFETY: the caller's terms.
    unsafe { if tile.b_step != 1 { turned(kernels, tile, a_row_stride) } else { as_dots(kernels, tile, a_row_stride) } }
}

#[inline(never)]
unsafe fn as_dots<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, mut a_row_stride: isize) {
    let (mut room, Tile { rows, depth, a, a_step, .. }) = (Room::new(), *tile);
    // SAFETY: the caller's terms, and the room holds A.
    unsafe {
        if a_step != 1 {
            let (room, width) = (room.start(), kernels.whole_registers(depth));
            kernels.copy_dense(a, [a_step, a_row_stride], [depth, rows], room, width);
            (tile.a, a_row_stride) = (room, width as isize);
        }
        (kernels.dots)(tile, a_row_stride);
    }
}

/// Computes the transpose of C on the stack.
#[inline(never)]
unsafe fn turned<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a_row_stride: isize) {
    let Tile { rows, columns, a, a_step, b, b_step, mut c, c_stride, beta, .. } = *tile;
    let (mut room, height) = (OnStack::<TILE_BYTES>::new(), kernels.rows);
    (tile.a_step, tile.b, tile.b_step, tile.b_stride) = (b_step, a, a_step, a_row_stride);
    (tile.columns, tile.beta, tile.c, tile.c_stride) = (rows, T::zero(), room.start(), height as isize);
    tile.conjugate.reverse();
    for columns in chunks(0..columns, height) {
        (tile.a, tile.rows) = (b.wrapping_add(columns.start), columns.len());
        // SAFETY: the caller's terms, and the room holds a tile.
        unsafe {
            kernels.any_tile(tile.rows, rows)(tile);
            for j in 0..columns.len() {
                // The known bound unrolls the loop.
                for i in (0..MAX_LANES / 2).take_while(|&i| i < rows) {
                    let (sum, to) = (*tile.c.add(j + i * height), c.add(i));
                    *to = if beta.is_zero() { sum } else { sum + scale(beta, *to) };
                }
                c = c.wrapping_offset(c_stride).map_addr(opaque);
            }
        }
    }
}
