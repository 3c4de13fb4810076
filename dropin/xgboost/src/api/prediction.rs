//! Predicting.

use std::ffi::{c_int, c_uint};
use std::sync::{Arc, RwLockReadGuard};

use ferroboost::Result;
use ferroboost::internals::{ensure, slot};
use ferroboost::matrix::Format;
use ferroboost_dropin::handles::{self, Handle};

use super::border::{self, Text, array, booster, columnar, compressed, guard, matrix, put};
use super::returned;
use crate::data::info::Table;
use crate::data::matrix::DMatrix;
use crate::data::source::Source;
use crate::learner::predict::{Output, Prediction, Request};
use crate::learner::{Booster, Learner};

/// Where the shape, its length and the values go.
type Outputs = (*mut *const u64, *mut u64, *mut *const f32);

fn learner_for(booster: &Booster, is_training: bool) -> Result<RwLockReadGuard<'_, Learner>> {
    if is_training {
        booster.configured_mut()?.expect_training()?;
    }
    booster.configured()
}

unsafe fn hand_over(
    booster: &Arc<Booster>,
    (shape, dimensions, values): Outputs,
    predict: impl FnOnce() -> Result<Prediction>,
) -> Result<()> {
    // SAFETY: the rules.
    let (shape, dimensions, values) =
        unsafe { (slot(shape, "out_shape")?, slot(dimensions, "out_dim")?, slot(values, "out_result")?) };
    let prediction = predict()?;
    dimensions.write(prediction.shape.len() as u64);
    returned::with(booster, |returned| {
        shape.write(returned.sizes(prediction.shape).as_ptr());
        values.write(returned.floats(prediction.values).as_ptr());
    });
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromDMatrix(
    handle: Handle,
    data: Handle,
    config: Text,
    out_shape: *mut *const u64,
    out_dim: *mut u64,
    out: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (booster, config) = (booster(handle)?, border::config(config)?);
        let mut request = Request::parse(&config)?;
        let learner = learner_for(booster, request.is_training)?;
        if let Some(limit) = config.integer("ntree_limit")?.filter(|&limit| limit > 0) {
            ensure!(
                request.range[1] == 0,
                Argument,
                "Only one of the `ntree_limit` and `iteration_range` can be specified."
            );
            request.range[1] = learner.rounds_in(limit as usize);
        }
        hand_over(booster, (out_shape, out_dim, out), || learner.predict(matrix(data)?, request))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredict(
    handle: Handle,
    data: Handle,
    mask: c_int,
    tree_limit: c_uint,
    training: c_int,
    out_len: *mut u64,
    out: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (booster, is_exact) = (booster(handle)?, mask & 8 == 0);
        let output = match mask & (2 | 4 | 16) {
            0 if mask & 1 == 0 => Output::Value,
            0 => Output::Margin,
            2 => Output::Leaves,
            4 => Output::Contributions { is_exact },
            16 => Output::Interactions { is_exact },
            _ => return Err(ferroboost::Error::Argument("Perform one kind of prediction at a time.".into())),
        };
        let learner = learner_for(booster, training != 0)?;
        let range = [0, learner.rounds_in(tree_limit as usize)];
        let values = learner
            .predict(matrix(data)?, Request { output, range, has_strict_shape: false, is_training: training != 0 })?
            .values;
        put(out_len, "out_len", values.len() as u64)?;
        put(out, "out_result", returned::with(booster, |returned| returned.floats(values).as_ptr()))
    })
}

/// The `proxy` may lend a base margin.
unsafe fn predict_in_place(
    handle: Handle,
    source: Source,
    config: Text,
    proxy: Handle,
    outputs: Outputs,
) -> Result<()> {
    // SAFETY: the rules.
    unsafe {
        let (booster, config) = (booster(handle)?, border::config(config)?);
        let (info, none) = (handles::optional::<DMatrix>(proxy, "proxy")?.map(|proxy| proxy.info()), Table::default());
        let margin = info.as_ref().map_or(&none, |info| &info.base_margin);
        hand_over(booster, outputs, || {
            booster.configured()?.predict_in_place(source, config.missing()?, margin, Request::parse(&config)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromDense(
    handle: Handle,
    values: Text,
    config: Text,
    proxy: Handle,
    out_shape: *mut *const u64,
    out_dim: *mut u64,
    out: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        predict_in_place(handle, Source::Dense(array(values, "values")?), config, proxy, (out_shape, out_dim, out))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromColumnar(
    handle: Handle,
    values: Text,
    config: Text,
    proxy: Handle,
    out_shape: *mut *const u64,
    out_dim: *mut u64,
    out: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { predict_in_place(handle, columnar(values)?, config, proxy, (out_shape, out_dim, out)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromCSR(
    handle: Handle,
    indptr: Text,
    indices: Text,
    values: Text,
    cols: u64,
    config: Text,
    proxy: Handle,
    out_shape: *mut *const u64,
    out_dim: *mut u64,
    out: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let source = compressed(Format::Csr, [indptr, indices, values], cols)?;
        predict_in_place(handle, source, config, proxy, (out_shape, out_dim, out))
    })
}
