//! The caller's own loss, of which only the shape is known here.

use super::{GradientPair, Loss, Round, Units};
use crate::base::workers::Workers;
use crate::{Error, PositionBias, Result};

pub(super) struct Custom {
    pub outputs: usize,
}

impl Loss for Custom {
    fn outputs(&self) -> usize {
        self.outputs
    }

    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![0.0; self.outputs]
    }

    fn units(&self) -> Units {
        Units { gradient: 1.0, hessian: 1.0 }
    }

    fn total(&self, _: &Round) -> Result<f64> {
        Ok(f64::NAN)
    }

    fn gradients(&self, _: &Round, _: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        Err(lacks_derivatives())
    }
}

pub(crate) fn lacks_derivatives() -> Error {
    Error::Parameter("objective=custom needs each round's gradients from the caller".into())
}
