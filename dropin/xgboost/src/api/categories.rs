//! The containers of categories.

use std::any::Any;
use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use ferroboost::Result;
use ferroboost::internals::slot;
use ferroboost_dropin::handles::{self, Handle};

use super::border::{self, Text, answer, booster, guard, matrix};
use super::returned;
use crate::config::spell;
use crate::data::categories::Categories;

/// Null stands for no categories.
fn handle_of(categories: Option<Arc<Categories>>) -> Handle {
    categories.map_or(null_mut(), handles::new::<Categories>)
}

/// The text lasts as long as the `owner`, a matrix or a booster.
unsafe fn export(
    owner: &Arc<impl Any>,
    categories: Option<Arc<Categories>>,
    out: *mut Handle,
    out_text: *mut Text,
) -> Result<()> {
    // SAFETY: the rules.
    let (out, out_text) = unsafe { (slot(out, "out")?, slot(out_text, "export_out")?) };
    out_text.write(
        categories.as_ref().map_or(null(), |it| returned::with(owner, |returned| returned.bytes(spell(&it.export())))),
    );
    out.write(handle_of(categories));
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetCategories(handle: Handle, _config: Text, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(handle_of(matrix(handle)?.categories.clone()))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetCategoriesExportToArrow(
    handle: Handle,
    _config: Text,
    out: *mut Handle,
    out_text: *mut Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { export(matrix(handle)?, matrix(handle)?.categories.clone(), out, out_text) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetCategories(handle: Handle, _config: Text, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(handle_of(booster(handle)?.read().model.categories.clone()))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetCategoriesExportToArrow(
    handle: Handle,
    _config: Text,
    out: *mut Handle,
    out_text: *mut Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { export(booster(handle)?, booster(handle)?.read().model.categories.clone(), out, out_text) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBCategoriesFree(handle: Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { border::free::<Categories>(handle) }
}
