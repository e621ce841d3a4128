//! Jobs that are not cut into tiles: their operands go up whole, and their outputs come down.
//!
//! Each function is unsafe on the terms of [`Primitives`], for host memory.

use super::image::{ALIGNMENT, Image, reshaped, skip};
use super::link::{Direction, Link, Transfer};
use anyblas_core::primitives::{
    Combine, Destination, Epilogue, Map, Matmul, Matvec, Primitives, RankUpdate, Reduce, Reduction, SolveBlock,
    SolveVector, Strategy,
};
use anyblas_core::{Address, Factor, Layout, Matrix, Precision, Result, ScalarType, Storable, Vector};

/// A factor's value. The CPU's "device" memory is the host's.
pub unsafe fn on_host(factor: Factor) -> Factor {
    // SAFETY: the caller's terms.
    Factor::Host(unsafe {
        match factor {
            Factor::Device(value) if value.scalar == ScalarType::I32 => {
                std::ptr::with_exposed_provenance::<i32>(value.address as usize).read().value()
            }
            _ => anyblas_cpu::number(factor),
        }
    })
}

struct Use {
    matrix: Matrix,
    read: bool,
    written: bool,
}

fn reads(matrix: Matrix) -> Use {
    Use { matrix, read: true, written: false }
}

fn updates(matrix: Matrix) -> Use {
    Use { matrix, read: true, written: true }
}

fn writes(matrix: Matrix) -> Use {
    Use { matrix, read: false, written: true }
}

impl Use {
    /// An operand that is multiplied by 0 is not read.
    fn times(self, factor: Factor) -> Self {
        Self { read: factor != Factor::ZERO, ..self }
    }
}

fn elements(address: Address, scalar: ScalarType, len: usize) -> Matrix {
    Matrix::new(address, scalar, Layout::strided(len, 1, 1, 0))
}

/// What stands in for an operand that a job lacks.
fn nothing() -> Matrix {
    elements(0, ScalarType::F32, 0)
}

/// Runs `work` on the GPU's copies of single operands.
unsafe fn staged<const N: usize>(
    link: &mut Link,
    uses: [Use; N],
    work: impl Fn(&Link, [Matrix; N]) -> Result<Strategy>,
) -> Result {
    // SAFETY: the caller's terms.
    unsafe { staged_batch(link, 1, uses, |link, copies, _| work(link, copies)) }
}

/// Runs `work` on the GPU's copies of a batch and their number, for as many members at a time as the budget holds.
unsafe fn staged_batch<const N: usize>(
    link: &mut Link,
    count: usize,
    uses: [Use; N],
    work: impl Fn(&Link, [Matrix; N], usize) -> Result<Strategy>,
) -> Result {
    let bytes = |count| uses.iter().map(|operand| Image::of_batch(operand.matrix, count).bytes()).sum::<u64>();
    let most = 1 + (link.budget.saturating_sub(bytes(1)) / (bytes(2) - bytes(1)).max(1)) as usize;
    (0..count).step_by(most).try_for_each(|first| {
        let count = most.min(count - first);
        let images = uses.each_ref().map(|operand| Image::of_batch(skip(operand.matrix, first), count));
        let sizes = images.map(|image| image.bytes().next_multiple_of(ALIGNMENT));
        let start = link.reserve(sizes.iter().sum())?;
        let address = |index| start + sizes[..index].iter().sum::<u64>();
        let transfers = |direction, wanted: fn(&Use) -> bool| {
            let indices = (0..N).filter(|&index| wanted(&uses[index]));
            Vec::from_iter(indices.map(|index| Transfer { direction, image: images[index], address: address(index) }))
        };
        // SAFETY: the caller's terms, and no kernel runs during a copy.
        unsafe {
            link.transfer(&transfers(Direction::Up, |operand| operand.read))?;
            work(link, std::array::from_fn(|index| images[index].at(address(index))), count)?;
            link.device.synchronize()?;
            link.transfer(&transfers(Direction::Down, |operand| operand.written))
        }
    })
}

pub unsafe fn map(link: &mut Link, job: Map) -> Result {
    // SAFETY: the caller's terms, and each job has only the GPU's copies.
    unsafe {
        let mut pair =
            |x: Vector, y: Vector, how: fn(Matrix) -> Use, factors: [Factor; 2], job: &dyn Fn(_, _) -> Map| {
                let uses = [how(x.as_column()).times(factors[0]), updates(y.as_column()).times(factors[1])];
                staged(link, uses, |link, [u, v]| link.backend.map(&job(u.column(0), v.column(0))))
            };
        let both = [Factor::ONE; 2];
        match job {
            Map::Copy { x, y } => pair(x, y, reads, [Factor::ONE, Factor::ZERO], &|x, y| Map::Copy { x, y }),
            Map::Swap { x, y } => pair(x, y, updates, both, &|x, y| Map::Swap { x, y }),
            Map::Add { alpha, x, beta, y } => {
                let (alpha, beta) = (on_host(alpha), on_host(beta));
                pair(x, y, reads, [alpha, beta], &|x, y| Map::Add { alpha, x, beta, y })
            }
            Map::Rotate { cosine, sine, x, y } => {
                let (cosine, sine) = (on_host(cosine), on_host(sine));
                pair(x, y, updates, both, &|x, y| Map::Rotate { cosine, sine, x, y })
            }
            Map::RotateModified { parameters, x, y } => {
                let parameters = parameters.map(|parameter| on_host(parameter));
                pair(x, y, updates, both, &|x, y| Map::RotateModified { parameters, x, y })
            }
            Map::Scale { alpha, by_parts, x } => staged(link, [updates(x.as_column())], |link, [copy]| {
                link.backend.map(&Map::Scale { alpha: on_host(alpha), by_parts, x: copy.column(0) })
            }),
            Map::Givens { scalar, a, b, cosine, sine } => {
                let [a, b, sine] = [a, b, sine].map(|address| elements(address, scalar, 1));
                let b = if scalar.is_complex() { reads(b) } else { updates(b) };
                staged(
                    link,
                    [updates(a), b, writes(elements(cosine, scalar.part(), 1)), writes(sine)],
                    |link, copies| {
                        let [a, b, cosine, sine] = copies.map(|copy| copy.address);
                        link.backend.map(&Map::Givens { scalar, a, b, cosine, sine })
                    },
                )
            }
            Map::ModifiedGivens { scalar, d1, d2, x1, y1, parameters } => {
                let [d1, d2, x1] = [d1, d2, x1].map(|address| updates(elements(address, scalar, 1)));
                let uses = [d1, d2, x1, reads(elements(y1, scalar, 1)), updates(elements(parameters, scalar, 5))];
                staged(link, uses, |link, copies| {
                    let [d1, d2, x1, y1, parameters] = copies.map(|copy| copy.address);
                    link.backend.map(&Map::ModifiedGivens { scalar, d1, d2, x1, y1, parameters })
                })
            }
            Map::Convert { from, to, count } => {
                staged_batch(link, count, [reads(from), writes(to)], |link, [from, to], count| {
                    link.backend.map(&Map::Convert { from, to, count })
                })
            }
            Map::Combine(Combine { alpha, a, times, beta, b, to, count }) => {
                let (alpha, beta) = (on_host(alpha), on_host(beta));
                let [a, factor] = [a, times.unwrap_or(nothing())].map(|term| reads(term).times(alpha));
                let uses = [a, factor, reads(b).times(beta), writes(to)];
                staged_batch(link, count, uses, |link, [a, factor, b, to], count| {
                    link.backend.map(&Map::Combine(Combine {
                        alpha,
                        a,
                        times: times.and(Some(factor)),
                        beta,
                        b,
                        to,
                        count,
                    }))
                })
            }
            Map::Unfold { window, images, patches, count } => {
                staged_batch(link, count, [reads(images), writes(patches)], |link, [images, patches], count| {
                    link.backend.map(&Map::Unfold { window, images, patches, count })
                })
            }
            Map::Fold { window, patches, images, count } => {
                staged_batch(link, count, [reads(patches), updates(images)], |link, [patches, images], count| {
                    link.backend.map(&Map::Fold { window, patches, images, count })
                })
            }
        }
    }
}

pub unsafe fn reduce(link: &mut Link, Reduce { reduction, x, result }: Reduce) -> Result {
    let result = match result {
        Destination::Device(address) => Destination::Host(std::ptr::with_exposed_provenance_mut(address as usize)),
        host => host,
    };
    let y = match reduction {
        Reduction::Dot(y) | Reduction::WideDot { y, .. } => y,
        _ => x.block(0..0),
    };
    // SAFETY: the caller's terms, and the job has only the GPU's copies.
    unsafe {
        staged(link, [reads(x.as_column()), reads(y.as_column())], |link, [u, v]| {
            let (x, y) = (u.column(0), v.column(0));
            let reduction = match reduction {
                Reduction::Dot(_) => Reduction::Dot(y),
                Reduction::WideDot { start, result, .. } => Reduction::WideDot { y, start: on_host(start), result },
                other => other,
            };
            link.backend.reduce(&Reduce { reduction, x, result })
        })
    }
}

pub unsafe fn matvec(link: &mut Link, Matvec { alpha, a, x, beta, y }: Matvec) -> Result {
    // SAFETY: the caller's terms, and the job has only the GPU's copies.
    unsafe {
        let (alpha, beta) = (on_host(alpha), on_host(beta));
        if x == y {
            return staged(link, [reads(a), updates(x.as_column())], |link, [a, u]| {
                link.backend.matvec(&Matvec { alpha, a, x: u.column(0), beta, y: u.column(0) })
            });
        }
        let uses = [reads(a).times(alpha), reads(x.as_column()).times(alpha), updates(y.as_column()).times(beta)];
        staged(link, uses, |link, [a, u, v]| {
            link.backend.matvec(&Matvec { alpha, a, x: u.column(0), beta, y: v.column(0) })
        })
    }
}

pub unsafe fn rank_update(link: &mut Link, job: RankUpdate) -> Result {
    // SAFETY: the caller's terms, and the job has only the GPU's copies.
    unsafe {
        staged(link, [reads(job.x.as_column()), reads(job.y.as_column()), updates(job.a)], |link, [u, v, a]| {
            let (alpha, x, y) = (on_host(job.alpha), u.column(0), v.column(0));
            link.backend.rank_update(&RankUpdate { alpha, x, y, a, ..job })
        })
    }
}

pub unsafe fn solve_vector(link: &mut Link, SolveVector { a, x }: SolveVector) -> Result {
    // SAFETY: the caller's terms, and the job has only the GPU's copies.
    unsafe {
        staged(link, [reads(a), updates(x.as_column())], |link, [a, u]| {
            link.backend.solve_vector(&SolveVector { a, x: u.column(0) })
        })
    }
}

/// Runs a product whose factors are on the host, without cutting its matrices.
pub unsafe fn matmul(link: &mut Link, job: Matmul) -> Result {
    let job = if job.patches.is_some_and(|patches| patches.in_a) { job.transpose() } else { job };
    let strides = |matrix: Matrix| [matrix.layout.row_stride, matrix.layout.column_stride];
    let (shape, images) = ([job.b.layout.rows, job.b.layout.columns], job.patches.map(|patches| patches.window));
    let b = images.map_or(job.b, |window| reshaped(job.b, [window.channels, window.pixels()], strides(job.b)));
    let addend = job.epilogue.map(|epilogue| epilogue.addend);
    let bias = job.epilogue.and_then(|epilogue| epilogue.bias);
    let scales = job.epilogue.map_or([None; 2], |epilogue| epilogue.scales);
    let optional = |matrix: Option<Matrix>| reads(matrix.unwrap_or(nothing()));
    let [left, right] = scales.map(|scales| optional(scales.map(|scales| scales.as_column())).times(job.alpha));
    let c = if addend.is_some() { writes(job.c) } else { updates(job.c).times(job.beta) };
    let uses = [reads(job.a), reads(b), c, optional(addend).times(job.beta), optional(bias), left, right];
    // SAFETY: the caller's terms, and the job has only the GPU's copies.
    unsafe {
        staged_batch(link, job.count, uses, |link, [a, b, c, addend, offsets, left, right], count| {
            let b = if images.is_some() { reshaped(b, shape, strides(b)) } else { b };
            let scales = [scales[0].and(Some(left.column(0))), scales[1].and(Some(right.column(0)))];
            let epilogue = job.epilogue.map(|it| Epilogue { addend, bias: bias.and(Some(offsets)), scales, ..it });
            link.backend.matmul(&Matmul { a, b, c, count, epilogue, ..job })
        })
    }
}

/// Solves with a triangle of one tile, for as many columns at a time as the budget holds.
pub unsafe fn solve_block(
    link: &mut Link,
    SolveBlock { alpha, a, b, count }: SolveBlock,
    precision: Precision,
) -> Result {
    link.device = link.device.clone().with_precision(precision);
    let Layout { rows, columns, .. } = b.layout;
    let width = (link.budget as usize / (rows * b.scalar.size())).saturating_sub(rows).max(1);
    (0..columns).step_by(width).try_for_each(|start| {
        let panel = b.block(0..rows, start..columns.min(start + width));
        // SAFETY: the caller's terms, and the job has only the GPU's copies.
        unsafe {
            staged_batch(link, count, [reads(a), updates(panel)], |link, [a, b], count| {
                link.device.solve_job(SolveBlock { alpha, a, b, count })
            })
        }
    })
}
