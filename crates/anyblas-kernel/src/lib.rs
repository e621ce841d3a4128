//! Matrix-core fragments, half arithmetic, and a launcher for Rust kernels on CUDA, HIP and Vulkan.
//!
//! A kernel is a `#[cube]` function. [`Kernel`] shows how to name one and launch it on a [`Gpu`], and [`compile()`]
//! builds it for any [`Target`] with no GPU present.

mod argument;
mod cache;
mod compile;
mod disassemble;
mod driver;
mod element;
mod emit;
mod exit;
mod fork;
mod fragment;
mod gpu;
pub mod half;
mod kernel;
mod matrix;
mod pointer;
mod rtc;
mod sample;
mod self_check;
mod target;
mod tensor_map;
mod toolkit;

pub use anyblas_core::{Backend, DeviceName, Error, ErrorKind, Result};
pub use argument::{Argument, Expand, Packed, Parameters, Span, load_record};
pub use compile::{Binary, compile};
pub use cubecl;
pub use element::{
    BF16, BF16x2, E4M3, E4M3Fnuz, E5M2, E5M2Fnuz, Element, ElementExpand, ElementType, Encoded, F16, F16x2, TF32,
};
pub use exit::is_exiting;
pub use fragment::{Fragment, FragmentExpand, Place, PlaceExpand, Places, PlacesExpand};
pub use gpu::{Event, Gpu, HostMemory, Loan, Memory, Properties, Workspace};
pub use kernel::{Block, Kernel};
pub use matrix::{Combination, Order, Support};
pub use pointer::{Pointer, PointerExpand, device_fence};
pub use sample::Sample;
pub use target::{Architecture, CooperativeMatrix, Family, FloatControls, Target};
pub use tensor_map::{TensorMap, Tiling};

/// All that a file of kernels needs, CubeCL's own prelude included.
pub mod prelude {
    pub use crate::{BF16, BF16x2, Combination, Element, ElementExpand, F16, F16x2, Fragment, Order, TF32, half};
    pub use crate::{Block, Expand, Gpu, Kernel, Pointer, Span, Target, TensorMap, arguments, device_fence};
    pub use cubecl::{self, prelude::*};
}
