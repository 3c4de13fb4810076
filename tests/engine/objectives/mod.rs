//! Objectives and their metrics.

mod metrics;
mod refusals;
mod steps;
mod training;

use crate::common::Table;

pub type Labels = fn(f32) -> Vec<f32>;

/// Every objective but the plain and the ranking ones, with the labels that it makes of a number within ±3.
pub const OBJECTIVES: [(&str, Labels); 24] = [
    ("softmax", class),
    ("softmax balance_classes=true", class),
    ("one_vs_rest sigmoid_slope=2", class),
    ("logistic class_weights=1,3", |it| vec![f32::from(it > 0.0), f32::from(it.abs() > 1.0)]),
    ("exposure_logistic", |it| vec![f32::from(it > 0.0)]),
    ("hinge", |it| vec![f32::from(it > 0.0)]),
    ("poisson", |it| vec![it.exp().floor()]),
    ("gamma", amount),
    ("tweedie", |it| vec![it.max(0.0)]),
    ("squared_error", |it| vec![it, 100.0 * it * it]),
    ("squared_error label_transform=log1p", amount),
    ("absolute_error label_transform=sqrt", amount),
    ("huber", amount),
    ("pseudo_huber", |it| vec![it, -it]),
    ("fair leaf_fit=newton", amount),
    ("mape", amount),
    ("squared_log_error", amount),
    ("quantile levels=0.2,0.5,0.9", amount),
    ("quantile levels=0.7 leaf_fit=newton", amount),
    ("expectile levels=0.2,0.9", amount),
    ("cox", |it| vec![it.exp().copysign((1000.0 * it).sin() + 0.5)]),
    ("aft", |it| vec![it.exp().copysign((1000.0 * it).sin() + 0.5)]),
    ("aft aft_distribution=logistic", |it| vec![it.exp().floor(), it.exp().floor() + 1.0]),
    ("aft aft_distribution=extreme", amount),
];

fn class(number: f32) -> Vec<f32> {
    vec![(number + 2.0).clamp(0.0, 3.0).floor()]
}

fn amount(number: f32) -> Vec<f32> {
    vec![number.exp()]
}

/// Seeded rows with these labels, and weights of which some are 0.
pub fn table(rows: usize, labels: Labels) -> Table {
    let table = Table::random(5, rows, 3, 12).with_weights(0.3);
    Table { labels: table.labels.iter().flat_map(|&label| labels(label)).collect(), ..table }
}
