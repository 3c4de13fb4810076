//! `FerroMatrix`: making one from copies, reading its arrays, changing its format, and files.

use std::ffi::{c_char, c_int, c_void};

use super::border::{answer, borrow, create, optional_slice, parse_params, room, slice, text};
use super::handles::FerroMatrix;
use super::matrix::{FERRO_F32, FERRO_F64, with_element, with_index};
use super::status::guard;
use crate::io::{read_matrix_market, write_matrix_market};
use crate::matrix::{Format, Real, ValueType, Values};
use crate::{Error, Matrix, Result};

/// The format with a row and a column for each entry.
pub const FERRO_COO: c_int = 1;
/// The format with row after row, and a column for each entry.
pub const FERRO_CSR: c_int = 2;
/// The format with column after column, and a row for each entry.
pub const FERRO_CSC: c_int = 3;
/// The format with every position of the main diagonal, and no other.
pub const FERRO_DIAGONAL: c_int = 4;
/// The format with every position, row after row.
pub const FERRO_DENSE: c_int = 5;

const FORMATS: [(c_int, Format); 5] = [
    (FERRO_COO, Format::Coo),
    (FERRO_CSR, Format::Csr),
    (FERRO_CSC, Format::Csc),
    (FERRO_DIAGONAL, Format::Diagonal),
    (FERRO_DENSE, Format::Dense),
];
const VALUE_TYPES: [(c_int, ValueType); 2] = [(FERRO_F32, ValueType::F32), (FERRO_F64, ValueType::F64)];

/// What the argument `name` stands for among `choices`.
pub(super) fn chosen<T: Copy>(code: c_int, name: &str, choices: &[(c_int, T)]) -> Result<T> {
    let choice = choices.iter().find(|choice| choice.0 == code).map(|choice| choice.1);
    let codes = || Vec::from_iter(choices.iter().map(|choice| choice.0.to_string())).join(", ");
    choice.ok_or_else(|| Error::Argument(format!("`{name}` is {code}; it must be one of the constants {}", codes())))
}

fn code_of<T: PartialEq>(value: T, choices: &[(c_int, T)]) -> c_int {
    choices.iter().find(|choice| choice.1 == value).expect("each choice has a code").0
}

/// The four arguments that give values.
struct Given(*const c_void, c_int, usize, usize);

impl Given {
    unsafe fn values<'a>(self) -> Result<Values<'a>> {
        let Self(values, r#type, len, components) = self;
        // SAFETY: the rules.
        with_element!(r#type, values => Values::vectors(unsafe { slice(values, len, "values")? }, components))
    }

    unsafe fn or_ones<'a>(self, entries: usize) -> Result<Option<Values<'a>>> {
        let are_omitted = self.0.is_null();
        // SAFETY: the rules.
        let values = unsafe { self.values()? };
        if are_omitted {
            Values::ones(entries, values.value_type(), values.components()).map(Some)
        } else {
            Ok(Some(values))
        }
    }
}

unsafe fn optional_shape(shape: *const usize) -> Result<Option<[usize; 2]>> {
    // SAFETY: the rules.
    Ok(unsafe { optional_slice(shape, 2, "shape")? }.map(|shape| [shape[0], shape[1]]))
}

/// Makes a COO matrix from copies of its arrays: entry e is at (`rows[e]`, `cols[e]`).
///
/// The entries may come in any order, and those of one position add up. `index_type` is an integer type of 32 or 64
/// bits. `values` has `values_len` numbers: `components` for each entry, which is 1 for scalars. FERRO_F32 values stay
/// so, and all others become FERRO_F64. If `values` is NULL and `values_len` 0, they are ones. `shape` is the numbers
/// of rows and columns, or NULL for the smallest that hold the entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_from_coo(
    rows: *const c_void,
    rows_len: usize,
    cols: *const c_void,
    cols_len: usize,
    index_type: c_int,
    values: *const c_void,
    r#type: c_int,
    values_len: usize,
    components: usize,
    shape: *const usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            with_index!(index_type, I => {
                let rows = slice(rows.cast::<I>(), rows_len, "rows")?;
                let cols = slice(cols.cast::<I>(), cols_len, "cols")?;
                let values = Given(values, r#type, values_len, components).or_ones(cols_len)?;
                Matrix::from_coo(rows, cols, values, optional_shape(shape)?)
            })
        })
    }
}

/// Makes a CSR matrix: row r has the entries `offsets[r]` to `offsets[r + 1] - 1`. Otherwise like COO.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_from_csr(
    offsets: *const c_void,
    offsets_len: usize,
    cols: *const c_void,
    cols_len: usize,
    index_type: c_int,
    values: *const c_void,
    r#type: c_int,
    values_len: usize,
    components: usize,
    shape: *const usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            with_index!(index_type, I => {
                let offsets = slice(offsets.cast::<I>(), offsets_len, "offsets")?;
                let cols = slice(cols.cast::<I>(), cols_len, "cols")?;
                let values = Given(values, r#type, values_len, components).or_ones(cols_len)?;
                Matrix::from_csr(offsets, cols, values, optional_shape(shape)?)
            })
        })
    }
}

/// Makes a CSC matrix: column c has the entries `offsets[c]` to `offsets[c + 1] - 1`. Otherwise like COO.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_from_csc(
    offsets: *const c_void,
    offsets_len: usize,
    rows: *const c_void,
    rows_len: usize,
    index_type: c_int,
    values: *const c_void,
    r#type: c_int,
    values_len: usize,
    components: usize,
    shape: *const usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            with_index!(index_type, I => {
                let offsets = slice(offsets.cast::<I>(), offsets_len, "offsets")?;
                let rows = slice(rows.cast::<I>(), rows_len, "rows")?;
                let values = Given(values, r#type, values_len, components).or_ones(rows_len)?;
                Matrix::from_csc(offsets, rows, values, optional_shape(shape)?)
            })
        })
    }
}

/// Makes a diagonal matrix, from a value for each position of its diagonal. If `shape` is NULL, it is square.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_from_diagonal(
    values: *const c_void,
    r#type: c_int,
    values_len: usize,
    components: usize,
    shape: *const usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            Matrix::from_diagonal(Given(values, r#type, values_len, components).values()?, optional_shape(shape)?)
        })
    }
}

/// Makes a dense matrix from a copy of its values, row by row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_from_dense(
    values: *const c_void,
    r#type: c_int,
    values_len: usize,
    components: usize,
    rows: usize,
    cols: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Matrix::from_dense(Given(values, r#type, values_len, components).values()?, [rows, cols])) }
}

/// Makes a diagonal matrix of ones. `type` is FERRO_F32 or FERRO_F64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_identity(
    rows: usize,
    cols: usize,
    r#type: c_int,
    components: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Matrix::identity([rows, cols], chosen(r#type, "type", &VALUE_TYPES)?, components)) }
}

/// The same pattern, with a copy of other values for its entries in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_with_values(
    matrix: *const FerroMatrix,
    values: *const c_void,
    r#type: c_int,
    values_len: usize,
    components: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || borrow(matrix, "matrix")?.with_values(Given(values, r#type, values_len, components).values()?))
    }
}

/// Another handle to the same matrix, which views nothing: a view's memory is copied, and any other shared.
///
/// The result of every operation is as independent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_copy(matrix: *const FerroMatrix, out: *mut *mut FerroMatrix) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.owned()) }
}

/// The number of entries, with stored zeros and each duplicate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_nnz(matrix: *const FerroMatrix, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(matrix, "matrix")?.nnz())) }
}

/// How many numbers each entry holds: 1 for scalars.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_components(matrix: *const FerroMatrix, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(matrix, "matrix")?.components())) }
}

/// FERRO_COO, FERRO_CSR, FERRO_CSC, FERRO_DIAGONAL or FERRO_DENSE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_format(matrix: *const FerroMatrix, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(code_of(borrow(matrix, "matrix")?.format(), &FORMATS))) }
}

/// The type that operations compute in: FERRO_F32 or FERRO_F64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_value_type(matrix: *const FerroMatrix, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(code_of(borrow(matrix, "matrix")?.value_type(), &VALUE_TYPES))) }
}

/// 1 if any position has more than one entry, and otherwise 0.
///
/// Here and in the operations below, `params` takes `threads` and `simd`, which never change a result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_has_duplicates(
    matrix: *const FerroMatrix,
    params: *const c_char,
    out: *mut c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(matrix, "matrix")?.has_duplicates(&parse_params(params)?).map(c_int::from)) }
}

/// The components of each entry, in stored order, converted to `type`: FERRO_F32 or FERRO_F64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_values(
    matrix: *const FerroMatrix,
    r#type: c_int,
    out: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        match chosen(r#type, "type", &VALUE_TYPES)? {
            ValueType::F32 => fill_values::<f32>(borrow(matrix, "matrix")?, out.cast(), capacity, needed),
            ValueType::F64 => fill_values::<f64>(borrow(matrix, "matrix")?, out.cast(), capacity, needed),
        }
    })
}

unsafe fn fill_values<T: Real>(matrix: &Matrix, out: *mut T, capacity: usize, needed: *mut usize) -> Result<()> {
    // SAFETY: the rules.
    unsafe { room(matrix.nnz() * matrix.components(), out, capacity, needed)? }
        .map_or(Ok(()), |out| matrix.values_into(out))
}

/// The row of each entry, in stored order, whatever the format.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_row_indices(
    matrix: *const FerroMatrix,
    out: *mut i64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let matrix = borrow(matrix, "matrix")?;
        room(matrix.nnz(), out, capacity, needed)?.map_or(Ok(()), |out| matrix.lines_into(0, out))
    })
}

/// The column of each entry, in stored order, whatever the format.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_col_indices(
    matrix: *const FerroMatrix,
    out: *mut i64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let matrix = borrow(matrix, "matrix")?;
        room(matrix.nnz(), out, capacity, needed)?.map_or(Ok(()), |out| matrix.lines_into(1, out))
    })
}

/// For CSR, the number of entries before each row, and then of all. For CSC, likewise by column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_offsets(
    matrix: *const FerroMatrix,
    out: *mut i64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let matrix = borrow(matrix, "matrix")?;
        room(matrix.offsets_len()?, out, capacity, needed)?.map_or(Ok(()), |out| matrix.offsets_into(out))
    })
}

/// The matrix in `format`: as it is if that is its own, and otherwise coalesced.
///
/// A dense matrix gives up its zeros. An entry off the diagonal is a pattern error for FERRO_DIAGONAL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_convert(
    matrix: *const FerroMatrix,
    format: c_int,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || borrow(matrix, "matrix")?.convert(chosen(format, "format", &FORMATS)?, &parse_params(params)?))
    }
}

/// The matrix with each value rounded to `type`: FERRO_F32 or FERRO_F64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_cast(
    matrix: *const FerroMatrix,
    r#type: c_int,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.cast(chosen(r#type, "type", &VALUE_TYPES)?)) }
}

/// The transpose, with CSR and CSC swapped. A sparse one shares the entries, in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_transpose(matrix: *const FerroMatrix, out: *mut *mut FerroMatrix) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.transpose()) }
}

/// Adds up duplicates, in stored order, and sorts by row and then column. CSC is sorted by column and then row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_coalesce(
    matrix: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.coalesce(&parse_params(params)?)) }
}

/// Drops the entries that are 0 in every component, once duplicates are added up. Diagonal and dense become CSR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_prune(
    matrix: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.prune(&parse_params(params)?)) }
}

/// Reads a Matrix Market file as FERRO_F64: `coordinate` as COO, and `array` as dense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_read_market(path: *const c_char, out: *mut *mut FerroMatrix) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || read_matrix_market(text(path, "path")?)) }
}

/// Replaces `path`, in one step, with a Matrix Market file of a matrix of scalars. Every value reads back exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_write_market(matrix: *const FerroMatrix, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { write_matrix_market(borrow(matrix, "matrix")?, text(path, "path")?) })
}
