//! The CPU as a device: an instruction set and a number of threads.

use crate::InstructionSet;
use anyblas_core::{ErrorKind, Result, settings};
use std::num::NonZeroUsize;

/// The processors of this machine. Making one starts no thread and allocates nothing that lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// Always one that this machine runs: kernels rely on that.
    instruction_set: InstructionSet,
    threads: u16,
}

impl Cpu {
    /// The most threads that a call uses, whatever is asked for.
    pub const MAX_THREADS: usize = 256;

    /// The CPU as the environment sets it up.
    ///
    /// `ANYBLAS_CPU` caps the instruction set. The number of threads is `ANYBLAS_NUM_THREADS`, else `OMP_NUM_THREADS`,
    /// else the number of cores that the process may use.
    pub fn from_environment() -> Result<Self> {
        let cap = settings::from_environment("ANYBLAS_CPU", str::parse)?.unwrap_or(InstructionSet::ALL[0]);
        let threads = settings::from_environment("ANYBLAS_NUM_THREADS", thread_count)?
            // That variable is other libraries' too, so a value that means nothing to us is not our error.
            .or_else(|| outermost_thread_count(std::env::var("OMP_NUM_THREADS").ok()?.trim()).ok())
            .unwrap_or_else(cores);
        Ok(Self { instruction_set: InstructionSet::best_up_to(cap), threads: 1 }.with_threads(threads))
    }

    /// The same CPU with the best instruction set that it runs and that is no better than `cap`.
    pub fn with_instruction_set(self, cap: InstructionSet) -> Self {
        Self { instruction_set: InstructionSet::best_up_to(cap), ..self }
    }

    /// The same CPU, using at most this many threads in a call, the caller's among them.
    #[inline]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: threads.get().min(Self::MAX_THREADS) as u16, ..self }
    }

    /// The instruction set that kernels use.
    #[inline]
    pub fn instruction_set(&self) -> InstructionSet {
        self.instruction_set
    }

    /// The most threads that a call uses, at least 1.
    #[inline]
    pub fn threads(&self) -> usize {
        self.threads.into()
    }

    /// The name that the processor gives itself, or else the name of its architecture.
    pub fn model(&self) -> String {
        #[cfg(target_arch = "x86_64")]
        if let Some(brand) = raw_cpuid::CpuId::new().get_processor_brand_string() {
            return brand.as_str().trim().into();
        }
        std::env::consts::ARCH.into()
    }
}

/// The best instruction set and every core that the process may use, whatever the environment says.
impl Default for Cpu {
    fn default() -> Self {
        Self { instruction_set: InstructionSet::best_up_to(InstructionSet::ALL[0]), threads: 1 }.with_threads(cores())
    }
}

fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

fn thread_count(text: &str) -> Result<NonZeroUsize> {
    let invalid = |_| ErrorKind::Invalid.error(format_args!("expected a number of threads, 1 or more, not {text:?}"));
    text.trim().parse().map_err(invalid)
}

/// OpenMP takes a list, with a count for each level of nesting. Job scripts often leave quotes round it.
fn outermost_thread_count(text: &str) -> Result<NonZeroUsize> {
    thread_count(text.trim_matches(['"', '\'']).split(',').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openmp_counts_are_read_as_people_write_them() {
        for text in ["4", "4,2", "4 , 2,1", "\"4\"", "'4,1'", "+4", "04"] {
            assert_eq!(outermost_thread_count(text).map(usize::from), Ok(4), "{text}");
        }
    }

    #[test]
    fn a_wrong_thread_count_is_quoted() {
        for text in ["0", "-1", "many", "2.5"] {
            assert!(thread_count(text).unwrap_err().to_string().ends_with(&format!("not {text:?}")));
        }
    }

    #[test]
    fn a_cap_never_picks_what_the_machine_lacks() {
        let cpu = Cpu::from_environment().unwrap();
        for cap in InstructionSet::ALL {
            let set = cpu.with_instruction_set(cap).instruction_set();
            assert_eq!(Some(set), InstructionSet::available().into_iter().find(|&set| set <= cap));
        }
        assert_eq!(cpu.with_threads(NonZeroUsize::MAX).threads(), Cpu::MAX_THREADS);
    }
}
