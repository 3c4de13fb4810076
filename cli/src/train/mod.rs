//! `ferroboost train`.

mod start;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use ferroboost::{Booster, Checkpoint, Curve, Error, Result, Stop, TRAINING_SET};
use serde_json::{Map, json};

use self::start::Run;
use crate::cluster::Cluster;
use crate::data::{Columns, Format, is_standard_input};
use crate::output::{figure, note, print, print_json};
use crate::progress::{Progress, ending, note_ending, set_name};
use crate::report::{Report, file_name};
use crate::settings::Parameters;
use crate::{destination, interrupt};

#[derive(Args)]
pub struct Train {
    /// The CSV, Parquet or LIBSVM file to train on, or - for standard input. It may be gzipped.
    data: PathBuf,
    /// Where to save the model.
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    parameters: Parameters,
    /// The most rounds to train [default: 100]
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
    /// A file to measure the model on after each round.
    #[arg(long, value_name = "DATA")]
    valid: Option<PathBuf>,
    /// Measure on this share of the rows or queries, such as 0.2, and train on the rest. `seed` decides which.
    #[arg(long, value_name = "SHARE", conflicts_with = "valid")]
    holdout: Option<f64>,
    /// Add the rounds to this model of ferroboost, XGBoost or LightGBM. The data may be new.
    #[arg(long = "continue", value_name = "MODEL")]
    earlier: Option<PathBuf>,
    /// Keep the state of training in this file, for --resume.
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints. There is also one at the end, and after Ctrl-C.
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "checkpoint")]
    checkpoint_every: u64,
    /// Go on from the checkpoint, if there is one yet, as if training had never stopped.
    #[arg(long, requires = "checkpoint")]
    resume: bool,
    /// Write a page with learning curves, the features' importance and SHAP plots.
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

pub fn run(arguments: &Train, cluster: &Cluster) -> Result<()> {
    let settings = arguments.parameters.read()?;
    cluster.on_leader(|| check_paths(arguments))?;
    let mut run = Run::start(arguments, &settings, cluster)?;
    let last_round = run.inherited.saturating_add(settings.rounds(arguments.rounds));
    let (booster, done) = (&mut run.booster, run.inherited);
    if booster.rounds() > last_round {
        let (has, asked) = (booster.rounds() - done, last_round - done);
        return Err(Error::Argument(format!("the checkpoint has {has} rounds, so --rounds can't be {asked}")));
    }
    train(arguments, booster, last_round, cluster)?;
    note_ending(booster.stop_reason(), booster.rounds(), booster.best_round());
    if booster.rounds() == done && booster.stop_reason() == Some(Stop::Cancelled) {
        note(format_args!("no round was finished, so nothing is saved"));
        return Ok(());
    }
    let checkpoint = take_checkpoint(arguments, booster);
    cluster.on_leader(|| finish(arguments, &run, checkpoint))
}

fn check_paths(Train { data, model, valid, earlier, checkpoint, report, parameters, .. }: &Train) -> Result<()> {
    if is_standard_input(data) && valid.as_deref().is_some_and(is_standard_input) {
        return Err(Error::Argument("standard input can be only one of the data and --valid".into()));
    }
    let mut taken = vec![Some(data), valid.as_ref(), parameters.file.as_ref()];
    // A model may replace the one that it continues, unless a later --resume will need that.
    destination::check("model", model, taken.iter().copied().chain([checkpoint.as_ref().and(earlier.as_ref())]))?;
    taken.extend([Some(model), earlier.as_ref()]);
    for (noun, path) in [("checkpoint", checkpoint), ("report", report)] {
        path.iter().try_for_each(|path| destination::check(noun, path, taken.iter().copied()))?;
        taken.push(path.as_ref());
    }
    Ok(())
}

fn train(arguments: &Train, booster: &mut Booster, last_round: usize, cluster: &Cluster) -> Result<()> {
    interrupt::cancels(booster.cancel_token())?;
    let (mut progress, mut last_saved) =
        (Progress::new(booster.rounds()..last_round, booster.params()), Instant::now());
    booster.train_with(last_round - booster.rounds(), |booster| {
        progress.show(booster.rounds(), booster.curves().iter());
        // All ranks make a checkpoint together, so one clock decides. If the group has failed, the next round says so.
        let is_due = last_saved.elapsed().as_secs() >= arguments.checkpoint_every;
        if arguments.checkpoint.is_some() && cluster.group.gather(&is_due).is_ok_and(|all| all[0]) {
            let checkpoint = take_checkpoint(arguments, booster);
            // A full disk is no reason to throw away the rounds that are in memory.
            if let Some(Err(error)) = cluster.leads().then(|| save_checkpoint(arguments, checkpoint)) {
                note(format_args!("no checkpoint: {error}"));
            }
            last_saved = Instant::now();
        }
        ControlFlow::Continue(())
    })
}

fn take_checkpoint(arguments: &Train, booster: &Booster) -> Option<Result<Checkpoint>> {
    arguments.checkpoint.as_ref().map(|_| booster.checkpoint())
}

fn save_checkpoint(arguments: &Train, checkpoint: Option<Result<Checkpoint>>) -> Result<()> {
    arguments.checkpoint.as_ref().zip(checkpoint).map_or(Ok(()), |(path, checkpoint)| checkpoint?.save(path))
}

fn finish(arguments: &Train, run: &Run, checkpoint: Option<Result<Checkpoint>>) -> Result<()> {
    let Run { booster, notes, rows, inherited, .. } = run;
    let model = notes.attached_to(&booster.model())?;
    // Either file is worth having if the other can't be written.
    model.save(&arguments.model).and(save_checkpoint(arguments, checkpoint))?;
    let (trees, path, params) = (model.forest().trees.len(), arguments.model.display(), booster.params());
    note(format_args!("trained {} rounds; saved {trees} trees to {path}", booster.rounds() - inherited));
    let rounds = booster.best_round().filter(|_| params.early_stopping > 0).unwrap_or(booster.rounds());
    let at_end = |curve: &Curve| curve.values.get((rounds - inherited).checked_sub(1)?).copied();
    let results = Vec::from_iter(booster.curves().iter().filter_map(|curve| Some((curve, at_end(curve)?))));
    let lines = results.iter().map(|(it, value)| (format!("{} {}", set_name(it), it.metric), figure(*value)));
    if let Some((path, sample)) = arguments.report.as_ref().zip(run.sample.as_ref()) {
        let report = Report {
            title: format!("{} from {}", file_name(&arguments.model), file_name(&arguments.data)),
            facts: ["training rows", "validation rows"].into_iter().zip(*rows).filter(|it| it.1 > 0).collect(),
            metrics: lines.clone().collect(),
            curves: booster.curves().iter().map(|curve| (curve, &[][..])).collect(),
            best_round: booster.best_round().map(|best| best - inherited),
            model: &model,
            sample: (sample, if rows[1] > 0 { "validation rows" } else { "training rows" }),
            params,
        };
        report.save(path)?;
    }
    if !arguments.json {
        return print(|out| lines.into_iter().try_for_each(|(name, value)| writeln!(out, "{name} {value}")));
    }
    let validation = results.iter().filter(|(curve, _)| curve.set != TRAINING_SET);
    let curve = |it: &Curve| json!({"set": set_name(it), "metric": it.metric, "values": it.values});
    print_json(&json!({
        "objective": params.objective.name(),
        "rows": rows[0],
        "validation_rows": rows[1],
        "rounds": rounds,
        "trees": trees,
        "best_round": booster.best_round(),
        "stopped_by": ending(booster.stop_reason()),
        "metrics": Map::from_iter(validation.map(|(curve, value)| (curve.metric.clone(), (*value).into()))),
        "curves": Vec::from_iter(booster.curves().iter().map(curve)),
    }))
}
