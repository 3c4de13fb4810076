//! XGBoost's objectives: the link of each, what it makes of `base_score`, and its parameters.

use std::collections::BTreeMap;

use super::document::Value;
use crate::{Error, Forest, Link, Result};

/// Major, minor and patch.
pub type Version = [i64; 3];

/// The release whose files are written.
pub const CURRENT: Version = [3, 4, 1];

/// Keeps probabilities off 0 and 1, and expectiles apart.
const EPSILON: f32 = 1e-6;

pub struct Objective {
    pub name: &'static str,
    link: Link,
    /// The key of its parameters, and their defaults. XGBoost fails on a file that lacks them.
    parameters: Parameters,
    /// Our own and LightGBM's names for the same task.
    kin: &'static [&'static str],
}

type Parameters = Option<(&'static str, &'static [(&'static str, &'static str)])>;

const REGRESSION: Parameters = Some(("reg_loss_param", &[("scale_pos_weight", "1")]));
const HUBER: Parameters = Some(("pseudo_huber_param", &[("huber_slope", "1")]));
const POISSON: Parameters = Some(("poisson_regression_param", &[("max_delta_step", "0.699999988")]));
const TWEEDIE: Parameters = Some(("tweedie_regression_param", &[("tweedie_variance_power", "1.5")]));
const AFT: Parameters =
    Some(("aft_loss_param", &[("aft_loss_distribution", "normal"), ("aft_loss_distribution_scale", "1")]));
const RANKING: Parameters = Some(("lambdarank_param", &[("lambdarank_pair_method", "topk"), ("ndcg_exp_gain", "1")]));
const CLASSES: Parameters = Some(("softmax_multiclass_param", &[("num_class", "")]));
const QUANTILES: Parameters = Some(("quantile_loss_param", &[("quantile_alpha", "")]));
const EXPECTILES: Parameters = Some(("expectile_loss_param", &[("expectile_alpha", "")]));

const fn row(name: &'static str, link: Link, parameters: Parameters, kin: &'static [&'static str]) -> Objective {
    Objective { name, link, parameters, kin }
}

/// The first with a link stands for any foreign objective that has that link.
static OBJECTIVES: [Objective; 21] = [
    row("reg:squarederror", Link::Identity, REGRESSION, &[]),
    row("reg:linear", Link::Identity, REGRESSION, &[]),
    row("reg:squaredlogerror", Link::Identity, None, &["squared_log_error"]),
    row("reg:pseudohubererror", Link::Identity, HUBER, &["pseudo_huber"]),
    row("reg:absoluteerror", Link::Identity, None, &["absolute_error", "regression_l1"]),
    row("binary:logitraw", Link::Identity, REGRESSION, &[]),
    row("rank:ndcg", Link::Identity, RANKING, &["rank_ndcg", "rank_xendcg", "lambdarank"]),
    row("rank:map", Link::Identity, RANKING, &["rank_map"]),
    row("rank:pairwise", Link::Identity, RANKING, &["rank_pairwise"]),
    row("binary:logistic", Link::Sigmoid, REGRESSION, &[]),
    row("reg:logistic", Link::Sigmoid, REGRESSION, &["cross_entropy"]),
    row("binary:hinge", Link::Step, None, &[]),
    row("count:poisson", Link::Exp, POISSON, &[]),
    row("reg:gamma", Link::Exp, REGRESSION, &["gamma"]),
    row("reg:tweedie", Link::Exp, TWEEDIE, &["tweedie"]),
    row("survival:cox", Link::Exp, None, &["cox"]),
    row("survival:aft", Link::Exp, AFT, &["aft"]),
    row("multi:softprob", Link::Softmax, CLASSES, &[]),
    row("multi:softmax", Link::ArgMax, CLASSES, &[]),
    row("reg:quantileerror", Link::Sorted, QUANTILES, &[]),
    row("reg:expectileerror", Link::Rising(EPSILON as f64), EXPECTILES, &[]),
];

impl Objective {
    pub fn named(name: &str) -> Result<&'static Self> {
        OBJECTIVES.iter().find(|objective| objective.name == name).ok_or_else(|| {
            Error::Unsupported(format!("XGBoost's objective `{name:.60}` is unknown, so its link function is too"))
        })
    }

    /// Whether `bytes` start with the name of one.
    pub fn starts(bytes: &[u8]) -> bool {
        OBJECTIVES.iter().any(|objective| bytes.starts_with(objective.name.as_bytes()))
    }

    /// The one that is closest to that of `forest`, of those that have `link`.
    pub fn closest(forest: &Forest, link: Link) -> Result<&'static Self> {
        let name = forest.objective.split(' ').next().unwrap_or_default();
        let is_same = |objective: &&Self| objective.name == name || objective.kin.contains(&name);
        let same = OBJECTIVES.iter().filter(is_same).find(|same| same.link(forest.outputs(), CURRENT) == link);
        same.or_else(|| OBJECTIVES.iter().find(|objective| objective.link == link)).ok_or_else(|| {
            let link = link.name();
            Error::Unsupported(format!("XGBoost can't express `{name}`: none of its objectives has that {link} link"))
        })
    }

    pub fn has_classes(&self) -> bool {
        self.parameters == CLASSES
    }

    /// Its link in the release `version`.
    pub fn link(&self, outputs: usize, version: Version) -> Link {
        match self.link {
            Link::Sorted | Link::Rising(_) if outputs == 1 => Link::Identity,
            Link::Sorted if version < [3, 4, 0] => Link::Identity,
            link => link,
        }
    }

    /// The raw scores that `version` starts from. It works in `f32`, which shows near a probability of 1.
    pub fn starting_scores(&self, base_scores: &[f32], version: Version) -> Vec<f64> {
        let logit = |probability: f32| -libm::logf(1.0 / probability - 1.0);
        let score = |(output, &base): (usize, &f32)| match self.link {
            Link::Sigmoid if version >= [3, 2, 0] && (0.0..=1.0).contains(&base) => {
                logit(base.clamp(EPSILON, 1.0 - EPSILON))
            }
            Link::Sigmoid => logit(base),
            Link::Identity if self.name == "binary:logitraw" && version < [1, 3, 1] => logit(base),
            Link::Exp => libm::logf(base),
            Link::Rising(_) if output > 0 => {
                let gap = (base - base_scores[output - 1] - EPSILON).max(EPSILON);
                gap + libm::logf(-libm::expm1f(-gap))
            }
            _ => base,
        };
        base_scores.iter().enumerate().map(score).map(f64::from).collect()
    }

    /// The inverse of [`Self::starting_scores`], as near as `f32` allows.
    pub fn base_scores(&self, starting_scores: &[f64]) -> Vec<f32> {
        let mut scores = starting_scores.to_vec();
        if let Link::Sigmoid | Link::Exp | Link::Rising(_) = self.link {
            self.link.apply(&mut scores);
        }
        let least = if self.link == Link::Exp { f32::MIN_POSITIVE } else { f32::MIN };
        scores.into_iter().map(|score| (score as f32).clamp(least, f32::MAX)).collect()
    }

    /// Notes the parameters in `stored` that are not the defaults, such as the quantiles.
    pub fn note_parameters(&self, stored: &Value, attributes: &mut BTreeMap<String, String>) {
        let Some((group, defaults)) = self.parameters.filter(|_| !self.has_classes()) else { return };
        for (key, default) in defaults {
            match stored.get(group).and_then(|group| group.text(key)) {
                Ok(value) if value != *default => _ = attributes.insert(note_of(key), value.into()),
                _ => {}
            }
        }
    }

    /// The `objective` of a file. It takes the notes of [`Self::note_parameters`] back out of `attributes`.
    pub fn document(&self, outputs: usize, attributes: &mut BTreeMap<String, String>) -> Value<'static> {
        let mut parameter = |&(key, default): &(&'static str, &str)| {
            let value = match attributes.remove(&note_of(key)) {
                _ if self.has_classes() => outputs.to_string(),
                Some(noted) => noted,
                // XGBoost counts the outputs by these.
                None if default.is_empty() => {
                    format!("{:?}", Vec::from_iter((1..=outputs).map(|nth| nth as f32 / (outputs + 1) as f32)))
                }
                None => default.into(),
            };
            (key, Value::text_of(value))
        };
        let group = self.parameters.map(|(group, all)| (group, Value::object(all.iter().map(&mut parameter))));
        Value::object([("name", Value::text_of(self.name))].into_iter().chain(group))
    }
}

fn note_of(parameter: &str) -> String {
    format!("xgboost.{parameter}")
}
