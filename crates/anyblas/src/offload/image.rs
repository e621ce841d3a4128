//! The copy of a host matrix on a GPU: the same structure, without the gaps of a leading dimension or an increment.

use anyblas_core::{Address, Layout, Matrix};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

/// Every image starts at a multiple of this many bytes, as an allocation does.
pub const ALIGNMENT: u64 = 256;

#[derive(Clone, Copy)]
pub struct Image {
    /// The original, turned so that a column's elements are the close ones.
    host: Matrix,
    /// The layout of the copy, turned likewise.
    layout: Layout,
    /// How many elements of the copy come before element (0, 0).
    origin: isize,
    transposed: bool,
}

impl Image {
    pub fn of(matrix: Matrix) -> Self {
        let Layout { columns, row_stride, column_stride, row_growth, column_growth, .. } = matrix.layout;
        let by_rows = column_growth == 0 && columns > 1 && column_stride.abs() < row_stride.abs();
        let transposed = row_growth != 0 || by_rows;
        let host = if transposed { matrix.transpose() } else { matrix };
        let Layout { rows, lowest, highest, .. } = host.layout;
        let (origin, column_stride) = if !host.layout.is_linear() {
            (0, host.layout.column_stride)
        } else if highest - lowest + 1 < rows as isize {
            (highest, highest - lowest)
        } else {
            (0, rows as isize)
        };
        Self { host, layout: Layout { row_stride: 1, column_stride, ..host.layout }, origin, transposed }
    }

    /// Whether the two hold the same elements in the same places, as a matrix and its adjoint do.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.host == other.host || self.host == other.host.conj()
    }

    /// The size of the copy.
    pub fn bytes(&self) -> u64 {
        let Layout { rows, columns, .. } = self.layout;
        if rows == 0 || columns == 0 {
            0
        } else {
            self.position(rows - 1, columns - 1) + self.host.scalar.size() as u64
        }
    }

    /// Where an element is in the copy, in bytes.
    fn position(&self, row: usize, column: usize) -> u64 {
        (self.origin + self.layout.offset(row, column)) as u64 * self.host.scalar.size() as u64
    }

    /// The operand that stands for the original, if the copy starts at `address`.
    pub fn at(&self, address: Address) -> Matrix {
        let matrix = Matrix::new(address + self.position(0, 0), self.host.scalar, self.layout);
        if self.transposed { matrix.transpose() } else { matrix }
    }

    /// The rows of a column that are in memory.
    fn rows(&self, column: usize) -> Range<usize> {
        match self.layout.stored_rows(column) {
            rows if !self.layout.unit => rows,
            rows if rows.start == column => column + 1..rows.end,
            rows => rows.start..column,
        }
    }

    /// Calls `visit` with the address, the place within `window` and the length of each run of the original's stored
    /// bytes whose copy lies in `window`. The window holds whole elements.
    pub fn runs(&self, window: Range<u64>, mut visit: impl FnMut(*mut u8, usize, usize)) {
        let size = self.host.scalar.size();
        let longest = if self.host.layout.row_stride == 1 { usize::MAX } else { 1 };
        for column in 0..self.layout.columns {
            let rows = self.rows(column);
            if rows.is_empty() {
                continue;
            }
            let start = self.position(rows.start, column);
            let row = |position: u64| (rows.start + position.saturating_sub(start) as usize / size).min(rows.end);
            let inside = row(window.start)..row(window.end);
            for first in inside.clone().step_by(longest) {
                let place = (self.position(first, column) - window.start) as usize;
                let address = with_exposed_provenance_mut(self.host.at(first, column) as usize);
                visit(address, place, longest.min(inside.len()) * size);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Storage, Triangle};
    use anyblas_core::{ScalarType, Source};
    use std::collections::BTreeSet;

    const HOST: Address = 1 << 20;

    /// Windows of 3 elements cut columns anywhere, as windows of megabytes do in a large matrix.
    #[test]
    fn windows_carry_each_stored_element_once_to_where_the_copy_has_it() {
        let layout = |storage: Storage| storage.place().unwrap().layout;
        let layouts = [
            layout(Storage::strided(7, 5, 1, 9)),
            layout(Storage::strided(7, 1, -2, 0)),
            layout(Storage::band(7, 12, 1, 2, 6)),
            layout(Storage::packed(7, Triangle::Upper)),
            Layout { unit: true, ..layout(Storage::packed(7, Triangle::Lower)) },
            Layout { unit: true, ..layout(Storage::band(7, 7, 0, 0, 1)) },
            Layout { unit: true, lowest: 0, ..layout(Storage::strided(7, 7, 1, 8)) },
        ];
        for layout in layouts.into_iter().flat_map(|layout| [layout, layout.transpose()]) {
            let host = Matrix::new(HOST, ScalarType::F32, layout);
            let (image, mut carried) = (Image::of(host), vec![]);
            for start in (0..image.bytes()).step_by(12) {
                image.runs(start..image.bytes().min(start + 12), |address, place, len| {
                    let pair = |byte| ((address.addr() + byte) as Address, start + (place + byte) as Address);
                    carried.extend((0..len).step_by(4).map(pair));
                });
            }
            let cells = (0..layout.rows).flat_map(|i| (0..layout.columns).map(move |j| (i, j)));
            let stored = cells.filter(|&(i, j)| matches!(layout.source(i, j), Source::Memory { .. }));
            let expected = BTreeSet::from_iter(stored.map(|(i, j)| (host.at(i, j), image.at(0).at(i, j))));
            carried.sort_unstable();
            assert_eq!(carried, Vec::from_iter(expected), "{layout:?}");
        }
    }
}
