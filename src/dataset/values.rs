//! A dataset's own copy of its features' values.

use ndarray::ArrayView2;

use crate::base::buffer::{try_collect, try_push, try_with_capacity};
use crate::matrix::Layout;
use crate::{Matrix, Result};

pub(super) struct Values {
    /// The rows that it will have.
    rows: usize,
    cols: usize,
    /// Row by row.
    pub values: Vec<f64>,
    /// `None` if every entry is present.
    pub pattern: Option<Pattern>,
}

/// Which entries are present, as in a CSR matrix.
pub(super) struct Pattern {
    pub offsets: Vec<u64>,
    pub indices: Vec<u64>,
}

impl Values {
    pub fn for_rows(rows: usize, cols: usize) -> Self {
        Self { rows, cols, values: Vec::new(), pattern: None }
    }

    /// Copies some `rows` of `x` after those that it has. If that fails, it keeps only those.
    pub fn append(&mut self, x: &Matrix, rows: impl Iterator<Item = usize>) -> Result<()> {
        let (entries, offsets) = (self.values.len(), self.pattern.as_ref().map(|pattern| pattern.offsets.len()));
        self.try_append(x, rows).inspect_err(|_| {
            self.values.truncate(entries);
            self.pattern = self.pattern.take().zip(offsets).map(|(mut pattern, offsets)| {
                pattern.offsets.truncate(offsets);
                pattern.indices.truncate(entries);
                pattern
            });
        })
    }

    fn try_append(&mut self, x: &Matrix, mut rows: impl Iterator<Item = usize>) -> Result<()> {
        match x.layout()? {
            Layout::Dense(_) if self.pattern.is_none() => {
                if self.values.capacity() == 0 {
                    self.values = try_with_capacity(self.rows.saturating_mul(self.cols))?;
                }
                let mut reader = x.row_reader(0.0)?;
                rows.for_each(|row| self.values.extend_from_slice(reader.read(row)));
                Ok(())
            }
            Layout::Dense(_) => {
                let mut reader = x.row_reader(0.0)?;
                rows.try_for_each(|row| self.push_sparse_row(reader.read(row).iter().copied().enumerate()))
            }
            Layout::Csr(csr) => {
                let mut entries = Vec::new();
                rows.try_for_each(|row| {
                    csr.read_row(row, &mut entries);
                    self.push_sparse_row(entries.iter().copied())
                })
            }
        }
    }

    fn push_sparse_row(&mut self, entries: impl Iterator<Item = (usize, f64)>) -> Result<()> {
        let pattern = match &mut self.pattern {
            Some(pattern) => pattern,
            unset => unset.insert(Pattern::full(self.values.len() / self.cols, self.cols)?),
        };
        for (col, value) in entries {
            try_push(&mut pattern.indices, col as u64)?;
            try_push(&mut self.values, value)?;
        }
        try_push(&mut pattern.offsets, self.values.len() as u64)
    }

    /// The values as a matrix, or `None` unless they make one of the size that was promised.
    pub fn matrix(&self) -> Option<Matrix<'_>> {
        let Some(Pattern { offsets, indices }) = &self.pattern else {
            let view = ArrayView2::from_shape((self.rows, self.cols), &self.values).ok();
            return view.filter(|view| view.len() == self.values.len()).map(Matrix::from);
        };
        Matrix::csr(self.cols, offsets, indices, &self.values).ok().filter(|matrix| matrix.rows() == self.rows)
    }
}

impl Pattern {
    fn full(rows: usize, cols: usize) -> Result<Self> {
        Ok(Self {
            offsets: try_collect((0..rows + 1).map(|row| (row * cols) as u64))?,
            indices: try_collect((0..rows * cols).map(|entry| (entry % cols) as u64))?,
        })
    }
}
