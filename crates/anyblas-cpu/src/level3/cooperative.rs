//! Threads that go through the depth together, and help one another within each step.
//!
//! A step's C is cut into parts, and a part into units: a block of A times a few panels of B. A thread takes the units
//! of its own part, for which it packs each block of A once. Then it takes units from the far end of the part that
//! has most left. That is always worth while if it has that part's A already, and otherwise must repay packing it. So a
//! slow or absent thread costs little, and equal threads do no extra work.
//!
//! A thread waits only for units that others have started, so any number of threads will finish. Steps end in order,
//! and a unit is the same whoever runs it, so the bits do not depend on scheduling.

use super::countdown::Countdown;
use super::pack::Panels;
use super::plan::{Cooperation, Plan};
use super::product::{Block, Product};
use crate::host::Shared;
use crate::team;
use crate::workspace::share_stride;
use anyblas_core::Field;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

/// A part's work in each step. Whoever starts its units goes from the front, and helpers from the back, so that equal
/// calls find most of C in the same caches.
#[repr(align(64))]
struct Queue {
    all: Countdown,
    back: Countdown,
    /// Its one piece of a shared panel of B.
    piece: Countdown,
}

/// Elements of workspace for the queues, for the two shared panels of B, for a thread's own A, and for its whole share,
/// which goes on with its own B.
fn lens<T: Field>(plan: &Plan, terms: Cooperation, product: &Product<T>) -> [usize; 4] {
    let [a_len, b_len] = plan.room(product);
    let queues = plan.parts.volume() * size_of::<Queue>() / size_of::<T>();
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
    let parts = unsafe {
        room.write_bytes(0, queues_len);
        std::slice::from_raw_parts(room.cast::<Queue>(), plan.parts.volume())
    };
    let (finished, room) = (AtomicUsize::new(0), Shared(room.wrapping_add(queues_len)));
    team::run(plan.threads, plan.threads, |member| {
        let a_room = room.get().wrapping_add(2 * shared_b + member * share);
        let b_rooms = if terms.shares_b {
            [0, shared_b].map(|at| room.get().wrapping_add(at))
        } else {
            [a_room.wrapping_add(own_a); 2]
        };
        // Copies, whose cache lines all cross from the caller at once.
        let (plan, product) = (&{ *plan }, &{ *product });
        // SAFETY: the caller's terms.
        unsafe { Member { plan, terms, product, parts, finished: &finished, member, a_room, b_rooms }.work() }
    });
}

struct Member<'a, T: 'static> {
    plan: &'a Plan,
    terms: Cooperation,
    product: &'a Product<'a, T>,
    parts: &'a [Queue],
    /// How many pieces and units are done, over all steps.
    finished: &'a AtomicUsize,
    member: usize,
    a_room: *mut T,
    /// Steps take turns, so that a shared panel is packed while the last units of the step before still run.
    b_rooms: [*mut T; 2],
}

/// The rows of A that a member used last, and their panels.
type Held<T> = Option<(Range<usize>, Panels<T>)>;

impl<T: Field> Member<'_, T> {
    unsafe fn work(&self) {
        let (Self { plan, product, .. }, whole) = (self, self.product.whole());
        let (mut due, mut last) = (0, None);
        for (index, step) in product.steps(plan, &whole).filter_map(|step| product.trim(step)).enumerate() {
            if let Some(last) = &last.replace(step.clone()) {
                due += (0..self.parts.len()).map(|part| self.units(&plan.part(last, part))).sum::<usize>();
            }
            // SAFETY: the caller's terms. This member has seen the step before the last end, which freed the panel.
            unsafe {
                let b = self.terms.shares_b.then(|| self.pack_pieces(index, &step, &mut due)).flatten();
                team::wait_until(|| due == 0 || self.finished.load(Acquire) >= due);
                let (mut next, mut a, mut peers) = (Some((self.member, usize::MAX)), None, 0..0);
                while let Some((part, fewest)) = next {
                    if self.multiply_units(index, &step, part, fewest, &mut a, b) {
                        peers = plan.parts_with_rows_of(part);
                        // A peer would pack rows that their owner is overwriting.
                        debug_assert!(!self.product.overwrites(&self.product.a) || peers.len() == 1);
                    }
                    next = self.part_to_join(index, &peers);
                }
            }
        }
    }

    /// The parts, from this member's own on.
    fn round(&self) -> impl Iterator<Item = usize> {
        (self.member..self.parts.len()).chain(0..self.member)
    }

    /// A part's piece lies within its own columns, so it seldom leaves the cores that use it.
    unsafe fn pack_pieces(&self, index: usize, step: &Block, due: &mut usize) -> Option<Panels<T>> {
        let (packer, pieces, grid) = (self.product.b_packer(self.plan, step)?, self.parts.len(), self.plan.parts);
        let panels = packer.panels(self.b_rooms[index % 2]);
        for part in self.round().filter(|&part| self.parts[part].piece.take(index, 1, 1).is_some()) {
            let piece = part % grid.columns * grid.rows + part / grid.columns;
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

    /// A part, and the fewest units that it must still have. The `peers` need the A that this member holds. Whoever starts
    /// a part stays until it is all taken, so only one that is not started must be joined.
    fn part_to_join(&self, index: usize, peers: &Range<usize>) -> Option<(usize, usize)> {
        let gains = self.round().filter_map(|part| {
            let Some(left) = self.parts[part].all.left(index) else { return Some((usize::MAX, part, usize::MAX)) };
            let fewest = if peers.contains(&part) { 1 } else { self.terms.units_worth_joining.max(1) };
            Some((left.checked_sub(fewest)?, part, fewest))
        });
        gains.min_by_key(|&(gain, ..)| Reverse(gain)).map(|(_, part, fewest)| (part, fewest))
    }

    /// Starts a part, or joins it if it has so many units left. Returns whether there were any to take.
    unsafe fn multiply_units(
        &self,
        index: usize,
        step: &Block,
        part: usize,
        fewest: usize,
        held: &mut Held<T>,
        shared_b: Option<Panels<T>>,
    ) -> bool {
        let Self { plan, product, terms: Cooperation { unit_columns, .. }, .. } = *self;
        let (queue, part) = (&self.parts[part], plan.part(step, part));
        let (units, across) = (self.units(&part), part.columns.len().div_ceil(unit_columns));
        let Some(first) = queue.all.take(index, units, fewest) else { return false };
        let mut count = 0;
        while count == 0 || queue.all.take(index, units, 1).is_some() {
            let from_back = (first > 0).then(|| queue.back.take(index, units, 1)).flatten();
            let unit = from_back.map_or(count, |number| units - 1 - number);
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
                let a = match held {
                    Some((rows, a)) if *rows == block.rows => *a,
                    _ => held.insert((block.rows.clone(), product.a_panels(plan, &block, self.a_room))).1,
                };
                let b = match shared_b {
                    Some(b) => b.skip((column - step.columns.start) / product.kernels.columns),
                    None => product.b_panels(plan, &block, self.b_rooms[0]),
                };
                product.multiply_block(plan, &block, step.depth.start == 0, a, b);
            }
        }
        self.finished.fetch_add(count, Release);
        true
    }
}
