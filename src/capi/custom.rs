//! The caller's own objective and metrics.

use std::borrow::Cow;
use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

use super::border::{answer, borrow, borrow_mut, fill_rows, text};
use super::handles::{FerroBooster, FerroDataset, FerroMatrix};
use super::status::guard;
use super::stopping::stop_code;
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::{Derivatives, Error, Result, Scored};

/// A set's raw scores, as your own objective or metric is given them. Its pointers are valid until that returns.
#[repr(C)]
pub struct FerroScored {
    /// The bytes of this struct, to which a later release may add fields.
    pub size: usize,
    /// The number of a validation set, or FERRO_TRAINING_SET.
    pub set: usize,
    /// The set, to read its query ids and the like.
    pub data: *const FerroDataset,
    /// The number of rows.
    pub rows: usize,
    /// The number of scores that a row has.
    pub outputs: usize,
    /// What the link function would be applied to, rows by outputs.
    pub scores: *const f64,
    /// The number of labels that a row has.
    pub labels_per_row: usize,
    /// The labels, row by row.
    pub labels: *const f32,
    /// Each row's weight, or NULL if the set has none.
    pub weights: *const f32,
}

/// Writes the derivatives of each row's loss, rows by outputs, into arrays that start as 0. They must be finite and the
/// hessians not negative. They may have any scale, and are used as they are, so apply any weights yourself.
///
/// It runs once a round on the training call's thread, in the midst of that call: it must not use the handle that is
/// being trained, throw or jump out. It returns 0, or anything else to fail the round with FERRO_ERROR_CALLBACK.
pub type FerroObjective = Option<
    unsafe extern "C" fn(
        at: *const FerroScored,
        gradients: *mut f64,
        hessians: *mut f64,
        user_data: *mut c_void,
    ) -> c_int,
>;

/// Writes a metric's value on one set, which must not be NaN. It runs and returns as a `FerroObjective` does.
pub type FerroMetric =
    Option<unsafe extern "C" fn(at: *const FerroScored, value: *mut f64, user_data: *mut c_void) -> c_int>;

/// Called once, when a handle no longer needs `user_data`: as it is freed, as the callback is replaced, or at once if
/// the call that gave it fails. It must not use that handle, throw or jump out. NULL means that there is nothing to do.
pub type FerroRelease = Option<unsafe extern "C" fn(user_data: *mut c_void)>;

/// A callback's user data, which is released with the last closure that holds it.
pub(super) struct UserData(*mut c_void, FerroRelease);

// SAFETY: the pointer is only handed back to the caller, within a call that has the handle to itself.
unsafe impl Send for UserData {}
// SAFETY: likewise.
unsafe impl Sync for UserData {}

impl UserData {
    /// `release` must be safe to call with `pointer`.
    pub(super) unsafe fn new(pointer: *mut c_void, release: FerroRelease) -> Arc<Self> {
        Arc::new(Self(pointer, release))
    }

    pub(super) fn pointer(&self) -> *mut c_void {
        self.0
    }
}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(release) = self.1 {
            // SAFETY: `new` demands it.
            unsafe { release(self.0) }
        }
    }
}

pub(super) fn required<F>(callback: Option<F>, name: &str) -> Result<F> {
    callback.ok_or_else(|| Error::Argument(format!("`{name}` is NULL")))
}

/// `objective` must be safe to call with `user_data` for as long as the closure lives.
pub(super) unsafe fn objective_from(
    objective: FerroObjective,
    user_data: Arc<UserData>,
) -> Result<impl Fn(&Scored, &mut Derivatives) -> Result<()> + Clone + Send + Sync + 'static> {
    let objective = required(objective, "objective")?;
    Ok(move |scored: &Scored, out: &mut Derivatives| {
        let [gradients, hessians] = [out.gradients.as_slice_mut(), out.hessians.as_slice_mut()]
            .map(|it| it.expect("derivatives lie row by row").as_mut_ptr());
        // SAFETY: the caller vouches for the callback, and each array has a value for each score.
        call_with(scored, "the objective", |at| unsafe { objective(at, gradients, hessians, user_data.0) })
    })
}

/// `metric` must be safe to call with `user_data` for as long as the closure lives.
pub(super) unsafe fn metric_from(
    name: &str,
    metric: FerroMetric,
    user_data: Arc<UserData>,
) -> Result<impl Fn(&Scored) -> Result<f64> + Clone + Send + Sync + use<>> {
    let (metric, noun) = (required(metric, "metric")?, format!("the metric `{name}`"));
    Ok(move |scored: &Scored| {
        // A callback that writes nothing is then refused.
        let mut value = f64::NAN;
        // SAFETY: the caller vouches for the callback.
        call_with(scored, &noun, |at| unsafe { metric(at, &raw mut value, user_data.0) })?;
        Ok(value)
    })
}

/// Gives `callback` the C form of `scored`, and turns its status into an error.
fn call_with(scored: &Scored, noun: &str, callback: impl FnOnce(&FerroScored) -> c_int) -> Result<()> {
    let (rows, outputs) = scored.scores.dim();
    let scores = match scored.scores.as_slice() {
        Some(scores) => Cow::Borrowed(scores),
        None => Cow::Owned(try_collect(scored.scores.iter().copied())?),
    };
    let status = callback(&FerroScored {
        size: size_of::<FerroScored>(),
        set: scored.set,
        data: scored.data,
        rows,
        outputs,
        scores: scores.as_ptr(),
        labels_per_row: scored.labels.len() / rows,
        labels: scored.labels.as_ptr(),
        weights: scored.weights.map_or(std::ptr::null(), <[f32]>::as_ptr),
    });
    ensure!(status == 0, Callback, "{noun} failed: its callback returned {status}");
    Ok(())
}

/// Trains on the derivatives that `objective` writes. The parameter `objective` still gives the starting scores and the
/// link function; `custom` gives 0 and none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_set_objective(
    booster: *mut FerroBooster,
    objective: FerroObjective,
    user_data: *mut c_void,
    release: FerroRelease,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let objective = objective_from(objective, UserData::new(user_data, release))?;
        borrow_mut(booster, "booster")?.set_objective(objective);
        Ok(())
    })
}

/// Measures `metric` wherever those of the parameter `metrics` are. Add it before the first round, and again after
/// resuming a checkpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_add_metric(
    booster: *mut FerroBooster,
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
        borrow_mut(booster, "booster")?.add_metric(name, higher_is_better != 0, metric)
    })
}

/// The raw training scores that the next round corrects, rows by outputs: where to take its derivatives. They differ
/// from `ferro_booster_scores` under dropout and `average_rounds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_scores_to_correct(
    booster: *mut FerroBooster,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_rows(borrow_mut(booster, "booster")?.scores_to_correct()?, out, capacity, needed) })
}

/// Trains one round on derivatives such as a `FerroObjective` writes, in dense matrices of rows by outputs. `out`
/// receives FERRO_STOP_NONE if the round was trained, and otherwise the reason why not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_train_on(
    booster: *mut FerroBooster,
    gradients: *const FerroMatrix,
    hessians: *const FerroMatrix,
    out: *mut c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let booster = borrow_mut(booster, "booster")?;
            booster.train_on(borrow(gradients, "gradients")?, borrow(hessians, "hessians")?).map(stop_code)
        })
    }
}
