//! Slicing and merging models.

use std::ops::Range;

use super::Model;
use crate::base::error::ensure;
use crate::{Forest, Result};

impl Model {
    /// The model of every `step`th round of `rounds`, which count from 0. It keeps the starting scores.
    pub fn slice(&self, rounds: Range<usize>, step: usize) -> Result<Self> {
        let (Range { start, end }, count) = (&rounds, self.forest().rounds());
        ensure!(step > 0, Argument, "the step is 0; it must be at least 1");
        ensure!(start <= end, Argument, "the slice starts at round {start}, after its end at {end}");
        ensure!(*end <= count, Argument, "the slice ends at round {end}, but the model has {count} rounds");
        self.derive(|forest| forest.of_rounds(rounds.step_by(step)))
    }

    /// The model of the given rounds, in any order and with any repeats. It keeps the starting scores.
    pub fn select_rounds(&self, rounds: &[usize]) -> Result<Self> {
        self.derive(|forest| forest.of_rounds(rounds.iter().copied()))
    }

    /// This model, followed by the rounds of `later`.
    ///
    /// The starting scores count once. Those of `later` must be 0, as when it was trained on base scores from this
    /// model, or this model's own, as when both are slices of one model.
    pub fn append(&self, later: &Self) -> Result<Self> {
        self.derive(|forest| forest.followed_by(later.forest()))
    }

    /// The model whose scores before the link are the sum of those of `parts`, each times its weight.
    pub fn blend(parts: &[(&Self, f64)]) -> Result<Self> {
        let forests = Vec::from_iter(parts.iter().map(|&(model, weight)| (model.forest(), weight)));
        Forest::blend(&forests).and_then(Self::of_valid)
    }
}
