//! Scaling the adjacency matrix of a graph by its degrees.

use super::{Operation, Per, Reduction};
use crate::base::error::ensure;
use crate::base::limits::SPARE_IDENTITY_NUMBERS;
use crate::matrix::store::{COLS, ROWS, with_number};
use crate::matrix::{Element, Real, Values};
use crate::{Matrix, MatrixParams, Result};

/// How a matrix A is scaled by Δ, the diagonal matrix of its row sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Normalisation {
    /// Δ⁻¹·A, whose rows add up to 1.
    Rows,
    /// Δ^−½·A·Δ^−½, of a square matrix.
    Symmetric,
}

impl Matrix<'_> {
    /// Scales the matrix, or its sum with the identity if `add_identity`, by its row sums.
    ///
    /// A sum of 0 scales by 0, and a negative one is a value error.
    pub fn normalise(&self, how: Normalisation, add_identity: bool, params: &MatrixParams) -> Result<Matrix<'static>> {
        let ([rows, cols], width, is_symmetric) = (self.shape, self.components(), how == Normalisation::Symmetric);
        ensure!(
            rows == cols || !is_symmetric,
            Shape,
            "symmetric normalisation needs a square matrix, not {rows} x {cols}"
        );
        if add_identity {
            let (added, own) = (rows.min(cols), self.nnz());
            ensure!(
                added.saturating_sub(own).saturating_mul(width) <= SPARE_IDENTITY_NUMBERS,
                Resources,
                "an identity of {added} entries is too large to add to a matrix of {own}; it may have at most \
                 {SPARE_IDENTITY_NUMBERS} numbers more"
            );
            let identity = Matrix::identity(self.shape, self.value_type(), width)?;
            return Operation::Add.apply(self, &identity, params)?.normalise(how, false, params);
        }
        self.derive(params, |matrix, workers| {
            let matrix = matrix.distinct(workers)?;
            let (slots, mut scales) = matrix.totals(Reduction::Sum, Per::Row, workers)?;
            for (at, scale) in scales.iter_mut().enumerate() {
                let (row, sum) = (slots.line(at / width), *scale);
                ensure!(sum >= 0.0 || sum.is_nan(), Value, "row {row} adds up to {sum}, so it can't be normalised");
                *scale = if sum == 0.0 { 0.0 } else { 1.0 / if is_symmetric { sum.sqrt() } else { sum } };
            }
            let scale = |line: u32, at: usize| slots.find(line as usize).map_or(0.0, |slot| scales[slot * width + at]);
            let (rows, cols) = (matrix.lines_of_entries(ROWS, workers)?, matrix.lines_of_entries(COLS, workers)?);
            let values = with_number!(self.value_type(), T => {
                let numbers = matrix.values.numbers::<T>();
                Values::filled(matrix.entries(), width, workers, |entries, out: &mut [T]| {
                    for (entry, out) in entries.zip(out.chunks_exact_mut(width)) {
                        for (at, out) in out.iter_mut().enumerate() {
                            let scaled = scale(rows[entry], at) * numbers[entry * width + at].to_f64();
                            *out = T::nearest(if is_symmetric { scaled * scale(cols[entry], at) } else { scaled });
                        }
                    }
                })
            });
            Ok(matrix.with_values(values?))
        })
    }
}
