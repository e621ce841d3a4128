//! Matrices of small integers, so that any order of summation is exact, stored among NaNs beside a guard page.

use crate::support::Guarded;
use anyblas_core::{Field, Fill, Layout, Matrix, Scalar, ScalarType, Storable, c64, e4m3, e5m2, with_scalar};
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Structure {
    General,
    Triangle { is_lower: bool, fill: Fill, unit: bool },
}

impl Structure {
    pub fn random(rng: &mut Rng, fill: Fill, may_be_unit: bool) -> Self {
        Self::Triangle { is_lower: rng.bool(), fill, unit: may_be_unit && rng.bool() }
    }

    pub fn stores(self, i: usize, j: usize) -> bool {
        match self {
            Self::General => true,
            Self::Triangle { is_lower, unit, .. } => {
                if i == j {
                    !unit
                } else {
                    is_lower == (i > j)
                }
            }
        }
    }
}

pub fn integer(rng: &mut Rng, scalar: ScalarType) -> c64 {
    c64::new(rng.i8(-3..=3).into(), if scalar.is_complex() { rng.i8(-3..=3).into() } else { 0.0 })
}

pub const NAN: c64 = c64::new(f64::NAN, f64::NAN);

unsafe fn write(scalar: ScalarType, to: *mut u8, value: c64) {
    // SAFETY: the caller's promise that an element of the type is there.
    unsafe {
        match scalar {
            ScalarType::E4M3 => *to.cast() = e4m3::from_f64(value.re),
            ScalarType::E5M2 => *to.cast() = e5m2::from_f64(value.re),
            ScalarType::I8 => *to.cast() = value.re as i8,
            ScalarType::I32 => *to.cast() = value.re as i32,
            _ => with_scalar!(scalar, E => *to.cast() = E::narrow(Field::from_c64(value))),
        }
    }
}

unsafe fn read(scalar: ScalarType, from: *const u8) -> c64 {
    // SAFETY: the caller's promise that an element of the type is there.
    unsafe {
        match scalar {
            ScalarType::E4M3 => from.cast::<e4m3>().read().value(),
            ScalarType::E5M2 => from.cast::<e5m2>().read().value(),
            ScalarType::I8 => from.cast::<i8>().read().value(),
            ScalarType::I32 => from.cast::<i32>().read().value(),
            _ => with_scalar!(scalar, E => from.cast::<E>().read().value()),
        }
    }
}

pub struct Operand {
    pub matrix: Matrix,
    pub structure: Structure,
    memory: Guarded<u8>,
}

impl Operand {
    /// Any order, padding and direction, but mostly the usual ones.
    pub fn random(rng: &mut Rng, scalar: ScalarType, rows: usize, columns: usize, structure: Structure) -> Self {
        let is_row_major = rng.bool();
        let (inner, outer) = if is_row_major { (columns, rows) } else { (rows, columns) };
        let near = if rng.u8(..8) == 0 { 2 } else { 1 };
        let far = match rng.u8(..8) {
            // Such lines crowd a cache, which changes what is packed.
            0 if outer <= 256 => (inner * near).next_power_of_two().max(256),
            _ => inner * near + rng.choice([0, 0, 1, 7]).unwrap(),
        };
        let (mut first, len) = (0, (inner - 1) * near + (outer - 1) * far + 1);
        let [near, far] = [(near, inner), (far, outer)].map(|(stride, len)| {
            let is_reversed = rng.u8(..12) == 0;
            first += if is_reversed { stride * (len - 1) } else { 0 };
            if is_reversed { -(stride as isize) } else { stride as isize }
        });
        let mut layout = if is_row_major {
            Layout::strided(rows, columns, far, near)
        } else {
            Layout::strided(rows, columns, near, far)
        };
        if let Structure::Triangle { is_lower, fill, unit } = structure {
            *(if is_lower { &mut layout.highest } else { &mut layout.lowest }) = 0;
            (layout.fill, layout.unit) = (fill, unit);
        }
        // All ones is a NaN in every floating type.
        let memory = Guarded::new(len * scalar.size(), !0, rng.bool());
        let matrix = Matrix::new(memory.address(first * scalar.size()), scalar, layout);
        let mut operand = Self { matrix, structure, memory };
        operand.fill(|_, _| integer(rng, scalar));
        operand
    }

    pub fn maybe_conjugated(mut self, rng: &mut Rng) -> Self {
        self.matrix = if rng.bool() { self.matrix.conj() } else { self.matrix };
        self
    }

    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (Layout { rows, columns, .. }, structure) = (self.matrix.layout, self.structure);
        (0..columns).flat_map(move |j| (0..rows).map(move |i| (i, j))).filter(move |&(i, j)| structure.stores(i, j))
    }

    pub fn fill(&mut self, mut value: impl FnMut(usize, usize) -> c64) {
        self.cells().for_each(|(i, j)| self.set(i, j, value(i, j)));
    }

    fn pointer(&self, i: usize, j: usize) -> *mut u8 {
        let Layout { row_stride, column_stride, .. } = self.matrix.layout;
        let first = std::ptr::with_exposed_provenance_mut::<u8>(self.matrix.address as usize);
        first.wrapping_offset(
            (i as isize * row_stride + j as isize * column_stride) * self.matrix.scalar.size() as isize,
        )
    }

    pub fn set(&mut self, i: usize, j: usize, value: c64) {
        // SAFETY: the memory holds every element.
        unsafe { write(self.matrix.scalar, self.pointer(i, j), value) }
    }

    pub fn get(&self, i: usize, j: usize) -> c64 {
        // SAFETY: the memory holds every element.
        unsafe { read(self.matrix.scalar, self.pointer(i, j)) }
    }

    /// The values of a general matrix as they are now.
    pub fn snapshot(&self) -> impl Fn(usize, usize) -> c64 + use<> {
        let (rows, values) = (self.matrix.layout.rows, self.cells().map(|(i, j)| self.value(i, j)).collect::<Vec<_>>());
        move |i, j| values[i + j * rows]
    }

    /// What the element means, with 0 for one that is absent.
    pub fn value(&self, i: usize, j: usize) -> c64 {
        let value = match self.structure {
            Structure::Triangle { unit: true, .. } if i == j => 1.0.into(),
            Structure::Triangle { fill: Fill::ConjugateMirror, .. } if i == j => self.get(i, j).re.into(),
            structure if structure.stores(i, j) => self.get(i, j),
            Structure::Triangle { fill: Fill::Mirror, .. } => self.get(j, i),
            Structure::Triangle { fill: Fill::ConjugateMirror, .. } => self.get(j, i).conj(),
            _ => 0.0.into(),
        };
        if self.matrix.layout.conjugate { value.conj() } else { value }
    }

    /// Checks the stored elements, after rounding, and that nothing else was written.
    pub fn assert_holds(&self, expected: impl Fn(usize, usize) -> c64, case: &dyn std::fmt::Debug) {
        let scalar = self.matrix.scalar;
        let mut untouched = self.memory.to_vec();
        for (i, j) in self.cells() {
            let mut room = c64::ZERO;
            // SAFETY: the room holds an element of any type.
            let expected = unsafe {
                write(scalar, (&raw mut room).cast(), expected(i, j));
                read(scalar, (&raw const room).cast())
            };
            assert_eq!(self.get(i, j), expected, "element ({i}, {j}) of {case:#?}");
            let offset = self.pointer(i, j).addr() - self.memory.as_ptr().addr();
            untouched[offset..][..scalar.size()].fill(!0);
        }
        assert!(untouched.iter().all(|&byte| byte == !0), "padding was written by {case:#?}");
    }
}

/// The product by a plain loop, as a function of the row and column.
pub fn product(a: &Operand, b: &Operand) -> impl Fn(usize, usize) -> c64 + use<> {
    let (Layout { rows, columns: depth, .. }, columns) = (a.matrix.layout, b.matrix.layout.columns);
    let a: Vec<_> = (0..rows * depth).map(|index| a.value(index % rows, index / rows)).collect();
    let mut sums = vec![c64::default(); rows * columns];
    for (j, sums) in sums.chunks_mut(rows).enumerate() {
        for (p, a) in a.chunks(rows).enumerate() {
            let b = b.value(p, j);
            sums.iter_mut().zip(a).for_each(|(sum, a)| *sum += a * b);
        }
    }
    move |i, j| sums[i + j * rows]
}
