//! Forward substitution through a diagonal block: the choice of a kernel, and its job.

use super::groups::Groups;
use super::singly::Singly;
use crate::Cpu;
use crate::loops::Kernels;
use crate::panel::{AHEAD, LEVEL_1};
use crate::strided::Strided;
use anyblas_core::{Address, Layout, Matrix, ScalarType, Vector};
use std::ops::Range;

/// The most bytes of x in a block that goes by groups. As many are on the stack, in less than a page.
pub const BLOCK: usize = 3 << 10;
/// The side of the diagonal blocks between the panels of a large triangle.
const SIDE: usize = 128;
/// The real unknowns in a group. Their steps are the time that an unknown takes through memory and a vector product.
pub const WIDEST_GROUP: usize = 4;

static SINGLY: Kernels<Block> = Kernels::of::<Singly>();
/// By whether the rows are contiguous, and then by whether the triangle is reversed.
static GROUPS: [[Kernels<Block>; 2]; 2] = [
    [Kernels::of::<Groups<false, false>>(), Kernels::of::<Groups<false, true>>()],
    [Kernels::of::<Groups<true, false>>(), Kernels::of::<Groups<true, true>>()],
];

/// A triangle in the order in which it is solved: an upper one has its rows and columns reversed.
pub struct Lower {
    matrix: Matrix,
    pub is_reversed: bool,
}

impl Lower {
    #[inline(always)]
    pub fn of(matrix: &Matrix) -> Self {
        let is_reversed = matrix.layout.highest > 0;
        Self { matrix: if is_reversed { matrix.reverse() } else { *matrix }, is_reversed }
    }

    #[inline(always)]
    pub fn scalar(&self) -> ScalarType {
        self.matrix.scalar
    }

    /// The most elements that a row has beside the diagonal.
    #[inline(always)]
    pub fn reach(&self) -> usize {
        self.matrix.layout.lowest.unsigned_abs().min(self.matrix.layout.rows - 1)
    }

    /// The side of the diagonal blocks that are solved by substitution.
    #[inline(always)]
    pub fn side(&self) -> usize {
        let most = BLOCK / self.scalar().sum().size();
        if self.reach() <= most { most } else { SIDE }
    }

    /// Whether one substitution takes this many steps. The first test spares a tiny call the others.
    #[inline(always)]
    pub fn is_one_block(&self, steps: usize) -> bool {
        steps <= SIDE || self.is_narrow(steps) || steps <= self.side()
    }

    /// Whether a block is a band that does not reach across two groups.
    #[inline(always)]
    fn is_narrow(&self, steps: usize) -> bool {
        let group = if self.scalar().is_complex() { WIDEST_GROUP / 2 } else { WIDEST_GROUP };
        self.matrix.layout.lowest.unsigned_abs() + 1 < steps.min(2 * group)
    }

    /// Solves the diagonal block of these steps. Unless it is narrow, it takes at most [`BLOCK`] of x.
    ///
    /// # Safety
    ///
    /// The block may be read, and its elements of x read and written. x has the type of the sums, and the operand's own
    /// order.
    #[inline(always)]
    pub unsafe fn substitute(&self, cpu: Cpu, steps: Range<usize>, x: Vector) {
        let Layout { rows, row_stride, row_growth, column_stride, column_growth, conjugate, unit, .. } =
            self.matrix.layout;
        let (len, first, direction) = (steps.end - steps.start, steps.start, if self.is_reversed { -1 } else { 1 });
        let reach = self.matrix.layout.lowest.unsigned_abs();
        let is_long_band = 2 * reach < len && rows * reach * self.scalar().size() > LEVEL_1;
        let kernels = match () {
            _ if self.is_narrow(len) => &SINGLY,
            _ if (column_stride, column_growth) == (direction, 0) => &GROUPS[1][usize::from(self.is_reversed)],
            _ if (row_stride, row_growth) == (direction, 0) => &GROUPS[0][usize::from(self.is_reversed)],
            _ => &SINGLY,
        };
        let block = Block {
            origin: self.matrix.at(first, first),
            row_stride: row_stride + row_growth * first as isize,
            row_growth,
            column_stride: column_stride + column_growth * first as isize,
            column_growth,
            reach,
            len,
            ahead: if is_long_band { direction * AHEAD as isize } else { 0 },
            x: Strided { conjugate, ..Strided::untyped(&if self.is_reversed { x.reverse() } else { x }.block(steps)) },
            unit,
        };
        // SAFETY: the caller's promise.
        unsafe { kernels.run(cpu, self.scalar(), &block) }
    }
}

/// A diagonal block, from its first step. Its strides are those of a [`Layout`].
pub struct Block {
    pub origin: Address,
    pub row_stride: isize,
    pub row_growth: isize,
    pub column_stride: isize,
    pub column_growth: isize,
    /// The diagonals below the main one.
    pub reach: usize,
    pub len: usize,
    /// The bytes to the part of a band that is fetched meanwhile.
    pub ahead: isize,
    /// It is conjugated, as it is read and as it is written, in place of the matrix.
    pub x: Strided<()>,
    pub unit: bool,
}
