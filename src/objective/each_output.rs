//! Several outputs, each with a loss of its own.

use super::{GradientPair, LeafFitter, Loss, Round, Units};
use crate::base::buffer::{check_room, try_with_capacity};
use crate::base::workers::Workers;
use crate::{Link, PositionBias, Result};

/// More than a part takes, beside its labels.
const PART_BYTES: usize = 1 << 16;

pub(super) struct EachOutput {
    parts: Vec<Box<dyn Loss>>,
    link: Link,
    /// The greatest of the parts'.
    units: Units,
}

impl EachOutput {
    /// The parts are of one kind. Without a `link`, theirs is used.
    pub fn boxed(
        outputs: usize,
        link: Option<Link>,
        part: &dyn Fn(usize) -> Result<Box<dyn Loss>>,
    ) -> Result<Box<dyn Loss>> {
        let mut parts = try_with_capacity(outputs)?;
        for output in 0..outputs {
            check_room(PART_BYTES)?;
            parts.push(part(output)?);
        }
        let greatest = |unit: fn(Units) -> f64| parts.iter().map(|part| unit(part.units())).fold(0.0, f64::max);
        let units = Units { gradient: greatest(|units| units.gradient), hessian: greatest(|units| units.hessian) };
        Ok(Box::new(Self { link: link.unwrap_or(parts[0].link()), parts, units }))
    }
}

impl Loss for EachOutput {
    fn outputs(&self) -> usize {
        self.parts.len()
    }

    fn link(&self) -> Link {
        self.link
    }

    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        self.parts.iter().flat_map(|part| part.starting_scores(workers)).collect()
    }

    fn max_step(&self) -> f64 {
        self.parts.iter().map(|part| part.max_step()).fold(0.0, f64::max)
    }

    fn hessian_spread(&self, output: usize) -> u32 {
        self.parts[output].hessian_spread(0)
    }

    fn leaf_fitter(&self) -> Option<&dyn LeafFitter> {
        self.parts[0].leaf_fitter().and(Some(self))
    }

    fn units(&self) -> Units {
        self.units
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let each_output = round.scores.chunks(round.scores.len() / self.parts.len());
        self.parts.iter().zip(each_output).map(|(part, scores)| part.total(&Round { scores, ..*round })).sum()
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let rows = out.len() / self.parts.len();
        for ((part, scores), out) in self.parts.iter().zip(round.scores.chunks(rows)).zip(out.chunks_mut(rows)) {
            part.gradients(&Round { scores, ..*round }, out)?;
            let own = part.units();
            if own != self.units {
                let (gradient, hessian) = (own.gradient / self.units.gradient, own.hessian / self.units.hessian);
                round.for_each_run(out, |_, pairs| {
                    for pair in pairs {
                        pair.gradient = (f64::from(pair.gradient) * gradient) as f32;
                        pair.hessian = (f64::from(pair.hessian) * hessian) as f32;
                    }
                });
            }
        }
        Ok(None)
    }
}

impl LeafFitter for EachOutput {
    fn best_step(&self, output: usize, scores: &[f64], rows: &[usize]) -> Result<f64> {
        self.parts[output].leaf_fitter().expect("the parts are of one kind").best_step(0, scores, rows)
    }
}
