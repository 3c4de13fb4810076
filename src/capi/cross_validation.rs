//! `FerroCrossValidation`.

use std::ffi::{c_char, c_int, c_void};

use super::border::{answer, borrow, borrow_mut, create, fill, fill_text, free, parse_params, slice, slice_mut, text};
use super::curves::{FerroCurveInfo, curve_at};
use super::custom::{FerroMetric, FerroObjective, FerroRelease, UserData, metric_from, objective_from, required};
use super::handles::{FerroCancelToken, FerroCrossValidation, FerroDataset, FerroModel};
use super::status::guard;
use super::stopping::stop_code;
use crate::base::error::room_for;
use crate::{FoldCurve, Folds, Result};

/// Like `FerroProgress`, called after each round that every fold has.
pub type FerroFoldProgress =
    Option<unsafe extern "C" fn(validation: *const FerroCrossValidation, user_data: *mut c_void) -> c_int>;

unsafe fn curve_of<'a>(validation: *const FerroCrossValidation, curve: usize) -> Result<&'a FoldCurve> {
    // SAFETY: the rules.
    curve_at(unsafe { borrow(validation, "validation")? }.curves(), curve)
}

/// Deals the rows, or the queries if there are any, into `count` folds at random, and gives each row's fold. Unless
/// `stratified` is 0, the folds share each class or range of labels evenly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_folds(
    dataset: *const FerroDataset,
    count: usize,
    stratified: c_int,
    seed: u64,
    out: *mut usize,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let deal = if stratified != 0 { Folds::stratified } else { Folds::random };
        fill(deal(borrow(dataset, "dataset")?, count, seed)?.of_row(), out, capacity, needed)
    })
}

/// A booster for each fold, which is validated on the rows that the fold holds out. `folds` has the fold of each of the
/// `len` rows, from 0. There are 2 to 1024 folds, which may not split a query.
///
/// `early_stopping` watches the mean over the folds, and `time_limit` is for all of them together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_new(
    data: *const FerroDataset,
    folds: *const usize,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroCrossValidation,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let data = borrow(data, "data")?;
            FerroCrossValidation::new(data, &parse_params(params)?, &Folds::given(data, slice(folds, len, "folds")?)?)
        })
    }
}

/// `ferro_booster_set_objective` for every fold. The callback sees one fold's rows at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_set_objective(
    validation: *mut FerroCrossValidation,
    objective: FerroObjective,
    user_data: *mut c_void,
    release: FerroRelease,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let objective = objective_from(objective, UserData::new(user_data, release))?;
        let boosters = borrow_mut(validation, "validation")?.boosters_mut();
        boosters.iter_mut().for_each(|booster| booster.set_objective(objective.clone()));
        Ok(())
    })
}

/// `ferro_booster_add_metric` for every fold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_add_metric(
    validation: *mut FerroCrossValidation,
    name: *const c_char,
    higher_is_better: c_int,
    metric: FerroMetric,
    user_data: *mut c_void,
    release: FerroRelease,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (user_data, name) = (UserData::new(user_data, release), text(name, "name")?);
        let metric = metric_from(name, metric, user_data)?;
        let boosters = borrow_mut(validation, "validation")?.boosters_mut();
        boosters.iter_mut().try_for_each(|booster| booster.add_metric(name, higher_is_better != 0, metric.clone()))
    })
}

/// `ferro_booster_watch` for the mean over the folds. Set 0 is the rows that each holds out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_watch(
    validation: *mut FerroCrossValidation,
    set: usize,
    metric: *const c_char,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (boosters, metric) = (borrow_mut(validation, "validation")?.boosters_mut(), text(metric, "metric")?);
        boosters.iter_mut().try_for_each(|booster| booster.watch(set, metric))
    })
}

/// Trains every fold `rounds` more rounds, or fewer if there comes to be a stop reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_train(validation: *mut FerroCrossValidation, rounds: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(validation, "validation")?.train(rounds) })
}

/// Like `ferro_cross_validation_train`, calling `progress` with `user_data` after each round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_train_with_progress(
    validation: *mut FerroCrossValidation,
    rounds: usize,
    progress: FerroFoldProgress,
    user_data: *mut c_void,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let progress = required(progress, "progress")?;
        borrow_mut(validation, "validation")?.train(0)?;
        // A round at a time, so that no reference to the handle is live while the callback may use it.
        for _ in 0..rounds {
            let done = (*validation).rounds();
            (*validation).train(1)?;
            if (*validation).rounds() == done || progress(validation, user_data) != 0 {
                break;
            }
        }
        Ok(())
    })
}

/// The number of folds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_folds(
    validation: *const FerroCrossValidation,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(validation, "validation")?.boosters().len())) }
}

/// The number of rounds that every fold has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_rounds(
    validation: *const FerroCrossValidation,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(validation, "validation")?.rounds())) }
}

/// The number of rounds after which the mean of the watched metric was best; 0 if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_best_round(
    validation: *const FerroCrossValidation,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(validation, "validation")?.best_round().unwrap_or(0))) }
}

/// Why more training calls would do nothing: one of the FERRO_STOP_* codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_stop_reason(
    validation: *const FerroCrossValidation,
    out: *mut c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(stop_code(borrow(validation, "validation")?.stop_reason()))) }
}

/// Like `ferro_booster_cancel_token`, for all the folds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_cancel_token(
    validation: *const FerroCrossValidation,
    out: *mut *mut FerroCancelToken,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(validation, "validation")?.cancel_token())) }
}

/// The number of curves, in the order of `ferro_booster_curves`. There are none before the first round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_curves(
    validation: *const FerroCrossValidation,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(validation, "validation")?.curves().len())) }
}

/// The set and the direction of `curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_curve_info(
    validation: *const FerroCrossValidation,
    curve: usize,
    out: *mut FerroCurveInfo,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(FerroCurveInfo::of(&curve_of(validation, curve)?.mean))) }
}

/// The name of the metric of `curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_curve_metric(
    validation: *const FerroCrossValidation,
    curve: usize,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&curve_of(validation, curve)?.mean.metric, out, capacity, needed) })
}

/// The mean of `curve` over the folds, after each round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_curve_mean(
    validation: *const FerroCrossValidation,
    curve: usize,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&curve_of(validation, curve)?.mean.values, out, capacity, needed) })
}

/// The standard deviation of `curve` among the folds, dividing by their number, after each round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_curve_spread(
    validation: *const FerroCrossValidation,
    curve: usize,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&curve_of(validation, curve)?.spread, out, capacity, needed) })
}

/// A snapshot of each fold's model, which you must free. With `early_stopping`, they end at the best round of the mean.
/// `out` needs room for `ferro_cross_validation_folds` handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_models(
    validation: *const FerroCrossValidation,
    out: *mut *mut FerroModel,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let validation = borrow(validation, "validation")?;
        let out = room_for(validation.boosters().len(), slice_mut(out, capacity, "out")?)?;
        out.iter_mut().zip(validation.models()).for_each(|(out, model)| *out = Box::into_raw(Box::new(model)));
        Ok(())
    })
}

/// Frees the cross-validation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cross_validation_free(validation: *mut FerroCrossValidation) {
    // SAFETY: the rules.
    unsafe { free(validation) }
}
