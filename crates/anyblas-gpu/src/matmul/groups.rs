//! Products of different shapes in one launch. Each block looks up its tile's product in a table.

use super::choice::likeness;
use super::panels::{Limits, Panel};
use super::portable::{Grouped, Plan, Sources, Tiled};
use super::product::{Product, Structure, Types};
use super::schedule::Unit;
use super::{along_rows, is_by_columns, matmul, suits_matrix_cores};
use crate::Accelerator;
use crate::coefficient::Coefficient;
use crate::operand::{Placed, check_sides};
use anyblas_core::primitives::{Group, Matmul, Strategy};
use anyblas_core::{Result, ScalarType};
use anyblas_kernel::load_record;
use anyblas_kernel::prelude::*;
use bytemuck::{Pod, Zeroable};
use std::cmp::Reverse;
use std::sync::PoisonError;

/// A group with this many multiply-adds, tiles of 32 x 32, or this depth, repays a launch of the kernel that suits it best.
const LARGE_WORK: usize = 1 << 28;
const MANY_TILES: usize = 4096;
const DEEP: usize = 4096;

/// Depths that differ by less than this take about as long.
const DEPTH_STEP: usize = 32;

/// The steps of a group's depth, or 0 if it is too shallow for matrix cores, and the group.
type Ranked<'a> = (usize, &'a Group);

/// The groups of one launch, which bound the table at 9 MB.
const MAX_GROUPS: usize = 1 << 16;

arguments! {
    /// The part of a [`Product`] that differs between groups. Writing the table is most of a call's time, so it is short.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    struct Record {
        left: Placed,
        right: Placed,
        output: Placed,
        alpha: Coefficient,
        beta: Coefficient,
        rows: u32,
        columns: u32,
        depth: u32,
        first_tile: u32,
    }

    pub struct Table {
        records: u64,
        len: u32,
        /// The tiles that are not a group's first.
        further_tiles: u32,
    }
}

impl Record {
    /// Describes a group [along its rows](along_rows). Each field is written before the next is read, since the whole
    /// of a job would not fit in registers.
    #[inline(always)]
    fn fill(&mut self, group: &Group, scalar: ScalarType) {
        let Self { left, right, output, alpha, beta, rows, columns, depth, .. } = self;
        let (c, turned) = (group.job().c, is_by_columns(&group.job().c));
        let (c, a, b) = if turned { (c.transpose(), right, left) } else { (c, left, right) };
        (*output, *rows, *columns) = (Placed::new(&c), c.layout.rows as u32, c.layout.columns as u32);
        *a = Placed::new(&group.job().a);
        *b = Placed::new(&group.job().b.transpose());
        *alpha = Coefficient::new(group.job().alpha, scalar);
        *beta = Coefficient::new(group.job().beta, scalar);
        *depth = group.job().shape().2 as u32;
    }
}

#[cube]
impl Table {
    fn record(&self, index: u32) -> Record {
        load_record::<Record>(self.records + u64::cast_from(index) * comptime!(size_of::<Record>() as u64))
    }

    /// The product that a tile belongs to, and the tile's place in it.
    pub fn find(&self, index: u32, template: &Product, #[comptime] kernel: Tiled) -> (Product, Unit) {
        // Each group has a tile, so if none has more there is nothing to search.
        let mut first = index - min(index, self.further_tiles);
        let mut end = min(index + 1, self.len);
        while end - first > 1 {
            let middle = (first + end) / 2;
            let reached = self.record(middle).first_tile <= index;
            first = select(reached, middle, first);
            end = select(reached, end, middle);
        }
        let group = self.record(first);
        let (tile, types) = comptime!((kernel.tile, kernel.types));
        let product = Product {
            left: group.left.with_shape(group.rows, group.depth, comptime!(types.input)),
            right: group.right.with_shape(group.columns, group.depth, comptime!(types.input)),
            output: group.output.with_shape(group.rows, group.columns, comptime!(types.output)),
            alpha: group.alpha,
            beta: group.beta,
            count: template.count,
            fusion: template.fusion,
        };
        let (down, across) = (group.rows.div_ceil(tile.rows), group.columns.div_ceil(tile.columns));
        let within = index - group.first_tile;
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

/// The tiles of a job, if their side is a power of two.
#[inline(always)]
fn tiles_of(job: &Matmul, side: usize) -> usize {
    let ((rows, columns, _), shift) = (job.shape(), side.trailing_zeros());
    ((rows + side - 1) >> shift) * ((columns + side - 1) >> shift) * job.count
}

#[inline(always)]
fn shares_a_launch(job: &Matmul) -> bool {
    let (rows, columns, depth) = job.shape();
    let cannot_overflow = (rows | columns | job.count) < 32 * MANY_TILES && depth < DEEP;
    let is_small = cannot_overflow && tiles_of(job, 32) < MANY_TILES && rows * columns * depth * job.count < LARGE_WORK;
    is_small && Placed::holds(&job.a) && Placed::holds(&job.b) && Placed::holds(&job.c)
}

/// # Safety
/// The terms of [`Primitives::matmul_groups`](anyblas_core::primitives::Primitives::matmul_groups).
pub unsafe fn matmul_groups(device: &Accelerator, groups: &[Group]) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    let alone = |group: &Group| unsafe { matmul(device, &group.job()) };
    let Matmul { a, c, .. } = groups[0].job();
    let fused = Types::is_always_fused(a.scalar, c.scalar);
    let (mut sharing, mut others, mut strategy) = (Vec::with_capacity(groups.len()), Vec::new(), "");
    for group in groups {
        let job = &group.job();
        if !fused && shares_a_launch(job) {
            sharing.push((if suits_matrix_cores(job) { job.shape().2.div_ceil(DEPTH_STEP) } else { 0 }, group));
        } else {
            [&job.a, &job.b].into_iter().try_for_each(check_sides)?;
            others.push(group);
        }
    }
    for group in others {
        strategy = alone(group)?;
    }
    // Blocks start in order, and the longest should start first. Few distinct keys are quick to sort.
    sharing.sort_unstable_by_key(|&(steps, _)| Reverse(steps));
    let (deep, shallow) = sharing.split_at(sharing.partition_point(|&(steps, _)| steps > 0));
    for groups in deep.chunks(MAX_GROUPS).chain(shallow.chunks(MAX_GROUPS)) {
        strategy = match groups {
            [(_, group)] => alone(group)?,
            // SAFETY: the caller's terms.
            _ => unsafe { together(device, groups) }.map(|()| "grouped")?,
        };
    }
    Ok(strategy)
}

unsafe fn together(device: &Accelerator, groups: &[Ranked]) -> Result {
    let (gpu, first) = (&device.gpu, &along_rows(&groups[0].1.job()));
    let (whole, kernel) = (Panel::whole(first), choose(device, first, groups)?);
    let template = Product::new(first, &whole)?;
    let slide = Sources::new(first, &whole, &template)?.slide;
    let most_tiles = Limits::of(gpu, kernel.types).tiles.min(gpu.properties().max_grid[0].into());

    let mut rest = groups;
    while !rest.is_empty() {
        let (mut records, mut len, mut tiles) = (bytemuck::zeroed_vec::<Record>(rest.len()), 0, 0);
        for (record, (_, group)) in records.iter_mut().zip(rest) {
            let end = tiles + tiles_of(&group.job(), kernel.tile.rows as usize) as u32;
            if u64::from(end) > most_tiles {
                break;
            }
            (record.first_tile, len, tiles) = (tiles, len + 1, end);
            record.fill(group, first.a.scalar);
        }
        records.truncate(len);
        rest = &rest[len..];
        let (workspace, len) = (gpu.workspace(size_of_val(&records[..]) as u64)?, len as u32);
        let table = Table { records: workspace.address(), len, further_tiles: tiles - len };
        // SAFETY: the table fills the workspace, and the kernel touches only what its operands store.
        unsafe {
            gpu.queue_write(table.records, bytemuck::cast_slice(&records))?;
            gpu.launch(&Grouped(kernel), [tiles, 1, 1], &(template, slide, table))?;
        }
    }
    Ok(())
}

/// All that the choice of a variant depends on. A few of the groups are enough to tell.
#[derive(PartialEq)]
pub struct Sample {
    /// The [`likeness`] of the first group.
    first: Matmul,
    panels: Vec<Panel>,
    /// The groups that each panel stands for.
    copies: usize,
}

impl Sample {
    fn quickest(&self, gpu: &Gpu) -> Result<Tiled> {
        let plan = |kernel| Plan::new(gpu, &self.first, &Panel::whole(&self.first), kernel);
        let times = Plan::variants(gpu, &self.first)
            .filter(suits)
            .map(|kernel| (plan(kernel).time_among(self.panels.iter().cloned(), self.copies), kernel));
        times.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).ok_or_else(|| Plan::lacks_shared_memory(gpu))
    }
}

/// The quickest variant for some groups.
fn choose(device: &Accelerator, first: &Matmul, groups: &[Ranked]) -> Result<Tiled> {
    let copies = groups.len().div_ceil(16);
    let panels = groups.iter().step_by(copies).map(|(_, group)| Panel::whole(&group.job())).collect();
    let sample = Sample { first: likeness(first), panels, copies };
    let mut last = device.choices.grouped.lock().unwrap_or_else(PoisonError::into_inner);
    match &*last {
        Some((seen, kernel)) if *seen == sample => Ok(*kernel),
        _ => sample.quickest(&device.gpu).inspect(|&kernel| *last = Some((sample, kernel))),
    }
}
