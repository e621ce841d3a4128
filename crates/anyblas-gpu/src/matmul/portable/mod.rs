//! The product for every GPU: one tiled kernel on fragments, and the choice of its variant.
//!
//! A small or skinny product reads its inputs as they are. A large one first copies any input that is not regular,
//! since the kernel for regular inputs is much the faster. fp8 is always copied, to f16, which holds it exactly.

mod kernel;
mod multiply;
mod results;
mod stage;
mod variant;

use super::gather::gather;
use super::panels::{Limits, Method, Panel, inputs, is_along_depth};
use super::product::{Product, Structure, Types};
use super::schedule::{Schedule, Slicing, Tile};
use super::{Machine, bounded_by_memory, suits_matrix_cores, work_share};
use crate::convert::Convert;
use crate::number::{bytes, is_double, parts};
use crate::operand::Operand;
use crate::patches::Patching;
use crate::threads::multiprocessors;
use anyblas_core::primitives::{Matmul, Strategy};
use anyblas_core::{Batch, Error, ErrorKind, Layout, Matrix, Result, ScalarType};
use anyblas_kernel::Gpu;
pub use kernel::{Grouped, multiply_unit};
use stage::Slide;
pub use stage::Sources;
use variant::Feed;
pub use variant::Tiled;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub kernel: Tiled,
    /// Whether each input is copied, to make it regular or to widen it.
    packs: [bool; 2],
    /// The nanoseconds that a step spends on elements that it moves one at a time.
    element_time: f64,
    /// The blocks that the device runs at once.
    pub blocks: u32,
    /// The share of a general product's time that the job takes. A triangle's idle blocks fall unevenly.
    share: f64,
    /// Whether tiles may be cut into slices.
    slices: bool,
    limits: Limits,
    name: Strategy,
    time: f64,
}

/// The nanoseconds that a multiprocessor spends on one element by itself: to copy it, and to turn it as it does so.
const COPYING_TIME: f64 = 0.05;
const TURNING_TIME: f64 = 0.11;

/// A multiprocessor with fewer waves than this is no quicker for it.
const SCHEDULERS: u32 = 4;

/// Whether an input is whole tiles of aligned lines that run along its depth, or else across it.
fn is_regular(input: &Matrix, [rows, depth]: [u32; 2], along_depth: bool) -> bool {
    let Layout { row_stride, column_stride, .. } = input.layout;
    let (along, across) = if along_depth { (column_stride, row_stride) } else { (row_stride, column_stride) };
    let aligned = |stride: isize| (stride.unsigned_abs() * input.scalar.size()).is_multiple_of(16);
    input.layout.is_general()
        && input.layout.rows.is_multiple_of(rows as usize)
        && input.layout.columns.is_multiple_of(depth as usize)
        && input.address.is_multiple_of(16)
        && along == 1
        && aligned(across)
        && matches!(input.batch, Batch::Stride(stride) if aligned(stride))
}

/// The types that the kernel sees of a job's.
pub fn widened(types: Types) -> Types {
    if types.input.is_fp8() { Types { input: ScalarType::F16, right: ScalarType::F16, ..types } } else { types }
}

impl Sources {
    /// The inputs of a panel where they lie.
    pub fn new(job: &Matmul, panel: &Panel, product: &Product) -> Result<Self> {
        let patching = job.patches.map(|patches| Patching::new(&patches.window)).unwrap_or_default();
        let slide = Slide { patching, position: 0, tap: panel.depth.start as u32 };
        let mut sources = Self { left: product.left, right: product.right, slide };
        if let Some(patches) = job.patches {
            let (source, images, positions) = match patches.in_a {
                true => (&mut sources.left, job.a, &panel.rows),
                false => (&mut sources.right, job.b, &panel.columns),
            };
            source.address = Operand::new(&images)?.skip(panel.members.start).address;
            sources.slide.position = positions.start as u32;
        }
        Ok(sources)
    }
}

impl Plan {
    pub fn variants(gpu: &Gpu, job: &Matmul) -> impl Iterator<Item = Tiled> {
        let along_depth = inputs(job).each_ref().map(is_along_depth);
        Tiled::variants(gpu.target(), widened(Types::of(job)), along_depth, suits_matrix_cores(job))
    }

    /// A plan for each variant of the kernel.
    pub fn candidates<'a>(gpu: &'a Gpu, job: &'a Matmul, panel: &'a Panel) -> impl Iterator<Item = Self> + 'a {
        Self::variants(gpu, job).map(|kernel| Self::new(gpu, job, panel, kernel))
    }

    pub fn new(gpu: &Gpu, job: &Matmul, panel: &Panel, mut kernel: Tiled) -> Self {
        let Tile { rows, columns, depth } = kernel.tile;
        let regular =
            |side: usize| is_regular(&inputs(job)[side], [[rows, columns][side], depth], kernel.along_depth[side]);
        let packs = [0, 1].map(|side| job.a.scalar.is_fp8() || kernel.feed.is_regular() && !regular(side));
        kernel.along_depth = [0, 1].map(|side| kernel.along_depth[side] && !packs[side]);
        let element_time = |input: &Matrix| match kernel.feed {
            Feed::Piecemeal(_) if is_along_depth(input) => TURNING_TIME,
            _ if is_regular(input, [1; 2], is_along_depth(input)) => 0.0,
            Feed::Piecemeal(_) => COPYING_TIME,
            Feed::General if input.scalar.size() < 4 => COPYING_TIME,
            _ => 0.0,
        };
        let [left, right] = inputs(job).each_ref().map(element_time);
        let plan = Self {
            kernel,
            packs,
            element_time: f64::from(depth) * (f64::from(rows) * left + f64::from(columns) * right),
            blocks: multiprocessors(gpu) * kernel.resident(),
            share: work_share(job).sqrt(),
            slices: true,
            limits: Limits::of(gpu, Types::of(job)),
            name: "",
            time: 0.0,
        };
        let copies = plan.packed_bytes(job, panel).into_iter().filter(|&bytes| bytes > 0);
        let packing: f64 = copies.map(|bytes| 2.0 * bytes as f64 / Machine::MEMORY_BANDWIDTH + Machine::LAUNCH).sum();
        let (slicing, multiplying) = plan.slicing(panel);
        let name = match (kernel.feed.is_regular(), slicing) {
            (false, Slicing::NONE) => "tiled",
            (false, _) => "tiled in slices",
            _ => "tiled regular",
        };
        Self { name, time: bounded_by_memory(job, multiplying) + packing + Machine::LAUNCH, ..plan }
    }

    /// The plan with the largest tile that `fits`, of those that read the inputs where they lie and cut no slices.
    pub fn general(gpu: &Gpu, job: &Matmul, panel: &Panel, fits: impl Fn(Tile) -> bool) -> Result<Self> {
        let kernel = Self::variants(gpu, job).find(|kernel| !kernel.feed.is_regular() && fits(kernel.tile));
        let plan = Self::new(gpu, job, panel, kernel.ok_or_else(|| Self::lacks_shared_memory(gpu))?);
        Ok(Self { slices: false, name: "tiled", ..plan })
    }

    /// The error for a device on which no variant fits.
    pub fn lacks_shared_memory(gpu: &Gpu) -> Error {
        let (name, bytes) = (gpu.properties().name, gpu.target().shared_bytes);
        ErrorKind::Unsupported.error(format_args!("matmul: {name} has too little shared memory: {bytes} bytes"))
    }

    /// The nanoseconds that this kernel takes over `copies` of each of several products, in one launch.
    pub fn time_among(&self, products: impl Iterator<Item = Panel>, copies: usize) -> f64 {
        let (tile, step_time) = (self.kernel.tile, self.step_time());
        let (total, longest) = products.fold((0.0, 0.0), |(total, longest): (f64, f64), panel| {
            let time = f64::from(panel.steps(tile)) * step_time + Slicing::UNIT_TIME;
            (total + time * panel.tiles(tile) as f64, longest.max(time))
        });
        longest.max(total * copies as f64 / f64::from(self.blocks))
    }

    /// The nanoseconds that one multiprocessor takes over one step of each of its resident blocks.
    fn step_time(&self) -> f64 {
        let kernel = self.kernel;
        let (Tile { rows, columns, depth }, input) = (kernel.tile, kernel.types.input);
        let [wave_rows, wave_columns] = kernel.wave_tile();
        let rate = match (kernel.matrix_cores, input.size() <= 2) {
            (true, true) => Machine::HALF_RATE * 0.7,
            (false, _) if is_double(input) => Machine::PLAIN_RATE / 2.0,
            (false, _) if input.is_complex() && kernel.waves == [1, 1] => Machine::PLAIN_RATE * 0.6,
            (false, _) => Machine::PLAIN_RATE * 0.85,
            _ if input.is_complex() => Machine::PLAIN_RATE * 0.8,
            _ => Machine::PLAIN_RATE,
        };
        let multiplying = f64::from(rows * columns * depth * parts(input).pow(2)) / rate;
        let shared = kernel.waves[0] * kernel.waves[1] * (wave_rows + wave_columns) + 2 * (rows + columns);
        let staging = f64::from(shared * depth * bytes(input)) / Machine::SHARED_BANDWIDTH;
        let fetching = f64::from((rows + columns) * depth * bytes(input)) / Machine::CACHE_BANDWIDTH;
        // Matrix cores leave the threads free for most of the other work.
        let beside = staging / 3.0 + self.element_time / if kernel.matrix_cores { 3.0 } else { 1.0 };
        let time = f64::from(kernel.resident()) * (multiplying + beside).max(staging.max(fetching) + self.element_time);
        match kernel.feed {
            // Resolving a structure takes its elements one at a time.
            Feed::General if kernel.types.structure == Structure::Input => 1.3 * time + Machine::LATENCY,
            Feed::General => (time + Machine::LATENCY / 2.0).max(Machine::LATENCY),
            _ => time.max(self.step_latency()),
        }
    }

    /// The share of a load's latency that each step waits for, if nothing else hides it.
    fn step_latency(&self) -> f64 {
        Machine::LATENCY / f64::from(self.kernel.buffers() - 1)
    }

    /// The slicing of a panel, and the time of its product.
    fn slicing(&self, panel: &Panel) -> (Slicing, f64) {
        let (tiles, steps) = (panel.tiles(self.kernel.tile), panel.steps(self.kernel.tile));
        let (share, full_time) = (self.share, f64::from(steps) * self.step_time());
        let tile_time = full_time * share;
        let best = Slicing::best(
            tiles,
            if self.slices { steps } else { 1 },
            self.blocks,
            [tile_time, Slicing::UNIT_TIME],
            self.kernel.tile.sum_bytes(self.kernel.types),
            |time| time,
        );
        // A wave that leaves places free runs faster, but has less to hide each step's latency behind.
        let (resident, waves) = (self.kernel.resident(), self.kernel.waves[0] * self.kernel.waves[1]);
        let neighbours = (tiles as f64 * share / f64::from(self.blocks / resident)).ceil();
        let crowding = neighbours.max(f64::from(SCHEDULERS / waves)) / f64::from(resident);
        let alone = full_time * crowding + f64::from(steps) * 0.6 * self.step_latency() + Slicing::UNIT_TIME;
        if tiles < u64::from(self.blocks) && (alone < best.1 || best.0 == Slicing::NONE) {
            (Slicing::NONE, alone)
        } else {
            best
        }
    }

    /// One input's copy, at `address`.
    fn packed(&self, job: &Matmul, panel: &Panel, side: usize, address: u64) -> Matrix {
        let (tile, input) = (self.kernel.tile, inputs(job)[side]);
        let rows = [&panel.rows, &panel.columns][side].len().next_multiple_of([tile.rows, tile.columns][side] as usize);
        let depth = panel.depth.len().next_multiple_of(tile.depth as usize);
        let batch = Batch::Stride(if panel.members_of(&input) > 1 { (rows * depth) as isize } else { 0 });
        Matrix {
            batch,
            ..Matrix::new(address, self.kernel.types.input, Layout::strided(rows, depth, 1, rows as isize))
        }
    }
}

impl Method for Plan {
    fn name(&self) -> Strategy {
        self.name
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn tile(&self) -> Tile {
        self.kernel.tile
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn packed_bytes(&self, job: &Matmul, panel: &Panel) -> [u64; 2] {
        [0, 1].map(|side| {
            let Layout { rows, columns, .. } = self.packed(job, panel, side, 0).layout;
            let bytes = (rows as u64 * columns as u64)
                .saturating_mul((panel.members_of(&inputs(job)[side]) * self.kernel.types.input.size()) as u64);
            if self.packs[side] { bytes } else { 0 }
        })
    }

    fn workspace_bytes(&self, job: &Matmul, panel: &Panel) -> u64 {
        self.packed_bytes(job, panel).iter().sum::<u64>()
            + self.slicing(panel).0.bytes(self.kernel.tile, self.kernel.types)
    }

    unsafe fn run_panel(&self, gpu: &Gpu, job: &Matmul, panel: &Panel, workspace: u64) -> Result {
        let (Tiled { tile, types, .. }, product) = (self.kernel, Product::new(job, panel)?);
        let (bytes, mut sources) = (self.packed_bytes(job, panel), Sources::new(job, panel, &product)?);
        for (side, source) in
            [&mut sources.left, &mut sources.right].into_iter().enumerate().filter(|source| self.packs[source.0])
        {
            let (input, copy) = (inputs(job)[side], self.packed(job, panel, side, workspace + [0, bytes[0]][side]));
            let from = std::mem::replace(source, Operand::new(&copy)?);
            // SAFETY: the copy is in the workspace.
            unsafe { Convert::new(&input, &copy).launch(gpu, from, *source, panel.members_of(&input) as u32)? };
        }
        let schedule = Schedule::new(&product, tile, self.slicing(panel).0, workspace + bytes[0] + bytes[1]);
        let blocks = schedule.units.min(gpu.properties().max_grid[0]);
        // SAFETY: the kernels touch only what the operands store, and the workspace.
        unsafe {
            gpu.launch(&self.kernel, [blocks, 1, 1], &(product, schedule, sources))?;
            gather(gpu, tile, types, &product, &schedule)
        }
    }
}
