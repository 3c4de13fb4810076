//! What a document is worth, and what a rank leaves of that: the two factors of DCG.

use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::{Gain, Params, Result};

/// The sum of a trillion such gains is still finite.
const MAX_GAIN: f64 = 1e290;

/// The function from a label to its gain. It never falls as the label rises.
#[derive(Clone, Debug)]
pub(crate) enum Gains {
    Exponential,
    Linear,
    Given(Vec<f64>),
}

impl Gains {
    pub fn new(params: &Params) -> Result<Self> {
        let given = &params.rank_gains;
        let valid = given.is_sorted() && given.iter().all(|gain| (0.0..=MAX_GAIN).contains(gain));
        ensure!(valid, Parameter, "`rank_gains` must lie from 0 to {MAX_GAIN:e} and never fall");
        ensure!(
            given.is_empty() || params.rank_gain != Gain::Linear,
            Parameter,
            "give rank_gain=linear or `rank_gains`, not both"
        );
        Ok(match params.rank_gain {
            _ if !given.is_empty() => Self::Given(given.clone()),
            Gain::Exponential => Self::Exponential,
            Gain::Linear => Self::Linear,
        })
    }

    /// Refuses the first label that has no gain.
    pub fn check(&self, labels: &[f32]) -> Result<()> {
        let rule = match self {
            Self::Exponential => {
                "from 0 to 960, or its gain of 2^label - 1 overflows; rank_gain=linear has no limit".into()
            }
            Self::Linear => "0 or more to rank by".into(),
            Self::Given(gains) => format!("a whole number from 0 to {}, to index `rank_gains`", gains.len() - 1),
        };
        let valid = |label: f32| match self {
            Self::Exponential => (0.0..=960.0).contains(&label),
            Self::Linear => (0.0..=f32::MAX).contains(&label),
            Self::Given(gains) => label >= 0.0 && label.fract() == 0.0 && (label as usize) < gains.len(),
        };
        crate::dataset::check_each(labels, "label", (valid, &rule))
    }

    pub fn of(&self, label: f32) -> f64 {
        match self {
            Self::Exponential if label < 1.0 => libm::expm1(f64::from(label) * std::f64::consts::LN_2),
            Self::Exponential => libm::exp2(label.into()) - 1.0,
            Self::Linear => label.into(),
            Self::Given(gains) => gains[label as usize],
        }
    }
}

/// The discount of each of the first `ranks` ranks.
pub(crate) fn discounts(ranks: usize) -> Result<Vec<f64>> {
    try_collect((0..ranks).map(|rank| libm::log2(rank as f64 + 2.0).recip()))
}

/// The DCG of the best order of `gains`, over as many ranks as have `discounts`. Sorts `gains`.
pub(crate) fn ideal_dcg(gains: &mut [f64], discounts: &[f64]) -> f64 {
    gains.sort_unstable_by(|a, b| b.total_cmp(a));
    gains.iter().zip(discounts).map(|(gain, discount)| gain * discount).sum()
}
