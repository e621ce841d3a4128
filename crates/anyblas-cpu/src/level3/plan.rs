//! The cost model: which way round a product runs, what is packed, the size of its blocks, and how threads share it.

use super::cost::{BYTES_PER_CYCLE, level_2_bytes};
use super::kernels::Kernels;
use super::pack::Packer;
use super::product::{Block, Product};
use super::{has_dense_columns, is_plain};
use crate::team;
use anyblas_core::primitives::Strategy;
use anyblas_core::{Field, Matrix};

pub fn knob(name: &str, default: usize) -> usize {
    static KNOBS: std::sync::OnceLock<Vec<(String, usize)>> = std::sync::OnceLock::new();
    let knobs = KNOBS.get_or_init(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.into(), v.parse().ok()?))).collect()
    });
    knobs.iter().find(|knob| knob.0 == name).map_or(default, |knob| knob.1)
}

/// Up to this side, everything is in the level-1 cache or near it, and planning would cost more than it saves.
pub const SMALL_SIDE: usize = 48;
/// Cycles of work that repay handing a part to a thread that is awake.
pub const CYCLES_PER_THREAD: f32 = 8e3;
/// Cycles of work that make a part's own packing too small to matter, so that it may be cut again to even out the load.
const CYCLES_PER_SPARE_PART: f32 = 2e6;

/// With at most this many rows or columns in C, the other operand is read too few times to repay packing it.
const SKINNY_SIDE: usize = 32;
/// Strided lines that are read at once where an operand streams from memory: what the processor's prefetcher follows.
const STREAMS: usize = 32;
/// The level-1 cache that any recent core has.
const NEAR_BYTES: usize = 32 << 10;
/// A packed panel of B lives in the shared cache. Two of them, or one and a stage, stay within a thread's allowance.
const PANEL_BYTES: usize = 8 << 20;
const STAGE_BYTES: usize = 4 << 20;

/// Counts along the three sides of a product.
#[derive(Clone, Copy, Debug)]
pub struct Sides {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
}

/// How to compute a product.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub strategy: Strategy,
    pub threads: usize,
    /// How many parts each side is cut into, and at multiples of what.
    pub parts: Sides,
    pub grain: Sides,
    /// The largest block of a part that is packed and multiplied at once.
    pub block: Sides,
    /// Whether registers run along the depth, not down the columns.
    pub uses_dots: bool,
    pub packs_a: bool,
    pub packs_b: bool,
    /// Whether a part's sums are kept in workspace until they are complete.
    pub stages_c: bool,
    /// Whether the threads go through the depth together, and whether they then pack one panel of B for all.
    pub cooperates: bool,
    pub shares_b: bool,
    /// The columns that a cooperating thread takes at a time.
    pub unit_columns: usize,
    /// The fewest units left in a part that repay a second thread's packing of its A.
    pub units_worth_joining: usize,
    /// Whether later rows hold more work, so that they should start first.
    pub is_bottom_heavy: bool,
}

const ONE: Sides = Sides { rows: 1, columns: 1, depth: 1 };

impl Plan {
    /// Chooses a plan, and transposes the product if that is cheaper.
    #[inline]
    pub fn new<T: Field>(product: &mut Product<T>, threads: usize, symmetrize: bool) -> Self {
        let Sides { rows, columns, depth } = product.sides();
        let is_small = rows.max(columns).max(depth) <= SMALL_SIDE;
        let prefers_transpose = match is_small {
            true => !has_dense_columns(&product.c.layout),
            false => product.transpose().cycles() < product.cycles(),
        };
        if prefers_transpose {
            *product = product.transpose();
        }
        let Product { a, bt, c, .. } = &*product;

        let must_pack = |x: &Matrix| x.scalar != T::TYPE || !is_plain(&x.layout) || product.overwrites(x);
        let must_pack_as_a = |x: &Matrix| must_pack(x) || !has_dense_columns(&x.layout);
        let plan = Self {
            strategy: "small",
            threads: 1,
            parts: ONE,
            grain: ONE,
            block: product.sides(),
            uses_dots: false,
            packs_a: must_pack_as_a(a) || symmetrize && must_pack_as_a(bt),
            packs_b: must_pack(bt),
            stages_c: c.scalar != T::TYPE || !has_dense_columns(&c.layout),
            cooperates: false,
            shares_b: false,
            unit_columns: 0,
            units_worth_joining: 0,
            is_bottom_heavy: false,
        };
        if is_small { plan } else { plan.refine(product, threads, symmetrize) }
    }

    fn refine<T: Field>(mut self, product: &Product<T>, threads: usize, symmetrize: bool) -> Self {
        let Product { kernels, a, bt, c, .. } = product;
        let (Sides { rows, columns, depth }, cache) = (product.sides(), level_2_bytes() / size_of::<T>());
        let near = NEAR_BYTES / size_of::<T>();

        // B's columns are read in place at full speed if they are dense. Otherwise packing pays once there is reuse.
        let is_b_strided = bt.layout.column_stride != 1 || symmetrize && a.layout.column_stride != 1;
        self.packs_a |= columns > knob("SKINNY", SKINNY_SIDE) && rows * depth > knob("NEARA", 8) * near;
        self.packs_b |= knob("PACKB", 0) == 1
            || is_b_strided
                && rows > knob("SKINNY", SKINNY_SIDE).max(kernels.rows)
                && columns * depth > knob("NEARB", 8) * near;
        self.uses_dots = product.cycles_as_dots() < product.cycles_in_tiles();
        if self.uses_dots {
            self.packs_a = a.scalar != T::TYPE || a.layout.column_stride != 1;
        }
        let streams_a = !self.packs_a && !self.uses_dots && rows > 4 * kernels.rows && rows * depth > cache / 2;
        let streams_b = !self.packs_b && is_b_strided && columns > 4 * kernels.rows && columns * depth > cache / 2;
        let streams = (streams_a || streams_b) && product.triangle().is_none();

        // Where a structured operand's panel crosses the diagonal, it must not straddle two steps of the depth.
        self.grain = Sides { rows: kernels.lanes, columns: kernels.columns, depth: 16 };
        if !is_plain(&a.layout) {
            (self.grain.rows, self.grain.depth) = (kernels.rows, kernels.rows);
        } else if !is_plain(&bt.layout) {
            self.grain.depth = 4 * kernels.columns;
        }
        self.is_bottom_heavy = a.layout.highest == 0 || c.layout.highest == 0;

        let most_depth = if streams {
            knob("STREAMS", STREAMS)
        } else if self.uses_dots {
            (knob("DOTB", NEAR_BYTES) / size_of::<T>() / rows).max(deepest(kernels))
        } else {
            deepest(kernels)
        };
        self.block.depth = even_run(depth, most_depth, self.grain.depth);
        let most_rows =
            if streams_a { knob("SROWS", 4) * kernels.rows } else { cache * knob("L2", 50) / 100 / self.block.depth };
        let most_columns = if self.packs_b {
            knob("PANEL", PANEL_BYTES) / size_of::<T>() / (self.block.depth + 2 * kernels.lanes)
        } else {
            columns
        };

        let cycles = product.cycles();
        self.threads = ((cycles / knob("CPT", CYCLES_PER_THREAD as usize) as f32) as usize).clamp(1, threads);
        let is_long = cycles / self.threads as f32 > knob("COOP", 100_000) as f32;
        self.cooperates = self.threads > 1
            && !self.stages_c
            && !streams
            && !self.uses_dots
            && (is_long || product.overwrites(bt) && knob("TRB", 1) == 1);
        if self.threads > 1 {
            self.share(product, cycles, most_rows);
        }
        if self.stages_c || streams {
            // A streaming product passes over C at every step, so its parts must stay in the cache.
            self.shrink_parts(
                product,
                if self.packs_a && self.packs_b { STAGE_BYTES / size_of::<T>() } else { cache / 4 },
            );
        }

        let part = self.largest_part(product);
        self.block.rows = even_run(part.rows, most_rows, kernels.rows);
        self.block.columns =
            even_run(if self.cooperates { columns } else { part.columns }, most_columns, kernels.columns);
        if self.cooperates {
            self.shares_b = self.packs_b
                && (product.overwrites(bt)
                    || part.rows * self.parts.rows
                        > knob("SHARE", 2)
                            * self.block.rows
                            * if knob("SHAREP", 1) == 1 { self.parts.rows } else { 1 }
                            / 2);
            let panel_cycles =
                (self.block.rows * self.block.depth * kernels.columns) as f32 * kernels.cycles_per_term();
            let fewest = if self.packs_b && !self.shares_b { knob("UNITP", 4) } else { 1 };
            self.unit_columns = kernels.columns * ((knob("UNIT", 20_000) as f32 / panel_cycles) as usize).max(fewest);
            let columns_worth_joining =
                knob("JOIN", 3) as f32 * size_of::<T>() as f32 / BYTES_PER_CYCLE / kernels.cycles_per_term();
            self.units_worth_joining =
                if product.overwrites(a) { usize::MAX } else { columns_worth_joining as usize / self.unit_columns };
            if !self.shares_b {
                self.block.columns = columns;
            }
        }
        self.strategy = match self {
            Self { parts: Sides { depth: 2.., .. }, .. } => "deep",
            Self { cooperates: true, .. } => "large",
            Self { uses_dots: true, .. } => "dots",
            _ if streams => "skinny",
            _ => "blocked",
        };
        self
    }

    /// Chooses the threads, and the cuts that let the slowest of them finish first.
    fn share<T: Field>(&mut self, product: &Product<T>, cycles: f32, most_rows: usize) {
        let Product { a, bt, c, .. } = product;
        let sides = product.sides();
        let fewest_parts = match product.triangle() {
            _ if !is_plain(&c.layout) => {
                if self.cooperates {
                    knob("TRIC", 2)
                } else {
                    4
                }
            }
            Some(_) if !self.cooperates => 2,
            _ => 1,
        };
        let most_parts = if self.cooperates && !product.overwrites(a) { fewest_parts } else { 4 };
        let parts = self.threads
            * ((cycles / self.threads as f32 / knob("SPARE", CYCLES_PER_SPARE_PART as usize) as f32) as usize)
                .clamp(fewest_parts, most_parts);

        let fetch = size_of::<T>() as f32 / BYTES_PER_CYCLE;
        // What a kernel reads in place arrives while it computes.
        let a_cost = if self.packs_a { fetch } else { fetch / 2.0 };
        let time = |parts: &Sides| {
            let part = Self { parts: *parts, ..*self }.largest_part(product);
            let [rows, columns, depth] = [part.rows, part.columns, part.depth].map(|side| side as f32);
            let b_cost = if self.packs_b { fetch * knob("BCOST", 100) as f32 / 100.0 } else { fetch / 2.0 }
                * part.rows.div_ceil(most_rows) as f32;
            let waves = (parts.rows * parts.columns * parts.depth).div_ceil(self.threads) as f32;
            let merging = if parts.depth > 1 { parts.depth as f32 * rows * columns * fetch } else { 0.0 };
            waves * depth * (rows * columns * product.kernels.cycles_per_term() + rows * a_cost + columns * b_cost)
                + merging
        };
        // Parts must not overwrite what others still read. Cooperating parts have copied all of B by then.
        let row_cuts =
            if product.overwrites(bt) && !self.cooperates { 1 } else { sides.rows.div_ceil(self.grain.rows) };
        let column_cuts = if product.overwrites(a) { 1 } else { sides.columns.div_ceil(self.grain.columns) };
        let grids =
            (1..=row_cuts.min(parts)).map(|rows| Sides { rows, columns: (parts / rows).min(column_cuts), depth: 1 });
        let may_cut_depth =
            product.triangle().is_none() && sides.rows * sides.columns * size_of::<T>() <= level_2_bytes() / 4;
        let deep = Sides { depth: self.threads.min(sides.depth.div_ceil(self.grain.depth)), ..ONE };
        let timed = grids.chain(may_cut_depth.then_some(deep)).map(|parts| (time(&parts), parts));
        self.parts = timed.min_by(|x, y| x.0.total_cmp(&y.0)).map_or(ONE, |(_, parts)| parts);
        self.threads = self.threads.min(self.part_count());
        self.stages_c |= self.parts.depth > 1;
        self.cooperates &= self.parts.depth == 1 && self.threads > 1;
    }

    /// Cuts the longer side of the parts until each has at most `elements` of C, as far as overwriting allows.
    fn shrink_parts<T: Field>(&mut self, product: &Product<T>, elements: usize) {
        let Product { a, bt, .. } = product;
        while self.parts.depth == 1 {
            let part = self.largest_part(product);
            let may_cut_rows = !product.overwrites(bt) && part.rows > self.grain.rows;
            let may_cut_columns = !product.overwrites(a) && part.columns > self.grain.columns;
            if part.rows * part.columns <= elements || !(may_cut_rows || may_cut_columns) {
                break;
            }
            let cuts_rows = may_cut_rows && (part.rows >= part.columns || !may_cut_columns);
            *(if cuts_rows { &mut self.parts.rows } else { &mut self.parts.columns }) *= 2;
        }
    }

    #[inline]
    pub fn part_count(&self) -> usize {
        self.parts.rows * self.parts.columns * self.parts.depth
    }

    /// One part of a block. It may be empty.
    #[inline]
    pub fn part(&self, block: &Block, index: usize) -> Block {
        let Self { parts, grain, .. } = self;
        if self.part_count() == 1 {
            return block.clone();
        }
        let cut = |range: &std::ops::Range<usize>, grain, parts, part| {
            let share = team::share(range.len(), grain, parts, part);
            range.start + share.start..range.start + share.end
        };
        let row = index / parts.columns % parts.rows;
        Block {
            rows: cut(
                &block.rows,
                grain.rows,
                parts.rows,
                if self.is_bottom_heavy { parts.rows - 1 - row } else { row },
            ),
            columns: cut(&block.columns, grain.columns, parts.columns, index % parts.columns),
            depth: cut(&block.depth, grain.depth, parts.depth, index % parts.depth),
        }
    }

    #[inline]
    pub fn largest_part<T: Field>(&self, product: &Product<T>) -> Sides {
        let (sides, Self { parts, grain, .. }) = (product.sides(), self);
        let first = |len, grain, parts| if parts == 1 { len } else { team::share(len, grain, parts, 0).len() };
        Sides {
            rows: first(sides.rows, grain.rows, parts.rows),
            columns: first(sides.columns, grain.columns, parts.columns),
            depth: first(sides.depth, grain.depth, parts.depth),
        }
    }

    /// Elements of workspace for a block of A and for a panel of B.
    #[inline]
    pub fn room<T: Field>(&self, kernels: &Kernels<T>) -> [usize; 2] {
        let Sides { rows, columns, depth } = self.block;
        let columns = if self.cooperates && !self.shares_b { self.unit_columns } else { columns };
        [
            if self.packs_a { Packer::room(kernels, rows, depth, kernels.rows, self.uses_dots) } else { 0 },
            if self.packs_b { Packer::room(kernels, columns, depth, kernels.columns, true) } else { 0 },
        ]
    }
}

/// The depth of a step. More spreads the cost of updating C, but leaves room for fewer rows of A in the cache.
fn deepest<T>(_: &Kernels<T>) -> usize {
    knob(
        "KC",
        if size_of::<T>() == 16 {
            256
        } else if size_of::<T>() == 8 {
            384
        } else {
            512
        },
    )
}

/// The length of the fewest equal runs of about `most` that cover `len`, as a multiple of `grain` unless one does.
fn even_run(len: usize, most: usize, grain: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most.max(1))).next_multiple_of(grain) }
}
