//! The CPU primitives of anyblas.
