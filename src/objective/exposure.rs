//! The cross-entropy of an event that comes at a rate of softplus(score), over an exposure that is the row's weight.

use super::line_search::{Slope, minimum};
use super::rows::narrowed;
use super::{GradientPair, LEAST_HESSIAN, Loss, Round, Units, step_reaching};
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::{Link, Params, PositionBias, Result};

/// Below this, a rate times the least exposure would underflow.
const LOWEST_SCORE: f64 = -200.0;
/// The expected events, in the longest exposure, that data with none starts from.
const FEWEST_EVENTS: f64 = 1e-15;
/// Those, in the shortest exposure, that data with nothing else starts from.
const MOST_EVENTS: f64 = 35.0;

pub(super) struct ExposureLogistic {
    targets: Targets,
    start: f64,
    max_step: f64,
}

impl ExposureLogistic {
    pub fn new(targets: &Targets, params: &Params) -> Result<Self> {
        let exposures = targets.counted_rows().map(|row| targets.weight(row));
        let [shortest, longest] = targets.group().range(exposures).unwrap_or([1.0; 2]);
        let score_of = |rate: f64| rate + libm::log(-libm::expm1(-rate));
        let range = [score_of(FEWEST_EVENTS / longest), score_of(MOST_EVENTS / shortest)];
        let pair = |row, score| derive(score, targets.label(row, 0), targets.weight(row));
        let slope_at = |score| Slope::of(targets.counted_rows().map(|row| pair(row, score)), targets.group());
        let start = minimum(score_of(longest.recip()), range, slope_at);
        // Above 0 the score is the rate itself, and no longer its logarithm.
        Ok(Self { targets: targets.clone(), start, max_step: step_reaching(start.max(2.0), params) })
    }
}

impl Loss for ExposureLogistic {
    fn link(&self) -> Link {
        Link::Softplus
    }

    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![self.start]
    }

    fn max_step(&self) -> f64 {
        self.max_step
    }

    fn units(&self) -> Units {
        Units { gradient: 1.0, hessian: 1.0 }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        // A weight is an exposure here, so every row counts once: dividing by it undoes the sum's factor.
        round.total(&self.targets, |row, score, label| {
            let exposure = self.targets.weight(row);
            let events = exposure * Link::Softplus.apply_to_one(score.max(LOWEST_SCORE));
            ((1.0 - label) * events - label * libm::log((-libm::expm1(-events)).max(f64::MIN_POSITIVE))) / exposure
        })
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        round.for_each_run(out, |run, out| {
            for (pair, row) in out.iter_mut().zip(run) {
                *pair = narrowed(derive(round.scores[row], self.targets.label(row, 0), self.targets.weight(row)));
            }
        });
        Ok(None)
    }
}

fn derive(score: f64, label: f64, exposure: f64) -> [f64; 2] {
    let score = score.max(LOWEST_SCORE);
    let (rate, sigmoid) = (Link::Softplus.apply_to_one(score), Link::Sigmoid.apply_to_one(score));
    let chance = (-libm::expm1(-exposure * rate)).max(f64::MIN_POSITIVE);
    // How fast the expected events grow with the score, and that for each unit of chance.
    let growth = exposure * sigmoid;
    let relative = growth / chance;
    let gradient = growth - label * relative;
    let hessian = label * relative * relative * (1.0 - chance) + gradient * (1.0 - sigmoid);
    [gradient, hessian.max(LEAST_HESSIAN * growth * growth.min(1.0))]
}
