//! `ferroboost inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use ferroboost::{DumpStyle, Forest, Importance, Model, Result, Summary};
use serde_json::json;

use crate::output::{print, print_json};
use crate::sheet::{Sheet, feature_label};

#[derive(Args)]
pub struct Inspect {
    /// A model of ferroboost, XGBoost or LightGBM.
    model: PathBuf,
    /// Print it as JSON.
    #[arg(long)]
    json: bool,
    /// Print each feature's importance as CSV, the greatest first: gain, cover, count, mean_gain or mean_cover.
    #[arg(long, value_name = "KIND", group = "view")]
    importance: Option<Importance>,
    /// Print this tree, counted from 0.
    #[arg(long, value_name = "N", group = "view")]
    tree: Option<usize>,
    /// How to print the tree: text, json, or dot for Graphviz [default: text]
    #[arg(long, value_name = "STYLE", requires = "tree", conflicts_with_all = ["json", "importance"])]
    style: Option<DumpStyle>,
}

pub fn run(arguments: &Inspect) -> Result<()> {
    let model = Model::load(&arguments.model)?;
    let forest = model.forest();
    if let Some(kind) = arguments.importance {
        print_importance(forest, kind, arguments.json)
    } else if let Some(tree) = arguments.tree {
        let style = if arguments.json { DumpStyle::Json } else { arguments.style.unwrap_or(DumpStyle::Text) };
        let dump = forest.dump_tree(tree, style)?;
        print(|out| writeln!(out, "{}", dump.trim_end()))
    } else if arguments.json {
        print(|out| writeln!(out, "{}", forest.summary().to_json()))
    } else {
        print(|out| write_summary(out, &forest.summary()))
    }
}

fn print_importance(forest: &Forest, kind: Importance, json: bool) -> Result<()> {
    let mut ranked = Vec::from_iter(forest.importance(kind)?.into_iter().enumerate());
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let mut named = ranked.into_iter().map(|(feature, value)| (feature_label(forest, feature), value));
    if json {
        return print_json(&named.map(|(name, value)| json!({"feature": name, kind.name(): value})).collect());
    }
    print(|out| {
        Sheet::write(out, |sheet| {
            sheet.line(["feature", kind.name()], [])?;
            named.try_for_each(|(name, value)| sheet.line([name], [value]))
        })
    })
}

fn write_summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let averaged = if summary.averages_rounds { ", of the mean over rounds" } else { "" };
    writeln!(out, "trained by  {}", summary.origin)?;
    writeln!(out, "objective   {}", summary.objective.escape_debug())?;
    writeln!(out, "link        {}{averaged}", summary.link)?;
    writeln!(out, "features    {} ({} categorical)", summary.features, summary.categorical_features.len())?;
    writeln!(out, "outputs     {}", summary.outputs)?;
    writeln!(out, "rounds      {}", summary.rounds)?;
    writeln!(out, "trees       {}", summary.trees)?;
    if summary.trees > 0 {
        writeln!(out, "leaves      {} ({})", summary.leaves, summary.leaf_kind)?;
        writeln!(out, "depth       at most {}", summary.greatest_depth)?;
    }
    if summary.coefficients > 0 {
        writeln!(out, "linear      {} coefficients", summary.coefficients)?;
    }
    summary.attributes.iter().try_for_each(|(key, value)| writeln!(out, "attribute   {key:?} = {value:?}"))
}
