//! `FerroMatrix`: views of the caller's memory, and the element types.

use std::ffi::{c_int, c_void};

use libc::ptrdiff_t;
use ndarray::{ArrayView2, Axis, ShapeBuilder};

use super::border::{answer, borrow, check_pointer, create, free, slice};
use super::handles::FerroMatrix;
use crate::base::error::ensure;
use crate::{Element, Index, Matrix, Result};

/// The element type `float`.
pub const FERRO_F32: c_int = 1;
/// The element type `double`.
pub const FERRO_F64: c_int = 2;
/// The element type `int32_t`.
pub const FERRO_I32: c_int = 3;
/// The element type `int64_t`.
pub const FERRO_I64: c_int = 4;
/// The element type `int8_t`.
pub const FERRO_I8: c_int = 5;
/// The element type `int16_t`.
pub const FERRO_I16: c_int = 6;
/// The element type `uint8_t`.
pub const FERRO_U8: c_int = 7;
/// The element type `uint16_t`.
pub const FERRO_U16: c_int = 8;
/// The element type `uint32_t`.
pub const FERRO_U32: c_int = 9;
/// The element type `uint64_t`.
pub const FERRO_U64: c_int = 10;

/// Evaluates `$body` with `$pointer` cast to the element type that `$code` names.
macro_rules! with_element {
    ($code:expr, $pointer:ident => $body:expr) => {
        with_element!($code, $pointer, $body; FERRO_F32 f32, FERRO_F64 f64, FERRO_I32 i32, FERRO_I64 i64, FERRO_I8 i8,
            FERRO_I16 i16, FERRO_U8 u8, FERRO_U16 u16, FERRO_U32 u32, FERRO_U64 u64)
    };
    ($code:expr, $pointer:ident, $body:expr; $($name:ident $type:ty),+) => {
        match $code {
            $($crate::capi::matrix::$name => {
                let $pointer = $pointer.cast::<$type>();
                $body
            })+
            other => Err($crate::Error::Argument(format!("`type` is {other}, which is not an element type"))),
        }
    };
}
pub(super) use with_element;

/// Evaluates `$body` with `$name` standing for the index type that `$code` names.
macro_rules! with_index {
    ($code:expr, $name:ident => $body:expr) => {
        with_index!($code, $name, $body; FERRO_I32 i32, FERRO_I64 i64, FERRO_U32 u32, FERRO_U64 u64)
    };
    ($code:expr, $name:ident, $body:expr; $($constant:ident $type:ty),+) => {
        match $code {
            $($crate::capi::matrix::$constant => {
                type $name = $type;
                $body
            })+
            other => Err($crate::Error::Argument(format!("`index_type` is {other}, not an integer of 32 or 64 bits"))),
        }
    };
}
pub(super) use with_index;

/// Views a dense array: element (r, c) is `values[r * row_stride + c * col_stride]`. NaN is missing.
///
/// Strides count elements and may be negative or 0. Nothing is copied: the memory must stay valid and unchanged for
/// as long as the matrix is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_dense_view(
    values: *const c_void,
    r#type: c_int,
    rows: usize,
    cols: usize,
    row_stride: ptrdiff_t,
    col_stride: ptrdiff_t,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules, and the promise above.
    unsafe { create(out, || with_element!(r#type, values => dense(values, [rows, cols], [row_stride, col_stride]))) }
}

unsafe fn dense<T: Element>(values: *const T, shape: [usize; 2], strides: [isize; 2]) -> Result<Matrix<'static>> {
    let [rows, cols] = shape;
    let fits = |count: u128| count <= isize::MAX as u128 / size_of::<T>() as u128;
    ensure!(fits(rows.max(1) as u128 * cols.max(1) as u128), Argument, "a matrix can't be {rows} x {cols}");
    if rows == 0 || cols == 0 {
        return Ok(ArrayView2::<T>::from_shape(shape, &[]).expect("the shape is empty and not too large").into());
    }
    check_pointer(values, "values")?;
    let steps = [0, 1].map(|axis| if shape[axis] > 1 { strides[axis].unsigned_abs() } else { 0 });
    let reach = [0, 1].map(|axis| (shape[axis] - 1) as u128 * steps[axis] as u128);
    ensure!(fits(reach[0] + reach[1]), Argument, "the strides {strides:?} reach beyond any memory");
    // ndarray starts from the lowest address, and turns an axis round afterwards.
    let backward = || (0..2).filter(|&axis| strides[axis] < 0);
    let lowest = backward().fold(values, |start, axis| start.wrapping_sub(reach[axis] as usize));
    // SAFETY: the caller vouches for every element, and the checks above rule out overflow and misalignment.
    let mut view = unsafe { ArrayView2::from_shape_ptr(shape.strides(steps), lowest) };
    backward().for_each(|axis| view.invert_axis(Axis(axis)));
    Ok(view.into())
}

/// Views compressed sparse rows: row r has the entries `offsets[r]` to `offsets[r + 1] - 1` of `indices` and `values`.
///
/// `offsets` has `rows + 1` elements, from 0 to `entries`. It and `indices` are of `index_type`, an integer type of 32
/// or 64 bits. An absent entry is 0 and NaN is missing. A row's entries may come in any order, and those of one column
/// add up. Nothing is copied: the memory must stay valid and unchanged for as long as the matrix is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_csr_view(
    offsets: *const c_void,
    indices: *const c_void,
    index_type: c_int,
    values: *const c_void,
    r#type: c_int,
    rows: usize,
    cols: usize,
    entries: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules, and the promise above.
    unsafe {
        create(out, || {
            with_element!(r#type, values => {
                let values = slice(values, entries, "values")?;
                with_index!(index_type, I => csr::<I, _>(offsets, indices, values, rows, cols))
            })
        })
    }
}

unsafe fn csr<I: Index, T: Element>(
    offsets: *const c_void,
    indices: *const c_void,
    values: &'static [T],
    rows: usize,
    cols: usize,
) -> Result<Matrix<'static>> {
    // SAFETY: the caller vouches for both lengths.
    let (offsets, indices) = unsafe {
        (
            slice(offsets.cast::<I>(), rows.saturating_add(1), "offsets")?,
            slice(indices.cast(), values.len(), "indices")?,
        )
    };
    Matrix::csr(cols, offsets, indices, values)
}

/// The number of rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_rows(matrix: *const FerroMatrix, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(matrix, "matrix")?.rows())) }
}

/// The number of columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_cols(matrix: *const FerroMatrix, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(matrix, "matrix")?.cols())) }
}

/// Frees the matrix, but not the memory that it views.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_free(matrix: *mut FerroMatrix) {
    // SAFETY: the rules.
    unsafe { free(matrix) }
}
