//! Random forests, schedules and parameters that change.

use ferroboost::{Format, Model};

use super::{booster, clicks, parse, raw, rmse, three_classes, validated};
use crate::common::{Table, assert_close, assert_fails, predict};

#[test]
fn parallel_trees_share_the_step_and_differ_by_their_samples() {
    let table = three_classes(1, 600);
    let (one, three) = (table.train("objective=softmax", 3), table.train("objective=softmax parallel_trees=3", 3));
    assert_close(&raw(&three, &table.x), &raw(&one, &table.x), 1e-6);
    let sampled = table.train("objective=softmax parallel_trees=2 subsample=0.5", 1);
    let trees = &sampled.forest().trees;
    assert_eq!(Vec::from_iter(trees.iter().map(|tree| tree.output)), [0, 0, 1, 1, 2, 2]);
    assert!(trees[0].nodes[0].rows != trees[1].nodes[0].rows && trees[0].nodes[0].rows == trees[2].nodes[0].rows);
}

#[test]
fn an_averaged_forest_is_the_mean_of_trees_that_each_start_afresh() {
    let (train, valid) = (Table::random(2, 1_500, 4, 30), Table::random(3, 800, 4, 30));
    for (table, objective) in [(train.clone(), "squared_error"), (train.clone().with_classes(), "logistic")] {
        let same_trees = table.train(&format!("objective={objective} average_rounds=true"), 3);
        let one = table.train(&format!("objective={objective} learning_rate=1"), 1);
        assert_close(&predict(&same_trees, &table.x), &predict(&one, &table.x), 1e-12);
    }
    let mut forest = validated(&train, &valid, "average_rounds=true subsample=0.5 max_leaves=200 min_leaf_rows=3");
    forest.train(25).unwrap();
    let curve = &forest.curves()[0].values;
    assert!(curve[24] < 0.9 * curve[0]);
    assert_close(&[rmse(&forest.model(), &valid)], &[curve[24]], 1e-12);
    let exported = Model::from_bytes(&forest.model().export_bytes(Format::Lightgbm).unwrap()).unwrap();
    assert_close(&predict(&exported, &valid.x), &predict(&forest.model(), &valid.x), 1e-12);
}

#[test]
fn a_schedule_gives_each_round_its_rate() {
    let table = Table::runs(&[(30, 0.0, 1.0), (30, 1.0, -1.0)]);
    let towards = |curve: &str| format!("learning_rate=0.4 final_rate=0.1 schedule_rounds=3 rate_schedule={curve}");
    let cases = [
        ("learning_rates=0.3,0.1,0.2".into(), [0.3, 0.1, 0.2, 0.2, 0.2]),
        (towards("linear"), [0.4, 0.3, 0.2, 0.1, 0.1]),
        (towards("exponential"), [0.4, 0.251_984, 0.158_740, 0.1, 0.1]),
        (towards("cosine"), [0.4, 0.325, 0.175, 0.1, 0.1]),
    ];
    for (params, expected) in cases {
        let (model, mut residual) = (table.train(&format!("l2=0 {params}"), 5), 1.0);
        let rates = model.forest().trees.iter().map(|tree| {
            let rate = tree.nodes[1].value / residual;
            residual -= tree.nodes[1].value;
            rate
        });
        assert_close(&Vec::from_iter(rates), &expected, 1e-5);
    }
}

#[test]
fn changed_parameters_act_from_the_next_round() {
    let table = clicks(4, 600);
    let (first, second) =
        ("objective=rank_ndcg", "objective=rank_ndcg max_leaves=3 rank_truncation=2 subsample=0.5 seed=3");
    let (data, mut booster) = (table.dataset(None, ""), booster(&table, first));
    booster.train(2).unwrap();
    let mut continued = ferroboost::Booster::continuing(&booster.model(), &data, None, &parse(second)).unwrap();
    booster.set_params(&parse(&format!("{second} threads=3"))).unwrap();
    [&mut booster, &mut continued].into_iter().for_each(|booster| booster.train(2).unwrap());
    assert!(booster.model().to_bytes() == continued.model().to_bytes());
    assert!(booster.model().forest().trees.iter().map(|tree| tree.nodes.len() <= 5).eq([false, false, true, true]));
}

#[test]
fn parameters_that_cannot_change_are_refused_by_name() {
    let (table, mut before) = (Table::random(5, 200, 3, 9).with_classes(), parse("learning_rate=0.2"));
    let mut booster = booster(&table, "learning_rate=0.2");
    booster.train(1).unwrap();
    for setting in ["objective=logistic", "metrics=auc", "average_rounds=true", "max_bins=7", "keep_values=true"] {
        assert_fails(booster.set_params(&parse(setting)), &[setting, "too late"]);
    }
    assert_fails(booster.set_params(&parse("linear_leaves=true")), &["keep_values=true"]);
    assert_eq!(booster.params(), &before);
    before.learning_rate = 0.05;
    booster.set_params(&before).and_then(|()| booster.train(2)).unwrap();
    assert!(booster.model().to_bytes() == table.train("learning_rates=0.2,0.05", 3).to_bytes());
}
