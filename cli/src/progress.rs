//! The progress bar. It draws on standard error, and only if that is a terminal.

use ferroboost::{Booster, Evaluation};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(rounds: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:20} {pos}/{len}, {eta} left  {wide_msg}");
        let bar = ProgressBar::new(rounds as u64).with_style(style.expect("the template is well formed"));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, booster: &Booster) {
        self.0.set_message(Vec::from_iter(booster.evaluations().iter().map(describe)).join("  "));
        self.0.set_position(booster.rounds() as u64);
    }
}

/// A metric's name and value. A small value keeps its digits by taking an exponent.
pub fn describe(&Evaluation { metric, value, .. }: &Evaluation) -> String {
    if value != 0.0 && value.abs() < 1e-3 { format!("{metric} {value:.5e}") } else { format!("{metric} {value:.6}") }
}
