//! Why training stops, and `FerroCancelToken`.

use std::ffi::c_int;

use super::border::{answer, borrow, borrow_mut, create, free};
use super::handles::{FerroBooster, FerroCancelToken};
use super::status::{guard, guard_without_thread_locals};
use crate::Stop;

/// Training may go on.
pub const FERRO_STOP_NONE: c_int = 0;
/// The watched metric has not improved for `early_stopping` rounds.
pub const FERRO_STOP_EARLY_STOPPING: c_int = 1;
/// `time_limit` is spent.
pub const FERRO_STOP_TIME_LIMIT: c_int = 2;
/// The cancel token is cancelled.
pub const FERRO_STOP_CANCELLED: c_int = 3;

pub(super) fn stop_code(stop: Option<Stop>) -> c_int {
    match stop {
        None => FERRO_STOP_NONE,
        Some(Stop::EarlyStopping) => FERRO_STOP_EARLY_STOPPING,
        Some(Stop::TimeLimit) => FERRO_STOP_TIME_LIMIT,
        Some(Stop::Cancelled) => FERRO_STOP_CANCELLED,
    }
}

/// Why more training calls would do nothing: one of the FERRO_STOP_* codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_stop_reason(booster: *const FerroBooster, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(stop_code(borrow(booster, "booster")?.stop_reason()))) }
}

/// A handle to the token that the booster obeys. Get it before training; any thread may then use it during training,
/// and it may outlive the booster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_cancel_token(
    booster: *const FerroBooster,
    out: *mut *mut FerroCancelToken,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(booster, "booster")?.cancel_token())) }
}

/// Makes the booster obey `token` in place of the one before. Several boosters may share a token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_booster_set_cancel_token(
    booster: *mut FerroBooster,
    token: *const FerroCancelToken,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        borrow_mut(booster, "booster")?.set_cancel_token(borrow(token, "token")?.clone());
        Ok(())
    })
}

/// A token that is not cancelled, and that no booster obeys yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cancel_token_new(out: *mut *mut FerroCancelToken) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(FerroCancelToken::default())) }
}

/// Makes training return before its next tree, until the token is reset. A round that is not complete leaves no trace.
/// Given a token, it neither locks nor allocates, so a signal handler may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cancel_token_cancel(token: *const FerroCancelToken) -> c_int {
    // SAFETY: the rules.
    guard_without_thread_locals(|| unsafe { borrow(token, "token") }.map(FerroCancelToken::cancel))
}

/// Lets training go on again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cancel_token_reset(token: *const FerroCancelToken) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(token, "token") }.map(FerroCancelToken::reset))
}

/// 1 if the token has been cancelled since it was last reset; else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cancel_token_is_cancelled(token: *const FerroCancelToken, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(token, "token")?.is_cancelled().into())) }
}

/// Frees the handle. Boosters that obey the token go on doing so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_cancel_token_free(token: *mut FerroCancelToken) {
    // SAFETY: the rules.
    unsafe { free(token) }
}
