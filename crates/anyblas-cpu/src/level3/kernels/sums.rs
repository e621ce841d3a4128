//! The sums of one tile, held in registers.
//!
//! Columns of A are loaded as vectors and elements of B are broadcast. A complex element of B is broadcast part by part
//! into two sets of sums, so the loop is that of a real product and conjugation is only a choice of signs at the end.

use super::table::tile_shape;
use super::totals::Totals;
use super::{Diagonal, Mode, Stairs, Tile};
use crate::simd::{Isa, LINE, Lanes, Mask, inlined, opaque};
use anyblas_core::Field;
use num_traits::One;
use std::ops::Range;

/// Steps of depth in one round of the packed loop.
pub const UNROLL: usize = 4;
/// How many steps ahead packed A is fetched: enough to cover the latency of the level-2 cache.
const A_LEAD: usize = 8;
/// A core keeps eight multiply-adds in flight. A tile with at most this many sums has them in several sets.
const FEW_SUMS: usize = 4;
const TURNS: usize = 3;

/// Elements from one step of the depth to the next, and bytes from the first column of B to each.
#[derive(Clone, Copy)]
pub struct Steps<const WIDTH: usize> {
    pub a: isize,
    pub b: isize,
    pub columns: [isize; WIDTH],
}

impl<const WIDTH: usize> Steps<WIDTH> {
    #[inline(always)]
    pub fn of<T>(tile: &Tile<T>) -> Self {
        Self::new::<T>(tile.a_step, tile.b_step, tile.b_stride)
    }

    #[inline(always)]
    fn new<T>(a: isize, b: isize, b_stride: isize) -> Self {
        let mut columns = [0; WIDTH];
        // A compiler that saw the pattern would walk the columns in a chain of additions, longer than a small step.
        for (j, column) in columns.iter_mut().enumerate().skip(1) {
            *column = opaque((j * size_of::<T>()) as isize * b_stride);
        }
        Self { a, b, columns }
    }
}

pub struct Sums<S: Isa, T, const HEIGHT: usize, const WIDTH: usize> {
    isa: S,
    a: *const T,
    b: *const T,
    /// A times the real parts of B.
    by_re: [[Lanes<S, T>; HEIGHT]; WIDTH],
    /// A times the imaginary parts of B.
    by_im: [[Lanes<S, T>; HEIGHT]; WIDTH],
}

impl<S: Isa, T: Field, const HEIGHT: usize, const WIDTH: usize> Sums<S, T, HEIGHT, WIDTH> {
    const LANES: usize = Lanes::<S, T>::LEN;

    #[inline(always)]
    pub fn new(isa: S, tile: &Tile<T>) -> Self {
        let zeros = [Lanes::zeros::<HEIGHT>(isa); WIDTH];
        Self { isa, a: tile.a, b: tile.b, by_re: zeros, by_im: zeros }
    }

    /// A column of A, whose last register may be cut short.
    #[inline(always)]
    unsafe fn load(isa: S, from: *const T, last: Option<Mask<S, T>>) -> [Lanes<S, T>; HEIGHT] {
        let mut column = Lanes::zeros::<HEIGHT>(isa);
        // SAFETY: these are the tile's rows.
        unsafe {
            for i in 0..HEIGHT - 1 {
                column[i] = Lanes::load(isa, from.add(i * Self::LANES));
            }
            let from = from.add((HEIGHT - 1) * Self::LANES);
            column[HEIGHT - 1] = match last {
                Some(mask) => Lanes::load_masked(isa, mask, from),
                None => Lanes::load(isa, from),
            };
        }
        column
    }

    /// The mask of a column's last register, unless that is full.
    #[inline(always)]
    pub fn last_rows(isa: S, tile: &Tile<T>) -> Option<Mask<S, T>> {
        let rows = tile.rows - (HEIGHT - 1) * Self::LANES;
        (rows < Self::LANES).then_some(Mask::first(isa, rows))
    }

    /// Adds this step's terms to some registers of column `j`.
    #[inline(always)]
    unsafe fn add<const UNROLLED: bool>(
        &mut self,
        column: &[Lanes<S, T>; HEIGHT],
        registers: Range<usize>,
        j: usize,
        steps: Steps<WIDTH>,
    ) {
        let (isa, parts) = (self.isa, self.b.wrapping_byte_offset(steps.columns[j]).cast::<T::Real>());
        let add = inlined!(|sums: &mut [Lanes<S, T>; HEIGHT], part: usize| {
            // SAFETY: the caller's promise that B has the element.
            let part = Lanes::splat_part(isa, unsafe { *parts.add(part) });
            for i in registers.start..registers.end {
                sums[i] = column[i].mul_add_parts(part, sums[i]);
                // Otherwise the compiler gathers the loads of several steps, and spills sums to make room for them.
                if UNROLLED {
                    sums[i].pin();
                }
            }
        });
        add(&mut self.by_re[j], 0);
        if const { T::TYPE.is_complex() } {
            add(&mut self.by_im[j], 1);
        }
    }

    /// Adds some steps of the depth to some registers of each column.
    #[inline(always)]
    pub unsafe fn advance<const UNROLLED: bool>(
        &mut self,
        depth: usize,
        Range { start, end }: Range<usize>,
        steps: Steps<WIDTH>,
        last: Option<Mask<S, T>>,
    ) {
        for _ in 0..depth {
            // SAFETY: `a` and `b` are within the tile's depth.
            unsafe {
                let column = Self::load(self.isa, self.a, last);
                for j in 0..WIDTH {
                    self.add::<UNROLLED>(&column, start..end, j, steps);
                }
            }
            (self.a, self.b) = (self.a.wrapping_offset(steps.a), self.b.wrapping_offset(steps.b));
        }
    }

    #[inline(always)]
    pub unsafe fn advance_any(&mut self, mut depth: usize, steps: Steps<WIDTH>, last: Option<Mask<S, T>>) {
        // SAFETY: the caller's terms.
        unsafe {
            if const { HEIGHT * WIDTH * size_of::<T>() / size_of::<T::Real>() <= FEW_SUMS } && depth >= 4 * TURNS {
                self.advance_in_turns(depth / TURNS, steps, last.unwrap_or(Mask::first(self.isa, Self::LANES)));
                depth %= TURNS;
            }
            // A masked load takes a slot from the multiply-adds, so each case has its own loop.
            match last {
                None => self.advance::<false>(depth, 0..HEIGHT, steps, None),
                Some(mask) => self.advance::<false>(depth, 0..HEIGHT, steps, Some(mask)),
            }
        }
    }

    /// Steps take turns at several sets of sums, so that each need not wait for the one before.
    #[inline(always)]
    unsafe fn advance_in_turns(&mut self, rounds: usize, steps: Steps<WIDTH>, last: Mask<S, T>) {
        let mut sets = [[[Lanes::zeros::<HEIGHT>(self.isa); WIDTH]; 2]; TURNS];
        for _ in 0..rounds {
            for turn in 0..TURNS {
                let mut set = Self { by_re: sets[turn][0], by_im: sets[turn][1], ..*self };
                // SAFETY: the caller's terms.
                unsafe { set.advance::<false>(1, 0..HEIGHT, steps, Some(last)) };
                (self.a, self.b, sets[turn]) = (set.a, set.b, [set.by_re, set.by_im]);
            }
        }
        for turn in 0..TURNS {
            for j in 0..WIDTH {
                for i in 0..HEIGHT {
                    self.by_re[j][i] = self.by_re[j][i] + sets[turn][0][j][i];
                    self.by_im[j][i] = self.by_im[j][i] + sets[turn][1][j][i];
                }
            }
        }
    }

    /// Narrow tiles are too few to be worth the code for stairs.
    #[inline(always)]
    fn has(tile: &Tile<T>, stairs: Stairs) -> bool {
        (const { HEIGHT > 1 && WIDTH == tile_shape::<S, T>()[1] })
            && matches!(tile.mode, Mode::Guarded(own) if own == stairs)
    }

    /// Takes a wedge, or the stairs before every register is needed, where A is padded to whole registers. Returns how
    /// many whole steps follow.
    #[inline(always)]
    pub unsafe fn start(&mut self, tile: &Tile<T>, steps: Steps<WIDTH>, last: Option<Mask<S, T>>) -> usize {
        if let Mode::Wedge { is_lower, diagonal } = tile.mode {
            // SAFETY: the caller's terms.
            unsafe { self.wedge(tile, steps, last.unwrap_or(Mask::first(self.isa, Self::LANES)), is_lower, diagonal) };
            return tile.depth - WIDTH;
        }
        if Self::has(tile, Stairs::First) {
            // SAFETY: the square is within the tile's depth.
            unsafe {
                self.advance::<false>(opaque(Self::LANES), 0..1, steps, None);
                if HEIGHT > 2 {
                    self.advance::<false>(opaque(Self::LANES), 0..2, steps, None);
                }
            }
            return tile.depth - (HEIGHT - 1) * Self::LANES;
        }
        if Self::has(tile, Stairs::Last) { tile.depth - (tile.rows - Self::LANES) } else { tile.depth }
    }

    /// Takes the steps after that. What lies past the last row is stale, and a NaN there would change the rounding.
    #[inline(always)]
    pub unsafe fn last_stairs(&mut self, tile: &Tile<T>, steps: Steps<WIDTH>, last: Option<Mask<S, T>>) {
        if Self::has(tile, Stairs::Last) {
            // SAFETY: the square is within the tile's depth.
            unsafe {
                self.advance::<false>(Self::LANES.min(tile.rows - Self::LANES), 1..HEIGHT, steps, last);
                if HEIGHT > 2 {
                    self.advance::<false>(tile.rows - 2 * Self::LANES, 2..HEIGHT, steps, last);
                }
            }
        }
    }

    /// Takes the steps of a [wedge](Mode::Wedge), and turns to the others. An upper one is a lower one backwards.
    #[inline(always)]
    unsafe fn wedge(
        &mut self,
        tile: &Tile<T>,
        steps: Steps<WIDTH>,
        last: Mask<S, T>,
        is_lower: bool,
        diagonal: Diagonal,
    ) {
        let (sign, first, column) = if is_lower { (1, tile.depth - WIDTH, 0) } else { (-1, WIDTH - 1, WIDTH - 1) };
        let at = |step: usize| {
            (tile.a.wrapping_offset(step as isize * steps.a), tile.b.wrapping_offset(step as isize * steps.b))
        };
        (self.a, self.b) = at(first);
        self.b = self.b.wrapping_offset(column as isize * tile.b_stride);
        let signed = Steps::new::<T>(sign * steps.a, sign * steps.b, sign * tile.b_stride);
        // SAFETY: the wedge is within the tile's depth.
        unsafe {
            // The compiler would not unroll a loop this long, and so would keep the sums in memory.
            self.wedge_pair::<0>(signed, last, diagonal);
            self.wedge_pair::<2>(signed, last, diagonal);
            self.wedge_pair::<4>(signed, last, diagonal);
            self.wedge_pair::<6>(signed, last, diagonal);
        }
        if !is_lower {
            let (by_re, by_im) = (self.by_re, self.by_im);
            for j in 0..WIDTH {
                (self.by_re[j], self.by_im[j]) = (by_re[WIDTH - 1 - j], by_im[WIDTH - 1 - j]);
            }
        }
        (self.a, self.b) = at(if is_lower { 0 } else { WIDTH });
    }

    #[inline(always)]
    unsafe fn wedge_pair<const FIRST: usize>(&mut self, steps: Steps<WIDTH>, last: Mask<S, T>, diagonal: Diagonal) {
        if const { FIRST >= WIDTH } {
            return;
        }
        for step in FIRST..const { if FIRST + 1 < WIDTH { FIRST + 2 } else { WIDTH } } {
            // SAFETY: the caller's terms.
            unsafe {
                let column = Self::load(self.isa, self.a, Some(last));
                if diagonal == Diagonal::Stored {
                    self.add::<false>(&column, 0..HEIGHT, step, steps);
                } else if diagonal != Diagonal::Nothing {
                    let is_read = T::TYPE.is_complex() && diagonal == Diagonal::RealParts;
                    let factor = if is_read { *self.b.byte_offset(steps.columns[step]).cast() } else { One::one() };
                    for i in 0..HEIGHT {
                        let sum = &mut self.by_re[step][i];
                        *sum = column[i].mul_add_parts(Lanes::splat_part(self.isa, factor), *sum);
                    }
                }
                for j in FIRST + 1..WIDTH {
                    if j > step {
                        self.add::<false>(&column, 0..HEIGHT, j, steps);
                    }
                }
            }
            (self.a, self.b) = (self.a.wrapping_offset(steps.a), self.b.wrapping_offset(steps.b));
        }
    }

    /// The fetches are spread over the rounds, since a burst would fill the core's queue of misses and stall it.
    #[inline(always)]
    pub unsafe fn advance_in_rounds<const ROWS_APART: bool>(
        &mut self,
        tile: &Tile<T>,
        depth: usize,
        steps: Steps<WIDTH>,
    ) {
        let (isa, rows, line) = (self.isa, HEIGHT * Self::LANES, LINE / size_of::<T>());
        for round in 0..depth / UNROLL {
            if round < WIDTH {
                let column = tile.c.wrapping_offset(round as isize * tile.c_stride);
                for lines in 0..=rows.div_ceil(line) {
                    isa.prefetch(column.wrapping_add((lines * line).min(rows - 1)));
                }
            }
            if ROWS_APART {
                for step in round * UNROLL..(round + 1) * UNROLL {
                    isa.prefetch_far(tile.upcoming[0].wrapping_offset(step as isize * steps.b));
                }
            } else {
                isa.prefetch_far(tile.upcoming[0].wrapping_add(round * UNROLL));
                isa.prefetch_far(tile.upcoming[1].wrapping_add(round * UNROLL));
            }
            // SAFETY: the rounds are within the tile's depth.
            unsafe {
                self.fetch_and_advance(steps);
                self.fetch_and_advance(steps);
                self.fetch_and_advance(steps);
                self.fetch_and_advance(steps);
            }
        }
    }

    #[inline(always)]
    unsafe fn fetch_and_advance(&mut self, steps: Steps<WIDTH>) {
        for line in 0..HEIGHT * S::BYTES / LINE {
            self.isa.prefetch(self.a.wrapping_add(A_LEAD * HEIGHT * Self::LANES).wrapping_byte_add(line * LINE));
        }
        // SAFETY: the caller's terms.
        unsafe { self.advance::<true>(1, 0..HEIGHT, steps, None) }
    }

    /// The sums of products, with the two sets of a complex tile joined.
    #[inline(always)]
    pub fn totals(self, tile: &Tile<T>) -> Totals<S, T, HEIGHT, WIDTH> {
        let (isa, mut totals) = (self.isa, Totals { isa: self.isa, sums: self.by_re });
        if const { T::TYPE.is_complex() } {
            let [conjugate_a, conjugate_b] = tile.conjugate;
            if conjugate_a {
                totals.replace(inlined!(|sum: Lanes<S, T>, _, _| sum.conj_if(true)));
            }
            let signs = Lanes::signs(isa, conjugate_a == conjugate_b, conjugate_b);
            let ones = Lanes::splat_part(isa, One::one()).flip_signs(signs);
            totals.replace(inlined!(|sum, i: usize, j: usize| self.by_im[j][i].swap_parts().mul_add_parts(ones, sum)));
        }
        totals
    }
}
