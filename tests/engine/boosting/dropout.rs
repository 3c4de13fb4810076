//! Dropout, against its arithmetic done by hand.

use std::ops::ControlFlow;

use ferroboost::{Booster, Model, TRAINING_SET};

use super::{booster, raw, rmse, scores, three_classes, validated};
use crate::common::{Table, assert_close};

fn first_leaves(model: &Model) -> Vec<f64> {
    model.forest().trees.iter().map(|tree| tree.nodes[1].value).collect()
}

/// For each round, which of the earlier trees it shrank.
fn drops(table: &Table, params: &str, rounds: usize) -> Vec<Vec<usize>> {
    let (mut before, mut drops) = (Vec::new(), Vec::new());
    let note = |booster: &Booster| {
        let after = first_leaves(&booster.model());
        drops.push((0..before.len()).filter(|&tree| before[tree] != after[tree]).collect());
        before = after;
        ControlFlow::Continue(())
    };
    booster(table, &format!("max_leaves=2 {params}")).train_with(rounds, note).unwrap();
    drops
}

#[test]
fn each_normalisation_shares_the_weight_as_stated() {
    let (table, rate) = (Table::runs(&[(30, 0.0, 1.0), (30, 1.0, -1.0)]), 0.5);
    type Norm = fn(f64, f64) -> [f64; 2];
    let norms: [(&str, Norm); 3] = [
        ("count", |k, _| [k / (k + 1.0), 1.0 / (k + 1.0)]),
        ("tree", |k, r| [k / (k + r), 1.0 / (k + r)]),
        ("forest", |_, r| [1.0 / (1.0 + r); 2]),
    ];
    for (name, norm) in norms {
        let params = format!("learning_rate={rate} l2=0 dropout=0.4 dropout_norm={name}");
        let mut leaves: Vec<f64> = Vec::new();
        for dropped in drops(&table, &params, 12) {
            let [kept, share] = if dropped.is_empty() { [1.0; 2] } else { norm(dropped.len() as f64, rate) };
            let score: f64 = (0..leaves.len()).filter(|tree| !dropped.contains(tree)).map(|tree| leaves[tree]).sum();
            dropped.iter().for_each(|&tree| leaves[tree] *= kept);
            leaves.push(rate * share * (1.0 - score));
        }
        assert_close(&first_leaves(&table.train(&params, 12)), &leaves, 1e-6);
    }
}

#[test]
fn the_options_decide_how_many_are_dropped() {
    let table = Table::random(1, 200, 3, 20);
    let counts = |params: &str| Vec::from_iter(drops(&table, params, 81)[1..].iter().map(Vec::len));
    let total = |params: &str| counts(params).iter().sum::<usize>();
    assert!(
        (560..740).contains(&total("dropout=0.2")) && (540..740).contains(&total("dropout=0.2 dropout_weighted=true"))
    );
    assert!(counts("dropout_at_least_one=true").iter().all(|&count| count == 1));
    assert!(counts("dropout=1 dropout_max=3")[2..].iter().all(|&count| count == 3));
    assert!((25..55).contains(&counts("dropout=1 dropout_skip=0.5").iter().filter(|&&count| count == 0).count()));

    let sizes = |unit: &str| drops(&three_classes(2, 200), &format!("objective=softmax dropout=0.3 {unit}"), 9);
    assert!(sizes("").iter().all(|trees| trees.len() % 3 == 0));
    assert!(sizes("dropout_unit=tree").iter().any(|trees| trees.len() % 3 != 0));
}

#[test]
fn scores_follow_the_rescaled_model() {
    let (train, valid) = (three_classes(3, 500), three_classes(4, 200));
    for extra in ["", "dropout_unit=tree parallel_trees=2", "linear_leaves=true keep_values=true"] {
        let mut booster = validated(&train, &valid, &format!("objective=softmax dropout=0.3 subsample=0.8 {extra}"));
        booster.train(10).unwrap();
        assert_close(&scores(&booster, TRAINING_SET), &raw(&booster.model(), &train.x), 1e-12);
        assert_close(&scores(&booster, 0), &raw(&booster.model(), &valid.x), 1e-12);
    }
}

#[test]
fn the_best_model_is_the_one_that_was_validated() {
    let (train, valid) = (Table::random(5, 300, 4, 40), Table::random(6, 300, 4, 40));
    let params = "dropout=0.2 learning_rate=0.5 min_leaf_rows=2";
    let mut booster = validated(&train, &valid, &format!("{params} early_stopping=6"));
    booster.train(300).unwrap();
    let best = booster.best_round().unwrap();
    assert!(
        booster.stop_reason() == Some(ferroboost::Stop::EarlyStopping)
            && booster.model().to_bytes() == train.train(params, best).to_bytes()
    );
    assert_close(&[rmse(&booster.model(), &valid)], &[booster.curves()[0].values[best - 1]], 1e-12);
}
