//! The libraries that can be tested or timed, each behind the same one call.

mod cublas;
mod fortran;
mod native;
pub mod search;
mod words;

pub use cublas::Cublas;
pub use fortran::Fortran;
pub use native::Native;

use crate::routines::Case;
use anyblas::{Address, Result, c64};

/// What a call gave back, apart from what it wrote.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// The result of a reduction. An index counts from 0, and is −1 where Fortran gives 0.
    pub value: Option<c64>,
    /// The strategy that anyblas took, if it was called just once.
    pub strategy: Option<&'static str>,
    /// The position, from 1, of the argument that a Fortran routine refused.
    pub refused: Option<usize>,
}

/// A BLAS.
pub trait Subject {
    /// Whether it has the routine, and a way to make this call.
    fn supports(&self, case: &Case) -> bool;

    /// Makes a call that it supports, `repeats` times in a row.
    ///
    /// # Safety
    /// Each address is that of an array in the subject's memory, as long as the case's operand and used by nothing else.
    unsafe fn call(&self, case: &Case, arrays: [Address; 3], repeats: usize) -> Result<Outcome>;
}
