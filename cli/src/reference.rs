//! `ferroboost params`.

use clap::Args;
use ferroboost::{Error, ParamInfo, Params, PredictParams, Result};
use serde_json::json;

use crate::output::{print, print_json};

#[derive(Args)]
pub struct Reference {
    /// List only the parameter of this name or, if there is none, those that mention this word.
    word: Option<String>,
    /// List the parameters of `predict`, `explain` and `convert`, not those of training.
    #[arg(long)]
    scoring: bool,
    /// Print them as JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Reference) -> Result<()> {
    let mut parameters = if arguments.scoring { PredictParams::reference() } else { Params::reference() };
    if let Some(word) = arguments.word.as_deref().map(str::to_lowercase) {
        let is_name = parameters.iter().any(|it| it.name == word);
        let mentions = |it: &ParamInfo| [it.name, &it.accepts, &it.about].join(" ").to_lowercase().contains(&word);
        parameters.retain(|it| if is_name { it.name == word } else { mentions(it) });
        if parameters.is_empty() {
            return Err(Error::Argument(format!("no parameter mentions {word:?}")));
        }
    }
    if !arguments.json {
        return print(|out| out.write_all(listing(&parameters).as_bytes()));
    }
    let entry =
        |it: &ParamInfo| json!({"name": it.name, "default": it.default, "accepts": it.accepts, "about": it.about});
    print_json(&parameters.iter().map(entry).collect())
}

pub fn listing(parameters: &[ParamInfo]) -> String {
    let entry = |ParamInfo { name, accepts, default, about, .. }: &ParamInfo| {
        format!("  {name}={default}\n          {about}\n          Takes {accepts}.\n")
    };
    parameters.iter().map(entry).collect()
}
