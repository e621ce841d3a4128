//! The loops of `map`, on one thread. Level 2 uses them too, to bring vectors in and to put results away.
//!
//! Each function is unsafe on one term: the elements that its formula names may be read or written.

use crate::Cpu;
use crate::host::is_real;
use crate::simd::{Isa, Lanes, Mask, Multiplier, inlined, with_isa};
use crate::strided::{Pair, Strided};
use anyblas_core::{Field, Scalar};
use num_traits::{One, Zero};
use std::ops::Range;
use std::ptr;

/// Registers of each vector that are loaded before the first is stored.
const UNROLL: usize = 4;

/// What a rule does to memory, beyond reading x and writing y.
type Access = u8;
const OVERWRITES_Y: Access = 0;
const UPDATES_Y: Access = 1;
const UPDATES_BOTH: Access = 2;

impl<T: Field, X: Scalar<Sum = T>, Y: Scalar<Sum = T>> Pair<X, Y> {
    /// y = x. Within one type it keeps every bit.
    #[inline(always)]
    pub unsafe fn copy(self, cpu: Cpu) {
        // SAFETY: the caller's term.
        unsafe {
            if X::TYPE != Y::TYPE || self.x.conjugate {
                self.scale(cpu, T::one(), true);
            } else if self.is_contiguous() {
                ptr::copy(self.x.start.cast(), self.y.start, self.len);
            } else {
                (0..self.len).for_each(|i| *self.y.at(i) = *self.x.at(i).cast());
            }
        }
    }

    /// y = αx. With `by_parts`, α is real and scales each part of a complex number.
    #[inline(always)]
    pub unsafe fn scale(self, cpu: Cpu, alpha: T, by_parts: bool) {
        // SAFETY: the caller's term.
        with_isa!(cpu, isa => unsafe {
            self.apply::<_, OVERWRITES_Y>(isa, #[inline(always)] move |x, _| {
                let alpha = if by_parts { Multiplier::factor(isa, alpha) } else { Multiplier::new(isa, alpha) };
                [x, alpha.mul(x)]
            })
        })
    }

    /// y = αx + βy. With α = 0, x is not read, and with β = 0, y is not.
    #[inline(always)]
    pub unsafe fn add(self, cpu: Cpu, alpha: T, beta: T) {
        // SAFETY: the caller's term.
        unsafe {
            if alpha.is_zero() {
                self.y.scale(cpu, self.len, beta);
            } else if beta.is_zero() {
                self.scale(cpu, alpha, is_real(alpha));
            } else {
                with_isa!(cpu, isa => self.apply::<_, UPDATES_Y>(isa, #[inline(always)] move |x, y| {
                    let y = if T::TYPE.is_complex() && beta.is_one() { y } else { Multiplier::factor(isa, beta).mul(y) };
                    [x, Multiplier::factor(isa, alpha).mul_add(x, y)]
                }));
            }
        }
    }

    /// Sets (x, y) = rule(x, y), in the order of a sequential loop.
    #[inline(always)]
    unsafe fn apply<S: Isa, const ACCESS: Access>(
        self,
        isa: S,
        rule: impl Fn(Lanes<S, T>, Lanes<S, T>) -> [Lanes<S, T>; 2],
    ) {
        isa.run(
            #[inline(always)]
            // SAFETY: the caller's term.
            move || unsafe {
                if self.is_contiguous() {
                    return self.apply_contiguous::<S, ACCESS>(isa, rule);
                }
                for i in 0..self.len {
                    let (x, y) = (self.x.at(i), self.y.at(i));
                    let old = if const { ACCESS >= UPDATES_Y } { Lanes::load_first(isa, y) } else { Lanes::zero(isa) };
                    let new = rule(Lanes::load_first(isa, x).conj_if(self.x.conjugate), old);
                    *y = new[1].first();
                    if const { ACCESS == UPDATES_BOTH } {
                        *x = new[0].first();
                    }
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn apply_contiguous<S: Isa, const ACCESS: Access>(
        self,
        isa: S,
        rule: impl Fn(Lanes<S, T>, Lanes<S, T>) -> [Lanes<S, T>; 2],
    ) {
        let (lanes, x, y) = (Lanes::<S, T>::LEN, self.x.start, self.y.start);
        // SAFETY: the caller's term, and every register or mask lies within `len`.
        unsafe {
            let compute = inlined!(|i: usize| {
                let old = if const { ACCESS >= UPDATES_Y } { Lanes::load(isa, y.add(i)) } else { Lanes::zero(isa) };
                rule(Lanes::load(isa, x.add(i)).conj_if(self.x.conjugate), old)
            });
            let store = inlined!(|i: usize, new: [Lanes<S, T>; 2]| {
                new[1].store(y.add(i));
                if const { ACCESS == UPDATES_BOTH } {
                    new[0].store(x.add(i));
                }
            });
            let partial = inlined!(|i: usize, len: usize| {
                let (mask, x, y) = (Mask::new(isa, len), x.add(i), y.add(i));
                let old =
                    if const { ACCESS >= UPDATES_Y } { Lanes::load_prefix(isa, mask, y) } else { Lanes::zero(isa) };
                let new = rule(Lanes::load_prefix(isa, mask, x).conj_if(self.x.conjugate), old);
                new[1].store_prefix(mask, y);
                if const { ACCESS == UPDATES_BOTH } {
                    new[0].store_prefix(mask, x);
                }
            });
            let mut i = (lanes - self.misalignment::<S>()) % lanes;
            if i > 0 {
                partial(0, i);
            }
            while i + UNROLL * lanes <= self.len {
                let mut new = [[Lanes::zero(isa); 2]; UNROLL];
                for step in 0..UNROLL {
                    new[step] = compute(i + step * lanes);
                }
                for step in 0..UNROLL {
                    store(i + step * lanes, new[step]);
                }
                i += UNROLL * lanes;
            }
            while i + lanes <= self.len {
                store(i, compute(i));
                i += lanes;
            }
            if i < self.len {
                partial(i, self.len - i);
            }
        }
    }
}

impl<E: Scalar> Pair<E> {
    /// Exchanges x and y, keeping every bit.
    #[inline(always)]
    pub unsafe fn swap(self, cpu: Cpu) {
        // SAFETY: the caller's term. In C, x may be y.
        unsafe {
            match (self.x.as_array(), self.y.as_array()) {
                (Some(x), Some(y)) => {
                    let (x, y) = (Strided::<f32>::contiguous(x.cast()), Strided::<f32>::contiguous(y.cast()));
                    let words = Pair { len: self.len * (size_of::<E>() / 4), x, y };
                    with_isa!(cpu, isa => words.apply::<_, UPDATES_BOTH>(isa, #[inline(always)] |x, y| [y, x]));
                }
                _ if self.is_contiguous()
                    && self.x.start.addr().abs_diff(self.y.start.addr()) >= self.len * size_of::<E>() =>
                {
                    ptr::swap_nonoverlapping(self.x.start, self.y.start, self.len);
                }
                _ => (0..self.len).for_each(|i| ptr::swap(self.x.at(i), self.y.at(i))),
            }
        }
    }

    /// (x, y) = H(x, y), for a real 2 x 2 matrix that is given by columns.
    #[inline(always)]
    pub unsafe fn rotate(self, cpu: Cpu, matrix: [E::Real; 4]) {
        // SAFETY: the caller's term.
        with_isa!(cpu, isa => unsafe {
            self.apply::<_, UPDATES_BOTH>(isa, #[inline(always)] move |x, y| {
                let h = inlined!(|index: usize| Lanes::splat_part(isa, matrix[index]));
                [x.mul_add_parts(h(0), y.mul_parts(h(2))), y.mul_add_parts(h(3), x.mul_parts(h(1)))]
            })
        })
    }
}

impl<E: Scalar> Strided<E> {
    /// y = βy on `len` elements. With β = 0 they are not read, and with β = 1 they are not written.
    #[inline(never)]
    pub unsafe fn scale(self, cpu: Cpu, len: usize, beta: E::Sum) {
        // SAFETY: the caller's term.
        unsafe {
            if beta.is_zero() {
                (0..len).for_each(|i| *self.at(i) = E::zeroed());
            } else if !beta.is_one() {
                Pair { len, x: self, y: self }.scale(cpu, beta, is_real(beta));
            }
        }
    }

    /// An array of the type of the sums that holds the elements of `range` at their own indices. If the vector is no
    /// such array, they are copied to `buffer`.
    #[inline(always)]
    pub unsafe fn stage(self, cpu: Cpu, range: Range<usize>, buffer: *mut E::Sum) -> *mut E::Sum {
        self.as_array().unwrap_or_else(|| {
            // SAFETY: the caller's term.
            unsafe { Pair { len: range.len(), x: self.skip(range.start), y: Strided::contiguous(buffer) }.copy(cpu) };
            buffer.wrapping_sub(range.start)
        })
    }
}
