//! The `ferroboost` command. It translates arguments into calls to the library, and holds no algorithm.

mod arguments;
mod model_path;
mod output;
mod predict;
mod progress;
mod ranking;
mod train;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Command;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Train(arguments) => train::run(&arguments),
        Command::Predict(arguments) => predict::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
