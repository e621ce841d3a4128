//! Products with short sides go straight to the tiles, with no plan and no workspace but the stack.
//!
//! The way in is inlined into the caller, where most of what it asks is known, so such a job is never written to memory.

use super::cost::level_2_bytes;
use super::fold::Square;
use super::kernels::{Expanding, Kernels, Sum, Tile};
use super::pack::{Form, Panels};
use super::planner::SMALL_SIDE;
use super::sweep::{Sweep, Triangle};
use super::{has_dense_columns, thin};
use crate::Cpu;
use crate::host::{address_in_batch, pointer, value};
use crate::simd::{Isa, LINE, inlined, with_isa};
use crate::split::chunks;
use crate::workspace::OnStack;
use anyblas_core::primitives::Matmul;
use anyblas_core::{Batch, Field, Fill, Matrix};
use std::ops::Range;

/// The stack's room for an operand, with its columns padded to whole lines.
pub const ROOM_BYTES: usize = 18 << 10;
/// Up to this side, no stride makes a plan worth its cost.
const SHORT: usize = 24;
/// With a longer side, a job is worth sharing for its traffic alone.
const LONGEST: usize = 1 << 12;
/// Up to this many terms, times the bytes and the parts of each, a job is one thread's work and stays in its caches.
const TERM_BYTES: usize = 2 << 20;
/// Storing an element of C takes as long as this many of its terms.
const STORE_STEPS: usize = 8;

/// The members of a batch are fetched this many ahead, if each is short enough not to fill the core's queue of misses.
const LEAD: usize = 8;
const FETCHED_BYTES: usize = 512;

/// The side from which a symmetric B takes longer to write out than a second pass over a short C takes to start.
const MIRROR_SIDE: usize = 14;

pub type Room = OnStack<ROOM_BYTES>;

/// Whether a job with these sides gains nothing from a plan. Registers run along the first, and each operand has one of
/// the `steps` along the depth.
#[inline(always)]
pub fn is_tiny<T: Field>(kernels: &Kernels<T>, [rows, columns, depth]: [usize; 3], steps: [isize; 2]) -> bool {
    let (longest, line) = (rows.max(columns).max(depth), LINE / size_of::<T>());
    let parts = size_of::<T>() / size_of::<T::Real>();
    longest <= SHORT
        || (longest <= SMALL_SIDE
            || longest <= LONGEST
                && rows.min(columns) > 1
                && rows.max(line) * columns * (depth + STORE_STEPS) <= TERM_BYTES / size_of::<T>() / parts)
            && !kernels.is_crowded(steps[0], depth, columns)
            && !kernels.is_crowded(steps[1], depth, rows)
}

/// Whether the room holds an operand of a tiny job.
#[inline(always)]
pub fn fits<T>(rows: usize, columns: usize) -> bool {
    rows.next_multiple_of(LINE / size_of::<T>()) * columns <= ROOM_BYTES / size_of::<T>()
}

/// What a sweep does not say about its matrices.
#[derive(Clone, Copy)]
struct Structure {
    a_row_stride: isize,
    /// Those of A, the transpose of B, and C.
    forms: [Option<Form>; 3],
    symmetrize: bool,
}

impl Structure {
    /// Whether the tiles can read and write everything as it is.
    #[inline(always)]
    fn is_direct(&self) -> bool {
        (self.a_row_stride == 1) & matches!(self.forms, [None, None, None])
    }

    /// Computes the product and returns true, unless it needs more room than the stack has.
    #[inline(always)]
    unsafe fn multiply<T: Field>(self, kernels: &Kernels<T>, sweep: &mut Sweep<T>) -> bool {
        let Self { a_row_stride: stride, forms, symmetrize } = self;
        let Tile { rows, columns, depth, .. } = sweep.tile;
        // SAFETY: the caller's terms.
        unsafe {
            match forms {
                [None, None, None] => return multiply_plain(kernels, sweep, stride),
                [Some(form), None, None] if fits::<T>(rows, depth) => expanding_a(kernels, sweep, stride, form),
                [None, Some(form), None] if stride == 1 => match form.fill {
                    Fill::Zero => sweep.run_by_wedges(kernels, Triangle { form, offset: 0 }),
                    _ if suits_mirror(kernels, &sweep.tile) => sweep.run_by_mirror(kernels, form),
                    _ if fits::<T>(columns, depth) => expanding_b(kernels, sweep, form),
                    _ => return false,
                },
                [None, None, Some(form)] if symmetrize => {
                    return fits::<T>(rows, rows) && folding(kernels, sweep, stride, form);
                }
                [None, None, Some(form)] if suits_dots(kernels, &sweep.tile, stride) => {
                    sweep.run_as_dots(kernels, stride, Some(Triangle { form, offset: 0 }))
                }
                [None, None, Some(form)] if stride == 1 => sweep.run_into_whole_triangle(kernels, form),
                [None, None, Some(form)] if fits::<T>(rows, depth) => into_triangle(kernels, sweep, stride, form),
                _ => return false,
            }
        }
        true
    }
}

/// The same for matrices with no structure.
#[inline(always)]
unsafe fn multiply_plain<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, a_row_stride: isize) -> bool {
    let Tile { rows, depth, .. } = sweep.tile;
    // SAFETY: the caller's terms.
    unsafe {
        match a_row_stride {
            stride if thin::is_faster(kernels, &sweep.tile, stride) => thin::multiply(kernels, &mut sweep.tile, stride),
            1 => sweep.run(kernels),
            stride if fits::<T>(rows.min(kernels.rows), depth) => copying_a(kernels, sweep, stride),
            _ => return false,
        }
    }
    true
}

/// Whether a symmetric B is quicker in place, which reads it both ways, than written out. The second way leaves one
/// column with no terms, of which an infinite α would make NaN.
#[inline(always)]
fn suits_mirror<T: Field>(kernels: &Kernels<T>, &Tile { rows, depth, b_stride, alpha, .. }: &Tile<T>) -> bool {
    depth >= MIRROR_SIDE + 2 * kernels.registers(rows)
        && !kernels.is_crowded(b_stride, depth, rows)
        && alpha.to_c64().is_finite()
}

/// Whether a triangular C is quicker as dot products, of which it takes about half.
#[inline(always)]
fn suits_dots<T: Field>(kernels: &Kernels<T>, tile: &Tile<T>, a_row_stride: isize) -> bool {
    let half = Tile { columns: tile.columns / 2 + 1, ..*tile };
    tile.a_step == 1 && tile.b_step == 1 && thin::is_faster(kernels, &half, a_row_stride)
}

/// Computes the product and returns true, if it is a single tiny one.
#[inline(always)]
pub unsafe fn try_multiply<T: Sum>(cpu: Cpu, job: &Matmul) -> bool {
    let is_at_hand = |x: &Matrix| matches!(x.batch, Batch::Stride(_));
    if !((job.count == 1) & is_at_hand(&job.a) & is_at_hand(&job.b) & is_at_hand(&job.c)) {
        return false;
    }
    // SAFETY: the caller's terms.
    unsafe {
        let (kernels, alpha, beta) = (T::kernels(cpu), value::<T>(&job.alpha), value::<T>(&job.beta));
        if alpha.is_zero() {
            return false;
        }
        let Some(([a, bt, c], structure)) = orient(kernels, job) else { return false };
        structure.multiply(kernels, &mut sweep(kernels, alpha, &a, &bt, beta, &c))
    }
}

/// The same for some members of a batch, where α is not 0. One sweep is made ready, and serves them all.
#[inline(always)]
pub unsafe fn try_multiply_batch<T: Field>(
    cpu: Cpu,
    kernels: &Kernels<T>,
    job: &Matmul,
    alpha: T,
    beta: T,
    members: Range<usize>,
) -> bool {
    let Some(([a, bt, c], structure)) = orient(kernels, job) else { return false };
    let mut sweep = sweep(kernels, alpha, &a, &bt, beta, &c);
    let (first, panel_strides) = (sweep.tile, sweep.panel_strides);
    let is_one_tile = structure.is_direct() && sweep.is_one_tile(kernels);
    let kernel = is_one_tile.then(|| kernels.any_tile(first.rows, first.columns));
    // The processor does not fetch ahead of masked accesses by itself.
    let spans = [&a, &bt, &c].map(|x| x.at(x.layout.rows - 1, x.layout.columns - 1).wrapping_sub(x.address) as usize);
    let is_short = first.rows < kernels.lanes && spans.iter().all(|&span| span < FETCHED_BYTES);
    let is_far = is_short && members.len().saturating_mul(spans.iter().sum()) > level_2_bytes();
    let fetched = if is_far { members.end } else { 0 };
    for index in members {
        if index + LEAD < fetched {
            for (x, span) in [&a, &bt, &c].into_iter().zip(spans) {
                // SAFETY: the batch has this member.
                let start = pointer::<u8>(unsafe { address_in_batch(x, index + LEAD) });
                with_isa!(cpu, isa => (0..=span / LINE).for_each(|line| isa.prefetch(start.wrapping_add(line * LINE))));
            }
        }
        // SAFETY: the caller's terms.
        unsafe {
            let at = |x| pointer::<T>(address_in_batch(x, index));
            (sweep.tile.a, sweep.tile.b, sweep.tile.c) = (at(&a), at(&bt), at(&c));
            if let Some(kernel) = kernel {
                kernel(&sweep.tile);
                continue;
            } else if !structure.multiply(kernels, &mut sweep) {
                // The members are alike, so this is the first.
                return false;
            }
        }
        sweep = Sweep { tile: first, panel_strides };
    }
    true
}

/// A, the transpose of B, and C, the way round in which C has dense columns, if the job is tiny.
#[inline(always)]
fn orient<T: Field>(kernels: &Kernels<T>, job: &Matmul) -> Option<([Matrix; 3], Structure)> {
    let Matmul { a, b, c, .. } = job;
    if !((a.scalar == T::TYPE) & job.epilogue.is_none() & job.patches.is_none()) {
        return None;
    }
    // Forms that are known when compiling would no longer be, once the two ways have met.
    let with_forms =
        inlined!(|x: [Matrix; 3]| (x, [Form::of(&x[0].layout), Form::of(&x[1].layout), Form::of(&x[2].layout)]));
    let ([a, bt, c], forms) = match (c.layout.row_stride, c.layout.column_stride) {
        (1, _) => with_forms([*a, b.transpose(), *c]),
        (_, 1) => with_forms([b.transpose(), *a, c.transpose()]),
        _ => return None,
    };
    let structure = Structure {
        a_row_stride: if has_dense_columns(&a.layout) { 1 } else { a.layout.row_stride },
        forms,
        symmetrize: job.symmetrize,
    };
    is_tiny(
        kernels,
        [c.layout.rows, c.layout.columns, a.layout.columns],
        [a.layout.column_stride, bt.layout.column_stride],
    )
    .then_some(([a, bt, c], structure))
}

#[inline(always)]
fn sweep<T: Field>(kernels: &Kernels<T>, alpha: T, a: &Matrix, bt: &Matrix, beta: T, c: &Matrix) -> Sweep<T> {
    let (left, right) = (Panels::in_place(a, 0, 0, 0), Panels::in_place(bt, 0, 0, kernels.columns));
    let tile = Tile::new(alpha, &left, &right, beta, c.layout.column_stride, a.layout.columns);
    let tile = Tile { rows: c.layout.rows, columns: c.layout.columns, c: pointer(c.address), ..tile };
    Sweep { tile, panel_strides: [kernels.rows as isize, right.panel_stride] }
}

/// For a plain A whose columns are not dense. The room may hold only some of its rows at a time.
#[inline(never)]
unsafe fn copying_a<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, a_row_stride: isize) {
    let mut room = Room::new();
    // SAFETY: the caller's terms, and the room holds these rows.
    let mut run = inlined!(|sweep: &mut Sweep<T>| unsafe {
        give_dense_columns(kernels, &mut sweep.tile, a_row_stride, room.start());
        sweep.run(kernels);
    });
    if fits::<T>(sweep.tile.rows, sweep.tile.depth) {
        return run(sweep);
    }
    let whole = sweep.tile;
    for rows in chunks(0..whole.rows, ROOM_BYTES / size_of::<T>() / (whole.depth * kernels.rows) * kernels.rows) {
        let (a, c) = (whole.a.wrapping_offset(rows.start as isize * a_row_stride), whole.c.wrapping_add(rows.start));
        sweep.tile = Tile { rows: rows.len(), a, c, ..whole };
        run(sweep);
    }
}

/// Writes out a matrix with a structure in full, and returns how far apart its columns are. The room must hold it.
#[inline(always)]
unsafe fn expand<T: Field>(
    kernels: &Kernels<T>,
    from: *const T,
    [row_stride, column_stride]: [isize; 2],
    side: usize,
    form: Form,
    to: *mut T,
) -> isize {
    let (from, width) = (from.expose_provenance() as u64, kernels.whole_registers(side));
    let job = Expanding { from, side, row_stride, column_stride, form, conjugate: false, to, width };
    // SAFETY: the caller's terms.
    unsafe { kernels.expand(T::TYPE, &job) };
    width as isize
}

/// For a triangular or symmetric A. C may overwrite B.
#[inline(never)]
unsafe fn expanding_a<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, a_row_stride: isize, form: Form) {
    let (mut room, tile, triangle) = (Room::new(), &mut sweep.tile, Triangle { form, offset: 0 });
    // SAFETY: the caller's terms.
    unsafe {
        tile.a_step = expand(kernels, tile.a, [a_row_stride, tile.a_step], tile.depth, form, room.start());
        tile.a = room.start();
        match form.fill {
            Fill::Zero if tile.rows <= kernels.rows => sweep.run_by_panel(kernels, triangle),
            Fill::Zero => sweep.run_by_triangle(kernels, triangle),
            _ => sweep.run(kernels),
        }
    }
}

/// For a symmetric B. It may have any strides, so it keeps the order that it has.
#[inline(never)]
unsafe fn expanding_b<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, form: Form) {
    let (mut room, tile) = (Room::new(), &mut sweep.tile);
    // SAFETY: the caller's terms.
    unsafe {
        (tile.b_stride, tile.b_step) = match [tile.b_stride, tile.b_step] {
            [stride, 1] => (expand(kernels, tile.b, [1, stride], tile.depth, form.transpose(), room.start()), 1),
            strides => (1, expand(kernels, tile.b, strides, tile.depth, form, room.start())),
        };
        (tile.b, sweep.panel_strides[1]) = (room.start(), kernels.columns as isize * tile.b_stride);
        sweep.run(kernels);
    }
}

/// For a triangular C, and an A whose columns are not dense.
#[inline(never)]
unsafe fn into_triangle<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, a_row_stride: isize, form: Form) {
    let mut room = Room::new();
    // SAFETY: the caller's terms, and the room holds A.
    unsafe {
        give_dense_columns(kernels, &mut sweep.tile, a_row_stride, room.start());
        sweep.run_into_whole_triangle(kernels, form);
    }
}

/// For a symmetrized product, whose [`Square`] the room must hold. Returns false if it lacks room for anything else.
#[inline(never)]
unsafe fn folding<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, a_row_stride: isize, form: Form) -> bool {
    let (mut room, Tile { rows: side, beta, c, c_stride, .. }) = (Room::new(), sweep.tile);
    let square = Square { start: room.start(), side, stride: kernels.whole_registers(side) as isize };
    (sweep.tile.c, sweep.tile.c_stride, sweep.tile.beta) = (square.start, square.stride, T::zero());
    // SAFETY: the caller's terms, and the room holds the square.
    unsafe {
        let is_done = multiply_plain(kernels, sweep, a_row_stride);
        if is_done {
            square.fold(beta, c, c_stride, form);
        }
        is_done
    }
}

#[inline(always)]
unsafe fn give_dense_columns<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, row_stride: isize, room: *mut T) {
    let width = kernels.whole_registers(tile.rows);
    // SAFETY: the caller's terms, and the room holds A.
    unsafe { kernels.copy_dense(tile.a, [row_stride, tile.a_step], [tile.rows, tile.depth], room, width) };
    (tile.a, tile.a_step) = (room, width as isize);
}
