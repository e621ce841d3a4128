//! The sweeps of a block in which C, A or B stores only a triangle.

use super::{LINE_TILES, Sweep, Walk, fetch_c, is_c_far, multiply};
use crate::host::scale;
use crate::level3::kernels::{Diagonal, Kernels, Line, Mode, Stairs, TILE_BYTES, Tile};
use crate::level3::pack::Form;
use crate::workspace::OnStack;
use anyblas_core::{Field, Fill};
use std::ops::Range;

/// A block of B that stays in the level-1 cache while panels of A pass it.
const NEAR_BYTES: usize = 16 << 10;

/// Where a block is in a triangle.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub form: Form,
    /// The triangle's row, less its column, at the block's corner.
    pub offset: isize,
}

impl Triangle {
    /// The steps of a block's depth that a panel's lines store, and whether those hold the whole square on the diagonal.
    /// Otherwise they hold none of it.
    #[inline(always)]
    fn steps(self, lines: &Range<usize>, depth: usize) -> (Range<isize>, bool) {
        let step = |line: usize| (line as isize + self.offset).max(0).min(depth as isize);
        let (start, end) = (step(lines.start), step(lines.end));
        (if self.form.is_lower { 0..end } else { start..depth as isize }, start < end)
    }

    /// Clears the imaginary parts on the diagonal of a block of C, if that is Hermitian.
    #[inline(always)]
    unsafe fn keep_diagonal_real<T: Field>(self, &Tile { rows, columns, c, c_stride, .. }: &Tile<T>) {
        if const { T::TYPE.is_complex() } && self.form.fill == Fill::ConjugateMirror {
            for row in (-self.offset).max(0)..(rows as isize).min(columns as isize - self.offset) {
                // SAFETY: the element is on the diagonal, and in the block.
                unsafe { *c.offset(row + (row + self.offset) * c_stride).cast::<T::Real>().add(1) = T::zero().im() };
            }
        }
    }
}

impl<T: Field> Sweep<T> {
    /// For the whole of a C that stores one triangle.
    #[inline(always)]
    pub unsafe fn run_into_whole_triangle(&mut self, kernels: &Kernels<T>, form: Form) {
        let triangle = Triangle { form, offset: 0 };
        // SAFETY: the caller's terms.
        unsafe {
            if !self.is_one_tile(kernels) {
                return self.run_into_triangle(kernels, triangle);
            }
            self.tile.mode = Mode::of_triangle(form.is_lower, 0);
            kernels.any_tile(self.tile.rows, self.tile.columns)(&self.tile);
            triangle.keep_diagonal_real(&self.tile);
        }
    }

    /// For a block of such a C. The rows that it lacks are left out, and tiles on its diagonal are masked.
    #[inline(never)]
    pub unsafe fn run_into_triangle(&mut self, kernels: &Kernels<T>, triangle: Triangle) {
        let (&mut Self { ref mut tile, panel_strides: [a_stride, b_stride] }, height) = (self, kernels.rows as isize);
        let (whole @ Tile { a, c, c_stride, .. }, Triangle { form, offset }) = (*tile, triangle);
        let (rows, columns, mut column) = (whole.rows as isize, whole.columns as isize, 0);
        let (is_packed, mut first) = (kernels.is_packed(tile), (a, 0));
        while column < columns {
            let width = (columns - column).min(kernels.columns as isize);
            // The rows in which the diagonal crosses these columns.
            let diagonal = column - offset..column - offset + width;
            let stored = if form.is_lower { diagonal.start..rows } else { 0..diagonal.end.min(rows) };
            while first.1 + height <= stored.start {
                first = (first.0.wrapping_offset(a_stride), first.1 + height);
            }
            let plain_end = if form.is_lower { rows } else { diagonal.start.min(rows) };
            let ((mut panel, mut row), mut run) = (first, 0);
            tile.columns = width as usize;
            while row.max(stored.start) < stored.end {
                let start = row.max(stored.start);
                // Where the panels of A adjoin, a tile may straddle two.
                let is_last = a_stride == height && stored.end - start <= height;
                let end = if is_last { stored.end } else { stored.end.min(row + height) };
                (tile.a, tile.rows) = (panel.wrapping_offset(start - row), (end - start) as usize);
                tile.c = c.wrapping_offset(start + column * c_stride);
                let is_plain = end <= diagonal.start || diagonal.end <= start;
                tile.mode =
                    if is_plain { Mode::Plain } else { Mode::of_triangle(form.is_lower, diagonal.start - start) };
                let mut count = 1;
                // SAFETY: the caller's terms, for tiles of the block.
                unsafe {
                    if is_plain && !is_packed && start + LINE_TILES as isize * height <= plain_end {
                        count = (plain_end - start) / height;
                        kernels.multiply_line(
                            tile,
                            &Line {
                                count: count as usize,
                                strides: [a_stride, 0, height],
                                fetch: fetch_c(tile, is_c_far(&whole)),
                            },
                        );
                    } else {
                        multiply(kernels, tile, b_stride, run);
                    }
                }
                (panel, row, run) = (panel.wrapping_offset(count * a_stride), end.max(row + count * height), run + 1);
            }
            (tile.b, column) = (tile.b.wrapping_offset(b_stride), column + width);
        }
        // SAFETY: the caller's terms.
        unsafe { triangle.keep_diagonal_real(&whole) };
    }

    /// For rows of A that are dense and `a_stride` apart, and dense columns of B. C may store one triangle.
    #[inline(always)]
    pub unsafe fn run_as_dots(&mut self, kernels: &Kernels<T>, a_stride: isize, triangle: Option<Triangle>) {
        self.tile.mode = triangle.map_or(Mode::Plain, |part| Mode::of_triangle(part.form.is_lower, -part.offset));
        // SAFETY: the caller's terms.
        unsafe {
            (kernels.dots)(&self.tile, a_stride);
            triangle.inspect(|triangle| triangle.keep_diagonal_real(&self.tile));
        }
    }

    /// For a triangular transpose of B. A tile leaves out the depth where that is absent, and applies β only where it
    /// meets the diagonal. The tiles that need the most of A come first, so C may overwrite it.
    #[inline(always)]
    pub unsafe fn run_by_wedges(&mut self, kernels: &Kernels<T>, triangle: Triangle) {
        let diagonal = if triangle.form.unit { Diagonal::Ones } else { Diagonal::Stored };
        // SAFETY: the caller's terms.
        unsafe {
            if triangle.offset == 0 && self.tile.depth == self.tile.columns && self.is_one_tile(kernels) {
                self.tile.mode = Mode::Wedge { is_lower: triangle.form.is_lower, diagonal };
                kernels.any_tile(self.tile.rows, self.tile.columns)(&self.tile);
            } else {
                self.run_wedges(kernels, triangle, diagonal)
            }
        }
    }

    /// For a whole symmetric or Hermitian transpose of B, in place: the stored triangle, and then its mirror image.
    #[inline(never)]
    pub unsafe fn run_by_mirror(&mut self, kernels: &Kernels<T>, form: Form) {
        let (whole, is_adjoint) = (self.tile, T::TYPE.is_complex() && form.fill == Fill::ConjugateMirror);
        let diagonal = if is_adjoint { Diagonal::RealParts } else { Diagonal::Stored };
        // SAFETY: the caller's terms.
        unsafe {
            self.run_wedges(kernels, Triangle { form, offset: 0 }, diagonal);
            let conjugate = [whole.conjugate[0], whole.conjugate[1] != is_adjoint];
            self.tile = Tile { b_step: whole.b_stride, b_stride: whole.b_step, beta: T::one(), conjugate, ..whole };
            self.panel_strides[1] = kernels.columns as isize * whole.b_step;
            self.run_wedges(kernels, Triangle { form: form.transpose(), offset: 0 }, Diagonal::Nothing);
        }
    }

    #[inline(never)]
    unsafe fn run_wedges(&mut self, kernels: &Kernels<T>, triangle: Triangle, diagonal: Diagonal) {
        let (&mut Self { ref mut tile, panel_strides: [a_stride, b_stride] }, is_lower) =
            (self, triangle.form.is_lower);
        let Tile { rows, columns, depth, a, b, c, beta, .. } = *tile;
        let (wedge, next_panel) = (Mode::Wedge { is_lower, diagonal }, if is_lower { -b_stride } else { b_stride });
        for (panel, columns) in Walk::new(columns, kernels.columns, is_lower) {
            let (steps, has_square) = triangle.steps(&columns, depth);
            (tile.mode, tile.beta) = if has_square { (wedge, beta) } else { (Mode::Plain, T::one()) };
            (tile.columns, tile.depth) = (columns.len(), steps.len());
            tile.a = a.wrapping_offset(steps.start * tile.a_step);
            tile.b = b.wrapping_offset(panel * b_stride + steps.start * tile.b_step);
            tile.c = c.wrapping_offset(columns.start as isize * tile.c_stride);
            for (index, rows) in if steps.is_empty() { continue } else { Walk::new(rows, kernels.rows, false) } {
                tile.rows = rows.len();
                // SAFETY: the caller's terms, for a tile of the block.
                unsafe { multiply(kernels, tile, next_panel, index as usize) };
                (tile.a, tile.c) = (tile.a.wrapping_offset(a_stride), tile.c.wrapping_add(kernels.rows));
            }
        }
    }

    /// The same for a triangular A, whose squares on the diagonal are padded with zeros.
    #[inline(always)]
    pub unsafe fn run_by_triangle(&mut self, kernels: &Kernels<T>, triangle: Triangle) {
        let Tile { rows, columns, depth, .. } = self.tile;
        // SAFETY: the caller's terms, for the block or for each of its panels of B.
        unsafe {
            if rows <= kernels.rows || columns * depth * size_of::<T>() <= NEAR_BYTES {
                return self.run_along_triangle(kernels, triangle);
            }
            let whole = self.tile;
            for (panel, columns) in Walk::new(columns, kernels.columns, false) {
                let b = whole.b.wrapping_offset(panel * self.panel_strides[1]);
                let c = whole.c.wrapping_offset(columns.start as isize * whole.c_stride);
                self.tile = Tile { columns: columns.len(), b, c, ..whole };
                self.run_along_triangle(kernels, triangle);
            }
        }
    }

    /// The same for a whole triangle that is a single panel.
    #[inline(always)]
    pub unsafe fn run_by_panel(&mut self, kernels: &Kernels<T>, triangle: Triangle) {
        let &mut Self { ref mut tile, panel_strides: [_, b_stride] } = self;
        let Tile { b, c, c_stride, .. } = *tile;
        tile.mode = Mode::Guarded(Stairs::of(triangle.form.is_lower));
        for (panel, columns) in overwritten_panels(kernels, tile) {
            (tile.b, tile.columns) = (b.wrapping_offset(panel * b_stride), columns.end - columns.start);
            tile.c = c.wrapping_offset(columns.start as isize * c_stride);
            // SAFETY: the caller's terms, for a tile of the block.
            unsafe {
                if !kernels.any_tile(tile.rows, tile.columns)(tile) {
                    multiply_present_terms(tile, triangle);
                }
            }
        }
    }

    /// Each panel of the triangle meets all of B.
    #[inline(never)]
    unsafe fn run_along_triangle(&mut self, kernels: &Kernels<T>, triangle: Triangle) {
        let (&mut Self { ref mut tile, panel_strides: [a_stride, b_stride] }, is_lower) =
            (self, triangle.form.is_lower);
        let (Tile { rows, depth, a, b, c, beta, .. }, across) = (*tile, overwritten_panels(kernels, tile));
        for (run, (panel, rows)) in Walk::new(rows, kernels.rows, is_lower).enumerate() {
            let (steps, has_square) = triangle.steps(&rows, depth);
            let guarded = Mode::Guarded(Stairs::of(is_lower));
            (tile.mode, tile.beta) = if has_square { (guarded, beta) } else { (Mode::Plain, T::one()) };
            (tile.rows, tile.depth) = (rows.len(), steps.len());
            tile.a = a.wrapping_offset(panel * a_stride + steps.start * tile.a_step);
            let (b, c) = (b.wrapping_offset(steps.start * tile.b_step), c.wrapping_add(rows.start));
            for (panel, columns) in if steps.is_empty() { continue } else { across } {
                (tile.b, tile.columns) = (b.wrapping_offset(panel * b_stride), columns.len());
                tile.c = c.wrapping_offset(columns.start as isize * tile.c_stride);
                // SAFETY: the caller's terms, for a tile of the block.
                unsafe {
                    if !multiply(kernels, tile, b_stride, run) {
                        let offset = triangle.offset + rows.start as isize - steps.start;
                        multiply_present_terms(tile, Triangle { offset, ..triangle });
                    }
                }
            }
        }
    }
}

/// The panels of a B that C overwrites. Short columns go backwards, because a load would wait for a masked store to
/// the column before it.
#[inline(always)]
fn overwritten_panels<T>(kernels: &Kernels<T>, block: &Tile<T>) -> Walk {
    Walk::new(block.columns, kernels.columns, block.rows < kernels.lanes)
}

/// The zeros that pad a triangle's diagonal block are harmless unless they meet an infinity or a NaN. A tile where they
/// may have is done again here, without them.
#[cold]
unsafe fn multiply_present_terms<T: Field>(tile: &Tile<T>, Triangle { form, offset }: Triangle) {
    let mut room = OnStack::<TILE_BYTES>::new();
    let cells = (0..tile.columns as isize).flat_map(|j| (0..tile.rows as isize).map(move |i| (i, j)));
    let sums = room.start::<T>();
    // SAFETY: the caller's terms, and the room holds a tile. C may be an operand, so it is written last.
    unsafe {
        for (index, (i, j)) in cells.clone().enumerate() {
            let line = offset + i;
            let terms = (0..tile.depth as isize).filter(|&p| p == line || (p < line) == form.is_lower).map(|p| {
                let [a, b] = [tile.a.offset(i + p * tile.a_step), tile.b.offset(j * tile.b_stride + p * tile.b_step)];
                let [a, b] = [(*a, 0), (*b, 1)].map(|(x, side)| if tile.conjugate[side] { x.conj() } else { x });
                if form.unit && p == line { b } else { a * b }
            });
            *sums.add(index) = scale(tile.alpha, terms.fold(T::zero(), |sum, term| sum + term));
        }
        for (index, (i, j)) in cells.enumerate() {
            let (c, sum) = (tile.c.offset(i + j * tile.c_stride), *sums.add(index));
            *c = if tile.beta.is_zero() { sum } else { sum + scale(tile.beta, *c) };
        }
    }
}
