//! Plain products with short sides go straight to the tiles, with no plan and no workspace.

use super::kernels::{Copying, Kernels, Tile};
use super::pack::{Panels, whole_registers};
use super::plan::SMALL_SIDE;
use super::{has_dense_columns, is_plain, runs};
use crate::host::pointer;
use anyblas_core::primitives::Matmul;
use anyblas_core::{Batch, Field, Matrix};
use std::mem::MaybeUninit;

/// Room for one panel of A at the greatest depth, and for the register that spills over its end.
#[repr(align(64))]
struct Panel(#[expect(dead_code, reason = "used through a pointer")] [[u8; 3 * 64]; SMALL_SIDE + 1]);

/// Computes the product and returns true, if it is such a one. α is not 0.
#[inline(always)]
pub unsafe fn try_multiply<T: Field>(kernels: &Kernels<T>, job: &Matmul, alpha: T, beta: T) -> bool {
    let Matmul { a, b, c, .. } = job;
    let (rows, columns, depth) = job.shape();
    let is_tiny = (rows.max(columns).max(depth) <= SMALL_SIDE) & (job.count == 1) & (a.scalar == T::TYPE);
    let is_at_hand = |x: &Matrix| is_plain(&x.layout) & matches!(x.batch, Batch::Stride(_));
    if !(is_tiny && is_at_hand(a) & is_at_hand(b) & is_at_hand(c)) {
        return false;
    }
    // SAFETY: the caller's terms. If C overwrites B, the depth is 1, and a tile reads its part before it writes.
    unsafe {
        if c.layout.row_stride == 1 {
            multiply(kernels, alpha, a, &b.transpose(), beta, c);
        } else if c.layout.column_stride == 1 {
            multiply(kernels, alpha, &b.transpose(), a, beta, &c.transpose());
        } else {
            return false;
        }
    }
    true
}

#[inline(always)]
unsafe fn multiply<T: Field>(kernels: &Kernels<T>, alpha: T, a: &Matrix, bt: &Matrix, beta: T, c: &Matrix) {
    let (rows, columns, depth) = (c.layout.rows, c.layout.columns, a.layout.columns);
    let (a_panels, b_panels) = (Panels::in_place(a, 0, 0, 0), Panels::in_place(bt, 0, 0, 0));
    let mut tile = Tile::new(alpha, &a_panels, &b_panels, beta, c.layout.column_stride, depth);
    (tile.rows, tile.columns, tile.c) = (rows, columns, pointer(c.address));
    // SAFETY: the caller's terms.
    unsafe {
        if !has_dense_columns(&a.layout) {
            let a = *a;
            multiply_transposed(kernels, &mut tile, &a);
        } else if rows <= kernels.rows && columns <= kernels.columns {
            kernels.multiply(&tile);
        } else {
            multiply_in_tiles(kernels, &mut tile);
        }
    }
}

/// Computes a "tile" of any size, and leaves it changed.
#[inline(never)]
unsafe fn multiply_in_tiles<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>) {
    let Tile { rows, columns, a, b, b_stride, c, c_stride, .. } = *tile;
    for rows in runs(0..rows, kernels.rows) {
        (tile.rows, tile.a) = (rows.len(), a.wrapping_add(rows.start));
        for columns in runs(0..columns, kernels.columns) {
            (tile.columns, tile.b) = (columns.len(), b.wrapping_offset(columns.start as isize * b_stride));
            tile.c = c.wrapping_offset(rows.start as isize + columns.start as isize * c_stride);
            // SAFETY: the caller's terms, for a part of the product.
            unsafe { kernels.multiply(tile) };
        }
    }
}

/// The same, for an A whose columns are not dense: each panel of it is copied to the stack.
#[inline(never)]
unsafe fn multiply_transposed<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, a: &Matrix) {
    let Tile { columns, b, c, .. } = *tile;
    let mut panel = MaybeUninit::<Panel>::uninit();
    let to = panel.as_mut_ptr().cast();
    for rows in runs(0..tile.rows, kernels.rows) {
        let (mut layout, width) = (a.layout, whole_registers(kernels, rows.len()));
        (layout.rows, layout.lowest) = (rows.len(), -(rows.len() as isize));
        let from =
            a.address.wrapping_add_signed((rows.start as isize * layout.row_stride * size_of::<T>() as isize) as i64);
        (tile.rows, tile.columns, tile.a, tile.a_step) = (rows.len(), columns, to, width as isize);
        (tile.b, tile.c, tile.conjugate[0]) = (b, c.wrapping_add(rows.start), false);
        // SAFETY: the caller's terms, and `panel` holds a tile's rows at any tiny depth.
        unsafe {
            (kernels.copy)(&Copying { from, layout, to, width, panel_stride: 0, add: false });
            multiply_in_tiles(kernels, tile);
        }
    }
}
