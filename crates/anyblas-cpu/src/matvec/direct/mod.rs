//! `matvec` for small and tall matrices, and narrow bands: a few registers of y at a time, straight from the operands.
//!
//! It has no arrays to clear or put away. In a band it masks every load, and reads a symmetric one's elements once for
//! each use. The second reading comes from the level-1 cache.

mod dots;
mod kernel;
mod output;
mod pass;
mod triangle;

use super::runs_backwards;
use super::sweep::{Form, Operator};
use crate::host::number;
use crate::loops::{Kernel, Kernels};
use crate::panel::{LEVEL_3, LONGEST, columns_ahead, has_runs, is_triangle, lies_by_rows};
use crate::simd::register_bytes;
use crate::split::{self, BYTES_PER_PART, chunks};
use crate::workspace::OnStack;
use crate::{Cpu, InstructionSet, map, team};
use anyblas_core::primitives::{Matvec, Strategy};
use anyblas_core::{Address, Batch, Fill, Layout, Matrix, ScalarType, Vector, c64};
use kernel::Multiply;
use std::ops::Range;
use triangle::Triangle;

/// By [`Form`].
static GENERAL: [Kernels<Job>; 2] = [
    or_banded::<Multiply<true, false, false>, true, false>(),
    or_banded::<Multiply<false, true, false>, false, true>(),
];
static BANDED: [Kernels<Job>; 3] = [
    Kernels::of::<Multiply<true, false, true>>(),
    Kernels::of::<Multiply<false, true, true>>(),
    Kernels::of::<Multiply<true, true, true>>(),
];
static TRIANGLES: [Kernels<Job>; 3] = [
    or_banded::<Triangle<true, false>, true, false>(),
    or_banded::<Triangle<false, true>, false, true>(),
    or_banded::<Triangle<true, true>, true, true>(),
];

/// The kernel for bands [stands in](Kernels::or) where only tiny matrices come, for lack of [quick masks](has_quick_masks).
const fn or_banded<K: Kernel<Job>, const AXPY: bool, const DOT: bool>() -> Kernels<Job> {
    Kernels::of::<K>().or::<Multiply<AXPY, DOT, true>>(Some(InstructionSet::Avx512))
}

/// The most elements of a strided x that are on the stack at a time.
const COPIED: usize = 256;
/// The bytes of a column that is so short that several passes over a matrix in the level-2 cache cost no more than one.
const SHORT: usize = 1 << 10;
/// The shorter side of a general matrix that is read in one pass, and so need not fit the level-1 cache.
const THIN: usize = 8;
/// The diagonals of a narrow band, mirror images included. With shorter registers than AVX-512's it stores half as many.
const NARROW: isize = 40;

/// Whether this way can run a job, if its α is not 0.
#[inline(always)]
pub fn can_run(job: &Matvec) -> bool {
    has_runs(&job.a.layout) && !job.x.conjugate
}

/// Whether a masked load of this type is one instruction.
#[inline(always)]
pub fn has_quick_masks(cpu: Cpu, scalar: ScalarType) -> bool {
    cpu.instruction_set() >= if scalar.is_half() { InstructionSet::Avx512 } else { InstructionSet::Avx2 }
}

/// Whether a band has so few diagonals that masking every load is quicker than a walk over panels, which masks only the
/// edges.
#[inline(always)]
pub fn is_narrow(cpu: Cpu, layout: &Layout) -> bool {
    let ((lowest, highest), is_wide) = (layout.diagonals(), cpu.instruction_set() == InstructionSet::Avx512);
    layout.is_linear() && highest - lowest < NARROW && (is_wide || layout.highest - layout.lowest < NARROW / 2)
}

/// Whether a general matrix has so few dense columns that they can all stream at once, beside a dense y.
pub fn is_tall(cpu: Cpu, Matvec { a: Matrix { layout, scalar, .. }, y, .. }: &Matvec) -> bool {
    // From memory, more than half as many streams of f32 outrun the prefetcher.
    let is_far = layout.rows.saturating_mul(layout.columns) > LEVEL_3 / scalar.size();
    let most = if is_far && scalar.sum() == ScalarType::F32 { THIN / 2 } else { THIN };
    let is_dense = layout.row_stride == 1 && y.stride == 1;
    is_full(layout) && is_dense && layout.columns <= most && has_quick_masks(cpu, *scalar)
}

/// Shares out the outputs of a [tall](is_tall) matrix, on the terms of the job.
pub unsafe fn run_tall(cpu: Cpu, job: &Matvec) -> Strategy {
    let parts = split::parts(cpu, job.y.len * (job.x.len + 1) * job.y.scalar.size());
    // SAFETY: the job's terms, and the parts write different outputs.
    team::run(parts, parts, |part| unsafe { run(cpu, job, team::share(job.y.len, split::GRAIN, parts, part), false) });
    "tall"
}

/// Whether a matrix is so small that setting up a walk over panels would take longer than masking every load.
#[inline(always)]
pub fn is_quickest(cpu: Cpu, job: &Matvec) -> bool {
    let (layout @ &Layout { rows, columns, fill, .. }, size) = (&job.a.layout, job.a.scalar.sum().size());
    // This spares a tiny call the other tests.
    if (rows | columns) < 16 {
        return true;
    }
    let is_single = job.a.batch == Batch::Stride(0);
    // The bytes of the widened elements. AVX2's masks take more instructions, and the others' go lane by lane. A general
    // matrix needs hardly any.
    let most = match (cpu.instruction_set(), fill) {
        _ if !has_quick_masks(cpu, job.a.scalar) => 1 << 10,
        _ if is_full(layout) && is_single && (lies_by_rows(layout) || rows * size <= SHORT) => 2 * BYTES_PER_PART,
        _ if is_full(layout) && rows.min(columns) <= THIN => BYTES_PER_PART,
        _ if is_full(layout) => 48 << 10,
        _ if is_triangle(layout) && rows <= triangle::longest(register_bytes(cpu) / size, size) => 2 * BYTES_PER_PART,
        (InstructionSet::Avx512, Fill::Zero) => 48 << 10,
        (InstructionSet::Avx512, _) => 12 << 10,
        (_, Fill::Zero) => 8 << 10,
        _ => 4 << 10,
    };
    // Rows far below the end of a band are quicker to scale by themselves.
    if rows > columns + layout.lowest.unsigned_abs() + 2 * LONGEST {
        return false;
    }
    let is_short = rows.max(columns) <= COPIED;
    rows.saturating_mul(columns) <= most / size && (is_short || job.x.stride == 1) || is_short && is_narrow(cpu, layout)
}

/// A quick test, which a general matrix passes unless it is a band that happens to cover every element.
#[inline(always)]
fn is_full(layout: &Layout) -> bool {
    let has_all = layout.lowest == -(layout.rows as isize) && layout.highest == layout.columns as isize;
    has_all && layout.is_linear() && layout.fill == Fill::Zero && !layout.unit
}

/// Finds some of the outputs, on the terms of the job. A matrix that `is_cold` is prefetched.
///
/// Unless x is contiguous, it has at most [`COPIED`] elements or the band is narrow. A whole triangle, or a matrix
/// that one register spans in each direction, gets all of its outputs.
#[inline(always)]
pub unsafe fn run(cpu: Cpu, job: &Matvec, outputs: Range<usize>, is_cold: bool) {
    let (operand, Operator::<()> { stored, form }) = (&job.a.layout, Operator::of(&job.a));
    let takes_stride = job.x.stride != 1 && job.x.len.max(job.y.len) * job.y.scalar.sum().size() <= register_bytes(cpu);
    let kernels = match form {
        Form::Axpy | Form::Dot if is_full(operand) => &GENERAL[form as usize],
        _ if is_triangle(operand) && !takes_stride => &TRIANGLES[form as usize],
        _ => &BANDED[form as usize],
    };
    let Layout { rows, columns, lowest, highest, unit, .. } = if form == Form::Both { stored.layout } else { *operand };
    let pitch = (stored.layout.column_stride + isize::from(!is_full(operand))) * job.a.scalar.size() as isize;
    let ahead = if is_cold { columns_ahead(pitch) } else { 0 };
    // SAFETY: the caller's terms.
    unsafe {
        let mut product = Job {
            a: job.a.address,
            step: stored.layout.column_stride,
            rows,
            columns,
            lowest,
            highest,
            x: job.x.address,
            x_stride: job.x.stride,
            y: job.y.address,
            y_stride: job.y.stride,
            alpha: number(job.alpha),
            beta: number(job.beta),
            growth: stored.layout.column_growth,
            ahead: if runs_backwards([job.x.address, job.y.address], operand.lowest) { -ahead } else { ahead },
            outputs,
            conjugate: stored.layout.conjugate,
            is_hermitian: operand.fill == Fill::ConjugateMirror,
            unit,
        };
        if job.x.stride == 1 || takes_stride {
            kernels.run(cpu, job.y.scalar, &product)
        } else {
            run_on_copies(cpu, kernels, &mut product, job.x, operand.diagonals())
        }
    }
}

/// Copies as much of x at a time as a run of outputs reads.
#[cold]
unsafe fn run_on_copies(cpu: Cpu, kernels: &Kernels<Job>, job: &mut Job, x: Vector, (lowest, highest): (isize, isize)) {
    let (mut buffer, len) =
        (OnStack::<{ COPIED * size_of::<c64>() }>::new(), if x.len <= COPIED { usize::MAX } else { COPIED / 2 });
    for outputs in chunks(job.outputs.clone(), len).backwards_if(runs_backwards([job.x, job.y], job.lowest)) {
        let end = x.len.min(outputs.end.max(LONGEST) + highest as usize);
        let inputs = outputs.start.saturating_add_signed(lowest).min(end)..end;
        let start = buffer.start::<u8>().wrapping_sub(inputs.start * x.scalar.size());
        (job.x, job.x_stride, job.outputs) = (start.expose_provenance() as u64, 1, outputs);
        // SAFETY: the caller's terms, and the buffer holds the inputs.
        unsafe {
            map::gather(cpu, x.block(inputs), buffer.start());
            kernels.run(cpu, x.scalar, job)
        }
    }
}

/// What the kernels need of a job, in no more words than a tiny call has time to write and read.
#[repr(C)]
struct Job {
    a: Address,
    /// From the first stored column to the next.
    step: isize,
    /// The shape and the diagonals are the operand's, but those of the stored columns if it is symmetric.
    rows: usize,
    columns: usize,
    lowest: isize,
    highest: isize,
    x: Address,
    /// It is 1, unless one register spans the matrix in each direction.
    x_stride: isize,
    y: Address,
    y_stride: isize,
    alpha: c64,
    beta: c64,
    growth: isize,
    /// The bytes from an element that is read to one that is fetched meanwhile. It is 0 for a matrix in the cache.
    ahead: isize,
    outputs: Range<usize>,
    conjugate: bool,
    is_hermitian: bool,
    unit: bool,
}

impl Job {
    /// The first outputs of the whole registers whose band meets no edge of the matrix. A packed matrix has none.
    #[inline(always)]
    fn inner(&self, lanes: usize) -> Range<usize> {
        let reach = self.highest.max(-self.lowest) as usize;
        let end = self.outputs.end.min(self.rows.min(self.columns).saturating_sub(reach));
        self.outputs.start.max(reach)..if self.growth == 0 { (end + 1).saturating_sub(lanes) } else { 0 }
    }

    /// Whether the stored columns of a whole triangle lie below its diagonal. Unless they are `ADDED` to y, they are the
    /// operand's rows.
    #[inline(always)]
    fn stores_lower<const ADDED: bool>(&self) -> bool {
        if ADDED { self.highest == 0 } else { self.lowest == 0 }
    }
}
