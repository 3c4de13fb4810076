//! XGBoost's metrics, as the engine's.

use std::fmt::Write;
use std::sync::Arc;

use ferroboost::internals::{QueryArea, ensure, mean_query_area};
use ferroboost::{Dataset, Error, Link, Metric, Params, RankMetric, Result};
use ferroboost_dropin::{Crew, Team};

use super::objective::{DEFAULT_TOP, set_gain, set_levels, set_noise};
use super::parameters::{AFT, EXPECTILES, Group, HUBER, QUANTILES, RANKING};
use super::settings::Settings;
use super::{Learner, native, targets};
use crate::data::info::Info;
use crate::data::matrix::DMatrix;
use crate::log;

pub struct Measure {
    /// As a result spells it.
    pub name: String,
    metric: Metric,
    /// Whether a query with nothing relevant scores 0.
    has_minus: bool,
}

impl Measure {
    pub fn named(name: &str) -> Result<Self> {
        let unknown = || Error::Parameter(format!("Unknown metric function {name:.60}"));
        let plain = name.strip_suffix('-').unwrap_or(name);
        let (stem, suffix) = plain.split_once('@').map_or((plain, None), |(stem, suffix)| (stem, Some(suffix)));
        let number = suffix.map(|text| text.parse::<f32>().map(f64::from)).transpose().map_err(|_| unknown())?;
        let of_ranks = |kind| {
            let cut = suffix.map_or(Ok(DEFAULT_TOP), str::parse).map_err(|_| unknown())?;
            Ok::<_, Error>(Metric::Rank { kind, cut: Some(cut) })
        };
        let metric = match (stem, number) {
            ("rmse", None) => Metric::Rmse,
            ("rmsle", None) => Metric::Rmsle,
            ("mae", None) => Metric::Mae,
            ("mape", None) => Metric::Mape,
            ("mphe", None) => Metric::PseudoHuber,
            ("logloss" | "mlogloss", None) => Metric::LogLoss,
            ("merror", None) | ("error", _) => Metric::Error(number.filter(|&threshold| threshold != 0.5)),
            ("poisson-nloglik", None) => Metric::PoissonNll,
            ("gamma-nloglik", None) => Metric::TweedieNll(Some(2.0)),
            ("gamma-deviance", None) => Metric::GammaDeviance,
            ("tweedie-nloglik", Some(1.0..=2.0)) => Metric::TweedieNll(number),
            ("quantile", None) => Metric::Pinball,
            ("expectile", None) => Metric::Expectile,
            ("auc", None) => Metric::Auc,
            ("aucpr", None) => Metric::PrAuc,
            ("cox-nloglik", None) => Metric::CoxNll,
            ("aft-nloglik", None) => Metric::AftNll,
            ("interval-regression-accuracy", None) => Metric::IntervalAccuracy,
            ("ams", Some(share @ 0.0..=1.0)) => Metric::Ams((share > 0.0).then_some(share)),
            ("ndcg", _) => of_ranks(RankMetric::Ndcg)?,
            ("map", _) => of_ranks(RankMetric::Map)?,
            ("pre", _) => of_ranks(RankMetric::Precision)?,
            _ => return Err(unknown()),
        };
        let has_minus = plain != name;
        ensure!(!has_minus || matches!(metric, Metric::Rank { .. }), Parameter, "{}", unknown());
        Ok(Self { name: if metric == Metric::Error(None) { stem } else { name }.into(), metric, has_minus })
    }

    pub fn group(&self) -> Option<&'static Group> {
        match self.metric {
            Metric::PseudoHuber => Some(HUBER),
            Metric::Pinball => Some(QUANTILES),
            Metric::Expectile => Some(EXPECTILES),
            Metric::AftNll => Some(AFT),
            Metric::Rank { .. } => Some(RANKING),
            _ => None,
        }
    }

    fn params(&self, settings: &Settings) -> Result<Params> {
        let mut params = Params::default();
        (params.threads, params.loss.mape_floor) = (settings.threads(), 0.0);
        match self.metric {
            Metric::PseudoHuber => native::set(&mut params, "residual_scale", settings.float("huber_slope").abs())?,
            Metric::Pinball => set_levels(&mut params, settings, "quantile_alpha")?,
            Metric::Expectile => set_levels(&mut params, settings, "expectile_alpha")?,
            Metric::AftNll => set_noise(&mut params, settings)?,
            Metric::Rank { kind, .. } => {
                let is_zero = self.has_minus || kind == RankMetric::Precision;
                native::set(&mut params, "empty_queries", if is_zero { "zero" } else { "one" })?;
                native::set(&mut params, "rank_ties", "rows")?;
                set_gain(&mut params, settings)?;
            }
            _ => {}
        }
        Ok(params)
    }

    /// `predictions` are row by row, for at least one of `rows`. It measures those of all the `crew`.
    fn measure(&self, predictions: &[f64], rows: usize, info: &Info, settings: &Settings, crew: &Crew) -> Result<f64> {
        let (mut data, params, metric) =
            (Dataset::featureless(rows)?.shard_among(crew)?, self.params(settings)?, self.metric);
        let takes_margins = matches!(metric, Metric::AftNll | Metric::IntervalAccuracy);
        if takes_margins { targets::set_bounds(&mut data, info) } else { targets::set_labels(&mut data, info) }?;
        self.check_shape(predictions.len() / rows, info.labels.cols)?;
        if crew.all(info.is_weightless())? {
            return Ok(self.of_nothing());
        }
        if crew.any(predictions.iter().any(|prediction| !prediction.is_finite()))? {
            return Ok(f64::NAN);
        }
        match metric {
            Metric::Rank { kind: RankMetric::Ndcg, .. } => {
                targets::check_relevance(info, settings.is("ndcg_exp_gain"))?
            }
            Metric::Rank { .. } => targets::check_binary(info, &self.name)?,
            Metric::Auc | Metric::PrAuc => return self.area(data, predictions, info, &params, crew),
            Metric::Mape if crew.any(info.labels.values.contains(&0.0))? => return Ok(f64::INFINITY),
            _ => {}
        }
        match metric {
            Metric::Rank { .. } => _ = targets::set_groups(&mut data, info, crew)?,
            Metric::CoxNll => {}
            _ => targets::set_weights(&mut data, info, 1.0)?,
        }
        let times = takes_margins.then(|| Vec::from_iter(predictions.iter().map(|&it| libm::exp(it).min(f64::MAX))));
        metric.evaluate(&data, times.as_deref().unwrap_or(predictions), &params)
    }

    /// What XGBoost gives for no rows of any weight.
    fn of_nothing(&self) -> f64 {
        let is_of_classes = matches!(self.name.as_str(), "merror" | "mlogloss");
        let is_of_order = matches!(self.metric, Metric::Auc | Metric::PrAuc | Metric::CoxNll | Metric::Rank { .. });
        if is_of_classes || is_of_order { f64::NAN } else { 0.0 }
    }

    fn check_shape(&self, outputs: usize, label_cols: usize) -> Result<()> {
        let fits = match self.metric {
            _ if matches!(self.name.as_str(), "merror" | "mlogloss") => outputs > 1 && label_cols == 1,
            Metric::Auc
            | Metric::PrAuc
            | Metric::Pinball
            | Metric::Expectile
            | Metric::AftNll
            | Metric::IntervalAccuracy => true,
            _ => outputs == label_cols,
        };
        ensure!(
            fits,
            Data,
            "label and prediction size not match for `{}`: a row has {label_cols} labels and {outputs} predictions. Use merror or mlogloss for multi-class classification, and only for that.",
            self.name
        );
        Ok(())
    }

    fn area(&self, mut data: Dataset, predictions: &[f64], info: &Info, params: &Params, crew: &Crew) -> Result<f64> {
        let (labels, outputs) = (&info.labels, predictions.len() / data.rows());
        let area = if !info.group_starts.is_empty() {
            ensure!(outputs == 1, Unsupported, "AUC and AUCPR do not support multi-output learning-to-rank.");
            targets::set_groups(&mut data, info, crew)?;
            let kind = if self.metric == Metric::Auc { QueryArea::Pairs } else { QueryArea::Precision };
            let (area, left_out) = mean_query_area(kind, &data, predictions, params.threads)?;
            if left_out > 0 {
                log::warn(&format!(
                    "`{}` leaves out {left_out} groups that are too small or have only one class.",
                    self.name
                ));
            }
            area
        } else {
            targets::set_weights(&mut data, info, 1.0)?;
            let area = self.metric.evaluate(&data, predictions, params)?;
            let sides = |output: usize| {
                let column = || labels.values[output.min(labels.cols - 1)..].iter().step_by(labels.cols);
                let share =
                    |&label: &f32| if outputs > labels.cols { f32::from(label == output as f32) } else { label };
                [column().any(|label| share(label) > 0.0), column().any(|label| share(label) < 1.0)]
            };
            let seen = crew.gather(&Vec::from_iter((0..outputs).flat_map(sides)))?;
            if (0..2 * outputs).all(|side| seen.iter().any(|own| own.get(side) == Some(&true))) {
                area
            } else {
                f64::NAN
            }
        };
        if area.is_nan() {
            log::warn("Dataset is empty, or contains only positive or negative samples.");
        }
        Ok(area)
    }
}

impl Learner {
    /// Every metric on each of the named `sets`, as XGBoost spells them, over the rows of all the `crew`.
    pub fn evaluate(&mut self, round: i32, sets: &[(&Arc<DMatrix>, &str)], crew: &Crew) -> Result<String> {
        if self.settings.metrics.is_empty() && !self.settings.is("disable_default_eval_metric") {
            self.settings.metrics.push(self.settings.objective().default_metric(&self.settings));
        }
        let measures = self.settings.metrics.iter().map(|name| Measure::named(name)).collect::<Result<Vec<_>>>()?;
        let link = match self.model.forest.link {
            _ if self.settings.objective().has_bounds() => Link::Identity,
            Link::ArgMax => Link::Softmax,
            link => link,
        };
        let (mut line, threads) = (format!("[{round}]"), self.settings.threads());
        let training = self.trainer.as_ref().filter(|_| !self.settings.is_linear()).map(|trainer| &trainer.bins.data);
        for &(matrix, name) in sets {
            let predict = |cache: &mut super::scores::Cache| match measures.is_empty() {
                true => Ok(Vec::new()),
                false => cache.scores.predictions(link, |it| f64::from(it as f32), threads),
            };
            let values = Team::of(crew, matrix.rows() > 0)?.run(|crew| {
                let predictions =
                    self.with_scores((matrix, &self.caches.slot(matrix)), &self.model.weights, training, predict)?;
                let measure =
                    |it: &Measure| it.measure(&predictions, matrix.rows(), &matrix.info(), &self.settings, crew);
                measures.iter().map(measure).collect::<Result<Vec<_>>>()
            })?;
            let values = values.unwrap_or_else(|| measures.iter().map(Measure::of_nothing).collect());
            for (measure, value) in measures.iter().zip(values) {
                let value = format!("{value:.17}").to_lowercase();
                write!(line, "\t{name}-{}:{value}", measure.name).expect("a string takes any text");
            }
        }
        Ok(line)
    }
}
