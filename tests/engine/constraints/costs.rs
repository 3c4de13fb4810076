//! Prices on splits, and pruning. The oracle checks their arithmetic.

use std::collections::BTreeSet;

use ferroboost::{Booster, Params, Tree};
use ndarray::Array2;

use super::features_of;
use crate::common::{MEANS, Table, assert_close, predict};

#[test]
fn a_feature_that_is_too_dear_is_as_good_as_absent() {
    // The first grows a leaf at a time, in case the feature is bought, and the second in batches.
    let table = Table::random(1, 5_000, 4, 50);
    for growth in ["leaf", "depth"] {
        let trees =
            |params: &str| table.train(&format!("growth={growth} max_leaves=40 {params}"), 5).forest().trees.clone();
        assert_eq!(trees("feature_costs=0,1e9,0,0"), trees("feature_factors=1,0,1,1"));
    }
}

#[test]
fn a_cost_is_paid_once_for_the_whole_model() {
    let table = Table::random(2, 1_000, 6, 20);
    let model = table.train("feature_costs=20,20,20,20,20,20 learning_rate=0.1", 30);
    let trees = &model.forest().trees;
    // Only the first column is worth the cost. Once bought, it is used for gains far below it.
    assert_eq!(BTreeSet::from_iter(trees.iter().flat_map(features_of)), [0].into());
    assert_eq!(trees[29].splits().count(), 19);
}

#[test]
fn resuming_and_rolling_back_owe_what_never_stopping_does() {
    let table = Table::random(4, 600, 6, 12);
    let costs = "feature_costs=2,2,2,2,2,2 feature_row_costs=0.02,0.02,0.02,0,0.02,0.02 colsample_tree=0.4";
    for other in ["", "subsample=0.7 missing=zero categorical=2"] {
        let text = format!("{costs} {other}");
        let (data, params) = (table.dataset(None, &text), text.parse::<Params>().unwrap());
        let expected = table.train(&text, 12).to_bytes();
        let mut booster = Booster::new(&data, &params).unwrap();
        booster.train(5).unwrap();
        let mut resumed = Booster::resume(&booster.checkpoint().unwrap(), &data, &[], &params).unwrap();
        resumed.train(7).unwrap();
        assert!(resumed.model().to_bytes() == expected, "{other}");
        booster.roll_back(4).unwrap();
        booster.train(12 - booster.rounds()).unwrap();
        assert!(booster.model().to_bytes() == expected, "{other}");
    }
}

#[test]
fn rows_are_metered_in_more_columns_than_a_word_has_bits() {
    // Only the last column is of any use, and each tree gains a quarter of what the one before did.
    let x = Array2::from_shape_fn((100, 70), |(row, col)| (if col == 69 { row / 50 } else { row % 2 }) as f64);
    let table = Table::new(x, (0..100).map(|row| (row / 50 * 4) as f32).collect());
    let params = format!("l2=0 learning_rate=0.5 feature_row_costs={}", ["3"; 70].join(","));
    let gains = Vec::from_iter(table.train(&params, 3).forest().trees.iter().flat_map(Tree::splits).map(|it| it.gain));
    assert_close(&gains, &[400.0 - 300.0, 100.0, 25.0], 1e-6);
}

#[test]
fn pruning_keeps_a_weak_split_that_leads_to_a_strong_one() {
    let x = Array2::from_shape_fn((40, 2), |(row, col)| (row >> col & 1) as f64);
    let table = Table::new(x, (0..40).map(|row| [0.0, 4.0, 4.0, 0.5][row % 4]).collect());
    let fitted = |params: &str| predict(&table.train(&format!("{MEANS} {params}"), 1), &table.x)[..4].to_vec();
    assert_close(&fitted("min_gain=10"), &[2.125; 4], 1e-6);
    assert_close(&fitted("prune_gain=10"), &[0.0, 4.0, 4.0, 0.5], 1e-6);
    assert_close(&fitted("prune_gain=70"), &[0.0, 2.25, 4.0, 2.25], 1e-6);
    assert_close(&fitted("prune_gain=90"), &[2.125; 4], 1e-6);
}

#[test]
fn a_pruned_tree_is_the_grown_one_cut_back_and_is_what_the_next_round_sees() {
    fn value(tree: &Tree, node: usize, row: &[f64]) -> f64 {
        match tree.nodes[node].split.as_ref().filter(|_| stays(tree, node)) {
            Some(split) => value(tree, split.children[usize::from(!split.goes_left(row[split.feature]))], row),
            None => tree.nodes[node].value,
        }
    }
    fn stays(tree: &Tree, node: usize) -> bool {
        let split = tree.nodes[node].split.as_ref();
        split.is_some_and(|split| split.gain >= 3.0 || split.children.iter().any(|&child| stays(tree, child)))
    }
    let (mut table, params) = (Table::random(3, 1_500, 5, 30), "growth=depth min_leaf_rows=3 learning_rate=0.2");
    table.base_scores = Some(vec![0.0; 1_500]);
    for pruned in &table.train(&format!("{params} prune_gain=3"), 3).forest().trees {
        let grown = table.train(params, 1).forest().trees[0].clone();
        assert!(pruned.nodes.len() < grown.nodes.len());
        for (row, score) in table.x.rows().into_iter().zip(table.base_scores.iter_mut().flatten()) {
            assert_eq!(pruned.nodes[pruned.leaf(&row.to_vec())].value, value(&grown, 0, &row.to_vec()));
            *score += value(&grown, 0, &row.to_vec());
        }
    }
}
