//! Lets the CPU device hand work on host memory to a GPU.

#[cfg(feature = "gpu")]
mod image;
#[cfg(feature = "gpu")]
mod link;
#[cfg(feature = "gpu")]
mod router;
#[cfg(feature = "gpu")]
mod tiles;
#[cfg(feature = "gpu")]
mod whole;

#[cfg(feature = "gpu")]
pub(crate) use router::Router;

use crate::Device;
use anyblas_core::{DeviceName, Result, choices, ensure};

/// Which calls [`Device::with_offload`] sends to the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offload {
    /// Products and solves that are large enough to repay the copies. If the GPU fails before any output is written,
    /// that is said once on standard error, and the CPU does the rest.
    Large,
    /// Every call, so that a test of host memory checks the GPU. What the GPU cannot do is an error.
    Always,
}

choices!(Offload, "value", [Offload::Large, Offload::Always]);

impl Device {
    /// The same CPU device, which copies the operands of some calls to `gpu`, computes there, and copies the result
    /// back before it returns. A batch goes a part at a time and a product in tiles, so they may be larger than the
    /// GPU's memory. A convolution, and a product with an epilogue or a half-precision output, must fit uncut.
    ///
    /// `ANYBLAS_OFFLOAD_MEMORY` bounds the memory that the tiles take.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables, reason = "no GPU opens"))]
    pub fn with_offload(self, gpu: DeviceName, offload: Offload) -> Result<Self> {
        let name = self.name();
        ensure!(name == DeviceName::CPU && gpu != name, "{name} cannot offload to {gpu}: only the CPU can, to a GPU");
        #[cfg(not(feature = "gpu"))]
        return Err(crate::inventory::built_without(gpu.backend));
        #[cfg(feature = "gpu")]
        {
            let mut device = self;
            device.router = None;
            device.router = Some(Router::new(device.clone(), gpu, offload)?.into());
            device.plain_cpu = None;
            Ok(device)
        }
    }
}
