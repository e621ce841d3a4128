//! The launcher as its users see it: on every GPU that the machine has, and for targets that it has not.

mod caching;
mod compiling;
mod exiting;
mod forking;
mod hopper;
mod kernels;
mod process;
mod running;
mod stand_in;

use anyblas_kernel::{Backend, Gpu};

/// Every device of the machine, each with a stream of its own. Software Vulkan must be among them if nothing else is.
fn gpus() -> Vec<Gpu> {
    let listed = Backend::GPUS.map(Gpu::list);
    assert!(listed.iter().any(Result::is_ok), "no device to test: {listed:?}");
    let all = listed.into_iter().flatten().flatten();
    all.map(|properties| Gpu::open(properties.name).unwrap().new_stream().unwrap()).collect()
}
