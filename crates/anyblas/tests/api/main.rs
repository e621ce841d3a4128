//! The Rust API as its users see it. The conformance tester in `anyblas-cli` covers the arithmetic.

mod blocks;
mod refusals;
mod views;

use anyblas::Device;

/// The CPU, and a GPU if the build has them: the one that `ANYBLAS_DEVICE` names, else Vulkan's first.
fn devices() -> Vec<Device> {
    let gpu = cfg!(feature = "gpu").then(|| std::env::var("ANYBLAS_DEVICE").unwrap_or("vulkan".into()));
    ["cpu".to_owned()].into_iter().chain(gpu).map(|name| Device::open(&name).unwrap()).collect()
}
