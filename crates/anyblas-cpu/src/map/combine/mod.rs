//! Sums, element-wise products and transposes of matrices. An input whose rows are dense, where the output's columns
//! are, is transposed in registers. Each function is unsafe on the terms of the job.

mod kernels;

use crate::host::{address_in_batch, number, pointer};
use crate::loops::{Kernels, afresh};
use crate::panel::{LEVEL_1, LEVEL_3, WAYS};
use crate::simd::{LINE, MAX_LANES, opaque};
use crate::split::{self, chunks};
use crate::workspace::PAGE;
use crate::{Cpu, team};
use anyblas_core::primitives::{Combine, Strategy};
use anyblas_core::{Batch, Factor, Layout, Matrix, ScalarType, c64};
use kernels::{ADDED_COLUMNS, ADDED_CROSSED, COLUMNS, CROSSED, GENERAL, IN_PLACE};
use std::ops::Range;

/// The most bytes of each row that a transposition reads on one way down the columns.
const STRIP: usize = 512;

#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &Combine) -> Strategy {
    // SAFETY: the caller's terms.
    unsafe {
        let (Layout { rows, columns, .. }, scalar) = (job.to.layout, job.to.scalar);
        if job.count != 1
            || !is_even(job)
            || rows * columns > LEVEL_1 / 2 / scalar.size()
            || number(job.alpha) == c64::ZERO
        {
            // Only this copy is in memory.
            std::hint::cold_path();
            return run_large(cpu, &{ *job });
        }
        let sum = Sum::of(job);
        if sum.is_scaled()
            && let scaled = if sum.scaled.to.row_stride == 1 { sum.scaled } else { sum.scaled.transpose() }
            && scaled.rows > 1
            && scaled.to.row_stride == 1
            && let Some(kernels) = scaled.kernels()
        {
            kernels.run(cpu, scalar, &scaled.without_gaps());
        } else {
            run_small(cpu, scalar, &mut { sum });
        }
        split::strategy(1)
    }
}

/// A sum has more words than there are registers, so it is quickest to rearrange where it lies.
#[inline(never)]
unsafe fn run_small(cpu: Cpu, scalar: ScalarType, sum: &mut Sum) {
    sum.lengthen();
    // SAFETY: the caller's terms.
    unsafe { sum.run(cpu, scalar) }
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
    let (mut sum, scalar) = (unsafe { Sum::of(job) }, job.to.scalar);
    sum.lengthen();
    if sum.scaled.alpha == c64::ONE && sum.is_scaled() && job.a == job.to {
        return "none";
    }
    // SAFETY: the caller's terms.
    let member = |index| unsafe { sum.member(job, index) };
    let joins = job.count > 1 && sum.scaled.columns == 1 && is_even(job);
    let joined = joins.then(|| member(0).joined(member(1), job.count, scalar));
    let (Scaled { rows, columns, .. }, count) = joined.map_or((sum.scaled, job.count), |joined| (joined.scaled, 1));
    let bytes = rows * columns * scalar.size() * (2 + usize::from(sum.adds));
    split::batch(cpu, bytes, count, &|members, shares, share| {
        for index in members {
            let mut sum = joined.unwrap_or_else(|| member(index));
            sum.scaled.is_cold = bytes > LEVEL_3;
            // SAFETY: the caller's terms, and the parts have no element of the output in common.
            unsafe { sum.compute(cpu, scalar, shares, share) }
        }
    })
}

/// The columns that a transposition takes on one way down. Each is a stream of stores, so there are fewer if their stride
/// puts them in few sets of the level-1 cache. They always span a line of the input.
fn strip_width(stride: isize, size: usize) -> usize {
    /// A stride that is a multiple of this many bytes crowds the larger caches too, and gets at most two lines.
    const CROWDED: usize = 512;

    let pitch = stride.unsigned_abs() * size;
    if !pitch.is_multiple_of(CROWDED) {
        return STRIP / size;
    }
    let sets = PAGE >> (pitch | PAGE).trailing_zeros();
    (WAYS * sets).clamp(LINE / size, 2 * LINE / size)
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

/// `to` = α·`a`. It is the commonest job, and half as many words as a [`Sum`].
#[derive(Clone, Copy)]
struct Scaled {
    rows: usize,
    columns: usize,
    alpha: c64,
    a: Grid,
    to: Grid,
    /// Whether a transposition prefetches.
    is_cold: bool,
}

impl Scaled {
    #[inline(always)]
    fn transpose(self) -> Self {
        Self { rows: self.columns, columns: self.rows, a: self.a.transpose(), to: self.to.transpose(), ..self }
    }

    #[inline(always)]
    fn is_transposed_in_place(&self) -> bool {
        self.a.start == self.to.start && self.a.row_stride != self.to.row_stride && self.rows > 1 && self.columns > 1
    }

    /// The kernels for these layouts, unless they need the general one.
    #[inline(always)]
    fn kernels(&self) -> Option<&'static Kernels<Self>> {
        match (self.a.row_stride, self.to.row_stride) {
            (1, 1) => Some(&COLUMNS),
            _ if self.is_transposed_in_place() => Some(&IN_PLACE),
            (_, 1) if self.a.lies_by_rows() => Some(&CROSSED),
            _ => None,
        }
    }

    /// One column, if the columns are dense and have no gaps between them.
    #[inline(always)]
    fn without_gaps(self) -> Self {
        let is_dense = |grid: Grid| grid.row_stride == 1 && grid.column_stride == self.rows as isize;
        if is_dense(self.a) && is_dense(self.to) {
            Self { rows: self.rows * self.columns, columns: 1, ..self }
        } else {
            self
        }
    }
}

/// `to` = α·`a`∘`times` + β·`b`, where `times` counts only if it `multiplies`, and `b` only if it `adds`. An
/// absent `times` is `a` again, which no layout objects to.
#[derive(Clone, Copy)]
struct Sum {
    scaled: Scaled,
    times: Grid,
    beta: c64,
    b: Grid,
    multiplies: bool,
    adds: bool,
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "the terms of the job, for blocks of it")]
impl Sum {
    /// The starts are the operands' own addresses, until [`Self::member`] has found those of a matrix.
    #[inline(always)]
    unsafe fn of(job: &Combine) -> Self {
        let (Layout { rows, columns, .. }, alpha, beta) =
            unsafe { (job.to.layout, number(job.alpha), number(job.beta)) };
        let scaled = Scaled { rows, columns, alpha, a: Grid::of(&job.a), to: Grid::of(&job.to), is_cold: false };
        let (times, b) = (Grid::of(job.times.as_ref().unwrap_or(&job.a)), Grid::of(&job.b));
        Self { scaled, times, beta, b, multiplies: job.times.is_some(), adds: beta != c64::ZERO }
    }

    #[inline(always)]
    fn is_scaled(&self) -> bool {
        !self.multiplies && !self.adds
    }

    /// In the order of a [`Combine`]'s operands.
    #[inline(always)]
    fn grids(&mut self) -> [&mut Grid; 4] {
        [&mut self.scaled.a, &mut self.times, &mut self.b, &mut self.scaled.to]
    }

    /// The same sum for one matrix of each operand's batch.
    #[inline(always)]
    unsafe fn member(mut self, job: &Combine, index: usize) -> Self {
        let matrices = [&job.a, job.times.as_ref().unwrap_or(&job.a), &job.b, &job.to];
        for (grid, matrix) in self.grids().into_iter().zip(matrices) {
            grid.start = pointer(unsafe { address_in_batch(matrix, index) });
        }
        self
    }

    /// Makes the output dense down its columns, and joins them if each carries on from the one before.
    #[inline(always)]
    fn lengthen(&mut self) {
        let Scaled { rows, columns, to, .. } = self.scaled;
        if to.row_stride != 1 || rows == 1 {
            std::hint::cold_path();
            if columns > 1 && (rows == 1 || to.column_stride.abs() < to.row_stride.abs()) {
                (self.scaled.rows, self.scaled.columns) = (columns, rows);
                for grid in self.grids() {
                    // One load of both would have to wait for the stores that made the sum.
                    (grid.row_stride, grid.column_stride) = (opaque(grid.column_stride), grid.row_stride);
                }
            }
        }
        let Self { scaled, times, b, .. } = afresh(self);
        let carries_on = |grid: &Grid| grid.column_stride == scaled.rows as isize * grid.row_stride;
        if [&scaled.a, &scaled.to, b, times].into_iter().all(carries_on) {
            (self.scaled.rows, self.scaled.columns) = (scaled.rows * scaled.columns, 1);
        }
    }

    /// A batch of single columns as one matrix. They are evenly spaced, and this is the first.
    fn joined(mut self, mut second: Self, columns: usize, scalar: ScalarType) -> Self {
        for (first, second) in self.grids().into_iter().zip(second.grids()) {
            first.column_stride =
                second.start.addr().wrapping_sub(first.start.addr()) as isize / scalar.size() as isize;
        }
        self.scaled.columns = columns;
        self.lengthen();
        self
    }

    /// The same sum, of blocks of these.
    #[inline(always)]
    fn block(mut self, rows: Range<usize>, columns: Range<usize>, scalar: ScalarType) -> Self {
        for grid in self.grids() {
            grid.start = grid.start.wrapping_offset(grid.offset(rows.start, columns.start) * scalar.size() as isize);
        }
        (self.scaled.rows, self.scaled.columns) = (rows.end - rows.start, columns.end - columns.start);
        self
    }

    /// Runs the kernel for these layouts, with the terms in the order that it takes.
    #[inline(always)]
    unsafe fn run(&mut self, cpu: Cpu, scalar: ScalarType) {
        if self.is_scaled()
            && let Some(kernels) = self.scaled.kernels()
        {
            return unsafe { kernels.run(cpu, scalar, &self.scaled) };
        }
        let Self { scaled: Scaled { alpha, a, to, .. }, beta, b, multiplies, adds, .. } = self;
        let kernels = match () {
            _ if *multiplies || !*adds || to.row_stride != 1 => &GENERAL,
            _ if a.row_stride == 1 && b.row_stride == 1 => &ADDED_COLUMNS,
            _ if a.lies_by_rows() && (b.row_stride == 1 || b.lies_by_rows()) => &ADDED_CROSSED,
            _ if a.row_stride == 1 && b.lies_by_rows() => {
                std::mem::swap(alpha, beta);
                std::mem::swap(a, b);
                &ADDED_CROSSED
            }
            _ => &GENERAL,
        };
        unsafe { kernels.run(cpu, scalar, self) }
    }

    /// Computes one of so many shares.
    unsafe fn compute(self, cpu: Cpu, scalar: ScalarType, shares: usize, share: usize) {
        let Scaled { rows, columns, a, to, .. } = self.scaled;
        let run = |rows, columns| unsafe { self.block(rows, columns, scalar).run(cpu, scalar) };
        let width = strip_width(to.column_stride, scalar.size());
        if self.scaled.is_transposed_in_place() {
            // The shares take turns at the strips, which grow shorter.
            let starts = chunks(share * width..columns, shares * width).map(|turn| turn.start);
            return starts.for_each(|start| run(start..rows, start..columns.min(start + width)));
        }
        let (rows, columns) = if columns >= 8 * MAX_LANES * shares || columns >= rows {
            (0..rows, team::share(columns, if columns >= 8 * MAX_LANES { MAX_LANES } else { 1 }, shares, share))
        } else {
            (team::share(rows, split::GRAIN, shares, share), 0..columns)
        };
        let crosses = [a, self.times, self.b].into_iter().any(Grid::lies_by_rows);
        let most = if crosses { width * (LEVEL_1 / 2 / STRIP / rows.len().max(1)).max(1) } else { usize::MAX };
        chunks(columns, most).for_each(|columns| run(rows.clone(), columns));
    }
}
