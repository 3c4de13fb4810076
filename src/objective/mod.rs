//! Losses: where boosting starts, and each row's gradient and hessian.

mod logistic;
pub(crate) mod rank;
mod squared_error;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::base::error::ensure;
use crate::base::workers::{Workers, ranges};
use crate::dataset::Targets;
use crate::simd::Isa;
use crate::simd::math::power_of_two_above;
use crate::{Debias, Objective, Params, PositionBias, Result};

/// The first and second derivative of a row's loss with respect to its score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GradientPair {
    /// The first derivative.
    pub gradient: f32,
    /// The second derivative, which is never negative.
    pub hessian: f32,
}

/// What 1 stands for in a gradient and in a hessian. Powers of two, so converting is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Units {
    pub gradient: f64,
    pub hessian: f64,
}

/// An objective, bound to a training set.
pub(crate) trait Loss: Send + Sync {
    /// The constant score with the least loss.
    fn starting_score(&self, workers: &Workers) -> f64;

    /// The units of [`Self::gradients`], chosen so that labels and weights of any scale fit an `f32`.
    fn units(&self) -> Units;

    /// What is believed of positions before the first round, if the loss learns that.
    fn starting_bias(&self) -> Option<PositionBias> {
        None
    }

    /// Writes every row's weighted derivatives, and returns the position bias for the next round.
    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>>;
}

/// What a round's gradients depend on. A loss keeps no state of its own, so a failed round leaves no trace.
pub(crate) struct Round<'a> {
    /// From 0.
    pub number: usize,
    pub scores: &'a [f64],
    pub bias: Option<&'a PositionBias>,
    /// Whether sampling draws the query with this id.
    pub draws_query: &'a (dyn Fn(u64) -> bool + Sync),
    pub isa: Isa,
    pub workers: &'a Workers,
}

impl Round<'_> {
    /// Shares `out`, which has a value for each row, among the workers.
    fn for_each_run(&self, out: &mut [GradientPair], job: impl Fn(Range<usize>, &mut [GradientPair]) + Sync) {
        const RUN_ROWS: usize = 1 << 15;
        self.workers.map(ranges(out.len(), RUN_ROWS).zip(out.chunks_mut(RUN_ROWS)), |(rows, out)| job(rows, out));
    }
}

pub(crate) fn loss(params: &Params, targets: &Targets) -> Result<Box<dyn Loss>> {
    let Params { objective, debias, .. } = *params;
    let fits = debias == Debias::None || objective.is_ranking();
    ensure!(fits, Parameter, "debias={} needs a ranking objective, not objective={}", debias.name(), objective.name());
    let rows = WeightedRows::new(targets);
    Ok(match objective {
        Objective::SquaredError => Box::new(squared_error::SquaredError::new(rows)),
        Objective::Logistic => Box::new(logistic::Logistic::new(rows)?),
        Objective::RankNdcg | Objective::RankMap | Objective::RankPairwise | Objective::RankXendcg => {
            Box::new(rank::RankLoss::new(rows, params)?)
        }
    })
}

/// The targets, with the unit that brings their weights near 1.
struct WeightedRows {
    targets: Targets,
    weight_unit: f64,
}

impl WeightedRows {
    fn new(targets: &Targets) -> Self {
        let heaviest = targets.weights.as_ref().map_or(1.0, |weights| weights.iter().copied().fold(0.0, f32::max));
        // Kept within what the reciprocal, as a normal `f32`, can undo.
        let weight_unit = power_of_two_above(f64::from(heaviest).clamp(1e-37, 1e37));
        Self { targets: targets.clone(), weight_unit }
    }

    /// Writes `derive(narrow(score, label), label)`, times the weight, for each row. Both must be `#[inline(always)]`.
    fn derive_all(
        &self,
        round: &Round,
        out: &mut [GradientPair],
        narrow: impl Fn(f64, f32) -> f32 + Sync,
        derive: impl Fn(f32, f32) -> GradientPair + Sync,
    ) {
        const PART_ROWS: usize = 512;
        round.for_each_run(out, |run, out| {
            round.isa.run(
                #[inline(always)]
                || {
                    let mut narrowed = [0.0; PART_ROWS];
                    for (start, out) in run.step_by(PART_ROWS).zip(out.chunks_mut(PART_ROWS)) {
                        let labels = &self.targets.labels[start..][..out.len()];
                        // In a loop of its own, as any `f64` in the next would halve the width of its vectors.
                        for ((value, &score), &label) in narrowed.iter_mut().zip(&round.scores[start..]).zip(labels) {
                            *value = narrow(score, label);
                        }
                        for ((pair, &value), &label) in out.iter_mut().zip(&narrowed).zip(labels) {
                            *pair = derive(value, label);
                        }
                        self.weigh(start, out);
                    }
                },
            );
        });
    }

    #[inline(always)]
    fn weigh(&self, first_row: usize, pairs: &mut [GradientPair]) {
        let (Some(weights), per_unit) = (&self.targets.weights, self.weight_unit.recip() as f32) else { return };
        for (pair, &weight) in pairs.iter_mut().zip(&weights[first_row..]) {
            let weight = weight * per_unit;
            *pair = GradientPair { gradient: pair.gradient * weight, hessian: pair.hessian * weight };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::base::buffer::Buffer;
    use crate::testing::Noise;

    fn check_against_finite_differences(objective: Objective, value: fn(f64, f64) -> f64) {
        let mut noise = Noise::new(3);
        let mut draw = |scale: f64| (0..203).map(|_| (scale * noise.unit()) as f32).collect::<Vec<_>>();
        let (labels, weights) = (draw(1.0), draw(300.0));
        let scores: Vec<f64> = draw(12.0).into_iter().map(|score| f64::from(score) - 6.0).collect();
        let shared = |values: &[f32]| Arc::new(Buffer::copy_of(values).unwrap());
        let targets = Targets {
            labels: shared(&labels),
            weights: Some(shared(&weights)),
            base_scores: None,
            queries: None,
            positions: None,
        };
        let (loss, workers) =
            (loss(&Params { objective, ..Params::default() }, &targets).unwrap(), Workers::new(1).unwrap());
        let derived = Isa::supported().into_iter().map(|isa| {
            let mut pairs = vec![GradientPair::default(); scores.len()];
            let round =
                Round { number: 0, scores: &scores, bias: None, draws_query: &|_| true, isa, workers: &workers };
            loss.gradients(&round, &mut pairs).unwrap();
            pairs
        });
        let derived: Vec<_> = derived.collect();
        assert!(derived.iter().all(|pairs| *pairs == derived[0]));

        for (row, pair) in derived[0].iter().enumerate() {
            let at = |shift: f64| f64::from(weights[row]) * value(scores[row] + shift, labels[row].into());
            let (step, units) = (1e-3, loss.units());
            let gradient = (at(step) - at(-step)) / (2.0 * step);
            let hessian = (at(step) - 2.0 * at(0.0) + at(-step)) / (step * step);
            assert!((f64::from(pair.gradient) * units.gradient - gradient).abs() < 1e-3, "row {row}");
            assert!((f64::from(pair.hessian) * units.hessian - hessian).abs() < 1e-3, "row {row}");
        }

        let start = loss.starting_score(&workers);
        let total = |score| targets.weighted_mean(&workers, |_, label| value(score, label));
        assert!(total(start) < total(start - 1e-4).min(total(start + 1e-4)));
    }

    #[test]
    fn squared_error_matches_its_loss() {
        check_against_finite_differences(Objective::SquaredError, |score, label| (score - label).powi(2) / 2.0);
    }

    #[test]
    fn logistic_matches_its_loss() {
        check_against_finite_differences(Objective::Logistic, |score, label| score.exp().ln_1p() - label * score);
    }
}
