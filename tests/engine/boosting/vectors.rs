//! Vector leaves.

use ferroboost::{Leaves, Model, Tree};
use ndarray::Array2;
use proptest::prelude::*;

use super::booster;
use crate::common::{MEANS, Table, assert_close, assert_fails, predict, seeded};

const OUTPUTS: usize = 3;

/// Targets on very different scales, each with its own noise and its own favourite column.
fn targets(seed: u64, rows: usize) -> Table {
    let table = Table::random(seed, rows, 5, 7);
    let label = |at: usize| {
        let (row, output) = (at / OUTPUTS, at % OUTPUTS);
        let own = f32::from(table.x[(row, output + 1)] > 0.0);
        (table.labels[(row + 11 * output) % rows] + own) * [1.0, 3.0, 0.01][output]
    };
    Table::new(table.x.clone(), (0..rows * OUTPUTS).map(label).collect())
}

fn mean(table: &Table, rows: &[usize], output: usize) -> f64 {
    rows.iter().map(|row| f64::from(table.labels[row * OUTPUTS + output])).sum::<f64>() / rows.len() as f64
}

fn squared_error(table: &Table, rows: &[usize]) -> f64 {
    let of_output = |output| {
        let mean = mean(table, rows, output);
        rows.iter().map(|row| (f64::from(table.labels[row * OUTPUTS + output]) - mean).powi(2)).sum::<f64>()
    };
    (0..OUTPUTS).map(of_output).sum()
}

/// The most that any threshold, or any one category of column 2, takes off the squared error.
fn best_gain(table: &Table, rows: &[usize], least_rows: usize) -> f64 {
    let mut best = 0.0f64;
    for (col, value, missing_left) in
        (0..5).flat_map(|col| (-3..5).flat_map(move |at| [(col, at, false), (col, at, true)]))
    {
        let goes_left = |x: f64| match col {
            2 => x == f64::from(value),
            _ => x <= f64::from(value) || x.is_nan() && missing_left,
        };
        let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| goes_left(table.x[(row, col)]));
        if left.len().min(right.len()) >= least_rows {
            best = best.max(squared_error(table, rows) - squared_error(table, &left) - squared_error(table, &right));
        }
    }
    best
}

fn check_node(table: &Table, tree: &Tree, node: usize, rows: &[usize], least_rows: usize) {
    assert_eq!(tree.nodes[node].rows, rows.len() as u64);
    let Some(split) = &tree.nodes[node].split else { return };
    let (left, right): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| split.goes_left(table.x[(row, split.feature)]));
    let gain = squared_error(table, rows) - squared_error(table, &left) - squared_error(table, &right);
    assert_close(&[split.gain, best_gain(table, rows, least_rows)], &[gain; 2], 1e-4 * (1.0 + gain));
    check_node(table, tree, split.children[0], &left, least_rows);
    check_node(table, tree, split.children[1], &right, least_rows);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn each_split_is_the_best_for_all_outputs_and_each_leaf_their_means(
        seed in any::<u64>(),
        rows in 60..3_000usize,
        least_rows in 1..20usize,
    ) {
        let table = targets(seed, rows);
        let settings = format!("learning_rate=1 l2=0 min_leaf_rows={least_rows} max_leaves=7 categorical=2 max_one_hot=8");
        let model = table.train(&format!("{settings} vector_leaves=true"), 1);
        let [tree] = &model.forest().trees[..] else { panic!("there is not one tree") };
        check_node(&table, tree, 0, &Vec::from_iter(0..rows), least_rows);
        let leaves = Vec::from_iter(table.x.rows().into_iter().map(|row| tree.leaf(&row.to_vec())));
        for (row, found) in predict(&model, &table.x).chunks(OUTPUTS).enumerate().step_by(17) {
            let alike = Vec::from_iter((0..rows).filter(|&other| leaves[other] == leaves[row]));
            assert_close(found, &Vec::from_iter((0..OUTPUTS).map(|output| mean(&table, &alike, output))), 1e-5);
        }
    }
}

fn classes(rows: usize) -> Table {
    let mut table = Table::random(3, rows, 4, 9);
    table.labels.iter_mut().for_each(|label| *label = (*label + 2.0).clamp(0.0, 3.0).floor());
    let one_hot = Array2::from_shape_fn((rows, 4), |(row, col)| f64::from(table.labels[row - row % 2] == col as f32));
    table.x.append(ndarray::Axis(1), one_hot.view()).unwrap();
    table
}

#[test]
fn storage_threads_and_instruction_sets_change_nothing() {
    let table = classes(5_000);
    let settings =
        "objective=softmax vector_leaves=true categorical=3 subsample=0.8 colsample_tree=0.8 colsample_node=0.8";
    let expected = table.train(&format!("{settings} storage=dense bundle=false threads=1 simd=portable"), 3);
    assert!(expected.forest().trees.iter().all(|tree| matches!(tree.leaves, Leaves::Vectors(_))));
    for other in ["threads=3 page_rows=900", "storage=sparse threads=2", "simd=avx2"] {
        assert!(table.train(&format!("{settings} {other}"), 3).to_bytes() == expected.to_bytes(), "{other}");
    }
}

#[test]
fn the_boosters_scores_are_the_models_in_every_mode() {
    let table = classes(600);
    for mode in [
        "objective=softmax subsample=0.5 parallel_trees=2",
        "objective=softmax dropout=0.5 dropout_skip=0 prune_gain=1",
        "objective=quantile levels=0.2,0.8 sampling=goss sample_after=0",
    ] {
        let mut booster = booster(&table, &format!("{mode} vector_leaves=true"));
        booster.train(4).unwrap();
        let model = Model::from_bytes(&booster.model().to_bytes()).unwrap();
        assert!(model.forest().trees.iter().all(|tree| matches!(tree.leaves, Leaves::Vectors(_))), "{mode}");
        let raw = model.predict(&table.x.view().into(), &"raw=true".parse().unwrap()).unwrap();
        let scores = booster.scores(ferroboost::TRAINING_SET).unwrap();
        assert_close(&Vec::from_iter(scores.iter().copied()), &Vec::from_iter(raw), 1e-9);
    }
}

#[test]
fn a_subset_of_categories_that_matters_to_one_output_is_found() {
    let x = Array2::from_shape_fn((400, 1), |(row, _)| (row % 10) as f64);
    let labels = (0..400).flat_map(|row| [1.0, f32::from([1, 4, 6].contains(&(row % 10)))]).collect();
    let table = Table::new(x, labels);
    let model = table.train(&format!("{MEANS} vector_leaves=true categorical=0 max_leaves=2"), 1);
    assert_close(&predict(&model, &table.x), &Vec::from_iter(table.labels.iter().map(|&label| f64::from(label))), 1e-6);
}

#[test]
fn every_output_keeps_a_monotone_order_and_those_that_suit_it_still_learn() {
    let x = Array2::from_shape_fn((600, 2), |(row, col)| (row * (7 + 4 * col) % (20 + col)) as f64);
    let labels = x.rows().into_iter().flat_map(|row| [row[0] + row[1].sin(), -row[0], 3.0 * row[0].cos() * row[1]]);
    let table = Table::new(x.clone(), labels.map(|label| label as f32).collect());
    for (key, sign) in [("increasing", 1.0), ("decreasing", -1.0)] {
        let model = table.train(&format!("vector_leaves=true {key}=0 learning_rate=0.5 min_leaf_rows=1"), 30);
        for other in 0..21 {
            let line = Array2::from_shape_fn((20, 2), |(row, col)| if col == 0 { row as f64 } else { other.into() });
            let scores = predict(&model, &line);
            assert!(scores.iter().zip(&scores[OUTPUTS..]).all(|(low, high)| sign * (high - low) >= -1e-12), "{key}");
            let suited = usize::from(sign < 0.0);
            assert!(sign * (scores[19 * OUTPUTS + suited] - scores[suited]) > 15.0, "{key}");
        }
    }
}

#[test]
fn what_is_defined_for_one_output_is_refused() {
    let data = targets(1, 50).dataset(None, "");
    let params = super::parse("vector_leaves=true increasing=0 monotone_method=neighbours");
    assert_fails(ferroboost::Booster::new(&data, &params), &["vector_leaves=true", "monotone_method=neighbours"]);
}
