//! The anyblas command: lists devices, and tests and times any BLAS.
