//! Vector operands as typed pointers.

use crate::host::pointer;
use crate::simd::{Isa, LINE, lane_count};
use anyblas_core::{Scalar, Vector};
use std::ops::Range;

/// Evenly spaced elements.
#[derive(Clone, Copy)]
pub struct Strided<E> {
    pub start: *mut E,
    pub stride: isize,
    /// Whether each element is conjugated when read.
    pub conjugate: bool,
}

// SAFETY: using a raw pointer is unsafe in itself, and it is there that parts promise to keep out of each other's way.
unsafe impl<E> Sync for Strided<E> {}

impl<E: Scalar> Strided<E> {
    #[inline(always)]
    pub fn of(vector: &Vector) -> Self {
        let conjugate = E::TYPE.is_complex() && vector.conjugate;
        Self { start: pointer(vector.address), stride: vector.stride, conjugate }
    }

    #[inline(always)]
    pub fn contiguous(start: *mut E) -> Self {
        Self { start, stride: 1, conjugate: false }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> *mut E {
        self.start.wrapping_offset(index as isize * self.stride)
    }

    /// The elements from `index` on.
    #[inline(always)]
    pub fn skip(self, index: usize) -> Self {
        Self { start: self.at(index), ..self }
    }

    /// The first `len` elements, in reverse order.
    #[inline(always)]
    pub fn reverse(self, len: usize) -> Self {
        Self { start: self.at(len.wrapping_sub(1)), stride: -self.stride, ..self }
    }

    /// The elements as an array of the type of their sums, if that is what they are.
    #[inline(always)]
    pub fn as_array(self) -> Option<*mut E::Sum> {
        (self.stride == 1 && !self.conjugate && !E::TYPE.is_half()).then_some(self.start.cast())
    }

    /// The bytes that the caches move for each element.
    #[inline(always)]
    pub fn footprint(self) -> usize {
        (self.stride.unsigned_abs() * size_of::<E>()).min(LINE)
    }
}

/// The first `len` elements of two vectors, side by side.
#[derive(Clone, Copy)]
pub struct Pair<X, Y = X> {
    pub len: usize,
    pub x: Strided<X>,
    pub y: Strided<Y>,
}

impl<E: Scalar> Pair<E> {
    /// Two vectors of one length. If both run backwards through an array, they are turned round.
    #[inline(always)]
    pub fn of(x: &Vector, y: &Vector) -> Self {
        let (len, x, y) = (x.len, Strided::of(x), Strided::of(y));
        if x.stride == -1 && y.stride == -1 {
            return Self { len, x: x.reverse(len), y: y.reverse(len) };
        }
        Self { len, x, y }
    }
}

impl<X: Scalar, Y: Scalar> Pair<X, Y> {
    #[inline(always)]
    pub fn block(self, range: Range<usize>) -> Self {
        Self { len: range.end - range.start, x: self.x.skip(range.start), y: self.y.skip(range.start) }
    }

    #[inline(always)]
    pub fn is_contiguous(self) -> bool {
        self.x.stride == 1 && self.y.stride == 1
    }

    /// How many lanes of an aligned register lie before y, or 0 where aligning the accesses would not pay.
    #[inline(always)]
    pub fn misalignment<S: Isa>(self) -> usize {
        let lanes = lane_count::<S, Y>();
        if S::BYTES > 16 && self.len >= 12 * lanes { self.y.start.addr() / size_of::<Y>() % lanes } else { 0 }
    }
}
