//! Reads the settings that say where the drop-in computes.

use super::{stop, warn};
use anyblas::{Backend, Device, DeviceName, ErrorKind, Offload, Result, settings};

/// Where MPI launchers and Slurm put a process's rank within its node.
const LOCAL_RANK: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
];

/// The CPU, which hands work to a GPU only if `ANYBLAS_DEVICE` names one.
#[cold]
pub fn from_environment() -> Device {
    // A mistyped `always` must not let a test of the GPU pass without it.
    let offload = settings::from_environment("ANYBLAS_OFFLOAD", str::parse).unwrap_or_else(|error| stop(error));
    let offload = offload.unwrap_or(Offload::Large);
    let name = settings::from_environment("ANYBLAS_DEVICE", choose);
    let (device, mistakes) = settings::forgiving(|| open(name, offload));
    mistakes.iter().for_each(|mistake| warn(format_args!("{mistake}; ignoring it")));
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
