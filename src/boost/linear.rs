//! The linear booster: a round is one sweep of coordinate descent on the loss's quadratic model, with L1 and L2.

use super::ledger::Terms;
use super::round::Plan;
use super::{Booster, CancelToken};
use crate::base::buffer::{try_collect, try_push};
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::random::{Draws, Purpose};
use crate::base::workers::Workers;
use crate::collective::Group;
use crate::dataset::Targets;
use crate::learn::bounded;
use crate::objective::Units;
use crate::{BinKind, Coordinates, Dataset, GradientPair, Params, Result};

/// The entries in one task.
const RUN_ENTRIES: usize = 1 << 14;

/// Rows of some weight, each with its value, which is neither 0 nor missing.
type Column = Vec<(usize, f64)>;

/// The training set by column.
pub(super) struct LinearSolver {
    columns: Vec<Column>,
    /// The column of the starting score.
    ones: Column,
}

/// One output's sweep.
struct Sweep<'a> {
    params: &'a Params,
    workers: &'a Workers,
    group: &'a Group,
    learning_rate: f64,
    /// Each row's gradient, as the steps so far have left it, and its hessian.
    derivatives: Vec<[f64; 2]>,
    /// The most that the sweep may move a row's score.
    reach: f64,
    /// How far it has moved each. Empty if there is no limit.
    moved: Vec<f64>,
}

impl LinearSolver {
    pub fn new(train: &Dataset, targets: &Targets) -> Result<Self> {
        for feature in 0..train.features() {
            let is_numeric = train.bin_mapper(feature)?.kind() == BinKind::Numeric;
            ensure!(is_numeric, Unsupported, "booster=linear can't use column {feature}, which is `categorical`");
        }
        let values = train.values().expect("a linear booster was checked to have values");
        let mut solver = Self { columns: vec![Vec::new(); train.features()], ones: Vec::new() };
        values.for_each_row((0..train.rows()).filter(|&row| targets.weight(row) > 0.0), |row, entries| {
            for &(feature, value) in entries.iter().filter(|(_, value)| value.abs() > 0.0) {
                let place = format_args!("row {row} of column {feature}");
                ensure!(value.is_finite(), Data, "{place} is {value}, but booster=linear needs finite values");
                try_push(&mut solver.columns[feature], (row, value))?;
            }
            try_push(&mut solver.ones, (row, 1.0))
        })?;
        Ok(solver)
    }
}

impl Booster {
    /// The terms after a sweep for each output. `None` if it was cancelled.
    pub(super) fn descend(&self, workers: &Workers, plan: &Plan, units: Units, is_own: bool) -> Result<Option<Terms>> {
        let solver = self.solver.as_ref().expect("only a linear booster descends");
        let (outputs, mut terms) = (self.outputs(), Terms::of(&self.ledger.forest));
        if terms.coefficients.is_empty() {
            terms.coefficients = try_collect(std::iter::repeat_n(0.0, solver.columns.len() * outputs))?;
        }
        let draws = Draws::new(self.params.seed, plan.number, Purpose::Coordinates);
        let max_step = self.params.splits.max_step.unwrap_or(if is_own { self.loss.max_step() } else { 0.0 });
        let (learning_rate, reach) = (plan.learning_rate, plan.learning_rate * max_step);
        let real = |it: &GradientPair| [f64::from(it.gradient) * units.gradient, f64::from(it.hessian) * units.hessian];
        for (output, pairs) in bytemuck::cast_slice(&self.pairs).chunks(self.sheets[0].data().rows()).enumerate() {
            let derivatives = try_collect(pairs.iter().map(real))?;
            let moved = try_collect(std::iter::repeat_n(0.0, if reach > 0.0 { pairs.len() } else { 0 }))?;
            let mut sweep =
                Sweep { params: &self.params, workers, group: self.group(), learning_rate, derivatives, reach, moved };
            let (start, step) = (&mut terms.starting_scores[output], sweep.step(&solver.ones, 0.0, [0.0; 2]));
            sweep.take(&solver.ones, start, step)?;
            let mut coefficients = Vec::from_iter(terms.coefficients[output..].iter_mut().step_by(outputs));
            if !sweep.visit(&solver.columns, &mut coefficients, draws.substream(output as u64), &self.control.token)? {
                return Ok(None);
            }
        }
        Ok(Some(terms))
    }
}

impl Sweep<'_> {
    /// Steps along the features, and returns whether it got to the end.
    fn visit(&mut self, columns: &[Column], terms: &mut [&mut f64], draws: Draws, token: &CancelToken) -> Result<bool> {
        let (settings, features) = (&self.params.boosting, columns.len());
        let visits = if settings.max_coordinates == 0 { features } else { settings.max_coordinates.min(features) };
        let mut order = Vec::from_iter(0..features);
        match settings.coordinates {
            Coordinates::Cyclic | Coordinates::Greedy => {}
            Coordinates::Shuffle => order.sort_by_key(|&feature| draws.at(feature as u64)),
            Coordinates::Random => order.iter_mut().for_each(|it| *it = draws.below(*it as u64, features)),
            Coordinates::Thrifty => order = self.by_step(columns, terms),
        }
        for &next in &order[..visits] {
            if self.group.any(token.is_cancelled()) {
                return Ok(false);
            }
            let feature =
                if settings.coordinates == Coordinates::Greedy { self.by_step(columns, terms)[0] } else { next };
            let step = self.step(&columns[feature], *terms[feature], [self.params.l1, self.params.l2]);
            self.take(&columns[feature], terms[feature], step)?;
        }
        Ok(true)
    }

    /// The features, longest step first. Of equal ones, the lower comes first.
    fn by_step(&self, columns: &[Column], terms: &[&mut f64]) -> Vec<usize> {
        let length = |(column, term): (&Column, &&mut f64)| self.step(column, **term, [self.params.l1, self.params.l2]);
        let (lengths, mut order) =
            (Vec::from_iter(columns.iter().zip(terms).map(length)), Vec::from_iter(0..terms.len()));
        order.sort_by(|&a, &b| lengths[b].abs().total_cmp(&lengths[a].abs()));
        order
    }

    /// How far a `coefficient` moves to leave the least penalised loss.
    fn step(&self, column: &Column, coefficient: f64, [l1, l2]: [f64; 2]) -> f64 {
        let parts = self.workers.map(column.chunks(RUN_ENTRIES), |entries| {
            let (mut slope, mut curvature) = (ExactSum::default(), ExactSum::default());
            for &(row, value) in entries {
                let [gradient, hessian] = self.derivatives[row];
                slope.add(gradient * value);
                curvature.add(hessian * value * value);
            }
            [slope, curvature]
        });
        let [slope, curvature] = self.group.exact(parts);
        if curvature + l2 == 0.0 {
            return 0.0;
        }
        let pull = curvature * coefficient - slope;
        (if pull.abs() <= l1 { 0.0 } else { (pull - l1.copysign(pull)) / (curvature + l2) }) - coefficient
    }

    /// As much of a coefficient's `change` as keeps every row within reach of where the sweep found it.
    fn within_reach(&mut self, column: &Column, change: f64) -> f64 {
        if self.moved.is_empty() {
            return change;
        }
        let room = |&(row, value): &(usize, f64)| {
            (self.reach - self.moved[row] * (value * change).signum()).max(0.0) / value.abs()
        };
        let change = self.group.merge(column.iter().map(room).fold(change.abs(), f64::min), f64::min).copysign(change);
        column.iter().for_each(|&(row, value)| self.moved[row] += value * change);
        change
    }

    fn take(&mut self, column: &Column, coefficient: &mut f64, step: f64) -> Result<()> {
        let moved = self.within_reach(column, self.learning_rate * step);
        *coefficient += moved;
        ensure!(
            bounded(*coefficient).is_ok(),
            Data,
            "training diverged: a coefficient is {coefficient:e}; lower learning_rate"
        );
        if moved != 0.0 {
            for &(row, value) in column {
                let [gradient, hessian] = &mut self.derivatives[row];
                *gradient += *hessian * value * moved;
            }
        }
        Ok(())
    }
}
