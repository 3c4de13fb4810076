//! `FerroDatasetBuilder`.

use std::ffi::{c_char, c_int};

use super::border::{borrow, borrow_mut, borrow_optional, create, free, parse_params};
use super::handles::{FerroDataset, FerroDatasetBuilder, FerroGroup, FerroMatrix};
use super::status::guard;

/// Starts a dataset of `rows` rows in all, which will come in batches. It will be the very dataset that
/// `ferro_dataset_new` makes from all the rows at once.
///
/// Sample every row in order, push every row in order, and finish. Batches may be dense or sparse, of any size, and cut
/// differently each time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_new(
    rows: usize,
    cols: usize,
    params: *const c_char,
    out: *mut *mut FerroDatasetBuilder,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroDatasetBuilder::new(rows, cols, &parse_params(params)?)) }
}

/// Like `ferro_dataset_builder_new`, with the bins of `dataset`, so that there is nothing to sample.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_with_reference(
    rows: usize,
    dataset: *const FerroDataset,
    params: *const c_char,
    out: *mut *mut FerroDatasetBuilder,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || FerroDatasetBuilder::with_reference(rows, borrow(dataset, "dataset")?, &parse_params(params)?))
    }
}

/// Like `ferro_dataset_builder_new`, for this worker's `rows`, which follow those of the lower ranks in `group`. The
/// bins are those of `reference`, or if that is NULL, those that one machine would choose from all the workers' rows.
///
/// Every worker must make one and finish it. Each needs some rows, and a query must be whole on one. A booster on the
/// shards then gives every worker the very model that one machine would train.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_for_shard(
    rows: usize,
    cols: usize,
    reference: *const FerroDataset,
    group: *const FerroGroup,
    params: *const c_char,
    out: *mut *mut FerroDatasetBuilder,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let group = borrow(group, "group")?;
            let params = group.share_failure(parse_params(params))?;
            FerroDatasetBuilder::for_shard(rows, cols, borrow_optional(reference, "reference")?, group, &params)
        })
    }
}

/// The first pass: keeps those of the next rows that decide the bins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_sample(
    builder: *mut FerroDatasetBuilder,
    batch: *const FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(builder, "builder")?.sample(borrow(batch, "batch")?) })
}

/// The second pass: bins the next rows. `batch` may be freed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_push(
    builder: *mut FerroDatasetBuilder,
    batch: *const FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(builder, "builder")?.push(borrow(batch, "batch")?) })
}

/// The dataset, once every row has been pushed. The builder can then only be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_finish(
    builder: *mut FerroDatasetBuilder,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow_mut(builder, "builder")?.finish()) }
}

/// Frees the builder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_builder_free(builder: *mut FerroDatasetBuilder) {
    // SAFETY: the rules.
    unsafe { free(builder) }
}
