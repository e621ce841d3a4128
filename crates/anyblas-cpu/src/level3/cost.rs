//! What a product costs a core, in cycles. Only the ratios matter, and they are much the same on all recent cores.

use super::kernels::{DOT_COLUMNS, Kernels};
use super::plan::{Sides, knob};
use super::product::Product;
use super::{has_dense_columns, is_plain};
use anyblas_core::{Field, Matrix};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Bytes that a core moves in a cycle from beyond its own caches.
pub const BYTES_PER_CYCLE: f32 = 8.0;

impl<T: Field> Product<T> {
    #[inline(always)]
    pub fn sides(&self) -> Sides {
        Sides { rows: self.c.layout.rows, columns: self.c.layout.columns, depth: self.a.layout.columns }
    }

    /// Roughly how long one core takes, this way round.
    pub fn cycles(&self) -> f32 {
        self.cycles_in_tiles().min(self.cycles_as_dots())
    }

    /// No lane is idle, but loads hold up the multiply-adds, and each element of C costs a sum across a register.
    pub fn cycles_as_dots(&self) -> f32 {
        let Self { kernels, a, bt, c, .. } = self;
        if bt.layout.column_stride != 1 || ![a, bt, c].iter().all(|x| is_plain(&x.layout)) {
            return f32::INFINITY;
        }
        let sides = self.sides();
        let [rows, columns, depth] = [sides.rows, sides.columns, sides.depth].map(|side| side as f32);
        let terms = (sides.rows.next_multiple_of(kernels.dot_rows.div_ceil(2))
            * sides.columns.next_multiple_of(DOT_COLUMNS)) as f32
            * depth;
        let elements = (rows * if a.layout.column_stride == 1 { 1.0 } else { 4.0 } + columns) * depth;
        knob("DOTC", 150) as f32 / 100.0 * terms * kernels.cycles_per_term()
            + 8.0 * rows * columns
            + elements * size_of::<T>() as f32 / (4.0 * BYTES_PER_CYCLE)
    }

    /// Whole registers of multiply-adds, the operands' traffic, and a
    /// transposition of A or C if their columns are not dense.
    pub fn cycles_in_tiles(&self) -> f32 {
        let sides = self.sides();
        let [rows, columns, depth] = [sides.rows, sides.columns, sides.depth].map(|side| side as f32);
        let terms = self.kernels.whole_registers(sides.rows) as f32 * columns * depth;
        let share = if self.triangle().is_some() || !is_plain(&self.c.layout) { 0.5 } else { 1.0 };
        let passes = |x: &Matrix, if_not_dense: f32| if has_dense_columns(&x.layout) { 1.0 } else { if_not_dense };
        let elements = rows * depth * passes(&self.a, 3.0) + columns * depth + rows * columns * passes(&self.c, 8.0);
        terms * share * self.kernels.cycles_per_term() + elements * size_of::<T>() as f32 / (4.0 * BYTES_PER_CYCLE)
    }
}

impl<T: Field> Kernels<T> {
    /// A core does two registers of real multiply-adds in a cycle.
    pub fn cycles_per_term(&self) -> f32 {
        (if T::TYPE.is_complex() { 1.0 } else { 0.5 }) / self.lanes as f32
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
