//! Axes, lines and dots, as SVG.

use std::ops::Range;

use maud::{Markup, html};

/// Places numbers along one side of a chart.
pub struct Axis {
    values: Range<f64>,
    pixels: Range<f64>,
    /// The least step between ticks.
    grain: f64,
}

impl Axis {
    /// One that takes in every finite value, with a margin.
    pub fn around(values: impl IntoIterator<Item = f64>, pixels: Range<f64>) -> Self {
        let finite = values.into_iter().filter(|value| (*value as f32).is_finite());
        let (low, high) = finite.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let is_flat = high - low <= 1e-9 * high.abs().max(1e-100);
        let margin = if is_flat { 0.05 * high.abs().max(1.0) } else { 0.04 * (high - low) };
        Self { values: low - margin..high + margin, pixels, grain: 0.0 }
    }

    /// The same, with ticks at whole numbers only.
    pub fn whole(self) -> Self {
        Self { grain: 1.0, ..self }
    }

    /// A value past an end is placed at that end.
    pub fn place(&self, value: f64) -> f64 {
        let share = ((value - self.values.start) / (self.values.end - self.values.start)).clamp(0.0, 1.0);
        self.pixels.start + share * (self.pixels.end - self.pixels.start)
    }

    /// About `count` round values, each with its place and its label.
    fn ticks(&self, count: f64) -> Vec<(f64, String)> {
        let Range { start, end } = self.values;
        let rough = ((end - start) / count).max(self.grain);
        let power = 10_f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= 0.8 * rough).unwrap_or(10.0);
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let digits = (start.abs().max(end.abs()) / step).log10().floor().max(0.0) as usize;
        let label = |value: f64| match value {
            0.0 => "0".into(),
            _ if decimals > 5 || start.abs().max(end.abs()) >= 1e7 => format!("{value:.digits$e}"),
            _ => format!("{value:.decimals$}"),
        };
        let values = ((start / step).ceil() as i64..=(end / step).floor() as i64).map(|nth| nth as f64 * step);
        values.map(|value| (self.place(value), label(value).replace('-', "−"))).collect()
    }

    /// Upright lines over `height`, with their labels and the `title` below.
    pub fn along_bottom(&self, height: Range<f64>, title: &str) -> Markup {
        html! {
            @for (x, label) in self.ticks(((self.pixels.end - self.pixels.start) / 60.0).min(10.0)) {
                path.rule.zero[label == "0" && self.grain == 0.0] d=(line([(x, height.start), (x, height.end)])) {}
                text.middle x=(pixel(x)) y=(height.end + 16.0) { (label) }
            }
            text.middle x=(pixel(self.pixels.start.midpoint(self.pixels.end))) y=(height.end + 34.0) { (title) }
        }
    }

    /// Level lines over `width`, with their labels on the left.
    pub fn along_left(&self, width: Range<f64>) -> Markup {
        html! {
            @for (y, label) in self.ticks(6.0) {
                path.rule.zero[label == "0"] d=(line([(width.start, y), (width.end, y)])) {}
                text.end x=(width.start - 6.0) y=(pixel(y + 4.0)) { (label) }
            }
        }
    }
}

pub fn pixel(place: f64) -> String {
    format!("{place:.1}")
}

/// A path through `points`.
pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let commands = ["M"].into_iter().chain(std::iter::repeat("L"));
    commands.zip(points).map(|(command, (x, y))| format!("{command}{x:.1} {y:.1}")).collect()
}

/// A path whose round ends make a dot at each of `points`, in a fraction of the bytes that circles take.
pub fn dots(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    points.into_iter().map(|(x, y)| format!("M{x:.1} {y:.1}h0")).collect()
}

/// To about three digits.
pub fn rounded(value: f64) -> String {
    let text = match value.abs() {
        0.0 => "0".into(),
        100.0..1e7 => format!("{value:.0}"),
        1.0..100.0 => format!("{value:.2}"),
        1e-3..1.0 => format!("{value:.3}"),
        _ => format!("{value:.1e}"),
    };
    text.replace('-', "−")
}

/// With commas between the thousands.
pub fn grouped(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}
