//! A model as plain data. It knows nothing of how it was trained or how it is scored.

mod combine;
pub(crate) mod dump;
pub(crate) mod formats;
mod importance;
pub(crate) mod sink;
pub(crate) mod split;
mod tree;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::dump::{DumpStyle, Summary};
pub use self::importance::Importance;
pub use self::split::{Reading, Rule, Split};
pub use self::tree::{Formula, Leaves, Node, Tree};
use crate::base::error::ensure;
use crate::base::limits::{MAX_FEATURES, MAX_MODEL_CODES, MAX_MODEL_NODES, MAX_OUTPUTS};
use crate::base::lists;
use crate::{Error, Link, PositionBias, PredictParams, Result};

/// The library that trained a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// This one.
    Ferroboost,
    /// XGBoost.
    Xgboost,
    /// LightGBM.
    Lightgbm,
}

/// How much of the training data a node stands for, in SHAP values and importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cover {
    /// [`Node::rows`].
    Rows,
    /// [`Node::hessian`].
    Hessian,
}

impl Cover {
    /// The cover of `node`.
    pub fn of(self, node: &Node) -> f64 {
        match self {
            Self::Rows => node.rows as f64,
            Self::Hessian => node.hessian,
        }
    }
}

/// The trees of a model and all that is needed to use them.
///
/// An output's raw score is its starting score, then its linear terms, then each of its trees, added in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forest {
    /// The library that trained it.
    pub origin: Origin,
    /// The objective that it was trained for, as that library names it.
    pub objective: String,
    /// What turns raw scores into a prediction.
    pub link: Link,
    /// Whether raw scores are divided by the number of rounds before the link, as in LightGBM's random forests.
    pub averages_rounds: bool,
    /// The number of columns that it scores.
    pub features: usize,
    /// One name for each feature, or none at all.
    #[serde(deserialize_with = "lists::names")]
    pub feature_names: Arc<[String]>,
    /// For some categorical features, the names of the codes 0, 1, 2, ...
    #[serde(deserialize_with = "lists::names_by_feature")]
    pub category_names: BTreeMap<usize, Arc<[String]>>,
    /// Whether an absent sparse entry is missing, as in XGBoost, rather than 0.
    pub absent_is_missing: bool,
    /// What its nodes are weighed by.
    pub cover: Cover,
    /// Notes that don't affect scoring, such as XGBoost's `best_iteration`.
    pub attributes: BTreeMap<String, String>,
    /// The raw score that each output starts from.
    #[serde(deserialize_with = "lists::list")]
    pub starting_scores: Vec<f64>,
    /// A linear model's coefficients, features by outputs, or none at all. A missing value adds nothing.
    #[serde(deserialize_with = "lists::list")]
    pub coefficients: Vec<f64>,
    /// What a debiased ranker has learnt of each position.
    pub position_bias: Option<PositionBias>,
    /// The trees, round by round. Either all have vector leaves or none has.
    #[serde(deserialize_with = "lists::list")]
    pub trees: Vec<Tree>,
}

impl Forest {
    /// A forest of our own, with no trees or names.
    #[doc(hidden)]
    pub fn empty(objective: &str, link: Link, features: usize, starting_scores: Vec<f64>) -> Self {
        Self {
            origin: Origin::Ferroboost,
            objective: objective.into(),
            link,
            averages_rounds: false,
            features,
            feature_names: Arc::default(),
            category_names: BTreeMap::new(),
            absent_is_missing: false,
            cover: Cover::Rows,
            attributes: BTreeMap::new(),
            starting_scores,
            coefficients: Vec::new(),
            position_bias: None,
            trees: Vec::new(),
        }
    }

    /// The number of raw scores that a row has.
    pub fn outputs(&self) -> usize {
        self.starting_scores.len()
    }

    /// The number of boosting rounds.
    pub fn rounds(&self) -> usize {
        self.trees.last().map_or(0, |tree| tree.round + 1)
    }

    /// What an absent sparse entry stands for.
    pub(crate) fn absent_value(&self) -> f64 {
        if self.absent_is_missing { f64::NAN } else { 0.0 }
    }

    /// The trees of the rounds that `params` asks for.
    pub(crate) fn trees_of(&self, params: &PredictParams) -> Result<Range<usize>> {
        let (first, rounds) = (params.first_round, self.rounds());
        ensure!(first <= rounds, Parameter, "first_round is {first}, but the model has {rounds} rounds");
        let count = params.rounds.unwrap_or(rounds - first);
        ensure!(count <= rounds - first, Parameter, "rounds is {count} from round {first}, but the model has {rounds}");
        let start_of = |round| self.trees.partition_point(|tree| tree.round < round);
        Ok(start_of(first)..start_of(first + count))
    }

    /// The forest that by default predicts what this one does under `params`.
    pub(crate) fn narrowed(&self, params: &PredictParams) -> Result<Self> {
        let (kept, mut forest) = (self.trees_of(params)?, self.clone());
        forest.trees.truncate(kept.end);
        forest.trees.drain(..kept.start);
        forest.trees.iter_mut().for_each(|tree| tree.round -= params.first_round);
        if forest.trees.len() < self.trees.len() {
            forest.drop_notes_on_rounds();
        }
        if params.raw {
            (forest.link, forest.averages_rounds) = (Link::Identity, false);
        }
        Ok(forest)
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

    pub(crate) fn check_columns(&self, cols: usize) -> Result<()> {
        let features = self.features;
        ensure!(cols == features, Argument, "the data has {cols} columns, but the model was trained on {features}");
        Ok(())
    }

    fn check_feature(&self, feature: usize) -> Result<()> {
        ensure!(feature < self.features, Argument, "there is no feature {feature}: the model has {}", self.features);
        Ok(())
    }

    /// Checks all that scoring relies on.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        let (features, names) = (self.features, self.feature_names.len());
        ensure!(
            (1..=MAX_FEATURES).contains(&features),
            Format,
            "the model has {features} features; the limit is 1 to {MAX_FEATURES}"
        );
        ensure!(names == 0 || names == features, Format, "the model has {names} names for {features} features");
        let named = self.category_names.keys().all(|&feature| feature < features);
        ensure!(named, Format, "the model names categories of a feature that it does not have");
        let outputs = self.outputs();
        ensure!(
            (1..=MAX_OUTPUTS).contains(&outputs),
            Format,
            "the model has {outputs} outputs; the limit is 1 to {MAX_OUTPUTS}"
        );
        let finite = self.starting_scores.iter().chain(&self.coefficients).all(|number| number.is_finite());
        ensure!(
            finite && self.link.is_usable(),
            Format,
            "the model's starting scores, coefficients or link are not finite"
        );
        let coefficients = self.coefficients.len();
        ensure!(
            coefficients == 0 || coefficients == features * outputs,
            Format,
            "the model has {coefficients} coefficients for {features} features and {outputs} outputs"
        );
        let nodes: usize = self.trees.iter().map(|tree| tree.nodes.len()).sum();
        ensure!(nodes <= MAX_MODEL_NODES, Format, "the model has {nodes} nodes; the limit is {MAX_MODEL_NODES}");
        let lists = self.trees.iter().flat_map(Tree::splits).filter_map(|split| split.rule.codes());
        let codes: usize = lists.map(<[i64]>::len).sum();
        ensure!(
            codes <= MAX_MODEL_CODES,
            Format,
            "the model lists {codes} category codes; the limit is {MAX_MODEL_CODES}"
        );
        ensure!(
            self.position_bias.as_ref().is_none_or(PositionBias::is_usable),
            Format,
            "the model's position bias is malformed"
        );
        for (index, tree) in self.trees.iter().enumerate() {
            let fault = |cause| Error::Format(format!("tree {index} of the model is malformed: {cause}"));
            tree.validate(features, outputs).and_then(|()| self.check_place(index)).map_err(fault)?;
        }
        Ok(())
    }

    fn check_place(&self, index: usize) -> Result<()> {
        let (tree, last) = (&self.trees[index], index.checked_sub(1).map(|last| &self.trees[last]));
        let in_order = last.map_or(0..=0, |last| last.round..=last.round + 1).contains(&tree.round);
        ensure!(in_order, Format, "its round, {}, is out of order", tree.round);
        let has_vectors = |tree: &Tree| matches!(tree.leaves, Leaves::Vectors(_));
        ensure!(has_vectors(tree) == has_vectors(&self.trees[0]), Format, "only some of the trees have vector leaves");
        Ok(())
    }
}
