//! Chooses a product's plan from its costs and the size of the caches.

use super::cost::{
    BORDER_CYCLES, CUT_CYCLES, Cost, FEW_USES, FORK_CYCLES, MANY_THREADS, PASSING_BYTES, fetch_cycles, is_far,
    level_2_bytes, merge_cycles, threads_for,
};
use super::plan::{Cooperation, Plan, Sides};
use super::product::Product;
use super::{has_dense_columns, is_plain};
use crate::Cpu;
use anyblas_core::{Field, Fill, Matrix};
use std::iter::successors;

/// Up to this side, everything is in the level-1 cache or near it, and planning would cost more than it saves.
pub const SMALL_SIDE: usize = 48;
/// The depth of a step for the widest type. A deeper one spreads the cost of updating C, but its block of A has fewer rows
/// to spread the cost of fetching B.
const STEP_DEPTH: usize = 256;
/// With this many uses of an operand, packing it costs too little to be worth avoiding.
const MANY_USES: usize = 256;
/// With fewer, it is read in place if it spans no more than the smallest level-2 cache.
const NEAR_BYTES: usize = 256 << 10;
/// The depth of a step where an operand streams from memory: the lines that the processor's prefetcher follows at once.
const STREAMS: usize = 32;
/// The height of a block of a streaming A. It stays near for all the columns, while the next is fetched.
const STREAMED_BYTES: usize = 576;
/// The block of A that dot products keep in the level-1 cache.
const DOTS_BYTES: usize = 32 << 10;
/// Packing both operands of a symmetrized product costs less than a pass over a C that is this many times as wide.
const NARROWNESS: usize = 5;
/// A thread's workspace. A packed panel of B, which lives in the shared cache, takes half of it, and a stage a quarter.
const WORKSPACE_BYTES: usize = 16 << 20;
/// The work above which meeting the others at every step costs less than waiting for the slowest at the end.
const COOPERATION_CYCLES: f32 = 1.5e5;
/// The work that a cooperating thread takes at a time: far more than an atomic operation on a contended line.
const UNIT_CYCLES: f32 = 1e4;
/// Work that makes a part's own packing too small to matter, so that it may be cut again to even out the load.
const SPARE_PART_CYCLES: f32 = 2e6;

/// What a plan may use.
#[derive(Clone, Copy)]
pub struct Limits {
    threads: usize,
    /// Roughly the workspace of each thread.
    bytes: usize,
}

impl Limits {
    #[inline]
    pub fn of(cpu: Cpu) -> Self {
        Self { threads: cpu.threads(), bytes: WORKSPACE_BYTES }
    }

    /// Limits for when memory is short: smaller panels, then fewer threads, and at last what fits on the stack.
    pub fn tighten(self) -> Option<Self> {
        match self {
            Self { threads: 2.., bytes: ..=0x10_0000 } => Some(Self { threads: self.threads / 2, ..self }),
            _ => (self.bytes > 1 << 10).then_some(Self { bytes: self.bytes / 4, ..self }),
        }
    }
}

/// Chooses a plan, and transposes the product if that is cheaper.
#[inline]
pub fn choose<T: Field>(product: &mut Product<T>, limits: Limits) -> Plan {
    let sides = product.sides();
    let is_crowded = [(&product.a, sides.columns), (&product.bt, sides.rows)]
        .into_iter()
        .any(|(x, uses)| product.kernels.is_crowded(x.layout.column_stride, sides.depth, uses));
    let is_small = sides.longest() <= SMALL_SIDE && !is_crowded && limits.bytes == WORKSPACE_BYTES;
    let (turned, mut cost) = (product.transpose(), None);
    let turns = if is_small || limits.bytes < WORKSPACE_BYTES {
        // A C with dense columns needs no stage.
        !has_dense_columns(&product.c.layout)
    } else {
        let (own, other) = (product.cost(), turned.cost());
        cost = Some(if other.cycles < own.cycles { other } else { own });
        other.cycles < own.cycles
    };
    if turns {
        *product = turned;
    }
    product.is_joined = cost.is_some_and(|cost| !cost.uses_dots) && pays_to_join(product);
    let (is_joined, has_second_pass) = (product.is_joined, product.has_second_pass());
    let (Product { kernels, a, bt, c, .. }, [a_window, b_window]) = (&*product, product.windows());
    // If a triangle is one block, the order of the tiles lets C overwrite the other operand.
    let depth = product.sides().depth;
    let is_one_block = depth <= STEP_DEPTH && depth * depth <= cache::<T>() / 2 && limits.bytes == WORKSPACE_BYTES;
    let must_pack =
        |x: &Matrix| x.scalar != T::TYPE || x.layout.fill != Fill::Zero || product.overwrites(x) && !is_one_block;
    let must_pack_as_a = |x: &Matrix| must_pack(x) || !is_plain(&x.layout) || !has_dense_columns(&x.layout);
    let plan = Plan {
        strategy: "small",
        threads: 1,
        parts: Sides::ONE,
        grain: Sides::ONE,
        is_lower: false,
        cuts_strips: false,
        block: product.sides(),
        uses_dots: false,
        // A mirror image exchanges the operands.
        packs_a: is_joined || must_pack_as_a(a) || has_second_pass && must_pack_as_a(bt) || a_window.is_some(),
        packs_b: is_joined || must_pack(bt) || b_window.is_some(),
        streams_a: false,
        stages_c: c.scalar != kernels.sums || !has_dense_columns(&c.layout) || product.reads_c_late(),
        cooperation: None,
    };
    let (sides, Limits { threads, bytes }) = (product.sides(), limits);
    if is_small {
        plan
    } else {
        let Cost { cycles, uses_dots } = cost.unwrap_or_else(|| product.cost());
        let planner = Planner { product, sides, room: bytes / size_of::<T>(), plan: Plan { uses_dots, ..plan } };
        planner.refine(threads, if product.job.symmetrize { 2.0 * cycles } else { cycles })
    }
}

/// A shallow symmetrized product spends its time on C, so one pass over that is worth packing both operands.
fn pays_to_join<T: Field>(product: &Product<T>) -> bool {
    let (Product { kernels, alpha, a, bt, c, job, .. }, Sides { rows, depth, .. }) = (product, product.sides());
    job.symmetrize
        && depth <= (rows / NARROWNESS).min(STEP_DEPTH / 2)
        && (c.layout.fill != Fill::ConjugateMirror || *alpha == alpha.conj())
        && kernels.group == 1
        && is_plain(&a.layout)
        && is_plain(&bt.layout)
}

struct Planner<'a, T: 'static> {
    product: &'a Product<'a, T>,
    sides: Sides,
    /// Elements of workspace for each thread.
    room: usize,
    plan: Plan,
}

impl<T: Field> Planner<'_, T> {
    fn refine(mut self, threads: usize, cycles: f32) -> Plan {
        let required = self.plan;
        self.choose_grain();
        self.choose_blocks(required, self.sides);

        self.plan.threads = threads_for(cycles, threads);
        let cooperates = self.plan.threads >= MANY_THREADS && cycles > COOPERATION_CYCLES && self.may_cooperate();
        if self.plan.threads > 1 {
            self.choose_parts(self.parts_per_thread(cycles / self.plan.threads as f32, cooperates), cooperates);
            // A part uses its operands less often than the whole does. The cuts of a triangle may rely on its packing.
            if self.product.triangle().is_none() {
                self.choose_blocks(required, self.plan.largest_part(self.sides));
            }
        }
        let streams = self.plan.streams_a;
        // At each of many steps, threads and their prefetchers would take lines of C from one another.
        self.plan.stages_c |=
            streams && self.plan.threads > 1 && !self.plan.cuts_strips && self.plan.block.depth < self.sides.depth;
        if self.plan.stages_c || streams && !self.plan.cuts_strips {
            self.shrink_parts();
        }

        let (part, kernels) = (self.plan.largest_part(self.sides), self.product.kernels);
        self.plan.block.rows = even_run(part.rows, self.plan.block.rows, kernels.rows);
        if cooperates && self.may_cooperate() && self.plan.threads > 1 {
            self.cooperate(part);
        } else {
            let columns = if self.plan.cuts_strips { self.sides.columns } else { part.columns };
            self.plan.block.columns = even_run(columns, self.plan.block.columns, kernels.columns);
        }
        let strategy = match self.plan {
            Plan { parts: Sides { depth: 2.., .. }, .. } => "deep",
            Plan { cooperation: Some(_), .. } => "large",
            Plan { uses_dots: true, .. } => "dots",
            _ if streams => "skinny",
            _ => "blocked",
        };
        Plan { strategy, ..self.plan }
    }

    fn may_cooperate(&self) -> bool {
        let (Self { product, .. }, Plan { packs_a, packs_b, streams_a, stages_c, uses_dots, .. }) = (self, self.plan);
        let needs_order = !packs_a && product.overwrites(&product.a) || !packs_b && product.overwrites(&product.bt);
        !(stages_c || uses_dots || streams_a || needs_order)
    }

    /// Chooses how to take parts of this size, afresh.
    fn choose_blocks(&mut self, required: Plan, part: Sides) {
        (self.plan.packs_a, self.plan.packs_b) = (required.packs_a, required.packs_b);
        self.choose_packing(part);
        self.choose_largest_block(part);
    }

    /// Packs what pays, beside what must be.
    fn choose_packing(&mut self, Sides { rows, columns, depth }: Sides) {
        let (Product { kernels, a, bt, .. }, plan) = (self.product, &mut self.plan);
        if plan.uses_dots {
            plan.packs_a = a.scalar != T::TYPE || a.layout.column_stride != 1;
            return;
        }
        let pays = |x: &Matrix, uses: usize, step: usize| {
            let span = x.layout.column_stride.unsigned_abs().saturating_mul(depth * size_of::<T>());
            uses > if span <= NEAR_BYTES { MANY_USES } else { FEW_USES }
                || kernels.is_crowded(x.layout.column_stride, depth.min(step), uses)
        };
        let is_general = self.product.triangle().is_none();
        let may_stream = is_general && self.sides.rows * size_of::<T>() > STREAMED_BYTES && is_far(a, rows, depth);
        // Dense columns of B are read in place at full speed.
        let is_b_strided =
            bt.layout.column_stride != 1 || self.product.has_second_pass() && a.layout.column_stride != 1;
        plan.packs_a |= pays(a, columns, if may_stream { streamed_depth(self.sides.depth) } else { step_depth::<T>() });
        plan.packs_b |= is_b_strided && rows > kernels.rows && pays(bt, rows, step_depth::<T>());
        plan.streams_a = may_stream && !plan.packs_a;
    }

    /// Where a structured operand's panel crosses the diagonal, it must not straddle two steps of the depth.
    fn choose_grain(&mut self) {
        let Product { kernels, a, bt, c, .. } = self.product;
        let usual = Sides {
            rows: kernels.lanes,
            columns: kernels.columns,
            depth: kernels.lanes.max(kernels.round * kernels.group),
        };
        self.plan.grain = match (is_plain(&a.layout), is_plain(&bt.layout)) {
            (false, _) => Sides { rows: kernels.rows, depth: kernels.rows, ..usual },
            (_, false) => Sides { depth: 4 * kernels.columns, ..usual },
            _ => usual,
        };
        self.plan.is_lower = a.layout.highest == 0 || c.layout.highest == 0;
    }

    /// A block of A takes half of the level-2 cache.
    fn choose_largest_block(&mut self, part: Sides) {
        let (kernels, plan, size) = (self.product.kernels, &mut self.plan, size_of::<T>());
        // AMX is through with one panel of B so soon that only the packing of A counts.
        let is_passing = kernels.round > 1 && self.sides.columns <= kernels.columns;
        let deepest = match kernels.round {
            _ if plan.streams_a => streamed_depth(self.sides.depth),
            1 => step_depth::<T>(),
            _ if is_passing && has_dense_columns(&self.product.a.layout) => STEP_DEPTH,
            _ => 1024,
        };
        let deepest = if plan.uses_dots { deepest.max(DOTS_BYTES / size / self.sides.rows) } else { deepest };
        let deepest = deepest.min(self.room / (8 * kernels.rows)) * kernels.group;
        let depth = even_run(part.depth, deepest, plan.grain.depth);
        let block = (if is_passing { PASSING_BYTES / size } else { cache::<T>() / 2 }).min(self.room / 8);
        let steps = kernels.steps(self.product.packed_depth(depth));
        let rows = if plan.streams_a { STREAMED_BYTES / size } else { block / steps };
        let columns = if plan.packs_b { self.room / 2 / (steps + 2 * kernels.lanes) } else { self.sides.columns };
        plan.block = Sides { rows, columns, depth };
    }

    /// Many threads that cannot join one another's parts even out their load by taking several.
    fn parts_per_thread(&self, share: f32, cooperates: bool) -> usize {
        let Product { a, c, .. } = self.product;
        let spare =
            if self.plan.threads < MANY_THREADS { 1 } else { ((share / SPARE_PART_CYCLES) as usize).clamp(1, 4) };
        match (cooperates && !self.product.overwrites(a), is_plain(&c.layout)) {
            (true, true) => 1,
            // Half of the parts of a triangle are empty.
            (true, false) => 2,
            (false, true) => spare,
            (false, false) => 4,
        }
    }

    /// Chooses the cuts that let the slowest thread finish first.
    fn choose_parts(&mut self, per_thread: usize, cooperates: bool) {
        let Self { product, sides, plan, room } = *self;
        let Plan { threads, grain, .. } = plan;
        // What a kernel reads in place arrives while it computes.
        let [a_cost, b_cost] =
            [plan.packs_a, plan.packs_b].map(|packs| fetch_cycles::<T>() * if packs { 1.0 } else { 0.5 });
        let cuts = [&product.a, &product.bt].map(|x| {
            if has_dense_columns(&x.layout) && is_far(x, x.layout.rows, sides.depth / threads) {
                CUT_CYCLES
            } else {
                0.0
            }
        });
        let term = product.kernels.cycles_per_term * product.share_of_terms();
        // An operand that is overwritten is read across the borders too.
        let border = BORDER_CYCLES * if product.overwrites(&product.a) { 2.0 } else { 1.0 };
        let time = |parts: Sides| {
            let part = Plan { parts, ..plan }.largest_part(sides);
            let ([rows, columns, depth], blocks) = (part.as_floats(), part.rows.div_ceil(plan.block.rows) as f32);
            let [a_cut, b_cut] =
                [(parts.rows, cuts[0]), (parts.columns, cuts[1])].map(|(parts, cut)| if parts > 1 { cut } else { 0.0 });
            let step = rows * columns * term + rows * a_cost + a_cut + blocks * (columns * b_cost + b_cut);
            // Each thread writes a stage. Then one reads them all, or else each reads as much again.
            let stage = rows * columns * merge_cycles::<T>();
            let reading = (stage * parts.volume() as f32).min(stage + 2.0 * FORK_CYCLES);
            let merging = if parts.depth > 1 { stage + reading } else { 0.0 };
            let borders = if parts.rows > 1 { columns * border } else { 0.0 };
            parts.volume().div_ceil(threads) as f32 * (depth * step + borders)
                + merging
                + if parts.volume() > 1 { FORK_CYCLES } else { 0.0 }
        };
        // Parts must not overwrite what others still read. Cooperating parts have a copy of B by then.
        let most_rows =
            if product.overwrites(&product.bt) && !cooperates { 1 } else { sides.rows.div_ceil(grain.rows) };
        let most_columns = if product.overwrites(&product.a) { 1 } else { sides.columns.div_ceil(grain.columns) };
        let most_layers = if product.triangle().is_none() { threads.min(sides.depth.div_ceil(grain.depth)) } else { 1 };
        let grids = |parts: usize, depth: usize| {
            (1..=most_rows.min(parts)).map(move |rows| Sides { rows, columns: most_columns.min(parts / rows), depth })
        };
        // The stages of a cut depth must be equal work, and stay in the cache.
        let deep = successors(Some(most_layers), |layers| Some(layers / 2))
            .take_while(|&layers| layers > 1)
            .flat_map(|layers| grids(threads / layers, layers))
            .filter(|parts| is_plain(&product.c.layout) || parts.rows * parts.columns == 1)
            .filter(|parts| sides.rows * sides.columns <= parts.rows * parts.columns * cache::<T>() / 4)
            .filter(|parts| {
                product.kernels.stage_stride(sides.rows.div_ceil(parts.rows)) * sides.columns
                    <= parts.columns * room / 4
            });
        let timed = grids(threads * per_thread, 1).chain(deep).map(|parts| (time(parts), parts));
        let (least, parts) = timed.min_by(|x, y| x.0.total_cmp(&y.0)).unwrap_or((0.0, Sides::ONE));
        // A stage is made for parts of one size.
        let strips = Sides { columns: threads.min(most_columns), ..Sides::ONE };
        let cuts_strips = !is_plain(&product.c.layout) && !plan.stages_c && time(strips) <= least;
        let parts = if cuts_strips { strips } else { parts };
        let (threads, stages_c) = (threads.min(parts.volume()), plan.stages_c || parts.depth > 1);
        self.plan = Plan { parts, threads, stages_c, cuts_strips, ..plan };
    }

    /// Halves the parts, as far as overwriting allows, until one's C stays in the cache between steps. A part that packs
    /// both operands gains more from its size than from that.
    fn shrink_parts(&mut self) {
        let Self { product, sides, plan, room } = self;
        let elements = if plan.packs_a && plan.packs_b { *room } else { cache::<T>().min(*room) } / 4;
        while plan.parts.depth == 1 {
            let part = plan.largest_part(*sides);
            let may_cut_rows = !product.overwrites(&product.bt) && part.rows > plan.grain.rows;
            let may_cut_columns = !product.overwrites(&product.a) && part.columns > plan.grain.columns;
            let stage = if plan.stages_c { product.kernels.stage_stride(part.rows) * part.columns } else { 0 };
            match (may_cut_rows, may_cut_columns) {
                _ if part.rows * part.columns <= elements && stage <= *room / 4 => break,
                (false, false) => break,
                (true, false) => plan.parts.rows *= 2,
                (true, true) if part.rows >= part.columns => plan.parts.rows *= 2,
                (_, true) => plan.parts.columns *= 2,
            }
        }
    }

    fn cooperate(&mut self, part: Sides) {
        let Self { product, sides, plan, .. } = self;
        let (kernels, block) = (product.kernels, plan.block);
        // A panel in one's own cache is nearer than a shared one, but would be packed again for each block of A.
        let shares_b =
            plan.packs_b && (part.rows > block.rows || product.overwrites(&product.bt) && plan.parts.rows > 1);
        plan.block.columns =
            if shares_b { even_run(sides.columns, block.columns, kernels.columns) } else { sides.columns };

        let panel_cycles = (block.rows * block.depth * kernels.columns) as f32 * kernels.cycles_per_term;
        // Packing needs a few panels to read whole cache lines.
        let fewest_panels = if plan.packs_b && !shares_b { 4 } else { 1 };
        let unit_columns = kernels.columns * fewest_panels.max((UNIT_CYCLES / panel_cycles) as usize);
        // While a helper packs, the owner goes on, and then they halve what is left.
        let columns_worth_joining = (3.0 * fetch_cycles::<T>() / kernels.cycles_per_term) as usize;
        // A helper would pack an A that the owner has begun to overwrite.
        let units_worth_joining =
            if product.overwrites(&product.a) { usize::MAX } else { columns_worth_joining / unit_columns };
        plan.cooperation = Some(Cooperation { shares_b, unit_columns, units_worth_joining });
    }
}

/// One step spares a shallow product its passes over C, which would outweigh the better streams.
fn streamed_depth(depth: usize) -> usize {
    if depth <= STEP_DEPTH { depth } else { STREAMS }
}

/// Narrower types go deeper.
fn step_depth<T>() -> usize {
    match size_of::<T>() {
        4 => 2 * STEP_DEPTH,
        8 => 3 * STEP_DEPTH / 2,
        _ => STEP_DEPTH,
    }
}

/// Elements in the level-2 cache.
fn cache<T>() -> usize {
    level_2_bytes() / size_of::<T>()
}

/// The length of the fewest equal runs of about `most` that cover `len`, as a multiple of `grain` unless one does.
fn even_run(len: usize, most: usize, grain: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most.max(1))).next_multiple_of(grain) }
}
