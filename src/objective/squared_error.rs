//! Half the squared difference between score and label.

use super::{GradientPair, Loss, Recipe, Round, RowFormula, Units, WeightedRows};
use crate::base::workers::Workers;
use crate::{Params, PositionBias, Result};

pub(super) struct SquaredError {
    rows: WeightedRows,
    residual_unit: f64,
    /// So a caller who is given scores as `f32` derives the very same gradients from them.
    rounds_scores: bool,
}

impl SquaredError {
    pub fn new(rows: WeightedRows, params: &Params) -> Self {
        Self { residual_unit: rows.residual_unit(params), rounds_scores: params.boosting.f32_leaves, rows }
    }
}

impl Loss for SquaredError {
    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        vec![self.rows.targets.weighted_mean(workers, |_, label| label)]
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit * self.residual_unit, hessian: self.rows.weight_unit }
    }

    fn recipe(&self) -> Option<Recipe<'_>> {
        let formula =
            RowFormula::SquaredError { per_unit: self.residual_unit.recip(), rounds_scores: self.rounds_scores };
        Some(Recipe::Rows(&self.rows, formula))
    }

    fn total(&self, round: &Round) -> Result<f64> {
        round.total(&self.rows.targets, |_, score, label| (score - label) * (score - label) / 2.0)
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let (per_unit, rounds) = (self.residual_unit.recip(), self.rounds_scores);
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            move |score, label| {
                ((if rounds { f64::from(score as f32) } else { score } - f64::from(label)) * per_unit) as f32
            },
            #[inline(always)]
            |residual, _| GradientPair { gradient: residual, hessian: 1.0 },
        );
        Ok(None)
    }
}
