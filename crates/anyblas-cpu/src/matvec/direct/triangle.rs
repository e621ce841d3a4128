//! A whole triangle, in squares as wide as a register, of which only those on the diagonal need masks. Each element of a
//! symmetric matrix is read once. Each function is unsafe on the terms of its job.

use super::Job;
use super::output::Output;
use crate::host::pointer;
use crate::loops::{Kernel, afresh};
use crate::panel::Cursor;
use crate::simd::{Isa, Lanes, MAX_LANES, Mask, Parts, Product, first_bits, inlined, opaque, unrolled, vectorize};
use crate::strided::Strided;
use crate::workspace::OnStack;
use anyblas_core::{Field, Scalar};
use num_traits::Zero;
use std::marker::PhantomData;

/// The most bytes of sums. They are on the stack, in less than a page.
const SUMS: usize = 3 << 10;

/// The longest side that it takes, for a register of so many lanes. Small squares are little work for each pass of its loop.
#[inline(always)]
pub fn longest(lanes: usize, size: usize) -> usize {
    (SUMS / size).min(12 * lanes * lanes)
}

/// The kernel for a [`Form`](super::Form).
///
/// It starts with the panel of the longest columns, which also takes what whole panels leave over. So every other square
/// has whole registers of rows, a panel completes its own outputs, and no later panel reads its inputs.
pub struct Triangle<const AXPY: bool, const DOT: bool>;

impl<const AXPY: bool, const DOT: bool> Kernel<Job> for Triangle<AXPY, DOT> {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Job) {
        // SAFETY: the job's terms.
        unsafe {
            if job.rows <= Lanes::<S, E::Sum>::LEN {
                let sums = Self::panel::<S, _, E>(isa, job, 0, job.rows, None);
                return Output::<S, E>::of(isa, afresh(job)).store(0, Some(job.rows), [sums]);
            }
            Self::walk::<S, _, E>(isa, job)
        }
    }
}

/// The whole registers of rows that a panel has beside its diagonal.
#[derive(Clone, Copy)]
struct Beside<T> {
    first: usize,
    registers: usize,
    /// It holds them at their own indices.
    sums: *mut T,
    is_first: bool,
}

impl<const AXPY: bool, const DOT: bool> Triangle<AXPY, DOT> {
    /// It is a function of its own, so that a single square saves none of the registers that it needs.
    #[inline(never)]
    unsafe fn walk<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, job: &Job) {
        // SAFETY: the job's terms, and the buffer has a sum for each output but those of the first panel.
        vectorize!(isa, unsafe {
            let (lanes, is_lower, mut buffer) =
                (Lanes::<S, T>::LEN, job.stores_lower::<AXPY>(), OnStack::<SUMS>::new());
            let (registers, count) = ((job.rows - 1) / lanes, (job.rows - 1) % lanes + 1);
            let (first, below) = if is_lower { (0, count) } else { (registers * lanes, 0) };
            let mut beside =
                Beside { first: below, registers, sums: buffer.start::<T>().wrapping_sub(below), is_first: true };
            let (head, mut job) = (Self::panel::<S, T, E>(isa, job, first, count, Some(beside)), job);
            while beside.registers > 0 {
                (beside.registers, beside.is_first, job) = (opaque(beside.registers - 1), false, afresh(job));
                let first = if is_lower { beside.first } else { beside.registers * lanes };
                beside.first += if is_lower { lanes } else { 0 };
                let mut sums = Self::panel::<S, T, E>(isa, job, first, lanes, Some(beside));
                if const { AXPY } {
                    sums = sums + Lanes::load(isa, beside.sums.wrapping_add(first));
                }
                Output::<S, E>::of(isa, afresh(job)).store(first, None, [sums]);
            }
            // A load that came near this masked store would wait for it.
            Output::<S, E>::of(isa, afresh(job)).store(first, Some(count), [head]);
        })
    }

    /// Takes `count` columns from the `first`, and gives what they add to their own outputs.
    #[inline(always)]
    unsafe fn panel<S: Isa, T: Field, E: Scalar<Sum = T>>(
        isa: S,
        job: &Job,
        first: usize,
        count: usize,
        beside: Option<Beside<T>>,
    ) -> Lanes<S, T> {
        let (lanes, x) = (Lanes::<S, T>::LEN, Strided::<E>::array(pointer(job.x)));
        let (is_hermitian, unit) = (AXPY && DOT && T::TYPE.is_complex() && job.is_hermitian, AXPY != DOT && job.unit);
        let (top, conjugate) = (Cursor::new(pointer::<E>(job.a), job.step, job.growth).skip(first), job.conjugate);
        let masks = Masks::<S, T>::new(isa, job.stores_lower::<AXPY>(), count, unit, is_hermitian);
        let (mut dots, mut own, mut cursor) =
            (Product::zeros::<MAX_LANES>(isa), Product::zeros::<2>(isa), top.down(first));
        // SAFETY: the job's terms, and the masks pick only elements that exist.
        unsafe {
            let inputs = if DOT || unit { x.load(isa, first, count) } else { Lanes::zero(isa) };
            unrolled::<S, T>(inlined!(|column: usize| {
                let read = masks.of(masks.read, column);
                let a = Lanes::load_masked(isa, read, cursor.advance());
                if const { AXPY } {
                    own[column % 2].accumulate_where(read, a, Parts::splat(isa, x.get(isa, first + column)));
                }
                if const { DOT } {
                    let mask = if AXPY { masks.of(masks.apart, column) } else { read };
                    dots[column].accumulate_where(mask, a, Parts::of(inputs));
                }
                column + 1 < count
            }));
            // Adding −0 changes nothing, so it costs nothing.
            let nothing = Lanes::splat_part(isa, -T::Real::zero());
            let mut total = if const { AXPY } { (own[0] + own[1]).value(isa, conjugate) } else { nothing };
            if unit {
                total = total + inputs;
            }
            if let Some(Beside { first: mut row, registers, sums, is_first }) = beside {
                for _ in 0..registers {
                    let (mut cursor, mut sum) = (top.down(row), Product::zeros::<2>(isa));
                    let inputs = Parts::of(if DOT { Lanes::load(isa, x.at(row)) } else { Lanes::zero(isa) });
                    unrolled::<S, T>(inlined!(|column: usize| {
                        let a = Lanes::load(isa, cursor.advance());
                        if const { AXPY } {
                            sum[column % 2].accumulate(a, Parts::splat(isa, x.get(isa, first + column)));
                        }
                        if const { DOT } {
                            dots[column].accumulate(a, inputs);
                        }
                        column + 1 < count
                    }));
                    if const { AXPY } {
                        let (sums, sum) = (sums.wrapping_add(row), (sum[0] + sum[1]).value(isa, conjugate));
                        if is_first { sum } else { sum + Lanes::load(isa, sums) }.store(sums);
                    }
                    row = opaque(row + lanes);
                }
            }
            if const { DOT } {
                total = total + Product::interleave(isa, &dots, lanes, count, conjugate != is_hermitian);
            }
            total
        }
    }
}

/// The masks of a square on the diagonal. A pattern has a bit for each word of two registers, and the diagonal is the
/// last lane of the first.
struct Masks<S, T> {
    isa: S,
    rows: u64,
    /// The pattern of what is read, and that of what lies beside the diagonal.
    read: u64,
    apart: u64,
    element: PhantomData<T>,
}

impl<S: Isa, T: Field> Masks<S, T> {
    const WORDS: usize = Mask::<S, T>::WORDS;
    const DIAGONAL: usize = (Lanes::<S, T>::LEN - 1) * Self::WORDS;

    #[inline(always)]
    fn new(isa: S, is_lower: bool, count: usize, unit: bool, is_hermitian: bool) -> Self {
        let apart = if is_lower { !first_bits(Self::DIAGONAL + Self::WORDS) } else { first_bits(Self::DIAGONAL) };
        let diagonal = if unit { 0 } else { first_bits(Self::WORDS >> usize::from(is_hermitian)) };
        let (rows, read) = (first_bits(count * Self::WORDS), apart | diagonal << Self::DIAGONAL);
        Self { isa, rows, read, apart, element: PhantomData }
    }

    #[inline(always)]
    fn of(&self, pattern: u64, column: usize) -> Mask<S, T> {
        Mask::of_words(self.isa, pattern >> (Self::DIAGONAL - column * Self::WORDS) & self.rows)
    }
}
