//! Running a plan's steps: values forwards, gradients backwards, and the magnitudes of both.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::bound_loss::{BoundLoss, Purpose};
use super::loss::LossNode;
use super::module::Kind;
use super::parameter::Learnt;
use super::plan::Plan;
use super::value::{Value, accumulate, copy_of, filled, zeros};
use super::{Call, Nested, Operation, within};
use crate::base::error::ensure;
use crate::{Error, Matrix, Result};

/// An array for some of a plan's slots. `None` is 0.
pub(super) type Flow = Vec<Option<Array2<f64>>>;

/// The slot of a step, with the gradient of each of its parameters.
pub(super) type ParameterGradients = Vec<(usize, Vec<Array2<f64>>)>;

/// A plan's values at some parameters. A clone shares all the arrays.
#[derive(Clone)]
pub(super) struct Pass {
    pub plan: Arc<Plan>,
    /// Both by slot.
    pub values: Vec<Option<Arc<Value>>>,
    pub parameters: Vec<Vec<Learnt>>,
    pub threads: usize,
}

/// What goes backwards.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backwards {
    /// Through Jᵀ.
    Gradient,
    /// Through |J|ᵀ.
    Curvature,
}

impl Pass {
    /// Takes the `data` for the slots that are needed, and the modules' parameters. No step has run yet.
    pub fn new(plan: Arc<Plan>, data: Nested<&Matrix>, is_needed: &[bool], threads: usize) -> Result<Self> {
        let mut values = vec![None; plan.slots()];
        each_leaf(&plan.inputs, data, "input", |slot, matrix, path| {
            ensure!(matrix.is_some() || !is_needed[slot], Shape, "{path} is missing");
            let matrix = matrix.filter(|_| is_needed[slot]);
            values[slot] = matrix.map(Value::given).transpose().map_err(|error| within(path, error))?;
            Ok(())
        })?;
        let of_steps = plan.steps.iter().map(|step| step.place.module.state().parameters.clone());
        let parameters = std::iter::repeat_n(Vec::new(), plan.data).chain(of_steps).collect();
        Ok(Self { plan, values, parameters, threads })
    }

    pub fn value(&self, slot: usize) -> &Arc<Value> {
        self.values[slot].as_ref().expect("a step runs after those that it reads")
    }

    /// Runs the step with this slot.
    pub fn run(&mut self, slot: usize) -> Result<()> {
        self.values[slot] = Some(self.output(slot).map_err(self.plan.at(slot))?);
        Ok(())
    }

    fn output(&self, slot: usize) -> Result<Arc<Value>> {
        let step = self.plan.step(slot);
        let first = self.value(step.inputs[0]);
        Ok(Value::computed(match step.place.module.role() {
            Kind::Input | Kind::Graph(_) => return Ok(first.clone()),
            Kind::Booster(booster) => booster.scores(first, self.threads)?,
            Kind::Loss(loss) => {
                let progress = loss.state().progress.clone();
                filled([1, 1], self.bind(slot, loss, Purpose::Backward)?.total(first, &progress, self.threads)?)?
            }
            Kind::Operation(operation, _) => {
                let call = self.call(slot, None);
                let mut output = zeros(operation.output_shape(&call)?)?;
                operation.forward(&call, output.view_mut()).map(|()| output)?
            }
        }))
    }

    /// Binds the `loss` with this slot to its inputs.
    pub fn bind(&self, slot: usize, loss: &LossNode, purpose: Purpose) -> Result<BoundLoss> {
        let (inputs, state) = (&self.plan.step(slot).inputs, loss.state().clone());
        BoundLoss::new(loss, &state, self.value(inputs[1]), self.value(inputs[0]).shape(), purpose)
    }

    fn call<'a>(&'a self, slot: usize, output: Option<ArrayView2<'a, f64>>) -> Call<'a> {
        let inputs = self.plan.step(slot).inputs.iter().map(|&input| &**self.value(input)).collect();
        Call { inputs, parameters: &self.parameters[slot], output, threads: self.threads }
    }

    /// Sends `flow` from the last step to the first, into the slots that want it. Returns the gradients of the
    /// parameters of the steps that learn.
    pub fn pull(
        &self,
        what: Backwards,
        flow: &mut Flow,
        wants: &[bool],
        learns: &[bool],
    ) -> Result<ParameterGradients> {
        let mut of_parameters = Vec::new();
        for (slot, step) in self.plan.each_step().rev() {
            let is_wanted = |(at, &input): (usize, &usize)| wants[input] && step.place.module.passes_gradient_to(at);
            let wanted = Vec::from_iter(step.inputs.iter().enumerate().map(is_wanted));
            let learns = what == Backwards::Gradient && learns[slot];
            let Some(arrived) = flow[slot].as_ref().filter(|_| learns || wanted.contains(&true)) else { continue };
            let (inputs, parameters) =
                self.pull_step(what, slot, arrived.view(), &wanted, learns).map_err(self.plan.at(slot))?;
            for (&input, sent) in step.inputs.iter().zip(inputs) {
                sent.into_iter().for_each(|sent| accumulate(&mut flow[input], sent));
            }
            of_parameters.extend(learns.then(|| (slot, parameters.into_iter().flatten().collect())));
        }
        Ok(of_parameters)
    }

    /// What one step sends to its inputs and its parameters.
    fn pull_step(
        &self,
        what: Backwards,
        slot: usize,
        arrived: ArrayView2<f64>,
        wanted: &[bool],
        learns: bool,
    ) -> Result<(Flow, Flow)> {
        let step = self.plan.step(slot);
        let to_first = match step.place.module.role() {
            Kind::Operation(operation, _) => {
                return self.pull_operation(what, slot, &**operation, arrived, wanted, learns);
            }
            Kind::Loss(loss) => {
                let (scores, progress) = (self.value(step.inputs[0]), loss.state().progress.clone());
                let derived =
                    self.bind(slot, loss, Purpose::Backward)?.derive(scores, &progress, &|_| true, self.threads)?;
                derived.gradients * arrived[(0, 0)]
            }
            _ => copy_of(arrived)?,
        };
        Ok((vec![Some(to_first)], Vec::new()))
    }

    fn pull_operation(
        &self,
        what: Backwards,
        slot: usize,
        operation: &dyn Operation,
        arrived: ArrayView2<f64>,
        wanted: &[bool],
        learns: bool,
    ) -> Result<(Flow, Flow)> {
        let call = self.call(slot, Some(self.value(slot).dense()?));
        let room = |is_wanted: bool, shape| is_wanted.then(|| zeros(shape)).transpose();
        let mut inputs: Flow =
            wanted.iter().enumerate().map(|(at, &it)| room(it, call.shape(at))).collect::<Result<_>>()?;
        let mut parameters: Flow = call.parameters.iter().map(|it| room(learns, it.shape())).collect::<Result<_>>()?;
        let [mut to_inputs, mut to_parameters] = [&mut inputs, &mut parameters]
            .map(|all| Vec::from_iter(all.iter_mut().map(|it| it.as_mut().map(|it| it.view_mut()))));
        match what {
            Backwards::Gradient => operation.backward(&call, arrived, &mut to_inputs, &mut to_parameters)?,
            Backwards::Curvature => operation.abs_backward(&call, arrived, &mut to_inputs)?,
        }
        Ok((inputs, parameters))
    }

    /// The reach of the step with this slot, from the `reaches` of those before it.
    pub fn push(&self, slot: usize, reaches: &Flow) -> Result<Array2<f64>> {
        let (step, mut reach) = (self.plan.step(slot), zeros(self.value(slot).shape())?);
        let of_input = |(at, &input): (usize, &usize)| {
            reaches[input].as_ref().filter(|_| step.place.module.passes_gradient_to(at)).map(|it| it.view())
        };
        let given = Vec::from_iter(step.inputs.iter().enumerate().map(of_input));
        if let Kind::Operation(operation, _) = step.place.module.role() {
            let call = self.call(slot, Some(self.value(slot).dense()?));
            operation.abs_forward(&call, &given, reach.view_mut()).map_err(self.plan.at(slot))?;
        } else if let Some(given) = given[0] {
            reach.assign(&given);
        }
        Ok(reach)
    }
}

/// Visits each of `slots` with the matrix in its place in `data`, and the path there from the `root`.
pub(super) fn each_leaf<'a, 'b>(
    slots: &Nested<usize>,
    data: Nested<&'a Matrix<'b>>,
    root: &str,
    mut visit: impl FnMut(usize, Option<&'a Matrix<'b>>, &str) -> Result<()>,
) -> Result<()> {
    slots.align(data.checked()?, &mut root.into(), &mut |&slot, part, path| match part {
        Nested::Absent => visit(slot, None, path),
        Nested::Leaf(matrix) => visit(slot, Some(matrix), path),
        other => Err(Error::Shape(format!("{path} is {}, but must be one value", other.describe()))),
    })
}
