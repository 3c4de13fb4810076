//! The training and validation sets' scores, and what is measured on them.

use std::sync::Arc;

use ferroboost::internals::{RunningScores, ensure, try_collect, try_zeroed};
use ferroboost::{Dataset, Error, Link, Metric, Objective, Result};
use ferroboost_dropin::Crew;

use super::metrics::{Gauge, Labels};
use super::objective::{classes_of, labelled, signs_of};
use super::{Booster, read, untrainable};
use crate::config::Config;
use crate::data::DataHandle;

pub struct Set {
    pub data: Arc<DataHandle>,
    /// Its initial scores and the trees that were trained here. For a random forest, they are sums.
    pub scores: RunningScores,
    /// What the metrics have needed so far, with the version of the fields that it was made from, and the number of
    /// machines that it is a shard among.
    measured: Vec<((Labels, u64, usize), Dataset)>,
}

impl Set {
    pub fn new(handle: &Arc<DataHandle>, outputs: usize, config: &Config) -> Result<Self> {
        let data = read(&handle.0);
        let (rows, given) = (data.rows(), &data.fields.init_scores);
        let mut by_row = try_zeroed(rows.saturating_mul(outputs))?;
        ensure!(
            given.is_empty() || given.len() == by_row.len(),
            Data,
            "Number of class for initial score error: there must be {outputs}"
        );
        given.iter().enumerate().for_each(|(at, &score)| by_row[at % rows * outputs + at / rows] = score);
        let mut scores = RunningScores::new(rows, &by_row, &[])?;
        scores.use_bins(data.bins()?, config.threads())?;
        Ok(Self { data: handle.clone(), scores, measured: Vec::new() })
    }

    pub fn check(&self, gauges: &[Gauge]) -> Result<()> {
        let ranking = gauges.iter().find(|gauge| matches!(gauge.metric, Metric::Rank { .. }));
        let unmet = ranking.filter(|_| read(&self.data.0).fields.boundaries.is_empty());
        unmet.map_or(Ok(()), |gauge| Err(Error::Data(format!("The {} metric requires query information", gauge.name))))
    }

    /// Row by row: what `link` makes of the scores over `divisor`.
    fn predictions(&self, link: Link, divisor: f64, threads: usize) -> Result<Vec<f64>> {
        if divisor == 1.0 {
            return self.scores.predictions(link, |value| value, threads);
        }
        let mut means = self.scores.predictions(Link::Identity, |sum| sum / divisor, threads)?;
        means.chunks_mut(self.scores.shape().1).for_each(|row| link.apply(row));
        Ok(means)
    }

    fn measure(&mut self, gauge: &Gauge, predictions: &[f64], crew: &Crew) -> Result<f64> {
        let data = read(&self.data.0);
        let (fields, key) = (&data.fields, (gauge.labels, data.fields.version, crew.size()));
        if crew.all(fields.is_weightless())? {
            return Ok(f64::NAN);
        }
        if crew.any(self.measured.iter().any(|((_, version, _), _)| *version != key.1))? {
            self.measured.clear();
        }
        let at = self.measured.iter().position(|(known, _)| *known == key).unwrap_or(self.measured.len());
        if at == self.measured.len() {
            let labels = match gauge.labels {
                Labels::AsGiven => try_collect(fields.labels.iter().copied()),
                Labels::Signs => signs_of(&fields.labels),
                Labels::Classes => classes_of(&fields.labels, self.scores.shape().1),
            };
            self.measured.push((key, labelled(&data, &labels?, true, crew)?));
        }
        let dataset = &self.measured[at].1;
        let has = |class: f32| crew.any(dataset.labels().contains(&class));
        if matches!(gauge.metric, Metric::Auc | Metric::AveragePrecision) && !(has(0.0)? && has(1.0)?) {
            return Ok(1.0);
        }
        // LightGBM gives this one as a sum.
        let is_sum = gauge.metric == Metric::GammaDeviance;
        let total_weight = if is_sum { crew.total_weight(&fields.weights, data.rows())? } else { 1.0 };
        Ok(total_weight * gauge.metric.evaluate(dataset, predictions, &gauge.params)?)
    }
}

impl Booster {
    fn set(&self, index: i32) -> Result<&Set> {
        let sets = &self.training()?.sets;
        let absent = || Error::Argument(format!("Check failed: data_idx is {index}, but must be below {}", sets.len()));
        sets.get(index as usize).ok_or_else(absent)
    }

    fn predictions(&self, index: i32, link: Link) -> Result<Vec<f64>> {
        let forest = self.ensemble.forest();
        let rounds = if forest.averages_rounds { self.training()?.weights.len() / forest.outputs() } else { 1 };
        self.set(index)?.predictions(link, rounds.max(1) as f64, self.config.threads())
    }

    /// A value for each of [`Self::metric_names`], over the rows of all the machines.
    pub fn evaluate(&mut self, index: i32) -> Result<Vec<f64>> {
        self.set(index)?;
        let wanted = |is_raw: bool, link: Link| match self.training()?.gauges.iter().any(|it| it.is_raw == is_raw) {
            true => self.predictions(index, link),
            false => Ok(Vec::new()),
        };
        let (raw, linked) = (wanted(true, Link::Identity)?, wanted(false, self.ensemble.forest().link)?);
        let training = self.training.as_mut().ok_or_else(untrainable)?;
        let crew = if training.validates_apart && index > 0 { &Crew::default() } else { &self.crew };
        let set = &mut training.sets[index as usize];
        training
            .gauges
            .iter()
            .map(|gauge| set.measure(gauge, if gauge.is_raw { &raw } else { &linked }, crew))
            .collect()
    }

    pub fn count_scores(&self, index: i32) -> Result<usize> {
        self.set(index).map(|set| set.scores.shape()).map(|(rows, outputs)| rows * outputs)
    }

    /// Writes a set's predictions, classes by rows.
    pub fn write_scores(&mut self, index: i32, out: &mut [f64]) -> Result<()> {
        // A custom objective is to correct the scores without the trees that the next round drops.
        let is_custom = index == 0 && self.training()?.learner.aim.objective == Objective::Custom;
        let dropped = if is_custom { self.draw_dropped()? } else { None };
        self.add_dropped(dropped.as_ref(), 0..1, -1.0)?;
        let predictions = self.predictions(index, self.ensemble.forest().link);
        self.add_dropped(dropped.as_ref(), 0..1, 1.0)?;
        let (predictions, outputs) = (predictions?, self.ensemble.forest().outputs());
        for (class, out) in out.chunks_mut(predictions.len() / outputs).enumerate() {
            out.iter_mut().zip(predictions[class..].iter().step_by(outputs)).for_each(|(out, &value)| *out = value);
        }
        Ok(())
    }
}
