//! Labels and weights of any scale, and data that is degenerate but valid.

use ferroboost::{Booster, Dataset, Matrix, Params};
use ndarray::Array2;

use crate::common::{MEANS, Table, assert_close, assert_fails, column, predict};

#[test]
fn scaling_the_labels_or_weights_scales_nothing_else() {
    let table = Table::random(1, 6_000, 3, 30).with_weights(0.5);
    let params = "l2=0 min_leaf_hessian=0";
    let expected = predict(&table.train(params, 10), &table.x);
    for (label_power, weight_power) in [(-100, 0), (120, 0), (0, -110), (120, 120), (-100, -110)] {
        let mut scaled = table.clone();
        scaled.labels.iter_mut().for_each(|label| *label *= 2f32.powi(label_power));
        scaled.weights.iter_mut().flatten().for_each(|weight| *weight *= 2f32.powi(weight_power));
        let found = predict(&scaled.train(params, 10), &table.x);
        assert_close(&Vec::from_iter(found.iter().map(|value| value / 2f64.powi(label_power))), &expected, 1e-9);
    }
}

#[test]
fn light_rows_are_fitted_beside_heavy_ones() {
    for rows in [30, 10_000] {
        for ratio in [1e2, 1e3, 1e4, 1e6, 1e9] {
            let mut table = Table::runs(&[(rows, 0.0, 1.0), (rows, 1.0, 9.0), (rows, 2.0, 3.3), (rows, 3.0, 7.1)]);
            table.weights = Some((0..4 * rows).map(|row| if row < 2 * rows { ratio } else { 1.0 }).collect());
            let found = predict(&table.train(MEANS, 2), &column(&[0.0, 1.0, 2.0, 3.0]));
            assert_close(&found, &[1.0, 9.0, 3.3, 7.1], 1e-4);
        }
    }
}

#[test]
fn small_labels_are_fitted_beside_huge_noisy_ones() {
    let rows = 5_000;
    let table = Table::runs(&[(rows, 0.0, 1e8), (rows, 0.0, -1e8), (rows, 1.0, 0.25), (rows, 2.0, -1.0)]);
    assert_close(&predict(&table.train(MEANS, 1), &column(&[1.0, 2.0])), &[0.25, -1.0], 1e-3);
}

#[test]
fn one_huge_label_does_not_blur_the_others() {
    let table = Table::runs(&[(1, 0.0, 1e9), (20_000, 1.0, 1.0), (20_000, 2.0, 2.0)]);
    assert_close(&predict(&table.train(MEANS, 2), &column(&[1.0, 2.0])), &[1.0, 2.0], 1e-3);
}

#[test]
fn degenerate_data_trains_a_finite_model() {
    let constant = |rows, value| Array2::from_elem((rows, 2), value);
    for x in [constant(1, 1.0), constant(50, 0.0), constant(50, f64::NAN), Table::random(2, 5, 2, 9).x] {
        for label in [0.0, 1.0] {
            for params in [
                "",
                "objective=logistic",
                "objective=logistic categorical=0 l2=0 min_leaf_hessian=0",
                "subsample=1e-9 l2=0",
            ] {
                let model = Table::new(x.clone(), vec![label; x.nrows()]).train(params, 50);
                assert_close(&predict(&model, &x), &vec![label.into(); x.nrows()], 1e-9);
            }
        }
    }
}

#[test]
fn separable_classes_stay_finite_without_any_penalty() {
    let table = Table::runs(&[(5_000, 0.0, 0.0), (5_000, 1.0, 1.0)]);
    let model = table.train(&format!("{MEANS} objective=logistic"), 200);
    assert_close(&predict(&model, &column(&[0.0, 1.0])), &[0.0, 1.0], 1e-12);
}

#[test]
fn divergence_is_an_error_that_keeps_the_finished_rounds() {
    let table = Table::random(3, 100, 2, 9);
    let mut booster = Booster::new(&table.dataset(None, ""), &"learning_rate=1e6".parse().unwrap()).unwrap();
    assert_fails(booster.train(100), &["diverged", "learning_rate"]);
    assert!(booster.rounds() > 0 && predict(&booster.model(), &table.x).iter().all(|value| value.is_finite()));
}

#[test]
fn sizes_past_the_limits_or_the_memory_are_refused() {
    let params = Params::default();
    let two_rows = ndarray::arr2(&[[0f32], [1.0]]);
    let one_cell = two_rows.slice(ndarray::s![..1, ..]);
    let repeated = |shape: (usize, usize)| Matrix::from(one_cell.broadcast(shape).unwrap());
    assert_fails(Dataset::new(&repeated((1 << 41, 1)), &params), &["rows", "limit"]);
    assert_fails(Dataset::new(&repeated((1, 1 << 23)), &params), &["columns", "limit"]);
    assert_fails(Dataset::new(&repeated((1 << 20, 1)), &"page_rows=2".parse().unwrap()), &["pages", "limit"]);
    let model = Table::runs(&[(2, 0.0, 0.0)]).train("", 1);
    assert_fails(model.predict(&repeated((1 << 58, 1)), &Default::default()), &["out of memory"]);
}

#[test]
fn a_code_that_names_no_category_is_refused_with_its_place() {
    for code in [0.5, f64::INFINITY, 1e17] {
        let x = column(&[1.0, f64::NAN, code]);
        assert_fails(
            Dataset::new(&x.into(), &"categorical=0".parse().unwrap()),
            &["row 2 of column 0", "whole number"],
        );
    }
}
