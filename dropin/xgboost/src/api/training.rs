//! Training and evaluating. A round's number is the model's own count, so the caller's is only printed.

use std::ffi::c_int;

use ferroboost::internals::{Gradients, ensure, slice, texts};
use ferroboost::ndarray::Array2;
use ferroboost::{Matrix, Result};
use ferroboost_dropin::handles::Handle;

use super::border::{Text, answer, array, booster, guard, matrix};
use super::returned;
use crate::cluster::communicator::together;
use crate::data::array::{Array, Kind};
use crate::learner::train::Aim;
use crate::log::warn_once;

/// The caller's gradients and hessians, for so many `rows`.
fn derivatives([gradients, hessians]: [Array; 2], rows: usize) -> Result<[Matrix<'static>; 2]> {
    let (shape, len) = (gradients.shape, gradients.len());
    ensure!(
        shape == hessians.shape,
        Argument,
        "Mismatched shape between the gradient and hessian: {shape:?} and {:?}.",
        hessians.shape
    );
    ensure!(
        shape[0] == rows,
        Argument,
        "Mismatched size between the gradient and training data: {} for {rows} rows.",
        shape[0]
    );
    let mut curvatures = hessians.floats()?;
    if curvatures.iter().any(|&hessian| hessian < 0.0) {
        warn_once!("The custom objective gives negative hessians, which count as 0.");
        curvatures.iter_mut().filter(|hessian| **hessian < 0.0).for_each(|hessian| *hessian = 0.0);
    }
    let shape = (rows, len.checked_div(rows).unwrap_or(0));
    Ok([gradients.floats()?, curvatures]
        .map(|values| Array2::from_shape_vec(shape, values).expect("the shape is theirs").into()))
}

unsafe fn train_on(handle: Handle, data: Handle, given: [Array; 2]) -> Result<()> {
    // SAFETY: the rules.
    let (booster, matrix) = unsafe { (booster(handle)?, matrix(data)?) };
    together(|crew| {
        let given = derivatives(given, matrix.rows())?;
        booster.configured_mut()?.train(matrix, Aim::Plain(Gradients::Given(given.each_ref())), crew)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterUpdateOneIter(handle: Handle, _round: c_int, data: Handle) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        together(|crew| booster(handle)?.configured_mut()?.train(matrix(data)?, Aim::Plain(Gradients::Own), crew))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterTrainOneIter(
    handle: Handle,
    data: Handle,
    _round: c_int,
    gradients: Text,
    hessians: Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { train_on(handle, data, [array(gradients, "grad")?, array(hessians, "hess")?]) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterBoostOneIter(
    handle: Handle,
    data: Handle,
    gradients: *const f32,
    hessians: *const f32,
    len: u64,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (len, rows) = (len as usize, matrix(data)?.rows());
        ensure!(
            len.is_multiple_of(rows),
            Argument,
            "Mismatched size between the gradient and training data: {len} for {rows} rows."
        );
        let packed = |values: *const f32| Array::packed(values.cast(), Kind::F32, [rows, len / rows.max(1)]);
        train_on(handle, data, [packed(gradients)?, packed(hessians)?])
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterTrainOneIterWithSplitGrad(
    handle: Handle,
    data: Handle,
    _round: c_int,
    split_gradients: Text,
    split_hessians: Text,
    gradients: Text,
    hessians: Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (booster, matrix) = (booster(handle)?, matrix(data)?);
        let guides =
            derivatives([array(split_gradients, "split_grad")?, array(split_hessians, "split_hess")?], matrix.rows())?;
        let given = derivatives([array(gradients, "value_grad")?, array(hessians, "value_hess")?], matrix.rows())?;
        together(|crew| booster.configured_mut()?.train(matrix, Aim::Guided(guides.each_ref(), given.each_ref()), crew))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterEvalOneIter(
    handle: Handle,
    round: c_int,
    matrices: *const Handle,
    names: *const Text,
    len: u64,
    out: *mut Text,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let (booster, names) = (booster(handle)?, texts(names, len as usize, "evnames")?);
            let sets =
                slice(matrices, names.len(), "dmats")?.iter().zip(names).map(|(&data, name)| Ok((matrix(data)?, name)));
            let line =
                together(|crew| booster.configured_mut()?.evaluate(round, &sets.collect::<Result<Vec<_>>>()?, crew))?;
            Ok(returned::with(booster, |returned| returned.bytes(line)))
        })
    }
}
