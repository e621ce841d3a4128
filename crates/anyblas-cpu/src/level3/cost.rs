//! What a product costs a core, in cycles. Only the ratios matter, and they are much the same on all recent cores.

use super::kernels::Kernels;
use super::product::Product;
use super::{has_dense_columns, is_plain};
use crate::panel::{LEVEL_3, WAYS};
use crate::simd::LINE;
use crate::workspace::PAGE;
use anyblas_core::primitives::Matmul;
use anyblas_core::{Field, Matrix};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Handing a part to a thread that is awake, and waiting for it.
pub const FORK_CYCLES: f32 = 4e3;
/// Cutting a dense line of an output between two threads, whose prefetchers take its cache lines from each other.
pub const BORDER_CYCLES: f32 = 200.0;
/// Cutting a dense line of an input that comes from afar: the prefetcher starts afresh on each piece, and runs on past
/// its end.
pub const CUT_CYCLES: f32 = 100.0;
/// With so many threads, most of what one reads was last written by another, and one of them is often late. Fewer do
/// best to keep out of one another's way.
pub const MANY_THREADS: usize = 4;
/// A packed block that a single panel of the other operand meets. It hardly leaves the core, and yet is wide enough to be
/// packed from whole cache lines.
pub const PASSING_BYTES: usize = 128 << 10;
/// An operand that meets at most this many lines of the other is read too few times to repay packing it.
pub const FEW_USES: usize = 96;
/// Bytes that a core moves in a cycle within its own caches, and from beyond them.
const NEAR_BYTES_PER_CYCLE: f32 = 32.0;
const FAR_BYTES_PER_CYCLE: f32 = 8.0;
/// An operand that is larger comes from there in part, even beside a large level-2 cache.
const FAR_BYTES: usize = 512 << 10;
/// Passes over an operand that transposing it is worth.
const TRANSPOSITION: f32 = 3.0;
/// The same for a C that is staged and then written across its lines.
const SCATTERING: f32 = 8.0;
/// Tiles with so few rows wait for each line of a B that comes from memory, which dot products would fetch ahead.
const AWAITING_ROWS: f32 = 8.0;
/// How much longer a term takes in a dot product, which loads more for each multiply-add.
const DOT_SLOWDOWN: f32 = 1.1;
/// Summing across a register and storing the one element.
const DOT_END_CYCLES: f32 = 3.0;

/// How many of the threads pay for this much work: a fork's cost for each, and two to spare.
#[inline]
pub fn threads_for(cycles: f32, threads: usize) -> usize {
    ((cycles / FORK_CYCLES) as usize).saturating_sub(2).clamp(1, threads)
}

/// What one member of a batch costs on a core with the widest registers, whatever its layout.
pub fn rough_cycles(job: &Matmul) -> f32 {
    /// Finding the operands, and starting and ending a kernel.
    const CALL_CYCLES: f32 = 30.0;
    let ((rows, columns, depth), scalar) = (job.shape(), job.a.scalar.sum());
    let [rows, columns, depth, size] = [rows, columns, depth, scalar.size()].map(|count| count as f32);
    let terms = rows * columns * depth * if scalar.is_complex() { 2.0 } else { 1.0 };
    CALL_CYCLES + size * (terms / 128.0 + (rows * columns + (rows + columns) * depth) / NEAR_BYTES_PER_CYCLE)
}

/// Bringing in one element from beyond a core's own caches.
pub fn fetch_cycles<T>() -> f32 {
    size_of::<T>() as f32 / FAR_BYTES_PER_CYCLE
}

/// Moving one element of a stage between the core that sums it and the one that adds it to the others.
pub fn merge_cycles<T>() -> f32 {
    3.0 * fetch_cycles::<T>()
}

/// Whether a core's share of an operand is too large to stay in its level-2 cache beside the others.
pub fn is_far(operand: &Matrix, lines: usize, depth: usize) -> bool {
    lines.saturating_mul(depth).saturating_mul(operand.scalar.size()) > FAR_BYTES.min(level_2_bytes() / 2)
}

/// Roughly how long one core takes over a product, and how.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cycles: f32,
    pub uses_dots: bool,
}

impl<T: Field> Product<'_, T> {
    /// This way round, with the kernels that suit it best.
    pub fn cost(&self) -> Cost {
        let (in_tiles, as_dots) = (self.cycles_in_tiles(), self.cycles_as_dots());
        Cost { cycles: in_tiles.min(as_dots), uses_dots: as_dots < in_tiles }
    }

    /// A triangle, in an operand or in C, leaves out half of them.
    pub fn share_of_terms(&self) -> f32 {
        if self.triangle().is_some() || !is_plain(&self.c.layout) { 0.5 } else { 1.0 }
    }

    /// Rows are paid for in whole registers.
    fn cycles_in_tiles(&self) -> f32 {
        let [rows, columns, depth] = self.sides().as_floats();
        let terms = self.share_of_terms() * self.kernels.whole_registers(self.sides().rows) as f32 * columns * depth;
        let passes = |x: &Matrix, if_not_dense| if has_dense_columns(&x.layout) { 1.0 } else { if_not_dense };
        // Only A can stream from memory across its lines.
        let is_b_slow = self.bt.layout.column_stride != 1
            && self.sides().rows <= FEW_USES
            && is_far(&self.bt, self.sides().columns, self.sides().depth);
        let is_b_awaited = rows <= AWAITING_ROWS && columns * depth > (2 * LEVEL_3 / size_of::<T>()) as f32;
        let b_passes = if is_b_slow { TRANSPOSITION } else { 1.0 + f32::from(is_b_awaited) };
        let moved = (rows * passes(&self.a, TRANSPOSITION) + columns * b_passes) * depth
            + rows * columns * passes(&self.c, SCATTERING);
        self.cycles_for(terms, moved)
    }

    /// No lane is idle, but the operands must be plain and the columns of B dense.
    fn cycles_as_dots(&self) -> f32 {
        let (Self { kernels, a, bt, c, .. }, sides) = (self, self.sides());
        let is_copied = kernels.group == 1 && self.job.patches.is_none();
        // A mirror image exchanges the operands.
        let is_dense = bt.layout.column_stride == 1 && (a.layout.column_stride == 1 || !self.job.symmetrize);
        if !is_copied || !is_dense || !is_plain(&a.layout) || !is_plain(&bt.layout) {
            return f32::INFINITY;
        }
        let [rows, columns, depth] = sides.as_floats();
        let columns_met = if is_plain(&c.layout) { sides.columns } else { sides.columns / 2 + 1 };
        let dots = (sides.rows.next_multiple_of(2) * columns_met.next_multiple_of(2)) as f32;
        // Only B is fetched ahead.
        let is_a_quick = a.layout.column_stride == 1 && !(rows > columns && is_far(a, sides.rows, sides.depth));
        let moved = (rows * if is_a_quick { 1.0 } else { TRANSPOSITION } + columns) * depth;
        self.cycles_for(DOT_SLOWDOWN * dots * depth, moved) + DOT_END_CYCLES * dots
    }

    fn cycles_for(&self, terms: f32, moved: f32) -> f32 {
        terms * self.kernels.cycles_per_term + moved * size_of::<T>() as f32 / NEAR_BYTES_PER_CYCLE
    }
}

impl<T> Kernels<T> {
    /// Whether lines that are a stride apart fall into so few sets of the level-1 cache that they are worth packing.
    /// The sets repeat with each page, and a stride just off a power of two is nearly as bad. The largest tiles do
    /// enough with each line to be fed from the level-2 cache.
    #[inline(always)]
    pub fn is_crowded(&self, stride: isize, lines: usize, uses: usize) -> bool {
        /// Fewer uses of each line do not repay a copy.
        const FEWEST_USES: usize = 16;
        let bytes = stride.unsigned_abs().wrapping_mul(size_of::<T>()).wrapping_add(4) & !15;
        self.lanes * size_of::<T>() < LINE
            && uses >= FEWEST_USES
            && bytes >= 4 * LINE
            && lines > (WAYS * PAGE) >> (bytes | PAGE).trailing_zeros()
    }
}

/// A core's level-2 cache, within the range that the blocking is made for.
pub fn level_2_bytes() -> usize {
    // Not a `OnceLock`, which a fork could leave locked.
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    if BYTES.load(Relaxed) == 0 {
        #[cfg(target_arch = "x86_64")]
        let kibibytes =
            raw_cpuid::CpuId::new().get_l2_l3_cache_and_tlb_info().map_or(0, |info| info.l2cache_size().into());
        #[cfg(not(target_arch = "x86_64"))]
        let kibibytes: usize = 1024;
        BYTES.store(usize::clamp(kibibytes, 256, 2048) << 10, Relaxed);
    }
    BYTES.load(Relaxed)
}
