//! Softmax over the stored entries.

use super::Per;
use crate::base::buffer::Buffer;
use crate::matrix::Values;
use crate::matrix::store::{Grouped, Number, ROWS, with_number};
use crate::{Matrix, MatrixParams, Result};

impl Matrix<'_> {
    /// The softmax of the stored entries, component by component. Absent entries stay absent.
    pub fn softmax(&self, per: Per, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| {
            matrix.recomputed(per.axis().unwrap_or(ROWS), workers, |Grouped { lines, values }| {
                with_number!(values.value_type(), T => {
                    let (numbers, width) = (values.numbers::<T>(), values.components());
                    if per == Per::Matrix {
                        let mut out = Buffer::zeroed(numbers.len())?;
                        softmax(numbers, width, &mut out);
                        return Ok(Values::new::<T>(out, width));
                    }
                    let line = |slot, out: &mut [T]| softmax(&numbers[lines.offsets[slot] * width..], width, out);
                    Ok(Values::new::<T>(lines.fill(width, workers, line)?, width))
                })
            })
        })
    }
}

/// Fills `out` from the start of `numbers`, in which each entry has `width`.
fn softmax<T: Number>(numbers: &[T], width: usize, out: &mut [T]) {
    for component in 0..width.min(out.len()) {
        let places = (component..out.len()).step_by(width);
        let most = places.clone().map(|at| numbers[at].to_f64()).fold(f64::NEG_INFINITY, f64::max);
        let mut sum = 0.0;
        for at in places.clone() {
            out[at] = T::nearest(libm::exp(numbers[at].to_f64() - most));
            sum += out[at].to_f64();
        }
        places.for_each(|at| out[at] = T::nearest(out[at].to_f64() / sum));
    }
}
