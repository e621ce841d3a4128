//! The masks of a band's columns, at two vector instructions each.

use super::{Bits, Isa, Mask, cast};
use anyblas_core::Field;
use pulp::Simd;
use std::marker::PhantomData;
use std::ops::Range;

/// No slide goes this far, so a run may be cut here.
const FAR: isize = 1 << 24;

/// A run of lanes that moves along by one lane at a time, seen through a fixed window.
#[derive(Clone, Copy)]
pub struct Slide<S: Isa, T> {
    /// How far each word's lane is past the start of the run. Adding `i32::MIN` makes a signed comparison unsigned.
    place: Bits<S>,
    /// The length of the run inside the window, and 0 outside it, with the same bias.
    len: Bits<S>,
    isa: S,
    element: PhantomData<T>,
}

impl<S: Isa, T: Field> Slide<S, T> {
    /// The runs are those of the real and of the imaginary parts. They may reach outside the register.
    #[inline(always)]
    pub fn new(isa: S, [re, im]: [Range<isize>; 2], window: Mask<S, T>) -> Self {
        let lanes = const {
            let (mut lanes, mut word) = ([0; 16], 0);
            while word < lanes.len() {
                lanes[word] = (word / Mask::<S, T>::WORDS) as i32 + i32::MIN;
                word += 1;
            }
            lanes
        };
        let by_part = super::inlined!(|re: isize, im: isize| {
            let (re, im) = (splat(isa, re as i32), splat(isa, im as i32));
            if const { T::TYPE.is_complex() } { isa.select(Mask::<S, T>::real_parts(isa).mask, re, im) } else { re }
        });
        let (start, end) = (by_part(re.start.max(-FAR), im.start.max(-FAR)), by_part(re.end.min(FAR), im.end.min(FAR)));
        // SAFETY: no register is longer than the array.
        let (lanes, bias) = (unsafe { lanes.as_ptr().cast::<Bits<S>>().read_unaligned() }, splat(isa, i32::MIN));
        let len = isa.select(window.mask, subtract(isa, subtract(isa, end, start), bias), bias);
        Self { place: subtract(isa, lanes, start), len, isa, element: PhantomData }
    }

    /// The mask of the run, which then moves on.
    #[inline(always)]
    pub fn advance(&mut self) -> Mask<S, T> {
        let mask = self.isa.less_words(self.place, self.len);
        self.place = subtract(self.isa, self.place, splat(self.isa, 1));
        Mask { mask, element: PhantomData }
    }
}

#[inline(always)]
fn splat<S: Isa>(isa: S, word: i32) -> Bits<S> {
    cast(isa.pulp().splat_i32s(word))
}

#[inline(always)]
fn subtract<S: Isa>(isa: S, a: Bits<S>, b: Bits<S>) -> Bits<S> {
    cast(isa.pulp().sub_i32s(cast(a), cast(b)))
}
