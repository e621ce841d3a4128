//! Products of bf16 or i8 whose panels hold several steps of the depth in each 32-bit word.
//!
//! To the rest of level 3 a word is an f32. So is an i32 sum, and an integer α or β: only these kernels compute with
//! them. Both operands are packed, and padded with zeros to whole words and whole tiles. One more step ends each
//! panel, and holds what [`seal`] found out about it.

use super::copy::STREAMS;
use super::table::tile_shape;
use super::{Copying, MAX_HEIGHT, MAX_WIDTH, Storing, Tile};
use crate::host::pointer;
use crate::simd::{Dot, Isa, LINE, Lanes, MAX_LANES, Mask, WidenedPairs, Words, inlined, opaque, vectorize};
use crate::split::chunks;
use crate::transpose::transpose_registers;
use anyblas_core::{ScalarType, Storable};
use std::slice;

/// The bits of 2⁻⁵⁶ as a bf16. Products of numbers no smaller are multiples of 2⁻¹²⁶, so no sum of them is subnormal.
const SMALLEST_SAFE: u16 = (127 - 56) << 7;
/// How many bytes ahead a row is fetched, where it stays a row.
const ROW_LEAD: usize = 512;
/// Adding 128 to each byte makes it unsigned.
const BIAS: u32 = 0x8080_8080;

const fn is_integer<S: Isa, D: Dot<S>>() -> bool {
    D::Input::TYPE.is_integer()
}

/// Whether the instruction takes B as unsigned bytes.
const fn is_biased<S: Isa, D: Dot<S>>() -> bool {
    D::GROUP == 4
}

/// Packs a block of a plain matrix, whose columns are steps of the depth.
pub unsafe fn pack<S: Isa, D: Dot<S>>(job: &Copying<f32>) {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            arrange::<S, D>(isa, job);
            for panel in 0..job.rows.div_ceil(job.width) {
                seal::<S, D>(isa, job.to.add(panel * job.panel_stride), job.width, job.columns.div_ceil(D::GROUP));
            }
        });
    }
}

/// Writes the panels without their last step.
#[inline(always)]
pub unsafe fn arrange<S: Isa, D: Dot<S>>(isa: S, job: &Copying<f32>) {
    // SAFETY: the caller's terms.
    unsafe {
        match (job.row_stride, job.column_stride) {
            (_, 1) => pack_rows::<S, D, true>(isa, job),
            (1, _) => pack_columns::<S, D>(isa, job),
            _ => gather::<S, D>(job),
        }
    }
}

/// Dense rows are words already, or else their bytes are widened. Unless it `TRANSPOSES` them into steps, it stores
/// whole squares of them as they are.
#[inline(always)]
pub unsafe fn pack_rows<S: Isa, D: Dot<S>, const TRANSPOSES: bool>(isa: S, job: &Copying<f32>) {
    let (&Copying { rows, row_stride, width, .. }, lanes) = (job, Words::<S>::LEN);
    let lead =
        if TRANSPOSES { lanes.min(width) as isize * row_stride } else { (ROW_LEAD / size_of::<D::Input>()) as isize };
    for strip in 0..rows.div_ceil(width) * width.div_ceil(lanes) {
        let (panel, start) = (strip / width.div_ceil(lanes), strip % width.div_ceil(lanes) * lanes);
        let first = panel * width + start;
        let lines = rows.saturating_sub(first).min(width - start);
        let mut to = job.to.wrapping_add(panel * job.panel_stride + start);
        for run in chunks(0..job.columns, lanes * D::GROUP) {
            let mut from =
                pointer::<D::Input>(job.from).wrapping_offset(first as isize * row_stride + run.start as isize);
            let mut square = Lanes::zeros::<MAX_LANES>(isa);
            for line in 0..lanes {
                if line < lines {
                    isa.prefetch_far(from.wrapping_offset(lead));
                    // SAFETY: the run is in the block.
                    let words = unsafe { Words::load_narrow(isa, from, run.len(), lanes * D::GROUP) };
                    let is_short = const { is_integer::<S, D>() && D::GROUP == 2 };
                    square[line] = if is_short { words.map_bits(|byte: i8| i16::from(byte)) } else { words };
                    from = from.wrapping_offset(row_stride);
                }
            }
            if TRANSPOSES {
                transpose_registers(&mut square, lanes);
            }
            for step in 0..lanes {
                if !TRANSPOSES || step * D::GROUP < run.len() {
                    // SAFETY: the step is in the panel, and the next overwrites what spills.
                    unsafe { square[step].store(to) };
                    to = to.wrapping_add(width);
                }
            }
        }
    }
}

/// Dense columns are interleaved.
#[inline(always)]
unsafe fn pack_columns<S: Isa, D: Dot<S>>(isa: S, job: &Copying<f32>) {
    let (&Copying { rows, column_stride: stride, width, .. }, lanes) = (job, Words::<S>::LEN);
    let lead = STREAMS as isize * stride;
    let field = inlined!(|from: *const D::Input, len: usize, place: usize| {
        isa.prefetch_far(from.wrapping_offset(lead));
        // SAFETY: these are rows of the block.
        let (elements, shift) = (unsafe { Words::load_narrow(isa, from, len, lanes) }, place * 32 / D::GROUP);
        match const { is_integer::<S, D>() } {
            true if is_biased::<S, D>() => elements.map_bits(|byte: u8| u32::from(byte) << shift),
            true => elements.map_bits(|byte: i8| u32::from(byte as u16) << shift),
            false => elements.map_bits(|half: u16| u32::from(half) << shift),
        }
    });
    let interleave = inlined!(|mut from: *const D::Input, len: usize, columns: usize, to: *mut f32| {
        for step in 0..columns.div_ceil(D::GROUP) {
            let mut words = Lanes::zero(isa);
            for place in 0..D::GROUP {
                if step * D::GROUP + place < columns {
                    (words, from) = (words.add_integers(field(from, len, place)), from.wrapping_offset(stride));
                }
            }
            // SAFETY: the step is in the panel, and the next overwrites what spills.
            unsafe { words.store(to.add(step * width)) };
        }
    });
    for columns in chunks(0..job.columns, STREAMS) {
        let first = pointer::<D::Input>(job.from).wrapping_offset(columns.start as isize * stride);
        for (panel, panel_rows) in chunks(0..rows, width).enumerate() {
            for part in chunks(0..width, lanes) {
                let row = panel_rows.start + part.start;
                let to = job.to.wrapping_add(panel * job.panel_stride + columns.start / D::GROUP * width + part.start);
                match (rows.saturating_sub(row), columns.len()) {
                    (len, STREAMS) if len >= lanes => interleave(first.wrapping_add(row), lanes, STREAMS, to),
                    (len, columns) => interleave(first.wrapping_add(row), len.min(lanes), opaque(columns), to),
                }
            }
        }
    }
}

#[inline(never)]
unsafe fn gather<S: Isa, D: Dot<S>>(job: &Copying<f32>) {
    let (&Copying { rows, row_stride, column_stride, width, .. }, bits) = (job, 32 / D::GROUP);
    for row in 0..rows.next_multiple_of(width) {
        for (step, group) in chunks(0..job.columns, D::GROUP).enumerate() {
            let fields = group.filter(|_| row < rows).enumerate().map(|(place, column)| {
                let from = pointer::<D::Input>(job.from)
                    .wrapping_offset(row as isize * row_stride + column as isize * column_stride);
                // SAFETY: the element is in the block.
                let field = unsafe { if is_integer::<S, D>() { *from.cast::<i8>() as u16 } else { *from.cast() } };
                (u32::from(field) & ((1 << bits) - 1)) << (place * bits)
            });
            let at = row / width * job.panel_stride + step * width + row % width;
            // SAFETY: the word is in the panels.
            unsafe { *job.to.add(at) = f32::from_bits(fields.sum()) };
        }
    }
}

/// Makes up for what an instruction lacks. A panel of bf16 is marked if it is small. Where B must be unsigned it gets a
/// bias, and a panel of A ends with sums that start by cancelling that.
#[inline(always)]
unsafe fn seal<S: Isa, D: Dot<S>>(isa: S, panel: *mut f32, width: usize, steps: usize) {
    // SAFETY: the panel is packed, and has room for one more step.
    unsafe {
        let (len, end) = (width * steps, panel.add(width * steps));
        if const { !is_integer::<S, D>() } {
            mark_if_small(panel, len);
        } else if const { is_biased::<S, D>() } && width <= MAX_WIDTH {
            slice::from_raw_parts_mut(panel.cast::<u32>(), len).iter_mut().for_each(|word| *word ^= BIAS);
        } else if const { is_biased::<S, D>() } {
            let (bias, mut sums) = (Lanes::splat(isa, f32::from_bits(BIAS)), Lanes::zeros::<MAX_HEIGHT>(isa));
            let ([height, _], lanes) = (const { tile_shape::<S, f32>() }, Words::<S>::LEN);
            for step in 0..steps {
                for i in 0..height {
                    sums[i] = D::add(sums[i], Lanes::load(isa, panel.add(step * width + i * lanes)), bias);
                }
            }
            for i in 0..height {
                sums[i].mul_integers(u32::MAX).store(end.add(i * lanes));
            }
        }
    }
}

/// Follows `len` words of bf16 with whether they have a number so small that a flush could matter.
#[inline(always)]
pub unsafe fn mark_if_small(panel: *mut f32, len: usize) {
    // SAFETY: the caller's promise that the words are written, and that there is room for one more.
    unsafe {
        let halves = slice::from_raw_parts(panel.cast::<u16>(), 2 * len);
        // Zero wraps round, and so counts as large.
        let smallest = halves.iter().fold(u16::MAX, |smallest, half| smallest.min((half << 1).wrapping_sub(1)));
        *panel.add(len).cast() = smallest < 2 * SMALLEST_SAFE - 1;
    }
}

/// Reads what [`mark_if_small`] left at the end of a panel.
#[inline(always)]
pub unsafe fn is_small(end: *const f32) -> bool {
    // SAFETY: the caller's promise that the mark is there.
    unsafe { *end.cast() }
}

/// Any tile that is `HEIGHT` registers high.
pub unsafe fn tile<S: Isa, D: Dot<S>, const HEIGHT: usize>(tile: &Tile<f32>) -> bool {
    // SAFETY: the terms of the kernels' table, and the panels are sealed.
    unsafe {
        let steps = tile.depth.div_ceil(D::GROUP) as isize;
        let may_flush = |panel: *const f32, step: isize| is_small(panel.offset(steps * step));
        if const { !is_integer::<S, D>() } && (may_flush(tile.a, tile.a_step) || may_flush(tile.b, tile.b_step)) {
            multiply::<S, WidenedPairs, HEIGHT>(tile);
        } else {
            multiply::<S, D, HEIGHT>(tile);
        }
    }
    true
}

#[inline(always)]
unsafe fn multiply<S: Isa, D: Dot<S>, const HEIGHT: usize>(tile: &Tile<f32>) {
    // SAFETY: the caller's terms. The panels are padded to a whole tile, and only the tile's own part of C is touched.
    unsafe {
        let isa = S::assume();
        vectorize!(isa, {
            let ([tallest, width], lanes) = (const { tile_shape::<S, f32>() }, Words::<S>::LEN);
            let (steps, mut a, mut b) = (tile.depth.div_ceil(D::GROUP), tile.a, tile.b);
            let column = inlined!(|from: *const f32| {
                let mut column = Lanes::zeros::<HEIGHT>(isa);
                for i in 0..HEIGHT {
                    column[i] = Lanes::load(isa, from.add(i * lanes));
                }
                column
            });
            let start =
                if is_biased::<S, D>() { column(a.add(steps * tallest * lanes)) } else { Lanes::zeros::<HEIGHT>(isa) };
            let mut sums = [start; MAX_WIDTH];
            for step in 0..steps {
                if step < width {
                    for line in 0..=HEIGHT * S::BYTES / LINE {
                        isa.prefetch(
                            tile.c.wrapping_offset(step as isize * tile.c_stride).wrapping_byte_add(line * LINE),
                        );
                    }
                }
                isa.prefetch_far(tile.upcoming[step % 2].wrapping_add(step));
                let words = column(a);
                for j in 0..width {
                    let word = Lanes::splat(isa, *b.add(j));
                    for i in 0..HEIGHT {
                        sums[j][i] = D::add(sums[j][i], words[i], word);
                    }
                }
                (a, b) = (a.add(tallest * lanes), b.add(width));
            }

            let tile = &{ *tile };
            let last_rows = tile.rows - (HEIGHT - 1) * lanes;
            for j in 0..width {
                if j == tile.columns {
                    break;
                }
                for i in 0..HEIGHT {
                    let c = tile.c.offset(j as isize * tile.c_stride).add(i * lanes);
                    let mask = (i == HEIGHT - 1 && last_rows < lanes).then_some(Mask::first(isa, last_rows));
                    update::<S, D>(isa, tile, sums[j][i], c, mask);
                }
            }
        });
    }
}

/// C = α·sums + βC, for one register.
#[inline(always)]
pub unsafe fn update<S: Isa, D: Dot<S>>(
    isa: S,
    tile: &Tile<f32>,
    sums: Words<S>,
    c: *mut f32,
    mask: Option<Mask<S, f32>>,
) {
    let scaled = inlined!(|factor: f32, x: Words<S>| match is_integer::<S, D>() {
        true => x.mul_integers(factor.to_bits()),
        false => x.mul_parts(Lanes::splat(isa, factor)),
    });
    let reads_c = if is_integer::<S, D>() { tile.beta.to_bits() != 0 } else { tile.beta != 0.0 };
    let mut new = scaled(tile.alpha, sums);
    // SAFETY: the caller's promise that these elements are C's.
    unsafe {
        if reads_c {
            let old = scaled(tile.beta, Lanes::load_some(isa, mask, c));
            new = if is_integer::<S, D>() { new.add_integers(old) } else { new + old };
        }
        new.store_some(mask, c);
    }
}

/// A [`Storing`] of integers.
pub unsafe fn store_integers(job: &Storing<f32>) {
    debug_assert_eq!(job.c.scalar, ScalarType::I32);
    let beta = job.beta.to_bits();
    for j in job.columns.clone() {
        for i in job.rows.clone() {
            // SAFETY: the terms of the kernels' table.
            unsafe {
                let c = pointer::<u32>(job.c.at(i, j));
                let sum = job.sums.map_or(0, |sums| *sums.offset(job.position(i, j)).cast());
                *c = if beta == 0 { sum } else { beta.wrapping_mul(*c).wrapping_add(sum) };
            }
        }
    }
}
