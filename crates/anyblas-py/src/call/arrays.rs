//! Gives an operation arrays that anyblas can use, by a copy where nothing else will do.

use super::types::types;
use super::{Call, blame};
use crate::array::{Array, Few, Format, describe};
use crate::library::{Argument, Library, Object, dtype};
use anyblas::{Address, ScalarType};
use pyo3::prelude::*;
use std::ops::Range;

/// What becomes of an array that the operation has written.
pub enum Delivery<'py> {
    /// It is returned as its library would return a new one.
    New { object: Object<'py>, is_number: bool },
    /// It is the caller's own.
    Itself(Object<'py>),
    /// The caller's array, and the one that is copied to it.
    Copied(Box<(Argument<'py>, Argument<'py>)>),
}

/// What an operation needs of its output.
pub struct Output<'a> {
    pub shape: &'a [usize],
    pub scalar: ScalarType,
    /// Whether its old values are read.
    pub is_read: bool,
    /// How many of the last axes are taken as one.
    pub joined: usize,
}

impl<'a> Output<'a> {
    pub fn new(shape: &'a [usize], scalar: ScalarType) -> Self {
        Self { shape, scalar, is_read: false, joined: 1 }
    }
}

impl<'py> Call<'py> {
    /// A new array that can stand in for an argument, and holds its values if `filled`.
    fn stand_in(
        &self,
        argument: &Argument<'py>,
        shape: &[usize],
        scalar: ScalarType,
        filled: bool,
    ) -> PyResult<Argument<'py>> {
        let mut copy = self.library.empty(&self.like, shape, dtype(self.py(), scalar))?;
        if filled {
            self.library
                .assign(&copy, argument)
                .map_err(|error| blame(self.py(), self.name, argument.array.name, error))?;
        }
        copy.array.conjugate = Library::copy_is_conjugate(argument);
        (copy.array.name, copy.array.structure) = (argument.array.name, argument.array.structure);
        Ok(copy)
    }

    fn is_written(&self, extent: &Range<Address>) -> bool {
        self.written.iter().any(|other| overlap(extent, other))
    }

    /// An argument that is only read, with a type.
    pub fn read(&mut self, argument: Argument<'py>, scalar: ScalarType) -> PyResult<Array> {
        self.read_joined(argument, scalar, 1)
    }

    /// Like [`Self::read`], with the last `joined` axes made one.
    pub fn read_joined(&mut self, argument: Argument<'py>, scalar: ScalarType, joined: usize) -> PyResult<Array> {
        let (own, extent) = (argument.array.scalar, argument.array.extent());
        self.elements = self.elements.saturating_add(argument.array.len());
        if own == Some(scalar) && !self.is_written(&extent) && argument.array.is_viewable(joined) {
            self.read.push((argument.object, extent));
            return Ok(argument.array.joined(joined));
        }
        let loses_a_part =
            |own: ScalarType| own.is_complex() && !scalar.is_complex() || !own.is_integer() && scalar.is_integer();
        if own.is_some_and(loses_a_part) {
            let expected = dtype(self.py(), scalar);
            return Err(self.unsupported(format_args!("{}, which cannot be cast to {expected}", types(&[argument]))));
        }
        let Argument { object, array, .. } = self.stand_in(&argument, &argument.array.shape(), scalar, true)?;
        self.read.push((object, 0..0));
        Ok(array.joined(joined))
    }

    /// An input that is changed where it lies.
    pub fn update(&mut self, argument: Argument<'py>, scalar: ScalarType) -> PyResult<Array> {
        self.update_joined(argument, scalar, 1)
    }

    /// Like [`Self::update`], with the last `joined` axes made one.
    pub fn update_joined(&mut self, argument: Argument<'py>, scalar: ScalarType, joined: usize) -> PyResult<Array> {
        let argument = self.argument(argument.array.name, &argument.given, true)?;
        let shape = argument.array.shape();
        self.output(Some(argument), Output { shape: &shape, scalar, is_read: true, joined })
    }

    /// An input that an operation changes, and that is left alone unless it is `out`. It is broadcast to `batch`.
    pub fn replace(
        &mut self,
        argument: Argument<'py>,
        out: Option<&Object<'py>>,
        batch: &[usize],
        scalar: ScalarType,
    ) -> PyResult<Array> {
        if out.is_some_and(|out| out.is(&argument.given)) {
            return self.update(argument, scalar);
        }
        let mut shape = Few::from_slice(batch);
        shape.extend_from_slice(&argument.array.shape()[argument.array.split().0.len()..]);
        let (copy, out) = (self.stand_in(&argument, &shape, scalar, true)?, self.out(out)?);
        self.deliver(copy, out)
    }

    /// A new array of a type that only its library knows, whose values go to `out` afterwards.
    pub fn foreign_output(&mut self, out: Option<Argument<'py>>, dtype: &Object<'py>) -> PyResult<Array> {
        self.deliver(self.library.empty(&self.like, &[], dtype)?, out)
    }

    /// The array that takes a result: `out`, a stand-in for it, or a new one.
    pub fn output(&mut self, out: Option<Argument<'py>>, needs: Output) -> PyResult<Array> {
        let Output { shape, scalar, is_read, joined } = needs;
        let Some(out) = out else {
            if is_read {
                return Err(self.invalid("beta is not 0, but there is no out for it to multiply"));
            }
            let new = self.library.empty(&self.like, shape, dtype(self.py(), scalar))?;
            return self.deliver(new, None).map(|array| array.joined(joined));
        };
        let (array, extent) = (&out.array, out.array.extent());
        // The operation checks the last axes more closely. As in NumPy, `out` may be a larger batch than the inputs.
        let fits = array.axes.len() >= shape.len()
            && array.axes.iter().rev().zip(shape.iter().rev()).all(|(axis, &len)| len == axis.len || len == 1);
        if !fits && array.structure.format == Format::Full {
            return Err(self.wrong_shape(array, shape));
        }
        let is_read = is_read || !array.structure.is_plain();
        if is_read && array.scalar != Some(scalar) {
            let expected = dtype(self.py(), scalar);
            return Err(
                self.unsupported(format_args!("{}, but it is updated, so it must be {expected}", types(&[out])))
            );
        }
        let is_apart = !self.is_written(&extent) && !self.read.iter().any(|(_, other)| overlap(&extent, other));
        let is_direct = array.scalar == Some(scalar) && !array.conjugate && is_apart && array.is_nested();
        if is_direct && array.is_viewable(joined) {
            self.elements = self.elements.saturating_add(array.len());
            self.written.push(extent);
            self.read.push((out.object, 0..0));
            self.deliveries.push(Delivery::Itself(out.given));
            return Ok(out.array.joined(joined));
        }
        let stand_in = self.stand_in(&out, &array.shape(), scalar, is_read)?;
        self.deliver(stand_in, Some(out)).map(|array| array.joined(joined))
    }

    fn wrong_shape(&self, out: &Array, shape: &[usize]) -> PyErr {
        let (name, actual, expected) = (out.name, describe(&out.shape()), describe(shape));
        self.invalid(format_args!("{name} has the shape {actual}, but the result has the shape {expected}"))
    }

    /// Has a new array returned after the operation, or copied to `out`.
    fn deliver(&mut self, written: Argument<'py>, out: Option<Argument<'py>>) -> PyResult<Array> {
        self.elements = self.elements.saturating_add(written.array.len());
        let Some(out) = out else {
            self.deliveries.push(Delivery::New { object: written.object, is_number: written.array.axes.is_empty() });
            return Ok(written.array);
        };
        let array = written.array.clone();
        if out.array.shape() != array.shape() || out.array.structure != array.structure {
            return Err(self.wrong_shape(&out.array, &array.shape()));
        }
        if Library::copy_is_conjugate(&out) {
            return Err(self.invalid(format_args!("{} is written, so it cannot be a conjugate", out.array.name)));
        }
        if !self.library.can_store(&written.object.getattr("dtype")?, &out)? {
            let types = types(&[Argument { array: Array { name: "the result", ..array }, ..written }, out]);
            return Err(self.unsupported(format_args!("{types}, to which it cannot be cast")));
        }
        self.deliveries.push(Delivery::Copied(Box::new((out, written))));
        Ok(array)
    }
}

fn overlap(one: &Range<Address>, other: &Range<Address>) -> bool {
    one.start < other.end && other.start < one.end
}
