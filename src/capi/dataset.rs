//! `FerroDataset`.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, borrow_mut, create, free, parse_params, slice, text, texts};
use super::handles::{FerroBinMapper, FerroDataset, FerroMatrix};
use super::status::guard;
use crate::Metric;

/// Bins `x`, with the bins of `reference` unless that is NULL. `x` may be freed afterwards.
///
/// A validation set needs the training set as its reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_new(
    x: *const FerroMatrix,
    reference: *const FerroDataset,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (x, params) = (borrow(x, "x")?, parse_params(params)?);
            if reference.is_null() {
                FerroDataset::new(x, &params)
            } else {
                FerroDataset::with_reference(x, borrow(reference, "reference")?, &params)
            }
        })
    }
}

/// Copies each row's label, which must be finite. For several outputs, give as many labels a row, row by row.
///
/// Boosters that already have the dataset keep what it had then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_labels(dataset: *mut FerroDataset, labels: *const f32, len: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_labels(slice(labels, len, "labels")?) })
}

/// Copies the bounds of each row's survival time, for `objective=aft`, in place of any labels. Each array has `len`.
///
/// Equal bounds are an exact time. A lower bound may be 0, and an upper one infinite. They become two labels a row, in
/// which FLT_MAX stands for infinity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_label_bounds(
    dataset: *mut FerroDataset,
    lower: *const f32,
    upper: *const f32,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        borrow_mut(dataset, "dataset")?.set_label_bounds(slice(lower, len, "lower")?, slice(upper, len, "upper")?)
    })
}

/// Copies each row's weight, which must be finite and not negative. A row of weight 0 takes no part in training.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_weights(
    dataset: *mut FerroDataset,
    weights: *const f32,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_weights(slice(weights, len, "weights")?) })
}

/// Copies the raw score that each row starts from, in place of the objective's own starting score. A model with
/// several outputs needs a score for each, row by row.
///
/// The model then holds only what was learnt on top: add a row's base score to its prediction under `raw=true`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_base_scores(
    dataset: *mut FerroDataset,
    scores: *const f64,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_base_scores(slice(scores, len, "scores")?) })
}

/// Copies each row's query id. A query's rows may lie anywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_query_ids(dataset: *mut FerroDataset, ids: *const u64, len: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_query_ids(slice(ids, len, "ids")?) })
}

/// Groups the rows, in order, into queries of these sizes, with the ids 0, 1, 2, ...
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_query_sizes(
    dataset: *mut FerroDataset,
    sizes: *const usize,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_query_sizes(slice(sizes, len, "sizes")?) })
}

/// Gives every row its query's weight, in place of any weights before. Queries are in increasing order of id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_query_weights(
    dataset: *mut FerroDataset,
    weights: *const f32,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_query_weights(slice(weights, len, "weights")?) })
}

/// Copies where each row was shown, from 0, for `debias`. Without them, a row's position is its place in its query.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_positions(
    dataset: *mut FerroDataset,
    positions: *const u32,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_positions(slice(positions, len, "positions")?) })
}

/// Measures `predictions`, one for each row, by a metric such as "auc" or "ndcg@10".
///
/// `params` gives the gains and rules of ranking metrics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_evaluate(
    dataset: *const FerroDataset,
    metric: *const c_char,
    predictions: *const f64,
    len: usize,
    params: *const c_char,
    out: *mut f64,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let (dataset, metric) = (borrow(dataset, "dataset")?, text(metric, "metric")?.parse::<Metric>()?);
            metric.evaluate(dataset, slice(predictions, len, "predictions")?, &parse_params(params)?)
        })
    }
}

/// Copies a name for each feature. The names, which must differ, travel in the model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_feature_names(
    dataset: *mut FerroDataset,
    names: *const *const c_char,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_feature_names(&texts(names, len, "names")?) })
}

/// Copies names for the codes 0 to `len - 1` of a categorical feature. They must differ, and travel in the model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_set_category_names(
    dataset: *mut FerroDataset,
    feature: usize,
    names: *const *const c_char,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(dataset, "dataset")?.set_category_names(feature, &texts(names, len, "names")?) })
}

/// The number of rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_rows(dataset: *const FerroDataset, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(dataset, "dataset")?.rows())) }
}

/// The number of features.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_features(dataset: *const FerroDataset, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(dataset, "dataset")?.features())) }
}

/// The number of pages. There is one, unless `page_rows` asks for more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_pages(dataset: *const FerroDataset, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(dataset, "dataset")?.pages().len())) }
}

/// The number of rows in a page. Pages hold the rows in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_page_rows(dataset: *const FerroDataset, page: usize, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(dataset, "dataset")?.page(page)?.rows().len())) }
}

/// A copy of one feature's bin mapper.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_bin_mapper(
    dataset: *const FerroDataset,
    feature: usize,
    out: *mut *mut FerroBinMapper,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(dataset, "dataset")?.bin_mapper(feature).cloned()) }
}

/// Frees the dataset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_free(dataset: *mut FerroDataset) {
    // SAFETY: the rules.
    unsafe { free(dataset) }
}
