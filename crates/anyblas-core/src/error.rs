//! The one error type: a kind for programs to match, and a sentence for people to read.

/// The result of anything in anyblas that can fail.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What went wrong, in broad terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or a setting is wrong. Nothing was written.
    Invalid,
    /// A device, a driver or a compiler is missing.
    Unavailable,
    /// The device lacks a type or a feature, or the job is past one of its limits.
    Unsupported,
    /// Memory could not be allocated.
    OutOfMemory,
    /// A kernel did not compile.
    Compile,
    /// The device or its driver failed.
    Device,
}

impl ErrorKind {
    /// An error of this kind. The message names the operation, the argument, its value and what was expected.
    #[cold]
    pub fn error(self, message: impl ToString) -> Error {
        Error(Box::new((self, message.to_string())))
    }
}

/// A failure with its cause. It is one pointer wide, so that returning success costs a tiny call nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    /// The cold half of [`ensure!`](crate::ensure).
    #[cold]
    #[inline(never)]
    #[doc(hidden)]
    pub fn invalid(message: impl FnOnce() -> String) -> Self {
        ErrorKind::Invalid.error(message())
    }

    /// What went wrong, in broad terms.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

impl std::error::Error for Error {}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.1)
    }
}

// `main` prints a returned error with `Debug`.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}: {self}", self.kind())
    }
}

/// Returns an [`ErrorKind::Invalid`] error with the formatted message unless the condition holds.
///
/// The message takes its values by copy, and only on failure. Borrowing them would keep them all in memory on the path
/// that succeeds, which a tiny call cannot afford.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::invalid(move || format!($($message)+)));
        }
    };
}
