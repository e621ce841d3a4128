//! Every variant of every kernel that the library may run, for inspection and for tests with no GPU.

use anyblas_core::Result;
use anyblas_kernel::{Binary, Kernel, Target, compile};

/// One variant of one of the library's kernels, on one target.
pub struct LibraryKernel {
    /// The kernel, then the types and choices that set this variant apart, joined by hyphens.
    pub name: String,
    /// Whether it is in the sample that has each kernel with each type, and each choice at least once.
    pub sampled: bool,
    compile: Box<dyn Fn() -> Result<Binary> + Send + Sync>,
}

impl LibraryKernel {
    /// Compiles it, with no GPU present.
    pub fn compile(&self) -> Result<Binary> {
        (self.compile)()
    }
}

/// Collects the kernels of a target.
pub(crate) struct Catalogue<'a> {
    pub target: &'a Target,
    kernels: Vec<LibraryKernel>,
    /// The (kernel, position, word) of every name in the sample.
    seen: std::collections::HashSet<(String, usize, String)>,
}

impl Catalogue<'_> {
    /// Adds a variant, unless one of that name is there. It joins the sample if one of its words is new to its kernel.
    pub fn add(&mut self, name: String, kernel: impl Kernel) {
        if self.kernels.iter().any(|known| known.name == name) {
            return;
        }
        let family = name.split('-').next().unwrap_or_default();
        let new_words =
            name.split('-').enumerate().filter(|&(i, word)| self.seen.insert((family.into(), i, word.into())));
        let (sampled, target) = (new_words.count() > 0, self.target.clone());
        self.kernels.push(LibraryKernel { name, sampled, compile: Box::new(move || compile(&kernel, &target)) });
    }
}

/// Every kernel that the library may run on a target.
pub fn library_kernels(target: &Target) -> Vec<LibraryKernel> {
    let mut catalogue = Catalogue { target, kernels: Vec::new(), seen: Default::default() };
    crate::matmul::list_kernels(&mut catalogue);
    crate::convert::list_kernels(&mut catalogue);
    crate::map::list_kernels(&mut catalogue);
    crate::reduce::list_kernels(&mut catalogue);
    crate::matvec::list_kernels(&mut catalogue);
    crate::rank_update::list_kernels(&mut catalogue);
    crate::solve::list_kernels(&mut catalogue);
    catalogue.kernels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{in_parallel, is_full_run};

    const FULL_TARGETS: [&str; 10] =
        ["sm_75", "sm_80", "sm_89", "sm_100", "sm_120", "gfx908", "gfx942", "gfx1100", "gfx1200", "vulkan"];

    /// Compiles the sample, and one in `share` of all the variants. The full run compiles them all.
    fn compile_all(target: &str, share: usize) {
        let kernels = library_kernels(&target.parse().unwrap());
        let chosen =
            kernels.iter().enumerate().filter(|(index, kernel)| kernel.sampled || index % share == 0 || is_full_run());
        in_parallel(chosen, |(_, kernel)| {
            let binary = kernel.compile().unwrap_or_else(|error| panic!("{}: {error}", kernel.name));
            assert!(!binary.code.is_empty(), "{} is empty on {target}", kernel.name);
        });
    }

    #[test]
    fn the_kernels_compile_for_nvidia() {
        compile_all("sm_90", 9);
    }

    #[test]
    fn the_kernels_compile_for_amd() {
        compile_all("gfx90a", usize::MAX);
        FULL_TARGETS.into_iter().filter(|_| is_full_run()).for_each(|target| compile_all(target, 1));
    }

    #[test]
    fn the_tuned_products_issue_their_instructions_and_do_not_spill() {
        let products = [
            ("sm_90", "hopper-f32-f32-general-128x128x64-dd-3_planes-bulk", "HGMMA.64x128x16.F32.BF16"),
            ("sm_90", "hopper-c32-c32-general-128x64x32-dd-2_planes-elementwise", "HGMMA.64x128x16.F32 "),
            ("sm_90", "hopper-f16-f16-general-128x256x64-dr-1_planes-bulk", "HGMMA.64x256x16.F32 "),
            ("sm_90", "hopper-f16-f16-fused-128x256x64-dr-1_planes-bulk", "WARPGROUP.DEPBAR.LE gsb0, 0x1"),
            ("sm_90", "hopper-f16-f16-general-256x256x64-dr-1_planes-bulk", "UTMALDG.3D.MULTICAST"),
            ("sm_90", "hopper-f64-f64-general-128x128x16-dr-1_planes-bulk", "DMMA.16x8x8"),
            ("sm_90", "hopper-f64-f64-general-128x128x16-dr-1_planes_unaligned-bulk", "LDGSTS.E.64"),
            ("sm_90", "hopper-c64-c64-general-128x64x8-dr-1_planes-bulk", "DMMA.16x8x8"),
            ("sm_90", "lines-f32-f32-general-64x32x64-dr", "DMMA.16x8x8"),
            ("sm_90", "lines-f16-f16-general-64x32x128-dr", "HMMA.16816.F32"),
            ("sm_90", "tiled-f32-f32-general-128x128x8-rr-regular", "FFMA"),
            ("sm_80", "tiled-bf16-bf16-general-*-dr-regular", "HMMA.16816.F32.BF16"),
            ("sm_80", "tiled-f64-f64-general-*-rr-regular", "DMMA.8"),
            ("sm_75", "tiled-f16-f16-general-*-dr-regular", "HMMA.1688.F32"),
            ("sm_89", "tiled-f16-f16-general-*-dr-regular", "HMMA.16816.F32"),
            ("sm_100", "tiled-f16-f16-general-*-dr-regular", "HMMA.16816.F32"),
            ("sm_120", "tiled-f16-f16-general-*-dr-regular", "HMMA.16816.F32"),
            ("sm_90", "tiled-f16-f16-general-*-dr-regular", "HMMA.16816.F32"),
            ("gfx908", "tiled-f16-f16-general-*-dr-regular", "v_mfma_f32"),
            ("gfx90a", "tiled-f16-f16-general-*-dr-regular", "v_mfma_f32"),
            ("gfx942", "tiled-f64-f64-general-*-rr-regular", "v_mfma_f64"),
            ("gfx1100", "tiled-f16-f32-general-*-dr-regular", "v_wmma_f32"),
            ("gfx1200", "tiled-bf16-bf16-general-*-dr-regular", "v_wmma_f32"),
        ];
        in_parallel(products.into_iter(), |(target, name, instruction)| {
            let (start, end) = name.split_once('*').unwrap_or((name, ""));
            let kernels = library_kernels(&target.parse().unwrap());
            let kernel = kernels.iter().find(|kernel| kernel.name.starts_with(start) && kernel.name.ends_with(end));
            let binary = kernel.unwrap_or_else(|| panic!("{target} has no {name}")).compile().unwrap();
            assert!(binary.disassemble().unwrap().contains(instruction), "{name} lacks {instruction} on {target}");
            // gfx90a's fallback for subnormal inputs has an array in scratch memory, which is no spill.
            assert!(
                binary.spill_bytes() == Some(0) || binary.log.contains("VGPRs Spill: 0"),
                "{name} spills on {target}"
            );
        });
    }
}
