//! Linear leaves and the linear booster, against the conditions that their solutions must meet.

use ferroboost::{Booster, Leaves, Matrix, TRAINING_SET};
use ndarray::Array2;
use proptest::prelude::RngExt;

use super::{parse, raw, rmse, scores, three_classes, validated};
use crate::common::{Table, assert_close, assert_fails, predict, rng, train};

const LEAVES: &str = "linear_leaves=true keep_values=true learning_rate=1 l2=0";
const LINEAR: &str = "booster=linear keep_values=true";

fn uniform(seed: u64, rows: usize, label: impl Fn(&[f64]) -> f64) -> Table {
    let mut rng = rng(seed);
    let x = Array2::from_shape_fn((rows, 4), |_| rng.random_range(-1.0..1.0));
    let labels = x.rows().into_iter().map(|row| label(row.as_slice().unwrap()) as f32).collect();
    Table::new(x, labels)
}

#[test]
fn each_leaf_solves_its_ridge_regression() {
    let table = Table::random(1, 3_000, 4, 60).with_weights(1.0);
    let model = table.train(&format!("{LEAVES} linear_l2=30 max_leaves=12 categorical=3"), 1);
    let (tree, predicted) = (&model.forest().trees[0], predict(&model, &table.x));
    let Leaves::Linear(formulas) = &tree.leaves else { panic!("the leaves are constant") };
    assert!(formulas.iter().any(|formula| formula.terms.len() > 1));
    for (leaf, formula) in formulas.iter().enumerate().filter(|&(node, _)| tree.nodes[node].split.is_none()) {
        let row = |row: usize| table.x.row(row).to_slice().unwrap();
        let rows =
            Vec::from_iter((0..3_000).filter(|&it| tree.leaf(row(it)) == leaf && formula.evaluate(row(it)).is_some()));
        let pull = |factor: &dyn Fn(usize) -> f64| -> f64 {
            rows.iter().map(|&it| table.weight(it) * (f64::from(table.labels[it]) - predicted[it]) * factor(it)).sum()
        };
        assert!(pull(&|_| 1.0).abs() < 1e-3);
        for &(feature, slope) in &formula.terms {
            assert!(feature != 3 && (pull(&|it| row(it)[feature]) - 30.0 * slope).abs() < 1e-2);
        }
    }
}

#[test]
fn a_line_is_fitted_exactly_wherever_it_lies() {
    for offset in [0.0, 1e6] {
        let mut table = uniform(2, 2_000, |x| 3.0 * x[0]);
        table.x.mapv_inplace(|value| value + offset);
        // A copy of a column leaves the normal equations singular.
        let first = table.x.column(0).to_owned();
        table.x.column_mut(1).assign(&(2.0 * first));

        assert!(rmse(&table.train(&format!("{LEAVES} max_leaves=8"), 1), &table) < 1e-6);
    }
}

#[test]
fn linear_leaves_bear_infinities_and_keep_to_max_step() {
    let mut table = uniform(3, 1_000, |x| 9.0 * x[0] + 5.0 * x[1]);
    table.x[(7, 0)] = f64::INFINITY;
    let model = table.train(&format!("{LEAVES} max_step=2"), 1);
    let start = model.forest().starting_scores[0];
    assert!(predict(&model, &table.x).iter().all(|score| (score - start).abs() <= 2.0 + 1e-9));
}

#[test]
fn row_order_and_sparse_storage_change_no_linear_model() {
    let mut table = Table::random(4, 1_200, 4, 6);
    table.x.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value / 7.0 });
    let entries = Vec::from_iter(table.x.indexed_iter().filter(|(_, value)| **value != 0.0));
    let offsets = Vec::from_iter((0..=1_200).map(|row| entries.partition_point(|((at, _), _)| *at < row)));
    let (indices, values): (Vec<usize>, Vec<f64>) = entries.iter().map(|&((_, col), &value)| (col, value)).unzip();
    let reversed = table.select(&Vec::from_iter((0..1_200).rev()));
    for params in [LEAVES, LINEAR] {
        let sparse = table.dataset_of(&Matrix::csr(4, &offsets, &indices, &values).unwrap(), None, &parse(params));
        let expected = table.train(params, 3).to_bytes();
        assert!(train(&sparse, params, 3).to_bytes() == expected && reversed.train(params, 3).to_bytes() == expected);
    }
}

#[test]
fn scores_follow_each_convention_for_missing_values() {
    let table = Table::random(9, 600, 4, 7);
    let entries = Vec::from_iter(table.x.indexed_iter().filter(|(_, value)| **value != 2.0));
    let offsets = Vec::from_iter((0..=600).map(|row| entries.partition_point(|((at, _), _)| *at < row)));
    let (indices, values): (Vec<usize>, Vec<f64>) = entries.iter().map(|&((_, col), &value)| (col, value)).unzip();
    let x = Matrix::csr(4, &offsets, &indices, &values).unwrap();
    for convention in ["missing=zero", "missing=none", "absent_is_missing=true"] {
        for leaves in ["", LEAVES] {
            let params = parse(&format!("{convention} {leaves}"));
            let data = table.dataset_of(&x, None, &params);
            let mut booster = Booster::new(&data, &params).unwrap();
            booster.add_validation(&data).and_then(|()| booster.train(3)).unwrap();
            let predicted = booster.model().predict(&x, &Default::default()).unwrap();
            assert!([TRAINING_SET, 0].iter().all(|&set| booster.scores(set).unwrap() == predicted), "{convention}");
        }
    }
}

#[test]
fn coordinate_descent_reaches_the_elastic_nets_optimum_in_every_order() {
    let mut table = uniform(5, 500, |x| 2.0 + 3.0 * x[0] - x[1] + 0.01 * x[2]).with_weights(0.5);
    table.x.iter_mut().step_by(37).for_each(|value| *value = f64::NAN);
    for order in ["cyclic", "shuffle", "random", "greedy", "thrifty max_coordinates=2"] {
        let model = table.train(&format!("{LINEAR} learning_rate=0.8 l1=20 l2=9 coordinates={order}"), 60);
        let predicted = predict(&model, &table.x);
        let pull = |factor: &dyn Fn(usize) -> f64| -> f64 {
            let terms =
                (0..500).map(|row| table.weight(row) * (f64::from(table.labels[row]) - predicted[row]) * factor(row));
            terms.filter(|term| !term.is_nan()).sum()
        };
        let coefficients = &model.forest().coefficients;
        assert!(pull(&|_| 1.0).abs() < 1e-3 && coefficients[2].abs() < 1e-9 && coefficients[0] > 2.0, "{order}");
        for (feature, coefficient) in coefficients.iter().enumerate() {
            let rest = pull(&|row| table.x[(row, feature)]) - 9.0 * coefficient;
            let is_zero = coefficient.abs() < 1e-9;
            assert!(
                if is_zero { rest.abs() <= 20.0 } else { (rest - 20.0 * coefficient.signum()).abs() < 1e-3 },
                "{order}"
            );
        }
    }
}

#[test]
fn a_linear_booster_is_validated_and_stopped_like_any_other() {
    let (train, valid) = (three_classes(6, 40), three_classes(7, 300));
    let params = format!("{LINEAR} objective=softmax learning_rate=0.5");
    let mut booster = validated(&train, &valid, &format!("{params} early_stopping=3"));
    booster.train(500).unwrap();
    let best = booster.best_round().unwrap();
    assert!(booster.rounds() == best + 3 && booster.model().to_bytes() == train.train(&params, best).to_bytes());
    assert_close(&scores(&booster, TRAINING_SET), &raw(&booster.latest_model(), &train.x), 0.0);
    assert_close(&scores(&booster, 0), &raw(&booster.latest_model(), &valid.x), 0.0);
    assert_fails(booster.roll_back(1), &["booster=linear"]);
}

#[test]
fn data_that_has_no_linear_model_is_refused() {
    let mut table = Table::random(8, 50, 3, 9);
    let new = |table: &Table, params: &str| Booster::new(&table.dataset(None, params), &parse(params));
    assert_fails(new(&table, &format!("{LINEAR} categorical=2")), &["column 2", "categorical"]);
    assert_fails(new(&table, LEAVES).unwrap().add_validation(&table.dataset(None, "")), &["validation", "keep_values"]);
    table.x[(4, 1)] = f64::NEG_INFINITY;
    assert_fails(new(&table, LINEAR), &["row 4 of column 1"]);
}
