//! Fragments: tiles of a matrix, spread over the registers of one wave.
//!
//! This file is the typed face. Behind it, types are run-time values and the code builds CubeCL's IR directly.
#![allow(missing_docs, reason = "CubeCL derives undocumented twins of the public types")]

mod issue;
mod ldmatrix;
mod memory;
mod model;
mod multiply;
mod places;
mod registers;
mod storage;
mod transfer;
mod wave;

pub(crate) use memory::{Cursor, WIDEST_ACCESS};
pub use places::{Place, PlaceExpand, Places, PlacesExpand};
pub(crate) use storage::Storage;

use crate::matrix::Role;
use crate::{Combination, Element, Order};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// A tile of `E`, held by the lanes of one wave, that is A, B or the accumulator of a [`Combination`].
///
/// All lanes of the wave must call each method together and with the same arguments, except [`get`](Self::get) and
/// [`set`](Self::set). A block must be a whole number of waves.
///
/// Memory is a slice of items `T`, which may be `E`, `Vector<E, N>`, or raw bits as `u32` or `Vector<u32, N>`. The tile
/// starts at the slice's first item, and **a stride counts items**. With items of `E` any start and any leading dimension
/// will do. Items of 16 bytes get the widest instructions. Nothing checks the slice's length.
#[derive(CubeType)]
pub struct Fragment<E: Element> {
    #[cube(comptime)]
    #[allow(dead_code, reason = "read through the generated `FragmentExpand`")]
    storage: Storage,
    #[cube(comptime)]
    element: PhantomData<E>,
}

impl<E: Element> FragmentExpand<E> {
    fn zeros(scope: &Scope, combination: Combination, role: Role) -> Self {
        Self { storage: Storage::zeros(scope, combination, role, E::TYPE), element: PhantomData }
    }
}

#[cube]
impl<E: Element> Fragment<E> {
    /// The product's `msize` × `ksize` left factor, full of zeros.
    pub fn a(#[comptime] combination: Combination) -> Fragment<E> {
        intrinsic!(|scope| FragmentExpand::zeros(scope, combination, Role::A))
    }

    /// The product's `ksize` × `nsize` right factor, full of zeros.
    pub fn b(#[comptime] combination: Combination) -> Fragment<E> {
        intrinsic!(|scope| FragmentExpand::zeros(scope, combination, Role::B))
    }

    /// The product's `msize` × `nsize` sums, full of zeros.
    pub fn accumulator(#[comptime] combination: Combination) -> Fragment<E> {
        intrinsic!(|scope| FragmentExpand::zeros(scope, combination, Role::Accumulator))
    }

    /// Sets every element.
    pub fn fill(&mut self, value: E) {
        intrinsic!(|scope| self.storage.fill(scope, value.read_value(scope)))
    }

    /// Reads the tile, whose rows or columns start `stride` items apart.
    pub fn load<T: CubePrimitive>(&mut self, source: &[T], stride: u32, #[comptime] order: Order) {
        intrinsic!(|scope| self.storage.load(scope, Cursor::of::<E, T>(scope, source, stride, order)))
    }

    /// Writes the tile, whose rows or columns start `stride` items apart.
    pub fn store<T: CubePrimitive>(&self, target: &mut [T], stride: u32, #[comptime] order: Order) {
        intrinsic!(|scope| self.storage.store(scope, Cursor::of::<E, T>(scope, target, stride, order)))
    }

    /// Reads only the first `rows` and `columns` of the tile, and sets the rest to zero.
    pub fn load_bounded<T: CubePrimitive>(
        &mut self,
        source: &[T],
        stride: u32,
        #[comptime] order: Order,
        rows: u32,
        columns: u32,
    ) {
        intrinsic!(|scope| {
            self.storage.load_elements(scope, Cursor::of::<E, T>(scope, source, stride, order), [rows, columns])
        })
    }

    /// Writes only the first `rows` and `columns` of the tile.
    pub fn store_bounded<T: CubePrimitive>(
        &self,
        target: &mut [T],
        stride: u32,
        #[comptime] order: Order,
        rows: u32,
        columns: u32,
    ) {
        intrinsic!(|scope| {
            self.storage.store_elements(scope, Cursor::of::<E, T>(scope, target, stride, order), [rows, columns])
        })
    }

    /// Adds `a` × `b` to this accumulator. All three come from one combination, and have its types.
    pub fn add_product<A: Element, B: Element>(&mut self, a: &Fragment<A>, b: &Fragment<B>) {
        intrinsic!(|scope| self.storage.add_product(scope, &a.storage, &b.storage))
    }

    /// How many elements this lane holds. Several lanes may hold the same element.
    pub fn count(&self) -> u32 {
        intrinsic!(|scope| self.storage.count(scope))
    }

    /// The places of this lane's elements, in no specified order. A loop over them is always unrolled.
    pub fn places(&self) -> Places {
        intrinsic!(|scope| self.storage.places(scope))
    }

    /// The element at a place of this fragment, or of one with the same combination, role and type.
    pub fn get(&self, place: Place) -> E {
        intrinsic!(|scope| self.storage.get(scope, place).into())
    }

    /// Sets the element at a place of this fragment, or of one with the same combination, role and type.
    pub fn set(&mut self, place: Place, value: E) {
        intrinsic!(|scope| self.storage.set(scope, place, value.read_value(scope)))
    }

    /// The same tile with another element type, rounded to nearest even. A float is truncated to an integer, in whose
    /// range it must lie.
    pub fn cast<T: Element>(&self) -> Fragment<T> {
        intrinsic!(|scope| {
            let cast = FragmentExpand::<T>::zeros(scope, self.storage.identity.combination, self.storage.identity.role);
            cast.storage.copy(scope, &self.storage, Order::RowMajor);
            cast
        })
    }

    /// Takes the values of any fragment with the same rows and columns, and [casts](Fragment::cast) them. Where lanes must
    /// exchange elements, each call takes shared memory of its own.
    pub fn copy_from<S: Element>(&mut self, source: &Fragment<S>) {
        intrinsic!(|scope| self.storage.copy(scope, &source.storage, Order::RowMajor))
    }

    /// As [`copy_from`](Fragment::copy_from), of the transpose of `source`.
    pub fn transpose_from<S: Element>(&mut self, source: &Fragment<S>) {
        intrinsic!(|scope| self.storage.copy(scope, &source.storage, Order::ColumnMajor))
    }
}
