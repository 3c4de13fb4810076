//! Splitting rows by a sparse column: its entries are spread into a dense one for the length of the split.

use super::block::MAX_BLOCK_ROWS;
use super::kernel::{PartitionScratch, partition};
use crate::BinSet;
use crate::binning::stored::SparseColumn;
use crate::simd::Isa;

/// Like [`partition`], for `rows` that count from the column's row `first_row`. There is at least one.
pub(crate) fn partition_sparse(
    isa: Isa,
    rows: &mut [u16],
    first_row: usize,
    column: SparseColumn,
    left_bins: &BinSet,
    scratch: &mut PartitionScratch,
) -> usize {
    let column = column.within(first_row + usize::from(rows[0])..first_row + usize::from(rows[rows.len() - 1]) + 1);
    let background_left = left_bins.contains(column.background);
    let mut marks = std::mem::take(&mut scratch.marks);
    marks.resize(MAX_BLOCK_ROWS, 0);
    for (&row, &bin) in column.rows.iter().zip(column.bins) {
        marks[row as usize - first_row] = u8::from(left_bins.contains(bin) != background_left);
    }
    let left = partition(isa, rows, &marks, &BinSet::from_iter([(!background_left).into()]), scratch);
    column.rows.iter().for_each(|&row| marks[row as usize - first_row] = 0);
    scratch.marks = marks;
    left
}
