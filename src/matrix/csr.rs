//! Checking and reading compressed sparse rows.

use super::store::{Array, Lines, Pattern, ROWS, Slots, Stored};
use super::{Element, Index, ValueType, Values};
use crate::base::error::ensure;
use crate::{Error, Result};

/// A CSR matrix of any index and number type.
pub(crate) trait Csr: Send + Sync {
    /// Replaces `entries` with the (column, value) pairs of `row`, each column once, in increasing order.
    fn read_row(&self, row: usize, entries: &mut Vec<(usize, f64)>);
    /// Whether every value that it reads is exactly an `f32`.
    fn fits_f32(&self) -> bool;
    /// The same entries for the algebra, borrowed where the types allow.
    fn stored(&self, shape: [usize; 2]) -> Result<Stored<'_>>;
}

pub(super) struct CsrOf<'a, I, T> {
    offsets: &'a [I],
    indices: &'a [I],
    values: &'a [T],
    /// Whether each row's columns rise, so that none repeats.
    is_sorted: bool,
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
        let mut is_sorted = true;
        for (row, &[start, end]) in offsets.array_windows().enumerate() {
            let Some(row_indices) = indices.get(start.to_usize()..end.to_usize()) else {
                let cause = format!("row {row} has the offsets {start} to {end}; they must rise from 0 to {entries}");
                return Err(Error::Argument(cause));
            };
            if let Some(index) = row_indices.iter().find(|index| index.to_usize() >= cols) {
                return Err(Error::Argument(format!("row {row} has the column index {index}, of {cols} columns")));
            }
            is_sorted &= row_indices.is_sorted_by(|a, b| a.to_usize() < b.to_usize());
        }
        Ok(Self { offsets, indices, values, is_sorted })
    }
}

impl<I: Index, T: Element> Csr for CsrOf<'_, I, T> {
    fn fits_f32(&self) -> bool {
        T::FITS_F32 && self.is_sorted || ValueType::of::<T>() == ValueType::F32
    }

    fn stored(&self, shape: [usize; 2]) -> Result<Stored<'_>> {
        let offsets = Array::collect(self.offsets.iter().map(|offset| offset.to_usize()))?;
        let indices = match I::as_u32(self.indices) {
            Some(indices) => Array::Borrowed(indices),
            None => Array::collect(self.indices.iter().map(|index| index.to_usize() as u32))?,
        };
        let pattern = Pattern::Compressed(ROWS, Lines { slots: Slots::All(shape[ROWS]), offsets, indices });
        Ok(Stored::new(shape, pattern, Values::scalars(self.values)?, [self.is_sorted, false]))
    }

    fn read_row(&self, row: usize, entries: &mut Vec<(usize, f64)>) {
        let range = self.offsets[row].to_usize()..self.offsets[row + 1].to_usize();
        let stored = self.indices[range.clone()].iter().zip(&self.values[range]);
        entries.clear();
        entries.extend(stored.map(|(index, value)| (index.to_usize(), value.to_f64())));
        if !self.is_sorted {
            entries.sort_by_key(|&(col, _)| col);
            entries.dedup_by(|later, kept| {
                let repeated = later.0 == kept.0;
                if repeated {
                    // Rounded as `coalesce` rounds, so that every format reads alike.
                    let sum = kept.1 + later.1;
                    kept.1 = if ValueType::of::<T>() == ValueType::F32 { f64::from(sum as f32) } else { sum };
                }
                repeated
            });
        }
    }
}
