//! A booster's dumps, feature scores, attributes and feature names.

use std::ffi::c_int;
use std::ptr::null;

use ferroboost::internals::text;
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::Handle;

use super::border::{self, Text, booster, guard, owned_texts, put, put_texts};
use super::returned;
use crate::data::info::check_feature_type;
use crate::learner::feature_map::FeatureMap;

unsafe fn dump(
    handle: Handle,
    map: FeatureMap,
    (with_stats, format): (c_int, Text),
    out_len: *mut u64,
    out: *mut *const Text,
) -> Result<()> {
    // SAFETY: the rules.
    unsafe {
        let dumps = booster(handle)?.configured()?.dump(map, with_stats != 0, text(format, "format")?)?;
        put_texts(booster(handle)?, dumps, out_len, out)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModel(
    handle: Handle,
    map: Text,
    with_stats: c_int,
    out_len: *mut u64,
    out: *mut *const Text,
) -> c_int {
    // SAFETY: the rules.
    unsafe { XGBoosterDumpModelEx(handle, map, with_stats, c"text".as_ptr(), out_len, out) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModelEx(
    handle: Handle,
    map: Text,
    with_stats: c_int,
    format: Text,
    out_len: *mut u64,
    out: *mut *const Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { dump(handle, FeatureMap::load(text(map, "fmap")?)?, (with_stats, format), out_len, out) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModelWithFeatures(
    handle: Handle,
    count: c_int,
    names: *const Text,
    types: *const Text,
    with_stats: c_int,
    out_len: *mut u64,
    out: *mut *const Text,
) -> c_int {
    // SAFETY: the rules.
    unsafe { XGBoosterDumpModelExWithFeatures(handle, count, names, types, with_stats, c"text".as_ptr(), out_len, out) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModelExWithFeatures(
    handle: Handle,
    count: c_int,
    names: *const Text,
    types: *const Text,
    with_stats: c_int,
    format: Text,
    out_len: *mut u64,
    out: *mut *const Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let map =
            FeatureMap::new(owned_texts(names, count as u64, "fname")?, owned_texts(types, count as u64, "ftype")?)?;
        dump(handle, map, (with_stats, format), out_len, out)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterFeatureScore(
    handle: Handle,
    config: Text,
    out_count: *mut u64,
    out_names: *mut *const Text,
    out_dim: *mut u64,
    out_shape: *mut *const u64,
    out_scores: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let booster = booster(handle)?;
        let found = booster.configured()?.feature_scores(&border::config(config)?)?;
        put_texts(booster, found.names, out_count, out_names)?;
        put(out_dim, "out_dim", found.shape.len() as u64)?;
        returned::with(booster, |returned| {
            put(out_shape, "out_shape", returned.sizes(found.shape).as_ptr())?;
            returned.feature_scores = found.scores;
            put(out_scores, "out_scores", returned.feature_scores.as_ptr())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetAttr(handle: Handle, key: Text, out: *mut Text, success: *mut c_int) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let booster = booster(handle)?;
        let value = booster.read().model.attributes.get(text(key, "key")?).cloned();
        put(success, "success", value.is_some().into())?;
        put(out, "out", value.map_or(null(), |value| returned::with(booster, |returned| returned.bytes(value))))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSetAttr(handle: Handle, key: Text, value: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (attributes, key) = (&mut booster(handle)?.write().model.attributes, text(key, "key")?);
        if value.is_null() {
            attributes.remove(key)
        } else {
            attributes.insert(key.into(), text(value, "value")?.into())
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetAttrNames(handle: Handle, out_len: *mut u64, out: *mut *const Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { put_texts(booster(handle)?, booster(handle)?.read().model.attributes.keys(), out_len, out) })
}

fn unknown_field(field: &str) -> Error {
    Error::Argument(format!("Unknown field for Booster feature info: `{field:.60}`"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSetStrFeatureInfo(
    handle: Handle,
    field: Text,
    features: *const Text,
    len: u64,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (mut learner, texts) = (booster(handle)?.write(), owned_texts(features, len, "features")?);
        match text(field, "field")? {
            "feature_name" => learner.model.feature_names = texts,
            "feature_type" => {
                texts.iter().try_for_each(|it| check_feature_type(it)).map(|()| learner.model.feature_types = texts)?
            }
            field => return Err(unknown_field(field)),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetStrFeatureInfo(
    handle: Handle,
    field: Text,
    out_len: *mut u64,
    out: *mut *const Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let booster = booster(handle)?;
        match text(field, "field")? {
            "feature_name" => put_texts(booster, &booster.read().model.feature_names, out_len, out),
            "feature_type" => put_texts(booster, &booster.read().model.feature_types, out_len, out),
            field => Err(unknown_field(field)),
        }
    })
}
