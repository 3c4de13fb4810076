//! Continuing a model, rolling back and refitting.

use std::ffi::{c_char, c_int, c_void};

use super::border::{borrow, borrow_mut, borrow_optional, create, parse_params};
use super::custom::{FerroObjective, UserData, objective_from};
use super::handles::{FerroBooster, FerroDataset, FerroMatrix, FerroModel};
use super::status::guard;
use crate::Refit;

/// A booster that adds rounds to `model`, which may be another library's.
///
/// The model is scored from the bins if they decide all its splits exactly, as they do for the data that it was trained
/// on here. Otherwise `train` needs `keep_values=true`, or the `values` that it was made from, which may else be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_continuing(
    model: *const FerroModel,
    train: *const FerroDataset,
    values: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroBooster,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (model, train) = (borrow(model, "model")?, borrow(train, "train")?);
            let params = train.group().share_failure(parse_params(params))?;
            FerroBooster::continuing(model, train, borrow_optional(values, "values")?, &params)
        })
    }
}

/// Like `ferro_booster_add_validation`, with the `values` that the set was made from, to score a continued model by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_add_validation_with_values(
    booster: *mut FerroBooster,
    validation: *const FerroDataset,
    values: *const FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let booster = borrow_mut(booster, "booster")?;
        booster.add_validation_with_values(borrow(validation, "validation")?, Some(borrow(values, "values")?))
    })
}

/// Undoes the booster's own last `rounds` exactly, with their metrics. It replays those that remain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_roll_back(booster: *mut FerroBooster, rounds: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(booster, "booster")?.roll_back(rounds) })
}

/// A model with the same splits, in which each leaf is `decay` times the old plus 1 - `decay` times what training on
/// `data` would give it. `params` give the objective, the learning rate and the penalties.
///
/// `values` are as for `ferro_booster_continuing`. Unless `objective` is NULL, it gives the derivatives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_refit(
    model: *const FerroModel,
    data: *const FerroDataset,
    values: *const FerroMatrix,
    params: *const c_char,
    decay: f64,
    objective: FerroObjective,
    user_data: *mut c_void,
    out: *mut *mut FerroModel,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (model, data, params) = (borrow(model, "model")?, borrow(data, "data")?, parse_params(params)?);
            let mut refit = Refit::new(data, &params, decay);
            if let Some(values) = borrow_optional(values, "values")? {
                refit = refit.with_values(values);
            }
            if objective.is_some() {
                refit = refit.with_objective(objective_from(objective, UserData::new(user_data, None))?);
            }
            refit.apply(model)
        })
    }
}
