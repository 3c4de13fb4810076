//! Making, saving and asking about datasets.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use ferroboost::internals::{
    ensure, numbers, slice, take_arrow_arrays, take_arrow_stream, text, texts, write_atomically,
};
use ferroboost::{Error, Matrix, Result};
use ferroboost_dropin::handles::Handle;

use super::border::{answer, config, count, data, data_mut, free, guard, int, layout, new_dataset, put_texts};
use super::inputs::{Compressed, dense};
use crate::config::{Config, Given};
use crate::data::{Data, DataHandle};
use crate::log::{info, warning};

unsafe fn binned(blocks: &[Matrix], parameters: *const c_char, reference: Handle) -> Result<Data> {
    // SAFETY: the rules of the API.
    unsafe { Data::of_blocks(blocks, &config(parameters)?, layout(reference)?) }
}

pub fn deprecate(name: &str) {
    warning!("LGBM_{name} is deprecated. Please use LGBM_{name}Stream instead.");
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromFile(
    filename: *const c_char,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { new_dataset(out, || Data::load(text(filename, "filename")?, &config(parameters)?, layout(reference)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromMat(
    data: *const c_void,
    data_type: c_int,
    nrow: i32,
    ncol: i32,
    is_row_major: c_int,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || binned(&[dense(data, data_type, [nrow, ncol], is_row_major)?], parameters, reference))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromMats(
    nmat: i32,
    data: *const *const c_void,
    data_type: c_int,
    nrow: *const i32,
    ncol: i32,
    is_row_major: *const c_int,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || {
            let blocks = count(nmat, "nmat")?;
            let (data, nrow, orders) = (
                slice(data, blocks, "data")?,
                slice(nrow, blocks, "nrow")?,
                slice(is_row_major, blocks, "is_row_major")?,
            );
            let blocks = (0..blocks).map(|at| dense(data[at], data_type, [nrow[at], ncol], orders[at]));
            binned(&blocks.collect::<Result<Vec<_>>>()?, parameters, reference)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromCSR(
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    num_col: i64,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    let lines = Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), num_col);
    // SAFETY: the rules of the API.
    unsafe { new_dataset(out, || lines.by_rows(|x| binned(std::slice::from_ref(x), parameters, reference))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromCSC(
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    num_row: i64,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    let lines = Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), num_row);
    // SAFETY: the rules of the API.
    unsafe { new_dataset(out, || binned(&[lines.by_columns()?], parameters, reference)) }
}

#[unsafe(no_mangle)]
extern "C" fn LGBM_DatasetCreateFromCSRFunc(
    _get_row_funptr: *mut c_void,
    _num_rows: c_int,
    _num_col: i64,
    _parameters: *const c_char,
    _reference: Handle,
    _out: *mut Handle,
) -> c_int {
    let cause = "LGBM_DatasetCreateFromCSRFunc takes a C++ std::function, which this library does not support";
    guard(|| Err(Error::Unsupported(cause.into())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromArrow(
    n_chunks: i64,
    chunks: *mut c_void,
    schema: *mut c_void,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || {
            let x = take_arrow_arrays(chunks, count(n_chunks, "n_chunks")?, schema)?;
            binned(&[x], parameters, reference).inspect(|_| deprecate("DatasetCreateFromArrow"))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromArrowStream(
    stream: *mut c_void,
    parameters: *const c_char,
    reference: Handle,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { new_dataset(out, || binned(&[take_arrow_stream(stream)?], parameters, reference)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetGetSubset(
    handle: Handle,
    used_row_indices: *const i32,
    num_used_row_indices: i32,
    parameters: *const c_char,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || {
            config(parameters)?;
            let rows =
                numbers(used_row_indices, count(num_used_row_indices, "num_used_row_indices")?, "used_row_indices")?;
            data(handle)?.subset(&rows)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetAddFeaturesFrom(target: Handle, source: Handle) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        // One lock at a time, as the two may be the same.
        let source = data(source).and_then(|source| source.bins().map(|_| source.layout.clone()))?;
        data_mut(target)?.add_features(&source)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetFree(handle: Handle) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { free::<DataHandle>(handle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSetFeatureNames(
    handle: Handle,
    feature_names: *const *const c_char,
    num_feature_names: c_int,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        data_mut(handle)?.set_names(&texts(
            feature_names,
            count(num_feature_names, "num_feature_names")?,
            "feature_names",
        )?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetGetFeatureNames(
    handle: Handle,
    len: c_int,
    out_len: *mut c_int,
    buffer_len: usize,
    out_buffer_len: *mut usize,
    out_strs: *mut *mut c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { put_texts(&data(handle)?.layout.names, (len, out_len), (buffer_len, out_buffer_len), out_strs) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSaveBinary(handle: Handle, filename: *const c_char) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let (data, path) = (data(handle)?, text(filename, "filename")?);
        if Path::new(path).exists() {
            warning!("File {path} exists, cannot save binary to it");
            return Ok(());
        }
        info!("Saving data to binary file {path}");
        let unwritten = |cause| Error::Resources(format!("Cannot write binary data to {cause}"));
        write_atomically(Path::new(path), &data.to_bytes()?).map_err(unwritten)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetDumpText(handle: Handle, filename: *const c_char) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { write_atomically(Path::new(text(filename, "filename")?), data(handle)?.dump()?.as_bytes()) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetUpdateParamChecking(
    old_parameters: *const c_char,
    new_parameters: *const c_char,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        Config::parse(text(old_parameters, "old_parameters")?)?
            .check_dataset_change(&Given::parse(text(new_parameters, "new_parameters")?)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetGetNumData(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(data(handle)?.rows())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetGetNumFeature(handle: Handle, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || int(data(handle)?.layout.features())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetGetFeatureNumBin(handle: Handle, feature: c_int, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out, || {
            let layout = &data(handle)?.layout;
            let last = layout.features() - 1;
            ensure!(
                feature as usize <= last,
                Argument,
                "Tried to retrieve number of bins for feature index {feature}, but the valid feature indices are [0, {last}]."
            );
            int(ferroboost::internals::lightgbm::bin_numbers(layout.bins.bin_mapper(feature as usize)?).1)
        })
    }
}
