//! Contributions as sparse matrices, in arrays that the caller has freed later.

use std::ffi::{c_char, c_int, c_void};

use ferroboost::internals::{ensure, slot};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::Handle;

use super::border::answer;
use super::inputs::{Compressed, FLOAT32, INT32};
use super::predictions::Request;

/// An array that [`LGBM_BoosterFreePredictSparse`] can free without knowing its length.
struct Allocation(*mut c_void);

impl Allocation {
    fn of<T>(values: impl Iterator<Item = T> + Clone) -> Result<Self> {
        let len = values.clone().count();
        // SAFETY: any size may be asked for.
        let array = Self(unsafe { libc::calloc(len.max(1), size_of::<T>()) });
        ensure!(!array.0.is_null(), Resources, "out of memory for {len} values of a sparse matrix");
        // SAFETY: there is room for each of them.
        values.enumerate().for_each(|(at, value)| unsafe { array.0.cast::<T>().add(at).write(value) });
        Ok(array)
    }

    fn release(self) -> *mut c_void {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it is null or came from `calloc`.
        unsafe { libc::free(self.0) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterPredictSparseOutput(
    handle: Handle,
    indptr: *const c_void,
    indptr_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    nindptr: i64,
    nelem: i64,
    num_col_or_row: i64,
    predict_type: c_int,
    start_iteration: c_int,
    num_iteration: c_int,
    parameter: *const c_char,
    matrix_type: c_int,
    out_len: *mut [i64; 2],
    out_indptr: *mut *mut c_void,
    out_indices: *mut *mut i32,
    out_data: *mut *mut c_void,
) -> c_int {
    let lines = Compressed::new((indptr, indptr_type, nindptr), indices, (data, data_type, nelem), num_col_or_row);
    let request = Request { predict_type, rounds: [start_iteration, num_iteration], parameter };
    // SAFETY: the rules of the API.
    unsafe {
        answer(out_len, || {
            let predictor = request.for_batches(handle)?;
            let (out_indptr, out_indices) = (slot(out_indptr, "out_indptr")?, slot(out_indices, "out_indices")?);
            let out_data = slot(out_data, "out_data")?;
            let matrices = match matrix_type {
                0 => lines.by_rows(|x| predictor.sparse_contributions(x, false))?,
                1 => predictor.sparse_contributions(&lines.by_columns()?, true)?,
                _ => return Err(Error::Argument(format!("Unknown matrix type {matrix_type}: it must be CSR or CSC"))),
            };
            let offsets = matrices.iter().flat_map(|matrix| matrix.offsets.iter().map(|&offset| offset as i64));
            let values = matrices.iter().flat_map(|matrix| matrix.values.iter().copied());
            let lens = [values.clone().count() as i64, offsets.clone().count() as i64];
            let fits = indptr_type != INT32 || offsets.clone().all(|offset| i32::try_from(offset).is_ok());
            ensure!(fits, Data, "the contributions are too many for an indptr of int32");
            let offsets = if indptr_type == INT32 {
                Allocation::of(offsets.map(|it| it as i32))
            } else {
                Allocation::of(offsets)
            }?;
            let values =
                if data_type == FLOAT32 { Allocation::of(values.map(|it| it as f32)) } else { Allocation::of(values) }?;
            let indices = Allocation::of(matrices.iter().flat_map(|matrix| matrix.indices.iter().copied()))?;
            out_indptr.write(offsets.release());
            out_indices.write(indices.release().cast());
            out_data.write(values.release());
            Ok(lens)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_BoosterFreePredictSparse(
    indptr: *mut c_void,
    indices: *mut i32,
    data: *mut c_void,
    _indptr_type: c_int,
    _data_type: c_int,
) -> c_int {
    drop([indptr, indices.cast(), data].map(Allocation));
    0
}
