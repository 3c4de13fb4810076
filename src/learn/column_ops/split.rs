//! Splitting a list of rows by a column that stands alone.

use crate::base::buffer::try_with_capacity;
use crate::binning::stored::Column;
use crate::learn::partition::{MAX_BLOCK_ROWS, PartitionScratch, partition_sparse, partition_wide};
use crate::simd::Isa;
use crate::{Bin, BinColumn, BinRange, BinRule, BinSet, OrderedBins, Result};

impl BinColumn {
    /// Moves the `rows` that pass `rule` before the others, keeping their order, and returns how many they are.
    /// Rows in the last bin, that of missing values, go by `missing_left`.
    pub fn split(&self, rows: &mut [u32], rule: &BinRule, missing_left: bool) -> Result<usize> {
        self.check_rows(rows)?;
        rule.check(self.bin_count())?;
        split_list(self.view(), rows, &rule.left_bins(self.bin_count(), missing_left))
    }

    /// Like [`Self::split`], by the own bins of the feature that has `range` of a shared column.
    pub fn split_feature(
        &self,
        range: BinRange,
        rows: &mut [u32],
        rule: &BinRule,
        missing_left: bool,
    ) -> Result<usize> {
        self.check_rows(rows)?;
        range.check(self.bin_count()).and_then(|()| rule.check(range.bin_count))?;
        let own_left = rule.left_bins(range.bin_count, missing_left);
        let raw_left = (0..self.bin_count()).filter(|&raw| own_left.contains(range.own_bin(raw) as Bin));
        split_list(self.view(), rows, &raw_left.map(|raw| raw as Bin).collect())
    }
}

impl OrderedBins {
    /// Regroups the entries of `leaf`: those of `left_rows` go to its left child, and the rest to its right one. The
    /// children get the next two unused node numbers, and the left one's is returned.
    pub fn split(&mut self, leaf: usize, left_rows: &[u32]) -> Result<usize> {
        self.regroup(leaf, left_rows, |entries, marks| {
            split_list(Column::Narrow(marks), entries, &BinSet::from_iter([1]))
        })
    }
}

fn split_list(column: Column, rows: &mut [u32], left_bins: &BinSet) -> Result<usize> {
    let (isa, mut scratch) = (Isa::select(None)?, PartitionScratch::default());
    let (mut left, mut right) = (try_with_capacity(rows.len())?, try_with_capacity(rows.len())?);
    let mut deal = |places: &[u16], count: usize, row_at: &dyn Fn(usize) -> u32| {
        left.extend(places[..count].iter().map(|&place| row_at(place.into())));
        right.extend(places[count..].iter().map(|&place| row_at(place.into())));
    };
    match column {
        // In the order that the trainer keeps them in, rows need not be looked up one by one.
        Column::Sparse(column) if rows.is_sorted_by(|a, b| a < b) => {
            for block in rows.chunk_by(|&a, &b| a as usize / MAX_BLOCK_ROWS == b as usize / MAX_BLOCK_ROWS) {
                let mut places = Vec::from_iter(block.iter().map(|row| (row - block[0]) as u16));
                let count = partition_sparse(isa, &mut places, block[0] as usize, column, left_bins, &mut scratch);
                deal(&places, count, &|place| block[0] + place as u32);
            }
        }
        _ => {
            for block in rows.chunks(MAX_BLOCK_ROWS) {
                let bins = Vec::from_iter(block.iter().map(|&row| column.bin(row)));
                let mut places = Vec::from_iter((0..block.len()).map(|place| place as u16));
                let count = partition_wide(isa, &mut places, &bins, left_bins, &mut scratch);
                deal(&places, count, &|place| block[place]);
            }
        }
    }
    rows[..left.len()].copy_from_slice(&left);
    rows[left.len()..].copy_from_slice(&right);
    Ok(left.len())
}
