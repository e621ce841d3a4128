//! What every product kernel is given, and the last step of each: turning sums into elements of C.

use super::panels::Panel;
use crate::coefficient::Coefficient;
use crate::number::*;
use crate::operand::{Form, Operand};
use anyblas_core::primitives::Matmul;
use anyblas_core::{Factor, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// What a product kernel knows of its job when it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Types {
    pub input: ScalarType,
    pub output: ScalarType,
    pub structure: Structure,
}

/// Which operands are not general.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Structure {
    None,
    Input,
    Output,
}

impl Types {
    pub fn of(job: &Matmul) -> Self {
        let structure = match [job.a, job.b, job.c].map(|matrix| matrix.layout.is_general()) {
            [true, true, true] => Structure::None,
            [true, true, false] => Structure::Output,
            _ => Structure::Input,
        };
        Self { input: job.a.scalar, output: job.c.scalar, structure }
    }

    pub fn input_form(self) -> Form {
        Form { scalar: self.input, structured: self.structure == Structure::Input, packed: false }
    }

    pub fn output_form(self) -> Form {
        Form { scalar: self.output, structured: self.structure == Structure::Output, packed: false }
    }
}

arguments! {
    /// output = α·left·rightᵀ + β·output. Both inputs have the depth as their columns, so one loader serves both.
    pub struct Product {
        pub left: Operand,
        pub right: Operand,
        pub output: Operand,
        pub alpha: Coefficient,
        pub beta: Coefficient,
        pub count: u32,
    }
}

impl Product {
    /// One panel of a job. Panels after the first in depth add to what the earlier ones left.
    pub fn new(job: &Matmul, panel: &Panel) -> Result<Self> {
        let Panel { members, rows, columns, depth } = panel.clone();
        let beta = if depth.start == 0 { job.beta } else { Factor::ONE };
        Ok(Self {
            left: Operand::window(&job.a, rows.clone(), depth.clone())?.skip(members.start),
            right: Operand::window(&job.b.transpose(), columns.clone(), depth)?.skip(members.start),
            output: Operand::window(&job.c, rows, columns)?.skip(members.start),
            alpha: Coefficient::new(job.alpha, job.a.scalar),
            beta: Coefficient::new(beta, job.a.scalar),
            count: members.len() as u32,
        })
    }
}

#[cube]
impl Product {
    /// The start and end of the depth over which a tile has terms. With α = 0 it has none.
    pub fn depth_of(&self, row: u32, rows: u32, column: u32, columns: u32, #[comptime] types: Types) -> (u32, u32) {
        let mut start = 0u32;
        let mut end = self.left.columns;
        if comptime!(types.structure == Structure::Input) {
            let (left, right) = (self.left.columns_of(row, rows), self.right.columns_of(column, columns));
            start = max(left.0, right.0);
            end = min(left.1, right.1);
        }
        let none = equals(self.alpha.read(comptime!(types.input)), 0i64) || end <= start;
        (select(none, 0u32, start), select(none, 0u32, end))
    }

    /// Whether α = 0 and β = 1, so that nothing may be written.
    pub fn is_idle(&self, #[comptime] types: Types) -> bool {
        equals(self.alpha.read(comptime!(types.input)), 0i64) && equals(self.beta.read(comptime!(types.input)), 1i64)
    }

    /// One element's sum, over exactly the terms that are not absent.
    ///
    /// Tiles pad a triangle with zeros, which make NaN of an infinity in the other operand. Testing for that in the
    /// inner loop would slow every product, so a sum that comes out as NaN is computed again here.
    fn sum_exactly(&self, member: u32, row: u32, column: u32, #[comptime] types: Types) -> Number {
        let form = comptime!(types.input_form());
        let (left, right) = (self.left.member(member), self.right.member(member));
        let (start, end) = self.depth_of(row, 1u32, column, 1u32, types);
        let mut sum = zero();
        for k in start..end {
            sum = multiply_add(self.left.read(left, row, k, form), self.right.read(right, column, k, form), sum);
        }
        sum
    }

    /// Writes α·sum + β·old to the elements of `run` that the output stores.
    pub fn finish(&self, sums: &mut Array<Number>, run: &Run, #[comptime] types: Types) {
        let (form, len) = (comptime!(types.output_form()), comptime!(run.len));
        if comptime!(types.structure == Structure::Input) {
            self.repair(sums, run, types);
        }
        let (alpha, beta) = (self.alpha.read(comptime!(types.input)), self.beta.read(comptime!(types.input)));
        let first = self.output.at(self.output.member(run.member), run.row, run.column, form);
        let step = u64::cast_from(self.output.row_stride * comptime!(i64::from(run.row_step)));
        #[unroll]
        for i in 0..len {
            sums[i] = scale(alpha, sums[i]);
        }
        if !equals(beta, 0i64) {
            // All the loads come before the first store, so that they overlap.
            let mut old = Array::<Number>::new(len);
            #[unroll]
            for i in 0..len {
                old[i] = zero();
                if self.output.stores(run.row_of(i), run.column, form) {
                    old[i] = load(first + step * comptime!(i as u64), comptime!(types.output));
                }
            }
            #[unroll]
            for i in 0..len {
                sums[i] += scale(beta, self.on_output(old[i], run.row_of(i), run.column, types));
            }
        }
        #[unroll]
        for i in 0..len {
            if self.output.stores(run.row_of(i), run.column, form) {
                let value = self.on_output(sums[i], run.row_of(i), run.column, types);
                store(first + step * comptime!(i as u64), value, comptime!(types.output));
            }
        }
    }

    /// Drops the imaginary part on a Hermitian output's diagonal.
    fn on_output(&self, value: Number, row: u32, column: u32, #[comptime] types: Types) -> Number {
        if comptime!(types.structure == Structure::Output && types.output.is_complex()) {
            select(self.output.is_hermitian() && self.output.diagonal(row, column) == 0, real_part(value), value)
        } else {
            value
        }
    }

    /// One loop serves all the sums, so that `sum_exactly` is compiled once.
    fn repair(&self, sums: &mut Array<Number>, run: &Run, #[comptime] types: Types) {
        let mut broken = 0u32;
        #[unroll]
        for i in 0..comptime!(run.len) {
            let inside = self.output.stores(run.row_of(i), run.column, comptime!(types.output_form()));
            broken |= u32::cast_from(inside && (is_nan(re(sums[i])) || is_nan(im(sums[i])))) << comptime!(i as u32);
        }
        if broken != 0 && !self.left.is_mirrored() && !self.right.is_mirrored() {
            for index in 0..comptime!(run.len as u32).runtime() {
                if (broken >> index) & 1 != 0 {
                    let sum =
                        self.sum_exactly(run.member, run.row + index * comptime!(run.row_step), run.column, types);
                    #[unroll]
                    for i in 0..comptime!(run.len) {
                        sums[i] = select(index == comptime!(i as u32), sum, sums[i]);
                    }
                }
            }
        }
    }
}

/// The elements that one thread finishes at a time: up to 32 evenly spaced rows of one column. Neighbouring threads
/// take neighbouring columns, the direction in which C is contiguous.
#[derive(CubeType)]
pub struct Run {
    pub member: u32,
    pub row: u32,
    pub column: u32,
    #[cube(comptime)]
    pub row_step: u32,
    #[cube(comptime)]
    pub len: usize,
}

#[cube]
impl Run {
    fn row_of(&self, #[comptime] index: usize) -> u32 {
        self.row + comptime!(index as u32 * self.row_step)
    }
}
