//! Threads that go through the depth together, sharing each packed panel of B.
//!
//! Every step is some tasks that pack a piece of the panel and then one task for each part of C. Threads take tasks in
//! that order, and a task waits only for earlier ones, so there is no barrier and any number of threads will finish.
//! A part takes its steps in order, whoever runs them, so the bits do not depend on scheduling.

use super::plan::Plan;
use super::product::Product;
use crate::Cpu;
use crate::host::Shared;
use crate::team::{self, wait_until};
use anyblas_core::Field;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The most parts that a plan has for each thread.
pub const PARTS_PER_THREAD: usize = 4;

/// Elements of workspace: two panels of B, so that one is packed while the other is in use, and each thread's A.
pub fn room<T: Field>(plan: &Plan, product: &Product<T>) -> usize {
    let [a_len, b_len] = plan.room(product.kernels);
    2 * b_len + plan.threads * a_len
}

#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

struct Progress {
    tasks_taken: Counter,
    /// For each of the two panels, over all its steps so far.
    pieces_packed: [Counter; 2],
    parts_multiplied: [Counter; 2],
    /// For each part.
    steps_done: [AtomicUsize; PARTS_PER_THREAD * Cpu::MAX_THREADS],
}

pub unsafe fn run<T: Field>(plan: &Plan, product: &Product<T>, room: *mut T) {
    let progress = Progress {
        tasks_taken: Counter::default(),
        pieces_packed: Default::default(),
        parts_multiplied: Default::default(),
        steps_done: [const { AtomicUsize::new(0) }; _],
    };
    let room = Shared(room);
    // SAFETY: the caller's terms.
    team::run(plan.threads, plan.threads, |member| unsafe { work(plan, product, &progress, room.get(), member) });
}

unsafe fn work<T: Field>(plan: &Plan, product: &Product<T>, progress: &Progress, room: *mut T, member: usize) {
    let ([a_len, b_len], width) = (plan.room(product.kernels), product.kernels.columns);
    let (pieces, parts) = (if plan.packs_b { 2 * plan.threads } else { 0 }, plan.part_count());
    let a_room = room.wrapping_add(2 * b_len + member * a_len);
    let take = || progress.tasks_taken.0.fetch_add(1, Relaxed);
    let mut task = take();
    for (index, step) in product.steps(plan, &product.whole()).enumerate() {
        let (first_piece, turn, earlier_turns) = (index * (pieces + parts), index % 2, index / 2);
        let (Counter(packed), Counter(multiplied)) = (&progress.pieces_packed[turn], &progress.parts_multiplied[turn]);
        let packer = product.b_packer(plan, &step);
        let b = packer
            .as_ref()
            .map_or_else(|| product.b_in_place(&step), |packer| packer.panels(room.wrapping_add(turn * b_len)));

        while task < first_piece + pieces
            && let Some(packer) = &packer
        {
            wait_until(|| multiplied.load(Acquire) >= earlier_turns * parts);
            let piece = team::share(step.columns.len(), width, pieces, task - first_piece);
            if !piece.is_empty() {
                let columns = step.columns.start + piece.start..step.columns.start + piece.end;
                // SAFETY: the panel's last users are done, and this piece of it is this task's alone.
                unsafe { packer.pack(columns, b.at(piece.start / width, 0).cast_mut()) };
            }
            packed.fetch_add(1, Release);
            task = take();
        }

        while task < first_piece + pieces + parts {
            let part_index = task - first_piece - pieces;
            let (part, steps_done) = (plan.part(&step, part_index), &progress.steps_done[part_index]);
            wait_until(|| packed.load(Acquire) >= (earlier_turns + 1) * pieces && steps_done.load(Acquire) == index);
            if !part.columns.is_empty() {
                let b = b.skip((part.columns.start - step.columns.start) / width);
                // SAFETY: the panel is packed, and this part of C is this task's alone.
                unsafe { product.multiply_step(plan, &part, step.depth.start == 0, b, a_room) };
            }
            steps_done.store(index + 1, Release);
            multiplied.fetch_add(1, Release);
            task = take();
        }
    }
}
