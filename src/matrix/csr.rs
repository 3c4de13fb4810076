//! Checking and reading compressed sparse rows.

use super::{Element, Index};
use crate::base::error::ensure;
use crate::{Error, Result};

/// A CSR matrix of any index and number type.
pub(crate) trait Csr: Send + Sync {
    /// Replaces `entries` with the (column, value) pairs of `row`, each column once, in increasing order.
    fn read_row(&self, row: usize, entries: &mut Vec<(usize, f64)>);
}

pub(super) struct CsrOf<'a, I, T> {
    offsets: &'a [I],
    indices: &'a [I],
    values: &'a [T],
}

impl<'a, I: Index, T: Element> CsrOf<'a, I, T> {
    pub fn new(cols: usize, offsets: &'a [I], indices: &'a [I], values: &'a [T]) -> Result<Self> {
        let entries = values.len();
        ensure!(indices.len() == entries, Argument, "there are {} indices for {entries} values", indices.len());
        let (Some(first), Some(last)) = (offsets.first(), offsets.last()) else {
            return Err(Error::Argument("`offsets` is empty; it needs one element more than there are rows".into()));
        };
        ensure!(first.to_usize() == 0, Argument, "the first offset is {first}; it must be 0");
        ensure!(last.to_usize() == entries, Argument, "the last offset is {last}, but there are {entries} entries");
        for (row, &[start, end]) in offsets.array_windows().enumerate() {
            let Some(row_indices) = indices.get(start.to_usize()..end.to_usize()) else {
                let cause = format!("row {row} has the offsets {start} to {end}; they must rise from 0 to {entries}");
                return Err(Error::Argument(cause));
            };
            if let Some(index) = row_indices.iter().find(|index| index.to_usize() >= cols) {
                return Err(Error::Argument(format!("row {row} has the column index {index}, of {cols} columns")));
            }
        }
        Ok(Self { offsets, indices, values })
    }
}

impl<I: Index, T: Element> Csr for CsrOf<'_, I, T> {
    fn read_row(&self, row: usize, entries: &mut Vec<(usize, f64)>) {
        let range = self.offsets[row].to_usize()..self.offsets[row + 1].to_usize();
        let stored = self.indices[range.clone()].iter().zip(&self.values[range]);
        entries.clear();
        entries.extend(stored.map(|(index, value)| (index.to_usize(), value.to_f64())));
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.sort_by_key(|&(col, _)| col);
            entries.dedup_by(|later, kept| {
                let repeated = later.0 == kept.0;
                if repeated {
                    kept.1 += later.1;
                }
                repeated
            });
        }
    }
}
