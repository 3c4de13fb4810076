//! A forest at a glance.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{Forest, Leaves, Origin, Tree};

/// A forest's kind and size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The library that trained it: `ferroboost`, `xgboost` or `lightgbm`.
    pub origin: &'static str,
    /// Its objective, as that library names it.
    pub objective: String,
    /// The [name](crate::Link::name) of its link.
    pub link: &'static str,
    /// Whether its rounds are averaged rather than added.
    pub averages_rounds: bool,
    /// The number of columns that it scores.
    pub features: usize,
    /// The features that have category names or are split by category, in increasing order.
    pub categorical_features: Vec<usize>,
    /// The number of raw scores that a row has.
    pub outputs: usize,
    /// The number of boosting rounds.
    pub rounds: usize,
    /// The number of trees.
    pub trees: usize,
    /// The number of leaves in all of them.
    pub leaves: usize,
    /// The most splits above any leaf.
    pub greatest_depth: usize,
    /// What the leaves hold: `constant`, `vector` or `linear`, or `none` if there are no trees.
    pub leaf_kind: &'static str,
    /// The number of a linear model's coefficients.
    pub coefficients: usize,
    /// Notes that don't affect scoring.
    pub attributes: BTreeMap<String, String>,
}

impl Summary {
    /// Its fields as one JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }
}

impl Forest {
    /// Its kind and size.
    pub fn summary(&self) -> Summary {
        let by_category = self.trees.iter().flat_map(Tree::splits).filter(|split| split.rule.codes().is_some());
        let mut categorical = BTreeSet::from_iter(self.category_names.keys().copied());
        categorical.extend(by_category.map(|split| split.feature));
        let leaf_kind = self.trees.iter().find_map(|tree| match tree.leaves {
            Leaves::Constant => None,
            Leaves::Vectors(_) => Some("vector"),
            Leaves::Linear(_) => Some("linear"),
        });
        Summary {
            origin: match self.origin {
                Origin::Ferroboost => "ferroboost",
                Origin::Xgboost => "xgboost",
                Origin::Lightgbm => "lightgbm",
            },
            objective: self.objective.clone(),
            link: self.link.name(),
            averages_rounds: self.averages_rounds,
            features: self.features,
            categorical_features: categorical.into_iter().collect(),
            outputs: self.outputs(),
            rounds: self.rounds(),
            trees: self.trees.len(),
            leaves: self.trees.iter().map(|tree| tree.nodes.len().div_ceil(2)).sum(),
            greatest_depth: self.trees.iter().flat_map(Tree::depths).max().unwrap_or(0),
            leaf_kind: leaf_kind.unwrap_or(if self.trees.is_empty() { "none" } else { "constant" }),
            coefficients: self.coefficients.len(),
            attributes: self.attributes.clone(),
        }
    }
}
