//! Making, training and evaluating boosters.

use std::ffi::{c_char, c_int};

use ferroboost::internals::{numbers, slice_mut, text};
use ferroboost::ndarray::ArrayView2;
use ferroboost_dropin::handles::{self, Handle};

use super::border::{answer, booster, booster_mut, count, free, guard, int, put_texts, shared_data, together};
use crate::booster::{Booster, BoosterHandle};
use crate::config::{Config, Given};
use crate::network;

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterCreate(train_data: Handle, parameters: *const c_char, out: *mut Handle) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out, || {
            let create = || {
                let given = Given::parse(if parameters.is_null() { "" } else { text(parameters, "parameters")? })?;
                Booster::new(shared_data(train_data)?, Config::default().with(&given)?)
            };
            let booster = network::shared(&network::crew_for_bins(), create())?;
            Ok(handles::new::<BoosterHandle>(BoosterHandle(booster.into())))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterFree(handle: Handle) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { free::<BoosterHandle>(handle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterAddValidData(handle: Handle, valid_data: Handle) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { together(handle, |it| it.add_validation(shared_data(valid_data)?)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterResetTrainingData(handle: Handle, train_data: Handle) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { together(handle, |it| it.reset_training_data(shared_data(train_data)?)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterResetParameter(handle: Handle, parameters: *const c_char) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { together(handle, |it| it.reset_parameters(text(parameters, "parameters")?)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterUpdateOneIter(handle: Handle, produced_empty_tree: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(produced_empty_tree, || together(handle, |it| it.update(None)).map(c_int::from)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterUpdateOneIterCustom(
    handle: Handle,
    grad: *const f32,
    hess: *const f32,
    produced_empty_tree: *mut c_int,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(produced_empty_tree, || {
            together(handle, |booster| {
                let len = booster.count_scores(0)?;
                booster.update(Some([&numbers(grad, len, "grad")?, &numbers(hess, len, "hess")?])).map(c_int::from)
            })
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterRollbackOneIter(handle: Handle) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { booster_mut(handle)?.roll_back() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterRefit(handle: Handle, leaf_preds: *const i32, nrow: i32, ncol: i32) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let shape = (count(nrow, "nrow")?, count(ncol, "ncol")?);
        let leaves = numbers(leaf_preds, shape.0 * shape.1, "leaf_preds")?;
        booster_mut(handle)?.refit(ArrayView2::from_shape(shape, &leaves).expect("the length is the shape's"))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterMerge(handle: Handle, other_handle: Handle) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        // One lock at a time, as the two may be the same.
        let trees = booster(other_handle)?.ensemble.trees();
        booster_mut(handle)?.ensemble.merge(trees)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterShuffleModels(handle: Handle, start_iter: c_int, end_iter: c_int) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { booster_mut(handle).map(|mut booster| booster.ensemble.shuffle(start_iter, end_iter)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetEvalCounts(handle: Handle, out_len: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out_len, || int(booster(handle)?.metric_names().len())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetEvalNames(
    handle: Handle,
    len: c_int,
    out_len: *mut c_int,
    buffer_len: usize,
    out_buffer_len: *mut usize,
    out_strs: *mut *mut c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        put_texts(&booster(handle)?.metric_names(), (len, out_len), (buffer_len, out_buffer_len), out_strs)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetEval(
    handle: Handle,
    data_idx: c_int,
    out_len: *mut c_int,
    out_results: *mut f64,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || {
            let values = together(handle, |it| it.evaluate(data_idx))?;
            slice_mut(out_results, values.len(), "out_results")?.copy_from_slice(&values);
            int(values.len())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetNumPredict(handle: Handle, data_idx: c_int, out_len: *mut i64) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out_len, || Ok(booster(handle)?.count_scores(data_idx)? as i64)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterGetPredict(
    handle: Handle,
    data_idx: c_int,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || {
            let mut booster = booster_mut(handle)?;
            let len = booster.count_scores(data_idx)?;
            booster.write_scores(data_idx, slice_mut(out_result, len, "out_result")?).map(|()| len as i64)
        })
    }
}
