//! `FerroMatrix`: arithmetic, products, reductions, stacking and selection.

use std::ffi::{c_char, c_int};

use super::border::{borrow, borrow_each, borrow_optional, create, parse_params, slice};
use super::handles::FerroMatrix;
use super::matrix_formats::chosen;
use crate::base::error::ensure;
use crate::matrix::{Normalisation, Operand, Operation, Per, Reduction};
use crate::{Matrix, Result};

/// The sum of two matrices, on the union of their patterns.
pub const FERRO_ADD: c_int = 1;
/// The difference of two matrices, on the union of their patterns.
pub const FERRO_SUB: c_int = 2;
/// The product of two matrices, on the intersection of their patterns, or of a matrix and a scalar.
pub const FERRO_MUL: c_int = 3;
/// A matrix over a scalar, over a dense matrix, or over one with the same pattern.
pub const FERRO_DIV: c_int = 4;
/// A matrix's entries to the power of a scalar.
pub const FERRO_POWER: c_int = 5;

/// The reduction to the sum of the entries.
pub const FERRO_SUM: c_int = 1;
/// The reduction to the least entry, or NaN if any is.
pub const FERRO_MIN: c_int = 2;
/// The reduction to the greatest entry, or NaN if any is.
pub const FERRO_MAX: c_int = 3;
/// The reduction to the sum of the entries over their number.
pub const FERRO_MEAN: c_int = 4;
/// The reduction to the product of the entries.
pub const FERRO_PRODUCT: c_int = 5;

/// The entries of each row are taken together.
pub const FERRO_PER_ROW: c_int = 1;
/// The entries of each column are taken together.
pub const FERRO_PER_COLUMN: c_int = 2;
/// All the entries are taken together.
pub const FERRO_PER_MATRIX: c_int = 3;

/// Each entry is divided by its row's sum.
pub const FERRO_NORMALISE_ROWS: c_int = 1;
/// The entry at (i, j) is divided by the square roots of the sums of rows i and j.
pub const FERRO_NORMALISE_SYMMETRIC: c_int = 2;

const OPERATIONS: [(c_int, Operation); 5] = [
    (FERRO_ADD, Operation::Add),
    (FERRO_SUB, Operation::Sub),
    (FERRO_MUL, Operation::Mul),
    (FERRO_DIV, Operation::Div),
    (FERRO_POWER, Operation::Power),
];
const REDUCTIONS: [(c_int, Reduction); 5] = [
    (FERRO_SUM, Reduction::Sum),
    (FERRO_MIN, Reduction::Min),
    (FERRO_MAX, Reduction::Max),
    (FERRO_MEAN, Reduction::Mean),
    (FERRO_PRODUCT, Reduction::Product),
];
const GROUPS: [(c_int, Per); 3] =
    [(FERRO_PER_ROW, Per::Row), (FERRO_PER_COLUMN, Per::Column), (FERRO_PER_MATRIX, Per::Matrix)];
const NORMALISATIONS: [(c_int, Normalisation); 2] =
    [(FERRO_NORMALISE_ROWS, Normalisation::Rows), (FERRO_NORMALISE_SYMMETRIC, Normalisation::Symmetric)];

/// Applies FERRO_ADD, FERRO_SUB, FERRO_MUL, FERRO_DIV or FERRO_POWER position by position.
///
/// Each side is a matrix or a scalar, and the other pointer of its pair is NULL. Two matrices must be alike in shape,
/// value type and components. An operation that would have to give absent entries a value, such as adding a scalar, is
/// a type error. docs/sparse.md gives the pattern and format of each result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_elementwise(
    operation: c_int,
    left: *const FerroMatrix,
    left_scalar: *const f64,
    right: *const FerroMatrix,
    right_scalar: *const f64,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (left, right) = (operand(left, left_scalar, "left")?, operand(right, right_scalar, "right")?);
            chosen(operation, "operation", &OPERATIONS)?.apply(left, right, &parse_params(params)?)
        })
    }
}

unsafe fn operand<'a>(matrix: *const FerroMatrix, scalar: *const f64, name: &str) -> Result<Operand<'a>> {
    ensure!(matrix.is_null() || scalar.is_null(), Argument, "`{name}` and `{name}_scalar` are both given");
    // SAFETY: the rules.
    unsafe {
        match borrow_optional(scalar, &format!("{name}_scalar"))? {
            Some(&scalar) => Ok(Operand::Scalar(scalar)),
            None => borrow(matrix, name).map(Operand::Matrix),
        }
    }
}

/// The matrix with each sign changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_negate(
    matrix: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.negate(&parse_params(params)?)) }
}

/// The magnitude of each entry, once duplicates are added up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_abs(
    matrix: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.abs(&parse_params(params)?)) }
}

/// The matrix product. It is dense if either operand is, and then vector values multiply component by component.
///
/// Two sparse matrices must hold scalars. Their product is coalesced CSR, or diagonal if both are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_matmul(
    left: *const FerroMatrix,
    right: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(left, "left")?.matmul(borrow(right, "right")?, &parse_params(params)?)) }
}

/// Multiplies the entry at (i, j) by the product of row i of `u` and column j of `v`, which are dense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_sddmm(
    matrix: *const FerroMatrix,
    u: *const FerroMatrix,
    v: *const FerroMatrix,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.sddmm(borrow(u, "u")?, borrow(v, "v")?, &parse_params(params)?)) }
}

/// The FERRO_SUM, FERRO_MIN, FERRO_MAX, FERRO_MEAN or FERRO_PRODUCT of the stored entries, or 0 where there are none.
///
/// The result is dense: rows x 1 for FERRO_PER_ROW, 1 x cols for FERRO_PER_COLUMN, and 1 x 1 for FERRO_PER_MATRIX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_reduce(
    matrix: *const FerroMatrix,
    reduction: c_int,
    per: c_int,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let reduction = chosen(reduction, "reduction", &REDUCTIONS)?;
            borrow(matrix, "matrix")?.reduce(reduction, chosen(per, "per", &GROUPS)?, &parse_params(params)?)
        })
    }
}

/// The softmax of the stored entries, FERRO_PER_ROW, FERRO_PER_COLUMN or FERRO_PER_MATRIX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_softmax(
    matrix: *const FerroMatrix,
    per: c_int,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.softmax(chosen(per, "per", &GROUPS)?, &parse_params(params)?)) }
}

/// Scales the matrix, or its sum with the identity if `add_identity` is not 0, by its row sums.
///
/// `normalisation` is a FERRO_NORMALISE_* constant. A sum of 0 scales by 0, and a negative one is a value error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_normalise(
    matrix: *const FerroMatrix,
    normalisation: c_int,
    add_identity: c_int,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let how = chosen(normalisation, "normalisation", &NORMALISATIONS)?;
            borrow(matrix, "matrix")?.normalise(how, add_identity != 0, &parse_params(params)?)
        })
    }
}

/// One or more matrices side by side: dense if all are, and otherwise coalesced CSR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_hstack(
    matrices: *const *const FerroMatrix,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Matrix::hstack(&borrow_each(matrices, len, "matrices")?, &parse_params(params)?)) }
}

/// One or more matrices, one above another: dense if all are, and otherwise coalesced CSR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_vstack(
    matrices: *const *const FerroMatrix,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Matrix::vstack(&borrow_each(matrices, len, "matrices")?, &parse_params(params)?)) }
}

/// The listed rows, in the list's order and with its repeats. The format is kept, but diagonal becomes CSR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_select_rows(
    matrix: *const FerroMatrix,
    indices: *const i64,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || borrow(matrix, "matrix")?.select_rows(slice(indices, len, "indices")?, &parse_params(params)?))
    }
}

/// Likewise, the rows `start` to `end - 1`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_slice_rows(
    matrix: *const FerroMatrix,
    start: usize,
    end: usize,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.slice_rows(start..end, &parse_params(params)?)) }
}

/// The listed columns, in the list's order and with its repeats. The format is kept, but diagonal becomes CSR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_select_cols(
    matrix: *const FerroMatrix,
    indices: *const i64,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || borrow(matrix, "matrix")?.select_cols(slice(indices, len, "indices")?, &parse_params(params)?))
    }
}

/// Likewise, the columns `start` to `end - 1`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_matrix_slice_cols(
    matrix: *const FerroMatrix,
    start: usize,
    end: usize,
    params: *const c_char,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(matrix, "matrix")?.slice_cols(start..end, &parse_params(params)?)) }
}
