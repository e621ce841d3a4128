//! Products of real or complex registers.

use super::{Isa, Lanes, Mask, inlined};
use crate::host::is_real;
use anyblas_core::Field;
use std::ops::Add;

/// One number, made ready to multiply registers by.
#[derive(Clone, Copy)]
pub struct Multiplier<S: Isa, T> {
    re: Lanes<S, T>,
    /// (−im, im) in each lane. It is no `Option`, because the compiler may multiply before it tests: an absent value
    /// would be whatever a register held, and Intel's cores are very slow if that looks subnormal.
    im: Lanes<S, T>,
    counts_as_real: bool,
}

impl<S: Isa, T: Field> Multiplier<S, T> {
    /// An element of an operand, which multiplies as a complex number whatever its value.
    #[inline(always)]
    pub fn new(isa: S, value: T) -> Self {
        Self::of_parts(isa, Parts::splat(isa, value))
    }

    /// The same for the elements of a register, each in its own lane.
    #[inline(always)]
    pub fn of_lanes(isa: S, values: Lanes<S, T>) -> Self {
        Self::of_parts(isa, Parts::of(values))
    }

    #[inline(always)]
    fn of_parts(isa: S, Parts([re, im]): Parts<S, T>) -> Self {
        let im = if const { T::TYPE.is_complex() } { im.flip_signs(Lanes::signs(isa, true, false)) } else { re };
        Self { re, im, counts_as_real: false }
    }

    /// α or β, which scales each part if it has no imaginary part.
    #[inline(always)]
    pub fn factor(isa: S, value: T) -> Self {
        Self { counts_as_real: is_real(value), ..Self::new(isa, value) }
    }

    /// Runs a loop in one copy for a factor that counts as real and in another for the rest, so that no step has to
    /// ask.
    #[inline(always)]
    pub fn for_loop(self, run: impl Fn(Self)) {
        if const { T::TYPE.is_complex() } && !self.counts_as_real {
            run(Self { counts_as_real: false, ..self })
        } else {
            run(Self { counts_as_real: true, ..self })
        }
    }

    /// `self · x`.
    #[inline(always)]
    pub fn mul(self, x: Lanes<S, T>) -> Lanes<S, T> {
        self.finish(x, x.mul_parts(self.re))
    }

    /// `self · x + sum`.
    #[inline(always)]
    pub fn mul_add(self, x: Lanes<S, T>, sum: Lanes<S, T>) -> Lanes<S, T> {
        self.finish(x, x.mul_add_parts(self.re, sum))
    }

    #[inline(always)]
    fn finish(self, x: Lanes<S, T>, sum: Lanes<S, T>) -> Lanes<S, T> {
        if const { T::TYPE.is_complex() } && !self.counts_as_real {
            return x.swap_parts().mul_add_parts(self.im, sum);
        }
        sum
    }
}

/// The real parts of a register, each filling its lane, and likewise the imaginary parts.
#[derive(Clone, Copy)]
pub struct Parts<S: Isa, T>([Lanes<S, T>; 2]);

impl<S: Isa, T: Field> Parts<S, T> {
    /// Of a register that holds `value` in every lane.
    #[inline(always)]
    pub fn splat(isa: S, value: T) -> Self {
        Self([Lanes::splat_part(isa, value.re()), Lanes::splat_part(isa, value.im())])
    }

    #[inline(always)]
    pub fn of(x: Lanes<S, T>) -> Self {
        Self(if const { T::TYPE.is_complex() } { x.repeat_parts() } else { [x, x] })
    }

    /// With the signs that [`Product::value`] would give the sums, for [`Product::signed_value`].
    #[inline(always)]
    pub fn signed(self, conjugate: bool) -> Self {
        Self([self.0[0].conj_if(conjugate), self.0[1].conj_if(!conjugate)])
    }

    /// Zero wherever the mask does not pick, so that an infinity cannot make NaN with the zeros of a masked load.
    #[inline(always)]
    pub fn keep(self, mask: Mask<S, T>) -> Self {
        Self([self.0[0].keep(mask), self.0[1].keep(mask)])
    }
}

/// Σ a·x in each lane, as Σ a·re(x) and Σ a·im(x). They are joined only at the end, so a complex loop is the same
/// multiply-add as a real one, and conjugation costs nothing.
#[derive(Clone, Copy)]
pub struct Product<S: Isa, T>([Lanes<S, T>; 2]);

impl<S: Isa, T: Field> Product<S, T> {
    /// The registers that a `Product` or a [`Parts`] takes.
    pub const REGISTERS: usize = if T::TYPE.is_complex() { 2 } else { 1 };

    #[inline(always)]
    pub fn zero(isa: S) -> Self {
        Self(Lanes::zeros(isa))
    }

    #[inline(always)]
    pub fn zeros<const N: usize>(_: S) -> [Self; N] {
        // SAFETY: as for `Lanes::zeros`.
        unsafe { super::zeros() }
    }

    /// Adds a·x.
    #[inline(always)]
    pub fn accumulate(&mut self, a: Lanes<S, T>, x: Parts<S, T>) {
        self.0[0] = a.mul_add_parts(x.0[0], self.0[0]);
        if const { T::TYPE.is_complex() } {
            self.0[1] = a.mul_add_parts(x.0[1], self.0[1]);
        }
    }

    /// Adds a·x in the parts that a mask picks.
    #[inline(always)]
    pub fn accumulate_where(&mut self, mask: Mask<S, T>, a: Lanes<S, T>, x: Parts<S, T>) {
        let Self(old) = *self;
        self.accumulate(a, x);
        self.0 = [self.0[0].select(mask, old[0]), self.0[1].select(mask, old[1])];
    }

    /// The sums, with every `a` conjugated if `conjugate` is set.
    #[inline(always)]
    pub fn value(self, isa: S, conjugate: bool) -> Lanes<S, T> {
        let Self([by_re, by_im]) = self;
        if const { T::TYPE.is_complex() } {
            by_re.conj_if(conjugate) + by_im.swap_parts().flip_signs(Lanes::signs(isa, !conjugate, false))
        } else {
            by_re
        }
    }

    /// The sums, if every x was [signed](Parts::signed). That pays where one x serves many sums.
    #[inline(always)]
    pub fn signed_value(self) -> Lanes<S, T> {
        if const { T::TYPE.is_complex() } { self.0[0] + self.0[1].swap_parts() } else { self.0[0] }
    }

    /// The sums of `width` products, a power of two, in one register. Each block of that many lanes gets a part of each
    /// sum. Only the first `count` are wanted.
    #[inline(always)]
    pub fn interleave(isa: S, products: &[Self], width: usize, count: usize, conjugate: bool) -> Lanes<S, T> {
        sum_each::<S, T, false>(inlined!(|index: usize| products[index].value(isa, conjugate)), width, count)
    }
}

impl<S: Isa, T: Field> Add for Product<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

/// Sums the lanes of `count` registers at once. Each step merges two registers into one, which takes far fewer
/// instructions than summing each by itself.
///
/// Each block of `width` lanes, a power of two, gets a part of every sum, so a whole register gets the totals. If it
/// `HALVES`, which needs that width, the farthest lanes are added first, and rotating a register's lanes changes no
/// bit. Otherwise neighbours are, which is cheaper, and an odd count reads one register more.
#[inline(always)]
pub fn sum_each<S: Isa, T: Field, const HALVES: bool>(
    register: impl Fn(usize) -> Lanes<S, T> + Copy,
    width: usize,
    count: usize,
) -> Lanes<S, T> {
    #[inline(always)]
    fn merge<S: Isa, T: Field, const HALVES: bool, const LEVEL: usize>(
        below: impl Fn(usize) -> Lanes<S, T>,
        [first, width, count]: [usize; 3],
    ) -> Lanes<S, T> {
        let even = below(first);
        if const { 1 << LEVEL < Lanes::<S, T>::LEN } && 1 << LEVEL < width {
            let block = if HALVES { Lanes::<S, T>::LEN >> (LEVEL + 1) } else { 1 << LEVEL };
            return even
                .add_blocks(block, if LEVEL == 0 || first + block < count { below(first + block) } else { even });
        }
        even
    }

    let two = inlined!(|first| merge::<S, T, HALVES, 0>(register, [first, width, count]));
    let four = inlined!(|first| merge::<S, T, HALVES, 1>(two, [first, width, count]));
    let eight = inlined!(|first| merge::<S, T, HALVES, 2>(four, [first, width, count]));
    merge::<S, T, HALVES, 3>(eight, [0, width, count])
}
