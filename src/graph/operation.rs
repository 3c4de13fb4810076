//! What a differentiable node computes. The caller's own modules and the built-in ones are alike in this.

use std::ops::RangeInclusive;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::parameter::Learnt;
use super::value::Value;
use crate::base::workers::Workers;
use crate::{Error, MatrixParams, Result};

/// Fewer multiplications than this are not worth another thread.
const WORK_PER_THREAD: usize = 1 << 15;

/// An array to fill for each input or parameter, or `None` where none is wanted. Each starts as 0.
pub type Wanted<'a, 'b> = &'a mut [Option<ArrayViewMut2<'b, f64>>];

/// A function of some inputs and parameters, with its derivatives. See [`Module::custom`](super::Module::custom).
///
/// Every array is row-major, and those that it writes start as 0. Its methods run on the thread that called the graph.
/// J stands for its Jacobian with respect to one input, and |J| for the magnitudes of that.
pub trait Operation: Send + Sync {
    /// Names it in messages and pictures, and finds its loader in [`ModuleTypes`](super::ModuleTypes).
    fn type_name(&self) -> &str;

    /// How many inputs it takes.
    fn inputs(&self) -> RangeInclusive<usize> {
        1..=1
    }

    /// Whether an input gets no gradient, as indices and labels don't.
    fn is_constant(&self, _input: usize) -> bool {
        false
    }

    /// The rows and columns of its output, or why the inputs don't fit.
    fn output_shape(&self, call: &Call) -> Result<[usize; 2]>;

    /// Writes its output.
    fn forward(&self, call: &Call, output: ArrayViewMut2<f64>) -> Result<()>;

    /// Writes Jᵀ · `gradient` for each of the `inputs` and `parameters`.
    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, parameters: Wanted) -> Result<()>;

    /// Whether it has the next two methods, without which no hessian passes through it.
    fn has_abs(&self) -> bool {
        false
    }

    /// Writes the sum over the inputs of |J| · that input's reach. A reach of `None` is 0.
    fn abs_forward(
        &self,
        _call: &Call,
        _reaches: &[Option<ArrayView2<f64>>],
        _reach: ArrayViewMut2<f64>,
    ) -> Result<()> {
        Err(Error::Unsupported("it has no `abs_forward`".into()))
    }

    /// Writes |J|ᵀ · `curvature` for each of the `inputs`.
    fn abs_backward(&self, _call: &Call, _curvature: ArrayView2<f64>, _inputs: Wanted) -> Result<()> {
        Err(Error::Unsupported("it has no `abs_backward`".into()))
    }

    /// What its loader needs to make it again. The graph saves its parameters.
    fn save(&self) -> Result<Vec<u8>> {
        Err(Error::Unsupported("it has no `save`".into()))
    }
}

/// What an [`Operation`] is applied to.
pub struct Call<'a> {
    pub(super) inputs: Vec<&'a Value>,
    pub(super) parameters: &'a [Learnt],
    pub(super) output: Option<ArrayView2<'a, f64>>,
    pub(super) threads: usize,
}

impl<'a> Call<'a> {
    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.inputs.len()
    }

    /// The rows and columns of an input, which must exist.
    pub fn shape(&self, input: usize) -> [usize; 2] {
        self.inputs[input].shape()
    }

    /// An input, which must exist. A sparse one is made dense, if there is the memory.
    pub fn input(&self, input: usize) -> Result<ArrayView2<'a, f64>> {
        self.inputs[input].dense()
    }

    /// The number of parameters.
    pub fn parameters(&self) -> usize {
        self.parameters.len()
    }

    /// A parameter, which must exist.
    pub fn parameter(&self, parameter: usize) -> ArrayView2<'a, f64> {
        self.parameters[parameter].values.view()
    }

    /// What [`Operation::forward`] wrote. It is an error to ask before that has returned.
    pub fn output(&self) -> Result<ArrayView2<'a, f64>> {
        self.output.ok_or_else(|| Error::State("there is no output before `forward` has returned".into()))
    }

    /// Threads for about so many multiplications.
    pub(super) fn workers(&self, work: usize) -> Result<Workers> {
        workers_for(self.threads, work)
    }

    pub(super) fn matrix_params(&self) -> MatrixParams {
        MatrixParams { threads: self.threads, ..MatrixParams::default() }
    }
}

pub(super) fn workers_for(threads: usize, work: usize) -> Result<Workers> {
    Workers::new(Workers::resolve(threads, work / WORK_PER_THREAD))
}
