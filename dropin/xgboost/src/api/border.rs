//! From the caller's arguments to Rust's and back. Each function here is safe under the rules.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;
use std::sync::Arc;

use ferroboost::Result;
use ferroboost::internals::{caught, check_pointer, slot, text};
use ferroboost::matrix::Format;
use ferroboost_dropin::handles::{self, Handle, Kind};

use crate::config::{self, Config};
use crate::data::array::Array;
use crate::data::matrix::DMatrix;
use crate::data::source::{Reading, Source};
use crate::learner::Booster;
use crate::log;

pub type Text = *const c_char;

thread_local! {
    pub static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Runs an entry point's body, and turns its error or panic into -1 and a message.
pub fn guard(body: impl FnOnce() -> Result<()>) -> c_int {
    caught(body).map_or_else(
        |message| {
            // The slot is gone only while the thread exits, when the status alone must do.
            _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
            -1
        },
        |()| 0,
    )
}

/// The whole of an entry point that writes one value.
pub unsafe fn answer<T>(out: *mut T, compute: impl FnOnce() -> Result<T>) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { slot(out, "out") }.and_then(|out| compute().map(|value| _ = out.write(value))))
}

/// The whole of an entry point that makes a handle.
pub unsafe fn create<T: Kind>(out: *mut Handle, make: impl FnOnce() -> Result<T>) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || make().map(handles::new::<T>)) }
}

/// The whole of an entry point that frees a handle.
pub unsafe fn free<T: Kind>(handle: Handle) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        super::returned::forget(handles::get::<T>(handle, "handle")?);
        handles::free::<T>(handle, "handle")
    })
}

pub unsafe fn put<T>(out: *mut T, name: &str, value: T) -> Result<()> {
    // SAFETY: the rules.
    unsafe { slot(out, name) }.map(|out| _ = out.write(value))
}

pub unsafe fn matrix<'a>(handle: Handle) -> Result<&'a Arc<DMatrix>> {
    // SAFETY: the rules.
    unsafe { handles::get(handle, "DMatrix handle") }
}

pub unsafe fn booster<'a>(handle: Handle) -> Result<&'a Arc<Booster>> {
    // SAFETY: the rules.
    unsafe { handles::get(handle, "Booster handle") }
}

pub unsafe fn config<'a>(config: Text) -> Result<Config<'a>> {
    // SAFETY: the rules.
    Config::parse(unsafe { text(config, "config")? })
}

/// A file's name need not be UTF-8.
/// Null for an empty array, which callers test for.
pub fn start_of<T>(array: &[T]) -> *const T {
    if array.is_empty() { std::ptr::null() } else { array.as_ptr() }
}

pub unsafe fn path<'a>(name: Text) -> Result<&'a Path> {
    use std::os::unix::ffi::OsStrExt;
    check_pointer(name, "fname")?;
    // SAFETY: the rules.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    Ok(Path::new(std::ffi::OsStr::from_bytes(name.strip_prefix(b"file://").unwrap_or(name))))
}

pub unsafe fn owned_texts(texts: *const Text, len: u64, name: &str) -> Result<Vec<String>> {
    // SAFETY: the rules.
    Ok(unsafe { ferroboost::internals::texts(texts, len as usize, name)? }.into_iter().map(String::from).collect())
}

pub unsafe fn array<'a>(interface: Text, name: &str) -> Result<Array<'a>> {
    // SAFETY: the rules, which cover the memory that an interface describes.
    unsafe { Array::parse(&config::parse(text(interface, name)?, name)?) }
}

pub unsafe fn columnar<'a>(data: Text) -> Result<Source<'a>> {
    // SAFETY: as for an array.
    unsafe { Source::columnar(&config::parse(text(data, "data")?, "data")?) }
}

pub unsafe fn compressed<'a>(
    format: Format,
    [offsets, indices, values]: [Text; 3],
    positions: u64,
) -> Result<Source<'a>> {
    // SAFETY: the rules.
    let arrays = unsafe { [array(offsets, "indptr")?, array(indices, "indices")?, array(values, "data")?] };
    Ok(Source::Compressed(format, arrays, positions as usize))
}

/// The threads that the configuration of a new matrix asks for.
pub fn threads(config: &Config) -> Result<usize> {
    let is_by_row = config.integer("data_split_mode")?.is_none_or(|mode| mode == 0);
    ferroboost::internals::ensure!(is_by_row, Unsupported, "Column-wise data split has been removed.");
    Ok(log::threads(config.integer("nthread")?.unwrap_or(0)))
}

pub fn reading(config: &Config) -> Result<Reading> {
    Ok(Reading { missing: config.missing()?, threads: threads(config)? })
}

/// Hands over `texts` on behalf of `owner`.
pub unsafe fn put_texts<O: std::any::Any>(
    owner: &Arc<O>,
    texts: impl IntoIterator<Item = impl AsRef<str>>,
    out_len: *mut u64,
    out: *mut *const Text,
) -> Result<()> {
    super::returned::with(owner, |returned| {
        let texts = returned.texts(texts);
        // SAFETY: the rules.
        unsafe { put(out_len, "out_len", texts.len() as u64).and_then(|()| put(out, "out", start_of(texts))) }
    })
}

/// Hands over `bytes` on behalf of `owner`.
pub unsafe fn put_bytes<O: std::any::Any>(
    owner: &Arc<O>,
    bytes: Vec<u8>,
    out_len: *mut u64,
    out: *mut Text,
) -> Result<()> {
    // SAFETY: the rules.
    unsafe {
        put(out_len, "out_len", bytes.len() as u64)?;
        put(out, "out", super::returned::with(owner, |returned| returned.bytes(bytes)))
    }
}
