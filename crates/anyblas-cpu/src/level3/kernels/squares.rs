//! Products of bf16 or i8 with AMX, whose registers hold squares of [`words`].
//!
//! Panels are those of `words`, but padded to whole squares, and each square of B is transposed. A B with dense
//! columns may instead come unpacked, with strides in its own elements. It then passes through the level-1 cache in
//! pieces, which pads it and finds its small numbers.

use super::{Copying, MAX_WIDTH, Tile, words};
use crate::level3::sweep::Sweep;
use crate::simd::amx::{Amx, SQUARE, WIDTH};
use crate::simd::{Avx512, Dot, Isa, LINE, Lanes, Mask, WidenedPairs, Words, vectorize};
use crate::split::chunks;
use crate::transpose::transpose_registers;
use crate::workspace::OnStack;
use anyblas_core::Storable;
use std::ops::Range;

/// The cache lines of B that a round fetches. More would fill the core's queue of misses.
const MOST_LINES: usize = 8;
/// The rounds of an unpacked B that are packed at a time, to stay in the level-1 cache.
const PIECE_ROUNDS: usize = 4;
/// Words in a round of one operand.
const ROUND: usize = SQUARE * WIDTH;

/// Packs a block of a plain matrix, whose columns are steps of the depth.
#[inline(never)]
pub unsafe fn pack<D: Dot<Avx512>, const IS_B: bool>(job: &Copying<f32>) {
    // SAFETY: the terms of the kernels' table.
    unsafe {
        let isa = Avx512::assume();
        vectorize!(isa, {
            let job = &Copying { width: WIDTH, ..*job };
            let steps = job.columns.div_ceil(D::GROUP);
            let (padded, keeps_rows) = (steps.next_multiple_of(SQUARE), IS_B && job.column_stride == 1);
            if keeps_rows {
                words::pack_rows::<_, D, false>(isa, job)
            } else {
                words::arrange::<_, D>(isa, job)
            }
            for panel in (0..job.rows.div_ceil(WIDTH)).map(|panel| job.to.add(panel * job.panel_stride)) {
                if !keeps_rows {
                    panel.add(steps * WIDTH).write_bytes(0, (padded - steps) * WIDTH);
                }
                if IS_B && !keeps_rows {
                    for index in 0..2 * padded / SQUARE {
                        transpose_square(isa, panel.add(index / 2 * SQUARE * WIDTH + index % 2 * SQUARE));
                    }
                }
                if !D::Input::TYPE.is_integer() {
                    words::mark_if_small(panel, padded * WIDTH);
                }
            }
        });
    }
}

#[inline(always)]
unsafe fn transpose_square(isa: Avx512, corner: *mut f32) {
    let mut square = [Words::zero(isa); SQUARE];
    // SAFETY: the square is in a panel.
    unsafe {
        for line in 0..SQUARE {
            square[line] = Lanes::load(isa, corner.add(line * WIDTH));
        }
        transpose_registers(&mut square, SQUARE);
        for line in 0..SQUARE {
            square[line].store(corner.add(line * WIDTH));
        }
    }
}

/// Computes a whole block, since setting the registers up takes as long as a shallow tile.
pub unsafe fn sweep<D: Dot<Avx512>>(&Sweep { ref tile, panel_strides: [a_stride, b_stride] }: &Sweep<f32>) {
    // SAFETY: the terms of the kernels' table. The panels are padded to whole tiles, and only the block of C is touched.
    unsafe {
        let isa = Avx512::assume();
        vectorize!(isa, {
            let (amx, mut room) = (Amx::new(), OnStack::<{ WIDTH * WIDTH * size_of::<f32>() }>::new());
            let one = if D::Input::TYPE.is_integer() { 1 } else { 1f32.to_bits() };
            let (sums, overwrites) = (room.start::<f32>(), (tile.alpha.to_bits(), tile.beta.to_bits()) == (one, 0));
            // The tiles of a packed panel of B share the fetching of the next.
            let b_share = if tile.b_step == 1 { 0 } else { WIDTH.div_ceil(tile.rows.div_ceil(WIDTH)).min(MOST_LINES) };
            for (panel, columns) in chunks(0..tile.columns, WIDTH).enumerate() {
                let b = tile.b.wrapping_offset(panel as isize * b_stride);
                let mut upcoming = b.wrapping_offset(b_stride);
                for (panel, rows) in chunks(0..tile.rows, WIDTH).enumerate() {
                    let a = tile.a.offset(panel as isize * a_stride);
                    let c = tile.c.offset(rows.start as isize + columns.start as isize * tile.c_stride);
                    let tile = &Tile { rows: rows.len(), columns: columns.len(), a, b, c, ..*tile };
                    if multiply::<D>(isa, &amx, tile, &mut upcoming, b_share, sums) {
                        if overwrites && rows.len().min(columns.len()) == WIDTH {
                            amx.take_sums(c, tile.c_stride);
                            continue;
                        }
                        amx.take_sums(sums, WIDTH as isize);
                    }
                    deliver::<D>(isa, tile, sums);
                }
            }
        });
    }
}

/// Sums a tile, and returns whether that is still in the registers. From the first piece in which they might flush a
/// number, it goes on in `sums`. Each round fetches its share of C, and so many lines that are `upcoming`.
#[inline(always)]
unsafe fn multiply<D: Dot<Avx512>>(
    isa: Avx512,
    amx: &Amx,
    tile: &Tile<f32>,
    upcoming: &mut *const f32,
    lines: usize,
    sums: *mut f32,
) -> bool {
    let mut room = OnStack::<{ PIECE_ROUNDS * ROUND * size_of::<f32>() + LINE }>::new();
    let (rounds, is_packed) = (tile.depth.div_ceil(D::GROUP * SQUARE), tile.b_step != 1);
    let (c_share, mut is_in_registers) = (WIDTH.div_ceil(rounds), true);
    // SAFETY: the caller's terms.
    unsafe {
        for piece in chunks(0..rounds, if is_packed { rounds } else { PIECE_ROUNDS }) {
            let b = if is_packed { tile.b } else { pack_piece::<D>(tile, piece.clone(), room.start()) };
            let may_flush =
                || words::is_small(tile.a.add(rounds * ROUND)) || words::is_small(b.add(piece.len() * ROUND));
            if !D::Input::TYPE.is_integer() && is_in_registers && may_flush() {
                amx.take_sums(sums, WIDTH as isize);
                is_in_registers = false;
            }
            if !is_in_registers {
                add_widened(isa, tile.a.add(piece.start * ROUND), b, piece.len() * SQUARE, sums);
                continue;
            }
            for round in piece.clone() {
                for j in round * c_share..tile.columns.min((round + 1) * c_share) {
                    for i in [0, SQUARE, WIDTH - 1] {
                        isa.prefetch_far(tile.c.wrapping_offset(j as isize * tile.c_stride).wrapping_add(i));
                    }
                }
                for _ in 0..lines {
                    isa.prefetch_far(*upcoming);
                    *upcoming = upcoming.wrapping_byte_add(LINE);
                }
                let (a, b) = (tile.a.add(round * ROUND), b.add((round - piece.start) * ROUND));
                amx.multiply::<D::Input>(a, b, [tile.rows, tile.columns]);
            }
        }
    }
    is_in_registers
}

/// Packs some rounds of a tile's unpacked B.
#[inline(always)]
unsafe fn pack_piece<D: Dot<Avx512>>(tile: &Tile<f32>, rounds: Range<usize>, to: *mut f32) -> *const f32 {
    let [start, end] = [rounds.start, rounds.end].map(|round| tile.depth.min(round * SQUARE * D::GROUP));
    let job = Copying {
        from: tile.b.cast::<D::Input>().wrapping_add(start).expose_provenance() as u64,
        scalar: D::Input::TYPE,
        rows: tile.columns,
        columns: end - start,
        row_stride: tile.b_stride,
        column_stride: 1,
        conjugate: false,
        to,
        width: WIDTH,
        panel_stride: 0,
    };
    // SAFETY: the caller's terms, and there is room for the piece and its mark.
    unsafe { pack::<D, true>(&job) };
    to
}

#[inline(always)]
unsafe fn deliver<D: Dot<Avx512>>(isa: Avx512, tile: &Tile<f32>, sums: *const f32) {
    for j in 0..tile.columns {
        for i in [0, SQUARE] {
            if i < tile.rows {
                let mask = (tile.rows - i < SQUARE).then_some(Mask::first(isa, SQUARE.min(tile.rows - i)));
                // SAFETY: these are the tile's rows and columns.
                unsafe {
                    let c = tile.c.offset(j as isize * tile.c_stride).add(i);
                    words::update::<_, D>(isa, tile, Lanes::load(isa, sums.add(j * WIDTH + i)), c, mask);
                }
            }
        }
    }
}

/// Adds to sums of bf16 by ordinary multiply-adds, which flush nothing.
#[inline(always)]
unsafe fn add_widened(isa: Avx512, a: *const f32, b: *const f32, steps: usize, to: *mut f32) {
    // SAFETY: the panels have these steps, and there is room for a tile.
    unsafe {
        for first in (0..WIDTH).step_by(MAX_WIDTH) {
            let (b, mut sums) =
                (b.add(first / SQUARE * SQUARE + first % SQUARE * WIDTH), [[Words::zero(isa); 2]; MAX_WIDTH]);
            for j in 0..MAX_WIDTH {
                for i in 0..2 {
                    sums[j][i] = Lanes::load(isa, to.add((first + j) * WIDTH + i * SQUARE));
                }
            }
            for step in 0..steps {
                let b = b.add(step / SQUARE * SQUARE * WIDTH + step % SQUARE);
                for j in 0..MAX_WIDTH {
                    for i in 0..2 {
                        let words = Lanes::load(isa, a.add(step * WIDTH + i * SQUARE));
                        sums[j][i] = WidenedPairs::add(sums[j][i], words, Lanes::splat(isa, *b.add(j * WIDTH)));
                    }
                }
            }
            for j in 0..MAX_WIDTH {
                for i in 0..2 {
                    sums[j][i].store(to.add((first + j) * WIDTH + i * SQUARE));
                }
            }
        }
    }
}
