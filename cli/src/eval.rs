//! `ferroboost eval`.

use std::path::PathBuf;

use clap::Args;
use ferroboost::{Error, Model, Params, Result};
use serde_json::{Map, json};

use crate::data::{Columns, Format};
use crate::output::{figure, print, print_json};
use crate::report::{self, Report, file_name};
use crate::settings::Parameters;
use crate::{defaults, destination, ranking};

#[derive(Args)]
pub struct Eval {
    /// A model of ferroboost, XGBoost or LightGBM.
    model: PathBuf,
    /// The file to measure it on, or - for standard input.
    data: PathBuf,
    #[command(flatten)]
    parameters: Parameters,
    /// Write a page with the metrics, the features' importance and SHAP plots.
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print the metrics as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    format: Format,
}

pub fn run(arguments: &Eval) -> Result<()> {
    let Eval { data, parameters, .. } = arguments;
    let settings = parameters.read()?;
    if let Some(report) = &arguments.report {
        destination::check("report", report, [Some(&arguments.model), Some(data), parameters.file.as_ref()])?;
    }
    let model = Model::load(&arguments.model)?;
    let mut params = match defaults::for_model(model.forest(), &settings)? {
        Some(params) => params,
        None if settings.gives("metrics") => settings.over(Params::default())?,
        None => {
            let objective = model.forest().objective.escape_debug();
            return Err(Error::Argument(format!(
                "the settings of the model's objective, {objective}, are not known; give metrics, such as metrics=rmse"
            )));
        }
    };
    defaults::choose_metrics(&mut params);
    let roles = arguments.columns.roles(&params);
    let table = arguments.format.open(data, params.threads)?.evaluation_table(model.forest(), &roles)?;
    ranking::check_metrics(table.query_ids().is_some(), &params)?;
    let values = table.measure(&model, &params)?;
    let metrics = Vec::from_iter(params.metrics.iter().map(ToString::to_string).zip(values));
    if let Some(path) = &arguments.report {
        let report = Report {
            title: format!("{} on {}", file_name(&arguments.model), file_name(data)),
            facts: vec![("rows", table.rows())],
            metrics: metrics.iter().map(|(metric, value)| (metric.clone(), figure(*value))).collect(),
            curves: Vec::new(),
            best_round: None,
            model: &model,
            sample: (&report::sample(&table, &params), "rows of the file"),
            params: &params,
        };
        report.save(path)?;
    }
    if arguments.json {
        let metrics = Map::from_iter(metrics.into_iter().map(|(metric, value)| (metric, value.into())));
        return print_json(&json!({"rows": table.rows(), "metrics": metrics}));
    }
    print(|out| metrics.iter().try_for_each(|(metric, value)| writeln!(out, "{metric} {}", figure(*value))))
}
