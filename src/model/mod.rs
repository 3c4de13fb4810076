//! A model as plain data. It knows nothing of how it was trained or how it is scored.

pub(crate) mod formats;
mod tree;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::tree::{Node, Rule, Split, Tree};
use crate::base::error::ensure;
use crate::base::limits::MAX_FEATURES;
use crate::{Error, Objective, PositionBias, Result};

/// The function from the sum of the trees to the prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Link {
    /// The sum itself.
    Identity,
    /// The probability 1 / (1 + e^-sum).
    Sigmoid,
}

impl Link {
    pub(crate) fn of(objective: Objective) -> Self {
        match objective {
            Objective::Logistic => Self::Sigmoid,
            Objective::SquaredError
            | Objective::RankNdcg
            | Objective::RankMap
            | Objective::RankPairwise
            | Objective::RankXendcg => Self::Identity,
        }
    }

    #[inline]
    pub(crate) fn apply(self, raw: f64) -> f64 {
        match self {
            Self::Identity => raw,
            Self::Sigmoid => 1.0 / (1.0 + libm::exp(-raw)),
        }
    }
}

/// The trees of a model and all that is needed to use them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forest {
    /// The name of the objective that it was trained for.
    pub objective: String,
    /// What turns a raw score into a prediction.
    pub link: Link,
    /// The number of columns that it scores.
    pub features: usize,
    /// One name for each feature, or none at all.
    pub feature_names: Arc<[String]>,
    /// For some categorical features, the names of the codes 0, 1, 2, ...
    pub category_names: BTreeMap<usize, Arc<[String]>>,
    /// The raw score that each output starts from.
    pub starting_scores: Vec<f64>,
    /// What a debiased ranker has learnt of each position.
    pub position_bias: Option<PositionBias>,
    /// The trees, in the order in which they are added.
    pub trees: Vec<Tree>,
}

impl Forest {
    /// The number of values that it predicts for a row.
    pub fn outputs(&self) -> usize {
        self.starting_scores.len()
    }

    /// The name of `feature`, or "" if the features have none.
    pub fn feature_name(&self, feature: usize) -> Result<&str> {
        self.check_feature(feature).map(|()| self.feature_names.get(feature).map_or("", String::as_str))
    }

    /// The value to score for the category `name` of `feature`: its code, or NaN if it has none.
    pub fn category_code(&self, feature: usize, name: &str) -> Result<f64> {
        self.check_feature(feature)?;
        let code = self.category_names.get(&feature).and_then(|names| names.iter().position(|known| known == name));
        Ok(code.map_or(f64::NAN, |code| code as f64))
    }

    fn check_feature(&self, feature: usize) -> Result<()> {
        ensure!(feature < self.features, Argument, "there is no feature {feature}: the model has {}", self.features);
        Ok(())
    }

    /// Checks all that scoring relies on.
    pub(crate) fn validate(&self) -> Result<()> {
        let (features, names) = (self.features, self.feature_names.len());
        ensure!(
            (1..=MAX_FEATURES).contains(&features),
            Format,
            "the model has {features} features; the limit is 1 to {MAX_FEATURES}"
        );
        ensure!(names == 0 || names == features, Format, "the model has {names} names for {features} features");
        let named = self.category_names.keys().all(|&feature| feature < features);
        ensure!(named, Format, "the model names categories of a feature that it does not have");
        let starts = self.outputs() > 0 && self.starting_scores.iter().all(|score| score.is_finite());
        ensure!(starts, Format, "the model's starting scores are missing or not finite");
        ensure!(
            self.position_bias.as_ref().is_none_or(PositionBias::is_usable),
            Format,
            "the model's position bias is malformed"
        );
        for (index, tree) in self.trees.iter().enumerate() {
            let fault = |cause| Error::Format(format!("tree {index} of the model is malformed: {cause}"));
            tree.validate(features, self.outputs()).map_err(fault)?;
        }
        Ok(())
    }
}
