//! Cuts a job into panels whose packed inputs fit in the workspace.

use super::product::{Structure, Types};
use super::schedule::Tile;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Batch, Matrix, Result};
use anyblas_kernel::Gpu;
use std::fmt::Debug;
use std::ops::Range;

/// Each panel of depth reads and writes all of C, which costs little if it is at least this deep.
const DEEP: usize = 2048;

/// The most depth at which one tile's f16 copies of fp8 inputs fit in the budget for planes.
const WIDENED_DEPTH: usize = 1 << 20;

/// The most tiles, and the most depth, of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub tiles: u64,
    pub depth: usize,
}

impl Limits {
    /// Units of work are numbered in 32 bits.
    pub const USUAL: Self = Self { tiles: 1 << 30, depth: usize::MAX };

    /// Mesa's lavapipe silently ends a thread's loops after 65,535 turns in all. So there a block takes one tile, whose
    /// depth is short enough for that even if all 32 sums of a thread are computed again for a triangle.
    pub fn of(gpu: &Gpu, types: Types) -> Self {
        let depth = if types.structure == Structure::Input { 1024 } else { 16384 };
        if gpu.properties().software {
            Self { tiles: 60_000, depth }
        } else if types.input.is_fp8() {
            Self { depth: WIDENED_DEPTH, ..Self::USUAL }
        } else {
            Self::USUAL
        }
    }
}

/// With less room than this for packed inputs, packing no longer pays.
const LEAST_BUDGET: u64 = 1 << 20;

/// The inputs, each with the depth as its columns.
pub fn inputs(job: &Matmul) -> [Matrix; 2] {
    [job.a, job.b.transpose()]
}

/// Whether an input's elements lie closer along its depth than across it.
pub fn is_along_depth(input: &Matrix) -> bool {
    input.layout.column_stride.abs() <= input.layout.row_stride.abs()
}

/// Whether an input is general, and contiguous one way or the other.
pub fn has_lines(input: &Matrix) -> bool {
    input.layout.is_general() && (input.layout.row_stride == 1 || input.layout.column_stride == 1)
}

/// A part of a job: some matrices of the batch, some rows and columns of C, and some of the depth.
#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    pub members: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub depth: Range<usize>,
}

impl Panel {
    #[inline]
    pub fn whole(job: &Matmul) -> Self {
        let (rows, columns, depth) = job.shape();
        Self { members: 0..job.count, rows: 0..rows, columns: 0..columns, depth: 0..depth }
    }

    /// The same part of the transposed job.
    pub fn transpose(&self) -> Self {
        Self { rows: self.columns.clone(), columns: self.rows.clone(), ..self.clone() }
    }

    /// The tiles that cover the panel's part of one C, down and across.
    pub fn grid(&self, tile: Tile) -> [usize; 2] {
        [self.rows.len().div_ceil(tile.rows as usize), self.columns.len().div_ceil(tile.columns as usize)]
    }

    pub fn tiles(&self, tile: Tile) -> u64 {
        (self.members.len() * self.grid(tile).iter().product::<usize>()) as u64
    }

    pub fn steps(&self, tile: Tile) -> u32 {
        self.depth.len().div_ceil(tile.depth as usize) as u32
    }

    /// The distinct matrices of an input.
    pub fn members_of(&self, input: &Matrix) -> usize {
        if input.batch == Batch::Stride(0) { 1 } else { self.members.len() }
    }
}

/// A way to compute a job, a panel at a time.
pub trait Method: Debug + Send + Sync {
    fn name(&self) -> Strategy;

    /// The nanoseconds that the job should take.
    fn time(&self) -> f64;

    fn tile(&self) -> Tile;

    fn limits(&self) -> Limits {
        Limits::USUAL
    }

    /// The bytes of each input's packed copy, or 0 if it has none.
    fn packed_bytes(&self, _job: &Matmul, _panel: &Panel) -> [u64; 2] {
        [0; 2]
    }

    /// All the workspace that a panel takes.
    fn workspace_bytes(&self, _job: &Matmul, _panel: &Panel) -> u64 {
        0
    }

    /// # Safety
    /// The terms of [`Primitives::matmul`](anyblas_core::primitives::Primitives::matmul). The method is the job's, and
    /// there are [`Self::workspace_bytes`] bytes at `workspace`.
    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result;

    /// Runs a job with at most `budget` bytes of packed inputs, or fewer if memory is short. Returns false, with
    /// nothing written, if there is no room for even the least panel.
    ///
    /// # Safety
    /// The terms of [`Primitives::matmul`](anyblas_core::primitives::Primitives::matmul), and the method is the job's.
    unsafe fn run(&self, gpu: &Gpu, job: &Matmul, mut budget: u64) -> Result<bool> {
        while let Some(panels) = cut(self, job, budget) {
            let bytes = panels.iter().map(|panel| self.workspace_bytes(job, panel)).max().unwrap_or(0);
            // SAFETY: each panel is part of the job, and fits in the workspace.
            let run = |address| panels.iter().try_for_each(|panel| unsafe { self.run_panel(gpu, job, panel, address) });
            if bytes == 0 {
                return run(0).map(|()| true);
            }
            if let Some(workspace) = crate::workspace_if_any(gpu, bytes)? {
                return run(workspace.address()).map(|()| true);
            }
            budget = budget.min(bytes) / 2;
            if budget < LEAST_BUDGET {
                break;
            }
        }
        Ok(false)
    }
}

pub type Methods = Vec<Box<dyn Method>>;

pub fn boxed(method: impl Method + 'static) -> Box<dyn Method> {
    Box::new(method)
}

/// Cuts the batch first, then the depth, since neither packs a matrix twice, and then the larger input's rows.
pub fn cut(method: &(impl Method + ?Sized), job: &Matmul, budget: u64) -> Option<Vec<Panel>> {
    let (tile, (rows, columns, depth)) = (method.tile(), job.shape());
    let totals = [job.count, rows, columns, depth];
    let grains = [1, tile.rows as usize, tile.columns as usize, tile.depth as usize];
    let limits = method.limits();
    let fits = |panel: &Panel, bytes: [u64; 2]| {
        bytes[0].saturating_add(bytes[1]) <= budget && panel.tiles(tile) <= limits.tiles
    };
    let whole = Panel::whole(job);
    if depth <= limits.depth && fits(&whole, method.packed_bytes(job, &whole)) {
        return Some(vec![whole]);
    }
    let mut cuts = [1, 1, 1, depth.div_ceil(limits.depth).max(1)];
    let sizes = loop {
        let sizes: [usize; 4] =
            std::array::from_fn(|i| totals[i].div_ceil(cuts[i]).next_multiple_of(grains[i]).min(totals[i]));
        // Panels off the diagonal cannot share one packed copy, so a cut one is sized as if it were off it.
        let shift = usize::from(cuts[1] * cuts[2] > 1);
        let panel =
            Panel { members: 0..sizes[0], rows: 0..sizes[1], columns: shift..shift + sizes[2], depth: 0..sizes[3] };
        let bytes = method.packed_bytes(job, &panel);
        if fits(&panel, bytes) {
            break sizes;
        }
        // A half-precision C would round the sums between panels of depth.
        let least_depth = if job.c.scalar.is_half() { depth } else { DEEP };
        let [larger, smaller] = if bytes[0] > bytes[1] { [1, 2] } else { [2, 1] };
        let mut axes = [(0, 1), (3, least_depth), (larger, grains[larger]), (smaller, grains[smaller])];
        if panel.members_of(&inputs(job)[larger - 1]) == 1 && bytes[larger - 1] > budget / 2 {
            // Cutting the batch would not shrink an input that all members share, and would pack it again each time.
            axes[..3].rotate_left(1);
        }
        let (axis, _) = axes.into_iter().find(|&(axis, least)| sizes[axis] > least)?;
        cuts[axis] += cuts[axis].div_ceil(8);
    };
    // A depth of 0 is one panel too.
    let ranges = |axis: usize| {
        (0..totals[axis].max(1))
            .step_by(sizes[axis].max(1))
            .map(move |start| start..totals[axis].min(start + sizes[axis]))
    };
    let panels = itertools::iproduct!(ranges(0), ranges(1), ranges(2), ranges(3));
    Some(panels.map(|(members, rows, columns, depth)| Panel { members, rows, columns, depth }).collect())
}
