//! Learning curves: a chart for each metric, with a line for each set.

use ferroboost::Curve;
use maud::{Markup, html};

use super::chart::{Axis, line, pixel};
use crate::progress::set_name;

/// A longer curve is drawn at every so many rounds.
const MOST_POINTS: usize = 1000;

/// A curve, and its spread among the folds if there are any.
type Banded<'a> = (&'a Curve, &'a [f64]);

pub fn section(curves: &[Banded], best_round: Option<usize>) -> Markup {
    let of_metric = |metric: &str| Vec::from_iter(curves.iter().copied().filter(|(curve, _)| curve.metric == metric));
    html! {
        section {
            h2 { "Learning curves" }
            @if curves.iter().any(|(_, spread)| !spread.is_empty()) {
                p { "Each line is the mean over the folds, and its band one standard deviation." }
            } @else if best_round.is_none() {
                p { "These are of the training rows, which flatter a model. Give --holdout or --valid to measure it." }
            }
            div.grid {
                @for (first, _) in curves.iter().take_while(|(curve, _)| curve.set == curves[0].0.set) {
                    (figure(&of_metric(&first.metric), best_round))
                }
            }
        }
    }
}

fn figure(curves: &[Banded], best_round: Option<usize>) -> Markup {
    let (first, rounds) = (curves[0].0, curves[0].0.values.len());
    let drawn = (0..rounds).filter(|at| at % rounds.div_ceil(MOST_POINTS) == 0 || at + 1 == rounds);
    let edge = |(curve, spread): Banded, at: usize, side: f64| curve.values[at] + side * spread.get(at).unwrap_or(&0.0);
    let edges = curves.iter().flat_map(|&it| (0..rounds).flat_map(move |at| [edge(it, at, -1.0), edge(it, at, 1.0)]));
    let (x, y) = (Axis::around([1.0, rounds as f64], 60.0..490.0).whole(), Axis::around(edges, 250.0..20.0));
    let points = |banded: Banded, side: f64| {
        let points = drawn.clone().map(|at| (x.place(at as f64 + 1.0), y.place(edge(banded, at, side))));
        Vec::from_iter(points.filter(|(_, y)| !y.is_nan()))
    };
    html! {
        figure {
            figcaption {
                (first.metric)
                small {
                    (if first.higher_is_better { "Higher is better" } else { "Lower is better" })
                    @for (curve, _) in curves { span.key.(set_name(curve)) { (set_name(curve)) } }
                }
            }
            svg viewBox="0 0 500 290" role="img" aria-label={ (first.metric) " by round" } {
                (x.along_bottom(20.0..250.0, "round"))
                (y.along_left(60.0..490.0))
                @for &banded in curves.iter().rev() {
                    @if !banded.1.is_empty() {
                        @let outline = points(banded, 1.0).into_iter().chain(points(banded, -1.0).into_iter().rev());
                        path.band.(set_name(banded.0)) d=(line(outline)) {}
                    }
                    path.curve.(set_name(banded.0)) d={ (line(points(banded, 0.0))) "h0" } {}
                }
                @if let Some(best) = best_round {
                    @let at = x.place(best as f64);
                    path.marker d=(line([(at, 18.0), (at, 250.0)])) {}
                    text.end[at > 275.0] x=(pixel(at)) y="12" { "best round: " (best) }
                }
            }
        }
    }
}
