//! A table's feature values, dense or sparse.

use ndarray::{Array2, Axis};

use crate::Matrix;

#[derive(Clone, Debug)]
pub(super) enum Values {
    Dense(Array2<f64>),
    Sparse(SparseRows),
}

impl Values {
    pub fn features(&self) -> usize {
        match self {
            Self::Dense(array) => array.ncols(),
            Self::Sparse(sparse) => sparse.width,
        }
    }

    pub fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Dense(array) => array.view().into(),
            Self::Sparse(SparseRows { width, offsets, indices, values }) => {
                Matrix::csr(*width, offsets, indices, values).expect("the width grows to take in every entry")
            }
        }
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        match self {
            Self::Dense(array) => array.row(row).to_vec(),
            Self::Sparse(sparse) => {
                let mut values = vec![0.0; sparse.width];
                sparse.entries(row).for_each(|(index, value)| values[index] = value);
                values
            }
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Dense(array) => Self::Dense(array.select(Axis(0), rows)),
            Self::Sparse(sparse) => {
                let mut selected = SparseRows::new(sparse.width);
                rows.iter().for_each(|&row| selected.push_row(sparse.entries(row)));
                Self::Sparse(selected)
            }
        }
    }
}

/// Compressed sparse rows, built one at a time.
#[derive(Clone, Debug)]
pub(super) struct SparseRows {
    width: usize,
    offsets: Vec<usize>,
    indices: Vec<usize>,
    values: Vec<f64>,
}

impl SparseRows {
    /// No rows yet, and at least `width` columns.
    pub fn new(width: usize) -> Self {
        Self { width, offsets: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    pub fn push_row(&mut self, entries: impl Iterator<Item = (usize, f64)>) {
        for (index, value) in entries {
            self.width = self.width.max(index + 1);
            self.indices.push(index);
            self.values.push(value);
        }
        self.offsets.push(self.values.len());
    }

    pub fn has_entries(&self) -> bool {
        !self.values.is_empty()
    }

    fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        (self.offsets[row]..self.offsets[row + 1]).map(|at| (self.indices[at], self.values[at]))
    }
}
