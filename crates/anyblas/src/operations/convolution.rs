//! Convolution as a product with a matrix of patches, and the conversions between images and their patches.

use super::{Operation, run};
use crate::{Device, Factor, Matrix, MatrixMut, MatrixView, Window};
use anyblas_core::primitives::{Map, Matmul, Patches};
use anyblas_core::{self as raw, Layout, Result, Scalar};
use std::ops::Deref;

impl Device {
    /// `result` = α·`kernels`·patches + β·`result`, where the patches of the images are never written out.
    ///
    /// `kernels` has a row for each kernel and a column for each tap. `result` is an image with a channel for each
    /// kernel. If it is a batch, each input is a batch as long, or a single matrix. [`Window`] gives the layouts.
    pub fn convolve<T: Scalar>(
        &self,
        window: &Window,
        alpha: impl Factor<T::Sum>,
        kernels: Matrix<T>,
        images: Matrix<T>,
        beta: impl Factor<T::Sum>,
        result: MatrixMut<T>,
    ) -> Result {
        let (operation, count) = (self.operation::<T>("convolve"), result.count());
        let images = operation.images(window, &images, count)?;
        let [rows, taps, positions] = [kernels.rows(), window.taps(), window.positions()];
        let a = operation.plain("kernels", &kernels, count, ([rows, taps], "kernels by taps"))?;
        let c = operation.plain("result", &result, count, ([rows, positions], "kernels by positions"))?;
        let Layout { row_stride, column_stride, conjugate, .. } = images.layout;
        let layout = Layout { conjugate, ..Layout::strided(taps, positions, row_stride, column_stride) };
        let (alpha, beta) = (operation.factor("alpha", alpha)?, operation.factor("beta", beta)?);
        let product = operation.job(alpha, a, raw::Matrix { layout, ..images }, beta, c);
        operation.multiply(Matmul { count, patches: Some(Patches { window: *window, in_a: false }), ..product })
    }

    /// Writes out the patches of an image, or of each image of a batch: im2col.
    pub fn unfold<T: Scalar>(&self, window: &Window, images: Matrix<T>, patches: MatrixMut<T>) -> Result {
        let (operation, count) = (self.operation::<T>("unfold"), patches.count());
        let (images, patches) =
            (operation.images(window, &images, count)?, operation.patches(window, &patches, count)?);
        operation.slide(window, count, Map::Unfold { window: *window, images, patches, count })
    }

    /// Adds each element of the patches to the pixel that it stands for: col2im.
    pub fn fold<T: Scalar>(&self, window: &Window, patches: Matrix<T>, images: MatrixMut<T>) -> Result {
        let (operation, count) = (self.operation::<T>("fold"), images.count());
        let (images, patches) =
            (operation.images(window, &images, count)?, operation.patches(window, &patches, count)?);
        let count = if window.pixels() == 0 { 0 } else { count };
        operation.slide(window, count, Map::Fold { window: *window, patches, images, count })
    }
}

impl Operation<'_> {
    /// Checks the window too, so this comes before any other use of it.
    fn images<T: Scalar, R: Deref<Target = T>>(
        self,
        window: &Window,
        view: &MatrixView<R>,
        count: usize,
    ) -> Result<raw::Matrix> {
        window.check(self.name)?;
        self.plain("images", view, count, ([window.channels, window.pixels()], "channels by pixels"))
    }

    fn patches<T: Scalar, R: Deref<Target = T>>(
        self,
        window: &Window,
        view: &MatrixView<R>,
        count: usize,
    ) -> Result<raw::Matrix> {
        self.plain("patches", view, count, ([window.taps(), window.positions()], "taps by positions"))
    }

    fn slide(self, window: &Window, count: usize, job: Map) -> Result {
        if count == 0 || window.channels == 0 {
            Ok(())
        } else {
            run!(self, map(job), [window.taps(), window.positions()])
        }
    }
}
