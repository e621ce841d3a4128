//! The GPU primitives of anyblas.
