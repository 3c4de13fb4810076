//! Forced splits come first, whatever they gain.

use ferroboost::{Rule, Tree};
use ndarray::Array2;

use super::features_of;
use crate::common::{MEANS, Table, assert_close, column, predict};

fn question(tree: &Tree, node: usize) -> (usize, Rule) {
    tree.nodes[node].split.as_ref().map(|split| (split.feature, split.rule.clone())).unwrap()
}

#[test]
fn they_are_made_first_and_level_by_level() {
    let table = Table::random(1, 2_000, 6, 9);
    for other in
        ["", "growth=depth", "colsample_tree=0.1 extra_trees=true", "min_gain=1e9", "prune_gain=1e9", "split_cost=9"]
    {
        let model = table.train(&format!("forced_splits=RL4:0.7,R2:3,3:1,L4:2 categorical=2 max_leaves=9 {other}"), 3);
        for tree in &model.forest().trees {
            let expected =
                [(3, Rule::AtMost(1.5)), (4, Rule::AtMost(2.5)), (2, Rule::In([3].into())), (4, Rule::AtMost(1.5))];
            assert_eq!([0, 1, 2, 5].map(|node| question(tree, node)), expected, "{other}");
            assert_eq!(tree.nodes[5].split.as_ref().unwrap().children, [7, 8]);
            assert!(tree.splits().all(|split| split.gain.is_finite() && split.gain >= 0.0));
        }
    }
}

#[test]
fn a_forced_column_is_not_otherwise_offered_to_a_tree_that_did_not_draw_it() {
    let model = Table::random(2, 1_000, 6, 40).train("forced_splits=0:9 colsample_tree=0.1", 20);
    for tree in model.forest().trees.iter().filter(|tree| features_of(tree).len() > 1) {
        assert_eq!(tree.splits().filter(|split| split.feature == 0).count(), 1);
    }
}

#[test]
fn one_that_gains_nothing_opens_the_way() {
    let x = Array2::from_shape_fn((40, 2), |(row, col)| (row >> col & 1) as f64);
    let table = Table::new(x, (0..40).map(|row| ((row ^ row >> 1) & 1) as f32).collect());
    assert_close(&predict(&table.train(MEANS, 1), &table.x)[..4], &[0.5; 4], 1e-6);
    let forced = table.train(&format!("{MEANS} forced_splits=1:0"), 1);
    assert_close(&predict(&forced, &table.x)[..4], &[0.0, 1.0, 1.0, 0.0], 1e-6);
}

#[test]
fn one_that_breaks_a_limit_is_dropped_with_those_below_it() {
    let table = Table::random(3, 900, 4, 9);
    for limit in ["min_leaf_rows=150", "decreasing=0"] {
        let tree = |forced: &str| table.train(&format!("{limit} split_cost=1e-9 {forced}"), 1).forest().trees.clone();
        assert_eq!(tree("forced_splits=0:-2,R2:2"), tree(""), "{limit}");
    }
}

#[test]
fn missing_values_take_the_better_side() {
    for (label, expected) in [(0.0, [0.0, 6.0, 0.0]), (6.0, [0.0, 6.0, 6.0])] {
        let table = Table::runs(&[(10, 0.0, 0.0), (10, 1.0, 6.0), (10, f64::NAN, label)]);
        let model = table.train(&format!("{MEANS} forced_splits=0:0 max_leaves=2"), 1);
        assert_close(&predict(&model, &column(&[0.0, 1.0, f64::NAN])), &expected, 1e-6);
    }
}

#[test]
fn zero_is_a_threshold_even_where_it_is_a_missing_value() {
    let table = Table::runs(&[(10, -1.0, 0.0), (10, 0.0, 6.0), (10, 1.0, 6.0), (10, 2.0, 6.0)]);
    let model = table.train(&format!("{MEANS} forced_splits=0:0 max_leaves=2 missing=zero"), 1);
    let threshold = question(&model.forest().trees[0], 0).1.greatest_left().unwrap();
    assert!((0.0..2.0).contains(&threshold), "{threshold}");
}
