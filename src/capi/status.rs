//! Status codes, the last message, and the guard that keeps panics on our side of the border.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use super::border::fill_text;
use crate::base::workers::PANICS_ARE_REPORTED;
use crate::{Error, Result, Simd};

/// The call succeeded.
pub const FERRO_OK: c_int = 0;
/// An argument is NULL, out of range or of the wrong length.
pub const FERRO_ERROR_ARGUMENT: c_int = 1;
/// A parameter is unknown, malformed, out of range or at odds with another.
pub const FERRO_ERROR_PARAMETER: c_int = 2;
/// The data holds a value that can't be used.
pub const FERRO_ERROR_DATA: c_int = 3;
/// Stored bytes are cut, altered or of another kind.
pub const FERRO_ERROR_FORMAT: c_int = 4;
/// The request is understood, but this version can't honour it.
pub const FERRO_ERROR_UNSUPPORTED: c_int = 5;
/// The system refused memory or threads.
pub const FERRO_ERROR_RESOURCES: c_int = 6;
/// The output buffer is too small.
pub const FERRO_ERROR_BUFFER: c_int = 7;
/// A file could not be read or written.
pub const FERRO_ERROR_IO: c_int = 8;
/// A fault in the library. Free the handles that the call was changing, and please report the message.
pub const FERRO_ERROR_INTERNAL: c_int = 9;
/// The operation is not defined for operands of these kinds.
pub const FERRO_ERROR_TYPE: c_int = 10;
/// Sizes or nesting don't fit together.
pub const FERRO_ERROR_SHAPE: c_int = 11;
/// A sparse matrix stores other positions than the operation needs.
pub const FERRO_ERROR_PATTERN: c_int = 12;
/// A number in a matrix or a graph is outside what the operation allows.
pub const FERRO_ERROR_VALUE: c_int = 13;
/// The modules of a graph are not joined in a way that can run.
pub const FERRO_ERROR_GRAPH: c_int = 14;
/// The call needs another to come first.
pub const FERRO_ERROR_STATE: c_int = 15;
/// Your own objective, metric, module or source of batches reported a failure.
pub const FERRO_ERROR_CALLBACK: c_int = 16;
/// Another worker has failed, has gone, can't be reached or is not making the same calls.
pub const FERRO_ERROR_GROUP: c_int = 17;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs an entry point's body and turns its error or panic into a status and a message.
pub(super) fn guard(body: impl FnOnce() -> Result<()>) -> c_int {
    quietly(|| guard_without_thread_locals(body))
}

/// Runs the body of another library's entry point, and turns its error or panic into a message.
pub fn caught<T>(body: impl FnOnce() -> Result<T>) -> std::result::Result<T, String> {
    let outcome = quietly(|| panic::catch_unwind(AssertUnwindSafe(body)));
    outcome.map_err(|payload| describe(&*payload))?.map_err(|error| error.to_string())
}

fn quietly<T>(body: impl FnOnce() -> T) -> T {
    silence_reported_panics();
    let outer = PANICS_ARE_REPORTED.replace(true);
    let result = body();
    PANICS_ARE_REPORTED.set(outer);
    result
}

fn describe(payload: &(dyn std::any::Any + Send)) -> String {
    let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    format!("internal error: {}", cause.unwrap_or("unknown cause"))
}

/// [`guard`] for a call that must not allocate, as a thread's first use of a loaded library's thread-locals does.
pub(super) fn guard_without_thread_locals(body: impl FnOnce() -> Result<()>) -> c_int {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => FERRO_OK,
        Ok(Err(error)) => report(status_of(&error), &error.to_string()),
        Err(payload) => report(FERRO_ERROR_INTERNAL, &describe(&*payload)),
    }
}

#[cold]
#[inline(never)]
fn report(status: c_int, message: &str) -> c_int {
    // The slot is gone only while the thread exits, when the status alone must do.
    let _ = LAST_ERROR.try_with(|last| last.replace(CString::new(message.replace('\0', "\\0")).unwrap_or_default()));
    status
}

fn status_of(error: &Error) -> c_int {
    match error {
        Error::Argument(_) => FERRO_ERROR_ARGUMENT,
        Error::Parameter(_) => FERRO_ERROR_PARAMETER,
        Error::Data(_) | Error::Row { .. } => FERRO_ERROR_DATA,
        Error::Format(_) => FERRO_ERROR_FORMAT,
        Error::Unsupported(_) => FERRO_ERROR_UNSUPPORTED,
        Error::Resources(_) => FERRO_ERROR_RESOURCES,
        Error::Type(_) => FERRO_ERROR_TYPE,
        Error::Shape(_) => FERRO_ERROR_SHAPE,
        Error::Pattern(_) => FERRO_ERROR_PATTERN,
        Error::Value(_) => FERRO_ERROR_VALUE,
        Error::Graph(_) => FERRO_ERROR_GRAPH,
        Error::State(_) => FERRO_ERROR_STATE,
        Error::Callback(_) => FERRO_ERROR_CALLBACK,
        Error::BufferTooSmall { .. } => FERRO_ERROR_BUFFER,
        Error::Io { .. } => FERRO_ERROR_IO,
        Error::Group(_) => FERRO_ERROR_GROUP,
    }
}

/// Rust prints a panic before unwinding it. Ours come back as messages; a Rust host's own still print.
fn silence_reported_panics() {
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.load(Ordering::Relaxed) && !std::thread::panicking() && !INSTALLED.swap(true, Ordering::Relaxed) {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !PANICS_ARE_REPORTED.get() {
                print(info);
            }
        }));
    }
}

/// The message of this thread's last failed call, or "". Valid until this thread's next failed call, or its end.
#[unsafe(no_mangle)]
pub extern "C" fn ferro_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The version of the library that is running, as "major.minor.patch". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ferro_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The instruction set that training uses here: "portable", "avx2" or "avx512".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_simd_level(out: *mut c_char, capacity: usize, needed: *mut usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(Simd::active()?.name(), out, capacity, needed) })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;
    use crate::base::workers::Workers;

    #[test]
    fn a_panic_on_a_worker_becomes_the_callers_message() {
        let status = guard(|| {
            Workers::new(2)?.map(0..4, |task| assert!(task != 3, "task {task} broke"));
            Ok(())
        });
        assert_eq!(status, FERRO_ERROR_INTERNAL);
        // SAFETY: the pointer is valid until this thread's next failure.
        assert_eq!(unsafe { CStr::from_ptr(ferro_last_error()) }, c"internal error: task 3 broke");
    }
}
