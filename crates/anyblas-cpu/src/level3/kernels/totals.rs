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
    pub fn replace(&mut self, new: impl Fn(Lanes<S, T>, usize, usize) -> Lanes<S, T>) {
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
        // SAFETY: the masks pick the stored elements among the tile's.
        unsafe {
            if let mode @ (Mode::From(_) | Mode::Before(_)) = tile.mode {
                let words = Mask::<S, T>::WORDS;
                let rows = first_bits(tile.rows * words);
                let mask = inlined!(|i: usize, j: usize| {
                    let stored = mode.stored_words(j, HEIGHT * Self::LANES, words) & rows;
                    Some(Mask::of_words(isa, stored >> (i * Self::LANES * words)))
                });
                self.update::<true>(tile, mask);
            } else if let Some(last) = last {
                self.update::<true>(tile, inlined!(|i, _| (i == HEIGHT - 1).then_some(last)));
            } else {
                self.update::<false>(tile, inlined!(|_, _| None));
            }
        }
        true
    }

    /// Adds βC, and stores the result.
    ///
    /// Memory keeps up best if each register is stored as soon as it is loaded. But a load that followed a masked store
    /// to a nearby column would wait for it.
    #[inline(always)]
    unsafe fn update<const IS_MASKED: bool>(
        mut self,
        &Tile { beta, c, c_stride, .. }: &Tile<T>,
        mask: impl Fn(usize, usize) -> Option<Mask<S, T>>,
    ) {
        let isa = self.isa;
        let at = inlined!(|i: usize, j: usize| c.wrapping_offset(j as isize * c_stride).wrapping_add(i * Self::LANES));
        // SAFETY: the caller's terms.
        unsafe {
            let old = inlined!(|i, j| Lanes::load_some(isa, mask(i, j), at(i, j)));
            let store = inlined!(|sum: Lanes<S, T>, i, j| {
                sum.store_some(mask(i, j), at(i, j));
                sum
            });
            if beta != T::zero() {
                if const { T::TYPE.is_complex() } && !is_real(beta) {
                    let im = Lanes::splat_part(isa, beta.im()).flip_signs(Lanes::signs(isa, true, false));
                    self.replace(inlined!(|sum, i, j| old(i, j).swap_parts().mul_add_parts(im, sum)));
                }
                let re = Lanes::splat_part(isa, beta.re());
                if !IS_MASKED {
                    return self.replace(inlined!(|sum, i, j| store(old(i, j).mul_add_parts(re, sum), i, j)));
                }
                self.replace(inlined!(|sum, i, j| old(i, j).mul_add_parts(re, sum)));
            }
            self.replace(store);
        }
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
