//! The finished sums of a tile, on their way from the registers to C.

use super::{Mode, Tile};
use crate::host::is_real;
use crate::simd::{Isa, Lanes, Mask, Multiplier, first_bits, inlined};
use anyblas_core::Field;
use num_traits::Float;

pub struct Totals<S: Isa, T, const HEIGHT: usize, const WIDTH: usize> {
    pub isa: S,
    pub sums: [[Lanes<S, T>; HEIGHT]; WIDTH],
}

impl<S: Isa, T: Field, const HEIGHT: usize, const WIDTH: usize> Totals<S, T, HEIGHT, WIDTH> {
    const LANES: usize = Lanes::<S, T>::LEN;

    /// Replaces register `i` of each column `j` with `new(old, i, j)`.
    #[inline(always)]
    pub fn replace(&mut self, mut new: impl FnMut(Lanes<S, T>, usize, usize) -> Lanes<S, T>) {
        for j in 0..WIDTH {
            for i in 0..HEIGHT {
                self.sums[j][i] = new(self.sums[j][i], i, j);
            }
        }
    }

    /// Does what the tile's mode says. `last` masks the last register of each column.
    #[inline(always)]
    pub unsafe fn finish(mut self, tile: &Tile<T>, last: Option<Mask<S, T>>) -> bool {
        let isa = self.isa;
        if matches!(tile.mode, Mode::Guarded(_)) && self.has_nan() {
            return false;
        }
        if tile.alpha != T::one() {
            let alpha = Multiplier::factor(isa, tile.alpha);
            self.replace(inlined!(|sum, _, _| alpha.mul(sum)));
        }
        let &Tile { c, c_stride, .. } = tile;
        let at = inlined!(|i: usize, j: usize| c.wrapping_offset(j as isize * c_stride).wrapping_add(i * Self::LANES));
        // SAFETY: the masks pick the stored elements among the tile's.
        unsafe {
            if let mode @ (Mode::From(_) | Mode::Before(_)) = tile.mode {
                let words = Mask::<S, T>::WORDS;
                let rows = first_bits(tile.rows * words);
                let mask = inlined!(|i: usize, j: usize| {
                    let stored = mode.stored_words(j, HEIGHT * Self::LANES, words) & rows;
                    Mask::of_words(isa, stored >> (i * Self::LANES * words))
                });
                let old = inlined!(|i, j| Lanes::load_masked(isa, mask(i, j), at(i, j)));
                let store = inlined!(|sum: Lanes<S, T>, i, j| sum.store_masked(mask(i, j), at(i, j)));
                self.update::<false>(tile.beta, old, store);
            } else if let Some(last) = last {
                let mut ends = Lanes::zeros::<WIDTH>(isa);
                let old = inlined!(|i, j| Lanes::load_some(isa, (i == HEIGHT - 1).then_some(last), at(i, j)));
                let store = inlined!(|sum: Lanes<S, T>, i, j: usize| match i == HEIGHT - 1 {
                    true => ends[j] = sum,
                    false => sum.store(at(i, j)),
                });
                self.update::<false>(tile.beta, old, store);
                Lanes::store_first(ends, tile.rows - (HEIGHT - 1) * Self::LANES, inlined!(|j| at(HEIGHT - 1, j)));
            } else {
                let old = inlined!(|i, j| Lanes::load(isa, at(i, j)));
                self.update::<true>(tile.beta, old, inlined!(|sum: Lanes<S, T>, i, j| sum.store(at(i, j))));
            }
        }
        true
    }

    /// Adds β times each `old` register of C, and stores the result.
    ///
    /// Memory keeps up best if each register is stored as soon as it is loaded. But unless they `ARE_WHOLE`, a load would
    /// wait for the store to a nearby column.
    #[inline(always)]
    fn update<const ARE_WHOLE: bool>(
        mut self,
        beta: T,
        old: impl Fn(usize, usize) -> Lanes<S, T>,
        mut store: impl FnMut(Lanes<S, T>, usize, usize),
    ) {
        let isa = self.isa;
        let mut store = inlined!(|sum: Lanes<S, T>, i, j| {
            store(sum, i, j);
            sum
        });
        if beta != T::zero() {
            if const { T::TYPE.is_complex() } && !is_real(beta) {
                let im = Lanes::splat_part(isa, beta.im()).flip_signs(Lanes::signs(isa, true, false));
                self.replace(inlined!(|sum, i, j| old(i, j).swap_parts().mul_add_parts(im, sum)));
            }
            let re = Lanes::splat_part(isa, beta.re());
            if ARE_WHOLE {
                return self.replace(inlined!(|sum, i, j| store(old(i, j).mul_add_parts(re, sum), i, j)));
            }
            self.replace(inlined!(|sum, i, j| old(i, j).mul_add_parts(re, sum)));
        }
        self.replace(store);
    }

    /// Opposite infinities count too, which costs only time.
    #[inline(always)]
    fn has_nan(&self) -> bool {
        let mut totals = self.sums[0];
        for j in 1..WIDTH {
            for i in 0..HEIGHT {
                totals[i] = totals[i] + self.sums[j][i];
            }
        }
        for i in 1..HEIGHT {
            totals[0] = totals[0] + totals[i];
        }
        totals[0].sum_parts().is_nan()
    }
}
