//! Metrics against their definitions, and early stopping.

use std::ops::ControlFlow;

use ferroboost::{Booster, Dataset, Model};

use crate::common::{Table, assert_close, assert_fails, predict};

fn booster(train: &Table, valid: &Table, params: &str) -> Booster {
    let data = train.dataset(None, params);
    let mut booster = Booster::new(&data, &params.parse().unwrap()).unwrap();
    booster.add_validation(&valid.dataset(Some(&data), params)).unwrap();
    booster
}

/// RMSE, log loss and AUC of the model's own predictions, the last over every pair of rows.
fn by_definition(model: &Model, table: &Table) -> [f64; 3] {
    let (predicted, rows) = (predict(model, &table.x), 0..table.labels.len());
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        let total: f64 =
            rows.clone().map(|row| table.weight(row) * term(predicted[row], table.labels[row].into())).sum();
        total / rows.clone().map(|row| table.weight(row)).sum::<f64>()
    };
    let (mut wins, mut pairs) = (0.0, 0.0);
    for positive in rows.clone().filter(|&row| table.labels[row] == 1.0) {
        for negative in rows.clone().filter(|&row| table.labels[row] == 0.0) {
            let weight = table.weight(positive) * table.weight(negative);
            wins += weight * (1.0 + f64::from(predicted[positive].total_cmp(&predicted[negative]) as i8)) / 2.0;
            pairs += weight;
        }
    }
    [mean(&|p, y| (p - y).powi(2)).sqrt(), mean(&|p, y| -y * p.ln() - (1.0 - y) * (1.0 - p).ln()), wins / pairs]
}

#[test]
fn metrics_equal_their_definitions_on_the_models_predictions() {
    // The validation set has values, categories and missing values that training never met.
    let (train, mut valid) =
        (Table::random(1, 2_000, 4, 12).with_classes(), Table::random(2, 700, 4, 15).with_classes());
    valid.x.iter_mut().step_by(13).for_each(|value| *value = f64::NAN);
    let valid = valid.with_weights(1.0);
    let mut booster =
        booster(&train, &valid, "objective=logistic categorical=0,1 metrics=rmse,log_loss,auc page_rows=300");
    let check = |booster: &Booster| {
        let found = Vec::from_iter(booster.evaluations().iter().map(|evaluation| evaluation.value));
        assert_close(&found, &by_definition(&booster.model(), &valid), 1e-12);
        ControlFlow::Continue(())
    };
    booster.train_with(6, check).unwrap();
    assert_eq!(booster.rounds(), 6);
}

#[test]
fn early_stopping_keeps_the_best_round() {
    let (train, valid) = (Table::random(3, 300, 4, 40).with_classes(), Table::random(4, 300, 4, 40).with_classes());
    for (metric, sign) in [("log_loss", 1.0), ("auc", -1.0)] {
        let params = format!("objective=logistic metrics={metric} learning_rate=0.3 min_leaf_rows=2");
        let (mut booster, mut losses) = (booster(&train, &valid, &format!("{params} early_stopping=7")), Vec::new());
        let record = |booster: &Booster| {
            losses.push(sign * booster.evaluation(0, metric).unwrap());
            ControlFlow::Continue(())
        };
        booster.train_with(500, record).unwrap();
        let best = 1 + (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap();
        booster.train(5).unwrap();
        assert_eq!(
            (booster.best_round(), booster.rounds(), booster.stop_reason()),
            (Some(best), best + 7, Some(ferroboost::Stop::EarlyStopping))
        );
        assert!(booster.model().to_bytes() == train.train(&params, best).to_bytes());
    }
}

#[test]
fn base_scores_replace_the_starting_score_in_both_sets() {
    let mut table = Table::runs(&[(50, 0.0, 4.0), (50, 1.0, 6.0)]);
    table.base_scores = Some(vec![3.0; 100]);
    let mut booster = booster(&table, &table, crate::common::MEANS);
    booster.train(1).unwrap();
    assert_close(&predict(&booster.model(), &crate::common::column(&[0.0, 1.0])), &[1.0, 3.0], 1e-6);
    assert_close(&[booster.evaluation(0, "rmse").unwrap()], &[0.0], 1e-6);
}

#[test]
fn a_set_that_cannot_be_measured_is_refused() {
    let (table, other) = (Table::random(5, 200, 2, 9), Table::random(6, 200, 2, 30));
    let data = table.dataset(None, "");
    let new = |params: &str| Booster::new(&data, &params.parse().unwrap()).unwrap();
    let unlabelled = Dataset::with_reference(&other.x.view().into(), &data, &Default::default()).unwrap();
    assert_fails(new("").add_validation(&other.dataset(None, "")), &["column 0", "not aligned"]);
    assert_fails(new("").add_validation(&unlabelled), &["validation set has no labels"]);
    assert_fails(new("metrics=auc").add_validation(&data), &["label of row", "auc"]);
    assert_fails(new("early_stopping=3").train(1), &["early_stopping=3", "validation set"]);
}
