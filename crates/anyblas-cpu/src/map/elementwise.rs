//! The loops of `map`, on one thread. Each function is unsafe on one term: the elements that its formula names may be
//! read or written.

use crate::loops::{Loops, Operands, loops};
use crate::panel::LEVEL_3;
use crate::simd::{Isa, Lanes, Multiplier, inlined, opaque};
use crate::strided::{Pair, Strided};
use anyblas_core::{Field, Real, Scalar};

/// y = 0.
pub static CLEAR: Loops = loops!(clear);
/// y = x, keeping every bit.
pub static COPY: Loops = loops!(copy);
/// y = x, for an array y, which is written to the end of a register.
pub static GATHER: Loops = loops!(gather);
/// Exchanges x and y, keeping every bit. In C, x may be y.
pub static SWAP: Loops = loops!(swap);
/// y = αx. The second factor is 1 if α is real and scales each part of a complex number, and otherwise 0.
pub static MULTIPLY: Loops = loops!(multiply, (), (), mixes: true);
/// y = αx + βy.
pub static ADD: Loops = loops!(add, (), (), mixes: true);
/// y += αx.
pub static ACCUMULATE: Loops = loops!(accumulate);
/// (x, y) = H(x, y). The parts of each factor are a column of the real 2 x 2 matrix H.
pub static ROTATE: Loops = loops!(rotate);
/// (x, y) = (cx + sy, cy − s̄x), for a complex type. The factors are c and s.
pub static ROTATE_COMPLEX: Loops = loops!(rotate_complex);

/// What a rule does to memory, beyond reading x and writing y.
type Access = u8;
const OVERWRITES_Y: Access = 0;
const UPDATES_Y: Access = 1;
const UPDATES_BOTH: Access = 2;

#[inline(always)]
unsafe fn clear<S: Isa, X: Scalar, Y: Scalar>(_: S, Operands { pair, .. }: Operands<X, Y>) {
    // SAFETY: the caller's term.
    (0..pair.len).for_each(|i| unsafe { pair.y.at(i).write_bytes(0, 1) });
}

#[inline(always)]
unsafe fn copy<S: Isa, X: Scalar, Y: Scalar>(_: S, Operands { pair, .. }: Operands<X, Y>) {
    // SAFETY: the caller's term, and the types are the same.
    unsafe {
        match pair.as_arrays() {
            Some(Pair { len, x, y }) => y.start.copy_from(x.start.cast(), len),
            None => pair.for_each::<S>(inlined!(|_, x: *mut X, y: *mut Y| *y = *x.cast())),
        }
    }
}

#[inline(always)]
unsafe fn gather<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, Operands { pair, .. }: Operands<X, Y>) {
    let (x, lanes, mut i) = (Strided { conjugate: false, ..pair.x }, Lanes::<S, X::Sum>::LEN, 0);
    // SAFETY: the caller's term.
    unsafe {
        while i + lanes <= pair.len {
            Lanes::gather(isa, x.at(i), x.stride).store(pair.y.start.add(i));
            i = opaque(i + lanes);
        }
        if i < pair.len {
            x.load(isa, i, pair.len - i).store(pair.y.start.add(i));
        }
    }
}

#[inline(always)]
unsafe fn swap<S: Isa, X: Scalar, Y: Scalar>(isa: S, Operands { pair, .. }: Operands<X, Y>) {
    let Pair { len, x, y } = pair;
    // SAFETY: the caller's term, and the types are the same.
    unsafe {
        let swap = inlined!(|x: *mut X, y: *mut Y| (*x, *y) = (*y.cast(), *x.cast()));
        if x.stride != 1 || y.stride != 1 {
            std::hint::cold_path();
            return pair.for_each::<S>(inlined!(|_, x, y| swap(x, y)));
        }
        if X::TYPE.is_half() && len % 2 == 1 {
            swap(x.at(len - 1), y.at(len - 1));
        }
        apply_contiguous::<_, _, _, _, UPDATES_BOTH>(
            isa,
            as_words(pair),
            inlined!(|x, y| [same(isa, y), same(isa, x)]),
        );
    }
}

/// Flipping no sign makes the compiler treat words as a register, and not copy them through the stack.
#[inline(always)]
fn same<S: Isa>(isa: S, words: Lanes<S, f32>) -> Lanes<S, f32> {
    words.flip_signs(Lanes::zero(isa))
}

/// The whole 32-bit words of two arrays, which registers hold without changing a bit.
#[inline(always)]
fn as_words<X, Y>(Pair { len, x, y }: Pair<X, Y>) -> Pair<f32> {
    let len = if size_of::<X>() < 4 { len / 2 } else { len * (size_of::<X>() / 4) };
    Pair { len, x: Strided::array(x.start.cast()), y: Strided::array(y.start.cast()) }
}

#[inline(always)]
unsafe fn multiply<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y>) {
    let (alpha, by_parts) = (Field::from_c64(operands.factors[0]), operands.factors[1].re != 0.0);
    let alpha = if by_parts { Multiplier::factor(isa, alpha) } else { Multiplier::new(isa, alpha) };
    // SAFETY: the caller's term.
    alpha.for_loop(inlined!(|alpha: Multiplier<S, X::Sum>| unsafe {
        apply::<S, _, X, Y, OVERWRITES_Y>(isa, operands.pair, inlined!(|x, _| [x, alpha.mul(x)]))
    }))
}

#[inline(always)]
unsafe fn add<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y>) {
    let factor = inlined!(|index: usize| Multiplier::factor(isa, Field::from_c64(operands.factors[index])));
    let (alpha, beta) = (factor(0), factor(1));
    // SAFETY: the caller's term.
    unsafe { apply::<S, _, X, Y, UPDATES_Y>(isa, operands.pair, inlined!(|x, y| [x, alpha.mul_add(x, beta.mul(y))])) }
}

#[inline(always)]
unsafe fn accumulate<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y>) {
    let alpha = Multiplier::factor(isa, Field::from_c64(operands.factors[0]));
    // SAFETY: the caller's term.
    alpha.for_loop(inlined!(|alpha: Multiplier<S, X::Sum>| unsafe {
        apply::<S, _, X, Y, UPDATES_Y>(isa, operands.pair, inlined!(|x, y| [x, alpha.mul_add(x, y)]))
    }))
}

#[inline(always)]
unsafe fn rotate<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y>) {
    let ([left, right], h) = (operands.factors, inlined!(|h| Lanes::<S, X::Sum>::splat_part(isa, Real::from_f64(h))));
    let (h11, h21, h12, h22) = (h(left.re), h(left.im), h(right.re), h(right.im));
    let rule = inlined!(|x, y| [h11.mul_add_parts(x, h12.mul_parts(y)), h22.mul_add_parts(y, h21.mul_parts(x))]);
    // SAFETY: the caller's term.
    unsafe { apply::<S, _, X, Y, UPDATES_BOTH>(isa, operands.pair, rule) }
}

#[inline(always)]
unsafe fn rotate_complex<S: Isa, X: Scalar, Y: Scalar<Sum = X::Sum>>(isa: S, operands: Operands<X, Y>) {
    if const { X::TYPE.is_complex() } {
        let (cosine, sine) =
            (Multiplier::factor(isa, Field::from_c64(operands.factors[0])), X::Sum::from_c64(operands.factors[1]));
        let (forth, back) = (Multiplier::new(isa, sine), Multiplier::new(isa, -sine.conj()));
        let rule = inlined!(|x, y| [forth.mul_add(y, cosine.mul(x)), back.mul_add(x, cosine.mul(y))]);
        // SAFETY: the caller's term.
        unsafe { apply::<S, _, X, Y, UPDATES_BOTH>(isa, operands.pair, rule) }
    }
}

/// Sets (x, y) = rule(x, y), with the result of a sequential loop.
#[inline(always)]
unsafe fn apply<S: Isa, T: Field, X: Scalar<Sum = T>, Y: Scalar<Sum = T>, const ACCESS: Access>(
    isa: S,
    pair: Pair<X, Y>,
    rule: impl Fn(Lanes<S, T>, Lanes<S, T>) -> [Lanes<S, T>; 2],
) {
    // An output is never conjugated.
    let pair = Pair { x: Strided { conjugate: ACCESS != UPDATES_BOTH && pair.x.conjugate, ..pair.x }, ..pair };
    // SAFETY: the caller's term.
    unsafe {
        match pair.as_arrays() {
            Some(pair) => apply_contiguous::<S, T, X, Y, ACCESS>(isa, pair, rule),
            None => pair.for_each::<S>(inlined!(|_, x, y| {
                apply_few::<S, T, X, Y, ACCESS>(isa, x, pair.x.conjugate, y, 1, &rule)
            })),
        }
    }
}

/// Applies a rule to adjacent elements, as many as [`Lanes::load_few`] takes.
#[inline(always)]
unsafe fn apply_few<S: Isa, T: Field, X: Scalar<Sum = T>, Y: Scalar<Sum = T>, const ACCESS: Access>(
    isa: S,
    x: *mut X,
    conjugate: bool,
    y: *mut Y,
    len: usize,
    rule: &impl Fn(Lanes<S, T>, Lanes<S, T>) -> [Lanes<S, T>; 2],
) {
    // SAFETY: the caller's term.
    unsafe {
        let old = if const { ACCESS >= UPDATES_Y } { Lanes::load_few(isa, y, len) } else { Lanes::zero(isa) };
        let new = rule(Lanes::load_few(isa, x, len).conj_if(conjugate), old);
        store(new[1], y, len);
        if const { ACCESS == UPDATES_BOTH } {
            store(new[0], x, len);
        }
    }
}

/// Copied as bytes, a lone f32 would leave its register by a slower instruction.
#[inline(always)]
unsafe fn store<S: Isa, E: Scalar>(values: Lanes<S, E::Sum>, to: *mut E, len: usize) {
    // SAFETY: the caller's term.
    unsafe {
        if len == 1 && size_of::<E::Sum>() == 4 {
            to.write_unaligned(values.first())
        } else {
            values.store_few(to, len)
        }
    }
}

#[inline(always)]
unsafe fn apply_contiguous<S: Isa, T: Field, X: Scalar<Sum = T>, Y: Scalar<Sum = T>, const ACCESS: Access>(
    isa: S,
    pair: Pair<X, Y>,
    rule: impl Fn(Lanes<S, T>, Lanes<S, T>) -> [Lanes<S, T>; 2],
) {
    let (lanes, x, y, conjugate) = (Lanes::<S, T>::LEN, pair.x.start, pair.y.start, pair.x.conjugate);
    // SAFETY: the caller's term, and every register or piece lies within `len`.
    unsafe {
        let piece = inlined!(|i, len| apply_few::<S, T, X, Y, ACCESS>(isa, x.add(i), conjugate, y.add(i), len, &rule));
        // Two registers here and two further on, which are all loaded before the first is stored.
        let four = inlined!(|i: usize, gap: usize| {
            let (places, mut new) = ([i, i + lanes, i + gap, i + gap + lanes], [Lanes::zeros::<2>(isa); 4]);
            for step in 0..4 {
                let (x, y) = (x.add(places[step]), y.add(places[step]));
                let old = if const { ACCESS >= UPDATES_Y } { Lanes::load(isa, y) } else { Lanes::zero(isa) };
                new[step] = rule(Lanes::load(isa, x).conj_if(conjugate), old);
            }
            for step in 0..4 {
                new[step][1].store(y.add(places[step]));
                if const { ACCESS == UPDATES_BOTH } {
                    new[step][0].store(x.add(places[step]));
                }
            }
        });
        let mut i = 0;
        if pair.len >= 4 * lanes {
            std::hint::cold_path();
            i = (lanes - pair.misalignment::<S>()) % lanes;
            Lanes::<S, T>::in_pieces(0..i, piece);
            // Memory serves two streams faster than one, so the halves of a very long vector go side by side.
            if pair.len > LEVEL_3 / size_of::<Y>() {
                let rounds = (pair.len - i) / (4 * lanes);
                for round in 0..rounds {
                    four(i + round * 2 * lanes, rounds * 2 * lanes);
                }
                i += rounds * 4 * lanes;
            }
            let end = pair.len - (pair.len - i) % (4 * lanes);
            while i != end {
                four(i, 2 * lanes);
                i += 4 * lanes;
            }
        }
        Lanes::<S, T>::in_pieces(i..pair.len, piece);
    }
}
