//! The order in which a tree's leaves are split, and which to work on next.
//!
//! The tree is defined one split at a time: take the best leaf, split it, repeat. But a step for each split would
//! leave threads idle, so leaves are *expanded* in batches, ahead of their turn, and then *accepted* strictly in
//! turn. An expansion that is never accepted wastes time and changes nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::quantize::Sums;
use super::split::Candidate;
use crate::Growth;

/// Whatever the last tree did, a leaf with this share of the best waiting gain is expanded along with the best.
const NEAR_THE_BEST: f64 = 0.7;

/// The least and the most of the splits that remain which are expanded ahead of their turn. Each split may bring two
/// children that overtake those behind it.
const REACH: [f64; 2] = [0.1, 2.0 / 3.0];

/// What the trees so far say of which leaves the next will accept. It affects only time.
#[derive(Clone, Copy)]
pub(super) struct Forecast {
    /// The least gain in the last tree, or 0 if that ran out of splits before it ran out of leaves.
    cutoff: f64,
    /// Within [`REACH`].
    reach: f64,
    /// Whether a step costs more than any wasted expansion, as one that reads a disk does.
    is_eager: bool,
}

impl Forecast {
    pub fn new(runs_out_of_leaves: bool, is_eager: bool) -> Self {
        Self { cutoff: if runs_out_of_leaves { f64::INFINITY } else { 0.0 }, reach: REACH[1], is_eager }
    }

    /// Takes in a finished tree. The reach settles where about a twelfth of the expansions are wasted.
    pub fn learn(&mut self, buds: &[Bud], frontier: &Frontier) {
        let gains = frontier.accepted.iter().map(|&(_, bud)| buds[bud].gain);
        self.cutoff = if frontier.is_full() { gains.fold(f64::INFINITY, f64::min) } else { 0.0 };
        let wasted = buds.len() / 2 - frontier.accepted.len();
        let factor = if 11 * wasted > frontier.accepted.len() { 0.9 } else { 1.1 };
        self.reach = (self.reach * factor).clamp(REACH[0], REACH[1]);
    }
}

/// A node of the partition, numbered in order of expansion.
pub(super) struct Bud {
    pub sums: Sums,
    pub depth: usize,
    pub best: Option<Candidate>,
    /// The gain of `best`, or infinity if that is forced.
    pub gain: f64,
    /// Once it is expanded; the right child is the next node.
    pub left_child: Option<usize>,
}

impl Bud {
    pub fn new(sums: Sums, depth: usize) -> Self {
        Self { sums, depth, best: None, gain: 0.0, left_child: None }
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
    fn push(&mut self, buds: &[Bud], bud: usize, tree_node: usize) {
        let Bud { depth, gain, best: Some(best), .. } = &buds[bud] else { return };
        let level = Reverse(if self.growth == Growth::Depth && !best.is_forced() { *depth } else { 0 });
        self.turns.push(Turn { level, gain_bits: gain.to_bits(), tree_node: Reverse(tree_node), bud });
    }

    fn add(&mut self, buds: &[Bud], bud: usize) {
        self.push(buds, bud, self.tree_nodes);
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

    /// The leaf whose turn it is, and whether its split would be the last. `None` when the tree is done.
    pub fn next_turn(&self) -> Option<(usize, bool)> {
        self.queue.turns.peek().filter(|_| !self.is_full()).map(|turn| (turn.bud, self.splits_left == 1))
    }

    /// Finds a new place for the leaf whose turn it was, which has been searched again.
    pub fn requeue_next(&mut self, buds: &[Bud]) {
        if let Some(turn) = self.queue.turns.pop() {
            self.queue.push(buds, turn.bud, turn.tree_node.0);
        }
    }

    /// Finds new places for all the leaves. None may have been expanded ahead of its turn, so that the buds are
    /// numbered as the tree's nodes are.
    pub fn requeue_all(&mut self, buds: &[Bud]) {
        self.queue.turns.clear();
        (0..buds.len()).filter(|&bud| buds[bud].left_child.is_none()).for_each(|bud| self.queue.push(buds, bud, bud));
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
    /// be accepted. `None` when the tree is done.
    pub fn plan(&self, buds: &[Bud], forecast: Forecast) -> Option<Plan> {
        let mut queue = self.queue.clone();
        let first = &buds[self.next_turn()?.0];
        let likely_gain = forecast.cutoff.min(first.gain * NEAR_THE_BEST);
        let [mut expand, mut waiting] = [(); 2].map(|()| Vec::with_capacity(queue.turns.len()));
        for place in 0..self.splits_left {
            let Some(Turn { bud, .. }) = queue.turns.pop() else { break };
            let likely = match queue.growth {
                Growth::Depth => true,
                Growth::Leaf if forecast.is_eager => true,
                Growth::Leaf => {
                    buds[bud].gain >= likely_gain && place as f64 <= forecast.reach * self.splits_left as f64
                }
            };
            match buds[bud].left_child {
                Some(left_child) => queue.add_children(buds, left_child),
                None if likely => expand.push(bud),
                None => waiting.push(bud),
            }
        }
        // No child overtakes a leaf of its parent's level, unless forced splits have upset the order.
        let in_level = |&bud: &usize| buds[bud].depth == first.depth && buds[bud].gain.is_finite();
        let certain = if queue.growth == Growth::Depth && expand.iter().all(in_level) { expand.len() } else { 1 };
        Some(Plan { expand, waiting, is_last: certain == self.splits_left })
    }
}
