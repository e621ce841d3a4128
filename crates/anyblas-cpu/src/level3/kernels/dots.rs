//! The inner product for a C too narrow to fill a register: here registers run along the depth.

use super::Tile;
use crate::host::scale;
use crate::simd::{Isa, Lanes, Mask, Parts, Product, inlined, vectorize};
use anyblas_core::Field;

/// The columns of a whole tile of dot products: the streams of B that are read at once.
pub const DOT_COLUMNS: usize = 4;

/// How far ahead in its own column each stream of B is fetched.
const LEAD_BYTES: usize = 512;

/// A tile of at most `HEIGHT` rows and [`DOT_COLUMNS`] columns. The rows of A are dense and `a_stride` apart, and the
/// columns of B are dense.
pub unsafe fn dots<S: Isa, T: Field, const HEIGHT: usize>(tile: &Tile<T>, a_stride: isize) {
    // SAFETY: the terms of the kernels' table. A line past the tile's last repeats that one, and is not stored.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let (lanes, zero) = (Lanes::<S, T>::LEN, Lanes::<S, T>::zero(isa));
            let mut products = [[Product::zero(isa); HEIGHT]; DOT_COLUMNS];
            let mut step = inlined!(|at: usize, mask: Option<Mask<S, T>>| {
                let load = inlined!(|line: *const T| match mask {
                    Some(mask) => Lanes::load_masked(isa, mask, line.add(at)),
                    None => Lanes::load(isa, line.add(at)),
                });
                let mut rows = [zero; HEIGHT];
                for i in 0..HEIGHT {
                    rows[i] = load(tile.a.offset(i.min(tile.rows - 1) as isize * a_stride));
                }
                for j in 0..DOT_COLUMNS {
                    let line = tile.b.offset(j.min(tile.columns - 1) as isize * tile.b_stride);
                    isa.prefetch(line.wrapping_add(at).wrapping_byte_add(LEAD_BYTES));
                    let column = Parts::of(load(line));
                    for i in 0..HEIGHT {
                        products[j][i].accumulate(rows[i], column);
                    }
                }
            });
            for register in 0..tile.depth / lanes {
                step(register * lanes, None);
            }
            if !tile.depth.is_multiple_of(lanes) {
                step(tile.depth / lanes * lanes, Some(Mask::first(isa, tile.depth % lanes)));
            }
            let [conjugate_a, conjugate_b] = tile.conjugate;
            let mut sums = [[T::zero(); HEIGHT]; DOT_COLUMNS];
            for j in 0..DOT_COLUMNS {
                for i in 0..HEIGHT {
                    sums[j][i] = products[j][i].value(isa, conjugate_a != conjugate_b).conj_if(conjugate_b).sum();
                }
            }
            for (j, sums) in sums.iter().enumerate().take(tile.columns) {
                for (i, &sum) in sums.iter().enumerate().take(tile.rows) {
                    let (c, sum) = (tile.c.offset(j as isize * tile.c_stride).add(i), scale(tile.alpha, sum));
                    *c = if tile.beta.is_zero() { sum } else { sum + scale(tile.beta, *c) };
                }
            }
        });
    }
}
