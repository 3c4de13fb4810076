//! The one seam between the growing of a tree and the place where its rows are.
//!
//! A back end holds the rows, their gradients and the histograms. It only moves rows and searches nodes: what to split,
//! in which order, and which histograms to keep is decided in [`grow`](super::grow), for every back end alike.

use super::partition::Cut;
use super::quantize::Sums;
use super::split::{Candidate, Criteria};
use crate::Result;

/// What is wanted of one node.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub node: usize,
    pub sums: Sums,
    pub search: bool,
    pub keep_histogram: bool,
}

/// A node whose histogram is built from its rows, and perhaps its sibling, with the parent to subtract it from.
pub(crate) struct Request<Parent = usize> {
    pub built: Wanted,
    pub derived: Option<(Wanted, Parent)>,
}

/// A leaf's split, with the rows that it gives each child.
pub(crate) struct Division {
    pub cut: Cut,
    pub rows: [usize; 2],
}

/// It starts with the rows of one tree in node 0.
pub(crate) trait Backend: Sync {
    /// Moves the rows of some leaves into their children, which are the next nodes.
    fn divide(&mut self, divisions: Vec<Division>, criteria: &Criteria) -> Result<()>;

    /// Splits for the searched nodes, which include the best of each that has any. It uses up the parents' histograms.
    fn search(&mut self, requests: Vec<Request>, criteria: &Criteria) -> Result<Vec<(usize, Candidate)>>;

    /// Whether it has kept the histogram of `node`.
    fn holds(&self, node: usize) -> bool;

    /// Lets go of that histogram, if it has it.
    fn release(&mut self, node: usize);

    /// For each column with a cost for each row, the rows of `node` that the model has already read it of.
    fn rows_read(&self, _node: usize) -> Vec<i64> {
        Vec::new()
    }
}
