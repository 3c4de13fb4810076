//! Handles that C sees as `void *`. Each starts with a tag, so that one kind can't pass for another.

use std::ffi::c_void;
use std::sync::Arc;

use ferroboost::Result;
use ferroboost::internals::{borrow, ensure};

/// A handle, as C has it.
pub type Handle = *mut c_void;

/// Something that a handle can stand for.
pub trait Kind: Send + Sync {
    /// Unlike that of any other kind.
    const TAG: [u8; 8];
    /// What messages call it.
    const NOUN: &'static str;
}

#[repr(C)]
struct Tagged<T> {
    tag: u64,
    value: Arc<T>,
}

/// A new handle, for [`free`] to end.
pub fn new<T: Kind>(value: impl Into<Arc<T>>) -> Handle {
    Box::into_raw(Box::new(Tagged { tag: u64::from_le_bytes(T::TAG), value: value.into() })).cast()
}

/// What the argument `name` stands for.
///
/// # Safety
/// `handle` is null, or a handle of any kind that stays live for `'a`.
pub unsafe fn get<'a, T: Kind>(handle: *const c_void, name: &str) -> Result<&'a Arc<T>> {
    // SAFETY: every kind starts with its tag.
    let tag = unsafe { borrow::<u64>(handle.cast(), name)? };
    ensure!(tag.to_le_bytes() == T::TAG, Argument, "`{name}` is not a {}", T::NOUN);
    // SAFETY: the tag shows that `new` made it for this kind.
    Ok(unsafe { &(*handle.cast::<Tagged<T>>()).value })
}

/// Like [`get`], with `None` for null.
///
/// # Safety
/// As for [`get`].
pub unsafe fn optional<'a, T: Kind>(handle: *const c_void, name: &str) -> Result<Option<&'a Arc<T>>> {
    // SAFETY: the same demands.
    (!handle.is_null()).then(|| unsafe { get(handle, name) }).transpose()
}

/// Ends a handle. Whatever else shares its value keeps that.
///
/// # Safety
/// As for [`get`], and the handle is not used again.
pub unsafe fn free<T: Kind>(handle: Handle, name: &str) -> Result<()> {
    // SAFETY: `get` checks that the handle came from `new`, and the caller gives it up.
    unsafe { get::<T>(handle, name).map(drop).map(|()| drop(Box::from_raw(handle.cast::<Tagged<T>>()))) }
}
