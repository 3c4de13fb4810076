//! `FerroFrame`.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

use ndarray::{ArrayView1, CowArray, ShapeBuilder};

use super::arrow_abi::{FerroArrowArray, FerroArrowSchema, FerroArrowStream};
use super::arrow_columns::columns_of;
use super::border::{
    answer, borrow, borrow_mut, borrow_optional, check_pointer, create, fill, fill_text, free, parse_params, text,
};
use super::handles::{FerroDataset, FerroFrame, FerroMatrix, FerroModel};
use super::matrix::with_element;
use super::status::guard;
use crate::base::error::ensure;
use crate::frame::{Chunk, Column};
use crate::{Element, PredictParams, Result};

/// A frame with no columns yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_new(out: *mut *mut FerroFrame) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(FerroFrame::default())) }
}

/// Adds a column of numbers, in which row r is `values[r * stride]`. NaN is missing, and `name` may be "".
///
/// Nothing is copied: the memory must stay valid and unchanged for as long as the frame, or a matrix from it, is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_add_view(
    frame: *mut FerroFrame,
    name: *const c_char,
    values: *const c_void,
    r#type: c_int,
    rows: usize,
    stride: usize,
) -> c_int {
    // SAFETY: the rules, and the promise above.
    guard(|| unsafe {
        let chunks = vec![with_element!(r#type, values => strided(values, rows, stride))?];
        borrow_mut(frame, "frame")?.add(rows, vec![Column { name: text(name, "name")?.into(), chunks }], None)
    })
}

unsafe fn strided<T: Element>(values: *const T, rows: usize, stride: usize) -> Result<Chunk> {
    if rows == 0 {
        return Ok(Chunk::Numbers(Arc::new(CowArray::from(ArrayView1::<T>::from(&[])))));
    }
    check_pointer(values, "values")?;
    let reach = rows.max((rows - 1).saturating_mul(stride)).max(stride);
    ensure!(reach < isize::MAX as usize / size_of::<T>(), Argument, "the column reaches beyond any memory");
    // SAFETY: the caller vouches for every row, and the checks above rule out overflow and misalignment.
    let view = unsafe { ArrayView1::from_shape_ptr((rows,).strides((stride,)), values) };
    Ok(Chunk::Numbers(Arc::new(CowArray::from(view))))
}

/// Adds the columns of a record batch, or else one column, from the Arrow C data interface. Null is missing.
///
/// Numbers, decimals and booleans are numeric. So are dates and times, in days; a date counts them from 30 December
/// 1899, as it does in a CSV file. Strings and dictionaries are categories. Other types are refused if they are needed.
///
/// Nothing is copied or released: keep the array for as long as the frame, or a matrix from it, is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_add_arrow(
    frame: *mut FerroFrame,
    schema: *const FerroArrowSchema,
    array: *const FerroArrowArray,
) -> c_int {
    // SAFETY: the rules, and the promise above.
    guard(|| unsafe {
        let (rows, columns) = columns_of(borrow(schema, "schema")?, std::slice::from_ref(borrow(array, "array")?))?;
        borrow_mut(frame, "frame")?.add(rows, columns, None)
    })
}

/// Like `ferro_frame_add_arrow`, for all that remains of a stream, which is still yours to release.
///
/// The frame keeps the batches, without copying them. They are released by the thread that frees the last of the frame
/// and the matrices from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_add_arrow_stream(frame: *mut FerroFrame, stream: *mut FerroArrowStream) -> c_int {
    // SAFETY: the rules, and the frame keeps the arrays with the columns that read them.
    guard(|| unsafe {
        let frame = borrow_mut(frame, "frame")?;
        let (schema, arrays) = borrow_mut(stream, "stream")?.read()?;
        let (rows, columns) = columns_of(&schema, &arrays)?;
        frame.add(rows, columns, Some(Arc::new(arrays)))
    })
}

/// The number of rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_rows(frame: *const FerroFrame, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(frame, "frame")?.rows())) }
}

/// The number of columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_cols(frame: *const FerroFrame, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(frame, "frame")?.cols())) }
}

/// The name of a column, or "" if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_column_name(
    frame: *const FerroFrame,
    col: usize,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(frame, "frame")?.column(col)?.name, out, capacity, needed) })
}

/// The numbers in a column, such as that of the labels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_column_values(
    frame: *const FerroFrame,
    col: usize,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(frame, "frame")?.column(col)?.values()?, out, capacity, needed) })
}

/// Takes out a column that is no feature. Those after it move up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_remove_column(frame: *mut FerroFrame, col: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(frame, "frame")?.remove(col) })
}

/// Like `ferro_dataset_new`, and gives the dataset the names of the columns and of their categories.
///
/// Without a reference, every column is a feature. Those that hold categories are added to `categorical`, and the
/// names that occur are coded in byte order. With a reference, columns and categories are found as
/// `ferro_frame_to_matrix` finds them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_to_dataset(
    frame: *const FerroFrame,
    reference: *const FerroDataset,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (frame, params) = (borrow(frame, "frame")?, parse_params(params)?);
            borrow_optional(reference, "reference")?
                .map_or_else(|| frame.dataset(&params), |it| frame.dataset_like(it, &params))
        })
    }
}

/// A dataset on which to continue or refit `model`. It has the model's columns and codes, and new categories get the
/// next codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_to_dataset_for_model(
    frame: *const FerroFrame,
    model: *const FerroModel,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || borrow(frame, "frame")?.dataset_for(borrow(model, "model")?.forest(), &parse_params(params)?))
    }
}

/// The matrix for `model` to score. `params` takes `threads`, and the frame may be freed afterwards.
///
/// If both have names, each feature is the column of its name, and other columns are ignored; otherwise they go by
/// position. Categories get the codes that their names have in the model, and an unseen one is missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_to_matrix(
    frame: *const FerroFrame,
    model: *const FerroModel,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let threads = parse_params::<PredictParams>(params)?.threads;
            borrow(frame, "frame")?.matrix_for(borrow(model, "model")?.forest(), threads)
        })
    }
}

/// Frees the frame, but not the memory that it views.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_frame_free(frame: *mut FerroFrame) {
    // SAFETY: the rules.
    unsafe { free(frame) }
}
