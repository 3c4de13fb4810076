//! Which part of a graph each of the ordinary parameters belongs to.

use crate::base::error::ensure;
use crate::{LossParams, Params, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Booster,
    Loss,
    Trainer,
}

impl Owner {
    fn of(key: &str) -> Self {
        match key {
            "early_stopping" | "min_improvement" | "time_limit" | "training_metrics" => Self::Trainer,
            "outputs" | "starting_score" => Self::Booster,
            "objective" | "metrics" | "empty_queries" => Self::Loss,
            _ if key.starts_with("rank_") || key.starts_with("debias") => Self::Loss,
            _ if LossParams::default().spelled().iter().any(|&(own, _)| own == key) => Self::Loss,
            _ => Self::Booster,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Booster => "a booster",
            Self::Loss => "a loss",
            Self::Trainer => "the trainer",
        }
    }

    /// Refuses a setting in `params` that is another's, which would otherwise be ignored.
    pub fn check(self, params: &Params) -> Result<()> {
        for ((key, value), (_, default)) in params.spelled().into_iter().zip(Params::default().spelled()) {
            let is_its_own = value == default || matches!(key, "seed" | "hessian") || Self::of(key) == self;
            ensure!(
                is_its_own,
                Parameter,
                "in a graph, {key}={value} is for {}, not {}",
                Self::of(key).noun(),
                self.noun()
            );
        }
        Ok(())
    }
}

/// `base`, with some keys set.
pub(super) fn overlaid(mut base: Params, settings: &[(String, String)]) -> Result<Params> {
    settings.iter().try_for_each(|(key, value)| base.set(key, value)).map(|()| base)
}
