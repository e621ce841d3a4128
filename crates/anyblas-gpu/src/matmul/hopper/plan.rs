//! The variants of the kernel that suit a job, the inputs that each packs, and its cost.

use super::pack;
use super::scheme::{ROW_BYTES, Scheme};
use super::variant::{Fetch, Pipeline};
use crate::matmul::panels::{Panel, has_lines, inputs};
use crate::matmul::product::{Structure, Types};
use crate::matmul::schedule::{Slicing, stored_tiles};
use crate::matmul::{Machine, is_triangular, moving_time, overlap, work_share, writes_of};
use anyblas_core::primitives::{Epilogue, Matmul};
use anyblas_core::{Batch, Factor, Matrix, ScalarType};
use itertools::Itertools;

/// The nanoseconds that splitting one step of a row adds, if that is not aligned and if it is.
const SPLITTING_TIME: [f64; 2] = [7.5, 3.7];

/// The multiply-adds in f64 that a multiprocessor does in a nanosecond, when its matrix cores never wait.
const DOUBLES_RATE: f64 = 250.0;

/// What copying the elements of one step of a row adds.
const ELEMENTS_TIME: f64 = 0.2;

/// How many times longer lines that [straddle](straddles) take to fetch.
const STRADDLING: f64 = 1.55;

/// The share of the L2 cache's bandwidth that a [hungry](Scheme::is_hungry) scheme gets.
const HUNGRY_SHARE: f64 = 0.7;

/// What [skewed](super::skewed) stores cost, in times that C moves. They write parts of sectors only at a tile's edges.
const SKEWED_WRITES: f64 = 1.15;

/// From this depth on the copy engine keeps memory busier than threads do, and takes this share of their time.
const STREAMING_DEPTH: usize = 2048;
const STREAMING: f64 = 0.9;

/// The bytes of C that a multiprocessor stores in a nanosecond.
const STORING_BANDWIDTH: f64 = 55.0;

/// About the bytes that stay in the L2 cache from one use to the next.
const CACHED_BYTES: u64 = 25 << 20;

/// What packing costs, in times that the planes move: for as many bytes as stay in the cache, and for the rest.
const PACKING: [f64; 2] = [0.9, 1.6];
/// The least nanoseconds that each of its blocks takes, however few rows it has.
const PACKED_BLOCK: f64 = 5.0;

/// The share of a left input too large for the cache that is read again, because the tiles of a row drift apart.
const REREAD: f64 = 0.3;

/// Keeping [pace](super::pace) pays if a tile, and the whole product, take longer than so many nanoseconds.
const PACED_TILE: f64 = 20e3;
const PACED_PRODUCT: f64 = 300e3;

/// Whether the copy engine can address a matrix as it is, with its columns contiguous.
pub fn is_mappable(matrix: &Matrix) -> bool {
    let aligned =
        |stride: isize| (0..1 << 36).contains(&stride) && (stride as usize * matrix.scalar.size()).is_multiple_of(16);
    let layout = &matrix.layout;
    layout.is_general()
        && matrix.address.is_multiple_of(16)
        && layout.column_stride == 1
        && layout.row_stride >= layout.columns as isize
        && aligned(layout.row_stride)
        && matches!(matrix.batch, Batch::Stride(stride) if aligned(stride))
}

/// Whether each line of a box of a matrix lies in two lines of the L2 cache, either way round.
fn straddles(matrix: &Matrix) -> bool {
    let stride = matrix.layout.row_stride.max(matrix.layout.column_stride).unsigned_abs();
    !(stride * matrix.scalar.size()).is_multiple_of(ROW_BYTES as usize)
}

/// Whether a matrix's rows are whole, aligned pieces of 16 bytes.
fn has_whole_lines(matrix: &Matrix) -> bool {
    is_mappable(matrix) && (matrix.layout.columns * matrix.scalar.size()).is_multiple_of(16)
}

/// Whether the copy engine can store C, and lanes can read what is added to it in the order of their sums.
fn can_store_in_bulk(job: &Matmul) -> bool {
    let repeats = |bias: Matrix| bias.layout.row_stride == 0 || bias.layout.column_stride == 0;
    let fusible = |epilogue: Epilogue| is_mappable(&epilogue.addend) && epilogue.bias.is_none_or(repeats);
    let only_scales = job.beta == Factor::ZERO && job.epilogue.is_none();
    has_whole_lines(&job.c) && if job.c.scalar.is_complex() { only_scales } else { job.epilogue.is_none_or(fusible) }
}

/// The sizes of one packed input of a panel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packed {
    pub members: u32,
    /// Real rows.
    pub rows: u32,
    pub steps: u32,
}

impl Packed {
    pub fn plane_bytes(self, scheme: Scheme) -> u64 {
        u64::from(self.members) * u64::from(self.rows) * u64::from(self.steps) * u64::from(scheme.planes() * ROW_BYTES)
    }

    /// The blocks that pack one member. Each has a scale.
    pub fn blocks(self) -> u64 {
        u64::from(self.rows.div_ceil(pack::ROWS)) * u64::from(self.steps)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub kernel: Pipeline,
    /// Whether each input is packed. If not, tiles are fetched from the user's memory.
    pub packs: [bool; 2],
    /// Whether each one [`straddles`] as it is fetched.
    straddling: [bool; 2],
    /// The blocks, or the pairs, that the device runs at once.
    pub blocks: u32,
    share: f64,
    /// The nanoseconds that the job should take.
    pub time: f64,
}

impl Plan {
    /// Every variant of the kernel for a job.
    pub fn candidates(job: &Matmul, multiprocessors: u32) -> impl Iterator<Item = Self> {
        let (types, inputs) = (Types::of(job), inputs(job));
        // Packing writes out a mirrored input in full.
        let types = if inputs.iter().any(is_triangular) { types } else { types.with_general_inputs() };
        let scheme = Scheme::choose(job.a.scalar, job.precision).filter(|_| job.patches.is_none());
        let boxes = scheme.into_iter().flat_map(move |scheme| {
            let lines = inputs
                .map(|input| if is_mappable(&input) || !scheme.can_transpose() { input } else { input.transpose() });
            let must = lines.map(|lines| scheme.is_split() || !is_mappable(&lines));
            let may = [0, 1].map(|side| must[side] || straddles(&lines[side]));
            [must, may].into_iter().dedup().map(move |packs| {
                (scheme, Fetch::Boxes, packs, [0, 1].map(|side| !packs[side] && lines[side] != inputs[side]))
            })
        });
        let transposed = inputs.map(|input| input.layout.column_stride != 1);
        let lines = [0, 1].map(|side| if transposed[side] { inputs[side].transpose() } else { inputs[side] });
        let by_threads = match job.a.scalar {
            _ if scheme.is_none() || !inputs.iter().all(has_lines) => None,
            ScalarType::F32 => Some((Scheme::Exact, Fetch::Split { aligned: lines.iter().all(has_whole_lines) })),
            ScalarType::F64 if !lines.iter().all(is_mappable) => Some((Scheme::Plain(job.a.scalar), Fetch::Elements)),
            _ => None,
        };
        let by_threads = by_threads.map(|(scheme, fetch)| (scheme, fetch, [false; 2], transposed));
        let bulk_store = !types.has_triangle() && can_store_in_bulk(job);
        boxes.chain(by_threads).flat_map(move |(scheme, fetch, packs, transposed)| {
            let kernels = Pipeline::shapes(types, scheme, fetch, transposed, bulk_store);
            kernels.filter(|kernel| !kernel.paired || job.shape().0 > kernel.height as usize).map(move |kernel| {
                let straddling = [0, 1].map(|side| !packs[side] && straddles(&inputs[side]));
                let blocks = (multiprocessors / kernel.cluster()).max(1);
                let plan = Self { kernel, packs, straddling, blocks, share: work_share(job), time: 0.0 };
                Self { time: plan.total_time(job), ..plan }
            })
        })
    }

    /// The nanoseconds that one step takes.
    fn step_time(&self, panel: &Panel) -> f64 {
        let Pipeline { scheme, height, width, fetch, .. } = self.kernel;
        let busy_rows = if panel.rows.len() <= height as usize / 2 { height * 5 / 8 } else { height };
        let products = f64::from(busy_rows * width * scheme.depth()) * scheme.pairs().len() as f64;
        // A narrower product reads its left input from shared memory for fewer columns.
        let multiplying = match scheme.is_double() {
            true => products / DOUBLES_RATE * (1.0 + 16.0 / f64::from(self.kernel.sums().pow(2))),
            false => {
                products * scheme.element().size() as f64 / 2.0 / Machine::HALF_RATE * (0.76 + 27.0 / f64::from(width))
            }
        };
        let rows = f64::from(self.kernel.staged_rows(0) + self.kernel.staged_rows(1));
        match fetch {
            Fetch::Boxes => multiplying.max(self.fetching_time(panel)),
            Fetch::Elements => (multiplying + rows * ELEMENTS_TIME).max(self.fetching_time(panel)),
            // Splitting and multiplying share the bandwidth of shared memory, so they overlap only in part.
            Fetch::Split { aligned } => {
                0.45 * multiplying + 1.3 * Machine::LATENCY + rows * SPLITTING_TIME[usize::from(aligned)]
            }
        }
    }

    /// The nanoseconds that fetching one step takes. Rows past an input's end cost nothing.
    fn fetching_time(&self, panel: &Panel) -> f64 {
        let kernel = self.kernel;
        let columns = panel.columns.len().min(kernel.tile().columns as usize) as u32;
        let rows =
            [panel.rows.len().min(kernel.height as usize) as u32, columns * kernel.embedding() / kernel.cluster()];
        let lines = |side: usize| f64::from(rows[side]) * if self.straddling[side] { STRADDLING } else { 1.0 };
        let bandwidth = Machine::CACHE_BANDWIDTH * if kernel.scheme.is_hungry() { HUNGRY_SHARE } else { 1.0 };
        (lines(0) + lines(1)) * f64::from(kernel.scheme.planes() * ROW_BYTES) / bandwidth
    }

    /// The tiles of each member that a list names, if the panel has one. A triangle of several waves does, so that its
    /// last wave can be cut into slices.
    pub fn listed(&self, job: &Matmul, panel: &Panel) -> Option<u64> {
        let tile = self.kernel.tile();
        let column = |column| stored_tiles(&job.c.layout, panel, tile, column).len() as u64;
        (self.kernel.types.structure == Structure::Output && panel.tiles(tile) > u64::from(self.blocks))
            .then(|| (0..panel.grid(tile)[1]).map(column).sum())
    }

    /// The slicing of a panel, and the time of its product. Blocks of unequal work are left to the hardware to balance.
    pub fn slicing(&self, panel: &Panel, listed: Option<u64>) -> (Slicing, f64) {
        let (tile, types) = (self.kernel.tile(), self.kernel.types);
        let (tiles, steps) =
            (listed.map_or(panel.tiles(tile), |each| each * panel.members.len() as u64), panel.steps(tile));
        let tile_time = f64::from(steps) * self.step_time(panel);
        if types.structure != Structure::Input || tiles <= u64::from(self.blocks) {
            // The copy engine fetches ahead from unit to unit, so each costs little but its stores.
            let stored =
                panel.rows.len().min(self.kernel.height as usize) * panel.columns.len().min(tile.columns as usize);
            let starting = Machine::LATENCY * if matches!(self.kernel.fetch, Fetch::Split { .. }) { 1.0 } else { 0.5 };
            let unit_time = starting + (stored * types.output.size()) as f64 / STORING_BANDWIDTH;
            let (slicing, time) =
                Slicing::best(tiles, steps, self.blocks, [tile_time, unit_time], tile.sum_bytes(types));
            return (
                slicing,
                time + f64::from(1 + self.kernel.cluster()) * Machine::LATENCY
                    + Machine::LAUNCH * (1.0 + f64::from(u8::from(listed.is_some()))),
            );
        }
        let waves = tiles as f64 * self.share / f64::from(self.blocks) + 0.5;
        (Slicing::NONE, waves * (tile_time + 2.0 * Slicing::UNIT_TIME) + Machine::LAUNCH)
    }

    /// Whether the blocks are kept in step, which takes units of equal work, and an L2 cache that can serve all at once.
    pub fn is_paced(&self, panel: &Panel) -> bool {
        let tile = self.kernel.tile();
        let (tile_time, waves) =
            (f64::from(panel.steps(tile)) * self.step_time(panel), panel.tiles(tile) / u64::from(self.blocks));
        self.kernel.fetch == Fetch::Boxes
            && self.kernel.types.structure != Structure::Input
            && tile_time > PACED_TILE
            && waves as f64 * tile_time > PACED_PRODUCT
            && waves > 1
            && (self.kernel.paired || !self.kernel.scheme.is_hungry())
    }

    /// The nanoseconds that writing the planes takes.
    fn packing_time(&self, packed: [Packed; 2]) -> f64 {
        let written: u64 = packed.iter().map(|packed| packed.plane_bytes(self.kernel.scheme)).sum();
        let blocks: u64 = packed.iter().map(|packed| packed.blocks() * u64::from(packed.members)).sum();
        let cached = written.min(CACHED_BYTES);
        let moved = PACKING[0] * cached as f64 + PACKING[1] * (written - cached) as f64;
        (moved / Machine::MEMORY_BANDWIDTH).max(PACKED_BLOCK * blocks as f64)
    }

    /// The nanoseconds that the product's own reading and writing take.
    fn memory_time(&self, job: &Matmul, whole: &Panel) -> f64 {
        let skewed = job.beta == Factor::ZERO && job.c.layout.column_stride == 1 && self.kernel.types.may_only_scale();
        let writes = if skewed { writes_of(job).min(SKEWED_WRITES) } else { writes_of(job) };
        let left = whole.rows.len() as f64 * (whole.depth.len() * job.a.scalar.size()) as f64;
        let rereads = left > CACHED_BYTES as f64 && whole.grid(self.kernel.tile())[1] > 1;
        let rereading = if rereads { REREAD * left * job.count as f64 / Machine::MEMORY_BANDWIDTH } else { 0.0 };
        let streams =
            self.packs == [false; 2] && self.kernel.fetch == Fetch::Boxes && whole.depth.len() >= STREAMING_DEPTH;
        (moving_time(job, writes) + rereading) * if streams { STREAMING } else { 1.0 }
    }

    /// Launches overlap on the device, so many of them show only where the host cannot keep up.
    fn total_time(&self, job: &Matmul) -> f64 {
        let whole = Panel::whole(job);
        let (slicing, multiplying) = self.slicing(&whole, self.listed(job, &whole));
        let passes = usize::from(self.packs != [false; 2]) + 2 * usize::from(self.kernel.is_guarded());
        let packing = self.packing_time(self.packed(job, &whole)) + 2.0 * passes as f64 * Machine::LATENCY;
        let launches = passes + 1 + usize::from(slicing != Slicing::NONE);
        (overlap(multiplying, self.memory_time(job, &whole)) + packing)
            .max((1.0 + 1.4 * launches as f64) * Machine::LAUNCH)
    }

    /// Whether the right input is the left one over again, as in AAᵀ, so that one packed copy serves as both.
    pub fn is_square_of_one(&self, job: &Matmul, panel: &Panel) -> bool {
        !job.a.scalar.is_complex() && job.a == job.b.transpose() && panel.rows == panel.columns
    }

    /// The sizes of each packed input, which are 0 for one that needs no planes of its own.
    pub fn packed(&self, job: &Matmul, panel: &Panel) -> [Packed; 2] {
        let rows = [panel.rows.len(), panel.columns.len() * self.kernel.embedding() as usize];
        [0, 1].map(|side| {
            if !self.packs[side] || side == 1 && self.is_square_of_one(job, panel) {
                return Packed::default();
            }
            let members = panel.members_of(&inputs(job)[side]);
            Packed { members: members as u32, rows: rows[side] as u32, steps: panel.steps(self.kernel.tile()) }
        })
    }
}
