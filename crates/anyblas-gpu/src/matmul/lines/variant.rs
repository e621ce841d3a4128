//! The compile-time choices of the kernel, and the shared memory that follows from them.

use super::stage::Staging;
use crate::matmul::instructions::{GROUP_COLUMNS, SHARED_CAPACITY, STRIP_ROWS, slice_depth};
use crate::matmul::product::{Structure, Types};
use crate::matmul::schedule::Tile;
use crate::number::{bytes, parts};
use anyblas_core::ScalarType;
use itertools::iproduct;

pub const THREADS: u32 = 128;
/// The steps that shared memory holds.
pub const STAGES: u32 = 3;

/// How much of a multiprocessor's shared memory blocks may take. The rest is L1 cache, for copies in flight.
const SHARED_BUDGET: u32 = 196 << 10;

/// How a block's four warps share a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The warps down, across, and along the depth.
    pub warps: [u32; 3],
    /// The rows and the real columns that a warp sums.
    pub rows: u32,
    pub width: u32,
    /// The bytes of depth in one step.
    pub step_bytes: u32,
}

const fn shape(warps: [u32; 3], rows: u32, width: u32, step_bytes: u32) -> Shape {
    Shape { warps, rows, width, step_bytes }
}

const SHAPES: [Shape; 11] = [
    shape([4, 1, 1], 32, 16, 128),
    shape([4, 1, 1], 32, 24, 128),
    shape([4, 1, 1], 32, 40, 128),
    shape([4, 1, 1], 32, 48, 128),
    shape([2, 2, 1], 32, 32, 128),
    shape([1, 2, 2], 32, 32, 128),
    shape([2, 1, 2], 32, 24, 256),
    shape([2, 1, 2], 32, 32, 256),
    shape([1, 1, 4], 32, 32, 256),
    shape([1, 1, 4], 32, 16, 512),
    shape([1, 1, 4], 16, 16, 512),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    pub types: Types,
    pub shape: Shape,
    /// Whether each input is contiguous along the depth, not across it.
    pub along_depth: [bool; 2],
    /// Whether every other block of a cluster takes the mirror image.
    pub symmetrize: bool,
    /// The input that is stored as a [triangle](super::triangle), if one is.
    pub triangle: Option<usize>,
}

impl Lines {
    /// A triangle has lines both ways, and counts as having them along the depth.
    pub fn variants(types: Types, along_depth: [bool; 2]) -> impl Iterator<Item = Self> {
        let kinds: &[(bool, Option<usize>)] = match types.structure {
            _ if types.input.size() == 1 => &[],
            Structure::Patches(_) => &[],
            Structure::Input => &[(false, Some(0)), (false, Some(1))],
            Structure::Output if along_depth[0] == along_depth[1] => &[(false, None), (true, None)],
            _ => &[(false, None)],
        };
        let all = iproduct!(SHAPES, kinds).map(move |(shape, &(symmetrize, triangle))| Self {
            types,
            shape,
            along_depth,
            symmetrize,
            triangle,
        });
        all.filter(move |kernel| {
            let covers =
                types.structure != Structure::Output || kernel.tile().rows.is_multiple_of(kernel.tile().columns);
            let spills = kernel.is_wide() && types.input == ScalarType::C64 && !along_depth[0];
            covers && !spills && kernel.triangle.is_none_or(|side| along_depth[side])
        })
    }

    /// Whether a warp's sums leave few registers for anything else.
    pub fn is_wide(self) -> bool {
        self.shape.width > 32
    }

    /// The kernel as it is in each pass over the depth.
    pub fn passes(self) -> Vec<Self> {
        let across = |side| Self { along_depth: [0, 1].map(|own| own != side && self.along_depth[own]), ..self };
        [self].into_iter().chain(self.triangle.map(across)).collect()
    }

    /// Whether a second launch may add up a tile's slices, so that they can be more than a cluster.
    pub fn may_gather(self) -> bool {
        !self.symmetrize && self.triangle.is_none()
    }

    /// The products that are added up: with the mirror image, two.
    pub fn terms(self) -> u32 {
        1 + u32::from(self.symmetrize)
    }

    pub fn tile(self) -> Tile {
        let Shape { warps, rows, width, step_bytes, .. } = self.shape;
        let input = self.types.input;
        Tile {
            rows: warps[0] * rows,
            columns: warps[1] * width / parts(input),
            depth: (step_bytes / bytes(input)).min(THREADS),
        }
    }

    /// The elements of depth in one instruction.
    pub fn slice(self) -> u32 {
        slice_depth(self.types.input)
    }

    /// The slices of a step that one warp takes.
    pub fn slices(self) -> u32 {
        self.tile().depth / self.slice() / self.shape.warps[2]
    }

    /// A warp's instructions for one slice, down and across.
    pub fn fragments(self) -> (u32, u32) {
        (self.shape.rows / STRIP_ROWS, self.shape.width / GROUP_COLUMNS)
    }

    pub fn staging(self, side: usize) -> Staging {
        let Tile { rows, columns, depth } = self.tile();
        Staging { scalar: self.types.input, rows: [rows, columns][side], depth, along_depth: self.along_depth[side] }
    }

    pub fn stage_bytes(self) -> u32 {
        self.staging(0).bytes() + self.staging(1).bytes()
    }

    /// The sums from one row of the tile to the next, in shared memory. The padding spares the banks.
    pub fn sums_pitch(self) -> u32 {
        self.tile().columns | (GROUP_COLUMNS / parts(self.types.input))
    }

    /// The rows of the tile that the threads store at a time.
    pub fn storing_rows(self) -> u32 {
        THREADS / self.tile().columns.next_power_of_two()
    }

    /// The ring of stages, whose place the warps' sums take afterwards.
    fn needed_bytes(self) -> u32 {
        let sums = self.shape.warps[2] * self.tile().rows * self.sums_pitch();
        let rings = self.passes().into_iter().map(|pass| STAGES * pass.stage_bytes());
        rings.fold(sums * bytes(self.types.input.sum()), u32::max)
    }

    /// The blocks that a multiprocessor's registers hold.
    fn most_resident(self) -> u32 {
        if self.shape.rows * self.shape.width < 1024 { 4 } else { 3 }
    }

    /// The blocks that a multiprocessor runs at once. It keeps 1 KiB for each.
    pub fn resident(self) -> u32 {
        (SHARED_BUDGET / (self.needed_bytes() + 1024)).min(self.most_resident())
    }

    /// What a block asks for: enough that no further one crowds in at the cost of the L1 cache.
    pub fn shared_bytes(self) -> u32 {
        let crowding = (self.resident() + 1) * (self.needed_bytes() + 1024) > SHARED_BUDGET;
        let least = SHARED_CAPACITY / (self.resident() + 1);
        if crowding { self.needed_bytes().max(least.next_multiple_of(1024)) } else { self.needed_bytes() }
    }
}
