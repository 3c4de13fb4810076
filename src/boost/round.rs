//! One round, which is committed whole or leaves no trace.

use std::ops::ControlFlow;
use std::time::Instant;

use super::custom::Given;
use super::dropout::Dropped;
use super::grower::Source;
use super::ledger::{Record, Terms};
use super::{Booster, schedule};
use crate::base::buffer::Buffer;
use crate::base::workers::Workers;
use crate::objective::{Round, Units};
use crate::{PositionBias, Result};

/// A call of so many rounds gives its gradients' memory back, as getting it again costs little beside them.
const ROUNDS_WORTH_FRESH_PAGES: usize = 16;

/// What is settled about a round before its gradients are.
pub(super) struct Plan {
    /// From 0.
    pub number: usize,
    /// With dropout's factor.
    pub learning_rate: f64,
    pub dropped: Option<Dropped>,
    /// Whether the round corrects the training sheet's basis rather than its scores.
    pub has_basis: bool,
}

/// A round that lacks only the caller's own metrics.
struct Advance {
    bias: Option<PositionBias>,
    /// For each curve.
    values: Vec<f64>,
}

impl Booster {
    /// Trains `rounds` more rounds, or fewer if there comes to be a [`Self::stop_reason`].
    ///
    /// If a round fails, the booster is as it was after the round before.
    pub fn train(&mut self, rounds: usize) -> Result<()> {
        self.train_with(rounds, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::train`], calling `progress` on this thread after each round. It may end the call early.
    pub fn train_with(&mut self, rounds: usize, mut progress: impl FnMut(&Self) -> ControlFlow<()>) -> Result<()> {
        let (workers, before) = (self.get_ready()?, self.rounds());
        for _ in 0..rounds {
            if !self.train_round(&workers, None)? || self.group().any(progress(self).is_break()) {
                break;
            }
        }
        if self.rounds() >= before + ROUNDS_WORTH_FRESH_PAGES
            && let Ok(untouched) = Buffer::zeroed(self.pairs.len())
        {
            self.pairs = untouched;
        }
        self.group().agree(Ok(()))
    }

    pub(super) fn get_ready(&self) -> Result<Workers> {
        self.group().share_failure(self.monitor.check_ready(&self.params).and_then(|()| Workers::new(self.threads)))
    }

    /// Returns whether a round was added, which it is unless there is a [`Self::stop_reason`].
    pub(super) fn train_round(&mut self, workers: &Workers, given: Option<Given>) -> Result<bool> {
        let group = self.group().clone();
        group.share_failure(self.mend(workers))?;
        self.control.compare(&self.params, &group);
        if self.stop_reason().is_some() {
            return group.agree(Ok(false));
        }
        let (started, terms) = (Instant::now(), self.solver.is_some().then(|| Terms::of(&self.ledger.forest)));
        let outcome = group.share_failure(self.try_round(workers, given));
        // Scores that went down with their device are replayed.
        self.is_torn |= outcome.is_err() && self.sheets[0].scores.read().is_err();
        if self.is_torn {
            terms.into_iter().for_each(|terms| terms.put_in(&mut self.ledger.forest));
            // The round's own error says more. If this fails too, the next round tries again.
            let _ = self.mend(workers);
        }
        self.control.spent += started.elapsed();
        self.control.compare(&self.params, &group);
        outcome
    }

    fn try_round(&mut self, workers: &Workers, given: Option<Given>) -> Result<bool> {
        let plan = self.plan(workers)?;
        let units = self.take_derivatives(&plan, given)?;
        let Some(Advance { bias, mut values }) = self.advance(workers, &plan, units)? else {
            return self.group().agree(Ok(false));
        };
        self.monitor.measure_custom(&self.sheets, self.divisor(), &mut values)?;
        self.group().agree(Ok(()))?;
        let is_best = self.monitor.record(&values, self.best_index(), self.params.boosting.min_improvement);
        let best = if is_best { Some(plan.number + 1) } else { self.ledger.best_round() };
        self.ledger.records.push(Record { trees: self.ledger.forest.trees.len(), dropped: plan.dropped, bias, best });
        if is_best && self.keeps_own_best {
            self.ledger.keep_terms();
        }
        self.is_torn = false;
        Ok(true)
    }

    /// Plans the next round, and readies the scores that it corrects.
    pub(super) fn plan(&mut self, workers: &Workers) -> Result<Plan> {
        let (number, sheet) = (self.ledger.rounds(), &mut self.sheets[0]);
        let rate = schedule::learning_rate(&self.params, number);
        let dropped = Dropped::draw(&self.params, &self.ledger, rate);
        if let Some(dropped) = &dropped {
            sheet.thin(&self.ledger, dropped, workers)?;
        } else if !self.centre.is_empty() && sheet.basis.is_empty() {
            sheet.basis = sheet.constant_scores(&self.centre, workers)?;
        }
        let learning_rate = dropped.as_ref().map_or(rate, |dropped| rate * dropped.share);
        Ok(Plan { number, learning_rate, has_basis: dropped.is_some() || !self.centre.is_empty(), dropped })
    }

    /// `given` are the units of the caller's derivatives, if the pairs hold those. `None` if it was cancelled.
    fn advance(&mut self, workers: &Workers, plan: &Plan, given: Option<Units>) -> Result<Option<Advance>> {
        let bias = if given.is_some() { self.ledger.bias().cloned() } else { self.derive(workers, plan)? };
        let units = given.unwrap_or_else(|| self.loss.units());
        if self.solver.is_some() {
            let Some(terms) = self.descend(workers, plan, units, given.is_none())? else { return Ok(None) };
            self.is_torn = true;
            terms.put_in(&mut self.ledger.forest);
            for sheet in &mut self.sheets {
                sheet.scores = sheet.replayed(&self.ledger, 0, workers)?.into();
            }
        } else {
            if !self.grow_trees(workers, plan, units, if given.is_some() { Source::Caller } else { Source::Own })? {
                return Ok(None);
            }
            self.is_torn = true;
            for sheet in &mut self.sheets[1..] {
                sheet.add_round(&self.ledger, plan.dropped.as_ref(), workers)?;
            }
        }
        let values = self.monitor.measure(&self.sheets, self.divisor(), self.loss.link(), workers)?;
        Ok(Some(Advance { bias, values }))
    }

    /// Fills the learner's pairs from the loss, and returns the position bias for the next round.
    pub(super) fn derive(&mut self, workers: &Workers, plan: &Plan) -> Result<Option<PositionBias>> {
        if self.learner.is_on_device() { self.derive_on_device(plan) } else { self.derive_on_host(workers, plan) }
    }

    pub(super) fn derive_on_host(&mut self, workers: &Workers, plan: &Plan) -> Result<Option<PositionBias>> {
        let (number, isa, sheet) = (plan.number, self.isa, &self.sheets[0]);
        let sample = self.sampler.draw(number, isa);
        let scores = sheet.to_correct(plan.has_basis)?;
        let draws_query = &|id| sample.any_tree_has_query(id);
        let round = Round { number, scores, bias: self.ledger.bias(), draws_query, isa, workers };
        self.loss.gradients(&round, bytemuck::cast_slice_mut(&mut self.pairs))
    }

    /// What raw scores are divided by before the link, once the round that is under way is complete.
    fn divisor(&self) -> f64 {
        if self.ledger.forest.averages_rounds { (self.rounds() + 1) as f64 } else { 1.0 }
    }

    /// Removes a round that failed after it had reached the validation sets, which is rare enough to replay all.
    pub(super) fn mend(&mut self, workers: &Workers) -> Result<()> {
        if self.is_torn { self.rewind(self.ledger.records.len(), workers) } else { Ok(()) }
    }

    /// Goes back to the state after the first `records`.
    pub(super) fn rewind(&mut self, records: usize, workers: &Workers) -> Result<()> {
        let scores = self.sheets.iter_mut().map(|sheet| sheet.replayed(&self.ledger, records, workers));
        let scores = scores.collect::<Result<Vec<_>>>()?;
        self.sheets.iter_mut().zip(scores).for_each(|(sheet, scores)| sheet.scores = scores.into());
        self.ledger.records.truncate(records);
        self.ledger.forest.trees.truncate(self.ledger.settled_trees());
        self.monitor.truncate(records);
        self.is_torn = false;
        Ok(())
    }
}
