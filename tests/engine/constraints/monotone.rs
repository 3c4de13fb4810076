//! A monotone constraint holds for every input, not only for those like the training rows.

use ferroboost::{Model, Rule};
use proptest::prelude::*;
use proptest::sample::select;

use super::{grid, rises};
use crate::common::{MEANS, Table, assert_close, column, predict, seeded};

/// One from every bin, and some that training never saw.
const VALUES: [f64; 9] = [f64::NEG_INFINITY, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 99.0, f64::NAN];

/// Whether column 0 is increasing and column 1 decreasing.
fn is_monotone(model: &Model) -> bool {
    let scores = predict(model, &grid(&VALUES, 4));
    rises(&VALUES, 4, 0).all(|(a, b)| scores[a] <= scores[b])
        && rises(&VALUES, 4, 1).all(|(a, b)| scores[a] >= scores[b])
}

const CHOICES: [&[&str]; 7] = [
    &["monotone_method=midpoint", "monotone_method=neighbours"],
    &["max_leaves=60", "growth=depth max_depth=7"],
    &["", "categorical=2,3 max_one_hot=1 category_penalty=0", "categorical=3 max_one_hot=9"],
    &["", "path_smoothing=3", "max_step=0.3 l1=0.3", "l2=0"],
    &["", "extra_trees=true", "colsample_node=0.5 subsample=0.7", "feature_costs=1,1,2,0"],
    &["", "prune_gain=0.8", "monotone_penalty=2"],
    &["", "", "forced_splits=1:0,L1:2,R0:1,RL1:-2", "forced_splits=0:9,R1:0,L0:0"],
];

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn it_holds_for_every_input(seed in 0..1_000u64, settings in CHOICES.map(select).to_vec()) {
        let mut table = Table::random(seed, 400, 4, 6);
        table.x.iter_mut().step_by(13).for_each(|value| *value = f64::NAN);
        let params = format!("increasing=0 decreasing=1 learning_rate=0.7 min_leaf_rows=1 {}", settings.join(" "));
        // One tree has no others to hide behind.
        for rounds in [1, 4] {
            prop_assert!(is_monotone(&table.train(&params, rounds)));
        }
    }
}

#[test]
fn the_same_data_is_not_monotone_of_itself() {
    assert!(!is_monotone(&Table::random(1, 400, 4, 6).train("", 4)));
}

#[test]
fn missing_values_are_free_of_the_order() {
    let table = Table::runs(&[(10, 0.0, 0.0), (10, 1.0, 1.0), (10, f64::NAN, -7.0)]);
    let model = table.train(&format!("{MEANS} increasing=0"), 1);
    assert_eq!(model.forest().trees[0].nodes[0].split.as_ref().unwrap().rule, Rule::AtMost(f64::INFINITY));
    assert_close(&predict(&model, &column(&[0.0, 1.0, f64::NAN])), &[0.0, 1.0, -7.0], 1e-6);
}

#[test]
fn neighbours_fit_what_a_midpoint_cuts_off() {
    // The root parts a mean of 75/101 from one of 12. Their midpoint is below the 7 on its left.
    let table = Table::runs(&[(90, 0.0, 0.0), (1, 1.0, 5.0), (10, 2.0, 7.0), (30, 3.0, 12.0)]);
    let fitted = |method: &str| {
        let model = table.train(&format!("{MEANS} increasing=0 forced_splits=0:2 monotone_method={method}"), 1);
        predict(&model, &column(&[0.0, 1.0, 2.0, 3.0]))
    };
    assert_close(&fitted("neighbours"), &[0.0, 5.0, 7.0, 12.0], 1e-5);
    assert_close(&fitted("midpoint")[2..], &[(75.0 / 101.0 + 12.0) / 2.0, 12.0], 1e-5);
}

#[test]
fn the_penalty_keeps_a_column_from_the_first_levels() {
    let table = Table::random(3, 2_000, 4, 30);
    let first_depth = |penalty: f64| {
        let model = table.train(&format!("decreasing=0 monotone_penalty={penalty}"), 1);
        let tree = &model.forest().trees[0];
        let nodes = tree.nodes.iter().zip(tree.depths());
        nodes.filter(|(node, _)| node.split.as_ref().is_some_and(|split| split.feature == 0)).map(|it| it.1).min()
    };
    assert_eq!([0.0, 1.0, 3.0].map(first_depth), [Some(0), Some(1), Some(3)]);
}

#[test]
fn the_order_and_the_step_hold_under_other_objectives() {
    for (seed, objective) in (0..).zip(["absolute_error", "quantile", "huber", "poisson", "gamma"]) {
        let mut table = Table::random(seed, 400, 4, 6);
        table.labels.iter_mut().for_each(|label| *label = label.exp());
        for method in ["midpoint", "neighbours"] {
            let params = "increasing=0 decreasing=1 min_leaf_rows=2 learning_rate=1 max_step=0.4";
            let model = table.train(&format!("{params} objective={objective} monotone_method={method}"), 2);
            let steps = model.forest().trees.iter().flat_map(|tree| &tree.nodes).map(|node| node.value.abs());
            assert!(is_monotone(&model) && steps.fold(0.0, f64::max) <= 0.4, "{objective} {method}");
        }
    }
}
