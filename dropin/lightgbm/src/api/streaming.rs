//! Datasets that start empty and have their rows pushed, and the references that they start from.

use std::ffi::{c_char, c_int, c_void};

use ferroboost::internals::{ensure, numbers, slice};
use ferroboost::{Error, Matrix, Result};
use ferroboost_dropin::handles::{self, Handle, Kind};

use super::border::{self, answer, config, count, data_mut, free, guard, int, new_dataset, put};
use super::inputs::{Compressed, dense};
use crate::config::Config;
use crate::data::{Data, Layout, Metadata};

struct Bytes(Vec<u8>);

impl Kind for Bytes {
    const TAG: [u8; 8] = *b"LGBMbyte";
    const NOUN: &'static str = "ByteBuffer";
}

/// Pushes `x` with its labels, and with whichever of its weights, initial scores and query ids are not null.
unsafe fn push_with(
    data: &mut Data,
    x: &Matrix,
    start_row: i64,
    (label, weight, init_score, query): (*const f32, *const f32, *const f64, *const i32),
) -> Result<()> {
    let (rows, classes) = (x.rows(), data.fields.init_scores.len() / data.rows());
    ensure!(
        classes > 0 || init_score.is_null(),
        State,
        "init_score was pushed, but LGBM_DatasetInitStreaming announced none"
    );
    let len = |is_null: bool| if is_null { 0 } else { rows };
    // SAFETY: the rules of the API.
    let metadata = unsafe {
        Metadata {
            labels: &numbers(label, rows, "label")?,
            weights: &numbers(weight, len(weight.is_null()), "weight")?,
            init_scores: &numbers(init_score, len(init_score.is_null()) * classes, "init_score")?,
            query_ids: &numbers(query, len(query.is_null()), "query")?,
        }
    };
    data.push(x, count(start_row, "start_row")?, Some(metadata))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromSampledColumn(
    sample_data: *const *const f64,
    _sample_indices: *const *const c_int,
    ncol: i32,
    num_per_col: *const c_int,
    num_sample_row: i32,
    num_local_row: i32,
    num_dist_row: i64,
    parameters: *const c_char,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || {
            let (config, cols) = (config(parameters)?, count(ncol, "ncol")?);
            let columns = slice(sample_data, cols, "sample_data")?.iter().zip(slice(num_per_col, cols, "num_per_col")?);
            let samples = columns.map(|(&values, &len)| slice(values, count(len, "num_per_col[i]")?, "sample_data[i]"));
            let own = count(num_local_row, "num_local_row")?;
            let (sampled, all) = (count(num_sample_row, "num_sample_row")?, count(num_dist_row, "num_dist_row")?);
            let layout = Layout::of_samples(&samples.collect::<Result<Vec<_>>>()?, sampled, [own, all], &config)?;
            Data::empty(layout, own, &config)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateByReference(reference: Handle, num_total_row: i64, out: *mut Handle) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || {
            let reference = border::data(reference)?;
            let (fields, rows) = (&reference.fields, count(num_total_row, "num_total_row")?);
            let mut data = Data::empty(reference.layout.clone(), rows, &Config::default())?;
            let classes = fields.init_scores.len() / reference.rows();
            data.expect_fields(!fields.weights.is_empty(), classes, !fields.boundaries.is_empty()).map(|()| data)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSerializeReferenceToBinary(
    handle: Handle,
    out: *mut Handle,
    out_len: *mut i32,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out, || {
            let bytes = border::data(handle)?.layout.to_bytes()?;
            put(out_len, "out_len", int(bytes.len())?).map(|()| handles::new::<Bytes>(Bytes(bytes)))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetCreateFromSerializedReference(
    ref_buffer: *const c_void,
    ref_buffer_size: i32,
    num_row: i64,
    num_classes: i32,
    parameters: *const c_char,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        new_dataset(out, || {
            let bytes = slice(ref_buffer.cast(), count(ref_buffer_size, "ref_buffer_size")?, "ref_buffer")?;
            let config = config(parameters)?;
            let mut data = Data::empty(Layout::from_bytes(bytes, &config)?, count(num_row, "num_row")?, &config)?;
            let [weights, queries] = ["weight_column", "group_column"].map(|key| !config.text(key).is_empty());
            data.expect_fields(weights, num_classes.max(0) as usize, queries).map(|()| data)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_ByteBufferGetAt(handle: Handle, index: i32, out_val: *mut u8) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_val, || {
            let Bytes(bytes) = &**handles::get(handle, "handle")?;
            let absent = || Error::Argument(format!("there is no byte {index}: the buffer has {}", bytes.len()));
            bytes.get(index as usize).copied().ok_or_else(absent)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_ByteBufferFree(handle: Handle) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { free::<Bytes>(handle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetInitStreaming(
    dataset: Handle,
    has_weights: i32,
    has_init_scores: i32,
    has_queries: i32,
    nclasses: i32,
    _nthreads: i32,
    _omp_max_threads: i32,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let (mut data, classes) =
            (data_mut(dataset)?, if has_init_scores == 0 { 0 } else { count(nclasses, "nclasses")? });
        data.expect_fields(has_weights != 0, classes, has_queries != 0).map(|()| data.set_waits(true))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetPushRows(
    dataset: Handle,
    data: *const c_void,
    data_type: c_int,
    nrow: i32,
    ncol: i32,
    start_row: i32,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        data_mut(dataset)?.push(&dense(data, data_type, [nrow, ncol], 1)?, count(start_row, "start_row")?, None)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetPushRowsWithMetadata(
    dataset: Handle,
    data: *const c_void,
    data_type: c_int,
    nrow: i32,
    ncol: i32,
    start_row: i32,
    label: *const f32,
    weight: *const f32,
    init_score: *const f64,
    query: *const i32,
    _tid: i32,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let x = dense(data, data_type, [nrow, ncol], 1)?;
        push_with(&mut *data_mut(dataset)?, &x, start_row.into(), (label, weight, init_score, query))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetPushRowsByCSR(
    dataset: Handle,
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    num_col: i64,
    start_row: i64,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let mut target = data_mut(dataset)?;
        let width = target.layout.features() as i64;
        let lines =
            Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), width.max(num_col));
        lines.by_rows(|x| target.push(x, count(start_row, "start_row")?, None))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetPushRowsByCSRWithMetadata(
    dataset: Handle,
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    start_row: i64,
    label: *const f32,
    weight: *const f32,
    init_score: *const f64,
    query: *const i32,
    _tid: i32,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let mut target = data_mut(dataset)?;
        let width = target.layout.features() as i64;
        let lines = Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), width);
        lines.by_rows(|x| push_with(&mut target, x, start_row, (label, weight, init_score, query)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSetWaitForManualFinish(dataset: Handle, wait: c_int) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { data_mut(dataset).map(|mut data| data.set_waits(wait != 0)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetMarkFinished(dataset: Handle) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { data_mut(dataset)?.finish() })
}
