//! A table's feature values, dense or sparse.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::base::buffer::try_reserve_huge;
use crate::{Matrix, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Values {
    pub rows: usize,
    pub width: usize,
    /// Row by row.
    pub entries: Vec<f64>,
    /// `None` if every entry is present.
    pub pattern: Option<Pattern>,
}

/// Which entries are present, as in a CSR matrix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pattern {
    pub offsets: Vec<usize>,
    pub indices: Vec<usize>,
}

/// For some features, what each of their codes becomes.
pub(super) type Recoding = [(usize, Vec<f64>)];

impl Values {
    /// No rows yet.
    pub fn dense(width: usize) -> Self {
        Self { rows: 0, width, entries: Vec::new(), pattern: None }
    }

    /// No rows yet, and at least `width` columns.
    pub fn sparse(width: usize) -> Self {
        Self { pattern: Some(Pattern { offsets: vec![0], indices: Vec::new() }), ..Self::dense(width) }
    }

    /// Stands in for the values of rows that are kept elsewhere.
    pub fn absent(rows: usize) -> Self {
        Self { rows, ..Self::dense(0) }
    }

    /// The same kind and width, without rows.
    pub fn emptied(&self) -> Self {
        if self.pattern.is_some() { Self::sparse(self.width) } else { Self::dense(self.width) }
    }

    /// Drops the rows, but keeps their memory.
    pub fn clear(&mut self) {
        self.rows = 0;
        self.entries.clear();
        if let Some(Pattern { offsets, indices }) = &mut self.pattern {
            offsets.truncate(1);
            indices.clear();
        }
    }

    pub fn matrix(&self) -> Matrix<'_> {
        match &self.pattern {
            None => ArrayView2::from_shape((self.rows, self.width), &self.entries).expect("the rows are whole").into(),
            Some(Pattern { offsets, indices }) => Matrix::csr(self.width, offsets, indices, &self.entries)
                .expect("the width grows to take in every entry"),
        }
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.width];
        self.entries_of(row).for_each(|(index, value)| values[index] = value);
        values
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        let mut selected = self.emptied();
        selected.entries.reserve(if self.pattern.is_none() { rows.size_hint().0 * self.width } else { 0 });
        rows.for_each(|row| selected.push_row(self.entries_of(row)));
        selected
    }

    /// A dense row has all its entries, in order.
    pub fn push_row(&mut self, entries: impl Iterator<Item = (usize, f64)>) {
        self.rows += 1;
        let Some(Pattern { offsets, indices }) = &mut self.pattern else {
            return self.entries.extend(entries.map(|(_, value)| value));
        };
        for (index, value) in entries {
            self.width = self.width.max(index + 1);
            indices.push(index);
            self.entries.push(value);
        }
        offsets.push(indices.len());
    }

    /// Adds rows of the same kind and width.
    pub fn append(&mut self, later: &Self) -> Result<()> {
        if let (Some(ours), Some(theirs)) = (&mut self.pattern, &later.pattern) {
            ours.offsets.extend(theirs.offsets[1..].iter().map(|offset| offset + self.entries.len()));
            append(&mut ours.indices, &theirs.indices)?;
        }
        self.rows += later.rows;
        append(&mut self.entries, &later.entries)
    }

    /// The values must be dense, unless there is nothing to recode.
    pub fn recode(&mut self, recoding: &Recoding) {
        for row in self.entries.chunks_mut(self.width.max(1)).take_while(|_| !recoding.is_empty()) {
            for (feature, codes) in recoding {
                let value = &mut row[*feature];
                *value = if value.is_nan() { f64::NAN } else { codes[*value as usize] };
            }
        }
    }

    fn entries_of(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let pattern = self.pattern.as_ref();
        let [start, end] = [row, row + 1].map(|row| pattern.map_or(row * self.width, |it| it.offsets[row]));
        (start..end).map(move |at| (pattern.map_or(at - start, |it| it.indices[at]), self.entries[at]))
    }
}

/// `extend_from_slice`, for a vector that may grow with a whole file.
pub(super) fn append<T: Copy>(values: &mut Vec<T>, more: &[T]) -> Result<()> {
    try_reserve_huge(values, more.len()).map(|()| values.extend_from_slice(more))
}
