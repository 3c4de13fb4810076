//! `ferroboost cv`.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;
use ferroboost::io::{ModelNotes, Share, Table};
use ferroboost::{CrossValidation, FoldCurve, Folds, Objective, Params, Result, TRAINING_SET};
use serde_json::{Map, Value, json};

use crate::data::{Columns, Format};
use crate::output::{figure, note, print, print_json};
use crate::progress::{Progress, ending, note_ending, set_name};
use crate::report::{self, Report, file_name};
use crate::settings::Parameters;
use crate::{defaults, destination, interrupt, ranking};

#[derive(Args)]
pub struct Cv {
    /// The file to train on, or - for standard input.
    data: PathBuf,
    #[command(flatten)]
    parameters: Parameters,
    /// The number of folds. Each has its share of every class, and queries stay whole. `seed` decides which.
    #[arg(long, value_name = "K", default_value = "5")]
    folds: usize,
    /// The most rounds to train [default: 100]
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
    /// Write a page with learning curves, and the first fold's importance and SHAP plots.
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print the metrics, with those of every round, as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    format: Format,
}

pub fn run(arguments: &Cv) -> Result<()> {
    let Cv { data, parameters, columns, .. } = arguments;
    let settings = parameters.read()?;
    let mut params = settings.over(Params::default())?;
    ranking::check_position(columns, &params)?;
    if let Some(report) = &arguments.report {
        destination::check("report", report, [Some(data), parameters.file.as_ref()])?;
        params.boosting.training_metrics |= !settings.gives("training_metrics");
    }
    let share = Share::from(arguments.format.open(data, params.threads)?.training_table(&columns.roles(&params))?);
    defaults::note_columns(&share);
    if !settings.gives("objective") {
        defaults::choose_objective(&share, &mut params);
    }
    defaults::complete(&share, &mut params);
    ranking::check_queries(share.has_queries(), &params)?;
    let table = share.into_table()?;
    let (mut folds, first_held_out) = deal(arguments.folds, &table, &mut params)?;
    let sample = arguments.report.is_some().then(|| report::sample(&table.select(&first_held_out), &params));
    let (notes, rows) = (ModelNotes::new(&table, &params), table.rows());
    drop(table);

    train(&mut folds, settings.rounds(arguments.rounds), &params)?;
    let round = folds.best_round().filter(|_| params.early_stopping > 0).unwrap_or(folds.rounds());
    let Some(last) = round.checked_sub(1) else { return Ok(()) };
    let held_out = Vec::from_iter(folds.curves().iter().filter(|curve| curve.mean.set != TRAINING_SET));
    let shown = |it: &FoldCurve| format!("{} ± {}", figure(it.mean.values[last]), figure(it.spread[last]));
    if let Some((path, sample)) = arguments.report.as_ref().zip(sample.as_ref()) {
        let report = Report {
            title: format!("Cross-validation on {}", file_name(data)),
            facts: vec![("rows", rows), ("folds", arguments.folds)],
            metrics: held_out.iter().map(|it| (format!("validation {}", it.mean.metric), shown(it))).collect(),
            curves: folds.curves().iter().map(|curve| (&curve.mean, &curve.spread[..])).collect(),
            best_round: folds.best_round(),
            model: &notes.attached_to(&folds.models()[0])?,
            sample: (sample, "rows that the first fold holds out"),
            params: &params,
        };
        report.save(path)?;
    }
    if arguments.json {
        return print_json(&as_json(&folds, last, &params));
    }
    note(format_args!("over {} folds, the means and standard deviations after round {round}:", arguments.folds));
    print(|out| held_out.iter().try_for_each(|it| writeln!(out, "validation {} {}", it.mean.metric, shown(it))))
}

/// Also gives the rows that the first fold holds out.
fn deal(count: usize, table: &Table, params: &mut Params) -> Result<(CrossValidation, Vec<usize>)> {
    let data = table.dataset(params)?;
    let has_classes =
        params.objective.is_multiclass() || [Objective::Logistic, Objective::Hinge].contains(&params.objective);
    let deal = if has_classes && data.labels().len() == data.rows() { Folds::stratified } else { Folds::random };
    let folds = deal(&data, count, params.seed)?;
    let first = (0..table.rows()).filter(|&row| folds.of_row()[row] == 0).collect();
    Ok((CrossValidation::new(&data, params, &folds).map_err(|error| table.locate(error))?, first))
}

fn train(folds: &mut CrossValidation, rounds: usize, params: &Params) -> Result<()> {
    interrupt::cancels(folds.cancel_token())?;
    let mut progress = Progress::new(0..rounds, params);
    folds.train_with(rounds, |folds| {
        progress.show(folds.rounds(), folds.curves().iter().map(|curve| &curve.mean));
        ControlFlow::Continue(())
    })?;
    drop(progress);
    note_ending(folds.stop_reason(), folds.rounds(), folds.best_round());
    Ok(())
}

/// `last` is the place in the curves of the round that counts.
fn as_json(folds: &CrossValidation, last: usize, params: &Params) -> Value {
    let metric = |(index, FoldCurve { mean, spread, .. }): (usize, &FoldCurve)| {
        let each = Vec::from_iter(folds.boosters().iter().map(|booster| booster.curves()[index].values[last]));
        (mean.metric.clone(), json!({"mean": mean.values[last], "spread": spread[last], "folds": each}))
    };
    let curve = |FoldCurve { mean, spread, .. }: &FoldCurve| json!({"set": set_name(mean), "metric": mean.metric, "values": mean.values, "spread": spread});
    let held_out = folds.curves().iter().enumerate().filter(|(_, curve)| curve.mean.set != TRAINING_SET);
    json!({
        "objective": params.objective.name(),
        "folds": folds.boosters().len(),
        "rounds": last + 1,
        "best_round": folds.best_round(),
        "stopped_by": ending(folds.stop_reason()),
        "metrics": Map::from_iter(held_out.map(metric)),
        "curves": Vec::from_iter(folds.curves().iter().map(curve)),
    })
}
