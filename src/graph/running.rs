//! Forward, backward and prediction.

use std::sync::Arc;

use super::module::Kind;
use super::pass::{Backwards, Flow, Pass, each_leaf};
use super::plan::Plan;
use super::value::{accumulate, array_of, copy_of, spell, zeros};
use super::{Graph, Module, Nested, within};
use crate::base::error::ensure;
use crate::{Error, Matrix, Result};

/// The last forward pass, and any backward pass since.
pub(super) struct Trace {
    pass: Pass,
    versions: Vec<u64>,
    gradients: Option<Flow>,
}

impl Graph {
    /// Runs each node once on `data`, which is nested like the inputs, and keeps the values for [`Self::backward`].
    /// The result is nested like the outputs.
    pub fn forward<'a, 'b: 'a>(&self, data: impl Into<Nested<&'a Matrix<'b>>>) -> Result<Nested<Matrix<'static>>> {
        let (data, plan) = (data.into().checked()?, self.plan()?);
        let versions = plan.versions();
        let mut pass = Pass::new(plan.clone(), data, &vec![true; plan.slots()], self.threads())?;
        plan.each_step().try_for_each(|(slot, _)| pass.run(slot))?;
        let outputs = results(&pass, &plan.outputs)?;
        self.graph_state().trace = Some(Arc::new(Trace { pass, versions, gradients: None }));
        Ok(outputs)
    }

    /// Like [`Self::forward`], but it runs only the nodes that the outputs need, and keeps nothing. Other data, such
    /// as labels, may be absent. Any number of threads may call it at once.
    pub fn predict<'a, 'b: 'a>(&self, data: impl Into<Nested<&'a Matrix<'b>>>) -> Result<Nested<Matrix<'static>>> {
        let (data, plan) = (data.into().checked()?, self.plan()?);
        self.compute(&plan, data, &plan.outputs)
    }

    /// Like [`Self::predict`], for the output of any one `node`, at any depth.
    pub fn predict_at<'a, 'b: 'a>(
        &self,
        node: &Module,
        data: impl Into<Nested<&'a Matrix<'b>>>,
    ) -> Result<Matrix<'static>> {
        let (data, plan) = (data.into().checked()?, self.plan()?);
        self.compute(&plan, data, &Nested::Leaf(plan.slot_of(node)?))?.into_leaf()
    }

    fn compute(
        &self,
        plan: &Arc<Plan>,
        data: Nested<&Matrix>,
        wanted: &Nested<usize>,
    ) -> Result<Nested<Matrix<'static>>> {
        let is_needed = plan.sources(wanted.leaves().copied());
        let mut pass = Pass::new(plan.clone(), data, &is_needed, self.threads())?;
        let (steps, mut readers) =
            (|| plan.each_step().filter(|&(slot, _)| is_needed[slot]), vec![0usize; plan.slots()]);
        steps().flat_map(|(_, step)| &step.inputs).chain(wanted.leaves()).for_each(|&slot| readers[slot] += 1);
        for (slot, step) in steps() {
            pass.run(slot)?;
            for &input in &step.inputs {
                readers[input] -= 1;
                pass.values[input].take_if(|_| readers[input] == 0);
            }
        }
        results(&pass, wanted)
    }

    /// Takes `gradients` nested like the outputs, where one that is absent is 0, and returns them nested like the
    /// inputs. It adds to the gradient of each parameter that is not frozen.
    ///
    /// Sparse data gets no gradient, nor does data that serves only as features, indices, labels or a matrix.
    pub fn backward<'a, 'b: 'a>(
        &self,
        gradients: impl Into<Nested<&'a Matrix<'b>>>,
    ) -> Result<Nested<Matrix<'static>>> {
        let (gradients, trace) = (gradients.into().checked()?, self.trace()?);
        let (pass, plan) = (&trace.pass, &trace.pass.plan);
        let (wants, mut flow) = (takes_gradient(pass), vec![None; plan.slots()]);
        each_leaf(&plan.outputs, gradients, "gradient", |slot, gradient, path| {
            let (Some(gradient), shape) = (gradient, pass.value(slot).shape()) else { return Ok(()) };
            ensure!(
                gradient.shape() == shape,
                Shape,
                "{path} is {}, but that output is {}",
                spell(gradient.shape()),
                spell(shape)
            );
            if wants[slot] {
                accumulate(&mut flow[slot], array_of(gradient).map_err(|error| within(path, error))?);
            }
            Ok(())
        })?;
        let of_parameters = pass.pull(Backwards::Gradient, &mut flow, &wants, &pass.learners())?;
        let of_input = |&slot: &usize| match wants[slot] {
            true => gradient_in(pass, &flow, slot).map(Nested::Leaf),
            false => Ok(Nested::Absent),
        };
        let of_inputs = plan.inputs.replace(&mut { of_input })?;
        for (slot, gradients) in of_parameters {
            let sums = &mut plan.step(slot).place.module.state().gradients;
            sums.iter_mut().zip(gradients).for_each(|(sum, gradient)| accumulate(sum, gradient));
        }
        let (pass, versions) = (pass.clone(), trace.versions.clone());
        self.graph_state().trace = Some(Arc::new(Trace { pass, versions, gradients: Some(flow) }));
        Ok(of_inputs)
    }

    /// The output of `node` in the last forward pass.
    pub fn value_at(&self, node: &Module) -> Result<Matrix<'static>> {
        let pass = &self.trace()?.pass;
        pass.value(pass.plan.slot_of(node)?).to_matrix()
    }

    /// The gradient at the output of `node` in the backward pass that followed it.
    pub fn gradient_at(&self, node: &Module) -> Result<Matrix<'static>> {
        let trace = self.trace()?;
        let flow =
            trace.gradients.as_ref().ok_or_else(|| Error::State("no backward has followed the last forward".into()))?;
        gradient_in(&trace.pass, flow, trace.pass.plan.slot_of(node)?)
    }

    fn trace(&self) -> Result<Arc<Trace>> {
        let trace = self.graph_state().trace.clone();
        let is_current = |it: &Arc<Trace>| it.pass.plan.is_current(self) && it.pass.plan.versions() == it.versions;
        let stale = || Error::State("there has been no forward since the graph was last edited or updated".into());
        trace.filter(is_current).ok_or_else(stale)
    }
}

impl Pass {
    /// By slot, whether the step has parameters that are not frozen.
    pub fn learners(&self) -> Vec<bool> {
        let learns = |(slot, own): (usize, &Vec<_>)| !own.is_empty() && !self.plan.step(slot).place.module.is_frozen();
        self.parameters.iter().enumerate().map(learns).collect()
    }
}

fn results(pass: &Pass, slots: &Nested<usize>) -> Result<Nested<Matrix<'static>>> {
    slots.replace(&mut |&slot| pass.value(slot).to_matrix().map(Nested::Leaf))
}

fn gradient_in(pass: &Pass, flow: &Flow, slot: usize) -> Result<Matrix<'static>> {
    let gradient = flow[slot].as_ref().map(|it| it.view());
    gradient.map_or_else(|| zeros(pass.value(slot).shape()), copy_of).map(Matrix::from)
}

/// By slot, whether a value is dense and is not read only as a constant.
fn takes_gradient(pass: &Pass) -> Vec<bool> {
    let (plan, mut takes) = (&pass.plan, vec![None; pass.plan.slots()]);
    plan.outputs.leaves().for_each(|&slot| takes[slot] = Some(true));
    for (slot, step) in plan.each_step().rev() {
        let module = &step.place.module;
        let is_passed_on = !matches!(module.role(), Kind::Input) || takes[slot] != Some(false);
        for (at, &input) in step.inputs.iter().enumerate() {
            *takes[input].get_or_insert(false) |= is_passed_on && module.passes_gradient_to(at);
        }
    }
    takes.into_iter().enumerate().map(|(slot, takes)| takes != Some(false) && !pass.value(slot).is_sparse()).collect()
}
