//! `anyblas._native`: the operations of the Rust API on the arrays of NumPy, PyTorch and CuPy.
//!
//! An operation starts a [`call::Call`], which gives it an [`array::Array`] for each argument, and then runs on
//! [`views`] of those. Whatever differs between the libraries is in `python/anyblas/_libraries.py`.

mod array;
mod call;
mod command;
mod devices;
mod exchange;
mod factor;
mod library;
mod operations;
mod option;
mod structure;
mod views;

/// The native part of anyblas.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        command::_run_command,
        devices::{Combination, Device, Target, devices},
        operations::convolution::{convolve, fold, unfold},
        operations::fused::matmul_fused,
        operations::matrix::{
            add_matrices, add_matrix, copy_matrix, matmul_in_place, matvec_in_place, rank_update,
            rank_update_symmetrized, rearrange, scale_rows, solve, solve_matrix,
        },
        operations::product::{matmul, matmul_groups, matmul_symmetrized, matvec},
        operations::reduction::{absolute_sum, dot, find, largest, norm, sum, wide_dot},
        operations::vector::{
            add, copy, givens, modified_givens, multiply_elements, rotate, rotate_complex, rotate_modified, scale,
            scale_parts, swap,
        },
        structure::{View, conj, lower, upper},
    };
}
