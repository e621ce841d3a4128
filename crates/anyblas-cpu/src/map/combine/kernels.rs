//! The arithmetic of `Combine`. Each function is unsafe on one term: the block's inputs may be read, and its output
//! written.

use super::{Grid, Scaled, Sum};
use crate::loops::{Kernel, Kernels, factor};
use crate::simd::{Isa, Lanes, MAX_LANES, Multiplier, inlined, opaque};
use crate::transpose::transpose_registers;
use anyblas_core::{Field, Scalar};

/// For dense columns.
pub static COLUMNS: Kernels<Scaled> = Kernels::of::<Columns>();
/// For an `a` with dense rows, and an output with dense columns.
pub static CROSSED: Kernels<Scaled> = Kernels::of::<Crossed>();
/// The same two with a `b` and no `times`. `b` has dense columns, or in the second dense rows.
pub static ADDED_COLUMNS: Kernels<Sum> = Kernels::of::<Columns>();
pub static ADDED_CROSSED: Kernels<Sum> = Kernels::of::<Crossed>();
/// For an `a` that is the output's transpose: exchanges the block's lower triangle with its mirror image. The block starts
/// on the diagonal, and is square or as wide as whole registers.
pub static IN_PLACE: Kernels<Scaled> = Kernels::of::<InPlace>();
/// Any sum that is not transposed in place.
pub static GENERAL: Kernels<Sum> = Kernels::of::<General>();

/// A job whose type says which terms it has.
trait Job {
    const ADDS: bool;

    fn terms<S: Isa, E: Scalar>(&self, isa: S) -> Terms<S, E>;
}

impl Job for Scaled {
    const ADDS: bool = false;

    #[inline(always)]
    fn terms<S: Isa, E: Scalar>(&self, isa: S) -> Terms<S, E> {
        let (&Self { rows, columns, a, to, is_cold, .. }, alpha) = (self, Multiplier::factor(isa, factor(&self.alpha)));
        Terms { isa, rows, columns, factors: [alpha, alpha], a, times: None, b: None, to, is_cold }
    }
}

impl Job for Sum {
    const ADDS: bool = true;

    #[inline(always)]
    fn terms<S: Isa, E: Scalar>(&self, isa: S) -> Terms<S, E> {
        let (terms, beta) = (self.scaled.terms(isa), Multiplier::factor(isa, factor(&self.beta)));
        Terms { factors: [terms.factors[0], beta], b: Some(self.b), ..terms }
    }
}

struct Columns;

impl<J: Job> Kernel<J> for Columns {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &J) {
        // SAFETY: the caller's term.
        unsafe { job.terms::<S, E>(isa).by_registers::<false>() }
    }
}

struct General;

impl Kernel<Sum> for General {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, sum: &Sum) {
        let (times, b) = (sum.multiplies.then_some(sum.times), sum.adds.then_some(sum.b));
        let terms @ Terms { a, to, .. } = Terms::<S, E> { times, b, ..sum.terms(isa) };
        // SAFETY: the caller's term.
        unsafe {
            if to.row_stride == 1 && (a.row_stride | sum.times.row_stride | sum.b.row_stride) & !1 == 0 {
                terms.by_registers::<true>()
            } else {
                terms.by_elements()
            }
        }
    }
}

struct Crossed;

impl<J: Job> Kernel<J> for Crossed {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &J) {
        let Terms { rows, columns, factors: [alpha, beta], a, b, to, is_cold, .. } = job.terms::<S, E>(isa);
        let b = b.unwrap_or(to);
        // SAFETY: the caller's term, and every piece lies within the block.
        let piece = inlined!(|corner, shape: [usize; 2]| unsafe {
            let (from, to) = (Lines::<E>::rows(a, corner, shape), Lines::<E>::columns(to, corner, shape));
            if shape == [Lanes::<S, E::Sum>::LEN; 2] && is_cold {
                from.prefetch(isa, from.stride * shape[0] as isize);
                to.prefetch(isa, 2 * shape[0] as isize);
            }
            let mut square = from.scaled(isa, alpha);
            if J::ADDS && b.row_stride != 1 {
                Lines::<E>::rows(b, corner, shape).add_to(isa, beta, &mut square);
            }
            transpose_registers(&mut square, shape[0].max(shape[1]));
            if J::ADDS && b.row_stride == 1 {
                Lines::<E>::columns(b, corner, shape).add_to(isa, beta, &mut square);
            }
            to.store(&square);
        });
        in_pieces::<S, E>(rows, inlined!(|_| columns), piece);
    }
}

struct InPlace;

impl Kernel<Scaled> for InPlace {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, job: &Scaled) {
        let Terms { rows, columns, factors: [alpha, _], a, to, is_cold, .. } = job.terms::<S, E>(isa);
        // SAFETY: the caller's term.
        let transposed = inlined!(|lines: Lines<E>| unsafe {
            let mut square = lines.scaled(isa, alpha);
            transpose_registers(&mut square, lines.count.max(lines.len));
            square
        });
        if to.row_stride != 1 {
            std::hint::cold_path();
            for (row, column) in (0..rows).flat_map(|row| (0..columns.min(row + 1)).map(move |column| (row, column))) {
                let element = |grid: Grid| Lines::<E>::one(grid.at(row, column), a.conjugate);
                let squares = [transposed(element(a)), transposed(element(to))];
                // SAFETY: the caller's term.
                unsafe { (element(to).store(&squares[0]), element(a).store(&squares[1])) };
            }
            return;
        }
        let to = Grid { conjugate: a.conjugate, ..to };
        // Pieces shrink along the diagonal, so none that is on or below it is taller than it is wide.
        let piece = inlined!(|corner: [usize; 2], shape: [usize; 2]| if shape[0] <= shape[1] {
            let (above, below) = (Lines::<E>::rows(a, corner, shape), Lines::<E>::columns(to, corner, shape));
            if shape[0] == Lanes::<S, E::Sum>::LEN && is_cold {
                above.prefetch(isa, above.stride * shape[0] as isize);
                below.prefetch(isa, 2 * shape[0] as isize);
            }
            let square = transposed(above);
            // SAFETY: the caller's term, and the piece and its mirror image lie within the matrix.
            unsafe {
                if shape[0] < shape[1] || corner[0] != corner[1] {
                    above.store(&transposed(below));
                }
                below.store(&square);
            }
        });
        in_pieces::<S, E>(rows, inlined!(|bottom| columns.min(bottom)), piece);
    }
}

/// Calls `piece(corner, shape)` for rectangles whose sides are powers of two, known when compiling, so that none needs a
/// mask. `columns` gives the width of the rows above a bound.
#[inline(always)]
fn in_pieces<S: Isa, E: Scalar>(rows: usize, columns: impl Fn(usize) -> usize, piece: impl Fn([usize; 2], [usize; 2])) {
    let across = inlined!(|row, height| {
        let step = inlined!(|column, width| piece([opaque(row), column], [height, width]));
        Lanes::<S, E::Sum>::in_pieces(0..columns(row + height), step)
    });
    Lanes::<S, E::Sum>::in_pieces(0..rows, across);
}

/// A register for each line of a piece.
type Square<S, T> = [Lanes<S, T>; MAX_LANES];

/// The dense rows or columns of a piece.
#[derive(Clone, Copy)]
struct Lines<E> {
    start: *mut E,
    stride: isize,
    count: usize,
    len: usize,
    conjugate: bool,
}

impl<T: Field, E: Scalar<Sum = T>> Lines<E> {
    #[inline(always)]
    fn columns(grid: Grid, [row, column]: [usize; 2], [len, count]: [usize; 2]) -> Self {
        let start = Grid { row_stride: 1, ..grid }.at(row, column);
        Self { start, stride: grid.column_stride, count, len, conjugate: grid.conjugate }
    }

    #[inline(always)]
    fn rows(grid: Grid, [row, column]: [usize; 2], [height, width]: [usize; 2]) -> Self {
        Self::columns(grid.transpose(), [column, row], [width, height])
    }

    #[inline(always)]
    fn one(start: *mut E, conjugate: bool) -> Self {
        Self { start, stride: 0, count: 1, len: 1, conjugate }
    }

    #[inline(always)]
    fn for_each(self, mut step: impl FnMut(usize, *mut E)) {
        let mut line = self.start;
        for index in 0..self.count {
            step(index, line);
            line = line.wrapping_offset(self.stride).map_addr(opaque);
        }
    }

    #[inline(always)]
    fn prefetch<S: Isa>(self, isa: S, ahead: isize) {
        Self { start: self.start.wrapping_offset(ahead), ..self }
            .for_each(inlined!(|_, line: *mut E| isa.prefetch_far(line)));
    }

    #[inline(always)]
    unsafe fn load<S: Isa>(self, isa: S, line: *mut E) -> Lanes<S, T> {
        // SAFETY: the caller's term.
        unsafe { Lanes::load_few(isa, line, self.len) }.conj_if(self.conjugate)
    }

    #[inline(always)]
    unsafe fn scaled<S: Isa>(self, isa: S, factor: Multiplier<S, T>) -> Square<S, T> {
        let mut square = Lanes::zeros::<MAX_LANES>(isa);
        // SAFETY: the caller's term.
        self.for_each(inlined!(|index: usize, line| square[index] = factor.mul(unsafe { self.load(isa, line) })));
        square
    }

    #[inline(always)]
    unsafe fn add_to<S: Isa>(self, isa: S, factor: Multiplier<S, T>, square: &mut Square<S, T>) {
        self.for_each(inlined!(|index: usize, line| {
            // SAFETY: the caller's term.
            square[index] = factor.mul_add(unsafe { self.load(isa, line) }, square[index])
        }));
    }

    #[inline(always)]
    unsafe fn store<S: Isa>(self, square: &Square<S, T>) {
        // SAFETY: the caller's term.
        self.for_each(inlined!(|index: usize, line| unsafe { square[index].store_few(line, self.len) }));
    }
}

/// A [`Sum`] of elements of type `E`, whose factors are in registers.
#[derive(Clone, Copy)]
struct Terms<S: Isa, E: Scalar> {
    isa: S,
    rows: usize,
    columns: usize,
    factors: [Multiplier<S, E::Sum>; 2],
    a: Grid,
    times: Option<Grid>,
    b: Option<Grid>,
    to: Grid,
    is_cold: bool,
}

impl<S: Isa, E: Scalar> Terms<S, E> {
    /// For columns whose stride is 1, or 0 if `REPEATS` allows it.
    #[inline(always)]
    unsafe fn by_registers<const REPEATS: bool>(&self) {
        let lanes = Lanes::<S, E::Sum>::LEN;
        // SAFETY: the caller's term.
        let by_pieces = inlined!(|len| unsafe { self.by_pieces::<REPEATS>(len) });
        match self.rows {
            rows if rows >= lanes => by_pieces(lanes),
            8.. if const { Lanes::<S, E::Sum>::LEN > 8 } => by_pieces(8),
            4.. if const { Lanes::<S, E::Sum>::LEN > 4 } => by_pieces(4),
            2.. if const { Lanes::<S, E::Sum>::LEN > 2 } => by_pieces(2),
            1.. => by_pieces(1),
            0 => {}
        }
    }

    /// Takes each column in pieces of one length, which is a register or more than half of the column. The last
    /// overlaps the one before, so it is found before any is stored.
    #[inline(always)]
    unsafe fn by_pieces<const REPEATS: bool>(&self, len: usize) {
        for column in (0..self.columns).map(opaque) {
            let at = inlined!(|grid: Grid, row| grid.at::<E>(0, column).wrapping_add(row));
            // SAFETY: the caller's term, and every piece lies within the column.
            unsafe {
                let piece = inlined!(|row: usize| {
                    self.evaluate(inlined!(|grid: Grid| match grid.row_stride {
                        0 if REPEATS => Lanes::splat(self.isa, Lanes::load_first(self.isa, at(grid, 0)).first()),
                        _ => Lanes::load_few(self.isa, at(grid, row), len),
                    }))
                });
                let (last, mut row) = (piece(self.rows - len), 0);
                while row < self.rows - len {
                    piece(row).store_few(at(self.to, row), len);
                    row = if len < Lanes::<S, E::Sum>::LEN { self.rows } else { opaque(row + len) };
                }
                last.store_few(at(self.to, self.rows - len), len);
            }
        }
    }

    #[inline(always)]
    unsafe fn by_elements(&self) {
        for column in 0..self.columns {
            for row in (0..self.rows).map(opaque) {
                let place = inlined!(|grid: Grid| grid.at::<E>(row, column));
                // SAFETY: the caller's term.
                unsafe {
                    *place(self.to) = self.evaluate(inlined!(|grid| Lanes::load_first(self.isa, place(grid)))).first()
                };
            }
        }
    }

    #[inline(always)]
    fn evaluate(&self, load: impl Fn(Grid) -> Lanes<S, E::Sum>) -> Lanes<S, E::Sum> {
        let ([alpha, beta], load) = (self.factors, inlined!(|grid: Grid| load(grid).conj_if(grid.conjugate)));
        let mut a = load(self.a);
        if let Some(times) = self.times {
            a = Multiplier::of_lanes(self.isa, load(times)).mul(a);
        }
        match self.b {
            Some(b) => alpha.mul_add(a, beta.mul(load(b))),
            None => alpha.mul(a),
        }
    }
}
