//! Operations on the same row of several inputs: add, mul, concat and dot.

use std::convert::identity;
use std::ops::{Range, RangeInclusive};

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Zip};

use super::{flat, flat_mut, rows_of};
use crate::Result;
use crate::base::error::ensure;
use crate::graph::value::{copy_of, filled, spell};
use crate::graph::{Call, Operation, Wanted};

type Reaches<'a, 'b> = &'a [Option<ArrayView2<'b, f64>>];

fn common_shape(call: &Call) -> Result<[usize; 2]> {
    let first = call.shape(0);
    for (input, shape) in (1..call.inputs()).map(|input| (input, call.shape(input))) {
        ensure!(shape == first, Shape, "input {input} is {}, but input 0 is {}", spell(shape), spell(first));
    }
    Ok(first)
}

pub(super) struct Add;

impl Operation for Add {
    fn type_name(&self) -> &str {
        "add"
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        2..=usize::MAX
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        common_shape(call)
    }

    fn forward(&self, call: &Call, mut output: ArrayViewMut2<f64>) -> Result<()> {
        (0..call.inputs()).try_for_each(|input| call.input(input).map(|term| output += &term))
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        self.abs_backward(call, gradient, inputs)
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, _: &Call, reaches: Reaches, mut reach: ArrayViewMut2<f64>) -> Result<()> {
        reaches.iter().flatten().for_each(|term| reach += term);
        Ok(())
    }

    fn abs_backward(&self, _: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        inputs.iter_mut().flatten().for_each(|out| out.assign(&curvature));
        Ok(())
    }
}

pub(super) struct Mul;

impl Mul {
    /// Gives each input `values` times the `entry` of every other, in linear time and without dividing.
    fn pull(call: &Call, values: ArrayView2<f64>, inputs: Wanted, entry: impl Fn(f64) -> f64) -> Result<()> {
        let mut before = copy_of(values)?;
        for (input, out) in inputs.iter_mut().enumerate() {
            out.iter_mut().for_each(|out| out.assign(&before));
            before.zip_mut_with(&call.input(input)?, |product, &x| *product *= entry(x));
        }
        let mut after = before;
        after.fill(1.0);
        for (input, out) in inputs.iter_mut().enumerate().rev() {
            out.iter_mut().for_each(|out| *out *= &after);
            after.zip_mut_with(&call.input(input)?, |product, &x| *product *= entry(x));
        }
        Ok(())
    }
}

impl Operation for Mul {
    fn type_name(&self) -> &str {
        "mul"
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        2..=usize::MAX
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        common_shape(call)
    }

    fn forward(&self, call: &Call, mut output: ArrayViewMut2<f64>) -> Result<()> {
        output.fill(1.0);
        (0..call.inputs()).try_for_each(|input| call.input(input).map(|factor| output *= &factor))
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        Self::pull(call, gradient, inputs, identity)
    }

    fn has_abs(&self) -> bool {
        true
    }

    /// The product rule, a factor at a time.
    fn abs_forward(&self, call: &Call, reaches: Reaches, mut reach: ArrayViewMut2<f64>) -> Result<()> {
        let mut before = filled(call.shape(0), 1.0)?;
        for (input, own) in reaches.iter().enumerate() {
            let factor = call.input(input)?;
            reach.zip_mut_with(&factor, |reach, x| *reach *= x.abs());
            if let Some(own) = own {
                Zip::from(&mut reach).and(own).and(&before).for_each(|reach, own, before| *reach += own * before);
            }
            before.zip_mut_with(&factor, |product, x| *product *= x.abs());
        }
        Ok(())
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        Self::pull(call, curvature, inputs, f64::abs)
    }
}

pub(super) struct Concat;

/// Where each input's columns are in the output.
fn columns<'a>(call: &'a Call) -> impl Iterator<Item = Range<usize>> + 'a {
    (0..call.inputs()).scan(0, |end, input| Some(std::mem::replace(end, *end + call.shape(input)[1])..*end))
}

impl Operation for Concat {
    fn type_name(&self) -> &str {
        "concat"
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        1..=usize::MAX
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        let ([rows, _], mut total) = (call.shape(0), 0usize);
        for (input, [own, cols]) in (0..call.inputs()).map(|input| (input, call.shape(input))) {
            ensure!(own == rows, Shape, "input {input} has {own} rows, but input 0 has {rows}");
            total = total.saturating_add(cols);
        }
        Ok([rows, total])
    }

    fn forward(&self, call: &Call, output: ArrayViewMut2<f64>) -> Result<()> {
        let inputs = (0..call.inputs()).map(|input| call.input(input).map(Some)).collect::<Result<Vec<_>>>()?;
        self.abs_forward(call, &inputs, output)
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        self.abs_backward(call, gradient, inputs)
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, call: &Call, reaches: Reaches, mut reach: ArrayViewMut2<f64>) -> Result<()> {
        for (cols, own) in columns(call).zip(reaches) {
            own.iter().for_each(|own| reach.slice_axis_mut(Axis(1), cols.clone().into()).assign(own));
        }
        Ok(())
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        for (cols, out) in columns(call).zip(inputs) {
            out.iter_mut().for_each(|out| out.assign(&curvature.slice_axis(Axis(1), cols.clone().into())));
        }
        Ok(())
    }
}

pub(super) struct Dot;

impl Dot {
    /// Adds to `out` each row's sum of `values` times the `entry` of `factors`, from the first column to the last.
    fn push(
        values: ArrayView2<f64>,
        factors: ArrayView2<f64>,
        out: &mut ArrayViewMut2<f64>,
        entry: impl Fn(f64) -> f64,
    ) {
        let rows = rows_of(values).zip(rows_of(factors));
        for (sum, (values, factors)) in flat_mut(out.view_mut()).iter_mut().zip(rows) {
            *sum = values.iter().zip(factors).fold(*sum, |sum, (value, &x)| sum + value * entry(x));
        }
    }

    fn pull(call: &Call, values: ArrayView2<f64>, inputs: Wanted, entry: impl Fn(f64) -> f64) -> Result<()> {
        for (input, out) in inputs.iter_mut().enumerate().filter_map(|(input, out)| Some((input, out.take()?))) {
            let (other, width) = (call.input(1 - input)?, out.ncols().max(1));
            for ((out, other), value) in flat_mut(out).chunks_exact_mut(width).zip(rows_of(other)).zip(flat(values)) {
                out.iter_mut().zip(other).for_each(|(out, &x)| *out = value * entry(x));
            }
        }
        Ok(())
    }
}

impl Operation for Dot {
    fn type_name(&self) -> &str {
        "dot"
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        common_shape(call).map(|[rows, _]| [rows, 1])
    }

    fn forward(&self, call: &Call, mut output: ArrayViewMut2<f64>) -> Result<()> {
        Self::push(call.input(0)?, call.input(1)?, &mut output, identity);
        Ok(())
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, _: Wanted) -> Result<()> {
        Self::pull(call, gradient, inputs, identity)
    }

    fn has_abs(&self) -> bool {
        true
    }

    fn abs_forward(&self, call: &Call, reaches: Reaches, mut reach: ArrayViewMut2<f64>) -> Result<()> {
        for (input, own) in reaches.iter().enumerate().filter_map(|(input, own)| Some((input, (*own)?))) {
            Self::push(own, call.input(1 - input)?, &mut reach, f64::abs);
        }
        Ok(())
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        Self::pull(call, curvature, inputs, f64::abs)
    }
}
