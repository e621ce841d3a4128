//! The inner product for a C too narrow to fill a register: here registers run along the depth.

use super::{Mode, Tile};
use crate::panel::LEVEL_3;
use crate::simd::{
    Isa, Lanes, MAX_LANES, Mask, Multiplier, Parts, Product, first_bits, inlined, opaque, sum_each, vectorize,
};
use crate::split::chunks;
use anyblas_core::Field;
use std::ops::Range;

/// How far ahead in its own column each stream of B is fetched from a cache.
const LEAD_BYTES: isize = 512;
/// A B that spans less is in the caches already.
const NEAR_BYTES: usize = 512 << 10;
/// The lines of a tile at an edge.
const NARROW: usize = 2;

/// A block of any size, in tiles of `HEIGHT` by `WIDTH`. The rows of A are dense and `a_stride` apart, and the columns of
/// B are dense. A few of those stay near while the rows pass them.
pub unsafe fn dots<S: Isa, T: Field, const HEIGHT: usize, const WIDTH: usize>(block: &Tile<T>, a_stride: isize) {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            for columns in chunks(0..block.columns, WIDTH) {
                if WIDTH > NARROW && columns.len() > NARROW {
                    Strip::<S, T, WIDTH>::new(isa, block, a_stride, columns).compute::<HEIGHT>()
                } else {
                    Strip::<S, T, NARROW>::new(isa, block, a_stride, columns).compute::<HEIGHT>()
                }
            }
        });
    }
}

/// The starts of `N` lines. Those past the last that there is repeat it, and their sums are not stored.
#[inline(always)]
fn lines<T, const N: usize>(start: *const T, stride: isize, range: &Range<usize>) -> [*const T; N] {
    let mut lines = [start.wrapping_offset(range.start as isize * stride); N];
    for i in 1..N {
        lines[i] = if range.start + i < range.end { lines[i - 1].wrapping_offset(stride) } else { lines[i - 1] };
    }
    lines
}

/// How B is fetched: so many bytes from each column's start, and so many more with each register of depth.
struct Ahead {
    offset: isize,
    step: isize,
    /// The tiles that still fetch.
    tiles: usize,
}

impl Ahead {
    /// For a strip of `width` columns that so many `tiles` pass. The first one hides the latency of a cache, but memory
    /// must be kept busy through them all, and so is asked for the next strip.
    #[inline(always)]
    fn new<S: Isa, T>(block: &Tile<T>, width: usize, tiles: usize) -> Self {
        let pitch = block.b_stride * size_of::<T>() as isize;
        let span = pitch.unsigned_abs() * block.columns;
        if span > LEVEL_3 {
            Self { offset: width as isize * pitch, step: S::BYTES.div_ceil(tiles.max(1)) as isize, tiles }
        } else {
            Self { offset: LEAD_BYTES, step: S::BYTES as isize, tiles: usize::from(span > NEAR_BYTES) }
        }
    }
}

/// A few columns of a block.
struct Strip<'a, S, T, const WIDTH: usize> {
    isa: S,
    block: &'a Tile<T>,
    a_stride: isize,
    b: [*const T; WIDTH],
    c: *mut T,
    columns: usize,
    /// The block's, seen from the first of these columns.
    mode: Mode,
}

impl<'a, S: Isa, T: Field, const WIDTH: usize> Strip<'a, S, T, WIDTH> {
    const LANES: usize = Lanes::<S, T>::LEN;

    #[inline(always)]
    fn new(isa: S, block: &'a Tile<T>, a_stride: isize, columns: Range<usize>) -> Self {
        let (b, first) = (lines(block.b, block.b_stride, &columns), columns.start as isize);
        let (c, mode) = (block.c.wrapping_offset(first * block.c_stride), block.mode.moved(first));
        Self { isa, block, a_stride, b, c, columns: columns.end - columns.start, mode }
    }

    #[inline(always)]
    unsafe fn compute<const HEIGHT: usize>(&self) {
        let (block, row) = (self.block, |edge: isize| (edge.max(0) as usize).min(self.block.rows));
        let Range { mut start, end } = match self.mode {
            Mode::From(edge) => row(edge)..block.rows,
            Mode::Before(edge) => 0..row(edge + self.columns as isize - 1),
            _ => 0..block.rows,
        };
        let mut ahead = Ahead::new::<S, T>(block, WIDTH, end.saturating_sub(start).div_ceil(HEIGHT));
        // SAFETY: the caller's terms, for tiles of the block.
        unsafe {
            while HEIGHT > NARROW && start + NARROW < end {
                self.tile::<HEIGHT>(start..end.min(start + HEIGHT), &mut ahead);
                start += HEIGHT;
            }
            while start < end {
                self.tile::<NARROW>(start..end.min(start + NARROW), &mut ahead);
                start += NARROW;
            }
        }
    }

    #[inline(always)]
    unsafe fn tile<const HEIGHT: usize>(&self, rows: Range<usize>, ahead: &mut Ahead) {
        let (&Self { isa, block, b, .. }, zero) = (self, Lanes::<S, T>::zero(self.isa));
        let a = lines::<T, HEIGHT>(block.a, self.a_stride, &rows);
        let mut products = [Product::zeros::<HEIGHT>(isa); WIDTH];
        let mut step = inlined!(|at: usize, mask: Option<Mask<S, T>>, fetched: Option<isize>| {
            // SAFETY: the caller's terms.
            let load = inlined!(|line: *const T| unsafe { Lanes::load_some(isa, mask, line.add(at)) });
            let mut rows = [zero; HEIGHT];
            for i in 0..HEIGHT {
                rows[i] = load(a[i]);
            }
            for j in 0..WIDTH {
                if let Some(offset) = fetched {
                    isa.prefetch(b[j].wrapping_byte_offset(offset));
                }
                let column = Parts::of(load(b[j]));
                for i in 0..HEIGHT {
                    products[j][i].accumulate(rows[i], column);
                }
            }
        });
        let (mut at, whole) = (0, block.depth / Self::LANES * Self::LANES);
        if ahead.tiles > 0 {
            let (mut offset, each) = (ahead.offset, ahead.step);
            while at < whole {
                step(at, None, Some(offset));
                (at, offset) = (opaque(at + Self::LANES), offset + each);
            }
            (ahead.offset, ahead.tiles) = (offset, ahead.tiles - 1);
        }
        while at < whole {
            step(at, None, None);
            at = opaque(at + Self::LANES);
        }
        if whole < block.depth {
            step(whole, Some(Mask::first(isa, block.depth - whole)), None);
        }
        let ([conjugate_a, conjugate_b], mut sums) = (block.conjugate, [zero; MAX_LANES]);
        for j in 0..WIDTH {
            for i in 0..HEIGHT {
                sums[j * HEIGHT + i] = products[j][i].value(isa, conjugate_a != conjugate_b).conj_if(conjugate_b);
            }
        }
        for register in 0..(HEIGHT * WIDTH).div_ceil(Self::LANES) {
            let sum = inlined!(|lane: usize| sums[register * Self::LANES + lane]);
            sums[register] = sum_each::<S, T, false>(sum, Self::LANES, Self::LANES.min(HEIGHT * WIDTH));
        }
        // SAFETY: the caller's terms.
        unsafe { self.store::<HEIGHT>(sums, rows) }
    }

    /// Each column is a run of lanes, and goes straight to its place.
    #[inline(always)]
    unsafe fn store<const HEIGHT: usize>(&self, mut sums: [Lanes<S, T>; MAX_LANES], rows: Range<usize>) {
        let (&Self { isa, block: &Tile { alpha, beta, c_stride, .. }, .. }, lanes) = (self, Self::LANES);
        let (mode, words) = (self.mode.moved(-(rows.start as isize)), Mask::<S, T>::WORDS);
        let mut stored = [first_bits((rows.end - rows.start) * words); WIDTH];
        if !matches!(mode, Mode::Plain) || self.columns < WIDTH {
            for j in 0..WIDTH {
                stored[j] &= if j < self.columns { mode.stored_words(j, HEIGHT, words) } else { 0 };
            }
        }
        // The runs are cut where the registers end.
        let run = HEIGHT.min(lanes);
        let place = inlined!(|first: usize| {
            let (i, j, lane) = (first % HEIGHT, first / HEIGHT, first % lanes);
            let c = self.c.wrapping_offset(j as isize * c_stride).wrapping_add(rows.start + i).wrapping_sub(lane);
            (Mask::of_words(isa, stored[j] >> (i * words) << (lane * words)), c)
        });
        for register in 0..(HEIGHT * WIDTH).div_ceil(lanes) {
            sums[register] = Multiplier::factor(isa, alpha).mul(sums[register]);
        }
        // SAFETY: the masks pick the stored elements among the tile's.
        unsafe {
            if !beta.is_zero() {
                for index in 0..HEIGHT * WIDTH / run {
                    let ((mask, c), sum) = (place(index * run), &mut sums[index * run / lanes]);
                    *sum = Multiplier::factor(isa, beta)
                        .mul_add(Lanes::load_masked(isa, mask, c), *sum)
                        .select(mask, *sum);
                }
            }
            for index in 0..HEIGHT * WIDTH / run {
                let ((mask, c), sum, lane) = (place(index * run), sums[index * run / lanes], index * run % lanes);
                match stored[index * run / HEIGHT] {
                    _ if S::HAS_QUICK_MASKED_STORES => sum.store_masked(mask, c),
                    0 => {}
                    picked if picked == first_bits(HEIGHT * words) => sum.store_run(lane, run, c.wrapping_add(lane)),
                    _ => sum.store_masked(mask, c),
                }
            }
        }
    }
}
