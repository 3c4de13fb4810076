//! A product of dense matrices, computed only where a sparse one has entries.

use super::workers_for;
use crate::base::error::ensure;
use crate::matrix::store::{COLS, Number, ROWS, with_number};
use crate::matrix::{Format, Values};
use crate::{Matrix, MatrixParams, Result};

impl Matrix<'_> {
    /// Multiplies the entry at (i, j) by the product of row i of `u` and column j of `v`, which are dense.
    ///
    /// If this matrix holds vectors and the other two scalars, or the other way round, the scalars serve every
    /// component.
    pub fn sddmm(&self, u: &Matrix, v: &Matrix, params: &MatrixParams) -> Result<Matrix<'static>> {
        ensure!([u.format(), v.format()] == [Format::Dense; 2], Type, "both factors of SDDMM must be dense");
        let ([rows, cols], [u_rows, k], [v_rows, v_cols]) = (self.shape, u.shape, v.shape);
        ensure!(
            [u_rows, v_rows, v_cols] == [rows, k, cols],
            Shape,
            "factors of {u_rows} x {k} and {v_rows} x {v_cols} don't give a product of {rows} x {cols}"
        );
        let (own, theirs) = (self.components(), u.components());
        let (matrix, u, v) = (self.stored()?, u.stored()?, v.stored()?.transposed()?);
        u.values.check_alike(&v.values)?;
        if own.min(theirs) == 1 {
            matrix.values.check_same_type(&u.values)
        } else {
            matrix.values.check_alike(&u.values)
        }?;

        let workers = workers_for(self.nnz().saturating_mul(k.max(1) * theirs), params)?;
        let matrix = matrix.distinct(&workers)?;
        let (rows, cols) = (matrix.lines_of_entries(ROWS, &workers)?, matrix.lines_of_entries(COLS, &workers)?);
        let (width, stride) = (own.max(theirs), k * theirs);
        let values = with_number!(self.value_type(), T => {
            let (numbers, u, v) = (matrix.values.numbers::<T>(), u.values.numbers::<T>(), v.values.numbers::<T>());
            Values::filled(matrix.entries(), width, &workers, |entries, out: &mut [T]| {
                for (entry, out) in entries.zip(out.chunks_exact_mut(width)) {
                    let u = &u[rows[entry] as usize * stride..][..stride];
                    let v = &v[cols[entry] as usize * stride..][..stride];
                    let mut product = T::ZERO;
                    for (component, out) in out.iter_mut().enumerate() {
                        if component < theirs {
                            product = (0..k).map(|t| t * theirs + component).fold(T::ZERO, |sum, at| sum + u[at] * v[at]);
                        }
                        *out = numbers[entry * own + component.min(own - 1)] * product;
                    }
                }
            })
        });
        matrix.with_values(values?).into_matrix()
    }
}
