//! The tiled product, on fragments. While the waves multiply one step out of shared memory, the next is on its way.

use super::stage::{Stager, Staging};
use crate::matmul::product::{Product, Run, Types};
use crate::matmul::schedule::{Schedule, Tile, Unit};
use crate::number::*;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// The rows of one fragment. A wave's sums leave through shared memory a fragment at a time, so they are kept small.
const FRAGMENT_ROWS: u32 = 16;
const FRAGMENT_COLUMNS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiled {
    pub types: Types,
    pub tile: Tile,
    /// The waves of a block, down and across.
    pub waves: [u32; 2],
    pub wave_size: u32,
    /// Whether each input is staged with its depth contiguous.
    pub along_depth: [bool; 2],
    /// Whether to use the matrix cores. f32 never does, since its plain product must keep every special value.
    pub matrix_cores: bool,
}

impl Tiled {
    pub fn threads(self) -> u32 {
        self.waves[0] * self.waves[1] * self.wave_size
    }

    /// The rows and columns of C that one wave computes.
    pub fn wave_tile(self) -> [u32; 2] {
        [self.tile.rows / self.waves[0], self.tile.columns / self.waves[1]]
    }

    /// The registers that a lane's sums take.
    pub fn sum_registers(self) -> u32 {
        self.tile.rows * self.tile.columns * bytes(self.types.input.sum()) / 4 / self.threads()
    }

    /// The blocks that fit in a multiprocessor's 65,536 registers, if a lane needs twice what its sums take.
    pub fn resident(self) -> u32 {
        (65536 / self.threads() / (2 * self.sum_registers()).clamp(128, 256)).clamp(1, 4)
    }

    /// The rows, columns and depth of one fragment.
    pub fn fragment(self) -> [u32; 3] {
        let depth = match self.types.input {
            scalar if scalar.is_half() => 16,
            _ if self.matrix_cores => 8,
            _ => 1,
        };
        [FRAGMENT_ROWS, FRAGMENT_COLUMNS.min(self.wave_tile()[1]), depth]
    }

    /// A wave's fragments, down and across.
    fn fragments(self) -> [u32; 2] {
        [0, 1].map(|side| self.wave_tile()[side] / self.fragment()[side])
    }

    fn combination<E: Element>(self) -> Combination {
        let [rows, columns, depth] = self.fragment();
        let combination = Combination::of::<E, E::Sum>(rows, columns, depth);
        if self.matrix_cores { combination } else { combination.in_software() }
    }

    fn staging(self, side: usize) -> Staging {
        let (form, rows) = (self.types.input_form(), [self.tile.rows, self.tile.columns][side]);
        Staging { form, rows, depth: self.tile.depth, along_depth: self.along_depth[side], threads: self.threads() }
    }

    /// How a fragment of A, or of B, lies in its staged tile.
    fn order(self, side: usize) -> Order {
        if self.along_depth[side] == (side == 0) { Order::RowMajor } else { Order::ColumnMajor }
    }

    fn step_pieces(self) -> u32 {
        self.staging(0).pieces() + self.staging(1).pieces()
    }

    /// The pieces from one row of a fragment of sums to the next, in shared memory.
    fn sums_pitch(self) -> u32 {
        self.fragment()[1] * bytes(self.types.input.sum().part()) / 16 + 1
    }

    /// Two steps of the inputs, whose place the sums take afterwards.
    pub fn shared_pieces(self) -> u32 {
        let sums = self.waves[0] * self.waves[1] * parts(self.types.input) * FRAGMENT_ROWS * self.sums_pitch();
        sums.max(2 * self.step_pieces())
    }
}

impl Kernel for Tiled {
    type Arguments = (Product, Schedule);

    fn block(&self, _: &Target) -> Block {
        Block { min_resident: self.resident(), ..Block::of(self.threads()) }
    }

    fn define(&self, scope: &Scope, (product, schedule): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        let expand = match self.types.input.part() {
            ScalarType::F16 => tiled::expand::<F16, Words>,
            ScalarType::BF16 => tiled::expand::<BF16, Words>,
            ScalarType::F32 => tiled::expand::<f32, Words>,
            _ => tiled::expand::<f64, Vector<f64, Const<2>>>,
        };
        expand(scope, &product, &schedule, *self);
    }
}

/// `Piece` is 16 bytes of shared memory, as a type that fragments of `E` can load.
#[cube]
fn tiled<E: Element, Piece: CubePrimitive>(product: &Product, schedule: &Schedule, #[comptime] variant: Tiled) {
    let mut shared = Shared::<[Piece]>::new_slice(comptime!(variant.shared_pieces() as usize));
    let units = select(schedule.guard.admits_any(), schedule.units, 0u32);
    for index in range_stepped(CUBE_POS_X, units, CUBE_COUNT_X) {
        let unit = schedule.unit(product, index, comptime!(variant.tile), comptime!(variant.types));
        if unit.wanted {
            let mut sums = Sequence::<Fragment<E::Sum>>::new();
            #[unroll]
            for _ in 0..comptime!(variant.fragments()[0] * variant.fragments()[1] * parts(variant.types.input)) {
                sums.push(Fragment::accumulator(comptime!(variant.combination::<E>())));
            }
            accumulate::<E, Piece>(product, &unit, &mut sums, &mut shared, variant);
            for fragment in 0..comptime!(variant.fragments()[0] * variant.fragments()[1]).runtime() {
                spill::<E, Piece>(&sums, fragment, &mut shared, variant);
                finish_fragment::<Piece>(product, &unit, fragment, &shared, variant);
            }
            sync_cube();
        }
    }
}

/// This thread's wave, and the first row and column of that wave within the tile.
#[cube]
fn wave_corner(#[comptime] variant: Tiled) -> (u32, u32, u32) {
    let wave = UNIT_POS / variant.wave_size;
    let (across, size) = comptime!((variant.waves[1], variant.wave_tile()));
    (wave, wave / across * comptime!(size[0]), wave % across * comptime!(size[1]))
}

#[cube]
fn accumulate<E: Element, Piece: CubePrimitive>(
    product: &Product,
    unit: &Unit,
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    let (step_pieces, right_start) = comptime!((variant.step_pieces(), variant.staging(0).pieces()));
    let mut left = Stager::new(&product.left, unit.member, unit.row, unit.first_step, comptime!(variant.staging(0)));
    let mut right =
        Stager::new(&product.right, unit.member, unit.column, unit.first_step, comptime!(variant.staging(1)));
    // Round `step` fetches that step and multiplies the one before it.
    for step in unit.first_step..unit.end_step + 1 {
        let buffer = step % 2 * step_pieces;
        if step < unit.end_step {
            left.fetch(&product.left);
            right.fetch(&product.right);
        }
        if step > unit.first_step {
            multiply::<E, Piece>(sums, &*shared, step_pieces - buffer, variant);
        }
        if step < unit.end_step {
            left.deposit::<Piece>(&product.left, shared, buffer);
            right.deposit::<Piece>(&product.right, shared, buffer + right_start);
        }
        sync_cube();
    }
}

#[cube]
fn input_fragment<E: Element>(#[comptime] side: usize, #[comptime] combination: Combination) -> Fragment<E> {
    #[comptime]
    match side {
        0 => Fragment::a(combination),
        _ => Fragment::b(combination),
    }
}

/// Loads each plane of the fragment at (`row`, `depth`) of a wave's part of one input, which starts at piece `first`.
#[cube]
fn load_planes<E: Element, Piece: CubePrimitive>(
    planes: &mut Sequence<Fragment<E>>,
    shared: &[Piece],
    first: u32,
    #[comptime] side: usize,
    #[comptime] corner: (u32, u32),
    #[comptime] variant: Tiled,
) {
    let (staging, combination, order) =
        comptime!((variant.staging(side), variant.combination::<E>(), variant.order(side)));
    #[unroll]
    for plane in 0..comptime!(parts(variant.types.input)) {
        let mut fragment = input_fragment::<E>(side, combination);
        let at = first + comptime!(plane * staging.plane_pieces() + staging.offset(corner.0, corner.1));
        fragment.load(&shared[at as usize..], comptime!(staging.pitch()), order);
        planes.push(fragment);
    }
}

#[cube]
fn multiply<E: Element, Piece: CubePrimitive>(
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &[Piece],
    buffer: u32,
    #[comptime] variant: Tiled,
) {
    let (size, count) = comptime!((variant.fragment(), variant.fragments()));
    let wave = wave_corner(variant).0;
    let left =
        buffer + wave / comptime!(variant.waves[1]) * comptime!(variant.staging(0).offset(variant.wave_tile()[0], 0));
    let right = buffer
        + comptime!(variant.staging(0).pieces())
        + wave % comptime!(variant.waves[1]) * comptime!(variant.staging(1).offset(variant.wave_tile()[1], 0));
    #[unroll]
    for slice in 0..comptime!(variant.tile.depth / size[2]) {
        let mut b = Sequence::new();
        #[unroll]
        for j in 0..comptime!(count[1]) {
            load_planes::<E, Piece>(&mut b, shared, right, 1usize, comptime!((j * size[1], slice * size[2])), variant);
        }
        #[unroll]
        for i in 0..comptime!(count[0]) {
            let mut a = Sequence::new();
            load_planes::<E, Piece>(&mut a, shared, left, 0usize, comptime!((i * size[0], slice * size[2])), variant);
            add_row::<E>(sums, &mut a, &b, comptime!((i * count[1]) as usize), variant);
        }
    }
}

/// Adds the products of one fragment of the left input with each of the right's to the sums from `first` on.
#[cube]
fn add_row<E: Element>(
    sums: &mut Sequence<Fragment<E::Sum>>,
    a: &mut Sequence<Fragment<E>>,
    b: &Sequence<Fragment<E>>,
    #[comptime] first: usize,
    #[comptime] variant: Tiled,
) {
    let (across, planes) = comptime!((variant.fragments()[1] as usize, parts(variant.types.input) as usize));
    #[unroll]
    for j in 0..comptime!(across * planes) {
        sums.index_mut(comptime!(first * planes + j)).add_product(&a[0usize], &b[j]);
    }
    if comptime!(planes == 2) {
        #[unroll]
        for j in 0..across {
            sums.index_mut(comptime!(2 * (first + j) + 1)).add_product(&a[1usize], &b[comptime!(2 * j)]);
        }
        for place in a[1usize].places() {
            let value = E::widen(a[1usize].get(place));
            a.index_mut(1usize).set(place, E::narrow(E::Sum::cast_from(-Real::cast_from(value))));
        }
        #[unroll]
        for j in 0..across {
            sums.index_mut(comptime!(2 * (first + j))).add_product(&a[1usize], &b[comptime!(2 * j + 1)]);
        }
    }
}

/// Where this wave's fragment of sums starts in shared memory.
#[cube]
fn sums_start(#[comptime] variant: Tiled) -> u32 {
    wave_corner(variant).0 * comptime!(parts(variant.types.input) * FRAGMENT_ROWS * variant.sums_pitch())
}

/// Writes one fragment of sums to shared memory. Choosing it at run time lets `finish_fragment` be compiled once.
#[cube]
fn spill<E: Element, Piece: CubePrimitive>(
    sums: &Sequence<Fragment<E::Sum>>,
    fragment: u32,
    shared: &mut [Piece],
    #[comptime] variant: Tiled,
) {
    let (planes, pitch) = comptime!((parts(variant.types.input), variant.sums_pitch()));
    sync_plane();
    #[unroll]
    for index in 0..comptime!(variant.fragments()[0] * variant.fragments()[1] * planes) {
        if fragment == comptime!(index / planes) {
            let at = sums_start(variant) + comptime!(index % planes * FRAGMENT_ROWS * pitch);
            sums[comptime!(index as usize)].store(&mut shared[at as usize..], pitch, Order::RowMajor);
        }
    }
    sync_plane();
}

/// The part in column `column` of the row that starts at piece `row`.
#[cube]
fn staged_sum<Piece: CubePrimitive>(shared: &[Piece], row: u32, column: u32, #[comptime] part: ScalarType) -> Real {
    let run = comptime!(16 / bytes(part));
    let words = Words::reinterpret(shared[(row + column / run) as usize]);
    let mut sum = re(decode(words, 0usize, part));
    #[unroll]
    for i in 1..run {
        sum = select(column % run == i, re(decode(words, comptime!(i as usize), part)), sum);
    }
    sum
}

#[cube]
fn finish_fragment<Piece: CubePrimitive>(
    product: &Product,
    unit: &Unit,
    fragment: u32,
    shared: &[Piece],
    #[comptime] variant: Tiled,
) {
    let (sum, pitch, width) = comptime!((variant.types.input.sum(), variant.sums_pitch(), variant.fragment()[1]));
    let columns = comptime!(width.min(variant.wave_size));
    let row_step = comptime!(variant.wave_size / columns);
    // A run's sums and old values are in registers together with the fragments that are still to come.
    let len = comptime!((FRAGMENT_ROWS / row_step).min(64 / bytes(sum)));
    let (_, wave_row, wave_column) = wave_corner(variant);
    let (across, lane) = (comptime!(variant.fragments()[1]), UNIT_POS % variant.wave_size);
    for pass in 0..comptime!(FRAGMENT_ROWS * width / variant.wave_size / len).runtime() {
        let row = pass / comptime!(width / columns) * comptime!(len * row_step) + lane / columns;
        let column = pass % comptime!(width / columns) * columns + lane % columns;
        let mut values = Array::<Number>::new(comptime!(len as usize));
        #[unroll]
        for i in 0..len {
            let line = sums_start(variant) + (row + i * row_step) * pitch;
            let mut value = Number::new(staged_sum::<Piece>(shared, line, column, comptime!(sum.part())));
            if comptime!(sum.is_complex()) {
                value.insert(
                    1usize,
                    staged_sum::<Piece>(shared, line + comptime!(FRAGMENT_ROWS * pitch), column, comptime!(sum.part())),
                );
            }
            values[i as usize] = value;
        }
        let (row, column) =
            (wave_row + fragment / across * FRAGMENT_ROWS + row, wave_column + fragment % across * width + column);
        if unit.partial != 0 {
            #[unroll]
            for i in 0..len {
                unit.partial_at(row + i * row_step, column, comptime!(variant.tile)).store(values[i as usize]);
            }
        } else {
            let run = Run {
                member: unit.member,
                row: unit.row + row,
                column: unit.column + column,
                row_step,
                len: comptime!(len as usize),
            };
            product.finish(&mut values, &run, comptime!(variant.types));
        }
    }
}
