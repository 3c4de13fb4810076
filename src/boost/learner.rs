//! Where a booster grows its trees.

use crate::cuda::DeviceLearner;
use crate::dataset::Targets;
use crate::learn::TreeLearner;
use crate::objective::{self, Loss};
use crate::simd::Isa;
use crate::{Dataset, Device, Error, Params, Result};

pub(super) enum Learner {
    Host(Box<TreeLearner>),
    Device(Box<DeviceLearner>),
}

impl Learner {
    /// Refuses `params` that their device can't honour.
    pub fn check(train: &Dataset, targets: &Targets, params: &Params, loss: &dyn Loss) -> Result<()> {
        if params.device == Device::Cuda { DeviceLearner::check(train, targets, params, loss) } else { Ok(()) }
    }

    pub fn new(train: &Dataset, targets: &Targets, params: &Params, isa: Isa, threads: usize) -> Result<Self> {
        let weights = targets.weights.iter().flat_map(|weights| weights.iter()).map(|&weight| weight.into());
        let spread = objective::spread(weights, train.group());
        Ok(match params.device {
            Device::Cpu => Self::Host(TreeLearner::new(train, spread, params, isa, threads)?.into()),
            Device::Cuda => Self::Device(DeviceLearner::new(train, spread, params, isa)?.into()),
        })
    }

    pub fn is_on_device(&self) -> bool {
        matches!(self, Self::Device(_))
    }

    /// For `work` that only the processor does.
    pub fn on_host(&mut self, work: &str) -> Result<&mut TreeLearner> {
        match self {
            Self::Host(learner) => Ok(learner),
            Self::Device(_) => Err(Error::not_on_device(work)),
        }
    }
}
