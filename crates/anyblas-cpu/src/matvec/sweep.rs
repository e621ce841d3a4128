//! The loop of `matvec` and `solve_vector`: adds the product of a tile and a vector to an array of sums.

use crate::Cpu;
use crate::panel::{Diagonal, LONGEST, Stored, Tile, WIDEST, lies_by_rows};
use crate::simd::{Isa, Lanes, Mask, Parts, Product, inlined, opaque, sum_each, vectorize, with_isa};
use anyblas_core::{Field, Fill, Layout, Matrix, Scalar};
use std::ops::Range;

/// How the stored columns meet x.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Each is scaled by its element of x and added to the sums of its rows.
    Axpy,
    /// Its dot product with x is added to its own sum.
    Dot,
    /// Both, in one reading: the matrix is symmetric.
    Both,
}

impl Form {
    #[inline(always)]
    pub fn of(layout: &Layout) -> Self {
        match layout.fill {
            Fill::Zero if lies_by_rows(layout) => Self::Dot,
            Fill::Zero => Self::Axpy,
            Fill::Mirror | Fill::ConjugateMirror => Self::Both,
        }
    }
}

/// A matrix that multiplies vectors. Its rows are the outputs, and its columns the inputs.
#[derive(Clone, Copy)]
pub struct Operator<E> {
    pub stored: Stored<E>,
    pub form: Form,
}

impl<E> Operator<E> {
    #[inline(always)]
    pub fn of(matrix: &Matrix) -> Self {
        let mut stored = Stored::of(matrix);
        // The transpose of a Hermitian matrix is its conjugate.
        stored.layout.conjugate ^= stored.transposed && stored.layout.fill == Fill::ConjugateMirror;
        Self { stored, form: Form::of(&matrix.layout) }
    }
}

impl<T: Field, E: Scalar<Sum = T>> Operator<E> {
    /// The stored elements that take these inputs to these outputs. Mirror images are not counted.
    #[inline(always)]
    pub fn tile(&self, outputs: Range<usize>, inputs: Range<usize>) -> Tile {
        let (rows, columns) = if self.form == Form::Dot { (inputs, outputs) } else { (outputs, inputs) };
        self.stored.trim(Tile { rows, columns })
    }

    /// The elements that [`Self::clear`] needs for this many sums, in whole lines.
    #[inline(always)]
    pub fn room(outputs: usize) -> usize {
        outputs.next_multiple_of(LONGEST) + 2 * LONGEST
    }

    /// Makes an array of zero sums in a buffer, with the margins that [`Self::sweep`] needs. It holds the outputs at
    /// their own indices.
    #[inline(always)]
    pub unsafe fn clear(&self, buffer: *mut T, outputs: Range<usize>) -> *mut T {
        // SAFETY: the caller's promise of room.
        unsafe { buffer.write_bytes(0, Self::room(outputs.len())) };
        self.sums(buffer, outputs.start)
    }

    /// The array that [`Self::clear`] made.
    #[inline(always)]
    pub fn sums(&self, buffer: *mut T, first_output: usize) -> *mut T {
        buffer.wrapping_add((first_output + self.stored.phase()) % LONGEST).wrapping_sub(first_output)
    }

    /// Adds the products of a tile's elements, and of their mirror images, to the sums.
    ///
    /// # Safety
    ///
    /// `x` holds the tile's inputs at their own indices, and `sums` is from [`Self::clear`] and covers its outputs.
    #[inline(never)]
    pub unsafe fn sweep(&self, cpu: Cpu, tile: &Tile, x: *const T, sums: *mut T) {
        let a = &self.stored;
        // SAFETY: the caller's promise.
        unsafe {
            match self.form {
                _ if tile.rows.is_empty() => {}
                _ if !a.has_contiguous_columns() => self.sweep_elements(tile, x, sums),
                Form::Axpy => with_isa!(cpu, isa => sweep_panels::<_, _, E, true, false>(isa, a, tile, x, sums)),
                Form::Dot => with_isa!(cpu, isa => sweep_panels::<_, _, E, false, true>(isa, a, tile, x, sums)),
                Form::Both => with_isa!(cpu, isa => sweep_panels::<_, _, E, true, true>(isa, a, tile, x, sums)),
            }
        }
    }

    /// For a matrix in which neither rows nor columns are contiguous.
    #[inline(never)]
    unsafe fn sweep_elements(&self, tile: &Tile, x: *const T, sums: *mut T) {
        let (layout, hermitian) = (self.stored.layout, self.stored.layout.fill == Fill::ConjugateMirror);
        // SAFETY: the caller's promise.
        unsafe {
            let add = |output, term| *sums.wrapping_add(output) += term;
            for j in tile.columns.clone() {
                for i in self.stored.trim(Tile { rows: tile.rows.clone(), columns: j..j + 1 }).rows {
                    let (a, x) = ((*self.stored.at(i, j)).widen(), |input| *x.wrapping_add(input));
                    let a = if layout.conjugate { a.conj() } else { a };
                    match self.form {
                        Form::Dot => add(j, a * x(i)),
                        Form::Both if i != j => {
                            add(i, a * x(j));
                            add(j, if hermitian { a.conj() } else { a } * x(i));
                        }
                        _ if hermitian => add(i, T::from_parts(a.re() * x(j).re(), a.re() * x(j).im())),
                        _ => add(i, a * x(j)),
                    }
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn sweep_panels<S: Isa, T: Field, E: Scalar<Sum = T>, const AXPY: bool, const DOT: bool>(
    isa: S,
    a: &Stored<E>,
    tile: &Tile,
    x: *const T,
    sums: *mut T,
) {
    vectorize!(isa, {
        // Half of the registers hold something for each column.
        let width = const {
            let fit = S::REGISTERS / 2 / Product::<S, T>::REGISTERS / (AXPY as usize + DOT as usize);
            let most = if S::BYTES > 16 { WIDEST } else { WIDEST / 2 };
            if fit < most { fit } else { most }
        };
        let (a, tile) = (*a, tile.clone());
        let mut first = tile.columns.start;
        while first < tile.columns.end {
            // SAFETY: the caller's promise.
            unsafe { sweep_panel::<S, T, E, AXPY, DOT>(isa, &a, &tile, first, width, x, sums) };
            first = opaque(first + width);
        }
    })
}

/// A step's products are summed from zero and then added to `sums`, and masked lanes add zero, so the result
/// does not depend on where the steps start.
#[inline(always)]
unsafe fn sweep_panel<S: Isa, T: Field, E: Scalar<Sum = T>, const AXPY: bool, const DOT: bool>(
    isa: S,
    a: &Stored<E>,
    tile: &Tile,
    first: usize,
    width: usize,
    x: *const T,
    sums: *mut T,
) {
    let panel = a.panel(isa, tile, first, width);
    let (conjugate, hermitian) = (a.layout.conjugate, AXPY && DOT && a.layout.fill == Fill::ConjugateMirror);
    let (mut factors, mut dots) = ([Parts::of(Lanes::zero(isa)); WIDEST], Product::zeros::<WIDEST>(isa));
    // SAFETY: the caller's promise. A step reads only elements that exist, and the margins of `sums` take the rest.
    unsafe {
        for column in 0..if AXPY { width } else { 0 } {
            if column < panel.count {
                factors[column] = Parts::splat(isa, *x.wrapping_add(first + column)).signed(conjugate);
            }
        }
        let plain = inlined!(|dots: &mut [Product<S, T>; WIDEST], row: isize, count: usize| {
            let x = Parts::of(if const { DOT } { Lanes::load(isa, x.wrapping_offset(row)) } else { Lanes::zero(isa) });
            let mut sum = Product::zero(isa);
            for column in 0..width {
                if column < count {
                    let a = Lanes::load(isa, panel.at(row, column));
                    if const { AXPY } {
                        sum.accumulate(a, factors[column]);
                    }
                    if const { DOT } {
                        dots[column].accumulate(a, x);
                    }
                }
            }
            if const { AXPY } {
                add_to(isa, sums.wrapping_offset(row), sum.signed_value());
            }
        });
        let masked = inlined!(|dots: &mut [Product<S, T>; WIDEST], row: isize, rows: Mask<S, T>| {
            let x = x.wrapping_offset(row);
            let x = Parts::of(if const { DOT } { Lanes::load_masked(isa, rows, x) } else { Lanes::zero(isa) });
            let mut masks = a.masks::<S, true>(isa, row, first, rows, Diagonal::Read);
            let (mut beside_diagonal, mut sum) =
                (a.masks::<S, true>(isa, row, first, rows, Diagonal::Apart), Product::zero(isa));
            for column in 0..width {
                if column < panel.count {
                    let mask = masks.advance();
                    let a = Lanes::load_masked(isa, mask, panel.at(row, column));
                    if const { AXPY && DOT } {
                        let mask = beside_diagonal.advance();
                        sum.accumulate(a.keep(mask), factors[column].keep(mask));
                    } else if const { AXPY } {
                        sum.accumulate(a, factors[column].keep(mask));
                    }
                    if const { DOT } {
                        dots[column].accumulate(a, x.keep(mask));
                    }
                }
            }
            if const { AXPY } {
                add_to(isa, sums.wrapping_offset(row), sum.signed_value());
            }
        });
        panel.walk(a.phase(), &mut dots, plain, masked);
        if const { DOT } {
            let lanes = Lanes::<S, T>::LEN;
            for group in 0..width.div_ceil(lanes) {
                let mut totals = totals(isa, &dots, group * lanes, width, conjugate != hermitian);
                if width < lanes {
                    totals = totals.keep(Mask::first(isa, width));
                }
                add_to(isa, sums.wrapping_add(first + group * lanes), totals);
            }
        }
    }
}

#[inline(always)]
unsafe fn add_to<S: Isa, T: Field>(isa: S, sums: *mut T, terms: Lanes<S, T>) {
    // SAFETY: the caller's promise.
    unsafe { (Lanes::load(isa, sums) + terms).store(sums) }
}

/// Lane `i` gets the whole of dot product `(first + i) % width`. Halves are added, so rotating the lanes of a dot product
/// changes no bit.
#[inline(always)]
fn totals<S: Isa, T: Field>(
    isa: S,
    dots: &[Product<S, T>; WIDEST],
    first: usize,
    width: usize,
    conjugate: bool,
) -> Lanes<S, T> {
    let (dot, lanes) = (inlined!(|lane: usize| dots[(first + lane) % width].value(isa, conjugate)), Lanes::<S, T>::LEN);
    sum_each::<S, T, true>(dot, lanes, lanes)
}
