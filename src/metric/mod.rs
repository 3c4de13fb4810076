//! Measures of scores against labels. None depends on the order of the rows or the number of threads.

mod auc;

use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::{Metric, Objective, Result};

impl Metric {
    /// Whether a greater value means a better model.
    pub fn higher_is_better(self) -> bool {
        self == Self::Auc
    }

    /// The objective's own loss.
    pub(crate) fn default_for(objective: Objective) -> Self {
        match objective {
            Objective::SquaredError => Self::Rmse,
            Objective::Logistic => Self::LogLoss,
        }
    }

    pub(crate) fn check_labels(self, targets: &Targets) -> Result<()> {
        match self {
            Self::Rmse => Ok(()),
            Self::LogLoss | Self::Auc => targets.check_probabilities(&format!("the metric {}", self.name())),
        }
    }

    /// Measures raw `scores`, which `link` turns into predictions.
    pub(crate) fn measure(
        self,
        scores: &[f64],
        link: impl Fn(f64) -> f64 + Sync,
        targets: &Targets,
        workers: &Workers,
    ) -> Result<f64> {
        let squared_error = |row: usize, label: f64| (link(scores[row]) - label) * (link(scores[row]) - label);
        Ok(match self {
            Self::Rmse => targets.weighted_mean(workers, squared_error).sqrt(),
            Self::LogLoss => targets.weighted_mean(workers, |row, label| cross_entropy(link(scores[row]), label)),
            Self::Auc => auc::area(scores, targets, workers)?,
        })
    }
}

/// A probability counts as at least 1e-15, so one confident mistake does not make the mean infinite.
fn cross_entropy(probability: f64, label: f64) -> f64 {
    let surprise =
        |share: f64, chance: f64| if share > 0.0 { -share * libm::log(chance.clamp(1e-15, 1.0)) } else { 0.0 };
    surprise(label, probability) + surprise(1.0 - label, 1.0 - probability)
}
