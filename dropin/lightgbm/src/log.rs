//! LightGBM's log. The level and the callback belong to the calling thread.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Arguments;
use std::io::Write;

/// The most bytes in a message, as LightGBM's buffers have 512.
const MOST_BYTES: usize = 511;

pub type Callback = unsafe extern "C" fn(*const c_char);

thread_local! {
    static VERBOSITY: Cell<i32> = const { Cell::new(1) };
    static CALLBACK: Cell<Option<Callback>> = const { Cell::new(None) };
}

macro_rules! warning {
    ($($message:tt)+) => { $crate::log::write(0, c"[LightGBM] [Warning] ", format_args!($($message)+)) };
}

macro_rules! info {
    ($($message:tt)+) => { $crate::log::write(1, c"[LightGBM] [Info] ", format_args!($($message)+)) };
}

pub(crate) use {info, warning};

pub fn set_verbosity(verbosity: i32) {
    VERBOSITY.set(verbosity);
}

/// # Safety
/// The callback takes any C string, for as long as it is set.
pub unsafe fn set_callback(callback: Option<Callback>) {
    CALLBACK.set(callback);
}

pub fn write(least_verbosity: i32, prefix: &CStr, message: Arguments) {
    if VERBOSITY.get() < least_verbosity {
        return;
    }
    let Some(callback) = CALLBACK.get() else {
        // A closed standard output is no reason to fail a call.
        return drop(writeln!(std::io::stdout(), "{}{message}", prefix.to_string_lossy()));
    };
    // The Python package prints what it has gathered when the line's end comes alone.
    for piece in [prefix, &fitted(&message.to_string()), c"\n"] {
        // SAFETY: `set_callback` demands this of it.
        unsafe { callback(piece.as_ptr()) };
    }
}

/// As much of `message` as fits, cut between characters.
pub fn fitted(message: &str) -> CString {
    CString::new(message[..message.floor_char_boundary(MOST_BYTES)].replace('\0', " ")).unwrap_or_default()
}
