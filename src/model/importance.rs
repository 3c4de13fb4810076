//! How much a forest makes of each feature.

use std::str::FromStr;

use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::base::param_syntax::{self, choice};
use crate::{Error, Forest, Origin, Result};

choice! {
    /// What a feature's splits are measured by.
    Importance {
        /// The sum of their gains.
        Gain = "gain",
        /// The sum of their [covers](crate::Cover).
        Cover = "cover",
        /// Their number.
        Count = "count",
        /// Their mean gain.
        MeanGain = "mean_gain",
        /// Their mean cover.
        MeanCover = "mean_cover",
    }
}

impl FromStr for Importance {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        param_syntax::parse("kind", name, &..)
    }
}

impl Forest {
    /// The importance of each feature, over all trees and outputs. It is 0 for one that no split reads.
    pub fn importance(&self, kind: Importance) -> Result<Vec<f64>> {
        let linear = self.trees.is_empty() && !self.coefficients.is_empty();
        ensure!(!linear, Unsupported, "importance measures splits, and a linear model has only coefficients");
        let mut totals = try_collect(std::iter::repeat_n((0.0, 0usize), self.features))?;
        for node in self.trees.iter().flat_map(|tree| &tree.nodes) {
            // LightGBM leaves out the splits that gained nothing, such as some forced ones.
            let counted = node.split.as_ref().filter(|split| self.origin != Origin::Lightgbm || split.gain > 0.0);
            let Some(split) = counted else { continue };
            let (sum, splits) = &mut totals[split.feature];
            *splits += 1;
            *sum += match kind {
                Importance::Gain | Importance::MeanGain => split.gain,
                Importance::Cover | Importance::MeanCover => self.cover.of(node),
                Importance::Count => 1.0,
            };
        }
        let mean = matches!(kind, Importance::MeanGain | Importance::MeanCover);
        try_collect(totals.into_iter().map(|(sum, splits)| if mean { sum / splits.max(1) as f64 } else { sum }))
    }
}
