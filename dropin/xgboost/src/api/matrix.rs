//! Making, slicing, saving and reading matrices.

use std::ffi::c_int;

use ferroboost::Result;
use ferroboost::internals::{numbers, slice_mut};
use ferroboost::matrix::Format;
use ferroboost_dropin::handles::Handle;

use super::border::{self, Text, answer, array, columnar, compressed, create, guard, matrix, put, reading};
use super::returned;
use crate::config::{Config, spell};
use crate::data::array::{Array, Kind, interface_of};
use crate::data::info::Info;
use crate::data::matrix::DMatrix;
use crate::data::rows::for_each_present;
use crate::data::source::{Reading, Source};
use crate::data::{binary, text};
use crate::log;

fn copy_of(source: Source, reading: Reading) -> Result<DMatrix> {
    DMatrix::plain(source.copy(reading)?, source.categories().cloned(), Info::default(), reading.threads)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromDense(data: Text, config: Text, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || copy_of(Source::Dense(array(data, "data")?), reading(&border::config(config)?)?)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromColumnar(data: Text, config: Text, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || copy_of(columnar(data)?, reading(&border::config(config)?)?)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromCSR(
    indptr: Text,
    indices: Text,
    data: Text,
    cols: u64,
    config: Text,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            copy_of(compressed(Format::Csr, [indptr, indices, data], cols)?, reading(&border::config(config)?)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromCSC(
    indptr: Text,
    indices: Text,
    data: Text,
    rows: u64,
    config: Text,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            copy_of(compressed(Format::Csc, [indptr, indices, data], rows)?, reading(&border::config(config)?)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromMat(
    data: *const f32,
    rows: u64,
    cols: u64,
    missing: f32,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe { XGDMatrixCreateFromMat_omp(data, rows, cols, missing, out, 0) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromMat_omp(
    data: *const f32,
    rows: u64,
    cols: u64,
    missing: f32,
    out: *mut Handle,
    nthread: c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let values = Array::packed(data.cast(), Kind::F32, [rows as usize, cols as usize])?;
            copy_of(Source::Dense(values), Reading { missing, threads: log::threads(nthread.into()) })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromURI(config: Text, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let config = border::config(config)?;
            text::load(config.required("uri", Config::text)?, border::threads(&config)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSliceDMatrix(
    handle: Handle,
    rows: *const c_int,
    len: u64,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe { XGDMatrixSliceDMatrixEx(handle, rows, len, out, 0) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSliceDMatrixEx(
    handle: Handle,
    rows: *const c_int,
    len: u64,
    out: *mut Handle,
    allow_groups: c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || matrix(handle)?.slice(&numbers(rows, len as usize, "idxset")?, allow_groups != 0)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixFree(handle: Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { border::free::<DMatrix>(handle) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSaveBinary(handle: Handle, name: Text, _silent: c_int) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { binary::save(matrix(handle)?, border::path(name)?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixNumRow(handle: Handle, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(matrix(handle)?.shape_for_info()[0] as u64)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixNumCol(handle: Handle, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(matrix(handle)?.cols() as u64)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixNumNonMissing(handle: Handle, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(matrix(handle)?.count_present()? as u64)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixDataSplitMode(handle: Handle, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || matrix(handle).map(|_| 0)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetDataAsCSR(
    handle: Handle,
    _config: Text,
    out_indptr: *mut u64,
    out_indices: *mut u32,
    out_data: *mut f32,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let data = matrix(handle)?;
        let (entries, mut end) = (data.count_present()?, 0);
        let mut offsets = slice_mut(out_indptr, data.rows() + 1, "out_indptr")?.iter_mut();
        let (indices, values) =
            (slice_mut(out_indices, entries, "out_indices")?, slice_mut(out_data, entries, "out_data")?);
        let mut end_row = |end: usize| offsets.next().into_iter().for_each(|offset| *offset = end as u64);
        end_row(0);
        data.for_each_block(|_, x| {
            for_each_present(&x, |row| {
                for entry in row {
                    ((indices[end], values[end]), end) = (entry, end + 1);
                }
                end_row(end);
                Ok(())
            })
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetQuantileCut(
    handle: Handle,
    _config: Text,
    out_indptr: *mut Text,
    out_data: *mut Text,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (matrix, mut offsets, mut cuts) = (matrix(handle)?, vec![0], Vec::new());
        let bins = matrix.known_bins()?;
        for feature in 0..matrix.cols() {
            cuts.extend(bins.cuts(feature)?);
            offsets.push(cuts.len());
        }
        returned::with(matrix, |returned| {
            let shapes = [[offsets.len()], [cuts.len()]];
            let offsets = spell(&interface_of(returned.sizes(offsets), Kind::U64, &shapes[0]));
            let cuts = spell(&interface_of(returned.floats(cuts), Kind::F32, &shapes[1]));
            let texts = returned.texts([offsets, cuts]);
            put(out_indptr, "out_indptr", texts[0]).and_then(|()| put(out_data, "out_data", texts[1]))
        })
    })
}
