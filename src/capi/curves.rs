//! A booster's metrics, round by round.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, borrow_mut, fill, fill_text, text};
use super::handles::FerroBooster;
use super::status::guard;
use crate::{Curve, Error, Result};

/// Where a curve is measured, and how to read it.
#[repr(C)]
pub struct FerroCurveInfo {
    /// The number of a validation set, or FERRO_TRAINING_SET.
    pub set: usize,
    /// 1 if a greater value means a better model; else 0.
    pub higher_is_better: c_int,
}

impl FerroCurveInfo {
    pub(super) fn of(curve: &Curve) -> Self {
        Self { set: curve.set, higher_is_better: curve.higher_is_better.into() }
    }
}

pub(super) fn curve_at<T>(curves: &[T], curve: usize) -> Result<&T> {
    curves.get(curve).ok_or_else(|| Error::Argument(format!("there is no curve {curve}, of {}", curves.len())))
}

/// The number of curves: one for each metric on each set that is measured. They are numbered from 0 by set, with the
/// training set last, and within a set those of `metrics` come before your own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_curves(booster: *const FerroBooster, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(booster, "booster")?.curves().len())) }
}

/// The set and the direction of `curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_curve_info(
    booster: *const FerroBooster,
    curve: usize,
    out: *mut FerroCurveInfo,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || curve_at(borrow(booster, "booster")?.curves(), curve).map(FerroCurveInfo::of)) }
}

/// The name of the metric of `curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_curve_metric(
    booster: *const FerroBooster,
    curve: usize,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        fill_text(&curve_at(borrow(booster, "booster")?.curves(), curve)?.metric, out, capacity, needed)
    })
}

/// The value of `curve` after each round, but for those of a model that is being continued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_curve_values(
    booster: *const FerroBooster,
    curve: usize,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&curve_at(borrow(booster, "booster")?.curves(), curve)?.values, out, capacity, needed) })
}

/// Lets `metric` on `set` decide the best round, and so early stopping, in place of the first metric on set 0. Choose
/// before the first round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_watch(booster: *mut FerroBooster, set: usize, metric: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(booster, "booster")?.watch(set, text(metric, "metric")?) })
}
