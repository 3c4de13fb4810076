//! Losses: where boosting starts, and each row's gradient and hessian.

mod adjusted;
pub(crate) mod aft;
mod choose;
pub(crate) mod cox;
mod custom;
mod each_output;
mod exposure;
mod hinge;
mod line_search;
mod log_link;
mod logistic;
mod percentile;
mod quantile;
pub(crate) mod rank;
mod recipe;
mod residual;
mod rising;
mod rows;
mod settings;
pub(crate) mod shape;
mod softmax;
mod squared_error;
mod squared_log_error;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub(crate) use self::choose::loss;
pub(crate) use self::custom::lacks_derivatives;
pub(crate) use self::log_link::{GREATEST_RATIO, WIDEST_EXPONENT};
pub(crate) use self::logistic::LEAST_PROBABILITY;
pub(crate) use self::recipe::{LogLinkTerms, Recipe, RowFormula};
pub(crate) use self::rows::{WeightedRows, spread};
use crate::base::workers::{Workers, ranges};
use crate::dataset::Targets;
use crate::simd::Isa;
use crate::{Link, Params, PositionBias, RateSchedule, Result};

/// Stands for a hessian of 0, so that every step is finite.
const LEAST_HESSIAN: f64 = 1e-15;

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
    /// The number of raw scores that a row has.
    fn outputs(&self) -> usize {
        1
    }

    /// What turns them into a prediction.
    fn link(&self) -> Link {
        Link::Identity
    }

    /// For each output, the constant score with the least loss.
    fn starting_scores(&self, workers: &Workers) -> Vec<f64>;

    /// What `max_step=auto` stands for; 0 is no limit.
    fn max_step(&self) -> f64 {
        0.0
    }

    /// The [`spread`] of an output's hessians, if the labels or the settings make it other than that of their weights.
    fn hessian_spread(&self, _output: usize) -> u32 {
        0
    }

    /// What gives the leaves their values, if Newton's step does not.
    fn leaf_fitter(&self) -> Option<&dyn LeafFitter> {
        None
    }

    /// The units of [`Self::gradients`], chosen so that labels and weights of any scale fit an `f32`.
    fn units(&self) -> Units;

    /// What is believed of positions before the first round, if the loss learns that.
    fn starting_bias(&self) -> Option<PositionBias> {
        None
    }

    /// How a GPU makes [`Self::gradients`], if it can.
    fn recipe(&self) -> Option<Recipe<'_>> {
        None
    }

    /// The weighted sum of the losses that [`Self::gradients`] derives. What those take from the scores but treat as
    /// constant, such as the weight of a pair, is so here too.
    fn total(&self, round: &Round) -> Result<f64>;

    /// Writes the weighted derivatives, outputs by rows, and returns the position bias for the next round.
    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>>;
}

/// The exact line search of a loss whose hessian says nothing of how far to step.
pub(crate) trait LeafFitter: Sync {
    /// The constant that, added to one `output`'s `scores` of `rows`, leaves the least loss.
    fn best_step(&self, output: usize, scores: &[f64], rows: &[usize]) -> Result<f64>;
}

/// What a round's gradients depend on. A loss keeps no state of its own, so a failed round leaves no trace.
pub(crate) struct Round<'a> {
    /// From 0.
    pub number: usize,
    /// Outputs by rows.
    pub scores: &'a [f64],
    pub bias: Option<&'a PositionBias>,
    /// Whether sampling draws the query with this id.
    pub draws_query: &'a (dyn Fn(u64) -> bool + Sync),
    pub isa: Isa,
    pub workers: &'a Workers,
}

impl Round<'_> {
    /// The weighted sum of `loss(row, its first score, its first label)`.
    fn total(&self, targets: &Targets, loss: impl Fn(usize, f64, f64) -> f64 + Sync) -> Result<f64> {
        let mean = targets.weighted_mean(self.workers, |row, label| loss(row, self.scores[row], label));
        Ok(mean * targets.total_weight())
    }

    /// Shares `out`, which has a value for each row, among the workers.
    fn for_each_run(&self, out: &mut [GradientPair], job: impl Fn(Range<usize>, &mut [GradientPair]) + Sync) {
        let run_rows = self.workers.run_rows(out.len());
        self.workers.map(ranges(out.len(), run_rows).zip(out.chunks_mut(run_rows)), |(rows, out)| job(rows, out));
    }
}

/// The limit on a leaf's value under which a tree moves a score by at most `reach`.
///
/// Where a score is a logarithm, Newton's step grows with the ratio that it should be the logarithm of.
fn step_reaching(reach: f64, params: &Params) -> f64 {
    let settings = &params.boosting;
    let rate = match settings.learning_rates.iter().copied().reduce(f64::max) {
        _ if settings.average_rounds => 1.0,
        Some(greatest) => greatest,
        None if settings.rate_schedule == RateSchedule::Constant => params.learning_rate,
        None => params.learning_rate.max(settings.final_rate),
    };
    reach / rate.clamp(0.01, 1.0)
}

#[cfg(test)]
mod tests;
