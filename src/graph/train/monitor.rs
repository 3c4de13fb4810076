//! Metrics on further masks of the losses, from the forward pass that training makes anyway.

use super::Trainer;
use super::roles::Roles;
use crate::base::error::ensure;
use crate::dataset::Targets;
use crate::graph::Module;
use crate::graph::bound_loss::{BoundLoss, mean_gaussian_nll, targets};
use crate::graph::pass::Pass;
use crate::metric::Meter;
use crate::{Curve, Error, Metric, Result};

#[derive(Default)]
pub(super) struct Monitor {
    sets: Vec<Set>,
    /// For each of the `sets`, each of its metrics.
    curves: Vec<Curve>,
    /// The curve that decides the best round.
    watched: usize,
}

struct Set {
    /// Among the trainer's.
    loss: usize,
    targets: Targets,
    /// None for the Gaussian, which is its own metric.
    meters: Vec<Meter>,
}

impl Monitor {
    /// A value for each curve.
    pub fn measure(&mut self, pass: &Pass, roles: &Roles, losses: &[BoundLoss]) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        for Set { loss, targets, meters } in &mut self.sets {
            let (slot, loss) = (roles.losses[*loss], &losses[*loss]);
            let scores =
                loss.by_column(pass.value(pass.plan.step(slot).inputs[0]), targets).map_err(pass.plan.at(slot))?;
            let (flat, workers) = (scores.as_slice().expect("a copy is row-major"), loss.workers(pass.threads)?);
            match &loss.ordinary {
                Some(it) => {
                    for meter in meters {
                        values.push(meter.measure(flat, it.loss.link(), &workers)?);
                    }
                }
                None => values.push(mean_gaussian_nll(scores.view(), targets, &workers)),
            }
        }
        Ok(values)
    }

    /// Adds the `values` of the round after the first `rounds`, and says whether that beats the `best` round.
    pub fn record(&mut self, rounds: usize, values: &[f64], best: Option<usize>, least: f64) -> bool {
        let is_improved = |curve: &Curve| curve.is_improved_by(values[self.watched], best.map(|best| best - 1), least);
        let is_best = self.curves.get(self.watched).is_some_and(is_improved);
        for (curve, &value) in self.curves.iter_mut().zip(values) {
            curve.values.truncate(rounds);
            curve.values.push(value);
        }
        is_best
    }
}

impl Trainer {
    /// Measures the `metrics` of `loss` after every round, on the rows or queries that `mask` selects. Sets are numbered
    /// from 0 as they are added, which must be before the first round.
    pub fn add_validation(&mut self, loss: &Module, mask: &[bool]) -> Result<()> {
        self.check_untrained("add validation masks")?;
        let plan = &self.now.pass.plan;
        let slot = loss.loss_node().and_then(|_| plan.slot_of(loss))?;
        let set = self.validation_set(loss, slot, mask).map_err(plan.at(slot))?;
        let mut names =
            Vec::from_iter(set.meters.iter().map(|it| (it.metric.to_string(), it.metric.higher_is_better())));
        if names.is_empty() {
            names.push((loss.kind().into(), false));
        }
        let Monitor { sets, curves, .. } = &mut self.monitor;
        let curve =
            |(metric, higher_is_better)| Curve { set: sets.len(), metric, higher_is_better, values: Vec::new() };
        curves.extend(names.into_iter().map(curve));
        sets.push(set);
        Ok(())
    }

    fn validation_set(&self, loss: &Module, slot: usize, mask: &[bool]) -> Result<Set> {
        let (at, node, pass) = (self.roles.losses.partition_point(|&it| it < slot), loss.loss_node()?, &self.now.pass);
        let (bound, state) = (&self.losses[at], node.state().clone());
        let targets =
            targets(node, &state, Some(mask), pass.value(pass.plan.step(slot).inputs[1]), bound.targets.rows())?;
        let Some(ordinary) = &bound.ordinary else { return Ok(Set { loss: at, targets, meters: Vec::new() }) };
        let params = &ordinary.params;
        let metrics = if params.metrics.is_empty() { &[Metric::default_for(params)] } else { &params.metrics[..] };
        let meters = metrics.iter().map(|&metric| Meter::new(metric, &targets, params, ordinary.loss.outputs()));
        Ok(Set { loss: at, meters: meters.collect::<Result<_>>()?, targets })
    }

    /// Lets `metric` on `set` decide the best round, and so early stopping, in place of the first of each.
    pub fn watch(&mut self, set: usize, metric: &str) -> Result<()> {
        let found = self.curves().iter().position(|curve| curve.set == set && curve.metric == metric);
        let found =
            found.ok_or_else(|| Error::Argument(format!("`{metric}` is not measured on validation set {set}")))?;
        self.check_untrained("choose the metric to watch").map(|()| self.monitor.watched = found)
    }

    /// Every metric on every validation set, by set. Rounds that were rolled back stay in them until training goes on.
    pub fn curves(&self) -> &[Curve] {
        &self.monitor.curves
    }

    fn check_untrained(&self, action: &str) -> Result<()> {
        ensure!(self.rounds() == 0, State, "{action} before training; {} rounds are already done", self.rounds());
        self.check_current()
    }
}
