//! The command line, and its translation to the library's options.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, ValueEnum};
use ferroboost::io::{CsvOptions, DataFile, DecimalMark, FileFormat, Roles};
use ferroboost::{ParamInfo, Params, PredictParams, Result};

use crate::output::note;

/// Trains gradient-boosted trees on CSV and LIBSVM files, and scores rows with them.
#[derive(Parser)]
#[command(name = "ferroboost", version, after_long_help = parameter_help("Training", Params::reference()))]
pub enum Command {
    /// Trains a model, and prints its validation metrics.
    #[command(after_help = parameter_help("Training", Params::reference()))]
    Train(Box<Train>),
    /// Prints one line of scores for each row.
    #[command(after_help = parameter_help("Scoring", PredictParams::reference()))]
    Predict(Predict),
}

#[derive(Args)]
pub struct Train {
    /// The CSV or LIBSVM file to train on.
    pub data: PathBuf,
    /// Where to save the model.
    #[arg(long, value_name = "FILE")]
    pub model: PathBuf,
    /// The column to predict [default: the one named label, target or y]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Which of the label's two values counts as 1 [default: the later in the alphabet]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    positive: Option<String>,
    /// The column of row weights.
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// The column of query ids, for ranking. A LIBSVM file has `qid:` instead.
    #[arg(long, value_name = "COLUMN")]
    query: Option<String>,
    /// The column, or LIBSVM index, of the positions at which rows were shown, from 0. It needs `debias`.
    #[arg(long, value_name = "COLUMN")]
    pub position: Option<String>,
    /// Columns to leave out, separated by commas.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns to read as categories even where they look like numbers or dates.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    text: Vec<String>,
    /// A file of the same format, to measure the model on after each round.
    #[arg(long, value_name = "DATA")]
    pub valid: Option<PathBuf>,
    /// Measure on this share of the rows or queries, such as 0.2, and train on the rest. `seed` decides which.
    #[arg(long, value_name = "SHARE", conflicts_with = "valid")]
    pub holdout: Option<f64>,
    /// The most rounds to train.
    #[arg(long, value_name = "N", default_value = "100")]
    pub rounds: NonZeroUsize,
    /// Training parameters, listed below. Without `objective`, the queries and labels decide it.
    #[arg(value_name = "KEY=VALUE")]
    pub params: Vec<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Predict {
    /// The model file.
    pub model: PathBuf,
    /// The CSV or LIBSVM file to score. CSV columns are matched to the model's features by name.
    pub data: PathBuf,
    /// Scoring parameters, listed below.
    #[arg(value_name = "KEY=VALUE")]
    pub params: Vec<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
#[command(next_help_heading = "Reading options, for files that leave a doubt")]
pub struct Format {
    /// The kind of file. The other options here are for CSV.
    #[arg(long = "format", value_name = "FORMAT")]
    kind: Option<Kind>,
    /// The character between fields, or `tab`.
    #[arg(long, value_name = "CHARACTER", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark. The other mark, or a space, may then group thousands.
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// The line that names the columns, counted from 1.
    #[arg(long, value_name = "N")]
    header_line: Option<NonZeroUsize>,
    /// More words for a missing value, separated by commas.
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    missing: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Csv,
    #[value(aliases = ["letor", "svmlight"])]
    Libsvm,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

impl Train {
    pub fn roles(&self, params: &Params) -> Roles {
        let mut roles = Roles::default();
        roles.label.clone_from(&self.label);
        roles.positive.clone_from(&self.positive);
        roles.weight.clone_from(&self.weight);
        roles.query.clone_from(&self.query);
        roles.position.clone_from(&self.position);
        roles.ignore.clone_from(&self.ignore);
        roles.text.clone_from(&self.text);
        roles.categorical.clone_from(&params.categorical);
        roles
    }

    pub fn gives_objective(&self) -> bool {
        self.params.iter().flat_map(|text| text.split_whitespace()).any(|pair| pair.starts_with("objective="))
    }
}

impl Format {
    pub fn open(&self, path: &Path) -> Result<DataFile> {
        let format = self.kind.map(|kind| match kind {
            Kind::Csv => FileFormat::Csv,
            Kind::Libsvm => FileFormat::Libsvm,
        });
        let file = DataFile::open(path, format, &self.options())?;
        if let DataFile::Csv(csv) = &file
            && self.header_line.is_none()
            && csv.header_line() > 1
        {
            note(format_args!("{}: skipping what is above the header on line {}", path.display(), csv.header_line()));
        }
        Ok(file)
    }

    fn options(&self) -> CsvOptions {
        let mut options = CsvOptions::default();
        options.separator = self.separator;
        options.decimal = self.decimal.map(|decimal| match decimal {
            Decimal::Point => DecimalMark::Point,
            Decimal::Comma => DecimalMark::Comma,
        });
        options.header_line = self.header_line.map(NonZeroUsize::get);
        options.missing.clone_from(&self.missing);
        options
    }
}

fn separator(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give `tab`, or one ASCII character other than a quote or a line end"),
    }
}

fn parameter_help(kind: &str, parameters: Vec<ParamInfo>) -> String {
    let entry = |ParamInfo { name, accepts, default, about }| {
        format!("\n  {name}={default}\n          {about}\n          Takes {accepts}.")
    };
    format!("{kind} parameters, with their defaults:{}", String::from_iter(parameters.into_iter().map(entry)))
}
