//! Predictions beside their labels.

use crate::Link;
use crate::base::workers::Workers;
use crate::dataset::Targets;

pub(super) struct Sheet<'a> {
    /// Rows by outputs. They rise with the predictions.
    pub values: &'a [f64],
    /// Turns a value into a prediction.
    pub link: Link,
    pub outputs: usize,
    pub targets: &'a Targets,
    pub workers: &'a Workers,
}

impl Sheet<'_> {
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.outputs..][..self.outputs]
    }

    #[inline]
    pub fn prediction(&self, row: usize, output: usize) -> f64 {
        self.link.apply_to_one(self.values[row * self.outputs + output])
    }

    /// The logarithm of a row's one prediction.
    pub fn logarithm(&self, row: usize) -> f64 {
        if self.link == Link::Exp {
            self.values[row]
        } else {
            libm::log(self.prediction(row, 0).max(f64::MIN_POSITIVE))
        }
    }

    /// Whether a metric of classes takes a row's one label to name an output.
    pub fn has_classes(&self) -> bool {
        self.outputs > self.targets.label_columns
    }

    /// The weighted mean of `term(row, its first label)`.
    pub fn mean_of_rows(&self, term: impl Fn(usize, f64) -> f64 + Sync) -> f64 {
        self.targets.weighted_mean(self.workers, term)
    }

    /// The weighted mean of `term(prediction, label, output)` over every output of every row.
    pub fn mean_by_output(&self, term: impl Fn(f64, f64, usize) -> f64 + Sync) -> f64 {
        if self.outputs == 1 {
            return self.mean_of_rows(|row, label| term(self.prediction(row, 0), label, 0));
        }
        let cell = |row, output| term(self.prediction(row, output), self.targets.label(row, output), output);
        self.mean_of_rows(|row, _| (0..self.outputs).map(|output| cell(row, output)).sum()) / self.outputs as f64
    }

    /// The same for a `term(prediction, label)`.
    pub fn mean(&self, term: impl Fn(f64, f64) -> f64 + Sync) -> f64 {
        self.mean_by_output(|prediction, label, _| term(prediction, label))
    }
}
