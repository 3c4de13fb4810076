//! Slicing and merging `FerroModel`s.

use std::ffi::c_int;

use super::border::{borrow, borrow_each, create, slice};
use super::handles::FerroModel;

/// The model of every `step`th round from `begin` up to but not including `end`. It keeps the starting scores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_slice(
    model: *const FerroModel,
    begin: usize,
    end: usize,
    step: usize,
    out: *mut *mut FerroModel,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(model, "model")?.slice(begin..end, step)) }
}

/// The model of the listed rounds, in any order and with any repeats. It keeps the starting scores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_select_rounds(
    model: *const FerroModel,
    rounds: *const usize,
    n_rounds: usize,
    out: *mut *mut FerroModel,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(model, "model")?.select_rounds(slice(rounds, n_rounds, "rounds")?)) }
}

/// `model`, followed by the rounds of `later`.
///
/// The starting scores count once. Those of `later` must be 0, as when it was trained on base scores from `model`, or
/// the same, as when both are slices of one model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_append(
    model: *const FerroModel,
    later: *const FerroModel,
    out: *mut *mut FerroModel,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(model, "model")?.append(borrow(later, "later")?)) }
}

/// The model whose scores before the link are the sum of those of `len` models, each times its weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_blend(
    models: *const *const FerroModel,
    weights: *const f64,
    len: usize,
    out: *mut *mut FerroModel,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (models, weights) = (borrow_each(models, len, "models")?, slice(weights, len, "weights")?);
            FerroModel::blend(&Vec::from_iter(models.into_iter().zip(weights.iter().copied())))
        })
    }
}
