//! A register of real or complex numbers, and its arithmetic.

use super::{Bits, Isa, MAX_LANES, Mask, cast, convert, inlined, lane_count, opaque, step, zeros};
use anyblas_core::{Field, Scalar, ScalarType, Storable};
use bytemuck::{Pod, Zeroable};
use pulp::Simd;
use std::marker::PhantomData;
use std::ops::{Add, Range, Sub};

/// A register full of `T`. A complex number takes two neighbouring parts, as it does in memory.
#[derive(Clone, Copy)]
pub struct Lanes<S: Isa, T> {
    pub(super) bits: Bits<S>,
    pub(super) isa: S,
    element: PhantomData<T>,
}

/// Applies `pulp`'s f32 or f64 form of an operation, whichever suits the parts of `T`.
macro_rules! by_parts {
    ($single:ident, $double:ident, $first:expr $(, $other:expr)*) => {
        step!($first.isa, $first.with(if const { size_of::<T::Real>() == 4 } {
            cast($first.isa.pulp().$single(cast($first.bits) $(, cast($other.bits))*))
        } else {
            cast($first.isa.pulp().$double(cast($first.bits) $(, cast($other.bits))*))
        }))
    };
}

impl<S: Isa, T: Field> Lanes<S, T> {
    /// The number of elements in a register.
    pub const LEN: usize = lane_count::<S, T>();

    #[inline(always)]
    pub(super) fn new(isa: S, bits: Bits<S>) -> Self {
        Self { bits, isa, element: PhantomData }
    }

    #[inline(always)]
    pub(super) fn with(self, bits: Bits<S>) -> Self {
        Self { bits, ..self }
    }

    #[inline(always)]
    pub fn zero(isa: S) -> Self {
        Self::new(isa, Zeroable::zeroed())
    }

    #[inline(always)]
    pub fn zeros<const N: usize>(_: S) -> [Self; N] {
        // SAFETY: an instruction set takes no bytes, and the argument proves this one.
        unsafe { zeros() }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(isa: S, value: T) -> Self {
        // `pulp`'s complex splats join the parts on the stack, and the load has to wait for both stores.
        match const { T::TYPE } {
            ScalarType::C32 => step!(isa, {
                let (re, im) = (u64::from(cast::<_, u32>(value.re())), u64::from(cast::<_, u32>(value.im())));
                let pair = if cfg!(target_endian = "little") { im << 32 | re } else { re << 32 | im };
                Self::new(isa, cast(isa.pulp().splat_u64s(pair)))
            }),
            ScalarType::C64 => step!(isa, {
                let (re, im) = (Self::splat_part(isa, value.re()), Self::splat_part(isa, value.im()));
                re.with(isa.select(Mask::<S, T>::real_parts(isa).mask, re.bits, im.bits))
            }),
            _ => Self::splat_part(isa, value.re()),
        }
    }

    /// `value` in every part of every lane.
    #[inline(always)]
    pub fn splat_part(isa: S, value: T::Real) -> Self {
        if const { size_of::<T::Real>() == 4 } {
            step!(isa, Self::new(isa, isa.pulp().splat_f32s(cast(value))))
        } else {
            step!(isa, Self::new(isa, cast(isa.pulp().splat_f64s(cast(value)))))
        }
    }

    /// Reads [`Self::LEN`] elements and widens them.
    #[inline(always)]
    pub unsafe fn load<E: Storable<Sum = T>>(isa: S, from: *const E) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if const { E::TYPE.is_half() } {
                Self::widen::<E>(isa, from.cast::<S::Halves>().read_unaligned())
            } else {
                Self::new(isa, from.cast::<Unaligned<Bits<S>>>().read().0)
            }
        }
    }

    /// Reads the elements of a mask and widens them. The other lanes are zero.
    #[inline(always)]
    pub unsafe fn load_masked<E: Storable<Sum = T>>(isa: S, mask: Mask<S, T>, from: *const E) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if const { E::TYPE.is_half() } {
                Self::widen::<E>(isa, isa.load_halves(isa.picked(mask.mask), from.cast()))
            } else {
                Self::new(isa, isa.load_masked(mask.mask, from.cast()))
            }
        }
    }

    /// Rounds every lane to `E` and writes it.
    #[inline(always)]
    pub unsafe fn store<E: Scalar<Sum = T>>(self, to: *mut E) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { E::TYPE.is_half() } {
                to.cast::<S::Halves>().write_unaligned(self.narrow::<E>());
            } else {
                *to.cast() = Unaligned(self.bits);
            }
        }
    }

    /// Rounds the lanes of a mask to `E` and writes them. It must pick both parts of a complex number, or neither.
    #[inline(always)]
    pub unsafe fn store_masked<E: Scalar<Sum = T>>(self, mask: Mask<S, T>, to: *mut E) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { E::TYPE.is_half() } {
                self.isa.store_halves(self.isa.picked(mask.mask), to.cast(), self.narrow::<E>());
            } else if const { size_of::<T>() >= 8 } {
                self.isa.store_masked_pairs(mask.mask, to.cast(), self.bits);
            } else {
                self.isa.store_masked(mask.mask, to.cast(), self.bits);
            }
        }
    }

    /// Rounds the first `len` lanes of each register to `E`, and writes them at `to(register)`. `len` is below
    /// [`Self::LEN`].
    #[inline(always)]
    pub unsafe fn store_first<E: Scalar<Sum = T>, const N: usize>(
        mut registers: [Self; N],
        len: usize,
        to: impl Fn(usize) -> *mut E,
    ) {
        // SAFETY: the caller's promise, and the mask or the pieces cover only those lanes.
        unsafe {
            if const { S::HAS_QUICK_MASKED_STORES } {
                let mask = Mask::first(registers[0].isa, len);
                for i in 0..N {
                    registers[i].store_masked(mask, to(i));
                }
            } else {
                let piece = inlined!(|first: usize, len: usize| for i in 0..N {
                    registers[i].store_few(to(i).add(first), len);
                    [_, registers[i]] = registers[i].exchange(len, registers[i]);
                });
                Self::in_pieces(0..len % Self::LEN, piece);
            }
        }
    }

    /// Reads a whole register of any type, or the first few lanes, which the mask picks.
    #[inline(always)]
    pub unsafe fn load_some<E: Storable<Sum = T>>(isa: S, first: Option<Mask<S, T>>, from: *const E) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if const { E::TYPE.is_fp8() } {
                let len = first.map_or(Self::LEN, |first| isa.picked(first.mask).count_ones() as usize);
                return Self::widen_fp8(isa, Lanes::load_narrow(isa, from, len, Self::LEN).bits, E::TYPE);
            }
            match first {
                Some(first) => Self::load_masked(isa, first, from),
                None => Self::load(isa, from),
            }
        }
    }

    /// Writes the whole register, or the lanes of a mask.
    #[inline(always)]
    pub unsafe fn store_some<E: Scalar<Sum = T>>(self, mask: Option<Mask<S, T>>, to: *mut E) {
        // SAFETY: the caller's promise.
        unsafe {
            match mask {
                Some(mask) => self.store_masked(mask, to),
                None => self.store(to),
            }
        }
    }

    /// Reads [`Self::LEN`] evenly spaced elements and widens them. The pointer is opaque, because the gather
    /// instructions are slower than a load for each lane.
    #[inline(always)]
    pub unsafe fn gather<E: Scalar<Sum = T>>(isa: S, mut from: *const E, stride: isize) -> Self {
        let mut elements = <[E; MAX_LANES]>::zeroed();
        // SAFETY: the caller's promise, and no register is longer than the array.
        unsafe {
            for lane in 0..Self::LEN {
                elements[lane] = from.offset((lane % 2) as isize * stride).read();
                if lane % 2 == 1 {
                    from = from.wrapping_offset(2 * stride).map_addr(opaque);
                }
            }
            Self::load(isa, elements.as_ptr())
        }
    }

    /// Every `N`th lane of `N` registers that lie end to end, from lane `first`.
    #[inline(always)]
    pub fn every_nth<const N: usize>(registers: &[Self; N], first: usize) -> Self {
        Self::pick(registers, inlined!(|lane| first + lane * N))
    }

    /// The reverse: one of the `N` registers in which the lanes of these take turns.
    #[inline(always)]
    pub fn in_turns<const N: usize>(registers: &[Self; N], register: usize) -> Self {
        let first = register * Self::LEN;
        Self::pick(registers, inlined!(|lane| (first + lane) % N * Self::LEN + (first + lane) / N))
    }

    /// Takes each lane from a place among registers that lie end to end. The compiler finds the shuffles.
    #[inline(always)]
    fn pick<const N: usize>(registers: &[Self; N], place: impl Fn(usize) -> usize) -> Self {
        let (mut all, mut picked) = ([<[T; MAX_LANES]>::zeroed(); N], <[T; MAX_LANES]>::zeroed());
        // SAFETY: no register is longer than the arrays.
        unsafe {
            for register in 0..N {
                registers[register].store(all[register].as_mut_ptr());
            }
            for lane in 0..Self::LEN {
                picked[lane] = all[place(lane) / Self::LEN][place(lane) % Self::LEN];
            }
            Self::load(registers[0].isa, picked.as_ptr())
        }
    }

    /// Reads one element into the first lane and widens it. The other lanes are zero.
    #[inline(always)]
    pub unsafe fn load_first<E: Scalar<Sum = T>>(isa: S, from: *const E) -> Self {
        // SAFETY: the caller's promise.
        let element = unsafe { from.read() };
        if const { E::TYPE.is_half() } {
            Self::widen::<E>(isa, starting_with(element))
        } else {
            Self::new(isa, starting_with(element))
        }
    }

    /// Reads the first `len` lanes without a mask, and widens them. The other lanes are zero. It is one instruction
    /// where `len` is a power of two that is known when compiling.
    #[inline(always)]
    pub unsafe fn load_few<E: Scalar<Sum = T>>(isa: S, from: *const E, len: usize) -> Self {
        let mut elements = <[E; MAX_LANES]>::zeroed();
        // SAFETY: the caller's promise, and no register is longer than the array.
        unsafe {
            from.copy_to_nonoverlapping(elements.as_mut_ptr(), len);
            Self::load(isa, if len == Self::LEN { from } else { elements.as_ptr() })
        }
    }

    /// Rounds the first `len` lanes to `E`, and writes them without a mask, likewise.
    #[inline(always)]
    pub unsafe fn store_few<E: Scalar<Sum = T>>(self, to: *mut E, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.store_run(0, len, to) }
    }

    /// The same for `len` lanes from the `first`, which is known when compiling too.
    #[inline(always)]
    pub unsafe fn store_run<E: Scalar<Sum = T>>(self, first: usize, len: usize, to: *mut E) {
        let mut elements = <[E; MAX_LANES]>::zeroed();
        // SAFETY: the caller's promise, and no register is longer than the array.
        unsafe {
            if len == Self::LEN {
                return self.store(to);
            }
            self.store(elements.as_mut_ptr());
            to.copy_from_nonoverlapping(elements.as_ptr().add(first), len);
        }
    }

    /// Calls `step(first, len)` for the whole registers of a range, and then for the rest in powers of two.
    ///
    /// That is quicker than a mask wherever memory is updated: a load that comes near a recent masked store has to wait
    /// until it has reached the cache.
    #[inline(always)]
    pub fn in_pieces(Range { start: mut first, end }: Range<usize>, mut step: impl FnMut(usize, usize)) {
        while end - first >= Self::LEN {
            step(first, Self::LEN);
            first = opaque(first + Self::LEN);
        }
        let rest = end - first;
        let mut piece = inlined!(|len: usize| {
            if rest & len != 0 {
                step(first, len);
                first += len;
            }
        });
        if const { Self::LEN > 8 } {
            piece(8);
        }
        if const { Self::LEN > 4 } {
            piece(4);
        }
        if const { Self::LEN > 2 } {
            piece(2);
        }
        if const { Self::LEN > 1 } {
            piece(1);
        }
    }

    /// The first lane, rounded to `E`.
    #[inline(always)]
    pub fn first<E: Scalar<Sum = T>>(self) -> E {
        if const { E::TYPE.is_half() } { first_of(self.narrow::<E>()) } else { first_of(self.bits) }
    }

    #[inline(always)]
    fn widen_fp8(isa: S, bytes: Bits<S>, scalar: ScalarType) -> Self {
        if scalar == ScalarType::E5M2 {
            return Self::new(isa, isa.widen_f16(convert(bytes, |byte: u8| u16::from(byte) << 8)));
        }
        // As an f16 it is 256 times too small. Adding 1 carries only out of a NaN, and that fills the exponent.
        let half = |byte: i8| {
            let bits = (i16::from(byte) << 7) as u16 & 0xbf80;
            bits | (bits + 0x80) & 0x4000
        };
        let small = Self::new(isa, isa.widen_f16(convert(bytes, half)));
        small.mul_parts(Self::splat_part(isa, anyblas_core::Real::from_f64(256.0)))
    }

    #[inline(always)]
    fn widen<E: Storable>(isa: S, halves: S::Halves) -> Self {
        if const { matches!(E::TYPE, ScalarType::F16) } {
            step!(isa, Self::new(isa, isa.widen_f16(halves)))
        } else {
            step!(isa, Self::new(isa, isa.widen_bf16(halves)))
        }
    }

    #[inline(always)]
    fn narrow<E: Scalar>(self) -> S::Halves {
        if const { matches!(E::TYPE, ScalarType::F16) } {
            self.isa.narrow_f16(self.bits)
        } else {
            self.isa.narrow_bf16(self.bits)
        }
    }

    /// `self · other`, part by part.
    #[inline(always)]
    pub fn mul_parts(self, other: Self) -> Self {
        by_parts!(mul_f32s, mul_f64s, self, other)
    }

    /// `self / other`, part by part.
    #[inline(always)]
    pub fn div_parts(self, other: Self) -> Self {
        by_parts!(div_f32s, div_f64s, self, other)
    }

    /// `self · other + sum`, part by part. It is fused where the instruction set [fuses](Isa::FUSES).
    #[inline(always)]
    pub fn mul_add_parts(self, other: Self, sum: Self) -> Self {
        if const { S::FUSES } {
            by_parts!(mul_add_f32s, mul_add_f64s, self, other, sum)
        } else {
            self.mul_parts(other) + sum
        }
    }

    /// Exchanges the two parts of each complex number.
    #[inline(always)]
    pub fn swap_parts(self) -> Self {
        by_parts!(swap_re_im_c32s, swap_re_im_c64s, self)
    }

    /// The real part of each complex number in both of its places, and likewise the imaginary part.
    #[inline(always)]
    pub fn repeat_parts(self) -> [Self; 2] {
        let [re, im] = self.isa.exchange(size_of::<T::Real>() / 4, self.bits, self.bits);
        [self.with(re), self.with(im)]
    }

    /// Negates the parts in which `signs` holds −0. Its other parts hold +0.
    #[inline(always)]
    pub fn flip_signs(self, signs: Self) -> Self {
        by_parts!(xor_f32s, xor_f64s, self, signs)
    }

    /// The argument of [`Self::flip_signs`] that negates real parts, imaginary parts, both or neither.
    #[inline(always)]
    pub fn signs(isa: S, re: bool, im: bool) -> Self {
        // Built from the flags, it takes six instructions, and a load of one flag that waits for its neighbours' stores.
        const SIGNS: [[f64; 2]; 4] = [[0.0, 0.0], [-0.0, 0.0], [0.0, -0.0], [-0.0, -0.0]];
        const SINGLE_SIGNS: [[f32; 2]; 4] = [[0.0, 0.0], [-0.0, 0.0], [0.0, -0.0], [-0.0, -0.0]];

        let index = usize::from(re) + 2 * usize::from(im);
        Self::splat(
            isa,
            if const { size_of::<T::Real>() == 4 } { first_of(SINGLE_SIGNS[index]) } else { first_of(SIGNS[index]) },
        )
    }

    /// The conjugate if `conjugate` is set, or else the same.
    #[inline(always)]
    pub fn conj_if(self, conjugate: bool) -> Self {
        if const { T::TYPE.is_complex() } {
            step!(self.isa, self.flip_signs(Self::signs(self.isa, false, conjugate)))
        } else {
            self
        }
    }

    /// The absolute value of each part.
    #[inline(always)]
    pub fn abs_parts(self) -> Self {
        // `pulp`'s own builds its mask in a function that is not inlined.
        let all_but_sign = if const { size_of::<T::Real>() == 4 } { cast(u32::MAX >> 1) } else { cast(u64::MAX >> 1) };
        let all_but_sign = Self::splat_part(self.isa, all_but_sign);
        by_parts!(and_f32s, and_f64s, self, all_but_sign)
    }

    /// The larger, part by part. A NaN in `other` is passed over.
    #[inline(always)]
    pub fn max_parts(self, other: Self) -> Self {
        // x86's own maximum gives its second argument if either is NaN.
        if const { cfg!(target_arch = "x86_64") && S::BYTES > 16 } {
            return by_parts!(max_f32s, max_f64s, other, self);
        }
        self.if_less(other, other, self)
    }

    /// `then` in the parts that are less than those of `bound`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        let pulp = self.isa.pulp();
        self.with(if const { size_of::<T::Real>() == 4 } {
            pulp.select_f32s(pulp.less_than_f32s(self.bits, bound.bits), then.bits, otherwise.bits)
        } else {
            let is_less = pulp.less_than_f64s(cast(self.bits), cast(bound.bits));
            cast(pulp.select_f64s(is_less, cast(then.bits), cast(otherwise.bits)))
        })
    }

    /// Fills a register with a simple function of this one's first integers, which the compiler vectorises.
    #[inline(always)]
    pub fn map_bits<A: Pod, B: Pod>(self, each: impl Fn(A) -> B) -> Self {
        self.with(convert(self.bits, each))
    }

    /// The largest part, if none is NaN.
    #[inline(always)]
    pub fn largest_part(self) -> T::Real {
        if const { size_of::<T::Real>() == 4 } {
            cast(self.isa.pulp().reduce_max_f32s(self.bits))
        } else {
            cast(self.isa.pulp().reduce_max_f64s(cast(self.bits)))
        }
    }

    /// The first lane whose real part has the same bits as that of `other`.
    #[inline(always)]
    pub fn first_equal(self, other: Self) -> Option<usize> {
        let (words, equal) = (Mask::<S, T>::WORDS, self.isa.equal_words(self.bits, other.bits));
        let whole_parts = if const { size_of::<T::Real>() == 4 } { equal } else { equal & equal >> 1 };
        let lanes = whole_parts & (u32::MAX / ((1 << words) - 1));
        (lanes != 0).then_some(lanes.trailing_zeros() as usize / words)
    }

    /// Zero wherever the mask does not pick.
    #[inline(always)]
    pub fn keep(self, mask: Mask<S, T>) -> Self {
        self.select(mask, Self::zero(self.isa))
    }

    /// The lanes of `others` wherever the mask does not pick.
    #[inline(always)]
    pub fn select(self, mask: Mask<S, T>, others: Self) -> Self {
        self.with(self.isa.select(mask.mask, self.bits, others.bits))
    }

    /// The sum of the lanes. On x86 the halves of the register are added again and again, so rotating the lanes
    /// changes no bit of it.
    #[inline(always)]
    pub fn sum(self) -> T {
        let pulp = self.isa.pulp();
        match const { T::TYPE } {
            ScalarType::F32 => cast(pulp.reduce_sum_f32s(self.bits)),
            ScalarType::F64 => cast(pulp.reduce_sum_f64s(cast(self.bits))),
            ScalarType::C32 => cast(pulp.reduce_sum_c32s(cast(self.bits))),
            _ => cast(pulp.reduce_sum_c64s(cast(self.bits))),
        }
    }

    /// The sum of all the parts of the lanes, likewise.
    #[inline(always)]
    pub fn sum_parts(self) -> T::Real {
        Lanes::<S, T::Real>::new(self.isa, self.bits).sum()
    }

    /// See [`Isa::pin`].
    #[inline(always)]
    pub fn pin(&self) {
        self.isa.pin(&self.bits);
    }

    /// One step of a transposition: exchanges the odd blocks of `lanes` lanes with the even blocks of `other`.
    #[inline(always)]
    pub fn exchange(self, lanes: usize, other: Self) -> [Self; 2] {
        let [first, second] = self.isa.exchange(lanes * (size_of::<T>() / 4), self.bits, other.bits);
        [self.with(first), self.with(second)]
    }

    /// Adds neighbouring blocks of `lanes` lanes. This register's sums fill the even blocks, and those of `odd` the others.
    #[inline(always)]
    pub fn add_blocks(self, lanes: usize, odd: Self) -> Self {
        let [first, second] = self.exchange(lanes, odd);
        first + second
    }
}

impl<S: Isa> Lanes<S, f32> {
    /// See [`Isa::stream`].
    #[inline(always)]
    pub unsafe fn stream(self, to: *mut f32) {
        // SAFETY: the caller's promise.
        unsafe { self.isa.stream(to, self.bits) }
    }

    /// The first and the second half of the lanes, as f64.
    #[inline(always)]
    pub fn to_f64(self) -> [Lanes<S, f64>; 2] {
        let (mut singles, mut doubles) = ([0f32; 16], [0f64; 16]);
        // SAFETY: no register is longer than the arrays.
        unsafe {
            self.store(singles.as_mut_ptr());
            for lane in 0..Self::LEN {
                doubles[lane] = singles[lane].into();
            }
            [Lanes::load(self.isa, doubles.as_ptr()), Lanes::load(self.isa, doubles.as_ptr().add(Self::LEN / 2))]
        }
    }
}

#[inline(always)]
fn starting_with<V: Pod, E: Pod>(element: E) -> V {
    let mut register = V::zeroed();
    // SAFETY: a register holds at least one element.
    unsafe { (&raw mut register).cast::<E>().write_unaligned(element) };
    register
}

#[inline(always)]
fn first_of<V: Pod, E: Pod>(register: V) -> E {
    // SAFETY: a register holds at least one element, and any bits are a valid `Pod`.
    unsafe { (&raw const register).cast::<E>().read_unaligned() }
}

#[repr(C, packed)]
struct Unaligned<T>(T);

impl<S: Isa, T: Field> Add for Lanes<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        by_parts!(add_f32s, add_f64s, self, other)
    }
}

impl<S: Isa, T: Field> Sub for Lanes<S, T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        by_parts!(sub_f32s, sub_f64s, self, other)
    }
}
