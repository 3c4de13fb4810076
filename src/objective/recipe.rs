//! A loss's derivatives as plain numbers, for a back end that has kernels of its own.

use super::WeightedRows;
use super::rank::RankLoss;

pub(crate) enum Recipe<'a> {
    /// Each row's follow from its own scores.
    Rows(&'a WeightedRows, RowFormula),
    /// LambdaRank.
    Queries(&'a RankLoss),
}

#[derive(Clone, Copy)]
pub(crate) enum RowFormula {
    SquaredError { per_unit: f64, rounds_scores: bool },
    Logistic { slope: f64, class_weights: [f32; 2] },
    LogLink(LogLinkTerms),
    Softmax { hessian_factor: f32 },
}

#[derive(Clone, Copy)]
pub(crate) struct LogLinkTerms {
    /// These bring a score and a label into the labels' unit.
    pub shift: f64,
    pub per_unit: f32,
    /// Poisson's alone.
    pub hessian_factor: Option<f32>,
    /// What is left of the derivatives' scale once their unit is taken out.
    pub rest: f32,
    /// 2 - power, and power - 1.
    pub up: f32,
    pub down: f32,
}
