//! Status codes, and the calling thread's last error.

use crate::failure::{Failure, Outcome};
use anyblas::ErrorKind;
use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// cuBLAS's codes.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(c_int);

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

impl Status {
    const SUCCESS: Self = Self(0);
    const NOT_INITIALIZED: Self = Self(1);
    const ALLOC_FAILED: Self = Self(3);
    const INVALID_VALUE: Self = Self(7);
    const EXECUTION_FAILED: Self = Self(13);
    const INTERNAL_ERROR: Self = Self(14);
    const NOT_SUPPORTED: Self = Self(15);

    /// Does the work of an exported function. A failure or a panic becomes a status and the last error.
    pub fn of(function: &str, work: impl FnOnce() -> Outcome) -> Self {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => Self::SUCCESS,
            Ok(Err(failure)) => Self::of_failure(&failure).explained(function, failure.error()),
            Err(_) => Self::INTERNAL_ERROR.explained(function, &"anyblas panicked, and said why on standard error"),
        }
    }

    fn of_failure(failure: &Failure) -> Self {
        match failure.error().kind() {
            ErrorKind::Invalid => Self::INVALID_VALUE,
            ErrorKind::Unavailable => Self::NOT_INITIALIZED,
            ErrorKind::Unsupported => Self::NOT_SUPPORTED,
            ErrorKind::OutOfMemory => Self::ALLOC_FAILED,
            ErrorKind::Device => Self::EXECUTION_FAILED,
            _ => Self::INTERNAL_ERROR,
        }
    }

    #[cold]
    fn explained(self, function: &str, cause: &dyn Display) -> Self {
        let message = CString::new(format!("{function}: {cause}").replace('\0', "")).unwrap_or_default();
        // A thread that is exiting has lost its variables.
        _ = LAST_ERROR.try_with(|last| last.replace(message));
        self
    }
}

#[unsafe(no_mangle)]
extern "C" fn anyblasGetLastError() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn anyblasGetStatusString(status: Status) -> *const c_char {
    let text = match status {
        Status::SUCCESS => c"success",
        Status::NOT_INITIALIZED => c"no handle, or no such device",
        Status::ALLOC_FAILED => c"out of memory",
        Status::INVALID_VALUE => c"invalid argument",
        Status::EXECUTION_FAILED => c"the device failed",
        Status::INTERNAL_ERROR => c"internal error",
        Status::NOT_SUPPORTED => c"not supported by the device",
        _ => c"unknown status",
    };
    text.as_ptr()
}
