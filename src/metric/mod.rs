//! Measures of scores against labels. None depends on the order of the rows or the number of threads.

mod checks;
mod classes;
mod curve;
mod pointwise;
pub(crate) mod query_areas;
mod ranking;
mod sheet;

use self::curve::SortKey;
use self::ranking::QueryMeter;
use self::sheet::Sheet;
use crate::base::buffer::{Buffer, try_with_capacity};
use crate::base::error::ensure;
use crate::base::limits::MAX_OUTPUTS;
use crate::base::workers::{Workers, ranges};
use crate::dataset::Targets;
use crate::objective::cox::RiskSets;
use crate::objective::rank::gains::Gains;
use crate::{Dataset, Error, LabelTransform, Link, Metric, Objective, Params, RankMetric, Result};

/// Measuring fewer rows than this is not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 14;

impl Metric {
    /// Whether a greater value means a better model.
    pub fn higher_is_better(self) -> bool {
        self.sorts_rows() || matches!(self, Self::R2 | Self::IntervalAccuracy | Self::Rank { .. })
    }

    /// Measures `predictions`, one or more for each row of `data`, row by row, as a model gives them.
    ///
    /// `params` gives the settings of those metrics that have any, such as `levels` or the gains of NDCG.
    /// On a shard it measures the rows of all the workers, who must ask together.
    pub fn evaluate(self, data: &Dataset, predictions: &[f64], params: &Params) -> Result<f64> {
        data.group().agree(data.check_shards_agree().and_then(|()| self.measure(data, predictions, params)))
    }

    fn measure(self, data: &Dataset, predictions: &[f64], params: &Params) -> Result<f64> {
        params.validate()?;
        let (given, rows) = (predictions.len(), data.rows());
        let outputs = given / rows;
        let fits = given.is_multiple_of(rows) && (1..=MAX_OUTPUTS).contains(&outputs);
        ensure!(fits, Argument, "{given} predictions were given for {rows} rows");
        if let Some(at) = predictions.iter().position(|prediction| !prediction.is_finite()) {
            let problem = format!("is {}; it must be finite", predictions[at]);
            return Err(Error::Row { row: at / outputs, noun: "prediction".into(), problem });
        }
        let workers = Workers::new(Workers::resolve(params.threads, given / ROWS_PER_THREAD))?;
        let mut gauge = Gauge::new(self, &data.targets("measured")?, params, outputs)?;
        gauge.read(self, predictions, Link::Identity, &workers)
    }

    /// The objective's own loss, which an empty `metrics` stands for.
    pub fn default_for(params: &Params) -> Self {
        match params.objective {
            Objective::SquaredError if params.loss.label_transform == LabelTransform::Log1p => Self::Rmsle,
            Objective::SquaredError | Objective::Custom => Self::Rmse,
            Objective::Logistic | Objective::Softmax => Self::LogLoss,
            Objective::OneVsRest => Self::OneVsRestLogLoss,
            Objective::ExposureLogistic => Self::ExposureLogLoss,
            Objective::Hinge => Self::Error(None),
            Objective::Poisson => Self::PoissonDeviance,
            Objective::Gamma => Self::GammaDeviance,
            Objective::Tweedie => Self::TweedieDeviance(None),
            Objective::AbsoluteError => Self::Mae,
            Objective::Huber => Self::Huber,
            Objective::PseudoHuber => Self::PseudoHuber,
            Objective::Fair => Self::Fair,
            Objective::Mape => Self::Mape,
            Objective::SquaredLogError => Self::Rmsle,
            Objective::Quantile => Self::Pinball,
            Objective::Expectile => Self::Expectile,
            Objective::Cox => Self::CoxNll,
            Objective::Aft => Self::AftNll,
            Objective::RankMap => Self::Rank { kind: RankMetric::Map, cut: Some(10) },
            Objective::RankNdcg | Objective::RankPairwise | Objective::RankXendcg => {
                Self::Rank { kind: RankMetric::Ndcg, cut: Some(10) }
            }
        }
    }

    fn sorts_rows(self) -> bool {
        matches!(self, Self::Auc | Self::AucMu | Self::AveragePrecision | Self::PrAuc | Self::Ams(_))
    }
}

/// A metric, bound to targets that it can measure.
///
/// What it needs for each row is reserved at the start, so that a lack of memory shows before any training.
pub(crate) struct Meter {
    pub metric: Metric,
    gauge: Gauge,
    /// Rows by outputs; empty for one output.
    predictions: Buffer<f64>,
}

impl Meter {
    pub fn new(metric: Metric, targets: &Targets, params: &Params, outputs: usize) -> Result<Self> {
        let gauge = Gauge::new(metric, targets, params, outputs)?;
        let predictions = Buffer::zeroed(if outputs > 1 { targets.rows().saturating_mul(outputs) } else { 0 })?;
        Ok(Self { metric, gauge, predictions })
    }

    /// Measures raw `scores`, outputs by rows, which `link` turns into predictions.
    pub fn measure(&mut self, scores: &[f64], link: Link, workers: &Workers) -> Result<f64> {
        let (rows, outputs) = (self.gauge.targets.rows(), self.gauge.outputs);
        if outputs == 1 {
            return self.gauge.read(self.metric, scores, link, workers);
        }
        let (link, run_rows) =
            (if link == Link::ArgMax { Link::Softmax } else { link }, ROWS_PER_THREAD.div_ceil(outputs));
        workers.map(
            ranges(rows, run_rows).zip(self.predictions.chunks_mut(run_rows * outputs)),
            |(run, predictions)| {
                for (row, prediction) in run.zip(predictions.chunks_mut(outputs)) {
                    prediction
                        .iter_mut()
                        .zip(scores[row..].iter().step_by(rows))
                        .for_each(|(value, &score)| *value = score);
                    link.apply(prediction);
                }
            },
        );
        self.gauge.read(self.metric, &self.predictions, Link::Identity, workers)
    }
}

/// What one metric needs besides the predictions.
struct Gauge {
    targets: Targets,
    params: Params,
    outputs: usize,
    gains: Gains,
    sort_keys: Vec<SortKey>,
    risk_sets: Option<RiskSets>,
    rows_by_class: Vec<usize>,
}

impl Gauge {
    fn new(metric: Metric, targets: &Targets, params: &Params, outputs: usize) -> Result<Self> {
        let gains = Gains::new(params)?;
        checks::check(metric, targets, params, outputs, &gains)?;
        Ok(Self {
            targets: targets.clone(),
            params: params.clone(),
            outputs,
            gains,
            sort_keys: try_with_capacity(if metric.sorts_rows() { targets.rows() } else { 0 })?,
            risk_sets: (metric == Metric::CoxNll).then(|| RiskSets::new(targets)).transpose()?,
            rows_by_class: if metric == Metric::AucMu { classes::rows_by_class(targets)? } else { Vec::new() },
        })
    }

    /// `values` are rows by outputs, and `link` turns each alone into a prediction.
    fn read(&mut self, metric: Metric, values: &[f64], link: Link, workers: &Workers) -> Result<f64> {
        let Self { targets, params, outputs, gains, sort_keys, .. } = self;
        let sheet = Sheet { values, link, outputs: *outputs, targets, workers };
        Ok(match metric {
            Metric::Auc => sheet.mean_of_curves(sort_keys, |curve| curve.roc_area().unwrap_or(0.5)),
            Metric::AveragePrecision => sheet.mean_of_curves(sort_keys, |curve| curve.average_precision()),
            Metric::PrAuc => sheet.mean_of_curves(sort_keys, |curve| curve.precision_area()),
            Metric::Ams(share) => sheet.mean_of_curves(sort_keys, |curve| curve.significance(share)),
            Metric::AucMu => sheet.auc_mu(&self.rows_by_class, &params.loss.class_costs, sort_keys),
            Metric::CoxNll => {
                self.risk_sets.as_ref().expect("`new` made them").mean_loss(targets, |row| sheet.logarithm(row))
            }
            Metric::Rank { kind, cut } => {
                let queries = targets.queries.as_ref().expect("`new` checked that there are queries");
                QueryMeter::new(kind, cut, params.rank_ties, gains, queries)?.mean(
                    values,
                    targets,
                    queries,
                    params.empty_queries,
                    workers,
                )?
            }
            _ => pointwise::mean(metric, &sheet, params),
        })
    }
}
