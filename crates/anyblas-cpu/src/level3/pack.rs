//! Operands as the kernels read them: in panels of a few rows, either where they lie or packed into workspace.
//! Symmetry, triangles and unit diagonals are resolved here. B is handled as its transpose.

use super::kernels::{Copying, Kernels};
use super::{is_plain, within};
use crate::host::pointer;
use anyblas_core::{Coverage, Field, Fill, Layout, Matrix};
use std::ops::Range;

/// Some rows of a matrix over some of the depth. Strides are in elements.
#[derive(Clone, Copy)]
pub struct Panels<T> {
    pub start: *const T,
    pub row_stride: isize,
    /// From one step of the depth to the next.
    pub step: isize,
    pub panel_stride: isize,
    pub conjugate: bool,
}

impl<T> Panels<T> {
    /// A matrix of `T` where it lies, from element (`row`, `depth`) on, in panels of `width` rows.
    #[inline(always)]
    pub fn in_place(matrix: &Matrix, row: usize, depth: usize, width: usize) -> Self {
        let Layout { row_stride, column_stride: step, conjugate, .. } = matrix.layout;
        let start = pointer::<T>(matrix.address).wrapping_offset(row as isize * row_stride + depth as isize * step);
        Self { start, row_stride, step, panel_stride: width as isize * row_stride, conjugate }
    }

    /// The first row of a panel, at a depth.
    #[inline(always)]
    pub fn at(&self, panel: usize, depth: usize) -> *const T {
        self.start.wrapping_offset(panel as isize * self.panel_stride + depth as isize * self.step)
    }

    /// The same panels, from one of them on.
    #[inline(always)]
    pub fn skip(self, panels: usize) -> Self {
        Self { start: self.at(panels, 0), ..self }
    }
}

/// Packs a matrix over one range of the depth.
pub struct Packer<'a, T> {
    pub kernels: &'a Kernels<T>,
    pub matrix: &'a Matrix,
    pub depth: Range<usize>,
    /// The rows in a panel.
    pub width: usize,
    /// Whether to keep each row in one run, as the matrix has it, which spares a transposition. Only for a plain B.
    pub by_rows: bool,
}

impl<T: Field> Packer<'_, T> {
    /// Elements of workspace that always hold this many rows over this depth, a whole number of registers.
    #[inline]
    pub fn room(kernels: &Kernels<T>, rows: usize, depth: usize, width: usize, by_rows: bool) -> usize {
        // A panel is followed by a register of padding, and so is a row that is kept in one run.
        let padding = if by_rows || width < kernels.lanes { 2 * kernels.lanes } else { 1 };
        whole_registers(kernels, (rows + width - 1) * (depth + padding))
    }

    /// Where panels that are packed at `to` lie.
    #[inline]
    pub fn panels(&self, to: *mut T) -> Panels<T> {
        let (lanes, width, depth) = (self.kernels.lanes, self.width, self.depth.len());
        let (row_stride, step, panel_stride) = if self.by_rows {
            let row_stride = whole_registers(self.kernels, depth) + lanes;
            (row_stride, 1, width * row_stride)
        } else {
            (1, width, width * depth + lanes)
        };
        let [row_stride, step, panel_stride] = [row_stride, step, panel_stride].map(|stride| stride as isize);
        Panels { start: to, row_stride, step, panel_stride, conjugate: false }
    }

    /// Packs some rows. Parts of a panel that are wholly absent are left unwritten.
    #[inline]
    pub unsafe fn pack(&self, rows: Range<usize>, to: *mut T) -> Panels<T> {
        let panels = self.panels(to);
        // SAFETY: the caller's terms: the rows are the matrix's, and `to` has room for them.
        unsafe {
            if self.by_rows {
                let block = self.block(rows, self.depth.clone(), false).transpose();
                let width = panels.row_stride as usize;
                (self.kernels.copy)(&Copying {
                    from: block.address,
                    layout: block.layout,
                    to,
                    width,
                    panel_stride: 0,
                    add: false,
                });
            } else if is_plain(&self.matrix.layout) {
                self.copy(self.block(rows, self.depth.clone(), false), to, false);
            } else {
                self.pack_structured(rows, to);
            }
        }
        panels
    }

    /// Halves the rows until they are all of one kind, or are a single panel that the diagonal crosses.
    unsafe fn pack_structured(&self, rows: Range<usize>, to: *mut T) {
        let depth = &self.depth;
        let is_uniform = rows.end <= depth.start || depth.end <= rows.start;
        // SAFETY: the caller's terms, for parts of the same rows and depth.
        unsafe {
            if is_uniform || rows.len() <= self.width {
                let Range { start, end } = within(&rows, depth);
                let at = |step: usize| to.add((step - depth.start) * self.width);
                self.pack_off_diagonal(rows.clone(), depth.start..start, to);
                self.pack_diagonal(rows.clone(), start..end, at(start));
                self.pack_off_diagonal(rows, end..depth.end, at(end));
            } else {
                let panels = rows.len().div_ceil(self.width) / 2;
                let middle = rows.start + panels * self.width;
                self.pack_structured(rows.start..middle, to);
                self.pack_structured(middle..rows.end, self.panels(to).at(panels, 0).cast_mut());
            }
        }
    }

    #[inline]
    unsafe fn pack_off_diagonal(&self, rows: Range<usize>, depth: Range<usize>, to: *mut T) {
        if depth.is_empty() {
            return;
        }
        let coverage = self.matrix.layout.coverage(rows.clone(), depth.clone());
        if coverage != Coverage::Empty {
            // SAFETY: the caller's terms.
            unsafe { self.copy(self.block(rows, depth, coverage == Coverage::Mirrored), to, false) }
        }
    }

    /// The stored triangle, plus its mirror image, with the diagonal put right.
    #[inline]
    unsafe fn pack_diagonal(&self, rows: Range<usize>, depth: Range<usize>, to: *mut T) {
        if depth.is_empty() {
            return;
        }
        let Layout { highest, fill, unit, .. } = self.matrix.layout;
        let (is_lower, diagonal) = (highest == 0, rows.start as isize - depth.start as isize);
        let triangle = |mirrored: bool| {
            let mut block = self.block(rows.clone(), depth.clone(), mirrored);
            let gap = isize::from(mirrored || unit);
            if is_lower != mirrored {
                block.layout.highest = diagonal - gap
            } else {
                block.layout.lowest = diagonal + gap
            }
            block
        };
        // SAFETY: the caller's terms. Each triangle stays among the stored elements.
        unsafe {
            self.copy(triangle(false), to, false);
            if fill != Fill::Zero {
                self.copy(triangle(true), to, true);
            }
            if unit || fill == Fill::ConjugateMirror {
                for index in depth.clone() {
                    let element = to.add(index - rows.start + (index - depth.start) * self.width);
                    *element = if unit { T::one() } else { T::from_parts((*element).re(), T::zero().im()) };
                }
            }
        }
    }

    /// A block of the matrix, or of its mirror image, as if all of it were stored.
    #[inline(always)]
    fn block(&self, rows: Range<usize>, depth: Range<usize>, mirrored: bool) -> Matrix {
        let Layout { mut row_stride, mut column_stride, mut conjugate, fill, .. } = self.matrix.layout;
        if mirrored {
            (row_stride, column_stride) = (column_stride, row_stride);
            conjugate ^= fill == Fill::ConjugateMirror;
        }
        let layout = Layout { conjugate, ..Layout::strided(rows.len(), depth.len(), row_stride, column_stride) };
        let whole = Matrix { layout, ..*self.matrix };
        Matrix { address: whole.at(rows.start, depth.start), ..whole }
    }

    #[inline(always)]
    unsafe fn copy(&self, block: Matrix, to: *mut T, add: bool) {
        let (width, panel_stride) = (self.width, self.panels(to).panel_stride as usize);
        // SAFETY: the caller's terms.
        unsafe {
            (self.kernels.copy)(&Copying { from: block.address, layout: block.layout, to, width, panel_stride, add })
        }
    }
}

/// Rounds up without a division.
#[inline(always)]
pub fn whole_registers<T>(kernels: &Kernels<T>, len: usize) -> usize {
    (len + kernels.lanes - 1) & !(kernels.lanes - 1)
}
