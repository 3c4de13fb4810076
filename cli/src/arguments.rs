//! The command line. Each command's own options are beside its code.

use clap::{Arg, CommandFactory, Parser, ValueHint};
use clap_complete::Shell;
use ferroboost::{Params, PredictParams, Result};

use crate::convert::Convert;
use crate::cv::Cv;
use crate::eval::Eval;
use crate::explain::Explain;
use crate::inspect::Inspect;
use crate::output::print;
use crate::predict::Predict;
use crate::reference::{Reference, listing};
use crate::train::Train;

const EXAMPLES: &str = "Examples:
  ferroboost train flights.csv --label delayed --holdout 0.2 --model flights.ferro --report report.html
  ferroboost predict flights.ferro tomorrow.csv > scores.txt
  ferroboost cv flights.csv --label delayed --rounds 1000 early_stopping=20 learning_rate=0.05";

const SEE_PARAMS: &str = "`ferroboost params` lists the parameters, and `ferroboost params WORD` searches them.";

fn with_parameters(kind: &str, parameters: &[ferroboost::ParamInfo]) -> String {
    format!("{kind} parameters, with their defaults:\n{}", listing(parameters))
}

/// Trains gradient-boosted trees on CSV, Parquet and LIBSVM files, and scores, measures, explains and converts models,
/// XGBoost's and LightGBM's too.
#[derive(Parser)]
#[command(name = "ferroboost", version, max_term_width = 120, after_help = EXAMPLES)]
pub enum Command {
    /// Trains a model, and prints its validation metrics. Ctrl-C saves the finished rounds.
    #[command(after_help = SEE_PARAMS, after_long_help = with_parameters("Training", &Params::reference()))]
    Train(Box<Train>),
    /// Prints one line of scores for each row.
    #[command(after_help = with_parameters("Scoring", &PredictParams::reference()))]
    Predict(Predict),
    /// Prints a model's metrics on a file that has labels.
    #[command(after_help = SEE_PARAMS)]
    Eval(Box<Eval>),
    /// Cross-validates some parameters, and prints each metric's mean and spread over the folds.
    #[command(after_help = SEE_PARAMS)]
    Cv(Box<Cv>),
    /// Prints each row's SHAP values: what each feature adds to the expected raw score.
    #[command(after_help = with_parameters("Scoring", &PredictParams::reference()))]
    Explain(Explain),
    /// Prints a model's summary, its features' importance, or one of its trees.
    Inspect(Inspect),
    /// Writes a model in another format.
    Convert(Convert),
    /// Lists the parameters, with their defaults and what they take.
    Params(Reference),
    /// Prints a script with which a shell completes these commands and their options.
    #[command(after_help = "For bash, put this in ~/.bashrc:\n  source <(ferroboost completions bash)")]
    Completions {
        /// The shell.
        shell: Shell,
    },
}

/// Each option of this run's command, as it was given. A path is left out, as it may differ between machines.
pub fn spelled_options() -> Vec<String> {
    let (commands, matches) = (Command::command(), Command::command().get_matches());
    let Some((name, given)) = matches.subcommand() else { return Vec::new() };
    let spell = |option: &Arg| {
        let long = option.get_long()?;
        Some(match given.get_raw(option.get_id().as_str()) {
            None => format!("no --{long}"),
            Some(_) if option.get_value_hint() == ValueHint::AnyPath => format!("--{long}"),
            Some(values) => format!("--{long}={}", Vec::from_iter(values.map(|it| it.to_string_lossy())).join(",")),
        })
    };
    commands.find_subcommand(name).into_iter().flat_map(|command| command.get_arguments()).filter_map(spell).collect()
}

pub fn print_completions(shell: Shell) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "ferroboost", &mut script);
    print(|out| out.write_all(&script))
}
