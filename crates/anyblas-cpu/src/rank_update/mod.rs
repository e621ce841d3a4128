//! A += αxyᵀ, with its mirror image if asked, for every storage and structure.
//!
//! It takes one column at a time, since one stream of loads and stores is quicker than several.

mod direct;

use crate::host::{Shared, number, value};
use crate::panel::{AHEAD, LEVEL_1, LONGEST, SHORT_COLUMN, Stored, Tile, WIDEST};
use crate::simd::{Isa, LINE, Lanes, Mask, Multiplier, first_bits, inlined, opaque, vectorize, with_isa};
use crate::strided::Strided;
use crate::workspace::with_scratch;
use crate::{Cpu, split, team};
use anyblas_core::primitives::{RankUpdate, Strategy};
use anyblas_core::{Field, Fill, Result, Scalar, c64, with_scalar};
use std::array;
use std::ops::Range;

/// The bytes of x that meet every column before the next are taken: the level-2 cache holds them.
const BLOCK: usize = 256 << 10;
/// The columns for each thread, below which threads share out the rows instead.
const FEW: usize = 32;
/// The registers in a column that repay aligning the stores.
const LONG: usize = 6;

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives).
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &RankUpdate) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe {
        if number(job.alpha) == c64::ZERO {
            Ok("none")
        } else if direct::is_quickest(cpu, job) {
            direct::run(cpu, job, None);
            Ok("small")
        } else {
            // Only this copy is in memory.
            std::hint::cold_path();
            run_large(cpu, &{ *job })
        }
    }
}

unsafe fn run_large(cpu: Cpu, job: &RankUpdate) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    with_scalar!(job.a.scalar, E => unsafe {
        let a = Stored::<E>::of(&job.a);
        let (x, y) = if a.transposed { (&job.y, &job.x) } else { (&job.x, &job.y) };
        let term = Term { alpha: value(&job.alpha), x: Strided::of(x), y: Strided::of(y) };
        let is_hermitian = a.layout.fill == Fill::ConjugateMirror;
        split::or_alone(cpu, |cpu| match job.symmetrize {
            true => update::<E, 2>(cpu, job, &a, &term.with_mirror(is_hermitian)),
            false => update::<E, 1>(cpu, job, &a, &[term]),
        })
    })
}

/// αxyᵀ, where x goes down the stored columns.
#[derive(Clone, Copy)]
struct Term<E: Scalar> {
    alpha: E::Sum,
    x: Strided<E>,
    y: Strided<E>,
}

impl<T: Field, E: Scalar<Sum = T>> Term<E> {
    /// The term, and if there are two its mirror image.
    #[inline(always)]
    fn with_mirror<const N: usize>(self, is_hermitian: bool) -> [Self; N] {
        let (Self { alpha, x, y }, flips) = (self, E::TYPE.is_complex() && is_hermitian);
        let flipped = inlined!(|vector: Strided<E>| Strided { conjugate: vector.conjugate != flips, ..vector });
        let mut terms = [Self { alpha: if flips { alpha.conj() } else { alpha }, x: flipped(y), y: flipped(x) }; N];
        terms[0] = self;
        terms
    }

    /// What x is multiplied by in a column, on the terms of the job.
    #[inline(always)]
    unsafe fn factor<S: Isa>(&self, isa: S, column: usize) -> Multiplier<S, T> {
        // SAFETY: the caller's terms.
        Multiplier::of_lanes(isa, Multiplier::factor(isa, self.alpha).mul(unsafe { self.y.splat(isa, column) }))
    }
}

/// The update of one column.
struct Column<S: Isa, E: Scalar, X, const N: usize> {
    isa: S,
    /// Where row 0 would be.
    top: *mut E,
    factors: [Multiplier<S, E::Sum>; N],
    /// Each term's x, which is contiguous unless the rows are taken one by one.
    x: [Strided<X>; N],
}

/// Each function is unsafe on one term: the column stores the rows that it is given.
impl<S: Isa, T: Field, E: Scalar<Sum = T>, X: Scalar<Sum = T>, const N: usize> Column<S, E, X, N> {
    #[inline(always)]
    unsafe fn new(isa: S, top: *mut E, index: usize, terms: &[Term<E>; N], x: [Strided<X>; N]) -> Self {
        // SAFETY: the matrix has this column.
        let mut factors = [unsafe { terms[0].factor(isa, index) }; N];
        // SAFETY: likewise.
        factors[N - 1] = unsafe { terms[N - 1].factor(isa, index) };
        Self { isa, top, factors, x }
    }

    /// The new values of as many rows as [`Lanes::load_few`] takes.
    #[inline(always)]
    unsafe fn updated(&self, row: usize, len: usize) -> Lanes<S, T> {
        // SAFETY: the caller's term.
        unsafe {
            let mut sum = Lanes::load_few(self.isa, self.top.wrapping_add(row), len);
            for term in 0..N {
                let x = Lanes::load_few(self.isa, self.x[term].at(row), len);
                sum = self.factors[term].mul_add(x.conj_if(self.x[term].conjugate), sum);
            }
            sum
        }
    }

    #[inline(always)]
    unsafe fn update_few(&self, row: usize, len: usize) {
        // SAFETY: the caller's term.
        unsafe { self.updated(row, len).store_few(self.top.wrapping_add(row), len) }
    }

    /// Updates a Hermitian matrix's diagonal element, and leaves it real.
    #[inline(always)]
    unsafe fn update_diagonal(&self, row: usize) {
        // A constant mask becomes a form of `vmovq` that older versions of valgrind cannot run.
        let real_part = Mask::of_words(self.isa, opaque(first_bits(Mask::<S, T>::WORDS / 2) as usize) as u64);
        // SAFETY: the caller's term.
        unsafe { self.updated(row, 1).keep(real_part).store_few(self.top.wrapping_add(row), 1) }
    }

    /// Updates rows that are adjacent, and fetches the same rows of the column whose top is `ahead`.
    #[inline(always)]
    unsafe fn update(&self, mut rows: Range<usize>, ahead: Option<*mut E>) {
        let lanes = Lanes::<S, T>::LEN;
        // SAFETY: the caller's term.
        let piece = inlined!(|row: usize, len| unsafe { self.update_few(row, len) });
        if rows.end - rows.start >= LONG * lanes {
            let head = self.top.wrapping_add(rows.start).addr().wrapping_neg() / size_of::<E>() % lanes;
            Lanes::<S, T>::in_pieces(rows.start..rows.start + head, piece);
            rows.start += head;
        }
        while let Some(ahead) = ahead
            && rows.end - rows.start >= LINE / size_of::<T>()
        {
            self.isa.prefetch(ahead.wrapping_add(rows.start));
            for register in 0..LINE / S::BYTES {
                piece(rows.start + register * lanes, lanes);
            }
            rows.start = opaque(rows.start + LINE / size_of::<T>());
        }
        Lanes::<S, T>::in_pieces(rows, piece);
    }
}

/// Shares out the columns, or the rows if the columns are few.
#[inline(never)]
unsafe fn update<E: Scalar, const N: usize>(
    cpu: Cpu,
    job: &RankUpdate,
    a: &Stored<E>,
    terms: &[Term<E>; N],
) -> Result<Strategy> {
    let (whole, block, parts) = (a.whole(), BLOCK / size_of::<E::Sum>(), a.parts(cpu, 2));
    let by_columns = whole.columns.len() >= whole.rows.len().min(FEW * parts);
    let tile = |cut| if by_columns { Tile { columns: cut, ..a.whole() } } else { Tile { rows: cut, ..a.whole() } };
    let (side, grain) = if by_columns { (&whole.columns, WIDEST) } else { (&whole.rows, split::GRAIN) };
    let is_direct = terms.iter().all(|term| term.x.as_array().is_some());
    let staged = if is_direct { 0 } else { block.min(whole.rows.len()).next_multiple_of(LONGEST) };
    with_scratch(parts * N * staged, |scratch: *mut E::Sum| {
        let scratch = Shared(scratch);
        team::run(parts, parts, |part| {
            let own = a.trim(tile(split::balance(side.clone(), grain, parts, part, &|cut| a.count(&tile(cut)))));
            // SAFETY: the caller's terms, and the parts have no element or buffer in common.
            unsafe {
                if by_columns && a.has_short_columns() {
                    let runs = split::chunks(own.columns, LEVEL_1 / 2 / SHORT_COLUMN);
                    return runs.for_each(|columns| direct::run(cpu, job, Some(columns)));
                }
                for rows in split::chunks(own.rows, block) {
                    let buffer = |term: usize| scratch.get().wrapping_add((part * N + term) * staged);
                    let x = array::from_fn(|term| terms[term].x.stage(cpu, rows.clone(), buffer(term)));
                    let tile = a.trim(Tile { rows, columns: own.columns.clone() });
                    with_isa!(cpu, isa => update_tile(isa, a, &tile, terms, &x));
                }
            }
        });
        split::strategy(parts)
    })
}

/// Updates a tile. `x` holds each term's x at its own indices, for the tile's rows.
#[inline(always)]
unsafe fn update_tile<S: Isa, T: Field, E: Scalar<Sum = T>, const N: usize>(
    isa: S,
    a: &Stored<E>,
    tile: &Tile,
    terms: &[Term<E>; N],
    x: &[*mut T; N],
) {
    // What is fetched is the same row of a later column, since what lies below a column may not be stored.
    let later = (AHEAD / 2 / size_of::<E>()).div_ceil(tile.rows.len().max(1));
    vectorize!(isa, {
        let (a, terms, x, mut index) = (*a, *terms, *x, tile.columns.start);
        while index < tile.columns.end {
            let mut rows = a.trim(Tile { rows: tile.rows.clone(), columns: index..index + 1 }).rows;
            let is_real = E::TYPE.is_complex() && a.layout.fill == Fill::ConjugateMirror && rows.contains(&index);
            let x = x.map(Strided::array);
            // SAFETY: the caller's promise.
            unsafe {
                let mut column = Column::new(isa, a.at(0, index), index, &terms, x);
                // With rows that are not adjacent, the top of the column is where it would be if they were.
                let top_for = inlined!(|row| a.at(row, index).wrapping_sub(row));
                if is_real {
                    column.top = top_for(index);
                    column.update_diagonal(index);
                    rows = if rows.start == index { index + 1..rows.end } else { rows.start..index };
                }
                if a.has_contiguous_columns() {
                    column.update(rows, Some(a.at(0, index + later)));
                } else {
                    for row in rows.map(opaque) {
                        column.top = top_for(row);
                        column.update_few(row, 1);
                    }
                }
            }
            index = opaque(index + 1);
        }
    })
}
