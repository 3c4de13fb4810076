//! What applies to any loss: a transform of the labels, and a given starting score.

use std::sync::Arc;

use super::{GradientPair, LeafFitter, Loss, Recipe, Round, Units};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::{LabelTransform, Link, Params, PositionBias, Result};

pub(super) fn transformed(targets: &Targets, transform: LabelTransform) -> Result<Targets> {
    let function: fn(f32) -> f32 = match transform {
        LabelTransform::None => return Ok(targets.clone()),
        LabelTransform::Sqrt => |label| label.abs().sqrt().copysign(label),
        LabelTransform::Log1p => {
            targets.check_labels(|label| label > -1.0, "above -1", "label_transform=log1p")?;
            libm::log1pf
        }
    };
    let mut labels = Buffer::copy_of(&targets.labels)?;
    labels.iter_mut().for_each(|label| *label = function(*label));
    Ok(Targets { labels: Arc::new(labels), ..targets.clone() })
}

pub(super) struct Adjusted {
    loss: Box<dyn Loss>,
    link: Link,
    /// Empty for the loss's own.
    starting_scores: Vec<f64>,
}

impl Adjusted {
    pub fn wrap(loss: Box<dyn Loss>, params: &Params) -> Result<Box<dyn Loss>> {
        let (given, outputs) = (&params.loss.starting_score, loss.outputs());
        let count = given.len();
        ensure!(count <= 1 || count == outputs, Parameter, "`starting_score` has {count} scores for {outputs} outputs");
        let finite = given.iter().all(|&score| (score as f32).is_finite());
        ensure!(finite, Parameter, "`starting_score` must be finite as a 32-bit float");
        let link = match params.loss.label_transform {
            LabelTransform::None if given.is_empty() => return Ok(loss),
            LabelTransform::None => loss.link(),
            LabelTransform::Sqrt => Link::SignedSquare,
            LabelTransform::Log1p => Link::ExpM1,
        };
        Ok(Box::new(Self { loss, link, starting_scores: given.iter().copied().cycle().take(outputs).collect() }))
    }
}

impl Loss for Adjusted {
    fn outputs(&self) -> usize {
        self.loss.outputs()
    }

    fn link(&self) -> Link {
        self.link
    }

    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        if self.starting_scores.is_empty() { self.loss.starting_scores(workers) } else { self.starting_scores.clone() }
    }

    fn max_step(&self) -> f64 {
        self.loss.max_step()
    }

    fn hessian_spread(&self, output: usize) -> u32 {
        self.loss.hessian_spread(output)
    }

    fn leaf_fitter(&self) -> Option<&dyn LeafFitter> {
        self.loss.leaf_fitter()
    }

    fn units(&self) -> Units {
        self.loss.units()
    }

    fn starting_bias(&self) -> Option<PositionBias> {
        self.loss.starting_bias()
    }

    fn recipe(&self) -> Option<Recipe<'_>> {
        self.loss.recipe()
    }

    fn total(&self, round: &Round) -> Result<f64> {
        self.loss.total(round)
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        self.loss.gradients(round, out)
    }
}
