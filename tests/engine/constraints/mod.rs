//! What limits and steers splits.

mod costs;
mod forced;
mod greedy;
mod interactions;
mod monotone;
mod oracle;
mod sampling;
mod settings;
mod values;

use std::collections::BTreeSet;

use ferroboost::Tree;
use ndarray::Array2;

fn features_of(tree: &Tree) -> BTreeSet<usize> {
    tree.splits().map(|split| split.feature).collect()
}

/// For each node, the features that the splits above it read.
fn paths(tree: &Tree) -> Vec<BTreeSet<usize>> {
    let mut paths = vec![BTreeSet::new(); tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate() {
        for split in node.split.iter() {
            let below = &paths[at] | &[split.feature].into();
            split.children.into_iter().for_each(|child| paths[child] = below.clone());
        }
    }
    paths
}

/// Every row of `cols` of these `values`. Column `c` steps to its next value every `values.len().pow(c)` rows.
fn grid(values: &[f64], cols: usize) -> Array2<f64> {
    let count = values.len();
    Array2::from_shape_fn((count.pow(cols as u32), cols), |(row, col)| values[row / count.pow(col as u32) % count])
}

/// The pairs of rows of [`grid`] that differ only in `col`, where the second has a later number. NaN must come last.
fn rises(values: &[f64], cols: usize, col: usize) -> impl Iterator<Item = (usize, usize)> {
    let (count, stride) = (values.len(), values.len().pow(col as u32));
    (0..count.pow(cols as u32)).filter(move |row| row / stride % count < count - 2).map(move |row| (row, row + stride))
}
