//! Matrix-core fragments, half arithmetic, and a launcher for Rust kernels on CUDA, HIP and Vulkan.

mod target;

pub use target::{Architecture, CooperativeMatrix, Family, Target};
