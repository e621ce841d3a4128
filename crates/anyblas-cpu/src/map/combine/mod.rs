//! Sums, element-wise products and transposes of matrices. An input whose rows are dense, where the output's columns
//! are, is transposed in registers. Each function is unsafe on the terms of the job.

mod kernels;

use crate::host::{address_in_batch, number, pointer};
use crate::loops::Kernels;
use crate::panel::{LEVEL_1, LEVEL_3};
use crate::simd::MAX_LANES;
use crate::split::{self, chunks};
use crate::{Cpu, team};
use anyblas_core::primitives::{Combine, Strategy};
use anyblas_core::{Batch, Factor, Layout, Matrix, ScalarType, c64};
use kernels::{COLUMNS, CROSSED, GENERAL, IN_PLACE};
use std::ops::Range;

/// The bytes of each row that a transposition reads on one way down the columns. Each of their elements starts a stream
/// of stores, so there are fewer if the columns lie a multiple of `CROWDED` bytes apart, and meet in few sets of a cache.
const STRIP: usize = 512;
const CROWDED_STRIP: usize = 128;
const CROWDED: usize = 512;

#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &Combine) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe {
        let (sum, size) = (Sum::of(job), job.to.scalar.size());
        if job.count != 1 || !is_even(job) || sum.alpha == c64::ZERO || sum.rows * sum.columns > LEVEL_1 / 2 / size {
            // Only this copy is in memory.
            std::hint::cold_path();
            return run_large(cpu, &{ *job });
        }
        let (kernels, sum) = sum.lengthened().with_kernels();
        kernels.run(cpu, job.to.scalar, &sum);
        split::strategy(1)
    }
}

/// Whether the members of each batch are evenly spaced.
#[inline(always)]
fn is_even(job: &Combine) -> bool {
    let is_even = |matrix: Matrix| matches!(matrix.batch, Batch::Stride(_));
    is_even(job.a) && job.times.is_none_or(is_even) && is_even(job.b) && is_even(job.to)
}

/// The same job, with α and β on the host and an α that is not 0. The output stands in for a `b` that is not read.
unsafe fn without_zero_terms(job: &Combine) -> Combine {
    /// An element of any type.
    static ZERO: c64 = c64::ZERO;

    // SAFETY: the caller's terms.
    let (alpha, beta, a, times) = match unsafe { (number(job.alpha), number(job.beta)) } {
        (c64::ZERO, c64::ZERO) => {
            let layout = Layout::strided(job.to.layout.rows, job.to.layout.columns, 0, 0);
            let zeros = Matrix::new((&raw const ZERO).expose_provenance() as u64, job.to.scalar, layout);
            (c64::ONE, c64::ZERO, zeros, None)
        }
        (c64::ZERO, beta) => (beta, c64::ZERO, job.b, None),
        (alpha, beta) => (alpha, beta, job.a, job.times),
    };
    let b = if beta == c64::ZERO { job.to } else { job.b };
    Combine { alpha: Factor::Host(alpha), a, times, beta: Factor::Host(beta), b, ..*job }
}

unsafe fn run_large(cpu: Cpu, job: &Combine) -> Strategy {
    // SAFETY: the caller's terms.
    let job = &unsafe { without_zero_terms(job) };
    // SAFETY: the caller's terms.
    let (sum, scalar) = (unsafe { Sum::of(job) }.lengthened(), job.to.scalar);
    if sum.alpha == c64::ONE && !sum.multiplies && !sum.adds && job.a == job.to {
        return "none";
    }
    // SAFETY: the caller's terms.
    let member = |index| unsafe { sum.member(job, index) };
    let joins = job.count > 1 && sum.columns == 1 && is_even(job);
    let joined = joins.then(|| member(0).joined(&member(1), job.count, scalar));
    let (Sum { rows, columns, .. }, count) = joined.map_or((sum, job.count), |joined| (joined, 1));
    let bytes = rows * columns * scalar.size() * (2 + usize::from(sum.adds));
    split::batch(cpu, bytes, count, &|members, shares, share| {
        for index in members {
            let sum = Sum { is_cold: bytes > LEVEL_3, ..joined.unwrap_or_else(|| member(index)) };
            // SAFETY: the caller's terms, and the parts have no element of the output in common.
            unsafe { sum.compute(cpu, scalar, shares, share) }
        }
    })
}

/// A block of a general matrix.
#[derive(Clone, Copy)]
struct Grid {
    start: *mut u8,
    row_stride: isize,
    column_stride: isize,
    conjugate: bool,
}

// SAFETY: using a raw pointer is unsafe in itself, and it is there that parts promise to keep out of each other's way.
unsafe impl Sync for Grid {}

impl Grid {
    /// What stands for a term that is absent: the same element everywhere, which no layout objects to.
    const ABSENT: Self = Self { start: std::ptr::null_mut(), row_stride: 0, column_stride: 0, conjugate: false };

    #[inline(always)]
    fn of(&Matrix { address, layout: Layout { row_stride, column_stride, conjugate, .. }, .. }: &Matrix) -> Self {
        Self { start: pointer(address), row_stride, column_stride, conjugate }
    }

    #[inline(always)]
    fn offset(self, row: usize, column: usize) -> isize {
        row as isize * self.row_stride + column as isize * self.column_stride
    }

    #[inline(always)]
    fn at<E>(self, row: usize, column: usize) -> *mut E {
        self.start.cast::<E>().wrapping_offset(self.offset(row, column))
    }

    #[inline(always)]
    fn transpose(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }

    /// Whether its rows are dense, and its columns are neither dense nor one element repeated.
    #[inline(always)]
    fn lies_by_rows(self) -> bool {
        self.column_stride == 1 && self.row_stride & !1 != 0
    }
}

/// `to` = α·`a`∘`times` + β·`b`, where `times` counts only if it `multiplies`, and `b` only if it `adds`.
#[derive(Clone, Copy)]
struct Sum {
    rows: usize,
    columns: usize,
    alpha: c64,
    a: Grid,
    times: Grid,
    beta: c64,
    b: Grid,
    to: Grid,
    multiplies: bool,
    adds: bool,
    /// Whether a transposition prefetches.
    is_cold: bool,
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "the terms of the job, for blocks of it")]
impl Sum {
    /// The starts are the operands' own addresses, until [`Self::member`] has found those of a matrix.
    #[inline(always)]
    unsafe fn of(job: &Combine) -> Self {
        let (Layout { rows, columns, .. }, alpha, beta) =
            unsafe { (job.to.layout, number(job.alpha), number(job.beta)) };
        let (a, to, multiplies, adds) = (Grid::of(&job.a), Grid::of(&job.to), job.times.is_some(), beta != c64::ZERO);
        let times = job.times.as_ref().map_or(Grid::ABSENT, Grid::of);
        let b = if adds { Grid::of(&job.b) } else { Grid::ABSENT };
        Self { rows, columns, alpha, a, times, beta, b, to, multiplies, adds, is_cold: false }
    }

    /// The same sum for one matrix of each operand's batch.
    #[inline(always)]
    unsafe fn member(&self, job: &Combine, index: usize) -> Self {
        let find = |grid, matrix: &Matrix| Grid { start: pointer(unsafe { address_in_batch(matrix, index) }), ..grid };
        let times = job.times.as_ref().map_or(self.times, |times| find(self.times, times));
        let b = if self.adds { find(self.b, &job.b) } else { self.b };
        Self { a: find(self.a, &job.a), times, b, to: find(self.to, &job.to), ..*self }
    }

    #[inline(always)]
    fn with_grids(&self, rows: usize, columns: usize, each: impl Fn(Grid) -> Grid) -> Self {
        Self { rows, columns, a: each(self.a), times: each(self.times), b: each(self.b), to: each(self.to), ..*self }
    }

    /// The same sum with the output dense down its columns, which are joined if each carries on from the one before.
    #[inline(always)]
    fn lengthened(&self) -> Self {
        let (mut sum, Self { rows, columns, to, .. }) = (*self, *self);
        if to.row_stride != 1 || rows == 1 {
            std::hint::cold_path();
            if columns > 1 && (rows == 1 || to.column_stride.abs() < to.row_stride.abs()) {
                sum = self.with_grids(columns, rows, Grid::transpose);
            }
        }
        let carries_on = |grid: Grid| grid.column_stride == sum.rows as isize * grid.row_stride;
        if carries_on(sum.a) && carries_on(sum.to) && carries_on(sum.b) && carries_on(sum.times) {
            return Self { rows: rows * columns, columns: 1, ..sum };
        }
        sum
    }

    /// A batch of single columns as one matrix. They are evenly spaced, and this is the first.
    fn joined(&self, second: &Self, columns: usize, scalar: ScalarType) -> Self {
        let join = |first: Grid, second: Grid| {
            let bytes = second.start.addr().wrapping_sub(first.start.addr()) as isize;
            Grid { column_stride: bytes / scalar.size() as isize, ..first }
        };
        let (a, times) = (join(self.a, second.a), join(self.times, second.times));
        Self { columns, a, times, b: join(self.b, second.b), to: join(self.to, second.to), ..*self }.lengthened()
    }

    /// The same sum, of blocks of these.
    #[inline(always)]
    fn block(&self, rows: Range<usize>, columns: Range<usize>, scalar: ScalarType) -> Self {
        self.with_grids(rows.end - rows.start, columns.end - columns.start, |grid| Grid {
            start: grid.start.wrapping_offset(grid.offset(rows.start, columns.start) * scalar.size() as isize),
            ..grid
        })
    }

    #[inline(always)]
    fn is_transposed_in_place(&self) -> bool {
        self.a.start == self.to.start && self.a.row_stride != self.to.row_stride && self.rows > 1 && self.columns > 1
    }

    /// The kernels for these layouts, and the same sum with its terms in the order that they take.
    #[inline(always)]
    fn with_kernels(self) -> (&'static Kernels<Self>, Self) {
        let Self { alpha, a, beta, b, to, adds, .. } = self;
        match (a.row_stride == 1, !adds || b.row_stride == 1) {
            _ if self.is_transposed_in_place() => (&IN_PLACE, self),
            _ if self.multiplies || to.row_stride != 1 => (&GENERAL, self),
            (true, true) => (&COLUMNS[usize::from(adds)], self),
            (true, false) if b.lies_by_rows() => (&CROSSED[1], Self { alpha: beta, a: b, beta: alpha, b: a, ..self }),
            (false, is_dense) if a.lies_by_rows() && (is_dense || b.lies_by_rows()) => {
                (&CROSSED[usize::from(adds)], self)
            }
            _ => (&GENERAL, self),
        }
    }

    /// Computes one of so many shares.
    unsafe fn compute(&self, cpu: Cpu, scalar: ScalarType, shares: usize, share: usize) {
        let ((kernels, sum), Self { rows, columns, .. }) = (self.with_kernels(), *self);
        let run = |rows, columns| unsafe { kernels.run(cpu, scalar, &sum.block(rows, columns, scalar)) };
        let is_crowded = (self.to.column_stride.unsigned_abs() * scalar.size()).is_multiple_of(CROWDED);
        let width = if is_crowded { CROWDED_STRIP } else { STRIP } / scalar.size();
        if self.is_transposed_in_place() {
            // The shares take turns at the strips, which grow shorter.
            let starts = chunks(share * width..columns, shares * width).map(|turn| turn.start);
            return starts.for_each(|start| run(start..rows, start..columns.min(start + width)));
        }
        let (rows, columns) = if columns >= 8 * MAX_LANES * shares || columns >= rows {
            (0..rows, team::share(columns, if columns >= 8 * MAX_LANES { MAX_LANES } else { 1 }, shares, share))
        } else {
            (team::share(rows, split::GRAIN, shares, share), 0..columns)
        };
        let crosses = [self.a, self.times, self.b].into_iter().any(Grid::lies_by_rows);
        let most = if crosses { width * (LEVEL_1 / 2 / STRIP / rows.len().max(1)).max(1) } else { usize::MAX };
        chunks(columns, most).for_each(|columns| run(rows.clone(), columns));
    }
}
