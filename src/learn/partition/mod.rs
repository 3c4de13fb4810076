//! Which rows of a page are in which node.

mod block;
mod kernel;
#[cfg(target_arch = "x86_64")]
mod sides;
mod sparse;

use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) use self::block::{Block, Cut, MAX_BLOCK_ROWS, columns_read};
pub(crate) use self::kernel::{PartitionScratch, partition_wide};
pub(crate) use self::sparse::partition_sparse;
use crate::base::buffer::try_with_capacity;
use crate::base::error::{ensure, room_for};
use crate::base::limits::MAX_ROWS;
use crate::base::workers::ranges;
use crate::dataset::MAX_PAGE_ROWS;
use crate::simd::Isa;
use crate::{BinRule, Error, Page, Result};

/// A split of one node, for [`RowPartitioner::apply`].
#[derive(Clone, Debug)]
pub struct NodeSplit {
    /// The leaf to split.
    pub node: usize,
    /// The feature to split on.
    pub feature: usize,
    /// Which of its bins go left.
    pub rule: BinRule,
    /// Whether its last bin, that of missing values, goes left, whatever `rule` says.
    pub missing_left: bool,
}

/// Keeps the rows of one page grouped by the node of a tree that they are in.
///
/// The root is node 0. Each split numbers its left and its right child with the next two unused numbers.
pub struct RowPartitioner {
    rows: Range<usize>,
    pub(super) blocks: Vec<Block>,
    /// For each node made through [`Self::apply`]. The trainer, which works on the blocks, has its own record.
    is_leaf: Vec<bool>,
}

impl RowPartitioner {
    /// A partitioner for `rows` rows, the first of which has the global number `first_row`. All start in the root.
    pub fn new(rows: usize, first_row: usize) -> Result<Self> {
        ensure!(rows <= MAX_PAGE_ROWS, Argument, "a page holds at most {MAX_PAGE_ROWS} rows, not {rows}");
        ensure!(first_row as u64 <= MAX_ROWS, Argument, "the first row is {first_row}; the limit is {MAX_ROWS}");
        Self::in_blocks(first_row..first_row + rows, MAX_BLOCK_ROWS)
    }

    pub(super) fn in_blocks(rows: Range<usize>, block_rows: usize) -> Result<Self> {
        let blocks = ranges(rows.len(), block_rows).map(Block::new).collect::<Result<_>>()?;
        Ok(Self { rows, blocks, is_leaf: vec![true] })
    }

    /// The number of nodes so far.
    pub fn nodes(&self) -> usize {
        self.is_leaf.len()
    }

    /// Splits some leaves by their rows' bins in `page`, which must hold the partitioner's rows.
    pub fn apply(&mut self, page: &Page, splits: &[NodeSplit]) -> Result<()> {
        let (theirs, ours) = (page.rows(), &self.rows);
        ensure!(theirs == *ours, Argument, "the page has rows {theirs:?}, but the partitioner has rows {ours:?}");
        let mut seen = BTreeSet::new();
        let to_cut = |(&NodeSplit { node, feature, ref rule, missing_left }, left_child): (&NodeSplit, usize)| {
            self.check_node(node)?;
            ensure!(self.is_leaf[node] && seen.insert(node), Argument, "node {node} is already split");
            let bins = page.schema().mapper(feature)?.bin_count();
            rule.check(bins)?;
            let constant = || Error::Argument(format!("feature {feature} is constant, so nothing can split on it"));
            let column = page.schema().column_of_feature(feature).ok_or_else(constant)?;
            Ok(Cut { node, left_child, column, left_bins: rule.left_bins(bins, missing_left) })
        };
        let cuts = splits.iter().zip((self.nodes()..).step_by(2)).map(to_cut).collect::<Result<Vec<_>>>()?;
        let (isa, mut scratch) = (Isa::select(None)?, PartitionScratch::default());
        let bins = page.bins_of(columns_read(&cuts).into_iter())?;
        self.blocks.iter_mut().for_each(|block| block.apply(isa, &bins, &cuts, &mut scratch));
        cuts.iter().for_each(|cut| self.is_leaf[cut.node] = false);
        self.is_leaf.resize(self.nodes() + 2 * cuts.len(), true);
        Ok(())
    }

    /// The global numbers of the rows in `node`, in increasing order.
    pub fn node_rows(&self, node: usize) -> Result<Vec<usize>> {
        self.check_node(node)?;
        let mut rows = try_with_capacity(self.blocks.iter().map(|block| block.rows(node).len()).sum())?;
        rows.extend(self.global_rows(node));
        rows.sort_unstable();
        Ok(rows)
    }

    /// Writes each row's leaf into `positions`, at the row's global number.
    ///
    /// `hessians` holds the same number of values for each element of `positions`, row by row; give gradient pairs
    /// with `|pair| pair.hessian`. A row whose hessians are all 0 was left out by sampling, and gets `!leaf`.
    pub fn leaf_positions<T>(&self, hessians: &[T], hessian: impl Fn(&T) -> f32, positions: &mut [i64]) -> Result<()> {
        let (values, rows) = (hessians.len(), positions.len());
        let positions = room_for(self.rows.end, positions)?;
        let outputs = values.checked_div(rows).unwrap_or(1);
        ensure!(outputs > 0 && outputs * rows == values, Argument, "{values} hessians don't divide among {rows} rows");
        for leaf in (0..self.nodes()).filter(|&node| self.is_leaf[node]) {
            for row in self.global_rows(leaf) {
                let left_out = hessians[row * outputs..][..outputs].iter().all(|value| hessian(value) == 0.0);
                positions[row] = if left_out { !(leaf as i64) } else { leaf as i64 };
            }
        }
        Ok(())
    }

    fn global_rows(&self, node: usize) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(move |block| {
            block.rows(node).iter().map(|&row| self.rows.start + block.span.start + usize::from(row))
        })
    }

    fn check_node(&self, node: usize) -> Result<()> {
        ensure!(node < self.nodes(), Argument, "there is no node {node}: the partitioner has {}", self.nodes());
        Ok(())
    }
}

/// Run-length encodes sorted leaf positions: where each leaf's rows start, and then where the last one's end.
///
/// Rows that were left out sort first, and the offsets start after them.
pub fn run_offsets(sorted_positions: &[i64]) -> Result<Vec<usize>> {
    if let Some(at) = sorted_positions.array_windows().position(|[a, b]| a > b) {
        return Err(Error::Argument(format!(
            "the positions are not sorted: element {} is below the one before",
            at + 1
        )));
    }
    let mut offsets = vec![sorted_positions.partition_point(|&position| position < 0)];
    for run in sorted_positions[offsets[0]..].chunk_by(|a, b| a == b) {
        offsets.push(offsets[offsets.len() - 1] + run.len());
    }
    Ok(offsets)
}
