//! From XGBoost's document to a forest. Where releases differ, a model predicts as the one that wrote it does.

use super::document::{Value, check_length};
use super::objective::{CURRENT, Objective, Version};
use super::{category_names, import_tree, within};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::base::limits::MAX_OUTPUTS;
use crate::{Cover, Error, Forest, Leaves, Origin, Result, Tree};

pub fn forest(document: &Value) -> Result<Forest> {
    let (mut forest, weights) = forest_and_weights(document)?;
    forest.trees.iter_mut().zip(weights).for_each(|(tree, weight)| tree.scale(weight.into()));
    let has_vectors = |tree: &Tree| matches!(tree.leaves, Leaves::Vectors(_));
    let alike = forest.trees.windows(2).all(|pair| has_vectors(&pair[0]) == has_vectors(&pair[1]));
    ensure!(alike, Unsupported, "the model changes `multi_strategy` between rounds; all trees must be of one kind");
    Ok(forest)
}

/// The forest, which may mix the two kinds of tree, and apart from it the weights that dropout gave them, if any.
pub fn forest_and_weights(document: &Value) -> Result<(Forest, Vec<f32>)> {
    // A snapshot holds the training parameters beside the model.
    let model = document.find("Model").unwrap_or(document);
    let not_a_model = |what| Err(Error::Format(format!("not an XGBoost model, which save_model writes, but {what}")));
    match model.find("learner") {
        Some(learner) if learner.find("learner_train_param").is_some() => not_a_model("a configuration, with no trees"),
        Some(learner) => {
            let forest = version_of(model).and_then(|version| read_learner(learner, version));
            forest.map_err(within("the XGBoost model is malformed"))
        }
        None if model.find("nodeid").is_some() => not_a_model("the dump of one tree"),
        None if model.find("tree_info").is_some() => not_a_model("a dump from LightGBM, whose save_model is read too"),
        None => not_a_model("some other JSON: it has no `learner`"),
    }
}

fn version_of(model: &Value) -> Result<Version> {
    let version = model.optional("version", Value::integers)?.unwrap_or(&CURRENT);
    version.try_into().map_err(|_| Error::Format("`version` is not three numbers".into()))
}

fn read_learner(learner: &Value, version: Version) -> Result<(Forest, Vec<f32>)> {
    let (shape, stored_objective) = (learner.get("learner_model_param")?, learner.get("objective")?);
    let objective = Objective::named(stored_objective.text("name").map_err(within("`objective`"))?)?;
    let outputs = shape.count("num_class")?.max(shape.optional("num_target", Value::count)?.unwrap_or(1)).max(1);
    ensure!(outputs <= MAX_OUTPUTS, Format, "it has {outputs} outputs; the limit is {MAX_OUTPUTS}");
    let base_scores = base_scores(shape.text("base_score")?, outputs)?;
    let starting_scores = objective.starting_scores(&base_scores, version);
    let usable = starting_scores.iter().all(|score| score.is_finite());
    ensure!(usable, Format, "`base_score` is out of the range of {}", objective.name);

    let mut forest = Forest {
        origin: Origin::Xgboost,
        absent_is_missing: true,
        cover: Cover::Hessian,
        feature_names: learner.optional("feature_names", Value::texts)?.unwrap_or_default().into(),
        ..Forest::empty(objective.name, objective.link(outputs, version), shape.count("num_feature")?, starting_scores)
    };
    if let Some(attributes) = learner.find("attributes") {
        for (key, _) in attributes.members() {
            forest.attributes.insert(key.to_string(), attributes.text(key)?.into());
        }
    }
    objective.note_parameters(stored_objective, &mut forest.attributes);

    let booster = learner.get("gradient_booster")?;
    let weights = match booster.text("name").map_err(within("`gradient_booster`"))? {
        "gbtree" => read_trees(booster, booster.get("model")?, &mut forest),
        "dart" => read_trees(booster, booster.get("gbtree")?.get("model")?, &mut forest),
        "gblinear" => read_linear(booster.get("model")?, &mut forest).map(|()| Vec::new()),
        name => Err(Error::Unsupported(format!("XGBoost's booster `{name:.60}` is not gbtree, dart or gblinear"))),
    }?;
    // Since 3.1, a base score that training has yet to estimate does not go through the link.
    let untrained = forest.trees.is_empty() && forest.coefficients.is_empty();
    if untrained && version >= [3, 1, 0] && shape.optional("boost_from_average", Value::count)? == Some(1) {
        forest.starting_scores = base_scores.into_iter().map(f64::from).collect();
    }
    Ok((forest, weights))
}

/// One number, or a list with one number or one for each output.
pub fn base_scores(text: &str, outputs: usize) -> Result<Vec<f32>> {
    let numbers = text.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(text).split(',');
    let scores = numbers.take(MAX_OUTPUTS + 1).map(|number| number.trim().parse().ok()).collect::<Option<Vec<f32>>>();
    match scores.ok_or_else(|| Error::Format(format!("`base_score` is \"{text:.60}\", which is not numbers")))? {
        scores if scores.len() == 1 => try_collect(std::iter::repeat_n(scores[0], outputs)),
        scores => check_length("base_score", scores.len(), outputs, "outputs").map(|()| scores),
    }
}

fn read_linear(model: &Value, forest: &mut Forest) -> Result<()> {
    let (weights, features, outputs) = (model.floats("weights")?, forest.features, forest.outputs());
    check_length("weights", weights.len(), features.saturating_add(1).saturating_mul(outputs), "terms")?;
    let (coefficients, biases) = weights.split_at(features * outputs);
    forest.coefficients = try_collect(coefficients.iter().copied().map(f64::from))?;
    // XGBoost starts every output of a linear model from the first base score.
    let start = forest.starting_scores[0];
    forest.starting_scores = try_collect(biases.iter().map(|&bias| start + f64::from(bias)))?;
    Ok(())
}

fn read_trees(booster: &Value, model: &Value, forest: &mut Forest) -> Result<Vec<f32>> {
    let (trees, outputs) = (model.list("trees")?, model.integers("tree_info")?);
    let count = model.get("gbtree_model_param")?.count("num_trees")?;
    check_length("trees", trees.len(), count, "trees")?;
    check_length("tree_info", outputs.len(), count, "trees")?;
    // They moved into the model in 3.4.
    let holder = if booster.find("weight_drop").is_some() { booster } else { model };
    let dropout_weights = holder.optional("weight_drop", Value::floats)?;
    let dropout_weights = dropout_weights.as_deref().filter(|weights| !weights.is_empty());
    check_length("weight_drop", dropout_weights.map_or(count, <[f32]>::len), count, "trees")?;
    let starts = round_starts(model, count, forest.outputs())?;

    forest.trees = try_with_capacity(count)?;
    for (index, (stored, &output)) in trees.iter().zip(outputs).enumerate() {
        let round = starts.partition_point(|&start| start <= index as i64) - 1;
        let read = || {
            let (id, outputs) = (stored.integer("id")?, forest.outputs());
            ensure!(id == index as i64, Format, "its `id` is {id}");
            ensure!((0..outputs as i64).contains(&output), Format, "it adds to output {output}, of {outputs}");
            import_tree::tree(stored, forest, round, output as usize)
        };
        forest.trees.push(read().map_err(within(format_args!("tree {index}")))?);
    }
    model.find("cats").map_or(Ok(()), |cats| category_names::read(cats, forest))?;
    try_collect(dropout_weights.unwrap_or_default().iter().copied())
}

/// The first tree of each round, and then the number of trees.
fn round_starts(model: &Value, trees: usize, outputs: usize) -> Result<Vec<i64>> {
    let starts = match model.optional("iteration_indptr", Value::integers)? {
        Some(starts) => try_collect(starts.iter().copied())?,
        None => {
            let parallel = model.get("gbtree_model_param")?.optional("num_parallel_tree", Value::count)?;
            let in_round = parallel.unwrap_or(1).max(1).saturating_mul(outputs);
            ensure!(trees.is_multiple_of(in_round), Format, "its {trees} trees don't make rounds of {in_round}");
            try_collect((0..trees / in_round + 1).map(|round| (round * in_round) as i64))?
        }
    };
    let whole = starts.first() == Some(&0) && starts.last() == Some(&(trees as i64));
    ensure!(whole && starts.is_sorted_by(|a, b| a < b), Format, "`iteration_indptr` does not rise from 0 to {trees}");
    Ok(starts)
}
