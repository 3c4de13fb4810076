//! Predictions for matrices and files.

use std::ffi::{c_char, c_int, c_void};

use ferroboost::internals::{slice, slice_mut, take_arrow_arrays, take_arrow_stream, text, try_with_capacity};
use ferroboost::{Element, Error, Matrix, Result};
use ferroboost_dropin::handles::Handle;

use super::border::{answer, booster, config, count, guard, optional_config, put};
use super::datasets::deprecate;
use super::inputs::{Compressed, dense, floats, with_floats};
use crate::model::predict::{Output, Predictor};

/// The arguments that say what to predict.
pub struct Request {
    pub predict_type: c_int,
    pub rounds: [c_int; 2],
    pub parameter: *const c_char,
}

fn output(predict_type: c_int) -> Result<Output> {
    let known =
        [Output::Normal, Output::Raw, Output::Leaves, Output::Contributions].get(predict_type as usize).copied();
    known.ok_or_else(|| Error::Argument(format!("`predict_type` is {predict_type}; it must be from 0 to 3")))
}

impl Request {
    pub unsafe fn for_one_row(&self, handle: Handle) -> Result<Predictor> {
        // SAFETY: the rules of the API.
        let (booster, config) = unsafe { (booster(handle)?, optional_config(self.parameter)?) };
        booster.ensemble.predictor(output(self.predict_type)?, self.rounds, config.as_ref())
    }

    pub unsafe fn for_batches(&self, handle: Handle) -> Result<Predictor> {
        // SAFETY: the rules of the API.
        let (booster, config) = unsafe { (booster(handle)?, config(self.parameter)?) };
        Ok(booster
            .ensemble
            .predictor(output(self.predict_type)?, self.rounds, Some(&config))?
            .with_threads(config.threads()))
    }

    /// Returns the number of values that it writes.
    unsafe fn run(&self, handle: Handle, x: &Matrix, out: *mut f64) -> Result<i64> {
        // SAFETY: the rules of the API.
        let predictor = unsafe { self.for_batches(handle)? };
        let len = x.rows().saturating_mul(predictor.width);
        // SAFETY: the rules of the API.
        predictor.predict(x, unsafe { slice_mut(out, len, "out_result")? }).map(|()| len as i64)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterCalcNumPredict(
    handle: Handle,
    num_row: c_int,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    out_len: *mut i64,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || {
            let ensemble = &booster(handle)?.ensemble;
            let width = ensemble.width(output(predict_type)?, &ensemble.rounds(start_iteration, num_iteration));
            Ok((count(num_row, "num_row")? as i64).saturating_mul(width as i64))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForMat(
    handle: Handle,
    data: *const c_void,
    data_type: c_int,
    nrow: i32,
    ncol: i32,
    is_row_major: c_int,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe { answer(out_len, || request.run(handle, &dense(data, data_type, [nrow, ncol], is_row_major)?, out_result)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForMats(
    handle: Handle,
    data: *const *const c_void,
    data_type: c_int,
    nrow: i32,
    ncol: i32,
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
        answer(out_len, || {
            let shape = [count(nrow, "nrow")?, count(ncol, "ncol")?];
            let (rows, mut values) = (slice(data, shape[0], "data")?, try_with_capacity::<f64>(shape[0] * shape[1])?);
            for &row in rows {
                with_floats!(floats(row, data_type, shape[1])?, row => values.extend(row.iter().map(|it| it.to_f64())));
            }
            request.run(handle, &crate::data::dense(shape, values)?, out_result)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForCSR(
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
    unsafe { answer(out_len, || lines.by_rows(|x| request.run(handle, x, out_result))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForCSC(
    handle: Handle,
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    num_row: i64,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    let lines = Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), num_row);
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe { answer(out_len, || request.run(handle, &lines.by_columns()?, out_result)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForArrow(
    handle: Handle,
    n_chunks: i64,
    chunks: *mut c_void,
    schema: *mut c_void,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let x = take_arrow_arrays(chunks, count(n_chunks, "n_chunks")?, schema)?;
        put(out_len, "out_len", request.run(handle, &x, out_result)?).inspect(|()| deprecate("BoosterPredictForArrow"))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForArrowStream(
    handle: Handle,
    stream: *mut c_void,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    out_len: *mut i64,
    out_result: *mut f64,
) -> c_int {
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    guard(|| unsafe { put(out_len, "out_len", request.run(handle, &take_arrow_stream(stream)?, out_result)?) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictForFile(
    handle: Handle,
    data_filename: *const c_char,
    data_has_header: c_int,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    result_filename: *const c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let (booster, config) = (booster(handle)?, config(parameter)?);
        let predictor =
            booster.ensemble.predictor(output(predict_type)?, [start_iteration, num_iteration], Some(&config))?;
        let x = booster.ensemble.features_in(text(data_filename, "data_filename")?, data_has_header != 0, &config)?;
        predictor.with_threads(config.threads()).predict_to_file(&x, text(result_filename, "result_filename")?)
    })
}
