//! The cross-entropy between a label and the sigmoid of the score.

use super::{GradientPair, Loss, Round, Units, WeightedRows};
use crate::base::workers::Workers;
use crate::simd::math::{exp, greater};
use crate::{PositionBias, Result};

/// Keeps the start, and every step, finite on data that is certain.
const LEAST_PROBABILITY: f64 = 1e-15;

pub(super) struct Logistic {
    rows: WeightedRows,
}

impl Logistic {
    pub fn new(rows: WeightedRows) -> Result<Self> {
        rows.targets.check_probabilities("objective=logistic")?;
        Ok(Self { rows })
    }
}

impl Loss for Logistic {
    fn starting_score(&self, workers: &Workers) -> f64 {
        let mean = self.rows.targets.weighted_mean(workers, |_, label| label);
        libm::log(mean.max(LEAST_PROBABILITY) / (1.0 - mean).max(LEAST_PROBABILITY))
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            |score, _| score as f32,
            derive,
        );
        Ok(None)
    }
}

#[inline(always)]
fn derive(score: f32, label: f32) -> GradientPair {
    // Working from the less likely class keeps small gradients accurate on both sides.
    let odds = exp(-score.abs());
    let likely = 1.0 / (1.0 + odds);
    let unlikely = odds * likely;
    GradientPair {
        gradient: if score < 0.0 { unlikely - label } else { (1.0 - label) - unlikely },
        hessian: greater(likely * unlikely, LEAST_PROBABILITY as f32),
    }
}
