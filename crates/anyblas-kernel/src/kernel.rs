//! How a value names a kernel.

use crate::{Argument, Expand, Target};
use cubecl::prelude::Scope;
use std::fmt::Debug;
use std::hash::Hash;

/// A value that names one `#[cube]` function with its compile-time choices. Equal values share one compiled kernel,
/// in memory and on disk, so the methods may depend on nothing but the value and the target.
///
/// ```
/// use anyblas_kernel::prelude::*;
///
/// #[cube]
/// fn scale(x: &mut [f32], factor: f32, #[comptime] negate: bool) {
///     if ABSOLUTE_POS < x.len() {
///         x[ABSOLUTE_POS] *= if negate { -factor } else { factor };
///     }
/// }
///
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// struct Scale {
///     negate: bool,
/// }
///
/// impl Kernel for Scale {
///     type Arguments = (Span<f32>, f32);
///
///     fn block(&self, _: &Target) -> Block {
///         Block::of(64)
///     }
///
///     fn define(&self, scope: &Scope, (mut x, factor): Expand<Self::Arguments>) {
///         scale::expand(scope, &mut x, factor, self.negate);
///     }
/// }
///
/// fn main() -> anyblas_kernel::Result {
///     let gpu = Gpu::open("vulkan".parse()?)?;
///     let x = gpu.upload(&[1.0f32, 2.0, 3.0])?;
///     // SAFETY: the span lies in `x`, and the kernel stays inside the span.
///     unsafe { gpu.launch(&Scale { negate: true }, [1, 1, 1], &(Span::new(x.address(), 3), 2.0))? };
///     assert_eq!(gpu.download::<f32>(&x)?, [-2.0, -4.0, -6.0]);
///     Ok(())
/// }
/// ```
pub trait Kernel: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// What each launch passes.
    type Arguments: Argument;

    /// The shape of the kernel's blocks.
    fn block(&self, target: &Target) -> Block;

    /// Calls `expand` of the `#[cube]` function.
    fn define(&self, scope: &Scope, arguments: Expand<Self::Arguments>);
}

/// The shape of a kernel's blocks, and how they are scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// Threads in a block, along x.
    pub threads: u32,
    /// Blocks in a cluster, along x. It divides the grid. More than one needs sm_90 or later.
    pub cluster: u32,
    /// Makes a cluster of the blocks that differ only in y instead, so that each launch chooses its size, up to 8.
    pub cluster_is_y: bool,
    /// On NVIDIA, how many blocks must fit on a multiprocessor, which caps their registers, or 0 to leave that to the
    /// compiler. `setmaxnreg` needs a cap.
    pub min_resident: u32,
    /// On sm_90 and later, lets the kernel start before the previous one in its stream has ended. It must then execute
    /// `griddepcontrol.wait` before it touches global memory.
    pub overlaps_previous: bool,
}

impl Block {
    /// Independent blocks of this many threads.
    pub const fn of(threads: u32) -> Self {
        Self { threads, cluster: 1, cluster_is_y: false, min_resident: 0, overlaps_previous: false }
    }
}
