//! Bounds, element access, casts and transposes.

use crate::matrices::{Stored, load, small_integers, store};
use crate::{check_all, gpu};
use anyblas_kernel::ElementType::{self, *};
use anyblas_kernel::prelude::*;
use anyblas_kernel::{E4M3, E5M2Fnuz};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Role {
    A,
    B,
    Sums,
}

/// A fragment to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Tile(ElementType, Role, Combination);

impl Tile {
    fn stored(self) -> Stored {
        let Self(kind, role, Combination { msize: m, nsize: n, ksize: k, .. }) = self;
        Stored::plain(kind, [[m, k], [k, n], [m, n]][role as usize])
    }
}

#[cube]
fn new<E: Element>(#[comptime] tile: Tile) -> Fragment<E> {
    if comptime!(tile.1 == Role::A) {
        Fragment::<E>::a(tile.2)
    } else if comptime!(tile.1 == Role::B) {
        Fragment::<E>::b(tile.2)
    } else {
        Fragment::<E>::accumulator(tile.2)
    }
}

/// A tile of each role, with and without matrix cores.
fn tiles() -> Vec<Tile> {
    let products = [
        Combination::of::<F16, f32>(16, 32, 16),
        Combination::of::<f32, f32>(16, 32, 16),
        Combination::of::<i8, i32>(16, 16, 32),
    ];
    let roles = |product: Combination| {
        [
            Tile(product.atype, Role::A, product),
            Tile(product.btype, Role::B, product),
            Tile(product.ctype, Role::Sums, product),
        ]
    };
    products.into_iter().flat_map(roles).collect()
}

macro_rules! with_tile_type {
    ($tile:expr, $function:ident) => {
        match $tile.0 {
            Fp16 => $function::expand::<F16>,
            Fp32 => $function::expand::<f32>,
            Sint8 => $function::expand::<i8>,
            _ => $function::expand::<i32>,
        }
    };
}

/// Loads one part of a tile, and stores it both whole and cut to another part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounded(Tile, Order);

#[cube]
fn bounded<E: Element>(
    source: u64,
    whole: u64,
    part: u64,
    stride: u32,
    rows: u32,
    columns: u32,
    #[comptime] case: Bounded,
) {
    let (source, part) = (Pointer::<E>::new(source), Pointer::<E>::new(part));
    let mut fragment = new::<E>(case.0);
    fragment.fill(E::narrow(<E::Sum as Numeric>::from_int(9)));
    fragment.load_bounded(source.slice(1usize), stride, case.1, rows, columns);
    store::<E>(&fragment, whole, comptime!(case.0.stored()));
    fragment.store_bounded(part.slice_mut(1usize), stride, case.1, rows, columns);
}

impl Kernel for Bounded {
    type Arguments = (u64, u64, u64, u32, u32, u32);

    fn block(&self, target: &Target) -> Block {
        Block::of(target.wave_size)
    }

    fn define(&self, scope: &Scope, (source, whole, part, stride, rows, columns): Expand<Self::Arguments>) {
        with_tile_type!(self.0, bounded)(scope, source, whole, part, stride, rows, columns, *self);
    }
}

#[test]
fn bounded_accesses_stop_at_the_edge() {
    let orders = [Order::RowMajor, Order::ColumnMajor].into_iter().cycle();
    check_all(tiles().into_iter().zip(orders).map(|(tile, order)| Bounded(tile, order)), |case| {
        let (whole, values) = (case.0.stored(), small_integers(case.0.0, 5));
        let matrix = Stored { order: case.1, ..whole };
        for [rows, columns] in [[0, 0], [1, 1], [15, 9], [3, 99], [u32::MAX, 13]] {
            let inside = |row, column| (row < rows && column < columns).then(|| values(row, column));
            let memory = [
                matrix.upload(|row, column| Some(values(row, column))),
                whole.upload(|_, _| None),
                matrix.upload(|_, _| None),
            ];
            let (mut source, part) = (matrix.corner(&memory[0]), matrix.corner(&memory[2]));
            // Any access that went past these bounds would fault.
            let stride = if rows <= 1 { 1 << 26 } else { matrix.stride() as u32 };
            source *= u64::from(rows > 0);
            // SAFETY: all that is inside the bounds is inside the buffers.
            unsafe {
                gpu().launch(case, [1, 1, 1], &(source, memory[1].address(), part, stride, rows, columns)).unwrap()
            };
            whole.check(&memory[1], case, |row, column| inside(row, column).or(Some(0.0)));
            matrix.check(&memory[2], case, inside);
        }
    });
}

/// Adds each element's row to it, takes twice its column away, and writes how many a lane holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Elementwise(Tile);

#[cube]
fn elementwise<E: Element>(address: u64, counts: Pointer<u32>, #[comptime] tile: Tile) {
    let mut source = new::<E>(tile);
    let mut target = new::<E>(tile);
    let mut visited = 0u32;
    load::<E>(&mut source, address, comptime!(tile.stored()));
    for place in source.places() {
        let shift = <E::Sum as Cast>::cast_from(place.row as i32 - 2 * place.column as i32);
        target.set(place, E::narrow(source.get(place).widen() + shift));
        visited += 1;
    }
    sync_cube();
    store::<E>(&target, address, comptime!(tile.stored()));
    counts.store(source.count());
    counts.offset(1).store(visited);
}

impl Kernel for Elementwise {
    type Arguments = (u64, Pointer<u32>);

    fn block(&self, target: &Target) -> Block {
        Block::of(target.wave_size)
    }

    fn define(&self, scope: &Scope, (address, counts): Expand<Self::Arguments>) {
        with_tile_type!(self.0, elementwise)(scope, address, counts, self.0);
    }
}

#[test]
fn places_name_every_element() {
    check_all(tiles().into_iter().map(Elementwise), |case| {
        let (gpu, stored, values) = (gpu(), case.0.stored(), small_integers(case.0.0, 6));
        let (memory, counts) =
            (stored.upload(|row, column| Some(values(row, column))), gpu.upload(&[0u32; 2]).unwrap());
        // SAFETY: the buffers hold the tile and the two counts.
        unsafe { gpu.launch(case, [1, 1, 1], &(memory.address(), Pointer::new(counts.address()))).unwrap() };
        stored.check(&memory, case, |row, column| Some(values(row, column) + f64::from(row) - f64::from(2 * column)));
        let counts = gpu.download::<u32>(&counts).unwrap();
        assert!(
            counts[0] == counts[1] && counts[0] * gpu.target().wave_size >= stored.sides[0] * stored.sides[1],
            "{counts:?}"
        );
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Verb {
    Cast,
    Copy,
    Transpose,
}

/// Two waves each move a tile of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move(Tile, Verb, Tile);

#[cube]
fn move_tile<S: Element, T: Element>(from: u64, to: u64, second_from: u64, second_to: u64, #[comptime] case: Move) {
    let first = UNIT_POS < comptime!(Target::current().wave_size);
    let mut source = new::<S>(case.0);
    let mut target = new::<T>(case.2);
    load::<S>(&mut source, select(first, from, second_from), comptime!(case.0.stored()));
    if comptime!(case.1 == Verb::Cast) {
        store::<T>(&source.cast::<T>(), select(first, to, second_to), comptime!(case.2.stored()));
    } else {
        if comptime!(case.1 == Verb::Copy) {
            target.copy_from(&source);
        } else {
            target.transpose_from(&source);
        }
        store::<T>(&target, select(first, to, second_to), comptime!(case.2.stored()));
    }
}

impl Kernel for Move {
    type Arguments = (u64, u64, u64, u64);

    fn block(&self, target: &Target) -> Block {
        Block::of(2 * target.wave_size)
    }

    fn define(&self, scope: &Scope, (from, to, second_from, second_to): Expand<Self::Arguments>) {
        let expand = match (self.0.0, self.2.0) {
            (Fp32, Fp16) => move_tile::expand::<f32, F16>,
            (Fp32, Fp32) => move_tile::expand::<f32, f32>,
            (Fp32, Tf32) => move_tile::expand::<f32, TF32>,
            (Fp32, E4m3) => move_tile::expand::<f32, E4M3>,
            (Fp16, Fp16) => move_tile::expand::<F16, F16>,
            (Fp16, E5m2Fnuz) => move_tile::expand::<F16, E5M2Fnuz>,
            (Fp64, Bf16) => move_tile::expand::<f64, BF16>,
            (Sint8, Fp32) => move_tile::expand::<i8, f32>,
            (Fp32, Sint32) => move_tile::expand::<f32, i32>,
            types => panic!("no kernel for {types:?}"),
        };
        expand(scope, from, to, second_from, second_to, *self);
    }
}

pub fn moves() -> Vec<Move> {
    use {Role::*, Verb::*};
    let shape = |input: ElementType, m, n, k| Combination::new(input, input.sum(), m, n, k);
    let (half, flipped, single) = (shape(Fp16, 32, 16, 16), shape(Fp16, 16, 32, 16), shape(Fp32, 32, 16, 16));
    let cast = |from, role, product, to| Move(Tile(from, role, product), Cast, Tile(to, role, product));
    vec![
        cast(Fp32, Sums, half, Fp16),
        cast(Fp32, Sums, single, E4m3),
        cast(Fp32, Sums, half, Sint32),
        cast(Fp32, A, shape(Tf32, 16, 16, 16), Tf32),
        cast(Fp16, B, half, E5m2Fnuz),
        cast(Sint8, A, shape(Sint8, 16, 16, 32), Fp32),
        cast(Fp64, Sums, shape(Fp64, 16, 16, 16), Bf16),
        Move(Tile(Fp32, Sums, half), Copy, Tile(Fp16, A, half)),
        Move(Tile(Fp32, Sums, flipped), Copy, Tile(Fp16, B, flipped)),
        Move(Tile(Fp32, Sums, half), Copy, Tile(Fp32, A, single)),
        Move(Tile(Fp16, A, half), Transpose, Tile(Fp16, B, flipped)),
        Move(Tile(Fp32, Sums, half), Transpose, Tile(Fp32, Sums, flipped)),
        Move(Tile(Fp32, Sums, single), Transpose, Tile(Fp16, A, shape(Fp16, 16, 16, 32))),
    ]
}

#[test]
fn casts_round_once_and_transposes_swap() {
    check_all(moves().into_iter().filter(|case| case.0.0 != Fp64 || gpu().target().has_f64), |case| {
        let (from, to) = (case.0.stored(), case.2.stored());
        // An f64 that is just past a tie of bf16's would round the wrong way through the nearest f32.
        let value = |wave: u32, row: u32, column: u32| {
            let value = f64::from(row * 37 + column + wave) / 4.0 - 99.0 + 0.5f64.powi(30);
            crate::reference::decode(from.kind, crate::reference::encode(from.kind, value))
        };
        let memory =
            [0, 1].map(|wave| [from.upload(|row, column| Some(value(wave, row, column))), to.upload(|_, _| None)]);
        let addresses = [0, 1, 2, 3].map(|i| memory[i / 2][i % 2].address());
        // SAFETY: each buffer holds its tile.
        unsafe { gpu().launch(case, [1, 1, 1], &addresses.into()).unwrap() };
        for (wave, [_, result]) in (0..).zip(&memory) {
            to.check(result, case, |i, j| {
                Some(if case.1 == Verb::Transpose { value(wave, j, i) } else { value(wave, i, j) })
            });
        }
    });
}
