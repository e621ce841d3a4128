//! Writes out a square on the diagonal of a triangular or symmetric matrix in full. Absent elements become zeros.

use super::copy::read;
use crate::host::pointer;
use crate::level3::pack::Form;
use crate::simd::{Isa, Lanes, MAX_LANES, Mask, Slide, first_bits, inlined, opaque, vectorize};
use crate::split::chunks;
use crate::transpose::transpose_registers;
use anyblas_core::{Address, Field, Fill, Scalar};
use num_traits::{One, Zero};
use std::ops::Range;

/// The columns go `width` apart, and may spill as those of a [`Copying`](super::Copying) do.
pub struct Expanding<T> {
    pub from: Address,
    pub side: usize,
    pub row_stride: isize,
    pub column_stride: isize,
    pub form: Form,
    pub conjugate: bool,
    pub to: *mut T,
    pub width: usize,
}

/// An element at a time, for any strides.
pub unsafe fn by_elements<E: Scalar>(job: &Expanding<E::Sum>) {
    let &Expanding {
        side, row_stride, column_stride, form: Form { is_lower, fill, unit }, conjugate, to, width, ..
    } = job;
    // A stored line leads away from the diagonal: down a column of a lower triangle, along a row of an upper one.
    let (step, along, across) = if is_lower { (row_stride, 1, width) } else { (column_stride, width, 1) };
    for line in 0..side {
        // SAFETY: only stored elements are read, and only the square is written.
        unsafe {
            let mut from = pointer::<E>(job.from).wrapping_offset(line as isize * (row_stride + column_stride));
            let (mut stored, mut mirrored) = (to.add(line * (width + 1)), to.add(line * (width + 1)));
            *stored = match fill {
                _ if unit => One::one(),
                Fill::ConjugateMirror => Field::from_parts(read(from, false).re(), Zero::zero()),
                _ => read(from, conjugate),
            };
            for _ in line + 1..side {
                (from, stored, mirrored) = (from.offset(step), stored.add(along), mirrored.add(across));
                let value = read(from, conjugate);
                *stored = value;
                *mirrored = match fill {
                    Fill::Zero => Zero::zero(),
                    Fill::Mirror => value,
                    Fill::ConjugateMirror => value.conj(),
                };
            }
        }
    }
}

/// For a triangle with dense columns.
pub unsafe fn by_columns<S: Isa, T: Field>(job: &Expanding<T>) {
    // SAFETY: the terms of the kernels' table. The masks pick only stored elements, and what spills is overwritten.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let &Expanding { side, column_stride, form: Form { is_lower, unit, .. }, conjugate, width, .. } = job;
            let (lanes, one, ones) = (Lanes::<S, T>::LEN, Lanes::splat(isa, T::one()), isize::from(unit));
            // From the last register to the first, which overwrites what that one spilt.
            for row in (0..side.div_ceil(lanes)).rev().map(|part| part * lanes) {
                let (window, diagonal) = (Mask::first(isa, lanes.min(side - row)), -(row as isize));
                let slide = inlined!(|run: Range<isize>| Slide::<S, T>::new(isa, [run.clone(), run], window));
                let far = side as isize;
                let mut stored = slide(if is_lower { diagonal + ones..far } else { -2 * far..diagonal + 1 - ones });
                let mut units = slide(diagonal..diagonal + ones);
                let (mut from, mut to) = (pointer::<T>(job.from).add(row).cast_const(), job.to.add(row));
                for _ in 0..side {
                    one.select(units.advance(), Lanes::load_masked(isa, stored.advance(), from).conj_if(conjugate))
                        .store(to);
                    (from, to) = (from.wrapping_offset(column_stride), to.wrapping_add(width).map_addr(opaque));
                }
            }
        });
    }
}

/// A square of registers at a time, if one of the strides is 1.
pub unsafe fn by_squares<S: Isa, T: Field>(job: &Expanding<T>) {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let (side, lanes) = (job.side, Lanes::<S, T>::LEN);
            for columns in chunks(0..side, lanes) {
                // From the last to the first, as above.
                for part in (0..side.div_ceil(lanes)).rev() {
                    square(isa, job, part * lanes..side.min(part * lanes + lanes), columns.clone());
                }
            }
        });
    }
}

/// In memory the matrix is dense lines. Its columns come from them as they lie, or crossed, or partly each way.
#[inline(always)]
unsafe fn square<S: Isa, T: Field>(isa: S, job: &Expanding<T>, rows: Range<usize>, columns: Range<usize>) {
    let (&Expanding { form: Form { is_lower, fill, unit }, conjugate, width, .. }, by_columns) =
        (job, job.row_stride == 1);
    let lanes = Lanes::<S, T>::LEN;
    let (stride, is_lower) = if by_columns { (job.column_stride, is_lower) } else { (job.row_stride, !is_lower) };
    let (words, [height, len]) = (Mask::<S, T>::WORDS, [rows.end - rows.start, columns.end - columns.start]);
    let at = |line: usize, place: usize| {
        pointer::<T>(job.from).wrapping_offset(line as isize * stride).wrapping_add(place).cast_const()
    };
    let signs = inlined!(|is_mirrored: bool| {
        Lanes::signs(isa, false, conjugate != (is_mirrored && fill == Fill::ConjugateMirror))
    });
    let signed = inlined!(|x: Lanes<S, T>, signs| if const { T::TYPE.is_complex() } { x.flip_signs(signs) } else { x });
    // A bit for each word. In each line of a square on the diagonal, the edge of what is stored is one lane further.
    let is_diagonal = rows.start == columns.start;
    let (edge, flip) = (!0u64 << (usize::from(is_lower == unit) * words), if is_lower { 0 } else { !0 });
    let (edge, flip) = if is_diagonal { (edge, flip) } else { (0, !0) };
    let stored = inlined!(|line: usize, all: u64| Mask::of_words(isa, (edge << (line * words) ^ flip) & all));
    let is_straight = (rows.start > columns.start) == is_lower;
    let mut square = Lanes::zeros::<MAX_LANES>(isa);
    // SAFETY: the masks pick only stored elements. Only the square is written, and what spills is overwritten.
    unsafe {
        if (is_diagonal || !is_straight) && (!by_columns || fill != Fill::Zero) {
            let (mut from, all, signs) = (at(rows.start, columns.start), first_bits(len * words), signs(by_columns));
            for line in 0..lanes {
                if line < height {
                    square[line] = signed(Lanes::load_masked(isa, stored(line, all), from), signs);
                    from = from.wrapping_offset(stride);
                }
            }
            transpose_registers(&mut square, lanes);
        }
        let has_straight = (is_diagonal || is_straight) && (by_columns || fill != Fill::Zero);
        let (all, signs) = (if has_straight { first_bits(height * words) } else { 0 }, signs(!by_columns));
        // The parts of the diagonal that are those of 1.
        let fixed = match fill {
            _ if !is_diagonal => 0,
            Fill::ConjugateMirror if T::TYPE.is_complex() => first_bits(words) - first_bits(words / 2),
            _ => u64::from(unit) * first_bits(words),
        };
        let (mut from, mut to) = (at(columns.start, rows.start), job.to.add(rows.start + columns.start * width));
        for line in 0..lanes {
            if line < len {
                let mask = stored(line, all);
                let straight = signed(Lanes::load_masked(isa, mask, from), signs);
                let column = straight.select(mask, square[line]);
                Lanes::splat(isa, T::one()).select(Mask::of_words(isa, fixed << (line * words)), column).store(to);
                (from, to) = (from.wrapping_offset(stride), to.wrapping_add(width));
            }
        }
    }
}
