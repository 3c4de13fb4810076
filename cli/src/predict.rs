//! `ferroboost predict`.

use std::fmt::Debug;
use std::io::{self, Write};

use clap::Args;
use ferroboost::io::{Classes, ModelNotes};
use ferroboost::ndarray::{Array2, ArrayView1};
use ferroboost::{Error, Forest, Objective, Result};
use serde_json::{Value, json};

use crate::output::wrapped;
use crate::scoring::Scoring;
use crate::sheet::Sheet;

#[derive(Args)]
pub struct Predict {
    /// Print the index of the leaf that the row reaches in each tree.
    #[arg(long)]
    leaves: bool,
    /// Print the likeliest class: its name, if the model was trained on words, or else its number.
    #[arg(long, conflicts_with = "leaves")]
    class: bool,
    #[command(flatten)]
    scoring: Scoring,
}

pub fn run(Predict { leaves, class, scoring }: &Predict) -> Result<()> {
    let (model, mut params) = scoring.load()?;
    let (forest, json) = (model.forest(), scoring.json);
    let classifier = class.then(|| Classifier::of(forest)).transpose()?;
    params.raw |= class;
    let row_values = if *leaves { forest.trees.len() } else { forest.outputs() };
    scoring.stream((&model, &params), row_values, |out, _, rows| {
        if *leaves {
            return write_rows(
                out,
                &model.predict_leaves(&rows.matrix(), &params).map_err(wrapped)?,
                json.then_some("leaves"),
            );
        }
        let scores = model.predict(&rows.matrix(), &params).map_err(wrapped)?;
        match &classifier {
            Some(classifier) => classifier.write(out, &scores, json),
            None => write_rows(out, &scores, json.then_some("scores")),
        }
    })
}

/// Separated by commas, or else as a list under `json_key`.
fn write_rows<T: Copy + Debug + Into<Value>>(
    out: &mut dyn Write,
    values: &Array2<T>,
    json_key: Option<&str>,
) -> io::Result<()> {
    for row in values.rows() {
        if let Some(key) = json_key {
            write!(out, "{}", json!({key: Value::from_iter(row.iter().copied())}))?;
        } else {
            // `Debug` gives the shortest digits that read back exactly, with an exponent for extreme values.
            let commas = [""].into_iter().chain(std::iter::repeat(","));
            commas.zip(row).try_for_each(|(comma, value)| write!(out, "{comma}{value:?}"))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

struct Classifier {
    names: Vec<String>,
    /// Whether the outputs are the classes. If not, each output chooses between two for a label of its own.
    is_multiclass: bool,
}

impl Classifier {
    fn of(forest: &Forest) -> Result<Self> {
        let is_multiclass = match ModelNotes::loss_of(forest).map(|params| params.objective) {
            Some(Objective::Logistic | Objective::Hinge) => false,
            Some(objective) if objective.is_multiclass() => true,
            _ => {
                let objective = forest.objective.escape_debug();
                return Err(Error::Argument(format!("--class needs a classifier, but the objective is {objective}")));
            }
        };
        let numbers = || (0..forest.outputs().max(2)).map(|class| class.to_string()).collect();
        let named = Classes::of(forest).filter(|it| !is_multiclass || it.names.len() == forest.outputs());
        Ok(Self { names: named.map_or_else(numbers, |classes| classes.names), is_multiclass })
    }

    fn classes(&self, raw: ArrayView1<f64>) -> Vec<&String> {
        let first_highest = (1..raw.len()).fold(0, |best, class| if raw[class] > raw[best] { class } else { best });
        match self.is_multiclass {
            true => vec![&self.names[first_highest]],
            false => raw.iter().map(|&score| &self.names[usize::from(score > 0.0)]).collect(),
        }
    }

    fn write(&self, out: &mut dyn Write, raw: &Array2<f64>, json: bool) -> io::Result<()> {
        let mut rows = raw.rows().into_iter().map(|row| self.classes(row));
        match json {
            true => rows.try_for_each(|classes| writeln!(out, "{}", json!({"classes": classes}))),
            false => Sheet::write(out, |sheet| rows.try_for_each(|classes| sheet.line(classes, []))),
        }
    }
}
