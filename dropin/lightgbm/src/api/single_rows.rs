//! Predictions for one row, on the calling thread.

use std::ffi::{c_char, c_int, c_void};

use ferroboost::Result;
use ferroboost::internals::slice_mut;
use ferroboost_dropin::handles::{self, Handle, Kind};

use super::border::{answer, count, free};
use super::inputs::{Compressed, floats, with_floats};
use super::predictions::Request;
use crate::model::predict::Predictor;

/// It has the model as it was when it was made, so a call takes no lock.
struct FastConfig {
    predictor: Predictor,
    data_type: c_int,
    cols: usize,
}

impl Kind for FastConfig {
    const TAG: [u8; 8] = *b"LGBMfast";
    const NOUN: &'static str = "FastConfig";
}

impl FastConfig {
    unsafe fn create(handle: Handle, request: Request, data_type: c_int, cols: i64) -> Result<Handle> {
        // SAFETY: the rules of the API. No values are read to check their type.
        let (predictor, _) = unsafe { (request.for_one_row(handle)?, floats(std::ptr::null(), data_type, 0)?) };
        let cols = count(cols, "ncol")?;
        predictor.check_columns(cols)?;
        Ok(handles::new::<Self>(Self { predictor: predictor.prepared()?, data_type, cols }))
    }
}

unsafe fn dense_row(
    predictor: &Predictor,
    data: *const c_void,
    data_type: c_int,
    cols: usize,
    out: *mut f64,
) -> Result<i64> {
    // SAFETY: the rules of the API.
    let (row, out) = unsafe { (floats(data, data_type, cols)?, slice_mut(out, predictor.width, "out_result")?) };
    with_floats!(row, row => predictor.predict_row(&row, out)).map(|()| predictor.width as i64)
}

unsafe fn sparse_row(predictor: &Predictor, lines: &Compressed, out: *mut f64) -> Result<i64> {
    // SAFETY: the rules of the API.
    let ((cols, indices, values), out) =
        unsafe { (lines.only_line()?, slice_mut(out, predictor.width, "out_result")?) };
    with_floats!(values, values => predictor.predict_entries(cols, &indices, &values, out))
        .map(|()| predictor.width as i64)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForMatSingleRow(
    handle: Handle,
    data: *const c_void,
    data_type: c_int,
    ncol: c_int,
    _is_row_major: c_int,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || dense_row(&request.for_one_row(handle)?, data, data_type, count(ncol, "ncol")?, out_result))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForCSRSingleRow(
    handle: Handle,
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    num_col: i64,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    let lines = Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), num_col);
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe { answer(out_len, || sparse_row(&request.for_one_row(handle)?, &lines, out_result)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForMatSingleRowFastInit(
    handle: Handle,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    data_type: c_int,
    ncol: i32,
    parameter: *const c_char,
    out: *mut Handle,
) -> c_int {
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe { answer(out, || FastConfig::create(handle, request, data_type, ncol.into())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForCSRSingleRowFastInit(
    handle: Handle,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    data_type: c_int,
    num_col: i64,
    parameter: *const c_char,
    out: *mut Handle,
) -> c_int {
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe { answer(out, || FastConfig::create(handle, request, data_type, num_col)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForMatSingleRowFast(
    fast_config: Handle,
    data: *const c_void,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || {
            let FastConfig { predictor, data_type, cols } = &**handles::get(fast_config, "fastConfig_handle")?;
            dense_row(predictor, data, *data_type, *cols, out_result)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForCSRSingleRowFast(
    fast_config: Handle,
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    nindptr: i64,
    nelem: i64,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || {
            let FastConfig { predictor, data_type, cols } = &**handles::get(fast_config, "fastConfig_handle")?;
            let lines =
                Compressed::new((indptr, indptr_type, nindptr), indices, (data, *data_type, nelem), *cols as i64);
            sparse_row(predictor, &lines, out_result)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_FastConfigFree(fast_config: Handle) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { free::<FastConfig>(fast_config) }
}
