//! One page about a model. It needs no script, font or file besides itself, and `maud` escapes every name in it.

mod bars;
mod chart;
mod curves;
mod effects;
mod shap;

use std::path::Path;

use ferroboost::io::Table;
use ferroboost::{Curve, Importance, Model, Params, Result};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::chart::grouped;
use self::shap::Explanation;
use crate::data::name_of;
use crate::output::{note, save};
use crate::sheet::feature_label;

pub const SAMPLE_ROWS: usize = 1000;

/// These say how a model was trained, and never change it.
const UNSHOWN_PARAMETERS: [&str; 3] = ["threads", "page_rows", "cache_dir"];

/// The most features in a list of them.
const SHOWN_FEATURES: usize = 15;

/// The rows of `table` that a report explains.
pub fn sample(table: &Table, params: &Params) -> Table {
    table.sample(SAMPLE_ROWS, params.seed)
}

/// A file as a title names it, without the folders, which its readers don't need to see.
pub fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    name_of(path).file_name().unwrap_or_default().to_string_lossy()
}

pub struct Report<'a> {
    pub title: String,
    /// Counts, each with what it counts.
    pub facts: Vec<(&'static str, usize)>,
    /// Names and values.
    pub metrics: Vec<(String, String)>,
    /// Each with its spread among the folds, or none at all.
    pub curves: Vec<(&'a Curve, &'a [f64])>,
    /// Counted from the start of the curves.
    pub best_round: Option<usize>,
    pub model: &'a Model,
    /// Rows to explain, and what they are.
    pub sample: (&'a Table, &'static str),
    pub params: &'a Params,
}

impl Report<'_> {
    pub fn save(&self, path: &Path) -> Result<()> {
        let page = self.page().into_string();
        save(path, |out| out.write_all(page.as_bytes()))?;
        note(format_args!("wrote the report to {}", path.display()));
        Ok(())
    }

    fn page(&self) -> Markup {
        let explanation = Explanation::new(self.model, self.sample.0, self.params);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    (self.heading())
                    @if !self.curves.is_empty() { (curves::section(&self.curves, self.best_round)) }
                    (self.importance(explanation.as_ref().ok()))
                    @match &explanation {
                        Ok(explanation) => (effects::section(explanation, self.sample.1)),
                        Err(error) => section { h2 { "SHAP values" } p { "There are none: " (error) "." } },
                    }
                    (self.parameters())
                    footer { "Made by ferroboost " (env!("CARGO_PKG_VERSION")) }
                }
            }
        }
    }

    fn heading(&self) -> Markup {
        let summary = self.model.forest().summary();
        let of_model = [("features", summary.features), ("trees", summary.trees), ("leaves", summary.leaves)];
        html! {
            header {
                h1 { (self.title) }
                p {
                    "Objective " code { (summary.objective) }
                    @for (noun, count) in self.facts.iter().chain(&of_model) { " · " (grouped(*count)) " " (noun) }
                }
                dl.tiles { @for (name, value) in &self.metrics { div { dt { (name) } dd { (value) } } } }
            }
        }
    }

    fn importance(&self, explanation: Option<&Explanation>) -> Markup {
        let forest = self.model.forest();
        let chart = |values: &[f64], label: &dyn Fn(f64) -> String| {
            let shown = greatest(values, SHOWN_FEATURES).into_iter();
            bars::list(&Vec::from_iter(shown.map(|it| (feature_label(forest, it), values[it], label(values[it])))))
        };
        html! {
            section {
                h2 { "Feature importance" }
                @if forest.features > SHOWN_FEATURES {
                    p { "The " (SHOWN_FEATURES) " features that matter most, of " (grouped(forest.features)) "." }
                }
                div.grid {
                    @if let Ok(gains) = forest.importance(Importance::Gain) {
                        @let total: f64 = gains.iter().sum();
                        figure {
                            figcaption { "Share of the gain" small { "How much its splits cut the training loss" } }
                            (chart(&gains, &|gain| format!("{:.1}%", 100.0 * gain / total)))
                        }
                    }
                    @if let Some(explanation) = explanation {
                        figure {
                            figcaption { "Mean |SHAP value|" small { "How far it moves a row's raw score" } }
                            (chart(&explanation.sizes, &chart::rounded))
                        }
                    }
                }
            }
        }
    }

    /// Those that are not the defaults.
    fn parameters(&self) -> Markup {
        let pairs = self.params.spelled().into_iter().zip(Params::default().spelled());
        let changed = pairs.filter(|(given, default)| given != default && !UNSHOWN_PARAMETERS.contains(&given.0));
        let changed = Vec::from_iter(changed.map(|(given, _)| given));
        html! {
            section {
                h2 { "Parameters" }
                p { "All others that shape the model have their defaults." }
                p.parameters { @for (key, value) in changed { code { (key) "=" (value) } " " } }
            }
        }
    }
}

/// The places of the `count` greatest `values` that are above 0, the greatest first.
fn greatest(values: &[f64], count: usize) -> Vec<usize> {
    let mut places = Vec::from_iter((0..values.len()).filter(|&place| values[place] > 0.0));
    places.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    places.truncate(count);
    places
}
