//! The trees as straight-line code on row sets.
//!
//! Number a tree's leaves from no to yes, and let `at_least[j]` be the rows that reach leaf j or a later one. A node
//! over the leaves `first..end`, whose child for yes starts at leaf j, then needs one operation:
//! `at_least[j] = at_least[end] | (answer & at_least[first])`.

use std::collections::VecDeque;
use std::ops::Range;

use crate::predict::questions::children_by_answer;
use crate::{Forest, Leaves, Tree};

/// Places of row sets are stored times this, so that one addressing mode serves every size of set.
pub(super) const PLACE_SCALE: usize = 8;

/// In a larger tree, an [`Operation`] could not name the leaves, and a walk is quicker anyway.
pub(super) const MAX_TREE_LEAVES: usize = u16::MAX as usize / PLACE_SCALE;

/// A byte names a leaf, so a large tree is added in pieces that each tell this many more leaves apart.
/// The other two values of the byte stand for the leaves before and after those.
pub(super) const PIECE_LEAVES: usize = 254;

/// How many operations ahead an answer is prefetched. A large model's answers don't fit the nearer caches.
pub(super) const LOOKAHEAD: usize = 24;

/// Adding this changes no number, not even a zero's sign.
const NOTHING: f64 = -0.0;

/// One inner node. Its places are times [`PLACE_SCALE`].
#[derive(Clone, Copy, Default)]
#[repr(C, packed(2))]
pub(super) struct Operation {
    pub answer: u32,
    pub first: u16,
    pub end: u16,
    pub result: u16,
}

pub(super) struct TreeCode {
    /// Its place in the forest.
    pub tree: usize,
    pub leaves: usize,
    /// Parents first.
    pub operations: Range<usize>,
    /// Where its values start: for each piece, a table for each output of the group.
    pub values: usize,
}

impl TreeCode {
    /// For each piece, the leaf that its byte counts from and the length of its tables.
    #[inline(always)]
    pub fn pieces(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let leaves = self.leaves;
        (0..leaves.saturating_sub(2).max(1)).step_by(PIECE_LEAVES).map(move |base| (base, (leaves - base).min(256)))
    }
}

pub(super) struct Program {
    /// The outputs that a tree adds to: 1, or all.
    pub group_outputs: usize,
    /// For each group of outputs, its trees in order.
    pub groups: Vec<Vec<TreeCode>>,
    /// Padded with [`LOOKAHEAD`] that never run.
    pub operations: Vec<Operation>,
    /// Padded, so that any byte may be looked up from the start of any table.
    pub values: Vec<f64>,
}

impl Program {
    pub fn new(forest: &Forest, questions: &[Vec<u32>]) -> Self {
        let has_vectors = forest.trees.iter().any(|tree| matches!(tree.leaves, Leaves::Vectors(_)));
        let group_outputs = if has_vectors { forest.outputs() } else { 1 };
        let groups = Vec::from_iter((0..forest.outputs() / group_outputs).map(|_| Vec::new()));
        let mut program = Self { group_outputs, groups, operations: Vec::new(), values: Vec::new() };
        let mut order = Vec::from_iter(0..forest.trees.len());
        order.sort_by_key(|&index| forest.trees[index].output);
        order.into_iter().for_each(|index| program.add(index, &forest.trees[index], &questions[index]));
        program.operations.extend([Operation::default(); LOOKAHEAD]);
        program.values.extend([NOTHING; 256]);
        program
    }

    fn add(&mut self, index: usize, tree: &Tree, questions: &[u32]) {
        let start = self.operations.len();
        let leaves = self.add_operations(tree, questions);
        let code = TreeCode {
            tree: index,
            leaves: leaves.len(),
            operations: start..self.operations.len(),
            values: self.values.len(),
        };
        for (base, len) in code.pieces() {
            let is_own =
                |leaf: usize| (leaf == 0 || leaf > base) && (leaf <= base + PIECE_LEAVES || leaf + 1 == leaves.len());
            for output in 0..self.group_outputs {
                let value = |leaf| if is_own(leaf) { tree.values(leaves[leaf])[output] } else { NOTHING };
                self.values.extend((base..base + len).map(value));
            }
        }
        self.groups[tree.output].push(code);
    }

    /// Returns the tree's leaves in order.
    fn add_operations(&mut self, tree: &Tree, questions: &[u32]) -> Vec<usize> {
        let mut leaves_under = vec![1; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            leaves_under[index] =
                node.split.as_ref().map_or(1, |split| split.children.iter().map(|&child| leaves_under[child]).sum());
        }
        let place = |leaf: usize| u16::try_from(leaf * PLACE_SCALE).expect("the tree is within the limit");
        let mut leaves = vec![0; leaves_under[0]];
        // Level by level, so that an operation seldom waits for the one before it.
        let mut waiting = VecDeque::from([(0, 0)]);
        while let Some((node, first)) = waiting.pop_front() {
            let Some(split) = &tree.nodes[node].split else {
                leaves[first] = node;
                continue;
            };
            let [no, yes] = children_by_answer(split);
            let result = first + leaves_under[no];
            self.operations.push(Operation {
                answer: questions[node] * PLACE_SCALE as u32,
                first: place(first),
                end: place(first + leaves_under[node]),
                result: place(result),
            });
            waiting.extend([(no, first), (yes, result)]);
        }
        leaves
    }
}
