//! Which settings go with which objective, and with each other.

use super::logistic::LEAST_PROBABILITY;
use crate::base::error::ensure;
use crate::base::param_syntax::Value;
use crate::dataset::Targets;
use crate::{BoosterKind, Debias, Error, LabelTransform, LeafFit, LossParams, Metric, Objective, Params, Result};

pub(super) fn check(params: &Params, targets: &Targets) -> Result<()> {
    let (Params { objective, debias, loss, .. }, name) = (params, params.objective.name());
    let fits = *debias == Debias::None || objective.is_ranking();
    ensure!(fits, Parameter, "debias={} needs a ranking objective, not objective={name}", debias.name());
    for ((key, value), (_, default)) in loss.spelled().into_iter().zip(LossParams::default().spelled()) {
        let is_read = || objective_reads(*objective, key) || params.metrics.iter().any(|&it| metric_reads(it, key));
        ensure!(value == default || is_read(), Parameter, "{key}={value} has no meaning under objective={name}");
    }
    let rising = !loss.levels.is_empty() && loss.levels.is_sorted_by(|a, b| a < b);
    ensure!(rising, Parameter, "levels={} must have a level, and each above the last", loss.levels.spell());
    let (transform, several) = (loss.label_transform, objective_reads(*objective, "levels") && loss.levels.len() > 1);
    let fits = transform == LabelTransform::None || !several;
    ensure!(fits, Parameter, "label_transform={} can't be undone with several `levels`", transform.name());
    let twice = loss.balance_classes && !loss.class_weights.is_empty();
    ensure!(!twice, Parameter, "give `class_weights` or balance_classes=true, not both");
    let twice = targets.base_scores.is_some() && !loss.starting_score.is_empty();
    ensure!(!twice, Parameter, "give `starting_score` or the dataset's base scores, not both");
    Ok(())
}

fn objective_reads(objective: Objective, key: &str) -> bool {
    use Objective::*;
    let flattens = matches!(objective, AbsoluteError | Mape | Quantile | Huber | PseudoHuber | Fair);
    match key {
        "outputs" => objective == Custom,
        "classes" => objective.is_multiclass(),
        "class_weights" | "balance_classes" => matches!(objective, Logistic | Softmax | OneVsRest | Hinge),
        "sigmoid_slope" => matches!(objective, Logistic | OneVsRest | RankNdcg | RankMap | RankPairwise),
        "levels" => matches!(objective, Quantile | Expectile),
        "residual_scale" => matches!(objective, Huber | PseudoHuber | Fair),
        "rising_levels" => objective == Expectile,
        "mape_floor" => objective == Mape,
        "tweedie_power" => objective == Tweedie,
        "aft_distribution" | "aft_scale" => objective == Aft,
        "label_transform" => flattens || matches!(objective, SquaredError | Expectile),
        "leaf_fit" => flattens || objective == Expectile,
        "hessian" => flattens || objective == SquaredLogError,
        "hessian_factor" => matches!(objective, Softmax | Poisson),
        "starting_score" => true,
        _ => false,
    }
}

fn metric_reads(metric: Metric, key: &str) -> bool {
    use Metric::*;
    match key {
        "levels" => matches!(metric, Pinball | Expectile),
        "residual_scale" => matches!(metric, Huber | PseudoHuber | Fair),
        "mape_floor" => metric == Mape,
        "tweedie_power" => matches!(metric, TweedieDeviance(None) | TweedieNll(None)),
        "aft_distribution" | "aft_scale" => metric == AftNll,
        "class_costs" => metric == AucMu,
        _ => false,
    }
}

/// The factor on each class's weight, if there are any. `shares` gives each class's share of the weight.
pub(super) fn class_weights(
    params: &Params,
    classes: usize,
    shares: impl FnOnce() -> Result<Vec<f64>>,
) -> Result<Option<Vec<f64>>> {
    if params.loss.balance_classes {
        let shares = shares()?;
        let present = shares.iter().filter(|&&share| share > 0.0).count() as f64;
        let weight = |&share: &f64| if share > 0.0 { (present * share.max(LEAST_PROBABILITY)).recip() } else { 1.0 };
        return Ok(Some(shares.iter().map(weight).collect()));
    }
    let given = &params.loss.class_weights;
    if given.is_empty() { Ok(None) } else { check_class_weights(params, classes).map(|()| Some(given.clone())) }
}

pub(super) fn check_class_weights(params: &Params, classes: usize) -> Result<()> {
    let (given, name) = (params.loss.class_weights.len(), params.objective.name());
    ensure!(
        given == classes,
        Parameter,
        "`class_weights` has {given} weights, but objective={name} has {classes} classes"
    );
    Ok(())
}

/// `leaf_fit`, with `auto` settled.
pub(super) fn leaf_fit(params: &Params) -> Result<LeafFit> {
    match (params.loss.leaf_fit, setting_that_shapes_leaves(params)) {
        (Some(LeafFit::Exact), Some(setting)) => Err(Error::Parameter(format!(
            "leaf_fit=exact would undo what `{setting}` does to the leaves; use leaf_fit=newton"
        ))),
        (Some(given), _) => Ok(given),
        (None, None) if params.objective != Objective::Expectile => Ok(LeafFit::Exact),
        (None, _) => Ok(LeafFit::Newton),
    }
}

/// A setting whose promise holds only for leaves that come from the gradients.
fn setting_that_shapes_leaves(params: &Params) -> Option<&'static str> {
    let Params { splits, boosting, .. } = params;
    let settings = [
        ("increasing", !splits.increasing.is_empty()),
        ("decreasing", !splits.decreasing.is_empty()),
        ("max_step", splits.max_step.is_some_and(|step| step > 0.0)),
        ("path_smoothing", splits.path_smoothing > 0.0),
        ("rising_levels", params.loss.rising_levels),
        ("linear_leaves", boosting.linear_leaves),
        ("booster=linear", boosting.booster == BoosterKind::Linear),
    ];
    settings.into_iter().find_map(|(setting, is_on)| is_on.then_some(setting))
}
