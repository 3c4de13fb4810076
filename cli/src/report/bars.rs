//! Named bars, as HTML, in which long names are cut to fit.

use std::borrow::Cow;

use maud::{Markup, html};

/// Each has a name, a length and a label. If any is negative, they run both ways from where 0 is.
pub fn list(bars: &[(Cow<str>, f64, String)]) -> Markup {
    let (low, high) = bars.iter().fold((0.0, 0.0), |(low, high), bar| (bar.1.min(low), bar.1.max(high)));
    let percent = |length: f64| 100.0 * length / (high - low).max(f64::MIN_POSITIVE);
    let place =
        |value: f64| format!("margin-left:{:.1}%;width:{:.1}%", percent(value.min(0.0) - low), percent(value.abs()));
    html! {
        @if bars.is_empty() { p { "The model uses no feature." } }
        div.bars {
            @for (name, value, label) in bars {
                span.name title=(name) { (name) }
                span { i.below[*value < 0.0] style=(place(*value)) {} }
                span.value { (label) }
            }
        }
    }
}
