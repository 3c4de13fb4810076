//! The library's version, errors, log and global configuration.

use std::ffi::c_int;

use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::xgboost::objective::CURRENT;

use super::border::{self, LAST_ERROR, Text, answer, guard};
use super::returned::OF_THE_THREAD;
use crate::config::spell;
use crate::log::{CALLBACK, Callback, GLOBAL};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoostVersion(major: *mut c_int, minor: *mut c_int, patch: *mut c_int) {
    for (out, part) in [major, minor, patch].into_iter().zip(CURRENT) {
        // SAFETY: the rules. Any of them may be null.
        _ = unsafe { border::put(out, "", part as c_int) };
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBuildInfo(out: *mut Text) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let absent = ["USE_CUDA", "USE_NCCL", "USE_DLOPEN_NCCL", "USE_RMM", "USE_FEDERATED", "USE_OPENMP", "DEBUG"];
            let present = ["BUILTIN_PREFETCH_PRESENT", "MM_PREFETCH_PRESENT"].map(|key| (key, Value::Truth(true)));
            let own = ("FERROBOOST_VERSION", Value::text_of(env!("CARGO_PKG_VERSION")));
            let info =
                Value::object(absent.map(|key| (key, Value::Truth(false))).into_iter().chain(present).chain([own]));
            Ok(OF_THE_THREAD.with_borrow_mut(|returned| returned.bytes(spell(&info))))
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn XGBGetLastError() -> Text {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// XGBoost has only this one.
#[unsafe(no_mangle)]
pub extern "C" fn XGBGetLastErrorCode() -> c_int {
    -1
}

#[unsafe(no_mangle)]
pub extern "C" fn XGBRegisterLogCallback(callback: Option<Callback>) -> c_int {
    CALLBACK.set(callback);
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBSetGlobalConfig(config: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| GLOBAL.get().changed(&unsafe { border::config(config)? }).map(|changed| GLOBAL.set(changed)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBGetGlobalConfig(out: *mut Text) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(OF_THE_THREAD.with_borrow_mut(|it| it.bytes(spell(&GLOBAL.get().document()))))) }
}
