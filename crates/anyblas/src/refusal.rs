//! The check that a tiny call can afford.

use anyblas_core::{Error, ErrorKind};

/// Like [`anyblas_core::ensure`], but the message takes its values by copy, and only on failure. Borrowing them would
/// keep them all in memory on the path that succeeds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::refusal::invalid(move || format!($($message)+)));
        }
    };
}

#[cold]
#[inline(never)]
pub(crate) fn invalid(message: impl FnOnce() -> String) -> Error {
    ErrorKind::Invalid.error(message())
}
