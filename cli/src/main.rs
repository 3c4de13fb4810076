//! The `ferroboost` command. It translates arguments into calls to the library, and holds no algorithm.

mod arguments;
mod cluster;
mod convert;
mod cv;
mod data;
mod defaults;
mod destination;
mod eval;
mod explain;
mod inspect;
mod interrupt;
mod output;
mod predict;
mod progress;
mod ranking;
mod reference;
mod report;
mod scoring;
mod settings;
mod sheet;
mod train;

use std::process::ExitCode;

use clap::Parser;
use ferroboost::Result;

use crate::arguments::Command;
use crate::cluster::{Cluster, Launch};

fn main() -> ExitCode {
    match (Command::parse(), Launch::find()) {
        (Command::Train(arguments), Some(launch)) => cluster::run(&launch, |cluster| train::run(&arguments, cluster)),
        (_, Some(launch)) => launch.refuse("only `train` can be shared among them", "run this without mpirun"),
        (command, None) => exit_code(run(command)),
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Train(arguments) => train::run(&arguments, &Cluster::default()),
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Cv(arguments) => cv::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Params(arguments) => reference::run(&arguments),
        Command::Completions { shell } => arguments::print_completions(shell),
    }
}

/// Also prints any error.
fn exit_code(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => interrupt::exit_code(),
        Err(error) => {
            output::note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
