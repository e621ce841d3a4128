//! The product on Hopper's matrix cores, for every type. Each panel of a job takes up to four steps:
//!
//! 1. [`pack`] rewrites the inputs that the copy engine cannot read as they are, splitting f32 into 16-bit planes.
//! 2. [`pipeline`] multiplies what the planes could carry.
//! 3. [`gather()`] adds up the tiles that were cut into slices.
//! 4. [`remainder`] multiplies the rest in plain f32.
//!
//! An f32 product that uses its inputs only a few times has the second step [`split`] them, and needs neither the first
//! step nor the last. Nor does an f64 product need the first if threads copy its [`elements`].

mod boxes;
mod cost;
mod doubles;
mod elements;
mod fused;
mod multiply;
mod pace;
mod pack;
mod pipeline;
mod plan;
mod remainder;
mod results;
mod ring;
mod scheme;
mod skewed;
mod split;
mod turn;
mod variant;

use super::gather::gather;
use super::panels::{Method, Panel, inputs};
use super::product::{Product, Structure, Types};
use super::schedule::{Guard, Schedule, Slicing, Tile, tiles_of_triangle};
use super::{is_triangular, portable};
use crate::number::{bytes, parts};
use crate::operand::{Form, Operand};
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Address, Factor, Result, ScalarType};
use anyblas_kernel::{Gpu, Pointer, TensorMap, Tiling};
use boxes::Source;
use pace::Pace;
pub use pack::Pack;
use pack::{BlockScales, Planes};
use pipeline::Maps;
pub use plan::Plan;
use plan::{Packed, Visit};
use remainder::Gaps;
pub use remainder::Remainder;
use scheme::ROW_BYTES;
pub use scheme::Scheme;
pub use variant::{Fetch, Pipeline};

/// What a panel keeps in the workspace, as offsets. The guard's words come first, and end where the scales start.
struct Regions {
    /// Whether the second word keeps the pace. The first says whether any flag is set.
    paced: bool,
    flags: [u64; 2],
    scales: [u64; 2],
    planes: [u64; 2],
    visit: Visit,
    /// The list of a triangle's tiles, if they are visited by one.
    list: u64,
    /// The sums of the slices, and how they are cut.
    partials: (u64, Slicing),
    end: u64,
}

impl Plan {
    /// The real rows of each input that one word of the guard stands for.
    fn flag_rows(&self) -> [u32; 2] {
        [self.kernel.tile().rows, self.kernel.staged_rows(1)]
    }

    fn regions(&self, job: &Matmul, panel: &Panel) -> Regions {
        let (packed, scheme) = (self.packed(job, panel), self.kernel.scheme);
        let paced = self.is_paced(panel);
        let mut end = 8 * u64::from(self.kernel.is_guarded() || paced);
        let mut take = |bytes: u64| {
            let start = end.next_multiple_of(ROW_BYTES.into());
            end = start + bytes;
            start
        };
        let words = |each: u64, packed: Packed| 4 * each * u64::from(packed.members);
        let flags =
            [0, 1].map(|side| take(words(packed[side].rows.div_ceil(self.flag_rows()[side]).into(), packed[side])));
        let scales = packed.map(|packed| take(if scheme.is_scaled() { words(packed.blocks(), packed) } else { 0 }));
        let planes = packed.map(|packed| take(packed.plane_bytes(scheme)));
        let visit = self.visit(job, panel);
        let list = take(if let Visit::List(tiles) = visit { 4 * tiles } else { 0 });
        let slicing = self.slicing(job, panel, visit).0;
        let partials = (take(slicing.bytes(self.kernel.tile(), self.kernel.types)), slicing);
        Regions { paced, flags, scales, planes, visit, list, partials, end }
    }

    fn planes(&self, job: &Matmul, panel: &Panel, regions: &Regions, workspace: Address) -> [Planes; 2] {
        let (packed, flag_rows) = (self.packed(job, panel), self.flag_rows());
        [0, 1].map(|side| Planes {
            address: workspace + regions.planes[side],
            scales: BlockScales {
                first: Pointer::new(workspace + regions.scales[side]),
                steps: packed[side].steps,
                stride: if packed[side].members > 1 { packed[side].blocks() as u32 } else { 0 },
            },
            flags: Pointer::new(workspace + regions.flags[side]),
            any_flag: Pointer::new(workspace),
            flag_rows: flag_rows[side],
            flag_stride: if packed[side].members > 1 { packed[side].rows.div_ceil(flag_rows[side]) } else { 0 },
            rows: packed[side].rows,
            steps: packed[side].steps,
        })
    }

    /// The maps of an input with so many rows: for whole boxes, and for the last.
    fn maps(&self, side: usize, rows: u32, encode: impl Fn([u32; 2]) -> Result<TensorMap>) -> Result<[TensorMap; 2]> {
        let (depth, lines) = (self.kernel.scheme.depth(), self.kernel.box_rows(side));
        assert!(!self.kernel.trims(side) || lines == self.kernel.group_rows(side), "only whole groups are trimmed");
        let (map, rest) = (encode([depth, lines])?, rows % lines);
        Ok([map, if self.kernel.trims(side) && rest > 0 { encode([depth, rest])? } else { map }])
    }

    fn packed_source(&self, gpu: &Gpu, planes: &Planes, packed: Packed, side: usize) -> Result<Source> {
        let scheme = self.kernel.scheme;
        let (layers, batched) = (packed.steps * scheme.planes(), u32::from(packed.members > 1));
        let extents = [scheme.depth(), packed.rows, packed.members * layers].map(u64::from);
        let strides = [ROW_BYTES.into(), u64::from(packed.rows) * u64::from(ROW_BYTES)];
        let [map, last] = self.maps(side, packed.rows, |tile| {
            tensor_map(gpu, planes.address, scheme.element(), extents, strides, tile)
        })?;
        Ok(Source {
            map,
            last,
            step_depth: 0,
            step_layers: scheme.planes(),
            member_layers: batched * layers,
            scales: planes.scales,
            conjugate: 0,
        })
    }

    fn direct_source(&self, gpu: &Gpu, input: &Operand, count: u32, side: usize) -> Result<Source> {
        let (scheme, transposed) = (self.kernel.scheme, self.kernel.transposed[side]);
        let encode = |tile| map(gpu, input, transposed, count, self.kernel.types.input, tile);
        let [map, last] = match self.kernel.fetch {
            Fetch::Boxes => self.maps(side, input.rows, encode)?,
            Fetch::Elements | Fetch::Split { .. } => Default::default(),
        };
        Ok(Source {
            map,
            last,
            step_depth: if transposed { self.kernel.tile().depth } else { scheme.depth() },
            step_layers: 0,
            member_layers: u32::from(!input.is_shared()),
            scales: BlockScales { first: Pointer::new(0), steps: 0, stride: 0 },
            conjugate: input.is_conjugated().into(),
        })
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        match self.kernel.fetch {
            Fetch::Boxes => self.kernel.scheme.name(),
            Fetch::Elements => "hopper f64 unaligned",
            Fetch::Split { .. } => "hopper splitting",
        }
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn tile(&self) -> Tile {
        self.kernel.tile()
    }

    fn packed_bytes(&self, job: &Matmul, panel: &Panel) -> [u64; 2] {
        self.packed(job, panel).map(|packed| packed.plane_bytes(self.kernel.scheme))
    }

    fn workspace_bytes(&self, job: &Matmul, panel: &Panel) -> u64 {
        self.regions(job, panel).end
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: Address) -> Result {
        let (kernel, tile, regions) = (self.kernel, self.kernel.tile(), self.regions(job, panel));
        assert!(self.terms == 1 || panel.rows == panel.columns, "swapped inputs must have the same rows");
        let product = Product::new(job, panel)?;
        let mut schedule = Schedule::new(&product, tile, regions.partials.1, workspace + regions.partials.0);
        match regions.visit {
            Visit::All => {}
            Visit::Triangle(tiles) => schedule = schedule.triangular(tiles, product.count),
            Visit::List(0) => return Ok(()),
            Visit::List(tiles) => {
                let list = workspace + regions.list;
                // SAFETY: the list's region is in the workspace.
                unsafe { gpu.queue_write(list, &tiles_of_triangle(&job.c.layout, panel, tile))? };
                schedule = schedule.listing(Pointer::new(list), tiles as u32, product.count);
            }
        }
        if is_triangular(&job.a) {
            schedule = schedule.by_columns(tile);
        }
        let mut planes = self.planes(job, panel, &regions, workspace);
        let pace = Pace { count: Pointer::new(workspace + 4), end: if regions.paced { schedule.whole } else { 0 } };
        if kernel.is_guarded() || regions.paced {
            // SAFETY: the guard's words and the pace's are in the workspace.
            unsafe { gpu.zero(workspace, regions.scales[0])? };
        }
        let operands = [product.left, product.right];
        let mut packed = self.packed(job, panel);
        let [first, second] = packed.map(|packed| packed.blocks() as u32 * packed.members);
        if first + second > 0 {
            let pack = Pack::new(inputs(job).each_ref().map(Form::of), kernel.scheme);
            let arguments = (operands[0], operands[1], planes[0], planes[1], first);
            // SAFETY: the kernel reads what the operands store, and writes their regions of the workspace.
            unsafe { gpu.launch(&pack, [first + second, 1, 1], &arguments)? };
        }
        if self.is_square_of_one(job, panel) {
            (planes[1], packed[1]) = (planes[0], packed[0]);
        }
        let adding = product.adding(job.a.scalar);
        if kernel.is_guarded() {
            let [left, right] = planes;
            // Repairing a triangle's padding takes a sum's whole depth.
            let has_gaps = kernel.scheme.is_scaled() && adding.is_some() && kernel.types.structure != Structure::Input;
            schedule.guard = Guard {
                left: left.flags,
                right: right.flags,
                left_rows: left.flag_rows,
                right_rows: right.flag_rows / kernel.embedding(),
                left_stride: left.flag_stride,
                right_stride: right.flag_stride,
                // With more gaps than this, the whole tile in plain f32 is quicker.
                limit: if has_gaps { left.steps / 2 } else { 0 },
            };
        }

        let [left, right] = [0, 1].map(|side| match self.packs[side] {
            true => self.packed_source(gpu, &planes[side], packed[side], side),
            false => self.direct_source(gpu, &operands[side], product.count, side),
        });
        let (left, right) = (left?, right?);
        // Only a real, fused kernel can add to C as it stores in bulk.
        let adds = kernel.bulk_store && (job.beta != Factor::ZERO || panel.depth.start > 0);
        let kernel = match (adds, job.c.scalar.is_complex()) {
            (true, true) => Pipeline { bulk_store: false, ..kernel },
            (true, false) => Pipeline { types: Types { structure: Structure::Fused, ..kernel.types }, ..kernel },
            _ => kernel,
        };
        let patch = [ROW_BYTES / bytes(job.c.scalar.part()), results::PATCH_ROWS];
        let output = if kernel.bulk_store {
            map(gpu, &product.output, false, product.count, job.c.scalar, patch)?
        } else {
            left.map
        };
        let blocks =
            if kernel.types.structure == Structure::Input { schedule.units } else { schedule.units.min(self.blocks) };
        let arguments = (product, schedule, Maps { left, right, output, pace, terms: self.terms });
        // SAFETY: the kernels touch only what the operands store, and the regions.
        unsafe {
            gpu.launch(&kernel, [blocks, kernel.cluster(), 1], &arguments)?;
            gather(gpu, tile, self.kernel.types, &product, &schedule)?;
            if kernel.is_guarded() {
                let plan = portable::Plan::general(gpu, job, panel, |small| Remainder::fits(small, tile))?;
                let (any, guard) = (planes[0].any_flag, schedule.guard);
                let gaps = Gaps { any, guard, left: left.scales, right: right.scales };
                let schedule = Schedule::new(&product, plan.kernel.tile, Slicing::NONE, 0);
                let sources = portable::Sources::new(job, panel, &product)?;
                // An odd number of blocks spreads the tiles of one flagged row over all of them.
                let blocks = schedule.units.min((plan.blocks - 1) | 1);
                let arguments = (product, adding.unwrap_or(product), schedule, sources, gaps);
                gpu.launch(&Remainder::new(plan.kernel, kernel.scheme), [blocks, 1, 1], &arguments)?;
            }
        }
        Ok(())
    }
}

/// The tensor map of an operand whose rows, or if `transposed` whose columns, are contiguous lines. It counts parts.
fn map(
    gpu: &Gpu,
    operand: &Operand,
    transposed: bool,
    count: u32,
    scalar: ScalarType,
    tile: [u32; 2],
) -> Result<TensorMap> {
    let Operand { address, rows, columns, row_stride, column_stride, batch_stride, .. } = *operand;
    let (len, lines, stride) = if transposed { (rows, columns, column_stride) } else { (columns, rows, row_stride) };
    let (layers, layer_stride) = if operand.is_shared() { (1, stride) } else { (count, batch_stride) };
    tensor_map(
        gpu,
        address,
        scalar.part(),
        [len * parts(scalar), lines, layers].map(u64::from),
        [stride as u64, layer_stride as u64],
        tile,
    )
}

fn tensor_map(
    gpu: &Gpu,
    address: Address,
    scalar: ScalarType,
    extents: [u64; 3],
    strides: [u64; 2],
    tile: [u32; 2],
) -> Result<TensorMap> {
    gpu.tensor_map(&Tiling {
        address,
        element_bytes: bytes(scalar),
        extents: &extents,
        strides: &strides,
        tile: &[tile[0], tile[1], 1],
        swizzle_bytes: ROW_BYTES,
        l2_promotion_bytes: 128,
    })
}
