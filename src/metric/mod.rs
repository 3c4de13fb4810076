//! Measures of scores against labels. None depends on the order of the rows or the number of threads.

mod auc;
mod ranking;

use self::ranking::QueryMeter;
use crate::base::buffer::try_with_capacity;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::{Targets, check_each};
use crate::objective::rank::gains::Gains;
use crate::{Dataset, EmptyQueries, Metric, Objective, Params, RankMetric, Result};

/// Measuring fewer rows than this is not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 14;

impl Metric {
    /// Whether a greater value means a better model.
    pub fn higher_is_better(self) -> bool {
        matches!(self, Self::Auc | Self::Rank { .. })
    }

    /// Measures `predictions`, one for each row of `data`. `params` gives the gains and rules of ranking metrics.
    pub fn evaluate(self, data: &Dataset, predictions: &[f64], params: &Params) -> Result<f64> {
        params.validate()?;
        let (given, rows) = (predictions.len(), data.rows());
        ensure!(given == rows, Argument, "{given} predictions were given for {rows} rows");
        check_each(predictions, "prediction", (f64::is_finite, "finite"))?;
        let workers = Workers::new(Workers::resolve(params.threads, rows / ROWS_PER_THREAD))?;
        Ok(Meter::new(self, &data.targets("measured")?, params)?.measure(predictions, |value| value, &workers))
    }

    /// The objective's own loss.
    pub(crate) fn default_for(objective: Objective) -> Self {
        match objective {
            Objective::SquaredError => Self::Rmse,
            Objective::Logistic => Self::LogLoss,
            Objective::RankMap => Self::Rank { kind: RankMetric::Map, cut: Some(10) },
            Objective::RankNdcg | Objective::RankPairwise | Objective::RankXendcg => {
                Self::Rank { kind: RankMetric::Ndcg, cut: Some(10) }
            }
        }
    }
}

/// A metric, bound to targets that it can measure.
pub(crate) struct Meter {
    pub metric: Metric,
    targets: Targets,
    gains: Gains,
    empty_queries: EmptyQueries,
    /// Reserved at the start, so that measuring can't fail after a round has been committed.
    sort_keys: Vec<auc::SortKey>,
}

impl Meter {
    pub fn new(metric: Metric, targets: &Targets, params: &Params) -> Result<Self> {
        let (user, gains) = (format!("the metric {metric}"), Gains::new(params)?);
        match metric {
            Metric::Rmse => {}
            Metric::LogLoss | Metric::Auc => targets.check_probabilities(&user)?,
            Metric::Rank { kind, cut } => {
                ensure!(cut != Some(0), Parameter, "{user} would look at no document");
                targets.queries_for(&user)?;
                if kind == RankMetric::Ndcg { &gains } else { &Gains::Linear }.check(&targets.labels)?;
            }
        }
        let sort_keys = try_with_capacity(if metric == Metric::Auc { targets.rows() } else { 0 })?;
        Ok(Self { sort_keys, metric, targets: targets.clone(), gains, empty_queries: params.empty_queries })
    }

    /// Measures raw `scores`, which `link` turns into predictions without changing their order.
    pub fn measure(&mut self, scores: &[f64], link: impl Fn(f64) -> f64 + Sync, workers: &Workers) -> f64 {
        let targets = &self.targets;
        let square = |error: f64| error * error;
        match self.metric {
            Metric::Rmse => targets.weighted_mean(workers, |row, label| square(link(scores[row]) - label)).sqrt(),
            Metric::LogLoss => targets.weighted_mean(workers, |row, label| cross_entropy(link(scores[row]), label)),
            Metric::Auc => auc::area(scores, targets, &mut self.sort_keys, workers),
            Metric::Rank { kind, cut } => {
                let queries = targets.queries.as_ref().expect("`new` checked that there are queries");
                QueryMeter::new(kind, cut, &self.gains, queries).mean(
                    scores,
                    targets,
                    queries,
                    self.empty_queries,
                    workers,
                )
            }
        }
    }
}

/// A probability counts as at least 1e-15, so one confident mistake does not make the mean infinite.
fn cross_entropy(probability: f64, label: f64) -> f64 {
    let surprise =
        |share: f64, chance: f64| if share > 0.0 { -share * libm::log(chance.clamp(1e-15, 1.0)) } else { 0.0 };
    surprise(label, probability) + surprise(1.0 - label, 1.0 - probability)
}
