//! Products of different shapes in one launch. Each block looks up its tile's product in a table.

use super::panels::{Limits, Panel};
use super::portable::{Grouped, Plan, Sources, Tiled};
use super::product::{Product, Structure, Types};
use super::schedule::Unit;
use super::{along_rows, is_by_columns, matmul, suits_matrix_cores};
use crate::Accelerator;
use crate::coefficient::Coefficient;
use crate::operand::Placed;
use anyblas_core::Result;
use anyblas_core::primitives::{Group, Matmul, Strategy};
use anyblas_kernel::prelude::*;
use anyblas_kernel::{load_record, push_record};
use std::cmp::Reverse;

/// A group with this many multiply-adds, tiles of 32 x 32, or this depth, repays a launch of the kernel that suits it best.
const LARGE_WORK: f64 = (1 << 28) as f64;
const MANY_TILES: usize = 4096;
const DEEP: usize = 4096;

/// Depths that differ by less than this take about as long.
const DEPTH_STEP: usize = 32;

/// The groups of one launch, which bound the table at 17 MB.
const MAX_GROUPS: usize = 1 << 16;

arguments! {
    /// The part of a [`Product`] that differs between groups. Writing the table is most of a call's time, so it is short.
    struct Record {
        left: Placed,
        right: Placed,
        output: Placed,
        alpha: Coefficient,
        beta: Coefficient,
        rows: u32,
        columns: u32,
        depth: u32,
    }

    pub struct Table {
        /// The number of each group's first tile.
        starts: Pointer<u32>,
        groups: u64,
        group_bytes: u64,
        len: u32,
    }
}

impl Record {
    /// The job, [along its rows](along_rows).
    #[inline]
    fn new(job: &Matmul) -> Result<Self> {
        let (turned, (rows, columns, depth)) = (is_by_columns(&job.c), job.shape());
        let (left, right, [rows, columns]) =
            if turned { (&job.b, &job.a, [columns, rows]) } else { (&job.a, &job.b, [rows, columns]) };
        Ok(Self {
            left: Placed::new(left, turned)?,
            right: Placed::new(right, !turned)?,
            output: Placed::new(&job.c, turned)?,
            alpha: Coefficient::new(job.alpha, job.a.scalar),
            beta: Coefficient::new(job.beta, job.a.scalar),
            rows: rows as u32,
            columns: columns as u32,
            depth: depth as u32,
        })
    }
}

#[cube]
impl Table {
    /// The product that a tile belongs to, and the tile's place in it.
    pub fn find(&self, index: u32, template: &Product, #[comptime] kernel: Tiled) -> (Product, Unit) {
        let mut first = 0u32;
        let mut end = self.len;
        while end - first > 1 {
            let middle = (first + end) / 2;
            let reached = self.starts.offset(i64::cast_from(middle)).load() <= index;
            first = select(reached, middle, first);
            end = select(reached, end, middle);
        }
        let group = load_record::<Record>(self.groups + u64::cast_from(first) * self.group_bytes);
        let product = Product {
            left: group.left.with_shape(group.rows, group.depth),
            right: group.right.with_shape(group.columns, group.depth),
            output: group.output.with_shape(group.rows, group.columns),
            alpha: group.alpha,
            beta: group.beta,
            count: template.count,
            fusion: template.fusion,
        };
        let (tile, types) = comptime!((kernel.tile, kernel.types));
        let (down, across) = (group.rows.div_ceil(tile.rows), group.columns.div_ceil(tile.columns));
        let within = index - self.starts.offset(i64::cast_from(first)).load();
        let unit = Unit {
            wanted: !product.is_idle(types),
            member: within / across / down,
            row: within / across % down * tile.rows,
            column: within % across * tile.columns,
            first_step: 0u32,
            end_step: product.depth_of(0u32, 1u32, 0u32, 1u32, types).1.div_ceil(tile.depth),
            partial: 0u64,
        };
        (product, unit)
    }
}

/// Whether a variant may serve groups. Their shapes differ, so its tile is square and small.
pub fn suits(kernel: &Tiled) -> bool {
    let Types { input, structure, .. } = kernel.types;
    let small = kernel.tile.rows == kernel.tile.columns && kernel.tile.rows <= 64;
    !kernel.feed.is_regular() && structure == Structure::None && !input.is_integer() && small
}

#[inline]
fn shares_a_launch(job: &Matmul) -> bool {
    let (rows, columns, depth) = job.shape();
    let work = [rows, columns, depth, job.count].map(|len| len as f64).iter().product::<f64>();
    let tiles = rows.div_ceil(32).saturating_mul(columns.div_ceil(32)).saturating_mul(job.count);
    let fused = Types::is_always_fused(job.a.scalar, job.c.scalar);
    !fused && work < LARGE_WORK && tiles < MANY_TILES && depth < DEEP
}

/// # Safety
/// The terms of [`Primitives::matmul_groups`](anyblas_core::primitives::Primitives::matmul_groups).
pub unsafe fn matmul_groups(device: &Accelerator, groups: &[Group]) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    let alone = |group: &Group| unsafe { matmul(device, &group.job()) };
    let (mut sharing, mut strategy) = (Vec::with_capacity(groups.len()), "");
    for group in groups {
        if shares_a_launch(&group.job()) { sharing.push(group) } else { strategy = alone(group)? }
    }
    // Blocks start in order, and the longest should start first. Few distinct keys are quick to sort.
    let is_deep = |group: &Group| suits_matrix_cores(&group.job());
    sharing.sort_unstable_by_key(|group| {
        Reverse(group.job().shape().2.div_ceil(DEPTH_STEP) + usize::from(is_deep(group)))
    });
    let (deep, shallow) = sharing.split_at(sharing.partition_point(|group| is_deep(group)));
    for groups in deep.chunks(MAX_GROUPS).chain(shallow.chunks(MAX_GROUPS)) {
        strategy = match groups {
            [group] => alone(group)?,
            // SAFETY: the caller's terms.
            _ => unsafe { together(&device.gpu, groups) }.map(|()| "grouped")?,
        };
    }
    Ok(strategy)
}

unsafe fn together(gpu: &Gpu, groups: &[&Group]) -> Result {
    let first = &along_rows(&groups[0].job());
    let (whole, kernel) = (Panel::whole(first), choose(gpu, first, groups)?);
    let template = Product::new(first, &whole)?;
    let slide = Sources::new(first, &whole, &template)?.slide;
    let most_tiles = Limits::of(gpu, kernel.types).tiles.min(gpu.properties().max_grid[0].into());

    let mut rest = groups;
    while !rest.is_empty() {
        let mut words = Vec::with_capacity(rest.len() * (size_of::<Record>() / 4 + 1));
        let (mut starts, mut tiles) = (Vec::with_capacity(rest.len() + 1), 0);
        for group in rest {
            let job = &group.job();
            let own = Panel::whole(job).tiles(kernel.tile);
            if tiles + own > most_tiles {
                break;
            }
            push_record(&mut words, &Record::new(job)?);
            starts.push(tiles as u32);
            tiles += own;
        }
        rest = &rest[starts.len()..];
        let (bytes, len) = (size_of_val(&words[..]) as u64, starts.len() as u32);
        words.extend(starts.chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[pair.len() - 1]) << 32));
        let workspace = gpu.workspace(size_of_val(&words[..]) as u64)?;
        let address = workspace.address();
        let table =
            Table { starts: Pointer::new(address + bytes), groups: address, group_bytes: bytes / u64::from(len), len };
        // SAFETY: the table fills the workspace, and the kernel touches only what its operands store.
        unsafe {
            gpu.queue_write(address, bytemuck::cast_slice(&words))?;
            gpu.launch(&Grouped(kernel), [tiles as u32, 1, 1], &(template, slide, table))?;
        }
    }
    Ok(())
}

/// The quickest variant for some groups. A few of them are enough to tell.
fn choose(gpu: &Gpu, first: &Matmul, groups: &[&Group]) -> Result<Tiled> {
    let (whole, step) = (Panel::whole(first), groups.len().div_ceil(16));
    let sample = || groups.iter().step_by(step).map(|group| Panel::whole(&group.job()));
    let times = Plan::variants(gpu, first)
        .filter(suits)
        .map(|kernel| (Plan::new(gpu, first, &whole, kernel).time_among(sample(), step), kernel));
    times.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).ok_or_else(|| Plan::lacks_shared_memory(gpu))
}
