//! What every product kernel is given, and the last step of each: turning sums into elements of C.

use super::fusion::Fusion;
use super::panels::Panel;
use super::schedule::Tile;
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
    /// The type of the right input, which only among the fp8 types can differ from the left one's.
    pub right: ScalarType,
    pub output: ScalarType,
    pub structure: Structure,
}

/// What sets a job apart from a product of general matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Structure {
    None,
    /// An input is a triangle, or is mirrored.
    Input,
    /// The output is.
    Output,
    /// The store follows a [`Fusion`].
    Fused,
    /// The input on this side is patches.
    Patches(usize),
}

impl Types {
    pub fn of(job: &Matmul) -> Self {
        let (input, right, output) = (job.a.scalar, job.b.scalar, job.c.scalar);
        let structure = match ([job.a, job.b, job.c].map(|matrix| matrix.layout.is_general()), job.patches) {
            (_, Some(patches)) => Structure::Patches(usize::from(!patches.in_a)),
            ([true, true, true], _) if job.epilogue.is_some() || Self::is_always_fused(input, output) => {
                Structure::Fused
            }
            ([true, true, true], _) => Structure::None,
            ([true, true, false], _) => Structure::Output,
            _ => Structure::Input,
        };
        Self { input, right, output, structure }
    }

    /// The rarer mixes have no variants without a fusion, so that there are fewer to compile.
    pub fn is_always_fused(input: ScalarType, output: ScalarType) -> bool {
        input.is_fp8() || output != input && output != input.sum()
    }

    /// Whether some tiles have less work than others.
    pub fn has_triangle(self) -> bool {
        matches!(self.structure, Structure::Input | Structure::Output)
    }

    /// The same once no input's structure matters any more.
    pub fn with_general_inputs(self) -> Self {
        if self.structure == Structure::Input { Self { structure: Structure::None, ..self } } else { self }
    }

    /// Whether some tiles may [only be scaled](Product::only_scales), with no fusion to follow.
    pub fn may_only_scale(self) -> bool {
        matches!(self.structure, Structure::None | Structure::Output)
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
        pub fusion: Fusion,
    }
}

impl Product {
    /// One panel of a job. Panels after the first in depth add to what the earlier ones left.
    pub fn new(job: &Matmul, panel: &Panel) -> Result<Self> {
        let Panel { members, rows, columns, depth } = panel.clone();
        let output = Operand::window(&job.c, rows.clone(), columns.clone())?.skip(members.start);
        let beta = if depth.start == 0 { job.beta } else { Factor::ONE };
        Ok(Self {
            left: Operand::window(&job.a, rows, depth.clone())?.skip(members.start),
            right: Operand::window(&job.b.transpose(), columns, depth)?.skip(members.start),
            output,
            fusion: Fusion::new(job, panel, output)?,
            alpha: Coefficient::new(job.alpha, job.a.scalar),
            beta: Coefficient::new(beta, job.a.scalar),
            count: members.len() as u32,
        })
    }

    /// The product that adds more terms to this one's results, unless those have been through an activation.
    pub fn adding(&self, scalar: ScalarType) -> Option<Self> {
        let beta = Coefficient::new(Factor::ONE, scalar);
        Some(Self { beta, fusion: self.fusion.adding_to(self.output)?, ..*self })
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

    /// The first and the last diagonal of the output that a tile touches.
    pub fn diagonals_of(&self, row: u32, column: u32, #[comptime] tile: Tile) -> (i32, i32) {
        let first = self.output.diagonal(row + comptime!(tile.rows - 1), column);
        (first, first + comptime!((tile.rows + tile.columns - 2) as i32))
    }

    /// Whether a tile of C is just α times its sums, before any fusion, in contiguous rows that are clear of a
    /// triangle's diagonal.
    pub fn only_scales(&self, row: u32, column: u32, #[comptime] tile: Tile, #[comptime] types: Types) -> bool {
        let mut is_plain = self.output.column_stride == comptime!(i64::from(bytes(types.output)));
        if comptime!(types.structure == Structure::Output) {
            let (first, last) = self.diagonals_of(row, column, tile);
            is_plain &= self.output.stores_diagonals(first - 1, last + 1);
        }
        is_plain & equals(self.factors(types).1, 0i64)
    }

    /// Whether α = 0 and β = 1, so that nothing may be written.
    pub fn is_idle(&self, #[comptime] types: Types) -> bool {
        let (alpha, beta) = self.factors(types);
        let mut idle = equals(alpha, 0i64) && equals(beta, 1i64);
        if comptime!(types.structure == Structure::Fused) {
            idle = idle && !self.fusion.is_active();
        }
        idle
    }

    /// One element's sum over a range of the depth, with exactly the terms that are not absent.
    ///
    /// Tiles pad a triangle with zeros, which make NaN of an infinity in the other operand. Testing for that in the
    /// inner loop would slow every product, so a sum that comes out as NaN is computed again here.
    pub fn sum_exactly(
        &self,
        member: u32,
        row: u32,
        column: u32,
        depth: (u32, u32),
        #[comptime] types: Types,
    ) -> Number {
        let form = comptime!(types.input_form());
        let (left, right) = (self.left.member(member), self.right.member(member));
        let (start, end) = self.depth_of(row, 1u32, column, 1u32, types);
        let mut sum = zero();
        for k in max(start, depth.0)..min(end, depth.1) {
            sum = multiply_add(self.left.read(left, row, k, form), self.right.read(right, column, k, form), sum);
        }
        sum
    }

    /// α and β.
    pub fn factors(&self, #[comptime] types: Types) -> (Number, Number) {
        (self.alpha.read(comptime!(types.input)), self.beta.read(comptime!(types.input)))
    }

    /// [Repairs](Self::repair) sums, and [writes](Self::write) them.
    pub fn finish(&self, sums: &mut Array<Number>, run: &Run, factors: (Number, Number), #[comptime] types: Types) {
        self.repair(sums, run, types);
        self.write(sums, run, factors, types);
    }

    /// Writes α·sum + β·old, with any fusion, to the elements of `run` that the output stores.
    pub fn write(&self, sums: &mut Array<Number>, run: &Run, factors: (Number, Number), #[comptime] types: Types) {
        let (form, len) = (comptime!(types.output_form()), comptime!(run.len));
        let (alpha, beta) = factors;
        let fused = comptime!(types.structure == Structure::Fused);
        if fused {
            self.fusion.scale(sums, alpha, run, &self.output);
        } else {
            #[unroll]
            for i in 0..len {
                sums[i] = scale(alpha, sums[i]);
            }
        }
        if !equals(beta, 0i64) {
            let old = if fused { run.read(&self.fusion.addend, form) } else { run.read(&self.output, form) };
            #[unroll]
            for i in 0..len {
                sums[i] += scale(beta, self.on_output(old[i], run.row_of(i), run.column, types));
            }
        }
        if fused {
            self.fusion.add_bias(sums, run, form);
            self.fusion.activate(sums, len, comptime!(types.output));
        }
        let (first, step) = run.addresses(&self.output, form);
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

    /// Computes again the sums that a triangle's padding may have spoilt.
    pub fn repair(&self, sums: &mut Array<Number>, run: &Run, #[comptime] types: Types) {
        if comptime!(types.structure == Structure::Input) {
            self.replace_nan(sums, run, types);
        }
    }

    /// One loop serves all the sums, so that `sum_exactly` is compiled once.
    fn replace_nan(&self, sums: &mut Array<Number>, run: &Run, #[comptime] types: Types) {
        let mut broken = 0u32;
        #[unroll]
        for i in 0..comptime!(run.len) {
            let inside = self.output.stores(run.row_of(i), run.column, comptime!(types.output_form()));
            broken |= u32::cast_from(inside && (is_nan(re(sums[i])) || is_nan(im(sums[i])))) << comptime!(i as u32);
        }
        if broken != 0 && !self.left.is_mirrored() && !self.right.is_mirrored() {
            for index in 0..comptime!(run.len as u32).runtime() {
                if (broken >> index) & 1 != 0 {
                    let row = run.row + index * comptime!(run.row_step);
                    let sum = self.sum_exactly(run.member, row, run.column, (0u32, self.left.columns), types);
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
    pub fn row_of(&self, #[comptime] index: usize) -> u32 {
        self.row + comptime!(index as u32 * self.row_step)
    }

    /// The run of its first element alone.
    pub fn first(&self) -> Run {
        Run { member: self.member, row: self.row, column: self.column, row_step: 1u32, len: 1usize }
    }

    /// Where the run starts in a matrix of the output's shape, and the step to each further element.
    fn addresses(&self, matrix: &Operand, #[comptime] form: Form) -> (u64, u64) {
        let step = u64::cast_from(matrix.row_stride * comptime!(i64::from(self.row_step)));
        (matrix.at(matrix.member(self.member), self.row, self.column, form), step)
    }

    /// The run's elements of such a matrix, or zeros where it stores none. All the loads are in flight together.
    pub fn read(&self, matrix: &Operand, #[comptime] form: Form) -> Array<Number> {
        let (first, step) = self.addresses(matrix, form);
        let mut values = Array::<Number>::new(comptime!(self.len));
        #[unroll]
        for i in 0..comptime!(self.len) {
            let stored = matrix.stores(self.row_of(i), self.column, form);
            let value = load_if(stored, first + step * comptime!(i as u64), 0i64, comptime!(form.scalar));
            values[i] = conjugate_if(matrix.is_conjugated(), value);
        }
        values
    }
}
