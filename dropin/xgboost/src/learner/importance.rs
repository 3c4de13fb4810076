//! XGBoost's feature scores.

use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::{Error, Importance, Result};

use super::Learner;
use super::feature_map::FeatureMap;
use crate::config::Config;

pub struct FeatureScores {
    pub names: Vec<String>,
    pub shape: Vec<usize>,
    pub scores: Vec<f32>,
}

impl Learner {
    pub fn feature_scores(&self, config: &Config) -> Result<FeatureScores> {
        let kind = config.required("importance_type", Config::text)?;
        let mut map = FeatureMap::load(config.text("feature_map")?.unwrap_or_default())?;
        if map.names.is_empty() && config.find("feature_names").is_some() {
            map.names = config.0.texts("feature_names")?;
            let (given, features) = (map.names.len(), self.features());
            ensure!(
                given == 0 || given == features,
                Data,
                "Incorrect number of feature names: {given} for {features} features."
            );
        }
        let chosen =
            config.find("tree_idx").map(|_| Value::integers(&config.0, "tree_idx")).transpose()?.unwrap_or_default();
        let (features, scores, outputs) = match self.settings.is_linear() {
            true => {
                ensure!(kind == "weight", Argument, "gblinear only has `weight` defined for feature importance.");
                ensure!(
                    chosen.is_empty(),
                    Argument,
                    "gblinear doesn't support number of trees for feature importance."
                );
                ((0..self.features()).collect(), self.model.forest.coefficients.clone(), self.outputs())
            }
            false => self.scores_of_splits(kind, chosen).map(|(features, scores)| (features, scores, 1))?,
        };
        let map = map.or_those_of(self)?;
        Ok(FeatureScores {
            shape: [features.len()].into_iter().chain((outputs > 1).then_some(outputs)).collect(),
            names: features.into_iter().map(|feature| map.name(feature).into()).collect(),
            scores: scores.into_iter().map(|score| score as f32).collect(),
        })
    }

    /// The features that the `chosen` trees, or else all, split on, and their scores.
    fn scores_of_splits(&self, kind: &str, chosen: &[i64]) -> Result<(Vec<usize>, Vec<f64>)> {
        let kind = match kind {
            "weight" => Importance::Count,
            "gain" => Importance::MeanGain,
            "cover" => Importance::MeanCover,
            "total_gain" => Importance::Gain,
            "total_cover" => Importance::Cover,
            _ => {
                return Err(Error::Argument(format!(
                    "Unknown feature importance type `{kind:.60}`: expected weight, gain, cover, total_gain or total_cover"
                )));
            }
        };
        let mut forest = std::borrow::Cow::Borrowed(&self.model.forest);
        if !chosen.is_empty() {
            let tree = |&at: &i64| self.model.forest.trees.get(at as usize).cloned();
            let absent =
                || Error::Argument(format!("Invalid tree index: the model has {} trees.", self.model.weights.len()));
            forest.to_mut().trees = chosen.iter().map(tree).collect::<Option<_>>().ok_or_else(absent)?;
        }
        let (counts, scores) = (forest.importance(Importance::Count)?, forest.importance(kind)?);
        Ok(scores.into_iter().enumerate().filter(|&(feature, _)| counts[feature] > 0.0).unzip())
    }
}
