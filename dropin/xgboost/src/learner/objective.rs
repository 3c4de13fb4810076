//! XGBoost's objectives, as the engine's.

use ferroboost::internals::{Stepper, ensure};
use ferroboost::{Error, Link, Params, Result};

use super::native::set;
use super::parameters::*;
use super::settings::Settings;

/// How XGBoost estimates `base_score`.
#[derive(Clone, Copy, PartialEq)]
enum Intercept {
    Mean,
    /// One step of Newton's method from a margin of 0.
    Step,
    StepFromMean,
    /// The logarithms of the classes' shares, centred.
    Shares,
    /// The constant with the least loss.
    Best,
    Half,
}

pub struct Objective {
    pub name: &'static str,
    native: &'static str,
    pub group: Option<&'static Group>,
    metric: &'static str,
    intercept: Intercept,
}

const fn row(
    name: &'static str,
    native: &'static str,
    group: Option<&'static Group>,
    metric: &'static str,
    intercept: Intercept,
) -> Objective {
    Objective { name, native, group, metric, intercept }
}

static OBJECTIVES: [Objective; 20] = [
    row("reg:squarederror", "squared_error", Some(REGRESSION), "rmse", Intercept::Mean),
    row("reg:squaredlogerror", "squared_log_error", None, "rmsle", Intercept::Step),
    row("reg:pseudohubererror", "pseudo_huber", Some(HUBER), "mphe", Intercept::Step),
    row("reg:absoluteerror", "absolute_error", None, "mae", Intercept::StepFromMean),
    row("reg:quantileerror", "quantile", Some(QUANTILES), "quantile", Intercept::Best),
    row("reg:expectileerror", "expectile", Some(EXPECTILES), "expectile", Intercept::Best),
    row("reg:logistic", "logistic", Some(REGRESSION), "rmse", Intercept::Mean),
    row("binary:logistic", "logistic", Some(REGRESSION), "logloss", Intercept::Mean),
    row("binary:logitraw", "logistic", Some(REGRESSION), "logloss", Intercept::Mean),
    row("binary:hinge", "hinge", None, "error", Intercept::Step),
    row("multi:softprob", "softmax", Some(CLASSES), "mlogloss", Intercept::Shares),
    row("multi:softmax", "softmax", Some(CLASSES), "mlogloss", Intercept::Shares),
    row("count:poisson", "poisson", Some(POISSON), "poisson-nloglik", Intercept::Mean),
    row("reg:gamma", "gamma", Some(REGRESSION), "gamma-deviance", Intercept::Mean),
    row("reg:tweedie", "tweedie", Some(TWEEDIE), "tweedie-nloglik", Intercept::Mean),
    row("survival:cox", "cox", None, "cox-nloglik", Intercept::Step),
    row("survival:aft", "aft", Some(AFT), "aft-nloglik", Intercept::Half),
    row("rank:ndcg", "rank_ndcg", Some(RANKING), "ndcg", Intercept::Step),
    row("rank:map", "rank_map", Some(RANKING), "map", Intercept::Step),
    row("rank:pairwise", "rank_pairwise", Some(RANKING), "ndcg", Intercept::Step),
];

/// How many first ranks XGBoost pairs, measures and debiases, unless it is told.
pub const DEFAULT_TOP: usize = 32;

/// The value of `lambdarank_num_pair_per_sample`, with its default.
fn pairs(settings: &Settings) -> usize {
    match settings.get("lambdarank_num_pair_per_sample") {
        u32::MAX if pairs_the_top(settings) => DEFAULT_TOP,
        u32::MAX => 1,
        given => given as usize,
    }
}

fn pairs_the_top(settings: &Settings) -> bool {
    settings.text("lambdarank_pair_method") == "topk"
}

/// Sets `levels` from the parameter `key`. The engine's stay off 0, 1 and each other.
pub fn set_levels(params: &mut Params, settings: &Settings, key: &str) -> Result<()> {
    let levels: Vec<f32> = settings.list(key);
    let are_valid = !levels.is_empty() && levels.iter().all(|level| (0.0..=1.0).contains(level));
    ensure!(are_valid, Parameter, "`{key}` must have at least one value, and each must be in the range [0.0, 1.0].");
    ensure!(levels.is_sorted(), Parameter, "`{key}` must be sorted in ascending order.");
    let apart = |(level, place): (f32, u32)| f64::from(level).clamp(1e-6, 0.999_998) + f64::from(place) * 1e-15;
    params.loss.levels = levels.into_iter().zip(0..).map(apart).collect();
    Ok(())
}

pub fn set_noise(params: &mut Params, settings: &Settings) -> Result<()> {
    set(params, "aft_distribution", settings.text("aft_loss_distribution"))?;
    set(params, "aft_scale", settings.float("aft_loss_distribution_scale"))
}

pub fn set_gain(params: &mut Params, settings: &Settings) -> Result<()> {
    set(params, "rank_gain", if settings.is("ndcg_exp_gain") { "exponential" } else { "linear" })
}

impl Objective {
    pub fn named(name: &str) -> Result<&'static Self> {
        let name = if name == "reg:linear" { "reg:squarederror" } else { name };
        OBJECTIVES.iter().find(|objective| objective.name == name).ok_or_else(|| {
            let known = Vec::from_iter(OBJECTIVES.iter().map(|objective| objective.name)).join(", ");
            Error::Parameter(format!("Unknown objective function: `{name:.60}`. The candidates are {known}."))
        })
    }

    pub fn is_ranking(&self) -> bool {
        self.native.starts_with("rank")
    }

    pub fn has_classes(&self) -> bool {
        self.native == "softmax"
    }

    pub fn has_bounds(&self) -> bool {
        self.native == "aft"
    }

    /// The parameter that lists its levels, each of which is an output.
    pub fn levels(&self) -> Option<&'static str> {
        self.group.map(|group| group.parameters[0].name).filter(|name| name.ends_with("_alpha"))
    }

    pub fn default_metric(&self, settings: &Settings) -> String {
        match self.metric {
            "tweedie-nloglik" => format!("{}@{}", self.metric, settings.get::<f32>("tweedie_variance_power")),
            _ if self.is_ranking() && pairs_the_top(settings) => format!("{}@{}", self.metric, pairs(settings)),
            metric => metric.into(),
        }
    }

    /// Sets the engine's objective, with XGBoost's conventions.
    pub fn translate(&self, settings: &Settings, params: &mut Params, largest_group: usize) -> Result<()> {
        set(params, "objective", self.native)?;
        if matches!(self.native, "pseudo_huber" | "absolute_error" | "quantile") {
            set(params, "leaf_fit", "newton")?;
        }
        if matches!(self.native, "pseudo_huber" | "squared_log_error") {
            set(params, "hessian", "exact")?;
        }
        self.levels().map_or(Ok(()), |key| set_levels(params, settings, key))?;
        match self.native {
            "softmax" => {
                set(params, "classes", settings.text("num_class")).and_then(|()| set(params, "hessian_factor", 2))
            }
            "poisson" => set(params, "hessian_factor", libm::exp(settings.float("max_delta_step"))),
            "tweedie" => set(params, "tweedie_power", settings.float("tweedie_variance_power")),
            "pseudo_huber" => set(params, "residual_scale", settings.float("huber_slope").abs()),
            "expectile" => set(params, "rising_levels", true),
            "aft" => set_noise(params, settings),
            _ if self.is_ranking() => translate_ranking(settings, params, largest_group),
            _ => Ok(()),
        }
    }

    /// XGBoost's estimate of `base_score`, for a model with this `link`.
    pub fn estimate(&self, settings: &Settings, stepper: &mut Stepper, link: Link) -> Result<Vec<f32>> {
        let linked = |mut scores: Vec<f64>| (link.apply(&mut scores), scores).1;
        let outputs = stepper.best_scores().len();
        let is_reweighted =
            self.group.is_some_and(|it| it.name == REGRESSION.name) && settings.float("scale_pos_weight") != 1.0;
        let scores = match self.intercept {
            Intercept::Mean if !is_reweighted => stepper.mean_labels()?,
            Intercept::Mean | Intercept::Step => linked(stepper.newton_step(&vec![0.0; outputs])?),
            Intercept::StepFromMean => stepper.mean_labels().and_then(|means| stepper.newton_step(&means))?,
            Intercept::Best => linked(stepper.best_scores().to_vec()),
            Intercept::Half => vec![0.5; outputs],
            Intercept::Shares => {
                let mut logarithms = stepper.best_scores().to_vec();
                Link::Softmax.apply(&mut logarithms);
                logarithms.iter_mut().for_each(|share| *share = libm::log(*share + 1e-6));
                let mean = logarithms.iter().sum::<f64>() / outputs as f64;
                logarithms.into_iter().map(|logarithm| logarithm - mean).collect()
            }
        };
        let least = if link == Link::Exp { f32::MIN_POSITIVE } else { f32::MIN };
        Ok(scores.into_iter().map(|score| (score as f32).clamp(least, f32::MAX)).collect())
    }
}

fn translate_ranking(settings: &Settings, params: &mut Params, largest_group: usize) -> Result<()> {
    let (pairs, is_top) = (pairs(settings), pairs_the_top(settings));
    set(params, "rank_pairs", settings.text("lambdarank_pair_method"))?;
    set(params, if is_top { "rank_truncation" } else { "rank_partners" }, pairs)?;
    set(params, "rank_hessian_factor", 2)?;
    set(params, "rank_query_norm", settings.is("lambdarank_normalization"))?;
    set(params, "rank_score_norm", settings.is("lambdarank_score_normalization"))?;
    if settings.is("lambdarank_unbiased") {
        set(params, "debias", "pairwise")?;
        set(params, "debias_positions", if is_top { pairs } else { largest_group.min(DEFAULT_TOP) })?;
        set(params, "debias_norm", settings.text("lambdarank_bias_norm"))?;
    }
    set_gain(params, settings)
}
