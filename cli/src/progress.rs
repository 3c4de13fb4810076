//! Progress, on standard error: a bar on a terminal, and otherwise a line now and then.

use std::time::{Duration, Instant};

use ferroboost::{Curve, Params, Stop, TRAINING_SET};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::{figure, note};

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    /// The rounds that there were at the start, and the most that there will be.
    rounds: std::ops::Range<usize>,
    time_limit: f64,
    may_stop_early: bool,
    started: Instant,
    last_line: Instant,
}

impl Progress {
    pub fn new(rounds: std::ops::Range<usize>, params: &Params) -> Self {
        let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is well formed");
        Self {
            bar: ProgressBar::new(rounds.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear),
            rounds,
            time_limit: params.boosting.time_limit,
            may_stop_early: params.early_stopping > 0,
            started: Instant::now(),
            last_line: Instant::now(),
        }
    }

    pub fn show<'a>(&mut self, round: usize, curves: impl Iterator<Item = &'a Curve>) {
        if !self.bar.is_hidden() {
            self.bar.set_message(self.status(round, curves));
            self.bar.set_position((round - self.rounds.start) as u64);
        } else if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            note(format_args!("{}", self.status(round, curves)));
        }
    }

    fn status<'a>(&self, round: usize, curves: impl Iterator<Item = &'a Curve>) -> String {
        let (spent, last) = (self.started.elapsed().as_secs_f64(), self.rounds.end);
        let by_rounds = spent * (last - round) as f64 / (round - self.rounds.start) as f64;
        let seconds = if self.time_limit > 0.0 { by_rounds.min((self.time_limit - spent).max(0.0)) } else { by_rounds };
        let left = HumanDuration(Duration::from_secs(seconds.ceil().min(u32::MAX.into()) as u64));
        let bound = if self.may_stop_early { "at most" } else { "about" };
        let latest = |curve: &Curve| Some(format!(", {} {}", curve.metric, figure(*curve.values.last()?)));
        let metrics = String::from_iter(curves.filter(|curve| curve.set != TRAINING_SET).filter_map(latest));
        format!("round {round} of {last}, {bound} {left} left{metrics}")
    }
}

/// Why training ended, as JSON has it.
pub fn ending(stop: Option<Stop>) -> &'static str {
    match stop {
        Some(Stop::EarlyStopping) => "early_stopping",
        Some(Stop::TimeLimit) => "time_limit",
        Some(_) => "interrupt",
        None => "rounds",
    }
}

pub fn note_ending(stop: Option<Stop>, rounds: usize, best_round: Option<usize>) {
    match (stop, best_round) {
        (Some(Stop::EarlyStopping), Some(best)) => note(format_args!("stopped early, as round {best} was the best")),
        (Some(Stop::TimeLimit), _) => note(format_args!("stopped at the time limit")),
        (Some(_), _) => note(format_args!("interrupted after round {rounds}")),
        (None, _) => {}
    }
}

/// The name of a curve's set.
pub fn set_name(curve: &Curve) -> &'static str {
    if curve.set == TRAINING_SET { "training" } else { "validation" }
}
