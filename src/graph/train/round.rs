//! One round, which is committed whole or leaves no trace.

use super::derive::Derivatives;
use super::{Moment, Trainer};
use crate::Result;
use crate::graph::module::Kind;
use crate::graph::pass::{ParameterGradients, Pass};
use crate::graph::value::{Value, copy_of};

impl Trainer {
    /// Returns whether a round was added, which it is unless it is cancelled.
    pub(super) fn train_round(&mut self) -> Result<bool> {
        self.catch_up()?;
        let (Derivatives { boosters, parameters, progress }, mut pass) = (self.derive()?, self.now.pass.clone());
        let plan = pass.plan.clone();
        self.descend(parameters, &mut pass)?;
        for ((booster, role), given) in self.boosters.iter_mut().zip(&self.roles.boosters).zip(boosters) {
            let loss = role.sole_loss.and_then(|at| self.losses[at].ordinary.as_ref()).map(|it| &*it.loss);
            if !booster
                .grow([given[0].view(), given[1].view()], loss, &self.control.token)
                .map_err(plan.at(role.slot))?
            {
                return Ok(false);
            }
            pass.values[role.slot] = Some(Value::computed(copy_of(booster.scores()?)?));
        }
        for (slot, step) in plan.each_step().filter(|&(slot, _)| self.roles.is_needed[slot] && self.roles.moves[slot]) {
            if !matches!(step.place.module.role(), Kind::Booster(_)) {
                pass.run(slot)?;
            }
        }
        let values = self.monitor.measure(&pass, &self.roles, &self.losses)?;
        // A callback may have changed a module.
        self.check_current()?;

        let trees = self.boosters.iter().map(|booster| booster.forest().trees.len()).collect();
        let next = Moment { rounds: self.now.rounds + 1, pass, trees, progress };
        if self.monitor.record(self.now.rounds, &values, self.best_round(), self.params.min_improvement) {
            self.best = Some(next.clone());
        }
        self.commit(next);
        Ok(true)
    }

    /// Takes back from the boosters any round that failed or was rolled back.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.check_current()?;
        self.boosters.iter_mut().try_for_each(|booster| booster.rewind(self.now.rounds))
    }

    /// Takes a step on the parameters of `pass`.
    fn descend(&self, gradients: ParameterGradients, pass: &mut Pass) -> Result<()> {
        for (slot, gradients) in gradients {
            for (learnt, gradient) in pass.parameters[slot].iter_mut().zip(gradients) {
                *learnt = self.params.step(learnt, gradient / self.total_weight).map_err(pass.plan.at(slot))?;
            }
        }
        Ok(())
    }

    /// Makes `moment` the state of the trainer and of the graph's modules.
    pub(super) fn commit(&mut self, moment: Moment) {
        let (plan, roles) = (&moment.pass.plan, &self.roles);
        let (mut boosters, mut losses) = (self.boosters.iter().zip(&moment.trees), moment.progress.iter());
        for ((slot, step), version) in plan.each_step().zip(&mut self.versions) {
            let module = &step.place.module;
            match module.role() {
                Kind::Booster(node) if roles.moves[slot] && roles.is_needed[slot] => {
                    boosters.next().into_iter().for_each(|(booster, &trees)| node.adopt(booster.forest(), trees));
                }
                Kind::Loss(node) => node.state().progress = losses.next().cloned().unwrap_or_default(),
                _ if roles.learns[slot] => module.state().parameters.clone_from(&moment.pass.parameters[slot]),
                _ => continue,
            }
            *version = module.note_change();
        }
        self.now = moment;
    }
}
