//! Products with short sides go straight to the tiles, with no plan and no workspace but the stack.
//!
//! The way in is inlined into the caller, where most of what it asks is known, so such a job is never written to memory.

use super::cost::level_2_bytes;
use super::kernels::{Expanding, Kernels, MAX_HEIGHT, Sum, Tile};
use super::pack::{Form, Panels};
use super::planner::SMALL_SIDE;
use super::sweep::{Sweep, Triangle};
use super::{has_dense_columns, thin};
use crate::Cpu;
use crate::host::{address_in_batch, pointer, value};
use crate::simd::{Isa, LINE, with_isa};
use crate::split::chunks;
use crate::workspace::OnStack;
use anyblas_core::primitives::Matmul;
use anyblas_core::{Batch, Field, Fill, Matrix};
use std::ops::Range;

/// The stack's room for an operand, with its columns padded to whole lines.
pub const ROOM_BYTES: usize = 18 << 10;
/// With a longer side, a job is worth sharing for its traffic alone.
const LONGEST: usize = 1 << 12;
/// Up to this many terms, times the bytes of each, a job is one thread's work and stays in its caches.
const TERM_BYTES: usize = 2 << 20;

/// The members of a batch are fetched this many ahead, if each is short enough not to fill the core's queue of misses.
const LEAD: usize = 8;
const FETCHED_BYTES: usize = 512;

/// The side from which a symmetric B takes longer to write out than a second pass over a short C takes to start.
const MIRROR_SIDE: usize = 14;
/// The side of a triangular C from which a second pass over it costs more than copying shallow operands.
const JOINED_SIDE: usize = 8;

pub type Room = OnStack<ROOM_BYTES>;

/// Whether a job with these sides gains nothing from a plan. Registers run along the first.
#[inline(always)]
pub fn is_tiny<T>([rows, columns, depth]: [usize; 3]) -> bool {
    let (longest, line) = (rows.max(columns).max(depth), LINE / size_of::<T>());
    let is_brief = || rows.max(line) * columns * depth <= TERM_BYTES / size_of::<T>();
    longest <= SMALL_SIDE || longest <= LONGEST && rows.min(columns) > 1 && is_brief()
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
        (self.a_row_stride == 1) & self.is_plain()
    }

    #[inline(always)]
    fn is_plain(&self) -> bool {
        let [a, bt, c] = self.forms;
        a.is_none() & bt.is_none() & c.is_none() & !self.symmetrize
    }

    /// Computes the product and returns true, unless it needs more room than the stack has.
    #[inline(always)]
    unsafe fn multiply<T: Field>(self, kernels: &Kernels<T>, sweep: &mut Sweep<T>) -> bool {
        // SAFETY: the caller's terms.
        unsafe {
            match self.forms {
                _ if self.is_plain() && thin::is_faster(kernels, &sweep.tile, self.a_row_stride) => {
                    thin::multiply(kernels, &mut sweep.tile, self.a_row_stride)
                }
                _ if self.is_direct() => sweep.run(kernels),
                [None, Some(form), _] if form.fill == Fill::Zero && self.a_row_stride == 1 => {
                    sweep.run_by_wedges(kernels, Triangle { form, offset: 0 })
                }
                [None, Some(form), _] if self.a_row_stride == 1 && suits_mirror(kernels, &sweep.tile) => {
                    sweep.run_by_mirror(kernels, form)
                }
                [.., Some(form)] if self.suits_dots(kernels, &sweep.tile) => {
                    multiply_into_triangle(kernels, sweep, &{ self }, form, None)
                }
                _ if self.fits(&sweep.tile) => multiply_structured(kernels, sweep, &{ self }),
                _ => return false,
            }
        }
        true
    }

    /// Whether a triangular C is quicker as dot products.
    #[inline(always)]
    fn suits_dots<T: Field>(&self, kernels: &Kernels<T>, tile: &Tile<T>) -> bool {
        let half = Tile { columns: tile.columns / 2 + 1, ..*tile };
        tile.a_step == 1 && tile.b_step == 1 && thin::is_faster(kernels, &half, self.a_row_stride)
    }

    /// Whether the room holds the operand that the tiles cannot read, if there is one.
    #[inline(always)]
    fn fits<T>(&self, &Tile { rows, columns, depth, .. }: &Tile<T>) -> bool {
        let copies_a = (self.a_row_stride != 1) | self.forms[0].is_some() | self.symmetrize;
        let copied = match (copies_a, self.forms[1].is_some()) {
            (false, false) => 0,
            (true, false) if self.is_plain() => rows.min(MAX_HEIGHT * LINE / size_of::<T>()),
            (true, false) => rows,
            (false, true) => columns,
            (true, true) => return false,
        };
        fits::<T>(copied, depth)
    }
}

/// Whether a second pass over C costs less than writing out a symmetric B.
#[inline(always)]
fn suits_mirror<T: Field>(kernels: &Kernels<T>, tile: &Tile<T>) -> bool {
    tile.depth >= MIRROR_SIDE + 2 * kernels.registers(tile.rows)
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
        let Some(([a, bt, c], structure)) = orient::<T>(job) else { return false };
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
    let Some(([a, bt, c], structure)) = orient::<T>(job) else { return false };
    let mut sweep = sweep(kernels, alpha, &a, &bt, beta, &c);
    let (first, panel_strides) = (sweep.tile, sweep.panel_strides);
    let is_one_tile = structure.is_direct() && first.rows <= kernels.rows && first.columns <= kernels.columns;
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
fn orient<T: Field>(job: &Matmul) -> Option<([Matrix; 3], Structure)> {
    let Matmul { a, b, c, .. } = job;
    if !((a.scalar == T::TYPE) & job.epilogue.is_none() & job.patches.is_none()) {
        return None;
    }
    let [a, bt, c] = match (c.layout.row_stride, c.layout.column_stride) {
        (1, _) => [*a, b.transpose(), *c],
        (_, 1) => [b.transpose(), *a, c.transpose()],
        _ => return None,
    };
    let structure = Structure {
        a_row_stride: if has_dense_columns(&a.layout) { 1 } else { a.layout.row_stride },
        forms: [Form::of(&a.layout), Form::of(&bt.layout), Form::of(&c.layout)],
        symmetrize: job.symmetrize,
    };
    is_tiny::<T>([c.layout.rows, c.layout.columns, a.layout.columns]).then_some(([a, bt, c], structure))
}

#[inline(always)]
fn sweep<T: Field>(kernels: &Kernels<T>, alpha: T, a: &Matrix, bt: &Matrix, beta: T, c: &Matrix) -> Sweep<T> {
    let (left, right) = (Panels::in_place(a, 0, 0, 0), Panels::in_place(bt, 0, 0, kernels.columns));
    let tile = Tile::new(alpha, &left, &right, beta, c.layout.column_stride, a.layout.columns);
    let tile = Tile { rows: c.layout.rows, columns: c.layout.columns, c: pointer(c.address), ..tile };
    Sweep { tile, panel_strides: [kernels.rows as isize, right.panel_stride] }
}

/// An operand that the tiles cannot read is written out in full on the stack.
#[inline(never)]
unsafe fn multiply_structured<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, structure: &Structure) {
    let (&Structure { a_row_stride, forms: [a_form, b_form, c_form], .. }, tile) = (structure, &mut sweep.tile);
    let mut room = Room::new();
    let room = room.start();
    let expand = |form, from: *const T, [row_stride, column_stride]: [isize; 2], side| {
        let (from, width) = (from.expose_provenance() as u64, kernels.whole_registers(side));
        let job = Expanding { from, side, row_stride, column_stride, form, conjugate: false, to: room, width };
        // SAFETY: the caller's terms, and the room holds the operand.
        unsafe { kernels.expand(T::TYPE, &job) };
        width as isize
    };
    // SAFETY: the caller's terms. C may overwrite the other operand of a triangle.
    unsafe {
        if let Some(form) = c_form {
            return multiply_into_triangle(kernels, sweep, structure, form, Some(room));
        }
        if structure.is_plain() && !fits::<T>(tile.rows, tile.depth) {
            return multiply_by_rows(kernels, sweep, a_row_stride, room);
        }
        match a_form {
            Some(form) => {
                tile.a_step = expand(form, tile.a, [a_row_stride, tile.a_step], tile.rows);
                tile.a = room;
            }
            None => give_dense_columns(kernels, tile, a_row_stride, room),
        }
        if let Some(form) = b_form {
            // B may have any strides, so it keeps the order that it has.
            (tile.b_stride, tile.b_step) = match [tile.b_stride, tile.b_step] {
                [stride, 1] => (expand(form.transpose(), tile.b, [1, stride], tile.depth), 1),
                strides => (1, expand(form, tile.b, strides, tile.depth)),
            };
            (tile.b, sweep.panel_strides[1]) = (room, kernels.columns as isize * tile.b_stride);
        }
        match a_form {
            Some(form) if form.fill == Fill::Zero => match tile.rows <= kernels.rows {
                true => sweep.run_by_panel(kernels, Triangle { form, offset: 0 }),
                false => sweep.run_by_triangle(kernels, Triangle { form, offset: 0 }),
            },
            _ => sweep.run(kernels),
        }
    }
}

/// For a plain A that must be copied, and of which the room holds only some rows.
#[inline(never)]
unsafe fn multiply_by_rows<T: Field>(kernels: &Kernels<T>, sweep: &mut Sweep<T>, a_row_stride: isize, room: *mut T) {
    let whole = sweep.tile;
    for rows in chunks(0..whole.rows, ROOM_BYTES / size_of::<T>() / (whole.depth * kernels.rows) * kernels.rows) {
        let (a, c) = (whole.a.wrapping_offset(rows.start as isize * a_row_stride), whole.c.wrapping_add(rows.start));
        sweep.tile = Tile { rows: rows.len(), a, c, ..whole };
        // SAFETY: the caller's terms, and the room holds these rows.
        unsafe {
            give_dense_columns(kernels, &mut sweep.tile, a_row_stride, room);
            sweep.run(kernels);
        }
    }
}

/// With no room for a copy of A, it takes dot products.
#[inline(never)]
unsafe fn multiply_into_triangle<T: Field>(
    kernels: &Kernels<T>,
    sweep: &mut Sweep<T>,
    &Structure { a_row_stride, symmetrize, .. }: &Structure,
    form: Form,
    room: Option<*mut T>,
) {
    let Tile { rows, a, a_step, b, b_step, b_stride, c, conjugate: [conjugate_a, conjugate_b], .. } = sweep.tile;
    let triangle = Triangle { form, offset: 0 };
    // SAFETY: the caller's terms.
    let run = |sweep: &mut Sweep<T>, row_stride| unsafe {
        let Some(room) = room else { return sweep.run_as_dots(kernels, row_stride, Some(triangle)) };
        give_dense_columns(kernels, &mut sweep.tile, row_stride, room);
        sweep.run_into_triangle(kernels, triangle);
    };
    let (Tile { depth, alpha, .. }, is_adjoint) = (sweep.tile, form.fill == Fill::ConjugateMirror);
    let passes_match = (conjugate_a != conjugate_b) == is_adjoint && (!is_adjoint || alpha == alpha.conj());
    if let Some(room) = room
        && symmetrize
        && (passes_match || !T::TYPE.is_complex())
        && rows >= JOINED_SIDE.max(depth)
        && fits::<T>(rows, 3 * depth)
    {
        // A, B and A again: the first two meet the last two in one pass.
        let (width, a) = (kernels.whole_registers(rows), (a, [a_row_stride, a_step]));
        for (index, (from, strides)) in [a, (b, [b_stride, b_step]), a].into_iter().enumerate() {
            // SAFETY: the caller's terms, and the room holds all three.
            unsafe { kernels.copy_dense(from, strides, [rows, depth], room.add(index * depth * width), width) };
        }
        let (tile, step) = (&mut sweep.tile, width as isize);
        (tile.a, tile.b, tile.depth) = (room, room.wrapping_add(depth * width), 2 * depth);
        (tile.a_step, tile.b_step, tile.b_stride, sweep.panel_strides[1]) = (step, step, 1, kernels.columns as isize);
        return run(sweep, 1);
    }
    run(sweep, a_row_stride);
    if symmetrize {
        let tile = &mut sweep.tile;
        (tile.rows, tile.columns, tile.c, tile.beta) = (rows, rows, c, T::one());
        (tile.a, tile.a_step, tile.b, tile.b_step, tile.b_stride) = (b, b_step, a, a_step, a_row_stride);
        tile.conjugate = [conjugate_b != is_adjoint, conjugate_a != is_adjoint];
        tile.alpha = if is_adjoint { tile.alpha.conj() } else { tile.alpha };
        sweep.panel_strides[1] = kernels.columns as isize * a_row_stride;
        run(sweep, b_stride);
    }
}

#[inline(always)]
unsafe fn give_dense_columns<T: Field>(kernels: &Kernels<T>, tile: &mut Tile<T>, row_stride: isize, room: *mut T) {
    if row_stride != 1 {
        let width = kernels.whole_registers(tile.rows);
        // SAFETY: the caller's terms, and the room holds A.
        unsafe { kernels.copy_dense(tile.a, [row_stride, tile.a_step], [tile.rows, tile.depth], room, width) };
        (tile.a, tile.a_step) = (room, width as isize);
    }
}
