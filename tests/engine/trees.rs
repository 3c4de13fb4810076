//! The trees are the ones that plain greedy search gives.

use ferroboost::{Model, Rule};
use proptest::prelude::*;

use crate::common::{MEANS, Table, assert_close, column, predict, seeded};
use crate::oracle::audit;

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn small_trees_are_greedy_under_every_limit(
        (seed, rows, cols, levels) in (any::<u64>(), 1..400usize, 1..6usize, 1..30),
        (logistic, weighted, by_level, offset) in any::<(bool, bool, bool, bool)>(),
        (max_leaves, max_depth, min_leaf_rows) in (0..20, 0..6, 0..12),
        penalties in prop::array::uniform4(prop_oneof![Just(0.0), 0.01..2.0]),
    ) {
        let mut table = Table::random(seed, rows, cols, levels);
        table = if logistic { table.with_classes() } else { table };
        table = if weighted { table.with_weights(1.0) } else { table };
        table.base_scores = offset.then(|| (0..rows).map(|row| (row % 5) as f64 / 4.0).collect());
        let [l1, l2, min_gain, min_leaf_hessian] = penalties;
        let params = format!(
            "objective={} growth={} max_leaves={max_leaves} max_depth={max_depth} min_leaf_rows={min_leaf_rows} \
             l1={l1} l2={l2} min_gain={min_gain} min_leaf_hessian={min_leaf_hessian} learning_rate=0.3",
            if logistic { "logistic" } else { "squared_error" },
            if by_level { "depth" } else { "leaf" },
        );
        audit(&table.train(&params, 3), &table, &params, 1e-6);
    }

    #[test]
    fn the_best_of_all_category_subsets_is_found(seed in any::<u64>(), levels in 2..10) {
        let table = Table::random(seed, 300, 3, levels).with_weights(0.5);
        let params = format!("{MEANS} categorical=0,1 max_one_hot=0 category_smoothing=0 category_penalty=0 max_leaves=6 max_depth=0");
        audit(&table.train(&params, 2), &table, &params, 1e-6);
    }
}

#[test]
fn large_trees_on_the_narrow_kernel_are_greedy() {
    let table = Table::random(1, 30_000, 5, 60).with_classes();
    for shape in ["max_leaves=70 max_depth=0", "growth=depth max_leaves=45 max_depth=7"] {
        let params = format!("objective=logistic learning_rate=0.5 threads=3 page_rows=11000 {shape}");
        audit(&table.train(&params, 3), &table, &params, 1e-5);
    }
}

#[test]
fn wide_trees_are_greedy_when_the_histogram_cache_overflows() {
    // A histogram of 700 columns takes a third of the cache.
    let table = Table::random(2, 6_000, 700, 250);
    let params = "max_leaves=14 max_depth=0 min_leaf_rows=300 threads=2";
    audit(&table.train(params, 1), &table, params, 1e-5);
}

#[test]
fn missing_values_learn_their_side() {
    for (label, expected) in [(0.0, 0.0), (8.0, 8.0)] {
        let table = Table::runs(&[(30, 1.0, 0.0), (30, 2.0, 8.0), (10, f64::NAN, label)]);
        let model = table.train(&format!("{MEANS} max_leaves=2"), 1);
        assert_close(&predict(&model, &column(&[1.0, 2.0, f64::NAN])), &[0.0, 8.0, expected], 1e-6);
    }
}

#[test]
fn missing_splits_from_present_whatever_the_value() {
    for present in [[1.0, 1.0], [1.0, 2.0]] {
        let table = Table::runs(&[(20, present[0], 3.0), (20, present[1], 3.0), (20, f64::NAN, -1.0)]);
        let model = table.train(&format!("{MEANS} max_leaves=2"), 1);
        let x = column(&[f64::NEG_INFINITY, 1.0, 99.0, f64::INFINITY, f64::NAN]);
        assert_close(&predict(&model, &x), &[3.0, 3.0, 3.0, 3.0, -1.0], 1e-6);
    }
}

#[test]
fn a_value_that_training_never_met_takes_the_heavier_side() {
    for params in [MEANS.into(), format!("{MEANS} categorical=0")] {
        for (rows, expected) in [(10, 8.0), (50, 0.0)] {
            let model = Table::runs(&[(rows, 1.0, 0.0), (30, 2.0, 8.0)]).train(&params, 1);
            assert_close(&predict(&model, &column(&[f64::NAN])), &[expected], 1e-6);
        }
    }
}

#[test]
fn infinities_are_ordinary_values() {
    let runs =
        [(9, f64::NEG_INFINITY, 1.0), (9, -1e308, 2.0), (9, 0.0, 3.0), (9, f64::MAX, 4.0), (9, f64::INFINITY, 5.0)];
    let model = Model::from_bytes(&Table::runs(&runs).train(MEANS, 1).to_bytes()).unwrap();
    assert_close(&predict(&model, &column(&runs.map(|run| run.1))), &[1.0, 2.0, 3.0, 4.0, 5.0], 1e-6);
}

#[test]
fn default_settings_split_interleaved_categories_in_one_step() {
    let runs: Vec<_> = (0..20).map(|code| (25, f64::from(code), f32::from(code % 3 == 0))).collect();
    let table = Table::runs(&runs);
    let model = table.train(&format!("{MEANS} categorical=0 max_leaves=2"), 1);
    assert_close(&predict(&model, &table.x), &Vec::from_iter(table.labels.iter().map(|&label| label.into())), 1e-6);
}

#[test]
fn the_penalty_prefers_a_real_threshold_to_a_lucky_subset_yet_can_separate_every_category() {
    let mut table = Table::random(8, 2_000, 3, 200);
    // Only column 2 says anything, and little.
    let noise = Table::random(9, 2_000, 1, 1).labels;
    table.labels = noise.iter().zip(table.x.column(2)).map(|(noise, &x)| noise + 0.15 * f32::from(x > 99.0)).collect();
    let root = |params| table.train(params, 1).forest().trees[0].nodes[0].split.as_ref().unwrap().feature;
    assert_eq!([root("categorical=0 category_penalty=0"), root("categorical=0")], [0, 2]);

    let exact = Table::runs(&Vec::from_iter((0..60).map(|code| (3, f64::from(code), (code * 37 % 60) as f32))));
    let model = exact.train(&format!("{MEANS} categorical=0 max_leaves=0"), 1);
    assert_close(&predict(&model, &exact.x), &Vec::from_iter(exact.labels.iter().map(|&label| label.into())), 1e-5);
}

#[test]
fn of_equal_columns_the_first_is_used_and_the_threshold_is_midway() {
    let x = ndarray::Array2::from_shape_fn((40, 70), |(row, _)| if row < 20 { 2.0 } else { 4.0 });
    let model = Table::new(x, (0..40).map(|row| f32::from(row < 20)).collect()).train(MEANS, 1);
    let split = model.forest().trees[0].nodes[0].split.clone().unwrap();
    assert_eq!((split.feature, split.rule), (0, Rule::AtMost(3.0)));
}

#[test]
fn sampling_draws_its_share_and_another_each_round() {
    let model = Table::random(3, 20_000, 2, 9).train("subsample=0.3", 4);
    let rows: Vec<u64> = model.forest().trees.iter().map(|tree| tree.nodes[0].rows).collect();
    assert!(rows.iter().all(|rows| (5_750..6_250).contains(rows)), "{rows:?}");
    assert!(rows.windows(2).all(|pair| pair[0] != pair[1]), "{rows:?}");
}

#[test]
fn rows_left_out_of_a_round_still_get_its_tree() {
    // The first tree fits exactly, so a second has work only if some rows' scores were not updated.
    let table = Table::runs(&[(300, 0.0, 1.0), (300, 1.0, 5.0), (300, 2.0, -2.0)]);
    let model = table.train(&format!("{MEANS} subsample=0.5"), 3);
    assert!(model.forest().trees[1..].iter().flat_map(|tree| &tree.nodes).all(|node| node.value.abs() < 1e-6));
    assert_close(&predict(&model, &column(&[0.0, 1.0, 2.0])), &[1.0, 5.0, -2.0], 1e-6);
}
