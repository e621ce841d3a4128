//! One product with its factors read, and the loops from a block of it down to its tiles.

use super::cost::{PASSING_BYTES, level_2_bytes};
use super::kernels::{Kernels, Storing, Tile};
use super::pack::{Form, Packer, Panels};
use super::plan::{Plan, Sides};
use super::sweep::{Sweep, Triangle};
use super::{has_dense_columns, is_plain, within};
use crate::host::{address_in_batch, pointer};
use crate::split::chunks;
use anyblas_core::primitives::{Epilogue, Matmul};
use anyblas_core::{Field, Fill, Layout, Matrix, Window};
use std::ops::Range;

/// C = αAB + βC. Registers run down the columns of A and C.
#[derive(Clone, Copy)]
pub struct Product<'a, T: 'static> {
    pub kernels: &'static Kernels<T>,
    pub alpha: T,
    pub a: Matrix,
    /// The transpose of B, so that both operands have the depth along their rows.
    pub bt: Matrix,
    pub beta: T,
    pub c: Matrix,
    /// What this is a member of, and which one. The job has the epilogue and the patches.
    pub job: &'a Matmul,
    pub index: usize,
    pub is_transposed: bool,
    /// The job's β if the epilogue applies it, in which case the tiles' is 0. Otherwise this one is 0.
    pub late_beta: T,
    /// Whether there is an epilogue, and C is not a stage.
    pub finishes: bool,
    /// Whether each panel goes on with that of the [mirror image](Self::mirror_image), so that one pass adds both.
    pub is_joined: bool,
}

/// A box in the space of a product's terms.
#[derive(Clone)]
pub struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub depth: Range<usize>,
}

/// Whether some elements are absent or are ones that are not stored.
#[inline(always)]
fn is_triangular(layout: &Layout) -> bool {
    layout.fill == Fill::Zero && !is_plain(layout)
}

/// The rows that are stored in any of these columns.
#[inline(always)]
fn rows_stored_in(layout: &Layout, columns: &Range<usize>) -> Range<usize> {
    layout.stored_rows(columns.start).start..layout.stored_rows(columns.end - 1).end
}

/// The epilogue of one member of a batch, which must have it.
pub unsafe fn select(mut epilogue: Epilogue, index: usize) -> Epilogue {
    for matrix in [&mut epilogue.addend].into_iter().chain(&mut epilogue.bias) {
        // SAFETY: the caller's promise.
        matrix.address = unsafe { address_in_batch(matrix, index) };
    }
    epilogue
}

impl<'a, T: Field> Product<'a, T> {
    /// The job as it stands, with no member selected yet.
    #[inline(always)]
    pub fn new(kernels: &'static Kernels<T>, job: &'a Matmul, alpha: T, beta: T) -> Self {
        // Scales must not meet βC.
        let adds_late = job.epilogue.as_ref().is_some_and(|late| late.addend != job.c || late.scales != [None; 2]);
        let [beta, late_beta] = if adds_late { [T::zero(), beta] } else { [beta, T::zero()] };
        let (a, bt, c, finishes) = (job.a, job.b.transpose(), job.c, job.epilogue.is_some());
        Self {
            kernels,
            alpha,
            a,
            bt,
            beta,
            c,
            job,
            index: 0,
            is_transposed: false,
            late_beta,
            finishes,
            is_joined: false,
        }
    }

    /// Turns to a member of the batch, which must have it.
    #[inline(always)]
    pub unsafe fn select(&mut self, index: usize) {
        // SAFETY: the caller's promise.
        let [a, b, c] = [&self.job.a, &self.job.b, &self.job.c].map(|x| unsafe { address_in_batch(x, index) });
        [self.a.address, self.bt.address] = if self.is_transposed { [b, a] } else { [a, b] };
        (self.c.address, self.index) = (c, index);
    }

    /// The job's epilogue, for this member and this way round, if it is this product's to apply.
    pub unsafe fn epilogue(&self) -> Option<Epilogue> {
        let job = self.finishes.then(|| if self.is_transposed { self.job.transpose() } else { *self.job })?;
        // SAFETY: the member was selected.
        job.epilogue.map(|epilogue| unsafe { select(epilogue, self.index) })
    }

    /// Whether the old C is needed after the sums are complete.
    #[inline(always)]
    pub fn reads_c_late(&self) -> bool {
        !self.late_beta.is_zero() && self.job.epilogue.as_ref().is_some_and(|late| late.addend == self.job.c)
    }

    /// The window of A and that of B, for an operand that is patches.
    #[inline(always)]
    pub fn windows(&self) -> [Option<&'a Window>; 2] {
        match &self.job.patches {
            Some(patches) if patches.in_a != self.is_transposed => [Some(&patches.window), None],
            patches => [None, patches.as_ref().map(|patches| &patches.window)],
        }
    }

    #[inline(always)]
    pub fn whole(&self) -> Block {
        Block { rows: 0..self.c.layout.rows, columns: 0..self.c.layout.columns, depth: 0..self.a.layout.columns }
    }

    #[inline(always)]
    pub fn sides(&self) -> Sides {
        Sides { rows: self.c.layout.rows, columns: self.c.layout.columns, depth: self.a.layout.columns }
    }

    /// The same product, as Cᵀ = αBᵀAᵀ + βCᵀ.
    #[inline(always)]
    pub fn transpose(&self) -> Self {
        Self { a: self.bt, bt: self.a, c: self.c.transpose(), is_transposed: !self.is_transposed, ..*self }
    }

    /// The product that adds the mirror image of αAB to C.
    pub fn mirror_image(&self) -> Self {
        let plain = Self { a: self.bt, bt: self.a, beta: T::one(), ..*self };
        match self.c.layout.fill {
            Fill::ConjugateMirror => Self { alpha: self.alpha.conj(), a: plain.a.conj(), bt: plain.bt.conj(), ..plain },
            _ => plain,
        }
    }

    /// Whether the mirror image is left to be added by itself.
    #[inline(always)]
    pub fn has_second_pass(&self) -> bool {
        self.job.symmetrize && !self.is_joined
    }

    /// How deep the panels are for some of the depth.
    #[inline(always)]
    pub fn packed_depth(&self, depth: usize) -> usize {
        depth << usize::from(self.is_joined)
    }

    /// The operand that is triangular, if one is.
    #[inline(always)]
    pub fn triangle(&self) -> Option<&Layout> {
        [&self.a.layout, &self.bt.layout].into_iter().find(|layout| is_triangular(layout))
    }

    /// Whether C takes the place of this operand.
    #[inline(always)]
    pub fn overwrites(&self, operand: &Matrix) -> bool {
        operand.address == self.c.address && self.triangle().is_some()
    }

    /// A block cut into the steps that share one packed panel of B.
    ///
    /// With a triangular operand, each element of C meets the diagonal first. That is where β applies, and it lets C
    /// overwrite the other operand, since what a step overwrites is packed by then and is not needed again.
    #[inline(always)]
    pub fn steps(&self, plan: &Plan, block: &Block) -> impl Iterator<Item = Block> {
        let backwards = self.triangle().is_some_and(|triangle| triangle.highest == 0);
        chunks(block.columns.clone(), plan.block.columns).backwards_if(backwards).flat_map(move |columns| {
            let depths = chunks(block.depth.clone(), plan.block.depth).backwards_if(backwards);
            depths.map(move |depth| Block { rows: block.rows.clone(), columns: columns.clone(), depth })
        })
    }

    /// A step without the rows or columns that a triangular operand lacks at its depth, if any are left.
    pub fn trim(&self, mut step: Block) -> Option<Block> {
        for (operand, lines) in [(&self.a.layout, &mut step.rows), (&self.bt.layout, &mut step.columns)] {
            if is_triangular(operand) {
                *lines = within(&rows_stored_in(operand, &step.depth), lines);
            }
        }
        (!step.rows.is_empty() && !step.columns.is_empty()).then_some(step)
    }

    /// Whether a block has no term that counts.
    #[inline(always)]
    pub fn is_empty(&self, Block { rows, columns, depth }: &Block) -> bool {
        let lacks = |layout, rows, columns| within(&rows_stored_in(layout, columns), rows).is_empty();
        is_triangular(&self.a.layout) && lacks(&self.a.layout, rows, depth)
            || is_triangular(&self.bt.layout) && lacks(&self.bt.layout, columns, depth)
            || lacks(&self.c.layout, rows, columns)
    }

    /// Computes a part on this thread, in the workspace that the plan sets aside for one.
    #[inline]
    pub unsafe fn multiply(&self, plan: &Plan, part: &Block, a_room: *mut T, b_room: *mut T) {
        for step in self.steps(plan, part).filter(|step| !self.is_empty(step)) {
            // SAFETY: the caller's terms, for blocks of the part.
            unsafe {
                let is_first = step.depth.start == part.depth.start;
                if plan.packs_b && step.rows.len() <= plan.block.rows && self.triangle().is_none() {
                    self.multiply_by_one_block(plan, &step, is_first, a_room, b_room);
                    continue;
                }
                let b = self.b_panels(plan, &step, b_room);
                let blocks = chunks(step.rows.clone(), plan.block.rows).map(|rows| Block { rows, ..step.clone() });
                for block in blocks.filter(|block| !self.is_empty(block)) {
                    let a = self.a_panels(plan, &block, a_room);
                    let a = Panels { next: plan.streams_a.then(|| self.next_a(&step, &block)), ..a };
                    self.multiply_block(plan, &block, is_first, a, b);
                }
            }
        }
    }

    /// The corner of the block of A that follows: down the step, or else at the top of the next.
    fn next_a(&self, step: &Block, Block { rows, depth, .. }: &Block) -> *const T {
        let (row, depth) =
            if rows.end < step.rows.end { (rows.end, depth.start) } else { (step.rows.start, depth.end) };
        Panels::in_place(&self.a, row, depth, 0).start
    }

    /// With one block of A, each element of B is packed for a single pass. It is packed just before, and stays near.
    unsafe fn multiply_by_one_block(&self, plan: &Plan, step: &Block, is_first: bool, a_room: *mut T, b_room: *mut T) {
        let panel_bytes =
            self.kernels.columns * self.kernels.steps(self.packed_depth(step.depth.len())) * size_of::<T>();
        let bytes = if step.rows.len() <= self.kernels.rows { PASSING_BYTES } else { level_2_bytes() / 2 };
        let panels = (bytes / panel_bytes).max(1);
        // SAFETY: the caller's terms, for blocks of the step.
        unsafe {
            let a = self.a_panels(plan, step, a_room);
            for columns in chunks(step.columns.clone(), panels * self.kernels.columns) {
                let block = Block { columns, ..step.clone() };
                if !self.is_empty(&block) {
                    self.multiply_block(plan, &block, is_first, a, self.b_panels(plan, &block, b_room));
                }
            }
        }
    }

    #[inline(always)]
    pub unsafe fn a_panels(&self, plan: &Plan, block: &Block, room: *mut T) -> Panels<T> {
        let (kernels, matrix, width) = (self.kernels, &self.a, self.kernels.rows);
        if !plan.packs_a {
            return Panels::in_place(matrix, block.rows.start, block.depth.start, width);
        }
        let (window, depth) = (self.windows()[0], block.depth.clone());
        let packer = Packer {
            kernels,
            matrix,
            joined: self.is_joined.then(|| self.mirror_image().a),
            window,
            depth,
            is_b: false,
            by_rows: plan.uses_dots,
        };
        // SAFETY: the caller's terms.
        unsafe { packer.pack(block.rows.clone(), room) }
    }

    #[inline(always)]
    pub unsafe fn b_panels(&self, plan: &Plan, block: &Block, room: *mut T) -> Panels<T> {
        match self.b_packer(plan, block) {
            // SAFETY: the caller's terms.
            Some(packer) => unsafe { packer.pack(block.columns.clone(), room) },
            None if self.kernels.group > 1 => {
                let panels = Panels::in_place(&self.bt, 0, 0, self.kernels.columns / self.kernels.group);
                Panels { start: pointer(self.bt.at(block.columns.start, block.depth.start)), ..panels }
            }
            None => Panels::in_place(&self.bt, block.columns.start, block.depth.start, self.kernels.columns),
        }
    }

    #[inline(always)]
    pub fn b_packer(&self, plan: &Plan, block: &Block) -> Option<Packer<'_, T>> {
        let (kernels, matrix) = (self.kernels, &self.bt);
        let (window, depth) = (self.windows()[1], block.depth.clone());
        let is_copied = is_plain(&matrix.layout) && window.is_none() && kernels.group == 1;
        let by_rows = plan.uses_dots || is_copied && !has_dense_columns(&matrix.layout);
        plan.packs_b.then_some(Packer {
            kernels,
            matrix,
            joined: self.is_joined.then(|| self.mirror_image().bt),
            window,
            depth,
            is_b: true,
            by_rows,
        })
    }

    /// Computes a block whose operands are ready. `is_first` says that no step came before it.
    #[inline(always)]
    pub unsafe fn multiply_block(&self, plan: &Plan, block: &Block, is_first: bool, a: Panels<T>, b: Panels<T>) {
        let beta = if is_first { self.beta } else { self.kernels.one() };
        // SAFETY: the caller's terms.
        unsafe {
            if self.finishes && block.depth.end == self.a.layout.columns {
                self.multiply_and_finish(plan, block, beta, a, b);
            } else {
                self.multiply_panels(plan, block, beta, a, b);
            }
        }
    }

    /// C holds the sums. Each panel of it gets its epilogue while it is still near.
    #[inline(never)]
    unsafe fn multiply_and_finish(&self, plan: &Plan, block: &Block, beta: T, a: Panels<T>, b: Panels<T>) {
        // SAFETY: the caller's terms, for the panels of the block.
        unsafe {
            let (Some(epilogue), c) = (self.epilogue(), &self.c) else { return };
            for (panel, columns) in chunks(block.columns.clone(), self.kernels.columns).enumerate() {
                self.multiply_panels(
                    plan,
                    &Block { columns: columns.clone(), ..block.clone() },
                    beta,
                    a,
                    b.skip(panel),
                );
                let sums = Some(pointer::<T>(c.at(block.rows.start, columns.start)).cast_const());
                let (stride, rows) = (c.layout.column_stride, block.rows.clone());
                self.kernels.finish(&Storing { sums, stride, beta: self.late_beta, c, rows, columns }, &epilogue);
            }
        }
    }

    #[inline(always)]
    unsafe fn multiply_panels(&self, plan: &Plan, block: &Block, beta: T, a: Panels<T>, b: Panels<T>) {
        let (Block { rows, columns, depth }, kernels, c_stride) = (block, self.kernels, self.c.layout.column_stride);
        let c = pointer::<T>(self.c.address).wrapping_offset(rows.start as isize + columns.start as isize * c_stride);
        let tile = Tile::new(self.alpha, &a, &b, beta, c_stride, self.packed_depth(depth.len()));
        let tile = Tile { rows: rows.len(), columns: columns.len(), c, ..tile };
        let mut sweep = Sweep { tile, panel_strides: [a.panel_stride, b.panel_stride] };
        let triangle = |matrix: &Matrix, rows: &Range<usize>, columns: &Range<usize>| {
            Form::of(&matrix.layout).map(|form| Triangle { form, offset: rows.start as isize - columns.start as isize })
        };
        let input = triangle(&self.a, rows, depth).or(triangle(&self.bt, columns, depth));
        // SAFETY: the caller's terms.
        unsafe {
            if plan.uses_dots {
                sweep.run_as_dots(kernels, a.row_stride, triangle(&self.c, rows, columns));
            } else if let Some(triangle) = input.filter(|triangle| triangle.form.fill == Fill::Zero) {
                sweep.tile.beta = self.beta;
                match is_plain(&self.a.layout) {
                    true => sweep.run_by_wedges(kernels, triangle),
                    false => sweep.run_by_triangle(kernels, triangle),
                }
            } else if let Some(triangle) = triangle(&self.c, rows, columns) {
                sweep.run_into_triangle(kernels, triangle);
            } else if let Some(block) = kernels.block {
                block(&sweep);
            } else if a.next.is_some() {
                sweep.run_down(kernels, a.next);
            } else if kernels.is_packed(&sweep.tile) && rows.len() >= kernels.rows || kernels.group > 1 {
                sweep.run_tiles::<true>(kernels);
            } else {
                sweep.run(kernels);
            }
        }
    }
}
