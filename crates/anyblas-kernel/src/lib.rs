//! Matrix-core fragments, half arithmetic, and a launcher for Rust kernels on CUDA, HIP and Vulkan.
