//! The metrics of every round, and which round is best.

use serde::{Deserialize, Serialize};

use super::sheet::Sheet;
use super::{Booster, Scored};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::metric::Meter;
use crate::{Error, Link, Metric, Objective, Params, Result};

/// Stands for the training set where the number of a validation set is asked for.
pub const TRAINING_SET: usize = usize::MAX;

/// The position of a set among the booster's sheets.
pub(super) fn sheet_of(set: usize) -> usize {
    set.wrapping_add(1)
}

/// One metric on one validation set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of the set.
    pub set: usize,
    /// What was measured.
    pub metric: Metric,
    /// The result.
    pub value: f64,
}

/// One metric on one set, round by round.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The number of a validation set, or [`TRAINING_SET`].
    pub set: usize,
    /// The metric's name.
    pub metric: String,
    /// Whether a greater value means a better model.
    pub higher_is_better: bool,
    /// Its value after each round, but for those of a model that is being continued.
    pub values: Vec<f64>,
}

impl Curve {
    /// Whether `value` is better by more than `least` than the one at `best`. Anything is better than none, or NaN.
    pub(crate) fn is_improved_by(&self, value: f64, best: Option<usize>, least: f64) -> bool {
        let sign = if self.higher_is_better { -1.0 } else { 1.0 };
        let best = best.map(|best| self.values[best]).filter(|best| value.is_nan() || !best.is_nan());
        best.is_none_or(|best| sign * value < sign * best - least)
    }
}

pub(super) type MetricFunction = Box<dyn FnMut(&Scored) -> Result<f64> + Send + Sync>;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MetricName {
    pub name: String,
    pub higher_is_better: bool,
}

pub(super) struct Monitor {
    metrics: Vec<Metric>,
    /// The caller's own. One from a checkpoint lacks its function until it is added again.
    pub custom: Vec<(MetricName, Option<MetricFunction>)>,
    /// Each set that is measured, with a meter for each of the `metrics`. The training set comes last.
    sets: Vec<(usize, Vec<Meter>)>,
    /// For each of the `sets`, the `metrics` and then the `custom` ones.
    pub curves: Vec<Curve>,
    /// The set and the metric that decide the best round, if they are not the first.
    pub choice: Option<(usize, String)>,
}

impl Monitor {
    pub fn new(params: &Params, train: &Targets, outputs: usize) -> Result<Self> {
        let has_default = params.metrics.is_empty() && params.objective != Objective::Custom;
        let metrics = if has_default { vec![Metric::default_for(params)] } else { params.metrics.clone() };
        let mut monitor = Self { metrics, custom: Vec::new(), sets: Vec::new(), curves: Vec::new(), choice: None };
        if params.boosting.training_metrics {
            monitor.insert_set(0, TRAINING_SET, train, params, outputs)?;
        }
        Ok(monitor)
    }

    pub fn add_set(&mut self, targets: &Targets, params: &Params, outputs: usize) -> Result<()> {
        let set = self.sets.iter().filter(|(set, _)| *set != TRAINING_SET).count();
        self.insert_set(set, set, targets, params, outputs)
    }

    fn insert_set(&mut self, at: usize, set: usize, targets: &Targets, params: &Params, outputs: usize) -> Result<()> {
        let meters = self.metrics.iter().map(|&metric| Meter::new(metric, targets, params, outputs));
        self.sets.insert(at, (set, meters.collect::<Result<_>>()?));
        self.list_curves();
        Ok(())
    }

    pub fn add_custom(&mut self, metric: MetricName, function: Option<MetricFunction>) -> Result<()> {
        let name = &metric.name;
        ensure!(self.names().all(|it| it.name != *name), Argument, "there is already a metric named `{name}`");
        self.custom.push((metric, function));
        self.list_curves();
        Ok(())
    }

    fn names(&self) -> impl Iterator<Item = MetricName> {
        let name =
            |metric: &Metric| MetricName { name: metric.to_string(), higher_is_better: metric.higher_is_better() };
        self.metrics.iter().map(name).chain(self.custom.iter().map(|(name, _)| name.clone()))
    }

    fn list_curves(&mut self) {
        let curve = |set, it: MetricName| Curve {
            set,
            metric: it.name,
            higher_is_better: it.higher_is_better,
            values: Vec::new(),
        };
        self.curves = self.sets.iter().flat_map(|&(set, _)| self.names().map(move |name| curve(set, name))).collect();
    }

    pub fn find(&self, set: usize, metric: &str) -> Option<usize> {
        self.curves.iter().position(|curve| curve.set == set && curve.metric == metric)
    }

    /// The position of the curve that decides the best round.
    pub fn watched(&self) -> Option<usize> {
        match &self.choice {
            Some((set, metric)) => self.find(*set, metric),
            None => self.curves.iter().position(|curve| curve.set == 0),
        }
    }

    pub fn check_ready(&self, params: &Params) -> Result<()> {
        let patience = params.early_stopping;
        let is_watching = patience == 0 || self.watched().is_some();
        ensure!(is_watching, Parameter, "early_stopping={patience} needs a validation set and a metric");
        match self.custom.iter().find(|(_, function)| function.is_none()) {
            Some((MetricName { name, .. }, _)) => {
                Err(Error::Argument(format!("the checkpoint was trained with the metric `{name}`; add it again")))
            }
            None => Ok(()),
        }
    }

    /// A value for each curve, where those of the caller's own metrics are left to [`Self::measure_custom`].
    pub fn measure(&mut self, sheets: &[Sheet], divisor: f64, link: Link, workers: &Workers) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        for (set, meters) in &mut self.sets {
            let sums = sheets[sheet_of(*set)].scores.read()?;
            let mean = divided(sums, divisor)?;
            let scores = mean.as_deref().unwrap_or(sums);
            for meter in meters {
                values.push(meter.measure(scores, link, workers)?);
            }
            values.extend(self.custom.iter().map(|_| f64::NAN));
        }
        Ok(values)
    }

    pub fn measure_custom(&mut self, sheets: &[Sheet], divisor: f64, values: &mut [f64]) -> Result<()> {
        if self.custom.is_empty() {
            return Ok(());
        }
        let built_in = self.metrics.len();
        for ((set, _), values) in self.sets.iter().zip(values.chunks_mut(built_in + self.custom.len())) {
            let sheet = &sheets[sheet_of(*set)];
            let sums = sheet.scores.read()?;
            let mean = divided(sums, divisor)?;
            let scored = Scored::new(*set, sheet, mean.as_deref().unwrap_or(sums));
            for ((MetricName { name, .. }, function), value) in self.custom.iter_mut().zip(&mut values[built_in..]) {
                *value = function.as_mut().expect("`check_ready` saw every function")(&scored)?;
                ensure!(!value.is_nan(), Data, "the metric `{name}` is NaN on {}", describe(*set));
                let is_shared = sheet.targets.group().range([*value].into_iter()) == Some([*value; 2]);
                ensure!(
                    is_shared,
                    Unsupported,
                    "the metric `{name}` must measure the rows of all the workers, but its values differ between them"
                );
            }
        }
        Ok(())
    }

    /// Adds a round's `values` to the curves, and says whether that round beats the one at `best`.
    pub fn record(&mut self, values: &[f64], best: Option<usize>, least: f64) -> bool {
        let is_best = self.watched().is_some_and(|at| self.curves[at].is_improved_by(values[at], best, least));
        self.curves.iter_mut().zip(values).for_each(|(curve, &value)| curve.values.push(value));
        is_best
    }

    pub fn truncate(&mut self, records: usize) {
        self.curves.iter_mut().for_each(|curve| curve.values.truncate(records));
    }
}

/// `None` if the `scores` will do as they are.
fn divided(scores: &[f64], divisor: f64) -> Result<Option<Buffer<f64>>> {
    let mut mean = (divisor != 1.0).then(|| Buffer::copy_of(scores)).transpose()?;
    mean.iter_mut().flat_map(|mean| mean.iter_mut()).for_each(|score| *score /= divisor);
    Ok(mean)
}

pub(super) fn describe(set: usize) -> String {
    if set == TRAINING_SET { "the training set".into() } else { format!("validation set {set}") }
}

impl Booster {
    /// Every metric on every set that is measured: by set, with the training set last, and within a set those of
    /// `metrics` before the caller's own.
    pub fn curves(&self) -> &[Curve] {
        &self.monitor.curves
    }

    /// The `metrics` on the validation sets after the last round, in the order of [`Self::curves`].
    pub fn evaluations(&self) -> Vec<Evaluation> {
        let by_set = self.curves().chunk_by(|a, b| a.set == b.set).filter(|curves| curves[0].set != TRAINING_SET);
        let latest = |(curve, &metric): (&Curve, &Metric)| {
            curve.values.last().map(|&value| Evaluation { set: curve.set, metric, value })
        };
        by_set.flat_map(|curves| curves.iter().zip(&self.monitor.metrics)).filter_map(latest).collect()
    }

    /// The last value of one of [`Self::curves`], by its set and the metric's name.
    pub fn evaluation(&self, set: usize, metric: &str) -> Result<f64> {
        let needs = if set == TRAINING_SET { "`metrics`, with training_metrics=true" } else { "`metrics`" };
        let found = self.monitor.find(set, metric).and_then(|at| self.curves()[at].values.last());
        found.copied().ok_or_else(|| {
            let place = describe(set);
            Error::Argument(format!(
                "`{metric}` has not been measured on {place}; it needs to be in {needs}, and a round to be trained"
            ))
        })
    }

    /// Lets `metric` on `set` decide the best round, and so early stopping, in place of the first of each.
    pub fn watch(&mut self, set: usize, metric: &str) -> Result<()> {
        let found = self.monitor.find(set, metric);
        ensure!(found.is_some(), Argument, "`{metric}` is not measured on {}", describe(set));
        if found != self.monitor.watched() {
            self.check_untrained("choose the metric to watch")?;
        }
        self.monitor.choice = Some((set, metric.into()));
        Ok(())
    }

    /// The number of rounds after which the watched metric was best, if there is one. Of equal rounds, the first.
    pub fn best_round(&self) -> Option<usize> {
        self.ledger.best_round()
    }

    /// The position of the best round in each curve.
    pub(super) fn best_index(&self) -> Option<usize> {
        self.best_round().map(|best| best - self.ledger.first_round() - 1)
    }
}
