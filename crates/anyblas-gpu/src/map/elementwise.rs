//! The one kernel for every map of one or two vectors.

use crate::coefficient::Coefficient;
use crate::number::*;
use crate::strided::{Chunk, ChunkShape, Strided};
use crate::threads::{LINE_BYTES, THREADS, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::Strategy;
use anyblas_core::{Factor, Result, ScalarType};
use anyblas_kernel::prelude::*;

/// The 16-byte pieces of each vector that a thread has in flight.
const PIECES: usize = 2;

/// The steps of a sequential loop in one launch. A Vulkan driver may cut short a kernel that loops for long.
const SEQUENTIAL_STEPS: usize = 1 << 14;

/// The variants of [`Map`](anyblas_core::primitives::Map), with their factors in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Copy,
    Swap,
    Scale,
    ScaleParts,
    Add,
    Rotate,
    RotateModified,
}

impl Operation {
    pub const ALL: [Self; 7] =
        [Self::Copy, Self::Swap, Self::Scale, Self::ScaleParts, Self::Add, Self::Rotate, Self::RotateModified];

    fn writes_x(self) -> bool {
        !matches!(self, Self::Copy | Self::Add)
    }

    fn writes_y(self) -> bool {
        !matches!(self, Self::Scale | Self::ScaleParts)
    }
}

arguments! {
    pub struct Operands {
        x: Strided,
        y: Strided,
        len: u64,
        /// The elements in a chunk.
        step: u32,
        /// What the first chunk is short of that, so that the others start on a line of the output.
        skew: u32,
    }
}

type Factors = (Coefficient, Coefficient, Coefficient, Coefficient, Coefficient);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Elementwise {
    pub operation: Operation,
    pub scalar: ScalarType,
}

impl Elementwise {
    fn shape(self) -> ChunkShape {
        ChunkShape { scalar: self.scalar, pieces: PIECES }
    }

    /// # Safety
    /// The terms of the map. One that has no `y` passes `x` twice.
    pub unsafe fn run(
        self,
        gpu: &Gpu,
        x: anyblas_core::Vector,
        y: anyblas_core::Vector,
        factors: &[Factor],
    ) -> Result<Strategy> {
        let factor = |index| Coefficient::new(*factors.get(index).unwrap_or(&Factor::ZERO), self.scalar);
        let factors = std::array::from_fn::<_, 5, _>(factor).into();
        // Where an output stays in one place, one thread takes chunks of one element.
        let sequential = y.stride == 0 || x.stride == 0 && self.operation.writes_x();
        let (step, span) = if sequential { (1, SEQUENTIAL_STEPS) } else { (self.shape().elements(), x.len) };
        let most_blocks = if sequential { 1 } else { gpu.properties().max_grid[0] };
        for first in (0..x.len).step_by(span) {
            let range = first..x.len.min(first + span);
            let [x, y] = [x, y].map(|vector| Strided::new(&vector.block(range.clone())));
            let output = if self.operation.writes_y() { y } else { x };
            let skew = (output.address % LINE_BYTES) as u32 / bytes(self.scalar) % step;
            let blocks = (range.len() + skew as usize).div_ceil(step as usize).min(most_blocks as usize) as u32;
            // SAFETY: the kernel touches only the elements of the vectors.
            unsafe {
                gpu.launch(&self, [blocks, 1, 1], &(Operands { x, y, len: range.len() as u64, step, skew }, factors))
            }?;
        }
        Ok(if sequential { "sequential" } else { "streamed" })
    }
}

impl Kernel for Elementwise {
    type Arguments = (Operands, Factors);

    fn block(&self, target: &Target) -> Block {
        overlapping(THREADS, target)
    }

    fn define(&self, scope: &Scope, (operands, factors): Expand<Self::Arguments>) {
        compute_in(scope, self.scalar);
        map_chunks::expand(scope, &operands, &factors, *self);
    }
}

/// The matrix that takes (x, y) to its new value. An operation ignores the entries that it does not have.
#[derive(CubeType)]
struct Weights {
    xx: Number,
    xy: Number,
    yx: Number,
    yy: Number,
    /// Whether nothing may be written.
    idle: bool,
}

#[cube]
impl Weights {
    fn read(factors: &Factors, #[comptime] variant: Elementwise) -> Weights {
        let (operation, scalar) = comptime!((variant.operation, variant.scalar));
        let (first, second) = (factors.0.read(scalar), factors.1.read(scalar));
        if comptime!(operation == Operation::RotateModified) {
            let (flag, one) = (first, Number::new(real(1.0f32)));
            let (unit_diagonal, unit_corners) = (equals(flag, 0i64), re(flag) > real(0.0f32));
            Weights {
                xx: select(unit_diagonal, one, second),
                xy: select(unit_corners, one, factors.3.read(scalar)),
                yx: select(unit_corners, -one, factors.2.read(scalar)),
                yy: select(unit_diagonal, one, factors.4.read(scalar)),
                idle: equals(flag, -2i64),
            }
        } else if comptime!(operation == Operation::Rotate) {
            Weights { xx: first, xy: second, yx: number(-re(second), im(second)), yy: first, idle: false }
        } else if comptime!(operation == Operation::Add) {
            Weights { xx: zero(), xy: zero(), yx: first, yy: second, idle: equals(first, 0i64) && equals(second, 1i64) }
        } else {
            Weights { xx: first, xy: zero(), yx: zero(), yy: zero(), idle: equals(first, 1i64) }
        }
    }

    fn apply(&self, x: Number, y: Number, #[comptime] operation: Operation) -> (Number, Number) {
        if comptime!(matches!(operation, Operation::Copy | Operation::Swap)) {
            (y, x)
        } else if comptime!(operation == Operation::Scale) {
            (multiply(self.xx, x), y)
        } else if comptime!(operation == Operation::ScaleParts) {
            (by_parts(self.xx) * x, y)
        } else if comptime!(operation == Operation::Add) {
            (x, scale(self.yx, x) + scale(self.yy, y))
        } else {
            (by_parts(self.xx) * x + scale(self.xy, y), scale(self.yx, x) + by_parts(self.yy) * y)
        }
    }
}

#[cube]
fn by_parts(factor: Number) -> Number {
    Number::new(re(factor))
}

#[cube]
fn map_chunks(operands: &Operands, factors: &Factors, #[comptime] variant: Elementwise) {
    wait_for_previous_kernel();
    let weights = Weights::read(factors, variant);
    let (step, skew) = (u64::cast_from(operands.step), u64::cast_from(operands.skew));
    let wide = operands.x.is_wide(step - skew, variant.scalar) && operands.y.is_wide(step - skew, variant.scalar);
    let mut place = u64::cast_from(CUBE_POS_X) * step;
    while place < operands.len + skew && !weights.idle {
        let (first, most) = (max(place, skew) - skew, operands.step - select(place == 0, operands.skew, 0u32));
        let chunk = Chunk::new(first, operands.len, most, wide, comptime!(variant.shape()));
        if chunk.is_mine() {
            map_chunk(&chunk, operands, &weights, variant);
        }
        place += u64::cast_from(CUBE_COUNT_X) * step;
    }
}

#[cube]
fn map_chunk(chunk: &Chunk, operands: &Operands, weights: &Weights, #[comptime] variant: Elementwise) {
    let (operation, scalar, run) = comptime!((variant.operation, variant.scalar, variant.shape().run()));
    let mut xs = Array::<Words>::new(PIECES);
    let mut ys = Array::<Words>::new(PIECES);
    #[unroll]
    for piece in 0..PIECES {
        xs[piece] = Words::new(0u32);
        ys[piece] = Words::new(0u32);
    }
    let adds = comptime!(operation == Operation::Add).runtime();
    if !(adds && equals(weights.yx, 0i64)) {
        chunk.fetch(&operands.x, &mut xs);
    }
    if comptime!(operation.writes_y() && operation != Operation::Copy) {
        let overwritten = adds && equals(weights.yy, 0i64);
        if !overwritten {
            chunk.fetch(&operands.y, &mut ys);
        }
    }
    #[unroll]
    for piece in 0..PIECES {
        let (x, y) = (xs[piece], ys[piece]);
        // Only conjugation makes a move look at its numbers.
        if comptime!(matches!(operation, Operation::Copy | Operation::Swap) && !scalar.is_complex()) {
            xs[piece] = y;
            ys[piece] = x;
        } else {
            let mut new_xs = Array::<Number>::new(run);
            let mut new_ys = Array::<Number>::new(run);
            #[unroll]
            for i in 0..run {
                let new = weights.apply(operands.x.decode(x, i, scalar), decode(y, i, scalar), operation);
                new_xs[i] = new.0;
                new_ys[i] = new.1;
            }
            xs[piece] = encode(&new_xs, 0usize, scalar);
            ys[piece] = encode(&new_ys, 0usize, scalar);
        }
    }
    if comptime!(operation.writes_x()) {
        chunk.put(&operands.x, &xs);
    }
    if comptime!(operation.writes_y()) {
        chunk.put(&operands.y, &ys);
    }
}
