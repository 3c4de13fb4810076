//! The order in which a tree's leaves are split, and which to work on next.
//!
//! The tree is defined one split at a time: take the best leaf, split it, repeat. But a step for each split would
//! leave threads idle, so leaves are *expanded* in batches, ahead of their turn, and then *accepted* strictly in
//! turn. An expansion that is never accepted wastes time and changes nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::evaluate::NodeHistogram;
use super::quantize::Sums;
use super::split::Candidate;
use crate::Growth;

/// Whatever the last tree did, a leaf with this share of the best waiting gain is expanded along with the best.
const NEAR_THE_BEST: f64 = 0.7;

/// A node of the partition, numbered in order of expansion.
pub(super) struct Bud {
    pub sums: Sums,
    pub depth: usize,
    pub best: Option<Candidate>,
    /// The gain of `best`.
    pub gain: f64,
    /// Once it is expanded; the right child is the next node.
    pub left_child: Option<usize>,
    pub histogram: NodeHistogram,
}

impl Bud {
    pub fn new(sums: Sums, depth: usize) -> Self {
        Self { sums, depth, best: None, gain: 0.0, left_child: None, histogram: Vec::new() }
    }
}

/// A leaf's place in the queue: the greatest goes first. Of two with the same gain, that is the older.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    level: Reverse<usize>,
    gain_bits: u64,
    tree_node: Reverse<usize>,
    bud: usize,
}

#[derive(Clone)]
struct Queue {
    growth: Growth,
    turns: BinaryHeap<Turn>,
    /// The nodes of the tree so far.
    tree_nodes: usize,
}

impl Queue {
    fn add(&mut self, buds: &[Bud], bud: usize) {
        let Bud { depth, gain, best, .. } = &buds[bud];
        if best.is_some() {
            let level = Reverse(if self.growth == Growth::Depth { *depth } else { 0 });
            self.turns.push(Turn { level, gain_bits: gain.to_bits(), tree_node: Reverse(self.tree_nodes), bud });
        }
        self.tree_nodes += 1;
    }

    fn add_children(&mut self, buds: &[Bud], left_child: usize) {
        self.add(buds, left_child);
        self.add(buds, left_child + 1);
    }
}

pub(super) struct Frontier {
    queue: Queue,
    splits_left: usize,
    /// The splits of the tree, in order, as (tree node, bud). Split `i` makes tree nodes `2i + 1` and `2i + 2`.
    pub accepted: Vec<(usize, usize)>,
}

/// What to do next.
pub(super) struct Plan {
    pub expand: Vec<usize>,
    /// Leaves that may yet be expanded later. Any other never will be.
    pub waiting: Vec<usize>,
    /// Whether accepting `expand` completes the tree, so that their children need no splits.
    pub is_last: bool,
}

impl Frontier {
    /// Starts from bud 0.
    pub fn new(growth: Growth, max_leaves: usize, buds: &[Bud]) -> Self {
        let mut queue = Queue { growth, turns: BinaryHeap::new(), tree_nodes: 0 };
        queue.add(buds, 0);
        Self { queue, splits_left: max_leaves - 1, accepted: Vec::new() }
    }

    pub fn is_full(&self) -> bool {
        self.splits_left == 0
    }

    /// Accepts splits for as long as the leaf whose turn it is has been expanded.
    pub fn accept_expanded(&mut self, buds: &[Bud]) {
        while let Some(&turn) = self.queue.turns.peek().filter(|_| !self.is_full()) {
            let Some(left_child) = buds[turn.bud].left_child else { return };
            self.queue.turns.pop();
            self.queue.add_children(buds, left_child);
            self.accepted.push((turn.tree_node.0, turn.bud));
            self.splits_left -= 1;
        }
    }

    /// Plays the queue forward as if no unexpanded leaf had children worth splitting, and picks the leaves likely to
    /// be accepted. `last_cutoff` is the least gain that the previous tree accepted. `None` when the tree is done.
    pub fn plan(&self, buds: &[Bud], last_cutoff: f64) -> Option<Plan> {
        let mut queue = self.queue.clone();
        let first = &buds[queue.turns.peek().filter(|_| !self.is_full())?.bud];
        let likely_gain = last_cutoff.min(first.gain * NEAR_THE_BEST);
        let (mut expand, mut waiting) = (Vec::new(), Vec::new());
        for place in 0..self.splits_left {
            let Some(Turn { bud, .. }) = queue.turns.pop() else { break };
            let likely = match queue.growth {
                Growth::Depth => true,
                // Each split ahead of this one may bring two children that overtake it.
                Growth::Leaf => {
                    buds[bud].gain >= likely_gain && place <= self.splits_left - self.splits_left.div_ceil(3)
                }
            };
            match buds[bud].left_child {
                Some(left_child) => queue.add_children(buds, left_child),
                None if likely => expand.push(bud),
                None => waiting.push(bud),
            }
        }
        let certain = if queue.growth == Growth::Depth { expand.len() } else { 1 };
        Some(Plan { expand, waiting, is_last: certain == self.splits_left })
    }
}
