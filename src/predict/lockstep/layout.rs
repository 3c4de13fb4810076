//! The trees as one array of compact nodes, each tree level by level.

use std::collections::VecDeque;

use super::keys::Test;
use crate::Tree;
use crate::predict::questions::children_by_answer;

/// A node that leads to `next` on no and to the one after it on yes. A leaf reads key 0 and leads to itself.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// At a leaf, the bits of its value.
    pub bound: u64,
    pub key: u32,
    pub next: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Root {
    pub step: u32,
    /// The most steps to a leaf.
    pub depth: u32,
    pub output: u32,
}

/// Every `next` and `Root::step` lies within `steps`, and so does the step after an inner node's `next`.
pub(super) struct Layout {
    /// The first is a leaf of no tree, for idle lanes.
    pub steps: Vec<Step>,
    /// For each step that is a leaf, its place among its tree's nodes.
    pub leaves: Vec<u32>,
    pub roots: Vec<Root>,
}

impl Layout {
    pub fn new(trees: &[Tree], questions: &[Vec<u32>], tests: &[Box<[Test]>]) -> Self {
        let mut layout = Self { steps: Vec::new(), leaves: Vec::new(), roots: Vec::new() };
        layout.reserve(1);
        trees.iter().zip(questions).for_each(|(tree, questions)| layout.add(tree, questions, tests));
        layout
    }

    fn reserve(&mut self, count: usize) -> usize {
        let first = self.steps.len();
        assert!(u32::try_from(first + count).is_ok(), "the model has too many nodes to score");
        self.steps.resize(first + count, Step::default());
        self.leaves.resize(first + count, 0);
        first
    }

    fn add(&mut self, tree: &Tree, questions: &[u32], tests: &[Box<[Test]>]) {
        let root = self.reserve(1);
        let (mut waiting, mut copies, mut deepest) = (VecDeque::from([(0, root, 0)]), Vec::new(), 0);
        while let Some((node, mut at, depth)) = waiting.pop_front() {
            let Some(split) = &tree.nodes[node].split else {
                self.steps[at] = Step { bound: tree.nodes[node].value.to_bits(), key: 0, next: at as u32 };
                self.leaves[at] = node as u32;
                deepest = deepest.max(depth);
                continue;
            };
            // A question of several tests is a chain of them, each with its own copy of the first step for yes.
            let (tests, yes_at) = (&tests[questions[node] as usize], self.steps.len() + 1);
            for &Test { key, bound } in tests {
                let next = self.reserve(2);
                self.steps[at] = Step { bound, key, next: next as u32 };
                copies.extend((next + 1 != yes_at).then_some((next + 1, yes_at)));
                at = next;
            }
            let ([no, yes], depth) = (children_by_answer(split), depth + tests.len() as u32);
            waiting.extend([(no, at, depth), (yes, yes_at, depth)]);
        }
        for (copy, original) in copies {
            (self.steps[copy], self.leaves[copy]) = (self.steps[original], self.leaves[original]);
        }
        self.roots.push(Root { step: root as u32, depth: deepest, output: tree.output as u32 });
    }
}
