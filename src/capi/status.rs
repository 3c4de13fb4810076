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

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs an entry point's body and turns its error or panic into a status and a message.
pub(super) fn guard(body: impl FnOnce() -> Result<()>) -> c_int {
    silence_reported_panics();
    let outer = PANICS_ARE_REPORTED.replace(true);
    let status = guard_without_thread_locals(body);
    PANICS_ARE_REPORTED.set(outer);
    status
}

/// [`guard`] for a call that must not allocate, as a thread's first use of a loaded library's thread-locals does.
pub(super) fn guard_without_thread_locals(body: impl FnOnce() -> Result<()>) -> c_int {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => FERRO_OK,
        Ok(Err(error)) => report(status_of(&error), &error.to_string()),
        Err(payload) => {
            let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            report(FERRO_ERROR_INTERNAL, &format!("internal error: {}", cause.unwrap_or("unknown cause")))
        }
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
        Error::BufferTooSmall { .. } => FERRO_ERROR_BUFFER,
        Error::Io { .. } => FERRO_ERROR_IO,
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
