//! Forward substitution, an element at a time. Each element waits for the one before, so vectors would not help.

use crate::host::{pointer, realize};
use crate::simd::opaque;
use crate::strided::Strided;
use anyblas_core::{Field, Layout, Matrix, Scalar};
use std::ops::Range;

/// The side of a block whose elements of x all stay in registers.
pub const SIDE: usize = 8;

/// A triangle in the order in which it is solved: an upper one has its rows and columns reversed.
pub struct Lower<E> {
    origin: *const E,
    layout: Layout,
    pub is_reversed: bool,
}

// SAFETY: the matrix is only read.
unsafe impl<E> Sync for Lower<E> {}

impl<T: Field, E: Scalar<Sum = T>> Lower<E> {
    #[inline(always)]
    pub fn of(matrix: &Matrix) -> Self {
        let is_reversed = matrix.layout.highest > 0;
        let lower = if is_reversed { matrix.reverse() } else { *matrix };
        Self { origin: pointer(lower.address), layout: lower.layout, is_reversed }
    }

    /// The most elements that a row has beside the diagonal.
    #[inline(always)]
    pub fn reach(&self) -> usize {
        self.layout.lowest.unsigned_abs().min(self.layout.rows - 1)
    }

    #[inline(always)]
    unsafe fn read(&self, place: *const E) -> T {
        // SAFETY: the caller's promise.
        let element = unsafe { *place }.widen();
        if self.layout.conjugate { element.conj() } else { element }
    }

    /// Like [`Self::substitute`] in far fewer instructions, for [`SIDE`] steps that no band cuts short.
    #[inline(never)]
    pub unsafe fn substitute_block(&self, first: usize, x: *mut T, sums: *const T) {
        let index = |step: usize| if self.is_reversed { self.layout.rows - 1 - first - step } else { first + step };
        let (corner, block) = (self.origin.wrapping_offset(self.layout.offset(first, first)), first..first + SIDE);
        let block = self.layout.block(block.clone(), block);
        // SAFETY: the caller's promise.
        unsafe {
            let mut solved = [T::zero(); SIDE];
            for i in 0..SIDE {
                let (row, mut rest) =
                    (corner.wrapping_offset(block.offset(i, 0)), *x.add(index(i)) - *sums.wrapping_add(index(i)));
                let element = |j: usize| self.read(row.wrapping_offset(block.offset(0, j)));
                for j in 0..SIDE {
                    if j < i {
                        rest -= element(j) * solved[j];
                    }
                }
                solved[i] = if block.unit { rest } else { divide(rest, element(i)) };
                *x.add(index(i)) = solved[i];
            }
        }
    }

    /// Solves the diagonal block of these steps, after taking `sums` out of x. Both are in the operand's own order.
    ///
    /// # Safety
    ///
    /// The block may be read, and so may its elements of `sums`. Its elements of x may be read and written.
    #[inline(always)]
    pub unsafe fn substitute(&self, steps: Range<usize>, x: Strided<T>, sums: Option<*mut T>) {
        let (layout, reach, mut zero) = (self.layout, self.reach(), T::zero());
        let ordered = |vector: Strided<T>| if self.is_reversed { vector.reverse(layout.rows) } else { vector };
        let none = Strided { stride: 0, ..Strided::array(&raw mut zero) };
        let (x, sums) = (ordered(x), ordered(sums.map_or(none, Strided::array)));
        // The latest element stays in a register: a trip through memory would lengthen the wait for the next.
        let mut latest = T::zero();
        // SAFETY: the caller's promise.
        unsafe {
            for i in steps.clone().map(opaque) {
                let first = i.saturating_sub(reach).max(steps.start);
                let mut a = self.origin.wrapping_offset(layout.offset(i, first));
                let mut step = layout.column_stride + layout.column_growth * first as isize;
                let mut rest = *x.at(i) - *sums.at(i);
                if first < i {
                    for j in first..i - 1 {
                        rest -= self.read(a) * *x.at(j);
                        (a, step) = (a.wrapping_offset(step), step + layout.column_growth);
                    }
                    rest -= self.read(a) * latest;
                    a = a.wrapping_offset(step);
                }
                latest = if layout.unit { rest } else { divide(rest, self.read(a)) };
                *x.at(i) = latest;
            }
        }
    }
}

#[inline(always)]
fn divide<T: Field>(x: T, divisor: T) -> T {
    if const { !T::TYPE.is_complex() } {
        return x / divisor;
    }
    let (factor, divisor) = realize(divisor);
    let x = x * factor;
    T::from_parts(x.re() / divisor, x.im() / divisor)
}
