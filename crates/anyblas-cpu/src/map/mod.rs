//! Work on each element by itself: copies, scalings, sums, rotations, transposes and patches.

mod combine;
mod convert;
mod elementwise;
mod givens;
mod stream;
mod window;

use crate::blocks::Blocks;
use crate::host::{number, pointer};
use crate::loops::{Loops, NO_FACTORS};
use crate::strided::joint_footprint;
use crate::{Cpu, split};
use anyblas_core::primitives::{Map, Strategy};
use anyblas_core::{Factor, ScalarType, Vector, c32, c64};

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives). Where the caller knows what kind
/// of job it is, this folds to one call of a loop.
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &Map) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe {
        match *job {
            Map::Copy { x, y } => copy(cpu, x, y),
            Map::Swap { x, y } => spread(cpu, &elementwise::SWAP, x, y, NO_FACTORS),
            Map::Scale { alpha, by_parts, x } => match number(alpha) {
                c64::ONE => "none",
                alpha => {
                    let x = if by_parts { as_parts(x) } else { x };
                    multiply(cpu, alpha, by_parts, x, x)
                }
            },
            Map::Add { alpha, x, beta, y } => add(cpu, number(alpha), x, number(beta), y),
            Map::Rotate { cosine, sine, x, y } => match (number(cosine).re, number(sine)) {
                (cosine, c64 { re: sine, im: 0.0 }) => {
                    spread(cpu, &elementwise::ROTATE, x, y, [c64::new(cosine, -sine), c64::new(sine, cosine)])
                }
                (cosine, sine) => spread(cpu, &elementwise::ROTATE_COMPLEX, x, y, [cosine.into(), sine]),
            },
            Map::RotateModified { parameters, x, y } => match modified_rotation(parameters) {
                None => "none",
                Some([h11, h21, h12, h22]) => {
                    spread(cpu, &elementwise::ROTATE, x, y, [c64::new(h11, h21), c64::new(h12, h22)])
                }
            },
            Map::Givens { scalar, a, b, cosine, sine } => {
                match scalar {
                    ScalarType::F32 => givens::real::<f32>(pointer(a), pointer(b), pointer(cosine), pointer(sine)),
                    ScalarType::F64 => givens::real::<f64>(pointer(a), pointer(b), pointer(cosine), pointer(sine)),
                    ScalarType::C32 => givens::complex(pointer::<c32>(a), *pointer(b), pointer(cosine), pointer(sine)),
                    _ => givens::complex(pointer::<c64>(a), *pointer(b), pointer(cosine), pointer(sine)),
                }
                "scalar"
            }
            Map::ModifiedGivens { scalar, d1, d2, x1, y1, parameters } => {
                match scalar {
                    ScalarType::F32 => givens::modified::<f32>(
                        [pointer(d1), pointer(d2), pointer(x1)],
                        *pointer(y1),
                        pointer(parameters),
                    ),
                    _ => givens::modified::<f64>(
                        [pointer(d1), pointer(d2), pointer(x1)],
                        *pointer(y1),
                        pointer(parameters),
                    ),
                }
                "scalar"
            }
            Map::Convert { ref from, ref to, count } => convert::run(cpu, from, to, count),
            Map::Combine(ref job) => combine::run(cpu, job),
            Map::Unfold { ref window, ref images, ref patches, count } => {
                window::unfold(cpu, window, images, patches, count)
            }
            Map::Fold { ref window, ref patches, ref images, count } => {
                window::fold(cpu, window, patches, images, count)
            }
        }
    }
}

/// y = x, which keeps every bit within one type. Like [`add`], it also goes between a half type and f32.
#[inline(always)]
pub unsafe fn copy(cpu: Cpu, x: Vector, y: Vector) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe {
        if x.scalar != y.scalar || x.conjugate {
            multiply(cpu, c64::ONE, true, x, y)
        } else if x.stride == 1 && y.stride == 1 && x.len <= split::SHORT {
            copy_bytes(pointer(x.address), pointer(y.address), x.len * x.scalar.size());
            split::strategy(1)
        } else if x.len > stream::LEAST / x.scalar.size() && x.stride == 1 && y.stride == 1 {
            stream::copy(cpu, x.address, y.address, x.len * x.scalar.size())
        } else {
            spread(cpu, &elementwise::COPY, x, y, NO_FACTORS)
        }
    }
}

/// A few bytes take less time to move than the C library takes to reach. They go as two pieces, which may overlap.
#[inline(always)]
unsafe fn copy_bytes(from: *const u8, to: *mut u8, len: usize) {
    #[inline(always)]
    unsafe fn ends<const PIECE: usize>(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller's terms, and no piece is longer than the whole.
        unsafe {
            let [first, last]: [[u8; PIECE]; 2] = [*from.cast(), *from.add(len - PIECE).cast()];
            (*to.cast(), *to.add(len - PIECE).cast()) = (first, last);
        }
    }

    // SAFETY: the caller's terms.
    unsafe {
        match len {
            8..16 => ends::<8>(from, to, len),
            16..=32 => ends::<16>(from, to, len),
            _ => to.copy_from(from, len),
        }
    }
}

/// Copies a short x, unconjugated, to a buffer that has room for whole registers. A load of one then need not wait for
/// several stores to reach the cache.
#[inline(always)]
pub unsafe fn gather(cpu: Cpu, x: Vector, buffer: *mut u8) {
    let y = Vector { address: buffer.expose_provenance() as u64, stride: 1, ..x };
    // SAFETY: the caller's terms.
    unsafe { elementwise::GATHER.run(cpu, &x, &y, NO_FACTORS, ()) }
}

/// y = αx + βy. With α = 0, x is not read, and with β = 0, y is not.
#[inline(always)]
pub unsafe fn add(cpu: Cpu, alpha: c64, x: Vector, beta: c64, y: Vector) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe {
        match (alpha, beta) {
            (c64::ZERO, c64::ONE) => "none",
            (c64::ZERO, c64::ZERO) => spread(cpu, &elementwise::CLEAR, y, y, NO_FACTORS),
            (c64::ZERO, _) => multiply(cpu, beta, beta.im == 0.0, y, y),
            (_, c64::ZERO) => multiply(cpu, alpha, alpha.im == 0.0, x, y),
            (_, c64::ONE) if x.scalar == y.scalar => spread(cpu, &elementwise::ACCUMULATE, x, y, [alpha, c64::ZERO]),
            _ => spread(cpu, &elementwise::ADD, x, y, [alpha, beta]),
        }
    }
}

#[inline(always)]
unsafe fn multiply(cpu: Cpu, alpha: c64, by_parts: bool, x: Vector, y: Vector) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe { spread(cpu, &elementwise::MULTIPLY, x, y, [alpha, f64::from(by_parts).into()]) }
}

/// Adjacent complex numbers as twice as many real ones, whose loop has no signs to flip. Any other vector stays as it is.
#[inline(always)]
fn as_parts(x: Vector) -> Vector {
    if x.scalar.is_complex() && x.stride == 1 { Vector { scalar: x.scalar.part(), len: 2 * x.len, ..x } } else { x }
}

/// The matrix that `rotm`'s parameters stand for, by columns, unless it is the identity.
#[inline(always)]
unsafe fn modified_rotation(parameters: [Factor; 5]) -> Option<[f64; 4]> {
    // SAFETY: the caller's terms.
    let read = |index: usize| unsafe { number(parameters[index]) }.re;
    match read(0) {
        -2.0 => None,
        0.0 => Some([1.0, read(2), read(3), 1.0]),
        ..0.0 => Some([read(1), read(2), read(3), read(4)]),
        _ => Some([read(1), -1.0, 1.0, read(4)]),
    }
}

#[inline(always)]
unsafe fn spread(cpu: Cpu, loops: &Loops, x: Vector, y: Vector, factors: [c64; 2]) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe {
        if x.len > split::SHORT {
            return spread_long(cpu, loops, &{ x }, &{ y }, &{ factors });
        }
        loops.run(cpu, &x, &y, factors, ());
    }
    split::strategy(1)
}

/// Gives each thread that pays a block of the vectors. A stride of 0 makes the order matter, so one thread does it all.
unsafe fn spread_long(cpu: Cpu, loops: &Loops, x: &Vector, y: &Vector, factors: &[c64; 2]) -> Strategy {
    let cpu = if x.stride == 0 || y.stride == 0 { split::alone(cpu) } else { cpu };
    let blocks = Blocks::new(cpu, x.len, joint_footprint(x, y));
    // SAFETY: the caller's terms, and the blocks have no element in common.
    let run = |x: &Vector, y: &Vector| unsafe { loops.run(cpu, x, y, *factors, ()) };
    if blocks.count == 1 {
        run(x, y);
    } else {
        blocks.run(|_, block| run(&x.block(block.clone()), &y.block(block)));
    }
    split::strategy(blocks.count)
}
