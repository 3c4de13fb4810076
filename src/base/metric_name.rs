//! The metrics by name, as the `metrics` parameter spells them.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::param_syntax::{self, Value, choice};

/// Declares the metrics that a name alone spells, and then those that may have a number after an `@`.
macro_rules! metrics {
    ({ $($(#[$doc:meta])* $plain:ident = $name:literal,)+ } $($numbered:tt)+) => {
        /// A measure of a model on a validation set.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[$doc])* $plain,)+
            $($numbered)+
        }

        const PLAIN: &[(Metric, &str)] = &[$((Metric::$plain, $name)),+];
    };
}

metrics! {
    {
        /// The root of the mean squared error.
        Rmse = "rmse",
        /// The mean squared error.
        Mse = "mse",
        /// The mean absolute error.
        Mae = "mae",
        /// The mean of the absolute error over the label's magnitude, or over `mape_floor` if that is greater.
        Mape = "mape",
        /// The root of the mean squared difference between ln(1 + prediction) and ln(1 + label).
        Rmsle = "rmsle",
        /// The share of the labels' variance that is explained.
        R2 = "r2",
        /// The mean Huber loss.
        Huber = "huber",
        /// The mean pseudo-Huber loss.
        PseudoHuber = "pseudo_huber",
        /// The mean Fair loss.
        Fair = "fair",
        /// The mean pinball loss at `levels`.
        Pinball = "pinball",
        /// The mean squared error, each side weighed by `levels`.
        Expectile = "expectile",
        /// The mean cross-entropy, in nats.
        LogLoss = "log_loss",
        /// The mean cross-entropy, less the labels' own entropy.
        KlDivergence = "kl_divergence",
        /// The mean cross-entropy of each class against the rest.
        OneVsRestLogLoss = "one_vs_rest_log_loss",
        /// The mean cross-entropy of a rate over an exposure that is the row's weight.
        ExposureLogLoss = "exposure_log_loss",
        /// The area under the ROC curve. A tie counts half, and data with only one class scores 0.5.
        Auc = "auc",
        /// The mean of that area over each pair of classes.
        AucMu = "auc_mu",
        /// The mean precision at the positive rows.
        AveragePrecision = "average_precision",
        /// The area under the precision-recall curve, interpolated between its points.
        PrAuc = "pr_auc",
        /// The mean Poisson deviance.
        PoissonDeviance = "poisson_deviance",
        /// The mean gamma deviance.
        GammaDeviance = "gamma_deviance",
        /// The mean negated Poisson log-likelihood, with its factorial.
        PoissonNll = "poisson_nll",
        /// Cox's negated partial log-likelihood, for each event.
        CoxNll = "cox_nll",
        /// The mean negated log-likelihood of the survival times.
        AftNll = "aft_nll",
        /// The share of the predictions that lie within their rows' bounds.
        IntervalAccuracy = "interval_accuracy",
    }
    /// `error`: the share of rows given the wrong class. A prediction above 0.5, or above the t of `error@t`, is
    /// positive; of several classes, the first with the highest prediction is chosen.
    Error(Option<f64>),
    /// `top_error@k`: the share of rows for which k other classes have a prediction as high as the right one's.
    TopError(usize),
    /// `tweedie_deviance`: the mean Tweedie deviance at `tweedie_power`, or at the power after an `@`.
    TweedieDeviance(Option<f64>),
    /// `tweedie_nll`: likewise the negated log-likelihood, without the terms that no prediction changes.
    TweedieNll(Option<f64>),
    /// `ams`: the approximate median significance at the best threshold, or with `ams@r` of the top share r of rows.
    Ams(Option<f64>),
    /// A mean over queries, spelled like `ndcg@10` or `mrr`.
    Rank {
        /// What is measured in each query.
        kind: RankMetric,
        /// How many ranks count; `None` for all.
        cut: Option<usize>,
    },
}

choice! {
    /// A measure of one query's ranking. A document is relevant if its label is above 0.
    RankMetric {
        /// Discounted gain, as a share of the best possible.
        Ndcg = "ndcg",
        /// Average precision. It divides by the relevant documents or by the cut, whichever is less.
        Map = "map",
        /// The reciprocal rank of the first relevant document.
        Mrr = "mrr",
        /// The share of the ranks that hold a relevant document. A query shorter than the cut has fewer ranks.
        Precision = "precision",
        /// The share of the relevant documents that are within the cut.
        Recall = "recall",
    }
}

impl Metric {
    /// Whether the number after its `@`, if any, is in range.
    pub(crate) fn is_valid(self) -> bool {
        match self {
            Self::Error(Some(threshold)) => threshold.is_finite(),
            Self::TopError(0) | Self::Rank { cut: Some(0), .. } => false,
            Self::TweedieDeviance(Some(power)) | Self::TweedieNll(Some(power)) => (1.0..=2.0).contains(&power),
            Self::Ams(Some(share)) => share > 0.0 && share <= 1.0,
            _ => true,
        }
    }
}

impl Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn spell(name: &str, number: Option<impl Display>) -> String {
            number.map_or_else(|| name.into(), |number| format!("{name}@{number}"))
        }
        formatter.pad(&match *self {
            Self::Error(threshold) => spell("error", threshold),
            Self::TopError(top) => spell("top_error", Some(top)),
            Self::TweedieDeviance(power) => spell("tweedie_deviance", power),
            Self::TweedieNll(power) => spell("tweedie_nll", power),
            Self::Ams(share) => spell("ams", share),
            Self::Rank { kind, cut } => spell(kind.name(), cut),
            _ => PLAIN.iter().filter(|(metric, _)| metric == self).map(|&(_, name)| name).collect(),
        })
    }
}

impl FromStr for Metric {
    type Err = crate::Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        param_syntax::parse("metric", text, &..)
    }
}

impl Value for Metric {
    fn describe(_: &str) -> String {
        format!(
            "{}, error, error@0.7, top_error@3, ams, ams@0.15, tweedie_deviance or tweedie_nll with or without a \
             power from @1 to @2 or, with or without a cut such as @10, {}",
            Vec::from_iter(PLAIN.iter().map(|&(_, name)| name)).join(", "),
            RankMetric::describe("")
        )
    }

    fn parse(text: &str) -> Option<Self> {
        let (name, suffix) = text.split_once('@').map_or((text, None), |(name, suffix)| (name, Some(suffix)));
        let number = || suffix.map(str::parse::<f64>).transpose().ok();
        let count = || suffix.map(str::parse::<usize>).transpose().ok();
        let metric = match name {
            "error" => Self::Error(number()?),
            "top_error" => Self::TopError(count()??),
            "tweedie_deviance" => Self::TweedieDeviance(number()?),
            "tweedie_nll" => Self::TweedieNll(number()?),
            "ams" => Self::Ams(number()?),
            _ => match PLAIN.iter().find(|&&(_, name)| name == text) {
                Some(&(metric, _)) => metric,
                None => Self::Rank { kind: Value::parse(name)?, cut: count()? },
            },
        };
        metric.is_valid().then_some(metric)
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}
