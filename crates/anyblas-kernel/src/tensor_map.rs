//! Tensor maps, which tell the bulk copy engine of sm_90 and later how an array is cut into tiles.

use crate::{Argument, Expand, Packed, Parameters};
use cubecl::intrinsic;
use cubecl::prelude::*;
use cubecl_cpp::cuda::ptx::TensorMapAddrOp;

/// An array in a device's memory and the shape of its tiles. Every list starts with the contiguous dimension.
#[derive(Clone, Copy, Debug)]
pub struct Tiling<'a> {
    /// Where the array starts: a multiple of 16.
    pub address: u64,
    /// Bytes in an element: 1, 2, 4 or 8.
    pub element_bytes: u32,
    /// The array's size in each of its 1 to 5 dimensions. Elements past these are loaded as zero, and not stored.
    pub extents: &'a [u64],
    /// Bytes between neighbours in each dimension but the first: multiples of 16.
    pub strides: &'a [u64],
    /// A tile's size in each dimension: at most 256.
    pub tile: &'a [u32],
    /// The span over which a tile's rows are swizzled in shared memory: 0 for none, 32, 64 or 128.
    pub swizzle_bytes: u32,
    /// The unit in which L2 fetches the array: 0 for its default, 64, 128 or 256.
    pub l2_promotion_bytes: u32,
}

/// A [`Tiling`] as encoded by [`Gpu::tensor_map`](crate::Gpu::tensor_map). A kernel must not use the default one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(128))]
pub struct TensorMap([u64; 16]);

/// Where a kernel finds a [`TensorMap`].
#[derive(Clone, Copy, CubeType)]
#[expand(derive(Clone, Copy))]
#[allow(dead_code, reason = "only the generated `MapAddressExpand` is built")]
pub struct MapAddress {
    address: u64,
}

impl CubeType for TensorMap {
    type ExpandType = TensorMapExpand;
}

type TensorMapExpand = MapAddressExpand;

#[cube]
impl TensorMap {
    /// In a kernel, the address that `cp.async.bulk.tensor` takes.
    pub fn address(&self) -> u64 {
        intrinsic!(|_| self.address)
    }
}

impl Argument for TensorMap {
    fn declare(parameters: &mut Parameters<'_>) -> Expand<Self> {
        let scope = parameters.scope;
        let map = scope.tensor_map(1 + parameters.maps, parameters.maps);
        parameters.maps += 1;
        MapAddressExpand { address: scope.register_with_result(&TensorMapAddrOp::new(scope.ctx_mut(), map)).into() }
    }

    #[inline]
    fn push<'a>(&'a self, packed: &mut Packed<'a>) {
        packed.maps.push(self);
    }
}
