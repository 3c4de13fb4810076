//! New forests from old: some rounds of one, or several joined.

use std::collections::BTreeMap;

use super::{Cover, Forest, Leaves, Origin, Tree};
use crate::base::buffer::try_push;
use crate::base::error::ensure;
use crate::base::limits::MAX_MODEL_NODES;
use crate::{Error, Result};

/// XGBoost's notes on a particular round, which mean nothing once the rounds are numbered anew.
const NOTES_ON_ROUNDS: [&str; 3] = ["best_iteration", "best_ntree_limit", "best_score"];

impl Forest {
    /// The forest of the given rounds, in that order.
    pub(crate) fn of_rounds(&self, rounds: impl Iterator<Item = usize> + Clone) -> Result<Self> {
        ensure!(self.coefficients.is_empty(), Unsupported, "a linear model's rounds can't be told apart");
        if let Some(round) = rounds.clone().find(|&round| round >= self.rounds()) {
            return Err(Error::Argument(format!("there is no round {round}: the model has {}", self.rounds())));
        }
        let start_of = |round| self.trees.partition_point(|tree| tree.round < round);
        let kept = rounds.map(|round| &self.trees[start_of(round)..start_of(round + 1)]);
        check_size(kept.clone().flatten())?;
        let mut forest = self.without_trees();
        kept.into_iter().try_for_each(|trees| forest.push_rounds(trees, 1.0)).map(|()| forest)
    }

    /// This forest, and then the rounds of `later`.
    pub(crate) fn followed_by(&self, later: &Self) -> Result<Self> {
        let mut forest = Self::common_ground(&[self, later])?;
        let alike = self.averages_rounds == later.averages_rounds;
        ensure!(alike, Argument, "one model averages its rounds and the other adds them up; blend them instead");
        ensure!(later.coefficients.is_empty(), Argument, "a linear model has no rounds to append; blend it instead");
        ensure!(
            later.starting_scores == self.starting_scores || later.starting_scores.iter().all(|&score| score == 0.0),
            Argument,
            "the appended model has starting scores of its own, which would be lost; blend the models to add them up"
        );
        forest.position_bias = later.position_bias.clone().or(forest.position_bias);
        [self, later].into_iter().try_for_each(|part| forest.push_rounds(&part.trees, 1.0)).map(|()| forest)
    }

    /// The forest whose scores before the link are the weighted sum of those of `parts`.
    pub(crate) fn blend(parts: &[(&Self, f64)]) -> Result<Self> {
        let mut blend = Self::common_ground(&Vec::from_iter(parts.iter().map(|&(forest, _)| forest)))?;
        (blend.averages_rounds, blend.position_bias) = (false, None);
        blend.starting_scores.clear();
        blend.coefficients.clear();
        for (index, &(part, weight)) in parts.iter().enumerate() {
            ensure!(weight.is_finite(), Argument, "the weight of model {index} is {weight}; it must be finite");
            let factor = if part.averages_rounds { weight / part.rounds().max(1) as f64 } else { weight };
            add_scaled(&mut blend.starting_scores, &part.starting_scores, factor);
            add_scaled(&mut blend.coefficients, &part.coefficients, factor);
            blend.push_rounds(&part.trees, factor)?;
        }
        blend.validate().map_err(|cause| Error::Argument(format!("the weights are too great: {cause}")))?;
        Ok(blend)
    }

    /// The first of `forests` without its trees, with what the others know of the features, if all agree.
    fn common_ground(forests: &[&Self]) -> Result<Self> {
        let first = forests.first().ok_or_else(|| Error::Argument("there are no models to blend".into()))?;
        check_size(forests.iter().flat_map(|forest| &forest.trees))?;
        let (mut common, mut usage) = (first.without_trees(), Usage::default());
        for (index, forest) in forests.iter().enumerate() {
            let agreed = common.check_alike(forest).and_then(|()| common.learn_names(forest));
            let at_odds = |cause| Error::Argument(format!("model {index} disagrees with those before it: {cause}"));
            agreed.and_then(|()| usage.learn(forest)).map_err(at_odds)?;
            if forest.origin != common.origin {
                common.origin = Origin::Ferroboost;
            }
            // Every library sums the hessians, but not all count the rows.
            if forest.cover != common.cover {
                common.cover = Cover::Hessian;
            }
        }
        Ok(common)
    }

    fn check_alike(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.features, other.features);
        ensure!(ours == theirs, Argument, "it has {theirs} features, not {ours}");
        let (ours, theirs) = (self.outputs(), other.outputs());
        ensure!(ours == theirs, Argument, "it has {theirs} outputs, not {ours}");
        let (ours, theirs) = (self.link, other.link);
        ensure!(ours == theirs, Argument, "its link is {theirs:?}, not {ours:?}");
        let absent = |forest: &Self| if forest.absent_is_missing { "missing" } else { "0" };
        let (ours, theirs) = (absent(self), absent(other));
        ensure!(ours == theirs, Argument, "it takes an absent sparse entry for {theirs}, not {ours}");
        Ok(())
    }

    /// Takes the names that only `other` has. One list of categories may go on where the other ends.
    fn learn_names(&mut self, other: &Self) -> Result<()> {
        if let Some((feature, ours, theirs)) = first_difference(&self.feature_names, &other.feature_names) {
            return Err(Error::Argument(format!("its feature {feature} is {theirs:?}, not {ours:?}")));
        }
        if self.feature_names.is_empty() {
            self.feature_names = other.feature_names.clone();
        }
        for (&feature, names) in &other.category_names {
            let known = self.category_names.entry(feature).or_default();
            if let Some((code, ours, theirs)) = first_difference(known, names) {
                let cause = format!("category {code} of its feature {feature} is {theirs:?}, not {ours:?}");
                return Err(Error::Argument(cause));
            }
            if known.len() < names.len() {
                *known = names.clone();
            }
        }
        Ok(())
    }

    pub(crate) fn drop_notes_on_rounds(&mut self) {
        self.attributes.retain(|key, _| !NOTES_ON_ROUNDS.contains(&key.as_str()));
    }

    fn without_trees(&self) -> Self {
        let mut forest = Self {
            objective: self.objective.clone(),
            feature_names: self.feature_names.clone(),
            category_names: self.category_names.clone(),
            attributes: self.attributes.clone(),
            starting_scores: self.starting_scores.clone(),
            coefficients: self.coefficients.clone(),
            position_bias: self.position_bias.clone(),
            trees: Vec::new(),
            ..*self
        };
        forest.drop_notes_on_rounds();
        forest
    }

    /// Appends `trees`, which are whole neighbouring rounds, with their leaves multiplied by `factor`.
    fn push_rounds(&mut self, trees: &[Tree], factor: f64) -> Result<()> {
        let next = self.rounds();
        for tree in trees {
            let mut copy = Tree { round: next + (tree.round - trees[0].round), ..tree.clone() };
            copy.scale(factor);
            try_push(&mut self.trees, copy)?;
        }
        Ok(())
    }
}

/// What the trees of some forests make of the features and the leaves.
#[derive(Default)]
struct Usage {
    is_categorical: BTreeMap<usize, bool>,
    has_vectors: Option<bool>,
}

impl Usage {
    fn learn(&mut self, forest: &Forest) -> Result<()> {
        if let Some(vectors) = forest.trees.first().map(|tree| matches!(tree.leaves, Leaves::Vectors(_))) {
            let alike = *self.has_vectors.get_or_insert(vectors) == vectors;
            ensure!(alike, Argument, "it has {}", if vectors { "vector leaves" } else { "no vector leaves" });
        }
        let mut own = BTreeMap::from_iter(forest.category_names.keys().map(|&feature| (feature, true)));
        for split in forest.trees.iter().flat_map(Tree::splits) {
            *own.entry(split.feature).or_default() |= split.rule.codes().is_some();
        }
        for (feature, categorical) in own {
            let alike = *self.is_categorical.entry(feature).or_insert(categorical) == categorical;
            let kind = if categorical { "categorical, not numeric" } else { "numeric, not categorical" };
            ensure!(alike, Argument, "its feature {feature} is {kind}");
        }
        Ok(())
    }
}

fn check_size<'a>(trees: impl Iterator<Item = &'a Tree>) -> Result<()> {
    let mut nodes = 0;
    for tree in trees {
        nodes += tree.nodes.len();
        ensure!(nodes <= MAX_MODEL_NODES, Argument, "the model would have more than {MAX_MODEL_NODES} nodes");
    }
    Ok(())
}

fn first_difference<'a>(ours: &'a [String], theirs: &'a [String]) -> Option<(usize, &'a str, &'a str)> {
    let at = ours.iter().zip(theirs).position(|(ours, theirs)| ours != theirs)?;
    Some((at, &ours[at], &theirs[at]))
}

fn add_scaled(sums: &mut Vec<f64>, terms: &[f64], factor: f64) {
    sums.resize(sums.len().max(terms.len()), 0.0);
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
