//! A column's *entries*, the rows outside its background bin, whichever form it is stored in.

use super::Bin;
use super::stored::{Column, SparseColumn};

impl SparseColumn<'_> {
    /// Each entry's row and bin, in order.
    pub fn iter(self) -> impl Iterator<Item = (u32, Bin)> {
        self.rows.iter().copied().zip(self.bins.iter().copied())
    }

    /// The place of `row` among the entries, if it is one.
    #[inline]
    pub fn find(self, row: u32) -> Option<usize> {
        self.rows.binary_search(&row).ok()
    }
}

impl Column<'_> {
    #[inline]
    pub fn bin(self, row: u32) -> Bin {
        match self {
            Self::Narrow(bins) => bins[row as usize].into(),
            Self::Wide(bins) => bins[row as usize],
            Self::Sparse(column) => column.find(row).map_or(column.background, |entry| column.bins[entry]),
        }
    }

    pub fn count_entries(self, background: Bin) -> usize {
        match self {
            Self::Narrow(bins) => entries_of(bins, background).count(),
            Self::Wide(bins) => entries_of(bins, background).count(),
            Self::Sparse(column) => column.rows.len(),
        }
    }

    /// Shows `visit` each entry's row and bin, in order.
    #[inline]
    pub fn for_each_entry(self, background: Bin, mut visit: impl FnMut(usize, Bin)) {
        match self {
            Self::Narrow(bins) => entries_of(bins, background).for_each(|(row, bin)| visit(row, bin)),
            Self::Wide(bins) => entries_of(bins, background).for_each(|(row, bin)| visit(row, bin)),
            Self::Sparse(column) => column.iter().for_each(|(row, bin)| visit(row as usize, bin)),
        }
    }
}

#[inline]
fn entries_of<B: Copy + Into<Bin>>(bins: &[B], background: Bin) -> impl Iterator<Item = (usize, Bin)> {
    bins.iter().map(|&bin| bin.into()).enumerate().filter(move |&(_, bin)| bin != background)
}
