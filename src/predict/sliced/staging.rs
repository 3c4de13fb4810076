//! The caller's rows, a few columns at a time.

use std::ops::Range;

use super::answers::Value;
use super::row_set::BLOCK_ROWS;
use crate::matrix::{Csr, Dense};

/// The columns that are read in one pass over a block's rows.
pub(super) const STAGED_COLUMNS: usize = 16;

/// The distance between staged columns. The gap keeps them from competing for the same cache sets.
pub(super) const COLUMN_STRIDE: usize = BLOCK_ROWS + 16;

/// Where a block's values come from.
pub(in crate::predict) enum Source<'a> {
    Dense(&'a dyn Dense),
    Sparse(SparseBlock<'a>),
}

/// A block of a sparse matrix, by column.
pub(in crate::predict) struct SparseBlock<'a> {
    matrix: &'a dyn Csr,
    absent: f64,
    row: Vec<(usize, f64)>,
    columns: Vec<Vec<(u16, f64)>>,
}

impl<'a> Source<'a> {
    pub fn sparse(matrix: &'a dyn Csr, absent: f64) -> Self {
        Self::Sparse(SparseBlock { matrix, absent, row: Vec::new(), columns: Vec::new() })
    }

    /// Whether every value is exactly an `f32`.
    pub(super) fn fits_f32(&self) -> bool {
        match self {
            Self::Dense(matrix) => matrix.fits_f32(),
            Self::Sparse(block) => block.matrix.fits_f32(),
        }
    }

    /// Prepares to stage `rows` of the columns whose `features`, in order, are given.
    pub(super) fn start_block(&mut self, rows: Range<usize>, features: &[usize]) {
        let Self::Sparse(SparseBlock { matrix, row: entries, columns, .. }) = self else { return };
        columns.resize(features.len(), Vec::new());
        columns.iter_mut().for_each(Vec::clear);
        for (row, place) in rows.zip(0..) {
            matrix.read_row(row, entries);
            for &(feature, value) in entries.iter() {
                let readers = features.partition_point(|&other| other < feature)..features.len();
                readers
                    .take_while(|&column| features[column] == feature)
                    .for_each(|column| columns[column].push((place, value)));
            }
        }
    }

    /// Writes `rows` of the columns from `first_column` on, which read `features`.
    pub(super) fn stage<V: Value>(
        &self,
        rows: Range<usize>,
        first_column: usize,
        features: &[usize],
        staged: &mut [V],
    ) {
        match self {
            Self::Dense(matrix) if size_of::<V>() == size_of::<f32>() => {
                matrix.read_columns_f32(rows, features, bytemuck::cast_slice_mut(staged), COLUMN_STRIDE);
            }
            Self::Dense(matrix) => {
                matrix.read_columns_f64(rows, features, bytemuck::cast_slice_mut(staged), COLUMN_STRIDE)
            }
            Self::Sparse(block) => {
                for (entries, staged) in block.columns[first_column..].iter().zip(staged.chunks_mut(COLUMN_STRIDE)) {
                    staged[..rows.len()].fill(V::nearest(block.absent));
                    entries.iter().for_each(|&(place, value)| staged[usize::from(place)] = V::nearest(value));
                }
            }
        }
    }
}
