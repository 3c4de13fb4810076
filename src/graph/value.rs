//! What flows along an edge.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use once_cell::race::OnceBox;

use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::matrix::{Format, ValueType};
use crate::{Error, Matrix, MatrixParams, Result};

/// Rows by columns. The forms that steps read it in are made at first use, so training makes each only once.
#[derive(Default)]
pub(super) struct Value {
    /// The caller's data. A value that a step computed has only `dense`.
    given: Option<Matrix<'static>>,
    dense: OnceBox<Array2<f64>>,
    by_rows: OnceBox<Matrix<'static>>,
    magnitudes: OnceBox<Matrix<'static>>,
}

impl Value {
    pub fn given(matrix: &Matrix) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { given: Some(scalars(matrix)?.owned()?), ..Self::default() }))
    }

    pub fn computed(values: Array2<f64>) -> Arc<Self> {
        Arc::new(Self { dense: OnceBox::with_value(Box::new(values)), ..Self::default() })
    }

    fn own(&self) -> &Array2<f64> {
        self.dense.get().expect("a value that was not given was computed")
    }

    pub fn shape(&self) -> [usize; 2] {
        self.given.as_ref().map_or_else(|| self.own().dim().into(), Matrix::shape)
    }

    fn sparse(&self) -> Option<&Matrix<'static>> {
        self.given.as_ref().filter(|matrix| matrix.format() != Format::Dense)
    }

    pub fn is_sparse(&self) -> bool {
        self.sparse().is_some()
    }

    /// Row-major.
    pub fn dense(&self) -> Result<ArrayView2<'_, f64>> {
        let Some(given) = &self.given else { return Ok(self.own().view()) };
        Ok(self.dense.get_or_try_init(|| array_of(given).map(Box::new))?.view())
    }

    /// As it was given or computed.
    pub fn matrix(&self) -> Matrix<'_> {
        self.given.clone().unwrap_or_else(|| self.own().view().into())
    }

    pub fn to_matrix(&self) -> Result<Matrix<'static>> {
        self.given.clone().map_or_else(|| copy_of(self.own().view()).map(Matrix::from), Ok)
    }

    /// In the form that multiplies without a copy.
    pub fn factor(&self, params: &MatrixParams) -> Result<Matrix<'_>> {
        let Some(sparse) = self.sparse() else { return Ok(self.dense()?.into()) };
        let regroup = || sparse.cast(ValueType::F64)?.convert(Format::Csr, params)?.coalesce(params).map(Box::new);
        self.by_rows.get_or_try_init(regroup).cloned()
    }

    /// Likewise, with the magnitude of each entry.
    pub fn magnitudes(&self, params: &MatrixParams) -> Result<Matrix<'_>> {
        self.magnitudes.get_or_try_init(|| self.factor(params)?.abs(params).map(Box::new)).cloned()
    }
}

fn scalars<'a, 'b>(matrix: &'a Matrix<'b>) -> Result<&'a Matrix<'b>> {
    let components = matrix.components();
    ensure!(components == 1, Type, "its entries are vectors of {components}, but a graph takes scalars");
    Ok(matrix)
}

/// Any matrix of scalars, row-major.
pub(super) fn array_of(matrix: &Matrix) -> Result<Array2<f64>> {
    let alone = MatrixParams { threads: 1, ..MatrixParams::default() };
    let values = match scalars(matrix)?.format() {
        Format::Dense => matrix.values()?,
        _ => matrix.cast(ValueType::F64)?.to_dense(&alone)?.values()?,
    };
    shaped(matrix.shape(), values)
}

pub(super) fn shaped([rows, cols]: [usize; 2], values: Vec<f64>) -> Result<Array2<f64>> {
    let count = values.len();
    Array2::from_shape_vec([rows, cols], values)
        .map_err(|_| Error::Shape(format!("{count} values are not {rows} x {cols}")))
}

pub(super) fn filled(shape: [usize; 2], value: f64) -> Result<Array2<f64>> {
    shaped(shape, try_collect(std::iter::repeat_n(value, shape[0].saturating_mul(shape[1])))?)
}

pub(super) fn zeros(shape: [usize; 2]) -> Result<Array2<f64>> {
    filled(shape, 0.0)
}

/// Row-major, whatever the layout of `values`.
pub(super) fn copy_of(values: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut copy = try_with_capacity(values.len())?;
    match values.as_slice() {
        Some(values) => copy.extend_from_slice(values),
        None => values.iter().for_each(|&value| copy.push(value)),
    }
    shaped(values.dim().into(), copy)
}

/// Adds `more` to a sum that may have no term yet.
pub(super) fn accumulate(sum: &mut Option<Array2<f64>>, more: Array2<f64>) {
    match sum {
        Some(sum) => *sum += &more,
        None => *sum = Some(more),
    }
}

/// Refuses the first of `values` that is not finite. A `noun` says what they are.
pub(super) fn check_finite(values: ArrayView2<f64>, noun: &str) -> Result<()> {
    if values.fold(true, |all, value| all & value.is_finite()) {
        return Ok(());
    }
    let ((row, col), value) = values.indexed_iter().find(|(_, it)| !it.is_finite()).expect("there is one");
    Err(Error::Value(format!("the {noun} in row {row}, column {col} is {value}; it must be finite")))
}

/// A shape, for a message.
pub(super) fn spell([rows, cols]: [usize; 2]) -> String {
    format!("{rows} x {cols}")
}
