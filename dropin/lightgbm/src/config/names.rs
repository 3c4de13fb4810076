//! The other names of objectives, metrics and modes.

use ferroboost::{Error, Result};

use super::keys::Value;

/// In each entry, the first name is the main one.
const OBJECTIVES: [&str; 9] = [
    "regression regression_l2 mean_squared_error mse l2 l2_root root_mean_squared_error rmse",
    "regression_l1 mean_absolute_error l1 mae",
    "multiclass softmax",
    "multiclassova multiclass_ova ova ovr",
    "cross_entropy xentropy",
    "cross_entropy_lambda xentlambda",
    "mape mean_absolute_percentage_error",
    "rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart",
    "custom none null na",
];

/// An objective's name stands for its metric.
const METRICS: [&str; 12] = [
    "l2 regression regression_l2 mean_squared_error mse",
    "rmse l2_root root_mean_squared_error",
    "l1 regression_l1 mean_absolute_error mae",
    "binary_logloss binary",
    "ndcg lambdarank rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart",
    "map mean_average_precision",
    "multi_logloss multiclass softmax multiclassova multiclass_ova ova ovr",
    "cross_entropy xentropy",
    "cross_entropy_lambda xentlambda",
    "kullback_leibler kldiv",
    "mape mean_absolute_percentage_error",
    "custom none null na",
];

fn main_name(entries: &[&'static str], name: &str) -> Option<&'static str> {
    entries.iter().find(|entry| entry.split(' ').any(|it| it == name))?.split(' ').next()
}

pub fn metrics(names: &[String]) -> Value {
    let mut distinct = Vec::new();
    for name in names.iter().map(|name| name.to_lowercase()) {
        let name = main_name(&METRICS, &name).map_or(name, String::from);
        distinct.extend((!distinct.contains(&name)).then_some(name));
    }
    Value::Texts(distinct)
}

/// The `value` of `key` in its one spelling.
pub fn canonical(key: &str, value: Value) -> Result<Value> {
    let (noun, entries): (_, &[_]) = match (key, &value) {
        ("metric", Value::Texts(names)) => return Ok(metrics(names)),
        ("eval_at", Value::Ints(cuts)) => {
            let mut cuts = cuts.clone();
            cuts.sort_unstable();
            return Ok(Value::Ints(cuts));
        }
        ("objective", _) => ("", &OBJECTIVES),
        ("boosting", _) => ("boosting type", &["gbdt gbrt", "dart", "goss", "rf random_forest"]),
        ("data_sample_strategy", _) => ("sample strategy", &["bagging", "goss"]),
        ("device_type", _) => ("device type", &["cpu", "gpu", "cuda"]),
        ("monotone_constraints_method", _) => ("monotone constraints method", &["basic", "intermediate", "advanced"]),
        ("tree_learner", _) => (
            "tree learner type",
            &["serial", "feature feature_parallel", "data data_parallel", "voting voting_parallel"],
        ),
        ("task", _) => (
            "task type",
            &["train training", "predict prediction test", "convert_model", "refit refit_tree", "save_binary"],
        ),
        _ => return Ok(value),
    };
    let name = value.spelled().to_lowercase();
    match main_name(entries, &name) {
        Some(main) => Ok(Value::Text(main.into())),
        // Only a booster refuses an unknown objective.
        None if key == "objective" => Ok(Value::Text(name)),
        None => Err(Error::Parameter(format!("Unknown {noun} {name}"))),
    }
}
