//! Column sampling and extra trees draw what they should, as often as they should.

use std::collections::BTreeSet;

use ferroboost::{Rule, Tree};
use ndarray::Array2;

use super::features_of;
use crate::common::{Table, assert_close};

/// So small that every round has the same splits to choose from.
const STILL: &str = "learning_rate=1e-9 min_leaf_rows=1 l2=0";

fn trees(table: &Table, params: &str, rounds: usize) -> Vec<Tree> {
    table.train(&format!("{STILL} {params}"), rounds).forest().trees.clone()
}

/// Columns that are all the same, so that the lowest one drawn wins, and labels that rise with them.
fn copies(cols: usize) -> Table {
    Table::new(Array2::from_shape_fn((32, cols), |(row, _)| (row / 4) as f64), (0..32).map(|row| row as f32).collect())
}

fn shares(draws: impl IntoIterator<Item = usize>, outcomes: usize) -> Vec<f64> {
    let draws = Vec::from_iter(draws);
    (0..outcomes).map(|outcome| draws.iter().filter(|&&it| it == outcome).count() as f64 / draws.len() as f64).collect()
}

fn feature_at(tree: &Tree, node: usize) -> usize {
    tree.nodes[node].split.as_ref().unwrap().feature
}

#[test]
fn trees_and_levels_draw_nested_sets_of_exact_sizes() {
    let table = Table::random(1, 600, 10, 200);
    let drawn = Vec::from_iter(trees(&table, "colsample_tree=0.37 max_leaves=100", 150).iter().map(features_of));
    assert!(drawn.iter().all(|features| features.len() == 4));
    assert_close(&shares(drawn.into_iter().flatten(), 10), &[0.1; 10], 0.035);

    let mut sizes = BTreeSet::new();
    for tree in trees(&table, "colsample_tree=0.6 colsample_level=0.5 colsample_node=0.4 growth=depth max_depth=8", 30)
    {
        let mut levels = vec![BTreeSet::new(); 9];
        tree.nodes
            .iter()
            .zip(tree.depths())
            .for_each(|(node, depth)| levels[depth].extend(node.split.iter().map(|it| it.feature)));
        sizes.insert((features_of(&tree).len(), levels.iter().map(BTreeSet::len).max().unwrap()));
    }
    assert!(sizes.contains(&(6, 3)) && sizes.iter().all(|&(tree, level)| tree <= 6 && level <= 3), "{sizes:?}");
}

#[test]
fn every_subset_is_as_likely_as_another() {
    for key in ["colsample_tree", "colsample_level", "colsample_node"] {
        let roots = trees(&copies(4), &format!("{key}=0.5 max_leaves=2"), 2_000);
        assert_close(
            &shares(roots.iter().map(|tree| feature_at(tree, 0)), 4),
            &[0.5, 1.0 / 3.0, 1.0 / 6.0, 0.0],
            0.035,
        );
    }
}

#[test]
fn nodes_levels_and_outputs_draw_independently() {
    let pairs = |key: &str, [a, b]: [usize; 2]| {
        let trees = trees(&copies(2), &format!("{key}=0.5 growth=depth max_depth=2"), 1_500);
        shares(trees.iter().map(|tree| 2 * feature_at(tree, a) + feature_at(tree, b)), 4)
    };
    assert_close(&pairs("colsample_node", [1, 2]), &[0.25; 4], 0.04);
    assert_close(&pairs("colsample_node", [0, 1]), &[0.25; 4], 0.04);
    assert_close(&pairs("colsample_level", [0, 1]), &[0.25; 4], 0.04);
    assert_close(&pairs("colsample_level", [1, 2]), &[0.5, 0.0, 0.0, 0.5], 0.04);

    let mut table = copies(2);
    table.labels.iter_mut().for_each(|label| *label = f32::from(*label > 9.0));
    let rounds = trees(&table, "objective=softmax classes=2 colsample_tree=0.5 max_leaves=2", 1_500);
    let pairs = rounds.chunks(2).map(|round| 2 * feature_at(&round[0], 0) + feature_at(&round[1], 0));
    assert_close(&shares(pairs, 4), &[0.25; 4], 0.04);
}

#[test]
fn weights_set_the_chances() {
    for key in ["colsample_tree", "colsample_level", "colsample_node"] {
        let roots = trees(&copies(4), &format!("{key}=0.1 feature_weights=0,1,3,6 max_leaves=2"), 2_000);
        let shares = shares(roots.iter().map(|tree| feature_at(tree, 0)), 4);
        assert_close(&shares, &[0.0, 0.1, 0.3, 0.6], 0.035);
        assert_eq!(shares[0], 0.0);
    }
}

#[test]
fn the_seed_decides_the_draws() {
    for params in ["colsample_tree=0.5", "colsample_level=0.5", "colsample_node=0.5", "extra_trees=true"] {
        let under = |seed: u64| trees(&copies(6), &format!("{params} seed={seed}"), 9);
        assert!(under(1) == under(1) && under(1) != under(2), "{params}");
    }
}

#[test]
fn extra_trees_draw_evenly_among_the_splits_that_are_allowed() {
    let table = copies(1);
    let left_rows = |params: &str| {
        let params = format!("extra_trees=true max_leaves=2 learning_rate=1e-9 l2=0 {params}");
        let model = table.train(&params, 2_000);
        let rows = model.forest().trees.iter().map(|tree| tree.nodes[1].rows as usize / 4);
        shares(rows, 8)
    };
    assert_close(&left_rows("min_leaf_rows=8"), &[0.0, 0.0, 0.2, 0.2, 0.2, 0.2, 0.2, 0.0], 0.035);
    let sizes = left_rows("min_leaf_rows=1 categorical=0 category_penalty=0");
    assert_close(&sizes, &[0.0, 0.25, 0.25, 0.25, 0.25, 0.0, 0.0, 0.0], 0.035);

    let apart = |tree: &Tree| match &tree.nodes[0].split.as_ref().unwrap().rule {
        Rule::In(codes) => codes[0] as usize,
        rule => panic!("{rule:?}"),
    };
    let one_hot = trees(&table, "extra_trees=true max_leaves=2 categorical=0 max_one_hot=8", 2_000);
    assert_close(&shares(one_hot.iter().map(apart), 8), &[0.125; 8], 0.03);
}

#[test]
fn extra_trees_draw_within_the_range_of_the_node() {
    assert!(trees(&copies(1), "extra_trees=true", 50).iter().all(|tree| tree.splits().count() == 7));
}
