//! Half the squared difference between score and label.

use super::{GradientPair, Loss, Round, Units, WeightedRows};
use crate::base::workers::Workers;
use crate::simd::math::power_of_two_above;
use crate::{PositionBias, Result};

pub(super) struct SquaredError {
    rows: WeightedRows,
    residual_unit: f64,
}

impl SquaredError {
    pub fn new(rows: WeightedRows) -> Self {
        let labels = rows.targets.labels.iter().map(|&label| f64::from(label));
        let base_scores = rows.targets.base_scores.iter().flat_map(|scores| scores.iter().copied());
        // The square root leaves as much of the range of an `f32` above the residuals as below.
        let residual_unit = power_of_two_above(labels.chain(base_scores).map(f64::abs).fold(0.0, f64::max).sqrt());
        Self { rows, residual_unit }
    }
}

impl Loss for SquaredError {
    fn starting_score(&self, workers: &Workers) -> f64 {
        self.rows.targets.weighted_mean(workers, |_, label| label)
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit * self.residual_unit, hessian: self.rows.weight_unit }
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let per_unit = self.residual_unit.recip();
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            move |score, label| ((score - f64::from(label)) * per_unit) as f32,
            #[inline(always)]
            |residual, _| GradientPair { gradient: residual, hessian: 1.0 },
        );
        Ok(None)
    }
}
