//! `FerroBooster`.

use std::ffi::{c_char, c_int, c_void};

use super::border::{
    answer, borrow, borrow_mut, changed_params, create, fill_params, fill_rows, free, parse_params, text,
};
use super::custom::required;
use super::handles::{FerroBooster, FerroDataset, FerroModel};
use super::status::guard;

/// Called on the training call's thread after each round. Returns 0 to go on, or anything else to end the call, which
/// then succeeds. It may use the booster, and change it through a pointer of its own, but must not free it, throw or
/// jump out.
pub type FerroProgress = Option<unsafe extern "C" fn(booster: *const FerroBooster, user_data: *mut c_void) -> c_int>;

/// A booster with no trees yet. `train` must have labels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_new(
    train: *const FerroDataset,
    params: *const c_char,
    out: *mut *mut FerroBooster,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let train = borrow(train, "train")?;
            FerroBooster::new(train, &train.group().share_failure(parse_params(params))?)
        })
    }
}

/// Adds a set to be measured after every round. It must have labels and the training set's bins, and be added
/// before the first round. Sets are numbered from 0 as they are added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_add_validation(
    booster: *mut FerroBooster,
    validation: *const FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(booster, "booster")?.add_validation(borrow(validation, "validation")?) })
}

/// Trains `rounds` more rounds, or fewer if there comes to be a `ferro_booster_stop_reason`, which is no error. If a
/// round fails, those before it remain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_train(booster: *mut FerroBooster, rounds: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(booster, "booster")?.train(rounds) })
}

/// Like `ferro_booster_train`, calling `progress` with `user_data` after each round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_train_with_progress(
    booster: *mut FerroBooster,
    rounds: usize,
    progress: FerroProgress,
    user_data: *mut c_void,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let progress = required(progress, "progress")?;
        borrow_mut(booster, "booster")?.train(0)?;
        // A round at a time, so that no reference to the booster is live while the callback may use it.
        for _ in 0..rounds {
            let done = (*booster).rounds();
            (*booster).train(1)?;
            // Any stop reason, even one that arises within the round, leaves the count as it was.
            if (*booster).rounds() == done || progress(booster, user_data) != 0 {
                break;
            }
        }
        Ok(())
    })
}

/// Changes the parameters that `params` names, from the next round on, and keeps the others. Those that say what the
/// model is, what is measured or what the dataset holds can't change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_set_params(booster: *mut FerroBooster, params: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let booster = borrow_mut(booster, "booster")?;
        booster.set_params(&changed_params(booster.params(), params)?)
    })
}

/// Every parameter that the next round will use, as `key=value` pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_params(
    booster: *const FerroBooster,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_params(borrow(booster, "booster")?.params(), out, capacity, needed) })
}

/// The number of raw scores that a row has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_outputs(booster: *const FerroBooster, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.outputs())) }
}

/// The raw scores after the last round, rows by outputs, of a validation set or of FERRO_TRAINING_SET.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_scores(
    booster: *const FerroBooster,
    set: usize,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_rows(borrow(booster, "booster")?.scores(set)?, out, capacity, needed) })
}

/// The number of rounds trained, with those of a model that is being continued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_rounds(booster: *const FerroBooster, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.rounds())) }
}

/// The value of the named metric after the last round, on a validation set or, under `training_metrics=true`, on
/// FERRO_TRAINING_SET.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_metric(
    booster: *const FerroBooster,
    set: usize,
    metric: *const c_char,
    out: *mut f64,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(booster, "booster")?.evaluation(set, text(metric, "metric")?)) }
}

/// The number of rounds after which the watched metric was best; 0 if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_best_round(booster: *const FerroBooster, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.best_round().unwrap_or(0))) }
}

/// A snapshot of the model, safe on any thread. With `early_stopping`, it ends at the best round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_model(booster: *const FerroBooster, out: *mut *mut FerroModel) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(booster, "booster")?.with_room_for_a_model()?.model())) }
}

/// A snapshot of the model after the last round, whether or not that was the best.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_latest_model(booster: *const FerroBooster, out: *mut *mut FerroModel) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(booster, "booster")?.with_room_for_a_model()?.latest_model())) }
}

/// Frees the booster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_free(booster: *mut FerroBooster) {
    // SAFETY: the rules.
    unsafe { free(booster) }
}
