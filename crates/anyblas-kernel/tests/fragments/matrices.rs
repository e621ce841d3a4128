//! Matrices with a margin all round, stored in each way that a fragment can load and store.

use crate::gpu;
use crate::reference::{decode, encode, same};
use anyblas_kernel::prelude::*;
use anyblas_kernel::{ElementType, Memory};
use fastrand::Rng;

/// The byte that fills the margins. No test value is made of it.
const MARGIN: u8 = 0x7a;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Items {
    Elements,
    /// Up to four elements and 16 bytes.
    Vectors,
    /// 16 bytes as `u32`.
    Raw,
}

/// How a tile is stored. It starts one line and one item into its buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stored {
    pub kind: ElementType,
    pub sides: [u32; 2],
    pub order: Order,
    pub items: Items,
    /// Whether it passes through shared memory.
    pub staged: bool,
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} {:?}{}", self.order, self.items, if self.staged { " staged" } else { "" })
    }
}

impl Stored {
    pub fn plain(kind: ElementType, sides: [u32; 2]) -> Self {
        Self { kind, sides, order: Order::RowMajor, items: Items::Elements, staged: false }
    }

    /// One of the twelve ways.
    pub fn way(self, way: usize) -> Self {
        let (order, items) = (
            [Order::RowMajor, Order::ColumnMajor][way % 2],
            [Items::Raw, Items::Elements, Items::Vectors][way / 2 % 3],
        );
        let items = if items == Items::Raw && self.kind.size() == 8 { Items::Vectors } else { items };
        Self { order, items, staged: way % 12 < 6, ..self }
    }

    /// Vulkan cannot store to part of a `u32`.
    pub fn writable(self) -> Self {
        if self.items == Items::Raw && self.kind.size() < 4 { Self { items: Items::Vectors, ..self } } else { self }
    }

    fn per_item(self) -> usize {
        match self.items {
            Items::Elements => 1,
            Items::Vectors => (16 / self.kind.size()).min(4),
            Items::Raw => 16 / self.kind.size(),
        }
    }

    fn arrange(self, [row, column]: [u32; 2]) -> [usize; 2] {
        (if self.order == Order::RowMajor { [row, column] } else { [column, row] }).map(|index| index as usize)
    }

    /// In items.
    pub fn stride(self) -> usize {
        self.arrange(self.sides)[1].div_ceil(self.per_item()) + 3
    }

    fn len(self) -> usize {
        (self.arrange(self.sides)[0] + 2) * self.stride()
    }

    /// The buffer's bytes. An element that is `None` is left as margin.
    fn image(self, value: impl Fn(u32, u32) -> Option<f64>) -> Vec<u8> {
        let size = self.kind.size();
        let mut bytes = vec![MARGIN; self.len() * self.per_item() * size];
        for (row, column) in (0..self.sides[0]).flat_map(|row| (0..self.sides[1]).map(move |column| (row, column))) {
            let [line, along] = self.arrange([row, column]);
            let at = (((line + 1) * self.stride() + 1) * self.per_item() + along) * size;
            if let Some(value) = value(row, column) {
                bytes[at..at + size].copy_from_slice(&encode(self.kind, value).to_le_bytes()[..size]);
            }
        }
        bytes
    }

    /// The address of the tile's first element.
    pub fn corner(self, memory: &Memory) -> u64 {
        memory.address() + ((self.stride() + 1) * self.per_item() * self.kind.size()) as u64
    }

    pub fn upload(self, value: impl Fn(u32, u32) -> Option<f64>) -> Memory {
        gpu().upload(&self.image(value)).unwrap()
    }

    /// Checks the tile and its margins.
    pub fn check(self, memory: &Memory, case: &dyn std::fmt::Debug, value: impl Fn(u32, u32) -> Option<f64>) {
        let (found, expected, size) = (gpu().download::<u8>(memory).unwrap(), self.image(value), self.kind.size());
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let pairs =
            found.chunks(size).zip(expected.chunks(size)).map(|(found, expected)| [bits(found), bits(expected)]);
        let line = self.stride() * self.per_item();
        let wrong = pairs.enumerate().filter_map(|(at, bits)| {
            let [x, y] = bits.map(|bits| decode(self.kind, bits));
            (!same(self.kind, bits[0], bits[1]) && x != y)
                .then(|| format!("{}:{} is {x:?}, not {y:?}", at / line, at % line))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{case:?}: {} are wrong: {}", wrong.len(), wrong[..wrong.len().min(4)].join("; "));
    }
}

/// Integers that the type holds exactly, and whose products sum exactly in f16.
pub fn small_integers(kind: ElementType, seed: u64) -> impl Fn(u32, u32) -> f64 + Copy {
    move |row, column| {
        let mut rng = Rng::with_seed(seed << 32 | u64::from(row << 16 | column));
        match kind {
            ElementType::Sint8 => rng.i8(..).into(),
            ElementType::Uint8 | ElementType::Uint32 => rng.u8(..).into(),
            _ => rng.i8(-4..=4).into(),
        }
    }
}

#[cube]
pub fn load<E: Element>(fragment: &mut Fragment<E>, address: u64, #[comptime] stored: Stored) {
    let size!(N) = comptime!(stored.per_item());
    if comptime!(stored.items == Items::Raw) {
        load_items::<E, Vector<u32, Const<4>>>(fragment, address, stored);
    } else {
        load_items::<E, Vector<E, N>>(fragment, address, stored);
    }
}

#[cube]
fn load_items<E: Element, T: CubePrimitive>(fragment: &mut Fragment<E>, address: u64, #[comptime] stored: Stored) {
    let (len, stride) = (comptime!(stored.len()), comptime!(stored.stride()));
    let pointer = Pointer::<T>::new(address);
    if stored.staged {
        let mut stage = Shared::<[T]>::new_slice(len);
        copy::<T>(pointer.slice(len), &mut stage, len);
        fragment.load(&stage[stride + 1..], stride as u32, stored.order);
    } else {
        fragment.load(&pointer.slice(len)[stride + 1..], stride as u32, stored.order);
    }
}

#[cube]
pub fn store<E: Element>(fragment: &Fragment<E>, address: u64, #[comptime] stored: Stored) {
    let size!(N) = comptime!(stored.per_item());
    if comptime!(stored.items == Items::Raw) {
        store_items::<E, Vector<u32, Const<4>>>(fragment, address, stored);
    } else {
        store_items::<E, Vector<E, N>>(fragment, address, stored);
    }
}

#[cube]
fn store_items<E: Element, T: CubePrimitive>(fragment: &Fragment<E>, address: u64, #[comptime] stored: Stored) {
    let (len, stride) = (comptime!(stored.len()), comptime!(stored.stride()));
    let pointer = Pointer::<T>::new(address);
    if stored.staged {
        let mut stage = Shared::<[T]>::new_slice(len);
        copy::<T>(pointer.slice(len), &mut stage, len);
        fragment.store(&mut stage[stride + 1..], stride as u32, stored.order);
        sync_cube();
        copy::<T>(&stage, pointer.slice_mut(len), len);
    } else {
        fragment.store(&mut pointer.slice_mut(len)[stride + 1..], stride as u32, stored.order);
    }
}

#[cube]
fn copy<T: CubePrimitive>(source: &[T], target: &mut [T], #[comptime] len: usize) {
    for i in range_stepped(UNIT_POS as usize, len, CUBE_DIM as usize) {
        target[i] = source[i];
    }
    sync_cube();
}
