//! Parts that need nothing from one another: each packs for itself, and may keep its sums in workspace.

use super::cost::{merge_cycles, threads_for};
use super::kernels::Storing;
use super::plan::Plan;
use super::product::{Block, Product};
use crate::host::{Shared, pointer};
use crate::team;
use crate::workspace::share_stride;
use anyblas_core::{Field, Layout, Matrix};
use std::ops::Range;

/// How a product's workspace is laid out: one share after another, each with packed A, packed B and a stage.
pub struct Independent<'a> {
    plan: &'a Plan,
    b_start: usize,
    stage_start: usize,
    stage_stride: usize,
    share_len: usize,
}

impl<'a> Independent<'a> {
    #[inline]
    pub fn new<T: Field>(plan: &'a Plan, product: &Product<T>) -> Self {
        let ([a_len, b_len], part) = (plan.room(product), plan.largest_part(product.sides()));
        let stage_stride = product.kernels.stage_stride(part.rows);
        let stage_len = if plan.stages_c { stage_stride * part.columns } else { 0 };
        let stage_start = a_len + b_len;
        let share_len = share_stride::<T>(stage_start + stage_len, plan.threads);
        Self { plan, b_start: a_len, stage_start, stage_stride, share_len }
    }

    /// Elements of workspace.
    #[inline]
    pub fn room(&self) -> usize {
        self.share_len * self.plan.threads
    }

    #[inline]
    pub unsafe fn run<T: Field>(&self, product: &Product<T>, room: *mut T) {
        let (plan, whole, room) = (self.plan, product.whole(), Shared(room));
        let share = |index: usize| room.get().wrapping_add(index * self.share_len);
        let is_deep = plan.parts.depth > 1;
        // SAFETY: the caller's terms. Parts have their own elements of C, or else their own stage.
        team::run_as_members(plan.threads, plan.parts.volume(), |member, index| unsafe {
            let (part, share) = (plan.part(&whole, index), share(if is_deep { index } else { member }));
            if !part.rows.is_empty() && !part.columns.is_empty() {
                self.multiply(product, &part, share);
                if plan.stages_c && !is_deep {
                    Self::deliver(product, &part, &self.stage(product, &part, share));
                }
            }
        });
        if is_deep {
            // SAFETY: every part has filled its stage.
            unsafe { self.merge(product, room) };
        }
    }

    /// Adds up the stages of each region of C in the order of their depths. Threads take some columns of a region each.
    #[inline(never)]
    unsafe fn merge<T: Field>(&self, product: &Product<T>, room: Shared<*mut T>) {
        let (Plan { parts, threads, .. }, whole) = (*self.plan, product.whole());
        let cycles = (whole.rows.len() * whole.columns.len() * parts.depth) as f32 * merge_cycles::<T>();
        let (threads, regions) = (threads_for(cycles, threads), parts.rows * parts.columns);
        let pieces = threads.div_ceil(regions);
        team::run(threads, regions * pieces, |index| {
            let first = index / pieces * parts.depth;
            let region = self.plan.part(&whole, first);
            let stage = |layer| self.stage(product, &region, room.get().wrapping_add((first + layer) * self.share_len));
            let Range { start, end } = team::share(region.columns.len(), 1, pieces, index % pieces);
            let piece = Block { columns: region.columns.start + start..region.columns.start + end, ..region.clone() };
            if piece.rows.is_empty() || piece.columns.is_empty() {
                return;
            }
            let (kernels, total) = (product.kernels, stage(0));
            // SAFETY: the caller's terms, and this piece of the stages and of C is this thread's alone.
            unsafe {
                (1..parts.depth)
                    .for_each(|layer| kernels.store(&storing(&piece, &stage(layer), kernels.one(), &total)));
                Self::deliver(product, &piece, &total);
            }
        });
    }

    unsafe fn multiply<T: Field>(&self, product: &Product<T>, part: &Block, share: *mut T) {
        let staged;
        let product = if self.plan.stages_c {
            staged = Product { beta: T::zero(), c: self.stage(product, part, share), finishes: false, ..*product };
            &staged
        } else {
            product
        };
        let b_room = share.wrapping_add(self.b_start);
        // SAFETY: the caller's terms.
        unsafe {
            product.multiply(self.plan, part, share, b_room);
            if product.has_second_pass() {
                product.mirror_image().multiply(self.plan, part, share, b_room);
            }
        }
    }

    /// A matrix with the structure of C, of which only this part is in memory.
    fn stage<T: Field>(&self, product: &Product<T>, part: &Block, share: *mut T) -> Matrix {
        let corner = part.rows.start + part.columns.start * self.stage_stride;
        let address = share.wrapping_add(self.stage_start).wrapping_sub(corner).expose_provenance();
        let layout = Layout { row_stride: 1, column_stride: self.stage_stride as isize, ..product.c.layout };
        Matrix::new(address as u64, product.kernels.sums, layout)
    }

    /// Writes a part's complete sums from a stage to C.
    unsafe fn deliver<T: Field>(product: &Product<T>, part: &Block, stage: &Matrix) {
        let (kernels, storing) = (product.kernels, storing(part, stage, product.beta, &product.c));
        // SAFETY: the caller's terms, and the stage holds the part's sums.
        unsafe {
            match product.epilogue() {
                Some(epilogue) => {
                    kernels.finish(&Storing { beta: product.beta + product.late_beta, ..storing }, &epilogue)
                }
                None => kernels.store(&storing),
            }
        }
    }
}

fn storing<'c, T>(part: &Block, stage: &Matrix, beta: T, c: &'c Matrix) -> Storing<'c, T> {
    let sums = Some(pointer::<T>(stage.at(part.rows.start, part.columns.start)).cast_const());
    Storing {
        sums,
        stride: stage.layout.column_stride,
        beta,
        c,
        rows: part.rows.clone(),
        columns: part.columns.clone(),
    }
}
