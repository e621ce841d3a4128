//! Work on each element by itself: copies, scalings, sums and rotations.

mod elementwise;
mod givens;

use crate::host::{pointer, value};
use crate::strided::{Pair, Strided};
use crate::{Cpu, split, team};
use anyblas_core::primitives::{Map, Strategy};
use anyblas_core::{Factor, Field, Layout, Matrix, Scalar, ScalarType, bf16, c32, c64, f16, with_scalar};
use num_traits::{One, Zero};

/// Runs a job, on the terms of [`Primitives`](anyblas_core::primitives::Primitives).
pub unsafe fn run(cpu: Cpu, job: &Map) -> Strategy {
    use ScalarType::{BF16, C32, F16, F32, F64};
    // SAFETY: the caller's terms.
    unsafe {
        match *job {
            Map::Copy { ref x, .. }
            | Map::Swap { ref x, .. }
            | Map::Scale { ref x, .. }
            | Map::Add { ref x, .. }
            | Map::Rotate { ref x, .. }
            | Map::RotateModified { ref x, .. } => with_scalar!(x.scalar, E => map_vectors::<E>(cpu, job)),
            Map::Givens { scalar, a, b, cosine, sine } => {
                match scalar {
                    F32 => givens::real::<f32>(pointer(a), pointer(b), pointer(cosine), pointer(sine)),
                    F64 => givens::real::<f64>(pointer(a), pointer(b), pointer(cosine), pointer(sine)),
                    C32 => givens::complex(pointer::<c32>(a), *pointer(b), pointer(cosine), pointer(sine)),
                    _ => givens::complex(pointer::<c64>(a), *pointer(b), pointer(cosine), pointer(sine)),
                }
                "scalar"
            }
            Map::ModifiedGivens { scalar, d1, d2, x1, y1, parameters } => {
                match scalar {
                    F32 => givens::modified::<f32>([d1, d2, x1].map(pointer), *pointer(y1), pointer(parameters)),
                    _ => givens::modified::<f64>([d1, d2, x1].map(pointer), *pointer(y1), pointer(parameters)),
                }
                "scalar"
            }
            Map::Convert { ref from, ref to } => match (from.scalar, to.scalar) {
                (F16, F32) => convert::<f16, f32>(cpu, from, to),
                (BF16, F32) => convert::<bf16, f32>(cpu, from, to),
                (F32, F16) => convert::<f32, f16>(cpu, from, to),
                (F32, BF16) => convert::<f32, bf16>(cpu, from, to),
                (scalar, _) => with_scalar!(scalar, E => convert::<E, E>(cpu, from, to)),
            },
        }
    }
}

/// Runs one of the jobs that work on vectors.
#[inline(never)]
unsafe fn map_vectors<E: Scalar>(cpu: Cpu, job: &Map) -> Strategy {
    // SAFETY: the caller's terms, and the parts have no element in common.
    unsafe {
        match job {
            Map::Copy { x, y } => spread(cpu, Pair::<E>::of(x, y), move |pair| pair.copy(cpu)),
            Map::Swap { x, y } => spread(cpu, Pair::<E>::of(x, y), move |pair| pair.swap(cpu)),
            Map::Scale { alpha, by_parts, x } => match (value::<E::Sum>(alpha), *by_parts) {
                (alpha, _) if alpha.is_one() => "none",
                (alpha, by_parts) => spread(cpu, Pair::<E>::of(x, x), move |pair| pair.scale(cpu, alpha, by_parts)),
            },
            Map::Add { alpha, x, beta, y } => {
                let (alpha, beta) = (value(alpha), value(beta));
                spread(cpu, Pair::<E>::of(x, y), move |pair| pair.add(cpu, alpha, beta))
            }
            Map::Rotate { cosine, sine, x, y } => {
                let (cosine, sine) = (value::<E::Sum>(cosine).re(), value::<E::Sum>(sine).re());
                spread(cpu, Pair::<E>::of(x, y), move |pair| pair.rotate(cpu, [cosine, -sine, sine, cosine]))
            }
            Map::RotateModified { parameters, x, y } => match modified_rotation::<E::Sum>(parameters) {
                None => "none",
                Some(matrix) => spread(cpu, Pair::<E>::of(x, y), move |pair| pair.rotate(cpu, matrix)),
            },
            Map::Givens { .. } | Map::ModifiedGivens { .. } | Map::Convert { .. } => unreachable!(),
        }
    }
}

/// The matrix that `rotm`'s parameters stand for, by columns, unless it is the identity.
#[inline(always)]
unsafe fn modified_rotation<T: Field>(parameters: &[Factor; 5]) -> Option<[T::Real; 4]> {
    // SAFETY: the caller's terms.
    let read = |index: usize| unsafe { value::<T>(&parameters[index]) }.re();
    let (zero, one) = (T::Real::zero(), T::Real::one());
    match read(0) {
        flag if flag == -(one + one) => None,
        flag if flag < zero => Some([read(1), read(2), read(3), read(4)]),
        flag if flag == zero => Some([one, read(2), read(3), one]),
        _ => Some([read(1), -one, one, read(4)]),
    }
}

/// Gives each thread that pays a block of the pair. A stride of 0 makes the order matter, so one thread keeps it all.
#[inline(always)]
fn spread<E: Scalar>(cpu: Cpu, pair: Pair<E>, kernel: impl Fn(Pair<E>) + Copy + Sync) -> Strategy {
    #[inline(never)]
    fn threaded<E: Scalar>(parts: usize, pair: Pair<E>, kernel: &(dyn Fn(Pair<E>) + Sync)) {
        team::run(parts, parts, |part| kernel(pair.block(team::share(pair.len, split::GRAIN, parts, part))));
    }

    let parts = split::parts(cpu, pair.len * (pair.x.footprint() + pair.y.footprint()));
    if parts == 1 || pair.x.stride == 0 || pair.y.stride == 0 {
        kernel(pair);
        return split::strategy(1);
    }
    threaded(parts, pair, &{ kernel });
    split::strategy(parts)
}

/// Copies the stored part of each column, or of each row if the rows of `to` are what is contiguous.
#[inline(never)]
unsafe fn convert<X: Scalar, Y: Scalar<Sum = X::Sum>>(cpu: Cpu, from: &Matrix, to: &Matrix) -> Strategy {
    let by_rows = to.layout.row_stride != 1 && to.layout.column_stride == 1;
    let (from, to) = if by_rows { (from.transpose(), to.transpose()) } else { (*from, *to) };
    let Layout { rows, columns, .. } = to.layout;
    let parts = split::parts(cpu, rows * columns * size_of::<(X, Y)>());
    let has_even_columns = from.layout.row_growth == 0 && to.layout.row_growth == 0;
    let copy = |rows: std::ops::Range<usize>, column: usize| {
        for run in split::chunks(rows, if has_even_columns { usize::MAX } else { 1 }) {
            let (x, y) = (pointer::<X>(from.at(run.start, column)), pointer::<Y>(to.at(run.start, column)));
            let x = Strided { start: x, stride: from.layout.row_stride, conjugate: from.layout.conjugate };
            let y = Strided { start: y, stride: to.layout.row_stride, conjugate: false };
            // SAFETY: the caller's terms, and both matrices store the run.
            unsafe { Pair { len: run.len(), x, y }.copy(cpu) };
        }
    };
    team::run(parts, parts, |part| {
        for column in team::share(columns, 1, parts, part) {
            let stored = to.layout.stored_rows(column);
            if from.layout.unit {
                copy(stored.start..column, column);
                // SAFETY: a matrix with a unit diagonal is square, so `to` stores this element.
                unsafe { *pointer(to.at(column, column)) = Y::narrow(One::one()) };
                copy(column + 1..stored.end, column);
            } else {
                copy(stored, column);
            }
        }
    });
    split::strategy(parts)
}
