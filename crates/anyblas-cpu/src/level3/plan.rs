//! How a product is to be computed: what is packed, the size of its blocks, and the parts that threads take.

use super::pack::Packer;
use super::product::{Block, Product};
use crate::team;
use anyblas_core::Field;
use anyblas_core::primitives::Strategy;
use std::ops::Range;

/// Counts along the three sides of a product.
#[derive(Clone, Copy, Debug)]
pub struct Sides {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
}

impl Sides {
    pub const ONE: Self = Self { rows: 1, columns: 1, depth: 1 };

    #[inline(always)]
    pub fn longest(self) -> usize {
        self.rows.max(self.columns).max(self.depth)
    }

    #[inline(always)]
    pub fn volume(self) -> usize {
        self.rows * self.columns * self.depth
    }

    #[inline(always)]
    pub fn as_floats(self) -> [f32; 3] {
        [self.rows as f32, self.columns as f32, self.depth as f32]
    }
}

/// The planner's choices.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub strategy: Strategy,
    pub threads: usize,
    /// How many parts each side is cut into, and at multiples of what.
    pub parts: Sides,
    pub grain: Sides,
    /// Whether A or C is a lower triangle. Then later rows hold more work, so they should start first.
    pub is_lower: bool,
    /// Whether C is a triangle, and the parts are strips of its columns with equal areas.
    pub cuts_strips: bool,
    /// The largest block of a part that is packed and multiplied at once.
    pub block: Sides,
    /// Whether registers run along the depth, not down the columns.
    pub uses_dots: bool,
    pub packs_a: bool,
    pub packs_b: bool,
    /// Whether A is read in place from memory, so that each block fetches the next.
    pub streams_a: bool,
    /// Whether a part's sums are kept in workspace until they are complete.
    pub stages_c: bool,
    /// Set if the threads go through the depth together.
    pub cooperation: Option<Cooperation>,
}

/// The terms on which threads help one another.
#[derive(Clone, Copy, Debug)]
pub struct Cooperation {
    /// Whether they pack one panel of B for all. Otherwise each packs what it is about to use, if B is packed at all.
    pub shares_b: bool,
    /// The columns that a thread takes at a time.
    pub unit_columns: usize,
    /// The fewest units left in a part that repay another thread's packing of its A.
    pub units_worth_joining: usize,
}

impl Plan {
    /// One part of a block. It may be empty. Those that differ only in their depth follow one another.
    #[inline]
    pub fn part(&self, block: &Block, index: usize) -> Block {
        let Self { parts, grain, .. } = self;
        if self.cuts_strips {
            return self.strip(block, index);
        }
        let (layer, region) = if parts.depth == 1 { (0, index) } else { (index % parts.depth, index / parts.depth) };
        let row = if parts.rows == 1 { 0 } else { region / parts.columns };
        let row = if self.is_lower { parts.rows - 1 - row } else { row };
        Block {
            rows: cut(&block.rows, grain.rows, parts.rows, row),
            columns: cut(&block.columns, grain.columns, parts.columns, region),
            depth: cut(&block.depth, grain.depth, parts.depth, layer),
        }
    }

    /// The parts that have the same rows as this one, if the depth is not cut.
    pub fn parts_with_rows_of(&self, index: usize) -> Range<usize> {
        let count = if self.cuts_strips { 1 } else { self.parts.columns };
        index / count * count..(index / count + 1) * count
    }

    /// The area up to a column grows with the square of its distance from the triangle's tip.
    fn strip(&self, Block { rows, columns, depth }: &Block, index: usize) -> Block {
        let (Self { parts, grain, .. }, tip) = (self, if self.is_lower { rows.end } else { rows.start });
        let [first, last] = [columns.start, columns.end].map(|column| column.abs_diff(tip) as f64);
        let cut = |index: usize| {
            let distance = (first * first + (last * last - first * first) * index as f64 / parts.columns as f64).sqrt();
            let grains = ((distance - first).abs() / grain.columns as f64 + 0.5) as usize;
            if index == parts.columns { columns.end } else { columns.end.min(columns.start + grains * grain.columns) }
        };
        let columns = cut(index)..cut(index + 1);
        let rows = if self.is_lower { columns.start / grain.rows * grain.rows..tip } else { tip..columns.end };
        Block { rows, columns, depth: depth.clone() }
    }

    /// The first of equal cuts, which is the largest. A [strip](Self::strip) may be wider, so none is ever staged.
    #[inline]
    pub fn largest_part(&self, sides: Sides) -> Sides {
        let Self { parts, grain, .. } = self;
        let first =
            |len: usize, grain, parts| if parts == 1 { len } else { len.min(len.div_ceil(grain * parts) * grain) };
        Sides {
            rows: first(sides.rows, grain.rows, parts.rows),
            columns: first(sides.columns, grain.columns, parts.columns),
            depth: first(sides.depth, grain.depth, parts.depth),
        }
    }

    /// Elements of workspace for a block of A and for a panel of B.
    #[inline]
    pub fn room<T: Field>(&self, product: &Product<T>) -> [usize; 2] {
        let (kernels, Sides { rows, columns, depth }) = (product.kernels, self.block);
        let depth = product.packed_depth(depth);
        let columns = self.cooperation.filter(|terms| !terms.shares_b).map_or(columns, |terms| terms.unit_columns);
        [
            if self.packs_a { Packer::room(kernels, rows, depth, kernels.rows, self.uses_dots) } else { 0 },
            if self.packs_b { Packer::room(kernels, columns, depth, kernels.columns, true) } else { 0 },
        ]
    }
}

#[inline(always)]
fn cut(range: &Range<usize>, grain: usize, parts: usize, index: usize) -> Range<usize> {
    if parts == 1 {
        return range.clone();
    }
    let share = team::share(range.len(), grain, parts, index % parts);
    range.start + share.start..range.start + share.end
}
