//! New matrices from the rows of others.

use ferroboost::internals::{adopt_compressed, try_push, try_reserve};
use ferroboost::matrix::Format;
use ferroboost::ndarray::Array2;
use ferroboost::{Matrix, Result};

/// Rows that are being gathered.
pub struct Rows {
    cols: usize,
    rows: usize,
    values: Vec<f32>,
    /// The offsets and the columns of the values, if only those that are present are kept.
    pattern: Option<(Vec<usize>, Vec<u32>)>,
}

impl Rows {
    /// For `cols` columns, dense if `model` is and has as many.
    pub fn like(model: &Matrix, cols: usize) -> Self {
        if model.format() == Format::Dense && model.cols() == cols {
            Self { pattern: None, ..Self::sparse(cols) }
        } else {
            Self::sparse(cols)
        }
    }

    pub fn sparse(cols: usize) -> Self {
        Self { cols, rows: 0, values: Vec::new(), pattern: Some((vec![0], Vec::new())) }
    }

    /// Adds the `picked` rows of `x`, each value after `change(its column, it)`.
    pub fn add(
        &mut self,
        x: &Matrix,
        picked: impl ExactSizeIterator<Item = usize>,
        change: impl Fn(usize, f32) -> f32,
    ) -> Result<()> {
        if self.pattern.is_none() {
            try_reserve(&mut self.values, picked.len().saturating_mul(self.cols))?;
        }
        x.for_each_row(picked, |_, entries| {
            let entries = entries.iter().map(|&(col, value)| (col, change(col, value as f32)));
            self.rows += 1;
            let Some((offsets, indices)) = &mut self.pattern else {
                let start = self.values.len();
                self.values.resize(start + self.cols, f32::NAN);
                entries.for_each(|(col, value)| self.values[start + col] = value);
                return Ok(());
            };
            for (col, value) in entries.filter(|(_, value)| !value.is_nan()) {
                try_push(indices, col as u32).and_then(|()| try_push(&mut self.values, value))?;
            }
            try_push(offsets, indices.len())
        })
    }

    pub fn add_all(&mut self, x: &Matrix) -> Result<()> {
        self.add(x, 0..x.rows(), |_, value| value)
    }

    pub fn finish(self) -> Result<Matrix<'static>> {
        let shape = [self.rows, self.cols];
        match self.pattern {
            Some((offsets, indices)) => adopt_compressed(Format::Csr, shape, (offsets, indices, self.values)),
            None => Ok(Array2::from_shape_vec(shape, self.values).expect("each place has a value").into()),
        }
    }
}

/// `x` with `cols` columns, the new ones missing, and each value after `change(its column, it)`.
pub fn changed(x: &Matrix, cols: usize, change: impl Fn(usize, f32) -> f32) -> Result<Matrix<'static>> {
    let mut rows = Rows::like(x, cols);
    rows.add(x, 0..x.rows(), change).and_then(|()| rows.finish())
}

/// Shows `visit` the columns and values that are present in each row of `x`.
pub fn for_each_present(
    x: &Matrix,
    mut visit: impl FnMut(&mut dyn Iterator<Item = (u32, f32)>) -> Result<()>,
) -> Result<()> {
    x.for_each_row(0..x.rows(), |_, entries| {
        visit(&mut entries.iter().filter(|(_, value)| !value.is_nan()).map(|&(col, value)| (col as u32, value as f32)))
    })
}

pub fn count_present(x: &Matrix) -> Result<usize> {
    let mut count = 0;
    for_each_present(x, |entries| {
        count += entries.count();
        Ok(())
    })?;
    Ok(count)
}
