//! Spreading values over a neighbourhood graph. It is linear in them, so backward needs none of the steps' results.

use std::ops::RangeInclusive;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::{flat, flat_mut};
use crate::base::error::ensure;
use crate::graph::value::{spell, zeros};
use crate::graph::{Call, Operation, Wanted};
use crate::{Matrix, Result};

pub(super) struct Propagate {
    pub steps: usize,
    pub alpha: f64,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

impl Propagate {
    fn is_one_product(&self) -> bool {
        self.steps == 1 && self.alpha == 0.0
    }

    /// The result is a polynomial in `s` times `x`, so backward is the same recurrence with `s` transposed.
    fn spread(
        &self,
        call: &Call,
        s: &Matrix,
        way: Direction,
        x: ArrayView2<f64>,
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let (cols, out) = (x.ncols(), flat_mut(out));
        let workers = call.workers(s.nnz().saturating_mul(cols))?;
        let multiply = |z: &[f64], out: &mut [f64]| match way {
            Direction::Forward => s.spmm_into(z, cols, out, &workers),
            Direction::Backward => s.spmm_transposed_into(z, cols, out, &workers),
        };
        if self.is_one_product() {
            return multiply(flat(x), out);
        }
        out.copy_from_slice(flat(x));
        let mut product = zeros(x.dim().into())?;
        let product = flat_mut(product.view_mut());
        for _ in 0..self.steps {
            multiply(out, product)?;
            for ((z, product), x) in out.iter_mut().zip(&*product).zip(flat(x)) {
                *z = (1.0 - self.alpha) * product + self.alpha * x;
            }
        }
        Ok(())
    }
}

impl Operation for Propagate {
    fn type_name(&self) -> &str {
        "propagate"
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn is_constant(&self, input: usize) -> bool {
        input == 1
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        let (x @ [rows, cols], s @ [reached, taken]) = (call.shape(0), call.shape(1));
        ensure!(taken == rows, Shape, "its matrix is {}, but its values are {}", spell(s), spell(x));
        let fits = reached == taken || self.is_one_product();
        ensure!(fits, Shape, "its matrix is {}, but must be square unless there is one step and alpha is 0", spell(s));
        Ok([reached, cols])
    }

    fn forward(&self, call: &Call, output: ArrayViewMut2<f64>) -> Result<()> {
        self.spread(call, &call.inputs[1].factor(&call.matrix_params())?, Direction::Forward, call.input(0)?, output)
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        let Some(out) = inputs[0].take() else { return Ok(()) };
        self.spread(call, &call.inputs[1].factor(&call.matrix_params())?, Direction::Backward, gradient, out)
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, call: &Call, reaches: &[Option<ArrayView2<f64>>], reach: ArrayViewMut2<f64>) -> Result<()> {
        let Some(given) = reaches[0] else { return Ok(()) };
        self.spread(call, &call.inputs[1].magnitudes(&call.matrix_params())?, Direction::Forward, given, reach)
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        let Some(out) = inputs[0].take() else { return Ok(()) };
        self.spread(call, &call.inputs[1].magnitudes(&call.matrix_params())?, Direction::Backward, curvature, out)
    }
}
