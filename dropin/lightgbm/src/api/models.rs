//! Loading, saving and asking about a booster's model.

use std::ffi::{CStr, c_char, c_int};
use std::path::Path;

use ferroboost::internals::{check_pointer, ensure, slice_mut, text, texts, write_atomically};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::{self, Handle};

use super::border::{answer, booster, booster_mut, count, guard, int, put, put_text, put_texts};
use crate::booster::{Booster, BoosterHandle};
use crate::data::text::read;
use crate::model::Measure;

fn measure(importance_type: c_int) -> Result<Measure> {
    match importance_type {
        0 => Ok(Measure::Splits),
        1 => Ok(Measure::Gain),
        _ => Err(Error::Argument(format!(
            "Unknown importance type {importance_type}: only split=0 and gain=1 are known"
        ))),
    }
}

fn to_text(booster: &Booster, rounds: [c_int; 2], importance_type: c_int) -> Result<Vec<u8>> {
    booster.ensemble.to_text(rounds, measure(importance_type)?, &booster.parameters())
}

unsafe fn load(text: &[u8], out_num_iterations: *mut c_int) -> Result<Handle> {
    let booster = Booster::from_text(text)?;
    // SAFETY: the rules of the API.
    unsafe { put(out_num_iterations, "out_num_iterations", int(booster.ensemble.forest().rounds())?)? };
    Ok(handles::new::<BoosterHandle>(BoosterHandle(booster.into())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterCreateFromModelfile(
    filename: *const c_char,
    out_num_iterations: *mut c_int,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || load(&read(text(filename, "filename")?)?, out_num_iterations)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterLoadModelFromString(
    model_str: *const c_char,
    out_num_iterations: *mut c_int,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out, || {
            check_pointer(model_str, "model_str")?;
            load(CStr::from_ptr(model_str).to_bytes(), out_num_iterations)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterSaveModel(
    handle: Handle,
    start_iteration: c_int,
    num_iteration: c_int,
    feature_importance_type: c_int,
    filename: *const c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let model = to_text(&*booster(handle)?, [start_iteration, num_iteration], feature_importance_type)?;
        let unwritten = |cause| Error::Resources(format!("Model file is not available for writes: {cause}"));
        write_atomically(Path::new(text(filename, "filename")?), &model).map_err(unwritten)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterSaveModelToString(
    handle: Handle,
    start_iteration: c_int,
    num_iteration: c_int,
    feature_importance_type: c_int,
    buffer_len: i64,
    out_len: *mut i64,
    out_str: *mut c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let model = to_text(&*booster(handle)?, [start_iteration, num_iteration], feature_importance_type)?;
        put_text(&model, buffer_len, out_len, out_str)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterDumpModel(
    handle: Handle,
    start_iteration: c_int,
    num_iteration: c_int,
    feature_importance_type: c_int,
    buffer_len: i64,
    out_len: *mut i64,
    out_str: *mut c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let json =
            booster(handle)?.ensemble.to_json([start_iteration, num_iteration], measure(feature_importance_type)?)?;
        put_text(&json, buffer_len, out_len, out_str)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetLoadedParam(
    handle: Handle,
    buffer_len: i64,
    out_len: *mut i64,
    out_str: *mut c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        put_text(booster(handle)?.ensemble.loaded_parameters().as_bytes(), buffer_len, out_len, out_str)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetLinear(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || Ok(booster(handle)?.is_linear().into())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetNumClasses(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(booster(handle)?.ensemble.forest().outputs())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterNumModelPerIteration(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(booster(handle)?.ensemble.forest().outputs())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetCurrentIteration(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(booster(handle)?.ensemble.forest().rounds())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterNumberOfTotalModel(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(booster(handle)?.ensemble.forest().trees.len())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetNumFeature(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(booster(handle)?.ensemble.forest().features)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetFeatureNames(
    handle: Handle,
    len: c_int,
    out_len: *mut c_int,
    buffer_len: usize,
    out_buffer_len: *mut usize,
    out_strs: *mut *mut c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        put_texts(&booster(handle)?.ensemble.header.names, (len, out_len), (buffer_len, out_buffer_len), out_strs)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterValidateFeatureNames(
    handle: Handle,
    data_names: *const *const c_char,
    data_num_features: c_int,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let names = &booster(handle)?.ensemble.header.names;
        let (expected, found) = (names.len(), count(data_num_features, "data_num_features")?);
        ensure!(
            found == expected,
            Argument,
            "Model was trained on {expected} features, but got {found} input features to predict."
        );
        for (at, (name, given)) in names.iter().zip(texts(data_names, found, "data_names")?).enumerate() {
            ensure!(name == given, Argument, "Expected '{name}' at position {at} but found '{given}'");
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetLeafValue(
    handle: Handle,
    tree_idx: c_int,
    leaf_idx: c_int,
    out_val: *mut f64,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_val, || {
            let ensemble = &booster(handle)?.ensemble;
            ensemble.find_leaf(tree_idx, leaf_idx).map(|(tree, leaf)| ensemble.forest().trees[tree].nodes[leaf].value)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterSetLeafValue(handle: Handle, tree_idx: c_int, leaf_idx: c_int, val: f64) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let ensemble = &mut booster_mut(handle)?.ensemble;
        ensure!(val.is_finite(), Argument, "a leaf's value must be finite, not {val}");
        ensemble.find_leaf(tree_idx, leaf_idx).map(|(tree, leaf)| ensemble.edit().0[tree].nodes[leaf].value = val)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterFeatureImportance(
    handle: Handle,
    num_iteration: c_int,
    importance_type: c_int,
    out_results: *mut f64,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let totals = booster(handle)?.ensemble.importance(num_iteration, measure(importance_type)?)?;
        slice_mut(out_results, totals.len(), "out_results").map(|out| out.copy_from_slice(&totals))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetUpperBoundValue(handle: Handle, out: *mut f64) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || Ok(booster(handle)?.ensemble.bound(f64::max))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetLowerBoundValue(handle: Handle, out: *mut f64) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || Ok(booster(handle)?.ensemble.bound(f64::min))) }
}
