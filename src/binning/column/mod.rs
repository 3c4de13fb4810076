//! A column of bins that stands alone. Its histogram and split, in `learn`, run the trainer's kernels.

mod builder;
mod file;
mod iterator;
mod ordered;
mod shared;

use std::sync::Arc;

pub use self::builder::BinColumnBuilder;
pub use self::iterator::{BinIterator, RowBin};
pub use self::ordered::OrderedBins;
pub use self::shared::BinRange;
use super::stored::{Column, SparseColumn};
use super::{Bin, Width};
use crate::Result;
use crate::base::buffer::{try_collect, try_push};
use crate::base::error::ensure;
use crate::base::limits::MAX_BINS;

/// One bin a row. The last of its bins is for missing values. A clone shares the rows.
///
/// A dense column takes a byte a row, or two if it has more than 256 bins. A sparse one holds only its *entries*, the
/// rows outside the default bin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinColumn {
    shape: Shape,
    cells: Arc<Cells>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shape {
    rows: usize,
    bin_count: usize,
    default_bin: Bin,
}

#[derive(Debug, PartialEq, Eq)]
enum Cells {
    Narrow(Vec<u8>),
    Wide(Vec<Bin>),
    Sparse { rows: Vec<u32>, bins: Vec<Bin> },
}

impl Shape {
    fn new(rows: usize, bin_count: usize, default_bin: usize) -> Result<Self> {
        ensure!(u32::try_from(rows).is_ok(), Argument, "a bin column holds at most {} rows, not {rows}", u32::MAX);
        ensure!(bin_count <= MAX_BINS, Argument, "{bin_count} bins are not supported; the most is {MAX_BINS}");
        ensure!(default_bin < bin_count, Argument, "the default bin is {default_bin}, of {bin_count} bins");
        Ok(Self { rows, bin_count, default_bin: default_bin as Bin })
    }

    fn with_rows(self, rows: usize) -> Result<Self> {
        Self::new(rows, self.bin_count, self.default_bin.into())
    }

    fn check_row(self, row: usize) -> Result<()> {
        ensure!(row < self.rows, Argument, "there is no row {row}: the column has {}", self.rows);
        Ok(())
    }

    fn width(self) -> Width {
        Width::of(self.bin_count)
    }

    /// The dense column whose rows have the bins that `bin_of` gives.
    fn dense(self, bin_of: impl Fn(usize) -> Bin) -> Result<BinColumn> {
        let cells = match self.width() {
            Width::Narrow => Cells::Narrow(try_collect((0..self.rows).map(|row| bin_of(row) as u8))?),
            Width::Wide => Cells::Wide(try_collect((0..self.rows).map(bin_of))?),
        };
        Ok(BinColumn { shape: self, cells: Arc::new(cells) })
    }

    /// The sparse column of some rows, in increasing order, and their bins.
    fn sparse(self, cells: impl Iterator<Item = (u32, Bin)>) -> Result<BinColumn> {
        let (mut rows, mut bins) = (Vec::new(), Vec::new());
        for (row, bin) in cells.filter(|&(_, bin)| bin != self.default_bin) {
            try_push(&mut rows, row).and_then(|()| try_push(&mut bins, bin))?;
        }
        rows.shrink_to_fit();
        bins.shrink_to_fit();
        Ok(BinColumn { shape: self, cells: Arc::new(Cells::Sparse { rows, bins }) })
    }
}

impl BinColumn {
    /// The column as the trainer sees one.
    pub(crate) fn view(&self) -> Column<'_> {
        match &*self.cells {
            Cells::Narrow(bins) => Column::Narrow(bins),
            Cells::Wide(bins) => Column::Wide(bins),
            Cells::Sparse { rows, bins } => Column::Sparse(SparseColumn { rows, bins, background: self.default_bin() }),
        }
    }

    /// The bin of `row`.
    pub fn bin(&self, row: usize) -> Result<usize> {
        self.shape.check_row(row).map(|()| self.view().bin(row as u32).into())
    }

    /// The bin of each row.
    pub fn to_bins(&self) -> Result<Vec<Bin>> {
        let mut bins = try_collect(std::iter::repeat_n(self.default_bin(), self.rows()))?;
        self.view().for_each_entry(self.default_bin(), |row, bin| bins[row] = bin);
        Ok(bins)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape.rows
    }

    /// The number of bins.
    pub fn bin_count(&self) -> usize {
        self.shape.bin_count
    }

    /// The bin of the rows that were not pushed.
    pub fn default_bin(&self) -> Bin {
        self.shape.default_bin
    }

    /// Whether it holds only its entries.
    pub fn is_sparse(&self) -> bool {
        matches!(*self.cells, Cells::Sparse { .. })
    }

    /// The bytes of memory that the rows take.
    pub fn memory_bytes(&self) -> usize {
        match self.view() {
            Column::Narrow(bins) => size_of_val(bins),
            Column::Wide(bins) => size_of_val(bins),
            Column::Sparse(column) => size_of_val(column.rows) + size_of_val(column.bins),
        }
    }

    /// Drops rows from the end, or adds rows in the default bin.
    pub fn resize(&mut self, rows: usize) -> Result<()> {
        let shape = self.shape.with_rows(rows)?;
        *self = match self.view() {
            Column::Sparse(column) => shape.sparse(column.within(0..rows).iter())?,
            old => shape.dense(|row| if row < self.rows() { old.bin(row as u32) } else { shape.default_bin })?,
        };
        Ok(())
    }

    /// A column of the given rows, in their order, and in the same form.
    pub fn subset(&self, rows: &[u32]) -> Result<Self> {
        self.check_rows(rows)?;
        let (shape, view) = (self.shape.with_rows(rows.len())?, self.view());
        if !self.is_sparse() {
            return shape.dense(|row| view.bin(rows[row]));
        }
        shape.sparse((0..=u32::MAX).zip(rows.iter().map(|&row| view.bin(row))))
    }

    fn to_sparse(&self) -> Result<Self> {
        if self.is_sparse() {
            return Ok(self.clone());
        }
        self.shape.sparse((0..self.rows() as u32).map(|row| (row, self.view().bin(row))))
    }

    /// The entries of a column that is known to be sparse.
    fn stored_entries(&self) -> SparseColumn<'_> {
        let Column::Sparse(column) = self.view() else { unreachable!("the column was made sparse") };
        column
    }

    pub(crate) fn check_rows(&self, rows: &[u32]) -> Result<()> {
        rows.iter().max().map_or(Ok(()), |&highest| self.shape.check_row(highest as usize))
    }
}
