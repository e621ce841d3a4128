//! One BLAS for CPUs and for NVIDIA, AMD and Vulkan GPUs.
