//! The tiled product's arithmetic, from shared memory to a wave's sums. A complex fragment is two real ones.

use super::variant::Tiled;
use crate::number::{Real, parts};
use crate::threads::unwrapped;
use anyblas_kernel::prelude::*;

/// A wave's fragments of both inputs, for one fragment's depth.
#[derive(CubeType)]
pub struct Slice<E: Element> {
    left: Sequence<Fragment<E>>,
    right: Sequence<Fragment<E>>,
    #[cube(comptime)]
    variant: Tiled,
}

#[cube]
impl<E: Element> Slice<E> {
    pub fn new(#[comptime] variant: Tiled) -> Slice<E> {
        let (combination, planes) = comptime!((variant.combination::<E>(), parts(variant.types.input)));
        let mut left = Sequence::new();
        #[unroll]
        for _ in 0..comptime!(variant.fragments()[0] * planes) {
            left.push(Fragment::<E>::a(combination));
        }
        let mut right = Sequence::new();
        #[unroll]
        for _ in 0..comptime!(variant.fragments()[1] * planes) {
            right.push(Fragment::<E>::b(combination));
        }
        Slice::<E> { left, right, variant }
    }

    /// Loads the slice at depth `coarse` + `fine` of the step that starts at piece `buffer`.
    pub fn load<Piece: CubePrimitive>(&mut self, shared: &[Piece], buffer: u32, coarse: u32, #[comptime] fine: u32) {
        let variant = comptime!(self.variant);
        let (wave, across) = (UNIT_POS / variant.wave_size, comptime!(variant.waves[1]));
        let right = buffer + comptime!(variant.staging(0).pieces());
        load_side::<E, Piece>(
            &mut self.left,
            shared,
            start(buffer, wave / across, coarse, 0usize, variant),
            fine,
            0usize,
            variant,
        );
        load_side::<E, Piece>(
            &mut self.right,
            shared,
            start(right, wave % across, coarse, 1usize, variant),
            fine,
            1usize,
            variant,
        );
    }

    /// Adds the slice's products to `sums`. It spoils the slice.
    pub fn add_to(&mut self, sums: &mut Sequence<Fragment<E::Sum>>) {
        let (count, planes) =
            comptime!((self.variant.fragments().map(|n| n as usize), parts(self.variant.types.input) as usize));
        let row = comptime!(count[1] * planes);
        #[unroll]
        for i in 0..comptime!(count[0]) {
            #[unroll]
            for step in 0..row {
                // Going to and fro, each product shares a factor with the one before it.
                let j = comptime!(if i % 2 == 0 { step } else { row - 1 - step });
                sums.index_mut(comptime!(i * row + j)).add_product(&self.left[comptime!(i * planes)], &self.right[j]);
            }
            if comptime!(planes == 2) {
                let imaginary = self.left.index_mut(comptime!(2 * i + 1));
                #[unroll]
                for j in 0..comptime!(count[1]) {
                    sums.index_mut(comptime!(i * row + 2 * j + 1))
                        .add_product(&*imaginary, &self.right[comptime!(2 * j)]);
                }
                for place in imaginary.places() {
                    let value = Real::cast_from(E::widen(imaginary.get(place)));
                    imaginary.set(place, E::narrow(E::Sum::cast_from(-value)));
                }
                #[unroll]
                for j in 0..comptime!(count[1]) {
                    sums.index_mut(comptime!(i * row + 2 * j))
                        .add_product(&*imaginary, &self.right[comptime!(2 * j + 1)]);
                }
            }
        }
    }
}

/// Where a wave's part of one input's staged tile starts, at a depth that is a multiple of the unrolled one.
#[cube]
fn start(tile: u32, wave: u32, depth: u32, #[comptime] side: usize, #[comptime] variant: Tiled) -> u32 {
    let staging = comptime!(variant.staging(side));
    let down = wave * comptime!(staging.offset(variant.wave_tile()[side], 0));
    unwrapped(tile + down + depth / variant.unrolled * comptime!(staging.offset(0, variant.unrolled)))
}

#[cube]
fn load_side<E: Element, Piece: CubePrimitive>(
    fragments: &mut Sequence<Fragment<E>>,
    shared: &[Piece],
    first: u32,
    #[comptime] depth: u32,
    #[comptime] side: usize,
    #[comptime] variant: Tiled,
) {
    let (staging, planes) = comptime!((variant.staging(side), parts(variant.types.input)));
    #[unroll]
    for index in 0..comptime!(variant.fragments()[side] * planes) {
        let row = comptime!(index / planes * variant.fragment()[side]);
        let at = first + comptime!(index % planes * staging.plane_pieces() + staging.offset(row, depth));
        let fragment = fragments.index_mut(comptime!(index as usize));
        fragment.load(&shared[at as usize..], comptime!(staging.pitch()), comptime!(variant.order(side)));
    }
}

/// Multiplies the whole step that starts at piece `buffer`.
#[cube]
pub fn multiply_step<E: Element, Piece: CubePrimitive>(
    sums: &mut Sequence<Fragment<E::Sum>>,
    shared: &[Piece],
    buffer: u32,
    #[comptime] variant: Tiled,
) {
    let rounds = comptime!(variant.tile.depth / variant.unrolled);
    // CubeCL cannot ask for a loop to be kept, so its length is hidden from the compilers behind a 0.
    for round in 0..rounds.runtime() + select(rounds > 1, CUBE_POS_Y, 0u32) {
        #[unroll]
        for index in 0..comptime!(variant.unrolled / variant.fragment()[2]) {
            let mut slice = Slice::<E>::new(variant);
            slice.load::<Piece>(shared, buffer, round * variant.unrolled, comptime!(index * variant.fragment()[2]));
            slice.add_to(sums);
        }
    }
}
