//! SHAP plots: every feature's values as a swarm, and the chief features' against their own values.

use std::collections::BTreeMap;

use ferroboost::Forest;
use maud::{Markup, html};

use super::bars;
use super::chart::{Axis, dots, grouped, rounded};
use super::shap::{Effect, Explanation};
use crate::sheet::feature_label;

const DETAILED_FEATURES: usize = 6;
const SHOWN_CATEGORIES: usize = 10;
/// From the lowest values to the highest. The style sheet has a colour for each.
const SHADES: usize = 7;
/// The dots are painted in so many layers, each of every shade, so that no shade covers the others.
const LAYERS: usize = 8;
const LANE_HEIGHT: f64 = 34.0;
const NAME_CHARACTERS: usize = 20;

pub fn section(explanation: &Explanation, rows_are: &str) -> Markup {
    let (Explanation { forest, rows, outputs, .. }, names) = (explanation, explanation.class_names());
    let name = |output: usize| match names.as_ref().and_then(|names| names.get(output)) {
        Some(class) => format!("Class {class}"),
        None => format!("Output {output}"),
    };
    html! {
        section {
            h2 { "SHAP values" }
            p {
                "What each feature adds to a row's raw score, before the " (forest.link.name()) " link, for "
                (grouped(*rows)) " " (rows_are) "."
                @if outputs.len() < forest.outputs() {
                    " These are the first " (outputs.len()) " of " (grouped(forest.outputs())) " outputs."
                }
            }
            @for (output, effects) in outputs.iter().enumerate() {
                @if forest.outputs() == 1 {
                    (figures(forest, effects))
                } @else {
                    details open[output == 0] { summary { (name(output)) } (figures(forest, effects)) }
                }
            }
        }
    }
}

fn figures(forest: &Forest, effects: &[Effect]) -> Markup {
    html! {
        @if effects.is_empty() { p { "No feature changes the score." } } @else { (swarms(forest, effects)) }
        div.grid.narrow {
            @for effect in effects.iter().take(DETAILED_FEATURES) {
                @if effect.is_categorical { (by_category(forest, effect)) } @else { (by_value(forest, effect)) }
            }
        }
    }
}

fn swarms(forest: &Forest, effects: &[Effect]) -> Markup {
    let height = LANE_HEIGHT * effects.len() as f64;
    let x = Axis::around(effects.iter().flat_map(|it| &it.points).map(|it| it.1).chain([0.0]), 190.0..1010.0);
    html! {
        figure.wide {
            figcaption {
                "A dot for each row"
                small {
                    "The feature's value is" span.ramp { "low" i {} "high" } span.key.neutral { "a category, or missing" }
                }
            }
            svg viewBox={ "0 0 1020 " (height + 42.0) } role="img" aria-label="SHAP values by feature" {
                (x.along_bottom(0.0..height, "SHAP value"))
                @for (lane, effect) in effects.iter().enumerate() {
                    @let (middle, name) = (LANE_HEIGHT * (lane as f64 + 0.5), feature_label(forest, effect.feature));
                    text.end.name x="178" y=(middle + 4.0) { title { (name) } (shortened(&name)) }
                    @for ((_, shade), points) in swarm(effect, &x, middle) {
                        path.dots.(shade.map_or("neutral".into(), |it| format!("shade{it}"))) d=(dots(points)) {}
                    }
                }
            }
        }
    }
}

fn shortened(name: &str) -> String {
    name.char_indices().nth(NAME_CHARACTERS).map_or(name.into(), |(end, _)| format!("{}…", &name[..end]))
}

type Place = (f64, f64);

/// The dots of each layer and shade. Those at about the same place are piled above and below the `middle` by turns.
fn swarm(effect: &Effect, x: &Axis, middle: f64) -> BTreeMap<(usize, Option<usize>), Vec<Place>> {
    let mut sorted = Vec::from_iter(effect.points.iter().map(|it| it.0).filter(|value| !value.is_nan()));
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    let shade = |value: f64| {
        let share = sorted.partition_point(|&other| other < value) as f64 / (sorted.len().max(2) - 1) as f64;
        (!effect.is_categorical && !value.is_nan()).then_some((share * (SHADES - 1) as f64).round() as usize)
    };
    let mut piles = BTreeMap::<_, usize>::new();
    let mut pile_on = |place: f64| {
        let pile = piles.entry((place / 4.0) as i64).or_default();
        std::mem::replace(pile, *pile + 1)
    };
    let placed = Vec::from_iter(effect.points.iter().map(|it| (shade(it.0), x.place(it.1), pile_on(x.place(it.1)))));
    let gap = (0.8 * LANE_HEIGHT / piles.into_values().max().unwrap_or(1) as f64).min(3.0);
    let mut shades = BTreeMap::<_, Vec<_>>::new();
    for (row, (shade, place, level)) in placed.into_iter().enumerate() {
        let side = if level % 2 == 0 { 1.0 } else { -1.0 };
        shades.entry((row % LAYERS, shade)).or_default().push((place, middle + side * gap * level.div_ceil(2) as f64));
    }
    shades
}

fn by_value(forest: &Forest, Effect { feature, points, .. }: &Effect) -> Markup {
    let (missing, present): (Vec<&(f64, f64)>, Vec<_>) = points.iter().partition(|(value, _)| value.is_nan());
    let left = if missing.is_empty() { 48.0 } else { 74.0 };
    let x = Axis::around(present.iter().map(|it| it.0), left..326.0);
    let y = Axis::around(points.iter().map(|it| it.1).chain([0.0]), 196.0..6.0);
    let name = feature_label(forest, *feature);
    html! {
        figure {
            figcaption {
                (name)
                small { "SHAP value by its value" @if !missing.is_empty() { span.key.neutral { "missing" } } }
            }
            svg viewBox="0 0 334 218" role="img" aria-label={ "SHAP values of " (name) } {
                (x.along_bottom(6.0..196.0, ""))
                (y.along_left(48.0..326.0))
                path.dots.validation d=(dots(present.iter().map(|it| (x.place(it.0), y.place(it.1))))) {}
                path.dots.neutral d=(dots(missing.iter().map(|it| (57.0, y.place(it.1))))) {}
            }
        }
    }
}

fn by_category(forest: &Forest, Effect { feature, points, .. }: &Effect) -> Markup {
    let mut sums = BTreeMap::<_, (usize, f64)>::new();
    for &(value, shap) in points {
        let (count, sum) = sums.entry((!value.is_nan()).then_some(value as i64)).or_default();
        (*count, *sum) = (*count + 1, *sum + shap);
    }
    let mut commonest = Vec::from_iter(sums);
    commonest.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    let name = |code: Option<i64>| {
        let named = code.and_then(|code| forest.category_names.get(feature)?.get(usize::try_from(code).ok()?));
        named.map_or_else(|| code.map_or("(missing or new)".into(), |code| code.to_string().into()), Into::into)
    };
    let means = commonest.iter().take(SHOWN_CATEGORIES).map(|&(code, (count, sum))| (code, sum / count as f64));
    let mut means = Vec::from_iter(means.map(|(code, mean)| (name(code), mean, rounded(mean))));
    means.sort_by(|a, b| b.1.total_cmp(&a.1));
    html! {
        figure {
            figcaption {
                (feature_label(forest, *feature))
                small { "Mean SHAP value" @if means.len() < commonest.len() { " of the " (means.len()) " commonest" } }
            }
            (bars::list(&means))
        }
    }
}
