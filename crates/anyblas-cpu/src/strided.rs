//! Vector operands as typed pointers.

use crate::host::pointer;
use crate::simd::{Isa, LINE, Lanes, Mask, first_bits, inlined, lane_count, opaque};
use crate::{Cpu, map, split};
use anyblas_core::{Field, Scalar, Vector};
use std::hint::cold_path;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The bytes that the caches move for a vector.
#[inline]
pub fn footprint(vector: &Vector) -> usize {
    vector.len * (vector.stride.unsigned_abs() * vector.scalar.size()).min(LINE)
}

/// The same for a pair of vectors, which may be one.
#[inline]
pub fn joint_footprint(x: &Vector, y: &Vector) -> usize {
    footprint(x) + if x.address == y.address { 0 } else { footprint(y) }
}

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

impl Strided<()> {
    /// For a job that serves every type.
    #[inline(always)]
    pub fn untyped(&Vector { address, stride, conjugate, .. }: &Vector) -> Self {
        Self { start: pointer(address), stride, conjugate }
    }

    #[inline(always)]
    pub fn typed<E: Scalar>(&self) -> Strided<E> {
        Strided { start: self.start.cast(), stride: self.stride, conjugate: E::TYPE.is_complex() && self.conjugate }
    }
}

impl<T: Field, E: Scalar<Sum = T>> Strided<E> {
    #[inline(always)]
    pub fn of(vector: &Vector) -> Self {
        Strided::untyped(vector).typed()
    }

    #[inline(always)]
    pub fn array(start: *mut E) -> Self {
        Self { start, stride: 1, conjugate: false }
    }

    /// Some of the elements, as an operand of `map`.
    #[inline(always)]
    pub fn block(self, range: Range<usize>) -> Vector {
        let (address, len) = (self.at(range.start).expose_provenance() as u64, range.end - range.start);
        Vector { address, scalar: E::TYPE, len, stride: self.stride, conjugate: E::TYPE.is_complex() && self.conjugate }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> *mut E {
        self.start.wrapping_offset(index as isize * self.stride)
    }

    /// The first `len` elements, in reverse order.
    #[inline(always)]
    pub fn reverse(self, len: usize) -> Self {
        Self { start: self.at(len.wrapping_sub(1)), stride: -self.stride, ..self }
    }

    /// The elements as an array of the type of their sums, if that is what they are.
    #[inline(always)]
    pub fn as_array(self) -> Option<*mut T> {
        (self.stride == 1 && !self.conjugate && !E::TYPE.is_half()).then_some(self.start.cast())
    }

    /// An array of the type of the sums that holds the elements of `range` at their own indices. If the vector is no
    /// such array, they are copied to `buffer`.
    #[inline(always)]
    pub unsafe fn stage(self, cpu: Cpu, range: Range<usize>, buffer: *mut T) -> *mut T {
        self.as_array().unwrap_or_else(|| {
            // SAFETY: the caller's promise that the elements exist and that the buffer has room.
            unsafe {
                map::copy(split::alone(cpu), self.block(range.clone()), Strided::array(buffer).block(0..range.len()))
            };
            buffer.wrapping_sub(range.start)
        })
    }

    /// Reads one element.
    #[inline(always)]
    pub unsafe fn get<S: Isa>(self, isa: S, index: usize) -> T {
        // SAFETY: the caller's promise that it exists.
        unsafe {
            if const { E::TYPE.is_half() } { Lanes::load_first(isa, self.at(index)).first() } else { self.read(index) }
        }
    }

    /// The same, without the instructions that widen a half type.
    #[inline(always)]
    pub unsafe fn read(self, index: usize) -> T {
        // SAFETY: the caller's promise that it exists.
        let value = unsafe { *self.at(index) }.widen();
        if E::TYPE.is_complex() && self.conjugate { value.conj() } else { value }
    }

    /// Writes one element, so that [`Self::read`] gives this value.
    #[inline(always)]
    pub unsafe fn write(self, index: usize, value: T) {
        // SAFETY: the caller's promise that it exists.
        unsafe {
            *self.at(index) = E::narrow(if E::TYPE.is_complex() && self.conjugate { value.conj() } else { value })
        };
    }

    /// Reads one element into every lane.
    #[inline(always)]
    pub unsafe fn splat<S: Isa>(self, isa: S, index: usize) -> Lanes<S, T> {
        // SAFETY: the caller's promise that it exists.
        Lanes::splat(isa, unsafe { Self { conjugate: false, ..self }.get(isa, index) }).conj_if(self.conjugate)
    }

    /// Reads up to a register of elements. The other lanes are zero.
    #[inline(always)]
    pub unsafe fn load<S: Isa>(self, isa: S, first: usize, len: usize) -> Lanes<S, T> {
        // SAFETY: the caller's promise that they exist, and the mask picks only those.
        unsafe {
            if self.stride == 1 {
                return Lanes::load_masked(isa, Mask::first(isa, len), self.start.add(first)).conj_if(self.conjugate);
            }
            cold_path();
            // Gathered on the stack, they could not be loaded until the last store had reached the cache.
            let (mut gathered, mut from, mut lane) = (Lanes::zero(isa), self, first_bits(Mask::<S, T>::WORDS));
            from.start = self.at(first);
            for _ in 0..opaque(len) {
                gathered =
                    Strided { conjugate: false, ..from }.splat(isa, 0).select(Mask::of_words(isa, lane), gathered);
                (from.start, lane) = (from.at(1).map_addr(opaque), lane << Mask::<S, T>::WORDS);
            }
            gathered.conj_if(self.conjugate)
        }
    }

    /// Writes up to a register of elements.
    #[inline(always)]
    pub unsafe fn store<S: Isa>(self, first: usize, len: usize, values: Lanes<S, T>) {
        // SAFETY: the caller's promise that they exist.
        unsafe {
            if self.stride != 1 {
                cold_path();
                // Loads would have to wait for a store across two lines. Aligning the stack would cost every call.
                let mut room = MaybeUninit::<[u8; 2 * LINE]>::uninit();
                let line = room.as_mut_ptr().cast::<E>().map_addr(|address| address.next_multiple_of(LINE));
                values.store(line);
                scatter(len, line, self.at(first), self.stride);
            } else if len == Lanes::<S, T>::LEN {
                values.store(self.start.add(first));
            } else {
                Lanes::store_first([values], len, inlined!(|_| self.start.add(first)));
            }
        }
    }
}

/// The length and the pointer are opaque, so that the compiler neither unrolls so short a loop nor keeps multiples of the
/// stride for it.
#[inline(always)]
unsafe fn scatter<E: Copy>(len: usize, from: *const E, mut to: *mut E, stride: isize) {
    for i in 0..opaque(len) {
        // SAFETY: the caller's promise.
        unsafe { *to = *from.add(i) };
        to = to.wrapping_offset(stride).map_addr(opaque);
    }
}

/// Two vectors of one length, side by side.
#[derive(Clone, Copy)]
pub struct Pair<X, Y = X> {
    pub len: usize,
    pub x: Strided<X>,
    pub y: Strided<Y>,
}

impl<X: Scalar, Y: Scalar> Pair<X, Y> {
    #[inline(always)]
    pub fn of(x: &Vector, y: &Vector) -> Self {
        Self { len: x.len, x: Strided::of(x), y: Strided::of(y) }
    }

    /// The same pairs of elements with strides of 1, if both vectors run through an array in one direction.
    #[inline(always)]
    pub fn as_arrays(self) -> Option<Self> {
        let Self { len, x, y } = self;
        // Plain comparisons with 1 and −1 would become a switch, which loses the hint.
        if opaque((x.stride ^ 1) | (y.stride ^ 1)) == 0 {
            return Some(self);
        }
        cold_path();
        (x.stride == -1 && y.stride == -1).then(|| Self { len, x: x.reverse(len), y: y.reverse(len) })
    }

    /// Calls `step(turn, x, y)` for each pair of elements in order. Neighbours get different turns, which are below 4.
    ///
    /// The pointers are opaque, so that the compiler neither turns the loop into gathers nor takes a register for each
    /// multiple of a stride. They move two elements at a time, since each move waits for the last.
    #[inline(always)]
    pub fn for_each<S: Isa>(self, mut step: impl FnMut(usize, *mut X, *mut Y)) {
        let Self { mut len, mut x, mut y } = self;
        let mut two = inlined!(|turn| {
            step(turn, x.at(0), y.at(0));
            step(turn + 1, x.at(1), y.at(1));
            (x.start, y.start) = (x.at(2).map_addr(opaque), y.at(2).map_addr(opaque));
        });
        if const { X::TYPE.is_half() || Y::TYPE.is_half() || !S::FUSES } {
            // Such steps take too long for the loop to matter.
            for _ in 0..len / 2 {
                two(0);
            }
        } else {
            // A shorter loop's speed depends on where it happens to lie in memory.
            while len >= 8 {
                two(0);
                two(2);
                two(0);
                two(2);
                len = opaque(len - 8);
            }
            if len & 4 != 0 {
                two(0);
                two(2);
            }
            if len & 2 != 0 {
                two(0);
            }
        }
        if len & 1 != 0 {
            step(2, x.start, y.start);
        }
    }

    /// How many lanes of an aligned register lie before y, or 0 for registers too short to need aligning.
    #[inline(always)]
    pub fn misalignment<S: Isa>(self) -> usize {
        let lanes = lane_count::<S, Y>();
        if S::BYTES > 16 { self.y.start.addr() / size_of::<Y>() % lanes } else { 0 }
    }
}
