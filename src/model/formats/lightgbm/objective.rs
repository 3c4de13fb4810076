//! The `objective` line, which alone decides the link.

use super::fields::{Field, Number, quoted};
use crate::{Error, Forest, Link, Result};

/// The objective of a model that has no such line. Its predictions are its raw scores.
pub const CUSTOM: &str = "custom";

/// Each objective's link without options, its name, and its other names.
const OBJECTIVES: [(Link, &str, &str); 17] = [
    (Link::Identity, "regression", "regression_l2 mean_squared_error mse l2 l2_root root_mean_squared_error rmse"),
    (Link::Identity, "regression_l1", "mean_absolute_error mae l1"),
    (Link::Identity, "huber", ""),
    (Link::Identity, "fair", ""),
    (Link::Identity, "quantile", ""),
    (Link::Identity, "mape", "mean_absolute_percentage_error"),
    (Link::Identity, "lambdarank", ""),
    (Link::Identity, "rank_xendcg", "xendcg xe_ndcg xe_ndcg_mart xendcg_mart"),
    (Link::Identity, CUSTOM, "none null na"),
    (Link::Exp, "poisson", ""),
    (Link::Exp, "gamma", ""),
    (Link::Exp, "tweedie", ""),
    (Link::Sigmoid, "binary", ""),
    (Link::Sigmoid, "multiclassova", "multiclass_ova ova ovr"),
    (Link::Sigmoid, "cross_entropy", "xentropy"),
    (Link::Softplus, "cross_entropy_lambda", "xentlambda"),
    (Link::Softmax, "multiclass", "softmax"),
];

/// Objectives of ours and of XGBoost, under the name of the nearest in LightGBM.
const COUNTERPARTS: [(&str, &str); 8] = [
    ("lambdarank", "rank_ndcg rank_map rank_pairwise rank:ndcg rank:map rank:pairwise"),
    ("regression_l1", "absolute_error reg:absoluteerror"),
    ("huber", "pseudo_huber reg:pseudohubererror"),
    ("quantile", "reg:quantileerror"),
    ("gamma", "reg:gamma"),
    ("tweedie", "reg:tweedie"),
    ("cross_entropy", "reg:logistic"),
    (CUSTOM, "binary:logitraw"),
];

fn takes_root(name: &str) -> bool {
    matches!(name, "regression" | "regression_l1" | "fair" | "quantile" | "mape")
}

fn takes_slope(name: &str) -> bool {
    matches!(name, "binary" | "multiclassova")
}

fn takes_classes(name: &str) -> bool {
    matches!(name, "multiclass" | "multiclassova")
}

/// The objective's name and link.
pub fn read(field: Field, outputs: usize) -> Result<(&'static str, Link)> {
    let mut words = field.value.words();
    let given = words.next().ok_or_else(|| field.fault("is empty"))?;
    let known = OBJECTIVES.iter().find(|(_, name, others)| {
        name.as_bytes() == given || others.split_whitespace().any(|other| other.as_bytes() == given)
    });
    let Some(&(mut link, name, _)) = known else {
        return Err(field
            .value
            .unsupported(format_args!("the objective {} is unknown, and so is its link", quoted(given))));
    };
    let mut classes = if name == CUSTOM { outputs } else { 1 };
    for option in words {
        let slope = option.strip_prefix(b"sigmoid:").and_then(f64::whole_of).filter(|&slope| slope > 0.0);
        match (slope, option.strip_prefix(b"num_class:").and_then(usize::whole_of)) {
            (Some(1.0), _) if takes_slope(name) => {}
            (Some(slope), _) if takes_slope(name) => link = Link::ScaledSigmoid(slope),
            (_, Some(count)) if takes_classes(name) => classes = count,
            _ if option == b"sqrt" && takes_root(name) => link = Link::SignedSquare,
            // LightGBM ignores it here.
            _ if option == b"sqrt" && (name == "huber" || link == Link::Exp) => {}
            _ => return Err(field.fault(format_args!("{name} can't take the option {}", quoted(option)))),
        }
    }
    if classes != outputs {
        return Err(field.fault(format_args!("{name} has {classes} outputs, but num_class is {outputs}")));
    }
    Ok((name, link))
}

/// The name of an objective that gives the link of `forest`, and its options. The forest's own is preferred.
pub fn of(forest: &Forest) -> Result<(&'static str, String)> {
    let outputs = forest.outputs();
    let link = match forest.link {
        Link::Sorted | Link::Rising(_) if outputs == 1 => Link::Identity,
        link => link,
    };
    let mut able = OBJECTIVES.iter().filter(|&&(plain, name, _)| {
        let linked = match link {
            Link::SignedSquare => takes_root(name),
            Link::ScaledSigmoid(slope) => slope > 0.0 && takes_slope(name),
            _ => link == plain,
        };
        linked && (outputs == 1 || name == CUSTOM || takes_classes(name))
    });
    let counterpart = COUNTERPARTS.iter().find(|(_, names)| names.split(' ').any(|name| name == forest.objective));
    let preferred = counterpart.map_or(forest.objective.as_str(), |(name, _)| name);
    let Some(&(_, name, _)) = able.clone().find(|(_, name, _)| *name == preferred).or_else(|| able.next()) else {
        let (objective, link) = (forest.objective.escape_debug(), link.name());
        let outputs = if outputs == 1 { String::new() } else { format!(" to {outputs} outputs") };
        return Err(Error::Unsupported(format!(
            "no objective of LightGBM applies the {link} link{outputs}, as this model ({objective}) does"
        )));
    };
    let classes = if takes_classes(name) { format!(" num_class:{outputs}") } else { String::new() };
    let option = match link {
        Link::SignedSquare => " sqrt".into(),
        Link::ScaledSigmoid(slope) => format!(" sigmoid:{slope:?}"),
        _ if takes_slope(name) => " sigmoid:1".into(),
        _ => String::new(),
    };
    Ok((name, classes + &option))
}
