//! Starting from a model, and going back to an earlier round.

use super::Booster;
use super::ledger::Ledger;
use super::vectors::with_a_tree_for_each_output;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::objective::Loss;
use crate::{Dataset, Forest, Link, Matrix, Model, Objective, Origin, Params, PositionBias, Result};

/// XGBoost's notes on where early stopping ended, which more rounds make stale.
const STALE_ATTRIBUTES: [&str; 3] = ["best_iteration", "best_score", "best_ntree_limit"];

impl Booster {
    /// A booster that adds rounds to `model`, which may be another library's.
    ///
    /// The model is scored from the bins if they decide all its splits exactly, as they do for the data that it was
    /// trained on here. Otherwise `train` must have been made with `keep_values=true`, or come with the `values` that
    /// it was made from. Validation sets are scored likewise.
    pub fn continuing(model: &Model, train: &Dataset, values: Option<&Matrix>, params: &Params) -> Result<Self> {
        train.group().agree(Self::inheriting(model, train, params).and_then(|booster| booster.scored(values)))
    }

    fn inheriting(model: &Model, train: &Dataset, params: &Params) -> Result<Self> {
        let mut booster = Self::unscored(train, params)?;
        check_same_start(train, "model", model.forest())?;
        let (old, fresh) = (model.forest(), &booster.ledger.forest);
        check_model(old, train, params, &*booster.loss)?;

        let is_mixed = booster.solver.is_some() && !old.trees.is_empty();
        ensure!(!is_mixed, Unsupported, "booster=linear can't continue a model that has trees");
        let mut forest = Forest {
            origin: Origin::Ferroboost,
            objective: if gives_logits(old) { old } else { fresh }.objective.clone(),
            position_bias: inherited_bias(old, fresh.position_bias.clone())?,
            ..with_a_tree_for_each_output(old)
        };
        forest.attributes.retain(|key, _| !STALE_ATTRIBUTES.contains(&key.as_str()));
        if forest.feature_names.is_empty() {
            forest.feature_names = fresh.feature_names.clone();
        }
        for (&feature, names) in &fresh.category_names {
            let known = forest.category_names.entry(feature).or_default();
            *known = if known.len() < names.len() { names } else { &*known }.clone();
        }
        booster.ledger = Ledger::new(forest);
        Ok(booster)
    }

    /// Undoes the last `rounds`, so that all is as if they had never been trained. It replays those that remain.
    pub fn roll_back(&mut self, rounds: usize) -> Result<()> {
        let own = self.ledger.records.len();
        ensure!(rounds <= own, Argument, "can't roll back {rounds} rounds: this booster has trained {own}");
        if rounds == 0 {
            return Ok(());
        }
        ensure!(self.solver.is_none(), Unsupported, "booster=linear keeps no earlier rounds to roll back to");
        self.rewind(own - rounds, &Workers::new(self.threads)?)
    }
}

/// Refuses workers that go on from different things, which are each a `noun`.
pub(super) fn check_same_start(train: &Dataset, noun: &str, start: &impl serde::Serialize) -> Result<()> {
    if train.group().is_alone() {
        return Ok(());
    }
    let checksum = crc32fast::hash(&postcard::to_stdvec(start).expect("plain data serialises into a vector"));
    train.group().check_same(&format!("{noun}s"), vec![format!("a {noun} with the checksum {checksum:08x}")])
}

/// Refuses a model whose columns are not those of `data`, or whose scores are not those of the `loss`.
pub(super) fn check_model(forest: &Forest, data: &Dataset, params: &Params, loss: &dyn Loss) -> Result<()> {
    forest.check_columns(data.features())?;
    for (feature, (ours, theirs)) in forest.feature_names.iter().zip(data.feature_names().iter()).enumerate() {
        ensure!(ours == theirs, Data, "column {feature} is {theirs:?} in the data, but {ours:?} in the model");
    }
    for (feature, theirs) in data.category_names() {
        let ours = forest.category_names.get(feature).into_iter().flat_map(|names| names.iter());
        for (code, (ours, theirs)) in ours.zip(theirs.iter()).enumerate() {
            let place = format_args!("category {code} of column {feature}");
            ensure!(ours == theirs, Data, "{place} is {theirs:?} in the data, but {ours:?} in the model");
        }
    }
    let (objective, ours, theirs) = (params.objective.name(), forest.outputs(), loss.outputs());
    ensure!(ours == theirs, Parameter, "the model has {ours} outputs, but objective={objective} has {theirs}");
    let (ours, theirs) = (forest.link, loss.link());
    ensure!(
        params.objective == Objective::Custom
            || means_the_same(ours, theirs)
            || gives_logits(forest) && theirs == Link::Sigmoid,
        Parameter,
        "the model was trained for `{}`, with the {} link, but objective={objective} has the {} link",
        forest.objective,
        ours.name(),
        theirs.name()
    );
    let averages = params.boosting.average_rounds;
    let kind = if forest.averages_rounds { "averages" } else { "adds up" };
    ensure!(
        forest.averages_rounds == averages,
        Parameter,
        "the model {kind} its rounds, but average_rounds={averages}"
    );
    Ok(())
}

fn means_the_same(ours: Link, theirs: Link) -> bool {
    ours == theirs || matches!((ours, theirs), (Link::ArgMax, Link::Softmax) | (Link::Identity, Link::Sorted))
}

/// Whether it was trained on the logistic loss, but predicts raw scores. Only the objective's name tells.
fn gives_logits(forest: &Forest) -> bool {
    forest.objective == "binary:logitraw"
}

/// What the model has learnt of positions, if training is to go on learning that, from `neutral` otherwise.
pub(super) fn inherited_bias(forest: &Forest, neutral: Option<PositionBias>) -> Result<Option<PositionBias>> {
    let (Some(learnt), Some(fresh)) = (&forest.position_bias, &neutral) else { return Ok(neutral) };
    let ((old, had), (new, has)) = (shape_of(learnt), shape_of(fresh));
    ensure!(
        (old, had) == (new, has),
        Parameter,
        "the model has learnt {had} positions under debias={old}, but this training has {has} under debias={new}"
    );
    Ok(Some(learnt.clone()))
}

/// The method and the number of positions.
pub(super) fn shape_of(bias: &PositionBias) -> (&'static str, usize) {
    match bias {
        PositionBias::Ratios { clicked, .. } => ("pairwise", clicked.len()),
        PositionBias::Offsets(offsets) => ("additive", offsets.len()),
    }
}
