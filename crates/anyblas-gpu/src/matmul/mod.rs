//! The `matmul` primitive: reduces every job to a plain product, and gives that to the quickest kernel.

mod choice;
mod copied;
mod direct;
mod fusion;
mod gather;
mod groups;
mod hopper;
mod instructions;
mod lines;
mod list;
mod members;
mod panels;
mod portable;
mod product;
mod schedule;
mod small;
#[cfg(test)]
mod tests;
mod turned;

use crate::Accelerator;
use crate::convert::convert;
use crate::matvec;
use crate::threads::SECTOR_BYTES;
use anyblas_core::primitives::{Epilogue, Matmul, Strategy};
use anyblas_core::{Batch, ErrorKind, Factor, Fill, Layout, Matrix, Precision, Result, ScalarType};
pub use choice::Choices;
pub use groups::matmul_groups;
pub use list::list_kernels;
use panels::{Limits, Method, Panel};
use product::Types;

/// The most memory that packed inputs take. With the sums of slices and the scales, a workspace stays under 1 GiB.
const PLANES_BUDGET: u64 = 896 << 20;

/// The most memory that the copy of an overwritten input takes. It comes out of the budget for planes.
const COPY_BUDGET: u64 = 256 << 20;

/// What the cost models know of a GPU, in nanoseconds and bytes. The figures are an H100's. On other devices they only
/// rank the kernels.
struct Machine;

impl Machine {
    /// The multiply-adds that one multiprocessor does: on matrix cores in 16 bits, and in most kernels for f32 or f64.
    const HALF_RATE: f64 = 3000.0;
    const PLAIN_RATE: f64 = 220.0;
    /// The instructions that its threads start, with few of them to hide latencies.
    const ISSUE_RATE: f64 = 0.8 * Self::PLAIN_RATE;
    /// What one multiprocessor can move: to and from its shared memory, and from the L2 cache.
    const SHARED_BANDWIDTH: f64 = 220.0;
    const CACHE_BANDWIDTH: f64 = 80.0;
    /// What the whole device can move.
    const MEMORY_BANDWIDTH: f64 = 2600.0;
    /// The time of a load from memory, and what one more launch adds.
    const LATENCY: f64 = 700.0;
    const LAUNCH: f64 = 2500.0;
}

/// Whether a job may use matrix cores. They lose the low bits of terms beside one with a subnormal half-precision input,
/// which shows in a short sum, and a product shallower than one of their instructions gains nothing from them.
#[inline(always)]
fn suits_matrix_cores(job: &Matmul) -> bool {
    job.shape().2 >= if job.a.scalar.is_half() || job.a.scalar.is_fp8() { 16 } else { 1 }
}

/// Whether a job's precision lets f32 be multiplied as f64.
fn allows_doubles(job: &Matmul) -> bool {
    job.a.scalar.part() != ScalarType::F32 || job.precision != Precision::Native
}

/// Whether some of an input's elements are absent.
fn is_triangular(input: &Matrix) -> bool {
    !input.layout.is_general() && input.layout.fill == Fill::Zero
}

fn overwrites_input(job: &Matmul) -> bool {
    job.c == job.a || job.c == job.b
}

/// Whether a job adds a mirror image whose α may differ from its own.
fn has_two_alphas(job: &Matmul) -> bool {
    job.symmetrize && job.c.layout.fill == Fill::ConjugateMirror && job.alpha.conj() != job.alpha
}

/// The share of a general product's work that a job has.
fn work_share(job: &Matmul) -> f64 {
    if is_triangular(&job.a) || is_triangular(&job.b) || !job.c.layout.is_general() { 0.5 } else { 1.0 }
}

/// The time that a job's operands take to move, if writing C costs as much as moving it `writes` times.
fn moving_time(job: &Matmul, writes: f64) -> f64 {
    let bytes = |matrix: &Matrix| {
        let members = if matrix.batch == Batch::Stride(0) { 1 } else { job.count };
        [members, matrix.layout.rows, matrix.layout.columns, matrix.scalar.size()]
            .map(|len| len as f64)
            .iter()
            .product::<f64>()
    };
    let passes =
        if job.beta == Factor::ZERO { writes } else { 2.0 } * if job.c.layout.is_general() { 1.0 } else { 0.5 };
    (bytes(&job.a) + bytes(&job.b) + passes * bytes(&job.c)) / Machine::MEMORY_BANDWIDTH
}

/// What writing C in tiles costs, in times that it moves.
fn writes_of(job: &Matmul) -> f64 {
    let pitch = job.c.layout.row_stride.unsigned_abs() * job.c.scalar.size();
    if pitch.is_multiple_of(SECTOR_BYTES as usize) { 1.0 } else { 1.5 }
}

/// The time of two things that overlap, but not wholly.
fn overlap(a: f64, b: f64) -> f64 {
    a.max(b) + 0.2 * a.min(b)
}

/// The time of a tiled job whose arithmetic takes `time`.
fn bounded_by_memory(job: &Matmul, time: f64) -> f64 {
    overlap(time, moving_time(job, writes_of(job)))
}

/// # Safety
/// The terms of [`Primitives::matmul`](anyblas_core::primitives::Primitives::matmul).
pub unsafe fn matmul(device: &Accelerator, job: &Matmul) -> Result<Strategy> {
    // SAFETY: each derived job is on the job's own operands, or on live copies of them.
    unsafe {
        if !job.is_in_place() && !job.symmetrize {
            plain(device, job, PLANES_BUDGET)
        } else if let Some(strategy) = choice::run_quickest(device, &along_rows(job), PLANES_BUDGET)? {
            Ok(strategy)
        } else if job.is_in_place() {
            in_place(device, job)
        } else if job.c.scalar.is_half() {
            summed_in_f32(device, job)
        } else {
            plain(device, &Matmul { symmetrize: false, ..*job }, PLANES_BUDGET)?;
            plain(device, &job.mirror_image(), PLANES_BUDGET)
        }
    }
}

/// Multiplies from a copy of B, some columns at a time.
unsafe fn in_place(device: &Accelerator, job: &Matmul) -> Result<Strategy> {
    let (rows, columns, _) = job.shape();
    let column_bytes = (rows * job.b.scalar.size()) as u64;
    let mut width = columns.div_ceil(columns.div_ceil((COPY_BUDGET / column_bytes).max(1) as usize));
    let memory = loop {
        match device.gpu.temporary(width as u64 * column_bytes) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && width > 1 => width = width.div_ceil(2),
            memory => break memory?,
        }
    };
    let mut strategy = "";
    for first in (0..columns).step_by(width) {
        let c = job.c.block(0..rows, first..columns.min(first + width));
        let b = Matrix::new(memory.address(), c.scalar, c.layout.dense());
        // SAFETY: `b` lies in `memory`, which outlasts the work given before it is dropped.
        unsafe {
            convert(&device.gpu, &c, &b, 1)?;
            strategy = plain(device, &Matmul { b, c, ..*job }, PLANES_BUDGET - COPY_BUDGET)?;
        }
    }
    Ok(strategy)
}

/// Runs a job that takes several passes over a half-precision C on an f32 copy, so that its sums are rounded once.
unsafe fn summed_in_f32(device: &Accelerator, job: &Matmul) -> Result<Strategy> {
    let (gpu, count, elements) = (&device.gpu, job.count, job.c.layout.rows * job.c.layout.columns);
    // SAFETY: each copy lies in its memory, which outlasts the work given before it is dropped.
    unsafe {
        let widen = |matrix: &Matrix, read: bool| -> Result<_> {
            let memory = gpu.temporary((4 * elements * count) as u64)?;
            let copy =
                Matrix { batch: Batch::Stride(elements as isize), ..job.c.dense_at(memory.address(), ScalarType::F32) };
            if read {
                convert(gpu, matrix, &copy, count)?;
            }
            Ok((memory, copy))
        };
        let (_memory, c) = widen(&job.epilogue.map_or(job.c, |epilogue| epilogue.addend), job.beta != Factor::ZERO)?;
        let bias = job.epilogue.and_then(|epilogue| epilogue.bias).map(|bias| widen(&bias, true)).transpose()?;
        let epilogue = job.epilogue.map(|own| Epilogue { addend: c, bias: bias.as_ref().map(|bias| bias.1), ..own });
        let strategy = matmul(device, &Matmul { c, epilogue, ..*job })?;
        convert(gpu, &c, &job.c, count).map(|_| strategy)
    }
}

#[inline(always)]
fn is_by_columns(matrix: &Matrix) -> bool {
    let Layout { rows, columns, row_stride, column_stride, .. } = matrix.layout;
    rows > 1 && (columns == 1 || row_stride.abs() < column_stride.abs())
}

/// The same job with C contiguous along its rows, which is the way that every kernel writes.
fn along_rows(job: &Matmul) -> Matmul {
    if is_by_columns(&job.c) { job.transpose() } else { *job }
}

/// C = αAB + βC, with nothing overwritten and no mirror image.
unsafe fn plain(device: &Accelerator, job: &Matmul, budget: u64) -> Result<Strategy> {
    let gpu = &device.gpu;
    if matvec::takes(job) {
        // SAFETY: the caller's terms.
        return unsafe { matvec::batch(gpu, job) };
    }
    if job.c.scalar.is_half() && job.shape().2 > Limits::of(gpu, Types::of(job)).depth {
        // SAFETY: the caller's terms.
        return unsafe { summed_in_f32(device, job) };
    }
    let job = &along_rows(job);
    // SAFETY: the caller's terms.
    if let Some(strategy) = unsafe { choice::run_quickest(device, job, budget) }? {
        return Ok(strategy);
    }
    // SAFETY: the caller's terms, and each method is the job's.
    let run = |method: &dyn Method| unsafe { method.run(gpu, job, budget) }.map(|ran| ran.then(|| method.name()));
    // Memory is short. The last method needs none unless it widens fp8.
    let last: Box<dyn Method> = Box::new(portable::Plan::general(gpu, job, &Panel::whole(job), |_| true)?);
    let mut others = choice::methods(device, job).into_iter().chain([last]);
    others.find_map(|method| run(&*method).transpose()).unwrap_or_else(|| {
        Err(ErrorKind::OutOfMemory.error("matmul: the GPU has no memory left for f16 copies of fp8 inputs"))
    })
}
