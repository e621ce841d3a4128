//! Stores α times a warp's sums in a C whose rows are not aligned, which the copy engine cannot do.
//!
//! Eight rows at a time pass through shared memory, each as far into its 16-byte pieces as it is in C. Whole pieces are
//! then stored as they are, and only the two ends of a row go a part at a time.

use super::results::{PATCH_ROWS, STAGING_BYTES, patch_of, patch_registers, place_of, scale_patch};
use super::scheme::ROW_BYTES;
use super::variant::Pipeline;
use crate::matmul::instructions::*;
use crate::matmul::product::Product;
use crate::matmul::schedule::Unit;
use crate::number::*;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

const ROWS: u32 = PATCH_ROWS / 2;

/// Eight rows of C, and their copy in shared memory.
#[derive(CubeType)]
struct Band {
    corner: u64,
    stride: i64,
    /// The rows that C has of them, and the bytes of each.
    rows: i32,
    len: i32,
    staging: u32,
    #[cube(comptime)]
    part: ScalarType,
    #[cube(comptime)]
    bytes: u32,
}

#[cube]
impl Band {
    fn start(&self, row: u32) -> u64 {
        self.corner + u64::cast_from(i64::cast_from(row) * self.stride)
    }

    fn skew(&self, row: u32) -> u32 {
        u32::cast_from(self.start(row)) % 16
    }

    /// Where a byte of a row is staged. A row wraps round, and each starts further on than the last to spare the banks.
    fn place(&self, row: u32, byte: u32) -> u32 {
        let (first, len) = (self.skew(row) + row * comptime!(8 * bytes(self.part)), comptime!(self.bytes));
        self.staging + row * len + (first + byte) % len
    }

    fn stage(&self, byte: u32, value: Real) {
        write_shared(self.place(UNIT_POS % 32 / 4, byte), Number::new(value), comptime!(self.part));
    }

    fn store_pieces(&self) {
        let pieces = comptime!(self.bytes / 16);
        #[unroll]
        for round in 0..comptime!(ROWS * pieces / 32) {
            let row = UNIT_POS % 32 / pieces + comptime!(round * 32 / pieces);
            let byte = i32::cast_from(UNIT_POS % pieces * 16) - i32::cast_from(self.skew(row));
            let words = load_shared_piece(self.place(row, u32::cast_from(byte)));
            if (i32::cast_from(row) < self.rows) & (byte >= 0) & (byte + 16 <= self.len) {
                Pointer::<Words>::new(self.start(row) + u64::cast_from(byte)).store(words);
            }
        }
    }

    /// Half of a row's four lanes take the parts before its first whole piece, and half those after its last.
    fn store_ends(&self) {
        let (row, part, size) = (UNIT_POS % 32 / 4, comptime!(self.part), comptime!(bytes(self.part) as i32));
        let (skew, is_head) = (i32::cast_from(self.skew(row)), UNIT_POS % 4 < 2);
        let loose = min(select(is_head, 16 - skew, self.len + skew) & 15, self.len);
        #[unroll]
        for round in 0..comptime!(8 / size) {
            let within = (i32::cast_from(UNIT_POS % 2) + comptime!(2 * round)) * size;
            let byte = u32::cast_from(select(is_head, within, self.len - size - within));
            if (i32::cast_from(row) < self.rows) & (within < loose) {
                let (from, to) = (self.place(row, byte), self.start(row) + u64::cast_from(byte));
                if comptime!(part.is_half()) {
                    Pointer::<u16>::new(to).store(u16::cast_from(load_shared_halves(from, from, 0u32)));
                } else {
                    Pointer::<Real>::new(to).store(load_shared(from, 0u32, comptime!(is_double(part))));
                }
            }
        }
    }
}

/// `corner` is the first row and real column of the warp's sums in the unit's tile. C is contiguous along its rows.
#[cube]
pub fn store(
    product: &Product,
    unit: &Unit,
    corner: (u32, u32),
    sums: &Array<Real>,
    staging: u32,
    #[comptime] variant: Pipeline,
) {
    let (output, scalar, part) =
        (&product.output, comptime!(variant.types.output), comptime!(variant.types.output.part()));
    let band_bytes = comptime!((variant.strip_width() * bytes(part)).min(STAGING_BYTES / ROWS));
    let (registers, patches) = comptime!((patch_registers(part), band_bytes / ROW_BYTES));
    let alpha = product.alpha.read(comptime!(variant.types.input));
    let tile = output.at(output.member(unit.member), unit.row, unit.column, comptime!(variant.types.output_form()));
    let room = output.room(unit.row, unit.column);
    let len = min(room.1, comptime!(variant.tile().columns as i32)) * comptime!(bytes(scalar) as i32);
    #[unroll]
    for index in 0..comptime!(2 * variant.sums() / (registers * patches)) {
        let (first, half) = comptime!((index / 2 * registers * patches, index % 2));
        let (down, across) = comptime!(place_of(variant, first));
        let (row, byte) = (corner.0 + comptime!(down + half * ROWS), (corner.1 + across) * comptime!(bytes(part)));
        let band = Band {
            corner: tile + u64::cast_from(i64::cast_from(row) * output.row_stride) + u64::cast_from(byte),
            stride: output.row_stride,
            rows: room.0 - i32::cast_from(row),
            len: clamp(len - i32::cast_from(byte), 0i32, comptime!(band_bytes as i32)),
            staging,
            part,
            bytes: band_bytes,
        };
        sync_plane();
        #[unroll]
        for patch in 0..patches {
            let mut values = patch_of(sums, comptime!(first + patch * registers), part);
            scale_patch(&mut values, alpha, scalar);
            #[unroll]
            for i in 0..comptime!(registers / 2) {
                let byte = (UNIT_POS % 4 * 2 + comptime!(i / 2 * 8 + i % 2)) * comptime!(bytes(part));
                band.stage(
                    byte + comptime!(patch * ROW_BYTES),
                    re(values[comptime!((i / 2 * 4 + 2 * half + i % 2) as usize)]),
                );
            }
        }
        sync_plane();
        band.store_pieces();
        band.store_ends();
    }
}
