//! The partition of one block of rows, small enough for 16-bit row numbers and for one thread to work on alone.

use std::ops::Range;

use super::kernel::{PartitionScratch, partition, partition_wide};
use super::sparse::partition_sparse;
use crate::base::buffer::try_collect;
use crate::binning::stored::Column;
use crate::dataset::Bins;
use crate::simd::Isa;
use crate::{BinSet, Result};

pub(crate) const MAX_BLOCK_ROWS: usize = 1 << 16;

/// A split in terms of stored bins.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    pub node: usize,
    /// The left child; the right one is the next node.
    pub left_child: usize,
    pub column: usize,
    pub left_bins: BinSet,
}

/// The columns that `cuts` read, in increasing order.
pub(crate) fn columns_read<'a>(cuts: impl IntoIterator<Item = &'a Cut>) -> Vec<usize> {
    let mut columns = Vec::from_iter(cuts.into_iter().map(|cut| cut.column));
    columns.sort_unstable();
    columns.dedup();
    columns
}

pub(crate) struct Block {
    /// Its rows, numbered within the page.
    pub span: Range<usize>,
    /// Its rows, numbered within the block and grouped by leaf.
    order: Vec<u16>,
    /// Each node's part of `order`.
    parts: Vec<Range<u32>>,
}

impl Block {
    pub fn new(span: Range<usize>) -> Result<Self> {
        let mut block = Self { order: try_collect(std::iter::repeat_n(0, span.len()))?, span, parts: Vec::new() };
        block.reset();
        Ok(block)
    }

    /// Puts every row in the root.
    pub fn reset(&mut self) {
        self.order.iter_mut().enumerate().for_each(|(row, slot)| *slot = row as u16);
        self.set_root(0..self.order.len());
    }

    /// Puts in the root only the rows whose flag is not 0.
    pub fn reset_to(&mut self, isa: Isa, flags: &[u8], scratch: &mut PartitionScratch) {
        self.reset();
        let kept =
            partition(isa, &mut self.order, flags, &BinSet::up_to(u8::MAX.into()).without(&BinSet::up_to(0)), scratch);
        self.set_root(0..kept);
    }

    /// Forgets the tree, and puts in the root the rows that `reset_to` left out.
    pub fn switch_to_left_out(&mut self) {
        self.set_root(self.parts[0].end as usize..self.order.len());
    }

    fn set_root(&mut self, part: Range<usize>) {
        self.parts.clear();
        self.parts.push(part.start as u32..part.end as u32);
    }

    /// Applies `cuts` in order. Their children must be the next unused nodes, in any order.
    pub fn apply(&mut self, isa: Isa, page: &Bins, cuts: &[Cut], scratch: &mut PartitionScratch) {
        self.parts.resize(self.parts.len() + 2 * cuts.len(), 0..0);
        for cut in cuts {
            let Range { start, end } = self.parts[cut.node];
            if start < end {
                let rows = &mut self.order[start as usize..end as usize];
                let left = match page.column(cut.column) {
                    Column::Narrow(bins) => partition(isa, rows, &bins[self.span.clone()], &cut.left_bins, scratch),
                    Column::Wide(bins) => partition_wide(isa, rows, &bins[self.span.clone()], &cut.left_bins, scratch),
                    Column::Sparse(column) => {
                        partition_sparse(isa, rows, self.span.start, column, &cut.left_bins, scratch)
                    }
                };
                let middle = start + left as u32;
                (self.parts[cut.left_child], self.parts[cut.left_child + 1]) = (start..middle, middle..end);
            }
        }
    }

    /// The rows of `node`, numbered within the block; increasing, if it has not been split.
    #[inline]
    pub fn rows(&self, node: usize) -> &[u16] {
        let Range { start, end } = self.parts[node];
        &self.order[start as usize..end as usize]
    }
}
