//! A matrix's labels, weights, groups, names and the like.

use std::ffi::{c_int, c_void};

use ferroboost::internals::{ensure, text};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::Handle;

use super::border::{Text, answer, array, guard, matrix, owned_texts, put, put_texts, start_of};
use super::returned;
use crate::config::spell;
use crate::data::array::{Array, Kind, interface_of};

unsafe fn set(handle: Handle, field: Text, values: Array) -> Result<()> {
    // SAFETY: the rules.
    let (matrix, field) = unsafe { (matrix(handle)?, text(field, "field")?) };
    let shape = matrix.shape_for_info();
    matrix.info_mut().set(field, values, shape)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetInfoFromInterface(handle: Handle, field: Text, data: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { set(handle, field, array(data, "data")?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetFloatInfo(handle: Handle, field: Text, values: *const f32, len: u64) -> c_int {
    // SAFETY: the rules.
    unsafe { XGDMatrixSetDenseInfo(handle, field, values.cast(), len, 1) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetUIntInfo(handle: Handle, field: Text, values: *const u32, len: u64) -> c_int {
    // SAFETY: the rules.
    unsafe { XGDMatrixSetDenseInfo(handle, field, values.cast(), len, 3) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetDenseInfo(
    handle: Handle,
    field: Text,
    values: *const c_void,
    len: u64,
    kind: c_int,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let known = [Kind::F32, Kind::F64, Kind::U32, Kind::U64].get((kind as usize).wrapping_sub(1));
        let &kind = known.ok_or_else(|| Error::Argument(format!("Unknown data type: {kind}")))?;
        set(handle, field, Array::packed(values.cast(), kind, [len as usize, 1])?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetInfoRef(handle: Handle, field: Text, out: *mut Text) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let (matrix, field) = (matrix(handle)?, text(field, "field")?);
            let info = matrix.info();
            let interface = match field {
                "group_ptr" => interface_of(&info.group_starts, Kind::U32, &[info.group_starts.len()]),
                _ => match info.floats(field)? {
                    (values, 0 | 1) => interface_of(values, Kind::F32, &[values.len()]),
                    (values, cols) => interface_of(values, Kind::F32, &[values.len() / cols, cols]),
                },
            };
            Ok(returned::with(matrix, |returned| returned.bytes(spell(&interface))))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetFloatInfo(
    handle: Handle,
    field: Text,
    out_len: *mut u64,
    out: *mut *const f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let info = matrix(handle)?.info();
        let (values, _) = info.floats(text(field, "field")?)?;
        put(out_len, "out_len", values.len() as u64).and_then(|()| put(out, "out_dptr", start_of(values)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetUIntInfo(
    handle: Handle,
    field: Text,
    out_len: *mut u64,
    out: *mut *const u32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (info, field) = (matrix(handle)?.info(), text(field, "field")?);
        ensure!(field == "group_ptr", Argument, "Unknown uint32 field name: `{field:.60}`");
        put(out_len, "out_len", info.group_starts.len() as u64)
            .and_then(|()| put(out, "out_dptr", start_of(&info.group_starts)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetStrFeatureInfo(
    handle: Handle,
    field: Text,
    features: *const Text,
    len: u64,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (matrix, texts) = (matrix(handle)?, owned_texts(features, len, "features")?);
        matrix.info_mut().set_texts(text(field, "field")?, texts, matrix.cols())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetStrFeatureInfo(
    handle: Handle,
    field: Text,
    out_len: *mut u64,
    out: *mut *const Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let matrix = matrix(handle)?;
        put_texts(matrix, matrix.info().texts(text(field, "field")?)?, out_len, out)
    })
}
