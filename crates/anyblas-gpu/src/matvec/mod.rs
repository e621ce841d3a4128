//! The `matvec` primitive: a sweep of the rows for any matrix or batch, and kernels of their own for narrow bands,
//! large symmetric matrices and other large ones.

mod band;
mod dense;
mod rows;
mod stretch;
mod sums;
mod symmetric;

use crate::catalogue::Catalogue;
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::Operand;
use crate::radix::Radix;
use crate::strided::Strided;
use crate::sweep::Sweep;
use crate::threads::in_batches;
use anyblas_core::primitives::{Matmul, Matvec, Strategy};
use anyblas_core::{Fill, Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;
use rows::Reading;

arguments! {
    /// Where the vectors of a batch are, and the rows of each of its matrices.
    struct Members {
        x: Operand,
        y: Operand,
        rows: Radix,
    }

    /// y = αAx + βy. A batch is stacked: A and y have the rows of all of its members.
    pub struct Product {
        alpha: Coefficient,
        a: Operand,
        x: Strided,
        beta: Coefficient,
        y: Strided,
        members: Members,
    }
}

impl Product {
    fn new(job: &Matvec) -> Result<Self> {
        let [alpha, beta] = [job.alpha, job.beta].map(|factor| Coefficient::new(factor, job.a.scalar));
        let a = Operand::new(&job.a)?;
        let [x, y] = [job.x, job.y].map(|vector| Operand::new(&vector.as_column()));
        let members = Members { x: x?, y: y?, rows: Radix::new(a.rows) };
        Ok(Self { alpha, a, x: Strided::new(&job.x), beta, y: Strided::new(&job.y), members })
    }

    /// `count` products like this one, of general matrices, with the columns `x` and `y`.
    fn stacked(mut self, a: Operand, x: Operand, y: Operand, count: u32) -> Self {
        (self.a, self.members.x, self.members.y) = (a, x, y);
        (self.x.address, self.y.address) = (x.address, y.address);
        self.a.rows *= count;
        self.a.lowest = -(self.a.rows as i32);
        self
    }
}

impl ProductExpand {
    /// The product as this thread sees it, with addresses that put its row of the stack in the right member.
    fn unstacked(mut self, scope: &Scope, sweep: &Expand<Sweep>) -> Self {
        (self.a.address, self.x.address, self.y.address) = origins::expand(scope, &self, sweep);
        self
    }
}

#[cube]
fn origins(product: &Product, sweep: &Sweep) -> (u64, u64, u64) {
    let (a, members) = (&product.a, &product.members);
    let row = min(sweep.row(), a.rows - 1);
    let (member, own_row) = members.rows.split(row);
    let above = u64::cast_from(row - own_row);
    (
        a.member(member) - above * u64::cast_from(a.row_stride),
        members.x.member(member),
        members.y.member(member) - above * u64::cast_from(product.y.stride),
    )
}

#[cube]
impl Product {
    /// Whether A and x may be read.
    pub fn has_terms(&self, #[comptime] scalar: ScalarType) -> bool {
        !equals(self.alpha.read(scalar), 0i64)
    }

    /// The product of a diagonal element of a symmetric or Hermitian A with its element of x.
    fn diagonal_term(&self, row: u32, #[comptime] scalar: ScalarType) -> Number {
        let element = conjugate_if(self.a.is_conjugated(), load(self.a.row(row).at(row), scalar));
        scale(select(self.a.is_hermitian(), real_part(element), element), self.x.read(row, scalar))
    }

    /// Writes α·sum + βy to one element of y.
    pub fn finish(&self, row: u32, sum: Number, #[comptime] scalar: ScalarType) {
        let mut sums = zeros(1u32);
        sums[0] = sum;
        self.finish_rows(row, 0u32, &sums, 1u32, scalar);
    }

    /// The same for those that exist of `count` rows, `spacing` apart. Their loads are all in flight at once.
    fn finish_rows(
        &self,
        first: u32,
        spacing: u32,
        sums: &Array<Number>,
        #[comptime] count: u32,
        #[comptime] scalar: ScalarType,
    ) {
        let (alpha, beta) = (self.alpha.read(scalar), self.beta.read(scalar));
        let mut values = zeros(count);
        #[unroll]
        for i in 0..count {
            values[i as usize] = scale(alpha, sums[i as usize]);
        }
        if !equals(beta, 0i64) {
            #[unroll]
            for i in 0..count {
                let row = select(first + spacing * i < self.a.rows, first + spacing * i, first);
                values[i as usize] += scale(beta, self.y.read(row, scalar));
            }
        }
        #[unroll]
        for i in 0..count {
            if (first + spacing * i < self.a.rows) & (!equals(alpha, 0i64) | !equals(beta, 1i64)) {
                store(self.y.at(first + spacing * i), values[i as usize], scalar);
            }
        }
    }
}

/// CubeCL cannot compare two `bool`s.
#[cube]
fn differ(first: bool, second: bool) -> bool {
    u32::cast_from(first) != u32::cast_from(second)
}

/// A symmetric or Hermitian matrix, described as storing its other half.
fn other_half(a: &Matrix) -> Matrix {
    if a.layout.fill == Fill::ConjugateMirror { a.transpose().conj() } else { a.transpose() }
}

/// # Safety
/// The terms of [`Primitives::matvec`](anyblas_core::primitives::Primitives::matvec).
pub unsafe fn matvec(gpu: &Gpu, job: &Matvec) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe {
        for special in [band::run, symmetric::run, dense::run] {
            if let Some(strategy) = special(gpu, job)? {
                return Ok(strategy);
            }
        }
        rows::run(gpu, job, Product::new(job)?)
    }
}

/// Whether a product is one, or a batch, that [`batch`] can run.
pub fn takes(job: &Matmul) -> bool {
    let ((rows, columns, depth), scalar) = (job.shape(), job.c.scalar);
    let plain = [job.a, job.b, job.c].iter().all(|matrix| matrix.scalar == scalar && matrix.layout.is_general());
    let extras = job.epilogue.is_some() || job.patches.is_some();
    rows.min(columns) == 1 && depth > 0 && plain && !extras && ScalarType::COMMON.contains(&scalar)
}

/// # Safety
/// The terms of a job that this module [`takes`], and that overwrites no input.
pub unsafe fn batch(gpu: &Gpu, job: &Matmul) -> Result<Strategy> {
    let Matmul { alpha, a, b, beta, c, count, .. } = if job.c.layout.columns == 1 { *job } else { job.transpose() };
    let job = Matvec { alpha, a, x: b.column(0), beta, y: c.column(0) };
    let (product, x, y) = (Product::new(&job)?, Operand::new(&b)?, Operand::new(&c)?);
    // SAFETY: the caller's terms.
    in_batches(count, a.layout.rows, |first, count| unsafe {
        rows::run(gpu, &job, product.stacked(product.a.skip(first), x.skip(first), y.skip(first), count))
    })
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for scalar in ScalarType::COMMON {
        for reading in [Reading::Stored, Reading::Mirrored, Reading::Together]
            .into_iter()
            .chain(scalar.is_half().then_some(Reading::Pieces))
        {
            catalogue.add(format!("matvec_rows-{scalar}-{reading:?}").to_lowercase(), rows::Rows { scalar, reading });
        }
        for kernel in dense::Dense::all(scalar) {
            catalogue.add(format!("matvec_dense-{scalar}-{}", kernel.height), kernel);
        }
        for (room, kernel) in ["small", "large"].into_iter().zip(band::Band::all(scalar)) {
            catalogue.add(format!("matvec_band-{scalar}-{room}"), kernel);
        }
        catalogue.add(format!("matvec_edges-{scalar}"), band::SaveEdges(scalar));
        for (strips, kernel) in ["wide", "narrow"].into_iter().zip(symmetric::Symmetric::all(scalar)) {
            catalogue.add(format!("matvec_symmetric-{scalar}-{strips}"), kernel);
        }
        catalogue.add(format!("matvec_finish-{scalar}"), sums::Finish(scalar));
    }
}
