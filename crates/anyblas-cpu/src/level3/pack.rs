//! Operands as the kernels read them: in panels of a few rows, either where they lie or packed into workspace.
//! Packing resolves symmetry, triangles and unit diagonals. B is handled as its transpose.

use super::kernels::{Copying, Expanding, Kernels};
use super::{is_plain, within};
use crate::host::pointer;
use crate::patches::{self, Image};
use crate::split::chunks;
use crate::team;
use anyblas_core::{Coverage, Field, Fill, Layout, Matrix, Window};
use std::ops::Range;

/// The structure of a matrix that stores one triangle.
#[derive(Clone, Copy)]
pub struct Form {
    pub is_lower: bool,
    pub fill: Fill,
    pub unit: bool,
}

impl Form {
    /// That of a layout, unless it is plain.
    #[inline(always)]
    pub fn of(layout: &Layout) -> Option<Self> {
        (!is_plain(layout)).then_some(Self { is_lower: layout.highest == 0, fill: layout.fill, unit: layout.unit })
    }

    #[inline(always)]
    pub fn transpose(self) -> Self {
        Self { is_lower: !self.is_lower, ..self }
    }
}

/// Some rows of a matrix over some of the depth. Strides are in elements.
#[derive(Clone, Copy)]
pub struct Panels<T> {
    pub start: *const T,
    pub row_stride: isize,
    /// From one step of the depth to the next.
    pub step: isize,
    pub panel_stride: isize,
    pub conjugate: bool,
    /// Where the next block starts, if the matrix streams from memory.
    pub next: Option<*const T>,
}

impl<T> Panels<T> {
    /// A matrix of `T` where it lies, from element (`row`, `depth`) on, in panels of `width` rows.
    #[inline(always)]
    pub fn in_place(matrix: &Matrix, row: usize, depth: usize, width: usize) -> Self {
        let Layout { row_stride, column_stride: step, conjugate, .. } = matrix.layout;
        let start = pointer::<T>(matrix.address).wrapping_offset(row as isize * row_stride + depth as isize * step);
        Self { start, row_stride, step, panel_stride: width as isize * row_stride, conjugate, next: None }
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
    /// A second matrix, whose rows carry on from those of the first. Both must be plain.
    pub joined: Option<Matrix>,
    /// Set if the matrix is the transpose of an image's patches.
    pub window: Option<&'a Window>,
    pub depth: Range<usize>,
    /// Whether the matrix takes the place of B's transpose, and not of A.
    pub is_b: bool,
    /// Whether to keep each row in one run, as the matrix has it, which spares a transposition. Only for a plain matrix.
    pub by_rows: bool,
}

impl<T: Field> Packer<'_, T> {
    /// Elements of workspace that always hold this many rows over this depth, a whole number of registers.
    #[inline]
    pub fn room(kernels: &Kernels<T>, rows: usize, depth: usize, width: usize, by_rows: bool) -> usize {
        // A panel is followed by a register of padding, and so is a row that is kept in one run.
        let padding = if by_rows { 2 * kernels.lanes } else { 1 };
        kernels.whole_registers((rows + width - 1) * (kernels.steps(depth) + padding))
    }

    /// The rows in a panel.
    #[inline(always)]
    fn width(&self) -> usize {
        if self.is_b { self.kernels.columns } else { self.kernels.rows }
    }

    /// Where panels that are packed at `to` lie.
    #[inline]
    pub fn panels(&self, to: *mut T) -> Panels<T> {
        let (lanes, width) = (self.kernels.lanes, self.width());
        let depth = self.kernels.steps(self.depth.len() << usize::from(self.joined.is_some()));
        let (row_stride, step, panel_stride) = if self.by_rows {
            let row_stride = self.kernels.whole_registers(depth) + lanes;
            (row_stride, 1, width * row_stride)
        } else {
            (1, width, width * depth + lanes)
        };
        let [row_stride, step, panel_stride] = [row_stride, step, panel_stride].map(|stride| stride as isize);
        Panels { start: to, row_stride, step, panel_stride, conjugate: false, next: None }
    }

    /// Packs some rows. Parts of a panel that are wholly absent are left unwritten.
    #[inline]
    pub unsafe fn pack(&self, rows: Range<usize>, to: *mut T) -> Panels<T> {
        let (panels, depth) = (self.panels(to), self.depth.clone());
        // SAFETY: the caller's terms: the rows are the matrix's, and `to` has room for them.
        unsafe {
            if let Some(window) = self.window {
                self.pack_patches(window, rows, &panels);
            } else if let Some(form) = Form::of(&self.matrix.layout) {
                self.pack_structured(form, rows, to);
            } else {
                for (index, matrix) in [self.matrix].into_iter().chain(&self.joined).enumerate() {
                    let (rows, depth, to) = (rows.clone(), depth.clone(), panels.at(0, index * depth.len()).cast_mut());
                    match self.by_rows {
                        true => self.kernels.copy(&copying(
                            &matrix.transpose(),
                            depth,
                            rows,
                            to,
                            panels.row_stride as usize,
                        )),
                        false => self.copy(matrix, rows, depth, to),
                    }
                }
            }
        }
        panels
    }

    /// Packs one of several pieces of the rows into its place among their panels.
    pub unsafe fn pack_share(&self, rows: Range<usize>, panels: &Panels<T>, pieces: usize, piece: usize) {
        let Range { start, end } = team::share(rows.len(), self.width(), pieces, piece);
        if start < end {
            // SAFETY: the caller's terms, for some of the rows.
            unsafe { self.pack(rows.start + start..rows.start + end, panels.at(start / self.width(), 0).cast_mut()) };
        }
    }

    #[inline(never)]
    unsafe fn pack_patches(&self, window: &Window, rows: Range<usize>, panels: &Panels<T>) {
        let image = Image::new(window, &self.matrix.transpose());
        for (panel, positions) in chunks(rows, self.width()).enumerate() {
            let (taps, to) = (self.depth.clone(), panels.at(panel, 0).cast_mut());
            let block = patches::Block { taps, positions, to, tap_stride: panels.step, position_stride: 1 };
            // SAFETY: the caller's terms, for one panel.
            unsafe { self.kernels.read_patches(self.matrix.scalar, &image, &block) };
        }
    }

    /// Halves the rows until they are all of one kind, or are a single panel that the diagonal crosses. The depth is
    /// cut only between panels, so the diagonal crosses a square.
    unsafe fn pack_structured(&self, form: Form, rows: Range<usize>, to: *mut T) {
        let depth = &self.depth;
        let diagonal = within(&rows, depth);
        // SAFETY: the caller's terms, for parts of the same rows and depth.
        unsafe {
            if diagonal.is_empty() {
                self.pack_off_diagonal(rows, depth.clone(), to);
            } else if rows.len() <= self.width() {
                debug_assert_eq!(diagonal, rows);
                let at = |step: usize| to.add((step - depth.start) * self.width());
                self.pack_off_diagonal(rows.clone(), depth.start..rows.start, to);
                let Copying { from, scalar, rows: side, row_stride, column_stride, conjugate, to, width, .. } =
                    copying(self.matrix, rows.clone(), diagonal, at(rows.start), self.width());
                self.kernels
                    .expand(scalar, &Expanding { from, side, row_stride, column_stride, form, conjugate, to, width });
                self.pack_off_diagonal(rows.clone(), rows.end..depth.end, at(rows.end));
            } else {
                let panels = rows.len().div_ceil(self.width()) / 2;
                let middle = rows.start + panels * self.width();
                self.pack_structured(form, rows.start..middle, to);
                self.pack_structured(form, middle..rows.end, self.panels(to).at(panels, 0).cast_mut());
            }
        }
    }

    unsafe fn pack_off_diagonal(&self, rows: Range<usize>, depth: Range<usize>, to: *mut T) {
        if depth.is_empty() {
            return;
        }
        let source = match (self.matrix.layout.coverage(rows.clone(), depth.clone()), self.matrix.layout.fill) {
            (Coverage::Stored, _) => *self.matrix,
            (_, Fill::Zero) => return,
            (_, Fill::Mirror) => self.matrix.transpose(),
            (_, Fill::ConjugateMirror) => self.matrix.transpose().conj(),
        };
        // SAFETY: the caller's terms, and the block is stored in `source`.
        unsafe { self.copy(&source, rows, depth, to) }
    }

    #[inline(always)]
    unsafe fn copy(&self, source: &Matrix, rows: Range<usize>, depth: Range<usize>, to: *mut T) {
        let panel_stride = self.panels(to).panel_stride as usize;
        let job = &Copying { panel_stride, ..copying(source, rows, depth, to, self.width()) };
        // SAFETY: the caller's terms.
        unsafe {
            match self.kernels.pack_words {
                Some(pack) => pack[usize::from(self.is_b)](job),
                None => self.kernels.copy(job),
            }
        }
    }
}

/// The job that copies a stored block into one panel.
#[inline(always)]
fn copying<T>(matrix: &Matrix, rows: Range<usize>, columns: Range<usize>, to: *mut T, width: usize) -> Copying<T> {
    let Layout { row_stride, column_stride, conjugate, .. } = matrix.layout;
    let offset = rows.start as isize * row_stride + columns.start as isize * column_stride;
    let from = matrix.address.wrapping_add_signed((offset * matrix.scalar.size() as isize) as i64);
    let (rows, columns) = (rows.len(), columns.len());
    Copying {
        from,
        scalar: matrix.scalar,
        rows,
        columns,
        row_stride,
        column_stride,
        conjugate,
        to,
        width,
        panel_stride: 0,
    }
}
