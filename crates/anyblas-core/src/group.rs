//! A plain product in few bytes, for calls that have very many.

use crate::primitives::Matmul;
use crate::{Address, Batch, Factor, Layout, Matrix, Precision, ScalarType};

/// A [`Matmul`] of general matrices with no epilogue, patches or mirror image, in a third of the space.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    factors: [Factor; 2],
    operands: [Strided; 3],
    shape: (usize, usize, usize),
    count: usize,
    precision: Precision,
}

/// A general [`Matrix`] without its shape.
#[derive(Clone, Copy, Debug)]
struct Strided {
    address: Address,
    scalar: ScalarType,
    strides: [isize; 2],
    conjugate: bool,
    batch: Batch,
}

impl Strided {
    #[inline(always)]
    fn new(Matrix { address, scalar, layout, batch }: Matrix) -> Self {
        Self { address, scalar, strides: [layout.row_stride, layout.column_stride], conjugate: layout.conjugate, batch }
    }

    #[inline(always)]
    fn with_shape(self, rows: usize, columns: usize) -> Matrix {
        let Self { address, scalar, strides: [down, across], conjugate, batch } = self;
        Matrix { address, scalar, layout: Layout { conjugate, ..Layout::strided(rows, columns, down, across) }, batch }
    }
}

impl Group {
    /// The group that stands for such a job.
    #[inline(always)]
    pub fn new(job: &Matmul) -> Self {
        let Matmul { alpha, a, b, beta, c, count, precision, .. } = *job;
        let operands = [Strided::new(a), Strided::new(b), Strided::new(c)];
        Self { factors: [alpha, beta], operands, shape: job.shape(), count, precision }
    }

    /// The job. Only the parts of it that are used cost anything.
    #[inline(always)]
    pub fn job(&self) -> Matmul {
        let Self { factors: [alpha, beta], operands: [a, b, c], shape: (m, n, k), count, precision } = *self;
        let product = Matmul::new(alpha, a.with_shape(m, k), b.with_shape(k, n), beta, c.with_shape(m, n));
        Matmul { count, precision, ..product }
    }
}
