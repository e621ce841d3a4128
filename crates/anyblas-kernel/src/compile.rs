//! From a [`Kernel`] to the code that a driver loads. No GPU is needed.

mod cpp;
mod spirv;

pub(crate) use spirv::{VECTOR_LANES as SPIRV_VECTOR_LANES, lower_to_spirv};

use crate::{Architecture, Argument, Block, Kernel, Parameters, Target, cache, fork};
use anyblas_core::{ErrorKind, Result};
use cubecl::ir::settings::Dim3;
use cubecl::prelude::{AddressType, ExecutionMode, KernelDefinition, KernelSettings, Scope};
use std::any::{Any, TypeId, type_name};
use std::fmt::Debug;

/// The compilers recurse deeply, and a caller's stack may be small. Untouched pages cost nothing.
const COMPILER_STACK_BYTES: usize = 64 << 20;
/// Threads in a block on CUDA and HIP. A Vulkan device may have a lower limit of its own.
const MAX_THREADS: u32 = 1024;

/// A kernel compiled for one target.
#[derive(Clone, Debug, PartialEq)]
pub struct Binary {
    /// The name of the entry point.
    pub name: String,
    /// What it was compiled for.
    pub target: Target,
    /// The shape of its blocks.
    pub block: Block,
    /// The shared memory that a block uses.
    pub shared_bytes: u32,
    /// The generated CUDA or HIP source. It is empty for Vulkan.
    pub source: String,
    /// The cubin, AMD code object or SPIR-V module.
    pub code: Vec<u8>,
    /// What the vendor's compiler said, its report of registers included. It is empty for Vulkan.
    pub log: String,
}

impl Binary {
    /// The vector registers that a thread uses. Only a Vulkan driver knows its own.
    pub fn registers(&self) -> Option<u32> {
        self.figure_between("Used ", " registers").or_else(|| self.figure_between(" VGPRs: ", " "))
    }

    /// The bytes that a thread keeps in memory instead of registers. Only a Vulkan driver knows its own.
    pub fn spill_bytes(&self) -> Option<u32> {
        self.figure_between(" ", " bytes stack frame").or_else(|| self.figure_between("[bytes/lane]: ", " "))
    }

    fn figure_between(&self, before: &str, after: &str) -> Option<u32> {
        self.log.match_indices(before).find_map(|(at, _)| {
            let rest = &self.log[at + before.len()..];
            let (digits, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
            digits.parse().ok().filter(|_| rest.starts_with(after))
        })
    }
}

/// The part of a [`Binary`] that the cache keeps: shared bytes, source, code and log.
type Sections = [Vec<u8>; 4];

/// Compiles a kernel for a target, or takes it from the cache on disk.
pub fn compile<K: Kernel>(kernel: &K, target: &Target) -> Result<Binary> {
    compile_for_driver(kernel, target, "")
}

/// Each version of a driver has its own entries in the cache, because an older one may refuse what a newer one took.
pub(crate) fn compile_for_driver<K: Kernel>(kernel: &K, target: &Target, driver: &str) -> Result<Binary> {
    let define = |parameters: &mut Parameters<'_>| kernel.define(parameters.scope, K::Arguments::declare(parameters));
    run_compiler(kernel, target, &|| {
        let program = cache::build_id(K::define as *const ());
        let key = program.map(|program| cache::key(&(program, TypeId::of::<K>(), kernel, target, driver)));
        build(entry_name(type_name::<K>()), target, kernel.block(target), key, &define)
    })
}

pub(crate) fn compiler_thread() -> std::thread::Builder {
    std::thread::Builder::new().name("anyblas compiler".into()).stack_size(COMPILER_STACK_BYTES)
}

/// CubeCL reports many faults by panicking. On a thread of its own, such a panic becomes an error.
fn run_compiler(kernel: &dyn Debug, target: &Target, job: &(dyn Fn() -> Result<Binary> + Sync)) -> Result<Binary> {
    let run = || {
        std::thread::scope(|scope| {
            let thread = compiler_thread().spawn_scoped(scope, || target.as_current(job));
            let thread =
                thread.map_err(|error| ErrorKind::OutOfMemory.error(format_args!("no thread to do it: {error}")))?;
            thread.join().unwrap_or_else(|panic| Err(ErrorKind::Compile.error(panic_message(&*panic))))
        })
    };
    fork::preparing(target.backend(), run)
        .map_err(|error| error.kind().error(format_args!("cannot compile {kernel:?} for {target}: {error}")))
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("the compiler panicked")
}

/// A name for profilers to show, that is an identifier in C++.
fn entry_name(type_name: &str) -> String {
    let path = type_name.split('<').next().unwrap_or_default();
    let letters = path.rsplit(':').next().unwrap_or_default().chars().filter(char::is_ascii_alphanumeric);
    "anyblas_".chars().chain(letters).collect()
}

fn build(
    name: String,
    target: &Target,
    block: Block,
    key: Option<u128>,
    define: &dyn Fn(&mut Parameters<'_>),
) -> Result<Binary> {
    check_block(block, target)?;
    let generate = || {
        let definition = expand(&name, target, block, define)?;
        match target.architecture {
            Architecture::Vulkan => spirv::compile(definition, target),
            _ => cpp::compile(definition, target, block),
        }
    };
    let [shared_bytes, source, code, log] = key.map_or_else(generate, |key| cache::get_or_make(key, generate))?;
    let [source, log] = [source, log].map(|text| String::from_utf8_lossy(&text).into_owned());
    let shared_bytes = bytemuck::pod_read_unaligned(&shared_bytes);
    Ok(Binary { name, target: target.clone(), block, shared_bytes, source, code, log })
}

fn unsupported<T>(message: impl ToString) -> Result<T> {
    Err(ErrorKind::Unsupported.error(message))
}

fn is_hopper_or_later(target: &Target) -> bool {
    matches!(target.architecture, Architecture::Sm(90..))
}

fn check_block(block: Block, target: &Target) -> Result {
    let Block { threads, cluster, .. } = block;
    anyblas_core::ensure!(
        (1..=MAX_THREADS).contains(&threads),
        "a block has {threads} threads: expected 1 to {MAX_THREADS}"
    );
    anyblas_core::ensure!(cluster > 0, "a cluster has 0 blocks: expected at least 1");
    anyblas_core::ensure!(cluster == 1 || !block.cluster_is_y, "a cluster lies along x and y: expected one of them");
    if (cluster > 1 || block.cluster_is_y || block.overlaps_previous) && !is_hopper_or_later(target) {
        return unsupported("clusters and overlapping launches need sm_90 or later");
    }
    Ok(())
}

/// The first of the [`Sections`].
fn check_shared_bytes(bytes: usize, target: &Target) -> Result<Vec<u8>> {
    match u32::try_from(bytes) {
        Ok(bytes) if bytes <= target.shared_bytes => Ok(bytes.to_ne_bytes().into()),
        _ => unsupported(format_args!(
            "it needs {bytes} bytes of shared memory, and the limit is {}",
            target.shared_bytes
        )),
    }
}

/// CubeCL's own `KernelBuilder` is not used, because it reads configuration files from the working folder.
fn expand(name: &str, target: &Target, block: Block, define: &dyn Fn(&mut Parameters<'_>)) -> Result<KernelDefinition> {
    let mut settings =
        KernelSettings::new(Dim3::new_1d(block.threads), ExecutionMode::Unchecked, AddressType::U32).kernel_name(name);
    settings.cluster_dim = (block.cluster > 1).then_some(Dim3::new_1d(block.cluster));
    let body = Scope::root(settings.clone());
    let mut parameters = Parameters::new(&body);
    define(&mut parameters);
    crate::element::reject_casts(&body);
    if parameters.maps > 0 && !is_hopper_or_later(target) {
        return unsupported("tensor maps need sm_90 or later");
    }
    let info = parameters.info();
    Ok(KernelDefinition { body, info, settings })
}
