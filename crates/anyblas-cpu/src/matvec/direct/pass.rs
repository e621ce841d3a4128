//! One reading of the matrix for a register of y. Each function is unsafe on the terms of its job.

use crate::panel::{Diagonal, Stored, WIDEST};
use crate::simd::{Isa, Lanes, Mask, Parts, Product, inlined, opaque};
use crate::strided::Strided;
use anyblas_core::{Field, Fill, Layout, Scalar};
use std::ops::Range;

/// Unless the matrix is `BANDED` it is general. If this is the `ONLY` register of y, one would hold x too.
#[derive(Clone, Copy)]
pub struct Pass<S, E, const BANDED: bool, const ONLY: bool> {
    pub isa: S,
    pub a: Stored<E>,
    pub x: Strided<E>,
    /// The bytes from an element that is read to one that is fetched meanwhile.
    pub ahead: isize,
    /// Whether the band is known to meet no edge of the matrix.
    pub is_inner: bool,
}

impl<S: Isa, T: Field, E: Scalar<Sum = T>, const BANDED: bool, const ONLY: bool> Pass<S, E, BANDED, ONLY> {
    const LANES: usize = Lanes::<S, T>::LEN;
    /// The most diagonals that are quicker to gather element by element than to mask. Masks waste less of a short
    /// register, but there are more registers to set up.
    const GATHERED: isize = 2 + 32 / Self::LANES as isize;

    /// The products of `len` stored rows with x.
    #[inline(always)]
    pub unsafe fn rows(&self, first: usize, len: usize) -> Lanes<S, T> {
        let Layout { columns, lowest, highest, column_stride, conjugate, .. } = self.a.layout;
        // SAFETY: the job's terms.
        unsafe {
            if highest - lowest < Self::GATHERED && self.has_whole_diagonals(first, len, lowest..highest + 1, columns) {
                return self.by_diagonals(first, lowest..highest + 1, column_stride).value(self.isa, conjugate);
            }
            self.along_rows::<1>(first, Some(len))[0]
        }
    }

    /// The products of `len` stored columns with x. In a symmetric matrix they stand for the mirror images.
    #[inline(always)]
    pub unsafe fn columns(&self, first: usize, len: usize) -> Lanes<S, T> {
        let Layout { rows, lowest, highest, fill, conjugate, .. } = self.a.layout;
        let conjugate = conjugate != (fill == Fill::ConjugateMirror);
        let diagonals = match fill {
            Fill::Zero => -highest..1 - lowest,
            _ if lowest == 0 => -highest..0,
            _ => 1..1 - lowest,
        };
        // SAFETY: the job's terms.
        unsafe {
            if highest - lowest < Self::GATHERED * 4 / 3
                && self.has_whole_diagonals(first, len, diagonals.clone(), rows)
            {
                self.by_diagonals(first, diagonals, 1).value(self.isa, conjugate)
            } else if const { Self::LANES <= WIDEST } {
                self.down_columns(first, len, conjugate)
            } else {
                let even = self.down_columns(first, len.min(WIDEST), conjugate);
                let odd = if len > WIDEST { self.down_columns(first + WIDEST, len - WIDEST, conjugate) } else { even };
                even.add_blocks(WIDEST, odd)
            }
        }
    }

    /// Whether outputs fill a register, and each has an input at every one of these distances from its own index.
    #[inline(always)]
    fn has_whole_diagonals(&self, first: usize, len: usize, diagonals: Range<isize>, inputs: usize) -> bool {
        let (start, end) = (first as isize + diagonals.start, (first + len) as isize + diagonals.end - 1);
        let is_inside = len == Self::LANES && start >= 0 && end <= inputs as isize && self.a.layout.is_linear();
        BANDED && !ONLY && (self.is_inner || is_inside)
    }

    /// For a register that [has whole diagonals](Self::has_whole_diagonals), which lie `spacing` apart.
    #[inline(always)]
    unsafe fn by_diagonals(&self, first: usize, diagonals: Range<isize>, spacing: isize) -> Product<S, T> {
        let (isa, stride, mut sum) = (self.isa, self.a.layout.column_stride + 1, Product::zero(self.isa));
        let origin = self.a.cursor(first, first).advance();
        let mut fetched = origin.wrapping_byte_offset(self.ahead);
        for diagonal in diagonals.map(opaque) {
            isa.prefetch(fetched);
            fetched = fetched.wrapping_add(Self::LANES);
            // SAFETY: the job's terms.
            let (a, x) = unsafe {
                let x = self.x.load(isa, first.wrapping_add_signed(diagonal), Self::LANES);
                (Lanes::gather(isa, origin.wrapping_offset(diagonal * spacing), stride), Parts::of(x))
            };
            if diagonal == 0 && self.a.layout.fill == Fill::ConjugateMirror {
                sum.accumulate(a.keep(Mask::real_parts(isa)), x.keep(Mask::real_parts(isa)));
            } else {
                sum.accumulate(a, x);
            }
        }
        sum
    }

    /// Reads a register of a column, or what a mask picks of it, and starts to fetch the same of a later one.
    #[inline(always)]
    unsafe fn load(&self, mask: Option<Mask<S, T>>, place: *mut E) -> Lanes<S, T> {
        if !ONLY {
            self.isa.prefetch(place.wrapping_byte_offset(self.ahead));
        }
        // SAFETY: the caller's promise that they exist.
        unsafe { Lanes::load_some(self.isa, mask, place) }
    }

    /// The products of `N` registers of stored rows with x. They are whole and in the cache, unless the `last` is given a
    /// number of lanes. A `BANDED` matrix takes one at a time.
    #[inline(always)]
    pub unsafe fn along_rows<const N: usize>(&self, first: usize, last: Option<usize>) -> [Lanes<S, T>; N] {
        let (isa, a, len) = (self.isa, &self.a, last.unwrap_or(Self::LANES));
        let Range { start, end } = match a.layout {
            Layout { lowest, highest, .. } if self.is_inner => {
                first.wrapping_add_signed(lowest)..(first + len).wrapping_add_signed(highest)
            }
            _ if BANDED && !ONLY => a.columns_of(first..first + len),
            Layout { columns, .. } => 0..columns,
        };
        let rows = Mask::first(isa, len);
        let mut masks = a.masks::<S, false>(isa, first as isize, start, rows, Diagonal::Read);
        let (mut cursor, mut x, mut left) = (a.cursor(first, start), self.x.at(start), end as isize - start as isize);
        // Columns take turns at several sums, which shortens the wait for one multiply-add after another.
        let turns = (if BANDED { 2 } else { 4 / Product::<S, T>::REGISTERS }).div_ceil(N);
        let mut sums = [Product::zeros::<N>(isa); 4];
        'columns: loop {
            for turn in 0..turns {
                if left <= turn as isize {
                    break 'columns;
                }
                let (mask, top) = (if BANDED { masks.advance() } else { rows }, cursor.advance());
                // SAFETY: the job's terms, and the mask picks only elements that exist.
                unsafe {
                    let factor = Parts::splat(isa, Strided { start: x, ..self.x }.get(isa, turn));
                    for register in 0..N {
                        let place = top.wrapping_add(register * Self::LANES);
                        let column = match last {
                            Some(_) => self.load((register == N - 1).then_some(mask), place),
                            None => Lanes::load(isa, place),
                        };
                        sums[turn][register].accumulate(column, if BANDED { factor.keep(mask) } else { factor });
                    }
                }
            }
            (x, left) = (Strided { start: x, ..self.x }.at(turns).map_addr(opaque), opaque(left - turns as isize));
        }
        let mut totals = Lanes::zeros::<N>(isa);
        for register in 0..N {
            let sum = inlined!(|turn: usize| sums[turn][register]);
            let total = match turns {
                1 => sum(0),
                2 => sum(0) + sum(1),
                _ => (sum(0) + sum(1)) + (sum(2) + sum(3)),
            };
            totals[register] = total.value(isa, a.layout.conjugate);
        }
        totals
    }

    /// The products of up to [`WIDEST`] stored columns with x. Each block of that many lanes gets a part of them.
    #[inline(always)]
    unsafe fn down_columns(&self, first: usize, count: usize, conjugate: bool) -> Lanes<S, T> {
        let (isa, a, lanes, width) = (self.isa, &self.a, Self::LANES, Self::LANES.min(WIDEST));
        let Range { start: mut row, end } = match a.layout {
            Layout { lowest, highest, .. } if self.is_inner => {
                first.wrapping_add_signed(-highest)..(first + count).wrapping_add_signed(-lowest)
            }
            _ if BANDED && !ONLY => a.rows_of(first..first + count),
            Layout { rows, .. } => 0..rows,
        };
        let (top, mut dots) = (a.cursor(0, first), Product::zeros::<WIDEST>(isa));
        while !BANDED && !ONLY && self.ahead == 0 && count == width && row + lanes <= end {
            let mut cursor = top.down(row);
            // SAFETY: the job's terms, and every element of these registers exists.
            unsafe {
                let x = Parts::of(self.x.load(isa, row, lanes));
                for column in 0..width {
                    dots[column].accumulate(Lanes::load(isa, cursor.advance()), x);
                }
            }
            row = opaque(row + lanes);
        }
        while ONLY || row < end {
            let (mut cursor, len) = (top.down(row), if ONLY { end } else { lanes.min(end - row) });
            let rows = Mask::first(isa, len);
            let mut masks = a.masks::<S, false>(isa, row as isize, first, rows, Diagonal::Apart);
            // SAFETY: the job's terms, and the masks pick only elements that exist.
            unsafe {
                let x = Parts::of(self.x.load(isa, row, len));
                if !ONLY && self.ahead != 0 {
                    let mut cursor = cursor;
                    (0..width).for_each(inlined!(|_| isa.prefetch(cursor.advance().wrapping_byte_offset(self.ahead))));
                }
                for column in 0..width {
                    let mask = if BANDED { masks.advance() } else { rows };
                    let elements = Lanes::load_masked(isa, mask, cursor.advance());
                    dots[column].accumulate(elements, if BANDED { x.keep(mask) } else { x });
                    if column + 1 >= count {
                        break;
                    }
                }
            }
            if ONLY {
                break;
            }
            row = opaque(row + lanes);
        }
        Product::interleave(isa, &dots, width, count, conjugate)
    }
}
