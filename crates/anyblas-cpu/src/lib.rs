//! The CPU back end of anyblas: the seven primitives, written once over a vector layer and run on a thread team.

mod cpu;
#[allow(dead_code)]
mod host;
mod instruction_set;
mod level3;
#[allow(dead_code, unused_macros, unused_imports)]
mod simd;
#[allow(dead_code)]
mod team;
#[allow(dead_code)]
mod workspace;

pub use cpu::Cpu;
pub use instruction_set::InstructionSet;

use anyblas_core::primitives::{
    Map, Matmul, Matvec, Primitives, RankUpdate, Reduce, SolveBlock, SolveVector, Strategy,
};
use anyblas_core::{ErrorKind, Result};

fn unsupported(primitive: &str) -> Result<Strategy> {
    Err(ErrorKind::Unsupported.error(format_args!("the CPU has no {primitive} yet")))
}

// Each method calls a function that is not generic, so every kernel is compiled here and none in a user's crate.
impl Primitives for Cpu {
    #[inline]
    unsafe fn map(&self, _: &Map) -> Result<Strategy> {
        unsupported("map")
    }

    #[inline]
    unsafe fn reduce(&self, _: &Reduce) -> Result<Strategy> {
        unsupported("reduce")
    }

    #[inline]
    unsafe fn matvec(&self, _: &Matvec) -> Result<Strategy> {
        unsupported("matvec")
    }

    #[inline]
    unsafe fn rank_update(&self, _: &RankUpdate) -> Result<Strategy> {
        unsupported("rank_update")
    }

    #[inline]
    unsafe fn solve_vector(&self, _: &SolveVector) -> Result<Strategy> {
        unsupported("solve_vector")
    }

    #[inline]
    unsafe fn matmul(&self, job: &Matmul) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { level3::matmul(*self, job) }
    }

    #[inline]
    unsafe fn solve_block(&self, job: &SolveBlock) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { level3::solve_block(*self, job) }
    }

    #[inline]
    fn solve_block_side(&self, job: &SolveBlock) -> usize {
        level3::solve_block_side(job)
    }
}
