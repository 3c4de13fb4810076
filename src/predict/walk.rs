//! Scoring by the plain walk: each tree from its root to a leaf. Every other engine must give its bits.

use crate::{Element, Forest, Leaves, Tree};

/// Adds the linear model's terms for `row`, if there is one.
#[inline]
pub(super) fn add_linear_terms<T: Element>(forest: &Forest, row: &[T], scores: &mut [f64]) {
    for (value, coefficients) in row.iter().zip(forest.coefficients.chunks_exact(scores.len())) {
        let value = value.to_f64();
        if !value.is_nan() {
            scores.iter_mut().zip(coefficients).for_each(|(score, coefficient)| *score += coefficient * value);
        }
    }
}

#[inline]
pub(super) fn add_trees<T: Element>(trees: &[Tree], row: &[T], scores: &mut [f64]) {
    trees.iter().for_each(|tree| add_leaf(tree, tree.leaf(row), row, scores));
}

/// Adds what `leaf` gives `row`.
#[inline]
pub(super) fn add_leaf<T: Element>(tree: &Tree, leaf: usize, row: &[T], scores: &mut [f64]) {
    match &tree.leaves {
        Leaves::Constant => scores[tree.output] += tree.nodes[leaf].value,
        Leaves::Linear(formulas) => {
            scores[tree.output] += formulas[leaf].evaluate(row).unwrap_or(tree.nodes[leaf].value)
        }
        Leaves::Vectors(_) => scores.iter_mut().zip(tree.values(leaf)).for_each(|(score, value)| *score += value),
    }
}
