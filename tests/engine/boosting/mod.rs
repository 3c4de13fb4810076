//! Row sampling, dropout, forests and schedules.

pub mod custom;
mod dropout;
mod forests;
mod line_search;
mod linear;
mod sampling;
mod vectors;

use ferroboost::{Booster, Model, Params, PredictParams};
use ndarray::Array2;

use crate::common::Table;

pub fn parse(params: &str) -> Params {
    params.parse().unwrap()
}

pub fn booster(train: &Table, params: &str) -> Booster {
    Booster::new(&train.dataset(None, params), &parse(params)).unwrap()
}

pub fn validated(train: &Table, valid: &Table, params: &str) -> Booster {
    let data = train.dataset(None, params);
    let mut booster = Booster::new(&data, &parse(params)).unwrap();
    booster.add_validation(&valid.dataset(Some(&data), params)).unwrap();
    booster
}

/// Rows by outputs.
pub fn raw(model: &Model, x: &Array2<f64>) -> Vec<f64> {
    model.predict(&x.view().into(), &"raw=true".parse::<PredictParams>().unwrap()).unwrap().into_iter().collect()
}

pub fn scores(booster: &Booster, set: usize) -> Vec<f64> {
    booster.scores(set).unwrap().iter().copied().collect()
}

pub fn rmse(model: &Model, table: &Table) -> f64 {
    let errors = crate::common::predict(model, &table.x).into_iter().zip(&table.labels).map(|(p, &y)| p - f64::from(y));
    (errors.map(|error| error * error).sum::<f64>() / table.labels.len() as f64).sqrt()
}

pub fn three_classes(seed: u64, rows: usize) -> Table {
    let mut table = Table::random(seed, rows, 4, 20);
    table.labels.iter_mut().for_each(|label| *label = f32::from(*label > -0.4) + f32::from(*label > 0.6));
    table
}

/// Clicks in queries of ten.
pub fn clicks(seed: u64, rows: usize) -> Table {
    Table::random(seed, rows, 4, 20).with_classes().with_queries((0..).map(|row| row / 10))
}
