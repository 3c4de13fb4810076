//! A matrix's values as a model reads them: with its columns, and its codes for categories.

use std::ops::Range;

use ferroboost::internals::{ensure, try_reserve};
use ferroboost::{Matrix, Result};

use super::Learner;
use crate::data::categories::{Recoding, recode};
use crate::data::matrix::DMatrix;
use crate::data::rows;

pub struct Reader {
    features: usize,
    recoding: Recoding,
    /// Whether the values that it gives are not the matrix's own.
    pub adapts: bool,
    /// All of those, unless the matrix is on disk.
    copy: Option<Matrix<'static>>,
}

impl Learner {
    pub(super) fn reader_of(&self, matrix: &DMatrix) -> Result<Reader> {
        let (cols, features) = (matrix.cols(), self.features());
        ensure!(
            cols <= features,
            Data,
            "Number of columns in data must be less than or equal to the number of features in the trained model: {cols} for {features}."
        );
        let recoding = match (&matrix.categories, &self.model.categories) {
            (Some(own), Some(known)) => own.recoding_to(known)?,
            _ => Recoding::new(),
        };
        let reader = Reader { features, adapts: cols < features || !recoding.is_empty(), recoding, copy: None };
        let copy = (reader.adapts && !matrix.is_on_disk()).then(|| reader.values(matrix)).transpose()?;
        Ok(Reader { copy, ..reader })
    }
}

impl Reader {
    /// All the values at once.
    pub fn values(&self, matrix: &DMatrix) -> Result<Matrix<'static>> {
        self.copy.clone().map_or_else(|| self.adapted(matrix.values()?.clone()), Ok)
    }

    /// All that `each` gives for some rows and their values, in order. Only a matrix on disk comes in several blocks.
    pub fn collect<T>(
        &self,
        matrix: &DMatrix,
        mut each: impl FnMut(Range<usize>, &Matrix) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        if !matrix.is_on_disk() {
            return each(0..matrix.rows(), &self.values(matrix)?);
        }
        let mut all = Vec::new();
        matrix.for_each_block(|rows, x| {
            let more = each(rows, &self.adapted(x)?)?;
            try_reserve(&mut all, more.len()).map(|()| all.extend(more))
        })?;
        Ok(all)
    }

    fn adapted(&self, x: Matrix<'static>) -> Result<Matrix<'static>> {
        let change = |col, value| self.recoding.get(&col).map_or(value, |table| recode(table, value));
        if self.adapts { rows::changed(&x, self.features, change) } else { Ok(x) }
    }
}
