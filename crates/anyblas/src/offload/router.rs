//! The back end that sends each job on host memory to the CPU or to the GPU.

use super::link::Link;
use super::{Offload, tiles, whole};
use crate::device::Engine;
use crate::{Device, warn};
use anyblas_core::primitives::{
    Group, Map, Matmul, Matvec, Primitives, RankUpdate, Reduce, SolveBlock, SolveVector, Strategy,
};
use anyblas_core::{DeviceName, ErrorKind, Factor, Layout, Matrix, Precision, Result, ScalarType};
use anyblas_cpu::{Cpu, member};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// The cost model, in seconds, bytes a second and f32 multiply-adds a second. It takes a fast core, and a modest GPU on
/// PCIe 3, so that offloading seldom loses.
const LATENCY: f64 = 200e-6;
const LINK_RATE: f64 = 12e9;
const CORE_RATE: f64 = 40e9;
const GPU_RATE: f64 = 5e12;

/// Clones share the GPU.
#[derive(Clone)]
pub(crate) struct Router {
    host: Device,
    cpu: Cpu,
    link: Arc<Mutex<Link>>,
    offload: Offload,
    has_f64: bool,
    budget: u64,
    strategy: Strategy,
    /// The process that opened the GPU. No driver survives a fork.
    process: u32,
    failed: Arc<AtomicBool>,
}

impl Router {
    pub fn new(host: Device, gpu: DeviceName, offload: Offload) -> Result<Self> {
        let Engine::Cpu(cpu) = host.engine else { unreachable!("only the CPU offloads") };
        let link = Link::open(gpu, cpu.threads())?;
        Ok(Self {
            host,
            cpu,
            offload,
            has_f64: link.device.properties().has_f64,
            budget: link.budget,
            link: Arc::new(link.into()),
            strategy: format!("offloaded to {gpu}").leak(),
            process: std::process::id(),
            failed: Arc::default(),
        })
    }

    /// A solve's job carries no precision, so the router keeps its device's.
    pub fn with_precision(&self, precision: Precision) -> Self {
        Self { host: self.host.clone().with_precision(precision), ..self.clone() }
    }

    /// Whether `products` multiply-adds end sooner on the GPU, with the copies of `elements`.
    fn repays(&self, scalar: ScalarType, products: f64, elements: f64) -> bool {
        let work = products * scalar.size() as f64 / 4.0 * if scalar.is_complex() { 2.0 } else { 1.0 };
        let on_gpu = LATENCY + elements * scalar.size() as f64 / LINK_RATE + work / GPU_RATE;
        on_gpu < work / (CORE_RATE * self.cpu.threads() as f64) && (self.has_f64 || scalar.part() != ScalarType::F64)
    }

    fn solve_repays(&self, job: &SolveBlock) -> bool {
        let [m, n] = [job.b.layout.rows, job.b.layout.columns].map(|len| len as f64);
        let count = job.count as f64;
        self.repays(job.b.scalar, count * m * m * n / 2.0, count * (m * m + 2.0 * m * n))
    }

    fn matmul_repays(&self, job: &Matmul) -> bool {
        let ((m, n, k), count) = (job.shape(), job.count as f64);
        let halved = !job.symmetrize && (job.is_in_place() || !job.c.layout.is_general());
        let products = count * m as f64 * n as f64 * k as f64 * if halved { 0.5 } else { 1.0 };
        self.repays(job.c.scalar.sum(), products, count * elements(job)) && (tiles::can_cut(job) || self.holds(job))
    }

    /// Whether one product of a batch fits in the budget uncut.
    fn holds(&self, job: &Matmul) -> bool {
        elements(job) * job.c.scalar.size() as f64 <= self.budget as f64
    }

    fn wants(&self, repays: bool) -> bool {
        self.offload == Offload::Always || repays && !self.failed.load(Ordering::Relaxed)
    }

    fn route(
        &self,
        repays: bool,
        on_gpu: impl FnOnce(&mut Link) -> Result,
        on_cpu: impl FnOnce() -> Result<Strategy>,
    ) -> Result<Strategy> {
        if !self.wants(repays) {
            return on_cpu();
        }
        let (outcome, wrote) = if std::process::id() == self.process {
            // A job leaves nothing in the link that the next one trusts.
            let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
            let outcome = on_gpu(&mut link).inspect_err(|_| _ = link.device.synchronize());
            (outcome, std::mem::take(&mut link.wrote))
        } else {
            (Err(ErrorKind::Unavailable.error("a forked child cannot use its parent's GPU")), false)
        };
        match outcome {
            Err(error) if self.offload == Offload::Large && !wrote => {
                if !self.failed.swap(true, Ordering::Relaxed) {
                    warn(format_args!("{error}; computing on the CPU"));
                }
                on_cpu()
            }
            outcome => outcome.map(|()| self.strategy),
        }
    }
}

/// The elements that one product of a batch copies, at most.
fn elements(job: &Matmul) -> f64 {
    let [m, n, k] = <[usize; 3]>::from(job.shape()).map(|len| len as f64);
    (m + n) * k + 2.0 * m * n
}

/// The same job with its factors read, on the terms of [`Primitives`] for host memory.
unsafe fn with_host_factors(job: &Matmul) -> Matmul {
    // SAFETY: the caller's terms.
    let job = unsafe { Matmul { alpha: whole::on_host(job.alpha), beta: whole::on_host(job.beta), ..*job } };
    if job.alpha != Factor::ZERO {
        return job;
    }
    let empty = |of: Matrix, rows, columns| Matrix::new(0, of.scalar, Layout::strided(rows, columns, 0, 0));
    let (a, b) = (empty(job.a, job.c.layout.rows, 0), empty(job.b, 0, job.c.layout.columns));
    Matmul { a, b, symmetrize: false, patches: None, ..job }
}

/// Levels 1 and 2 do too little with each element ever to repay its copy.
#[allow(clippy::undocumented_unsafe_blocks, reason = "each passes on the trait's terms")]
impl Primitives for Router {
    unsafe fn map(&self, job: &Map) -> Result<Strategy> {
        unsafe { self.route(false, |link| whole::map(link, *job), || self.cpu.map(job)) }
    }

    unsafe fn reduce(&self, job: &Reduce) -> Result<Strategy> {
        unsafe { self.route(false, |link| whole::reduce(link, *job), || self.cpu.reduce(job)) }
    }

    unsafe fn matvec(&self, job: &Matvec) -> Result<Strategy> {
        unsafe { self.route(false, |link| whole::matvec(link, *job), || self.cpu.matvec(job)) }
    }

    unsafe fn rank_update(&self, job: &RankUpdate) -> Result<Strategy> {
        unsafe { self.route(false, |link| whole::rank_update(link, *job), || self.cpu.rank_update(job)) }
    }

    unsafe fn solve_vector(&self, job: &SolveVector) -> Result<Strategy> {
        unsafe { self.route(false, |link| whole::solve_vector(link, *job), || self.cpu.solve_vector(job)) }
    }

    unsafe fn matmul(&self, job: &Matmul) -> Result<Strategy> {
        let on_gpu = |link: &mut Link| unsafe {
            let job = with_host_factors(job);
            if !tiles::can_cut(&job) || job.count > 1 && self.holds(&job) {
                return whole::matmul(link, job);
            }
            (0..job.count).try_for_each(|index| {
                let [a, b, c] = [job.a, job.b, job.c].map(|batch| member(&batch, index));
                tiles::matmul(link, &Matmul { a, b, c, count: 1, ..job })
            })
        };
        self.route(self.matmul_repays(job), on_gpu, || unsafe { self.cpu.matmul(job) })
    }

    unsafe fn matmul_groups(&self, groups: &[Group]) -> Result<Strategy> {
        let (large, small): (Vec<_>, Vec<_>) = groups.iter().partition(|it| self.wants(self.matmul_repays(&it.job())));
        let strategy = if small.is_empty() { "" } else { unsafe { self.cpu.matmul_groups(&small) }? };
        large.iter().try_fold(strategy, |_, group: &Group| unsafe { self.matmul(&group.job()) })
    }

    unsafe fn solve_block(&self, job: &SolveBlock) -> Result<Strategy> {
        unsafe {
            self.route(
                self.solve_repays(job),
                |link| whole::solve_block(link, *job, self.host.precision()),
                || self.host.solve_job(*job),
            )
        }
    }

    fn solve_block_side(&self, job: &SolveBlock) -> usize {
        match self.wants(self.solve_repays(job)) {
            true => tiles::largest_side(self.budget, job.b.scalar),
            false => self.cpu.solve_block_side(job),
        }
    }
}
