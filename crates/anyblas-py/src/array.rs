//! What is known of a Python array. It holds no Python object, so it can be used without the GIL.

use anyblas::{Address, DeviceName, ScalarType, Triangle};
use smallvec::SmallVec;
use std::ops::Range;

/// A list that is mostly short. Allocating each would be a large part of a tiny call.
pub type Few<T> = SmallVec<[T; 4]>;
/// Only a matrix's are held in place, since arrays are often moved.
pub type Axes = SmallVec<[Axis; 2]>;

/// One dimension of an array. The stride counts elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub len: usize,
    pub stride: isize,
}

impl Axis {
    pub const SINGLE: Self = Self { len: 1, stride: 1 };

    /// Libraries give any stride to an axis that has no second element, so that one is set aside.
    pub fn new(len: usize, stride: isize) -> Self {
        Self { len, stride: if len > 1 { stride } else { 1 } }
    }

    /// The distance from the first element to the last.
    pub fn reach(self) -> isize {
        self.len.saturating_sub(1) as isize * self.stride
    }

    /// One axis that walks this one and `inner` within it, if their elements are evenly spaced.
    pub fn join(self, inner: Self) -> Option<Self> {
        let len = self.len * inner.len;
        match (self.len, inner.len) {
            (_, ..=1) => Some(Self::new(len, self.stride)),
            (..=1, _) => Some(Self::new(len, inner.stride)),
            _ => (self.stride == inner.len as isize * inner.stride).then_some(Self { len, stride: inner.stride }),
        }
    }

    /// This axis as NumPy stretches it to a length.
    pub fn broadcast(self, len: usize) -> Option<Self> {
        if self.len == len { Some(self) } else { (self.len == 1).then_some(Self { len, stride: 0 }) }
    }
}

/// How the last axes of an array hold a matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    /// A row in each row.
    #[default]
    Full,
    /// The stored part of a column in each row.
    Band { rows: usize, below: usize, above: usize },
    /// The columns of a triangle in one row.
    Packed { side: usize, triangle: Triangle },
}

/// What an `anyblas.View` says of its array.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Structure {
    pub format: Format,
    pub triangle: Option<Triangle>,
    pub symmetric: bool,
    pub hermitian: bool,
    pub unit: bool,
    pub transposed: bool,
}

impl Structure {
    pub fn is_plain(self) -> bool {
        self == Self::default()
    }

    /// The rows and columns of the matrix in an array whose last axes have these lengths.
    pub fn sides(self, [outer, inner]: [usize; 2]) -> [usize; 2] {
        let [rows, columns] = match self.format {
            Format::Full => [outer, inner],
            Format::Band { rows, .. } => [rows, outer],
            Format::Packed { side, .. } => [side; 2],
        };
        if self.transposed { [columns, rows] } else { [rows, columns] }
    }
}

/// The memory of an argument.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: &'static str,
    pub device: DeviceName,
    /// Where the element with every index 0 is.
    pub address: Address,
    /// `None` for a type that anyblas does not have.
    pub scalar: Option<ScalarType>,
    pub element_bytes: usize,
    pub axes: Axes,
    pub structure: Structure,
    pub conjugate: bool,
    pub writable: bool,
    /// Whether the values are as they are stored: aligned, whole elements apart, in this byte order and not negated.
    pub regular: bool,
}

impl Array {
    pub fn shape(&self) -> Few<usize> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// The axes before the last two, and those two. A vector is a row.
    pub fn split(&self) -> (&[Axis], [Axis; 2]) {
        match &self.axes[..] {
            [batch @ .., rows, columns] => (batch, [*rows, *columns]),
            [columns] => (&[], [Axis::SINGLE, *columns]),
            [] => (&[], [Axis::SINGLE; 2]),
        }
    }

    /// The rows and columns of each matrix.
    pub fn sides(&self) -> [usize; 2] {
        self.structure.sides(self.split().1.map(|axis| axis.len))
    }

    /// The addresses from the lowest element to the end of the highest.
    pub fn extent(&self) -> Range<Address> {
        if self.len() == 0 {
            return 0..0;
        }
        let bytes = self.element_bytes as i64;
        let reaches = || self.axes.iter().map(|axis| axis.reach() as i64 * bytes);
        let [back, forth] = [i64::min, i64::max].map(|side| reaches().map(|reach| side(reach, 0)).sum::<i64>());
        self.address.wrapping_add_signed(back)..self.address.wrapping_add_signed(forth + bytes)
    }

    /// Whether each axis steps over all the shorter ones, which proves that no two elements share an address.
    pub fn is_nested(&self) -> bool {
        let step = |axis: &Axis| axis.stride.unsigned_abs();
        let axes = || self.axes.iter().filter(|axis| axis.len > 1);
        axes().all(|axis| {
            let inside = axes().filter(|other| !std::ptr::eq(*other, axis) && step(other) <= step(axis));
            step(axis) > inside.map(|other| other.reach().unsigned_abs()).sum()
        })
    }

    /// Whether anyblas can view the array where it lies, with its last `joined` axes made one.
    pub fn is_viewable(&self, joined: usize) -> bool {
        let [outer, inner] = self.split().1;
        let by_rows = inner.stride == 1 && (outer.len <= 1 || outer.stride >= inner.len as isize);
        let aligned = self.scalar.is_none_or(|scalar| self.address.is_multiple_of(scalar.part().size() as u64));
        let suits_format = by_rows || self.structure.format == Format::Full;
        let last = self.axes.iter().rev().take(joined).try_fold(Axis::SINGLE, |inner, outer| outer.join(inner));
        self.len() == 0 || self.regular && aligned && suits_format && last.is_some()
    }

    /// A viewable array with its last `count` axes made one.
    pub fn joined(mut self, count: usize) -> Self {
        if count > 1 {
            let last: Few<_> = self.axes.drain(self.axes.len().saturating_sub(count)..).collect();
            let stride = last.iter().rfind(|axis| axis.len > 1).map_or(1, |axis| axis.stride);
            self.axes.push(Axis::new(last.iter().map(|axis| axis.len).product(), stride));
        }
        self
    }

    /// The same elements as matrices with these sides, if NumPy's rules allow it.
    pub fn broadcast(mut self, sides: [usize; 2]) -> Option<Self> {
        let (batch, [rows, columns]) = self.split();
        self.axes = [batch, &[rows.broadcast(sides[0])?, columns.broadcast(sides[1])?]].concat().into();
        Some(self)
    }
}

/// The shape to which NumPy stretches the batches of these arrays, if they have one.
pub fn common_batch<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Option<Few<usize>> {
    let mut shape = Few::new();
    for array in arrays {
        let batch = array.split().0;
        shape.resize(shape.len().max(batch.len()), 1);
        for (len, axis) in shape.iter_mut().zip(batch.iter().rev()) {
            *len = if *len == 1 { axis.len } else { axis.broadcast(*len)?.len };
        }
    }
    shape.reverse();
    Some(shape)
}

/// A shape as Python writes it.
pub fn describe(shape: &[usize]) -> String {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}
