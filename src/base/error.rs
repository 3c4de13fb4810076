//! The library's one error type.

use std::path::{Path, PathBuf};

/// The result of a fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Each message names the cause and, where there is one, the place.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is null, out of range or of the wrong length.
    #[error("{0}")]
    Argument(String),
    /// A parameter is unknown, malformed, out of range or at odds with another.
    #[error("{0}")]
    Parameter(String),
    /// The data holds a value that can't be used.
    #[error("{0}")]
    Data(String),
    /// One row's label, weight or the like can't be used. A caller that knows where the row came from can say so.
    #[error("the {noun} of row {row} {problem}")]
    Row {
        /// The row, counted from 0.
        row: usize,
        /// What the value is, such as "label".
        noun: String,
        /// The rest of the sentence, such as "is -1; it must be 0 or more".
        problem: String,
    },
    /// Stored bytes are cut, altered or of another kind.
    #[error("{0}")]
    Format(String),
    /// The request is understood, but this version can't honour it.
    #[error("{0}")]
    Unsupported(String),
    /// The system refused memory or threads.
    #[error("{0}")]
    Resources(String),
    /// The operation is not defined for operands of these kinds.
    #[error("{0}")]
    Type(String),
    /// Sizes or nesting don't fit together.
    #[error("{0}")]
    Shape(String),
    /// A sparse matrix stores other positions than the operation needs.
    #[error("{0}")]
    Pattern(String),
    /// A number in a matrix or a graph is outside what the operation allows.
    #[error("{0}")]
    Value(String),
    /// The modules of a graph are not joined in a way that can run.
    #[error("{0}")]
    Graph(String),
    /// The call needs another to come first.
    #[error("{0}")]
    State(String),
    /// A caller's callback reported a failure.
    #[error("{0}")]
    Callback(String),
    /// Another worker can't be reached, has gone, or is not making the same call.
    #[error("{0}")]
    Group(String),
    /// The caller's buffer can't hold the result.
    #[error("the output buffer holds {capacity} elements, but {needed} are needed")]
    BufferTooSmall {
        /// The number of elements in the result.
        needed: usize,
        /// The number of elements that the buffer holds.
        capacity: usize,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
}

impl Error {
    /// For `map_err`: attaches `path` to the system's error.
    #[doc(hidden)]
    pub fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    /// The refusal of `what` only the processor does.
    pub(crate) fn not_on_device(what: &str) -> Self {
        Self::Unsupported(format!("device=cuda does not support {what}; use device=cpu"))
    }
}

/// Returns the given kind of [`Error`], with a formatted message, unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$kind(format!($($message)+)));
        }
    }};
}
pub use __ensure as ensure;

/// The first `needed` elements of a caller's buffer.
pub(crate) fn room_for<T>(needed: usize, out: &mut [T]) -> Result<&mut [T]> {
    let capacity = out.len();
    out.get_mut(..needed).ok_or(Error::BufferTooSmall { needed, capacity })
}

/// The first `most` of the `items` as a message lists them, and how many are left out.
pub(crate) fn first_few(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = Vec::from_iter(items.take(most)).join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
