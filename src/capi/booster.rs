//! `FerroBooster`.

use std::ffi::{c_char, c_int, c_void};

use super::border::{answer, borrow, borrow_mut, create, free, parse_params, text};
use super::handles::{FerroBooster, FerroDataset, FerroModel};
use super::status::guard;
use crate::Error;

/// Called on the training call's thread after each round. Returns 0 to go on, or anything else to end the call, which
/// then succeeds. It may use the booster, but must not free it, throw or jump out.
pub type FerroProgress = Option<unsafe extern "C" fn(booster: *const FerroBooster, user_data: *mut c_void) -> c_int>;

/// A booster with no trees yet. `train` must have labels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_new(
    train: *const FerroDataset,
    params: *const c_char,
    out: *mut *mut FerroBooster,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBooster::new(borrow(train, "train")?, &parse_params(params)?)) }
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

/// Trains `rounds` more rounds, or fewer if early stopping ends training. If a round fails, those before it remain.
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
        let progress = progress.ok_or_else(|| Error::Argument("`progress` is NULL".into()))?;
        borrow_mut(booster, "booster")?.train(0)?;
        // A round at a time, so that no reference to the booster is live while the callback may use it.
        for _ in 0..rounds {
            if (*booster).has_stopped_early() {
                break;
            }
            (*booster).train(1)?;
            if progress(booster, user_data) != 0 {
                break;
            }
        }
        Ok(())
    })
}

/// The number of rounds trained.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_rounds(booster: *const FerroBooster, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.rounds())) }
}

/// The value of the named metric on a validation set, after the last round.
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

/// The number of rounds after which the first metric on the first validation set was best; 0 if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_best_round(booster: *const FerroBooster, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.best_round().unwrap_or(0))) }
}

/// 1 if early stopping has ended training, so that more training calls do nothing; else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_has_stopped_early(booster: *const FerroBooster, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.has_stopped_early().into())) }
}

/// A snapshot of the model, safe on any thread. With `early_stopping`, it ends at the best round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_model(booster: *const FerroBooster, out: *mut *mut FerroModel) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(booster, "booster")?.model())) }
}

/// Frees the booster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_free(booster: *mut FerroBooster) {
    // SAFETY: the rules.
    unsafe { free(booster) }
}
