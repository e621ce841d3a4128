//! The compile-time choices of the product kernel, and the resources that follow from them.

use super::scheme::{ROW_BYTES, Scheme};
use super::{elements, results, split};
use crate::matmul::product::{Structure, Types};
use crate::matmul::schedule::Tile;
use crate::number::parts;
use itertools::chain;

/// The rows of C that one block computes with warpgroup products, which take 64 each.
pub const BLOCK_ROWS: u32 = 128;
/// The most lines of a box that run along the depth.
pub const BOX_ROWS: u32 = 64;
pub const MULTIPLYING_WARPS: u32 = 8;
/// Hopper's 227 KiB a block, less 1 KiB for the barriers.
const SHARED_BYTES: u32 = 226 << 10;
/// What a block takes if its copies go through the L1 cache, which gets the rest.
const SHARED_BESIDE_CACHE: u32 = 162 << 10;

/// How tiles reach shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fetch {
    /// One thread has the copy engine fetch them.
    Boxes,
    /// One warpgroup copies their [elements](super::elements).
    Elements,
    /// Two warpgroups [split](super::split) them, and load 16 bytes at a time if all lines are whole pieces of that size.
    Split { aligned: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub types: Types,
    pub scheme: Scheme,
    pub fetch: Fetch,
    /// The rows and the real columns of C that one block computes.
    pub height: u32,
    pub width: u32,
    /// Whether each input is contiguous across the depth, not along it.
    pub transposed: [bool; 2],
    /// Whether the copy engine stores the results, which it can if C is general and aligned, and β is 0 or the
    /// kernel is real and fused.
    pub bulk_store: bool,
    /// Whether a cluster of two blocks takes each tile. Each then fetches half of the right input, for both.
    pub paired: bool,
}

impl Pipeline {
    /// The kernel in each shape. Planes, or sums in f64, leave room for 128 columns only. f64 is so slow that narrow
    /// and low tiles keep up with it. They spread a middling product over the whole device, and waste less at its edges.
    /// The 16-bit types and i8 have two more shapes for that, if they store in bulk. Skewed stores need a width that is
    /// a power of two.
    pub fn shapes(
        types: Types,
        scheme: Scheme,
        fetch: Fetch,
        transposed: [bool; 2],
        bulk_store: bool,
    ) -> impl Iterator<Item = Self> {
        let widths: &[u32] = match scheme {
            _ if scheme.is_double() => &[128, 64, 32, 16],
            Scheme::Plain(_) if bulk_store && scheme.sums_inside() => &[256, 192, 128, 64],
            Scheme::Plain(_) => &[256, 128, 64],
            _ => &[128, 64],
        };
        // Pairs help only where the L2 cache is the limit.
        let pair = ((widths[0] == 256 || scheme.is_hungry()) && !types.has_triangle()).then_some(widths[0]);
        let low: &[u32] = match scheme {
            _ if scheme.is_double() => &[128, 64],
            _ if bulk_store && scheme.sums_inside() => &[128],
            _ => &[],
        };
        let usual = Self { types, scheme, fetch, height: BLOCK_ROWS, width: 0, transposed, bulk_store, paired: false };
        chain!(
            widths.iter().map(move |&width| Self { width, ..usual }),
            low.iter().map(move |&width| Self { width, height: BLOCK_ROWS / 2, ..usual }),
            pair.map(|width| Self { width, paired: true, ..usual }),
        )
    }

    /// Whether the warpgroups share the columns, since the rows are too few for two warpgroup products.
    pub fn is_abreast(self) -> bool {
        self.height < BLOCK_ROWS && !self.scheme.is_double()
    }

    fn warpgroup_rows(self) -> u32 {
        if self.is_abreast() { self.height } else { self.height / 2 }
    }

    /// The most rows of C that leave the second warpgroup with no part of a tile.
    pub fn short_rows(self) -> u32 {
        self.height - self.warpgroup_rows()
    }

    /// The real sums that one multiplying thread has.
    pub fn sums(self) -> u32 {
        self.height * self.width / (32 * MULTIPLYING_WARPS)
    }

    /// The blocks of a cluster.
    pub fn cluster(self) -> u32 {
        1 + u32::from(self.paired)
    }

    /// The tile that a cluster computes.
    pub fn tile(self) -> Tile {
        let parts = parts(self.types.input);
        Tile { rows: self.height * self.cluster(), columns: self.width / parts, depth: self.scheme.depth() / parts }
    }

    /// Registers move only between whole warpgroups, so even one fetching thread has one to itself.
    pub fn threads(self) -> u32 {
        32 * MULTIPLYING_WARPS + self.fetchers().next_multiple_of(128)
    }

    /// The threads that fetch.
    pub fn fetchers(self) -> u32 {
        match self.fetch {
            Fetch::Boxes => 1,
            Fetch::Elements => elements::THREADS,
            Fetch::Split { .. } => split::THREADS,
        }
    }

    /// The registers of a fetching thread and of a multiplying one, which between them take all of a multiprocessor's.
    pub fn registers(self) -> (u32, u32) {
        match self.fetch {
            Fetch::Split { .. } => (96, 160),
            Fetch::Boxes if self.scheme.sums_outside() => (40, 232),
            Fetch::Boxes | Fetch::Elements => (56, 224),
        }
    }

    /// Whether packing may leave work to the [remainder](super::remainder).
    pub fn is_guarded(self) -> bool {
        self.scheme.is_split() && self.fetch == Fetch::Boxes
    }

    pub fn is_fused_in_bulk(self) -> bool {
        self.bulk_store && self.types.structure == Structure::Fused
    }

    /// The rows of the right input's planes that stand for one column of C.
    pub fn embedding(self) -> u32 {
        1 + u32::from(self.scheme.embeds(self.types.input))
    }

    /// The rows of an input in a stage.
    pub fn staged_rows(self, side: usize) -> u32 {
        [self.height, self.tile().columns * self.embedding()][side]
    }

    /// Those that are fetched or left out together. The copy engine is slow to fill rows past an input's edge with
    /// zeros, and their sums are not stored. But a test before each of many small boxes would be slower still.
    pub fn group_rows(self, side: usize) -> u32 {
        BOX_ROWS.min([self.warpgroup_rows(), self.staged_rows(1)][side])
    }

    /// Those in one box of its tensor map.
    pub fn box_rows(self, side: usize) -> u32 {
        match self.transposed[side] {
            true => self.tile().depth,
            false if self.may_swap() => self.group_rows(0).min(self.group_rows(1)),
            false => self.group_rows(side),
        }
    }

    /// Whether an input's last box has a map of its own, which ends at the edge. Only the quickest steps need that.
    pub fn trims(self, side: usize) -> bool {
        !self.transposed[side] && self.scheme.sums_inside()
    }

    /// Whether the inputs can change places, to add a mirror image.
    pub fn may_swap(self) -> bool {
        self.types.structure == Structure::Output && !self.scheme.is_split() && self.transposed[0] == self.transposed[1]
    }

    pub fn plane_bytes(self) -> u32 {
        (self.staged_rows(0) + self.staged_rows(1)) * ROW_BYTES
    }

    pub fn stage_bytes(self) -> u32 {
        self.scheme.planes() * self.plane_bytes()
    }

    pub fn stages(self) -> u32 {
        let shared = if self.fetch == Fetch::Elements { SHARED_BESIDE_CACHE } else { SHARED_BYTES };
        (shared - MULTIPLYING_WARPS * results::STAGING_BYTES) / self.stage_bytes()
    }
}
