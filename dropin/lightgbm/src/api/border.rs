//! How arguments come in and results and errors go out.
//!
//! Every function here is safe to call with pointers that follow the rules of this module's parent.

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_void};
use std::io::Write;
use std::sync::{Arc, RwLockReadGuard, RwLockWriteGuard};

use ferroboost::internals::{caught, slice, slice_mut, slot, text};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::{self, Handle, Kind};

use crate::booster::{Booster, BoosterHandle, read, write};
use crate::config::Config;
use crate::data::{Data, DataHandle, Layout};
use crate::{log, network};

thread_local! {
    static LAST_ERROR: RefCell<[u8; 512]> = const {
        let mut buffer = [0; 512];
        buffer.split_at_mut(18).0.copy_from_slice(b"Everything is fine");
        RefCell::new(buffer)
    };
}

pub fn last_error() -> *const c_char {
    LAST_ERROR.with(|buffer| buffer.as_ptr().cast())
}

/// The whole of an entry point.
pub fn guard(body: impl FnOnce() -> Result<()>) -> c_int {
    let Err(message) = caught(body) else { return 0 };
    let message = log::fitted(&message);
    let bytes = message.as_bytes_with_nul();
    LAST_ERROR.with_borrow_mut(|buffer| buffer[..bytes.len()].copy_from_slice(bytes));
    // LightGBM does so at any verbosity, and never through the callback.
    _ = writeln!(std::io::stderr(), "[LightGBM] [Fatal] {}", message.to_string_lossy());
    -1
}

/// The whole of an entry point that writes one value.
pub unsafe fn answer<T>(out: *mut T, compute: impl FnOnce() -> Result<T>) -> c_int {
    // SAFETY: the same demands.
    guard(|| unsafe { slot(out, "out") }.and_then(|out| compute().map(|value| _ = out.write(value))))
}

pub unsafe fn put<T>(out: *mut T, name: &str, value: T) -> Result<()> {
    // SAFETY: the same demands.
    unsafe { slot(out, name) }.map(|out| _ = out.write(value))
}

/// The whole of an entry point that makes or changes a dataset. Any other machines learn of its failure.
pub fn guard_data(body: impl FnOnce() -> Result<()>) -> c_int {
    guard(|| network::shared(&network::crew_for_bins(), body()))
}

/// The whole of an entry point that makes a dataset.
pub unsafe fn new_dataset(out: *mut Handle, make: impl FnOnce() -> Result<Data>) -> c_int {
    guard_data(|| {
        // First, so that Arrow input is released whatever fails.
        let data = make()?;
        // SAFETY: the same demands.
        unsafe { slot(out, "out") }.map(|out| _ = out.write(handles::new::<DataHandle>(DataHandle(data.into()))))
    })
}

/// The whole of an entry point that frees a handle, which may be null.
pub unsafe fn free<T: Kind>(handle: Handle) -> c_int {
    // SAFETY: the same demands.
    guard(|| if handle.is_null() { Ok(()) } else { unsafe { handles::free::<T>(handle, "handle") } })
}

/// A number of things, which C gives with a sign.
pub fn count(number: impl Into<i64>, name: &str) -> Result<usize> {
    let number = number.into();
    usize::try_from(number).map_err(|_| Error::Argument(format!("`{name}` is {number}; it can't be negative")))
}

pub fn int(count: usize) -> Result<c_int> {
    count.try_into().map_err(|_| Error::Data(format!("{count} is too great for an int")))
}

/// `None` if there are no parameters.
pub unsafe fn optional_config(parameters: *const c_char) -> Result<Option<Config>> {
    // SAFETY: the same demands.
    let text = if parameters.is_null() { "" } else { unsafe { text(parameters, "parameters")? } };
    (!text.is_empty()).then(|| Config::parse(text)).transpose()
}

pub unsafe fn config(parameters: *const c_char) -> Result<Config> {
    // SAFETY: the same demands.
    unsafe { optional_config(parameters) }.map(Option::unwrap_or_default)
}

pub unsafe fn shared_data<'a>(handle: *const c_void) -> Result<&'a Arc<DataHandle>> {
    // SAFETY: the same demands.
    unsafe { handles::get(handle, "dataset") }
}

pub unsafe fn data<'a>(handle: *const c_void) -> Result<RwLockReadGuard<'a, Data>> {
    // SAFETY: the same demands.
    unsafe { shared_data(handle) }.map(|it| read(&it.0))
}

pub unsafe fn data_mut<'a>(handle: *const c_void) -> Result<RwLockWriteGuard<'a, Data>> {
    // SAFETY: the same demands.
    unsafe { shared_data(handle) }.map(|it| write(&it.0))
}

/// The layout of a `reference`, which may be null.
pub unsafe fn layout(reference: *const c_void) -> Result<Option<Layout>> {
    // SAFETY: the same demands.
    Ok(unsafe { handles::optional::<DataHandle>(reference, "reference")? }.map(|it| read(&it.0).layout.clone()))
}

pub unsafe fn booster<'a>(handle: *const c_void) -> Result<RwLockReadGuard<'a, Booster>> {
    // SAFETY: the same demands.
    unsafe { handles::get::<BoosterHandle>(handle, "booster") }.map(|it| read(&it.0))
}

pub unsafe fn booster_mut<'a>(handle: *const c_void) -> Result<RwLockWriteGuard<'a, Booster>> {
    // SAFETY: the same demands.
    unsafe { handles::get::<BoosterHandle>(handle, "booster") }.map(|it| write(&it.0))
}

/// Runs a `call` that all the booster's machines make, so that its failure on one reaches the others.
pub unsafe fn together<T>(handle: *const c_void, call: impl FnOnce(&mut Booster) -> Result<T>) -> Result<T> {
    // SAFETY: the same demands.
    let mut booster = unsafe { booster_mut(handle) }?;
    let outcome = call(&mut booster);
    network::shared(&booster.crew, outcome)
}

/// Gives the length of `text` with its NUL, and the text itself if that fits.
pub unsafe fn put_text(text: &[u8], buffer_len: i64, out_len: *mut i64, out: *mut c_char) -> Result<()> {
    let needed = text.len() + 1;
    // SAFETY: the same demands.
    unsafe {
        put(out_len, "out_len", needed as i64)?;
        if needed as i64 <= buffer_len {
            terminate(text, slice_mut(out.cast(), needed, "out_str")?);
        }
    }
    Ok(())
}

/// Gives the number of `texts` and the longest's length with its NUL, and fills the `slots` with what fits.
pub unsafe fn put_texts(
    texts: &[impl AsRef<str>],
    (slots, out_len): (c_int, *mut c_int),
    (slot_len, out_slot_len): (usize, *mut usize),
    out: *mut *mut c_char,
) -> Result<()> {
    let longest = texts.iter().map(|text| text.as_ref().len() + 1).max().unwrap_or(0);
    // SAFETY: the same demands.
    unsafe {
        put(out_len, "out_len", int(texts.len())?)?;
        put(out_slot_len, "out_buffer_len", longest)?;
        let filled = if slot_len == 0 { 0 } else { count(slots, "len")?.min(texts.len()) };
        for (text, &slot) in texts.iter().zip(slice(out, filled, "out_strs")?) {
            let kept = text.as_ref().floor_char_boundary(slot_len - 1);
            terminate(&text.as_ref().as_bytes()[..kept], slice_mut(slot.cast(), kept + 1, "out_strs[i]")?);
        }
    }
    Ok(())
}

fn terminate(text: &[u8], out: &mut [u8]) {
    out[..text.len()].copy_from_slice(text);
    out[text.len()] = 0;
}
