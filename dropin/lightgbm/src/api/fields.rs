//! A dataset's labels, weights, initial scores, groups and positions.

use std::ffi::{c_char, c_int, c_void};

use ferroboost::internals::{ensure, numbers, take_arrow_arrays, take_arrow_stream, text, try_collect, try_zeroed};
use ferroboost::{Matrix, Result};
use ferroboost_dropin::handles::Handle;

use super::border::{count, data, data_mut, guard, guard_data, int, put};
use super::datasets::deprecate;
use super::inputs::{FLOAT32, FLOAT64, INT32};
use crate::data::{Field, Fields};

fn type_of(field: Field) -> c_int {
    match field {
        Field::Label | Field::Weight => FLOAT32,
        Field::InitScore => FLOAT64,
        Field::Group | Field::Position => INT32,
    }
}

/// Only initial scores have more than one column.
fn set_columns(fields: &mut Fields, field: Field, x: &Matrix) -> Result<()> {
    ensure!(x.cols() == 1 || field == Field::InitScore, Argument, "the field takes one column, not {}", x.cols());
    let mut values = try_zeroed(x.rows().saturating_mul(x.cols()))?;
    x.for_each_row(0..x.rows(), |row, entries| {
        entries.iter().for_each(|&(col, value)| values[col * x.rows() + row] = value);
        Ok(())
    })?;
    let (floats, integers) =
        (|| try_collect(values.iter().map(|&it| it as f32)), || try_collect(values.iter().map(|&it| it as i32)));
    match field {
        Field::Label => fields.set_labels(&floats()?),
        Field::Weight => fields.set_weights(&floats()?),
        Field::InitScore => fields.set_init_scores(&values),
        Field::Group => fields.set_groups(&integers()?),
        Field::Position => fields.set_positions(&integers()?),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSetField(
    handle: Handle,
    field_name: *const c_char,
    field_data: *const c_void,
    num_element: c_int,
    data_type: c_int,
) -> c_int {
    // SAFETY: the rules of the API.
    guard_data(|| unsafe {
        let (fields, name) = (&mut data_mut(handle)?.fields, text(field_name, "field_name")?);
        let (field, len) = (Field::named(name)?, count(num_element, "num_element")?);
        // Python clears any field with the type of floats.
        let len = if field_data.is_null() { 0 } else { len };
        ensure!(
            len == 0 || data_type == type_of(field),
            Argument,
            "Input data type error: {name} needs the type {}",
            type_of(field)
        );
        match field {
            Field::Label => fields.set_labels(&numbers(field_data.cast(), len, "field_data")?),
            Field::Weight => fields.set_weights(&numbers(field_data.cast(), len, "field_data")?),
            Field::InitScore => fields.set_init_scores(&numbers(field_data.cast(), len, "field_data")?),
            Field::Group => fields.set_groups(&numbers(field_data.cast(), len, "field_data")?),
            Field::Position => fields.set_positions::<i32>(&numbers(field_data.cast(), len, "field_data")?),
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSetFieldFromArrow(
    handle: Handle,
    field_name: *const c_char,
    n_chunks: i64,
    chunks: *mut c_void,
    schema: *mut c_void,
) -> c_int {
    // SAFETY: the rules of the API.
    guard_data(|| unsafe {
        deprecate("DatasetSetFieldFromArrow");
        let x = take_arrow_arrays(chunks, count(n_chunks, "n_chunks")?, schema)?;
        set_columns(&mut data_mut(handle)?.fields, Field::named(text(field_name, "field_name")?)?, &x)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetSetFieldFromArrowStream(
    handle: Handle,
    field_name: *const c_char,
    stream: *mut c_void,
) -> c_int {
    // SAFETY: the rules of the API.
    guard_data(|| unsafe {
        let x = take_arrow_stream(stream)?;
        set_columns(&mut data_mut(handle)?.fields, Field::named(text(field_name, "field_name")?)?, &x)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DatasetGetField(
    handle: Handle,
    field_name: *const c_char,
    out_len: *mut c_int,
    out_ptr: *mut *const c_void,
    out_type: *mut c_int,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let (fields, field) = (&data(handle)?.fields, Field::named(text(field_name, "field_name")?)?);
        let (len, values): (_, *const c_void) = match field {
            Field::Label => (fields.labels.len(), fields.labels.as_ptr().cast()),
            Field::Weight => (fields.weights.len(), fields.weights.as_ptr().cast()),
            Field::InitScore => (fields.init_scores.len(), fields.init_scores.as_ptr().cast()),
            Field::Group => (fields.boundaries.len(), fields.boundaries.as_ptr().cast()),
            Field::Position => (fields.positions.len(), fields.positions.as_ptr().cast()),
        };
        put(out_len, "out_len", int(len)?)?;
        put(out_ptr, "out_ptr", if len == 0 { std::ptr::null() } else { values })?;
        put(out_type, "out_type", type_of(field))
    })
}
