//! Chooses a product's plan from its costs and the size of the caches.

use super::cost::{
    BORDER_CYCLES, CUT_CYCLES, Cost, FEW_USES, FORK_CYCLES, MANY_THREADS, fetch_cycles, is_far, level_2_bytes,
    merge_cycles, threads_for,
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
const COOPERATION_CYCLES: f32 = 4e5;
/// How much longer many threads take if they cannot help one another, as with a staged C.
const UNAIDED: f32 = 1.2;
/// The work that a cooperating thread takes at a time: far more than an atomic operation on a contended line.
const UNIT_CYCLES: f32 = 3e3;
/// How much longer packing takes if it must transpose.
const TRANSPOSED_PACKING: f32 = 1.5;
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
        let is_shared = threads_for(own.cycles, limits.threads) >= MANY_THREADS && own.cycles > COOPERATION_CYCLES;
        let time = |cost: Cost, product: &Product<T>| {
            cost.cycles * if is_shared && !is_shallow(product) && must_stage_c(product) { UNAIDED } else { 1.0 }
        };
        let turns = time(other, &turned) < time(own, product);
        cost = Some(if turns { other } else { own });
        turns
    };
    if turns {
        *product = turned;
    }
    product.is_joined = cost.is_some_and(|cost| !cost.uses_dots) && pays_to_join(product);
    let (is_joined, has_second_pass) = (product.is_joined, product.has_second_pass());
    let (Product { kernels, a, bt, .. }, [a_window, b_window]) = (&*product, product.windows());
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
        packs_b: is_joined || must_pack(bt) && !kernels.packs_b_itself(&bt.layout) || b_window.is_some(),
        streams_a: false,
        stages_c: must_stage_c(product),
        cooperation: None,
    };
    let (sides, Limits { threads, bytes }) = (product.sides(), limits);
    if is_small {
        plan
    } else {
        let Cost { cycles, uses_dots } = cost.unwrap_or_else(|| product.cost());
        let (room, must_pack) = (bytes / size_of::<T>(), [plan.packs_a, plan.packs_b]);
        let planner = Planner { product, sides, room, must_pack, plan: Plan { uses_dots, ..plan } };
        planner.refine(threads, if product.job.symmetrize { 2.0 * cycles } else { cycles })
    }
}

fn must_stage_c<T: Field>(product: &Product<T>) -> bool {
    product.c.scalar != product.kernels.sums || !has_dense_columns(&product.c.layout) || product.reads_c_late()
}

/// Whether a helper would take longer to fetch its units of C than their owner to compute them.
fn is_shallow<T: Field>(product: &Product<T>) -> bool {
    product.sides().depth as f32 * product.kernels.cycles_per_term <= fetch_cycles::<T>()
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
    /// For A and for B.
    must_pack: [bool; 2],
    plan: Plan,
}

impl<T: Field> Planner<'_, T> {
    fn refine(mut self, threads: usize, cycles: f32) -> Plan {
        self.choose_grain();
        self.choose_blocks(self.sides);

        self.plan.threads = threads_for(cycles, threads);
        let cooperates = self.plan.threads >= MANY_THREADS && cycles > COOPERATION_CYCLES && self.may_cooperate();
        if self.plan.threads > 1 {
            self.plan =
                self.with_best_parts(self.parts_per_thread(cycles / self.plan.threads as f32, cooperates), cooperates);
            // A part uses its operands less often than the whole does. The cuts of a triangle may rely on its packing.
            if self.product.triangle().is_none() {
                self.choose_blocks(self.plan.largest_part(self.sides));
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
        !(stages_c || uses_dots || streams_a || needs_order || is_shallow(product))
    }

    /// Chooses how to take parts of this size, afresh.
    fn choose_blocks(&mut self, part: Sides) {
        let [packs_a, packs_b] = self.packing(part);
        self.plan = Plan { packs_a, packs_b, streams_a: !packs_a && self.may_stream(part), ..self.plan };
        self.choose_largest_block(part);
    }

    fn may_stream(&self, Sides { rows, depth, .. }: Sides) -> bool {
        !self.plan.uses_dots
            && self.sides.rows * size_of::<T>() > STREAMED_BYTES
            && is_far(&self.product.a, rows, depth)
            && self.product.triangle().is_none()
    }

    /// Whether parts of this size pack A and B: what pays, beside what must be.
    fn packing(&self, part: Sides) -> [bool; 2] {
        let (Product { kernels, a, bt, .. }, Sides { rows, columns, depth }) = (self.product, part);
        let [must_pack_a, must_pack_b] = self.must_pack;
        if self.plan.uses_dots {
            return [a.scalar != T::TYPE || a.layout.column_stride != 1, must_pack_b];
        }
        let pays = |x: &Matrix, uses: usize, step: usize| {
            let span = x.layout.column_stride.unsigned_abs().saturating_mul(depth * size_of::<T>());
            uses > if span <= NEAR_BYTES { MANY_USES } else { FEW_USES }
                || kernels.is_crowded(x.layout.column_stride, depth.min(step), uses)
        };
        let a_step = if self.may_stream(part) { streamed_depth(self.sides.depth) } else { step_depth::<T>() };
        // Dense columns of B are read in place at full speed.
        let is_b_strided =
            bt.layout.column_stride != 1 || self.product.has_second_pass() && a.layout.column_stride != 1;
        let pays_for_b = is_b_strided && rows > kernels.rows && pays(bt, rows, step_depth::<T>());
        // With few rows, AMX has its squares of B copied as it goes.
        let has_many_squares = kernels.round > 1 && rows > 2 * kernels.rows;
        [must_pack_a || pays(a, columns, a_step), must_pack_b || pays_for_b || has_many_squares]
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

    /// A block of A takes half of the level-2 cache, or a quarter if it is used only once.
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
        let block = (cache::<T>() / if is_passing { 4 } else { 2 }).min(self.room / 8);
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

    /// Estimates when the slowest thread finishes, for any cuts.
    fn timer(&self) -> impl Fn(Sides) -> f32 {
        let Self { product: product @ Product { a, bt, .. }, sides, plan, .. } = self;
        let fetch = fetch_cycles::<T>();
        // Only half of a triangle is packed.
        let a_packing = fetch
            * if has_dense_columns(&a.layout) { 1.0 } else { TRANSPOSED_PACKING }
            * if is_plain(&a.layout) || product.triangle().is_none() { 1.0 } else { 0.5 };
        // What a kernel reads in place arrives while it computes, and sooner if it is near.
        let [a_reading, b_reading] =
            [a, bt].map(|x| fetch * if is_far(x, x.layout.rows, sides.depth) { 0.5 } else { 0.25 });
        let cuts = [a, bt].map(|x| {
            let is_cut = has_dense_columns(&x.layout) && is_far(x, x.layout.rows, sides.depth / plan.threads);
            if is_cut { CUT_CYCLES } else { 0.0 }
        });
        let term = product.kernels.cycles_per_term * product.share_of_terms();
        // An operand that is overwritten is read across the borders too.
        let border = BORDER_CYCLES * if product.overwrites(a) { 2.0 } else { 1.0 };
        move |parts| {
            let part = Plan { parts, ..*plan }.largest_part(*sides);
            let ([rows, columns, depth], blocks) = (part.as_floats(), part.rows.div_ceil(plan.block.rows) as f32);
            let [packs_a, packs_b] =
                if product.triangle().is_none() { self.packing(part) } else { [plan.packs_a, plan.packs_b] };
            // Streaming spares nothing for an A that has uses enough to be packed.
            let a_cost = if packs_a || plan.packs_a && self.may_stream(part) { a_packing } else { a_reading };
            let b_cost = if packs_b { fetch } else { b_reading };
            let [a_cut, b_cut] =
                [(parts.rows, cuts[0]), (parts.columns, cuts[1])].map(|(parts, cut)| if parts > 1 { cut } else { 0.0 });
            let step = rows * columns * term + rows * a_cost + a_cut + blocks * (columns * b_cost + b_cut);
            // Each thread writes a stage. Then one reads them all, or else each reads as much again.
            let stage = rows * columns * merge_cycles::<T>();
            let reading = (stage * parts.volume() as f32).min(stage + 2.0 * FORK_CYCLES);
            let merging = if parts.depth > 1 { stage + reading } else { 0.0 };
            let borders = if parts.rows > 1 { columns * border } else { 0.0 };
            parts.volume().div_ceil(plan.threads) as f32 * (depth * step + borders)
                + merging
                + if parts.volume() > 1 { FORK_CYCLES } else { 0.0 }
        }
    }

    /// The plan with the cuts that let the slowest thread finish first.
    fn with_best_parts(&self, per_thread: usize, cooperates: bool) -> Plan {
        let (&Self { product, sides, plan, .. }, time) = (self, self.timer());
        let Plan { threads, grain, .. } = plan;
        // Parts must not overwrite what others still read. Cooperating parts have a copy of B by then.
        let most_rows =
            if product.overwrites(&product.bt) && !cooperates { 1 } else { sides.rows.div_ceil(grain.rows) };
        let most_columns = if product.overwrites(&product.a) { 1 } else { sides.columns.div_ceil(grain.columns) };
        let most_layers = if product.triangle().is_none() { threads.min(sides.depth.div_ceil(grain.depth)) } else { 1 };
        let grids = |parts: usize, depth: usize| {
            // Of the grids with equally many columns, the one with most rows has the smallest parts.
            let next = move |columns: usize| (columns > 0).then(|| most_rows.min(parts / columns));
            successors(Some(1), move |&rows| next(parts / (rows + 1)).filter(|&more| more > rows))
                .map(move |rows| Sides { rows, columns: most_columns.min(parts / rows), depth })
        };
        let faster =
            |best: (f32, Sides), parts| Some((time(parts), parts)).filter(|new| new.0 < best.0).unwrap_or(best);
        let best = grids(threads * per_thread, 1).fold((f32::INFINITY, Sides::ONE), faster);
        // Most products are too shallow to repay any merging, and planning must be brief beside them.
        let [rows, columns, depth] = sides.as_floats();
        let terms = depth * product.kernels.cycles_per_term * product.share_of_terms();
        let at_least = |layers: usize| rows * columns * (terms + 2.0 * layers as f32 * merge_cycles::<T>());
        // The stages of a cut depth must be equal work, and stay in the cache.
        let (least, parts) = successors(Some(most_layers), |layers| Some(layers / 2))
            .take_while(|&layers| layers > 1)
            .filter(|&layers| at_least(layers) < (best.0 - FORK_CYCLES) * threads as f32)
            .flat_map(|layers| grids(threads / layers, layers))
            .filter(|parts| is_plain(&product.c.layout) || parts.rows * parts.columns == 1)
            .filter(|&parts| self.holds_c(parts, cache::<T>(), true))
            .fold(best, faster);
        // A stage is made for parts of one size.
        let strips = Sides { columns: threads.min(most_columns), ..Sides::ONE };
        let cuts_strips = !is_plain(&product.c.layout) && !plan.stages_c && time(strips) <= least;
        let parts = if cuts_strips { strips } else { parts };
        let (threads, stages_c) = (threads.min(parts.volume()), plan.stages_c || parts.depth > 1);
        Plan { parts, threads, stages_c, cuts_strips, ..plan }
    }

    /// Whether each part's C takes at most a quarter of so many elements, and its stage of the workspace.
    fn holds_c(&self, parts: Sides, elements: usize, is_staged: bool) -> bool {
        let Sides { rows, columns, .. } = Plan { parts, ..self.plan }.largest_part(self.sides);
        let stage = if is_staged { self.product.kernels.stage_stride(rows) * columns } else { 0 };
        rows * columns <= elements / 4 && stage <= self.room / 4
    }

    /// Halves the parts, as far as overwriting allows, until one's C stays in the cache between steps. A part that packs
    /// both operands gains more from its size than from that.
    fn shrink_parts(&mut self) {
        let Self { product, sides, plan: Plan { grain, packs_a, packs_b, stages_c, .. }, room, .. } = *self;
        let elements = if packs_a && packs_b { room } else { cache::<T>().min(room) };
        while self.plan.parts.depth == 1 && !self.holds_c(self.plan.parts, elements, stages_c) {
            let (part, parts) = (self.plan.largest_part(sides), &mut self.plan.parts);
            let may_cut_rows = !product.overwrites(&product.bt) && part.rows > grain.rows;
            let may_cut_columns = !product.overwrites(&product.a) && part.columns > grain.columns;
            match (may_cut_rows, may_cut_columns) {
                (false, false) => break,
                (true, false) => parts.rows *= 2,
                (true, true) if part.rows >= part.columns => parts.rows *= 2,
                (_, true) => parts.columns *= 2,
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
