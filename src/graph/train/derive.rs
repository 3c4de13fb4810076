//! A round's derivatives: the gradient G, the reach r and the hessian H. See docs/graph.md for the rule.

use ndarray::Array2;

use super::Trainer;
use crate::graph::bound_loss::Derived;
use crate::graph::loss::Progress;
use crate::graph::pass::{Backwards, Flow, ParameterGradients};
use crate::graph::value::{accumulate, check_finite, filled, zeros};
use crate::{Error, Result};

pub(super) struct Derivatives {
    /// Each booster's G and H.
    pub boosters: Vec<[Array2<f64>; 2]>,
    pub parameters: ParameterGradients,
    /// Each loss's, after the round.
    pub progress: Vec<Progress>,
}

impl Trainer {
    pub(super) fn derive(&self) -> Result<Derivatives> {
        let (pass, roles, plan) = (&self.now.pass, &self.roles, &self.now.pass.plan);
        let (mut gradients, mut curvatures): (Flow, Flow) = (vec![None; plan.slots()], vec![None; plan.slots()]);
        let (reaches, mut progress) = (self.reaches()?, Vec::new());
        for (at, &slot) in roles.losses.iter().enumerate() {
            let (scores, derived) = (plan.step(slot).inputs[0], self.derive_loss(at).map_err(plan.at(slot))?);
            accumulate(&mut gradients[scores], derived.gradients);
            if let Some(reach) = reaches[scores].as_ref().filter(|_| roles.wants_curvature[scores]) {
                accumulate(&mut curvatures[scores], derived.hessians * reach);
            }
            progress.push(derived.progress);
        }
        drop(reaches);
        let parameters = pass.pull(Backwards::Gradient, &mut gradients, &roles.wants_gradient, &roles.learns)?;
        pass.pull(Backwards::Curvature, &mut curvatures, &roles.wants_curvature, &roles.learns)?;

        let mut boosters = Vec::new();
        for booster in &roles.boosters {
            let (slot, shape) = (booster.slot, pass.value(booster.slot).shape());
            let take = |flow: &mut Flow| flow[slot].take().map_or_else(|| zeros(shape), Ok);
            let hessians = if booster.has_unit_hessian { filled(shape, 1.0)? } else { take(&mut curvatures)? };
            let pair = [take(&mut gradients)?, hessians];
            check(&pair).map_err(plan.at(slot))?;
            boosters.push(pair);
        }
        Ok(Derivatives { boosters, parameters, progress })
    }

    fn derive_loss(&self, at: usize) -> Result<Derived> {
        let pass = &self.now.pass;
        let scores = pass.value(pass.plan.step(self.roles.losses[at]).inputs[0]);
        let sole_booster = self.roles.sole_boosters[at].map(|booster| &self.boosters[booster]);
        let draws_query = |id| sole_booster.is_none_or(|booster| booster.draws_query(id));
        self.losses[at].derive(scores, &self.now.progress[at], &draws_query, pass.threads)
    }

    /// How far each value can move, to first order, if no booster's score moves by more than 1.
    fn reaches(&self) -> Result<Flow> {
        let (pass, needs_reach) = (&self.now.pass, &self.roles.needs_reach);
        let mut reaches: Flow = vec![None; pass.plan.slots()];
        for booster in self.roles.boosters.iter().filter(|booster| needs_reach[booster.slot]) {
            reaches[booster.slot] = Some(filled(pass.value(booster.slot).shape(), 1.0)?);
        }
        for (slot, _) in pass.plan.each_step().filter(|&(slot, _)| needs_reach[slot]) {
            if reaches[slot].is_none() {
                reaches[slot] = Some(pass.push(slot, &reaches)?);
            }
        }
        Ok(reaches)
    }
}

fn check([gradients, hessians]: &[Array2<f64>; 2]) -> Result<()> {
    check_finite(gradients.view(), "gradient")?;
    check_finite(hessians.view(), "hessian")?;
    let negative = hessians.iter().position(|&hessian| hessian < 0.0).map(|at| at / hessians.ncols());
    negative.map_or(Ok(()), |row| {
        Err(Error::Value(format!("the hessian in row {row} is negative; an `abs_` method must give magnitudes")))
    })
}
