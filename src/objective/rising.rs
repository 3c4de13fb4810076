//! Several levels whose predictions rise by construction: each score after the first sets the gap to the one before.

use super::{GradientPair, Loss, Round, Units};
use crate::base::buffer::Buffer;
use crate::base::workers::Workers;
use crate::{Link, PositionBias, Result};

/// The least gap between two levels, which is XGBoost's.
const LEAST_GAP: f64 = 1e-6f32 as f64;

/// `levels` is the loss of the predictions themselves.
pub(super) struct Rising {
    pub levels: Box<dyn Loss>,
}

impl Rising {
    /// Outputs by rows, as the `scores` are.
    fn predictions(&self, scores: &[f64]) -> Result<Buffer<f64>> {
        let (outputs, mut predictions) = (self.outputs(), Buffer::copy_of(scores)?);
        let (rows, mut own) = (scores.len() / outputs, vec![0.0; outputs]);
        for row in 0..rows {
            own.iter_mut().zip(scores[row..].iter().step_by(rows)).for_each(|(own, &score)| *own = score);
            self.link().apply(&mut own);
            predictions[row..].iter_mut().step_by(rows).zip(&own).for_each(|(prediction, &own)| *prediction = own);
        }
        Ok(predictions)
    }
}

impl Loss for Rising {
    fn outputs(&self) -> usize {
        self.levels.outputs()
    }

    fn link(&self) -> Link {
        Link::Rising(LEAST_GAP)
    }

    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        let best = self.levels.starting_scores(workers);
        let score_of_gap = |&[below, above]: &[f64; 2]| {
            let rise = (above - below - LEAST_GAP).max(LEAST_GAP);
            rise + libm::log(-libm::expm1(-rise))
        };
        [best[0]].into_iter().chain(best.array_windows().map(score_of_gap)).collect()
    }

    fn units(&self) -> Units {
        self.levels.units()
    }

    fn total(&self, round: &Round) -> Result<f64> {
        self.levels.total(&Round { scores: &self.predictions(round.scores)?, ..*round })
    }

    /// A score moves its own level and all above. The hessian is Gauss and Newton's, which is never negative.
    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let (rows, predictions) = (out.len() / self.outputs(), self.predictions(round.scores)?);
        self.levels.gradients(&Round { scores: &predictions, ..*round }, out)?;
        for at in (rows..out.len()).rev() {
            let (GradientPair { gradient, hessian }, below) = (out[at], out[at - rows]);
            out[at - rows] = GradientPair { gradient: below.gradient + gradient, hessian: below.hessian + hessian };
            let slope = Link::Sigmoid.apply_to_one(round.scores[at]) as f32;
            out[at] = GradientPair { gradient: slope * gradient, hessian: slope * slope * hessian };
        }
        Ok(None)
    }
}
