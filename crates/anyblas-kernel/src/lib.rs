//! Matrix-core fragments, half arithmetic, and a launcher for Rust kernels on CUDA, HIP and Vulkan.

mod element;
mod emit;
pub mod half;
mod target;

pub use element::{
    BF16, BF16x2, E4M3, E4M3Fnuz, E5M2, E5M2Fnuz, Element, ElementExpand, ElementType, Encoded, F16, F16x2, TF32,
};
pub use target::{Architecture, CooperativeMatrix, Family, Target};
