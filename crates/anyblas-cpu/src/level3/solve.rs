//! The `solve_block` primitive. Registers run across the right-hand sides, a tile's height of them at a time, so the
//! product's tiles do nearly all of the work and threads need nothing from one another.

use super::cost::{BORDER_CYCLES, FORK_CYCLES, MANY_THREADS, level_2_bytes, threads_for};
use super::kernels::{Kernels, Storing, Substitution, Sum, Tile};
use super::pack::{Packer, Panels};
use super::planner::SMALL_SIDE;
use super::sweep::{self, Walk};
use super::tiny::{Room, fits, is_tiny};
use super::{batch, has_dense_columns};
use crate::host::{Shared, address_in_batch, pointer, value};
use crate::loops::flag;
use crate::simd::LINE;
use crate::split::chunks;
use crate::workspace::{PAGE, out_of_memory, share_stride, try_with_scratch};
use crate::{Cpu, team};
use anyblas_core::primitives::{SolveBlock, Strategy};
use anyblas_core::{Batch, Field, Layout, Result, Scalar, with_scalar};
use std::ops::Range;

/// A thread's work above which evening out the load gains more than keeping each column of B on one core.
const LONG_CYCLES: f32 = 1e5;
/// What even the smallest solve takes.
const CALL_CYCLES: f32 = 200.0;
/// A thread's share of the workspace for the copy of a triangle.
const TRIANGLE_BYTES: usize = 8 << 20;
/// The panels of X that share one fetch of the triangle. More would only make the threads' parts coarser.
const MOST_PANELS: usize = 4;
/// The panels of X for a small triangle stay in the level-1 cache.
const NEAR_BYTES: usize = 24 << 10;
/// Up to this side, copying X out and back costs more than it saves, unless its stride crowds the cache.
const IN_PLACE_SIDE: usize = 128;

/// The side of the diagonal blocks. With too few right-hand sides to fill a register they are small, because products
/// can run their registers down the columns instead.
#[inline(always)]
pub fn solve_block_side(cpu: Cpu, job: &SolveBlock) -> usize {
    let (rows, size) = (job.b.layout.rows, job.b.scalar.size());
    let row_bytes = job.b.layout.columns.saturating_mul(size);
    if rows <= SMALL_SIDE || row_bytes < LINE { SMALL_SIDE } else { long_side(cpu, rows, row_bytes, size) }
}

/// A triangle takes up to half of the level-2 cache, unless many threads can each have right-hand sides of their own.
/// Then two panels of those do, and they stay on one core for longer.
fn long_side(cpu: Cpu, rows: usize, row_bytes: usize, size: usize) -> usize {
    let (threads, cache) = (cpu.threads(), level_2_bytes());
    let most = match threads >= MANY_THREADS && 2 * row_bytes > 3 * LINE * threads {
        true => (cache / 2 / (6 * LINE)).min((threads * TRIANGLE_BYTES / size).isqrt()),
        false => (cache / size).isqrt(),
    };
    rows.div_ceil(rows.div_ceil(most)).next_multiple_of(16)
}

/// Runs a [`SolveBlock`], on the terms of the primitive. A tiny one is found where this is inlined.
#[inline(always)]
pub unsafe fn solve_block(cpu: Cpu, job: &SolveBlock) -> Result<Strategy> {
    let is_single = matches!((job.count, job.a.batch, job.b.batch), (1, Batch::Stride(_), Batch::Stride(_)));
    // SAFETY: the caller's terms.
    with_scalar!(job.b.scalar, E => unsafe {
        if is_single && try_tiny(<E as Scalar>::Sum::kernels(cpu), job) { Ok("tiny") } else { run_any(cpu, &{ *job }) }
    })
}

#[inline(never)]
unsafe fn run_any(cpu: Cpu, job: &SolveBlock) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    with_scalar!(job.b.scalar, E => unsafe { run_batch(cpu, <E as Scalar>::Sum::kernels(cpu), job) })
}

unsafe fn run_batch<T: Field>(cpu: Cpu, kernels: &Kernels<T>, job: &SolveBlock) -> Result<Strategy> {
    // SAFETY: the caller's terms, for some members of the batch.
    batch::spread(cpu, job.count, CALL_CYCLES + cycles(kernels, job), &|cpu, mut members| unsafe {
        let mut member = *job;
        members.try_fold("", |_, index| {
            (member.a.address, member.b.address) = (address_in_batch(&job.a, index), address_in_batch(&job.b, index));
            if try_tiny(kernels, &member) { Ok("tiny") } else { run(cpu, kernels, &member) }
        })
    })
}

/// Solves and returns true, if the sides are short and B has dense rows or columns.
#[inline(always)]
unsafe fn try_tiny<T: Field>(kernels: &Kernels<T>, job: &SolveBlock) -> bool {
    let Layout { rows: side, columns: count, row_stride, column_stride, .. } = job.b.layout;
    if !is_tiny(kernels, [count, side, side], [row_stride, job.a.layout.column_stride])
        || column_stride != 1 && !(row_stride == 1 && fits::<T>(count, side))
    {
        return false;
    }
    // SAFETY: the caller's terms.
    unsafe {
        let (solver, b) =
            (Solver::new(kernels, job, Panels::in_place(&job.a, 0, 0, kernels.columns)), pointer(job.b.address));
        if column_stride == 1 {
            solver.solve_unpacked(b, row_stride, count)
        } else {
            solver.solve_across(b, column_stride, count)
        }
    }
    true
}

#[inline(always)]
fn cycles<T: Field>(kernels: &Kernels<T>, job: &SolveBlock) -> f32 {
    let Layout { rows: side, columns: count, .. } = job.b.layout;
    (side * (side + 4 * kernels.columns) / 2) as f32 * count as f32 * kernels.cycles_per_term
}

/// What a solve takes workspace for.
#[derive(Clone, Copy)]
struct Plan {
    threads: usize,
    packs_a: bool,
    /// The right-hand sides that a thread packs at once. With none, it solves them where they are.
    packed: usize,
}

impl Plan {
    fn best<T: Field>(cpu: Cpu, kernels: &Kernels<T>, job: &SolveBlock) -> Self {
        let Layout { rows: side, columns: count, row_stride, column_stride, .. } = job.b.layout;
        let (cycles, has_dense_rows, size) = (cycles(kernels, job), column_stride == 1, size_of::<T>());
        // Threads cut each row of B, which they read and then write. That costs each the same however many they are.
        let (threads, sharing) = (threads_for(cycles, cpu.threads()), FORK_CYCLES + 2.0 * side as f32 * BORDER_CYCLES);
        let threads = if has_dense_rows && cycles - cycles / (threads as f32) < sharing { 1 } else { threads };
        // Rows of A that are not dense come slowly from afar, but only many threads read them enough to repay a copy.
        let packs_a =
            threads >= MANY_THREADS && job.a.layout.column_stride != 1 && side * side * size > level_2_bytes();
        // A member of a batch has a block that was sized for the whole team, and one thread.
        let fits = side * side * size <= threads * TRIANGLE_BYTES;
        let packs_a = fits && (packs_a || kernels.is_crowded(job.a.layout.column_stride, side, count / 2));

        // In place, B is written again and again at those cuts, and rows whole pages apart share the caches' sets.
        let has_long_parts = threads == 1 || count * size >= threads * PAGE / 2;
        let is_spread = threads < MANY_THREADS && !(row_stride.unsigned_abs() * size).is_multiple_of(PAGE);
        let is_near = side <= IN_PLACE_SIDE && !kernels.is_crowded(row_stride, side / 4, side);
        let is_in_place = has_dense_rows && has_long_parts && (is_near || is_spread);
        let room = if side <= SMALL_SIDE { NEAR_BYTES } else { level_2_bytes() / 2 };
        let panels = if is_in_place { 0 } else { (room / (size * side * kernels.rows)).clamp(1, MOST_PANELS) };
        Self { threads, packs_a, packed: panels * kernels.rows }
    }
}

/// If memory is short, it does without the copy of A and packs one panel of X, and then none.
#[inline(never)]
unsafe fn run<T: Field>(cpu: Cpu, kernels: &Kernels<T>, job: &SolveBlock) -> Result<Strategy> {
    let best = Plan::best(cpu, kernels, job);
    let [less, least] = [kernels.rows, 0].map(|packed| Plan { packs_a: false, packed, ..best });
    // SAFETY: the caller's terms.
    [best, less, least].into_iter().find_map(|plan| unsafe { try_run(kernels, job, plan) }).ok_or_else(out_of_memory)
}

#[inline(always)]
unsafe fn try_run<T: Field>(kernels: &Kernels<T>, job: &SolveBlock, plan: Plan) -> Option<Strategy> {
    let (Plan { threads, packs_a, packed }, bt) = (plan, &job.b.transpose());
    let Layout { rows: count, columns: side, .. } = bt.layout;
    let packer =
        |matrix, is_b| Packer { kernels, matrix, joined: None, window: None, depth: 0..side, is_b, by_rows: false };
    let (a_packer, b_packer) = (packer(&job.a, true), packer(bt, false));
    let a_len = if packs_a { Packer::room(kernels, side, side, kernels.columns, true) } else { 0 };
    let b_len = share_stride::<T>(packed * (side + 1), threads);
    try_with_scratch::<T, _>(a_len + threads * b_len, |room| {
        let room = Shared(room);
        let a = || if packs_a { a_packer.panels(room.get()) } else { Panels::in_place(&job.a, 0, 0, kernels.columns) };
        if packs_a {
            // The rows of a triangle differ in length, so there are several pieces for each thread.
            let pieces = 4 * threads;
            // SAFETY: the caller's terms, and each piece has panels of its own.
            team::run(threads, pieces, |piece| unsafe { a_packer.pack_share(0..side, &a(), pieces, piece) });
        }
        // A long job has one block in each part, so that a slow thread takes fewer.
        let is_long = threads >= MANY_THREADS && packed > 0 && cycles(kernels, job) > threads as f32 * LONG_CYCLES;
        let parts = if is_long { count.div_ceil(packed).next_multiple_of(threads) } else { threads };
        // SAFETY: the caller's terms. Each part has its own columns of B, and each member its own workspace.
        team::run_as_members(threads, parts, |member, part| unsafe {
            let solver = Solver::new(kernels, job, a());
            let share = if parts == 1 { 0..count } else { team::share(count, kernels.lanes, parts, part) };
            if packed > 0 {
                let room = room.get().add(a_len + member * b_len);
                return chunks(share, packed).for_each(|columns| solver.solve_packed(&b_packer, columns, room));
            }
            // Where rows are not dense, a register can hold only one right-hand side.
            for columns in chunks(share, if has_dense_columns(&bt.layout) { MOST_PANELS * kernels.rows } else { 1 }) {
                solver.solve_unpacked(pointer(bt.at(columns.start, 0)), bt.layout.column_stride, columns.len());
            }
        });
        if packs_a { "packed" } else { "direct" }
    })
}

/// Its functions are unsafe on the terms of the job. X is B, or a copy of some of its columns.
struct Solver<'a, T> {
    kernels: &'a Kernels<T>,
    alpha: T,
    a: Panels<T>,
    side: usize,
    is_lower: bool,
    unit: bool,
    may_invert: bool,
}

impl<'a, T: Field> Solver<'a, T> {
    #[inline(always)]
    unsafe fn new(kernels: &'a Kernels<T>, job: &SolveBlock, a: Panels<T>) -> Self {
        let (Layout { rows: side, highest, unit, .. }, may_invert) =
            (job.a.layout, job.b.layout.columns > kernels.rows);
        // SAFETY: α is on the host.
        Self { kernels, alpha: unsafe { value(&job.alpha) }, a, side, is_lower: highest == 0, unit, may_invert }
    }

    /// Solves for some of B's columns, in room for their panels.
    #[inline]
    unsafe fn solve_packed(&self, packer: &Packer<T>, columns: Range<usize>, room: *mut T) {
        let (kernels, c) = (self.kernels, packer.matrix);
        // SAFETY: the caller's terms.
        unsafe {
            let x = packer.pack(columns.clone(), room);
            self.solve(room, x.step, x.panel_stride, kernels.whole_registers(columns.len()));
            for (panel, rows) in chunks(columns, kernels.rows).enumerate() {
                let sums = Some(x.at(panel, 0));
                kernels.store(&Storing { sums, stride: x.step, beta: T::zero(), c, rows, columns: 0..self.side });
            }
        }
    }

    /// Solves for an X that has dense rows.
    #[inline(always)]
    unsafe fn solve_unpacked(&self, x: *mut T, stride: isize, count: usize) {
        // SAFETY: the caller's terms.
        unsafe { self.solve(x, stride, self.kernels.rows as isize, count) }
    }

    /// Solves for a tiny B that has dense columns.
    #[inline(never)]
    unsafe fn solve_across(&self, b: *mut T, stride: isize, count: usize) {
        let (mut room, kernels) = (Room::new(), self.kernels);
        let (x, width) = (room.start(), kernels.whole_registers(count));
        // SAFETY: the caller's terms, and the room holds B.
        unsafe {
            kernels.transpose(b, stride, [count, self.side], x, width as isize, true);
            self.solve_unpacked(x, width as isize, width);
            kernels.transpose(x, width as isize, [self.side, count], b, stride, false);
        }
    }

    /// For each few rows of X, in each panel: takes out the rows that are known, and substitutes through the diagonal.
    #[inline(never)]
    unsafe fn solve(&self, x: *mut T, stride: isize, panel_stride: isize, count: usize) {
        let &Self { kernels, ref a, side, is_lower, .. } = self;
        let (sign, row) = (if is_lower { 1 } else { -1 }, |row: usize| x.wrapping_offset(row as isize * stride));
        let mut substitution = Substitution {
            count,
            alpha: self.alpha,
            a: a.start,
            a_row_stride: sign * a.row_stride,
            a_column_stride: sign * a.step,
            conjugate: flag(&a.conjugate),
            unit: flag(&self.unit),
            may_invert: flag(&self.may_invert),
            x,
            x_panel_stride: panel_stride,
            x_row_stride: sign * stride,
        };
        for (panel, rows) in Walk::new(side, kernels.columns, !is_lower) {
            let (known, first) = if is_lower { (0..rows.start, rows.start) } else { (rows.end..side, rows.end - 1) };
            let corner = a.at(panel as usize, first).wrapping_offset((first - rows.start) as isize * a.row_stride);
            substitution.a = corner;
            substitution.alpha = if known.is_empty() { self.alpha } else { T::one() };
            substitution.x = row(first);
            // SAFETY: the caller's terms. Only the triangle of A is read.
            unsafe {
                if !known.is_empty() {
                    let left = Panels {
                        start: row(known.start),
                        row_stride: 1,
                        step: stride,
                        panel_stride,
                        conjugate: false,
                        next: None,
                    };
                    let right = Panels { start: a.at(panel as usize, known.start), ..*a };
                    let mut tile = Tile::new(-T::one(), &left, &right, self.alpha, stride, known.len());
                    (tile.columns, tile.c) = (rows.len(), row(rows.start));
                    for (index, columns) in chunks(0..count, kernels.rows).enumerate() {
                        tile.rows = columns.len();
                        sweep::multiply(kernels, &mut tile, sign * a.panel_stride, index);
                        (tile.a, tile.c) = (tile.a.wrapping_offset(panel_stride), tile.c.wrapping_offset(panel_stride));
                    }
                }
                kernels.substitute(rows.len(), &substitution);
            }
        }
    }
}
