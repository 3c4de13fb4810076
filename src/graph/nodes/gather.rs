//! The rows that a column of indices lists.

use std::ops::RangeInclusive;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::{flat, flat_mut, rows_of};
use crate::Result;
use crate::base::error::ensure;
use crate::graph::{Call, Operation, Wanted};

pub(super) struct Gather;

impl Gather {
    fn pick(call: &Call, values: ArrayView2<f64>, out: ArrayViewMut2<f64>) -> Result<()> {
        let (cols, values) = (values.ncols(), flat(values));
        for (out, &row) in flat_mut(out).chunks_exact_mut(cols.max(1)).zip(flat(call.input(1)?)) {
            out.copy_from_slice(&values[row as usize * cols..][..cols]);
        }
        Ok(())
    }
}

impl Operation for Gather {
    fn type_name(&self) -> &str {
        "gather"
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn is_constant(&self, input: usize) -> bool {
        input == 1
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        let ([rows, cols], [count, width]) = (call.shape(0), call.shape(1));
        ensure!(width == 1, Shape, "the indices have {width} columns, but must have one");
        for (at, &index) in flat(call.input(1)?).iter().enumerate() {
            let is_whole = index as u64 as f64 == index;
            ensure!(is_whole, Value, "the index in row {at} is {index}; it must be a whole number, 0 or more");
            ensure!((index as usize) < rows, Shape, "the index in row {at} is {index}, but there are {rows} rows");
        }
        Ok([count, cols])
    }

    fn forward(&self, call: &Call, output: ArrayViewMut2<f64>) -> Result<()> {
        Self::pick(call, call.input(0)?, output)
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        self.abs_backward(call, gradient, inputs)
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, call: &Call, reaches: &[Option<ArrayView2<f64>>], reach: ArrayViewMut2<f64>) -> Result<()> {
        reaches[0].map_or(Ok(()), |given| Self::pick(call, given, reach))
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        let (Some(out), cols) = (inputs[0].take().map(flat_mut), curvature.ncols()) else { return Ok(()) };
        for (values, &row) in rows_of(curvature).zip(flat(call.input(1)?)) {
            out[row as usize * cols..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        Ok(())
    }
}
