//! No loss overshoots or stalls on lopsided data.

use ferroboost::{Booster, Link, Model, TRAINING_SET};

use crate::boosting::{booster, parse, scores};
use crate::common::{Table, assert_close, assert_fails, column, predict};

/// The most that any of so many `rounds` moves a training score.
fn longest_move(table: &Table, params: &str, rounds: usize) -> f64 {
    let (mut booster, mut longest) = (booster(table, params), 0.0);
    for _ in 0..rounds {
        let before = scores(&booster, TRAINING_SET);
        booster.train(1).unwrap();
        let moves = scores(&booster, TRAINING_SET).into_iter().zip(before).map(|(now, before)| (now - before).abs());
        longest = moves.fold(longest, f64::max);
    }
    longest
}

#[test]
fn a_rare_group_of_counts_is_approached_by_steps_of_one() {
    let table = Table::runs(&[(4_990, 0.0, 0.1), (50, 1.0, 500.0)]);
    let linear = "booster=linear keep_values=true learning_rate=0.5";
    for params in ["", linear, "learning_rate=0.01 rate_schedule=linear final_rate=0.5 schedule_rounds=1"] {
        assert_close(&[longest_move(&table, &format!("objective=poisson {params}"), 5)], &[1.0], 1e-9);
    }
    let fitted = |params: &str, rounds| predict(&table.train(params, rounds), &column(&[1.0]));
    assert_close(&fitted(&format!("objective=poisson {linear}"), 300), &[500.0], 5.0);
    let mean = (499.0 + 25_000.0) / 5_040.0;
    assert_close(&fitted("objective=poisson average_rounds=true", 1), &[mean * std::f64::consts::E], 1e-3);
}

#[test]
fn a_rare_class_does_not_throw_the_logistic_loss_off() {
    let mut table = Table::runs(&[(9_960, 0.0, 0.0), (20, 1.0, 0.0), (20, 1.0, 1.0)]);
    table.weights = Some(vec![100.0; 10_000]);
    let params = "objective=logistic learning_rate=0.5";
    assert!(longest_move(&table, &format!("{params} max_step=0"), 1) > 100.0);
    assert_close(&[longest_move(&table, params, 20)], &[4.0], 1e-9);
    assert_close(&predict(&table.train(params, 20), &column(&[1.0])), &[0.5], 1e-3);
}

#[test]
fn groups_on_one_side_of_the_median_are_told_apart() {
    let table = Table::runs(&[(600, 0.0, 0.0), (300, 1.0, 1.0), (100, 2.0, 100.0)]);
    for objective in ["absolute_error", "quantile", "mape"] {
        let model = table.train(&format!("objective={objective} learning_rate=0.3"), 100);
        assert_close(&predict(&model, &column(&[0.0, 1.0, 2.0])), &[0.0, 1.0, 100.0], 0.01);
    }
}

#[test]
fn small_counts_are_fitted_beside_great_ones() {
    let table = Table::runs(&[(4_000, 0.0, 1.0), (4_000, 1.0, 3.0), (4_000, 2.0, 2e6)]);
    let model = table.train("objective=poisson learning_rate=0.5", 60);
    assert_close(&predict(&model, &column(&[0.0, 1.0])), &[1.0, 3.0], 0.01);
}

#[test]
fn rising_levels_reach_the_expectiles_that_sorted_ones_do() {
    let table = Table::runs(&[(60, 0.0, 0.0), (40, 0.0, 2.0), (50, 1.0, 1.0), (50, 1.0, 7.0)]);
    let (params, x) = ("objective=expectile levels=0.2,0.5,0.9 learning_rate=0.3", column(&[0.0, 1.0]));
    let rising = table.train(&format!("{params} rising_levels=true"), 300);
    assert!(matches!(rising.forest().link, Link::Rising(_)));
    assert_close(&predict(&rising, &x), &predict(&table.train(params, 300), &x), 1e-3);
    let exact = parse(&format!("{params} rising_levels=true leaf_fit=exact"));
    assert_fails(Booster::new(&table.dataset(None, ""), &exact), &["leaf_fit=exact", "rising_levels"]);
}

#[test]
fn xgboosts_raw_logits_and_expectiles_go_on_under_their_own_loss() {
    for (file, objective) in [("1.2.1-logitraw", "logistic"), ("3.3.0-expectiles", "expectile rising_levels=true")] {
        let mut model = Model::load(format!("tests/fixtures/xgboost/{file}.json")).unwrap();
        let (link, outputs) = (model.forest().link, model.forest().outputs());
        let levels =
            if outputs > 1 { format!("levels={}", ["0.2", "0.5", "0.9"][..outputs].join(",")) } else { String::new() };
        let data = Table::random(1, 300, model.forest().features, 9).with_classes().dataset(None, "keep_values=true");
        let params = parse(&format!("objective={objective} {levels} training_metrics=true"));
        let mut losses = Vec::new();
        for _ in 0..2 {
            let mut booster = Booster::continuing(&model, &data, None, &params).unwrap();
            booster.train(10).unwrap();
            losses.push(*booster.curves()[0].values.last().unwrap());
            model = booster.model();
        }
        assert!(model.forest().link == link && losses[1] < losses[0], "{file}: {losses:?}");
    }
}

#[test]
fn an_infinite_value_outside_the_sample_meets_no_slope() {
    let mut table = Table::random(1, 600, 2, 40);
    table.x[(7, 0)] = f64::INFINITY;
    let mut booster = booster(&table, "linear_leaves=true keep_values=true subsample=0.5");
    booster.train(20).unwrap();
    assert!(scores(&booster, TRAINING_SET).iter().all(|score| score.is_finite()));
}

#[test]
fn a_setting_that_would_do_nothing_names_what_it_lacks() {
    let data = Table::random(1, 50, 2, 9).dataset(None, "");
    for (setting, need) in [
        ("sampling=gradient", "subsample"),
        ("sample_every=3", "subsample"),
        ("monotone_penalty=2", "increasing"),
        ("ungrouped_features=unused", "interactions"),
        ("rank_truncation=5", "ranking objective"),
        ("debias_norm=2", "without debias"),
    ] {
        assert_fails(Booster::new(&data, &parse(setting)), &[setting, need]);
    }
}
