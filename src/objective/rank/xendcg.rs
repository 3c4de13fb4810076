//! XE-NDCG (Bruch, 2021): the cross-entropy between a query's softmax and a distribution made from its labels.

use super::gains::Gains;
use super::ranking::Documents;
use crate::base::buffer::{try_collect, try_zeroed};
use crate::base::random::Draws;
use crate::{GradientPair, Result};

/// The gradient is the plain one times the first three terms of a series for the inverse of the full hessian, so
/// that dividing by the diagonal approaches a Newton step.
pub(super) fn gradients(documents: &Documents, gains: &Gains, draws: Draws) -> Result<Vec<GradientPair>> {
    let len = documents.scores.len();
    if len < 2 {
        return Ok(vec![GradientPair::default(); len]);
    }
    let [chances, targets] = distributions(documents, gains, draws)?;
    let rests = sums_of_the_others(&chances)?;
    let next_term = |term: &[f64]| {
        let others = sums_of_the_others(&try_collect(term.iter().zip(&rests).map(|(term, rest)| term / rest))?)?;
        try_collect(chances.iter().zip(others).map(|(chance, others)| chance * others))
    };
    let first = try_collect(chances.iter().zip(targets).map(|(chance, target)| chance - target))?;
    let second = next_term(&first)?;
    let third = next_term(&second)?;
    let pair = |at: usize| GradientPair {
        gradient: (first[at] + second[at] + third[at]) as f32,
        hessian: (chances[at] * rests[at]) as f32,
    };
    try_collect((0..len).map(pair))
}

pub(super) fn cross_entropy(documents: &Documents, gains: &Gains, draws: Draws) -> Result<f64> {
    let [chances, targets] = distributions(documents, gains, draws)?;
    Ok(chances.into_iter().zip(targets).map(|(chance, target)| -target * libm::log(chance)).sum())
}

/// That of the scores, and that of the labels.
fn distributions(documents: &Documents, gains: &Gains, draws: Draws) -> Result<[Vec<f64>; 2]> {
    let best = documents.scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let chances = try_collect(documents.scores.iter().map(|score| libm::exp((score - best).max(-80.0))))?;
    let target = |(index, &label): (usize, &f32)| gains.of(label) + (1.0 - draws.unit(index as u64));
    Ok([chances, try_collect(documents.labels.iter().enumerate().map(target))?].map(normalised))
}

fn normalised(mut values: Vec<f64>) -> Vec<f64> {
    let total: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= total);
    values
}

/// From both ends, since taking a value from the total would lose everything when it dominates.
fn sums_of_the_others(values: &[f64]) -> Result<Vec<f64>> {
    let before = |sum: &mut f64, value: &f64| Some(std::mem::replace(sum, *sum + value));
    let mut sums: Vec<f64> = try_zeroed(values.len())?;
    sums.iter_mut().zip(values.iter().scan(0.0, before)).for_each(|(sum, before)| *sum = before);
    sums.iter_mut().rev().zip(values.iter().rev().scan(0.0, before)).for_each(|(sum, after)| *sum += after);
    Ok(sums)
}
