//! The CPU back end of anyblas: the seven primitives, written once over a vector layer and run on a thread team.
#![allow(clippy::needless_range_loop, reason = "arrays stay in registers only if loops over plain ranges index them")]

mod blocks;
mod cpu;
mod host;
mod instruction_set;
mod level3;
mod loops;
mod map;
mod matvec;
mod panel;
mod patches;
mod rank_update;
mod reduce;
mod simd;
mod solve_vector;
mod split;
mod strided;
mod team;
mod transpose;
mod workspace;

pub use cpu::Cpu;
pub use host::{member, number};
pub use instruction_set::InstructionSet;

use anyblas_core::Result;
use anyblas_core::primitives::{
    Group, Map, Matmul, Matvec, Primitives, RankUpdate, Reduce, SolveBlock, SolveVector, Strategy,
};

// Each method reaches its kernels through something that is not generic, so every kernel is compiled here and none in a user's crate.
impl Primitives for Cpu {
    #[inline(always)]
    unsafe fn map(&self, job: &Map) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        Ok(unsafe { map::run(*self, job) })
    }

    #[inline(always)]
    unsafe fn reduce(&self, job: &Reduce) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        Ok(unsafe { reduce::run(*self, job) })
    }

    #[inline(always)]
    unsafe fn matvec(&self, job: &Matvec) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { matvec::run(*self, job) }
    }

    #[inline(always)]
    unsafe fn rank_update(&self, job: &RankUpdate) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { rank_update::run(*self, job) }
    }

    #[inline(always)]
    unsafe fn solve_vector(&self, job: &SolveVector) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { solve_vector::run(*self, job) }
    }

    #[inline(always)]
    unsafe fn matmul(&self, job: &Matmul) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { level3::matmul(*self, job) }
    }

    #[inline]
    unsafe fn matmul_groups(&self, groups: &[Group]) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { level3::matmul_groups(*self, groups) }
    }

    #[inline(always)]
    unsafe fn solve_block(&self, job: &SolveBlock) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        unsafe { level3::solve_block(*self, job) }
    }

    #[inline(always)]
    fn solve_block_side(&self, job: &SolveBlock) -> usize {
        level3::solve_block_side(*self, job)
    }
}
