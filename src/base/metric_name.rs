//! The metrics by name, as the `metrics` parameter spells them.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::param_syntax::{self, Value, choice};

/// A measure of a model on a validation set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The root of the mean squared error.
    Rmse,
    /// The mean cross-entropy, in nats.
    LogLoss,
    /// The area under the ROC curve. A tie counts half, and data with only one class scores 0.5.
    Auc,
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

impl Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rmse => formatter.pad("rmse"),
            Self::LogLoss => formatter.pad("log_loss"),
            Self::Auc => formatter.pad("auc"),
            Self::Rank { kind, cut: None } => formatter.pad(kind.name()),
            Self::Rank { kind, cut: Some(cut) } => formatter.pad(&format!("{}@{cut}", kind.name())),
        }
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
        format!("rmse, log_loss, auc or, with or without a cut such as @10, {}", RankMetric::describe(""))
    }

    fn parse(text: &str) -> Option<Self> {
        let plain = [Self::Rmse, Self::LogLoss, Self::Auc].into_iter().find(|metric| metric.to_string() == text);
        plain.or_else(|| match text.split_once('@') {
            Some((kind, cut)) => {
                Some(Self::Rank { kind: Value::parse(kind)?, cut: Some(cut.parse().ok().filter(|&cut| cut > 0)?) })
            }
            None => Some(Self::Rank { kind: Value::parse(text)?, cut: None }),
        })
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}
