//! The product with a separate addend, scales, a bias and an activation.

use super::product::{Kind, Product};
use crate::array::{Array, Axis, describe};
use crate::call::Call;
use crate::factor::{Number, ONE, ZERO};
use crate::library::Object;
use crate::views::{Matrices, for_each_batch};
use anyblas::{Activation, Device, Epilogue, ErrorKind, Result, Scalar, Storable, with_mix};
use pyo3::prelude::*;

/// activation(alpha * (a @ b) + beta * addend + bias), in one pass and with one rounding.
///
/// `addend` and `bias` are broadcast to the result. Without `addend`, beta multiplies the old `out`. `a_scales` has a
/// factor for each row of `a` and `b_scales` for each column of `b`, or either has just one. `activation` is "relu",
/// or "gelu" in its form with tanh. The rest is as in `matmul`, without vectors, structures and integers.
#[pyfunction]
#[pyo3(signature = (
    a, b, out=None, alpha=ONE, beta=ZERO, precision=None, *,
    dtype=None, addend=None, bias=None, a_scales=None, b_scales=None, activation=None
))]
#[pyo3(text_signature = "(a, b, out=None, alpha=1, beta=0, precision=None, *, \
    dtype=None, addend=None, bias=None, a_scales=None, b_scales=None, activation=None)")]
pub fn matmul_fused<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
    precision: Option<&Object<'py>>,
    dtype: Option<&Object<'py>>,
    addend: Option<&Object<'py>>,
    bias: Option<&Object<'py>>,
    a_scales: Option<&Object<'py>>,
    b_scales: Option<&Object<'py>>,
    activation: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let (mut call, inputs) = Call::begin("matmul_fused", [("a", a), ("b", b)])?;
    call.set_precision(precision)?;
    let activation = activation.map(|word| call.word("activation", word)).transpose()?.unwrap_or_default();
    let out = call.out(out)?;
    let mix = call.mix(&inputs, &out, dtype)?;
    if inputs.iter().any(|input| input.array.axes.len() < 2) {
        return Err(call.invalid("a and b must be matrices or batches of them"));
    }
    let factors = call.factors(alpha, beta, mix[0])?;
    let product =
        call.product(inputs, out, factors, mix, if addend.is_some() { Kind::WithAddend } else { Kind::Plain })?;
    let fusion = Fusion {
        terms: [call.term("addend", addend, &product)?, call.term("bias", bias, &product)?],
        scales: [call.scales("a_scales", a_scales, &product)?, call.scales("b_scales", b_scales, &product)?],
        activation,
        product,
    };
    call.run(&|device| fusion.run(device))
}

struct Fusion {
    product: Product,
    /// The addend and the bias.
    terms: [Option<Array>; 2],
    scales: [Option<Array>; 2],
    activation: Activation,
}

impl Fusion {
    fn run(&self, device: &Device) -> Result {
        let Product { a, b, c, mix, .. } = &self.product;
        let [addend, bias] = self.terms.each_ref().map(|term| term.as_ref().unwrap_or(c));
        for_each_batch([a, b, addend, bias, c], &mut |batch| {
            with_mix!(*mix, [A, B, D] => self.fuse::<A, B, D>(device, batch), integers => {
                Err(ErrorKind::Unsupported.error("a and b are int8, which only matmul takes"))
            })
        })
    }

    fn fuse<A: Storable<Sum: Storable<Sum = A::Sum>>, B: Storable, D: Scalar>(
        &self,
        device: &Device,
        [a, b, addend, bias, d]: [Matrices; 5],
    ) -> Result {
        let [alpha, beta] = &self.product.factors;
        let [a_scales, b_scales] = self.scales.each_ref().map(|scales| scales.as_ref().map(Array::vector).transpose());
        let epilogue = Epilogue::<D> {
            addend: self.terms[0].as_ref().map(|_| addend.read()).transpose()?,
            bias: self.terms[1].as_ref().map(|_| bias.read()).transpose()?,
            a_scales: a_scales?,
            b_scales: b_scales?,
            activation: self.activation,
        };
        device.matmul_fused(alpha.get(), a.read::<A>()?, b.read::<B>()?, beta.get(), d.write()?, epilogue)
    }
}

impl<'py> Call<'py> {
    /// An optional term of a fused product, stretched to the sides of its result.
    fn term(&mut self, name: &'static str, term: Option<&Object<'py>>, product: &Product) -> PyResult<Option<Array>> {
        let Some(term) = term else { return Ok(None) };
        let (term, sides) = (self.read(self.argument(name, term, false)?, product.mix[2])?, product.c.sides());
        let shape = term.shape();
        term.broadcast(sides).map(Some).ok_or_else(|| {
            let [shape, sides] = [&shape[..], &sides].map(describe);
            self.invalid(format_args!("{name} has the shape {shape}, which cannot be broadcast to {sides}"))
        })
    }

    /// Optional scales, as a vector.
    fn scales(
        &mut self,
        name: &'static str,
        scales: Option<&Object<'py>>,
        product: &Product,
    ) -> PyResult<Option<Array>> {
        let Some(scales) = scales else { return Ok(None) };
        let mut scales = self.read(self.argument(name, scales, false)?, product.mix[2].sum().part())?;
        scales.axes.retain(|axis| axis.len != 1);
        scales.axes.resize(scales.axes.len().max(1), Axis::SINGLE);
        Ok(Some(scales))
    }
}
