//! How long a plan takes over a job, and the choices that follow from that: its slices, and whether it keeps pace.

use super::plan::{Packed, Plan, Visit};
use super::scheme::ROW_BYTES;
use super::variant::{Fetch, Pipeline};
use crate::matmul::panels::Panel;
use crate::matmul::product::Structure;
use crate::matmul::schedule::Slicing;
use crate::matmul::{Machine, moving_time, overlap, writes_of};
use crate::threads::SECTOR_BYTES;
use anyblas_core::Factor;
use anyblas_core::primitives::Matmul;

/// The nanoseconds that splitting one step of a row adds, if that is not aligned and if it is.
const SPLITTING_TIME: [f64; 2] = [7.5, 3.7];

/// The multiply-adds in f64 that a multiprocessor does in a nanosecond, when its matrix cores never wait.
const DOUBLES_RATE: f64 = 250.0;

/// What copying the elements of one step of a row adds.
const ELEMENTS_TIME: f64 = 0.2;

/// How many times longer lines take to fetch if they straddle two lines of the L2 cache, and if they start within a
/// sector too. Only a scheme that [sums inside](super::Scheme::sums_inside) is quick enough for the second to show.
const STRADDLING: [f64; 2] = [1.55, 2.0];

/// The share of the L2 cache's bandwidth that a [hungry](super::Scheme::is_hungry) scheme gets.
const HUNGRY_SHARE: f64 = 0.7;
/// What one that [sums inside](super::Scheme::sums_inside) gets for each input. Neighbouring blocks fetch the same right input.
const INSIDE_SHARES: [f64; 2] = [1.45, 1.9];

/// What [skewed](super::skewed) stores cost, in times that C moves. They write parts of sectors only at a tile's edges.
const SKEWED_WRITES: f64 = 1.15;

/// From this depth on the copy engine keeps memory busier than threads do, and takes this share of their time.
const STREAMING_DEPTH: usize = 2048;
const STREAMING: f64 = 0.9;

/// The bytes of C that a multiprocessor stores in a nanosecond.
const STORING_BANDWIDTH: f64 = 55.0;

/// About the bytes that stay in the L2 cache from one use to the next.
pub const CACHED_BYTES: u64 = 25 << 20;

/// What packing costs, in times that the planes move: for as many bytes as stay in the cache, and for the rest.
const PACKING: [f64; 2] = [0.9, 1.6];
/// The least nanoseconds that each of its blocks takes, however few rows it has.
const PACKED_BLOCK: f64 = 5.0;

/// The share of a left input too large for the cache that is read again, because the tiles of a row drift apart.
const REREAD: f64 = 0.3;

/// Keeping [pace](super::pace) pays if a tile, and the whole product, take longer than so many nanoseconds.
const PACED_TILE: f64 = 20e3;
const PACED_PRODUCT: f64 = 300e3;

impl Plan {
    /// The nanoseconds that all the steps of a tile take.
    fn tile_time(&self, panel: &Panel) -> f64 {
        f64::from(self.terms) * f64::from(panel.steps(self.kernel.tile())) * self.step_time(panel)
    }

    /// The nanoseconds that one step takes.
    fn step_time(&self, panel: &Panel) -> f64 {
        let Pipeline { scheme, height, width, fetch, .. } = self.kernel;
        let busy_rows = if panel.rows.len() <= self.kernel.short_rows() as usize { height * 5 / 8 } else { height };
        let products = f64::from(busy_rows * width * scheme.depth()) * scheme.pairs().len() as f64;
        // A narrower product reads its left input from shared memory for fewer columns.
        let (least, narrowness) = if scheme.sums_inside() { (0.7, 15.0) } else { (0.76, 27.0) };
        let multiplying = match scheme.is_double() {
            true => products / DOUBLES_RATE * (1.0 + 16.0 / f64::from(self.kernel.sums().pow(2))),
            false => {
                let share = least + narrowness / f64::from(self.kernel.strip_width());
                products * scheme.element().size() as f64 / 2.0 / Machine::HALF_RATE * share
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
        let slowness = self.pitches.map(|pitch| match pitch % ROW_BYTES as usize {
            0 => 1.0,
            skew => STRADDLING[usize::from(kernel.scheme.sums_inside() && !skew.is_multiple_of(SECTOR_BYTES as usize))],
        });
        let lines = |side: usize| f64::from(rows[side]) * slowness[side];
        let shares = match kernel.scheme {
            scheme if scheme.is_hungry() => [HUNGRY_SHARE; 2],
            scheme if scheme.sums_inside() => INSIDE_SHARES,
            _ => [1.0; 2],
        };
        let bytes = (lines(0) / shares[0] + lines(1) / shares[1]) * f64::from(kernel.scheme.planes() * ROW_BYTES);
        bytes / Machine::CACHE_BANDWIDTH
    }

    /// The slicing of a panel, and the time of its product. Blocks of unequal work are left to the hardware to balance.
    pub fn slicing(&self, job: &Matmul, panel: &Panel, visit: Visit) -> (Slicing, f64) {
        let (tile, types, members) = (self.kernel.tile(), self.kernel.types, panel.members.len() as u64);
        let (tiles, launches) = match visit {
            Visit::All => (panel.tiles(tile), 1.0),
            Visit::Triangle(each) => (u64::from(each) * members, 1.0),
            Visit::List(each) => (each * members, 2.0),
        };
        let (steps, tile_time) = (panel.steps(tile), self.tile_time(panel));
        let memory_time = self.memory_time(job, panel);
        if types.structure != Structure::Input || tiles <= u64::from(self.blocks) {
            // The copy engine fetches ahead from unit to unit, so each costs little but its stores.
            let stored =
                panel.rows.len().min(self.kernel.height as usize) * panel.columns.len().min(tile.columns as usize);
            let starting = Machine::LATENCY * if matches!(self.kernel.fetch, Fetch::Split { .. }) { 1.0 } else { 0.5 };
            let unit_time = starting + (stored * types.output.size()) as f64 / STORING_BANDWIDTH;
            let latency = f64::from(1 + self.kernel.cluster()) * Machine::LATENCY + launches * Machine::LAUNCH;
            let launch_time = |time| overlap(time + latency, memory_time);
            return Slicing::best(
                tiles,
                steps,
                self.blocks,
                [tile_time, unit_time],
                tile.sum_bytes(types),
                launch_time,
            );
        }
        let waves = tiles as f64 * self.share / f64::from(self.blocks) + 0.5;
        (Slicing::NONE, overlap(waves * (tile_time + 2.0 * Slicing::UNIT_TIME) + Machine::LAUNCH, memory_time))
    }

    /// Whether the blocks are kept in step, which takes units of equal work, and an L2 cache that can serve all at once.
    pub fn is_paced(&self, panel: &Panel) -> bool {
        let (tile_time, waves) = (self.tile_time(panel), panel.tiles(self.kernel.tile()) / u64::from(self.blocks));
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
        // Packing for the schemes that sum inside takes the longer time at any size.
        let cached = if self.kernel.scheme.sums_inside() { 0 } else { written.min(CACHED_BYTES) };
        let moved = PACKING[0] * cached as f64 + PACKING[1] * (written - cached) as f64;
        (moved / Machine::MEMORY_BANDWIDTH).max(PACKED_BLOCK * blocks as f64)
    }

    /// The nanoseconds that a panel's share of the product's own reading and writing takes.
    fn memory_time(&self, job: &Matmul, panel: &Panel) -> f64 {
        let (whole, tile) = (Panel::whole(job), self.kernel.tile());
        let steps = |panel: &Panel| panel.tiles(tile) as f64 * f64::from(panel.steps(tile).max(1));
        let skewed = job.beta == Factor::ZERO && job.c.layout.column_stride == 1 && self.kernel.types.may_only_scale();
        let writes = if skewed { writes_of(job).min(SKEWED_WRITES) } else { writes_of(job) };
        let left = whole.rows.len() as f64 * (whole.depth.len() * job.a.scalar.size()) as f64;
        let rereads = left > CACHED_BYTES as f64 && whole.grid(tile)[1] > 1 && whole.tiles(tile) > self.blocks.into();
        let rereading = if rereads { REREAD * left * job.count as f64 / Machine::MEMORY_BANDWIDTH } else { 0.0 };
        let streams =
            self.packs == [false; 2] && self.kernel.fetch == Fetch::Boxes && whole.depth.len() >= STREAMING_DEPTH;
        steps(panel) / steps(&whole) * (moving_time(job, writes) + rereading) * if streams { STREAMING } else { 1.0 }
    }

    /// Launches overlap on the device, so many of them show only where the host cannot keep up.
    pub fn total_time(&self, job: &Matmul) -> f64 {
        let whole = Panel::whole(job);
        let (slicing, multiplying) = self.slicing(job, &whole, self.visit(job, &whole));
        let passes = usize::from(self.packs != [false; 2]) + 2 * usize::from(self.kernel.is_guarded());
        let packing = self.packing_time(self.packed(job, &whole)) + 2.0 * passes as f64 * Machine::LATENCY;
        let launches = passes + 1 + usize::from(slicing != Slicing::NONE);
        (multiplying + packing).max((1.0 + 1.4 * launches as f64) * Machine::LAUNCH)
    }
}
