//! The caller's own objective and metrics.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferroboost::{Derivatives, Error, Result, Scored, TRAINING_SET};
use ndarray::Array2;

use super::{booster, raw, rmse, scores, three_classes, validated};
use crate::common::{Table, assert_close, assert_fails};

pub fn squared_error(at: &Scored, out: &mut Derivatives) -> Result<()> {
    for (row, &label) in at.labels.iter().enumerate() {
        let weight = at.weights.map_or(1.0, |weights| weights[row].into());
        (out.gradients[(row, 0)], out.hessians[(row, 0)]) = (weight * (at.scores[(row, 0)] - f64::from(label)), weight);
    }
    Ok(())
}

pub fn absolute_error(at: &Scored) -> Result<f64> {
    let errors = at.scores.iter().zip(at.labels).map(|(score, &label)| (score - f64::from(label)).abs());
    Ok(errors.sum::<f64>() / at.labels.len() as f64)
}

#[test]
fn a_callback_trains_what_the_same_built_in_loss_does() {
    let table = Table::random(1, 900, 4, 20).with_weights(1.0);
    for params in ["", "dropout=0.4", "average_rounds=true subsample=0.5", "linear_leaves=true keep_values=true"] {
        let mut own = booster(&table, params);
        own.set_objective(squared_error);
        own.train(5).unwrap();
        assert_close(&raw(&own.model(), &table.x), &raw(&table.train(params, 5), &table.x), 1e-4);
    }
}

#[test]
fn given_derivatives_train_each_output_alike_on_any_scale() {
    let (table, params) =
        (Table::random(2, 500, 3, 20), "objective=custom outputs=2 l2=0 min_leaf_hessian=0 dropout=0.3");
    let predictions = |scale: f64| {
        let mut booster = booster(&table, params);
        for _ in 0..4 {
            let scores = booster.scores_to_correct().unwrap();
            let target = |row: usize, output: usize| f64::from(table.labels[row]) * [1.0, -2.0][output];
            let gradients = Array2::from_shape_fn((500, 2), |(row, k)| scale * (scores[(row, k)] - target(row, k)));
            assert_eq!(booster.train_on(&gradients.into(), &Array2::from_elem((500, 2), scale).into()).unwrap(), None);
        }
        raw(&booster.model(), &table.x)
    };
    let based = Table { base_scores: Some(vec![0.0; 500]), ..table.clone() };
    let expected = raw(&based.train("l2=0 min_leaf_hessian=0 dropout=0.3", 4), &table.x);
    let expected = Vec::from_iter(expected.iter().flat_map(|score| [*score, -2.0 * score]));
    [1.0, 1e-200, 1e200].into_iter().for_each(|scale| assert_close(&predictions(scale), &expected, 1e-6));
}

#[test]
fn bad_derivatives_are_refused_by_row() {
    let mut booster = booster(&Table::random(3, 50, 2, 9), "objective=custom outputs=2");
    let ones = |shape| Array2::<f32>::ones(shape);
    let spoiled = |value| Array2::from_shape_fn((50, 2), |at| if at == (17, 1) { value } else { 1.0 });
    assert_fails(booster.train(1), &["objective=custom"]);
    assert_fails(booster.train_on(&ones((2, 50)).into(), &ones((50, 2)).into()), &["2 by 50", "50 rows and 2 outputs"]);
    assert_fails(
        booster.train_on(&spoiled(f32::NAN).into(), &ones((50, 2)).into()),
        &["gradient of row 17", "output 1"],
    );
    assert_fails(booster.train_on(&ones((50, 2)).into(), &spoiled(-1.0).into()), &["hessian of row 17", "negative"]);
    assert_fails(booster.scores(0), &["no validation set 0"]);
    assert_eq!(booster.rounds(), 0);
}

#[test]
fn scores_are_the_models_raw_predictions() {
    let (train, valid) = (three_classes(4, 600), three_classes(5, 300));
    for extra in ["", "parallel_trees=2 subsample=0.6", "linear_leaves=true keep_values=true", "average_rounds=true"] {
        let mut booster = validated(&train, &valid, &format!("objective=softmax categorical=2 page_rows=128 {extra}"));
        booster.train(3).unwrap();
        assert_eq!(scores(&booster, TRAINING_SET), raw(&booster.model(), &train.x), "{extra}");
        assert_eq!(scores(&booster, 0), raw(&booster.model(), &valid.x), "{extra}");
    }
}

#[test]
fn an_own_metric_can_stop_training() {
    let (train, valid) = (Table::random(6, 300, 4, 40), Table::random(7, 300, 4, 40));
    let params = "learning_rate=0.3 min_leaf_rows=2 training_metrics=true";
    let mut booster = validated(&train, &valid, &format!("{params} early_stopping=4"));
    booster.add_metric("closeness", true, |at| absolute_error(at).map(|error| -error)).unwrap();
    assert_fails(booster.add_metric("rmse", false, absolute_error), &["already", "`rmse`"]);
    assert_fails(booster.watch(1, "closeness"), &["validation set 1"]);
    booster.watch(0, "closeness").unwrap();
    booster.train(200).unwrap();

    let names = Vec::from_iter(booster.curves().iter().map(|curve| (curve.set, curve.metric.as_str())));
    assert_eq!(names, [(0, "rmse"), (0, "closeness"), (TRAINING_SET, "rmse"), (TRAINING_SET, "closeness")]);
    let (closeness, best) = (&booster.curves()[1].values, booster.best_round().unwrap());
    assert!(closeness.len() == best + 4 && closeness.iter().all(|&value| value <= closeness[best - 1]));
    assert!(booster.model().to_bytes() == train.train(params, best).to_bytes());
    assert_close(&[booster.evaluation(TRAINING_SET, "rmse").unwrap()], &[rmse(&booster.latest_model(), &train)], 1e-12);
    assert_eq!(booster.evaluations().len(), 1);
}

#[test]
fn only_an_improvement_above_the_least_counts() {
    let table = Table::random(8, 100, 2, 9);
    let mut booster = validated(&table, &table, "objective=custom early_stopping=3 min_improvement=0.5");
    let mut values = [9.0, 8.7, 8.4, 8.0, 7.95, 7.91, 0.0].into_iter();
    booster.set_objective(squared_error);
    booster.add_metric("scripted", false, move |_| Ok(values.next().unwrap())).unwrap();
    booster.train(7).unwrap();
    assert_eq!((booster.best_round(), booster.rounds()), (Some(3), 6));
}

#[test]
fn callbacks_run_on_the_callers_thread() {
    let (table, caller) = (Table::random(9, 70_000, 8, 9), std::thread::current().id());
    let mut booster = booster(&table, "threads=2 training_metrics=true max_leaves=4");
    booster.set_objective(move |at, out| {
        assert_eq!(std::thread::current().id(), caller);
        squared_error(at, out)
    });
    booster.add_metric("here", true, move |_| Ok(f64::from(std::thread::current().id() == caller))).unwrap();
    booster.train(1).unwrap();
    assert_eq!(booster.evaluation(TRAINING_SET, "here").unwrap(), 1.0);
}

#[test]
fn a_round_whose_metric_fails_leaves_no_trace() {
    let (train, valid) = (Table::random(10, 400, 3, 20), Table::random(11, 200, 3, 20));
    for params in ["subsample=0.7", "dropout=0.5", "booster=linear keep_values=true"] {
        let (mut booster, calls) = (validated(&train, &valid, params), Arc::new(AtomicUsize::new(0)));
        let fickle = move |at: &Scored| match calls.fetch_add(1, Ordering::Relaxed) {
            3 => Err(Error::Data("no luck".into())),
            4 => Ok(f64::NAN),
            _ => absolute_error(at),
        };
        booster.add_metric("fickle", false, fickle).unwrap();
        booster.train(3).unwrap();
        let before = (booster.model().to_bytes(), scores(&booster, 0), booster.curves().to_vec());
        assert_fails(booster.train(3), &["no luck"]);
        assert_fails(booster.train(3), &["`fickle` is NaN"]);
        assert!(before == (booster.model().to_bytes(), scores(&booster, 0), booster.curves().to_vec()));
        booster.train(3).unwrap();
        assert!(booster.model().to_bytes() == train.train(params, 6).to_bytes(), "{params}");
    }
}

#[test]
fn a_round_that_fails_at_its_last_output_leaves_no_trace() {
    let table = Table::random(12, 300, 3, 20);
    for extra in ["", "parallel_trees=2", "dropout=1"] {
        let params = format!("objective=custom outputs=3 l2=0 min_leaf_hessian=0 learning_rate=1e140 {extra}");
        let round = |booster: &mut ferroboost::Booster, last_scale: f64| {
            let gradient = |(row, k): (usize, usize)| f64::from(table.labels[row]) * [1.0, 2.0, last_scale][k];
            booster.train_on(&Array2::from_shape_fn((300, 3), gradient).into(), &Array2::<f64>::ones((300, 3)).into())
        };
        let [mut failing, mut steady] = [(); 2].map(|()| validated(&table, &table, &params));
        [&mut failing, &mut steady].into_iter().for_each(|booster| _ = round(booster, 3.0).unwrap());
        assert_fails(round(&mut failing, 1e15), &["diverged"]);
        assert_eq!((failing.rounds(), scores(&failing, TRAINING_SET)), (1, scores(&steady, TRAINING_SET)));
        [&mut failing, &mut steady].into_iter().for_each(|booster| _ = round(booster, 4.0).unwrap());
        assert!(failing.model().to_bytes() == steady.model().to_bytes() && scores(&failing, 0) == scores(&steady, 0));
    }
}
