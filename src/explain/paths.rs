//! Saabas's attribution, the quick stand-in for SHAP values: each split on a row's path is credited with how far it
//! moves the expected score.

use crate::base::buffer::try_zeroed;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::{Forest, Leaves, Matrix, Result, Tree};

const RUN_ROWS: usize = 256;

/// For the first `trees` of `forest`: rows by outputs by features, with the expected score after the last feature.
pub fn path_attributions(forest: &Forest, trees: usize, x: &Matrix, threads: usize) -> Result<Vec<f64>> {
    forest.check_columns(x.cols())?;
    let (trees, side) = (&forest.trees[..trees], forest.features + 1);
    let are_constant = trees.iter().all(|tree| tree.leaves == Leaves::Constant);
    ensure!(are_constant, Unsupported, "approximate contributions are not defined for vector or linear leaves");
    let (means, width) = (Vec::from_iter(trees.iter().map(|tree| means(forest, tree))), forest.outputs() * side);
    let mut shares = try_zeroed::<f64>(x.rows().saturating_mul(width))?;
    // Any regrouping happens here, once, and not on every thread.
    x.layout()?;
    let workers = Workers::new(Workers::resolve(threads, x.rows() / RUN_ROWS))?;
    let outcomes = workers.map((0..).step_by(RUN_ROWS).zip(shares.chunks_mut(RUN_ROWS * width)), |(first, shares)| {
        let mut reader = x.row_reader(forest.absent_value())?;
        for (row, shares) in (first..).zip(shares.chunks_mut(width)) {
            let values = reader.read(row);
            shares.chunks_mut(side).zip(&forest.starting_scores).for_each(|(own, &start)| own[side - 1] = start);
            for (tree, means) in trees.iter().zip(&means) {
                let (own, mut node) = (&mut shares[tree.output * side..][..side], 0);
                own[side - 1] += means[0];
                while let Some(split) = &tree.nodes[node].split {
                    let child = split.children[usize::from(!split.goes_left(values[split.feature]))];
                    own[split.feature] += means[child] - means[node];
                    node = child;
                }
            }
        }
        Ok(())
    });
    outcomes.into_iter().collect::<Result<()>>().map(|()| shares)
}

/// For each node, the mean of the leaves below it, by their covers.
fn means(forest: &Forest, tree: &Tree) -> Vec<f64> {
    let mut means = Vec::from_iter(tree.nodes.iter().map(|node| node.value));
    for (at, split) in tree.nodes.iter().enumerate().rev().filter_map(|(at, node)| Some((at, node.split.as_ref()?))) {
        let [left, right] = split.children.map(|child| forest.cover.of(&tree.nodes[child]));
        let share = if left + right > 0.0 { left / (left + right) } else { 0.5 };
        means[at] = share * means[split.children[0]] + (1.0 - share) * means[split.children[1]];
    }
    means
}
