//! `FerroModel`.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, create, fill, fill_text, free, parse_params, slice, slice_mut, text};
use super::handles::{FerroMatrix, FerroModel};
use super::status::{guard, guard_without_thread_locals};
use crate::{Error, Format, PositionBias};

/// The ratio t+ of `debias=pairwise`: the propensity of a click, relative to the first position.
pub const FERRO_BIAS_CLICKED: c_int = 0;
/// The ratio t- of `debias=pairwise`, for unclicked documents.
pub const FERRO_BIAS_UNCLICKED: c_int = 1;
/// The offset of `debias=additive`: what showing a document there adds to its score.
pub const FERRO_BIAS_OFFSET: c_int = 2;

/// Writes the predictions for `x`: rows by outputs, row-major, after the link function.
///
/// `params` takes `threads`, and `raw=true` for the scores before the link function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_predict(
    model: *const FerroModel,
    x: *const FerroMatrix,
    params: *const c_char,
    out: *mut f64,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        borrow(model, "model")?.predict_into(borrow(x, "x")?, &parse_params(params)?, slice_mut(out, capacity, "out")?)
    })
}

/// Writes the predictions for `n_rows` row-major rows of `cols` values, as `ferro_model_predict` does.
///
/// It runs on the calling thread, and neither allocates nor locks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_predict_rows(
    model: *const FerroModel,
    rows: *const f32,
    n_rows: usize,
    cols: usize,
    out: *mut f64,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard_without_thread_locals(|| unsafe {
        let rows = slice(rows, n_rows.saturating_mul(cols), "rows")?;
        borrow(model, "model")?.predict_rows(rows, cols, slice_mut(out, capacity, "out")?)
    })
}

/// Like `ferro_model_predict_rows`, for rows of doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_predict_rows_f64(
    model: *const FerroModel,
    rows: *const f64,
    n_rows: usize,
    cols: usize,
    out: *mut f64,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard_without_thread_locals(|| unsafe {
        let rows = slice(rows, n_rows.saturating_mul(cols), "rows")?;
        borrow(model, "model")?.predict_rows(rows, cols, slice_mut(out, capacity, "out")?)
    })
}

/// The number of values that `ferro_model_predict` writes for a row, given `params`. It is `ferro_model_outputs`,
/// unless the model predicts the number of the best class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_predict_width(
    model: *const FerroModel,
    params: *const c_char,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(model, "model")?.width(&parse_params(params)?))) }
}

/// Writes the index of the leaf that each row reaches in each tree: rows by trees, row-major. A model from another
/// library numbers its leaves as that library does. `params` takes `threads`, `first_round` and `rounds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_predict_leaves(
    model: *const FerroModel,
    x: *const FerroMatrix,
    params: *const c_char,
    out: *mut u32,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        borrow(model, "model")?.predict_leaves_into(
            borrow(x, "x")?,
            &parse_params(params)?,
            slice_mut(out, capacity, "out")?,
        )
    })
}

/// A new model that by default predicts what this one does under the `raw`, `first_round` and `rounds` of `params`.
/// That is the way to give them to `ferro_model_predict_rows`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_narrowed(
    model: *const FerroModel,
    params: *const c_char,
    out: *mut *mut FerroModel,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(model, "model")?.narrowed(&parse_params(params)?)) }
}

/// Writes the model to a file, atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_save(model: *const FerroModel, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(model, "model")?.save(text(path, "path")?) })
}

/// Writes the model to a file in another format, atomically. `format` is `native`, `xgboost-json`, `xgboost-ubjson`,
/// `lightgbm`, `onnx`, `elasticsearch` (OpenSearch too) or `solr`. A model that the format can't express is
/// FERRO_ERROR_UNSUPPORTED, and the message says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_export(
    model: *const FerroModel,
    format: *const c_char,
    path: *const c_char,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(model, "model")?.export(text(format, "format")?.parse()?, text(path, "path")?) })
}

/// The bytes that `ferro_model_export` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_export_to_buffer(
    model: *const FerroModel,
    format: *const c_char,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        fill(&borrow(model, "model")?.export_bytes(text(format, "format")?.parse()?)?, out, capacity, needed)
    })
}

/// Reads a model from a file: ours, XGBoost's JSON or UBJSON, or LightGBM's text, told apart by their content.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_load(path: *const c_char, out: *mut *mut FerroModel) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroModel::load(text(path, "path")?)) }
}

/// The bytes that `ferro_model_save` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_to_buffer(
    model: *const FerroModel,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(model, "model")?.export_bytes(Format::Native)?, out, capacity, needed) })
}

/// Reads a model from `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_from_buffer(bytes: *const u8, len: usize, out: *mut *mut FerroModel) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroModel::from_bytes(slice(bytes, len, "bytes")?)) }
}

/// The number of columns that the model scores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_features(model: *const FerroModel, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(model, "model")?.forest().features)) }
}

/// The number of raw scores that a row has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_outputs(model: *const FerroModel, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(model, "model")?.forest().outputs())) }
}

/// The number of trees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_trees(model: *const FerroModel, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(model, "model")?.forest().trees.len())) }
}

/// The number of boosting rounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_rounds(model: *const FerroModel, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(model, "model")?.forest().rounds())) }
}

/// The name of a feature, or "" if the features have none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_feature_name(
    model: *const FerroModel,
    feature: usize,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(borrow(model, "model")?.forest().feature_name(feature)?, out, capacity, needed) })
}

/// The code to score for the category `name` of a feature; NaN, which is always safe to score, if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_category_code(
    model: *const FerroModel,
    feature: usize,
    name: *const c_char,
    out: *mut f64,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(model, "model")?.forest().category_code(feature, text(name, "name")?)) }
}

/// What a ranker has learnt of each position, from 0. `kind` is FERRO_BIAS_*; the result is empty if the model has none
/// of that kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_position_bias(
    model: *const FerroModel,
    kind: c_int,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let bias = borrow(model, "model")?.forest().position_bias.as_ref();
        let values = match kind {
            FERRO_BIAS_CLICKED => bias.and_then(PositionBias::ratios).map(|ratios| ratios.clicked),
            FERRO_BIAS_UNCLICKED => bias.and_then(PositionBias::ratios).map(|ratios| ratios.unclicked),
            FERRO_BIAS_OFFSET => bias.and_then(PositionBias::offsets),
            _ => return Err(Error::Argument(format!("`kind` is {kind}, which is no kind of position bias"))),
        };
        fill(values.unwrap_or_default(), out, capacity, needed)
    })
}

/// Frees the model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_free(model: *mut FerroModel) {
    // SAFETY: the rules.
    unsafe { free(model) }
}
