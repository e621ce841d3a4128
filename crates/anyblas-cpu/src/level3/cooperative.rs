//! Threads that go through the depth together, and help one another within each step.
//!
//! A step's C is cut into parts, and a part into units: a block of A times a few panels of B. A thread takes the units
//! of its own part, for which it packs each block of A once. Then it joins the part that has most left, if that repays
//! packing the block again. So a slow or absent thread costs little, and equal threads do no extra work.
//!
//! A thread waits only for units that others have started, so any number of threads will finish. Steps end in order,
//! and a unit is the same whoever runs it, so the bits do not depend on scheduling.

use super::pack::Panels;
use super::plan::{Cooperation, Plan};
use super::product::{Block, Product};
use crate::host::Shared;
use crate::team;
use crate::workspace::share_stride;
use anyblas_core::Field;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// Hands out the numbers from 0 afresh in each step. It holds the step above the count, so it is never reset.
#[repr(align(64))]
struct Queue(AtomicU64);

impl Queue {
    /// How many numbers are gone: any amount, to a thread that is still in an earlier step.
    fn taken(state: u64, step: usize) -> usize {
        state.saturating_sub((step as u64) << 32).min(u32::MAX.into()) as usize
    }

    /// Takes the next number, if it is wanted.
    fn take(&self, step: usize, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let advance = |state| is_wanted(Self::taken(state, step)).then(|| state.max((step as u64) << 32) + 1);
        self.0.fetch_update(Relaxed, Relaxed, advance).ok().map(|state| Self::taken(state, step))
    }
}

/// Elements of workspace for the queues, for the two shared panels of B, for a thread's own A, and for its whole share,
/// which goes on with its own B.
fn lens<T: Field>(plan: &Plan, terms: Cooperation, product: &Product<T>) -> [usize; 4] {
    let [a_len, b_len] = plan.room(product);
    let queues = (plan.parts.volume() + 1) * size_of::<Queue>() / size_of::<T>();
    let [shared_b, own_b] = if terms.shares_b { [b_len, 0] } else { [0, b_len] };
    [queues, shared_b, a_len, share_stride::<T>(a_len + own_b, plan.threads)]
}

/// Elements of workspace.
pub fn room<T: Field>(plan: &Plan, terms: Cooperation, product: &Product<T>) -> usize {
    let [queues, shared_b, _, share] = lens(plan, terms, product);
    queues + 2 * shared_b + plan.threads * share
}

pub unsafe fn run<T: Field>(plan: &Plan, terms: Cooperation, product: &Product<T>, room: *mut T) {
    let [queues_len, shared_b, own_a, share] = lens(plan, terms, product);
    // SAFETY: the workspace starts on a cache line with room for the queues, and zeros are fresh ones.
    let queues = unsafe {
        room.write_bytes(0, queues_len);
        std::slice::from_raw_parts(room.cast::<Queue>(), plan.parts.volume() + 1)
    };
    let (finished, room) = (AtomicUsize::new(0), Shared(room.wrapping_add(queues_len)));
    team::run(plan.threads, plan.threads, |member| {
        let a_room = room.get().wrapping_add(2 * shared_b + member * share);
        let b_rooms = if terms.shares_b {
            [0, shared_b].map(|at| room.get().wrapping_add(at))
        } else {
            [a_room.wrapping_add(own_a); 2]
        };
        let (pieces, parts) = (&queues[0], &queues[1..]);
        // SAFETY: the caller's terms.
        unsafe { Member { plan, terms, product, pieces, parts, finished: &finished, member, a_room, b_rooms }.work() }
    });
}

struct Member<'a, T: 'static> {
    plan: &'a Plan,
    terms: Cooperation,
    product: &'a Product<'a, T>,
    /// The pieces of a shared panel of B.
    pieces: &'a Queue,
    /// The units of each part.
    parts: &'a [Queue],
    /// How many pieces and units are done, over all steps.
    finished: &'a AtomicUsize,
    member: usize,
    a_room: *mut T,
    /// Steps take turns, so that a shared panel is packed while the last units of the step before still run.
    b_rooms: [*mut T; 2],
}

impl<T: Field> Member<'_, T> {
    unsafe fn work(&self) {
        let (Self { plan, product, .. }, whole) = (self, self.product.whole());
        let mut due = 0;
        for (index, step) in product.steps(plan, &whole).filter_map(|step| product.trim(step)).enumerate() {
            // SAFETY: the caller's terms. This member has seen the step before the last end, which freed the panel.
            unsafe {
                let b = self.terms.shares_b.then(|| self.pack_pieces(index, &step, &mut due)).flatten();
                team::wait_until(|| self.finished.load(Acquire) >= due);
                let mut next = Some(self.member);
                while let Some(part) = next {
                    self.multiply_units(index, &step, part, b);
                    next = self.part_to_join(index, &step);
                }
            }
            due += (0..self.parts.len()).map(|part| self.units(&plan.part(&step, part))).sum::<usize>();
        }
    }

    unsafe fn pack_pieces(&self, index: usize, step: &Block, due: &mut usize) -> Option<Panels<T>> {
        let (packer, pieces) = (self.product.b_packer(self.plan, step)?, self.plan.threads);
        let panels = packer.panels(self.b_rooms[index % 2]);
        while let Some(piece) = self.pieces.take(index, |piece| piece < pieces) {
            // SAFETY: the caller's terms, and this piece of the panel is this member's alone.
            unsafe { packer.pack_share(step.columns.clone(), &panels, pieces, piece) };
            self.finished.fetch_add(1, Release);
        }
        *due += pieces;
        Some(panels)
    }

    fn units(&self, part: &Block) -> usize {
        part.rows.len().div_ceil(self.plan.block.rows) * part.columns.len().div_ceil(self.terms.unit_columns)
    }

    /// Whoever starts a part stays until it is all taken, so only one that is not started must be joined.
    fn is_worth_joining(&self, taken: usize, units: usize) -> bool {
        taken < units && (taken == 0 || units - taken >= self.terms.units_worth_joining)
    }

    fn part_to_join(&self, index: usize, step: &Block) -> Option<usize> {
        let parts = (self.member + 1..self.parts.len()).chain(0..=self.member);
        let left = parts.filter_map(|part| {
            let taken = Queue::taken(self.parts[part].0.load(Relaxed), index);
            let units = self.units(&self.plan.part(step, part));
            self.is_worth_joining(taken, units).then(|| (part, units - taken))
        });
        left.min_by_key(|&(_, left)| std::cmp::Reverse(left)).map(|(part, _)| part)
    }

    unsafe fn multiply_units(&self, index: usize, step: &Block, part: usize, shared_b: Option<Panels<T>>) {
        let Self { plan, product, terms: Cooperation { unit_columns, .. }, .. } = *self;
        let (queue, part) = (&self.parts[part], plan.part(step, part));
        let (units, across) = (self.units(&part), part.columns.len().div_ceil(unit_columns));
        let (mut count, mut packed) = (0, None);
        while let Some(unit) =
            queue.take(index, |unit| if count == 0 { self.is_worth_joining(unit, units) } else { unit < units })
        {
            count += 1;
            let (row, column) =
                (part.rows.start + unit / across * plan.block.rows, part.columns.start + unit % across * unit_columns);
            let rows = row..part.rows.end.min(row + plan.block.rows);
            let block =
                Block { rows, columns: column..part.columns.end.min(column + unit_columns), depth: step.depth.clone() };
            if product.is_empty(&block) {
                continue;
            }
            // SAFETY: the caller's terms, and this unit of C is this member's alone.
            unsafe {
                let a = match packed {
                    Some((packed_row, a)) if packed_row == row => a,
                    _ => packed.insert((row, product.a_panels(plan, &block, self.a_room))).1,
                };
                let b = match shared_b {
                    Some(b) => b.skip((column - step.columns.start) / product.kernels.columns),
                    None => product.b_panels(plan, &block, self.b_rooms[0]),
                };
                product.multiply_block(plan, &block, step.depth.start == 0, a, b);
            }
        }
        self.finished.fetch_add(count, Release);
    }
}
