//! One step of the tiled product, from shared memory to a wave's sums. A complex fragment is two real ones.

use super::variant::Tiled;
use crate::number::{Real, parts};
use anyblas_kernel::prelude::*;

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

/// Multiplies the step that starts at piece `buffer`.
#[cube]
pub fn multiply<E: Element, Piece: CubePrimitive>(
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &[Piece],
    buffer: u32,
    #[comptime] variant: Tiled,
) {
    let (left, right) = comptime!((variant.staging(0), variant.staging(1)));
    let (wave, size) = (UNIT_POS / variant.wave_size, comptime!(variant.wave_tile()));
    let left_start = buffer + wave / comptime!(variant.waves[1]) * comptime!(left.offset(size[0], 0));
    let right_start =
        buffer + comptime!(left.pieces()) + wave % comptime!(variant.waves[1]) * comptime!(right.offset(size[1], 0));
    let rounds = comptime!(variant.tile.depth / variant.unrolled);
    // CubeCL cannot ask for a loop to be kept, so its length is hidden from the compilers behind a 0.
    for round in 0..rounds.runtime() + select(rounds > 1, CUBE_POS_Y, 0u32) {
        // The masks change nothing, but show that adding a fragment's offset cannot wrap, so it joins the instruction.
        let left = (left_start + round * comptime!(left.offset(0, variant.unrolled))) & 0xffff;
        let right = (right_start + round * comptime!(right.offset(0, variant.unrolled))) & 0xffff;
        multiply_slices::<E, Piece>(sums, shared, left, right, variant);
    }
}

#[cube]
fn multiply_slices<E: Element, Piece: CubePrimitive>(
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &[Piece],
    left: u32,
    right: u32,
    #[comptime] variant: Tiled,
) {
    let (size, count) = comptime!((variant.fragment(), variant.fragments()));
    #[unroll]
    for slice in 0..comptime!(variant.unrolled / size[2]) {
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
