//! The construction of plane rotations. Each function is unsafe on one term: its pointers may be read and written.

use crate::simd::inlined;
use anyblas_core::Real;
use num_complex::Complex;

/// `rotg` for real numbers: leaves r in `a`, and in `b` the z from which the rotation can be rebuilt.
#[inline(always)]
pub unsafe fn real<R: Real>(a: *mut R, b: *mut R, cosine: *mut R, sine: *mut R) {
    // SAFETY: the caller's term.
    let (f, g, zero, one) = unsafe { (*a, *b, R::zero(), R::one()) };
    if g == zero {
        // SAFETY: the caller's term.
        return unsafe { (*b, *cosine, *sine) = (zero, one, zero) };
    }
    let results = if f == zero {
        (g, one, zero, one)
    } else {
        let (length, f_leads) = (|f: R, g: R| (f * f + g * g).sqrt(), f.abs() > g.abs());
        let mut r = length(f, g);
        if !is_moderate(r) {
            std::hint::cold_path();
            let scale = safe_scale(f, g);
            r = scale * length(f / scale, g / scale);
        }
        let r = r.copysign(if f_leads { f } else { g });
        let (c, s) = (f / r, g / r);
        let z = if f_leads {
            s
        } else if c == zero {
            one
        } else {
            r / f
        };
        (r, z, c, s)
    };
    // SAFETY: the caller's term.
    unsafe { (*a, *b, *cosine, *sine) = results };
}

/// `rotg` for complex numbers: leaves r, which has the phase of a, in `a`.
pub unsafe fn complex<R: Real>(a: *mut Complex<R>, g: Complex<R>, cosine: *mut R, sine: *mut Complex<R>) {
    // SAFETY: the caller's term.
    let (f, zero) = (unsafe { *a }, Complex::from(R::zero()));
    let results = if g == zero {
        (f, R::one(), zero)
    } else {
        let (f_scale, g_scale) = (safe_scale(f.re, f.im), safe_scale(g.re, g.im));
        // f is `ratio` times too large beside g, and r comes out on g's scale.
        let rotation = |f: Complex<R>, ratio: R, g: Complex<R>| {
            let (f_length, length) = (f.norm_sqr().sqrt(), (f.norm_sqr() * ratio * ratio + g.norm_sqr()).sqrt());
            let phase = if f == zero { Complex::from(R::one()) } else { f.unscale(f_length) };
            (phase.scale(length), f_length * ratio / length, phase * g.conj().unscale(length))
        };
        if is_moderate(f_scale) && is_moderate(g_scale) {
            rotation(f, R::one(), g)
        } else {
            // f has a scale of its own, so that its phase survives beside a far larger g.
            let scale = f_scale.max(g_scale);
            let (r, cosine, sine) = rotation(f.unscale(f_scale), f_scale / scale, g.unscale(scale));
            (r.scale(scale), cosine, sine)
        }
    };
    // SAFETY: the caller's term.
    unsafe { (*a, *cosine, *sine) = results };
}

/// A divisor that brings the larger of two numbers near enough to 1 to be squared.
fn safe_scale<R: Real>(a: R, b: R) -> R {
    a.abs().max(b.abs()).max(R::min_positive_value()).min(R::min_positive_value().recip())
}

/// Whether numbers up to this size need no scale: the square of the largest is far from both ends of the range of f32.
fn is_moderate<R: Real>(size: R) -> bool {
    R::from_f64(1e-15) < size && size < R::from_f64(1e15)
}

/// `rotmg`: updates d1, d2 and x1, and writes the flag and those of the four parameters that the flag does not imply.
#[inline(always)]
pub unsafe fn modified<R: Real>(state: [*mut R; 3], y1: R, parameters: *mut R) {
    // SAFETY: the caller's term.
    let [d1, d2, x1] = unsafe { [*state[0], *state[1], *state[2]] };
    let (zero, one) = (R::zero(), R::one());
    let (p1, p2) = (d1 * x1, d2 * y1);
    if p2 == zero && d1.partial_cmp(&zero) != Some(std::cmp::Ordering::Less) {
        // SAFETY: the caller's term.
        return unsafe { *parameters = -(one + one) };
    }
    // Each case ends by itself, and with volatile stores. Otherwise the compiler pairs the divisions, and the shuffles
    // lengthen the chain from one to the next.
    // SAFETY: the caller's term, which covers five parameters.
    let finish = inlined!(|flag: R, h: [R; 4], [d1, d2, x1]: [R; 3]| unsafe {
        state[0].write_volatile(d1);
        state[1].write_volatile(d2);
        state[2].write_volatile(x1);
        let is_rescaled = rescaling(d1).is_some() || rescaling(d2).is_some();
        parameters.write(if is_rescaled { -one } else { flag });
        for index in 0..4 {
            if is_rescaled || flag < zero || (index % 3 == 0) == (flag > zero) {
                parameters.add(index + 1).write_volatile(h[index]);
            }
        }
        if is_rescaled {
            rescale(state[0], state[1], state[2], parameters.add(1));
        }
    });
    let x_leads = (p1 * x1).abs() > (p2 * y1).abs();
    let refuse = inlined!(|| finish(-one, [zero; 4], [zero; 3]));
    if d1 < zero || !x_leads && p2 * y1 < zero {
        refuse()
    } else if x_leads {
        let (h21, h12) = (-y1 / x1, p2 / p1);
        let u = one - h12 * h21;
        if u > zero { finish(zero, [one, h21, h12, one], [d1 / u, d2 / u, x1 * u]) } else { refuse() }
    } else {
        let (h11, h22) = (p1 / p2, x1 / y1);
        let u = one + h11 * h22;
        finish(one, [h11, -one, one, h22], [d2 / u, d1 / u, y1 * u])
    }
}

/// Brings both weights into range. H is whole, and by columns.
#[cold]
unsafe fn rescale<R: Real>(d1: *mut R, d2: *mut R, x1: *mut R, h: *mut R) {
    // SAFETY: the caller's term, which covers four elements of H.
    unsafe {
        for (row, weight) in [d1, d2].into_iter().enumerate() {
            while let Some(factor) = rescaling(*weight) {
                *weight /= factor * factor;
                *h.add(row) *= factor;
                *h.add(row + 2) *= factor;
                *x1 *= if row == 0 { factor } else { R::one() };
            }
        }
    }
}

/// The factor for a row of H that moves its weight towards 1, if that weight has left the range 2^±24.
fn rescaling<R: Real>(weight: R) -> Option<R> {
    let step = R::from_f64(4096.0);
    match weight.abs() {
        size if (step * step).recip() < size && size < step * step => None,
        size if size == R::zero() || size.is_infinite() => None,
        size if size >= step * step => Some(step),
        size if size <= (step * step).recip() => Some(step.recip()),
        _ => None,
    }
}
