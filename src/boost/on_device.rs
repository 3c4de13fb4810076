//! A round's gradients and trees under `device=cuda`. The training scores stay on the device until they are read.

use super::Booster;
use super::grower::{self, Source};
use super::learner::Learner;
use super::round::Plan;
use super::sampling::RowSampler;
use super::sheet::Sheet;
use crate::base::workers::Workers;
use crate::cuda::DeviceRound;
use crate::objective::{Loss, Units};
use crate::{PositionBias, Result};

fn open<'a>(
    learner: &'a mut Learner,
    sheet: &'a mut Sheet,
    loss: &dyn Loss,
    sampler: &RowSampler,
) -> Result<DeviceRound<'a>> {
    let Learner::Device(learner) = learner else { unreachable!("only a device's rounds come here") };
    learner.open(&mut sheet.scores, (&sheet.targets, loss), sampler.rule())
}

impl Booster {
    /// As [`Self::derive`], but the pairs are the device's.
    pub(super) fn derive_on_device(&mut self, plan: &Plan) -> Result<Option<PositionBias>> {
        let draw = self.sampler.draw(plan.number, self.isa).for_device();
        let mut round = open(&mut self.learner, &mut self.sheets[0], &*self.loss, &self.sampler)?;
        round.derive(&*self.loss, plan.number, self.ledger.bias(), &draw)
    }

    /// As [`Self::grow_trees`].
    pub(super) fn grow_on_device(
        &mut self,
        workers: &Workers,
        plan: &Plan,
        units: Units,
        source: Source,
    ) -> Result<bool> {
        let (outputs, own_loss) = (self.outputs(), matches!(source, Source::Own).then_some(&*self.loss));
        let mut round = open(&mut self.learner, &mut self.sheets[0], &*self.loss, &self.sampler)?;
        if own_loss.is_none() {
            round.take_pairs(bytemuck::cast_slice(&self.pairs))?;
        }
        if let Some(chances) = self.sampler.chances(plan.number) {
            chances.importance.weigh(&mut round.rater(), chances.drawable, units)?;
        }
        let (draw, mut trees) = (self.sampler.draw(plan.number, self.isa).for_device(), Vec::new());
        for output in 0..outputs {
            for member in 0..self.params.boosting.parallel_trees {
                if self.control.token.is_cancelled() {
                    return Ok(false);
                }
                let task = grower::task(&self.params, plan, (own_loss, units), output..output + 1, member);
                let mut grown = round.grow([output, member], &draw, &task, workers)?;
                (grown.tree.round, grown.tree.output) = (plan.number, output);
                grower::zero_if_stump(&mut grown.tree, &self.params);
                self.params.boosting.f32_leaves.then(|| grower::round_to_f32(&mut grown.tree)).transpose()?;
                round.add([output, member], &grown)?;
                trees.push(grown.tree);
            }
        }
        round.commit();
        self.ledger.forest.trees.extend(trees);
        Ok(true)
    }
}
