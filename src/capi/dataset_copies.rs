//! A `FerroDataset` read back, subset and stored.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, create, fill, fill_text, parse_params, slice, text};
use super::handles::FerroDataset;
use super::status::guard;

/// The labels, row by row. Like the other fields, they have no elements unless they were set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_labels(
    dataset: *const FerroDataset,
    out: *mut f32,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(borrow(dataset, "dataset")?.labels(), out, capacity, needed) })
}

/// Each row's weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_weights(
    dataset: *const FerroDataset,
    out: *mut f32,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(borrow(dataset, "dataset")?.weights(), out, capacity, needed) })
}

/// The base scores, row by row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_base_scores(
    dataset: *const FerroDataset,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(borrow(dataset, "dataset")?.base_scores(), out, capacity, needed) })
}

/// Each row's query id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_query_ids(
    dataset: *const FerroDataset,
    out: *mut u64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(dataset, "dataset")?.query_ids()?, out, capacity, needed) })
}

/// Where each row was shown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_positions(
    dataset: *const FerroDataset,
    out: *mut u32,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(borrow(dataset, "dataset")?.positions(), out, capacity, needed) })
}

/// The name of `feature`, or "" if the features have none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_feature_name(
    dataset: *const FerroDataset,
    feature: usize,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(borrow(dataset, "dataset")?.feature_name(feature)?, out, capacity, needed) })
}

/// A hash of what each bin means, of every row's bins, and of its label, weight and the like. Names, kept values, pages
/// and storage play no part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_fingerprint(dataset: *const FerroDataset, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(dataset, "dataset")?.fingerprint()) }
}

/// The listed rows, in their order and with any repeats, under the same bins. Each keeps its label, weight, query id
/// and all else.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_subset(
    dataset: *const FerroDataset,
    rows: *const usize,
    n_rows: usize,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(dataset, "dataset")?.subset(slice(rows, n_rows, "rows")?)) }
}

/// A dataset that shares the bins and the fields of `dataset`, and can be given other labels, weights or names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_copy(dataset: *const FerroDataset, out: *mut *mut FerroDataset) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(dataset, "dataset")?.clone())) }
}

/// All that is needed of a reference, to be saved without its data: the bins and the names, with one row of absent
/// entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_to_reference(
    dataset: *const FerroDataset,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(dataset, "dataset")?.to_reference()) }
}

/// Writes the dataset to a file, atomically: its bins, names, labels and all else that it knows of each row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_save(dataset: *const FerroDataset, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(dataset, "dataset")?.save(text(path, "path")?) })
}

/// Reads a dataset from a file. `params` says how to hold it, and may not ask for other bins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_load(
    path: *const c_char,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroDataset::load(text(path, "path")?, &parse_params(params)?)) }
}

/// The bytes that `ferro_dataset_save` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_to_buffer(
    dataset: *const FerroDataset,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(dataset, "dataset")?.to_bytes()?, out, capacity, needed) })
}

/// Reads a dataset from `len` bytes, as `ferro_dataset_load` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_from_buffer(
    bytes: *const u8,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroDataset::from_bytes(slice(bytes, len, "bytes")?, &parse_params(params)?)) }
}
