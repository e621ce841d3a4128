//! `rank_update` for small matrices and short columns: straight from the operands.

use super::{Column, Term};
use crate::host::{number, pointer};
use crate::loops::{self, Kernel, Kernels};
use crate::panel::{Cursor, LEVEL_2, SHORT_COLUMN, Stored, columns_ahead, has_runs, is_triangle};
use crate::simd::{Isa, Lanes, Multiplier, inlined, opaque, unrolled};
use crate::split::BYTES_PER_PART;
use crate::strided::Strided;
use crate::workspace::OnStack;
use crate::{Cpu, map};
use anyblas_core::primitives::RankUpdate;
use anyblas_core::{Address, Fill, Layout, Scalar, ScalarType, Vector, c64};
use std::ops::Range;

static SHORT: Kernels<Job> = Kernels::of::<Short>();
static GENERAL: Kernels<Job> = Kernels::of::<Columns<1, true, true, false>>();
/// For one term and for two, and then for an upper and a lower triangle.
type Triangles = [[Kernels<Job>; 2]; 2];
static TRIANGLES: Triangles = triangles::<false>();
static STRIDED_TRIANGLES: Triangles = triangles::<true>();
static SMALL_TRIANGLES: Triangles =
    [[steps::<1, true, false>(), steps::<1, false, true>()], [steps::<2, true, false>(), steps::<2, false, true>()]];

const fn steps<const TERMS: usize, const UPPER: bool, const LOWER: bool>() -> Kernels<Job> {
    Kernels::of::<Steps<TERMS, LOWER>>().or::<Columns<TERMS, UPPER, LOWER, false>>(None)
}

const fn triangles<const STRIDED: bool>() -> Triangles {
    [
        [Kernels::of::<Columns<1, true, false, STRIDED>>(), Kernels::of::<Columns<1, false, true, STRIDED>>()],
        [Kernels::of::<Columns<2, true, false, STRIDED>>(), Kernels::of::<Columns<2, false, true, STRIDED>>()],
    ]
}

/// The bytes of the longest column of a small triangle, which does not repay aligning its stores.
const SMALL: usize = 512;
/// The side of a triangle that is updated element by element in the time that it takes to copy a strided vector.
const FEW: usize = 6;
/// The most bytes of a strided vector that are copied to the stack.
const COPIED: usize = 4 << 10;

/// Whether a matrix is too small to share or to prefetch, is general or a whole triangle, and has contiguous rows or
/// columns.
#[inline(always)]
pub fn is_quickest(cpu: Cpu, &RankUpdate { a, x, y, .. }: &RankUpdate) -> bool {
    let (Layout { rows, columns, .. }, is_triangle) = (a.layout, is_triangle(&a.layout));
    let most = if cpu.threads() == 1 { LEVEL_2 } else { BYTES_PER_PART } << usize::from(is_triangle);
    // The first test spares a tiny call the others.
    let is_small = (rows | columns) < 64
        || rows.saturating_mul(columns) <= most / a.scalar.size()
            && (rows.max(columns) <= COPIED / a.scalar.size() || x.stride == 1 && y.stride == 1);
    is_small && has_runs(&a.layout) && (is_triangle || is_general(&a.layout))
}

#[inline(always)]
fn is_general(layout: &Layout) -> bool {
    layout.fill == Fill::Zero && layout.is_general()
}

/// Updates a small matrix, or some of the short stored columns of a general one, on the terms of the job.
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &RankUpdate, columns: Option<Range<usize>>) {
    let a = Stored::<()>::of(&job.a);
    let (x, y) = if a.transposed { (job.y, job.x) } else { (job.x, job.y) };
    let Layout { column_stride: step, column_growth: growth, lowest, fill, .. } = a.layout;
    let pitch = step * x.scalar.size() as isize;
    let (ahead, columns) = columns.map_or((0, 0..y.len), |columns| (columns_ahead(pitch), columns));
    let address = job.a.address.wrapping_add_signed((columns.start as isize * pitch) as i64);
    let y = Vector { len: columns.end - columns.start, ..y.block(columns) };
    let (is_contiguous, [terms, triangle]) =
        (x.stride == 1 && (y.stride == 1 || !job.symmetrize), [usize::from(job.symmetrize), usize::from(lowest < 0)]);
    let (kernels, takes_strides) = match is_general(&job.a.layout) {
        true if x.len * x.scalar.sum().size() <= SHORT_COLUMN => (&SHORT, true),
        true => (&GENERAL, false),
        false if !is_contiguous && x.len <= FEW => (&STRIDED_TRIANGLES[terms][triangle], true),
        false if x.len * x.scalar.sum().size() <= SMALL => (&SMALL_TRIANGLES[terms][triangle], false),
        false => (&TRIANGLES[terms][triangle], false),
    };
    // SAFETY: the caller's terms.
    unsafe {
        let mut update = Job {
            a: address,
            step,
            growth,
            ahead,
            rows: x.len,
            columns: y.len,
            x: Strided::untyped(&x),
            y: Strided::untyped(&y),
            alpha: number(job.alpha),
            is_hermitian: fill == Fill::ConjugateMirror,
        };
        if is_contiguous || takes_strides {
            kernels.run(cpu, x.scalar, &update)
        } else {
            run_on_copies(cpu, kernels, &mut update, x.scalar, 1 + terms)
        }
    }
}

/// Copies the vector of each term that goes down the columns.
#[cold]
unsafe fn run_on_copies(cpu: Cpu, kernels: &Kernels<Job>, job: &mut Job, scalar: ScalarType, terms: usize) {
    let mut buffers = [OnStack::<COPIED>::new(), OnStack::new()];
    for (vector, buffer) in [&mut job.x, &mut job.y].into_iter().zip(&mut buffers).take(terms) {
        let (address, stride) = (vector.start.expose_provenance() as u64, vector.stride);
        (vector.start, vector.stride) = (buffer.start(), 1);
        // SAFETY: the job's terms, and the buffer holds a column.
        unsafe {
            map::gather(cpu, Vector { address, scalar, len: job.rows, stride, conjugate: false }, buffer.start())
        };
    }
    // SAFETY: the job's terms.
    unsafe { kernels.run(cpu, scalar, job) }
}

/// An update of contiguous columns, in no more words than a tiny call has time to write and read.
struct Job {
    a: Address,
    /// From the first column to the next.
    step: isize,
    growth: isize,
    /// The bytes from an element to one that is fetched meanwhile. It is 0 for a matrix in the cache.
    ahead: isize,
    rows: usize,
    columns: usize,
    /// It goes down the columns. For two terms, so does y.
    x: Strided<()>,
    y: Strided<()>,
    alpha: c64,
    is_hermitian: bool,
}

impl Job {
    #[inline(always)]
    fn term<E: Scalar>(&self) -> Term<E> {
        Term { alpha: loops::factor(&self.alpha), x: self.x.typed(), y: self.y.typed() }
    }
}

/// Takes a piece of x along all the short columns of a general matrix.
struct Short;

impl Kernel<Job> for Short {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Job) {
        let Term { alpha, x, y } = job.term::<E>();
        // SAFETY: the job's terms.
        let piece = inlined!(|row: usize, len| unsafe {
            let x = match x.stride {
                1 => Lanes::load_few(isa, x.start.add(row), len).conj_if(x.conjugate),
                _ => x.load(isa, row, len),
            };
            let x = Multiplier::factor(isa, alpha).mul(x);
            let (x, mut y, mut place) = (Multiplier::of_lanes(isa, x), y, pointer::<E>(job.a).add(row));
            for _ in 0..job.columns {
                isa.prefetch(place.wrapping_byte_offset(job.ahead));
                x.mul_add(y.splat(isa, 0), Lanes::load_few(isa, place, len)).store_few(place, len);
                (place, y.start) = (place.wrapping_offset(job.step).map_addr(opaque), y.at(1));
            }
        });
        Lanes::<S, E::Sum>::in_pieces(0..job.rows, piece);
    }
}

/// Takes the columns of a triangle from the shortest. What each has beyond whole registers is known when compiling.
struct Steps<const TERMS: usize, const LOWER: bool>;

impl<const TERMS: usize, const LOWER: bool> Kernel<Job> for Steps<TERMS, LOWER> {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Job) {
        let (mut term, is_hermitian) = (job.term::<E>(), E::TYPE.is_complex() && job.is_hermitian);
        (term.x.stride, term.y.stride) = (1, if TERMS == 2 { 1 } else { term.y.stride });
        let (terms, lanes, side) = (term.with_mirror::<TERMS>(is_hermitian), Lanes::<S, E::Sum>::LEN, job.rows);
        let (mut cursor, mut whole) = (Cursor::new(pointer::<E>(job.a), job.step, job.growth), 0);
        if LOWER {
            cursor = cursor.skip(side - 1).reverse();
        }
        // SAFETY: the job's terms.
        let mut step = inlined!(|whole: usize, rest: usize| unsafe {
            let index = if LOWER { side - 1 - whole - rest } else { whole + rest };
            let column = Column::new(isa, cursor.advance(), index, &terms, terms.map(inlined!(|term: Term<E>| term.x)));
            let (near, mut done) = (if LOWER { index + 1 } else { whole }, 0);
            // The rows run the way that the columns do, which the prefetcher follows.
            while done != whole {
                column.update_few(if LOWER { side - lanes - done } else { done }, lanes);
                done = opaque(done + lanes);
            }
            let pieces = inlined!(|first, len| {
                Lanes::<S, E::Sum>::in_pieces(0..len, inlined!(|row, len| column.update_few(first + row, len)))
            });
            if is_hermitian {
                column.update_diagonal(index);
                pieces(near, rest);
            } else if rest + 1 == lanes {
                column.update_few(near - usize::from(LOWER), lanes);
            } else {
                pieces(near - usize::from(LOWER), rest + 1);
            }
            whole + rest + 1 < side
        });
        while unrolled::<S, E::Sum>(inlined!(|rest| step(whole, rest))) {
            whole = opaque(whole + lanes);
        }
    }
}

/// Takes one column at a time, with the rows `ABOVE` the diagonal, or those `BELOW` it, or both. What goes down the
/// columns is contiguous, unless it is `STRIDED`.
struct Columns<const TERMS: usize, const ABOVE: bool, const BELOW: bool, const STRIDED: bool>;

impl<const TERMS: usize, const ABOVE: bool, const BELOW: bool, const STRIDED: bool> Kernel<Job>
    for Columns<TERMS, ABOVE, BELOW, STRIDED>
{
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Job) {
        let (mut term, is_hermitian) = (job.term::<E>(), E::TYPE.is_complex() && ABOVE != BELOW && job.is_hermitian);
        if !STRIDED {
            (term.x.stride, term.y.stride) = (1, if TERMS == 2 { 1 } else { term.y.stride });
        }
        let (terms, apart) = (term.with_mirror::<TERMS>(is_hermitian), usize::from(is_hermitian));
        let (mut top, mut step, mut index) = (pointer::<E>(job.a), job.step, 0);
        while index < job.columns {
            let rows = if ABOVE { 0 } else { index + apart }..if BELOW { job.rows } else { index + 1 - apart };
            // SAFETY: the job's terms.
            unsafe {
                let column = Column::new(isa, top, index, &terms, terms.map(inlined!(|term: Term<E>| term.x)));
                if is_hermitian {
                    column.update_diagonal(index);
                }
                if STRIDED {
                    rows.for_each(inlined!(|row| column.update_few(opaque(row), 1)));
                } else {
                    column.update(rows, None);
                }
            }
            (top, step, index) = (top.wrapping_offset(step), opaque(step + job.growth), opaque(index + 1));
        }
    }
}
