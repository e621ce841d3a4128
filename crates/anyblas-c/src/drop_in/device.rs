//! Opens the device on which the drop-in computes, as the settings say.

use super::stop;
use anyblas::{Backend, Cpu, Device, DeviceName, ErrorKind, Offload, Result, settings, warn};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::time::Duration;
use std::{process, ptr, thread};

/// Where MPI launchers and Slurm put a process's rank within its node.
const LOCAL_RANK: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
];

/// Null until the first call, and then never freed.
static DEVICE: AtomicPtr<Device> = AtomicPtr::new(ptr::null_mut());

/// The device again, once it is open, if it neither offloads nor logs.
pub static PLAIN_CPU: OnceLock<Cpu> = OnceLock::new();

/// The CPU, which hands work to a GPU only if `ANYBLAS_DEVICE` names one.
#[inline(always)]
pub fn get() -> &'static Device {
    // SAFETY: see the static.
    unsafe { DEVICE.load(Ordering::Acquire).as_ref() }.unwrap_or_else(open_once)
}

/// A lock would stay held for ever in a child that is forked meanwhile. Such a child opens a device of its own.
#[cold]
#[inline(never)]
fn open_once() -> &'static Device {
    /// The process in which a thread is opening the device.
    static OPENER: AtomicU32 = AtomicU32::new(0);
    while DEVICE.load(Ordering::Acquire).is_null() {
        match OPENER.swap(process::id(), Ordering::Relaxed) {
            opener if opener == process::id() => thread::sleep(Duration::from_micros(100)),
            opener => DEVICE.store(Box::leak(from_environment(opener != 0).into()), Ordering::Release),
        }
    }
    get()
}

fn from_environment(is_forked: bool) -> Device {
    // A mistyped `always` must not let a test of the GPU pass without it.
    let offload = settings::from_environment("ANYBLAS_OFFLOAD", str::parse).unwrap_or_else(|error| stop(error));
    let offload = offload.unwrap_or(Offload::Large);
    let name = settings::from_environment("ANYBLAS_DEVICE", choose);
    let (device, mistakes) = settings::forgiving(|| open(name, offload));
    mistakes.iter().for_each(|mistake| warn(format_args!("{mistake}; ignoring it")));
    // A child that was forked meanwhile may find the lock held.
    if !is_forked && let Some(cpu) = device.plain_cpu() {
        PLAIN_CPU.get_or_init(|| cpu);
    }
    device
}

fn open(name: Result<Option<DeviceName>>, offload: Offload) -> Device {
    let cpu = Device::cpu().unwrap_or_else(|error| stop(error));
    let opened = name.and_then(|name| match name {
        Some(gpu) if gpu != DeviceName::CPU => cpu.clone().with_offload(gpu, offload),
        _ if offload == Offload::Always => Err(ErrorKind::Invalid.error("ANYBLAS_DEVICE names no GPU")),
        _ => Ok(cpu.clone()),
    });
    opened.unwrap_or_else(|error| {
        if offload == Offload::Always {
            stop(format_args!("ANYBLAS_OFFLOAD is always, but {error}"));
        }
        warn(format_args!("{error}; computing on the CPU"));
        cpu
    })
}

/// A back end with no number spreads a node's ranks over its GPUs.
fn choose(text: &str) -> Result<DeviceName> {
    let name: DeviceName = text.parse()?;
    let rank = LOCAL_RANK.iter().find_map(|variable| std::env::var(variable).ok()?.trim().parse::<usize>().ok());
    let Some(rank) = rank.filter(|_| name.backend != Backend::Cpu && !text.contains(':')) else {
        return Ok(name);
    };
    // Real GPUs come first. Software ones count only if there is nothing else.
    let gpus = anyblas::Inventory::gpus(name.backend)?;
    let alike = gpus.iter().filter(|gpu| gpu.software == gpus[0].software).count();
    Ok(gpus[rank % alike].name)
}
