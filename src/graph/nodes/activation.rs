//! A function of each value.

use std::str::FromStr;

use ndarray::{ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize};

use super::{flat, flat_mut};
use crate::base::param_syntax::{self, choice};
use crate::base::workers::ranges;
use crate::graph::{Call, Operation, Wanted};
use crate::{Error, Link, Result};

/// An exponential takes about as long as this many multiplications.
const WORK_PER_VALUE: usize = 8;

choice! {
    /// A function of one number.
    #[derive(Serialize, Deserialize)]
    Activation {
        /// x, or 0 if that is greater. Its slope at 0 is 0.
        Relu = "relu",
        /// The hyperbolic tangent.
        Tanh = "tanh",
        /// 1 / (1 + e^-x).
        Sigmoid = "sigmoid",
        /// ln(1 + e^x).
        Softplus = "softplus",
        /// e^x.
        Exp = "exp",
    }
}

impl FromStr for Activation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        param_syntax::parse("activation", name, &..)
    }
}

impl Activation {
    fn apply(self, x: f64) -> f64 {
        match self {
            Self::Relu if x <= 0.0 => 0.0,
            Self::Relu => x,
            Self::Tanh => libm::tanh(x),
            Self::Sigmoid => Link::Sigmoid.apply_to_one(x),
            Self::Softplus => Link::Softplus.apply_to_one(x),
            Self::Exp => libm::exp(x),
        }
    }

    /// At `x`, where its value is `y`.
    fn slope(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Relu => f64::from(x > 0.0),
            Self::Tanh => 1.0 - y * y,
            Self::Sigmoid => y * (1.0 - y),
            Self::Softplus => Link::Sigmoid.apply_to_one(x),
            Self::Exp => y,
        }
    }

    /// No slope is negative and J is diagonal, so J, its transpose and its magnitudes are all this.
    fn times_slope(self, call: &Call, values: ArrayView2<f64>, out: ArrayViewMut2<f64>) -> Result<()> {
        let (x, y, values) = (flat(call.input(0)?), flat(call.output()?), flat(values));
        fill(call, out, |at| values[at] * self.slope(x[at], y[at]))
    }
}

fn fill(call: &Call, out: ArrayViewMut2<f64>, value: impl Fn(usize) -> f64 + Sync) -> Result<()> {
    let (workers, len) = (call.workers(out.len().saturating_mul(WORK_PER_VALUE))?, out.len());
    let run = workers.run_rows(len);
    workers.map(ranges(len, run).zip(flat_mut(out).chunks_mut(run)), |(places, out)| {
        out.iter_mut().zip(places).for_each(|(out, at)| *out = value(at));
    });
    Ok(())
}

impl Operation for Activation {
    fn type_name(&self) -> &str {
        self.name()
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        Ok(call.shape(0))
    }

    fn forward(&self, call: &Call, output: ArrayViewMut2<f64>) -> Result<()> {
        let x = flat(call.input(0)?);
        fill(call, output, |at| self.apply(x[at]))
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        self.abs_backward(call, gradient, inputs)
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, call: &Call, reaches: &[Option<ArrayView2<f64>>], reach: ArrayViewMut2<f64>) -> Result<()> {
        reaches[0].map_or(Ok(()), |given| self.times_slope(call, given, reach))
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        inputs[0].take().map_or(Ok(()), |out| self.times_slope(call, curvature, out))
    }
}
