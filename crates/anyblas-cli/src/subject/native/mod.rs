//! Calls anyblas through its Rust API, by turning a case's arrays into views.

mod extensions;
mod standard;

use super::tables::Tables;
use super::{Outcome, Run, Subject};
use crate::array::Array;
use crate::routines::slot::{A, X};
use crate::routines::{Argument, Case, Form, Format, Members, Operand, Slots, View};
use anyblas::{
    Address, Buffer, Device, Element, Matrix, MatrixView, Result, Scalar, ScalarType, Storable, Storage, Triangle,
    Vector, VectorView, c64,
};
use std::cell::{Cell, RefCell};
use std::hint::black_box;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// The most bytes of scalars that a call keeps on the device: α and β for each of 4096 groups.
const SCALAR_BYTES: usize = 1 << 17;

/// anyblas on one device.
pub struct Native {
    device: Device,
    has_f64: bool,
    /// Room for the factors and results that are on the device. Freeing memory after each call would wait for every stream.
    scalars: RefCell<Buffer<u8>>,
    tables: Tables,
}

impl Native {
    pub fn new(device: &Device) -> Result<Self> {
        let (has_f64, scalars) = (device.properties().has_f64, RefCell::new(device.zeros(SCALAR_BYTES)?));
        Ok(Self { device: device.clone(), has_f64, scalars, tables: Tables::default() })
    }
}

impl Subject for Native {
    fn supports(&self, case: &Case) -> bool {
        case.routine.sum().part() != ScalarType::F64 || self.has_f64
    }

    unsafe fn call(&self, case: &Case, arrays: Slots<Address>, run: &Run) -> Result<Outcome> {
        let strategy = Arc::new(OnceLock::new());
        let mut device = self.device.clone().with_precision(case.precision);
        if run.timing.is_none() {
            let strategy = strategy.clone();
            device = device.with_observer(move |call| _ = strategy.set(call.strategy));
        }
        let mut tables = Slots::<Address>::default();
        for slot in
            (0..tables.len()).filter(|&slot| case.uses(slot) && case.operand(slot).placing.members == Members::Table)
        {
            tables[slot] = self.tables.of(&device, case, arrays, slot)?;
        }
        let (operands, scalars, used) = (operands(case), &self.scalars, &Cell::new(0));
        let value = Caller { device: &device, case, operands, arrays, tables, scalars, used, run }.dispatch()?;
        Ok(Outcome { value, strategy: strategy.get().copied(), refused: None })
    }
}

/// The case's arrays, with the one that it spoils.
fn operands(case: &Case) -> Slots<Operand> {
    let mut operands = case.operands();
    match case.invalid {
        Some(Argument::Count) => operands[if case.uses(A) { A } else { X }].count += 1,
        invalid => invalid.and_then(Argument::array).into_iter().for_each(|slot| operands[slot].rows -= 1),
    }
    operands
}

/// One call in the making. It exists only inside [`Subject::call`], whose terms make its views sound.
struct Caller<'a> {
    device: &'a Device,
    case: &'a Case,
    operands: Slots<Operand>,
    arrays: Slots<Address>,
    tables: Slots<Address>,
    scalars: &'a RefCell<Buffer<u8>>,
    /// The bytes of `scalars` that the call has taken.
    used: &'a Cell<usize>,
    run: &'a Run<'a>,
}

impl<'a> Caller<'a> {
    fn vector<T: Scalar, R: Deref<Target = T>>(&self, slot: usize) -> Result<VectorView<R>> {
        let Operand { rows, placing, .. } = self.operands[slot];
        let address = self.arrays[slot] + (placing.offset * size_of::<T>()) as Address;
        // SAFETY: the terms of `Subject::call`.
        unsafe { VectorView::from_raw(self.device.name(), address, rows, placing.increment) }
    }

    fn input_vector<T: Scalar>(&self, view: View) -> Result<Vector<'_, T>> {
        self.vector(view.slot).map(|vector: Vector<T>| if view.conjugated { vector.conj() } else { vector })
    }

    /// Where the first four elements of x are.
    fn cells(&self) -> [Address; 4] {
        let x = &self.operands[X];
        [0, 1, 2, 3].map(|index| self.arrays[X] + (x.position(0, index, 0) * x.scalar.size()) as Address)
    }

    /// An array as a matrix or a batch. A vector has one column.
    fn matrix<T: Storable, R: Deref<Target = T>>(&self, slot: usize) -> Result<MatrixView<R>> {
        let operand = &self.operands[slot];
        let Operand { rows, columns, below, above, .. } = operand.column_major();
        let triangle = if self.case.lower != operand.row_major { Triangle::Lower } else { Triangle::Upper };
        let storage = match operand.format {
            Format::Band => Storage::band(rows, columns, below, above, operand.leading()),
            Format::Packed => Storage::packed(rows.min(columns), triangle),
            Format::Full => Storage::strided(rows, columns, 1, operand.leading() as isize),
            Format::Vector => Storage::strided(rows, columns, operand.placing.increment, operand.span() as isize),
        };
        let (name, stride) = (self.device.name(), operand.batch_stride() as isize);
        let strided = |stride| storage.at(operand.placing.offset).batch(operand.count, stride);
        // SAFETY: the terms of `Subject::call`, and a table holds the address of each member.
        let view = unsafe {
            match operand.placing.members {
                Members::Forward => MatrixView::from_raw(name, self.arrays[slot], strided(stride)),
                Members::Backward => MatrixView::from_raw(name, self.arrays[slot], strided(-stride)),
                Members::Table => MatrixView::from_table(name, self.tables[slot], self.case.batch, storage),
            }
        }?;
        let view = match operand.form {
            Form::General => view,
            Form::Triangular => view.triangle(triangle),
            Form::Symmetric => view.triangle(triangle).symmetric(),
            Form::Hermitian => view.triangle(triangle).hermitian(),
        };
        Ok(if operand.row_major { view.transpose() } else { view })
    }

    fn input_matrix<T: Storable>(&self, view: View) -> Result<Matrix<'a, T>> {
        let matrix: Matrix<T> = self.matrix(view.slot)?;
        let matrix = if self.operands[view.slot].unit { matrix.unit() } else { matrix };
        let matrix = if view.transposed { matrix.transpose() } else { matrix };
        Ok(if view.conjugated { matrix.conj() } else { matrix })
    }

    /// Hiding the closure's captures from the optimiser makes each call check its arguments afresh.
    #[inline(never)]
    fn repeat<V>(&self, mut call: impl FnMut(&Device) -> Result<V>) -> Result<V> {
        let mut last = None;
        self.run.make(&mut |repeats| {
            (0..repeats).try_for_each(|_| black_box(&mut call)(self.device).map(|value| last = Some(value)))
        })?;
        Ok(last.expect("a run makes a call"))
    }

    /// Puts bytes in the device's memory for the rest of the call.
    fn keep(&self, bytes: &[u8]) -> Result<Address> {
        let start = self.used.replace(self.used.get() + bytes.len().next_multiple_of(16));
        let mut scalars = self.scalars.borrow_mut();
        scalars.write(start, bytes).map(|()| scalars.address() + start as Address)
    }

    fn upload<S: Storable, const N: usize>(&self, values: [c64; N]) -> Result<[Element<'a, S>; N]> {
        let address = self.keep(&Array::of(S::TYPE, values.into_iter()).bytes)?;
        // SAFETY: the elements were just written, and nothing else takes their place during the call.
        let element =
            |index| unsafe { Element::from_raw(self.device.name(), address + (index * size_of::<S>()) as Address) };
        Ok(std::array::from_fn(element))
    }
}
