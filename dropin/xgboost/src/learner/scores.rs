//! Each matrix's margins, kept from round to round. Without them, evaluation would be quadratic in the rounds.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use ferroboost::internals::{RunningScores, ensure, lock};
use ferroboost::{Dataset, Matrix, Model, PredictParams, Result};

use super::Learner;
use super::reader::Reader;
use crate::data::info::Table;
use crate::data::matrix::{DMatrix, Kind};

/// By the matrices' ids. Each has a lock of its own, so threads that predict for different ones don't wait.
#[derive(Default)]
pub struct Caches(Mutex<HashMap<u64, (Weak<DMatrix>, Slot)>>);

type Slot = Arc<Mutex<Option<Cache>>>;

pub struct Cache {
    pub scores: RunningScores,
    margin_edition: u64,
    pub reader: Reader,
    has_tried_bins: bool,
}

impl Caches {
    pub fn slot(&self, matrix: &Arc<DMatrix>) -> Slot {
        let mut slots = lock(&self.0);
        slots.retain(|_, (matrix, _)| matrix.strong_count() > 0);
        slots.entry(matrix.id).or_insert_with(|| (Arc::downgrade(matrix), Slot::default())).1.clone()
    }
}

impl Learner {
    /// Refuses a base margin that is not of `rows` rows and the model's outputs.
    pub(super) fn check_margin(&self, margin: &Table, rows: usize) -> Result<()> {
        let (given, outputs) = (margin.values.len(), self.outputs());
        let fits = given == 0 || given == rows * outputs && (margin.cols == outputs || margin.cols == 1);
        ensure!(
            fits,
            Data,
            "Invalid shape of base_margin. Expected: ({rows}, {outputs}), but it is ({}, {}).",
            margin.rows(),
            margin.cols
        );
        Ok(())
    }

    /// The margins that `model` gives `x`, row by row. A base `margin` takes the place of the intercept.
    pub(super) fn margins(
        &self,
        model: &Model,
        x: &Matrix,
        margin: &[f32],
        mut params: PredictParams,
    ) -> Result<Vec<f64>> {
        params.raw = true;
        let mut margins = model.predict(x, &params)?.into_raw_vec_and_offset().0;
        let intercepts = self.intercepts();
        for ((own, &base), intercept) in margins.iter_mut().zip(margin).zip(intercepts.iter().cycle()) {
            *own = f64::from(base) + (*own - intercept);
        }
        Ok(margins)
    }

    /// The part of each starting score that a base margin replaces.
    pub(super) fn intercepts(&self) -> Vec<f64> {
        let starts = self.model.forest.starting_scores.iter().enumerate();
        starts.map(|(output, start)| start - self.model.biases.get(output).unwrap_or(&0.0)).collect()
    }

    pub(super) fn predict_params(&self) -> PredictParams {
        let mut params = PredictParams::default();
        params.threads = self.settings.threads();
        params
    }

    /// Runs `job` on the margins of `matrix`, which has rows, under the trees at these `weights`. With `training`,
    /// the bins of a training set, the matrix is taken to come again each round.
    pub(super) fn with_scores<T>(
        &self,
        (matrix, slot): (&DMatrix, &Slot),
        weights: &[f64],
        training: Option<&Dataset>,
        job: impl FnOnce(&mut Cache) -> Result<T>,
    ) -> Result<T> {
        let (mut slot, threads) = (lock(slot), self.settings.threads());
        // It is put back only if all goes well.
        let kept = slot.take().filter(|cache| cache.margin_edition == matrix.info().margin_edition);
        let mut cache = kept.map_or_else(|| self.new_cache(matrix), Ok)?;
        if let (Some(training), false, false) = (training, cache.reader.adapts, cache.has_tried_bins) {
            cache.has_tried_bins = true;
            if let Some(bins) = bins_like(matrix, training, threads)? {
                cache.scores.use_bins(&bins, threads)?;
            }
        }
        let (params, Cache { scores, reader, .. }) = (self.predict_params(), &mut cache);
        let predict =
            |model: &Model| reader.collect(matrix, |_, x| Ok(model.predict(x, &params)?.into_raw_vec_and_offset().0));
        scores.catch_up(&self.model.forest, weights, predict, threads)?;
        let result = job(&mut cache)?;
        *slot = Some(cache);
        Ok(result)
    }

    fn new_cache(&self, matrix: &DMatrix) -> Result<Cache> {
        let (reader, info, model) = (self.reader_of(matrix)?, matrix.info(), &self.model);
        self.check_margin(&info.base_margin, matrix.rows())?;
        let margins = if model.is_fitted() {
            reader.collect(matrix, |rows, x| {
                self.margins(self.compiled()?, x, info.base_margin.part(rows, self.outputs()), self.predict_params())
            })?
        } else {
            let given = |at: usize| info.base_margin.values.get(at).map(|&base| base.into());
            let start = |at: usize| given(at).unwrap_or_else(|| model.forest.starting_scores[at % self.outputs()]);
            ferroboost::internals::try_collect((0..matrix.rows().saturating_mul(self.outputs())).map(start))?
        };
        let scores = RunningScores::new(matrix.rows(), &margins, &model.weights)?;
        Ok(Cache { scores, margin_edition: info.margin_edition, reader, has_tried_bins: false })
    }
}

/// The bins of `matrix` under those of a `training` set, which send it down a tree several times as fast as its values.
fn bins_like(matrix: &DMatrix, training: &Dataset, threads: usize) -> Result<Option<Dataset>> {
    let own = matrix.known_bins().ok().map(|bins| bins.data);
    if matches!(matrix.kind, Kind::Quantile(_))
        || own.as_ref().is_some_and(|own| std::ptr::eq(own.pages(), training.pages()))
    {
        return Ok(own);
    }
    let mut params = ferroboost::Params::default();
    params.threads = threads;
    // Values that can't be binned, such as codes with fractions, can still be scored.
    Ok(Dataset::with_reference(matrix.values()?, training, &params).ok())
}
