//! Convolution, and the conversions between images and their patches, in PyTorch's shapes.

use crate::array::describe;
use crate::call::{Call, Output};
use crate::factor::{Number, ONE, ZERO};
use crate::library::{Argument, Object};
use crate::option::{FALSE, Optional, Value};
use crate::views::for_each_batch;
use anyblas::{Window, with_scalar};
use pyo3::prelude::*;
use pyo3::types::PyString;

/// A height and a width, or one number for both.
pub struct Pair([usize; 2]);

const ZEROS: Optional<Pair> = Optional::Default(Pair([0; 2]));
const ONES: Optional<Pair> = Optional::Default(Pair([1; 2]));

impl FromPyObject<'_, '_> for Pair {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let is_list = object.len().is_ok() && !object.is_instance_of::<PyString>();
        if is_list { object.extract() } else { object.extract().map(|side| [side; 2]) }.map(Self)
    }
}

impl Value<'_> for Pair {
    const EXPECTED: &'static str = "a whole number that is not negative, or a pair of them";
}

impl<'py> Call<'py> {
    /// The shape of a batch, and the last `N` axes, which are as `expected` says.
    fn split<const N: usize>(&self, argument: &Argument, expected: &str) -> PyResult<(Vec<usize>, [usize; N])> {
        let (name, shape) = (argument.array.name, argument.array.shape());
        let parts = shape.split_last_chunk().filter(|_| argument.array.structure.is_plain());
        parts.map(|(batch, last)| (batch.to_vec(), *last)).ok_or_else(|| {
            self.invalid(format_args!("{name} has the shape {}, but must be {expected}", describe(&shape)))
        })
    }

    fn window(
        &self,
        window: Window,
        [padding, stride, dilation]: [Optional<'py, Pair>; 3],
        flipped: Optional<'py, bool>,
    ) -> PyResult<Window> {
        let window = Window {
            padding: self.option("padding", padding)?.0,
            stride: self.option("stride", stride)?.0,
            dilation: self.option("dilation", dilation)?.0,
            flipped: self.option("flipped", flipped)?,
            ..window
        };
        self.check(window.check(self.name)).map(|()| window)
    }
}

const IMAGES: &str = "(..., channels, height, width)";

/// alpha times the cross-correlation of images with kernels, plus beta * out, as in PyTorch's `conv2d`.
///
/// `images` is (..., channels, height, width) and `kernels` is (..., count, channels, height, width). `flipped` turns
/// the kernels by half a turn, which makes it a convolution. The patches of the images are never written out.
#[pyfunction]
#[pyo3(signature = (
    images, kernels, out=None, alpha=ONE, beta=ZERO, precision=None, *,
    padding=ZEROS, stride=ONES, dilation=ONES, flipped=FALSE
))]
#[pyo3(text_signature = "(images, kernels, out=None, alpha=1, beta=0, precision=None, *, \
    padding=0, stride=1, dilation=1, flipped=False)")]
pub fn convolve<'py>(
    images: &Object<'py>,
    kernels: &Object<'py>,
    out: Option<&Object<'py>>,
    alpha: Number<'py>,
    beta: Number<'py>,
    precision: Option<&Object<'py>>,
    padding: Optional<'py, Pair>,
    stride: Optional<'py, Pair>,
    dilation: Optional<'py, Pair>,
    flipped: Optional<'py, bool>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [images, kernels]) =
        Call::begin_typed("convolve", [("images", images), ("kernels", kernels)])?;
    call.set_precision(precision)?;
    let (_, [channels, height, width]) = call.split(&images, IMAGES)?;
    let (_, [count, kernel_channels, kernel @ ..]) =
        call.split::<4>(&kernels, "(..., count, channels, height, width)")?;
    if channels != kernel_channels {
        return Err(
            call.invalid(format_args!("the images have {channels} channels, but the kernels {kernel_channels}"))
        );
    }
    let window = call.window(Window::new(channels, [height, width], kernel), [padding, stride, dilation], flipped)?;
    let [alpha, beta] = call.factors(alpha, beta, scalar)?;
    let (images, kernels) = (call.read_joined(images, scalar, 2)?, call.read_joined(kernels, scalar, 3)?);
    let shape = [&call.batch(&[&images, &kernels])?[..], &[count], &window.output()].concat();
    let result =
        call.output(call.out(out)?, Output { is_read: beta.reads(), joined: 2, ..Output::new(&shape, scalar) })?;
    call.run(&|device| {
        for_each_batch([&kernels, &images, &result], &mut |[kernels, images, result]| {
            with_scalar!(scalar, T => {
                device.convolve::<T>(&window, alpha.get(), kernels.read()?, images.read()?, beta.get(), result.write()?)
            })
        })
    })
}

/// The patches of images, as in PyTorch's `unfold`: (..., channels * kernel height * kernel width, positions).
///
/// `images` is (..., channels, height, width), and `kernel` is the size of the kernel.
#[pyfunction]
#[pyo3(signature = (
    images, kernel, out=None, *,
    padding=ZEROS, stride=ONES, dilation=ONES, flipped=FALSE
))]
#[pyo3(text_signature = "(images, kernel, out=None, *, padding=0, stride=1, dilation=1, flipped=False)")]
pub fn unfold<'py>(
    images: &Object<'py>,
    kernel: Optional<'py, Pair>,
    out: Option<&Object<'py>>,
    padding: Optional<'py, Pair>,
    stride: Optional<'py, Pair>,
    dilation: Optional<'py, Pair>,
    flipped: Optional<'py, bool>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [images]) = Call::begin_typed("unfold", [("images", images)])?;
    let (batch, [channels, image @ ..]) = call.split::<3>(&images, IMAGES)?;
    let Pair(kernel) = call.option("kernel", kernel)?;
    let window = call.window(Window::new(channels, image, kernel), [padding, stride, dilation], flipped)?;
    let images = call.read_joined(images, scalar, 2)?;
    let shape = [batch, vec![window.taps(), window.positions()]].concat();
    let patches = call.output(call.out(out)?, Output::new(&shape, scalar))?;
    call.run(&|device| {
        for_each_batch([&images, &patches], &mut |[images, patches]| {
            with_scalar!(scalar, T => device.unfold::<T>(&window, images.read()?, patches.write()?))
        })
    })
}

/// Adds each element of the patches to the pixel of `images` that it stands for, and returns `images`.
///
/// The shapes are those of `unfold`. With images of zeros, this is PyTorch's `fold`.
#[pyfunction]
#[pyo3(signature = (
    patches, images, kernel, *,
    padding=ZEROS, stride=ONES, dilation=ONES, flipped=FALSE
))]
#[pyo3(text_signature = "(patches, images, kernel, *, padding=0, stride=1, dilation=1, flipped=False)")]
pub fn fold<'py>(
    patches: &Object<'py>,
    images: &Object<'py>,
    kernel: Optional<'py, Pair>,
    padding: Optional<'py, Pair>,
    stride: Optional<'py, Pair>,
    dilation: Optional<'py, Pair>,
    flipped: Optional<'py, bool>,
) -> PyResult<Object<'py>> {
    let (mut call, scalar, [patches, images]) = Call::begin_typed("fold", [("patches", patches), ("images", images)])?;
    let (_, [channels, image @ ..]) = call.split::<3>(&images, IMAGES)?;
    let Pair(kernel) = call.option("kernel", kernel)?;
    let window = call.window(Window::new(channels, image, kernel), [padding, stride, dilation], flipped)?;
    let (patches, images) = (call.read(patches, scalar)?, call.update_joined(images, scalar, 2)?);
    call.run(&|device| {
        for_each_batch([&patches, &images], &mut |[patches, images]| {
            with_scalar!(scalar, T => device.fold::<T>(&window, patches.read()?, images.write()?))
        })
    })
}
