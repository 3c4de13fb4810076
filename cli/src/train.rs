//! `ferroboost train`.

use std::ops::ControlFlow;

use ferroboost::io::{Classes, Table};
use ferroboost::{Booster, Evaluation, Metric, Objective, Params, Result};

use crate::arguments::Train;
use crate::output::{note, print};
use crate::progress::{Progress, describe};
use crate::{model_path, ranking};

pub fn run(arguments: &Train) -> Result<()> {
    let mut params: Params = arguments.params.join(" ").parse()?;
    ranking::check_position(arguments, &params)?;
    model_path::check(&arguments.model, [&*arguments.data].into_iter().chain(arguments.valid.as_deref()))?;
    let table = arguments.format.open(&arguments.data)?.training_table(&arguments.roles(&params))?;
    note_columns(&table);
    choose_defaults(arguments, &table, &mut params);
    ranking::check_queries(&table, &params)?;
    let mut booster = new_booster(arguments, table, &mut params)?;
    let evaluations = train(&mut booster, arguments.rounds.get(), &params)?;
    let model = booster.model();
    model.save(&arguments.model)?;
    let (trees, path) = (model.forest().trees.len(), arguments.model.display());
    note(format_args!("trained {} rounds; saved {trees} trees to {path}", booster.rounds()));
    print(|out| evaluations.iter().try_for_each(|evaluation| writeln!(out, "validation {}", describe(evaluation))))
}

fn note_columns(table: &Table) {
    let (rows, features, text) = (table.rows(), table.features(), table.category_names().len());
    note(format_args!("read {rows} rows of {features} features, {text} of them text"));
    if let Some(Classes { negative, positive }) = table.labels().and_then(|labels| labels.classes.as_ref()) {
        note(format_args!("the label {positive:?} is positive (1), and {negative:?} is negative (0)"));
    }
}

fn choose_defaults(arguments: &Train, table: &Table, params: &mut Params) {
    if !arguments.gives_objective() {
        params.objective = table.natural_objective();
        let reason = if table.query_ids().is_some() { "as the rows have queries" } else { "to suit the labels" };
        note(format_args!("using objective={}, {reason}", params.objective.name()));
    }
    if params.objective == Objective::Logistic && params.metrics.is_empty() {
        params.metrics = vec![Metric::LogLoss, Metric::Auc];
    }
}

/// Takes the table so that its values are freed before training, which needs only their bins.
fn new_booster(arguments: &Train, table: Table, params: &mut Params) -> Result<Booster> {
    let (table, valid) = split(arguments, table, params.seed)?;
    let train = table.dataset(params)?;
    let mut booster = Booster::new(&train, params).map_err(|error| table.locate(error))?;
    if let Some(valid) = valid {
        booster.add_validation(&valid.validation_dataset(&train, params)?).map_err(|error| valid.locate(error))?;
        note(format_args!("training on {} rows, validating on {}", table.rows(), valid.rows()));
    }
    Ok(booster)
}

/// The rows to train on, and any to validate on.
fn split(arguments: &Train, table: Table, seed: u64) -> Result<(Table, Option<Table>)> {
    if let Some(share) = arguments.holdout {
        return table.hold_out(share, seed).map(|(kept, held)| (kept, Some(held)));
    }
    let valid =
        arguments.valid.as_ref().map(|path| arguments.format.open(path)?.validation_table(&table)).transpose()?;
    Ok((table, valid))
}

/// Gives the metrics of the round at which the model ends: the best under early stopping, and otherwise the last.
fn train(booster: &mut Booster, rounds: usize, params: &Params) -> Result<Vec<Evaluation>> {
    let (progress, mut evaluations) = (Progress::new(rounds), Vec::new());
    booster.train_with(rounds, |booster| {
        progress.show(booster);
        if params.early_stopping == 0 || booster.best_round() == Some(booster.rounds()) {
            evaluations = booster.evaluations().to_vec();
        }
        ControlFlow::Continue(())
    })?;
    Ok(evaluations)
}
