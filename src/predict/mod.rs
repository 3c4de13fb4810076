//! Scoring. It needs only a forest: no booster and no training data.

mod walk;

use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;

use crate::base::buffer::try_collect;
use crate::base::error::{ensure, room_for};
use crate::base::files::write_atomically;
use crate::base::workers::Workers;
use crate::model::formats::native;
use crate::{Element, Forest, Matrix, PredictParams, Result};

/// Walking fewer trees than this, over all rows, is not worth another thread.
const WALKS_PER_THREAD: usize = 1 << 13;

/// A trained model. It never changes, so threads share it without locks, and a clone is cheap.
#[derive(Clone, Debug)]
pub struct Model {
    forest: Arc<Forest>,
}

impl Model {
    /// A model of `forest`, once that is checked to be well formed.
    pub fn new(forest: Forest) -> Result<Self> {
        forest.validate().map(|()| Self::compile(forest))
    }

    pub(crate) fn compile(forest: Forest) -> Self {
        Self { forest: Arc::new(forest) }
    }

    /// Its trees, names and link.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// The model in the native format.
    pub fn to_bytes(&self) -> Vec<u8> {
        native::to_bytes(&self.forest)
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        native::from_bytes(bytes).map(Self::compile)
    }

    /// Writes the model to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        native::load(path.as_ref()).map(Self::compile)
    }

    /// The predictions for `x`, rows by outputs.
    pub fn predict(&self, x: &Matrix, params: &PredictParams) -> Result<Array2<f64>> {
        let mut out = try_collect(std::iter::repeat_n(0.0, self.result_len(x.rows(), x.cols())?))?;
        self.predict_into(x, params, &mut out)?;
        Ok(Array2::from_shape_vec((x.rows(), self.forest.outputs()), out).expect("the length is rows by outputs"))
    }

    /// Writes the predictions for `x`, row by row, to the start of `out`.
    pub fn predict_into(&self, x: &Matrix, params: &PredictParams, out: &mut [f64]) -> Result<()> {
        params.validate()?;
        let out = room_for(self.result_len(x.rows(), x.cols())?, out)?;
        let useful = x.rows().saturating_mul(self.forest.trees.len()) / WALKS_PER_THREAD;
        // One size of pool for all batches that use any, so that it is reused.
        let workers = Workers::new(Workers::resolve(params.threads, if useful > 1 { usize::MAX } else { 1 }))?;
        let mut readers = (0..useful.clamp(1, workers.count())).map(|_| x.row_reader()).collect::<Result<Vec<_>>>()?;
        let (outputs, task_rows) = (self.forest.outputs(), x.rows().div_ceil(16 * readers.len()).max(1));
        workers.map_with(&mut readers, out.chunks_mut(task_rows * outputs).enumerate(), |reader, (task, out)| {
            for (row, out) in (task * task_rows..).zip(out.chunks_exact_mut(outputs)) {
                self.score(reader.read(row), params.raw, out);
            }
        });
        Ok(())
    }

    /// Writes the predictions for row-major `rows` of `cols` values to the start of `out`.
    ///
    /// It runs on the calling thread, and neither allocates nor locks.
    pub fn predict_rows<T: Element>(&self, rows: &[T], cols: usize, out: &mut [f64]) -> Result<()> {
        let out = room_for(self.result_len(rows.len() / cols.max(1), cols)?, out)?;
        ensure!(rows.len().is_multiple_of(cols), Argument, "{} values don't fill rows of {cols} columns", rows.len());
        for (row, out) in rows.chunks_exact(cols).zip(out.chunks_exact_mut(self.forest.outputs())) {
            self.score(row, false, out);
        }
        Ok(())
    }

    fn result_len(&self, rows: usize, cols: usize) -> Result<usize> {
        let features = self.forest.features;
        ensure!(cols == features, Argument, "the data has {cols} columns, but the model was trained on {features}");
        Ok(rows.saturating_mul(self.forest.outputs()))
    }

    fn score<T: Element>(&self, row: &[T], raw: bool, out: &mut [f64]) {
        walk::raw_scores(&self.forest, row, out);
        if !raw {
            out.iter_mut().for_each(|score| *score = self.forest.link.apply(*score));
        }
    }
}
