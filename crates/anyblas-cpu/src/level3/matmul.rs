//! The `matmul` primitive: the choice of kernels, the rules for α, and the choice of who runs a plan.

use super::cost::{rough_cycles, threads_for};
use super::independent::Independent;
use super::kernels::{Kernels, Storing, Sum};
use super::planner::Limits;
use super::product::Product;
use super::{batch, cooperative, fold, has_dense_columns, is_plain, planner, rewrite, tiny};
use crate::host::{address_in_batch, member, pointer, value};
use crate::workspace::{out_of_memory, try_with_scratch};
use crate::{Cpu, matvec, team};
use anyblas_core::primitives::{Group, Matmul, Matvec, Strategy};
use anyblas_core::{Factor, Field, Matrix, Result, Scalar, ScalarType, c32, c64, with_scalar};
use std::ops::Range;

/// With sides of this many bytes, `matvec` sums along a matrix's rows sooner than the tiles do.
const LEAST_SIDE_BYTES: usize = 48;

/// Runs a [`Matmul`], on the terms of the primitive.
#[inline(always)]
pub unsafe fn matmul(cpu: Cpu, job: &Matmul) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe {
        let is_done = match job.a.scalar {
            ScalarType::F32 => tiny::try_multiply::<f32>(cpu, job),
            ScalarType::F64 => tiny::try_multiply::<f64>(cpu, job),
            ScalarType::C32 => tiny::try_multiply::<c32>(cpu, job),
            ScalarType::C64 => tiny::try_multiply::<c64>(cpu, job),
            _ => false,
        };
        // A copy, so that only this path needs the job in memory.
        if is_done { Ok("tiny") } else { run_any(cpu, &{ *job }) }
    }
}

#[inline(never)]
unsafe fn run_any(cpu: Cpu, job: &Matmul) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe {
        match job.a.scalar {
            ScalarType::BF16 | ScalarType::I8 => run_in_words(cpu, job),
            input => with_scalar!(input.sum(), E => run(cpu, <E as Scalar>::Sum::kernels(cpu), job)),
        }
    }
}

/// Runs plain products, on the terms of the primitive. One that is a large share of the work gets all the threads, and
/// the others one each.
pub unsafe fn matmul_groups(cpu: Cpu, jobs: &[Group]) -> Result<Strategy> {
    /// Parts for each thread. There are many, because they are not equal.
    const PARTS: usize = 16;
    let cycles = |group: &Group| rough_cycles(&group.job()) * group.job().count as f32;
    let (total, most) = jobs.iter().map(cycles).fold((0.0, 0.0), |(total, most), own| (total + own, own.max(most)));
    let needs_all =
        |own: f32| own * (2 * cpu.threads()) as f32 > total && threads_for(own, cpu.threads()) == cpu.threads();
    // Weighing a tiny group again would take as long as multiplying it.
    let has_large = needs_all(most);
    let is_large = |group: &&Group| has_large && needs_all(cycles(group));
    // SAFETY: the caller's terms.
    let run = |cpu, group: &Group| unsafe { matmul(cpu, &group.job()) }.map(drop);
    jobs.iter().filter(is_large).try_for_each(|job| run(cpu, job))?;
    let threads = threads_for(total - jobs.iter().filter(is_large).map(cycles).sum::<f32>(), cpu.threads());
    let parts = jobs.len().min(PARTS * threads);
    batch::in_parts(cpu, threads, parts, &|cpu, part| {
        let share = jobs[team::share(jobs.len(), 1, parts, part)].iter();
        share.filter(|job| !is_large(job)).try_for_each(|job| run(cpu, job)).map(|()| "groups")
    })
}

#[inline(never)]
unsafe fn run<T: Field>(cpu: Cpu, kernels: &'static Kernels<T>, job: &Matmul) -> Result<Strategy> {
    // SAFETY: the caller's terms.
    unsafe {
        let (alpha, beta) = (value::<T>(&job.alpha), value::<T>(&job.beta));
        if alpha.is_zero() {
            scale(cpu, kernels, job, (!beta.is_one() || job.epilogue.is_some()).then_some(beta))
        } else if let Some(mut halves) = rewrite::halves(job) {
            halves.try_for_each(|half| run_any(cpu, &half).map(drop)).map(|()| "halved")
        } else {
            multiply(cpu, kernels, job, alpha, beta)
        }
    }
}

#[inline(never)]
unsafe fn run_in_words(cpu: Cpu, job: &Matmul) -> Result<Strategy> {
    let Matmul { a, b, c, .. } = job;
    let integer = |factor| match factor {
        Factor::Host(value) => value.re as i32,
        // SAFETY: the caller's terms.
        Factor::Device(value) => unsafe { *pointer(value.address) },
        // SAFETY: the caller's terms.
        Factor::NonZero(value) => i32::from(unsafe { *pointer::<i32>(value.address) } != 0),
    };
    let suits_words = job.patches.is_none() && [a, b, c].iter().all(|x| is_plain(&x.layout));
    // SAFETY: the caller's terms.
    unsafe {
        match Kernels::of_words(cpu, a.scalar, job.shape().into()) {
            Some(kernels) if a.scalar.is_integer() => {
                let (alpha, beta, word) = (integer(job.alpha), integer(job.beta), |bits| f32::from_bits(bits as u32));
                match alpha {
                    0 => scale(cpu, kernels, job, (beta != 1).then_some(word(beta))),
                    _ => multiply(cpu, kernels, job, word(alpha), word(beta)),
                }
            }
            Some(kernels) if suits_words => run(cpu, kernels, job),
            _ => run(cpu, f32::kernels(cpu), job),
        }
    }
}

/// α is not 0.
#[inline(never)]
pub unsafe fn multiply<T: Field>(
    cpu: Cpu,
    kernels: &'static Kernels<T>,
    job: &Matmul,
    alpha: T,
    beta: T,
) -> Result<Strategy> {
    // SAFETY: the caller's terms, for some members of the batch.
    batch::spread(cpu, job.count, rough_cycles(job), &|cpu, mut members| unsafe {
        let vectors = with_one_column(job);
        let suits_tiles = vectors.is_none_or(|Matmul { a, .. }| {
            has_dense_columns(&a.layout) || a.layout.rows.min(a.layout.columns) < LEAST_SIDE_BYTES / size_of::<T>()
        });
        if suits_tiles && tiny::try_multiply_batch(cpu, kernels, job, alpha, beta, members.clone()) {
            return Ok("tiny");
        }
        // From the first for which another way finds no workspace, the members get a plan.
        let mut all = |way: &dyn Fn(usize) -> Result<Strategy>| {
            members.clone().find(|&index| way(index).is_err()).map(|failed| members.start = failed).is_none()
        };
        if vectors.is_some_and(|job| all(&|index| multiply_vector(cpu, &job, index))) {
            Ok("matvec")
        } else if fold::suits(cpu, job) && all(&|index| fold::multiply(cpu, kernels, job, [alpha, beta], index)) {
            Ok("folded")
        } else {
            plan_and_run(cpu, Product::new(kernels, job, alpha, beta), members)
        }
    })
}

/// The job as products with a vector, if it is nothing more.
fn with_one_column(job: &Matmul) -> Option<Matmul> {
    let (Matmul { a, b, c, .. }, (rows, columns, _)) = (job, job.shape());
    let is_simple = || {
        let is_plain = [a, b, c].iter().all(|x| is_plain(&x.layout) && x.scalar == c.scalar);
        is_plain && job.epilogue.is_none() && job.patches.is_none() && !job.is_in_place()
    };
    (rows.min(columns) == 1 && is_simple()).then(|| if columns == 1 { *job } else { job.transpose() })
}

unsafe fn multiply_vector(cpu: Cpu, job: &Matmul, index: usize) -> Result<Strategy> {
    // SAFETY: the caller's terms, which are those of `matvec` too.
    unsafe {
        // A keeps its batch, which tells the prefetches that more is to come.
        let a = Matrix { address: address_in_batch(&job.a, index), ..job.a };
        let (x, y) = (member(&job.b, index).column(0), member(&job.c, index).column(0));
        matvec::run(cpu, &Matvec { alpha: job.alpha, a, x, beta: job.beta, y })
    }
}

/// If memory is short, it plans again within tighter limits.
pub unsafe fn plan_and_run<T: Field>(cpu: Cpu, mut product: Product<T>, members: Range<usize>) -> Result<Strategy> {
    let mut limits = Limits::of(cpu);
    loop {
        // SAFETY: the caller's terms. There is a member.
        unsafe { product.select(members.start) };
        let plan = planner::choose(&mut product, limits);
        let runner = Independent::new(&plan, &product);
        let len = plan.cooperation.map_or(runner.room(), |terms| cooperative::room(&plan, terms, &product));
        // SAFETY: the caller's terms, and the workspace is as long as the plan needs.
        let outcome = try_with_scratch(len, |room| unsafe {
            for index in members.clone() {
                product.select(index);
                match plan.cooperation {
                    None => runner.run(&product, room),
                    Some(terms) => {
                        cooperative::run(&plan, terms, &product, room);
                        if product.has_second_pass() {
                            cooperative::run(&plan, terms, &product.mirror_image(), room);
                        }
                    }
                }
            }
        });
        match outcome {
            Some(()) => return Ok(plan.strategy),
            None => limits = limits.tighten().ok_or_else(out_of_memory)?,
        }
    }
}

/// The job without its product. With no β, that leaves C as it is.
#[inline(never)]
unsafe fn scale<T: Field>(cpu: Cpu, kernels: &Kernels<T>, job: &Matmul, beta: Option<T>) -> Result<Strategy> {
    /// Elements that repay handing a part to a thread.
    const PART: usize = 1 << 16;
    let Some(beta) = beta else { return Ok("scale") };
    let job = &if has_dense_columns(&job.c.layout) { *job } else { job.transpose() };
    let (rows, columns, _) = job.shape();
    let parts = (rows.saturating_mul(columns) / PART).clamp(1, columns);
    batch::spread(cpu, job.count, rough_cycles(job), &|cpu, members| {
        for index in members {
            // SAFETY: the caller's terms, and each part has columns of its own.
            team::run(cpu.threads(), parts, |part| unsafe {
                let c = &member(&job.c, index);
                let columns = team::share(columns, 1, parts, part);
                let storing = Storing { sums: None, stride: 0, beta, c, rows: 0..rows, columns };
                match job.epilogue {
                    Some(epilogue) => kernels.finish(&storing, &super::product::select(epilogue, index)),
                    None => kernels.store(&storing),
                }
            });
        }
        Ok("scale")
    })
}
