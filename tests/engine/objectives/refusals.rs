//! Labels and settings that an objective or a metric can't take.

use ferroboost::{Booster, Metric, Params, Result};

use crate::common::{Table, assert_fails, column};

/// A booster on three rows, which it also validates on.
fn booster(labels: &[f32], params: &str) -> Result<Booster> {
    let data = Table::new(column(&[0.0, 1.0, 2.0]), labels.to_vec()).dataset(None, "");
    let mut booster = Booster::new(&data, &format!("objective={params}").parse()?)?;
    booster.add_validation(&data).map(|()| booster)
}

#[test]
fn a_bad_label_names_its_row() {
    let cases = [
        ("softmax", 1.5, "a whole number"),
        ("softmax", -1.0, "a whole number"),
        ("softmax", 1e30, "a whole number"),
        ("one_vs_rest classes=3", 3.0, "from 0 to 2"),
        ("hinge", 0.5, "a whole number from 0 to 1"),
        ("exposure_logistic", 2.0, "from 0 to 1"),
        ("poisson", -1.0, "0 or more"),
        ("tweedie", -1.0, "0 or more"),
        ("tweedie tweedie_power=2", 0.0, "above 0"),
        ("gamma", 0.0, "above 0"),
        ("squared_log_error", -1.0, "above -1"),
        ("huber label_transform=log1p", -1.0, "label_transform=log1p"),
        ("mape mape_floor=0", 0.0, "mape_floor=0"),
        ("fair metrics=gamma_deviance", 0.0, "the metric gamma_deviance"),
        ("fair metrics=rmsle", -2.0, "the metric rmsle"),
        ("fair metrics=error", 2.0, "the metric error"),
    ];
    for (params, label, rule) in cases {
        assert_fails(booster(&[1.0, 1.0, label], params), &["label of row 2", rule]);
    }
    assert_fails(booster(&[0.0, 1.0, 1.0, 7.0, 0.0, 0.0], "logistic"), &["label of row 1 is 7 in column 1"]);
    assert_fails(booster(&[1.0, 1.0, 3.0, 2.0, 0.0, 1.0], "aft"), &["interval of row 1 is 3 to 2"]);
}

#[test]
fn fields_of_the_wrong_shape_are_refused() {
    let mut data = Table::runs(&[(3, 0.0, 1.0)]).dataset(None, "");
    assert_fails(data.set_labels(&[1.0; 7]), &["7 labels", "3 rows"]);
    assert_fails(data.set_labels(&[]), &["0 labels"]);
    assert_fails(data.set_labels(&[1.0, 1.0, 1.0, 1.0, f32::NAN, 1.0]), &["row 2", "column 0"]);
    assert_fails(data.set_label_bounds(&[1.0; 3], &[1.0; 2]), &["2 upper bounds", "3 rows"]);
    for bounds in [[-1.0, 1.0], [0.0, 0.0], [1.0, f32::NAN], [f32::INFINITY; 2]] {
        assert_fails(data.set_label_bounds(&[1.0, bounds[0], 1.0], &[1.0, bounds[1], 1.0]), &["interval of row 1"]);
    }
    assert_fails(Metric::Mae.evaluate(&data, &[0.0; 4], &Params::default()), &["4 predictions", "3 rows"]);
    data.set_base_scores(&[0.0; 6]).unwrap();
    assert_fails(Booster::new(&data, &"objective=softmax classes=3".parse().unwrap()), &["2 base scores", "3 outputs"]);
    assert_fails(Booster::new(&data, &"starting_score=1".parse().unwrap()), &["starting_score", "base scores"]);
    for params in ["softmax", "cox", "quantile levels=0.1,0.2", "rank_ndcg"] {
        assert_fails(booster(&[1.0; 6], params), &["one label a row", "has 2"]);
    }
    assert_fails(booster(&[1.0; 9], "aft"), &["objective=aft", "3 labels"]);
}

#[test]
fn settings_at_odds_name_both() {
    let cases = [
        ("poisson classes=3", ["classes=3", "objective=poisson"]),
        ("softmax classes=1", ["classes=1", "objective=softmax"]),
        ("squared_error levels=0.9", ["levels=0.9", "objective=squared_error"]),
        ("gamma label_transform=sqrt", ["label_transform=sqrt", "objective=gamma"]),
        ("quantile levels=0.9,0.1", ["levels=0.9,0.1", "above the last"]),
        ("quantile levels=0.1,0.9 label_transform=sqrt", ["label_transform=sqrt", "levels"]),
        ("quantile hessian=exact", ["hessian=exact", "objective=quantile"]),
        ("quantile leaf_fit=exact path_smoothing=3", ["leaf_fit=exact", "path_smoothing"]),
        ("mape leaf_fit=exact decreasing=0", ["leaf_fit=exact", "decreasing"]),
        ("logistic class_weights=1,2 balance_classes=true", ["class_weights", "balance_classes"]),
        ("one_vs_rest class_weights=1,2,3", ["3 weights", "2 classes"]),
        ("softmax starting_score=1,2,3", ["3 scores", "2 outputs"]),
        ("softmax metrics=rmse", ["metric rmse", "objective=softmax"]),
        ("softmax metrics=error@0.3", ["error@0.3", "2 classes"]),
        ("softmax metrics=auc_mu class_costs=0,1", ["class_costs", "auc_mu"]),
        ("logistic metrics=top_error@2", ["top_error@2", "each class"]),
        ("fair metrics=pinball levels=0.1,0.9", ["2 `levels`", "1 outputs"]),
    ];
    for (params, words) in cases {
        assert_fails(booster(&[0.0, 1.0, 1.0], params), &words);
    }
    assert!(booster(&[0.0, 1.0, 1.0], "squared_error levels=0.9 metrics=pinball").is_ok());
}
