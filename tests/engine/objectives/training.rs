//! What training reaches under each objective.

use ferroboost::{Booster, Format, Metric, Model, Params};

use super::{OBJECTIVES, amount, class, table};
use crate::common::{MEANS, Table, assert_close, column, predict, train};

fn fitted(table: &Table, params: &str, rounds: usize) -> Vec<f64> {
    predict(&table.train(&format!("{MEANS} objective={params}"), rounds), &column(&[0.0, 1.0]))
}

#[test]
fn each_objective_reaches_each_groups_own_statistic() {
    let runs = [(30, 0.0, 0.0), (10, 0.0, 1.0), (10, 0.0, 2.0), (10, 1.0, 0.0), (20, 1.0, 1.0), (10, 1.0, 2.0)];
    let table = Table::runs(&runs);
    let shares = [0.6, 0.2, 0.2, 0.25, 0.5, 0.25];
    let cases: [(&str, &[f64]); 9] = [
        ("softmax", &shares),
        ("one_vs_rest", &shares),
        ("softmax class_weights=1,3,4", &[0.3, 0.3, 0.4, 1.0 / 11.0, 6.0 / 11.0, 4.0 / 11.0]),
        ("softmax balance_classes=true", &[9.0 / 19.0, 4.0 / 19.0, 6.0 / 19.0, 3.0 / 17.0, 8.0 / 17.0, 6.0 / 17.0]),
        ("poisson", &[0.6, 1.0]),
        ("tweedie", &[0.6, 1.0]),
        ("absolute_error", &[0.0, 1.0]),
        ("quantile levels=0.1,0.7,0.9", &[0.0, 1.0, 2.0, 0.0, 1.0, 2.0]),
        ("squared_error label_transform=log1p", &[6f64.powf(0.2) - 1.0, 12f64.powf(0.25) - 1.0]),
    ];
    for (params, expected) in cases {
        assert_close(&fitted(&table, params, 40), expected, 1e-4);
    }
}

#[test]
fn each_objective_lowers_its_own_metric_which_the_predictions_give_again() {
    for (params, labels) in OBJECTIVES {
        let (table, text) = (table(1_500, labels), format!("objective={params} learning_rate=0.3"));
        let (data, params) = (table.dataset(None, &text), text.parse::<Params>().unwrap());
        let mut booster = Booster::new(&data, &params).unwrap();
        booster.add_validation(&data).unwrap();
        let [first, last] =
            [1, 14].map(|rounds| booster.train(rounds).map(|()| booster.evaluations()[0].value).unwrap());
        assert!(last < first - 0.01 * first.abs(), "{text}: {first} to {last}");
        let model = Model::from_bytes(&booster.model().to_bytes()).unwrap();
        let again = Metric::default_for(&params).evaluate(&data, &predict(&model, &table.x), &params).unwrap();
        assert_close(&[again], &[last], 1e-9 * last.abs());
    }
}

#[test]
fn threads_pages_and_instruction_sets_change_nothing() {
    for (params, labels) in OBJECTIVES {
        let table = table(34_000, labels);
        let bytes = |how| table.train(&format!("objective={params} max_leaves=5 subsample=0.8 {how}"), 2).to_bytes();
        let expected = bytes("threads=1 simd=portable");
        for how in ["threads=2 simd=avx2", "threads=3 page_rows=1777"] {
            assert!(bytes(how) == expected, "{params} {how}");
        }
    }
}

#[test]
fn exports_score_alike_or_name_the_link_that_is_lacking() {
    for (params, labels) in OBJECTIVES {
        let table = table(400, labels);
        let model = table.train(&format!("objective={params}"), 4);
        assert!(model.export_bytes(Format::Onnx).is_ok());
        let lacks = |words: &[&str]| words.iter().any(|word| params.contains(word));
        let formats = [
            (Format::XgboostJson, lacks(&["exposure", "label_transform"])),
            (Format::Lightgbm, lacks(&["hinge", "log1p", "levels=0.2,"])),
        ];
        for (format, is_lacking) in formats {
            match model.export_bytes(format) {
                Err(error) => assert!(is_lacking && error.to_string().contains(model.forest().link.name()), "{error}"),
                Ok(bytes) => assert_close(
                    &predict(&Model::from_bytes(&bytes).unwrap(), &table.x),
                    &predict(&model, &table.x),
                    1e-4,
                ),
            }
        }
    }
}

#[test]
fn several_labels_train_what_each_would_alone() {
    for objective in ["squared_error", "poisson", "absolute_error"] {
        let trained = |labels| {
            let table = table(500, labels);
            predict(&table.train(&format!("objective={objective}"), 5), &table.x)
        };
        let (first, second) = (trained(amount), trained(|it| vec![1e4 * it * it]));
        let both = Vec::from_iter(first.into_iter().zip(second).flat_map(<[f64; 2]>::from));
        assert_eq!(trained(|it| vec![it.exp(), 1e4 * it * it]), both, "{objective}");
    }
}

#[test]
fn levels_never_cross() {
    let table = table(400, amount);
    for objective in ["quantile", "expectile"] {
        let model = table.train(&format!("{MEANS} objective={objective} levels=0.45,0.5,0.55"), 10);
        assert!(predict(&model, &Table::random(6, 400, 3, 12).x).chunks(3).all(<[f64]>::is_sorted));
    }
}

#[test]
fn a_monotone_constraint_holds_where_leaves_would_be_exact() {
    let table = table(600, amount);
    let line = ndarray::Array2::from_shape_fn((12, 3), |(row, col)| if col == 0 { row as f64 - 2.0 } else { 1.0 });
    for objective in ["absolute_error", "mape", "quantile levels=0.8", "huber"] {
        let along = |constraint| predict(&table.train(&format!("objective={objective} {constraint}"), 20), &line);
        let rising = along("increasing=0");
        assert!(rising.is_sorted() && rising[0] < rising[11] && !along("").is_sorted(), "{objective}");
    }
}

#[test]
fn labels_of_any_scale_are_fitted_alike() {
    let objectives = "poisson gamma tweedie absolute_error quantile expectile huber pseudo_huber fair mape aft";
    for objective in objectives.split(' ').chain(["absolute_error leaf_fit=newton", "aft aft_distribution=extreme"]) {
        for low in [1e-30, 1.0, 1e36] {
            let table = Table::runs(&[(40, 0.0, low), (40, 1.0, 100.0 * low)]);
            let ratios = Vec::from_iter(fitted(&table, objective, 30).iter().map(|it| it / f64::from(low)));
            assert!(
                (ratios[0] - 1.0).abs() < 1e-2 && (ratios[1] - 100.0).abs() < 1e-1,
                "{objective} at {low}: {ratios:?}"
            );
        }
    }
    assert_close(&fitted(&Table::runs(&[(40, 0.0, 0.0), (40, 1.0, 1e6)]), "squared_log_error", 30), &[0.0, 1e6], 1.0);
}

#[test]
fn a_rare_extreme_is_approached_without_overshoot() {
    let table = Table::runs(&[(5_000, 0.0, 1.0), (1, 1.0, 1e4)]);
    for objective in ["poisson", "tweedie", "gamma", "aft aft_distribution=logistic", "pseudo_huber leaf_fit=newton"] {
        for rounds in [1, 2, 5, 12] {
            let found = fitted(&table, objective, rounds);
            assert!(found[0] > 0.3 && found[1] < 3e4, "{objective} after {rounds}: {found:?}");
        }
    }
    let rare = fitted(&Table::runs(&[(5_000, 0.0, 0.0), (1, 1.0, 0.0), (1, 1.0, 1.0)]), "softmax", 1);
    assert!(rare[3] < 0.5, "{rare:?}");
}

#[test]
fn labels_that_are_all_alike_give_a_finite_model() {
    let cases = "softmax one_vs_rest exposure_logistic hinge poisson tweedie mape quantile squared_log_error cox aft";
    for (objective, label) in cases.split(' ').flat_map(|objective| [(objective, 0.0), (objective, 1.0)]) {
        let found = fitted(&Table::runs(&[(30, 0.0, label), (30, 1.0, label)]), objective, 50);
        assert!(found.iter().all(|it| it.is_finite()), "{objective} on {label}: {found:?}");
    }
}

#[test]
fn base_scores_and_a_given_start_are_the_same_thing() {
    let mut table = table(300, class);
    let given = table.train("objective=softmax starting_score=0.5,0,-1,2", 3);
    assert_eq!(given.forest().starting_scores, [0.5, 0.0, -1.0, 2.0]);
    assert_eq!(table.train("objective=softmax starting_score=3", 1).forest().starting_scores, [3.0; 4]);
    table.base_scores = Some([0.5, 0.0, -1.0, 2.0].repeat(300));
    assert_eq!(table.train("objective=softmax", 3).forest().trees, given.forest().trees);
}

#[test]
fn a_negated_time_is_a_lower_bound() {
    let table = table(300, |it| vec![it.exp().copysign(it.cos() - 0.3)]);
    let lower = Vec::from_iter(table.labels.iter().map(|time| time.abs()));
    let upper = Vec::from_iter(table.labels.iter().map(|&time| if time < 0.0 { f32::INFINITY } else { time }));
    let mut data = table.dataset(None, "");
    data.set_label_bounds(&lower, &upper).unwrap();
    assert!(train(&data, "objective=aft", 3).to_bytes() == table.train("objective=aft", 3).to_bytes());
}
