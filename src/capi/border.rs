//! From C's pointers to Rust's references and back.
//!
//! Every function here is safe to call with pointers that follow the rules of `preamble.h`. A null or misaligned
//! pointer becomes an error that names the argument.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::str::FromStr;

use bytemuck::Pod;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::status::guard;
use crate::base::buffer::try_collect;
use crate::base::error::{ensure, room_for};
use crate::base::param_syntax::for_each_pair;
use crate::{Error, Params, Result};

pub fn check_pointer<T>(pointer: *const T, name: &str) -> Result<()> {
    ensure!(!pointer.is_null(), Argument, "`{name}` is NULL");
    ensure!(pointer.is_aligned(), Argument, "`{name}` is not aligned to {} bytes", align_of::<T>());
    Ok(())
}

fn check_array<T>(pointer: *const T, len: usize, name: &str) -> Result<()> {
    ensure!(len <= isize::MAX as usize / size_of::<T>(), Argument, "`{name}` can't have {len} elements");
    check_pointer(pointer, name)
}

pub unsafe fn borrow<'a, T>(handle: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: by the rules, a handle that is not null is live, and nobody is changing it.
    check_pointer(handle, name).map(|()| unsafe { &*handle })
}

pub(super) unsafe fn borrow_mut<'a, T>(handle: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: by the rules, a handle that is not null is live, and this call has it to itself.
    check_pointer(handle, name).map(|()| unsafe { &mut *handle })
}

pub(super) unsafe fn borrow_each<'a, T>(handles: *const *const T, len: usize, name: &str) -> Result<Vec<&'a T>> {
    // SAFETY: by the rules, this is an array of `len` handles.
    unsafe {
        let handles = slice(handles, len, name)?.iter().enumerate();
        handles.map(|(at, &handle)| borrow(handle, &format!("{name}[{at}]"))).collect()
    }
}

/// `None` for a null pointer.
pub(super) unsafe fn borrow_optional<'a, T>(handle: *const T, name: &str) -> Result<Option<&'a T>> {
    // SAFETY: the same demands.
    (!handle.is_null()).then(|| unsafe { borrow(handle, name) }).transpose()
}

/// Where a result goes.
pub unsafe fn slot<'a, T>(out: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: the same demands, for memory that need not be initialised.
    unsafe { borrow_mut(out.cast(), name) }
}

pub unsafe fn slice<'a, T>(values: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    // SAFETY: by the rules, an array has the length given with it.
    check_array(values, len, name).map(|()| unsafe { std::slice::from_raw_parts(values, len) })
}

/// An array at any address, as those that Dask and Arrow take off the network are. It is copied if it is misaligned.
pub unsafe fn numbers<'a, T: Pod>(values: *const T, len: usize, name: &str) -> Result<Cow<'a, [T]>> {
    // SAFETY: the same demands.
    unsafe {
        if values.is_aligned() {
            return slice(values, len, name).map(Cow::Borrowed);
        }
        let bytes = slice(values.cast::<u8>(), len.saturating_mul(size_of::<T>()), name)?;
        try_collect(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)).map(Cow::Owned)
    }
}

pub unsafe fn slice_mut<'a, T>(values: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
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

pub unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: by the rules, a string ends in NUL.
    let text = check_pointer(text, name).map(|()| unsafe { CStr::from_ptr(text) })?;
    text.to_str().map_err(|cause| Error::Argument(format!("`{name}` is not UTF-8: {cause}")))
}

pub unsafe fn texts<'a>(texts: *const *const c_char, len: usize, name: &str) -> Result<Vec<&'a str>> {
    // SAFETY: by the rules, this is an array of `len` strings.
    unsafe {
        slice(texts, len, name)?.iter().enumerate().map(|(at, &one)| text(one, &format!("{name}[{at}]"))).collect()
    }
}

pub(super) unsafe fn parse_params<P: FromStr<Err = Error>>(params: *const c_char) -> Result<P> {
    // SAFETY: the same demands.
    if params.is_null() { "" } else { unsafe { text(params, "params")? } }.parse()
}

/// `base`, with the keys that `params` names changed.
pub(super) unsafe fn changed_params(base: &Params, params: *const c_char) -> Result<Params> {
    // SAFETY: the same demands.
    let (changes, mut changed) = (if params.is_null() { "" } else { unsafe { text(params, "params")? } }, base.clone());
    for_each_pair(changes, |key, value| changed.set(key, value)).map(|()| changed)
}

/// Where a result of `len` elements goes by the header's rule for buffers; `None` if only its length is wanted.
pub(super) unsafe fn room<'a, T>(
    len: usize,
    out: *mut T,
    capacity: usize,
    needed: *mut usize,
) -> Result<Option<&'a mut [T]>> {
    if !needed.is_null() {
        // SAFETY: the same demands.
        unsafe { slot(needed, "needed")? }.write(len);
        if out.is_null() && capacity == 0 {
            return Ok(None);
        }
    }
    // SAFETY: the same demands.
    room_for(len, unsafe { slice_mut(out, capacity, "out")? }).map(Some)
}

/// Hands `result` over by the header's rule for buffers.
pub(super) unsafe fn fill<T: Copy>(result: &[T], out: *mut T, capacity: usize, needed: *mut usize) -> Result<()> {
    // SAFETY: the same demands.
    if let Some(out) = unsafe { room(result.len(), out, capacity, needed)? } {
        out.copy_from_slice(result);
    }
    Ok(())
}

/// [`fill`], row by row whatever the layout of `result`.
pub(super) unsafe fn fill_rows(
    result: ArrayView2<f64>,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> Result<()> {
    // SAFETY: the same demands.
    if let Some(out) = unsafe { room(result.len(), out, capacity, needed)? } {
        ArrayViewMut2::from_shape(result.raw_dim(), out).expect("there is room for each value").assign(&result);
    }
    Ok(())
}

/// [`fill_text`] with every key and its value.
pub(super) unsafe fn fill_params(params: &Params, out: *mut c_char, capacity: usize, needed: *mut usize) -> Result<()> {
    let pairs = Vec::from_iter(params.spelled().iter().map(|(key, value)| format!("{key}={value}")));
    // SAFETY: the same demands.
    unsafe { fill_text(&pairs.join(" "), out, capacity, needed) }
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
