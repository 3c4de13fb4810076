//! X · W + b.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use super::{flat, flat_mut};
use crate::base::error::ensure;
use crate::graph::value::copy_of;
use crate::graph::{Call, Operation, Wanted};
use crate::{Matrix, Result};

pub(super) struct Linear;

/// Writes `left` · `right`.
fn multiply(call: &Call, left: &Matrix, right: ArrayView2<f64>, out: ArrayViewMut2<f64>) -> Result<()> {
    let (cols, workers) = (right.ncols(), call.workers(left.nnz().saturating_mul(right.ncols()))?);
    left.spmm_into(flat(right), cols, flat_mut(out), &workers)
}

fn magnitudes(values: ArrayView2<f64>) -> Result<Array2<f64>> {
    Ok(copy_of(values)?.mapv_into(f64::abs))
}

impl Operation for Linear {
    fn type_name(&self) -> &str {
        "linear"
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        let ([rows, given], (taken, cols)) = (call.shape(0), call.parameter(0).dim());
        ensure!(given == taken, Shape, "its input has {given} columns, but its weights have {taken} rows");
        Ok([rows, cols])
    }

    fn forward(&self, call: &Call, mut output: ArrayViewMut2<f64>) -> Result<()> {
        multiply(call, &call.inputs[0].factor(&call.matrix_params())?, call.parameter(0), output.view_mut())?;
        output += &call.parameter(1);
        Ok(())
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, parameters: Wanted) -> Result<()> {
        if let Some(out) = inputs[0].take() {
            multiply(call, &gradient.into(), copy_of(call.parameter(0).t())?.view(), out)?;
        }
        if let Some(out) = parameters[0].take() {
            let (x, cols) = (call.inputs[0].factor(&call.matrix_params())?, gradient.ncols());
            x.spmm_transposed_into(flat(gradient), cols, flat_mut(out), &call.workers(x.nnz().saturating_mul(cols))?)?;
        }
        if let Some(out) = &mut parameters[1] {
            gradient.rows().into_iter().for_each(|row| *out += &row);
        }
        Ok(())
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, call: &Call, reaches: &[Option<ArrayView2<f64>>], reach: ArrayViewMut2<f64>) -> Result<()> {
        let Some(given) = reaches[0] else { return Ok(()) };
        multiply(call, &given.into(), magnitudes(call.parameter(0))?.view(), reach)
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        let Some(out) = inputs[0].take() else { return Ok(()) };
        multiply(call, &curvature.into(), magnitudes(call.parameter(0).t())?.view(), out)
    }
}
