//! How far a score falls short of 1 on the side of its class.

use super::softmax::with_class_weights;
use super::{GradientPair, LEAST_HESSIAN, Loss, Round, Units, WeightedRows};
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::{Link, Params, PositionBias, Result};

pub(super) struct Hinge {
    rows: WeightedRows,
}

impl Hinge {
    pub fn new(targets: &Targets, params: &Params) -> Result<Self> {
        Ok(Self { rows: WeightedRows::new(&with_class_weights(targets, 2, params)?) })
    }
}

impl Loss for Hinge {
    fn link(&self) -> Link {
        Link::Step
    }

    /// The least loss is at the majority's end of the margin, but there its rows have no gradient to split on. This
    /// point predicts the same class.
    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        vec![self.rows.targets.weighted_mean(workers, |_, label| 2.0 * label - 1.0)]
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        round.total(&self.rows.targets, |_, score, label| (1.0 - (2.0 * label - 1.0) * score).max(0.0))
    }

    /// With a hessian of 1 inside the margin, a leaf steps by the mean side of its rows that are there.
    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            |score, _| score as f32,
            #[inline(always)]
            |score, label| {
                let side = 2.0 * label - 1.0;
                let inside = f32::from(side * score < 1.0);
                GradientPair { gradient: -side * inside, hessian: inside + LEAST_HESSIAN as f32 }
            },
        );
        Ok(None)
    }
}
