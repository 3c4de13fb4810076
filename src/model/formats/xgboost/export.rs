//! From any forest to a document that XGBoost scores alike.

use std::collections::BTreeMap;

use super::category_names;
use super::document::Value;
use super::export_tree::{self, Adjustment};
use super::objective::{CURRENT, Objective};
use crate::base::error::ensure;
use crate::{Forest, Link, Result, Tree};

pub fn document(forest: &Forest) -> Result<Value<'_>> {
    // XGBoost has neither a slope nor an average, so they scale every term of the raw score instead.
    let (link, slope) = match forest.link {
        Link::ScaledSigmoid(slope) => (Link::Sigmoid, slope),
        link => (link, 1.0),
    };
    let scale = if forest.averages_rounds { slope / forest.rounds().max(1) as f64 } else { slope };
    let objective = Objective::closest(forest, link)?;
    let (outputs, is_linear) = (forest.outputs(), !forest.coefficients.is_empty());

    let starts = Vec::from_iter(forest.starting_scores.iter().map(|score| score * scale));
    let base_scores = objective.base_scores(&if is_linear { vec![0.0; outputs] } else { starts.clone() });
    let reached = objective.starting_scores(&base_scores, CURRENT);
    let mut attributes = forest.attributes.clone();
    let (booster, model) = if is_linear {
        ("gblinear", linear_model(forest, scale, starts.iter().map(|start| start - reached[0]))?)
    } else {
        ("gbtree", tree_model(forest, scale, shortfalls(&starts, &reached), &mut attributes)?)
    };

    let (classes, targets) = if objective.has_classes() { (outputs, 1) } else { (0, outputs) };
    let base_scores = Vec::from_iter(base_scores.iter().map(|score| format!("{score:E}"))).join(",");
    let shape = Value::object([
        ("base_score", Value::text_of(format_args!("[{base_scores}]"))),
        ("boost_from_average", Value::text_of(0)),
        ("num_class", Value::text_of(classes)),
        ("num_feature", Value::text_of(forest.features)),
        ("num_target", Value::text_of(targets)),
    ]);
    let learner = Value::object([
        ("objective", objective.document(outputs, &mut attributes)),
        ("attributes", Value::object(attributes.into_iter().map(|(key, text)| (key, Value::Text(text.into()))))),
        ("feature_names", Value::List(forest.feature_names.iter().map(|name| Value::Text(name.into())).collect())),
        ("feature_types", feature_types(forest)),
        ("gradient_booster", Value::object([("name", Value::text_of(booster)), ("model", model)])),
        ("learner_model_param", shape),
    ]);
    Ok(Value::object([("learner", learner), ("version", Value::list_of(CURRENT))]))
}

/// What the base scores miss of each starting score, beyond rounding. A probability near 1 misses a lot in `f32`.
fn shortfalls(starts: &[f64], reached: &[f64]) -> Vec<f64> {
    let shortfall = |(start, reached): (&f64, &f64)| {
        let rounding = 2.0 * f64::from(f32::EPSILON) * start.abs().max(1.0);
        if (start - reached).abs() > rounding { start - reached } else { 0.0 }
    };
    starts.iter().zip(reached).map(shortfall).collect()
}

fn linear_model(forest: &Forest, scale: f64, biases: impl Iterator<Item = f64>) -> Result<Value<'static>> {
    ensure!(forest.trees.is_empty(), Unsupported, "XGBoost can't express a model with both linear terms and trees");
    let weights = forest.coefficients.iter().map(|coefficient| coefficient * scale).chain(biases);
    let weights = weights.map(export_tree::narrow).collect::<Result<_>>()?;
    Ok(Value::object([("boosted_rounds", Value::Integer(1)), ("weights", Value::Floats(weights))]))
}

fn tree_model(
    forest: &Forest,
    scale: f64,
    mut shortfalls: Vec<f64>,
    attributes: &mut BTreeMap<String, String>,
) -> Result<Value<'static>> {
    export_tree::check_growth(forest)?;
    let mut trees = Vec::new();
    for (index, tree) in forest.trees.iter().enumerate() {
        // An output's first tree makes up for its base score.
        let offsets = &mut shortfalls[tree.output..][..tree.values(0).len()];
        trees.push(export_tree::document(forest, index, Adjustment { scale, offsets })?);
        offsets.fill(0.0);
    }
    let made_up = shortfalls.iter().all(|&shortfall| shortfall == 0.0);
    ensure!(made_up, Unsupported, "XGBoost's `base_score` can't hold the starting score of an output without trees");

    let rounds = || forest.trees.chunk_by(|a, b| a.round == b.round);
    let ends = rounds().scan(0, |end, round| {
        *end += round.len() as i64;
        Some(*end)
    });
    let like_the_first = |round: &[Tree]| round.iter().filter(|tree| tree.output == round[0].output).count();
    let counts = Value::object([
        ("num_parallel_tree", Value::text_of(rounds().next().map_or(1, like_the_first))),
        ("num_trees", Value::text_of(trees.len())),
    ]);
    Ok(Value::object([
        ("cats", category_names::document(forest, attributes)),
        ("gbtree_model_param", counts),
        ("iteration_indptr", Value::list_of([0].into_iter().chain(ends))),
        ("tree_info", Value::list_of(forest.trees.iter().map(|tree| tree.output as i64))),
        ("trees", Value::List(trees)),
    ]))
}

/// None at all, unless some feature is categorical.
fn feature_types(forest: &Forest) -> Value<'static> {
    let on_codes = forest.trees.iter().flat_map(Tree::splits).filter(|split| split.rule.codes().is_some());
    let mut types = Vec::new();
    for feature in on_codes.map(|split| split.feature).chain(forest.category_names.keys().copied()) {
        types.resize(forest.features, "float");
        types[feature] = "c";
    }
    Value::List(types.into_iter().map(|name| Value::Text(name.into())).collect())
}
