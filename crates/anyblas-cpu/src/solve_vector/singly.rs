//! Substitution an element at a time, for a narrow band or a matrix in which neither rows nor columns are contiguous.

use super::arithmetic::{less_product, unknown};
use super::substitute::Block;
use crate::host::pointer;
use crate::loops::Kernel;
use crate::simd::{Isa, inlined, opaque};
use crate::strided::Strided;
use anyblas_core::{Field, Scalar};

/// The latest unknowns, which stay in registers.
const NEAR: usize = 4;

pub struct Singly;

impl Kernel<Block> for Singly {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, block: &Block) {
        // SAFETY: the same terms.
        unsafe { solve::<S, _, E>(isa, block) }
    }
}

#[inline(always)]
unsafe fn solve<S: Isa, T: Field, E: Scalar<Sum = T>>(isa: S, block: &Block) {
    let Block { row_stride, row_growth, column_stride, column_growth, reach, len, unit, .. } = *block;
    let (mut x, mut diagonal, mut latest) = (block.x.typed::<T>(), pointer::<E>(block.origin), [T::zero(); NEAR]);
    // From a diagonal element to the one on its left, and to the next.
    let (mut left, mut next) = (column_growth - column_stride, row_stride + column_stride);
    // SAFETY: the caller's promise.
    unsafe {
        let read = inlined!(|place: *mut E| Strided::array(place).get(isa, 0));
        for step in (0..len).map(opaque) {
            let (count, mut rest) = (reach.min(step), x.read(0));
            let (mut place, mut stride, mut near) = (diagonal, left, [T::zero(); NEAR]);
            let mut leftwards = inlined!(|| {
                (place, stride) = (place.wrapping_offset(stride).map_addr(opaque), stride + column_growth);
                read(place)
            });
            if count >= NEAR {
                for index in 0..NEAR {
                    near[index] = leftwards();
                }
                for back in (NEAR + 1..count + 1).map(opaque) {
                    rest = less_product::<S, T>(rest, leftwards(), x.read(back.wrapping_neg()));
                }
                for index in (1..NEAR).rev() {
                    rest = less_product::<S, T>(rest, near[index], latest[index]);
                }
            } else {
                for index in 0..NEAR - 1 {
                    if index < count {
                        near[index] = leftwards();
                    }
                }
                for index in (1..NEAR - 1).rev() {
                    if index < count {
                        rest = less_product::<S, T>(rest, near[index], latest[index]);
                    }
                }
                if count == 0 {
                    latest[0] = T::zero();
                }
            }
            let solved = unknown::<S, T>(rest, [near[0], latest[0]], if unit { None } else { Some(read(diagonal)) });
            x.write(0, solved);
            latest = [solved, latest[0], latest[1], latest[2]];
            (diagonal, x.start) = (diagonal.wrapping_offset(next), x.at(1));
            (left, next) = (left - column_growth, next + row_growth + column_growth);
        }
    }
}
