//! SHAP values from a `FerroModel`.

use std::ffi::{c_char, c_int};

use super::border::{borrow, parse_params, slice_mut};
use super::handles::{FerroMatrix, FerroModel};
use super::status::guard;

/// Writes the exact path-dependent TreeSHAP values for `x`: rows by outputs by (features + 1), row-major, with the
/// expected value last. They add up to the raw score, before the link function.
///
/// `params` takes `threads`, `first_round` and `rounds`. A model with linear leaves is FERRO_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_shap(
    model: *const FerroModel,
    x: *const FerroMatrix,
    params: *const c_char,
    out: *mut f64,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        borrow(model, "model")?.shap_into(borrow(x, "x")?, &parse_params(params)?, slice_mut(out, capacity, "out")?)
    })
}

/// Like `ferro_model_shap`, for interaction values: rows by outputs by (features + 1) by (features + 1).
///
/// Each square is symmetric, and its lines add up to the SHAP values: a pair's interaction is halved between its two
/// places, the diagonal has the rest, and the expected value is in the last corner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_shap_interactions(
    model: *const FerroModel,
    x: *const FerroMatrix,
    params: *const c_char,
    out: *mut f64,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (model, x) = (borrow(model, "model")?, borrow(x, "x")?);
        model.shap_interactions_into(x, &parse_params(params)?, slice_mut(out, capacity, "out")?)
    })
}
