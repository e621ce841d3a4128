//! Compiled kernels as text, through each vendor's disassembler.

use crate::{Architecture, Binary, toolkit};
use anyblas_core::{Backend, ErrorKind, Result};
use rspirv::binary::Disassemble;
use std::env::{self, consts::EXE_SUFFIX};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

impl Binary {
    /// The kernel's instructions. NVIDIA's need `nvdisasm`, and AMD's `llvm-objdump`.
    pub fn disassemble(&self) -> Result<String> {
        match self.target.architecture {
            Architecture::Sm(_) => {
                let advice = "install the CUDA toolkit, or run `pip install nvidia-cuda-nvdisasm`";
                self.run(find_program(Backend::Cuda, "nvdisasm", advice)?, &["--print-code"])
            }
            Architecture::Gfx(_) => {
                let advice = "install ROCm, or LLVM 19 or later (Debian's `llvm-19`)";
                self.run(find_program(Backend::Hip, "llvm-objdump", advice)?, &["--disassemble"])
            }
            Architecture::Vulkan => match rspirv::dr::load_words(bytemuck::pod_collect_to_vec::<u8, u32>(&self.code)) {
                Ok(module) => Ok(module.disassemble()),
                Err(error) => Err(ErrorKind::Invalid.error(format_args!("{} is not SPIR-V: {error}", self.name))),
            },
        }
    }

    fn run(&self, program: PathBuf, options: &[&str]) -> Result<String> {
        let failure = |cause: &dyn std::fmt::Display| {
            let (name, target, program) = (&self.name, &self.target, program.display());
            ErrorKind::Unavailable.error(format_args!("cannot disassemble {name} for {target} with {program}: {cause}"))
        };
        let output = tempfile::NamedTempFile::new().and_then(|mut file| {
            file.write_all(&self.code)?;
            Command::new(&program).args(options).arg(file.path()).output()
        });
        match output.map_err(|error| failure(&error))? {
            output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            output => Err(failure(&String::from_utf8_lossy(&output.stderr).trim())),
        }
    }
}

/// Looks in the toolkit and then in `PATH`, where Debian adds a version to the name.
fn find_program(backend: Backend, name: &str, advice: &str) -> Result<PathBuf> {
    let in_toolkit = toolkit::roots(backend).flat_map(|root| [root.join("llvm/bin"), root.join("bin")]);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = in_toolkit.chain(env::split_paths(&path).filter(|folder| folder.is_absolute())).collect();
    let names = (19..40).rev().map(|version| format!("{name}-{version}")).chain([format!("{name}{EXE_SUFFIX}")]);
    let mut candidates = folders.iter().flat_map(|folder| names.clone().map(|name| folder.join(name)));
    let missing = || ErrorKind::Unavailable.error(format_args!("{name} was not found: {advice}"));
    candidates.find(|program| program.is_file()).ok_or_else(missing)
}
