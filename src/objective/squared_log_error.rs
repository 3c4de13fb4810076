//! Half the squared difference between ln(1 + score) and ln(1 + label).

use super::{GradientPair, Loss, Round, Units, WeightedRows};
use crate::base::workers::Workers;
use crate::simd::math::power_of_two_above;
use crate::{Curvature, Params, PositionBias, Result};

/// What 1 + score counts as, where a leaf has taken it lower.
const LEAST_LEVEL: f64 = 1e-6;
/// The second derivative turns negative where the score is over e times the label.
const LEAST_EXACT_HESSIAN: f64 = 1e-6;

pub(super) struct SquaredLogError {
    rows: WeightedRows,
    curvature: Curvature,
    start: f64,
    /// The factor on the loss. Secants are near 1 with it, so that `l2` means the same on any scale of labels.
    factor: f64,
    gradient_unit: f64,
}

impl SquaredLogError {
    pub fn new(rows: WeightedRows, params: &Params) -> Result<Self> {
        let start = libm::expm1(rows.targets.weighted_mean(&Workers::new(1)?, |_, label| libm::log1p(label)));
        let curvature = params.loss.hessian.unwrap_or(Curvature::Secant);
        let level = if curvature == Curvature::Exact { 1.0 } else { 1.0 + start };
        Ok(Self { rows, curvature, start, factor: level * level, gradient_unit: power_of_two_above(level) })
    }

    fn derive(&self, score: f64, label: f64) -> [f64; 2] {
        let level = level_of(score, label);
        let excess = level / (1.0 + label) - 1.0;
        let error = if excess > -0.5 { libm::log1p(excess) } else { libm::log(level / (1.0 + label)) };
        let hessian = match self.curvature {
            Curvature::Secant => {
                self.factor * if excess == 0.0 { 1.0 } else { error / excess } / (level * (1.0 + label))
            }
            Curvature::Exact => ((1.0 - error) / (level * level)).max(LEAST_EXACT_HESSIAN),
            Curvature::One => 1.0,
        };
        [self.factor * error / level / self.gradient_unit, hessian]
    }
}

fn level_of(score: f64, label: f64) -> f64 {
    (1.0 + score).max(LEAST_LEVEL.min(1.0 + label))
}

impl Loss for SquaredLogError {
    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![self.start]
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit * self.gradient_unit, hessian: self.rows.weight_unit }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        round.total(&self.rows.targets, |_, score, label| {
            let error = libm::log(level_of(score, label) / (1.0 + label));
            self.factor * error * error / 2.0
        })
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        self.rows.derive_precisely(round, out, |row, score| self.derive(score, self.rows.targets.label(row, 0)));
        Ok(None)
    }
}
