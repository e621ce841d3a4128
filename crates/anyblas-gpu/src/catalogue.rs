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
