//! Scoring by the plain walk: each tree from its root to a leaf.

use crate::{Element, Forest, Tree};

/// Writes the raw score of `row` for each output.
#[inline]
pub(super) fn raw_scores<T: Element>(forest: &Forest, row: &[T], out: &mut [f64]) {
    out.copy_from_slice(&forest.starting_scores);
    for tree in &forest.trees {
        out[tree.output] += leaf_value(tree, row);
    }
}

#[inline]
fn leaf_value<T: Element>(tree: &Tree, row: &[T]) -> f64 {
    let mut node = &tree.nodes[0];
    while let Some(split) = &node.split {
        node = &tree.nodes[split.children[usize::from(!split.goes_left(row[split.feature].to_f64()))]];
    }
    node.value
}
