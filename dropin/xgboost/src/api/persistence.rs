//! Saving and loading models, configurations and snapshots.

use std::ffi::{c_int, c_void};

use ferroboost::internals::slice;
use ferroboost_dropin::handles::Handle;

use super::border::{self, Text, booster, guard, path, put, put_bytes};
use super::returned;
use crate::config::{Config, spell};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSaveModel(handle: Handle, name: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { booster(handle)?.configured()?.save(path(name)?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterLoadModel(handle: Handle, name: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { booster(handle)?.write().load(path(name)?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSaveModelToBuffer(
    handle: Handle,
    config: Text,
    out_len: *mut u64,
    out: *mut Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (booster, config) = (booster(handle)?, border::config(config)?);
        let mut model = booster.configured()?.to_bytes(config.required("format", Config::text)?)?;
        put(out_len, "out_len", model.len() as u64)?;
        model.push(0);
        put(out, "out", model.as_ptr().cast()).map(|()| returned::with(booster, |returned| returned.model = model))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterLoadModelFromBuffer(handle: Handle, bytes: *const c_void, len: u64) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { booster(handle)?.write().load_bytes(slice(bytes.cast(), len as usize, "buf")?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSerializeToBuffer(handle: Handle, out_len: *mut u64, out: *mut Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { put_bytes(booster(handle)?, booster(handle)?.configured()?.snapshot()?, out_len, out) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterUnserializeFromBuffer(handle: Handle, bytes: *const c_void, len: u64) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { booster(handle)?.write().load_snapshot(slice(bytes.cast(), len as usize, "buf")?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSaveJsonConfig(handle: Handle, out_len: *mut u64, out: *mut Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        put_bytes(booster(handle)?, spell(&booster(handle)?.configured()?.config_document()?).into(), out_len, out)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterLoadJsonConfig(handle: Handle, config: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { booster(handle)?.write().load_config(&border::config(config)?.0) })
}
