//! A += αxyᵀ, with its mirror image if asked, for every storage and structure.

use crate::host::{Shared, scale, value};
use crate::panel::{Edge, LONGEST, Stored, Tile, WIDEST};
use crate::simd::{Isa, Lanes, Multiplier, Product, inlined, with_isa};
use crate::strided::Strided;
use crate::workspace::with_scratch;
use crate::{Cpu, split, team};
use anyblas_core::primitives::{RankUpdate, Strategy};
use anyblas_core::{Field, Fill, Result, Scalar, with_scalar};
use num_traits::Zero;
use std::array;

/// The bytes of x that meet every column before the next are taken: the level-1 cache holds them.
const BLOCK: usize = 16 << 10;
/// Columns in a panel. Each has a stream of loads and one of stores.
const WIDTH: usize = 4;

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives).
pub unsafe fn run(cpu: Cpu, job: &RankUpdate) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    with_scalar!(job.a.scalar, E => unsafe { rank_update::<E>(cpu, job) })
}

/// αxyᵀ, where x goes down the stored columns.
#[derive(Clone, Copy)]
struct Term<E: Scalar> {
    alpha: E::Sum,
    x: Strided<E>,
    y: Strided<E>,
}

impl<E: Scalar> Term<E> {
    #[inline(always)]
    fn transpose(self) -> Self {
        Self { x: self.y, y: self.x, ..self }
    }

    #[inline(always)]
    fn conj(self) -> Self {
        let conj = |vector: Strided<E>| Strided { conjugate: !vector.conjugate, ..vector };
        Self { alpha: self.alpha.conj(), x: conj(self.x), y: conj(self.y) }
    }

    /// What x is multiplied by in a column, given the element of y as it is in memory.
    #[inline(always)]
    fn factor(&self, y: E::Sum) -> E::Sum {
        scale(self.alpha, if self.y.conjugate { y.conj() } else { y })
    }
}

#[inline(never)]
unsafe fn rank_update<E: Scalar>(cpu: Cpu, job: &RankUpdate) -> Result<Strategy> {
    let a = Stored::<E>::of(&job.a);
    // SAFETY: the caller's terms.
    unsafe {
        let term = Term::<E> { alpha: value(&job.alpha), x: Strided::of(&job.x), y: Strided::of(&job.y) };
        let term = if a.transposed { term.transpose() } else { term };
        if term.alpha.is_zero() {
            Ok("none")
        } else if job.symmetrize {
            let mirrored = if a.layout.fill == Fill::ConjugateMirror { term.conj() } else { term };
            update(cpu, &a, &[term, mirrored.transpose()])
        } else {
            update(cpu, &a, &[term])
        }
    }
}

/// Shares out the columns, or the rows if the columns are few.
#[inline(always)]
unsafe fn update<E: Scalar, const N: usize>(cpu: Cpu, a: &Stored<E>, terms: &[Term<E>; N]) -> Result<Strategy> {
    let (whole, block) = (a.whole(), BLOCK / size_of::<E::Sum>());
    let parts = match split::parts(cpu, a.bound().saturating_mul(2 * size_of::<E>())) {
        1 => 1,
        _ => split::parts(cpu, a.count(&whole) * 2 * size_of::<E>()),
    };
    let by_columns = whole.columns.len() >= whole.rows.len().min(8 * WIDTH * parts);
    let tile = |cut| if by_columns { Tile { columns: cut, ..a.whole() } } else { Tile { rows: cut, ..a.whole() } };
    let (side, grain) = if by_columns { (&whole.columns, WIDTH) } else { (&whole.rows, split::GRAIN) };
    let is_direct = terms.iter().all(|term| term.x.as_array().is_some());
    let staged = if is_direct { 0 } else { block.min(whole.rows.len()).next_multiple_of(LONGEST) };
    with_scratch(parts * N * staged, |scratch: *mut E::Sum| {
        let scratch = Shared(scratch);
        team::run(parts, parts, |part| {
            let own = a.trim(tile(split::balance(side.clone(), grain, parts, part, &|cut| a.count(&tile(cut)))));
            for rows in split::chunks(own.rows, block) {
                let buffer = |term: usize| scratch.get().wrapping_add((part * N + term) * staged);
                // SAFETY: the caller's terms, and the parts have no element or buffer in common.
                unsafe {
                    let x = array::from_fn(|term| terms[term].x.stage(cpu, rows.clone(), buffer(term)));
                    let tile = a.trim(Tile { rows, columns: own.columns.clone() });
                    if a.has_contiguous_columns() {
                        with_isa!(cpu, isa => update_panels(isa, a, &tile, terms, &x));
                    } else {
                        update_elements(a, &tile, terms, &x);
                    }
                }
            }
        });
        split::strategy(parts)
    })
}

/// Updates a tile. `x` holds each term's x at its own indices, for the tile's rows.
#[inline(always)]
unsafe fn update_panels<S: Isa, T: Field, E: Scalar<Sum = T>, const N: usize>(
    isa: S,
    a: &Stored<E>,
    tile: &Tile,
    terms: &[Term<E>; N],
    x: &[*mut T; N],
) {
    isa.run(
        #[inline(always)]
        move || {
            let width = const { if S::REGISTERS < 8 * N * Product::<S, T>::REGISTERS { WIDTH / 2 } else { WIDTH } };
            let (a, tile, terms, x) = (*a, tile.clone(), *terms, *x);
            let mut first = tile.columns.start;
            while first < tile.columns.end {
                // SAFETY: the caller's promise.
                unsafe { update_panel(isa, &a, &tile, first, width, &terms, x) };
                first += width;
            }
        },
    )
}

/// A step loads all its columns before it stores any: a load that overlaps a recent masked store has to wait for it.
#[inline(always)]
unsafe fn update_panel<S: Isa, T: Field, E: Scalar<Sum = T>, const N: usize>(
    isa: S,
    a: &Stored<E>,
    tile: &Tile,
    first: usize,
    width: usize,
    terms: &[Term<E>; N],
    x: [*mut T; N],
) {
    let (panel, hermitian) = (a.panel::<S>(tile, first, width), a.layout.fill == Fill::ConjugateMirror);
    let mut factors = [[Multiplier::new(isa, T::zero()); N]; WIDEST];
    // SAFETY: the caller's promise, and a step touches only elements that exist.
    unsafe {
        for column in 0..width {
            for term in 0..N {
                let y = Lanes::load_first(isa, terms[term].y.at(first + column.min(panel.count - 1)));
                factors[column][term] = Multiplier::new(isa, terms[term].factor(y.first()));
            }
        }
        let plain = inlined!(|_: &mut (), row: isize| {
            let mut sums = [Lanes::zero(isa); WIDEST];
            for column in 0..width {
                sums[column] = Lanes::load(isa, panel.at(row, column));
                for term in 0..N {
                    sums[column] =
                        factors[column][term].mul_add(Lanes::load(isa, x[term].wrapping_offset(row)), sums[column]);
                }
            }
            for column in 0..width {
                sums[column].store(panel.at(row, column));
            }
        });
        let masked = inlined!(|_: &mut (), row: isize, edge: Edge<S, T>| {
            let mut sums = [Lanes::zero(isa); WIDEST];
            for column in 0..width {
                if column == panel.count {
                    break;
                }
                let mask = edge.with_real_diagonal(hermitian).column(isa, column);
                sums[column] = Lanes::load_prefix(isa, mask, panel.at(row, column));
                for term in 0..N {
                    let x = Lanes::load_prefix(isa, edge.rows(isa), x[term].wrapping_offset(row));
                    sums[column] = factors[column][term].mul_add(x, sums[column]);
                }
                if const { T::TYPE.is_complex() } {
                    sums[column] = sums[column].select(mask, Lanes::zero(isa));
                }
            }
            for column in 0..width {
                if column == panel.count {
                    break;
                }
                sums[column].store_prefix(edge.column(isa, column), panel.at(row, column));
            }
        });
        panel.walk(a.phase(), &mut (), plain, masked);
    }
}

/// For a matrix in which neither rows nor columns are contiguous.
#[inline(never)]
unsafe fn update_elements<T: Field, E: Scalar<Sum = T>>(a: &Stored<E>, tile: &Tile, terms: &[Term<E>], x: &[*mut T]) {
    for j in tile.columns.clone() {
        for i in a.trim(Tile { rows: tile.rows.clone(), columns: j..j + 1 }).rows {
            // SAFETY: the caller's promise.
            unsafe {
                let products =
                    terms.iter().zip(x).map(|(term, x)| *x.wrapping_add(i) * term.factor((*term.y.at(j)).widen()));
                let sum = products.fold((*a.at(i, j)).widen(), |sum, product| sum + product);
                let is_real = i == j && a.layout.fill == Fill::ConjugateMirror;
                *a.at(i, j) = E::narrow(if is_real { T::from_parts(sum.re(), Zero::zero()) } else { sum });
            }
        }
    }
}
