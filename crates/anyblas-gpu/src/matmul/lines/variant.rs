//! The compile-time choices of the kernel, and the shared memory that follows from them.

use super::stage::Staging;
use crate::matmul::product::{Structure, Types};
use crate::matmul::schedule::Tile;
use crate::number::{bytes, parts};

pub const THREADS: u32 = 128;
/// The most blocks that share a tile's depth, and add up their sums without a second launch.
pub const MAX_CLUSTER: u32 = 8;
/// The rows of one instruction, and its real columns.
pub const STRIP_ROWS: u32 = 16;
pub const GROUP_COLUMNS: u32 = 8;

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
    pub stages: u32,
}

const fn shape(warps: [u32; 3], rows: u32, width: u32, step_bytes: u32, stages: u32) -> Shape {
    Shape { warps, rows, width, step_bytes, stages }
}

const SHAPES: [Shape; 13] = [
    shape([4, 1, 1], 32, 16, 128, 3),
    shape([4, 1, 1], 32, 24, 128, 3),
    shape([4, 1, 1], 32, 40, 128, 3),
    shape([4, 1, 1], 32, 48, 128, 3),
    shape([2, 1, 2], 32, 16, 256, 3),
    shape([2, 1, 2], 32, 24, 256, 3),
    shape([2, 1, 2], 32, 32, 256, 3),
    shape([2, 2, 1], 32, 32, 128, 3),
    shape([1, 2, 2], 32, 32, 128, 4),
    shape([1, 1, 4], 32, 32, 256, 4),
    shape([1, 1, 4], 16, 16, 512, 3),
    shape([1, 1, 4], 32, 8, 512, 3),
    shape([1, 1, 4], 32, 16, 512, 3),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    pub types: Types,
    pub shape: Shape,
    /// Whether each input is contiguous along the depth, not across it.
    pub along_depth: [bool; 2],
}

impl Lines {
    pub fn variants(types: Types, along_depth: [bool; 2]) -> impl Iterator<Item = Self> {
        let takes = types.input.size() > 1 && !matches!(types.structure, Structure::Input | Structure::Patches(_));
        SHAPES.into_iter().filter(move |_| takes).map(move |shape| Self { types, shape, along_depth })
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
        if self.types.input.is_half() { 16 } else { 8 / parts(self.types.input) }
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

    /// The ring of stages, whose place the warps' sums take afterwards.
    pub fn shared_bytes(self) -> u32 {
        let sums = self.shape.warps[2] * self.tile().rows * self.sums_pitch();
        (self.shape.stages * self.stage_bytes()).max(sums * bytes(self.types.input.sum()))
    }

    /// The blocks that a multiprocessor holds. It has 228 KiB, and keeps 1 KiB for each.
    pub fn resident(self) -> u32 {
        let most = match self.shape.rows * self.shape.width {
            ..1024 => 4,
            1024..2048 => 3,
            _ => 2,
        };
        ((228 << 10) / (self.shared_bytes() + 1024)).min(most)
    }
}
