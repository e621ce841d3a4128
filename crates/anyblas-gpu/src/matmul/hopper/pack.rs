//! Rewrites an input as planes that the copy engine can fetch. This one pass absorbs transposes, odd strides,
//! symmetry, triangles and complex parts, and flags each tile of rows with a value that the planes cannot carry.
//!
//! A complex product becomes a real one of twice the depth and twice the columns. The left input is taken as its
//! interleaved parts. Each c32 of the right one becomes the block (re, −im; im, re).

use super::scheme::{ROW_BYTES, Scheme};
use crate::matmul::instructions::{greater_magnitude, lesser};
use crate::number::*;
use crate::operand::{Form, Operand};
use crate::threads::{overlapping, wait_for_previous_kernel};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// A block packs one step of this many rows.
pub const ROWS: u32 = 128;
/// A thread packs 16 bytes of each of this many neighbouring rows, so that a warp reads whole sectors either way round.
const THREAD_ROWS: u32 = 4;
const THREADS: u32 = ROWS / THREAD_ROWS * (ROW_BYTES / 16);

/// The bits of the f32 2^`exponent`.
const fn power_of_two(exponent: i32) -> u32 {
    ((127 + exponent) as u32) << 23
}

/// From here up, infinities and NaN included, a product of two small planes could overflow, and give ∞ − ∞.
const TOO_LARGE: u32 = power_of_two(62);
/// Below this the third bf16 plane would underflow.
const LEAST_EXACT: u32 = power_of_two(-110);
/// A tile's largest value is scaled to this exponent, just under f16's largest.
const SCALED_EXPONENT: i32 = 14;
/// Smaller tiles are scaled as if they were this large, so that the product of two scales is a normal number.
const LEAST_SCALED: u32 = power_of_two(-63 + SCALED_EXPONENT);

arguments! {
    /// What undoes the scaling of each block, as `[member][block of rows][step]`. It is 0 for a [gap](super::remainder).
    pub struct BlockScales {
        pub first: Pointer<f32>,
        pub steps: u32,
        /// The scales of one member, or 0 if one serves all.
        pub stride: u32,
    }

    /// Planes lie as `[member][step][plane][row][ROW_BYTES]`, so each tile that the product fetches is contiguous.
    pub struct Planes {
        pub address: u64,
        pub scales: BlockScales,
        /// One word for each `flag_rows` rows, as `[member][word]`, with `flag_stride` words a member. It is not 0 if the
        /// planes lack a value of those rows. Scaled planes count their gaps in it.
        pub flags: Pointer<u32>,
        /// Set with any of the flags.
        pub any_flag: Pointer<u32>,
        pub flag_rows: u32,
        pub flag_stride: u32,
        pub rows: u32,
        pub steps: u32,
    }
}

#[cube]
impl BlockScales {
    fn at(&self, member: u32, row: u32, step: u32) -> Pointer<f32> {
        self.first.offset(i64::cast_from(member * self.stride + row / ROWS * self.steps + step))
    }

    pub fn get(&self, member: u32, row: u32, step: u32) -> f32 {
        self.at(member, row, step).load()
    }
}

/// How one input is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Side {
    form: Form,
    scheme: Scheme,
    /// Whether each complex element becomes a block of 2 x 2.
    embeds: bool,
}

/// Packs both inputs in one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pack([Side; 2]);

impl Pack {
    pub fn new(forms: [Form; 2], scheme: Scheme) -> Self {
        Self([0, 1].map(|side| match forms[side] {
            // Bytes are only moved, so one kernel serves all their types.
            form if form.scalar.size() == 1 => Side {
                form: Form { scalar: ScalarType::I8, ..form },
                scheme: Scheme::Plain(ScalarType::I8),
                embeds: false,
            },
            form => Side { form, scheme, embeds: side == 1 && scheme.embeds(form.scalar) },
        }))
    }

    pub fn name(self) -> String {
        let [left, right] = self.0.map(|side| side.form);
        format!("pack-{}-{}-{}-{}_planes", left.scalar, left.structure(), right.structure(), self.0[0].scheme.planes())
    }
}

impl Kernel for Pack {
    /// The inputs, their planes, and the blocks that the left one takes.
    type Arguments = (Operand, Operand, Planes, Planes, u32);

    fn block(&self, target: &Target) -> Block {
        // Left to itself, NVIDIA's compiler saves registers by putting off loads.
        let needs_more = self.0.iter().any(|side| side.form.structured || side.form.scalar.size() == 1);
        Block { min_resident: if needs_more { 2 } else { 4 }, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (left, right, left_planes, right_planes, blocks): Expand<Self::Arguments>) {
        compute_in(scope, self.0[0].form.scalar);
        pack_either::expand(scope, &left, &right, &left_planes, &right_planes, blocks, *self);
    }
}

#[cube]
fn pack_either(
    left: &Operand,
    right: &Operand,
    left_planes: &Planes,
    right_planes: &Planes,
    blocks: u32,
    #[comptime] kernel: Pack,
) {
    if CUBE_POS_X < blocks {
        pack(left, left_planes, CUBE_POS_X, comptime!(kernel.0[0]));
    } else {
        pack(right, right_planes, CUBE_POS_X - blocks, comptime!(kernel.0[1]));
    }
}

/// Packs one step of one block of rows. They are numbered by member, and then in the order of the source's memory.
#[cube]
fn pack(source: &Operand, planes: &Planes, number: u32, #[comptime] variant: Side) {
    let scheme = comptime!(variant.scheme);
    let run = comptime!(16 / bytes(scheme.element()));
    let blocks = (planes.rows + comptime!(ROWS - 1)) / ROWS;
    let along_depth = source.is_along_columns();
    let (member, within) = (number / (blocks * planes.steps), number % (blocks * planes.steps));
    let block = select(along_depth, within / planes.steps, within % blocks);
    let step = select(along_depth, within % planes.steps, within / blocks);
    let (row, chunk) = (block * ROWS + UNIT_POS / 8 * THREAD_ROWS, UNIT_POS % 8);
    wait_for_previous_kernel();

    let mut values = read_patch(source, member, row, (step * 8 + chunk) * run, variant);
    if comptime!(scheme.is_split()) {
        let (least, most) = magnitudes(&values, 0u32, comptime!(THREAD_ROWS * run));
        let flag = planes.flags.offset(i64::cast_from(member * planes.flag_stride + row / planes.flag_rows));
        if comptime!(scheme.is_scaled()) {
            let unscale = scale_block(&mut values, least, most, comptime!(THREAD_ROWS * run));
            if UNIT_POS == 0 {
                planes.scales.at(member, row, step).store(unscale);
            }
            if unscale == 0.0 && chunk == 0 && row % ROWS % planes.flag_rows == 0 && row < planes.rows {
                flag.atomic_add(1u32);
                planes.any_flag.store(1u32);
            }
        } else if !is_exact(least, most) {
            flag.store(1u32);
            planes.any_flag.store(1u32);
        }
    }

    let plane_rows = u64::cast_from(planes.rows);
    let first_plane = u64::cast_from(member * planes.steps + step) * comptime!(u64::from(scheme.planes()));
    let first = planes.address + (first_plane * plane_rows + u64::cast_from(row)) * comptime!(u64::from(ROW_BYTES));
    #[unroll]
    for i in 0..THREAD_ROWS {
        if row + i < planes.rows {
            #[unroll]
            for plane in 0..comptime!(scheme.planes()) {
                let offset =
                    plane_rows * comptime!(u64::from(plane * ROW_BYTES)) + u64::cast_from(i * ROW_BYTES + chunk * 16);
                Pointer::<Words>::new(first + offset).store(peel_plane(&mut values, comptime!(i * run), scheme));
            }
        }
    }
}

/// A thread's rows of the real matrix, with 16 bytes' worth of depth each, row-major.
#[cube]
fn read_patch(source: &Operand, member: u32, row: u32, depth: u32, #[comptime] variant: Side) -> Array<Real> {
    let run = comptime!(16 / bytes(variant.scheme.element()));
    let (down, across) = comptime!((1 + u32::from(variant.embeds), parts(variant.form.scalar)));
    let base = source.member(member);
    let mut values = Array::<Real>::new(comptime!((THREAD_ROWS * run) as usize));
    #[unroll]
    for i in 0..comptime!(THREAD_ROWS / down) {
        #[unroll]
        for j in 0..comptime!(run / across) {
            let value = source.read(base, row / down + i, depth / across + j, comptime!(variant.form));
            let at = comptime!((i * down * run + j * across) as usize);
            values[at] = re(value);
            if comptime!(variant.embeds) {
                values[at + 1] = -im(value);
                values[at + comptime!(run as usize)] = im(value);
                values[at + comptime!(run as usize + 1)] = re(value);
            } else if comptime!(across == 2) {
                values[at + 1] = im(value);
            }
        }
    }
    values
}

/// The bits of the least magnitude in `values[first..][..len]` that is not zero, and of the greatest. NaN counts as
/// greater than infinity.
#[cube]
pub fn magnitudes(values: &Array<Real>, #[comptime] first: u32, #[comptime] len: u32) -> (u32, u32) {
    let mut least = comptime!(u32::MAX - 2).runtime();
    let mut most = 0.0f32;
    #[unroll]
    for i in 0..len {
        let value = f32::cast_from(values[comptime!((first + i) as usize)]);
        // Doubling drops the sign, and a zero then wraps round to the top.
        least = lesser(least, u32::reinterpret(value) * 2 - 1);
        most = greater_magnitude(most, value);
    }
    (least / 2 + 1, u32::reinterpret(most))
}

/// Whether three bf16 planes carry values with such [`magnitudes`].
#[cube]
pub fn is_exact(least: u32, most: u32) -> bool {
    (least >= LEAST_EXACT) & (most < TOO_LARGE)
}

/// Scales a block into f16's range, given this thread's [`magnitudes`], and returns what undoes that. A block that does
/// not fit becomes a gap.
#[cube]
fn scale_block(values: &mut Array<Real>, least: u32, most: u32, #[comptime] len: u32) -> f32 {
    let warps = comptime!(THREADS / 32);
    let mut shared = Shared::<[u32]>::new_slice(comptime!(2 * warps as usize));
    let (least, most) = (plane_min(least), plane_max(most));
    if UNIT_POS % 32 < 2 {
        shared[(UNIT_POS / 32 + UNIT_POS % 32 * warps) as usize] = select(UNIT_POS % 32 == 0, least, most);
    }
    sync_cube();
    let least = plane_min(shared[(UNIT_POS % warps) as usize]);
    let most = plane_max(shared[(UNIT_POS % warps + warps) as usize]);
    let unscale = clamp(most & 0x7f80_0000, LEAST_SCALED, TOO_LARGE) - comptime!((SCALED_EXPONENT as u32) << 23);
    // What is scaled to less than f16's smallest normal number, 2^−14, loses bits.
    let fits = (least >= unscale - comptime!(14u32 << 23)) & (most < TOO_LARGE);
    let factor = Real::reinterpret(comptime!(2 * power_of_two(0)) - unscale);
    #[unroll]
    for i in 0..comptime!(len as usize) {
        values[i] = select(fits, values[i] * factor, real(0.0f32));
    }
    f32::reinterpret(select(fits, unscale, 0u32))
}

/// Rounds `values[first..]` to 16 bytes of the scheme's elements, and leaves there what the next plane must carry.
#[cube]
pub fn peel_plane(values: &mut Array<Real>, #[comptime] first: u32, #[comptime] scheme: Scheme) -> Words {
    let element = comptime!(scheme.element());
    let mut words = Words::new(0u32);
    #[unroll]
    for word in 0..4usize {
        if comptime!(element == ScalarType::F64) {
            let halves = Vector::<u32, Const<2>>::reinterpret(values[comptime!(first as usize + word / 2)]);
            words.insert(word, halves.extract(comptime!(word % 2)));
        } else if comptime!(element == ScalarType::I8) {
            let at = comptime!(first as usize + 4 * word);
            words.insert(word, join_bytes(values[at], values[at + 1], values[at + 2], values[at + 3]));
        } else {
            let at = comptime!(first as usize + 2 * word);
            let pair = narrow_pair(f32::cast_from(values[at]), f32::cast_from(values[at + 1]), element);
            words.insert(word, pair);
            #[unroll]
            for half in 0..2usize {
                values[at + half] -= Real::cast_from(widen(pair >> comptime!(16 * half as u32), element));
                if comptime!(scheme.is_scaled()) {
                    values[at + half] *= real(Scheme::LOW_PLANE_GAIN);
                }
            }
        }
    }
    words
}
