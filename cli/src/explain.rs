//! `ferroboost explain`.

use std::io::{self, Write};

use clap::Args;
use ferroboost::ndarray::{Array4, ArrayView1, ArrayView2, Axis, indices, s};
use ferroboost::{Forest, Result};
use serde_json::{Map, Value, json};

use crate::output::wrapped;
use crate::scoring::Scoring;
use crate::sheet::{Sheet, feature_label};

#[derive(Args)]
pub struct Explain {
    /// Give each feature's interactions with the others, and its own effect, on a line of their own.
    #[arg(long)]
    interactions: bool,
    #[command(flatten)]
    scoring: Scoring,
}

pub fn run(&Explain { interactions, ref scoring }: &Explain) -> Result<()> {
    let (model, params) = scoring.load()?;
    let forest = model.forest();
    let row_values = (forest.features + 1).pow(1 + u32::from(interactions)).saturating_mul(forest.outputs());
    let mut needs_header = true;
    scoring.stream((&model, &params), row_values, |out, first_row, rows| {
        // Rows by outputs by lines by values. Without interactions there is one line.
        let values = match interactions {
            true => model.shap_interactions(&rows.matrix(), &params),
            false => model.shap(&rows.matrix(), &params).map(|values| values.insert_axis(Axis(2))),
        };
        let values = values.map_err(wrapped)?;
        if scoring.json {
            return write_json(out, forest, first_row, &values);
        }
        Sheet::write(out, |sheet| {
            if std::mem::take(&mut needs_header) {
                write_header(sheet, forest, interactions)?;
            }
            write_lines(sheet, forest, first_row, &values)
        })
    })
}

fn term_label(forest: &Forest, term: usize) -> String {
    if term < forest.features { feature_label(forest, term).into() } else { "(expected)".into() }
}

fn write_header(sheet: &mut Sheet, forest: &Forest, interactions: bool) -> io::Result<()> {
    let keys = ["(row)", "(output)"].into_iter().chain(interactions.then_some("(feature)")).map(String::from);
    sheet.line(keys.chain((0..=forest.features).map(|term| term_label(forest, term))), [])
}

fn write_lines(sheet: &mut Sheet, forest: &Forest, first_row: usize, values: &Array4<f64>) -> io::Result<()> {
    let (rows, outputs, lines, _) = values.dim();
    for ((row, output, line), numbers) in indices((rows, outputs, lines)).into_iter().zip(values.rows()) {
        let keys = [first_row + row, output].map(|key| key.to_string());
        sheet.line(keys.into_iter().chain((lines > 1).then(|| term_label(forest, line))), numbers.iter().copied())?;
    }
    Ok(())
}

fn write_json(out: &mut dyn Write, forest: &Forest, first_row: usize, values: &Array4<f64>) -> io::Result<()> {
    let names = || (0..forest.features).map(|feature| feature_label(forest, feature).into_owned());
    let by_name = |line: ArrayView1<f64>| Map::from_iter(names().zip(line.iter().map(|&value| value.into())));
    let explanation = |lines: ArrayView2<f64>| {
        let features: Map<_, Value> = match lines.nrows() {
            1 => by_name(lines.row(0)),
            _ => names().zip(lines.rows().into_iter().map(|line| by_name(line).into())).collect(),
        };
        json!({"expected": lines.last(), "features": features})
    };
    for (row, outputs) in (first_row..).zip(values.outer_iter()) {
        let outputs =
            Vec::from_iter((0..forest.outputs()).map(|output| explanation(outputs.slice(s![output, .., ..]))));
        writeln!(out, "{}", json!({"row": row, "outputs": outputs}))?;
    }
    Ok(())
}
