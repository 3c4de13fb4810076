//! One row through several trees at once. No branch depends on an answer, so the trees' loads overlap.

mod keys;
mod layout;

use std::mem::MaybeUninit;
use std::ops::Range;

use self::keys::{Key, Keys};
use self::layout::{Layout, Root};
use super::plan::Rows;
use super::questions::Questions;
use super::walk;
use crate::{Element, Forest, Leaves, Tree};

/// The trees that are walked together: as many as x86-64 has registers for.
const LANES: usize = 8;

/// A row's keys are made once, on the stack, if there are at most this many; otherwise at each step.
const MAX_KEPT_KEYS: usize = 1024;

pub(super) struct Lockstep {
    keys: Keys,
    layout: Layout,
    /// Whether the leaves' steps hold all that they add.
    has_constant_leaves: bool,
    /// About how many steps a row takes in a tree.
    steps_per_tree: f64,
}

impl Lockstep {
    pub fn new(forest: &Forest, questions: &Questions) -> Self {
        let (keys, tests) = Keys::new(&questions.columns);
        let layout = Layout::new(&forest.trees, &questions.of_nodes, &tests);
        // Lanes wait for the slowest, which is somewhere between the usual and the deepest.
        let steps = |(tree, root): (&Tree, &Root)| {
            let deepest = f64::from(root.depth);
            let cover: f64 = tree.nodes.iter().skip(1).map(|node| forest.cover.of(node)).sum();
            (deepest + (cover / forest.cover.of(&tree.nodes[0])).min(deepest).max(0.0)) / 2.0
        };
        let total: f64 = forest.trees.iter().zip(&layout.roots).map(steps).sum();
        Self {
            keys,
            layout,
            has_constant_leaves: forest.trees.iter().all(|tree| tree.leaves == Leaves::Constant),
            steps_per_tree: total / forest.trees.len().max(1) as f64,
        }
    }

    /// About how many processor cycles a row takes in `trees` trees.
    pub fn cycles(&self, trees: usize) -> f64 {
        let steps = trees as f64 * self.steps_per_tree;
        let keys = if self.keeps_keys(trees) { self.keys.count() as f64 } else { steps };
        let beyond_cache = size_of_val(&self.layout.steps[..]) > 1 << 19;
        4.0 * (keys + trees as f64) + steps * if beyond_cache { 3.0 } else { 2.0 }
    }

    fn keeps_keys(&self, trees: usize) -> bool {
        self.keys.count() <= MAX_KEPT_KEYS && self.keys.count() as f64 <= trees as f64 * self.steps_per_tree
    }

    /// Adds what the `trees` of `forest` give each of the `rows` from `first` on to its part of `scores`.
    pub fn add_trees(
        &self,
        forest: &Forest,
        trees: Range<usize>,
        rows: &mut impl Rows,
        first: usize,
        scores: &mut [f64],
    ) {
        let (outputs, keys) = (forest.outputs(), self.keys.count());
        if !(self.has_constant_leaves && self.keeps_keys(trees.len())) {
            for (row, scores) in (first..).zip(scores.chunks_exact_mut(outputs)) {
                let row = rows.row(row);
                self.for_each_leaf(trees.clone(), row, |tree, leaf| {
                    walk::add_leaf(&forest.trees[tree], leaf, row, scores)
                });
            }
            return;
        }
        // As many rows as have room for their keys go through the same few trees while those are in cache.
        let mut room = [const { MaybeUninit::uninit() }; MAX_KEPT_KEYS];
        let together = MAX_KEPT_KEYS / keys;
        for (first, scores) in (first..).step_by(together).zip(scores.chunks_mut(together * outputs)) {
            let room = &mut room[..scores.len() / outputs * keys];
            for (row, room) in (first..).zip(room.chunks_exact_mut(keys)) {
                self.keep_keys(rows.row(row), room);
            }
            // SAFETY: the rows' keys have just filled it.
            let kept = unsafe { room.assume_init_ref() };
            for roots in self.layout.roots[trees.clone()].chunks(LANES) {
                for (kept, scores) in kept.chunks_exact(keys).zip(scores.chunks_exact_mut(outputs)) {
                    // SAFETY: a step reads one of `self.keys`, and `kept` has them all.
                    let last_steps = self.descend(roots, |key| unsafe { *kept.get_unchecked(key) });
                    self.add_values(roots, last_steps, scores);
                }
            }
        }
    }

    #[inline(always)]
    fn keep_keys<T: Element>(&self, row: &[T], room: &mut [MaybeUninit<Key>]) {
        room.iter_mut().enumerate().for_each(|(key, kept)| _ = kept.write(self.keys.make(key, row)));
    }

    #[inline(always)]
    fn add_values(&self, roots: &[Root], last_steps: [u32; LANES], scores: &mut [f64]) {
        let values = last_steps.map(|step| f64::from_bits(self.layout.steps[step as usize].bound));
        match scores {
            [score] => *score = values[..roots.len()].iter().fold(*score, |sum, value| sum + value),
            _ => roots.iter().zip(values).for_each(|(root, value)| scores[root.output as usize] += value),
        }
    }

    /// Calls `reach` with each of `trees`, in order, and the place among its nodes of the leaf that `row` reaches.
    #[inline(always)]
    pub fn for_each_leaf<T: Element>(&self, trees: Range<usize>, row: &[T], mut reach: impl FnMut(usize, usize)) {
        let mut kept = [const { MaybeUninit::uninit() }; MAX_KEPT_KEYS];
        let kept = self.keeps_keys(trees.len()).then(|| {
            let kept = &mut kept[..self.keys.count()];
            self.keep_keys(row, kept);
            // SAFETY: each has just been written.
            unsafe { kept.assume_init_ref() }
        });
        for (first, roots) in trees.clone().step_by(LANES).zip(self.layout.roots[trees].chunks(LANES)) {
            let last_steps = match kept {
                // SAFETY: a step reads one of `self.keys`, and `kept` has them all.
                Some(kept) => self.descend(roots, |key| unsafe { *kept.get_unchecked(key) }),
                None => self.descend(roots, |key| self.keys.make(key, row)),
            };
            (first..)
                .zip(&last_steps[..roots.len()])
                .for_each(|(tree, &step)| reach(tree, self.layout.leaves[step as usize] as usize));
        }
    }

    #[inline(always)]
    fn descend(&self, roots: &[Root], key: impl Fn(usize) -> Key) -> [u32; LANES] {
        let mut lanes: [u32; LANES] = std::array::from_fn(|lane| roots.get(lane).map_or(0, |root| root.step));
        for _ in 0..roots.iter().fold(0, |depth, root| root.depth.max(depth)) {
            let mut keys_read = 0;
            for at in &mut lanes {
                // SAFETY: a layout's roots and steps lead only to its steps, as a leaf's key never says yes.
                let step = unsafe { self.layout.steps.get_unchecked(*at as usize) };
                keys_read |= step.key;
                *at = step.next + u32::from(key(step.key as usize).says_yes(step.bound));
            }
            if keys_read == 0 {
                break;
            }
        }
        lanes
    }
}
