//! The same matrix in another format, order or type.

use super::workers_for;
use crate::base::workers::Workers;
use crate::matrix::store::{COLS, Number, Pattern, ROWS, Stored, with_number};
use crate::matrix::{Format, ValueType};
use crate::{Error, Matrix, MatrixParams, Result};

impl Matrix<'_> {
    /// The matrix in `format`: as it is if that is its own, and otherwise coalesced.
    ///
    /// A dense matrix gives up its zeros. An entry off the diagonal is a pattern error for [`Format::Diagonal`].
    pub fn convert(&self, format: Format, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| matrix.converted(format, workers))
    }

    /// The matrix with a value at every position, 0 where it has no entry.
    pub fn to_dense(&self, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.convert(Format::Dense, params)
    }

    /// The matrix with each value rounded to `value_type`. Duplicates are rounded each by itself.
    pub fn cast(&self, value_type: ValueType) -> Result<Matrix<'static>> {
        let matrix = self.stored()?;
        matrix.with_values(matrix.values.cast(value_type)?).into_matrix()
    }

    /// The transpose, with CSR and CSC swapped. A sparse one shares the entries, in their order.
    pub fn transpose(&self) -> Result<Matrix<'static>> {
        self.stored()?.transposed()?.into_matrix()
    }

    /// Adds up duplicates, in stored order, and sorts by row and then column. CSC is sorted by column and then row.
    pub fn coalesce(&self, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| matrix.coalesced(workers))
    }

    /// Whether any position has more than one entry.
    pub fn has_duplicates(&self, params: &MatrixParams) -> Result<bool> {
        Ok(self.stored()?.distinct(&workers_for(self.size(), params)?)?.entries() < self.nnz())
    }

    /// Drops the entries that are 0 in every component, once duplicates are added up.
    ///
    /// A diagonal or dense matrix becomes CSR.
    pub fn prune(&self, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| {
            let (format, mut pruned) = (matrix.format(), matrix.distinct(workers)?.without_zeros()?);
            if format != Format::Coo {
                pruned.pattern = Pattern::Compressed(format.axis(), pruned.runs(format.axis(), workers)?);
            }
            Ok(pruned)
        })
    }
}

impl Stored<'_> {
    pub(super) fn converted(&self, format: Format, workers: &Workers) -> Result<Self> {
        match format {
            _ if format == self.format() => Ok(self.clone()),
            _ if self.is_dense() => self.without_zeros()?.converted(format, workers),
            Format::Dense => {
                let ([rows, cols], source) = (self.shape, self.distinct(workers)?);
                let moves = source.positions().enumerate().map(|(entry, [row, col])| (row * cols + col, entry));
                let values = source.values.moved(rows.saturating_mul(cols), moves)?;
                Ok(Self::dense(self.shape, values))
            }
            Format::Diagonal => {
                if let Some([row, col]) = self.positions().find(|[row, col]| row != col) {
                    return Err(Error::Pattern(format!("the entry at ({row}, {col}) is off the diagonal")));
                }
                let source = self.distinct(workers)?;
                let moves = source.positions().map(|[row, _]| row).zip(0..);
                Ok(Self::diagonal(self.shape, source.values.moved(self.shape[ROWS].min(self.shape[COLS]), moves)?))
            }
            _ => self.grouped(format.axis(), workers)?.into_format(format, self.shape, workers),
        }
    }

    /// As COO.
    fn without_zeros(&self) -> Result<Self> {
        with_number!(self.values.value_type(), T => {
            let (numbers, width) = (self.values.numbers::<T>(), self.values.components());
            self.retained(|entry, _| numbers[entry * width..][..width].iter().any(|&number| number != T::ZERO))
        })
    }
}
