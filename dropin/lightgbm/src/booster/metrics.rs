//! From LightGBM's metrics to the engine's.

use ferroboost::internals::ensure;
use ferroboost::{EmptyQueries, Metric, Params, RankMetric, RankTies, Result};

use super::objective::label_gains;
use crate::config::Config;

/// What a metric makes of the labels.
#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    AsGiven,
    /// 1 for those above 0, and otherwise 0.
    Signs,
    /// Without their fractions.
    Classes,
}

/// One of the numbers that an evaluation gives.
pub struct Gauge {
    pub name: String,
    pub metric: Metric,
    pub params: Params,
    pub labels: Labels,
    /// Whether it measures the scores before the link.
    pub is_raw: bool,
}

/// Unknown names stand for nothing, as `None` does.
pub fn gauges(config: &Config) -> Result<Vec<Gauge>> {
    let mut gauges = Vec::new();
    for name in config.texts("metric") {
        let mut params = Params::default();
        params.threads = config.threads();
        if let "ndcg" | "map" = &name[..] {
            let kind = if name == "ndcg" { RankMetric::Ndcg } else { RankMetric::Map };
            (params.rank_ties, params.empty_queries, params.rank_gains) =
                (RankTies::Rows, EmptyQueries::One, label_gains(config));
            for &cut in Some(config.ints("eval_at")).filter(|cuts| !cuts.is_empty()).unwrap_or(&[1, 2, 3, 4, 5]) {
                ensure!(cut > 0, Parameter, "Check failed: (eval_at) > (0), got {cut}");
                let (name, metric) = (format!("{name}@{cut}"), Metric::Rank { kind, cut: Some(cut as usize) });
                gauges.push(Gauge { name, metric, params: params.clone(), labels: Labels::AsGiven, is_raw: true });
            }
        } else if let Some((metric, labels)) = pointwise(name, config, &mut params) {
            let name = if let Metric::TopError(top @ 2..) = metric { format!("{name}@{top}") } else { name.clone() };
            let is_raw = matches!(metric, Metric::Auc | Metric::AveragePrecision | Metric::AucMu);
            gauges.push(Gauge { name, metric, params, labels, is_raw });
        }
    }
    Ok(gauges)
}

fn pointwise(name: &str, config: &Config, params: &mut Params) -> Option<(Metric, Labels)> {
    let (loss, classes) = (&mut params.loss, config.count("num_class"));
    match name {
        "quantile" => loss.levels = vec![config.real("alpha")],
        "huber" => loss.residual_scale = config.real("alpha"),
        "fair" => loss.residual_scale = config.real("fair_c"),
        "auc_mu" => {
            let costs = config.reals("auc_mu_weights").iter().enumerate();
            loss.class_costs = costs.map(|(at, &cost)| if at % (classes + 1) == 0 { 0.0 } else { cost }).collect();
        }
        _ => {}
    }
    Some(match name {
        "l2" => (Metric::Mse, Labels::AsGiven),
        "rmse" => (Metric::Rmse, Labels::AsGiven),
        "l1" => (Metric::Mae, Labels::AsGiven),
        "quantile" => (Metric::Pinball, Labels::AsGiven),
        "huber" => (Metric::Huber, Labels::AsGiven),
        "fair" => (Metric::Fair, Labels::AsGiven),
        "mape" => (Metric::Mape, Labels::AsGiven),
        "r2" => (Metric::R2, Labels::AsGiven),
        "poisson" => (Metric::TweedieNll(Some(1.0)), Labels::AsGiven),
        "gamma" => (Metric::TweedieNll(Some(2.0)), Labels::AsGiven),
        "tweedie" => (Metric::TweedieNll(Some(config.real("tweedie_variance_power"))), Labels::AsGiven),
        "gamma_deviance" => (Metric::GammaDeviance, Labels::AsGiven),
        "cross_entropy" => (Metric::LogLoss, Labels::AsGiven),
        "cross_entropy_lambda" => (Metric::ExposureLogLoss, Labels::AsGiven),
        "kullback_leibler" => (Metric::KlDivergence, Labels::AsGiven),
        "binary_logloss" => (Metric::LogLoss, Labels::Signs),
        "binary_error" => (Metric::Error(None), Labels::Signs),
        "auc" => (Metric::Auc, Labels::Signs),
        "average_precision" => (Metric::AveragePrecision, Labels::Signs),
        "multi_logloss" => (Metric::LogLoss, Labels::Classes),
        "multi_error" => (Metric::TopError(config.count("multi_error_top_k")), Labels::Classes),
        "auc_mu" => (Metric::AucMu, Labels::Classes),
        _ => return None,
    })
}
