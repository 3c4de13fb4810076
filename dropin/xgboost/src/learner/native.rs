//! XGBoost's boosters, as the engine's parameters.

use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::limits::MAX_LEAVES;
use ferroboost::{Device, Error, Params, Result};

use super::settings::{Settings, Updater};
use crate::config;
use crate::data::info::Info;

/// XGBoost makes no split that gains less.
const LEAST_GAIN: f64 = 1e-6;
/// Stands for a rate or a share of 0, which XGBoost takes and the engine does not. Any leaf rounds to 0 under it.
const NEXT_TO_NOTHING: f64 = 1e-200;
/// XGBoost draws a feature of weight 0 once the others have run out, where the engine would never use it.
const LEAST_FEATURE_WEIGHT: f32 = 1e-30;

pub fn set(params: &mut Params, key: &str, value: impl ToString) -> Result<()> {
    params.set(key, &value.to_string())
}

fn common(settings: &Settings) -> Params {
    let mut params = Params::default();
    params.learning_rate = settings.float("learning_rate").clamp(NEXT_TO_NOTHING, f64::MAX);
    (params.seed, params.threads) = (settings.get::<i64>("seed").cast_unsigned(), settings.threads());
    params.splits.max_step = Some(0.0);
    params.device = if settings.text("device") == "cpu" { Device::Cpu } else { Device::Cuda };
    params
}

/// Only what decides which trees are dropped, and their weights.
pub fn of_dropout(settings: &Settings) -> Result<Params> {
    let mut params = common(settings);
    set(&mut params, "dropout_unit", "tree")?;
    set(&mut params, "dropout_norm", settings.text("normalize_type"))?;
    let boosting = &mut params.boosting;
    (boosting.dropout, boosting.dropout_skip) = (settings.float("rate_drop"), settings.float("skip_drop"));
    boosting.dropout_at_least_one = settings.is("one_drop");
    boosting.dropout_weighted = settings.text("sample_type") == "weighted";
    Ok(params)
}

/// XGBoost's penalties are for each unit of the `total_weight`.
pub fn of_linear(settings: &Settings, total_weight: f64) -> Result<Params> {
    let (mut params, selector) = (common(settings), settings.text("feature_selector"));
    let is_offered = settings.text("updater") != "shotgun" || matches!(selector, "cyclic" | "shuffle");
    ensure!(
        is_offered,
        Parameter,
        "Unsupported feature selector for shotgun updater. Supported options are: {{cyclic, shuffle}}"
    );
    set(&mut params, "booster", "linear")?;
    set(&mut params, "coordinates", selector)?;
    if matches!(selector, "greedy" | "thrifty") {
        params.boosting.max_coordinates = settings.get("top_k");
    }
    (params.l1, params.l2) = (settings.float("reg_alpha") * total_weight, settings.float("reg_lambda") * total_weight);
    Ok(params)
}

pub fn of_trees(settings: &Settings, info: &Info, features: usize) -> Result<Params> {
    let (mut params, least_gain) = (common(settings), settings.float("min_split_loss").min(f64::MAX));
    let is_exact = settings.updaters[0] == Updater::Exact;
    set(
        &mut params,
        "growth",
        if settings.text("grow_policy") == "lossguide" && !is_exact { "leaf" } else { "depth" },
    )?;
    params.max_depth = Some(settings.get("max_depth"));
    params.max_leaves = Some(if is_exact { 0 } else { settings.get::<usize>("max_leaves").min(MAX_LEAVES) });
    (params.l1, params.l2) = (settings.float("reg_alpha"), settings.float("reg_lambda"));
    (params.min_leaf_hessian, params.min_leaf_rows) = (settings.float("min_child_weight"), 1);
    params.splits.max_step = Some(settings.float("max_delta_step"));
    // Gains equal to XGBoost's least are enough.
    params.min_gain = if is_exact { LEAST_GAIN } else { least_gain.next_down().max(LEAST_GAIN) };
    if settings.updaters.contains(&Updater::Prune) {
        params.splits.prune_gain = least_gain;
    }
    if !is_exact {
        set(&mut params, "unseen_values", "like_missing")?;
    }
    params.max_one_hot = settings.get::<usize>("max_cat_to_onehot") - 1;
    params.max_split_categories = (settings.get::<usize>("max_cat_threshold") - 1).max(1);
    (params.category_smoothing, params.category_penalty) = (0.0, 0.0);
    params.boosting.parallel_trees = settings.get("num_parallel_tree");
    params.boosting.vector_leaves = settings.text("multi_strategy") == "multi_output_tree";
    params.boosting.f32_leaves = true;
    set_sampling(&mut params, settings, info, features)?;
    set_constraints(&mut params, settings, features)?;
    Ok(params)
}

fn set_sampling(params: &mut Params, settings: &Settings, info: &Info, features: usize) -> Result<()> {
    params.subsample = settings.float("subsample").max(NEXT_TO_NOTHING);
    if params.subsample < 1.0 {
        set(params, "sampling", if settings.text("sampling_method") == "uniform" { "rows" } else { "gradient" })?;
    }
    // XGBoost rounds each count down, where the engine takes the nearest.
    let mut count = features as f32;
    let [tree, level, node] = ["colsample_bytree", "colsample_bylevel", "colsample_bynode"].map(|key| {
        let drawn = (settings.get::<f32>(key) * count).floor().max(1.0);
        f64::from(drawn) / f64::from(std::mem::replace(&mut count, drawn))
    });
    let splits = &mut params.splits;
    (splits.colsample_tree, splits.colsample_level, splits.colsample_node) = (tree, level, node);
    if tree.min(level).min(node) < 1.0 {
        splits.feature_weights = info.feature_weights.iter().map(|it| it.max(LEAST_FEATURE_WEIGHT).into()).collect();
    }
    Ok(())
}

fn set_constraints(params: &mut Params, settings: &Settings, features: usize) -> Result<()> {
    let directions: Vec<i32> = settings.list("monotone_constraints");
    let given = directions.len();
    ensure!(
        given <= features,
        Parameter,
        "`monotone_constraints` has {given} directions, but there are {features} features."
    );
    let with_sign = |sign| (0..given).filter(|&feature| directions[feature].signum() == sign).collect();
    (params.splits.increasing, params.splits.decreasing) = (with_sign(1), with_sign(-1));

    let text = settings.text("interaction_constraints");
    if text.is_empty() {
        return Ok(());
    }
    let malformed = || {
        Error::Parameter(format!(
            "`interaction_constraints` must be lists of feature indices in a list, not {text:.200}"
        ))
    };
    let Value::List(groups) = config::parse(text, "interaction_constraints")? else { return Err(malformed()) };
    // This group changes nothing, but keeps a list without any from meaning no constraint.
    let mut spelled = vec!["0".to_owned()];
    for group in groups.iter().filter(|group| **group != Value::List(Vec::new())) {
        let Value::Integers(_, members) = group else { return Err(malformed()) };
        ensure!(members.iter().all(|&member| member >= 0), Parameter, "{}", malformed());
        let present = members.iter().filter(|&&member| (member as usize) < features);
        let present = Vec::from_iter(std::collections::BTreeSet::from_iter(present).into_iter().map(i64::to_string));
        spelled.extend((!present.is_empty()).then(|| present.join("+")));
    }
    set(params, "interactions", spelled.join(","))
}
