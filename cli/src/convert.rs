//! `ferroboost convert`.

use std::path::{Path, PathBuf};

use clap::Args;
use ferroboost::{Error, Format, Model, PredictParams, Result};

use crate::destination;

const EXTENSIONS: [(&str, Format); 5] = [
    ("ferro", Format::Native),
    ("json", Format::XgboostJson),
    ("ubj", Format::XgboostUbjson),
    ("txt", Format::Lightgbm),
    ("onnx", Format::Onnx),
];

#[derive(Args)]
pub struct Convert {
    /// A model of ferroboost, XGBoost or LightGBM.
    model: PathBuf,
    /// The file to write.
    output: PathBuf,
    /// native, xgboost-json, xgboost-ubjson, lightgbm, onnx, elasticsearch (OpenSearch too) or solr
    /// [default: by the ending .ferro, .json, .ubj, .txt or .onnx]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,
    /// `raw=true` drops the link function; `first_round` and `rounds` keep only some rounds.
    #[arg(value_name = "KEY=VALUE")]
    params: Vec<String>,
}

pub fn run(arguments: &Convert) -> Result<()> {
    let params: PredictParams = arguments.params.join(" ").parse()?;
    let format = arguments.to.map_or_else(|| format_of(&arguments.output), Ok)?;
    destination::check("model", &arguments.output, [Some(&arguments.model)])?;
    Model::load(&arguments.model)?.narrowed(&params)?.export(format, &arguments.output)
}

fn format_of(path: &Path) -> Result<Format> {
    let known =
        EXTENSIONS.iter().find(|(ending, _)| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending)));
    known.map(|&(_, format)| format).ok_or_else(|| {
        let endings = EXTENSIONS.map(|(ending, _)| ending).join(", .");
        Error::Argument(format!("{} does not end in one of .{endings}, so name its format with --to", path.display()))
    })
}
