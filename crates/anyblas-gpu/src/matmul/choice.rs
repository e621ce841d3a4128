//! Chooses the quickest kernel for a product. Weighing them all takes longer than a launch, so a device remembers
//! its recent choices.

use super::direct::{dots, shallow, thin};
use super::groups::Sample;
use super::panels::{Method, Methods, Panel, boxed};
use super::turned::turned_if;
use super::{
    Machine, copied, has_two_alphas, hopper, lines, members, moving_time, overwrites_input, portable, small,
    suits_matrix_cores, work_share,
};
use crate::Accelerator;
use crate::operand::check_sides;
use crate::threads::multiprocessors;
use anyblas_core::primitives::{Epilogue, Matmul, Strategy};
use anyblas_core::{Batch, Factor, Matrix, Result, ScalarType, c64};
use anyblas_kernel::Architecture;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

/// Room for all the shapes of a large solve, or of a network's layers, with few of them in one slot.
const SLOTS: usize = 1024;

/// From this depth on it matters little that a turned product stores its elements one by one.
const TURNING_DEPTH: usize = 2048;

fn is_narrow(method: &impl Method) -> bool {
    method.tile().columns < method.tile().rows
}

fn uses_hopper(device: &Accelerator, job: &Matmul) -> bool {
    device.native && device.gpu.target().architecture == Architecture::Sm(90) && suits_matrix_cores(job)
}

/// Every method for a job, the quickest first. One that overwrites an input or adds a mirror image may have none.
pub fn methods(device: &Accelerator, job: &Matmul) -> Methods {
    let (gpu, (rows, columns, _), in_place) = (&device.gpu, job.shape(), overwrites_input(job));
    let mut methods: Vec<_> = shallow::Plan::candidates(gpu, job).map(boxed).collect();
    methods.extend(dots::Plan::candidates(gpu, job));
    if uses_hopper(device, job) {
        methods.extend(lines::Plan::candidates(job, multiprocessors(gpu)).map(boxed));
        if rows < columns || in_place {
            let narrow = |job: &Matmul| lines::Plan::candidates(job, multiprocessors(gpu)).filter(is_narrow).collect();
            methods.extend(turned_if(true, job, narrow));
        }
        if !in_place {
            methods.extend(hopper::Plan::candidates(job, multiprocessors(gpu)).map(boxed));
        }
    }
    if !in_place {
        methods.extend(copied::Plan::new(job, |general| self::methods(device, general).into_iter().next()).map(boxed));
    }
    if !job.symmetrize && !in_place {
        methods.extend(plain_methods(device, job));
    } else if !methods.is_empty() {
        // These must beat a plain product after a copy, or one for each term: in half precision, on a copy in f32.
        // Any other address for C stands for the copy.
        let plain = Matmul { symmetrize: false, c: Matrix { address: job.c.address + 64, ..job.c }, ..*job };
        let term = self::methods(device, &plain).first().map_or(f64::INFINITY, |method| method.time());
        let second = if job.symmetrize { term } else { 0.0 };
        let launches = if job.symmetrize && job.c.scalar.is_half() { 3.0 } else { 1.0 };
        let rest = second + launches * Machine::LAUNCH + moving_time(job, 1.0);
        methods.retain(|method| method.time() < term + rest);
    }
    methods.sort_by(|a, b| a.time().total_cmp(&b.time()));
    methods
}

/// The kernels that can neither overwrite an input nor add a mirror image.
fn plain_methods(device: &Accelerator, job: &Matmul) -> Methods {
    let (gpu, whole) = (&device.gpu, Panel::whole(job));
    let mut methods: Vec<_> = small::Plan::best(gpu, job).into_iter().map(boxed).collect();
    let (rows, columns, depth) = job.shape();
    methods.extend(turned_if(rows < columns, job, |job| thin::Plan::candidates(gpu, job).collect()));
    methods.extend(portable::Plan::candidates(gpu, job, &whole).map(boxed));
    if uses_hopper(device, job) {
        methods.extend(members::Plan::candidates(job, multiprocessors(gpu)).map(boxed));
        if job.c.scalar == ScalarType::C64 && work_share(job) == 1.0 && rows != columns {
            // Elements this large fill whole sectors either way round, so any product may turn to fit its tiles better.
            methods.extend(turned_if(true, job, |job| hopper::Plan::candidates(job, multiprocessors(gpu)).collect()));
        } else if rows < columns && depth >= TURNING_DEPTH {
            let covers = |plan: &hopper::Plan| is_narrow(plan) && rows <= plan.tile().columns as usize;
            let narrow = |job: &Matmul| hopper::Plan::candidates(job, multiprocessors(gpu)).filter(covers).collect();
            methods.extend(turned_if(true, job, narrow));
        }
    }
    methods
}

/// A job with only what decides its methods. Of its factors that is whether β is 0, and whether it has two αs. Of its
/// addresses it is their alignment, and which operands share one.
pub fn likeness(job: &Matmul) -> Matmul {
    let moved = |matrix: Matrix, start: u64| Matrix {
        address: start + matrix.address % 16,
        batch: if let Batch::Table(_) = matrix.batch { Batch::Table(start) } else { matrix.batch },
        ..matrix
    };
    let epilogue = job.epilogue.map(|epilogue| Epilogue {
        addend: moved(epilogue.addend, 0),
        bias: epilogue.bias.map(|bias| moved(bias, 0)),
        scales: [None; 2],
        ..epilogue
    });
    let place = |matrix: &Matrix| (matrix.address, matrix.batch);
    let start = |matrix| 16 + 16 * [&job.a, &job.b].iter().take_while(|it| place(it) != place(matrix)).count() as u64;
    Matmul {
        alpha: if has_two_alphas(job) { Factor::Host(c64::I) } else { Factor::ONE },
        a: moved(job.a, start(&job.a)),
        b: moved(job.b, start(&job.b)),
        beta: if job.beta == Factor::ZERO { Factor::ZERO } else { Factor::ONE },
        c: moved(job.c, start(&job.c)),
        epilogue,
        ..*job
    }
}

/// A likeness, and its quickest method.
type Choice = (Matmul, Option<Arc<dyn Method>>);

pub struct Choices {
    products: [Mutex<Option<Box<Choice>>>; SLOTS],
    /// The last groups that shared a launch, and their kernel.
    pub(super) grouped: Mutex<Option<(Sample, portable::Tiled)>>,
}

impl Choices {
    pub fn new() -> Self {
        Self { products: [const { Mutex::new(None) }; SLOTS], grouped: Mutex::new(None) }
    }
}

/// The first of a job's [`methods`]. It depends on the job's likeness alone, so no result depends on earlier calls.
fn quickest(device: &Accelerator, job: &Matmul) -> Result<Option<Arc<dyn Method>>> {
    let like = likeness(job);
    let operands =
        [&like.a, &like.b, &like.c].map(|Matrix { address, scalar, layout, batch }| (address, scalar, layout, batch));
    let fusion = job.epilogue.map(|epilogue| (epilogue.activation, epilogue.bias.map(|bias| bias.layout.row_stride)));
    let traits =
        (operands, job.count, job.beta == Factor::ZERO, has_two_alphas(job), job.precision, job.symmetrize, fusion);
    let slot = &device.choices.products[FxBuildHasher.hash_one(traits) as usize % SLOTS];
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if slot.as_ref().is_none_or(|choice| choice.0 != like) {
        // The cost models count on sides that are within the limit.
        [&job.a, &job.b].into_iter().try_for_each(check_sides)?;
        *slot = Some(Box::new((like, methods(device, &like).into_iter().next().map(Arc::from))));
    }
    Ok(slot.as_ref().and_then(|choice| choice.1.clone()))
}

/// Runs a job's quickest method, unless it has none or memory is too short for it.
///
/// # Safety
/// The terms of [`Method::run`].
pub unsafe fn run_quickest(device: &Accelerator, job: &Matmul, budget: u64) -> Result<Option<Strategy>> {
    let Some(method) = quickest(device, job)? else { return Ok(None) };
    // SAFETY: the caller's terms, and the method is the job's.
    Ok(unsafe { method.run(&device.gpu, job, budget) }?.then(|| method.name()))
}
