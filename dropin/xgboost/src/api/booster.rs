//! Making and setting up boosters.

use std::ffi::c_int;

use ferroboost::internals::{slice, slot, text};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::{self, Handle};

use super::border::{self, Text, answer, booster, create, guard, matrix};
use crate::learner::{Booster, Learner};

/// Python takes this status for the end of an iteration over the rounds.
const OUT_OF_RANGE: c_int = -2;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterCreate(matrices: *const Handle, len: u64, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let matrices = slice(matrices, len as usize, "dmats")?.iter().map(|&handle| matrix(handle));
            Learner::new(&matrices.collect::<Result<Vec<_>>>()?).map(Booster::new)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterFree(handle: Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { border::free::<Booster>(handle) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterReset(handle: Handle) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { booster(handle)? }.configured_mut().map(|mut learner| learner.reset()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSetParam(handle: Handle, name: Text, value: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        booster(handle)?.write().set_param(text(name, "name")?, text(value, "value")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetNumFeature(handle: Handle, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(booster(handle)?.configured()?.features() as u64)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterBoostedRounds(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(booster(handle)?.configured()?.model.rounds() as c_int)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSlice(
    handle: Handle,
    begin: c_int,
    end: c_int,
    step: c_int,
    out: *mut Handle,
) -> c_int {
    let mut is_out_of_range = false;
    // SAFETY: the rules.
    let status = guard(|| unsafe {
        let (out, part) = (slot(out, "out")?, booster(handle)?.configured()?.slice([begin, end, step])?);
        is_out_of_range = part.is_none();
        let part = part.ok_or_else(|| Error::Argument("the slice goes past the model's rounds".into()))?;
        out.write(handles::new(Booster::new(part)));
        Ok(())
    });
    if is_out_of_range { OUT_OF_RANGE } else { status }
}
