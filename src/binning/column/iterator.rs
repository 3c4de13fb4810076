//! Reading a column row by row, in constant time a row whatever its form.

use super::{BinColumn, BinRange};
use crate::Result;
use crate::base::error::ensure;
use crate::binning::stored::Column;

/// One row's bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowBin {
    /// As the column holds it.
    pub raw: usize,
    /// As the iterator's feature numbers it.
    pub own: usize,
}

/// The rows of a column, in order, as one feature sees them.
#[derive(Clone, Debug)]
pub struct BinIterator {
    column: BinColumn,
    range: Option<BinRange>,
    row: usize,
    /// In a sparse column, the first entry from `row` on.
    entry: usize,
}

impl BinIterator {
    /// An iterator at row 0, for the feature that has `range` of a shared column, or else the whole column.
    pub fn new(column: &BinColumn, range: Option<BinRange>) -> Result<Self> {
        range.map_or(Ok(()), |range| range.check(column.bin_count()))?;
        Ok(Self { column: column.clone(), range, row: 0, entry: 0 })
    }

    /// Makes `row` the next. The number of rows stands for the end.
    pub fn reset(&mut self, row: usize) -> Result<()> {
        ensure!(row <= self.column.rows(), Argument, "there is no row {row}: the column has {}", self.column.rows());
        self.row = row;
        if let Column::Sparse(column) = self.column.view() {
            self.entry = column.within(0..row).rows.len();
        }
        Ok(())
    }
}

impl Iterator for BinIterator {
    type Item = RowBin;

    fn next(&mut self) -> Option<RowBin> {
        let row = (self.row..self.column.rows()).next()?;
        let raw = usize::from(match self.column.view() {
            Column::Sparse(column) if column.rows.get(self.entry) == Some(&(row as u32)) => {
                self.entry += 1;
                column.bins[self.entry - 1]
            }
            Column::Sparse(column) => column.background,
            dense => dense.bin(row as u32),
        });
        self.row += 1;
        Some(RowBin { raw, own: self.range.map_or(raw, |range| range.own_bin(raw)) })
    }
}
