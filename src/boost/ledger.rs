//! The state of training: the forest, and what each round did to it.

use serde::{Deserialize, Serialize};

use super::dropout::Dropped;
use crate::base::lists;
use crate::{Forest, PositionBias};

/// A round that is complete.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    /// The number of trees in the forest after it.
    pub trees: usize,
    pub dropped: Option<Dropped>,
    /// The position bias after it.
    pub bias: Option<PositionBias>,
    /// The best round so far.
    pub best: Option<usize>,
}

/// What a linear booster's round changes.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Terms {
    pub starting_scores: Vec<f64>,
    #[serde(deserialize_with = "lists::list")]
    pub coefficients: Vec<f64>,
}

impl Terms {
    pub fn of(forest: &Forest) -> Self {
        Self { starting_scores: forest.starting_scores.clone(), coefficients: forest.coefficients.clone() }
    }

    pub fn put_in(self, forest: &mut Forest) {
        (forest.starting_scores, forest.coefficients) = (self.starting_scores, self.coefficients);
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// Its trees are as they were grown, and its position bias is that before the first record.
    pub forest: Forest,
    /// The first trees, which came with a model that is being continued.
    pub inherited: usize,
    #[serde(deserialize_with = "lists::list")]
    pub records: Vec<Record>,
    /// A linear model as it was after the best round. Rounds overwrite it, and there is no room for them all.
    pub best_terms: Option<Terms>,
}

impl Ledger {
    pub fn new(forest: Forest) -> Self {
        Self { inherited: forest.trees.len(), forest, records: Vec::new(), best_terms: None }
    }

    /// The number of inherited rounds.
    pub fn first_round(&self) -> usize {
        self.forest.trees[..self.inherited].last().map_or(0, |tree| tree.round + 1)
    }

    pub fn rounds(&self) -> usize {
        self.first_round() + self.records.len()
    }

    /// The number of trees after the first `records`.
    pub fn trees_after(&self, records: usize) -> usize {
        self.records[..records].last().map_or(self.inherited, |record| record.trees)
    }

    /// The number of trees in the rounds that are complete.
    pub fn settled_trees(&self) -> usize {
        self.trees_after(self.records.len())
    }

    pub fn bias(&self) -> Option<&PositionBias> {
        self.records.last().map_or(&self.forest.position_bias, |record| &record.bias).as_ref()
    }

    pub fn best_round(&self) -> Option<usize> {
        self.records.last().and_then(|record| record.best)
    }

    /// For each tree, the share of its values that dropout has left it after the first `records`.
    pub fn decay_after(&self, records: usize) -> Vec<f64> {
        let mut decay = vec![1.0; self.trees_after(records)];
        self.records[..records].iter().flat_map(|record| &record.dropped).for_each(|it| it.shrink(&mut decay));
        decay
    }

    /// Notes that the last round is the best so far.
    pub fn keep_terms(&mut self) {
        self.best_terms = (!self.forest.coefficients.is_empty()).then(|| Terms::of(&self.forest));
    }

    /// The model as it was after `rounds`. For a linear booster, that must be the last round or the best.
    pub fn forest_after(&self, rounds: usize) -> Forest {
        let (records, mut forest) = (rounds - self.first_round(), self.forest.clone());
        forest.trees.truncate(self.trees_after(records));
        forest.trees.iter_mut().zip(self.decay_after(records)).for_each(|(tree, decay)| tree.scale(decay));
        if let Some(record) = self.records[..records].last() {
            forest.position_bias = record.bias.clone();
        }
        if let Some(terms) = self.best_terms.as_ref().filter(|_| rounds < self.rounds()) {
            terms.clone().put_in(&mut forest);
        }
        forest
    }
}
