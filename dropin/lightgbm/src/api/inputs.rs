//! The caller's arrays as matrices, where they lie.
//!
//! Every function here is safe to call with pointers that follow the rules of this module's parent.

use std::borrow::Cow;
use std::ffi::{c_int, c_void};

use ferroboost::internals::{ensure, numbers, try_collect};
use ferroboost::ndarray::{Array2, ArrayView2, ShapeBuilder};
use ferroboost::{Error, Matrix, Result};

use super::border::count;

pub const FLOAT32: c_int = 0;
pub const FLOAT64: c_int = 1;
pub const INT32: c_int = 2;
pub const INT64: c_int = 3;

pub enum Floats<'a> {
    Single(Cow<'a, [f32]>),
    Double(Cow<'a, [f64]>),
}

/// Evaluates `$body` with `$values` as the numbers that the [`Floats`] hold.
macro_rules! with_floats {
    ($floats:expr, $values:ident => $body:expr) => {
        match $floats {
            $crate::api::inputs::Floats::Single($values) => $body,
            $crate::api::inputs::Floats::Double($values) => $body,
        }
    };
}
pub(super) use with_floats;

pub unsafe fn floats<'a>(data: *const c_void, data_type: c_int, len: usize) -> Result<Floats<'a>> {
    // SAFETY: the same demands.
    unsafe {
        match data_type {
            FLOAT32 => numbers(data.cast(), len, "data").map(Floats::Single),
            FLOAT64 => numbers(data.cast(), len, "data").map(Floats::Double),
            _ => Err(Error::Argument(format!("Unknown data type {data_type}: it must be float32 or float64"))),
        }
    }
}

pub unsafe fn dense<'a>(
    data: *const c_void,
    data_type: c_int,
    [nrow, ncol]: [i32; 2],
    is_row_major: c_int,
) -> Result<Matrix<'a>> {
    let (rows, cols) = (count(nrow, "nrow")?, count(ncol, "ncol")?);
    let shape = (rows, cols).set_f(is_row_major == 0);
    // SAFETY: the same demands.
    let values = unsafe { floats(data, data_type, rows * cols)? };
    let matrix = with_floats!(values, values => match values {
        Cow::Borrowed(values) => ArrayView2::from_shape(shape, values).map(Matrix::from),
        Cow::Owned(values) => Array2::from_shape_vec(shape, values).map(Matrix::from),
    });
    Ok(matrix.expect("the length is the shape's"))
}

/// The arguments that give a CSR or a CSC matrix.
pub struct Compressed {
    offsets: *const c_void,
    offset_type: c_int,
    indices: *const i32,
    data: *const c_void,
    data_type: c_int,
    offset_count: i64,
    entries: i64,
    /// The length of each line.
    width: i64,
}

impl Compressed {
    pub fn new(
        (offsets, offset_type, offset_count): (*const c_void, c_int, i64),
        indices: *const i32,
        (data, data_type, entries): (*const c_void, c_int, i64),
        width: i64,
    ) -> Self {
        Self { offsets, offset_type, indices, data, data_type, offset_count, entries, width }
    }

    /// Shows `visit` the matrix whose rows are the lines.
    pub unsafe fn by_rows<R>(&self, visit: impl FnOnce(&Matrix) -> Result<R>) -> Result<R> {
        let (lines, entries, width) =
            (count(self.offset_count, "nindptr")?, count(self.entries, "nelem")?, count(self.width, "num_col")?);
        ensure!(width < i32::MAX as usize, Argument, "The number of columns should be smaller than INT32_MAX.");
        // SAFETY: the same demands.
        let (mut offsets, indices, values) = unsafe {
            let offsets = match self.offset_type {
                INT32 => {
                    try_collect(numbers::<i32>(self.offsets.cast(), lines, "indptr")?.iter().map(|&it| i64::from(it)))
                }
                INT64 => try_collect(numbers::<i64>(self.offsets.cast(), lines, "indptr")?.iter().copied()),
                other => Err(unknown_offsets(other)),
            };
            (offsets?, numbers(self.indices, entries, "indices")?, floats(self.data, self.data_type, entries)?)
        };
        // The offsets may be a part of those of a larger matrix.
        let (first, last) = (offsets.first().copied().unwrap_or(0), offsets.last().copied().unwrap_or(-1));
        let rise = first >= 0 && offsets.is_sorted() && (0..=self.entries).contains(&last);
        ensure!(
            rise,
            Argument,
            "`indptr` needs an offset more than there are rows, rising from 0 to at most {entries}"
        );
        offsets.iter_mut().for_each(|offset| *offset -= first);
        let own = first as usize..last as usize;
        if i32::try_from(own.len()).is_ok() {
            let offsets = try_collect(offsets.into_iter().map(|offset| offset as i32))?;
            return with_floats!(values, it => visit(&Matrix::csr(width, &offsets, &indices[own.clone()], &it[own])?));
        }
        let indices = try_collect(indices[own.clone()].iter().map(|&index| i64::from(index)))?;
        with_floats!(values, it => visit(&Matrix::csr(width, &offsets, &indices, &it[own])?))
    }

    /// The length, the indices and the values of the only line.
    pub unsafe fn only_line<'a>(&self) -> Result<(usize, Cow<'a, [i32]>, Floats<'a>)> {
        ensure!(self.offset_count == 2, Argument, "`nindptr` is {}, but one row has two offsets", self.offset_count);
        let (width, entries) = (count(self.width, "num_col")?, count(self.entries, "nelem")?);
        // SAFETY: the same demands.
        unsafe {
            let [start, end] = match self.offset_type {
                INT32 => numbers::<[i32; 2]>(self.offsets.cast(), 1, "indptr")?[0].map(|offset| offset as usize),
                INT64 => numbers::<[i64; 2]>(self.offsets.cast(), 1, "indptr")?[0].map(|offset| offset as usize),
                other => return Err(unknown_offsets(other)),
            };
            ensure!(start <= end && end <= entries, Argument, "`indptr` must rise from 0 to at most {entries}");
            let values = match floats(self.data, self.data_type, end)? {
                Floats::Single(values) => Floats::Single(from(start, values)),
                Floats::Double(values) => Floats::Double(from(start, values)),
            };
            Ok((width, from(start, numbers(self.indices, end, "indices")?), values))
        }
    }

    /// The matrix whose columns are the lines.
    pub unsafe fn by_columns(&self) -> Result<Matrix<'static>> {
        // SAFETY: the same demands.
        unsafe { self.by_rows(|lines| lines.transpose()) }
    }
}

fn from<T: Clone>(start: usize, values: Cow<[T]>) -> Cow<[T]> {
    match values {
        Cow::Borrowed(values) => Cow::Borrowed(&values[start..]),
        Cow::Owned(mut values) => Cow::Owned(values.split_off(start)),
    }
}

fn unknown_offsets(offset_type: c_int) -> Error {
    Error::Argument(format!("Unknown type {offset_type} of indptr: it must be int32 or int64"))
}
