//! Metrics on cases small enough to work out on paper. The peers' tests compare them on larger ones.

use ferroboost::Metric;

use crate::common::{Table, assert_fails, column};

/// Also checks that a weight of 2 is a row given twice, and that a row of weight 0 and the order change nothing.
#[track_caller]
fn check(text: &str, labels: &[&[f32]], predictions: &[&[f64]], expected: f64) {
    let (name, params) = text.split_once(' ').unwrap_or((text, ""));
    let metric: Metric = name.parse().unwrap();
    assert_eq!(metric.to_string(), name);
    let measure = |rows: &[usize], weights: Option<Vec<f32>>| {
        let labels = rows.iter().flat_map(|&row| labels[row]).copied().collect();
        let data = Table { weights, ..Table::new(column(&vec![0.0; rows.len()]), labels) }.dataset(None, "");
        let predictions = Vec::from_iter(rows.iter().flat_map(|&row| predictions[row]).copied());
        metric.evaluate(&data, &predictions, &params.parse().unwrap()).unwrap()
    };
    let all = Vec::from_iter(0..labels.len());
    let found = measure(&all, None);
    assert!((found - expected).abs() < 1e-6, "{text} is {found}, not {expected}");
    let (reversed, ones) = (Vec::from_iter(all.iter().rev().copied().chain([0])), vec![1.0; all.len()]);
    assert_eq!(measure(&reversed, Some([&ones[..], &[0.0]].concat())), found, "{text}");
    if metric != Metric::ExposureLogLoss {
        let doubled = measure(&all, Some([&[2.0], &ones[1..]].concat()));
        assert!((measure(&reversed, None) - doubled).abs() < 1e-12, "{text}");
    }
}

fn ln(value: f64) -> f64 {
    value.ln()
}

#[test]
fn errors_of_regression() {
    let cases = [
        ("mse", 2.125),
        ("mae", 1.25),
        ("mape", 0.5),
        ("mape mape_floor=0", 0.75),
        ("rmsle", ((ln(2.0 / 1.5).powi(2) + ln(0.6).powi(2)) / 2.0).sqrt()),
        ("r2", 1.0 - 2.125 / 3.0625),
        ("huber", (0.125 + 1.5) / 2.0),
        ("pseudo_huber residual_scale=2", 2.0 * (1.0625f64.sqrt() + 2f64.sqrt() - 2.0)),
        ("fair", (2.5 - ln(4.5)) / 2.0),
        ("pinball levels=0.9", (0.05 + 1.8) / 2.0),
        ("expectile levels=0.9", (0.025 + 3.6) / 2.0),
        ("poisson_deviance", 0.5 * ln(0.5) + 0.5 + 4.0 * ln(2.0) - 2.0),
        ("gamma_deviance", 0.5),
        ("tweedie_deviance", 2.0 * (1.0 - 0.5f64.sqrt()).powi(2) + 2.0 * (2.0 - 2f64.sqrt()).powi(2) / 2f64.sqrt()),
        ("tweedie_deviance@2", 0.5),
        ("poisson_nll", (3.0 - 4.0 * ln(2.0) + ln(24.0 * std::f64::consts::PI.sqrt() / 2.0)) / 2.0),
        ("tweedie_nll@1", (3.0 - 4.0 * ln(2.0)) / 2.0),
        ("tweedie_nll tweedie_power=2", (2.5 + ln(2.0)) / 2.0),
    ];
    for (text, expected) in cases {
        check(text, &[&[0.5], &[4.0]], &[&[1.0], &[2.0]], expected);
    }
    check("rmse", &[&[0.0, 1.0], &[2.0, 3.0]], &[&[1.0, 1.0], &[2.0, 0.0]], 2.5f64.sqrt());
    check("r2", &[&[0.0, 1.0], &[2.0, 1.0]], &[&[1.0, 1.0], &[2.0, 1.0]], 0.75);
    check("pinball levels=0.1,0.8", &[&[2.0]], &[&[1.0, 5.0]], 0.35);
}

#[test]
fn two_classes() {
    let cases = [
        ("error", 0.25),
        ("error@0.3", 0.25),
        ("auc", 0.875),
        ("average_precision", (1.0 + 2.0 / 3.0) / 2.0),
        ("pr_auc", (1.0 + 0.5 + ln(3.0) / 4.0) / 2.0),
        ("ams", (2.0 * (13.0 * ln(13.0 / 11.0) - 2.0)).sqrt()),
        ("ams@0.25", (2.0 * (11.0 * ln(1.1) - 1.0)).sqrt()),
    ];
    for (text, expected) in cases {
        check(text, &[&[1.0], &[1.0], &[0.0], &[0.0]], &[&[0.9], &[0.5], &[0.5], &[0.1]], expected);
    }
    check("kl_divergence", &[&[0.5], &[0.25]], &[&[0.2], &[0.25]], ln(1.25) / 2.0);
    check("exposure_log_loss", &[&[1.0], &[0.0]], &[&[ln(2.0)], &[3.0]], (ln(2.0) + 3.0) / 2.0);
    check("auc", &[&[1.0, 0.0], &[0.0, 1.0]], &[&[0.9, 0.5], &[0.1, 0.5]], 0.75);
    check("error", &[&[1.0, 0.0], &[0.0, 1.0]], &[&[0.9, 0.5], &[0.1, 0.5]], 0.25);
}

#[test]
fn several_classes() {
    let predictions: [&[f64]; 4] = [&[0.4, 0.4, 0.2], &[0.5, 0.3, 0.2], &[0.1, 0.2, 0.7], &[0.6, 0.3, 0.1]];
    let rest = 0.4 * 0.6 * 0.8 * (0.5 * 0.3 * 0.8) * (0.9 * 0.8 * 0.7) * (0.6 * 0.7 * 0.9);
    let cases = [
        ("log_loss", -ln(0.4 * 0.3 * 0.7 * 0.6) / 4.0),
        ("one_vs_rest_log_loss", -ln(rest) / 12.0),
        ("error", 0.25),
        ("top_error@1", 0.5),
        ("top_error@2", 0.0),
        ("auc", 0.5 * 0.75 + 0.25 * 0.5 + 0.25),
        ("auc_mu", 2.5 / 3.0),
        ("auc_mu class_costs=0,1,1,1,0,1,1,1,0", 2.5 / 3.0),
        ("auc_mu class_costs=0,1,1,0,0,1,1,1,0", 2.25 / 3.0),
    ];
    for (text, expected) in cases {
        check(text, &[&[0.0], &[1.0], &[2.0], &[0.0]], &predictions, expected);
    }
}

#[test]
fn survival() {
    let expected = -(ln(2.0 / 10.0) + ln(1.0 / 8.0) + ln(4.0 / 8.0)) / 3.0;
    check("cox_nll", &[&[1.0], &[2.0], &[2.0], &[-3.0]], &[&[2.0], &[1.0], &[4.0], &[3.0]], expected);
    let bounds: [&[f32]; 4] = [&[2.0, 2.0], &[0.0, 1.0], &[1.0, 3.0], &[3.0, f32::MAX]];
    let (predictions, likelihood): ([&[f64]; 4], _) = ([&[2.0], &[3.0], &[1.0], &[1.0]], 0.125 * 0.25 * 0.25 * 0.25);
    check("aft_nll aft_distribution=logistic", &bounds, &predictions, -ln(likelihood) / 4.0);
    check("interval_accuracy", &bounds, &predictions, 0.5);
    // Sixty deviations out, where the chance itself underflows.
    check("aft_nll", &[&[-1.0]], &[&[(-60f64).exp()]], 1805.0135606);
}

#[test]
fn a_malformed_name_is_refused() {
    for name in ["top_error", "top_error@0", "error@nan", "error@", "tweedie_nll@3", "ams@0", "mae@1", "ndcg@0.5"] {
        assert_fails(name.parse::<Metric>(), &[name, "not supported"]);
    }
}
