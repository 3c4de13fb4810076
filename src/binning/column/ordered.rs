//! A column's entries, grouped by tree node. Their histogram and split, in `learn`, run the trainer's kernels.

use std::ops::Range;

use super::BinColumn;
use crate::Result;
use crate::base::buffer::{try_collect, try_push};
use crate::base::error::ensure;
use crate::binning::stored::SparseColumn;

/// The rows of a column that are outside its default bin, kept together for each node of a tree. The root is node 0.
#[derive(Clone, Debug)]
pub struct OrderedBins {
    /// In its sparse form.
    column: BinColumn,
    /// Places among the column's entries.
    order: Vec<u32>,
    nodes: Vec<Group>,
    /// One for each entry. All 0 between calls.
    marks: Vec<u8>,
}

#[derive(Clone, Debug)]
struct Group {
    /// Its part of `order`.
    part: Range<usize>,
    is_leaf: bool,
}

impl OrderedBins {
    /// The entries of `column`, with those of the given `rows`, or of all rows, in the root. Repeats count once.
    pub fn new(column: &BinColumn, rows: Option<&[u32]>) -> Result<Self> {
        column.check_rows(rows.unwrap_or_default())?;
        let column = column.to_sparse()?;
        let entries = column.stored_entries();
        let mut marks = try_collect(std::iter::repeat_n(0, entries.rows.len()))?;
        let mut order = try_collect(0..entries.rows.len() as u32)?;
        if let Some(rows) = rows {
            mark(entries, rows, &mut marks, 1);
            order.retain(|&entry| std::mem::take(&mut marks[entry as usize]) == 1);
        }
        Ok(Self { nodes: vec![Group { part: 0..order.len(), is_leaf: true }], column, order, marks })
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// How many rows of `node` are outside the default bin.
    pub fn non_zeros(&self, node: usize) -> Result<usize> {
        self.entries_of(node).map(<[u32]>::len)
    }

    pub(crate) fn column(&self) -> &BinColumn {
        &self.column
    }

    pub(crate) fn all_entries(&self) -> SparseColumn<'_> {
        self.column.stored_entries()
    }

    /// Places among [`Self::all_entries`].
    pub(crate) fn entries_of(&self, node: usize) -> Result<&[u32]> {
        ensure!(node < self.nodes(), Argument, "there is no node {node}: the tree has {}", self.nodes());
        Ok(&self.order[self.nodes[node].part.clone()])
    }

    /// Splits `leaf` with `partition`, which moves the entries whose mark is 1 to the front and counts them.
    pub(crate) fn regroup(
        &mut self,
        leaf: usize,
        left_rows: &[u32],
        partition: impl FnOnce(&mut [u32], &[u8]) -> Result<usize>,
    ) -> Result<usize> {
        self.entries_of(leaf).and_then(|_| self.column.check_rows(left_rows))?;
        let (Group { part, is_leaf }, left_child) = (self.nodes[leaf].clone(), self.nodes());
        ensure!(is_leaf, Argument, "node {leaf} is already split");
        mark(self.column.stored_entries(), left_rows, &mut self.marks, 1);
        let left = partition(&mut self.order[part.clone()], &self.marks);
        mark(self.column.stored_entries(), left_rows, &mut self.marks, 0);
        let middle = part.start + left?;
        let mut children = [part.start..middle, middle..part.end].into_iter().map(|part| Group { part, is_leaf });
        children
            .try_for_each(|child| try_push(&mut self.nodes, child))
            .inspect_err(|_| self.nodes.truncate(left_child))?;
        self.nodes[leaf].is_leaf = false;
        Ok(left_child)
    }
}

fn mark(entries: SparseColumn, rows: &[u32], marks: &mut [u8], mark: u8) {
    rows.iter().filter_map(|&row| entries.find(row)).for_each(|entry| marks[entry] = mark);
}
