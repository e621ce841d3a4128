//! The Rust API as its users see it. The conformance tester in `anyblas-cli` covers the arithmetic.

mod blocks;
mod depth;
mod groups;
mod observers;
#[cfg(feature = "gpu")]
mod offload;
mod pools;
mod refusals;
mod safety;
#[cfg(feature = "gpu")]
mod scarcity;
mod views;

use anyblas::Device;

/// The CPU, and a GPU if the build has them: the one that `ANYBLAS_DEVICE` names, else Vulkan's first.
fn devices() -> Vec<Device> {
    let named = anyblas::settings::from_environment("ANYBLAS_DEVICE", |name| Ok(name.to_owned())).unwrap();
    let gpu = cfg!(feature = "gpu").then(|| named.unwrap_or("vulkan".into()));
    ["cpu".to_owned()].into_iter().chain(gpu).map(|name| Device::open(&name).unwrap()).collect()
}
