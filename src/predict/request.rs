//! Scoring the rows of one request, on the caller's thread.

use ndarray::{ArrayView2, CowArray};

use super::Model;
use super::plan::{Plan, Rows, Slicer};
use super::sliced::Source;
use crate::base::buffer::try_collect;
use crate::base::error::{ensure, room_for};
use crate::{Element, PredictParams, Result};

/// A model that predicts the best of its classes keeps this many raw scores on the stack.
const STACK_SCORES: usize = 1024;

struct RowMajor<'a, T> {
    values: &'a [T],
    cols: usize,
}

impl<T: Element> Rows for RowMajor<'_, T> {
    type Value = T;

    fn row(&mut self, row: usize) -> &[T] {
        &self.values[row * self.cols..][..self.cols]
    }
}

impl Model {
    /// Writes the predictions for row-major `rows` of `cols` values to the start of `out`.
    ///
    /// It runs on the calling thread and never waits. Nor does it allocate, unless the link is the argmax of more than
    /// 1,024 classes. For raw scores or a range of rounds, see [`Self::narrowed`].
    pub fn predict_rows<T: Element>(&self, rows: &[T], cols: usize, out: &mut [f64]) -> Result<()> {
        self.forest().check_columns(cols)?;
        let (plan, count, outputs) =
            (Plan::new(&self.0, &PredictParams::default())?, rows.len() / cols, self.forest().outputs());
        let out = room_for(count.saturating_mul(plan.width()), out)?;
        ensure!(rows.len().is_multiple_of(cols), Argument, "{} values don't fill rows of {cols} columns", rows.len());

        let matrix;
        let mut slicer = match plan.sliced_for(count).and_then(|(_, workspaces)| workspaces.borrow()) {
            Some(workspace) => {
                matrix = CowArray::from(ArrayView2::from_shape((count, cols), rows).expect("the values fill the rows"));
                Some(Slicer { source: Source::Dense(&matrix), workspace })
            }
            None => None,
        };
        let mut score =
            |spare: &mut [f64]| plan.score(&mut RowMajor { values: rows, cols }, 0, slicer.as_mut(), spare, out);
        match outputs {
            _ if plan.width() == outputs => score(&mut []),
            ..=STACK_SCORES => on_the_stack(score),
            _ => score(&mut try_collect(std::iter::repeat_n(0.0, outputs))?),
        }
        Ok(())
    }
}

/// Not inlined, so that other models' calls don't pay for the room.
#[inline(never)]
fn on_the_stack(score: impl FnOnce(&mut [f64])) {
    score(&mut [0.0; STACK_SCORES]);
}
