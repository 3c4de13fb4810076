//! Arrow columns of plain numbers as a matrix, for a callee that takes over the structures and must release them.

use std::ffi::c_void;
use std::sync::Arc;

use super::arrow_abi::{FerroArrowArray, FerroArrowSchema, FerroArrowStream};
use super::arrow_columns::{children, columns_of};
use super::border::{borrow_mut, slice_mut, text};
use crate::base::error::ensure;
use crate::frame::Frame;
use crate::{Matrix, Result};

/// The integers, the floats of 32 and 64 bits, and booleans.
const FORMATS: [&str; 11] = ["c", "C", "s", "S", "i", "I", "l", "L", "f", "g", "b"];

/// The matrix of all that `stream` gives, with NaN for null. The stream is released, whatever the outcome.
///
/// # Safety
/// `stream` is null or follows the Arrow C stream interface.
pub unsafe fn take_arrow_stream(stream: *mut c_void) -> Result<Matrix<'static>> {
    // SAFETY: the same demands. What a stream has given outlives it.
    unsafe {
        let stream = borrow_mut(stream.cast::<FerroArrowStream>(), "stream")?;
        let contents = stream.read();
        stream.release.inspect(|release| release(stream));
        contents.and_then(|(schema, arrays)| matrix(&schema, arrays))
    }
}

/// Likewise for `count` arrays of one `schema`, all of which are moved out of the caller's structures.
///
/// # Safety
/// They are null or follow the Arrow C data interface.
pub unsafe fn take_arrow_arrays(arrays: *mut c_void, count: usize, schema: *mut c_void) -> Result<Matrix<'static>> {
    // SAFETY: the same demands. By the interface, a structure is moved by copying it and clearing `release`.
    unsafe {
        let take = |source: &mut FerroArrowArray| {
            let array = std::ptr::read(source);
            source.release = None;
            array
        };
        let arrays = slice_mut(arrays.cast(), count, "chunks").map(|sources| sources.iter_mut().map(take).collect());
        let source = borrow_mut(schema.cast::<FerroArrowSchema>(), "schema")?;
        let schema = std::ptr::read(source);
        source.release = None;
        matrix(&schema, arrays?)
    }
}

unsafe fn matrix(schema: &FerroArrowSchema, arrays: Vec<FerroArrowArray>) -> Result<Matrix<'static>> {
    ensure!(schema.release.is_some(), Argument, "the Arrow schema has been released");
    // SAFETY: the structures follow the interface, and the frame keeps the arrays.
    unsafe {
        let is_table = text(schema.format, "format")? == "+s";
        for field in if is_table { children(schema.children, schema.n_children)? } else { vec![schema] } {
            let format = if field.dictionary.is_null() { text(field.format, "format")? } else { "dictionary" };
            ensure!(FORMATS.contains(&format), Unsupported, "Unsupported Arrow type: {format}");
        }
        let ((rows, columns), mut frame) = (columns_of(schema, &arrays)?, Frame::default());
        frame.add(rows, columns, Some(Arc::new(arrays)))?;
        frame.numbers()
    }
}
