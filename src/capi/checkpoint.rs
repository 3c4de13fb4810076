//! `FerroCheckpoint`.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, borrow_each, changed_params, create, fill, fill_params, free, slice, text};
use super::handles::{FerroBooster, FerroCheckpoint, FerroDataset};
use super::status::guard;

/// The booster's state after the last round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_checkpoint(
    booster: *const FerroBooster,
    out: *mut *mut FerroCheckpoint,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(booster, "booster")?.checkpoint()) }
}

/// A booster that goes on, bit for bit, as the one that took `checkpoint` would have. It needs the same training set
/// and the same `n_validation` validation sets, in order, and any objective or metrics of your own must be given again.
///
/// `params` change the checkpoint's as in `ferro_booster_set_params`. `threads`, `simd`, `device` and `time_limit` are
/// not recorded, so give them here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_resume(
    checkpoint: *const FerroCheckpoint,
    train: *const FerroDataset,
    validation: *const *const FerroDataset,
    n_validation: usize,
    params: *const c_char,
    out: *mut *mut FerroBooster,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (checkpoint, train) = (borrow(checkpoint, "checkpoint")?, borrow(train, "train")?);
            let validation = borrow_each(validation, n_validation, "validation")?;
            let params = train.group().share_failure(changed_params(checkpoint.params(), params))?;
            FerroBooster::resume(checkpoint, train, &validation, &params)
        })
    }
}

/// The number of rounds trained.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_rounds(checkpoint: *const FerroCheckpoint, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(checkpoint, "checkpoint")?.rounds())) }
}

/// Every parameter that was in force, as `key=value` pairs, with the defaults for those that are not recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_params(
    checkpoint: *const FerroCheckpoint,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_params(borrow(checkpoint, "checkpoint")?.params(), out, capacity, needed) })
}

/// Writes the checkpoint to a file, atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_save(checkpoint: *const FerroCheckpoint, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(checkpoint, "checkpoint")?.save(text(path, "path")?) })
}

/// Reads a checkpoint from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_load(path: *const c_char, out: *mut *mut FerroCheckpoint) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroCheckpoint::load(text(path, "path")?)) }
}

/// The bytes that `ferro_checkpoint_save` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_to_buffer(
    checkpoint: *const FerroCheckpoint,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(checkpoint, "checkpoint")?.to_bytes()?, out, capacity, needed) })
}

/// Reads a checkpoint from `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_from_buffer(
    bytes: *const u8,
    len: usize,
    out: *mut *mut FerroCheckpoint,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroCheckpoint::from_bytes(slice(bytes, len, "bytes")?)) }
}

/// Frees the checkpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_checkpoint_free(checkpoint: *mut FerroCheckpoint) {
    // SAFETY: the rules.
    unsafe { free(checkpoint) }
}
