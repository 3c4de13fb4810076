//! From C's pointers to Rust's references and back.
//!
//! Every function here is safe to call with pointers that follow the rules of `preamble.h`. A null or misaligned
//! pointer becomes an error that names the argument.

use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::str::FromStr;

use super::status::guard;
use crate::base::error::{ensure, room_for};
use crate::{Error, Result};

pub(super) fn check_pointer<T>(pointer: *const T, name: &str) -> Result<()> {
    ensure!(!pointer.is_null(), Argument, "`{name}` is NULL");
    ensure!(pointer.is_aligned(), Argument, "`{name}` is not aligned to {} bytes", align_of::<T>());
    Ok(())
}

fn check_array<T>(pointer: *const T, len: usize, name: &str) -> Result<()> {
    ensure!(len <= isize::MAX as usize / size_of::<T>(), Argument, "`{name}` can't have {len} elements");
    check_pointer(pointer, name)
}

pub(super) unsafe fn borrow<'a, T>(handle: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: by the rules, a handle that is not null is live, and nobody is changing it.
    check_pointer(handle, name).map(|()| unsafe { &*handle })
}

pub(super) unsafe fn borrow_mut<'a, T>(handle: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: by the rules, a handle that is not null is live, and this call has it to itself.
    check_pointer(handle, name).map(|()| unsafe { &mut *handle })
}

/// Where a result goes.
pub(super) unsafe fn slot<'a, T>(out: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: the same demands, for memory that need not be initialised.
    unsafe { borrow_mut(out.cast(), name) }
}

pub(super) unsafe fn slice<'a, T>(values: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    // SAFETY: by the rules, an array has the length given with it.
    check_array(values, len, name).map(|()| unsafe { std::slice::from_raw_parts(values, len) })
}

pub(super) unsafe fn slice_mut<'a, T>(values: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
    if len == 0 {
        return Ok(&mut []);
    }
    // SAFETY: by the rules, an array has the length given with it.
    check_array(values, len, name).map(|()| unsafe { std::slice::from_raw_parts_mut(values, len) })
}

/// `None` for a null pointer, whatever the length.
pub(super) unsafe fn optional_slice<'a, T>(values: *const T, len: usize, name: &str) -> Result<Option<&'a [T]>> {
    // SAFETY: the same demands.
    (!values.is_null()).then(|| unsafe { slice(values, len, name) }).transpose()
}

pub(super) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: by the rules, a string ends in NUL.
    let text = check_pointer(text, name).map(|()| unsafe { CStr::from_ptr(text) })?;
    text.to_str().map_err(|cause| Error::Argument(format!("`{name}` is not UTF-8: {cause}")))
}

pub(super) unsafe fn texts<'a>(texts: *const *const c_char, len: usize, name: &str) -> Result<Vec<&'a str>> {
    // SAFETY: by the rules, this is an array of `len` strings.
    unsafe {
        slice(texts, len, name)?.iter().enumerate().map(|(at, &one)| text(one, &format!("{name}[{at}]"))).collect()
    }
}

pub(super) unsafe fn parse_params<P: FromStr<Err = Error>>(params: *const c_char) -> Result<P> {
    // SAFETY: the same demands.
    if params.is_null() { "" } else { unsafe { text(params, "params")? } }.parse()
}

/// Hands `result` over by the header's rule for buffers.
pub(super) unsafe fn fill<T: Copy>(result: &[T], out: *mut T, capacity: usize, needed: *mut usize) -> Result<()> {
    if !needed.is_null() {
        // SAFETY: the same demands.
        unsafe { slot(needed, "needed")? }.write(result.len());
        if out.is_null() && capacity == 0 {
            return Ok(());
        }
    }
    // SAFETY: the same demands.
    room_for(result.len(), unsafe { slice_mut(out, capacity, "out")? })?.copy_from_slice(result);
    Ok(())
}

pub(super) unsafe fn fill_text(result: &str, out: *mut c_char, capacity: usize, needed: *mut usize) -> Result<()> {
    // SAFETY: the same demands.
    unsafe { fill(&[result.as_bytes(), &[0]].concat(), out.cast(), capacity, needed) }
}

/// The whole of an entry point that writes one value.
pub(super) unsafe fn answer<T>(out: *mut T, compute: impl FnOnce() -> Result<T>) -> c_int {
    guard(|| {
        // SAFETY: the same demands.
        unsafe { slot(out, "out")? }.write(compute()?);
        Ok(())
    })
}

/// The whole of an entry point that makes a handle.
pub(super) unsafe fn create<T>(out: *mut *mut T, make: impl FnOnce() -> Result<T>) -> c_int {
    // SAFETY: the same demands.
    unsafe { answer(out, || Ok(Box::into_raw(Box::new(make()?)))) }
}

/// The whole of an entry point that frees a handle.
pub(super) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        guard(|| {
            // SAFETY: by the rules, the handle came from `create` and is not used again.
            drop(unsafe { Box::from_raw(handle) });
            Ok(())
        });
    }
}
